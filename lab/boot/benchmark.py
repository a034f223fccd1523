"""What the agent costs, and how soon it acts. The figures mean something only on an idle machine."""

import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import count
from statistics import median

from expectations import AGENT
from nodelab import wait_for
from scenarios import API, HEALTHY, LASTING, OUTAGES
from trial import Scenario, Trial, begin
from world import World

PAIRS = 10
POLL = 0.02
# Outages go side by side, this many seconds apart, so that no two nodes boot or recover at once.
STAGGER = 6

numbers = count(1)


def seconds_until(what: str, condition: Callable[[], object]) -> float:
    start = time.monotonic()
    wait_for(what, condition, interval=POLL)
    return time.monotonic() - start


def peak_megabytes(trial: Trial) -> float:
    """The agent's peak resident memory, watched until it ends or raises an alarm."""
    status, peak = trial.node.path(f"/proc/{trial.state_of(AGENT, 'MainPID')}/status"), 0
    with suppress(OSError):
        while found := re.search(r"VmHWM:\s*(\d+) kB", status.read_text()):
            peak = int(found[1])
            if trial.notices("stuck"):
                break
            time.sleep(POLL / 4)
    return peak * 1024 / 1e6


def healthy_boot(world: World, scenario: Scenario) -> float:
    with begin(world, scenario, next(numbers)) as trial:
        return seconds_until("the node to be Ready", trial.is_ready)


def recovery(world: World, scenario: Scenario, turn: int) -> tuple[float, float]:
    time.sleep(turn * STAGGER)
    with begin(world, scenario, next(numbers)) as trial, ThreadPoolExecutor(1) as pool:
        trial.sit_out_outage()
        memory = pool.submit(peak_megabytes, trial)
        return seconds_until("the node to be Ready", trial.is_ready), memory.result()


def alarm(world: World, scenario: Scenario, turn: int) -> tuple[float, float]:
    time.sleep(turn * STAGGER / 2)
    with begin(world, scenario, next(numbers)) as trial:
        return seconds_until("an alarm", lambda: trial.notices("stuck")), peak_megabytes(trial)


def each(
    measure: Callable[[World, Scenario, int], tuple[float, float]], world: World, scenarios: list[Scenario]
) -> list[tuple[float, float]]:
    with ThreadPoolExecutor(len(scenarios)) as pool:
        return list(pool.map(measure, [world] * len(scenarios), scenarios, count()))


def line(what: str, figure: float, limit: float, unit: str) -> str:
    return f"{'met' if figure <= limit else 'MISSED':6} {what}: {figure:.1f} {unit} (at most {limit:.1f})"


def measure(world: World) -> Iterator[str]:
    bare = replace(HEALTHY, agent=None)
    # The first boot fills the page cache.
    healthy_boot(world, HEALTHY)
    pairs = [(healthy_boot(world, bare), healthy_boot(world, HEALTHY)) for _ in range(PAIRS)]
    without, with_agent = map(median, zip(*pairs, strict=True))
    what = f"a healthy boot, median of {PAIRS}, {without:.2f} s without the agent and {with_agent:.2f} s with it"
    yield line(what, (with_agent / without - 1) * 100, 5, "% slower")

    # After the API server's outage it is the kubelet that recovers, at its own pace.
    outages = [scenario for scenario in OUTAGES if scenario is not API]
    recoveries = each(recovery, world, outages)
    for scenario, (seconds, _) in zip(outages, recoveries, strict=True):
        yield line(f"{scenario.name}, from the fault's end to Ready", seconds, without + 5, "s")

    alarms = each(alarm, world, LASTING)
    for scenario, (seconds, _) in zip(LASTING, alarms, strict=True):
        yield line(f"{scenario.name}, from power-on to the cause on the console", seconds, 30, "s")

    yield line("the agent's peak resident memory", max(memory for _, memory in recoveries + alarms), 25, "MB")
