"""One definition of one unit, loaded in the sandbox and ready to be probed."""

from typing import Self

from grader.checks.declare import Check, Unit
from grader.grading import problems
from grader.grading.exam import Exam
from grader.grading.key import Outcomes
from grader.results import CheckResult, Excerpt
from grader.sandbox.process import StoppedError
from grader.sandbox.requests import Load, Mode
from grader.sandbox.session import Findings, LoadError, Session
from grader.submission.program import Program
from grader.submission.tree import Tree

REFERENCE_MULTIPLE = 10
AFTER_A_HANG = 1 / 8
"""Once a unit has hung, its other checks get this share of the time, so that hanging everywhere is cheap."""


class Attempt:
    def __init__(
        self, exam: Exam, unit: Unit, tree: Tree, program: Program, source: Excerpt | None, findings: Findings
    ) -> None:
        self.exam, self.unit, self.tree, self.source = exam, unit, tree, source
        self.may_keep_state = program.may_keep_state
        self._limits = exam.rubric.sandbox_limits
        self._seconds = self._limits.seconds
        load = Load(program, unit.target.qualified if unit.target else "", exam.tensors)
        self._public = Session(exam.launcher, load, self._limits, findings)
        # Nothing that code has seen of a hidden check's inputs may come out, even as a note.
        self._hidden = Session(exam.launcher, load, self._limits, Findings(stuck=dict(findings.stuck)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._public.close()
        self._hidden.close()

    @property
    def output(self) -> str:
        return self._public.output

    def session(self, check: Check) -> Session:
        return self._hidden if self.exam.rubric.hides(check) else self._public

    def expected(self, check: Check) -> Outcomes:
        outcomes = self.exam.key.expected(check)
        assert outcomes is not None
        return outcomes

    def seconds(self, check: Check) -> float:
        return self._seconds + REFERENCE_MULTIPLE * sum(outcome.seconds for outcome in self.expected(check))

    def observe(self, check: Check, mode: Mode) -> Outcomes:
        """Raises what `failure` explains."""
        return self.session(check).observe(self.exam.key.request(check, mode), self.seconds(check)).outcomes

    def failure(self, check: Check, error: LoadError | StoppedError) -> CheckResult:
        if isinstance(error, LoadError):
            return problems.raised(check, error.problem, self.tree, self._limits)
        if error.reason == "time":
            self._seconds = self._limits.seconds * AFTER_A_HANG
        return problems.stopped(check, error, self.tree, self._limits)

    def owns(self, origin: str, line: int) -> bool:
        """Whether a place lies in the unit's own definition."""
        place = self.tree.locate(origin, line)
        if not (place and self.source):
            return False
        start = self.source.start
        is_inside = 0 <= place.line - start.line <= self.source.text.count("\n")
        return is_inside and (place.file, place.cell) == (start.file, start.cell)
