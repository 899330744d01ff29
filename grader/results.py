"""What grading produces. Every report is a function of a `Result`, and `result.json` is one written out."""

from dataclasses import dataclass, field
from typing import Literal

from grader.text import Language, _

Kind = Literal["value", "gradient", "behaviour", "vectorization", "training", "advice", "manual"]
Status = Literal["passed", "failed", "missing", "error", "timeout", "blocked", "pending", "not_graded"]

CORRECTNESS: frozenset[Kind] = frozenset({"value", "gradient", "behaviour"})
"""The kinds that together say whether a unit is right."""

UNDECIDED: frozenset[Status] = frozenset({"pending", "not_graded"})
"""The statuses that have no score, as opposed to a score of zero."""


@dataclass(frozen=True)
class Location:
    file: str
    line: int
    cell: int | None = None
    code: str = ""
    span: tuple[int, int] | None = None
    """The part of `code` that is at fault."""
    function: str = ""
    """The function, method or class that the line is in."""

    @property
    def position(self) -> tuple[str, int | None, int]:
        return self.file, self.cell, self.line

    @property
    def label(self) -> str:
        if self.cell is None:
            return _("{file}, line {line}", file=self.file, line=self.line)
        return _("{file}, cell {cell}, line {line}", file=self.file, cell=self.cell, line=self.line)


def located(message: str, location: Location | None) -> str:
    return _("{message} ({place})", message=message, place=location.label) if location else message


@dataclass(frozen=True)
class Excerpt:
    """The definition that was graded, and where it starts."""

    start: Location
    text: str

    @property
    def lines(self) -> range:
        return range(self.start.line, self.start.line + self.text.count("\n") + 1)


@dataclass(frozen=True)
class ComparedEntry:
    """One entry of a compared array. `error` runs from 0, within tolerance, to 4."""

    expected: str
    returned: str
    error: int


@dataclass(frozen=True)
class Comparison:
    """Expected against returned, for the entry that is furthest off and a window around it."""

    name: str
    expected: str
    returned: str
    index: tuple[int, ...] = ()
    wrong: int = 1
    size: int = 1
    corner: tuple[int, int] = (0, 0)
    window: tuple[tuple[ComparedEntry, ...], ...] = ()


@dataclass(frozen=True)
class Series:
    """Points to draw. The role picks the style: `guide` is a faint line with no legend."""

    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    role: Literal["student", "reference", "other", "guide", "points"] = "student"


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True)
class Evidence:
    """Everything that a hidden check withholds."""

    calls: tuple[str, ...] = ()
    comparison: Comparison | None = None
    location: Location | None = None
    other_lines: tuple[Location, ...] = ()
    """Those that have the same mistake too."""
    finding: str = ""
    """What is wrong at the line, in words."""
    replacement: str = ""
    """The line as it should be. It is there only if the rubric asks."""
    charts: tuple[Chart, ...] = ()
    transcript: str = ""
    slowdown: float | None = None
    """For code that must have no loop, how many times as long as the reference it takes."""


@dataclass(frozen=True)
class Blame:
    """What the mark needs to know of the mistake behind a failed check."""

    first_seen_by: str = ""
    """The first check, as `unit.check`, that shows the same mistake."""
    slips: int = 0
    """How many small steps from right it is, or 0 if that is not known."""
    only_stops: bool = False
    """The mistake computes nothing wrong. It only keeps the code from running, as a misspelt name does."""
    is_everyday: bool = False
    """It shows in a situation that any real use meets, such as a second batch."""
    earlier: tuple[str, ...] = ()
    """The checks that show further mistakes which spoil this one."""


@dataclass(frozen=True)
class CheckResult:
    id: str
    title: str
    kind: Kind
    status: Status
    message: str = ""
    diagnosis: str | None = None
    hint: str = ""
    advice: str = ""
    score: float | None = None
    max_score: float = 0
    score_reason: str = ""
    """Why it earns what it does, wherever its status does not say."""
    hidden: bool = False
    blocked_by: tuple[str, ...] = ()
    """The checks, as `unit.check`, whose failure blocks it, or may make its pass mere luck."""
    slips: tuple[str, ...] = ()
    """For a blocked check, or one on loops that passed with wrong results: the mistakes that explain its results."""
    is_a_small_slip: bool = False
    """One small edit mends it."""
    outlasts_the_edits: bool = False
    """It still fails when every mistake that an edit has proved is mended."""
    waived: bool = False
    """Failed, but the same mistake is charged elsewhere."""
    blame: Blame = Blame()
    evidence: Evidence = Evidence()

    @property
    def is_charged(self) -> bool:
        return self.status != "passed" and self.status not in UNDECIDED and not self.waived


@dataclass(frozen=True)
class Adjustment:
    """A change to some points, and why. It has no points while it awaits the instructor."""

    reason: str
    points: float | None


@dataclass(frozen=True)
class Deduction:
    """What one mistake costs in one unit."""

    reason: str
    points: float
    cause: str
    """The first check, as `unit.check`, that shows the mistake. It may be another unit's."""
    checks: tuple[str, ...]
    """The ids of this unit's checks that it spoils."""
    at_stake: float
    """What mending it alone would gain here. Beside other mistakes, that may be more or less than it costs."""


@dataclass(frozen=True)
class LineComment:
    """What a marker wrote about one line."""

    place: Location
    text: str


@dataclass(frozen=True)
class Signature:
    """How a unit fails. It is for the instructor, and is in no file that a student gets."""

    key: str
    """The same for the hand-ins that fail in the same way."""
    summary: str
    is_explained: bool
    may_be_right: bool
    """It gives other results by no known mistake, and its gradients fit them."""


@dataclass(frozen=True)
class UnitResult:
    id: str
    title: str
    checks: tuple[CheckResult, ...]
    score: float | None = None
    max_score: float = 0
    source: Excerpt | None = None
    output: str = ""
    remarks: tuple[Adjustment, ...] = ()
    """The instructor's comments on a question, or why a unit's points are not those of its checks."""
    deductions: tuple[Deduction, ...] = ()
    """They add up to what its checks lose."""
    signature: Signature | None = None

    @property
    def faults(self) -> tuple[CheckResult, ...]:
        """The checks that did not pass, advice aside."""
        return tuple(check for check in self.checks if check.status != "passed" and check.kind != "advice")


@dataclass(frozen=True)
class Flag:
    """Something for the instructor to look at."""

    reason: Literal["ambiguous", "refused", "library", "doubt", "timeout", "sandbox", "fault"]
    detail: str
    choices: tuple[str, ...] = ()
    """The files that could be the answer, or the name that could be meant for `name`."""
    name: str = ""
    """That name, or the library that is lacking."""

    @property
    def is_for_lack_of_torch(self) -> bool:
        return (self.reason, self.name) == ("library", "torch")


@dataclass(frozen=True, kw_only=True)
class Result:
    format: Literal[1] = 1
    assignment: str
    title: str
    student: str
    name: str = ""
    """In a batch, where `student` is an id."""
    score: float | None = None
    """None while any check is undecided."""
    max_score: float = 0
    earned: float = 0
    """The points of the checks that are decided."""
    uncovered: float = 0
    """In a self-check, the points of the assignment that it did not look at."""
    units: tuple[UnitResult, ...]
    adjustments: tuple[Adjustment, ...] = ()
    comment: str = ""
    line_comments: tuple[LineComment, ...] = ()
    notes: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    language: Language = "en"
    digest: str = ""
    confined: bool = True
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def faulted(self) -> bool:
        """Whether the grader itself failed on any check."""
        return any(check.status == "not_graded" for unit in self.units for check in unit.checks)
