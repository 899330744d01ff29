"""A unit's mark follows from its faults. Each makes one deduction, and says why in one sentence.

1. A check earns nothing if a fault that is no slip spoils it. Behind another unit's slip, it earns that one's credit.
2. If ordinary use meets such a fault, the unit keeps at most its cap.
3. Each of the unit's own slips then takes a share of what is left: the same share, whatever else is wrong.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from grader.checks.declare import Check, Unit
from grader.results import UNDECIDED, CheckResult, Deduction
from grader.rubric import Rubric
from grader.scoring.faults import ALL, NOTHING, Fault, Faults
from grader.text import _

Spoilt = Mapping[Check, Sequence[Fault]]


@dataclass
class Mark:
    """What each check of a unit still has, and what each fault has taken and why."""

    left: dict[Check, Fraction]
    taken: dict[Fault, Fraction] = field(default_factory=dict)
    reasons: dict[Fault, str] = field(default_factory=dict)
    of_checks: dict[Check, Fault] = field(default_factory=dict)
    """The first fault that took from each."""

    @property
    def total(self) -> Fraction:
        return sum(self.left.values(), NOTHING)

    def take(self, fault: Fault, points: Fraction, *groups: Sequence[Check]) -> None:
        """From the first group of checks, in proportion to what they have, and any rest from the next."""
        for group in groups:
            held = sum((self.left[check] for check in group), NOTHING)
            part = min(points, held)
            for check in (check for check in group if part and self.left[check]):
                self.left[check] *= 1 - part / held
                self.of_checks.setdefault(check, fault)
            self.taken[fault] = self.taken.get(fault, NOTHING) + part
            points -= part


class UnitMarker:
    """Marks one unit."""

    def __init__(self, unit: Unit, faults: Faults, rubric: Rubric) -> None:
        self._unit, self._verdicts, self._caps = unit, faults.verdicts, rubric.caps
        points = rubric.points(unit)
        self.worth = {check: points[check.name] for check in unit.checks if check in faults.verdicts}
        self._whole = sum(self.worth.values(), NOTHING)
        self._spoilt = {check: faults.behind(check) for check, worth in self.worth.items() if worth}
        self.mark = self._marked(self._spoilt)

    def deductions(self) -> Iterator[Deduction]:
        """In the order in which they are made. What awaits a person is no deduction."""
        for fault in dict.fromkeys([*self.mark.taken, *(each for it in self._spoilt.values() for each in it)]):
            points, gain = self.mark.taken.get(fault, NOTHING), self._without(fault).total - self.mark.total
            if (points or gain > 0) and self._verdicts[fault.check].status not in UNDECIDED:
                checks = tuple(check.id for check, faults in self._spoilt.items() if fault in faults)
                reason = self.mark.reasons.get(fault, "")
                yield Deduction(reason, float(points), fault.check.name, checks, at_stake=float(max(gain, NOTHING)))

    def _without(self, fault: Fault) -> Mark:
        """A check that still failed with the proven edits in place is not expected to pass."""
        is_proven, spoilt = self._verdicts[fault.check].is_a_small_slip, {}
        for check, faults in self._spoilt.items():
            others = [each for each in faults if each != fault]
            spoilt[check] = faults if is_proven and not others and self._verdicts[check].outlasts_the_edits else others
        return self._marked(spoilt)

    def _marked(self, spoilt: Spoilt) -> Mark:
        mark = Mark(dict(self.worth))
        slips = dict.fromkeys(each for faults in spoilt.values() for each in faults if self._is_its_own_slip(each))
        worst: dict[Check, Fault] = {}
        for check, faults in spoilt.items():
            if others := [each for each in faults if each not in slips]:
                worst[check] = fault = min(others, key=lambda each: each.credit)
                mark.take(fault, self.worth[check] * (1 - fault.credit), [check])
                mark.reasons[fault] = self._why(fault)
        self._cap(mark, worst)
        for slip in slips:
            self._charge(mark, slip, [check for check, faults in spoilt.items() if slip in faults])
        return mark

    def _cap(self, mark: Mark, worst: Mapping[Check, Fault]) -> None:
        ordinary = [fault for check, fault in worst.items() if self._is_ordinary(check) and fault.credit < ALL]
        if not ordinary:
            return
        fault = min(ordinary, key=lambda each: each.credit)
        cap = self._caps.slip if fault.credit else self._caps.other
        if (excess := mark.total - cap * self._whole) > 0:
            mark.take(fault, excess, self._failing, list(self.worth))
            text = _("Ordinary use meets a mistake that leaves at most {share} % of the unit", share=_percent(cap))
            mark.reasons[fault] = self._placed(text, fault)

    def _charge(self, mark: Mark, slip: Fault, checks: list[Check]) -> None:
        blame, is_ordinary = self._verdicts[slip.check].blame, any(map(self._is_ordinary, checks))
        if any(self._verdicts[check].blame.is_everyday for check in checks):
            checks = [*checks, *(each for each in self._unit.correctness if each in self.worth and each not in checks)]
        reached = [slip.check] if blame.only_stops else checks
        share = (1 - slip.credit) * sum(self.worth[check] for check in reached) / self._whole
        if is_ordinary and slip.credit < ALL:
            share = max(share, 1 - self._caps.slip)
        count = max(blame.slips, 1)
        share, is_first = 1 - (1 - share) ** count, mark.total == self._whole
        mark.take(slip, share * mark.total, checks, self._failing, list(self.worth))
        mark.reasons[slip] = self._placed(_cost_of_slips(count, is_ordinary, _percent(share), is_first), slip)

    @property
    def _failing(self) -> list[Check]:
        return [check for check in self.worth if self._verdicts[check].is_charged]

    def _is_its_own_slip(self, fault: Fault) -> bool:
        return fault.check.unit is self._unit and fault.credit > 0

    def _is_ordinary(self, check: Check) -> bool:
        verdict = self._verdicts[check]
        return verdict.is_charged and (check in self._unit.ordinary or verdict.blame.is_everyday)

    def _why(self, fault: Fault) -> str:
        verdict = self._verdicts[fault.check]
        if fault.check.unit is not self._unit:
            return _behind_another_unit(fault, verdict)
        if verdict.status == "missing":
            return _("It is not written.")
        if verdict.status in ("blocked", "passed"):
            return self._placed(
                _("No slip explains all the wrong results, so the checks that show them are lost"), fault
            )
        return self._placed(_("A mistake that is more than a slip loses the checks that it spoils"), fault)

    def _placed(self, text: str, fault: Fault) -> str:
        verdict = self._verdicts[fault.check]
        if verdict.evidence.location:
            return _("{text} ({place}).", text=text, place=verdict.evidence.location.label)
        return _("{text} (see the check “{title}”).", text=text, title=verdict.title)


def _cost_of_slips(count: int, is_ordinary: bool, share: str, is_first: bool) -> str:
    cost = _("{share} % of the unit", share=share) if is_first else _("{share} % of what is left", share=share)
    if count > 1:
        return _("Two slips cost {cost}", cost=cost)
    if is_ordinary:
        return _("A slip that ordinary use meets costs {cost}", cost=cost)
    return _("A slip that spoils only some uses costs {cost}", cost=cost)


def _behind_another_unit(fault: Fault, verdict: CheckResult) -> str:
    unit = fault.check.unit.id
    if fault.credit:
        share = _percent(fault.credit)
        return _("What relies on `{unit}` keeps {share} %, the credit for the slip there.", unit=unit, share=share)
    if verdict.status == "missing":
        return _("What relies on `{unit}` earns nothing, because that is not written.", unit=unit)
    if verdict.status in ("error", "timeout"):
        return _("What relies on `{unit}` earns nothing, because that does not run to its end.", unit=unit)
    return _("What relies on `{unit}` earns nothing, because the mistake there is more than a slip.", unit=unit)


def _percent(share: Fraction) -> str:
    return f"{float(100 * share):.0f}"
