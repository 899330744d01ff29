"""What the parent asks of a child. Requests are pickled: the child trusts the parent, never the reverse."""

from dataclasses import dataclass, field
from typing import Any, Literal

from grader.submission.program import Program

Mode = Literal["plain", "verbose", "time", "count"]


@dataclass(frozen=True)
class Limits:
    seconds: float = 2
    """For one check, on top of ten times what the reference takes."""
    memory_mb: int = 2048
    output_kb: int = 8
    scratch_mb: int = 64


@dataclass(frozen=True)
class Enter:
    """Move into the scratch folder and, under the fork server, give up everything else."""

    scratch: str
    limits: Limits


@dataclass(frozen=True)
class Preload:
    libraries: tuple[str, ...]


@dataclass(frozen=True)
class Load:
    program: Program
    entry: str
    """The function, class or method under test, as the assignment names it."""
    tensors: bool = False
    skip: frozenset[tuple[str, int]] = frozenset()
    """The origin and line of statements that stopped an earlier child."""


@dataclass(frozen=True)
class Case:
    seed: int
    sizes: dict[str, Any] = field(default_factory=dict)
    given: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Observe:
    probe: bytes
    cases: tuple[Case, ...]
    mode: Mode = "plain"


Request = Enter | Preload | Load | Observe
