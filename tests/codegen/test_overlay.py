import pytest

from codegen.overlay import apply_overlay
from codegen.problems import SpecError


def apply_actions(*actions):
    document = {"tags": ["a", "b", "c"], "info": {"title": "t"}, "copy": {"version": "1"}}
    apply_overlay({"overlay": "1.1.0", "actions": list(actions)}, document)
    return document


@pytest.mark.parametrize(
    ("action", "key", "expected"),
    [
        ({"target": "$.info", "update": {"n": 1}, "x-why": "."}, "info", {"title": "t", "n": 1}),
        ({"target": "$.info", "update": {"title": "u"}, "remove": False}, "info", {"title": "u"}),
        ({"target": "$.info.title", "update": {}, "remove": True}, "info", {}),
        ({"target": "$.info.title", "update": "u"}, "info", {"title": "u"}),
        ({"target": "$.info", "copy": "$.copy"}, "info", {"title": "t", "version": "1"}),
        ({"target": "$.info", "remove": False}, "info", {"title": "t"}),
        ({"target": "$.tags", "update": "d"}, "tags", ["a", "b", "c", "d"]),
        ({"target": "$.tags", "update": ["c", "d"]}, "tags", ["a", "b", "c", "d"]),
        ({"target": "$.tags[0,0]", "remove": True}, "tags", ["b", "c"]),
        ({"target": "$.tags[1,-2]", "remove": True}, "tags", ["a", "c"]),
        ({"target": "$.tags[0,2]", "remove": True}, "tags", ["b"]),
    ],
)
def test_apply_overlay_follows_overlay_1_1(action, key, expected):
    assert apply_actions(action)[key] == expected


def test_apply_overlay_copies_by_value():
    document = apply_actions(
        {"target": "$", "update": {"new": {}}},
        {"target": "$.new", "copy": "$.info"},
        {"target": "$.info.title", "update": "changed"},
    )
    assert document["new"] == {"title": "t"}


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ({"target": "$.info", "update": "text"}, "is an object, and cannot be updated with a prim"),
        ({"target": "$", "update": {"info": "text"}}, r"\['info'\] is an object"),
        ({"target": "$", "update": {"tags": {}}}, "is an array, and cannot be updated with an obj"),
        ({"target": "$.info.title", "update": {}}, "is a primitive"),
        ({"target": "$.*", "update": {}}, "only objects, arrays or primitives"),
        ({"target": "$.info", "copy": "$.*"}, "must select one node, got 3"),
        ({"target": "$.info", "copy": "$.copy", "update": {}}, "both `update` and `copy`"),
        ({"target": "$.info", "updtae": {}}, "`updtae` is not one of"),
        ({"target": "$.info", "remove": "no"}, "must be true or false, got 'no'"),
        ({"target": "$.missing", "remove": True}, "matches nothing"),
        ({"target": "paths[", "remove": True}, "is not a JSONPath"),
        ({"target": "$", "remove": True}, "root cannot be removed"),
    ],
)
def test_apply_overlay_rejects_invalid_action(action, message):
    with pytest.raises(SpecError, match=f"action 1: .*{message}"):
        apply_actions(action)
