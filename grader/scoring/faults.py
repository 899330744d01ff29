"""Traces each check that loses points to the mistakes behind it. Points follow evidence: nothing is earned on trust."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from grader.checks.declare import Check
from grader.results import UNDECIDED, CheckResult
from grader.rubric import Rubric

NOTHING, ALL = Fraction(0), Fraction(1)


@dataclass(frozen=True)
class Fault:
    """One mistake, however many checks it spoils. It is a slip if it has any credit."""

    check: Check
    """The first that shows it. That one is blocked, or even passed, if no known mistake explains its results."""
    credit: Fraction


class Faults:
    """Needs no student code, so a stored result can be scored again under other credits."""

    def __init__(self, verdicts: Mapping[Check, CheckResult], rubric: Rubric) -> None:
        self.verdicts, self._rubric = verdicts, rubric
        self._by_name = {check.name: check for check in verdicts}

    def behind(self, check: Check) -> list[Fault]:
        """The faults that spoil it. It earns all its points if there is none."""
        verdict = self.verdicts[check]
        if verdict.status == "passed" and not verdict.waived:
            return self._making_it_luck(check)
        return list(dict.fromkeys(self._spoiling(check)))

    def _making_it_luck(self, check: Check) -> list[Fault]:
        """A pass that rests on wrong results counts only if they are slips."""
        verdict = self.verdicts[check]
        faults = [fault for each in self._named(verdict.blocked_by) for fault in self._spoiling(each)]
        for mistake in verdict.slips:
            showing = [it for it, each in self.verdicts.items() if it.unit is check.unit and each.diagnosis == mistake]
            faults += (
                self._spoiling(showing[0]) if showing else [Fault(check, self._rubric.credit.get(mistake, NOTHING))]
            )
        return [fault for fault in dict.fromkeys(faults) if not fault.credit]

    def _spoiling(self, check: Check) -> list[Fault]:
        verdict = self.verdicts[check]
        if verdict.waived or verdict.status == "passed":
            return []
        if verdict.status in UNDECIDED:
            return [Fault(check, NOTHING)]
        earlier = [self._shown_by(each) for each in self._named(verdict.blame.earlier)]
        if verdict.status != "blocked":
            required = [fault for each in check.requires if each in self.verdicts for fault in self._spoiling(each)]
            return [self._shown_by(check), *required, *earlier]
        blockers = self._named(verdict.blocked_by)
        faults = [fault for each in blockers for fault in self._spoiling(each)]
        may_hide_another_mistake = check.is_direct and not verdict.slips
        if not blockers or (may_hide_another_mistake and all(fault.credit for fault in faults)):
            faults.append(Fault(check, NOTHING))
        return [*faults, *earlier]

    def _shown_by(self, check: Check) -> Fault:
        """Its credit is the rubric's for the diagnosis, even if that is 0, or else the rubric's for any slip."""
        first = self._by_name.get(self.verdicts[check].blame.first_seen_by, check)
        verdict = self.verdicts[first]
        usual = self._rubric.slip_credit if verdict.blame.slips else NOTHING
        return Fault(first, self._rubric.credit.get(verdict.diagnosis or "", usual))

    def _named(self, names: tuple[str, ...]) -> list[Check]:
        return [self._by_name[name] for name in names if name in self._by_name]
