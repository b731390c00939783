"""Chooses how a scenario's server names, stamps and lists documents, and builds rows for it."""

import enum
import itertools

from tests.pay_once.simulation import naming

# The default `render_budget` plus a quarter.
SECONDS_PER_DOCUMENT = 75
_LATENCY_MARGIN = 2


class Mode(enum.StrEnum):
    TOKEN = "token"  # The template has a token, and the server keeps it in every name.
    DAMAGED_TOKEN = "damaged_token"  # Some or all names lose their token.
    NO_TOKEN = "no_token"
    UNIQUE_NAMES = "unique_names"  # No token, and the callers pass `unique_names=True`.


class ServerProfile:
    def __init__(self, server, rng, mode):
        self._server, self._rng, self._mode = server, rng, mode
        self._serial_numbers, self._used_names = itertools.count(1), set()
        self._configure_timing()
        self._configure_naming()
        self.template_id = server.add_template(required=["Total"], name_pattern=self.pattern)
        server.advance(3600)

    @property
    def has_default_name(self):
        """True if the server replaces some names with `Document`."""
        return self._rename is naming.replace_non_ascii_name

    def get_pattern(self, *, has_token):
        return self._marked_pattern.replace("|", naming.TOKEN_PLACEHOLDER * has_token)

    def fill_pattern(self, row, format_value=str):
        today = self._server.timeline.get_server_time().date().isoformat()
        return naming.fill_pattern(self.pattern, row, today, format_value) or "Document"

    def create_key(self, prefix):
        return f"{prefix} {next(self._serial_numbers)}"

    def choose_numbers(self):
        count = self._rng.randint(1, 12)
        return self._rng.choice(
            [
                [f"2027/{index:03}" for index in range(count)],
                list(range(995, 995 + count)),
                self._rng.sample(naming.SIMILAR_NUMBERS, count),
            ]
        )

    def build_row(self, tenant_name, key, number, **fields):
        """Return a row, whose name other rows may share unless the mode is `UNIQUE_NAMES`.

        The server rejects a row whose `Total` is None.
        """
        rng = self._rng
        row = {
            "Tenant": tenant_name,
            "Key": key,
            "Number": number,
            "Customer": {"Name": rng.choice([naming.CUSTOMERS[0], rng.choice(naming.CUSTOMERS)])},
            "Total": None if rng.random() < 0.08 else rng.choice([9.5, 12.25, 100]),
        } | fields
        return self._make_name_unique(row) if self._mode is Mode.UNIQUE_NAMES else row

    def _make_name_unique(self, row):
        for number in [row["Number"], f"{row['Number']} rev 2", f"{next(self._serial_numbers)}n"]:
            row = row | {"Number": number}
            server_name = self._rename(self.fill_pattern(row, self._format_value))
            names = {self.fill_pattern(row).casefold(), server_name.casefold()}
            if names.isdisjoint(self._used_names):
                self._used_names |= names
                return row
        return row | {"Total": None}  # Truncation leaves no unique name, so it must never render.

    def _configure_timing(self):
        rng, faults = self._rng, self._server.faults
        self._server.render_time = rng.choice([0, 0.3, 1, 20, 55])
        available_seconds = SECONDS_PER_DOCUMENT - _LATENCY_MARGIN - self._server.render_time
        list_lag = min(rng.choice([0, 0, 2, 6, 30, 70]), available_seconds)
        # With this delay, a document is listed just before its request's deadline.
        self.max_forward_delay = available_seconds - list_lag
        faults.list_lag(list_lag)
        faults.stamp(rng.choice(["start", "end"]), digits=rng.choice([7, 3, 0]))
        faults.date_offset(rng.choice([0, 0, 4, -4, 30, -30]))
        if rng.random() < 0.1:
            faults.ignore_filters()
        if rng.random() < 0.1:
            faults.ignore_sorting()

    def _configure_naming(self):
        rng, faults = self._rng, self._server.faults
        has_token = self._mode in (Mode.TOKEN, Mode.DAMAGED_TOKEN)
        may_share_names = self._mode is not Mode.UNIQUE_NAMES
        patterns = naming.DISTINCT_PATTERNS + naming.AMBIGUOUS_PATTERNS * may_share_names
        self._marked_pattern = rng.choice(patterns)
        self.pattern = self.get_pattern(has_token=has_token)
        self._rename = rng.choice([str, rng.choice(naming.TOKEN_PRESERVING_RENAMES)])
        self._format_value = rng.choice([str, str, rng.choice(naming.VALUE_FORMATS)])
        self.changes_pattern = False
        behaviours = ["truncate"] * 4 + ["change pattern"] * 2 + ["drop token", "default name"]
        match rng.choice(behaviours) if self._mode is not Mode.TOKEN else None:
            case "truncate" if has_token or rng.random() < 0.5:
                self._rename, self._format_value = naming.choose_truncation(rng), str
            case "change pattern":
                self.changes_pattern = may_share_names
            case "drop token":
                faults.drop_placeholder()
            case "default name" if has_token:
                self._rename = naming.replace_non_ascii_name
        faults.rename(self._rename)
        faults.format_values(self._format_value)
