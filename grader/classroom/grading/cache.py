"""Grades one hand-in of a batch, doing again only what its changes call for."""

import dataclasses
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from grader.classroom.grading.running import Request, refused
from grader.classroom.intake.download import Entry
from grader.classroom.similarity.profile import profile_of
from grader.classroom.store.register import Version
from grader.classroom.written.answers import Finder
from grader.classroom.written.figures import Figure
from grader.classroom.written.kept import keep, readable
from grader.classroom.written.store import document_names, save_answers, write_documents
from grader.grading.context import Context
from grader.grading.score import ByHand, score_exactly, verdicts_of
from grader.packaging import engine_files
from grader.reports.files import REPORT_FILES, as_json, read_result, write_reports
from grader.reports.output import OutputFolder, write_whole
from grader.results import Flag, Result, Status
from grader.submission.files import Files

STATE = ".state"
NO_RUN_NEEDED = {
    **dict.fromkeys(("credit", "slip_credit", "caps", "manual", "late", "language"), True),
    "units": {"__all__": {"points": True, "checks": {"__all__": {"weight"}}}},
}
"""The parts of a rubric that only turn verdicts into points."""


@dataclass(frozen=True)
class Job:
    entry: Entry
    name: str
    """For the report's header."""
    folder: str
    by_hand: ByHand
    use: tuple[str, ...]
    names: Mapping[str, str]


@dataclass(frozen=True)
class Inputs:
    """Digests of everything that a grade depends on. The first four decide whether student code must run."""

    handin: str
    course: str
    grader: str
    rules: str
    points: str
    by_hand: str

    @property
    def of_verdicts(self) -> tuple[str, ...]:
        return dataclasses.astuple(self)[:4]


@dataclass(frozen=True)
class Record:
    """What the class's pages need of one hand-in. It is small, since all are held at once."""

    inputs: Inputs
    version: Version
    exact: Annotated[Fraction, PlainValidator(lambda text: Fraction(text)), PlainSerializer(str)] | None
    units: dict[str, float | None]
    faults: dict[str, Status]
    """The checks that did not pass."""
    mistakes: dict[str, str]
    """The hint of each diagnosis that cost points."""
    flags: tuple[Flag, ...]
    name: str
    figures: dict[str, Figure]


RECORD = TypeAdapter(Record)


def folder_names(entries: Iterable[Entry]) -> dict[str, str]:
    """The id itself where any file system can hold it, and tell it from the others."""
    entries, names = list(entries), {}
    uses = Counter(entry.id.casefold() for entry in entries)
    for entry in entries:
        safe = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.|[. ]$', "_", entry.id)[:60]
        is_kept = safe and safe == entry.id and uses[entry.id.casefold()] == 1
        names[entry.id] = safe if is_kept else f"{safe}-{digest(entry.id)[:8]}"
    return names


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class CachedGrader:
    def __init__(self, context: Context, out: OutputFolder, run: Callable[[Request], Result], trust: bool) -> None:
        """`run` grades one hand-in, here or elsewhere."""
        self._context, self._out, self._run = context, out, run
        rubric = context.rubric
        rules = rubric.model_dump(mode="json", exclude=NO_RUN_NEEDED, exclude_none=True)  # type: ignore[arg-type]
        for unit in rules["units"].values():
            unit["checks"] = {name: settings for name, settings in unit["checks"].items() if settings}
        self._shared = {
            "course": context.loaded.stamp,
            "grader": digest(list(engine_files()), context.versions, trust),
            "rules": digest(json.dumps(rules, sort_keys=True), context.translate.language),
            "points": digest(rubric.model_dump_json()),
        }

    def __call__(self, job: Job) -> tuple[Record, bool]:
        """The record, and whether student code had to run. It is written last, so a killed run can resume."""
        reports, state = f"students/{job.folder}/", self._out.path / STATE / "students" / job.folder
        files, refusal, version = job.entry.examine()
        weights = [hashlib.sha256(content).digest() for content in files.weights.values()]
        handin = digest(version, files.folders, refusal, job.use, sorted(job.names.items()), *weights)
        inputs = Inputs(handin=handin, by_hand=digest(job.by_hand, job.name), **self._shared)
        old = self._reusable(state, inputs)
        if old and old.inputs == inputs and all((self._out.path / reports / name).exists() for name in REPORT_FILES):
            return old, False
        (state / "record.json").unlink(missing_ok=True)
        if old:
            verdicts = read_result(state / "verdicts.json")
        else:
            request = Request(job.entry.id, files, job.use, job.names)
            verdicts = self._run(request) if refusal is None else refused(self._context, job.entry.id, refusal)
            write_whole(state / "verdicts.json", as_json(verdicts))
        context = self._context
        result, exact = score_exactly(verdicts, context.loaded.assignment, context.rubric, None, job.by_hand)
        result = context.translate(result)
        write_reports(dataclasses.replace(result, student=job.entry.id, name=job.name), self._out, reports)
        is_laid_out = old is not None and old.inputs.points == inputs.points
        figures = old.figures if old and is_laid_out else self._lay_out(job, files, verdicts, state)
        record = _record(job, inputs, version, result, exact, figures)
        write_whole(state / "record.json", RECORD.dump_json(record))
        return record, not old and refusal is None

    def _lay_out(self, job: Job, files: Files, verdicts: Result, state: Path) -> dict[str, Figure]:
        """Saves what a marker reads, and what copies are told by."""
        context, work = self._context, readable(files)
        answers = Finder(work, context.rubric, context.translate, files.uncopied).answers()
        keep(work, state)
        save_answers(answers, state)
        write_documents(document_names(answers, job.folder), work, context.translate, self._out)
        profile_of(context, files, [answer.prose for answer in answers.values()], verdicts).save(state)
        return {name: answer.figure for name, answer in answers.items() if answer.figure}

    def _reusable(self, state: Path, inputs: Inputs) -> Record | None:
        try:
            record = RECORD.validate_json((state / "record.json").read_bytes())
        except (OSError, ValueError):
            return None
        may_mend_itself = any(flag.reason in ("fault", "library") for flag in record.flags)
        is_current = record.inputs.of_verdicts == inputs.of_verdicts
        return record if is_current and not may_mend_itself and (state / "verdicts.json").exists() else None


def _record(
    job: Job, inputs: Inputs, version: Version, result: Result, exact: Fraction | None, figures: dict[str, Figure]
) -> Record:
    failed = {name: each for name, each in verdicts_of(result).items() if each.status != "passed"}
    mistakes = {each.diagnosis: each.hint for each in failed.values() if each.diagnosis}
    units = {unit.id: unit.score for unit in result.units}
    faults = {name: each.status for name, each in failed.items()}
    return Record(inputs, version, exact, units, faults, mistakes, result.flags, job.name, figures)
