"""The hand-ins that fail a unit in the same way, and what was decided for all of them at once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from grader.classroom.store.changes import Cell, Change, Kind, RowKey
from grader.classroom.store.decisions import Decided, Decisions
from grader.classroom.store.graded import GradedClass, HandIn
from grader.classroom.store.register import digest
from grader.results import Signature
from grader.scoring.rounding import Points
from grader.scoring.score import SetPoints
from grader.text import _

SEVERAL = 3
"""So many hand-ins that agree against the reference put it in doubt."""


@dataclass
class Group:
    key: str
    unit: str
    signature: Signature
    members: list[HandIn] = field(default_factory=list)
    taken_out: list[HandIn] = field(default_factory=list)
    at_stake: Fraction = Fraction(0)
    """What the checks take from the members, there and in the units that follow it."""
    decision: Change | None = None
    points: Fraction | None = None
    """Those of the decision, unless they wait because the unit's points have changed."""

    @property
    def cell(self) -> Cell:
        return Cell(Kind.GROUP, RowKey(self.key), self.unit)

    @property
    def stamps(self) -> tuple[str, ...]:
        return tuple(stamp_of(each, self.unit) for each in self.members)

    @property
    def doubts_the_reference(self) -> bool:
        """Copies of one hand-in count once."""
        may_be_right = self.signature.may_be_right and self.decision is None
        return may_be_right and len({each.record.version.code for each in self.members}) >= SEVERAL


def stamp_of(handin: HandIn, unit: str) -> str:
    return digest(handin.id, handin.record.version.code, unit)[:12]


class Groups:
    """A change to the course may give every signature another key. A decision then follows the work that it was for."""

    def __init__(self, graded: GradedClass, decisions: Decisions) -> None:
        self._graded, self._decisions, log = graded, decisions, decisions.log
        self.revision = revision_of(decisions)
        standing = (log.standing(cell) for cell in log.cells if cell.kind is Kind.GROUP and log[cell])
        self._standing = {each.cell.row.id: each for each in sorted(filter(None, standing), key=lambda it: it.at)}
        self._stamped = {stamp: key for key, each in self._standing.items() for stamp in each.value.members}
        self.by_key: dict[str, Group] = {}
        self.of_handin: dict[str, list[Group]] = defaultdict(list)
        """Those that it is in, or was taken out of."""
        self._counting_for: dict[str, list[Group]] = defaultdict(list)
        alike: dict[tuple[str, str], list[HandIn]] = defaultdict(list)
        for handin in graded.handins.values():
            for unit, signature in handin.record.signatures.items():
                alike[unit, signature.key].append(handin)
        for (unit, key), handins in alike.items():
            self._place(unit, key, handins)
        self.ranked = sorted(self.by_key.values(), key=lambda it: (-it.at_stake, it.signature.is_explained, it.key))

    def applied_to(self, decided: Decided, handin: HandIn) -> Decided:
        """Points that were set for this hand-in's unit come before its group's."""
        settled = [each for each in self._counting_for.get(handin.id, ()) if each.unit not in decided.units]
        units, unscaled, accepted = {}, list(decided.unscaled), set()
        for group in settled:
            assert group.decision is not None
            if group.points is None:
                unscaled.append(group.decision)
                continue
            units[group.unit] = SetPoints(group.points, group.decision.value.text, group.decision.value.accepts)
            accepted |= {group.unit} if group.decision.value.accepts else set()
        for unit, gains in handin.record.follows.items():
            if excused := sorted(accepted & gains.keys()):
                units[unit] = _without_the_charges(handin.record.subtotals[unit].points, gains, excused)
        return replace(decided, units=units | decided.units, unscaled=unscaled) if settled else decided

    def _place(self, unit: str, key: str, handins: list[HandIn]) -> None:
        has_an_earlier_key = self._stamped and key not in self._standing
        earlier = [self._stamped.get(stamp_of(each, unit)) if has_an_earlier_key else None for each in handins]
        usual = next(filter(None, earlier), key)
        for handin, its_own in zip(handins, earlier, strict=True):
            group = self._group(its_own or usual, unit, handin.record.signatures[unit])
            self.of_handin[handin.id].append(group)
            if self._is_taken_out(handin, group):
                group.taken_out.append(handin)
                continue
            group.members.append(handin)
            followers = (name for name, causes in handin.record.follows.items() if [*causes] == [unit])
            group.at_stake += sum(handin.record.subtotals[name].points.lost for name in (unit, *followers))
            if group.decision:
                self._counting_for[handin.id].append(group)

    def _group(self, key: str, unit: str, signature: Signature) -> Group:
        if key not in self.by_key:
            decision, scheme = self._standing.get(key), self._decisions.scheme(unit)
            points = scheme.score(decision.value) if decision and scheme and not scheme.waits(decision.value) else None
            self.by_key[key] = Group(key, unit, signature, decision=decision, points=points)
        return self.by_key[key]

    def _is_taken_out(self, handin: HandIn, group: Group) -> bool:
        """Of this group, or of whichever this very code was in."""
        change = self._decisions.log.standing(Cell(Kind.APART, RowKey(handin.id), group.unit))
        if not (change and change.value):
            return False
        return change.value.text == group.key or change.version.code == handin.record.version.code


def _without_the_charges(points: Points, gains: Mapping[str, float], excused: Sequence[str]) -> SetPoints:
    """For a unit that only fails because of others, some of which are accepted as right."""
    if len(excused) == len(gains):
        return SetPoints(points.possible, _("It only fails because of `{unit}`.", unit=excused[0]), is_accepted=True)
    gained = Fraction(sum(gains[unit] for unit in excused)).limit_denominator()
    reason = _("`{unit}` is accepted as right, so it costs nothing here.", unit=excused[0])
    return SetPoints(min(points.earned + gained, points.possible), reason)


def revision_of(decisions: Decisions) -> int:
    """The groups stay as they are while this does."""
    return decisions.log.counts[Kind.GROUP] + decisions.log.counts[Kind.APART]
