"""What the parent asks of a child. Requests are pickled: the child trusts the parent, never the reverse."""

from dataclasses import dataclass, field
from typing import Any, Literal

from grader.submission.program import Place, Program

Mode = Literal["plain", "verbose", "time", "count", "bare", "survey", "record"]
"""`bare` records no calls, and is for edited code. `survey` tells which lines ran, and `record` what
instrumented code did."""
HoldReason = Literal["library", "gpu", "process", "network", "newer-syntax", "overrun", "toy"]
"""Why code that fails here may be right where it was written."""

HANDIN = "handin"
"""The folder, in a child's scratch folder, that holds its copy of the hand-in."""
SPARE_SECONDS, SPARE_TOTAL_SECONDS = 0.5, 8.0
"""The CPU time of a top-level statement that the unit does not seem to need, and of all such statements."""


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
class Load:
    program: Program
    entry: str
    """The function, class or method under test, as the assignment names it."""
    tensors: bool = False
    is_live: bool = False
    """The probes get the student's own objects."""
    wrappers: bytes = b""
    """Pickled: for a contract's mistake, what to put around each function or class."""
    stuck: frozenset[Place] = frozenset()
    """Statements that stopped an earlier child."""
    overran: frozenset[Place] = frozenset()
    """Statements that an earlier child had to interrupt."""


@dataclass(frozen=True)
class Swap:
    """Other code for one of the student's functions, which it names by its file and its first line."""

    path: str
    origin: str
    code: bytes


@dataclass(frozen=True)
class Case:
    seed: int
    sizes: dict[str, Any] = field(default_factory=dict)
    given: dict[str, Any] = field(default_factory=dict)
    swaps: tuple[Swap, ...] = ()


@dataclass(frozen=True)
class Observe:
    probe: bytes
    cases: tuple[Case, ...]
    mode: Mode = "plain"
    forbidden: tuple[str, ...] = ()
    gives_home: bool = False
    """The probe also gets `home`, the globals of the unit's file."""


Request = Enter | Load | Observe
