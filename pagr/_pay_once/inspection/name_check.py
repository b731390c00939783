"""A plan's warnings about the names that its new rows' documents would have."""

import collections
import itertools
import re
from collections.abc import Sequence

from pagr._errors import ForbiddenError
from pagr._http.effects import Flow
from pagr._pay_once.bulk.report import format_count
from pagr._pay_once.context import CallContext
from pagr._pay_once.dispatch import describe_missing_token
from pagr._pay_once.identity import names
from pagr._pay_once.identity.names import NamePattern
from pagr._pay_once.journal.records import Observations
from pagr._pay_once.journal.store import NoJournalError
from pagr._pay_once.observation import describe_dropped_token
from pagr._pay_once.server import PAGE_SIZE
from pagr._pay_once.task import RenderTask
from pagr._redaction import remove_idempotency_token

_RISK = "If a response is lost, a person may have to settle its rows."
# The server's documents are searched for this many, plus two for each new row.
_MIN_DOCUMENTS_SEARCHED = 10 * PAGE_SIZE
_WORD = re.compile(r"\w+")

# A name in lower case and without its token, split where the pattern leaves a gap.
type _Parts = tuple[str, ...]


class NameCheck:
    def __init__(self, context: CallContext) -> None:
        self._context = context
        self._pattern: NamePattern | None = None
        self._keys_by_parts = collections.defaultdict[_Parts, list[str]](list)
        self._keys_by_name = collections.defaultdict[str | None, list[str]](list)

    def add_task(self, task: RenderTask, pattern: NamePattern | None) -> None:
        self._pattern = pattern
        filled = names.fill_pattern(pattern.text if pattern else None, task.body)
        if filled.has_row_field:
            self._keys_by_parts[tuple(part.lower() for part in filled.parts)].append(task.key)
        if self._context.unique_names:
            self._keys_by_name[filled.get_expected_name(task.document_name)].append(task.key)

    def collect_warnings(self) -> Flow[list[str]]:
        warnings = yield from self._check_recovery()
        try:
            return warnings + (yield from self._check_existing_documents())
        except ForbiddenError:
            warning = (
                "This API key may not list documents, so a row whose response is lost stays "
                "uncertain, and the server was not searched for earlier documents."
            )
            return [*warnings, warning]

    def _check_recovery(self) -> Flow[list[str]]:
        """Warn if the document of a lost response could not be identified."""
        context, pattern = self._context, self._pattern
        try:
            observed = yield from context.journal.run(
                lambda r: r.get_observations(context.template_id)
            )
        except NoJournalError:
            observed = {}
        if pattern and names.has_token_placeholder(pattern.text):
            observations = observed.get((pattern.version, pattern.text or ""), Observations())
            return [describe_dropped_token(context, pattern)] if observations.token_missing else []
        if not (pattern and context.unique_names):
            return [describe_missing_token(context.template_id, pattern)]
        warnings = []
        if any(observations.name_contradicted for observations in observed.values()):
            warnings.append(f"The server has not named documents as the pattern suggests. {_RISK}")
        if keys := self._keys_by_name.pop(None, None):
            warnings.append(
                f"The pattern and document_name give no name for {_describe_rows(keys)}. {_RISK}"
            )
        if keys := [key for keys in self._keys_by_name.values() if len(keys) > 1 for key in keys]:
            warnings.append(
                f"unique_names=True does not hold: the documents of {_describe_rows(keys)} would "
                "have the same name as another's."
            )
        return warnings

    def _check_existing_documents(self) -> Flow[list[str]]:
        if not (expected := list(self._keys_by_parts)):
            return []
        server, template_id = self._context.server, self._context.template_id
        limit, search = _MIN_DOCUMENTS_SEARCHED + 2 * len(expected), None
        page = yield from server.get_page(template_id)
        if page.total > limit and (search := _get_common_prefix(expected) or None):
            page = yield from server.get_page(template_id, search=search)
        index, existing, searched_count = _index_by_rarest_word(expected), set[_Parts](), len(page)
        while True:
            for document in server.filter_documents(page, template_id):
                name = remove_idempotency_token(document.document_name)
                name = names.normalize_name(name).lower()
                candidates = (
                    parts for word in _WORD.findall(name) for parts in index.get(word, ())
                )
                existing.update(parts for parts in candidates if names.matches_name(parts, name))
            if not len(page) or searched_count >= min(page.total, limit):
                break
            page = yield from server.get_page(template_id, skip=searched_count, search=search)
            searched_count += len(page)
        warnings = []
        if keys := [
            key for parts in expected if parts in existing for key in self._keys_by_parts[parts]
        ]:
            warnings.append(
                f"The server already has documents with the names of {_describe_rows(keys)}. If "
                "they were rendered under other keys or with another journal, this run pays for "
                "them again."
            )
        if len(page) and searched_count < page.total:
            warnings.append(
                f"Only the newest {searched_count:,} of {page.total:,} documents were searched for "
                "the names of the new rows."
            )
        return warnings


def _index_by_rarest_word(expected: Sequence[_Parts]) -> dict[str, list[_Parts]]:
    """A listed name is then compared with a few rows, and not with every one."""
    words = [_WORD.findall(" ".join(parts)) for parts in expected]
    counts, index = collections.Counter(itertools.chain(*words)), collections.defaultdict(list)
    for parts, own_words in zip(expected, words, strict=True):
        index[min(own_words, key=counts.__getitem__, default="")].append(parts)
    return index


def _get_common_prefix(expected: Sequence[_Parts]) -> str:
    """Return the text that all the names begin with, up to a character that a server may change."""
    pairs = zip(min(expected)[0][:100], max(expected)[0], strict=False)
    prefix = "".join(a for a, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
    return re.split(r"[^a-z0-9 -]", prefix)[0].strip(" -")


def _describe_rows(keys: Sequence[str]) -> str:
    shown = ", ".join(map(repr, keys[:3])) + (", ..." if len(keys) > 3 else "")
    return f"{format_count(len(keys), 'new row')} ({'key' if len(keys) == 1 else 'keys'} {shown})"
