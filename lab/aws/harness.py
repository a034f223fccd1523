"""Runs nodejoin against the fake account and the real API server, and reads its answers."""

import json
import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from fake_aws import FakeAws, Json, Layer
from nodelab import Cluster
from terraform.workbench import Workbench

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
VERDICTS = {0: "pass", 1: "fail", 3: "undetermined"}
# Only a hang waits this out.
PATIENCE = 300


class Wrong(Exception):
    """nodejoin's answer is not the right one."""


def expect(actual: object, wanted: object, what: str) -> None:
    if actual != wanted:
        raise Wrong(f"{what}: {actual!r}, and not {wanted!r}")


def expect_match(text: str, pattern: str) -> None:
    if not re.search(pattern, text):
        raise Wrong(f"nothing like {pattern!r} in {text!r}")


@dataclass(frozen=True)
class Answer:
    report: Json

    @classmethod
    def of(cls, status: int, output: str, errors: str) -> "Answer":
        if status not in VERDICTS:
            raise Wrong(f"exit status {status}: {errors}")
        answer = cls(json.loads(output))
        expect(answer.verdict, VERDICTS[status], f"the verdict beside exit status {status}")
        return answer

    @property
    def verdict(self) -> str:
        return str(self.report["verdict"])

    @property
    def roots(self) -> list[Json]:
        return [finding for finding in self.report["findings"] if finding["role"] == "root"]

    @property
    def outcomes(self) -> dict[str, str]:
        """For each node or pool, its root's cause or else its verdict."""
        causes = {root["id"]: root["cause"] for root in self.roots}
        return {node["name"]: causes.get(node.get("root"), node["verdict"]) for node in self.report["nodes"]}

    def has(self, verdict: str, *causes: str) -> "Answer":
        found = (self.verdict, Counter(root["cause"] for root in self.roots))
        if found != (verdict, Counter(causes)):
            brief = self.report | {"nodes": self.report["nodes"][:3]}
            raise Wrong(f"{found}, and not {verdict} {causes}: {json.dumps(brief)[:6000]}")
        return self

    def cites(self, *calls: str) -> "Answer":
        """The first root has evidence from each of these calls or files."""
        files = " ".join(evidence["file"] for evidence in self.roots[0]["evidence"])
        for call in calls:
            expect_match(files, call)
        return self


@dataclass
class Lab:
    bench: Workbench
    cluster: Cluster
    # The scenario's additions to nodejoin's environment.
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def aws(self) -> FakeAws:
        return self.bench.aws

    @property
    def folder(self) -> Path:
        return self.bench.folder

    @property
    def environment(self) -> dict[str, str]:
        """Nothing is inherited, so that no real credential, profile or proxy can play a part."""
        kubeconfig = {"HOME": str(self.folder), "KUBECONFIG": str(self.cluster.kubeconfig)}
        return {name: value for name, value in (self.aws.environment | kubeconfig | self.variables).items() if value}

    def start(self, *arguments: str | Path) -> "subprocess.Popen[str]":
        command = [os.environ["NODEJOIN"], *map(str, arguments)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, env=self.environment, cwd=self.folder, stdout=pipe, stderr=pipe, text=True)

    def run(self, *arguments: str | Path) -> tuple[int, str, str]:
        with self.start(*arguments) as process:
            try:
                output, errors = process.communicate(timeout=PATIENCE)
            finally:
                process.kill()
        return process.returncode, output, errors

    def ask(self, *arguments: str | Path) -> Answer:
        return Answer.of(*self.run(*arguments, "--format", "json"))

    def snapshot(self, *arguments: str) -> Path:
        file = self.folder / "snapshot.json"
        status, _, errors = self.run("snapshot", *arguments, "-o", file)
        expect(status, 0, f"snapshot said {errors!r} and ended with")
        return file

    def ask_both_ways(self, command: str, *arguments: str) -> Answer:
        """Live, and from a snapshot, which must give the very same report."""
        live = self.ask(command, *arguments)
        expect(self.ask(command, self.snapshot(*arguments)).report, live.report, "the snapshot's report")
        return live

    @contextmanager
    def under(self, *layers: Layer, **variables: str) -> Iterator[None]:
        """With more layers on top, and other variables, for the length of the block. An empty value unsets one."""
        before: tuple[Sequence[Layer], dict[str, str]] = self.aws.layers, self.variables
        self.aws.layers, self.variables = [*layers, *self.aws.layers], self.variables | variables
        try:
            yield
        finally:
            self.aws.layers, self.variables = list(before[0]), before[1]
