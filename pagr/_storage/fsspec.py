"""A directory behind an fsspec URL. A file is written to a local temporary file, then uploaded.

fsspec's writable file objects are not used: closing one publishes whatever it contains, even after
an error.
"""

import contextlib
import functools
import hashlib
import mimetypes
import os
import posixpath
import selectors
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import SplitResult, unquote
lazy import asyncio

import attrs

from pagr._errors import PagrFileError, PagrValueError, describe_missing_extra
from pagr._redaction import redact_text
from pagr._signals import reraise_signal_exception
from pagr._storage import file_names

_CHUNK_SIZE = 8 * 2**20

_OBJECT_STORE_DRIVERS = frozendict(
    s3="s3fs", s3a="s3fs", gs="gcsfs", gcs="gcsfs", az="adlfs", abfs="adlfs", abfss="adlfs"
)
# Read-only sources; then archives, caches and wrappers, where a file may not outlast the process.
_UNSUPPORTED_SCHEMES = (
    {"data", "dvc", "gist", "git", "github", "http", "https", "libarchive", "reference"}
    | {"tar", "zip", "blockcache", "cached", "filecache", "simplecache"}
    | {"asynclocal", "asyncwrapper", "dask", "dir", "generic", "local"}
)


def open_store(name: str, url: SplitResult) -> FsspecStore:
    """Validate that the argument `name` is the URL of writable storage, without connecting."""
    subject = f"{name} is a {url.scheme}:// URL"
    driver = _OBJECT_STORE_DRIVERS.get(url.scheme, "")
    if url.scheme in _UNSUPPORTED_SCHEMES:
        raise PagrValueError(f"{subject}, which cannot store files. Use a path, or s3://bucket/...")
    if driver and not url.hostname:
        raise PagrValueError(f"{subject} with no bucket")
    if driver and url.password is not None:
        raise PagrValueError(f"{subject} with a password. Set credentials in the environment.")
    try:
        import fsspec
    except ImportError as error:
        raise PagrValueError(
            f"{subject}, which {describe_missing_extra('storage', driver)}"
        ) from error
    try:
        fsspec.get_filesystem_class(url.scheme)
    except ImportError as error:
        advice = f"pip install {driver}" if driver else error
        raise PagrValueError(f"{subject}, whose driver is missing: {advice}") from error
    except ValueError as error:
        raise PagrValueError(f"{subject}, which no installed fsspec driver supports") from error
    return FsspecStore(url)


@attrs.frozen
class FsspecStore:
    _url: SplitResult = attrs.field(repr=False)

    @property
    def _driver(self) -> str | None:
        """The driver's package, if the URL is that of an object store."""
        return _OBJECT_STORE_DRIVERS.get(self._url.scheme)

    def can_create_exclusively(self) -> bool:
        if self._driver:
            return not self._has_appendable_uploads()
        return self._url.scheme == "memory"

    def get_location(self, file_name: str) -> str:
        host = self._url.netloc.rpartition("@")[2]
        user = f"{self._url.username}@" if self._url.username else ""
        return f"{self._url.scheme}://{user}{host}{self._url.path.rstrip('/')}/{file_name}"

    def exists(self, file_name: str) -> bool:
        fs, path = self._open_file_system_uncached(file_name)
        try:
            fs.info(path)  # `fs.exists` would report an outage as a missing file.
        except FileNotFoundError:
            return False
        return True

    def compute_digest(self, file_name: str) -> str | None:
        fs, path = self._open_file_system_uncached(file_name)
        sha256 = hashlib.sha256()
        try:
            with fs.open(path, "rb", block_size=_CHUNK_SIZE) as file:
                while chunk := file.read(_CHUNK_SIZE):
                    sha256.update(chunk)
        except FileNotFoundError:
            return None
        return sha256.hexdigest()

    def open_temporary_file(self, target_name: str | None) -> IO[bytes]:
        # The object's content type is inferred from this suffix.
        suffix = ".csv" if (target_name or "").lower().endswith(".csv") else ".pdf"
        return tempfile.NamedTemporaryFile(prefix="pagr-", suffix=suffix, delete=False)

    def close_temporary_file(self, file: IO[bytes]) -> None:
        file.close()

    def replace_file(self, temporary_path: str, file_name: str) -> None:
        self._upload_file(temporary_path, file_name, "overwrite")

    def create_file(self, temporary_path: str, file_name: str) -> bool:
        try:
            self._upload_file(temporary_path, file_name, "create")
        except FileExistsError:
            return False
        except OSError as error:  # s3fs recognises a conflict only in Amazon's wording.
            reraise_signal_exception(error)
            if not self.exists(file_name):
                raise
            return False
        return True

    def remove_file(self, file_name: str) -> None:
        fs, path = self._open_file_system(file_name)
        fs.rm_file(path)

    def translate_error(self, error: Exception, file_name: str) -> PagrFileError:
        """Translate every exception class, since each driver has its own."""
        reason = f"{type(error).__name__}: {error}"
        if password := self._url.password:
            reason = reason.replace(password, "***").replace(unquote(password), "***")
        file_error = PagrFileError(
            f"cannot save to {self.get_location(file_name)}: {redact_text(reason)}"
        )
        file_error.errno = getattr(error, "errno", None)
        file_error.__cause__ = None if password else error
        return file_error

    def _upload_file(self, temporary_path: str, file_name: str, mode: str) -> None:
        fs, path = self._open_file_system(file_name)
        if self._url.scheme == "memory":
            fs.pipe_file(path, Path(temporary_path).read_bytes(), mode=mode)
        elif not self._driver:  # A file server, such as SFTP.
            fs.makedirs(posixpath.dirname(path), exist_ok=True)
            with _stage_upload(fs, path) as staging_path:
                fs.put_file(temporary_path, staging_path)
                fs.mv(staging_path, path)
        elif self._driver == "s3fs":  # By default it buffers up to 500 MB.
            fs.put_file(temporary_path, path, mode=mode, chunksize=_CHUNK_SIZE, max_concurrency=2)
        elif self._driver == "adlfs":  # The only one that does not infer the content type.
            settings = {"content_type": mimetypes.guess_file_type(temporary_path)[0]}
            fs.put_file(temporary_path, path, mode=mode, content_settings=settings)
        elif self._has_appendable_uploads():
            with _stage_upload(fs, path) as staging_path:
                fs.put_file(temporary_path, staging_path, finalize_on_close=True)
                fs.mv_file(staging_path, path)
        else:
            fs.put_file(temporary_path, path, mode=mode)

    def _has_appendable_uploads(self) -> bool:
        """Return True for a Google bucket, such as a zonal one, whose uploads are not atomic.

        There, an upload replaces the object as it starts, and a failure leaves a partial object.
        """
        if self._driver != "gcsfs":
            return False
        from fsspec.asyn import sync

        fs, _ = self._open_file_system("")
        # gcsfs has no public query. If it drops this one, staging is correct for every bucket.
        if query := getattr(fs, "_should_use_grpc_write_path", None):
            return bool(sync(fs.loop, query, self._url.hostname))
        return hasattr(fs, "finalize_on_close")

    def _open_file_system(self, file_name: str) -> tuple[Any, str]:
        """Return the file system, which fsspec caches by process and thread, and the file path."""
        import fsspec

        url = self._url
        options = {"loop": _get_event_loop(os.getpid())} if self._driver else {}
        fs, directory = fsspec.url_to_fs(f"{url.scheme}://{url.netloc}{url.path}", **options)
        return fs, f"{directory.rstrip('/')}/{file_name}"

    def _open_file_system_uncached(self, file_name: str) -> tuple[Any, str]:
        fs, path = self._open_file_system(file_name)
        fs.invalidate_cache(path)
        fs.invalidate_cache(posixpath.dirname(path))
        return fs, path


@functools.cache
def _get_event_loop(pid: int) -> object:
    """Return the loop on which this process runs object store drivers, instead of fsspec's.

    fsspec's loop uses epoll, whose state a forked child shares. When the child closes the
    connections that it inherited, the parent gets no events from them, and its next save hangs.
    `poll` and `select` keep no such state.
    """
    selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
    loop = asyncio.SelectorEventLoop(selector())
    threading.Thread(target=loop.run_forever, name="pagr-storage", daemon=True).start()
    return loop


@contextlib.contextmanager
def _stage_upload(fs: Any, path: str) -> Iterator[str]:
    """Yield a temporary path beside `path`, and try to remove that file if the block fails."""
    staging_path = posixpath.join(posixpath.dirname(path), file_names.generate_temporary_name())
    try:
        yield staging_path
    except Exception as error:
        reraise_signal_exception(error)  # A time limit must not wait for the network.
        try:
            fs.rm_file(staging_path)
        except Exception as cleanup_error:
            reraise_signal_exception(cleanup_error)
        raise
