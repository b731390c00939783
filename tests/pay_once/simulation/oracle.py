"""Judges a scenario by the server's ledger. It shares no logic with the SDK.

Every request's data has `Tenant` and `Key`, which no name pattern uses. They identify the owner of
each charge, whatever its name is.
"""

import collections

import attrs


def get_owner(row):
    return row["Tenant"], row["Key"]


@attrs.define
class Outcome:
    """The result of one scenario. Each list has one item for each affected key."""

    key_count: int = 0
    fault_count: int = 0
    journal_was_lost: bool = False
    charged_twice: list = attrs.Factory(list)
    wrong_document: list = attrs.Factory(list)
    # Keys that end without their document although they are valid, or with one although not.
    wrong_status: list = attrs.Factory(list)
    uncertain: list = attrs.Factory(list)
    # Uncertain, although the version has had a response with a token and a name as long.
    needlessly_uncertain: list = attrs.Factory(list)
    # Uncertain and charged, but the document is not among the candidates for a person to check.
    missing_candidate: list = attrs.Factory(list)


class Oracle:
    def __init__(self, ledger):
        self._ledger = ledger
        self._delivered_ids = collections.defaultdict(set)

    def record_delivery(self, row, document_id):
        """Record that the SDK returned `document_id` for `row` to a production caller."""
        self._delivered_ids[get_owner(row)].add(document_id)

    def get_charged_ids(self):
        charged_ids = collections.defaultdict(list)
        for charge in self._ledger.charges:
            charged_ids[get_owner(charge.data)].append(charge.document_id)
        return charged_ids

    def find_duplicate_charges(self):
        return [owner for owner, ids in self.get_charged_ids().items() if len(ids) > 1]

    def find_wrong_documents(self):
        charged_ids = self.get_charged_ids()
        return [
            owner for owner, ids in self._delivered_ids.items() if ids - set(charged_ids[owner])
        ]


def is_as_long(name, other_name):
    return len(name) >= len(other_name) and len(name.encode()) >= len(other_name.encode())
