"""Reads a journal's records, page by page."""

from pagr._http.effects import Flow
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.journal.records import Record
from pagr._pay_once.journal.repository import RecordFilter

_PAGE_SIZE = 1000


def read_page(
    journal: Journal, after: Record | None, only: RecordFilter | None = None
) -> Flow[tuple[list[Record], float]]:
    """Return the next records of this scope, and the time on the journal's clock."""
    return journal.run(lambda r: (r.get_page(after, _PAGE_SIZE, only=only), r.now))


def describe_other_scopes(journal: Journal) -> Flow[str | None]:
    """Return an error message if all the journal's keys are for other scopes."""
    scopes = yield from journal.run(lambda repository: repository.get_scopes())
    if not scopes or journal.scope in scopes:
        return None
    return (
        f"the journal has no keys for this client ({journal.scope}), only for "
        f"{', '.join(sorted(scopes))}. Use the kind of API key and the base URL that the run used"
    )
