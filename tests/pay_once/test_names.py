"""Name patterns and tokens, as pure functions."""

import json

import pytest

from pagr._pay_once.identity import idempotency_token, names

BODY = json.dumps({"N": 7, "S": 'a"é', "D": 1.5, "O": {"P": "x"}, "Null": None}).encode()


def test_compute_token_is_a_stored_format():
    """The value is that of `sha256sum` and `base32` for the three lines."""
    assert (
        idempotency_token.compute_token("production", "Café-7", "0" * 64) == "pagr4ficquwtynsuaknp"
    )


@pytest.mark.parametrize("body", [b"{}", b" { }\n", b'{"a": {}}', b'{"a":"{" } '])
def test_add_token_appends_one_field(body):
    expected = json.loads(body) | {"IdempotencyToken": "-t"}
    assert json.loads(idempotency_token.add_token(body, "t")) == expected


def test_remove_empty_field_ignores_a_nested_field():
    body = b'{"a": {"IdempotencyToken": "x"}}'
    assert idempotency_token.remove_empty_field(body) == (body, False)


def test_find_tokens_finds_a_token_that_other_text_overlaps():
    assert "pagr" + "a" * 16 in idempotency_token.find_tokens("PAGRxPAGR" + "A" * 16)


@pytest.mark.parametrize(
    ("pattern", "parts"),
    [
        ("I-{{N}}-{{ S }}-{{O.P}}", ['I-7-a"é-x']),
        ("I{{IdempotencyToken}}", ["I-t"]),
        ("a{{D}}b{{today}}c{{Missing}}d{{Null}}e{{O}}f{N}g{{f(N)}}h{{N.P}}", [*"abcdefgh", ""]),
        (None, [""]),
    ],
)
def test_fill_pattern_knows_only_text_and_integers(pattern, parts):
    assert names.fill_pattern(pattern, BODY, "t").parts == parts


@pytest.mark.parametrize("pattern", ["{" * 200_000, "{{a" * 70_000, "{{" + "a." * 100_000])
def test_fill_pattern_parses_unclosed_braces_in_linear_time(pattern):
    """A quadratic parser takes minutes on these."""
    assert names.fill_pattern(pattern, BODY).name == pattern


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a-b-c", True),
        ("abc", True),
        ("ac", False),
        ("xabc", False),
        ("abcx", False),
        ("acb", False),
    ],
)
def test_matches_name_needs_the_parts_in_order(name, expected):
    assert names.matches_name(["a", "b", "c"], name) is expected
