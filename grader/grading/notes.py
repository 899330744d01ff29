"""Tells the student what was graded, and what was passed over."""

from collections.abc import Iterable, Iterator

from grader.grading.problems import why_stopped
from grader.sandbox.child.standins import REMOVED
from grader.sandbox.replies import Problem
from grader.sandbox.requests import Limits
from grader.sandbox.session import Findings, Loading
from grader.submission.program import Program
from grader.submission.tree import SUPPLIED, Tree
from grader.text import _, joined

MAX_LISTED = 8


def loading_notes(tree: Tree, runs: list[tuple[Program, Loading]], findings: Findings, limits: Limits) -> Iterator[str]:
    programs = [program for program, _loading in runs]
    paths = dict.fromkeys(path for program in programs for path in program.scripts)
    if own := [path for path in paths if path in tree.own]:
        yield _("Files graded: {files}.", files=quoted(own, limit=30))
    if supplied := [path.removeprefix(SUPPLIED) for path in paths if path not in tree.own]:
        yield _("Not in the hand-in, so taken from the starter: {files}.", files=quoted(supplied))
    left_out = dict.fromkeys(place for program in programs for place in program.left_out)
    for program in programs:  # what another unit ran; one line may hold statements of both kinds
        run = {step.place for script in program.scripts.values() for step in script.steps} - set(program.left_out)
        left_out = {place: None for place in left_out if place not in run}
    if places := [place.label for place in (tree.locate(*each) for each in list(left_out)[: MAX_LISTED + 1]) if place]:
        yield _("Top-level code that your definitions do not need was not run: {places}.", places=_few(places, "; "))
    troubles = {
        (problem.origin, problem.line): _trouble(problem, findings, limits)
        for _program, loading in runs
        for problem in loading.failures
    }
    for place, trouble in list(troubles.items())[:MAX_LISTED]:
        if location := tree.locate(*place):
            yield _("Passed over, at {place}: {trouble}", place=location.label, trouble=trouble)
    if aliases := [f"np.{name}" for name in sorted(findings.aliases) if name in REMOVED]:
        yield _(
            "Current versions of numpy no longer have {names}. It cost you nothing here, but will fail elsewhere.",
            names=quoted(aliases),
        )


def _trouble(problem: Problem, findings: Findings, limits: Limits) -> str:
    if problem.obstacle != "overrun":
        return f"`{problem.type}: {problem.message}`"
    stop = findings.stuck.get((problem.origin, problem.line))
    return why_stopped(stop, limits) if stop and stop.reason != "time" else _("It took too long.")


def quoted(names: Iterable[str], limit: int = MAX_LISTED) -> str:
    return _few([f"`{name}`" for name in names], ", ", limit)


def _few(parts: list[str], separator: str, limit: int = MAX_LISTED) -> str:
    return joined([*parts[:limit], *(["…"] if len(parts) > limit else [])], separator)
