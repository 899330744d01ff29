"""Whose grades moved since they were last published, and why."""

import json
from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path

from grader.classroom.intake.sheets import written
from grader.classroom.publishing.gradebook import GradebookRow
from grader.classroom.store.database import STATE
from grader.classroom.store.register import digest
from grader.reports.output import write_whole
from grader.text import _

LAST_RUN = f"{STATE}/run.json"
CAUSES = {
    "handin": _("the hand-in, or the file to use"),
    "course": _("the checks or the reference"),
    "grader": _("the grader or its libraries"),
    "points": _("the rubric"),
    "by_hand": _("the marks or the lateness"),
}


def note_grades(out: Path, rows: Sequence[GradebookRow]) -> list[tuple[GradebookRow, str]]:
    """Returns those that moved since the last call, each with the reason."""
    earlier = json.loads((out / LAST_RUN).read_bytes())["grades"] if (out / LAST_RUN).exists() else {}
    grades, moved = {}, list[tuple[GradebookRow, str]]()
    for row in rows:
        before, inputs = earlier.get(row.person.id, (None, None))
        grades[row.person.id] = row.score, (now := _inputs(row))
        if earlier and before != row.score:
            old, new = (written(score) or _("blank") for score in (before, row.score))
            moved.append((row, _("{old} → {new}: {why}", old=old, new=new, why=_why(inputs, now))))
    write_whole(out / LAST_RUN, json.dumps({"grades": grades}).encode())
    return moved


def _inputs(row: GradebookRow) -> dict[str, str] | None:
    if row.marked is None:
        return None
    record = row.marked.handin.record
    return record.inputs._asdict() | {
        "handin": digest(record.inputs.handin, *record.choices),
        "by_hand": digest(row.by_hand),
    }


def _why(before: Mapping[str, str] | None, now: Mapping[str, str] | None) -> str:
    if not (before and now):
        return _("a new hand-in") if now else _("the hand-in is gone") if before else _("an override")
    causes = [words for name, words in CAUSES.items() if before.get(name, now[name]) != now[name]]
    if not causes:
        return _("a second attempt at grading")
    return _(
        "a change in {causes}",
        causes=reduce(lambda one, other: _("{one}, and in {other}", one=one, other=other), causes),
    )
