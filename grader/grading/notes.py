"""Tells the student what was graded, and what was passed over."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from grader.checks.declare import Unit
from grader.explain.assessment import Assessment
from grader.grading.context import Context
from grader.running.problems import why_stopped
from grader.sandbox.child.loading.standins import REMOVED
from grader.sandbox.replies import Problem
from grader.sandbox.requests import Limits
from grader.sandbox.session import History
from grader.submission.program import Place, Program
from grader.submission.tree import SUPPLIED, Tree
from grader.text import _, joined

MAX_LISTED = 8


def notes_on(context: Context, tree: Tree, assessed: Mapping[Unit, Assessment], history: History) -> tuple[str, ...]:
    programs = [each.harness.definition.program for each in assessed.values() if each.harness]
    failures = [problem for each in assessed.values() for problem in each.loading.failures]
    notes = [
        *_files(tree, programs),
        *_unreadable(tree, assessed, programs),
        *_left_out(tree, programs),
        *_passed_over(tree, failures, history, context.rubric.sandbox_limits),
        *_old_names(history),
        *(note for each in assessed.values() for note in each.notes),
    ]
    return tuple(dict.fromkeys(notes))


def _files(tree: Tree, programs: list[Program]) -> Iterator[str]:
    paths = dict.fromkeys(path for program in programs for path in (program.home, *sorted(program.scripts)))
    if own := [path for path in paths if path in tree.own]:
        yield _("Files graded: {files}.", files=quoted(own, limit=30))
    supplied = [path.removeprefix(SUPPLIED) for path in paths if path not in tree.own]
    own_names = {PurePosixPath(path).name for path in own}
    if absent := [path for path in supplied if PurePosixPath(path).name not in own_names]:
        yield _("Not in the hand-in, so taken from the starter: {files}.", files=quoted(absent))
    if partial := [path for path in supplied if path not in absent]:
        yield _("Supplied code that your copy lacks was taken from the starter: {files}.", files=quoted(partial))


def _unreadable(tree: Tree, units: Iterable[Unit], programs: list[Program]) -> Iterator[str]:
    """A syntax error in a file that the assignment names, where another file was graded in its place."""
    expected = {PurePosixPath(unit.target.file).name for unit in units if unit.target and unit.target.file}
    homes = {program.home for program in programs}
    for path, source in tree.own.items():
        if PurePosixPath(path).name not in expected or path in homes:
            continue
        for statement in [each for each in source.parsed.statements if each.syntax_error][:1]:
            assert statement.syntax_error is not None
            place = source.locate(statement.origin, statement.syntax_error.line).label
            yield _("Python cannot read {place}: `{error}`", place=place, error=statement.syntax_error.message)


def _left_out(tree: Tree, programs: list[Program]) -> Iterator[str]:
    """The statements that every unit left out."""
    run: set[Place] = set()
    for program in programs:
        run |= {step.place for script in program.scripts.values() for step in script.steps} - set(program.left_out)
    unrun = [place for program in programs for place in program.left_out if place not in run]
    locations = (tree.locate(*place) for place in list(dict.fromkeys(unrun))[: MAX_LISTED + 1])
    if labels := [location.label for location in locations if location]:
        yield _("Top-level code that your definitions do not need was not run: {places}.", places=_few(labels, "; "))


def _passed_over(tree: Tree, failures: list[Problem], history: History, limits: Limits) -> Iterator[str]:
    by_place = {problem.place: problem for problem in failures}
    for place, problem in list(by_place.items())[:MAX_LISTED]:
        trouble = f"`{problem.type}: {problem.message}`"
        if problem.hold_reason == "overrun":
            stop = history.stuck.get(place)
            trouble = why_stopped(stop, limits) if stop and stop.reason != "time" else _("It took too long.")
        if location := tree.locate(*place):
            yield _("Passed over, at {place}: {trouble}", place=location.label, trouble=trouble)


def _old_names(history: History) -> Iterator[str]:
    if aliases := [f"np.{name}" for name in sorted(history.aliases) if name in REMOVED]:
        yield _(
            "Current versions of numpy no longer have {names}. It cost you nothing here, but will fail elsewhere.",
            names=quoted(aliases),
        )


def quoted(names: Iterable[str], limit: int = MAX_LISTED) -> str:
    return _few([f"`{name}`" for name in names], ", ", limit)


def _few(parts: list[str], separator: str, limit: int = MAX_LISTED) -> str:
    return joined([*parts[:limit], "…"] if len(parts) > limit else parts, separator)
