"""Every value keeps the JSON and the fingerprint that it had in release 0.2.0."""

import json
from pathlib import Path

import pytest

from pagr._pay_once.identity.fingerprint import compute_fingerprint
from pagr._serialization.documents import encode_document
from tests.serialization.released_values import ID, VALUES

RELEASED = json.loads(Path(__file__).with_name("released_values.json").read_bytes())


@pytest.mark.parametrize("name", RELEASED)
def test_render_sends_the_released_json(recording_client, sent_json, name):
    """Each value is sent alone, and then as a column, which is validated by other code."""
    expected = RELEASED[name]["json"]
    recording_client.render_batch(ID, [{"v": value, "c": [value] * 20} for value in VALUES[name]])
    assert sent_json == [",".join(f'{{"v":{e},"c":[{",".join([e] * 20)}]}}' for e in expected)]


@pytest.mark.parametrize("name", RELEASED)
def test_compute_fingerprint_returns_the_released_value(name):
    body = encode_document("json_data", {"v": VALUES[name]})
    fingerprint = compute_fingerprint(template_id=ID, language=None, options={}, body=body)
    assert fingerprint == RELEASED[name]["fingerprint"]
