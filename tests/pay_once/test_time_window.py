"""The time in which a request's document can be stamped, when clocks disagree."""

import copy

import pytest

from pagr._http.sent import Timing
from pagr._pay_once.context import RequestDeadline
from pagr._pay_once.journal.records import Observations
from pagr._pay_once.recovery.time_window import ClockReadings, compute_window

CHECKED = Observations(has_clock_offsets=True)


def build_window(*, own=True, date=True, shared=0, server=0, observations=CHECKED):
    """A request was sent at 1000 on every clock, 20 s ago. Two of them may have stepped since."""
    timing = Timing(
        started_at=1000, server_started_at=1000 if date else None, send_seconds=0, render_seconds=75
    )
    deadline = RequestDeadline(1075, 1000) if own else RequestDeadline(1095)
    now = ClockReadings(monotonic=1020, shared=1020 + shared, server=1020 + server)
    return compute_window(timing, deadline, now, observations)


@pytest.mark.parametrize(
    ("clocks", "earliest", "latest", "seconds_left"),
    [
        ({}, 940, 1135, 55),
        ({"shared": 500}, 440, 1135, 55),
        ({"shared": -500}, 940, 1635, 55),
        ({"server": 500}, 940, 1635, 55),
        ({"server": -500}, 440, 1135, 55),
        ({"server": 500, "shared": 500}, 940, 1635, 55),
        ({"date": False, "shared": -500}, 940, 1635, 55),
        ({"own": False}, 940, 1135, 60),
        ({"own": False, "shared": 500}, 440, 1135, 60),
        ({"own": False, "server": 500}, 940, 1635, 55),
        ({"own": False, "server": -500}, 440, 1135, 75),
        ({"own": False, "date": False}, 1000 - 86400, 1075 + 86400, 55),
        (
            {"observations": copy.replace(CHECKED, seconds_behind=200, seconds_ahead=300)},
            740,
            1435,
            55,
        ),
    ],
    ids=str,
)
def test_compute_window_takes_the_earliest_start_and_the_latest_end(
    clocks, earliest, latest, seconds_left
):
    window = build_window(**clocks)
    assert (window.earliest, window.latest, window.seconds_left) == (earliest, latest, seconds_left)


@pytest.mark.parametrize(("shared", "start"), [(0, 999), (4, 995), (500, 999), (-500, 999)])
def test_compute_window_moves_its_start_only_for_a_clock_that_is_close(shared, start):
    window = build_window(shared=shared)
    assert (window.start, window.end) == (start, 1085)
