"""Golden tests of the JSON in the journal."""

import copy
import json
from uuid import UUID

import msgspec
import pytest

from pagr._http.sent import Timing
from pagr._pay_once.identity.names import NamePattern
from pagr._pay_once.journal.records import Attempt, Details, Observations

DOCUMENT_ID = UUID(int=1)
TIMING = Timing(started_at=1.5, server_started_at=2.5, send_seconds=3.5, render_seconds=4.5)
STORED_TIMING = {"at": 1.5, "server_at": 2.5, "sending": 3.5, "rendering": 4.5}
PATTERN = NamePattern(2, "Invoice-{{Number}}", 5.5, 6.5)
FORMAT_2_PATTERN = {"version": 2, "text": "Invoice-{{Number}}", "updated_at": 5.5}
STORED_PATTERN = FORMAT_2_PATTERN | {"published_at": 6.5}
GOLDEN = {
    "attempt": (
        Attempt(
            timing=TIMING,
            pattern=PATTERN,
            has_token=True,
            name_hash="ab",
            is_revoked=True,
            reason="why",
            candidates=(DOCUMENT_ID,),
        ),
        {
            "timing": STORED_TIMING,
            "pattern": STORED_PATTERN,
            "token": True,
            "name_hash": "ab",
            "revoked": True,
            "reason": "why",
            "candidates": [str(DOCUMENT_ID)],
        },
    ),
    "details": (
        Details(
            rejected_ids=(DOCUMENT_ID,),
            superseded_sha256="cd",
            name_pattern="{{N}}",
            issues=(("MissingBinding", "Warning", "Total"),),
        ),
        {
            "rejected": [str(DOCUMENT_ID)],
            "superseded": "cd",
            "pattern": "{{N}}",
            "issues": [["MissingBinding", "Warning", "Total"]],
        },
    ),
    "observations": (
        Observations(
            has_clock_offsets=True,
            seconds_behind=1,
            seconds_ahead=2,
            list_lag=3,
            name_contradicted=True,
            token_missing=True,
            max_name_length=(4, 5),
            default_language="nl",
        ),
        {
            "answered": True,
            "behind": 1,
            "ahead": 2,
            "list_lag": 3,
            "contradicted": True,
            "token_missing": True,
            "token_name_length": [4, 5],
            "default_language": "nl",
        },
    ),
}


def decode_json(stored, cls):
    return msgspec.json.decode(json.dumps(stored), type=cls)


@pytest.mark.parametrize("column", GOLDEN)
def test_golden_value_has_no_default_field(column):
    value = GOLDEN[column][0]
    assert [
        f.name for f in msgspec.structs.fields(type(value)) if getattr(value, f.name) == f.default
    ] == []


@pytest.mark.parametrize("column", GOLDEN)
def test_encode_writes_the_stored_keys(column):
    value, stored = GOLDEN[column]
    assert json.loads(msgspec.json.encode(value)) == stored


@pytest.mark.parametrize("column", GOLDEN)
def test_decode_reads_the_stored_keys(column):
    value, stored = GOLDEN[column]
    assert decode_json(stored, type(value)) == value


@pytest.mark.parametrize(
    ("column", "key", "attribute"),
    [
        ("attempt", "token", "has_token"),
        ("attempt", "revoked", "is_revoked"),
        ("observations", "answered", "has_clock_offsets"),
        ("observations", "contradicted", "name_contradicted"),
        ("observations", "token_missing", "token_missing"),
    ],
)
def test_decode_does_not_swap_flags(column, key, attribute):
    value, stored = GOLDEN[column]
    decoded = decode_json(stored | {key: False}, type(value))
    assert decoded == copy.replace(value, **{attribute: False})


def test_decode_attempt_reads_format_2_as_sent_without_a_token():
    stored = {
        "timing": STORED_TIMING,
        "pattern": FORMAT_2_PATTERN,
        "name": {"length": 9, "spellings": []},
    }
    assert decode_json(stored, Attempt) == Attempt(
        timing=TIMING, pattern=copy.replace(PATTERN, published_at=None)
    )


def test_decode_observations_of_format_2_prove_nothing_about_tokens():
    stored = {"answered": True, "confirmed": True, "contradicted": True, "longest": 40}
    expected = Observations(has_clock_offsets=True, name_contradicted=True)
    assert decode_json(stored, Observations) == expected


def test_observations_merge_keeps_every_field():
    observations = GOLDEN["observations"][0]
    assert Observations().merge(observations) == observations.merge(Observations()) == observations
