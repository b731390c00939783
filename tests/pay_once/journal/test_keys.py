import contextlib
from decimal import Decimal
from uuid import UUID

import pytest
from hypothesis import given, strategies as st

import pagr
from pagr._pay_once.identity.keys import normalize_key
from pagr.testing import INVOICE_ID, sample_invoice

ID = UUID("3f2504e0-4f89-11d3-9a0c-0305e82c3301")
SPELLINGS = {
    "7": [7, " 7\n", Decimal(7), Decimal("7.00"), Decimal("0.7E1")],
    "0": [Decimal("-0"), Decimal("0E+9999")],
    str(ID): [ID, str(ID).upper()],
    f"ACME/{ID}_B": [f"ACME/{str(ID).upper()}_B"],
    "Caf\u00e9-7": ["Cafe\u0301-7"],
    # At the limit only once it is composed.
    "\u00e9" * 1000: ["e\u0301" * 1000],
}


def test_render_once_pays_once_for_every_spelling_of_a_key(client, sandbox, journal):
    for stored, spellings in SPELLINGS.items():
        for key in (*spellings, stored):
            assert client.render_once(INVOICE_ID, sample_invoice(), key=key, journal=journal).ok
    assert [entry.key for entry in client.iter_journal(journal)] == sorted(SPELLINGS)
    assert len(sandbox.ledger.charges) == len(SPELLINGS)


@pytest.mark.parametrize("key", ["INV-7", "007", "7.0", ID.hex.upper(), f"{str(ID).upper()}0", "²"])
def test_normalize_key_keeps_other_text(key):
    assert normalize_key(key) == key


@given(st.text())
def test_normalize_key_is_idempotent(text):
    with contextlib.suppress(pagr.PagrValueError):
        text = normalize_key(text)
        assert normalize_key(text) == text


INVALID_KEYS = {
    "none": (None, "blank"),
    "white space": (" \n", "blank"),
    "bool": (True, "must be a str, an integer or a UUID"),
    "float": (7.0, "must be a str, an integer or a UUID"),
    "fraction": (Decimal("7.5"), "must be a str, an integer or a UUID"),
    "NaN": (Decimal("sNaN"), "must be a str, an integer or a UUID"),
    "NUL": ("a\0b", "NUL"),
    "surrogate": ("\ud800", "key"),
    "2001 bytes": ("\u00e9" * 1000 + "x", "at most 2000 bytes in UTF-8, got 2001"),
    "combining marks": ("a" + "\u0301\u0316" * 500_000, "at most 2000 bytes"),
    "huge int": (10**5000, "at most 2000 bytes"),
    "huge Decimal": (Decimal("1E+999999999"), "at most 2000 bytes"),
}


@pytest.mark.parametrize("name", INVALID_KEYS)
def test_render_once_rejects_an_invalid_key_before_any_request(client_factory, tmp_path, name):
    key, message = INVALID_KEYS[name]
    client = client_factory.create_mock_client(lambda request: pytest.fail("a request was sent"))
    with pytest.raises(pagr.PagrValueError, match=message):
        client.render_once(INVOICE_ID, {}, key=key, journal=tmp_path / "journal.db")
    assert not list(tmp_path.iterdir())
