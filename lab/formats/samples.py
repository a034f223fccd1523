"""The inputs whose reports the suite examines."""

import gzip
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
EXAMPLES = REPOSITORY / "examples"

# Something for each reader to mistake for its own syntax.
MARKUP = "</pre><img src=x><script>document.title=1</script> [a](b) **c** `d @team %0A::error::{0}"


class WrongAnswer(Exception):
    pass


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise WrongAnswer(otherwise)


@dataclass(frozen=True)
class Sample:
    name: str
    arguments: list[str]
    folder: Path
    status: int
    has_markup: bool = False

    def report(self, form: str) -> str:
        command = [os.environ["NODEJOIN"], *self.arguments, "--format", form]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60, check=False)
        expect(done.returncode == self.status, f"exit status {done.returncode}: {done.stderr}")
        return done.stdout


def samples(work: Path) -> list[Sample]:
    (work / "markup <i>.log").write_text(
        f"Jan 05 10:00:00 ip-10-0-1-5 setup[7]: {MARKUP}\n"
        f"Jan 05 10:00:01 ip-10-0-1-5 systemd[1]: Failed to start {MARKUP}.\n"
        f"Jan 05 10:00:02 ip-10-0-1-5 kubelet[9]: ``` {MARKUP} Failed to list *v1.Node: Unauthorized\n"
    )
    shutil.copy(EXAMPLES / "terraform/main.tf", work)
    plan = (EXAMPLES / "terraform/plan.json").read_text()
    (work / "markup.json").write_text(plan.replace('\\"a\\"', f'\\"{MARKUP}\\"').replace('"a"', json.dumps(MARKUP)))
    (work / "nodes.txt").write_text("ip-10-0-7-7.ec2.internal   NotReady   <none>   20m   v1.31.0\n")
    journal = gzip.decompress((EXAMPLES / "dead-kubelet.journal.gz").read_bytes())
    (work / "journal").write_bytes(journal)
    unauthorized = "Jan 05 10:00:0{0} ip-10-0-8-{0} kubelet[9]: Failed to list *v1.Node: Unauthorized\n"
    (work / "syslog").write_text("".join(unauthorized.format(host) for host in range(1, 10)))
    bundles = [str(EXAMPLES / f"{name}.tar.gz") for name in ("healthy", "broken-runtime")]
    return [
        Sample("why", ["why", "examples/broken-runtime.tar.gz"], REPOSITORY, 1),
        Sample("why-binary-journal", ["why", "journal"], work, 1),
        Sample("why-pass", ["why", "examples/healthy.tar.gz"], REPOSITORY, 0),
        Sample("why-undetermined", ["why", "nodes.txt"], work, 3),
        Sample("why-markup", ["why", "markup <i>.log"], work, 1, has_markup=True),
        Sample("fleet", ["why", "syslog", "nodes.txt", *bundles], work, 1),
        Sample("snapshot", ["why", "examples/snapshot.json"], REPOSITORY, 1),
        Sample("check", ["check", "--paths", "examples/terraform/plan.json"], REPOSITORY, 1),
        Sample("check-markup", ["check", "markup.json"], work, 1, has_markup=True),
    ]
