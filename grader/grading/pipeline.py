"""Grades one hand-in: locate → observe → judge → diagnose → find the line → settle → redact → score."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from grader.checks.declare import Unit
from grader.checks.variants import Wrappers
from grader.checks.verdicts import Verdict
from grader.errors import GraderError
from grader.grading.assessed import Assessed, Attempt
from grader.grading.choose import choose
from grader.grading.context import Context
from grader.grading.diagnosers import diagnose
from grader.grading.faulty_line import with_faulty_lines
from grader.grading.judge import judge
from grader.grading.locate import locate, search_in
from grader.grading.memory import Memory
from grader.grading.notes import notes_on
from grader.grading.observe import Observer, observe
from grader.grading.redact import redact
from grader.grading.schedule import assess_all
from grader.grading.score import score
from grader.grading.settle import settle
from grader.results import Flag, Result, Status
from grader.sandbox.session import History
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
    threads: int = 1,
    memory: Memory | None = None,
) -> Result:
    """`only` names the units to report on, `use` the files to prefer, and `names` further names to accept."""
    search, run = search_in(context, files, use, names), _Run(context, verbose, wrappers or {})
    recalled: set[Unit] = set()

    def assess(unit: Unit, earlier: Mapping[Unit, Assessed]) -> Assessed:
        located = locate(context, search, unit, earlier)
        if known := memory and memory.recall(located, earlier):
            recalled.add(unit)
        return known or choose(located, partial(run.assess, earlier))

    assessed = assess_all(_units_asked_for(context, only), assess, {}, threads)
    assessed = assess_all(_units_that_may_excuse(context, assessed), assess, assessed, threads)
    in_order = {unit: assessed[unit] for unit in context.units if unit in assessed}
    if finds_lines and context.rubric.find_lines:
        in_order = with_faulty_lines(context, in_order, partial(run.aside, in_order), already_searched=recalled)
    if memory:
        memory.keep(in_order)
    verdicts = settle({check: verdict for each in in_order.values() for check, verdict in each.verdicts.items()})
    result = redact(context, student, in_order, verdicts, run.history.attempts)
    result = replace(result, notes=notes_on(context, search.tree, in_order, run.history), digest=files.digest)
    return context.translate(score(result, context.loaded.assignment, context.rubric, only))


@dataclass(frozen=True)
class _Run:
    context: Context
    verbose: bool
    wrappers: Wrappers
    history: History = field(default_factory=History)

    def assess(self, earlier: Mapping[Unit, Assessed], attempt: Attempt) -> Assessed:
        """One definition, run in one way. What it returns is judged first, and then how it gets there."""
        assessed = Assessed(attempt.unit, attempt=attempt)
        with Observer(self.context, attempt, earlier, self.history, self.verbose, self.wrappers) as observer:
            for checks in self.context.rounds(attempt.unit):
                observed = observe(observer, () if assessed.is_missing else checks)
                judged = judge(self.context, assessed, checks, observed)
                assessed = diagnose(self.context, judged, observed, observer)
        return replace(assessed, output=observer.output, loading=observer.loading)

    def aside(self, earlier: Mapping[Unit, Assessed], attempt: Attempt) -> Observer:
        """For edited code. Nothing that it does is noted as the student's doing."""
        return Observer(self.context, attempt, earlier, self.history.forked(), False, self.wrappers)


def ungraded(context: Context, student: str, status: Status, flag: Flag, message: str) -> Result:
    """The result for a hand-in that could not be graded at all."""
    verdict = Verdict(status, message)
    assessed = {unit: Assessed(unit, dict.fromkeys(context.checks_of(unit), verdict)) for unit in context.units}
    verdicts = {check: verdict for each in assessed.values() for check in each.verdicts}
    result = replace(redact(context, student, assessed, verdicts, ()), flags=(flag,))
    return context.translate(score(result, context.loaded.assignment, context.rubric))


def _units_asked_for(context: Context, only: Collection[str] | None) -> list[Unit]:
    """With all that they rely on."""
    for name in only or ():
        if name not in context.rubric.units:
            known = ", ".join(context.rubric.units)
            raise GraderError(_("There is no unit `{name}`. The units are: {units}.", name=name, units=known))
    return _with_prerequisites(context, {unit for unit in context.units if only is None or unit.id in only})


def _units_that_may_excuse(context: Context, assessed: Mapping[Unit, Assessed]) -> list[Unit]:
    """Those that could show that a factor has only moved."""
    scaled = {check for each in assessed.values() for check, verdict in each.verdicts.items() if verdict.is_scaled}
    gradients = (check for unit in context.units for check in unit.checks if check.kind == "gradient")
    combining = {check.unit for check in gradients if scaled.intersection(check.prerequisites)}
    return [unit for unit in _with_prerequisites(context, combining) if unit not in assessed]


def _with_prerequisites(context: Context, wanted: set[Unit]) -> list[Unit]:
    needed = set(wanted)
    for unit in reversed(context.units):
        if unit not in needed:
            continue
        for check in unit.checks:
            needed.update(each.unit for each in check.prerequisites)
            if not context.key.has_reference:
                needed.update(check.type.companions)
    return [unit for unit in context.units if unit in needed]
