"""Gradescope: the zip that an instructor uploads, and what it runs in each submission's container."""

import json
import sys
import zipfile
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

from grader.course.course import Course, LoadedAssignment
from grader.errors import GraderError
from grader.grading.context import open_context
from grader.grading.pipeline import grade
from grader.packaging import engine_files, requirements
from grader.reports.output import OutputFolder, write_whole
from grader.results import CheckResult, Result, UnitResult
from grader.rubric import Rubric
from grader.scoring.score import ByHand, score
from grader.submission.handin import open_handin
from grader.text import Language, Translator, _

MEMORY_MB = 384
"""What is left for student code of a container's 768 MB."""
SCRIPTS = Path(__file__).with_name("container")


def export(loaded: LoadedAssignment, rubric: Path, language: Language | None, path: Path) -> None:
    """The zip holds the solutions: it is for Gradescope, never for students."""
    rules = loaded.course.rubric(rubric)
    if rules.data:
        raise GraderError(f"{rubric} names a folder under `data`, which Gradescope will not have. Take that key out.")
    root, paths = loaded.course.root, loaded.public_files + loaded.private_files
    files = {
        **{script.name: script.read_bytes() for script in SCRIPTS.iterdir()},
        **dict(engine_files(without={"authoring", "cli", "desk", "importing", "places", "selfcheck"})),
        **{f"course/{file.relative_to(root).as_posix()}": file.read_bytes() for file in paths},
        "course/rubrics/rubric.yaml": rubric.read_bytes(),
        "language": (language or "").encode(),
        "requirements.txt": requirements(
            extras={"science", *(["torch"] if "torch" in loaded.libraries(rules) else [])}
        ).encode(),
    }
    with OutputFolder(path.parent).writing(path.name) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = (0o100755 if (SCRIPTS / name).exists() else 0o100644) << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)


def run(root: Path) -> bool:
    """Whether the submission got its final grade. Valid results are written either way."""
    private = [root / name for name in ("source", "submission", "results", "submission_metadata.json")]
    (root / "results").mkdir(exist_ok=True)
    for path in private:
        path.chmod(0o700)
    language: Any = (root / "source/language").read_text("ascii") or None
    try:
        results = as_results(_graded(root, private, language))
    except GraderError as error:
        results = _held({"output": str(error), "tests": []}, 0, language or "en")
    write_whole(root / "results/results.json", json.dumps(results, indent=1).encode())
    return "extra_data" not in results


def _graded(root: Path, private: list[Path], language: Language | None) -> Result:
    course = Course(root / "source/course")
    rubric = _for_a_container(course.rubric(course.root / "rubrics/rubric.yaml"))
    loaded = course.load(rubric.assignment)
    about = json.loads((root / "submission_metadata.json").read_bytes())
    with open_context(loaded, rubric, language=language, private=private, disposable=True) as context:
        result = grade(context, open_handin(root / "submission").files, str(about["id"]))
    for flag in result.flags:
        print(f"{flag.reason}: {flag.detail}")  # only instructors see this
    late = ByHand(days_late=days_late(about))
    return context.translate(score(result, loaded.assignment, rubric, by_hand=late))


def days_late(about: dict[str, Any]) -> Fraction:
    """An extension shows only in a user's own due date. A team has the latest of its members'."""
    common = about["assignment"].get("due_date") or about["created_at"]
    own = [(user.get("assignment") or {}).get("due_date") or common for user in about.get("users", [])]
    delay = datetime.fromisoformat(about["created_at"]) - max(map(datetime.fromisoformat, own or [common]))
    return Fraction(max(int(delay.total_seconds()), 0), 86400)


def _for_a_container(rubric: Rubric) -> Rubric:
    """Written questions are marked in Gradescope itself. Students read its results before the deadline."""
    limits = rubric.limits.model_copy(update={"memory_mb": min(rubric.limits.memory_mb, MEMORY_MB)})
    return rubric.model_copy(update={"limits": limits, "manual": {}, "show_fixes": False})


def as_results(result: Result) -> dict[str, Any]:
    waiting = (check.message for unit in result.units for check in unit.checks if check.score is None)
    remarks = dict.fromkeys([*waiting, *(each.reason for each in result.adjustments), *result.notes])
    results = {
        "score": result.score,
        "output": "\n".join(remarks),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": [
            _test(unit, check) | {"number": f"{major}.{minor}"}
            for major, unit in enumerate(result.units, start=1)
            for minor, check in enumerate(unit.checks, start=1)
        ],
    }
    so_far = result.earned + sum(each.points or 0 for each in result.adjustments)
    return _held(results, so_far, result.language) if result.score is None else results


def _held(results: dict[str, Any], so_far: float, language: Language) -> dict[str, Any]:
    """Gradescope needs a score, so it gets the points so far. While a test is hidden, it shows the student no total."""
    notice = Translator(language)(_("This is not your final grade. The instructor has to look at your work first."))
    flag = {"name": "Held: set this grade by hand", "status": "failed", "visibility": "hidden"}
    held = {"score": round(so_far, 2), "output": f"{notice}\n{results['output']}", "tests": [flag, *results["tests"]]}
    return results | held | {"output_format": "text", "extra_data": {"held": True}}


def _test(unit: UnitResult, check: CheckResult) -> dict[str, Any]:
    place = check.evidence.location
    lines = (
        check.message,
        f"{place.label}: {place.code}" if place else "",
        check.hint,
        check.advice,
        check.score_reason,
    )
    status = "passed" if check.status == "passed" or check.kind == "advice" else "failed"
    verdict = {"score": check.score, "max_score": check.max_score, "status": status}
    return {
        "name": f"{unit.title} – {check.title}",
        **({} if check.score is None else verdict),  # what is undecided has not failed
        "output": "\n".join(filter(None, lines)),
        "output_format": "text",
        "visibility": "after_published" if check.hidden else "visible",
    }


if __name__ == "__main__":
    sys.exit(not run(Path.cwd()))
