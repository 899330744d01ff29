"""The verdicts on code that raised, hung or died."""

import ast
from pathlib import Path

from grader.checks.mistakes import FORBIDDEN_CALL
from grader.checks.verdicts import Verdict
from grader.errors import GraderError, blame
from grader.results import Evidence, Flag, Location, Status, located
from grader.running.definition import Definition
from grader.running.doubts import doubt_about
from grader.sandbox.child.forbidden import ForbiddenCall
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import TOO_MANY_WEIGHTS, Problem
from grader.sandbox.requests import Limits
from grader.submission.program import Place
from grader.submission.tree import Tree
from grader.text import _

NOT_WRITTEN = Verdict(
    "missing", _("This is not written yet: it raises `NotImplementedError`, or returns nothing, zeros or its input.")
)
IDLE_AT_TIMES = Verdict(
    "failed", _("For some inputs, it raises `NotImplementedError`, or returns nothing, zeros or its input.")
)


def is_unwritten(problem: Problem | None, definition: Definition) -> bool:
    """Whether it is the unit's own `NotImplementedError`, and not that of another unit's stub which it calls."""
    if not problem or problem.type != "NotImplementedError" or definition.source is None:
        return False
    is_raised_by_the_probe, last_line = not problem.origin, definition.source.text.rpartition("\n")[2]
    return is_raised_by_the_probe or definition.contains(problem.place) or problem.type in last_line


def grader_fault(error: Exception, course: Path) -> Verdict:
    """Whatever it is, it must not become the student's zero."""
    detail = str(error) if isinstance(error, GraderError) else blame(error, course)
    message = _("The grader failed here. This says nothing about your work.")
    return Verdict("not_graded", message, flag=Flag("fault", detail))


def raised(problem: Problem, definition: Definition, limits: Limits) -> Verdict:
    """It is held if the cause may be ours. An exception inside supplied code is put on the student's call."""
    if doubt := doubt_about(problem, definition.tree):
        return doubt
    place = definition.students_place(problem)
    location, raiser = definition.tree.locate(*place), definition.tree.locate(*problem.place)
    if problem.type == ForbiddenCall.__name__:
        call = _("The code calls `{name}`, which the statement forbids.", name=problem.message)
        return Verdict("failed", located(call, location), FORBIDDEN_CALL, evidence=Evidence(location=location))
    message = located(_what_was_raised(problem, location, limits), location)
    if raiser and place != problem.place:
        inside = _("It was raised inside `{name}`, which is supplied: look at what you give it.", name=raiser.function)
        message = _("{message}. {inside}", message=message, inside=inside)
    return Verdict("error", message, evidence=Evidence(location=location), problem=problem)


def _what_was_raised(problem: Problem, location: Location | None, limits: Limits) -> str:
    error = f"{problem.type}: {problem.message}" if problem.message else problem.type
    if problem.type == "MemoryError":
        return _too_much_memory(limits)
    if problem.type == TOO_MANY_WEIGHTS:
        return _(
            "The network's weights do not fit in the {limit} MB of memory that are allowed, where a million weights "
            "take 4 MB. Pool the images before a fully connected layer, or make this layer smaller.",
            limit=limits.memory_mb,
        )
    if problem.type == "SystemExit":
        return _("The code called `exit()` instead of returning a result.")
    if problem.type in ("SyntaxError", "IndentationError", "TabError"):
        return _("Python cannot read this code: `{error}`", error=error)
    if location:
        return _("The code raised `{error}`", error=error)
    return _("The call failed, or its result is not what the statement describes: `{error}`", error=error)


def stopped(stop: StoppedError, tree: Tree, limits: Limits) -> Verdict:
    places = [*stop.frames, *filter(None, [stop.running])]
    location = next(filter(None, (tree.locate(*place) for place in places)), None)
    status: Status = "timeout" if stop.reason == "time" else "error"
    if stop.reason == "time" and (loop := next(filter(None, (_while_around(each, tree) for each in places)), None)):
        location = loop
    return Verdict(status, located(why_stopped(stop, limits), location), evidence=Evidence(location=location))


def _while_around(place: Place, tree: Tree) -> Location | None:
    """The outermost `while` that holds the place. Where in its body the code was stopped is mere chance."""
    (origin, line), location = place, tree.locate(*place)
    statements = tree.sources[location.file].parsed.statements if location else []
    for node in (node for each in statements if each.origin == origin for node in ast.walk(each.node)):
        if isinstance(node, ast.While) and node.lineno <= line <= (node.end_lineno or 0):
            return tree.locate(origin, node.lineno)
    return None


def why_stopped(stop: StoppedError, limits: Limits) -> str:
    return {
        "time": _("The code ran out of time and was stopped. Look for a loop that never ends."),
        "memory": _too_much_memory(limits),
        "scratch": _(
            "The code wrote more than {limit} MB, or too many files, and was stopped.", limit=limits.scratch_mb
        ),
        "threads": _("The code started too many threads and was stopped."),
        "crash": _("Python itself crashed: `{error}`", error=stop.detail),
        "exit": _("The process ended without giving a result."),
        "garbled": _("The code interfered with the grader's own messages."),
    }[stop.reason]


def _too_much_memory(limits: Limits) -> str:
    return _(
        "The code needed more than {limit} MB of memory. Look for a broadcast that is larger than you meant.",
        limit=limits.memory_mb,
    )
