"""Settles the checks, and makes the result that a student may read. What is hidden is taken out here."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from grader.checks.causes import Explanation
from grader.checks.declare import Check, Unit
from grader.checks.mistakes import Precision
from grader.explain.assessment import Assessment
from grader.grading.context import Context
from grader.grading.notes import quoted
from grader.results import CheckResult, Evidence, Flag, Result, UnitResult
from grader.scoring.settle import settle
from grader.scoring.signatures import signature_of
from grader.text import _

SAYS_NOTHING_OF_THE_INPUTS = ("blocked", "missing", "not_graded")


def redact(context: Context, student: str, assessed: Mapping[Unit, Assessment], attempts: Collection[str]) -> Result:
    """`attempts` are what the code tried that the sandbox forbids."""
    known = {check: each for assessment in assessed.values() for check, each in assessment.checks.items()}
    settled, units = settle(known), []
    for unit, each in assessed.items():
        checks = tuple(_shown(settled[check], known[check], context) for check in each.checks)
        source = each.candidate.excerpt if each.candidate else None
        signature = signature_of(unit, source, known, settled)
        units.append(UnitResult(unit.id, unit.title, checks, source=source, output=each.output, signature=signature))
    flags = list(dict.fromkeys(_flags(context, known.values())))
    if slow := {check.unit.id: None for check, each in settled.items() if each.status == "timeout"}:
        flags.append(Flag("timeout", _("Ran out of time: {units}.", units=quoted(slow))))
    if attempts:
        flags.append(Flag("sandbox", _("The code tried to use: {attempts}.", attempts=quoted(sorted(attempts)))))
    return Result(
        assignment=context.loaded.id,
        title=context.loaded.assignment.title,
        student=student,
        units=tuple(units),
        flags=tuple(flags),
        language=context.translate.language,
        confined=context.launcher.confined,
        versions=context.versions,
    )


def _shown(result: CheckResult, known: Explanation, context: Context) -> CheckResult:
    """A hidden check loses its evidence whole, so that a new kind of evidence cannot leak."""
    if known.check not in context.hidden:
        evidence = result.evidence if context.rubric.show_fixes else replace(result.evidence, replacement="")
        return replace(result, evidence=evidence)
    is_about_a_line = known.mistake is not None and known.mistake.precision is Precision.CODE
    if result.status not in SAYS_NOTHING_OF_THE_INPUTS:
        result = replace(result, message=_("This check is hidden, so its details are not shown."))
    return replace(result, hidden=True, hint="" if is_about_a_line else result.hint, advice="", evidence=Evidence())


def _flags(context: Context, known: Iterable[Explanation]) -> Iterator[Flag]:
    """Every fault of the grader, and the first reason for which each unit is held."""
    held: set[Unit] = set()
    for check, verdict in ((each.check, each.verdict) for each in known):
        is_worth_saying = verdict.status == "not_graded" or (check.unit not in held and check.kind != "advice")
        is_secret = check in context.hidden and (verdict.problem is not None or verdict.status == "not_graded")
        if verdict.flag and is_worth_saying:
            held.add(check.unit)
            yield _without_details(check, verdict.flag) if is_secret else verdict.flag


def _without_details(check: Check, flag: Flag) -> Flag:
    if flag.reason == "fault":
        return Flag("fault", f"{check.place}: the hidden check {check.name} failed to run.")
    detail = _("The hidden check `{name}` could not be run here.", name=check.name)
    return Flag(flag.reason, detail, name=flag.name if flag.is_for_lack_of_torch else "")
