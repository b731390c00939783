"""A person's decision on a key that the document list could not decide, or decided wrongly."""

from uuid import UUID

from pagr._generated import api
from pagr._http.effects import Flow
from pagr._http.request import send_request
from pagr._http.session import Session
from pagr._pay_once.identity.keys import Key, normalize_key
from pagr._pay_once.journal import transitions
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.journal.store import Access
from pagr._storage.locations import StrPath


def settle(
    session: Session, *, key: Key, journal: StrPath, document_id: UUID | str | None
) -> Flow[None]:
    """Decide an uncertain key, or correct a decision of the list or of `settle`. This is free.

    The key's earlier document and its other candidates are never found for it again. Raises
    `PagrValueError` if the key is in flight, if the server's own response had its document, or if
    the document belongs to another key, template or environment.

    Args:
        key: The key to decide.
        journal: The journal's path or URL.
        document_id: The stored document that is this key's. None means that there is none, and lets
            the next call render it, and pay.
    """
    handle, stored_key = Journal(journal, session, access=Access.WRITE), normalize_key(key)
    document = None
    if document_id is not None:
        document = yield from send_request(session, api.get_document.build_request(document_id))
    yield from handle.run(
        lambda repository: transitions.settle_key(repository, stored_key, document),
        keys=[stored_key],
        document_ids=[document.id] if document else (),
    )
