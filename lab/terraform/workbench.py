"""Real Terraform against a fake AWS on loopback."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fake_aws import FakeAws, Json, fake_aws

HERE = Path(__file__).resolve().parent
START_SECONDS = 60
COMMAND_SECONDS = 180


class LabError(Exception):
    """The lab itself failed, which says nothing of nodejoin."""


@dataclass(frozen=True)
class Workbench:
    """Makes plans and states, each in a folder of its own under `folder`."""

    folder: Path
    plugins: Path
    environment: dict[str, str]
    aws: FakeAws

    def terraform(self, directory: Path, *arguments: str) -> str:
        command = ["terraform", *arguments]
        done = subprocess.run(
            command,
            cwd=directory,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=COMMAND_SECONDS,
            check=False,
        )
        if done.returncode != 0:
            raise LabError(f"{' '.join(command)} failed in {directory}:\n{done.stderr}")
        return done.stdout

    def plan(self, name: str, source: Path, variables: Json, state: Json | None = None) -> Path:
        """Plans from `state` or nothing, and returns the working directory, which then holds plan.bin and plan.json."""
        directory = self.folder / name
        directory.mkdir()
        for file in source.glob("*.tf"):
            shutil.copy(file, directory)
        (directory / "terraform.tfvars.json").write_text(json.dumps(variables))
        if state:
            (directory / "terraform.tfstate").write_text(json.dumps(state))
        self.terraform(directory, "init", f"-plugin-dir={self.plugins}")
        self.terraform(directory, "plan", "-out=plan.bin")
        (directory / "plan.json").write_text(self.terraform(directory, "show", "-json", "plan.bin"))
        return directory

    def apply(self, directory: Path) -> Path:
        """Applies a plan, and returns its state as JSON, away from the sources, which a state must not need."""
        state = self.folder / f"{directory.name}-state" / "state.json"
        state.parent.mkdir()
        self.terraform(directory, "apply", "-parallelism=30", "plan.bin")
        state.write_text(self.terraform(directory, "show", "-json"))
        (directory / "terraform.tfstate").rename(state.with_name("terraform.tfstate"))
        return state


@contextmanager
def running(command: list[str], environment: dict[str, str], log: Path, ready: str) -> Iterator[str]:
    """Runs a server for the length of the block. Once its output matches `ready`, yields that pattern's group."""
    with log.open("w") as output, subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not (match := re.search(ready, log.read_text())):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise LabError(f"{' '.join(command)} did not start:\n{log.read_text()}")
                time.sleep(0.2)
            yield match[1]
        finally:
            server.kill()


@contextmanager
def open_workbench(tools: Path, folder: Path) -> Iterator[Workbench]:
    # Nothing is inherited, so that no real credential, profile or proxy can play a part.
    environment = {
        "PATH": f"{tools / 'bin'}{os.pathsep}{os.defpath}",
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "AWS_MAX_ATTEMPTS": "2",
        "CHECKPOINT_DISABLE": "1",
        "TF_INPUT": "0",
        "TF_CLI_ARGS": "-no-color",
    }
    shutil.copytree(HERE / "modules", folder / "modules")
    # One provider serves every command, as starting it takes longer than a plan.
    provider = [str(next(tools.glob("plugins/*/hashicorp/aws/*/*/terraform-provider-aws*"))), "-debug"]
    with fake_aws() as aws:
        environment |= aws.environment
        with running(provider, environment, folder / "provider.log", r"TF_REATTACH_PROVIDERS='(.+)'") as address:
            yield Workbench(folder, tools / "plugins", environment | {"TF_REATTACH_PROVIDERS": address}, aws)
