"""A caller with its own journal, and the programs that it runs, as flows."""

import itertools
import shutil

import pagr
from pagr._http.effects import Sleep
from pagr.testing import PROD_KEY
from tests.pay_once.simulation.driver import MachineClock

MAX_BATCH_SIZE = 10


class Tenant:
    """All tenants share the organisation and the template, and use the same keys and numbers."""

    def __init__(self, scenario, name, numbers):
        self._scenario, self._rng, self.name = scenario, scenario.rng, name
        self._paths = (scenario.directory / f"{name}-{index}.db" for index in itertools.count())
        self.journal = self.create_path()
        self.rows = [scenario.profile.build_row(name, str(number), number) for number in numbers]
        self.clocks = [
            MachineClock(
                scenario.simulation.timeline,
                wall_offset=self._rng.choice([0, 0, 3, -3, 7200, -7200]),
                monotonic_offset=self._rng.uniform(0, 1e5),
            )
            for _ in range(2)
        ]
        # A service keeps its client while the journal is deleted or restored.
        self.long_lived_client = self.create_client()
        # For each document that a response brought and the journal has: the document and its row.
        self.responses = {}
        self._backup = None

    def create_path(self):
        return next(self._paths)

    def create_client(self, api_key=PROD_KEY):
        return self._scenario.simulation.create_client(
            api_key,
            self._rng.choice(self._scenario.base_urls),
            clock=self._rng.choice(self.clocks),
            timeout=self._rng.choice([None, None, 15]),
        )

    def create_backup(self):
        if self.journal.exists() and self._backup is None:
            self._backup = shutil.copy(self.journal, self.create_path()), dict(self.responses)

    def lose_journal(self):
        """Delete the journal, and restore the backup if there is one."""
        self.journal.unlink(missing_ok=True)
        self.responses = {}
        for charge in self._scenario.server.ledger.charges:
            if charge.data["Tenant"] == self.name:
                self._scenario.network.responded_documents.pop(str(charge.document_id), None)
        if self._backup:
            (backup_path, self.responses), self._backup = self._backup, None
            shutil.copy(backup_path, self.journal)

    def render_many(self, client, rows, **options):
        def record_entry(entry):
            if entry.status == "rendered":
                self._record_delivery(rows[entry.index], entry.document_id)

        scenario = self._scenario
        return client.render_many(
            scenario.profile.template_id,
            rows,
            key=lambda row: row["Key"],
            language=scenario.language,
            document_name=scenario.document_name,
            unique_names=scenario.unique_names,
            batch_size=self._rng.choice([1, 3, MAX_BATCH_SIZE]),
            concurrency=self._rng.choice([1, 4]),
            **{"journal": self.journal, "on_progress": record_entry} | options,
        )

    def render_each_once(self, client, rows):
        """Call `render_once` for each row, as a task queue with retries would."""
        scenario, wait = self._scenario, self._rng.random() < 0.5
        for row in rows:
            for _ in range(30):
                try:
                    result = yield from client.render_once(
                        scenario.profile.template_id,
                        row,
                        key=row["Key"],
                        journal=self.journal,
                        language=scenario.language,
                        document_name=scenario.document_name and scenario.document_name(row),
                        unique_names=scenario.unique_names,
                        wait=wait,
                    )
                except pagr.RenderPendingError as error:
                    yield Sleep(error.retry_after)
                    continue
                except pagr.PagrError as error:
                    if error.retryable:
                        continue
                else:
                    if result.ok:
                        self._record_delivery(row, result.document.id)
                break

    def render_preview(self, client, row):
        """Call `render` with no journal, and repeat it only if `reconcile` returns `absent`."""
        scenario = self._scenario
        for _ in range(3):
            try:
                template_id = scenario.profile.template_id
                yield from client.render(template_id, row, language=scenario.language)
                return
            except pagr.PagrError as error:
                result = yield from client.reconcile(
                    error, json_data=row, unique_names=scenario.unique_names
                )
            if result.status == "landed":
                scenario.oracle.record_delivery(row, result.documents[0].id)
            if result.status != "absent":
                return

    def _record_delivery(self, row, document_id):
        self._scenario.oracle.record_delivery(row, document_id)
        if document := self._scenario.network.responded_documents.get(str(document_id)):
            self.responses[document_id] = document, row
