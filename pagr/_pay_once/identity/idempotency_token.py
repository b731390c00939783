"""The token that travels in a document's data, and comes back in its name."""

import base64
import hashlib
import re

import msgspec

from pagr._redaction import IDEMPOTENCY_TOKEN

FIELD = "IdempotencyToken"
PLACEHOLDER = "{{" + FIELD + "}}"
SEPARATOR = "-"

FIELDS_DECODER = msgspec.json.Decoder(dict[str, msgspec.Raw])
_FIELD_BYTES = FIELD.encode()
# A lookahead, since text that only resembles a token can overlap a real one.
_OVERLAPPING_TOKENS = re.compile(f"(?={IDEMPOTENCY_TOKEN.pattern})", IDEMPOTENCY_TOKEN.flags)


def compute_token(environment: str, key: str, fingerprint: str) -> str:
    """Return a key's token. Servers hold tokens in names, so this algorithm must never change."""
    digest = hashlib.sha256(f"{environment}\n{key}\n{fingerprint}".encode()).digest()
    return "pagr" + base64.b32encode(digest[:10]).decode().lower()


def add_token(body: bytes, token: str) -> bytes:
    """Return the JSON object `body` with the token as its last field."""
    start = body.rstrip()[:-1].rstrip()
    comma = b"" if start.endswith(b"{") else b","
    return b'%b%b"%b":"%b"}' % (start, comma, _FIELD_BYTES, (SEPARATOR + token).encode())


def remove_empty_field(body: bytes) -> tuple[bytes, bool]:
    """Return `body` without an empty token field, and whether it has a non-empty one."""
    if _FIELD_BYTES not in body or FIELD not in (fields := FIELDS_DECODER.decode(body)):
        return body, False
    if bytes(fields.pop(FIELD)) in (b'""', b"null"):
        return msgspec.json.encode(fields), False
    return body, True


def contains_token(name: str, token: str) -> bool:
    return token in name.lower()


def find_tokens(name: str) -> set[str]:
    return {token.lower() for token in _OVERLAPPING_TOKENS.findall(name)}
