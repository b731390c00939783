"""Print the simulation's results for a number of seeds in each mode."""

import argparse
import logging
import tempfile
from pathlib import Path

from tests.pay_once.simulation.scenario import Scenario
from tests.pay_once.simulation.server_profile import Mode

_MAX_LISTED_SEEDS = 20
COUNTERS = {
    "Keys": lambda outcome: outcome.key_count,
    "Network faults": lambda outcome: outcome.fault_count,
    "Scenarios that lose a journal": lambda outcome: outcome.journal_was_lost,
    "Charged twice, journal kept": lambda outcome: (
        0 if outcome.journal_was_lost else len(outcome.charged_twice)
    ),
    "Charged twice, journal lost": lambda outcome: (
        len(outcome.charged_twice) if outcome.journal_was_lost else 0
    ),
    "With another's document": lambda outcome: len(outcome.wrong_document),
    "With a wrong final status": lambda outcome: len(outcome.wrong_status),
    "Uncertain": lambda outcome: len(outcome.uncertain),
    "Uncertain after a name as long": lambda outcome: len(outcome.needlessly_uncertain),
    "Uncertain without own candidate": lambda outcome: len(outcome.missing_candidate),
}


def run_scenario(seed, mode):
    with tempfile.TemporaryDirectory() as directory:
        return Scenario(seed, mode, Path(directory)).run()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed_count", type=int)
    parser.add_argument("modes", nargs="*", type=Mode, default=list(Mode))
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for mode in options.modes:
        outcomes = [run_scenario(seed, mode) for seed in range(options.seed_count)]
        print(mode)
        for label, get_count in COUNTERS.items():
            counts = list(map(get_count, outcomes))
            seeds = [seed for seed, count in enumerate(counts) if count]
            suffix = f" (seeds {seeds})" if 0 < len(seeds) <= _MAX_LISTED_SEEDS else ""
            print(f"  {label}: {sum(counts)}{suffix}", flush=True)


if __name__ == "__main__":
    main()
