import copy
import pickle

import pytest

import pagr
from pagr._mixins.outcome import format_issues
from tests.samples import ID, build_envelope, build_issue

SHORT_VALUE = "Jane Private"
LONG_VALUE = "Private notes, " * 40
UNQUOTED_VALUE = "never quoted"
DATA = {"Name": SHORT_VALUE, "Notes": LONG_VALUE, "Other": UNQUOTED_VALUE}


@pytest.mark.parametrize("value", [SHORT_VALUE, LONG_VALUE], ids=["short", "long"])
@pytest.mark.parametrize("field", ["issue", "message"])
def test_raise_if_failed_redacts_quoted_data_also_on_a_copy(client_factory, field, value):
    text = f"No colour: {value}"
    quote = {"issues": [build_issue(description=text)]} if field == "issue" else {"message": text}
    result = client_factory.create_mock_client(build_envelope(status="failed", **quote)).render(
        ID, DATA
    )
    assert "Private" in str(result)
    assert UNQUOTED_VALUE.encode() not in pickle.dumps(result)
    for variant in (result, copy.copy(result), pickle.loads(pickle.dumps(copy.deepcopy(result)))):
        with pytest.raises(pagr.RenderFailedError, match=r"No colour: \*\*\*") as caught:
            variant.raise_if_failed()
        assert variant == result
        assert "Private" not in str(caught.value)
        assert UNQUOTED_VALUE.encode() not in pickle.dumps(caught.value)


def test_raise_if_failed_redacts_after_issues_are_modified(client_factory):
    issues = [build_issue("Information"), build_issue(description=f"No colour: {SHORT_VALUE}")]
    result = client_factory.create_mock_client({"issues": issues}).validate(ID, DATA)
    del result.issues[0]
    with pytest.raises(pagr.RenderFailedError, match=r"No colour: \*\*\*"):
        result.raise_if_failed()


def test_format_issues_can_omit_the_document_index(client_factory):
    issues = (
        client_factory.create_mock_client({"issues": [build_issue(elementId="Total")]})
        .validate(ID, {})
        .issues
    )
    assert format_issues("no", issues) == "no: Warning MissingBinding in document 0 at Total"
    assert format_issues("no", issues, with_index=False) == "no: Warning MissingBinding at Total"
