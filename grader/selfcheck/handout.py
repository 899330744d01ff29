"""A handout, seen from inside: the student's files, and the small course that is hidden among them."""

import dataclasses
import json
import sys
import tempfile
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

from grader.course.course import Course
from grader.errors import GraderError
from grader.grading.exam import Exam, preload_for
from grader.grading.grade import grade
from grader.grading.scoring import verdicts_of
from grader.reports.output import OutputFolder
from grader.results import Result
from grader.sandbox.launchers import ForkServer, Spawner
from grader.selfcheck.recording import RecordedKey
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
        self.material = course.material(self._manifest["assignment"])
        self.rubric = course.rubric(course.rubric_path(self.material.id))
        for unit in self.material.assignment.units.values():
            unit.checks[:] = [check for check in unit.checks if not self.rubric.hides(check)]
        self.translate = Translator(language or self.rubric.language, self.material.catalogues)
        self.archive = folder / f"handin-{self.material.id}.zip"

    @property
    def check_names(self) -> list[str]:
        checks = self.material.assignment.checks
        return [name for name, check in checks.items() if check.unit.id in self.rubric.units and check.kind != "advice"]

    def check(self, units: Collection[str] = (), path: Path | None = None) -> Result:
        """Grade the folder, or another form of the same work."""
        files = read_files(path or self.folder, without=self.archive.name)
        key = RecordedKey(self.folder / INSIDE / KEY, self.material.variants)
        preload = preload_for(self.material)
        with ForkServer([], preload, guards=()) if sys.platform == "linux" else Spawner() as launcher:
            exam = Exam(self.material, self.rubric, key, launcher, self.translate)
            result = grade(exam, files, self.translate(_("Self-check")), only=units or None)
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

    def _work(self) -> Iterator[listing.Entry]:
        left_out = {*self._manifest["not_work"], REPORT_FOLDER, self.archive.name}
        for entry in listing.folder_entries(self.folder):
            if entry.kind == "file" and entry.name.partition("/")[0] not in left_out:
                yield entry


def _statuses(result: Result) -> dict[str, str]:
    return {name: verdict.status for name, verdict in verdicts_of(result).items()}
