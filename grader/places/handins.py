"""The one job of a batch that runs student code. It is the same in every place."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.errors import RefusedError, blame
from grader.grading.context import Context
from grader.grading.pipeline import grade, ungraded
from grader.results import Flag, Result
from grader.submission.files import Files
from grader.text import _


@dataclass(frozen=True)
class Request:
    student: str
    files: Files
    use: tuple[str, ...]
    names: Mapping[str, str]


def run_handin(context: Context, request: Request) -> Result:
    try:
        return grade(context, request.files, request.student, use=request.use, names=request.names)
    except RefusedError as error:
        return refused(context, request.student, error.args[0])
    except Exception as error:  # one hand-in never stops the batch
        return failed(context, request.student, blame(error, context.loaded.course.root))


def refused(context: Context, student: str, why: str) -> Result:
    return ungraded(context, student, "pending", Flag("refused", why), why)


def failed(context: Context, student: str, detail: str) -> Result:
    message = _("The grader failed here. This says nothing about your work.")
    return ungraded(context, student, "not_graded", Flag("fault", detail), message)
