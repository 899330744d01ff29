"""The sixth stage: verdicts become a result that the student may read. All that a hidden check withholds goes here."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from grader.checks.declare import Check, Unit
from grader.checks.verdicts import FOUND_BY_EDITING, Verdict
from grader.grading.assessed import Assessed
from grader.grading.context import Context
from grader.grading.notes import quoted
from grader.grading.settle import Verdicts
from grader.results import CheckResult, Flag, Result, UnitResult
from grader.text import _

SAYS_NOTHING_OF_THE_INPUTS = ("blocked", "missing", "not_graded")


def redact(
    context: Context, student: str, assessed: Mapping[Unit, Assessed], verdicts: Verdicts, attempts: Iterable[str]
) -> Result:
    units = []
    for unit, each in assessed.items():
        checks = tuple(_shown(check, verdicts[check], context) for check in each.verdicts)
        source = each.attempt.source if each.attempt else None
        units.append(UnitResult(unit.id, unit.title, checks, source=source, output=each.output))
    return Result(
        assignment=context.loaded.id,
        title=context.loaded.assignment.title,
        student=student,
        units=tuple(units),
        flags=tuple(dict.fromkeys(_flags(context, verdicts, sorted(attempts)))),
        language=context.translate.language,
        confined=context.launcher.confined,
        versions=context.versions,
    )


def _shown(check: Check, verdict: Verdict, context: Context) -> CheckResult:
    """What is not named here is withheld, so a new kind of evidence cannot leak."""
    is_hidden = check in context.hidden
    evidence = verdict.evidence if context.rubric.show_fixes else replace(verdict.evidence, replacement="")
    is_public = not is_hidden or verdict.status in SAYS_NOTHING_OF_THE_INPUTS
    message = verdict.message if is_public else _("This check is hidden, so its details are not shown.")
    return CheckResult(
        check.id,
        check.title,
        check.kind,
        verdict.status,
        message,
        verdict.diagnosis,
        "" if is_hidden and verdict.diagnosis in FOUND_BY_EDITING else verdict.hint,
        hidden=is_hidden,
        blocked_by=verdict.blocked_by,
        slips=verdict.slips,
        is_a_small_slip=verdict.is_a_small_slip,
        waived=verdict.waived,
        **({} if is_hidden else {"advice": verdict.advice, "evidence": evidence}),  # type: ignore[arg-type]
    )


def _flags(context: Context, verdicts: Verdicts, attempts: list[str]) -> Iterator[Flag]:
    held: set[Unit] = set()
    for check, verdict in verdicts.items():
        is_worth_saying = verdict.status == "not_graded" or (check.unit not in held and check.kind != "advice")
        is_secret = check in context.hidden and (verdict.problem is not None or verdict.status == "not_graded")
        if verdict.flag and is_worth_saying:
            held.add(check.unit)
            yield _without_details(check, verdict.flag) if is_secret else verdict.flag
    if slow := {check.unit.id: None for check, verdict in verdicts.items() if verdict.status == "timeout"}:
        yield Flag("timeout", _("Ran out of time: {units}.", units=quoted(slow)))
    if attempts:
        yield Flag("sandbox", _("The code tried to use: {attempts}.", attempts=quoted(attempts)))


def _without_details(check: Check, flag: Flag) -> Flag:
    if flag.reason == "fault":
        return Flag("fault", f"{check.place}: the hidden check {check.name} failed to run.")
    detail = _("The hidden check `{name}` could not be run here.", name=check.name)
    return Flag(flag.reason, detail, name=flag.name if flag.is_for_lack_of_torch else "")
