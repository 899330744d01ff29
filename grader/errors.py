"""Errors that end a command with a message instead of a traceback."""

import traceback
from pathlib import Path

COURSE_FOLDERS = ("assignments", "reference", "rubrics")
HOW_TO_ADD_A_LIBRARY = (
    "Install it beside the grader, since the sandbox cannot read PYTHONPATH. "
    "For a container, list it in the course's requirements.txt."
)


class GraderError(Exception):
    """Something that the person running the command can put right."""


class AuthoringError(GraderError):
    """A fault in a course: its checks, reference, variants or rubric."""


class RefusedError(GraderError):
    """A hand-in that cannot be read safely, or holds nothing to grade."""


class NeedsTorchError(GraderError):
    """The assignment cannot be graded without PyTorch, which is not installed."""


class UnconfinableError(GraderError):
    """This machine has no sandbox that holds."""


def with_advice(error: str) -> str:
    """For an exception in the instructor's own code."""
    return f"{error}. {HOW_TO_ADD_A_LIBRARY}" if "ModuleNotFoundError" in error else error


def blame(error: BaseException, course: Path) -> str:
    """An exception, with the last line of the course's own that it went through."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    places += [(error.filename or "", error.lineno)] if isinstance(error, SyntaxError) else []
    ours = [place for place in places if any(Path(place[0]).is_relative_to(course / f) for f in COURSE_FOLDERS)]
    file, line = (ours or places)[-1]
    return f"{file}:{line}: {type(error).__name__}: {error}"
