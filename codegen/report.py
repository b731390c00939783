"""Accounts for every difference between the previous spec and the new one."""

from collections.abc import Collection

import attrs

from codegen.api import Api
from codegen.changes import (
    ADDED,
    BREAKING,
    CHANGED,
    DEPRECATED,
    Change,
    Surface,
    describe_surface,
    iter_changes,
)
from codegen.endpoints import erase_parameter_names
from codegen.problems import SpecError
from codegen.snapshot import Comparison, Difference
from codegen.spec import Node

NOT_ACTED_ON, NOT_SERVED = "Not acted on", "Not served by the sandbox"


@attrs.define
class Report:
    changes: list[Change] = attrs.Factory(list)
    # The differences in the spec that cause none of the changes.
    ignored: list[Difference] = attrs.Factory(list)
    # The wire names that the changes introduce, each with a subject that has it.
    new_wire_names: dict[str, str] = attrs.Factory(dict)
    unserved: list[str] = attrs.Factory(list)

    @property
    def version_bump(self) -> str:
        groups = {change.group for change in self.changes}
        if BREAKING in groups:
            return "major"
        # A signature that accepts more is an addition too.
        attributes = {change.attribute for change in self.changes}
        if groups & {ADDED, DEPRECATED} or attributes & {"type", "choices", "error details"}:
            return "minor"
        return "patch" if groups else "none"

    def add_unserved(self, api: Api, routes: Collection[tuple[str, str]], source: str) -> None:
        """`routes` and `source` are the sandbox's. A name that its source lacks is not served."""
        for operation in api.operations:
            endpoint = operation.endpoint
            if (endpoint.method.upper(), erase_parameter_names(endpoint.path)) not in routes:
                self.unserved.append(f"`{operation.route}`")
        for wire_name, subject in self.new_wire_names.items():
            if f'"{wire_name.lower()}"' not in source.lower():
                self.unserved.append(f"`{wire_name}` of `{subject}`")

    def __str__(self) -> str:
        groups: dict[str, list[object]] = {
            group: [change for change in self.changes if change.group == group]
            for group in (BREAKING, ADDED, DEPRECATED, CHANGED)
        }
        groups |= {NOT_ACTED_ON: [*self.ignored], NOT_SERVED: [*dict.fromkeys(self.unserved)]}
        sections = [
            f"### {title}\n\n" + "".join(f"- {line}\n" for line in lines)
            for title, lines in groups.items()
            if lines
        ]
        if not sections:
            return "The spec is unchanged, apart from any prose."
        return "\n".join([*sections, f"Version bump: {self.version_bump}"])


def build_report(old: Node, api: Api, reserved_option_names: Collection[str]) -> Report | None:
    """Return None if the `old` document cannot be generated any more."""

    def try_describe(document: Node) -> Surface | None:
        try:
            other = Api(document, reserved_option_names)
            other.spec.problems.raise_if_any()
        except SpecError:
            return None
        return describe_surface(other)

    comparison = Comparison(old, api.spec.document)
    if not comparison.differences:
        return Report()
    before, after = try_describe(old), describe_surface(api)
    if before is None:
        return None
    changes = list(iter_changes(before, after))
    subjects = {change.subject for change in changes}

    def is_acted_on(difference: Difference) -> bool:
        """Whether reverting this difference alone would undo one of the changes."""
        if not changes or len(comparison.differences) == 1:
            return bool(changes)
        reverted = try_describe(comparison.revert_difference(difference))
        if reverted is None:  # The new spec is invalid without it.
            return True
        undone = {change.subject for change in iter_changes(reverted, after)}
        parents = {element.parent for s in undone if (element := after.get(s) or reverted.get(s))}
        return not subjects.isdisjoint(undone | parents)

    new_wire_names: dict[str, str] = {}
    for change in changes:
        previous, element = before.get(change.subject), after.get(change.subject)
        if element and element.wire_name and element.wire_name != (previous and previous.wire_name):
            new_wire_names[element.wire_name] = change.subject
    ignored = [difference for difference in comparison.differences if not is_acted_on(difference)]
    return Report(changes, ignored, new_wire_names)
