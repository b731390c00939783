"""Journals hold fingerprints, so the text that is hashed must never change."""

import decimal
import hashlib
import json

import pytest
from hypothesis import example, given, settings, strategies as st

import pagr
from pagr._pay_once.identity.fingerprint import compute_fingerprint
from pagr.testing import INVOICE_ID, sample_invoice

NUMBER = r"-?(0|[1-9][0-9]{0,3})(\.0{0,8}[0-9]{1,3})?([eE][+-]?[0-9]{1,2})?"


@settings(max_examples=300)
@given(st.from_regex(NUMBER, fullmatch=True))
@example("0.000001")
@example("-0.0000001")
@example("1e1")
@example("1E1")
@example("10")
def test_compute_fingerprint_hashes_a_number_as_its_shortest_decimal(number):
    shortest = f"\ud800{decimal.Decimal(number).normalize()}"
    hashed = json.dumps([str(INVOICE_ID), None, {"a": shortest}]).encode()
    body = f'{{"a":{number}}}'.encode()
    assert compute_fingerprint(INVOICE_ID, None, {}, body) == hashlib.sha256(hashed).hexdigest()


def test_compute_fingerprint_is_a_stored_format():
    body = '{"b": [1.50, null, "é\\n"], "a": 100}'.encode()
    data = r'{"a": "\ud8001E+2", "b": ["\ud8001.5", null, "\u00e9\n"]}'
    expected = hashlib.sha256(f'["{INVOICE_ID}", "nl", {data}, {{"x": 1}}]'.encode()).hexdigest()
    assert compute_fingerprint(INVOICE_ID, "nl", {"x": 1}, body) == expected


def test_render_once_ignores_the_spelling_of_a_number(render_once, sandbox):
    def with_total(number):
        return json.dumps(sample_invoice("1") | {"Total": "?"}).replace('"?"', number)

    for number in ("12.5", "12.50", "125e-1", "0.0125E3"):
        assert render_once(with_total(number)).ok
    with pytest.raises(pagr.KeyConflictError, match="other data"):
        render_once(with_total("12.51"))
    assert len(sandbox.ledger.charges) == 1
