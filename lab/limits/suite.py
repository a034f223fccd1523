"""Gives nodejoin input at and past each limit that the docs state, under a cap on memory and time."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import configurations
import logs
from case import MIB, Case, Zeros

# Processor time, so that a busy machine fails no case. The clock only ends a run that waits for ever.
CPU_SECONDS = 120
CLOCK_SECONDS = 900


def write(case: Case, folder: Path) -> None:
    for name, content in case.files().items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Zeros):
            path.write_bytes(content.start)
            os.truncate(path, content.size)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def run(case: Case, folder: Path) -> tuple[int, str, resource.struct_rusage]:
    caps = ["prlimit", f"--as={case.mebibytes * MIB}", f"--cpu={CPU_SECONDS}", "--core=0"]
    command = ["timeout", str(CLOCK_SECONDS), *caps, os.environ["NODEJOIN"], *case.command.split()]
    if "--format" not in case.command:
        command.append("--format=json")
    environment = {"PATH": os.defpath, "AWS_EC2_METADATA_DISABLED": "true"}
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdout
        output = process.stdout.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
    return os.waitstatus_to_exitcode(status), output, usage


def is_right(case: Case) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        write(case, Path(folder))
        status, output, usage = run(case, Path(folder))
    right = status == case.status and case.says in output
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{'right' if right else 'WRONG'} {seconds:5.1f} s  within {case.mebibytes:4} MiB  {case.name}", flush=True)
    if not right:
        print(f"      expected status {case.status} and {case.says!r}, not {status}: {' '.join(output.split())[:600]}")
    return right


def main() -> int:
    parser = argparse.ArgumentParser(prog="lab/run limits")
    parser.add_argument("prefix", nargs="?", default="", help="run only the cases whose names start with this")
    parser.add_argument("--slow", action="store_true", help="also run the cases that unpack many GiB")
    arguments = parser.parse_args()
    cases = logs.CASES + configurations.CASES + (logs.SLOW_CASES if arguments.slow else [])
    results = [is_right(case) for case in cases if case.name.startswith(arguments.prefix)]
    if not results:
        parser.error("no case has such a name")
    print(f"{sum(results)} of {len(results)} right")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
