"""Detects a journal that was deleted, replaced, restored or failed over while a client used it.

Each writer numbers its commits in its own row of `pagr_commits`, so no row is contended and no
other process can advance the number. A client remembers its last commit. A database loses commits
only from the end, so a journal that has that commit has everything that the client saw before it.
"""

import logging
from collections.abc import Mapping

import attrs

logger = logging.getLogger("pagr")


@attrs.frozen
class Commit:
    writer_id: str
    sequence: int

    def is_in(self, sequences: Mapping[str, int]) -> bool:
        """Return whether it is in a journal that has these last sequence numbers, by writer id."""
        return sequences.get(self.writer_id, 0) >= self.sequence


@attrs.define(eq=False)
class History:
    """What one client has seen of the journal at one location. The writer thread updates it."""

    last_commit: Commit | None = None
    # The id of the journal that made that commit.
    journal_id: str = ""
    rewind_count: int = 0
    rewind_reason: str = ""

    def detect_rewind(self, name: str, journal_id: str, sequences: Mapping[str, int]) -> None:
        if self.last_commit is None or self.last_commit.is_in(sequences):
            return
        if journal_id == self.journal_id:
            cause = "has lost commits, as after a restore from a backup or a failover to a replica"
        else:
            cause = f"was deleted or replaced (its id was {self.journal_id}, and is {journal_id})"
        self.last_commit = None
        self.rewind_reason = f"the journal {name} {cause}"
        self.rewind_count += 1
        logger.warning("Since this client last used it, %s.", self.rewind_reason)
