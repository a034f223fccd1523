"""One input, and what nodejoin must make of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

MIB = 1 << 20
PASS, FAIL, REFUSED, UNDETERMINED = range(4)


@dataclass(frozen=True)
class Zeros:
    """A large file that takes no room on disk."""

    size: int
    start: bytes = b""


Files = Mapping[str, str | bytes | Zeros]


@dataclass(frozen=True)
class Case:
    name: str
    files: Callable[[], Files]
    status: int
    says: str
    command: str = "check ."
    # The cap on address space.
    mebibytes: int = 512
