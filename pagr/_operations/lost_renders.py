"""A client's latest renders whose responses were lost.

`reconcile` needs them: a document that matches one lost render may belong to another.
"""

import collections
import weakref

import attrs

from pagr._http.sent import SentRender
from pagr._http.session import ClientState, Session
from pagr._serialization.documents import extract_documents

_MAX_RENDERS = 256
# A larger request is kept without its data, and so may have any name.
_MAX_BODY_BYTES = 256 * 1024


@attrs.frozen(eq=False, repr=False)
class LostRender:
    sent: SentRender
    _body: bytes | None

    def get_documents(self) -> list[bytes]:
        """Return the JSON of each document, if it was kept."""
        return [bytes(document) for document in extract_documents(self._body)] if self._body else []


_renders_by_client = weakref.WeakKeyDictionary[ClientState, collections.deque[LostRender]]()


def add_lost_render(session: Session, sent: SentRender, body: bytes | None) -> None:
    render = LostRender(sent, body if body and len(body) <= _MAX_BODY_BYTES else None)
    empty = collections.deque[LostRender](maxlen=_MAX_RENDERS)
    _renders_by_client.setdefault(session.client_state, empty).append(render)


def get_competing_renders(session: Session, sent: SentRender) -> list[LostRender]:
    """Return the other lost renders of the same template, to the same server."""
    return [
        render
        for render in _renders_by_client.get(session.client_state, collections.deque()).copy()
        if render.sent._details.id != sent._details.id
        and render.sent.template_id == sent.template_id
        and render.sent._details.scope == sent._details.scope
    ]
