"""Words for code that raised, hung or died."""

import dataclasses

from grader.checks.declare import Check
from grader.grading.judging import verdict
from grader.results import CheckResult, Evidence, Location, Status
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Problem
from grader.sandbox.requests import Limits
from grader.submission.tree import Tree
from grader.text import _


def raised(check: Check, problem: Problem, tree: Tree, limits: Limits) -> CheckResult:
    location = tree.locate(problem.origin, problem.line)
    message: str
    error = f"{problem.type}: {problem.message}" if problem.message else problem.type
    if problem.type == "MemoryError":
        message = _too_much_memory(limits)
    elif problem.type == "SystemExit":
        message = _("The code called `exit()` instead of returning a result.")
    elif problem.type in ("SyntaxError", "IndentationError", "TabError") or (location and not location.code):
        message = _("Python cannot read this code: `{error}`", error=error)
    elif location:
        message = _("The code raised `{error}`", error=error)
    else:
        message = _("The call failed, or its result is not what the statement describes: `{error}`", error=error)
    return verdict(check, "error", located(message, location), evidence=Evidence(location=location))


def stopped(check: Check, stop: StoppedError, tree: Tree, limits: Limits) -> CheckResult:
    places = [*stop.frames, *filter(None, [stop.running])]
    location = next(filter(None, (tree.locate(*place) for place in places)), None)
    message = located(why_stopped(stop, limits), location)
    status: Status = "timeout" if stop.reason == "time" else "error"
    return verdict(check, status, message, evidence=Evidence(location=location))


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


def with_calls(result: CheckResult, calls: tuple[str, ...], transcript: str) -> CheckResult:
    evidence = dataclasses.replace(result.evidence, calls=calls, transcript=transcript)
    return dataclasses.replace(result, evidence=evidence)


def _too_much_memory(limits: Limits) -> str:
    return _(
        "The code needed more than {limit} MB of memory. Look for a broadcast that is larger than you meant.",
        limit=limits.memory_mb,
    )


def located(message: str, location: Location | None) -> str:
    return _("{message} ({place})", message=message, place=location.label) if location else message
