"""Grades one hand-in: assess each unit, explain the failures, settle, redact and score."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from grader.checks.declare import Unit
from grader.checks.mistakes import Wrappers
from grader.checks.verdicts import Verdict
from grader.errors import GraderError
from grader.explain.assessment import Assessment, all_alike
from grader.explain.explainers.gradients import can_show_a_moved_factor
from grader.explain.explainers.patterns import is_scaled
from grader.explain.explaining import Stage, explain
from grader.explain.failures import Failures
from grader.grading.assess import assess
from grader.grading.choose import choose
from grader.grading.context import Context
from grader.grading.locate import locate, search_in
from grader.grading.memory import Memory
from grader.grading.notes import notes_on
from grader.grading.redact import redact
from grader.grading.schedule import assess_all, threads_for_one_handin
from grader.results import Flag, Result, Status
from grader.running.definition import Definition
from grader.running.runner import Runner
from grader.sandbox.session import History
from grader.scoring.score import score
from grader.submission.files import Files
from grader.text import _


def grade(
    context: Context,
    files: Files,
    student: str,
    *,
    only: Collection[str] | None = None,
    use: Collection[str] = (),
    names: Mapping[str, str] | None = None,
    verbose: bool = False,
    wrappers: Wrappers | None = None,
    finds_lines: bool = True,
    is_meant_to_fail: bool = False,
    threads: int | None = 1,
    memory: Memory | None = None,
    progress: Callable[[str], None] = lambda _doing: None,
) -> Result:
    """`only` names the units to report on, `use` the files to prefer, and `names` further names to accept.

    With `threads=None`, it takes as many as help on this machine.
    """
    threads = threads or threads_for_one_handin()
    search, history = search_in(context, files, use, names), History()
    conditions = replace(context.conditions, is_verbose=verbose)
    recalled: set[Unit] = set()

    def assess_unit(unit: Unit, earlier: Mapping[Unit, Assessment]) -> Assessment:
        def assess_one_try(definition: Definition) -> Assessment:
            return assess(context, Runner(replace(definition, wrappers=wrappers or {}), conditions, history), earlier)

        progress(context.translate(_("Checking `{unit}`", unit=unit.id)))
        located = replace(locate(context, search, unit, earlier), is_tried_once=is_meant_to_fail)
        if memory and (remembered := memory.recall(located, earlier)):
            recalled.add(unit)
            return remembered
        return choose(located, assess_one_try)

    assessed = assess_all(_units_asked_for(context, only), assess_unit, {}, threads)
    assessed = assess_all(_units_that_may_excuse(context, assessed), assess_unit, assessed, threads)
    assessed = {unit: assessed[unit] for unit in context.units if unit in assessed}
    checks = {check for each in assessed.values() for check in each.checks}
    if finds_lines and context.rubric.find_lines:
        progress(context.translate(_("Looking for the lines at fault")))
        assessed = explain(Stage.CODE, assessed, {check for check in checks if check.unit not in recalled})
    if memory:
        memory.keep(assessed)
    result = redact(context, student, explain(Stage.UNITS, assessed, checks), history.attempts)
    result = replace(result, notes=notes_on(context, search.tree, assessed, history), digest=files.digest)
    return context.translate(score(result, context.loaded.assignment, context.rubric, only))


def ungraded(context: Context, student: str, status: Status, flag: Flag, message: str) -> Result:
    """The result for a hand-in that could not be graded at all."""
    assessed = {unit: all_alike(unit, context.checks_of(unit), Verdict(status, message)) for unit in context.units}
    result = replace(redact(context, student, assessed, ()), flags=(flag,))
    return context.translate(score(result, context.loaded.assignment, context.rubric))


def _units_asked_for(context: Context, only: Collection[str] | None) -> list[Unit]:
    """With all that they rely on."""
    for name in only or ():
        if name not in context.rubric.units:
            known = ", ".join(context.rubric.units)
            raise GraderError(_("There is no unit `{name}`. The units are: {units}.", name=name, units=known))
    return _with_prerequisites(context, {unit for unit in context.units if only is None or unit.id in only})


def _units_that_may_excuse(context: Context, assessed: Mapping[Unit, Assessment]) -> list[Unit]:
    """Those that were not asked for, and could show that a factor has only moved to another unit."""
    checks = {check for unit in context.units for check in unit.checks}
    scaled = {failure.check for failure in Failures(assessed, checks) if is_scaled(failure)}
    units = {each.unit for each in checks if can_show_a_moved_factor(each) and scaled.intersection(each.prerequisites)}
    return [unit for unit in _with_prerequisites(context, units) if unit not in assessed]


def _with_prerequisites(context: Context, wanted: set[Unit]) -> list[Unit]:
    needed = set(wanted)
    for unit in reversed(context.units):
        for check in unit.checks if unit in needed else ():
            needed.update(each.unit for each in check.prerequisites)
            needed.update(() if context.key.reference else check.type.companions)
    return [unit for unit in context.units if unit in needed]
