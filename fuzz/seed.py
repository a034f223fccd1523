"""Fills fuzz/corpus/ from the project's own examples and tests."""

import gzip
import hashlib
import tomllib
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
# Longer inputs slow every mutation down, and show a parser nothing new.
LONGEST = 8192
HCL = 'resource "aws_subnet" "s" {{ count = 1 }}\nlocals {{\n  v = {}\n}}\nresource "probe" "p" {{ value = local.v }}\n'


def files(*patterns: str) -> Iterator[bytes]:
    return (path.read_bytes() for pattern in patterns for path in REPOSITORY.glob(pattern) if path.is_file())


def entries(pattern: str, table: str) -> Iterator[dict[str, str]]:
    return (entry for text in files(pattern) for entry in tomllib.loads(text.decode()).get(table, []))


def logs() -> Iterator[bytes]:
    yield from files("crates/nodejoin/tests/reports/*/input/*", "crates/nodejoin/tests/consoles/*")
    yield from map(gzip.decompress, files("examples/*.journal.gz"))
    for scenario in entries("crates/nodejoin-logs/tests/scenarios/*.toml", "scenario"):
        yield scenario.get("log", "").encode()
    for signature in entries("crates/nodejoin-logs/signatures/*.toml", "signature"):
        yield "\n".join(signature["examples"]).encode()


def console() -> Iterator[bytes]:
    return (log for log in logs() if any(sign in log for sign in (b"nodejoin-boot", b"  OK  ", b'"Output"')))


def manifests(*cases: str) -> Iterator[bytes]:
    return files(*(f"crates/nodejoin/tests/manifests/{case}/input/**/*" for case in cases))


def units() -> Iterator[bytes]:
    yield from manifests("*unit*", "systemd-*")
    yield b"\0".join(manifests("systemd-1202"))


def user_data() -> Iterator[bytes]:
    documents = manifests("userdata-*", "bottlerocket-*", "*-units")
    return (bytes([choice]) + document for document in documents for choice in range(6))


def hcl() -> Iterator[bytes]:
    yield from files("examples/terraform/*.tf")
    for known in files("crates/nodejoin-terraform/tests/workspace/known.txt"):
        for line in known.decode().splitlines():
            yield HCL.format(line.split(" → ")[0]).encode()
    yield HCL.format('<<-EOT\n  %{ for s in aws_subnet.s ~}\n  ${upper("a${s.id}")}\n  %{ endfor }\n  EOT').encode()


def cloudformation() -> Iterator[bytes]:
    yield from manifests("cfn-*")
    for scenario in entries("crates/nodejoin/tests/templates/*.toml", "scenario"):
        template = next(manifests(f"cfn-{scenario['base']}")).decode()
        for change in scenario.get("replace", []):
            template = template.replace(change[0], change[1])
        yield (template + scenario.get("append", "")).encode()


if __name__ == "__main__":
    for target in (cloudformation, console, hcl, logs, units, user_data):
        folder = REPOSITORY / "fuzz/corpus" / target.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for seed in target():
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed[:LONGEST])
