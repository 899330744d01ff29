"""Grades one hand-in again, for a file or a name that was chosen after the batch."""

from dataclasses import replace
from pathlib import Path

from grader.classroom.grading.cache import CachedGrader
from grader.classroom.options import BatchOptions
from grader.classroom.plan import read_entries
from grader.classroom.publishing.gradebook import Gradebook, Marked
from grader.classroom.store.graded import Record
from grader.course.course import BUNDLED, find_course
from grader.errors import GraderError
from grader.places.choosing import open_place
from grader.reports.output import OutputFolder


def regrade(book: Gradebook, out: Path, course: Path | None, trust: bool) -> None:
    """Saves the class with each hand-in graded as was chosen.

    Code runs only if the batch did not foresee the choice. It runs unconfined only if the batch's did, and on `trust`.
    """
    handins, problem = {}, None
    for marked in book.awaiting_their_choices:
        try:
            foreseen = marked.handin.alternatives(out).get(marked.decided.choices)
            record = foreseen or _run_again(book, marked, out, course, trust and book.graded.was_trusted)
            handins[marked.handin.id] = replace(marked.handin, record=record)
        except (GraderError, OSError) as error:
            problem = error
    if handins:
        replace(book.graded, handins=book.graded.handins | handins).save(out)
    if problem:
        raise GraderError(f"A chosen file or name cannot be graded here, so run `grader batch` again. {problem}")


def _run_again(book: Gradebook, marked: Marked, out: Path, named_course: Path | None, trust: bool) -> Record:
    register, handin = book.decisions.register, marked.handin
    course, options = find_course(named_course or Path(register.course or BUNDLED)), BatchOptions.of(register, out)
    entries = read_entries(course, replace(options, rosters=()), register)
    entry = next((each for each in entries if each.id == handin.id and each.version == handin.record.version), None)
    loaded = course.load(book.rubric.assignment).under(book.rubric)
    if entry is None or loaded.stamp != handin.record.inputs.course:
        raise GraderError("The download or the course has changed since the batch.")
    settings = {"language": book.graded.language, "trust": trust, "private": options.private}
    with open_place(loaded, book.rubric, **settings) as place:  # type: ignore[arg-type]
        grader = CachedGrader(place.context, OutputFolder(out), book.decisions, place.run, trust)
        return grader.grade(entry, handin.folder)[0]
