"""Loopback servers on raw sockets."""

import contextlib
import select
import socket
import socketserver
import threading

import attrs


@attrs.define
class Request:
    method: str
    target: str
    headers: dict
    body: bytes
    peer: tuple
    socket: socket.socket


def build_http_response(status=200, body=b"", **headers):
    lines = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode("latin-1") + body


class RawServer(socketserver.ThreadingTCPServer):
    """`handler` receives each request, and returns the bytes to send, or None to disconnect."""

    daemon_threads = True
    request_queue_size = 512

    def __init__(self, handler, tls=None):
        super().__init__(("127.0.0.1", 0), None)
        self.handler, self.tls, self.requests = handler, tls, []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def finish_request(self, sock, peer):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            if self.tls:
                sock = stack.enter_context(self.tls.wrap_socket(sock, server_side=True))
            file = stack.enter_context(sock.makefile("rb"))
            while line := file.readline().decode():
                pairs = (
                    header.decode().split(":", 1)
                    for header in iter(lambda: file.readline().strip(), b"")
                )
                headers = {name.lower(): value.strip() for name, value in pairs}
                body = file.read(int(headers.get("content-length", 0)))
                self.requests.append(
                    request := Request(*line.split()[:2], headers, body, peer, sock)
                )
                if (response := self.handler(request)) is None:
                    return
                sock.sendall(response)


def handle_connect(request):
    """The handler of a tunnelling proxy."""
    host, port = request.target.split(":")
    relay_socket(request.socket, (host, int(port)), b"HTTP/1.1 200 OK\r\n\r\n")


def relay_socket(sock, target, greeting):
    with contextlib.suppress(OSError), socket.create_connection(target) as upstream:
        sock.sendall(greeting)
        peers = {upstream: sock, sock: upstream}
        while True:
            for ready in select.select(list(peers), [], [])[0]:
                if not (data := ready.recv(65536)):
                    return
                peers[ready].sendall(data)


@contextlib.contextmanager
def reserve_closed_port():
    """Yield the URL of a bound port that does not accept connections."""
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{sock.getsockname()[1]}"
