"""Grades one submission, unit by unit."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from grader.checks.declare import Check, Unit
from grader.errors import GraderError
from grader.grading import consequences
from grader.grading.assessment import Assessment
from grader.grading.attempt import Attempt
from grader.grading.exam import Exam
from grader.grading.judging import verdict
from grader.grading.notes import loading_notes, quoted
from grader.grading.problems import raised
from grader.grading.scoring import Scores, score
from grader.results import UNDECIDED, CheckResult, Evidence, Excerpt, Flag, Result, Status, UnitResult
from grader.sandbox.replies import Problem
from grader.sandbox.requests import Load
from grader.sandbox.session import Findings, Session
from grader.submission.names import find_typed
from grader.submission.program import Program, Symbol
from grader.submission.search import Candidate, Search
from grader.submission.slicing import build_program
from grader.submission.source import Source
from grader.submission.tree import Tree
from grader.text import _

MAX_CANDIDATES = 4


def grade(
    exam: Exam,
    sources: Mapping[str, Source],
    student: str,
    *,
    only: Collection[str] | None = None,
    use: Collection[str] = (),
    verbose: bool = False,
) -> Result:
    """`only` names the units to report on. `use` names files or folders to prefer where there is a choice."""
    for name in (name for name in only or () if name not in exam.rubric.units):
        raise GraderError(
            _(
                "There is no unit `{name}`. The units are: {units}.",
                name=name,
                units=", ".join(exam.rubric.units),
            )
        )
    chosen = tuple(find_typed(name, sources) for name in use)
    grading = _Grading(exam, Tree(sources, exam.starter), chosen, verbose)
    for unit in _with_prerequisites(exam.units, only):
        grading.add(unit)
    return _finished(exam, grading.result(student), only)


def ungraded(exam: Exam, student: str, status: Status, flag: Flag, message: str) -> Result:
    """The result for a hand-in that could not be graded at all."""
    units = tuple(
        UnitResult(unit.id, unit.title, tuple(verdict(check, status, message) for check in unit.checks))
        for unit in exam.units
    )
    return _finished(exam, _result(exam, student, units=units, flags=(flag,)), None)


def _result(exam: Exam, student: str, **details: Any) -> Result:
    return Result(
        assignment=exam.material.id,
        title=exam.material.assignment.title,
        student=student,
        language=exam.translate.language,
        confined=exam.launcher.confined,
        versions=exam.versions,
        **details,
    )


def _finished(exam: Exam, result: Result, only: Collection[str] | None) -> Result:
    return exam.translate(score(result, exam.material.assignment, exam.rubric, only))


def _with_prerequisites(units: list[Unit], only: Collection[str] | None) -> list[Unit]:
    needed = {unit for unit in units if only is None or unit.id in only}
    for unit in reversed(units):
        if unit in needed:
            needed |= {each.unit for check in unit.checks for each in check.prerequisites}
    return [unit for unit in units if unit in needed]


@dataclass
class _Marked:
    """One candidate for a unit, assessed."""

    verdicts: consequences.Verdicts
    candidate: Candidate | None = None
    program: Program | None = None
    output: str = ""
    scaled: set[str] = field(default_factory=set)


class _Grading:
    def __init__(self, exam: Exam, tree: Tree, use: tuple[str, ...], verbose: bool) -> None:
        self._exam, self._tree, self._verbose = exam, tree, verbose
        self._search = Search(tree, exam.rubric.aliases, exam.material.foreign, use)
        self._findings = Findings()
        self._marked: dict[Unit, _Marked] = {}
        self._verdicts: consequences.Verdicts = {}
        self._symbols: dict[str, Symbol] = {}
        self._notes: dict[str, None] = {}
        self._flags: dict[Flag, None] = {}

    def add(self, unit: Unit) -> None:
        if unit.target is None:
            marked = self._mark(unit, None)
        elif candidates := self._search.candidates(unit.target):
            marked = self._choose(unit, candidates)
            self._symbols.setdefault(unit.target.name, (marked.candidate or candidates[0]).symbol)
        else:
            marked = self._absent(unit, unit.target.name)
        if self._tree.unopened and _is_stub(marked):
            message = _(
                "The answer may be in {files}, which cannot be opened.", files=quoted(self._tree.unopened)
            )
            marked = self._left_to_a_person(unit, Flag("refused", message))
        self._marked[unit] = marked
        self._verdicts |= marked.verdicts

    def result(self, student: str) -> Result:
        exam, marked = self._exam, self._marked
        scaled = {name for each in marked.values() for name in each.scaled}
        self._verdicts |= consequences.moved_factors(exam.material.assignment.checks, self._verdicts, scaled)
        units = tuple(
            UnitResult(
                unit.id,
                unit.title,
                tuple(map(self._shown, unit.checks)),
                source=_source(each),
                output=each.output,
            )
            for unit, each in marked.items()
        )
        programs = [each.program for each in marked.values() if each.program]
        notes = (
            *loading_notes(self._tree, programs, self._findings, exam.rubric.sandbox_limits),
            *self._notes,
        )
        flags = (*self._flags, *self._other_flags(units))
        return _result(exam, student, units=units, notes=notes, flags=flags, digest=self._tree.digest)

    def _choose(self, unit: Unit, candidates: list[Candidate]) -> _Marked:
        """A choice between files is left to a person only if it would change the grade."""
        best, marked = candidates[0], self._mark(unit, candidates[0])
        others = list(
            {self._tree.own[each.symbol.path].content: each for each in reversed(candidates)}.values()
        )
        others = [each for each in candidates[1:] if each in others]
        equals = [each for each in others if each.rank == best.rank]
        is_missing = _is_stub(marked)
        is_perfect = all(
            each.status == "passed" or each.kind == "advice" for each in marked.verdicts.values()
        )
        seconds = [
            each for each in others if each not in equals and each.is_rival_of(best, of_stub=is_missing)
        ]
        rivals = (equals + ([] if is_perfect else seconds))[:MAX_CANDIDATES]
        points = self._points(marked) if rivals else 0
        for rival in rivals:
            other = self._mark(unit, rival)
            if is_missing and self._points(other) > points and len(rivals) == 1 and rival.may_replace(best):
                marked = other
            elif self._points(other) > points or (
                rival in equals and self._points(other) != points and not _is_stub(other)
            ):
                files = quoted(each.symbol.path for each in (best, *rivals))
                message = _(
                    "Several files could be the answer: {files}. The instructor will choose.", files=files
                )
                return self._left_to_a_person(unit, Flag("ambiguous", message))
        chosen = marked.candidate or best
        if passed_over := [each.symbol.path for each in (best, *others) if each is not chosen]:
            note = _(
                "`{file}` was graded, and not {others}.", file=chosen.symbol.path, others=quoted(passed_over)
            )
            self._notes[note] = None
        return marked

    def _left_to_a_person(self, unit: Unit, flag: Flag) -> _Marked:
        self._flags[flag] = None
        return _Marked({check.name: verdict(check, "pending", flag.detail) for check in unit.checks})

    def _points(self, marked: _Marked) -> float:
        scores = Scores(self._verdicts | marked.verdicts, self._exam.material.assignment, self._exam.rubric)
        return float(scores.earned(marked.verdicts))

    def _mark(self, unit: Unit, candidate: Candidate | None) -> _Marked:
        exam, symbols = self._exam, {}
        if candidate and unit.target:
            symbols[unit.target.name] = candidate.symbol
            if broken := candidate.unreadable:
                kind, _colon, reason = broken.reason.partition(": ")
                problem = Problem(
                    type=kind, message=reason[:500], origin=broken.origin[:2000], line=broken.line
                )
                limits = exam.rubric.sandbox_limits
                return _Marked(
                    {c.name: raised(c, problem, self._tree, limits) for c in unit.checks}, candidate
                )
        near = next((symbol.path for symbol in (*symbols.values(), *self._symbols.values())), "")
        for target in unit.uses:
            if not (symbol := self._symbols.get(target.name) or self._search.helper(target, near)):
                return self._absent(unit, target.name)
            symbols[target.name] = symbol
        program = build_program(self._tree, symbols)
        with Attempt(
            exam, unit, self._tree, program, candidate.excerpt if candidate else None, self._findings
        ) as attempt:
            assessment = Assessment(attempt, self._verdicts, self._own_session, self._verbose)
            results = assessment.run()
        self._flags.update(dict.fromkeys(assessment.faults))
        return _Marked(
            consequences.settle(results, self._verdicts),
            candidate,
            program,
            attempt.output,
            assessment.scaled,
        )

    def _absent(self, unit: Unit, name: str) -> _Marked:
        message = _("`{name}` was not found in any file or notebook.", name=name)
        broken = [s for s in self._tree.own.values() if s.is_notebook and s.is_unreadable]
        if broken:
            message = _(
                "`{name}` was not found, and `{file}` is not a readable notebook.",
                name=name,
                file=broken[0].path,
            )
        return _Marked({check.name: verdict(check, "missing", message) for check in unit.checks})

    def _own_session(self, unit: Unit) -> Session | None:
        marked = self._marked.get(unit)
        if not (marked and marked.program) or any(
            marked.verdicts[c.name].status != "passed" for c in unit.correctness
        ):
            return None
        load = Load(marked.program, "", self._exam.tensors)
        return Session(self._exam.launcher, load, self._exam.rubric.sandbox_limits, self._findings)

    def _shown(self, check: Check) -> CheckResult:
        result = self._verdicts[check.name]
        if not self._exam.rubric.hides(check):
            return result
        is_safe = result.status in ("blocked", "missing", *UNDECIDED)
        message = result.message if is_safe else _("This check is hidden, so its details are not shown.")
        return dataclasses.replace(result, hidden=True, message=message, advice="", evidence=Evidence())

    def _other_flags(self, units: tuple[UnitResult, ...]) -> Iterator[Flag]:
        if slow := [unit.id for unit in units if any(check.status == "timeout" for check in unit.checks)]:
            yield Flag("timeout", _("Ran out of time: {units}.", units=quoted(slow)))
        if self._findings.attempts:
            yield Flag(
                "sandbox",
                _("The code tried to use: {attempts}.", attempts=quoted(sorted(self._findings.attempts))),
            )
        ambiguous = {flag.detail for flag in self._flags}
        waiting = (check.message for unit in units for check in unit.checks if check.status == "pending")
        yield from (Flag("library", each) for each in [each for each in waiting if each not in ambiguous][:1])


def _source(marked: _Marked) -> Excerpt | None:
    return marked.candidate.excerpt if marked.candidate else None


def _is_stub(marked: _Marked) -> bool:
    return all(each.status == "missing" for each in marked.verdicts.values())
