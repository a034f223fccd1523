"""Commands, daemons and waiting, inside the namespaces that `isolate` made."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# The run's own address, at which nodes reach the API server and whatever a suite serves.
ADDRESS = "10.0.0.10"
# In memory, and gone with the run.
WORK = Path("/run/lab")
# Far more than anything needs on an idle machine: only a failure waits it out.
PATIENCE = 300.0


class LabError(Exception):
    """The lab itself failed, which says nothing of nodejoin."""


class Timeout(LabError):
    """What was waited for did not happen."""


def run(*command: str | Path, stdin: str = "", check: bool = True) -> str:
    """Returns the command's output."""
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, errors="replace", timeout=PATIENCE, check=False
    )
    if check and done.returncode != 0:
        raise LabError(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def wait_for(what: str, probe: Callable[[], T | None], seconds: float = PATIENCE, interval: float = 0.25) -> T:
    """Returns the first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise Timeout(f"waited {seconds:.0f} s for {what}")
        time.sleep(interval)
    return found


@contextmanager
def daemon(log: Path, *command: str | Path) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a program for the length of the block."""
    with (
        log.open("ab") as output,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process,
    ):
        try:
            yield process
        finally:
            process.kill()
