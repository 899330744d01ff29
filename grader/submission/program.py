"""What a child is told about a hand-in: the statements to run in each file, and what to hand to the probes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

Place = tuple[str, int]
"""An origin and a line. An origin is a file's path in the hand-in, in ASCII, with `#` and a number for a cell."""

DISPLAY_LIBRARIES = ("IPython", "icecream", "matplotlib", "mpl_toolkits", "seaborn", "tqdm")
"""They only show things, and are slow to import."""


@dataclass(frozen=True)
class BadSyntax:
    """Why Python cannot read a statement. It is no exception, since libraries such as Dask change how those pickle."""

    type: str
    message: str
    line: int
    text: str


@dataclass(frozen=True)
class Step:
    """One top-level statement."""

    origin: str
    line: int
    code: bytes | BadSyntax
    binds: frozenset[str]
    is_needed: bool = False
    """The unit can be seen to rely on it."""
    is_import: bool = False
    is_try: bool = False
    unannotated: bytes | None = None
    """The same, with its annotations left unevaluated, as Python 3.14 leaves them."""

    @property
    def place(self) -> Place:
        return self.origin, self.line


@dataclass(frozen=True)
class Script:
    steps: tuple[Step, ...]
    is_interactive: bool = False
    """A notebook, or an export of one."""
    climbs: int = 0
    """The most dots in one of its relative imports."""
    cells: Mapping[str, str] = field(default_factory=dict)
    """A notebook's text, by origin, for `inspect`."""


@dataclass(frozen=True)
class Symbol:
    path: str
    name: str


class Extent(Enum):
    """How much of the top-level code runs. `planning/` has the rules."""

    NEEDED = auto()
    ALL = auto()
    AS_DEFINED = auto()


@dataclass(frozen=True)
class LoadMode:
    """One way to run a hand-in's top-level code. The default is the quickest."""

    extent: Extent = Extent.NEEDED
    as_main: bool = False
    """The unit's file is run as a script, and not imported."""
    in_order_run: bool = False
    """Cells are taken by their execution counts, and not as they stand on the page."""
    after: tuple[str, ...] = ()
    """Files to run first, since they change the unit from outside."""
    has_asked_for_a_gpu: bool = False
    """An earlier try failed for lack of one, whatever the code calls it."""


@dataclass(frozen=True)
class Program:
    scripts: Mapping[str, Script] = field(default_factory=dict)
    """The files that the unit can be seen to reach. A child compiles any other when it is imported."""
    symbols: Mapping[str, Symbol] = field(default_factory=dict)
    """What the probes are given, by the name that the assignment uses. The unit's own comes first."""
    home: str = ""
    """The unit's own file."""
    root: str = "."
    """The project's folder: the current one, and the first on `sys.path`."""
    links: Mapping[str, str | None] = field(default_factory=dict)
    """For when Python finds no module of a name: the file that is meant, or None for a bare package."""
    mode: LoadMode = LoadMode()
    imitates_displays: bool = False
    """Plots and progress bars are imitated, even if their libraries are installed."""
    hides_the_gpu: bool = False
    may_keep_state: bool = True
    """False if it has nowhere to keep anything from one call to the next, other than in its objects."""
    is_complete: bool = True
    """No statement is left out."""
    leaves_out_a_change_in_use: bool = False
    """A statement that is left out changes the unit, and the student calls the unit after it."""
    left_out: tuple[Place, ...] = ()
    """Those that are left out and would have done something, for the student to be told."""

    @property
    def needed_steps(self) -> list[Step]:
        return [step for script in self.scripts.values() for step in script.steps if step.is_needed]


@dataclass(frozen=True)
class Copy:
    """The files of which each child gets its own copy."""

    files: Mapping[str, bytes] = field(default_factory=dict)
    folders: tuple[str, ...] = ()
