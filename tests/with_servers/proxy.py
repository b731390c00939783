"""A loopback TCP proxy that delays, counts or cuts a database's round trips."""

import contextlib
import socket
import threading
import time


class Proxy:
    def __init__(self, target_port, delay=0.0):
        """`delay` is the seconds that are added to each round trip."""
        self._target_port, self._delay = target_port, delay
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.requests, self.connection_count = [], 0
        # The next request that contains this loses its connection, before or after it is forwarded.
        self._drop_pattern, self._drops_after = None, False

    def __enter__(self):
        threading.Thread(target=self._accept_connections, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def rewrite_url(self, url):
        return url.replace(f":{self._target_port}/", f":{self.port}/")

    def drop_connection(self, pattern, *, after):
        self._drop_pattern, self._drops_after = pattern, after

    @property
    def has_dropped(self):
        return self._drop_pattern is None

    def _accept_connections(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connection_count += 1
                threading.Thread(target=self._forward_requests, args=[client], daemon=True).start()

    def _forward_requests(self, client):
        address = ("127.0.0.1", self._target_port)
        with contextlib.suppress(OSError), client, socket.create_connection(address) as server:
            for connection in (client, server):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            thread = threading.Thread(target=_forward_responses, args=[server, client], daemon=True)
            thread.start()
            while data := client.recv(1 << 20):
                self.requests.append(data)
                time.sleep(self._delay)
                if self._drop_pattern and self._drop_pattern in data:
                    self._drop_pattern = None
                    client.shutdown(socket.SHUT_RDWR)
                    if not self._drops_after:
                        break
                server.sendall(data)
            server.shutdown(socket.SHUT_WR)
            thread.join()


def _forward_responses(server, client):
    with contextlib.suppress(OSError):
        while data := server.recv(1 << 20):
            client.sendall(data)
        client.shutdown(socket.SHUT_RDWR)
