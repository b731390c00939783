"""A hash of a request, which distinguishes a repeat from another document under the same key."""

import decimal
import functools
import hashlib
import json
from collections.abc import Mapping
from typing import Any
from uuid import UUID

_EXACT = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)


def compute_fingerprint(
    template_id: UUID, language: str | None, options: Mapping[str, Any], body: bytes
) -> str:
    """Return the same hash for any key order, spacing or spelling of a number.

    Journals store it, so it uses the standard library's JSON, whose output no upgrade of a
    dependency can change. Options count only when they are set.
    """
    request = [str(template_id), language, _DECODER.decode(body.decode())]
    canonical = _ENCODER.encode([*request, options] if options else request)
    return hashlib.sha256(canonical.encode()).hexdigest()


@functools.lru_cache(maxsize=1024)
def _normalize_number(text: str) -> str:
    # No text in a document can hold a lone surrogate, so 1 and "1" stay different.
    if text[-1] != "0" and "e" not in text and "E" not in text and "0.000000" not in text:
        return f"\ud800{text}"  # It is already as Decimal would write it.
    try:
        return f"\ud800{decimal.Decimal(text).normalize(_EXACT)}".upper()
    except ArithmeticError:
        return f"\ud800{text}"


_DECODER = json.JSONDecoder(parse_int=_normalize_number, parse_float=_normalize_number)
_ENCODER = json.JSONEncoder(sort_keys=True, check_circular=False)
