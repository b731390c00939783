"""The methods of `RenderIssueSeverity`."""

# Lazy, because the enums import this module.
lazy from pagr._generated.enums import RenderIssueSeverity


class SeverityMethods:
    def is_at_least(self, other: str) -> bool:
        """Whether this is at least as severe as `other`. An unknown severity counts as Error."""
        return _get_rank(self) >= _get_rank(RenderIssueSeverity(other))

    @property
    def is_blocking_production(self) -> bool:
        """Whether a production key rejects a document with an issue of this severity."""
        return self.is_at_least(RenderIssueSeverity.WARNING)


def _get_rank(severity: object) -> int:
    if severity is RenderIssueSeverity.INFORMATION:
        return 0
    return 1 if severity is RenderIssueSeverity.WARNING else 2
