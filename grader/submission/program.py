"""The code that is sent to a child: compiled statements, and where their imports lead."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Step:
    """One top-level statement."""

    origin: str
    """The file name that its code object carries."""
    line: int
    code: bytes
    binds: frozenset[str]


@dataclass(frozen=True)
class Unreadable:
    """Why a file or a cell cannot be run."""

    origin: str
    line: int
    reason: str


@dataclass(frozen=True)
class Module:
    steps: tuple[Step, ...]
    links: dict[str, str | None]
    """The file behind each local module name, with its leading dots; None for a bare folder."""
    unreadable: Unreadable | None = None


@dataclass(frozen=True)
class Symbol:
    path: str
    name: str


@dataclass(frozen=True)
class Program:
    modules: dict[str, Module]
    symbols: dict[str, Symbol]
    """What the probes are given, by the name that the assignment uses."""
    libraries: tuple[str, ...] = ()
    """Installed modules to import before any student code runs."""
    may_keep_state: bool = True
    """False if it has nowhere to keep anything from one call to the next, other than in its objects."""
    left_out: tuple[tuple[str, int], ...] = field(default=(), compare=False)
    """The origin and line of top-level statements that do something, but nothing that the unit needs."""
