"""Derives from a response what later proofs rely on: tokens, names and the server's clocks."""

import math
from collections.abc import Mapping

from msgspec.structs import replace

from pagr._generated.models import RenderedDocument
from pagr._pay_once.context import CallContext
from pagr._pay_once.identity import names
from pagr._pay_once.identity.idempotency_token import contains_token
from pagr._pay_once.identity.names import NameLength, NamePattern
from pagr._pay_once.journal.records import Observations
from pagr._pay_once.lease import Lease
from pagr._pay_once.preparation import Batch
from pagr._pay_once.task import RenderTask


def observe_response(
    context: CallContext,
    batch: Batch,
    lease: Lease,
    rendered: Mapping[RenderTask, RenderedDocument],
) -> Observations | None:
    """Return what the documents show under the batch's version and pattern."""
    if (pattern := batch.pattern) is None:
        return None
    documents = {task: d for task, d in rendered.items() if d.version_number == pattern.version}
    names_by_task = {task: document.document_name for task, document in documents.items()}
    is_contradicted = any(_contradicts_pattern(*pair, pattern) for pair in names_by_task.items())
    is_token_missing = batch.has_token and not all(
        contains_token(name, task.token) for task, name in names_by_task.items()
    )
    if is_contradicted or is_token_missing or len(documents) < len(rendered):
        context.server.clear_pattern_cache()  # It may have changed, or a version been published.
    if is_token_missing:
        context.memory.tokenless_templates.add(context.template_id)
        context.warn_once(describe_dropped_token(context, pattern))
    if not documents:
        return None
    language = next(iter(documents.values())).language
    lengths = [measure_intact_name(*pair, pattern) for pair in names_by_task.items()]
    observations = Observations(
        name_contradicted=is_contradicted,
        token_missing=is_token_missing,
        max_name_length=tuple(map(max, zip(*lengths, strict=True))),
        default_language="" if batch.tasks[0].language else language or "",
    )
    if (started_at := lease.timing.server_started_at) is None:
        return observations
    timestamps = [document.rendered_at.timestamp() for document in documents.values()]
    return replace(
        observations,
        has_clock_offsets=True,
        # Both `renderedAt` and `Date` may be truncated to the second.
        seconds_behind=max(math.ceil(started_at - min(timestamps) - 1), 0),
        seconds_ahead=max(math.ceil(max(timestamps) - started_at - lease.elapsed - 2), 0),
    )


def measure_intact_name(task: RenderTask, name: str, pattern: NamePattern) -> NameLength:
    """Return the length up to which `name` shows that a filled pattern keeps its token.

    The server may have removed characters before it truncated, or truncated what follows the token.
    So the length of `name` itself, which is within any limit, bounds the result.
    """
    filled = task.fill_pattern(pattern.text).approximation
    if filled is None or not contains_token(name, task.token):
        return 0, 0
    return tuple(map(min, names.measure_name(filled), names.measure_name(name), strict=True))


def describe_dropped_token(context: CallContext, pattern: NamePattern) -> str:
    return (
        f"The server has named a document of template {context.template_id}, version "
        f"{pattern.version}, without its idempotency token. It may truncate long names, or not "
        "fill the placeholder. A lost response may leave its key uncertain, and a lost journal "
        "pays again."
    )


def _contradicts_pattern(task: RenderTask, name: str, pattern: NamePattern) -> bool:
    filled = task.fill_pattern(pattern.text)
    if filled.name == name or not filled.has_row_field:
        return False
    name = names.normalize_name(name)
    if expected_name := filled.get_expected_name(task.document_name):
        return name != expected_name
    return not names.matches_name(filled.parts, name)
