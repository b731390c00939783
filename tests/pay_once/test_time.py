"""Clocks that step or disagree, and leases that outlive their time."""

import contextlib

import pytest

import pagr
from pagr._pay_once import dispatch
from pagr.testing import INVOICE_ID, sample_invoice
from tests.pay_once import in_process
from tests.pay_once.in_process import DEADLINE, LocalClock, assert_uncertain, leave_in_doubt

server, client = in_process.server, in_process.client
# Without a token, only these times decide whether a document can be a request's.
pytestmark = pytest.mark.usefixtures("unique_names")


@pytest.mark.parametrize("step", [-5, 3600, -3600])
@pytest.mark.parametrize("during", ["GET", "POST"])
def test_render_once_survives_a_clock_step_during_the_first_request(
    render_once, server, step, during
):
    clock = LocalClock(server)
    server.before(during, "*", lambda: clock.step(step))
    server.faults.delay(55 if step > 0 else 0, method="POST")
    assert [render_once(client=server.create_client(clock=clock)).document.id] == server.charged_ids


@pytest.mark.parametrize("step", [-5, 3600, -3600])
def test_reconcile_survives_a_clock_step_during_the_first_request(server, step):
    clock = LocalClock(server)
    client = server.create_client(clock=clock)
    server.before("POST", "*", lambda: clock.step(step))
    server.faults.delay(55 if step > 0 else 0, method="POST")
    with pytest.raises(pagr.PagrTimeoutError) as caught:
        client.render(INVOICE_ID, sample_invoice())
    assert (
        client.reconcile(caught.value, json_data=sample_invoice(), unique_names=True).status
        == "landed"
    )


@pytest.mark.parametrize("offset", [4, -4])
@pytest.mark.parametrize("digits", [7, 0])
def test_render_once_finds_its_document_when_date_is_slightly_off(
    render_once, server, offset, digits
):
    server.advance(0.9)
    server.faults.date_offset(offset)
    server.faults.stamp("start", digits)
    server.lose_response()
    assert [render_once().document.id] == server.charged_ids


@pytest.mark.parametrize("offset", [3600, -3600])
def test_render_once_pays_once_when_date_is_known_to_be_far_off(render_once, server, offset):
    server.faults.date_offset(offset)
    render_once(sample_invoice("0"), key="earlier")
    server.lose_response()
    try:
        render_once()
    except pagr.UncertainRenderError as error:
        assert str(server.charged_ids[1]) in str(error)
    assert len(server.charged_ids) == 2


@pytest.mark.parametrize("offset", [3600, -3600])
def test_render_once_pays_once_when_date_is_far_off_before_any_response(
    render_once, server, tmp_path, offset
):
    server.faults.date_offset(offset)
    server.lose_response()
    with contextlib.suppress(pagr.UncertainRenderError):
        render_once(
            journal=tmp_path / "journal.db"
        )  # A SQLite journal uses the local clock, which is correct here.
    assert len(server.charged_ids) == 1


@pytest.mark.parametrize(("age", "is_absent"), [(5, False), (59, False), (62, True)])
def test_render_once_is_uncertain_of_its_name_just_before_the_send(
    render_once, server, age, is_absent
):
    render_once(sample_invoice("0"), key="earlier")
    other_id = server.render_elsewhere("1")
    server.advance(age)
    server.lose_request()
    if is_absent:
        assert [render_once().document.id] == server.charged_ids[2:]
    else:
        assert_uncertain(render_once, match=str(other_id))


@pytest.mark.parametrize(("late", "is_absent"), [(20, False), (59, False), (62, True)])
def test_render_once_is_uncertain_of_its_name_just_after_the_deadline(
    render_once, server, late, is_absent
):
    render_once(sample_invoice("0"), key="earlier")
    server.lose_request()
    leave_in_doubt(render_once)
    server.advance(DEADLINE + late)
    other_id = server.render_elsewhere("1")
    if is_absent:
        assert [render_once().document.id] == server.charged_ids[2:]
    else:
        assert_uncertain(render_once, match=str(other_id))


@pytest.mark.parametrize("wrong", ["local clock", "server's clock"])
def test_render_once_does_not_end_another_request_when_one_clock_jumps_ahead(
    render_once, server, wrong
):
    server.faults.delay(70, method="POST")
    leave_in_doubt(render_once)
    clock = LocalClock(server, wall_offset=3600 if wrong == "local clock" else 0)
    server.skew_clock(0 if wrong == "local clock" else 3600)
    try:
        render_once(client=server.create_client(clock=clock))
    except pagr.UncertainRenderError:
        assert wrong == "server's clock"
    server.advance(100)
    assert len(server.charged_ids) == 1


def test_render_once_does_not_wait_for_clocks_that_jump_back(render_once, server):
    server.lose_request()
    leave_in_doubt(render_once)
    server.skew_clock(-3600)
    assert render_once(client=server.create_client(clock=LocalClock(server, wall_offset=-3600))).ok
    assert DEADLINE <= server.elapsed < DEADLINE + 10


def test_render_once_judges_the_deadline_at_the_start_of_a_poll(render_once, server):
    server.faults.delay(70, method="POST")
    server.after("GET", "/v1/documents", lambda: server.advance(100))
    assert [render_once().document.id] == server.charged_ids


def test_render_many_deadline_grows_with_the_batch(render_many, server):
    server.faults.delay(3 * 60, method="POST")
    report = render_many([sample_invoice(number) for number in "123"])
    server.advance(600)
    in_process.assert_each_paid_once(report, server, 3)


def test_render_once_deadline_starts_when_the_request_is_sent(render_once, server):
    server.before("POST", "*", lambda: server.advance(50))
    server.faults.delay(60, method="POST")
    found = render_once().document.id
    server.advance(100)
    assert [found] == server.charged_ids


@pytest.fixture
def after_lease(monkeypatch):
    """Runs an action once, between a lease and its request. No public hook is that close."""
    actions, build = [], dispatch.build_render_call

    def build_render_call(**keywords):
        if actions:
            actions.pop()()
        return build(**keywords)

    monkeypatch.setattr(dispatch, "build_render_call", build_render_call)
    return actions.append


@pytest.mark.parametrize("pause", ["stopped", "machine asleep", "wall clock set back"])
def test_render_once_does_not_send_after_a_pause_outlasts_its_lease(
    render_once, server, after_lease, pause
):
    def another_worker_takes_over():
        server.advance(240)
        clock.monotonic_offset = -240 * (pause == "machine asleep")
        clock.wall_offset = -240 * (pause == "wall clock set back")
        render_once(client=server.create_other_client())

    clock = LocalClock(server)
    after_lease(another_worker_takes_over)
    assert [render_once(client=server.create_client(clock=clock)).document.id] == server.charged_ids


def test_render_once_does_not_send_an_expired_lease_over_a_real_connection(
    render_once, client_factory, sandbox, after_lease
):
    after_lease(lambda: (sandbox.advance(240), render_once(client=sandbox.client())))
    assert render_once(client=client_factory.create_sandbox_client(sandbox)).ok
    assert sandbox.ledger.count("POST") == 1


def test_render_once_leases_again_after_its_lease_expires(render_once, server, after_lease):
    after_lease(lambda: server.advance(240))
    assert [render_once().document.id] == server.charged_ids
    assert server.list_request_count == 0


def test_render_once_with_an_expired_lease_does_not_release_a_newer_one(
    render_once, server, after_lease
):
    def send_from_other_worker_and_lose_response():
        server.advance(240)
        server.faults.delay(30, method="POST")
        leave_in_doubt(render_once, client=server.create_other_client())

    after_lease(send_from_other_worker_and_lose_response)
    found = render_once().document.id
    server.advance(100)
    assert [found] == server.charged_ids


def test_render_once_lease_covers_a_request_that_is_sent_late_and_slowly(
    render_once, server, after_lease
):
    """It leaves after 29 s, takes 74 s to arrive, and may then render for 75 s."""

    def call_from_other_worker():
        server.advance(74 + 74)
        leave_in_doubt(render_once, client=server.create_other_client())

    after_lease(lambda: server.advance(29))
    server.before("POST", "*", call_from_other_worker)
    assert [render_once().document.id] == server.charged_ids


def test_render_once_deadline_excludes_the_wait_for_the_lease(render_once, server, after_lease):
    after_lease(lambda: server.advance(29))
    server.faults.delay(60, method="POST")
    found = render_once().document.id
    server.advance(100)
    assert [found] == server.charged_ids


def test_render_many_lease_covers_each_document_of_a_batch(render_many, render_once, server):
    def call_from_other_worker():
        server.advance(400)
        leave_in_doubt(render_once, key="1", client=server.create_other_client())

    server.before("POST", "*", call_from_other_worker)
    in_process.assert_each_paid_once(
        render_many([sample_invoice(number) for number in "123"]), server, 3
    )


def test_render_once_absent_decision_does_not_release_a_newer_lease(render_once, server):
    def another_worker_sends():
        server.faults.delay(30, method="POST")
        leave_in_doubt(render_once, client=server.create_other_client())

    server.lose_request()
    leave_in_doubt(render_once)
    server.advance(2 * DEADLINE)
    server.after("GET", "/v1/documents", another_worker_sends)
    found = render_once().document.id
    server.advance(100)
    assert [found] == server.charged_ids


def test_render_once_interrupted_after_the_send_leaves_the_key_in_doubt(render_once, server):
    def stop():
        raise KeyboardInterrupt

    server.after("POST", "*", stop)
    with pytest.raises(KeyboardInterrupt):
        render_once(client=server.create_other_client())
    assert [render_once().document.id] == server.charged_ids
