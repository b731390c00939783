"""Decompresses a response body in chunks of bounded size.

httpx's decoders are not used: they inflate each chunk completely, whatever its size, and accept
a truncated stream.
"""

import zlib
from collections.abc import Iterable, Iterator

import httpx

from pagr._redaction import OpaqueStruct

_MAX_CHUNK_BYTES = 256 * 1024
_ENCODINGS = {"gzip", "x-gzip", "deflate"}
_MAX_LAYERS = 5
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class _Layer(OpaqueStruct):
    stream: zlib._Decompress | None = None

    def decompress_chunks(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for data in chunks:
            yield b""  # Lets the reader check its deadline even if there is no output.
            while data:
                if self.stream is None or (self.stream.eof and data[0] == 0x1F):
                    self.stream = zlib.decompressobj(_GZIP_OR_ZLIB)  # The next gzip member.
                elif self.stream.eof:
                    break  # Padding.
                while output := self.stream.decompress(data, _MAX_CHUNK_BYTES):
                    yield output
                    if self.stream.eof:
                        break
                    data = self.stream.unconsumed_tail
                data = self.stream.unused_data


class Decompressor:
    """Decodes a `Content-Encoding`. Raises `httpx.DecodingError`."""

    def __init__(self, header: str) -> None:
        layer_count = sum(name.strip() in _ENCODINGS for name in header.lower().split(","))
        if layer_count > _MAX_LAYERS:
            raise httpx.DecodingError(f"Content-Encoding has more than {_MAX_LAYERS} layers")
        self._layers = [_Layer() for _ in range(layer_count)]

    def decompress_chunk(self, chunk: bytes) -> Iterator[bytes]:
        chunks: Iterable[bytes] = (chunk,)
        for layer in self._layers:
            chunks = layer.decompress_chunks(chunks)
        try:
            yield from chunks
        except zlib.error as error:
            raise httpx.DecodingError("The compressed body is corrupt") from error

    def check_complete(self) -> None:
        if any(layer.stream and not layer.stream.eof for layer in self._layers):
            raise httpx.DecodingError("The compressed body is truncated")
