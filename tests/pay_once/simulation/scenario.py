"""One seeded scenario: several rounds of programs and failures, and then a recovery."""

import contextlib
import functools
import random

from pagr.testing import TEST_KEY
from tests.pay_once.simulation.driver import Simulation
from tests.pay_once.simulation.network import Network
from tests.pay_once.simulation.oracle import Oracle, Outcome, get_owner, is_as_long
from tests.pay_once.simulation.server_profile import SECONDS_PER_DOCUMENT, Mode, ServerProfile
from tests.pay_once.simulation.tenant import MAX_BATCH_SIZE, Tenant

_TOKEN_FIELD = {"IdempotencyToken": "-pagr" + "x" * 16}


class Scenario:
    def __init__(self, seed, mode, directory):
        self.rng = rng = random.Random(f"{seed} {mode}")
        self.mode, self.unique_names = mode, mode is Mode.UNIQUE_NAMES
        self.directory = directory / f"{mode}-{seed}"
        self.simulation = Simulation(seed)
        self.server = self.simulation.server
        self.oracle, self.outcome = Oracle(self.server.ledger), Outcome()
        self.profile = ServerProfile(self.server, rng, mode)
        self.network = Network(self.simulation, rng, self.profile.max_forward_delay)
        self.simulation.transmit_request = self.network.transmit_request
        # A journal keeps what responses have shown for each base URL.
        has_alias = rng.random() < 0.15 and not self.profile.has_default_name
        self.base_urls = ["http://localhost", *["http://127.0.0.1"] * has_alias]
        self.language = rng.choice([None, "de"])
        self.document_name = self._choose_document_name()
        numbers = self.profile.choose_numbers()
        self.tenants = [Tenant(self, name, numbers) for name in rng.choice(["A", "AB"])]

    def run(self):
        """Return the `Outcome`."""
        random.seed(self.rng.random())  # For the jitter of the SDK's retries.
        with contextlib.closing(self.simulation):
            for tenant in self.tenants if self.profile.has_default_name else []:
                self._render_extra_row(tenant, customer_name="Müller", number="№1")
            for _ in range(self.rng.randint(1, 3)):
                self._run_round()
                self._act_between_rounds()
            self.network.fault_rate = 0
            for tenant in self.tenants:
                self._recover_tenant(tenant)
            self._wait_for_deadlines()
        self.outcome.fault_count = self.network.fault_count
        self.outcome.charged_twice = self.oracle.find_duplicate_charges()
        self.outcome.wrong_document = self.oracle.find_wrong_documents()
        return self.outcome

    def _choose_document_name(self):
        def get_first_name(row):
            return self.profile.fill_pattern(self.tenants[0].rows[0])

        # With `unique_names`, a wrong name is a false declaration.
        wrong_functions = [] if self.unique_names else [get_first_name]
        return self.rng.choice([None, self.profile.fill_pattern, *wrong_functions])

    def _run_round(self):
        rng, processes = self.rng, []
        self.network.fault_rate = rng.choice([0.1, 0.3, 0.6])
        for tenant in self.tenants:
            processes += [self._spawn_billing_process(tenant) for _ in range(rng.choice([1, 1, 2]))]
            processes += [self._spawn_preview(tenant) for _ in range(rng.choice([0, 1, 3]))]
            if rng.random() < 0.1:
                processes.append(self._spawn_test_key_run(tenant))
        if rng.random() < 0.02 and not self.unique_names:
            self.simulation.call_later(rng.uniform(0, 60), self._fill_list_page)
        if rng.random() < 0.3:
            self.simulation.call_later(rng.uniform(0, 60), self._step_wall_clock)
        # A new version has had no response that shows the default name.
        if rng.random() < 0.2 and not self.profile.has_default_name:
            publish_version = functools.partial(self.server.add_version, self.profile.template_id)
            self.simulation.call_later(rng.uniform(0, 200), publish_version)
        if self.profile.changes_pattern:
            self._schedule_pattern_change()
        self.simulation.run_until_ended(*processes)

    def _spawn_billing_process(self, tenant):
        rng = self.rng
        client = tenant.long_lived_client if rng.random() < 0.3 else tenant.create_client()
        rows = rng.choice([list(tenant.rows), rng.sample(tenant.rows, len(tenant.rows))])
        stop_time = self.simulation.now + rng.uniform(0, 20)
        stop_options = {"should_stop": lambda: self.simulation.now > stop_time}
        program = rng.choice(
            [tenant.render_many] * 4
            + [tenant.render_each_once] * 3
            + [functools.partial(tenant.render_many, **stop_options)]
            + [functools.partial(tenant.render_many, max_pages=rng.randint(1, 6))]
        )
        process = self.simulation.spawn(program(client, rows), rng.choice([0, 0.5, 60]))

        def suspend_process():
            process.suspended_until = self.simulation.now + rng.choice([20, 40, 200, 2000])

        actions = [None, None, process.kill, process.kill, process.interrupt, suspend_process]
        if action := rng.choice(actions):
            process.triggers[rng.randrange(10 + 8 * len(rows))] = action
        return process

    def _spawn_preview(self, tenant):
        original, key = self.rng.choice(tenant.rows), self.profile.create_key("preview")
        row = self.profile.build_row(
            tenant.name, key, original["Number"], Customer=original["Customer"]
        )
        flow = tenant.render_preview(tenant.create_client(), row)
        return self.simulation.spawn(flow, self.rng.choice([0, self.rng.uniform(0, 100)]))

    def _spawn_test_key_run(self, tenant):
        """Send the tenant's keys with a test key. Production must never take those documents."""
        journal = self.rng.choice([tenant.journal, tenant.create_path()])
        client = tenant.create_client(TEST_KEY)
        flow = tenant.render_many(client, list(tenant.rows), journal=journal, on_progress=None)
        return self.simulation.spawn(flow)

    def _fill_list_page(self):
        """Another program renders more documents than one page of the list holds."""
        keys = [self.profile.create_key("bulk") for _ in range(230)]
        rows = [self.profile.build_row("other", key, key, Total=1) for key in keys]
        flow = self.simulation.create_client().render_batch(self.profile.template_id, rows)
        self.simulation.spawn(flow)

    def _step_wall_clock(self):
        clock = self.rng.choice(self.rng.choice(self.tenants).clocks)
        clock.wall_offset += self.rng.choice([5, -5, 3600, -3600])

    def _schedule_pattern_change(self):
        """Add or remove the token's placeholder, or clear the pattern, and perhaps undo that."""
        rng, profile = self.rng, self.profile
        new_pattern = rng.choice(
            [profile.get_pattern(has_token=True), profile.get_pattern(has_token=False), None]
        )
        set_pattern = functools.partial(self.server.set_name_pattern, profile.template_id)
        start_delay = rng.uniform(0, rng.choice([0.5, 2, 60]))
        self.simulation.call_later(start_delay, lambda: set_pattern(new_pattern))
        if rng.random() < 0.6:
            end_delay = start_delay + rng.uniform(1, 80)
            self.simulation.call_later(end_delay, lambda: set_pattern(profile.pattern))

    def _act_between_rounds(self):
        rng = self.rng
        self.simulation.sleep(rng.choice([0, 0, 30, 86400]))
        loss_rate = 0.4 if self.mode is Mode.TOKEN else 0.1
        for tenant in self.tenants:
            for _ in range(rng.choice([0, 1, 2])):
                self._add_correction(tenant)
            if rng.random() < loss_rate and not self.profile.has_default_name:
                self._wait_for_deadlines()
                tenant.lose_journal()
                self.outcome.journal_was_lost = True
            else:
                tenant.create_backup()

    def _add_correction(self, tenant):
        """Add a new key with an earlier row's name, or whose data quotes a document's name."""
        original, charges = self.rng.choice(tenant.rows), self.server.ledger.charges
        key, number = self.profile.create_key(f"{original['Key']} rev"), original["Number"]
        if charges and self.rng.random() < 0.4:
            number = self.rng.choice(charges).document_name
        row = self.profile.build_row(tenant.name, key, number, Customer=original["Customer"])
        tenant.rows.append(row)

    def _wait_for_deadlines(self):
        self.simulation.sleep(SECONDS_PER_DOCUMENT * MAX_BATCH_SIZE)

    def _recover_tenant(self, tenant):
        """Run every row again, check the uncertain keys, settle them truthfully, and finish."""
        if self.rng.random() < 0.3:
            self._render_extra_row(tenant, customer_name="Z" * 100, number="9" * 100)
        earlier_responses = list(tenant.responses.values())
        report = self._run_without_faults(tenant, tenant.rows)
        self.outcome.key_count += len(tenant.rows)
        for entry in report.uncertain:
            row = tenant.rows[entry.index]
            self.outcome.uncertain.append(get_owner(row))
            if self._has_proof_of_token(row, entry.version, earlier_responses):
                self.outcome.needlessly_uncertain.append((*get_owner(row), entry.reason))
        for _ in self.base_urls:  # A key can have a lost request under each.
            if report.uncertain:
                self._settle_uncertain_keys(tenant, {entry.key for entry in report.uncertain})
                report = self._run_without_faults(tenant, tenant.rows)
        for row, entry in zip(tenant.rows, report.entries, strict=True):
            if entry.status != ("rejected" if row["Total"] is None else "rendered"):
                self.outcome.wrong_status.append((*get_owner(row), entry.status, entry.reason))

    def _run_without_faults(self, tenant, rows):
        client = self.simulation.create_client(clock=tenant.clocks[0])
        return self.simulation.run_flow(tenant.render_many(client, rows))

    def _render_extra_row(self, tenant, *, customer_name, number):
        key, customer = self.profile.create_key("extra"), {"Name": customer_name}
        row = self.profile.build_row(tenant.name, key, number, Customer=customer, Total=12.25)
        self._run_without_faults(tenant, [row])

    def _has_proof_of_token(self, row, version, responses):
        """Return True if the version has had a response with a token, in a name as long."""
        if self.mode is not Mode.TOKEN or len(self.base_urls) > 1:
            return False
        name = self.profile.fill_pattern(row | _TOKEN_FIELD)
        return any(
            document["versionNumber"] == version
            and is_as_long(document["documentName"], name)
            and is_as_long(self.profile.fill_pattern(other_row | _TOKEN_FIELD), name)
            for document, other_row in responses
        )

    def _settle_uncertain_keys(self, tenant, keys):
        self._wait_for_deadlines()
        charged_ids, run_flow = self.oracle.get_charged_ids(), self.simulation.run_flow
        client = self.simulation.create_client(clock=tenant.clocks[0])
        entries = run_flow(client.iter_journal(tenant.journal, status="uncertain"))
        assert keys <= {entry.key for entry in entries}
        for entry in entries:
            own_ids = charged_ids[tenant.name, entry.key]
            candidate_ids = {candidate.document_id for candidate in entry.candidates}
            if own_ids and candidate_ids.isdisjoint(own_ids) and not self.outcome.journal_was_lost:
                self.outcome.missing_candidate.append((tenant.name, entry.key))
            document_id = own_ids[-1] if own_ids else None
            run_flow(client.settle(key=entry.key, journal=tenant.journal, document_id=document_id))
