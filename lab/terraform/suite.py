"""Makes fresh plans and states with real Terraform, and holds `nodejoin check` to what each must give."""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cases import CASES, Case
from workbench import COMMAND_SECONDS, LabError, Workbench, open_workbench

VERDICTS = {0: "pass", 1: "fail", 3: "undetermined"}


@dataclass(frozen=True, order=True)
class Finding:
    role: str
    cause: str
    subjects: tuple[str, ...]
    # A state has real ids where a plan has none, so the wording may differ.
    message: str = field(compare=False)


@dataclass(frozen=True)
class Answer:
    verdict: str
    findings: list[Finding]
    remarks: list[str] = field(compare=False)

    @property
    def roots(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.role == "root"]


def check(bench: Workbench, file: Path) -> Answer:
    command = [os.environ["NODEJOIN"], "check", "--format", "json", str(file)]
    done = subprocess.run(
        command, env=bench.environment, capture_output=True, text=True, timeout=COMMAND_SECONDS, check=False
    )
    if done.returncode not in VERDICTS:
        return Answer(f"exit status {done.returncode}", [], [done.stderr.strip()])
    report = json.loads(done.stdout)
    if report["verdict"] != VERDICTS[done.returncode]:
        return Answer(f"{report['verdict']} with exit status {done.returncode}", [], [])
    findings = [
        Finding(found["role"], found["cause"], tuple(sorted(s["name"] for s in found["subjects"])), found["message"])
        for found in report["findings"]
    ]
    return Answer(report["verdict"], sorted(findings), report["unchecked"])


def faults_of_plan(case: Case, answer: Answer) -> Iterator[str]:
    """Each fault that is switched on must have a root of its own, and there must be no other."""
    verdict = "fail" if case.faults else "pass"
    if answer.verdict != verdict:
        yield f"the verdict is {answer.verdict}, not {verdict}: {answer.remarks}"
    unclaimed = answer.roots
    for name, root in case.faults.items():
        fitting = [
            at
            for at, found in enumerate(unclaimed)
            if found.cause == root.cause and re.search(root.mentions, found.message, re.IGNORECASE)
        ]
        if fitting:
            del unclaimed[fitting[0]]
        else:
            yield f"{name} gave no {root}"
    yield from (f"unexpected {finding}" for finding in unclaimed)


def differences(form: str, answer: Answer, of_plan: Answer) -> Iterator[str]:
    if answer.verdict != of_plan.verdict:
        yield f"{form} gives {answer.verdict}, but the plan {of_plan.verdict}: {answer.remarks}"
    ours, theirs = Counter(answer.findings), Counter(of_plan.findings)
    yield from (f"only {form} has {finding}" for finding in ours - theirs)
    yield from (f"{form} lacks {finding}" for finding in theirs - ours)


def run_case(bench: Workbench, case: Case) -> Iterator[str]:
    """Yields what nodejoin got wrong."""
    directory = bench.plan(case.name, case.source, case.variables)
    answer = check(bench, directory / "plan.json")
    yield from faults_of_plan(case, answer)
    if case.checks_binary_plan:
        yield from differences("the binary plan", check(bench, directory / "plan.bin"), answer)
    if case.applies:
        state = bench.apply(directory)
        bench.aws.reset()
        yield from differences("the state", check(bench, state), answer)
        yield from differences("the raw state", check(bench, state.with_name("terraform.tfstate")), answer)


def run_cases(bench: Workbench, cases: list[Case]) -> int:
    failures = 0
    for case in cases:
        wrong = list(run_case(bench, case))
        print(f"{'FAIL' if wrong else 'ok':4} {case.name}", *wrong, sep="\n     ", flush=True)
        failures += bool(wrong)
    print(f"{len(cases) - failures} of {len(cases)} cases are right")
    return 1 if failures else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="lab/run terraform", description=__doc__)
    parser.add_argument("--tools", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="copy the plans, states and logs here")
    parser.add_argument("prefix", nargs="?", default="", help="run only the cases whose names start with this")
    options = parser.parse_args()
    cases = [case for case in CASES if case.name.startswith(options.prefix)]
    if not cases:
        parser.error(f"the cases are {', '.join(case.name for case in CASES)}")
    # Unwind as for Ctrl-C, so that the servers stop and the folder goes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="nodejoin-lab-") as folder:
        try:
            with open_workbench(options.tools, Path(folder)) as bench:
                return run_cases(bench, cases)
        except (LabError, subprocess.TimeoutExpired) as error:
            print(error, file=sys.stderr)
            return 2
        finally:
            if options.keep:
                sockets = shutil.ignore_patterns("plugin*")
                shutil.copytree(folder, options.keep, symlinks=True, ignore=sockets, dirs_exist_ok=True)


if __name__ == "__main__":
    sys.exit(main())
