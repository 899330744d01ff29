"""The rubric: what an instructor decides without writing Python."""

import re
from datetime import datetime
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
)

from grader.checks.declare import Check, Unit
from grader.dates import parse_date
from grader.sandbox.requests import Limits
from grader.text import Language

NUMBER = re.compile(r"[-+]?(\d{1,12}(\.\d{0,20})?|\.\d{1,20})(e[-+]?\d{1,2})?|\d{1,20}/[1-9]\d{0,19}")


def _exact(typed: object) -> Fraction:
    """Reads 1.5, 1,5, 3/2, 1e-4 and 50 %, with no rounding."""
    text = "".join(str(typed).lower().split()).replace(",", ".").replace("−", "-")
    if not NUMBER.fullmatch(text.removesuffix("%")):
        raise ValueError(f"`{typed}` is not a number. Write it like 1.5")
    number = Fraction(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if number < 0:
        raise ValueError(f"{typed} is negative. Use 0 or more")
    return number


def _not_a_percentage(typed: object) -> object:
    if "%" in str(typed):
        raise ValueError("write this as a number, not a percentage")
    return typed


def _at_most_one(share: Fraction) -> Fraction:
    if share > 1:
        raise ValueError("this is a share: use a number from 0 to 1, or a percentage such as 50%")
    return share


def _listed(typed: object) -> object:
    return [part.strip() for part in typed.split(",")] if isinstance(typed, str) else typed


def _one_or_several(typed: object) -> object:
    return [typed] if isinstance(typed, str) else typed


def _lower(typed: object) -> object:
    return typed.strip().lower() if isinstance(typed, str) else typed


def _points_alone(typed: object) -> object:
    return {"points": typed} if isinstance(typed, str) else typed


def _weight_alone(typed: object) -> object:
    return {"weight": typed} if isinstance(typed, str) else typed


Exact = Annotated[Fraction, PlainValidator(_exact), PlainSerializer(str)]
Points = Annotated[Exact, BeforeValidator(_not_a_percentage)]
Share = Annotated[Exact, AfterValidator(_at_most_one)]
Real = Annotated[float, BeforeValidator(lambda typed: float(_exact(typed)))]
Tolerance = Annotated[Real, Field(gt=0, le=0.1)]
Slowdown = Annotated[Real, Field(ge=2)]
Name = Annotated[str, BeforeValidator(_lower)]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[list[Name], BeforeValidator(_listed)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class CheckRules(Section):
    weight: Points | None = None
    tolerance: Tolerance | None = None
    threshold: Real | None = None


class UnitRules(Section):
    points: Points
    tolerance: Tolerance | None = None
    slowdown: Slowdown | None = None
    checks: dict[str, Annotated[CheckRules, BeforeValidator(_weight_alone)]] = {}


class LimitRules(Section):
    seconds: Annotated[Real, Field(ge=0.1, le=3600)] = Limits.seconds
    memory_mb: Annotated[int, Field(ge=64, le=1 << 20)] = Limits.memory_mb
    output_kb: Annotated[int, Field(ge=1, le=1024)] = Limits.output_kb
    scratch_mb: Annotated[int, Field(ge=1, le=1 << 16)] = Limits.scratch_mb


class Caps(Section):
    """The most that a unit keeps if its value or gradient is wrong in the ordinary case."""

    slip: Share = Fraction(3, 4)
    other: Share = Fraction(2, 5)


class ManualItem(Section):
    points: Points
    title: str = ""
    heading: str = ""
    """What the answer follows in a notebook, if that is not the title."""
    file: Annotated[list[Phrase], BeforeValidator(_one_or_several)] = []
    figure: Annotated[list[Phrase], BeforeValidator(_one_or_several)] = []
    """What is printed just before a number to show."""
    target: Real | None = None


class LatePolicy(Section):
    per_day: Share
    at_most: Share = Fraction(1)
    grace_minutes: Points = Fraction(0)
    deadline: Annotated[datetime, BeforeValidator(parse_date)] | None = None


class Rubric(Section):
    format: Literal["1"] = "1"
    assignment: Name
    language: Annotated[Language, BeforeValidator(_lower)] = "en"
    units: dict[str, Annotated[UnitRules, BeforeValidator(_points_alone)]]
    without: Names = []
    manual: dict[str, Annotated[ManualItem, BeforeValidator(_points_alone)]] = {}
    late: LatePolicy | None = None
    accept: Names = []
    credit: dict[str, Share] = {}
    slip_credit: Share = Fraction(1, 2)
    find_lines: bool = True
    show_fixes: bool = False
    caps: Caps = Caps()
    hidden: Names = []
    tolerance: Tolerance = 1e-4
    slowdown: Slowdown = 35
    limits: LimitRules = LimitRules()
    names: dict[str, Annotated[list[str], BeforeValidator(_listed)]] = {}
    arrays: Annotated[Literal["numpy", "torch"], BeforeValidator(_lower)] | None = None
    seed: str | None = None
    data: dict[str, str] = {}
    automatic: bool = False

    @property
    def total(self) -> Fraction:
        manual = sum(item.points for item in self.manual.values())
        return sum((rules.points for rules in self.units.values()), Fraction(manual))

    @property
    def sandbox_limits(self) -> Limits:
        return Limits(**self.limits.model_dump())

    @property
    def aliases(self) -> dict[str, tuple[str, ...]]:
        return {name: tuple(spellings) for name, spellings in self.names.items()}

    def runs(self, check: Check) -> bool:
        """A check on a data set of the instructor's takes the place of one on the course's own."""
        has_its_data = check.on is None or check.on.name in self.data
        return has_its_data and not (check.unless and check.unless.name in self.data)

    def weight(self, check: Check) -> Fraction:
        if check.kind == "advice" or not self.runs(check):
            return Fraction(0)
        weight = self._rules(check).weight
        return Fraction(str(check.weight)) if weight is None else weight

    def points(self, unit: Unit) -> dict[str, Fraction]:
        """What each of a unit's checks is worth, by `unit.check`."""
        weights = {check.name: self.weight(check) for check in unit.checks}
        each = self.units[unit.id].points / total if (total := sum(weights.values())) else Fraction(0)
        return {name: weight * each for name, weight in weights.items()}

    def tolerance_of(self, check: Check) -> float:
        """The most specific setting wins, but a unit's or the rubric's never tightens a check's own."""
        wider = self.units[check.unit.id].tolerance or self.tolerance
        return self._rules(check).tolerance or max(wider, check.tolerance or 0)

    def threshold_of(self, check: Check) -> float:
        threshold = self._rules(check).threshold
        return check.threshold if threshold is None else threshold

    def slowdown_of(self, unit: Unit) -> float:
        return self.units[unit.id].slowdown or self.slowdown

    def _rules(self, check: Check) -> CheckRules:
        return self.units[check.unit.id].checks.get(check.id.lower(), _DEFAULT_RULES)


_DEFAULT_RULES = CheckRules()
