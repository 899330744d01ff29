"""What needs the instructor after a batch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from grader.classroom.intake.marks import RowKey
from grader.classroom.plan import Plan
from grader.classroom.publishing.decisions import Conflict
from grader.classroom.publishing.gradebook import GradebookRow, by_handin
from grader.classroom.publishing.holds import Hold
from grader.classroom.similarity.pairs import Similarity, SimilarPair
from grader.results import Flag
from grader.text import _, joined

FLAGS = {
    "fault": (_("The grader failed"), _("Mend the cause and run again. These grades are blank.")),
    "refused": (_("Hand-ins whose code could not be read"), _("Repack the hand-in, or set the points of its units.")),
    "ambiguous": (_("Several files could be the answer"), _("Choose the file.")),
    "library": (
        _("A library is missing here"),
        _("If it is not a typo or a forgotten file, install it and run again."),
    ),
    "doubt": (_("The cause may be the grader's"), _("Read the code. Accept its name, or set the unit's points.")),
    "sandbox": (_("Blocked attempts on the sandbox"), _("They were stopped. Some are innocent, such as a download.")),
    "timeout": (_("Timeouts"), _("The checks that ran out of time earned nothing.")),
}
ONLY_NEWS = ("sandbox", "timeout")
"""The other flags hold a grade, and go away once it is settled."""
HOLDS = {
    Hold.CONFLICT: (
        _("The marks sheet and the desk disagree"),
        _("Say at the desk which counts, or change the sheet."),
    ),
    Hold.CHANGED: (_("Changed after it was marked"), _("Look again. Change the marks, or confirm the hand-in.")),
    Hold.RIVALS: (_("A team handed in different work"), _("Confirm the one hand-in that counts.")),
    Hold.DRAFT: (_("Left as a draft"), _("Confirm it to let it count, or set its grade.")),
}
ALIKE = _("Much alike")

Items = list[tuple[list[GradebookRow], str]]


@dataclass(frozen=True)
class Concern:
    title: str
    advice: str
    items: Items
    is_elsewhere_at_the_desk: bool = False
    """The desk has a page of its own for it."""

    @property
    def count(self) -> int:
        return len({id(each) for people, _detail in self.items for each in people}) or len(self.items)


def concerns(everyone: Sequence[GradebookRow], plan: Plan, similarity: Similarity, with_roster: bool) -> list[Concern]:
    teams = by_handin(everyone)
    found = []
    for reason, words in FLAGS.items():
        items = [(team, flag.detail) for team in teams for flag in _open_flags(team, plan) if flag.reason == reason]
        found.append(Concern(*words, items))
    for hold, words in HOLDS.items():
        found.append(Concern(*words, [([each], _why_held(each, plan)) for each in everyone if each.hold is hold]))
    advice = _(
        "Their hand-ins have left the download, or do not count. To give such a student a grade, write `member ID`."
    )
    unused: Items = [([], f"`{row}`") for row in plan.unused_rows]
    found.append(Concern(_("Rows of the marks sheet that are not used"), advice, unused))
    unseen = [pair for pair in similarity.suspects if not plan.decisions.book[pair.cell]]
    alike = list(_alike(unseen, {team[0].person.entry.id: team for team in teams if team[0].person.entry}))
    found.append(Concern(ALIKE, _("A reason to look, not a proof."), alike, is_elsewhere_at_the_desk=True))
    return [concern for concern in (*found, *_groups(everyone, plan, with_roster)) if concern.items]


def _groups(everyone: Sequence[GradebookRow], plan: Plan, with_roster: bool) -> Iterator[Concern]:
    def together(people: list[GradebookRow]) -> Items:
        return [(people, "")] if people else []

    waiting = [each for each in everyone if each.record and each.score is None]
    unmarked = [each for each in waiting if each.record and None in map(each.record.units.get, plan.rubric.manual)]
    advice = _("Mark them at the desk, or in the marks sheet.")
    yield Concern(_("Awaiting a mark"), advice, together(unmarked), is_elsewhere_at_the_desk=True)
    undated = {job.entry.id for job in plan.jobs if plan.rubric.late and job.by_hand.days_late is None}
    late = [each for each in waiting if each.person.entry and each.person.entry.id in undated]
    yield Concern(_("Late, by an unknown time"), _("Give the number of days."), together(late))
    strays = [each for each in everyone if with_roster and not each.person.is_listed]
    yield Concern(_("Not on the roster"), _("They are graded, but are in no platform's sheet."), together(strays))
    absent = [each for each in everyone if each.status == "no hand-in"]
    yield Concern(_("Nothing handed in"), _("Their grades are blank."), together(absent))


def _open_flags(team: list[GradebookRow], plan: Plan) -> list[Flag]:
    record = team[0].record
    assert record is not None
    has_a_unit_waiting = None in map(record.units.get, plan.rubric.units)
    is_settled = not has_a_unit_waiting or all(each.score is not None for each in team)
    return [flag for flag in record.flags if flag.reason in ONLY_NEWS or not is_settled]


def _why_held(row: GradebookRow, plan: Plan) -> str:
    entry, conflicts = row.person.entry, plan.decisions.conflicts
    own = [*conflicts.get(RowKey(row.person.id, is_member=True), ())]
    of_the_handin = conflicts.get(RowKey(entry.id), []) if entry else []
    if own or of_the_handin:
        return joined(map(in_words, [*of_the_handin, *own]))
    return _("hand-in `{id}`", id=entry.id) if entry else ""


def in_words(conflict: Conflict) -> str:
    return _(
        "`{name}` is {sheet} in the sheet, and {desk} at the desk.",
        name=conflict.cell.item or conflict.cell.kind.value,
        sheet=conflict.on_the_sheet,
        desk=conflict.at_the_desk,
    )


def _alike(
    pairs: Sequence[SimilarPair], teams: Mapping[str, list[GradebookRow]]
) -> Iterator[tuple[list[GradebookRow], str]]:
    for pair in pairs:
        people = [row for side in (pair.first, pair.second) if not side.is_earlier for row in teams[side.id]]
        share = f"{100 * pair.score:.0f}"
        with_earlier = _("{share} %, with {name}", share=share, name=pair.second.name)
        yield people, with_earlier if pair.second.is_earlier else f"{share} %"
