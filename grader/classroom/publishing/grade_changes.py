"""Whose grades moved since the last finished run, and why."""

import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path

from grader.classroom.grading.cache import STATE
from grader.classroom.publishing.gradebook import GradebookRow, written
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


def save_grades(out: Path, everyone: Sequence[GradebookRow]) -> None:
    grades = {each.person.id: [each.score, each.record and dataclasses.asdict(each.record.inputs)] for each in everyone}
    write_whole(out / LAST_RUN, json.dumps({"grades": grades}).encode())


def moved(out: Path, everyone: Sequence[GradebookRow]) -> Iterator[tuple[GradebookRow, str]]:
    grades = json.loads((out / LAST_RUN).read_bytes())["grades"] if (out / LAST_RUN).exists() else {}
    for each in everyone if grades else ():
        before, inputs = grades.get(each.person.id, (None, None))
        if before != each.score:
            now = dataclasses.asdict(each.record.inputs) if each.record else None
            old, new = (written(score) or _("blank") for score in (before, each.score))
            yield each, _("{old} → {new}: {why}", old=old, new=new, why=_why(inputs, now))


def _why(before: Mapping[str, str] | None, now: Mapping[str, str] | None) -> str:
    if not (before and now):
        return _("a new hand-in") if now else _("the hand-in is gone") if before else _("an override")
    causes = [words for name, words in CAUSES.items() if before[name] != now[name]]
    if not causes:
        return _("an override, or a second attempt at grading")
    return _(
        "a change in {causes}",
        causes=reduce(lambda one, other: _("{one}, and in {other}", one=one, other=other), causes),
    )
