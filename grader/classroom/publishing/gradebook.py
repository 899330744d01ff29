"""The class's grades, as a function of the stored verdicts and decisions."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from grader.classroom.intake.enrolment import teams_of
from grader.classroom.intake.roster import Person
from grader.classroom.publishing.groups import Groups, revision_of
from grader.classroom.publishing.holds import Hold, chosen_for, hold_of
from grader.classroom.publishing.lateness import days_late
from grader.classroom.store.changes import RowKey
from grader.classroom.store.decisions import Decided, Decisions
from grader.classroom.store.graded import GradedClass, HandIn
from grader.classroom.store.register import Version, digest
from grader.scoring.rounding import rounded
from grader.scoring.score import ByHand, Total, add_up
from grader.submission.names import fold
from grader.text import _


@dataclass(frozen=True)
class Marked:
    """A hand-in, with what was decided about it."""

    handin: HandIn
    members: list[Person]
    """Those for whom it counts, or may count."""
    decided: Decided
    hold: Hold | None
    by_hand: ByHand
    total: Total

    @property
    def name(self) -> str:
        names = ", ".join(person.name for person in self.members if person.name)
        team = next((person.team for person in self.members if person.team), self.handin.name)
        return f"{team} ({names})" if len(self.members) > 1 and names else names or self.handin.name

    @cached_property
    def sort_key(self) -> str:
        return fold(self.name)


@dataclass(frozen=True)
class GradebookRow:
    person: Person
    marked: Marked | None
    own: Decided
    """What was decided about this person alone."""
    exact: Fraction | None
    """The grade before any rounding."""
    hold: Hold | None

    @property
    def score(self) -> float | None:
        return None if self.exact is None else rounded(self.exact)

    @property
    def version(self) -> Version:
        return self.marked.handin.record.version if self.marked else Version()

    @property
    def status(self) -> str:
        if self.exact is not None:
            return _("graded")
        if self.marked is None:
            return _("pending") if self.hold else _("no hand-in")
        return _("not graded") if "not_graded" in self.marked.handin.record.faults.values() else _("pending")

    @property
    def comment(self) -> str:
        """For a platform's sheet. The reason for a grade of their own is in it, since they may have no report."""
        comment = self.own.comment or (self.marked.decided.comment if self.marked else "")
        return "" if self.hold else "\n".join(filter(None, (self.own.reason, comment)))

    @property
    def by_hand(self) -> ByHand:
        """Their team's, with any grade and comment of their own."""
        shared = self.marked.by_hand if self.marked else ByHand()
        own = replace(shared, comment=self.own.comment or shared.comment, held_because=_why_held(self.hold))
        return own if self.own.override is None else replace(own, override=self.own.override, reason=self.own.reason)

    @property
    def may_be_apart(self) -> bool:
        """No hand-in is theirs alone, so they need a row of their own in the marks sheet."""
        return self.marked is None or bool(self.person.team)

    @property
    def folder(self) -> str:
        """Of their report, under `students/`. One who is treated apart from their team has a report of their own."""
        assert self.marked is not None
        is_apart = self.own != Decided() and self.by_hand != self.marked.by_hand
        return self.marked.handin.folder + (f"/member-{digest(self.person.id)[:8]}" if is_apart else "")


class Gradebook:
    def __init__(self, graded: GradedClass, decisions: Decisions, earlier: "Gradebook | None" = None) -> None:
        """What has not changed since the `earlier` one is not worked out again."""
        self.graded, self.rubric, self.decisions = graded, graded.rubric, decisions
        self.revision, self.lost = len(decisions.log.history), decisions.log.lost
        self._lost_rows = {change.cell.row for change in self.lost}
        decided = {key: decisions.of(RowKey(key), each.record) for key, each in graded.handins.items()}
        counting, team_holds = self._settle_teams(decided)
        members: dict[str, list[Person]] = {key: [] for key in graded.handins}
        for person in graded.people:
            if counting[person.id]:
                members[counting[person.id]].append(person)
        drafts = {person.upload for person in graded.people if person.is_draft}
        known = earlier.handins if earlier and earlier.graded is graded else {}
        has_the_groups = earlier is not None and known and earlier.groups.revision == revision_of(decisions)
        self.groups: Groups = earlier.groups if earlier and has_the_groups else Groups(graded, decisions)
        self.handins: dict[str, Marked] = {}
        for key, handin in graded.handins.items():
            row, decided[key] = RowKey(key), self.groups.applied_to(decided[key], handin)
            hold = team_holds.get(row) or self._lost_in(row) or hold_of(decided[key], handin, key in drafts)
            self.handins[key] = self._marked(handin, members[key], decided[key], hold, known.get(key))
        self.rows = [self._row(each, self.handins.get(counting[each.id]), team_holds) for each in graded.people]

    @property
    def teams(self) -> list[tuple[Marked, list[GradebookRow]]]:
        """Each hand-in that counts, with those whose it is."""
        teams: dict[str, list[GradebookRow]] = {}
        for row in self.rows:
            if row.marked:
                teams.setdefault(row.marked.handin.id, []).append(row)
        return [(self.handins[key], rows) for key, rows in teams.items()]

    @cached_property
    def awaiting_their_choices(self) -> list[Marked]:
        """The hand-ins for which a file or a name was chosen, or taken back, since they were graded."""
        return [each for each in self.handins.values() if each.decided.choices != each.handin.record.choices]

    def _settle_teams(self, decided: dict[str, Decided]) -> tuple[dict[str, str], dict[RowKey, Hold]]:
        """The hand-in that counts for each person, and the holds that come of it."""
        counting, holds = {person.id: person.upload for person in self.graded.people}, dict[RowKey, Hold]()
        for team in teams_of(self.graded.people):
            uploads = {RowKey(person.upload) for person in team if person.upload}
            if chosen := chosen_for(team, self.graded.handins, decided, self.decisions.register):
                counting |= {person.id: chosen for person in team}
                holds |= dict.fromkeys(uploads - {RowKey(chosen)}, Hold.NOT_CHOSEN)
            elif uploads:
                others = (RowKey(person.id, is_member=True) for person in team if not person.upload)
                holds |= dict.fromkeys([*uploads, *others], Hold.RIVALS)
        return counting, holds

    def _lost_in(self, row: RowKey) -> Hold | None:
        """A grade waits while the store lacks a change to its row, its groups, or a comment that it was given."""
        if not self.lost:
            return None
        comments = [RowKey(key) for change in self.decisions.log.filled(row) for key in change.value.comments]
        groups = [] if row.is_member else [each.cell.row for each in self.groups.of_handin.get(row.id, ())]
        return None if self._lost_rows.isdisjoint([row, *comments, *groups]) else Hold.LOST

    def _marked(
        self, handin: HandIn, members: list[Person], decided: Decided, hold: Hold | None, before: Marked | None
    ) -> Marked:
        if before and before.decided == decided and before.hold is hold and before.members == members:
            return before
        late = days_late(handin, members, self.rubric, decided)
        by_hand = ByHand(decided.marks, late, decided.override, decided.reason, decided.comment)
        by_hand = replace(by_hand, held_because=_why_held(hold), units=decided.units, remarks=decided.remarks)
        by_hand = replace(by_hand, line_comments=decided.line_comments, line_deductions=decided.line_deductions)
        if before and before.by_hand == by_hand:
            return Marked(handin, members, decided, hold, by_hand, before.total)
        return Marked(handin, members, decided, hold, by_hand, add_up(handin.record.subtotals, self.rubric, by_hand))

    def _row(self, person: Person, marked: Marked | None, team_holds: dict[RowKey, Hold]) -> GradebookRow:
        """Everyone in a team gets its grade, unless they have one of their own."""
        row = RowKey(person.id, is_member=True)
        own = self.decisions.of(row, marked.handin.record if marked else None)
        if hold := self._lost_in(row) or hold_of(own):
            return GradebookRow(person, marked, own, None, hold)
        if own.override is not None:
            return GradebookRow(person, marked, own, own.override, None)
        if marked is None:
            return GradebookRow(person, None, own, None, team_holds.get(row))
        return GradebookRow(person, marked, own, marked.total.exact, marked.hold)


def _why_held(hold: Hold | None) -> str:
    return hold.value if hold else ""
