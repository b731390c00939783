"""Seeded runs of the simulation, and proof that its oracle detects each kind of harm."""

import itertools
import random

import pytest

from pagr.testing import INVOICE_ID, sample_invoice
from tests.pay_once.simulation.driver import Simulation
from tests.pay_once.simulation.scenario import Scenario
from tests.pay_once.simulation.server_profile import Mode

SEEDS = [
    *range(6),
    *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 100)),
]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mode", Mode)
def test_simulation_charges_each_key_once_and_returns_its_own_document(mode, seed, tmp_path):
    outcome = Scenario(seed, mode, tmp_path).run()
    if mode is Mode.TOKEN or not outcome.journal_was_lost:
        assert outcome.charged_twice == []
    assert outcome.wrong_document == []
    assert outcome.wrong_status == []
    assert outcome.needlessly_uncertain == []
    assert outcome.missing_candidate == []


def forward_requests_after_the_deadline(scenario):
    scenario.network.max_forward_delay = 3000


def declare_shared_names_unique(scenario):
    scenario.unique_names = True


@pytest.mark.parametrize(
    ("mode", "break_assumption", "harm", "first_seed"),
    [
        (Mode.TOKEN, forward_requests_after_the_deadline, "charged_twice", 0),
        (Mode.NO_TOKEN, declare_shared_names_unique, "wrong_document", 15),
    ],
)
def test_simulation_detects_harm_when_an_assumption_is_broken(
    tmp_path, mode, break_assumption, harm, first_seed
):
    def causes_harm(seed):
        break_assumption(scenario := Scenario(seed, mode, tmp_path))
        return getattr(scenario.run(), harm)

    assert any(map(causes_harm, range(first_seed, 100)))


@pytest.mark.parametrize("has_token", [True, False])
@pytest.mark.parametrize("is_request_lost", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_render_once_charges_once_if_a_process_is_suspended_before_any_effect(
    tmp_path, has_token, is_request_lost
):
    """A second process takes the key over during the suspension, and then the first resumes."""

    def spawn_render_once(delay):
        flow = simulation.create_client().render_once(
            INVOICE_ID, sample_invoice(), key="1", journal=journal, unique_names=not has_token
        )
        return simulation.spawn(flow, delay)

    def suspend_process():
        first.suspended_until = simulation.now + 2000

    for effect_index in itertools.count():
        simulation, journal = Simulation(), tmp_path / f"{effect_index}.db"
        if not has_token:
            simulation.server.set_name_pattern(INVOICE_ID, "Invoice-{{Number}}")
        simulation.server.faults.drop(method="POST", times=is_request_lost)
        first, second = spawn_render_once(delay=0), spawn_render_once(delay=1000)
        first.triggers[effect_index] = suspend_process
        simulation.run_until_ended(first, second)
        (charge,) = simulation.server.ledger.charges
        assert first.result.document.id == second.result.document.id == charge.document_id
        if first.triggers:  # The process ended before that effect.
            break
    assert effect_index > 3


@pytest.mark.parametrize(
    "token_placeholder", ["{{IdempotencyToken}}", pytest.param("", marks=pytest.mark.slow)]
)
def test_render_many_shares_list_requests_among_lost_requests(journal, token_placeholder):
    simulation, rng, row_count = Simulation(), random.Random(1), 600
    server = simulation.server
    server.render_time = 1
    template_id = server.add_template(name_pattern="Invoice-{{Number}}" + token_placeholder)
    for _ in range(row_count):
        if rng.random() < 0.05:
            server.faults.drop(method="POST", after=rng.random() < 0.5)
        else:
            server.faults.delay(0, method="POST")
    flow = simulation.create_client().render_many(
        template_id,
        ({"Number": number} for number in range(1000, 1000 + row_count)),
        key=lambda row: row["Number"],
        journal=journal,
        unique_names=not token_placeholder,
    )
    assert simulation.run_flow(flow).ok
    assert len(server.ledger.charges) == row_count
    assert 0 < server.ledger.count("GET", "/v1/documents") <= 200
