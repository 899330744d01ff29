"""A handout, seen from inside: the student's files, and the small course that is hidden among them."""

import contextlib
import dataclasses
import json
import sys
import tempfile
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from grader.course.course import Course
from grader.errors import GraderError
from grader.grading.context import Context, preload_for
from grader.grading.memory import Memory
from grader.grading.pipeline import grade
from grader.grading.schedule import threads_for_one_handin
from grader.reports.output import OutputFolder
from grader.reports.progress import after_a_while
from grader.results import Result
from grader.running.answer_key import AnswerKey
from grader.running.inputs import InputSource
from grader.sandbox.launchers import ForkServer, Spawner
from grader.scoring.score import verdicts_of
from grader.selfcheck.recording import PUBLIC_SEED, RecordedCache
from grader.submission import listing
from grader.submission.files import read_files
from grader.text import Language, Translator, _

INSIDE = ".selfcheck"
"""Its name starts with a dot, so that grading passes over it when the whole folder is handed in."""
MANIFEST, KEY = "manifest.json", "key.zip"
REPORT_FOLDER = "selfcheck-report"


class Handout:
    def __init__(self, folder: Path, language: Language | None = None) -> None:
        self.folder = folder
        self._manifest = json.loads((folder / INSIDE / MANIFEST).read_bytes())
        course = Course(folder / INSIDE / "course")
        self.loaded = course.load(self._manifest["assignment"])
        self.rubric = course.rubric(course.rubric_path(self.loaded.id))
        self.translate = Translator(language or self.rubric.language, self.loaded.catalogues)
        self.archive = folder / f"handin-{self.loaded.id}.zip"

    @property
    def check_names(self) -> list[str]:
        hidden, checks = self.loaded.hidden_checks(self.rubric), self.loaded.assignment.checks.values()
        visible = (check for check in checks if check.unit.id in self.rubric.units and check not in hidden)
        return [check.name for check in visible if check.kind != "advice" and self.rubric.runs(check)]

    def check(self, units: Collection[str] = (), path: Path | None = None) -> Result:
        """Grade the folder, or another form of the same work."""
        with self.opened() as context:
            return self.graded(context, units, path)

    @contextlib.contextmanager
    def opened(self) -> Iterator[Context]:
        key = AnswerKey(InputSource(PUBLIC_SEED), self.loaded.variants, RecordedCache(self.folder / INSIDE / KEY))
        preload = preload_for(self.loaded, self.rubric)
        with ForkServer([], preload, guards=()) if sys.platform == "linux" else Spawner() as launcher:
            yield Context(self.loaded, self.rubric, key, launcher, self.translate, skips_hidden=True)

    def graded(
        self, context: Context, units: Collection[str], path: Path | None = None, memory: Memory | None = None
    ) -> Result:
        files = read_files(path or self.folder, without=self.archive.name)
        # Its own report is written again at each check, and is no change to the work.
        files = dataclasses.replace(
            files, data={name: each for name, each in files.data.items() if not name.startswith(f"{REPORT_FOLDER}/")}
        )
        name = self.translate(_("Self-check"))
        with after_a_while() as progress:
            settings: dict[str, Any] = {"only": units or None, "memory": memory, "progress": progress}
            result = grade(context, files, name, threads=threads_for_one_handin(), **settings)
        return dataclasses.replace(result, uncovered=round(self._manifest["points"] - result.max_score, 2))

    def pack(self, checked: Result) -> Path:
        """Zip the work, leaving out what the handout brought for reading and checking."""
        with tempfile.TemporaryDirectory() as scratch:
            draft = Path(scratch, self.archive.name)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                for entry in self._work():
                    with entry.open() as content:
                        archive.writestr(entry.name, content.read())
            if _statuses(self.check(path=draft)) != _statuses(checked):
                raise GraderError(
                    _(
                        "The zip does not grade as the folder does, so it was not kept. "
                        "Is some of your code outside the folder, or in `data`?"
                    )
                )
            OutputFolder(self.folder).write(self.archive.name, draft.read_bytes())
        return self.archive

    def _work(self) -> Iterator[listing.Item]:
        left_out = {*self._manifest["not_work"], REPORT_FOLDER, self.archive.name}
        for entry in listing.folder_entries(self.folder):
            if entry.kind == "file" and entry.name.partition("/")[0] not in left_out:
                yield entry


def _statuses(result: Result) -> dict[str, str]:
    return {name: verdict.status for name, verdict in verdicts_of(result).items()}
