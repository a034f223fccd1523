"""Boots real nodes into faults, with and without nodejoin, and holds it to what each scenario expects."""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from benchmark import measure
from nodelab import LabError, Timeout
from scenarios import SCENARIOS
from trial import Scenario, Wrong, begin
from world import World, open_world

# Nodes mostly wait.
AT_ONCE = 12
# In seconds. A boot takes a core for about this long.
STAGGER = 2
JOURNAL_LINES = 30


def attempt(world: World, scenario: Scenario, number: int, keep: Path | None) -> str | None:
    """What went wrong, if anything."""
    time.sleep(STAGGER * (number - 1) if number <= AT_ONCE else 0)
    with begin(world, scenario, number) as trial:
        try:
            scenario.expect(trial)
        except (Wrong, Timeout) as error:
            told = [line for line in trial.node.journal().splitlines() if " kubelet[" not in line]
            return "\n     ".join([str(error), *(line[:240] for line in told[-JOURNAL_LINES:])])
        finally:
            if keep:
                (keep / f"{scenario.name}.journal").write_text(trial.node.journal())
                (keep / f"{scenario.name}.console").write_bytes(trial.node.console.read_bytes())
    return None


def run_scenarios(world: World, scenarios: list[Scenario], keep: Path | None) -> int:
    failures = 0
    with ThreadPoolExecutor(AT_ONCE) as pool:
        names = {pool.submit(attempt, world, one, number, keep): one.name for number, one in enumerate(scenarios, 1)}
        for done in as_completed(names):
            wrong = done.result()
            print(f"FAIL {names[done]}: {wrong}" if wrong else f"ok   {names[done]}", flush=True)
            failures += bool(wrong)
    for violation in world.aws.violations:
        print(f"FAIL against botocore's models: {violation}")
    print(f"{len(scenarios) - failures} of {len(scenarios)} scenarios are right")
    return 1 if failures or world.aws.violations else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="lab/run boot", description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="copy each node's journal and console here")
    parser.add_argument("--benchmark", action="store_true", help="measure time and memory, in place of the scenarios")
    parser.add_argument("prefixes", nargs="*", default=[""], help="run only the scenarios whose names start so")
    options = parser.parse_args()
    scenarios = [scenario for scenario in SCENARIOS if scenario.name.startswith(tuple(options.prefixes))]
    if not scenarios:
        parser.error(f"the scenarios are {', '.join(scenario.name for scenario in SCENARIOS)}")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    try:
        with open_world() as world:
            if not options.benchmark:
                return run_scenarios(world, scenarios, options.keep)
            has_missed = False
            for line in measure(world):
                print(line, flush=True)
                has_missed |= line.startswith("MISSED")
            return int(has_missed)
    except LabError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
