"""Assesses one candidate for a unit, in the light of the units before it."""

from functools import partial

from grader.checks.declare import Unit
from grader.grading import consequences
from grader.grading.assessment import Assessment
from grader.grading.attempt import Attempt
from grader.grading.exam import Exam
from grader.grading.marked import Marked
from grader.grading.notes import quoted
from grader.grading.readings import Readings
from grader.grading.scoring import Scores
from grader.sandbox.requests import Load
from grader.sandbox.session import Findings, Session
from grader.submission.program import Program, Symbol
from grader.submission.search import Candidate, Search, Target
from grader.text import _


class Marker:
    def __init__(self, exam: Exam, search: Search, verbose: bool) -> None:
        self.exam, self.search, self._verbose = exam, search, verbose
        self._symbols: dict[str, Symbol] = {}
        self._held: set[str] = set()
        self.findings = Findings()
        self.kept: dict[Unit, Marked] = {}
        self.verdicts: consequences.Verdicts = {}

    def keep(self, unit: Unit, marked: Marked) -> None:
        """Later units rely on these verdicts, and use this definition."""
        self.kept[unit] = marked
        self.verdicts |= marked.verdicts
        if unit.target and marked.candidate:
            self._symbols.setdefault(unit.target.name, marked.candidate.symbol)
        if unit.target and marked.is_held:
            self._held.add(unit.target.name)

    def points(self, marked: Marked) -> float:
        scores = Scores(self.verdicts | marked.verdicts, self.exam.material.assignment, self.exam.rubric)
        return float(scores.earned(marked.verdicts))

    def mark(self, unit: Unit, candidate: Candidate | None) -> Marked:
        """A unit that only combines others has no candidate."""
        symbols = {unit.target.name: candidate.symbol} if unit.target and candidate else {}
        near = next((symbol.path for symbol in (*symbols.values(), *self._symbols.values())), "")
        for target in unit.uses:
            if not (symbol := self._symbols.get(target.name) or self.search.helper(target, near)):
                return self.absent(unit, target)
            symbols[target.name] = symbol
        return Readings(unit, self.search.tree, symbols, partial(self._assess, unit, candidate), self.points).fairest()

    def _assess(self, unit: Unit, candidate: Candidate | None, program: Program) -> Marked:
        source = candidate.excerpt if candidate else None
        with Attempt(self.exam, unit, self.search.tree, program, source, self.findings) as attempt:
            assessment = Assessment(attempt, self.verdicts, self._own_session, self._verbose)
            results = assessment.run()
            loading = attempt.loading()
        verdicts = consequences.settle(results, self.verdicts)
        marked = Marked(verdicts, candidate, program, attempt.output, assessment.scaled, loading=loading)
        marked.flags = [*assessment.faults, *(attempt.holds[:1] if marked.has("pending") else [])]
        always_raises = all(results[check].status == "error" for check in unit.correctness)
        marked.cannot_run = attempt.lacks_something or (always_raises and bool(unit.correctness))
        return marked

    def absent(self, unit: Unit, target: Target) -> Marked:
        spellings = self.search.spellings(target)
        if target.name in self._held and target is not unit.target:
            message = _("This check depends on `{name}`, which awaits the instructor.", name=spellings[0])
            return Marked.all_as(unit, "pending", message)
        message = _("`{name}` was not found in any file or notebook.", name=spellings[0])
        if len(spellings) > 1:
            message = _("None of these names was found in any file or notebook: {names}.", names=quoted(spellings, 30))
        return Marked.all_as(unit, "missing", message)

    def _own_session(self, unit: Unit) -> Session | None:
        marked = self.kept.get(unit) or self._first_candidate(unit)
        if not (marked and marked.program and marked.is_perfect):
            return None
        load, copy = Load(marked.program, "", self.exam.tensors), self.search.tree.copy(marked.program.scripts)
        return Session(self.exam.launcher, load, copy, self.exam.rubric.sandbox_limits, self.findings)

    def _first_candidate(self, unit: Unit) -> Marked | None:
        """For a unit that was not asked about."""
        found = self.search.candidates(unit.target) if unit.target and unit.id in self.exam.rubric.units else []
        return self.mark(unit, found[0]) if found else None
