import math
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

import pagr
from pagr.testing import INVOICE_ID, PROD_KEY, TEST_KEY, sample_invoice
from tests.pay_once import in_process

server, client = in_process.server, in_process.client

DATA = sample_invoice("1")


def test_render_once_repeat_returns_the_stored_document_for_free(render_once, server):
    first = render_once(include_document=True).document
    reordered = dict(reversed(DATA.items())) | {"Total": Decimal("1189.950")}
    again = render_once(reordered, key=" k\n", include_document=True)
    assert again.ok
    assert (again.document.id, again.document.to_bytes()) == (
        first.id,
        first.to_bytes(),
    )
    assert server.ledger.count("POST") == 1


def test_render_once_raises_key_conflict_unless_the_first_request_was_rejected(render_once, server):
    assert not render_once(DATA | {"Total": None})
    assert render_once()
    server.add_version(INVOICE_ID)
    for change in ({"data": DATA | {"Total": "1189.95"}}, {"language": "nl"}, {"version": 2}):
        with pytest.raises(pagr.KeyConflictError, match="already sent"):
            render_once(**change)
    assert render_once().document.version_number == 1
    assert len(server.ledger.charges) == 1


def test_render_once_with_a_test_key_never_makes_production_skip(
    render_once, client_factory, server
):
    render_once(client=server.create_client(TEST_KEY))
    render_once(
        client=in_process.InProcessServer(client_factory).create_client(url="http://localhost:81")
    )
    assert render_once().document.environment == "production"
    assert len(server.ledger.charges) == 1
    render_once(client=server.create_client("pagr_prod_rotated"))
    assert len(server.ledger.charges) == 1


@pytest.mark.parametrize(("after", "posts"), [(True, 1), (False, 2)])
def test_render_once_resends_only_if_absent(render_once, client_factory, sandbox, after, posts):
    sandbox.faults.drop(method="POST", after=after)
    result = render_once(client=client_factory.create_sandbox_client(sandbox))
    assert [result.document.id] == [charge.document_id for charge in sandbox.ledger.charges]
    assert sandbox.ledger.count("POST") == posts


def test_render_once_result_has_a_response_when_it_is_new_recovered_or_repeated(
    render_once, server
):
    results = [render_once(key="new")]
    server.lose_response()
    results += [render_once(), render_once()]
    assert [result.response.status_code for result in results] == [200] * 3


def test_render_once_records_a_response_that_the_journal_failed_to_store(
    render_once, server, without_token, monkeypatch
):
    def fail(repository, completions):
        raise pagr.JournalError("the database is down")

    with monkeypatch.context() as patch:
        patch.setattr("pagr._pay_once.journal.transitions.record_responses", fail)
        with pytest.raises(pagr.JournalError) as caught:
            render_once()
    assert (caught.value.retryable, caught.value.may_have_applied) == (True, True)
    assert [caught.value.document.id] == [render_once().document.id] == server.charged_ids


def test_render_once_error_leaves_the_key_open(render_once, server):
    server.faults.fail(429, method="POST")
    with pytest.raises(pagr.RateLimitError):
        render_once()
    assert render_once(DATA | {"Note": "changed"}).ok


def test_render_once_sends_at_most_five_times(render_once, server):
    server.faults.fail(500, method="POST", times=99)
    with pytest.raises(pagr.ApiError, match="absent") as caught:
        render_once()
    assert server.ledger.count("POST") == 5
    assert not caught.value.may_have_applied


def test_render_once_sends_from_only_one_of_16_threads(sandbox, journal):
    client = pagr.PagrApiClient(PROD_KEY, sandbox.url, render_budget=0.01, timeout=20)
    sandbox.faults.delay(0.3, method="POST")
    with client, ThreadPoolExecutor(16) as pool:
        results = pool.map(
            lambda _: client.render_once(INVOICE_ID, DATA, key=1, journal=journal), range(16)
        )
        assert len({result.document.id for result in results}) == sandbox.ledger.count("POST") == 1


@pytest.mark.parametrize("setting", ["timeout", "render_budget"])
def test_render_once_accepts_an_infinite_duration(render_once, server, setting):
    client = server.create_client(**{setting: math.inf})
    assert render_once(client=client, key="received").ok
    server.lose_response()
    assert render_once(client=client, key="lost").ok
    assert len(server.charged_ids) == 2
