"""What needs the instructor."""

from collections.abc import Iterator
from dataclasses import dataclass

from grader.classroom.intake.sheets import written
from grader.classroom.publishing.gradebook import Gradebook, GradebookRow, Marked
from grader.classroom.publishing.holds import Hold
from grader.classroom.similarity.pairs import Similarity
from grader.classroom.store.changes import Cell, Kind, RowKey
from grader.results import Flag
from grader.text import _, joined

FLAGS = {
    "fault": (_("The grader failed"), _("Mend the cause and run again. These grades are blank.")),
    "refused": (_("Hand-ins whose code could not be read"), _("Repack the hand-in, or set the points of its units.")),
    "ambiguous": (_("Several files could be the answer"), _("Choose the file.")),
    "library": (
        _("A library is missing here"),
        _("Install it and run again. If it is a typo or a forgotten file, set the unit's points."),
    ),
    "doubt": (_("The cause may be the grader's"), _("Read the code. Accept its name, or set the unit's points.")),
    "sandbox": (_("Blocked attempts on the sandbox"), _("They were stopped. Some are innocent, such as a download.")),
    "timeout": (_("Timeouts"), _("The checks that ran out of time earned nothing.")),
}
ONLY_NEWS = ("sandbox", "timeout")
"""The other flags hold a grade, and go away once it is settled."""
HOLDS = {
    Hold.LOST: (_("desk.sqlite was replaced, and lacks some marks"), _("Put them back, on the desk's first page.")),
    Hold.CONFLICT: (
        _("The marks sheet and the desk disagree"),
        _("Say at the desk which counts, or change the sheet."),
    ),
    Hold.CHANGED: (_("Changed after it was marked"), _("Look again. Change the marks, or confirm the hand-in.")),
    Hold.UNSCALED: (
        _("The points changed after it was marked"),
        _("Rescale the marks or keep them, on the desk's first page, or give them again."),
    ),
    Hold.CHOICE: (_("A chosen file or name is not graded yet"), _("If the desk cannot grade it, run the batch again.")),
    Hold.RIVALS: (_("A team handed in different work"), _("Confirm the one hand-in that counts.")),
    Hold.DRAFT: (_("Left as a draft"), _("Confirm it to let it count, or set its grade.")),
}
ALIKE, UNMARKED = _("Pairs that are much alike"), _("Awaiting a mark")
DOUBTED = _("The reference or the statement may be at fault")

Items = list[tuple[list[GradebookRow], str]]


@dataclass(frozen=True)
class Concern:
    title: str
    advice: str
    items: Items

    @property
    def count(self) -> int:
        """Of people, unless it is about pairs or rows."""
        people = {row.person.id for rows, _detail in self.items for row in rows}
        return len(people) if people and self.title != ALIKE else len(self.items)


def concerns(book: Gradebook, similarity: Similarity) -> list[Concern]:
    flags = [(rows, flag) for marked, rows in book.teams for flag in open_flags(book, marked)]
    found = [
        Concern(*words, [(rows, flag.detail) for rows, flag in flags if flag.reason == reason])
        for reason, words in FLAGS.items()
    ]
    for hold, words in HOLDS.items():
        found.append(Concern(*words, [([row], _why_held(book, row)) for row in book.rows if row.hold is hold]))
    advice = _("Several hand-ins agree against the reference. Mend it, or settle their group at the desk.")
    found.append(Concern(DOUBTED, advice, list(_agreeing_against_the_reference(book))))
    found.append(Concern(ALIKE, _("A reason to look, not a proof."), list(_alike(book, similarity))))
    return [concern for concern in (*found, *_about_points(book), *_about_people(book)) if concern.items]


def open_flags(book: Gradebook, marked: Marked) -> list[Flag]:
    is_settled = marked.total.exact is not None or None not in map(marked.total.scores.get, book.rubric.units)
    return [flag for flag in marked.handin.record.flags if flag.reason in ONLY_NEWS or not is_settled]


def conflict_in_words(book: Gradebook, cell: Cell) -> str:
    desk, sheet = map(book.decisions.in_words, cell.twins)
    name = cell.item or cell.kind.value
    return _("`{name}` is {sheet} in the sheet, and {desk} at the desk.", name=name, sheet=sheet, desk=desk)


def _about_points(book: Gradebook) -> Iterator[Concern]:
    unmarked, undated, penalised = [], [], Items()
    for marked, rows in book.teams:
        waiting = [row for row in rows if row.exact is None]
        if None in map(marked.total.scores.get, book.rubric.manual) and not marked.decided.unscaled:
            unmarked += waiting
        if book.rubric.late and marked.by_hand.days_late is None:
            undated += waiting
        for each in marked.total.adjustments if marked.by_hand.override is None else ():
            if each.points:
                penalised.append((rows, joined([each.reason, f"(−{written(-each.points)})"])))
    yield Concern(UNMARKED, _("Mark them at the desk, or in the marks sheet."), _together(unmarked))
    yield Concern(_("Late, by an unknown time"), _("Give the number of days."), _together(undated))
    yield Concern(_("Late penalties"), _("They are in the grades. An extension lifts one."), penalised)
    advice = _("They are final, and stay as they are. Set them again if they should follow.")
    yield Concern(_("Grades that were set when the total was another"), advice, _together(_of_another_total(book)))


def _about_people(book: Gradebook) -> Iterator[Concern]:
    log, counting = book.decisions.log, {marked.handin.id for marked, _rows in book.teams}
    typed_in = dict.fromkeys(cell.row for cell in log.cells if cell.in_sheet and log[cell] and not cell.row.is_member)
    advice = _(
        "Their hand-ins have left the download, or do not count. To give such a student a grade, write `member ID`."
    )
    unused: Items = [([], f"`{row.id}`") for row in typed_in if row.id not in counting]
    yield Concern(_("Rows of the marks sheet that are not used"), advice, unused)
    has_a_roster = any(row.person.is_listed for row in book.rows)
    strays = [row for row in book.rows if has_a_roster and not row.person.is_listed]
    yield Concern(_("Not on the roster"), _("They are graded, but are in no platform's sheet."), _together(strays))
    unnumbered = {key for key, each in book.graded.handins.items() if each.layout == "moodle" and not key.isdigit()}
    advice = _("Moodle takes no feedback for its default group. Their reports are in `reports.zip`.")
    yield Concern(
        _("Not in Moodle's feedback zip"), advice, _together([r for r in book.rows if r.person.upload in unnumbered])
    )
    absent = [row for row in book.rows if row.status == "no hand-in"]
    yield Concern(_("Nothing handed in"), _("Their grades are blank."), _together(absent))


def _together(rows: list[GradebookRow]) -> Items:
    return [(rows, "")] if rows else []


def _of_another_total(book: Gradebook) -> list[GradebookRow]:
    log, total = book.decisions.log, book.rubric.total
    overrides = (cell for cell in log.cells if cell.kind is Kind.OVERRIDE and log[cell].points)
    outdated = {cell.row for cell in overrides if log[cell].out_of != total}
    return [
        row
        for row in book.rows
        if RowKey(row.person.id, is_member=True) in outdated
        or (row.marked and RowKey(row.marked.handin.id) in outdated)
    ]


def _why_held(book: Gradebook, row: GradebookRow) -> str:
    conflicts = [*(row.marked.decided.conflicts if row.marked else ()), *row.own.conflicts]
    if conflicts:
        return joined(conflict_in_words(book, cell) for cell in conflicts)
    handin = (
        [_("hand-in `{id}`", id=row.marked.handin.id)] if row.marked and row.marked.handin.id != row.person.id else []
    )
    return joined([row.person.team, *handin] if row.person.team else handin, ", ")


def _agreeing_against_the_reference(book: Gradebook) -> Iterator[tuple[list[GradebookRow], str]]:
    teams = {marked.handin.id: rows for marked, rows in book.teams}
    for group in (each for each in book.groups.ranked if each.doubts_the_reference):
        yield [row for handin in group.members for row in teams.get(handin.id, ())], f"`{group.unit}`"


def _alike(book: Gradebook, similarity: Similarity) -> Iterator[tuple[list[GradebookRow], str]]:
    uploaders: dict[str, list[GradebookRow]] = {}
    for row in book.rows:
        uploaders.setdefault(row.person.upload, []).append(row)
    for pair in (each for each in similarity.suspects if not book.decisions.log[each.cell]):
        people = [row for side in (pair.first, pair.second) for row in uploaders.get(side.id, ())]
        share = f"{100 * pair.score:.0f}"
        with_earlier = _("{share} %, with {name}", share=share, name=pair.second.name)
        yield people, with_earlier if pair.second.is_earlier else f"{share} %"
