"""A directory on a local disk. A file is written under a temporary name, synced and renamed."""

import contextlib
import errno
import functools
import hashlib
import os
import shutil
import stat
from pathlib import Path
from typing import IO

import attrs

from pagr._errors import PagrFileError
from pagr._signals import reraise_signal_exception
from pagr._storage import file_names


@attrs.frozen
class LocalStore:
    path: Path

    def can_create_exclusively(self) -> bool:
        return True

    def get_location(self, file_name: str) -> Path:
        return self.path / file_name

    def exists(self, file_name: str) -> bool:
        try:
            os.lstat(self.path / file_name)
        except FileNotFoundError:
            return False
        return True

    def compute_digest(self, file_name: str) -> str | None:
        path = self.path / file_name
        try:
            if not stat.S_ISREG(path.stat().st_mode):
                return None
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except FileNotFoundError:
            return None

    def open_temporary_file(self, target_name: str | None) -> IO[bytes]:
        # A rename cannot cross file systems, and the target may be a symlink to another one.
        if target_name and self._is_special_file(target_name):
            raise OSError(errno.EINVAL, "it is a device or a pipe, which a save would replace")
        directory = self.path if target_name is None else self._resolve_path(target_name).parent
        directory.mkdir(parents=True, exist_ok=True)
        return open(directory / file_names.generate_temporary_name(), "xb")

    def close_temporary_file(self, file: IO[bytes]) -> None:
        file.flush()
        os.fsync(file.fileno())
        file.close()

    def replace_file(self, temporary_path: str, file_name: str) -> None:
        target = self._resolve_path(file_name)
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, temporary_path)
        os.replace(temporary_path, target)

    def create_file(self, temporary_path: str, file_name: str) -> bool:
        path = self.path / file_name
        names = _index_file_names(self.path.absolute())
        case_variant = names.get(file_name.casefold(), file_name)
        if case_variant != file_name and self.exists(case_variant):
            return False
        try:
            _link_exclusively(temporary_path, path)
        except FileExistsError:
            return False
        names[file_name.casefold()] = file_name
        return True

    def remove_file(self, file_name: str) -> None:
        os.unlink(self.path / file_name)

    def translate_error(self, error: Exception, file_name: str) -> PagrFileError | None:
        if isinstance(error, UnicodeEncodeError):
            return PagrFileError(
                f"cannot save in {self.path}: the file system encoding cannot represent the file "
                "name. Use a UTF-8 locale, or set PYTHONUTF8=1."
            )
        if not isinstance(error, OSError):
            return None
        file_error = PagrFileError(
            f"cannot save to {self.path / file_name}: {error.strerror or error}"
        )
        file_error.errno, file_error.__cause__ = error.errno, error
        return file_error

    def _is_special_file(self, file_name: str) -> bool:
        path = self.path / file_name
        return path.exists() and not (path.is_file() or path.is_dir())

    def _resolve_path(self, file_name: str) -> Path:
        return Path(os.path.realpath(self.path / file_name))


def _link_exclusively(temporary_path: str, path: Path) -> None:
    """Raise `FileExistsError` if `path` exists, even if another process has just created it."""
    try:
        os.link(temporary_path, path)
    except FileExistsError:
        raise
    except OSError as error:
        reraise_signal_exception(error)
        # A file system with no hard links, such as FAT or a network share.
        path.touch(exist_ok=False)
        os.replace(temporary_path, path)


@functools.lru_cache(maxsize=8)
def _index_file_names(directory: Path) -> dict[str, str]:
    """Return the directory's file names, by their case-folded form.

    Names that differ only in case collide once a directory is copied to macOS or Windows. It is
    listed once, so that saving n files does not take n listings.
    """
    return {name.casefold(): name for name in os.listdir(directory)}
