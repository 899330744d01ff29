"""Grades one hand-in of a batch, doing again only what its changes call for."""

import hashlib
import json
import re
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from grader.classroom.intake.download import Entry
from grader.classroom.similarity.profile import profile_of
from grader.classroom.store.changes import RowKey
from grader.classroom.store.database import STATE
from grader.classroom.store.decisions import Decisions
from grader.classroom.store.graded import Choices, Inputs, Record, records_in
from grader.classroom.store.register import Version, digest
from grader.classroom.written.answers import Finder
from grader.classroom.written.kept import keep, readable
from grader.classroom.written.store import save_answers, write_documents
from grader.grading.context import Context
from grader.packaging import engine_files
from grader.places.handins import Request, refused
from grader.reports.output import OutputFolder
from grader.results import Result
from grader.scoring.score import score_checks
from grader.submission.files import Files

NO_RUN_NEEDED = {
    **dict.fromkeys(("credit", "slip_credit", "caps", "manual", "late", "language"), True),
    "units": {"__all__": {"points": True, "checks": {"__all__": {"weight"}}}},
}
"""The parts of a rubric that only turn verdicts into points."""
MOST_ALTERNATIVES = 8


def folder_names(entries: Iterable[Entry]) -> dict[str, str]:
    """The id itself where any file system can hold it, and tell it from the others."""
    entries, names = list(entries), {}
    uses = Counter(entry.id.casefold() for entry in entries)
    for entry in entries:
        safe = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.|[. ]$', "_", entry.id)[:60]
        is_kept = safe and safe == entry.id and uses[entry.id.casefold()] == 1
        names[entry.id] = safe if is_kept else f"{safe}-{digest(entry.id)[:8]}"
    return names


class CachedGrader:
    def __init__(
        self, context: Context, out: OutputFolder, decisions: Decisions, run: Callable[[Request], Result], trust: bool
    ) -> None:
        """`run` grades one hand-in, here or elsewhere. Without `trust`, nothing that ran unconfined is used again."""
        self._context, self._out, self._decisions, self._run, self._trust = context, out, decisions, run, trust
        rules = context.rubric.model_dump(mode="json", exclude=NO_RUN_NEEDED, exclude_none=True)  # type: ignore[arg-type]
        for unit in rules["units"].values():
            unit["checks"] = {name: settings for name, settings in unit["checks"].items() if settings}
        self._shared = (
            context.loaded.stamp,
            digest(list(engine_files()), context.versions),
            digest(json.dumps(rules, sort_keys=True), context.translate.language),
            digest(context.rubric.model_dump_json()),
        )

    def grade(self, entry: Entry, folder: str) -> tuple[Record, bool]:
        """The record, and whether student code had to run.

        Where a person must choose a file or a name, each choice is graded too, to show them what it earns.
        """
        files, refusal, version = entry.examine()
        weights = [hashlib.sha256(content).digest() for content in files.weights.values()]
        inputs = Inputs(digest(version, files.folders, refusal, *weights), *self._shared)
        stored = [each for each in records_in(self._out.path, folder) if self._has_the_verdicts(each, inputs)]
        runs = []

        def record_for(choices: Choices) -> Record:
            earlier = [each for each in stored if each.choices == choices]
            if current := next((each for each in earlier if each.inputs == inputs), None):
                return current
            if earlier:
                verdicts = earlier[0].read_checked(self._out.path).result
            elif refusal is not None:
                verdicts = refused(self._context, entry.id, refusal)
            else:
                runs.append(choices)
                verdicts = self._run(Request(entry.id, files, choices.use, dict(choices.names)))
            return self._saved(folder, files, verdicts, inputs, choices, version)

        record = record_for(self._decisions.choices(RowKey(entry.id), version, files.code))
        offered = [record.choices.answering(flag, choice) for flag in record.flags for choice in flag.choices]
        for choices in list(dict.fromkeys(offered))[:MOST_ALTERNATIVES]:
            record_for(choices)
        return record, bool(runs)

    def _has_the_verdicts(self, record: Record, inputs: Inputs) -> bool:
        may_mend_itself = any(flag.reason in ("fault", "library") for flag in record.flags)
        is_current = record.inputs._replace(points="") == inputs._replace(points="")
        return is_current and not may_mend_itself and (record.confined or self._trust)

    def _saved(
        self, folder: str, files: Files, verdicts: Result, inputs: Inputs, choices: Choices, version: Version
    ) -> Record:
        """With what a marker reads, and what copies are told by."""
        context, work = self._context, readable(files)
        state = f"{STATE}/students/{folder}/{time.time_ns()}"
        finder = Finder(work, context.rubric, context.translate, files.uncopied)
        keep(work, self._out.path / state)
        answers = write_documents(finder.answers(), folder, work, context.translate, self._out)
        save_answers(answers, self._out.path / state)
        profile_of(context, files, [each.prose for each in answers.values()], verdicts).save(self._out.path / state)
        checked = score_checks(verdicts, context.loaded.assignment, context.rubric)
        checked = replace(checked, result=context.translate(checked.result))
        record = Record.of(state, inputs, choices, version, checked, work, answers)
        record.save(checked, self._out.path)
        return record


def discard_old_records(out: Path, folder: str, record: Record) -> None:
    """Call it once the class no longer refers to them. The latest for each other choice stays."""
    latest = {}
    for each in (*records_in(out, folder), record):
        if each.inputs == record.inputs and (each.confined or not record.confined):
            latest[each.choices] = out / each.state
    for path in set((out / STATE / "students" / folder).iterdir()) - set(latest.values()):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
