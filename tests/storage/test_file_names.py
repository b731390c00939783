import unicodedata
import uuid

import pathvalidate
import pytest
from hypothesis import given, strategies as st

from pagr._storage import file_names

SAFE_KEYS = ["3", "2027-0001", "INV-7", "inv-7", "A_1", "v1.2", "a b", "東京"]
SAFE_KEYS += [str(uuid.UUID(int=7))]
SPECIAL_KEYS = ["A/1", "A\\1", "A:1", "A 1", "-7", "7", ".7", "7.", "7 ", "", ".."]
SPECIAL_KEYS += ["1", "1.pdf", "1.PDF", "1.test", "1.TEST", "test", "1.test.pdf"]
SPECIAL_KEYS += ["CON", "con.x", "CON .x", "COM1", "COM¹", "CON_"]
SPECIAL_KEYS += ["é", "É", "e\u0301", "ß", "ss", "ſs", "ı", "i", "İ", "\u212a", "k", "σ", "ς"]
SPECIAL_KEYS += ["ﬁ", "fi", "각", "\u1100\u1161\u11a8", "가\u11a8"]
SPECIAL_KEYS += ["a\u200db", "ab", "a\n", "a", "\ud800", "\0"]
SPECIAL_KEYS += ["x" * 200, "x" * 201, "x" * 5000, "x" * 5000 + "y", "東" * 100, "東" * 101]
key_fragments = st.sampled_from([*SAFE_KEYS, *SPECIAL_KEYS, "~", ".", " "]) | st.text(max_size=3)
key_strategy = st.lists(key_fragments, min_size=1, max_size=3).map("".join)


def fold_file_name(file_name):
    """Fold more aggressively than any real file system does."""
    return unicodedata.normalize(
        "NFKD", unicodedata.normalize("NFKD", file_name).upper().casefold()
    )


def assert_distinct_file_names(keys):
    stems = [
        file_names.get_key_file_name(key, test=test)[:-4] for key in keys for test in (False, True)
    ]
    owners = {}
    for key in [*keys, *stems]:
        for test in (False, True):
            file_name = file_names.get_key_file_name(key, test=test)
            pathvalidate.validate_filename(file_name, platform="universal", fs_encoding="utf-8")
            assert file_name.endswith(".pdf")
            assert file_name[0] not in ".- "
            owner = key.encode(errors="surrogatepass").lower(), test  # Lowers only ASCII letters.
            assert owners.setdefault(fold_file_name(file_name), owner) == owner


def test_get_key_file_name_is_distinct_for_special_keys():
    assert_distinct_file_names(SAFE_KEYS + SPECIAL_KEYS)


@given(st.lists(key_strategy, max_size=4))
def test_get_key_file_name_is_distinct_for_generated_keys(keys):
    assert_distinct_file_names(keys)


@pytest.mark.parametrize("key", [*SAFE_KEYS, "café", "a@b.example", "#5 (copy)"])
def test_get_key_file_name_keeps_a_safe_key(key):
    assert file_names.get_key_file_name(key) == f"{key}.pdf"
    assert file_names.sanitize_file_stem(key) == key
    assert file_names.get_key_file_name(key, test=True) == f"{key}.test.pdf"


def test_get_key_file_name_hash_is_stable():
    assert file_names.get_key_file_name("A/1") == "A_1~a5b3d27a72bcfbb32966f423.pdf"
    assert (
        file_names.get_key_file_name("Émile.pdf", test=True)
        == "Émile_pdf~2b2bbb27476b31675b3041c5.test.pdf"
    )
