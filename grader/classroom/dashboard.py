"""The instructor's pages: the class at a glance, and its written answers."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from grader.classroom.gradebook import GradebookRow
from grader.classroom.holds import Hold
from grader.classroom.marks import CONFIRM, RowKey
from grader.grading.context import Context
from grader.reports.page import environment
from grader.results import UNDECIDED, Flag

BINS = 10
FLAGS = {
    "fault": ("The grader failed", "Mend the cause and run again. These grades are blank."),
    "refused": ("Hand-ins that could not be read", "Repack the hand-in, or give an override in the marks sheet."),
    "ambiguous": ("Several files could be the answer", "Name the file in the marks sheet, under `use`."),
    "library": ("A library is missing here", "If it is not a typo or a forgotten file, install it and run again."),
    "doubt": (
        "The cause may be the grader's",
        "Read the code. Accept a name under `names` in the rubric, or give an override in the marks sheet.",
    ),
    "sandbox": ("Blocked attempts on the sandbox", "They were stopped. Some are innocent, such as a download."),
    "timeout": ("Timeouts", "The checks that ran out of time earned nothing."),
}
HOLDS = {
    Hold.CHANGED: (
        "Changed after it was marked",
        f"Look again. Change the marks, or keep them by typing something new, such as the date, under `{CONFIRM}`.",
    ),
    Hold.RIVALS: ("A team handed in different work", f"Type yes under `{CONFIRM}`, for the one hand-in that counts."),
    Hold.DRAFT: ("Left as a draft", f"Type yes under `{CONFIRM}` to let it count, or give an override."),
}


@dataclass(frozen=True)
class Concern:
    title: str
    advice: str
    items: list[tuple[list[GradebookRow], str]]

    @property
    def count(self) -> int:
        return len({id(each) for people, _detail in self.items for each in people}) or len(self.items)


def concerns(everyone: Sequence[GradebookRow], with_roster: bool, unused_rows: Sequence[RowKey] = ()) -> list[Concern]:
    handins = _handins(everyone)
    found = [
        Concern(*words, [([each], flag.detail) for each in handins for flag in _flags(each) if flag.reason == reason])
        for reason, words in FLAGS.items()
    ]
    for hold, words in HOLDS.items():
        found.append(Concern(*words, [([each], _row_of(each)) for each in everyone if each.hold is hold]))
    unused: list[tuple[list[GradebookRow], str]] = [([], f"`{row}`") for row in unused_rows]
    advice = (
        "Their hand-ins have left the download, or do not count. To give such a student a grade, write `member ID`."
    )
    found.append(Concern("Rows of the marks sheet that are not used", advice, unused))
    twins = Concern("Identical but for names and comments", "A reason to look, not a proof.", list(_twins(handins)))
    waiting = [each for each in handins if each.status == "pending" and not (_flags(each) or each.hold)]
    groups = {
        ("Awaiting a mark", "Type the missing marks, or the days late, in the marks sheet."): waiting,
        ("Not on the roster", "They are graded, but are in no platform's sheet."): [
            each for each in handins if with_roster and not each.person.is_listed
        ],
        ("Nothing handed in", "Their grades are blank."): [each for each in everyone if each.status == "no hand-in"],
    }
    found += [twins, *(Concern(*words, [(people, "")] if people else []) for words, people in groups.items())]
    return [concern for concern in found if concern.items]


def render_index(context: Context, everyone: Sequence[GradebookRow], attention: list[Concern], **extras: Any) -> str:
    scores, total = [each.score for each in everyone if each.score is not None], float(context.rubric.total)
    counts = Counter(min(int(round(score / total * BINS, 6)), BINS - 1) for score in scores)
    return _page(
        "index.html",
        context,
        everyone=everyone,
        concerns=attention,
        total=total,
        scores=scores,
        median=statistics.median(scores) if scores else None,
        bins=[(total * n / BINS, total * (n + 1) / BINS, counts[n]) for n in range(BINS)],
        rates=list(_pass_rates(context, _handins(everyone))),
        mistakes=_mistakes(_handins(everyone)),
        **extras,
    )


def render_answers(context: Context, everyone: Sequence[GradebookRow]) -> str:
    return _page("answers.html", context, items=context.rubric.manual, handins=_handins(everyone))


def _page(name: str, context: Context, **values: Any) -> str:
    return environment("en").get_template(name).render(title=context.loaded.assignment.title, **values)


def _handins(everyone: Sequence[GradebookRow]) -> list[GradebookRow]:
    """One member of each team."""
    return list({each.folder: each for each in reversed(everyone) if each.record}.values())[::-1]


def _row_of(row: GradebookRow) -> str:
    entry = row.person.entry
    return f"hand-in `{entry.id}`" if entry else ""


def _flags(row: GradebookRow) -> tuple[Flag, ...]:
    return row.record.flags if row.record else ()


def _twins(handins: Sequence[GradebookRow]) -> Iterator[tuple[list[GradebookRow], str]]:
    alike = defaultdict(list)
    for each in handins:
        if each.record and each.record.likeness:
            alike[each.record.likeness].append(each)
    for group in alike.values():
        if len({each.person.team or each.folder for each in group}) > 1:
            yield group, ""


def _pass_rates(context: Context, handins: Sequence[GradebookRow]) -> Iterator[tuple[Any, list[tuple[Any, int, int]]]]:
    """For each check: how many passed, of those for whom it is decided."""
    tally = Counter(fault for each in handins if each.record for fault in each.record.faults.items())
    for unit in context.units:
        rates = []
        for check in unit.checks:
            decided = len(handins) - sum(tally[check.name, status] for status in UNDECIDED)
            failed = sum(
                count for (name, status), count in tally.items() if name == check.name and status not in UNDECIDED
            )
            rates.append((check, decided - failed, decided))
        yield unit, rates


def _mistakes(handins: Sequence[GradebookRow]) -> list[tuple[str, str, list[GradebookRow]]]:
    """Most common first, each with its most common hint."""
    made: dict[str, list[tuple[GradebookRow, str]]] = defaultdict(list)
    for each in handins:
        for name, hint in each.record.mistakes.items() if each.record else ():
            made[name].append((each, hint))
    ranked = sorted(made.items(), key=lambda item: (-len(item[1]), item[0]))
    return [
        (name, statistics.mode(hint for _each, hint in cases), [each for each, _hint in cases])
        for name, cases in ranked
    ]
