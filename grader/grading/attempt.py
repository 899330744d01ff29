"""One definition of one unit, loaded in the sandbox and ready to be probed."""

import contextlib
from typing import Self

from grader.checks.declare import Check, Unit
from grader.grading import problems
from grader.grading.doubts import doubt_about
from grader.grading.exam import Exam
from grader.grading.judging import verdict
from grader.grading.key import Outcomes
from grader.results import CheckResult, Evidence, Excerpt, Flag
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Problem
from grader.sandbox.requests import Load, Mode
from grader.sandbox.session import Findings, LoadError, Loading, Session
from grader.submission.program import Program
from grader.submission.tree import Tree
from grader.text import _

REFERENCE_MULTIPLE = 10
AFTER_A_HANG = 1 / 8
"""Once a unit has hung, its other checks get this share of the time, so that hanging everywhere is cheap."""
LACKS = ("NameError", "ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError")


class Attempt:
    def __init__(
        self, exam: Exam, unit: Unit, tree: Tree, program: Program, source: Excerpt | None, findings: Findings
    ) -> None:
        self.exam, self.unit, self.tree, self.source = exam, unit, tree, source
        self.may_keep_state = program.may_keep_state
        self._limits = exam.rubric.sandbox_limits
        self._seconds = self._limits.seconds
        load = Load(program, unit.target.qualified if unit.target else "", exam.tensors)
        copy = tree.copy(program.scripts)
        self._public = Session(exam.launcher, load, copy, self._limits, findings)
        # Nothing that code has seen of a hidden check's inputs may come out, even as a note.
        self._hidden = Session(
            exam.launcher, load, copy, self._limits, Findings(dict(findings.stuck), {*findings.overran})
        )
        self.holds: list[Flag] = []
        """Why checks are held for the instructor."""
        self.lacks_something = False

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

    def loading(self) -> Loading:
        """As a child that has seen nothing hidden reports it."""
        if all(map(self.exam.rubric.hides, self.unit.checks)):
            with contextlib.suppress(LoadError, StoppedError):
                self._public.child()
        return self._public.loading

    def raised(self, check: Check, problem: Problem) -> CheckResult:
        self.lacks_something |= problem.type in LACKS
        return self.held(check, problem) or problems.raised(check, problem, self.tree, self._limits)

    def held(self, check: Check, problem: Problem) -> CheckResult | None:
        """The verdict on a problem whose cause may be ours."""
        if not (flag := doubt_about(problem, self.tree)):
            return None
        if self.exam.rubric.hides(check):
            flag = Flag(flag.reason, _("The hidden check `{name}` could not be run here.", name=check.name))
        self.holds.append(flag)
        location = self.tree.locate(problem.origin, problem.line)
        return verdict(check, "pending", flag.detail, evidence=Evidence(location=location))

    def failure(self, check: Check, error: LoadError | StoppedError) -> CheckResult:
        if isinstance(error, LoadError):
            return self.raised(check, error.problem)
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
