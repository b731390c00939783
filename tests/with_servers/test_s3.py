"""Saving to a real S3 server: SeaweedFS, which must be on PATH as `weed`."""

import asyncio
import contextlib
import gc
import json
import multiprocessing
import os
import select
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import tracemalloc
import uuid
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fsspec
import httpx
import pytest

import pagr
from pagr._storage import fsspec as fsspec_store
from pagr._storage.directory import open_directory
from pagr.testing import INVOICE_ID, sample_invoice
from tests.samples import ID, PDF, build_invoices
from tests.servers import build_http_response

PASSWORD = "test-password"
# The SDK's user cannot create buckets.
USERS = {"admin": ["Admin", "Read", "Write", "List"], "worker": ["Read", "Write", "List"]}
SPAWN = multiprocessing.get_context("spawn")


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    program = shutil.which("weed")
    assert program, "weed is not on PATH; it is in conda-forge's package seaweedfs"
    home = tmp_path_factory.mktemp("s3")
    identities = [
        {
            "name": user,
            "credentials": [{"accessKey": user, "secretKey": PASSWORD}],
            "actions": actions,
        }
        for user, actions in USERS.items()
    ]
    (home / "users.json").write_text(json.dumps({"identities": identities}))
    parts = ["master", "volume", "filer", "s3"]
    ports = find_free_ports([f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")])
    options = ports | {
        "dir": home,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 200,
        "volume.max": 1000,
        "volume.minFreeSpace": "100MiB",
        "s3": "true",
        "s3.config": home / "users.json",
        "s3.port.iceberg": 0,
    }
    command = [program, "server", *(f"-{name}={value}" for name, value in options.items())]
    with subprocess.Popen(command, cwd=home, env={"HOME": str(home)}) as server:
        try:
            deadline = time.monotonic() + 90
            while not is_ready(ports["s3.port"]):
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.2)
            yield ports["s3.port"]
        finally:
            server.kill()
            for number in ports.values():  # It has no option to put all of these elsewhere.
                for path in Path("/tmp").glob(f"seaweedfs-*-{number}.sock"):
                    path.unlink()


def find_free_ports(names):
    with contextlib.ExitStack() as stack:
        sockets = {n: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for n in names}
        return {name: listener.getsockname()[1] for name, listener in sockets.items()}


def is_ready(port):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/healthz").is_success
    return False


def build_settings(port, secret=PASSWORD):
    return {"endpoint_url": f"http://127.0.0.1:{port}", "key": "worker", "secret": secret}


@pytest.fixture
def s3(port, monkeypatch):
    """Point s3fs at the server, and return a connection that the SDK does not share."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setitem(fsspec.config.conf, "s3", build_settings(port))
    loop = fsspec_store._get_event_loop(
        os.getpid()
    )  # These tests fork, which fsspec's own loop does not survive.
    return fsspec.filesystem("s3", key="admin", use_listings_cache=False, loop=loop)


@pytest.fixture
def bucket(s3):
    s3.mkdir(url := f"s3://{uuid.uuid4()}")
    return url


def build_pdf(content=PDF, name="Invoice"):
    return pagr.PdfDocument(document_name=name, content=content)


def read_objects(s3, url):
    return {path.rpartition("/")[2]: s3.cat_file(path) for path in s3.find(url)}


def test_save_writes_an_object_with_the_pdf_content_type(s3, bucket):
    url = f"{bucket}/2027/mine.pdf"
    assert build_pdf(b"old").save(url) == build_pdf().save(url) == url
    assert read_objects(s3, bucket) == {"mine.pdf": PDF}
    assert s3.info(url)["ContentType"] == "application/pdf"


@pytest.mark.parametrize("name", ["Café 東京", "50% #1 [a]+b", "../A/S?versionId=1"])
def test_save_returns_a_readable_url_in_the_directory_for_any_name(s3, bucket, name):
    url = build_pdf(name=name).save(f"{bucket}/in [2027]")
    assert url.rpartition("/")[0] == f"{bucket}/in [2027]"
    assert s3.cat_file(url) == PDF
    assert build_pdf(name=name).save(f"{bucket}/in [2027]/") == url


def test_save_from_many_threads_under_one_name_keeps_every_object(s3, bucket):
    with ThreadPoolExecutor(8) as pool:
        urls = list(pool.map(lambda n: build_pdf(b"%d" % n).save(bucket), range(16)))
    assert [int(s3.cat_file(url)) for url in urls] == list(range(16))
    assert f"{bucket}/Invoice.pdf" in urls
    assert len(s3.find(bucket)) == 16


def test_save_document_uploads_the_pdf(client, s3, bucket):
    document = client.render(INVOICE_ID, sample_invoice("7"), include_document=True).document
    url = client.save_document(document.id, f"{bucket}/invoices")
    assert url == f"{bucket}/invoices/Invoice-7.pdf"
    assert s3.cat_file(url) == document.to_bytes()


def test_save_document_uploads_a_large_pdf_in_bounded_memory(
    client_factory, start_raw_server, s3, bucket
):
    response = build_http_response(200, content := PDF + os.urandom(1_000_000) * 120)
    client = client_factory.create_client(start_raw_server(lambda _: response).url)
    build_pdf().save(bucket)  # Loads boto's description of S3.
    tracemalloc.start()
    url = client.save_document(ID, f"{bucket}/large.pdf")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80_000_000
    assert s3.cat_file(url) == content


def test_check_writable_fails_for_a_wrong_bucket_or_password(s3, bucket, port):
    open_directory("out_dir", bucket).check_writable()
    with pytest.raises(pagr.PagrFileError, match="s3://no-such-bucket/invoices/"):
        open_directory("out_dir", "s3://no-such-bucket/invoices").check_writable()
    fsspec.config.conf["s3"] = build_settings(port, "wrong-password")
    directory = open_directory("out_dir", bucket)
    for call in (
        directory.check_writable,
        lambda: directory.exists("1.pdf"),
        lambda: build_pdf().save(bucket),
    ):
        with pytest.raises(pagr.PagrFileError) as caught:
            call()
        assert "wrong-password" not in str(caught.value)
    assert not s3.exists("no-such-bucket")
    assert s3.find(bucket) == []


def test_exists_ignores_a_cached_listing(s3, bucket):
    s3.pipe_file(f"{bucket}/out/1.pdf", PDF)
    fsspec.filesystem("s3", loop=s3.loop).ls(f"{bucket}/out")
    s3.mv(f"{bucket}/out/1.pdf", f"{bucket}/out/2.pdf")
    directory = open_directory("out_dir", f"{bucket}/out")
    assert directory.exists("2.pdf")
    assert not directory.exists("1.pdf")


def save_through_port(port, size, url, temporary_directory):
    fsspec.config.conf["s3"] = build_settings(port)
    tempfile.tempdir = str(temporary_directory)
    build_pdf(b"x" * size).save(url)


def relay_traffic(listener, port, limit):
    """Forward traffic to the server until the client has sent `limit` bytes."""
    peers = {}
    with contextlib.ExitStack() as stack:
        while limit > 0:
            ready = select.select([listener, *peers], [], [], 30)[0]
            assert ready, "the upload stopped by itself"
            if ready[0] is listener:
                client_socket = stack.enter_context(listener.accept()[0])
                server_socket = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
                peers |= {client_socket: server_socket, server_socket: client_socket}
            else:
                peers[ready[0]].sendall(data := ready[0].recv(65536))
                limit -= len(data)
        return stack.pop_all()


@pytest.mark.parametrize("size", [1_000_000, 30_000_000], ids=["one request", "multipart"])
@pytest.mark.parametrize("name", ["old.pdf", "new.pdf"])
def test_save_killed_during_an_upload_changes_nothing(s3, bucket, port, size, name, tmp_path):
    build_pdf().save(f"{bucket}/old.pdf")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = (listener.getsockname()[1], size, f"{bucket}/{name}", tmp_path)
        child = SPAWN.Process(target=save_through_port, args=arguments)
        child.start()
        try:
            connections = relay_traffic(listener, port, size * 0.8)
        finally:
            child.kill()
            child.join()
        connections.close()
    assert read_objects(s3, bucket) == {"old.pdf": PDF}


def test_directory_works_before_and_after_a_fork(s3, bucket):
    directory = open_directory("out_dir", bucket)
    directory.write_file("before.pdf", PDF)
    run_in_fork(lambda: directory.write_file("child.pdf", PDF))
    directory.write_file("after.pdf", PDF)
    assert read_objects(s3, bucket) == dict.fromkeys(["before.pdf", "child.pdf", "after.pdf"], PDF)


def run_in_fork(function):
    """Fork while the storage thread runs, as a prefork server would after a save."""
    child = multiprocessing.get_context("fork").Process(target=function, daemon=True)
    with pytest.warns(DeprecationWarning, match="multi-threaded"):
        run_worker(child, 60)  # A server that has just started can take 15 s for an upload.
    assert child.exitcode == 0


def run_worker(worker, timeout=10):
    worker.start()
    worker.join(timeout)
    assert not worker.is_alive()


def test_save_does_not_hang_after_a_child_closes_inherited_connections(s3):
    """With a stub, since the hang needs a connection to be reused and that is up to the server."""
    uploads = []

    class KeepAlive(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_PUT(self):
            uploads.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.wfile.write(build_http_response(200))

    async def collect_garbage():
        gc.collect()  # s3fs closes its connections if it is collected under a running loop.
        await asyncio.sleep(0.2)

    with ThreadingHTTPServer(("127.0.0.1", 0), KeepAlive) as stub:
        threading.Thread(target=stub.serve_forever, daemon=True).start()
        fsspec.config.conf["s3"] = build_settings(stub.server_port)
        build_pdf().save("s3://bucket/a.pdf")
        run_in_fork(lambda: asyncio.run(collect_garbage()))
        run_worker(
            threading.Thread(target=build_pdf().save, args=["s3://bucket/a.pdf"], daemon=True)
        )
        stub.shutdown()
    assert uploads == [PDF, PDF]


def render_invoices(client, journal, out_dir):
    return client.render_many(
        INVOICE_ID,
        build_invoices(5),
        key=lambda row: row["Number"],
        journal=journal,
        out_dir=out_dir,
    )


def test_render_many_downloads_a_missing_object_without_a_charge(
    client, sandbox, journal, s3, bucket
):
    report = render_invoices(client, journal, f"{bucket}/invoices")
    assert [entry.path for entry in report.rendered] == [
        f"{bucket}/invoices/{n}.pdf" for n in range(5)
    ]
    saved = read_objects(s3, bucket)
    assert len(set(saved.values())) == 5
    s3.rm_file(f"{bucket}/invoices/3.pdf")
    assert render_invoices(client, journal, f"{bucket}/invoices").ok
    assert read_objects(s3, bucket) == saved
    assert len(sandbox.ledger.charges) == 5


def test_render_many_pays_nothing_if_the_bucket_is_wrong(client, sandbox, journal, s3):
    with pytest.raises(pagr.PagrFileError, match="no-such-bucket"):
        render_invoices(client, journal, "s3://no-such-bucket/invoices")
    assert not sandbox.ledger.charges
