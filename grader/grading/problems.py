"""Words for code that raised, hung or died."""

from grader.checks.verdicts import Fault, Verdict
from grader.results import Evidence, Location, Status
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import FORBIDDEN_CALL, TOO_MANY_WEIGHTS, Problem
from grader.sandbox.requests import Limits
from grader.submission.program import Place
from grader.submission.tree import Tree
from grader.text import _


def raised(problem: Problem, own_place: Place, tree: Tree, limits: Limits) -> Verdict:
    location, raiser = tree.locate(*own_place), tree.locate(*problem.place)
    if problem.type == FORBIDDEN_CALL:
        return _forbidden(problem, location)
    message = located(_what_was_raised(problem, location, limits), location)
    if raiser and own_place != problem.place:
        inside = _("It was raised inside `{name}`, which is supplied: look at what you give it.", name=raiser.function)
        message = _("{message}. {inside}", message=message, inside=inside)
    return Verdict("error", message, evidence=Evidence(location=location), problem=problem)


def _forbidden(problem: Problem, location: Location | None) -> Verdict:
    message = located(_("The code calls `{name}`, which the statement forbids.", name=problem.message), location)
    hint = _("This unit is about writing it yourself, so it earns nothing while a library does the work.")
    evidence = Evidence(location=location)
    return Verdict("failed", message, "forbidden-call", hint, evidence=evidence, fault=Fault.NOT_OWN_WORK)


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
    return Verdict(status, located(why_stopped(stop, limits), location), evidence=Evidence(location=location))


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


def located(message: str, location: Location | None) -> str:
    return _("{message} ({place})", message=message, place=location.label) if location else message
