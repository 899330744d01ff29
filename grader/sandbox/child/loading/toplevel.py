"""Runs a file's top-level statements one by one, and passes over those that fail."""

import contextlib
import linecache
import marshal
from collections import defaultdict
from types import CodeType
from typing import Any

from grader.sandbox.child.home import Home
from grader.sandbox.child.loading.timekeeper import Overrun, Timekeeper
from grader.sandbox.child.problems import ProblemReporter, undefined_name
from grader.sandbox.replies import Problem
from grader.sandbox.requests import Load
from grader.submission.program import BadSyntax, Place, Script, Step

Globals = dict[str, Any]


class TopLevel:
    def __init__(self, request: Load, home: Home, timekeeper: Timekeeper, problems: ProblemReporter) -> None:
        self._request, self._home, self._timekeeper, self._problems = request, home, timekeeper, problems
        self._open_trys = 0
        self.passed_over: dict[Step, Problem] = {}
        self.overran: list[Place] = []

    def run(self, path: str, script: Script, namespace: Globals) -> None:
        self._home.namespaces[id(namespace)] = namespace
        for origin, text in script.cells.items():
            filename = self._home.filename(path, origin)
            linecache.cache[filename] = (len(text), None, f"{text}\n".splitlines(keepends=True), filename)
        waiting = _Waiting()
        for step in script.steps:
            due = [step]
            while due:
                error = self._try(path, current := due.pop(), namespace)
                if script.is_interactive:
                    due += reversed(waiting.after(current, error, namespace))

    def _try(self, path: str, step: Step, namespace: Globals) -> BaseException | None:
        """Run one statement, and return what it raised. An `ImportError` goes on to the student's own `try`."""
        self.passed_over.pop(step, None)
        self._problems.start_afresh()
        is_guarded = self._open_trys > 0
        self._open_trys += step.is_try
        try:
            self._execute(path, step, namespace)
        except BaseException as error:
            if is_guarded and isinstance(error, ImportError):
                raise
            self.passed_over[step] = problem = self._described(step, error)
            self._problems.undefined.update(dict.fromkeys(step.binds, problem))
            return error
        finally:
            self._open_trys -= step.is_try
        for name in step.binds - {"*"}:
            self._problems.undefined.pop(name, None)
        return None

    def _execute(self, path: str, step: Step, namespace: Globals) -> None:
        if isinstance(step.code, BadSyntax):
            raise SyntaxError
        if step.place in self._request.stuck or (step.place in self._request.overran and not step.is_needed):
            raise Overrun
        filename = self._home.filename(path, step.origin)
        with self._timekeeper.running(step):
            try:
                exec(in_file(marshal.loads(step.code), filename), namespace)
            except Exception:
                if step.unannotated:
                    with contextlib.suppress(Exception):
                        return exec(in_file(marshal.loads(step.unannotated), filename), namespace)
                raise

    def _described(self, step: Step, error: BaseException) -> Problem:
        if isinstance(step.code, BadSyntax):
            return self._problems.of_syntax(step.origin, step.code)
        if isinstance(error, Overrun):
            self.overran.append(step.place)
            return Problem(type=Overrun.__name__, message="", origin=step.origin, line=step.line, hold_reason="overrun")
        return self._problems.describe(error)


class _Waiting:
    """In a notebook, a cell that lacks a name is run again once a later cell has given it."""

    def __init__(self) -> None:
        self._steps: dict[str, list[tuple[int, Step]]] = defaultdict(list)
        self._bound_at: dict[str, int] = {}
        self._turn = 0

    def after(self, step: Step, error: BaseException | None, namespace: Globals) -> list[Step]:
        """The steps to run again, now that this one has run. One whose name was bound since is not among them."""
        self._turn += 1
        if error is not None:
            if (lacking := undefined_name(error)) and lacking not in namespace:
                self._steps[lacking].append((self._turn, step))
            return []
        self._bound_at.update(dict.fromkeys(step.binds, self._turn))
        given = [name for name in (self._steps if "*" in step.binds else step.binds) if name in namespace]
        released = sorted((each for name in given for each in self._steps.pop(name, [])), key=lambda each: each[0])
        return [each for turn, each in released if all(self._bound_at.get(name, 0) < turn for name in each.binds)]


def in_file(code: CodeType, filename: str) -> CodeType:
    constants = tuple(in_file(each, filename) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_filename=filename, co_consts=constants)
