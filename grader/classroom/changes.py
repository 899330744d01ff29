"""Whose grades moved since the last finished run, and why."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from grader.classroom.records import STATE
from grader.classroom.standings import Standing, written
from grader.reports.files import write_whole

CAUSES = {
    "handin": "the hand-in, or the file to use",
    "course": "the checks or the reference",
    "grader": "the grader or its libraries",
    "points": "the rubric",
    "by_hand": "the marks sheet or the lateness",
}


def last_run(out: Path) -> dict[str, Any]:
    path = out / STATE / "run.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def save_run(out: Path, everyone: Sequence[Standing], **settings: Any) -> None:
    grades = {each.person.id: [each.score, each.record and dataclasses.asdict(each.record.inputs)] for each in everyone}
    write_whole(out / STATE / "run.json", json.dumps({"grades": grades, **settings}).encode())


def moved(earlier: dict[str, Any], everyone: Sequence[Standing]) -> Iterator[tuple[Standing, str]]:
    grades = earlier.get("grades", {})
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
