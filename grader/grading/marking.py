"""Assesses one candidate for a unit, in the light of the units before it."""

from dataclasses import dataclass, field

from grader.checks.declare import Unit
from grader.grading import consequences
from grader.grading.assessment import Assessment
from grader.grading.attempt import Attempt
from grader.grading.exam import Exam
from grader.grading.judging import verdict
from grader.grading.problems import raised
from grader.grading.scoring import Scores
from grader.results import Excerpt, Flag, Status
from grader.sandbox.replies import Problem
from grader.sandbox.requests import Load
from grader.sandbox.session import Findings, Session
from grader.submission.program import Program, Symbol
from grader.submission.search import Candidate, Search
from grader.submission.slicing import build_program
from grader.text import _


@dataclass
class Marked:
    verdicts: consequences.Verdicts
    candidate: Candidate | None = None
    program: Program | None = None
    output: str = ""
    scaled: set[str] = field(default_factory=set)
    """The failed checks whose observations are all multiples of the reference's."""
    flags: list[Flag] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def all_as(cls, unit: Unit, status: Status, message: str) -> "Marked":
        return cls({check.name: verdict(check, status, message) for check in unit.checks})

    @classmethod
    def for_a_person(cls, unit: Unit, flag: Flag) -> "Marked":
        return cls(cls.all_as(unit, "pending", flag.detail).verdicts, flags=[flag])

    @property
    def source(self) -> Excerpt | None:
        return self.candidate.excerpt if self.candidate else None

    @property
    def is_missing(self) -> bool:
        return all(each.status == "missing" for each in self.verdicts.values())

    @property
    def is_perfect(self) -> bool:
        return all(each.status == "passed" or each.kind == "advice" for each in self.verdicts.values())


class Marker:
    def __init__(self, exam: Exam, search: Search, verbose: bool) -> None:
        self._exam, self.search, self._verbose = exam, search, verbose
        self._symbols: dict[str, Symbol] = {}
        self.findings = Findings()
        self.kept: dict[Unit, Marked] = {}
        self.verdicts: consequences.Verdicts = {}

    def keep(self, unit: Unit, marked: Marked) -> None:
        """Later units rely on these verdicts, and use this definition."""
        self.kept[unit] = marked
        self.verdicts |= marked.verdicts
        if unit.target and marked.candidate:
            self._symbols.setdefault(unit.target.name, marked.candidate.symbol)

    def points(self, marked: Marked) -> float:
        scores = Scores(self.verdicts | marked.verdicts, self._exam.material.assignment, self._exam.rubric)
        return float(scores.earned(marked.verdicts))

    def mark(self, unit: Unit, candidate: Candidate | None) -> Marked:
        """A unit that only combines others has no candidate."""
        exam, tree = self._exam, self.search.tree
        if candidate and (broken := candidate.unreadable):
            kind, _colon, reason = broken.reason.partition(": ")
            problem = Problem(type=kind, message=reason[:500], origin=broken.origin[:2000], line=broken.line)
            limits = exam.rubric.sandbox_limits
            return Marked({check.name: raised(check, problem, tree, limits) for check in unit.checks}, candidate)
        symbols = {unit.target.name: candidate.symbol} if unit.target and candidate else {}
        near = next((symbol.path for symbol in (*symbols.values(), *self._symbols.values())), "")
        for target in unit.uses:
            if not (symbol := self._symbols.get(target.name) or self.search.helper(target, near)):
                return self.absent(unit, target.name)
            symbols[target.name] = symbol
        program, source = build_program(tree, symbols), candidate.excerpt if candidate else None
        with Attempt(exam, unit, tree, program, source, self.findings) as attempt:
            assessment = Assessment(attempt, self.verdicts, self._own_session, self._verbose)
            results = assessment.run()
        waiting = [check for check, result in results.items() if result.status == "pending"][:1]
        flags = [
            Flag("library", check.name if exam.rubric.hides(check) else results[check].message) for check in waiting
        ]
        verdicts = consequences.settle(results, self.verdicts)
        return Marked(verdicts, candidate, program, attempt.output, assessment.scaled, [*assessment.faults, *flags])

    def absent(self, unit: Unit, name: str) -> Marked:
        message = _("`{name}` was not found in any file or notebook.", name=name)
        for source in (each for each in self.search.tree.own.values() if each.is_notebook and each.is_unreadable):
            message = _("`{name}` was not found, and `{file}` is not a readable notebook.", name=name, file=source.path)
        return Marked.all_as(unit, "missing", message)

    def _own_session(self, unit: Unit) -> Session | None:
        marked = self.kept.get(unit) or self._first_candidate(unit)
        if not (marked and marked.program and marked.is_perfect):
            return None
        load = Load(marked.program, "", self._exam.tensors)
        return Session(self._exam.launcher, load, self._exam.rubric.sandbox_limits, self.findings)

    def _first_candidate(self, unit: Unit) -> Marked | None:
        """For a unit that was not asked about."""
        found = self.search.candidates(unit.target) if unit.target and unit.id in self._exam.rubric.units else []
        return self.mark(unit, found[0]) if found else None
