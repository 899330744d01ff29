"""Whose grades moved since the last finished run, and why."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.classroom.cache import STATE
from grader.classroom.gradebook import GradebookRow, written
from grader.reports.output import write_whole

LAST_RUN = f"{STATE}/run.json"
CAUSES = {
    "handin": "the hand-in, or the file to use",
    "course": "the checks or the reference",
    "grader": "the grader or its libraries",
    "points": "the rubric",
    "by_hand": "the marks sheet or the lateness",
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
            if inputs and now:
                causes = [words for name, words in CAUSES.items() if inputs[name] != now[name]]
                why = f"a change in {' and '.join(causes)}" if causes else "an override, or a second attempt at grading"
            else:
                why = "a new hand-in" if now else "the hand-in is gone" if inputs else "an override"
            yield each, f"{written(before) or 'blank'} → {written(each.score) or 'blank'}: {why}"
