"""What share of its points each check earns, and why. Points follow evidence: nothing is earned on trust."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from grader.checks.declare import Check, Unit
from grader.results import CheckResult
from grader.rubric import Rubric
from grader.text import _

NOTHING, ALL = Fraction(0), Fraction(1)


@dataclass(frozen=True)
class Share:
    earned: Fraction
    reason: str = ""
    """For the student, wherever the status does not say it all."""


@dataclass(frozen=True)
class _Root:
    """The check at the root of a failure, and the share that it leaves to those behind it."""

    share: Fraction
    check: Check


class Shares:
    """Needs no student code, so a stored result can be scored again under other credits and caps."""

    def __init__(self, verdicts: Mapping[Check, CheckResult], rubric: Rubric) -> None:
        self._verdicts, self._rubric = verdicts, rubric
        self._by_name = {check.name: check for check in verdicts}

    def of_unit(self, unit: Unit) -> dict[Check, Share]:
        shares = {check: self._of_check(check) for check in unit.checks if check in self._verdicts}
        worst = min((shares[check].earned for check in unit.ordinary if self._is_wrong(check)), default=ALL)
        if worst == ALL:
            return shares
        cap = self._rubric.caps.slip if worst else self._rubric.caps.other
        return self._capped(shares, cap, _why_capped(cap, is_a_slip=bool(worst)))

    def _is_wrong(self, check: Check) -> bool:
        return check in self._verdicts and self._verdicts[check].is_charged and self._rubric.weight(check) > 0

    def _of_check(self, check: Check) -> Share:
        verdict = self._verdicts[check]
        if verdict.waived:
            return Share(ALL, _("The mistake is charged elsewhere, so it costs nothing here."))
        if verdict.status == "passed":
            return self._of_a_pass(check)
        root = self._root_of(check)
        is_held_back = verdict.status == "blocked" or root.check is not check
        return Share(root.share, self._why_blocked(root) if is_held_back else "")

    def _of_a_pass(self, check: Check) -> Share:
        """A pass that rests on wrong results counts only if they are recognised slips."""
        verdict = self._verdicts[check]
        if not all(map(self._credit, verdict.slips)):
            return Share(NOTHING, _("It earns nothing, because the results are wrong, and by more than a slip."))
        for root in map(self._root_of, self._relied_on(check)):
            if not root.share:
                reason = _("It earns nothing, because it may be luck while `{unit}` is wrong.", unit=root.check.unit.id)
                return Share(NOTHING, reason)
        return Share(ALL)

    def _root_of(self, check: Check) -> _Root:
        """Behind several failures the worst counts, so that a grave mistake does not get a slip's credit."""
        verdict = self._verdicts[check]
        if verdict.waived or verdict.status == "passed":
            return _Root(ALL, check)
        if verdict.status != "blocked":
            own = _Root(self._credit(verdict.diagnosis, verdict.is_a_small_slip), check)
            # A failed check earns no larger share than those that it `requires`.
            required = [self._root_of(each) for each in check.requires if each in self._verdicts]
            return min([own, *required], key=lambda root: root.share)
        roots = [self._root_of(each) for each in self._relied_on(check)]
        may_hide_another_mistake = check.is_direct and not verdict.slips
        if may_hide_another_mistake:
            roots.append(_Root(NOTHING, check))
        return min(roots, key=lambda root: root.share, default=_Root(NOTHING, check))

    def _relied_on(self, check: Check) -> list[Check]:
        return [self._by_name[name] for name in self._verdicts[check].blocked_by if name in self._by_name]

    def _credit(self, diagnosis: str | None, is_a_small_slip: bool = False) -> Fraction:
        """The rubric's credit for the diagnosis, even if it is 0, or else its credit for any small slip."""
        return self._rubric.credit.get(diagnosis or "", self._rubric.slip_credit if is_a_small_slip else NOTHING)

    def _why_blocked(self, root: _Root) -> str:
        unit, status = root.check.unit.id, self._verdicts[root.check].status
        if root.share:
            share = _percent(root.share)
            return _(
                "It earns {share} % of its points, which is the credit for the slip in `{unit}`.",
                share=share,
                unit=unit,
            )
        if status == "blocked":
            return _(
                "It earns nothing, because the recognised mistake does not explain all the results of `{unit}`.",
                unit=unit,
            )
        if status == "missing":
            return _("It earns nothing, because `{unit}` is not written.", unit=unit)
        if status in ("error", "timeout"):
            return _("It earns nothing, because `{unit}` does not run to its end.", unit=unit)
        return _("It earns nothing, because the mistake in `{unit}` is more than a slip.", unit=unit)

    def _capped(self, shares: dict[Check, Share], cap: Fraction, reason: str) -> dict[Check, Share]:
        """The excess comes off the credit of the checks that did not pass, and only then off those that did."""
        weights = {check: self._rubric.weight(check) for check in shares}
        excess = sum(weights[check] * (share.earned - cap) for check, share in shares.items())
        earning = [check for check, share in shares.items() if weights[check] and share.earned]
        passed = [check for check in earning if self._verdicts[check].status == "passed"]
        capped = dict(shares)
        for group in ([check for check in earning if check not in passed], passed):
            if excess <= 0 or not group:
                continue
            held = sum((weights[check] * shares[check].earned for check in group), NOTHING)
            kept = max(1 - excess / held, NOTHING)
            for check in group:
                capped[check] = Share(kept * shares[check].earned, reason)
            excess -= held
        return capped


def _why_capped(cap: Fraction, is_a_slip: bool) -> str:
    if is_a_slip:
        return _(
            "Its points are lowered, because a unit with a slip in its main result keeps at most {share} %.",
            share=_percent(cap),
        )
    return _(
        "Its points are lowered, because a unit whose main result is wrong keeps at most {share} %.",
        share=_percent(cap),
    )


def _percent(share: Fraction) -> str:
    return f"{float(100 * share):.0f}"
