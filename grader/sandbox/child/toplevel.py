"""Runs a file's top-level statements one by one, and passes over those that fail."""

import contextlib
import linecache
import marshal
from collections import defaultdict
from dataclasses import dataclass
from types import CodeType
from typing import Any

from grader.sandbox.child.home import Home
from grader.sandbox.child.timekeeper import Overrun, Timekeeper
from grader.sandbox.child.troubles import Trouble, Troubles, undefined_name
from grader.sandbox.requests import Load
from grader.submission.program import Place, Refusal, Script, Step

Globals = dict[str, Any]


@dataclass(frozen=True)
class Failure:
    step: Step
    trouble: Trouble
    undefined: str | None = None


class TopLevel:
    def __init__(self, request: Load, home: Home, timekeeper: Timekeeper, troubles: Troubles) -> None:
        self._request, self._home, self._timekeeper, self._troubles = request, home, timekeeper, troubles
        self._is_whole = request.program.reading.is_whole
        self._open_trys = 0
        self.failures: dict[Step, Failure] = {}
        self.overran: list[Place] = []
        self.hid_an_error = False
        """A statement was passed over, though the student's own `try` around the import would have caught it."""

    def run(self, path: str, script: Script, namespace: Globals) -> None:
        self._home.namespaces[id(namespace)] = namespace
        for origin, text in script.cells.items():
            filename = self._home.filename(path, origin)
            linecache.cache[filename] = (len(text), None, f"{text}\n".splitlines(keepends=True), filename)
        waiting = _Waiting()
        for step in script.steps:
            due = [step]
            while due:
                failure = self._try(path, current := due.pop(), namespace)
                if script.is_interactive:
                    due += reversed(waiting.after(current, failure, namespace))

    def _try(self, path: str, step: Step, namespace: Globals) -> Failure | None:
        self.failures.pop(step, None)
        failure = self._obstructed(step) or self._execute(path, step, namespace)
        if failure is None:
            for name in step.binds - {"*"}:
                self._troubles.causes.pop(name, None)
            return None
        self.failures[step] = failure
        self._troubles.causes.update(dict.fromkeys(step.binds, failure.trouble))
        return failure

    def _obstructed(self, step: Step) -> Failure | None:
        if isinstance(step.code, Refusal):
            return Failure(step, Trouble.refused(step.origin, step.code))
        if step.place in self._request.stuck or (step.place in self._request.overran and not step.is_needed):
            return Failure(step, Trouble.overrun(step.place))
        return None

    def _execute(self, path: str, step: Step, namespace: Globals) -> Failure | None:
        self._troubles.start_afresh()
        is_guarded = self._open_trys > 0
        self._open_trys += step.is_try
        try:
            with self._timekeeper.running(step):
                _run_step(step, self._home.filename(path, step.origin), namespace)
        except Overrun:
            self.overran.append(step.place)
            return Failure(step, Trouble.overrun(step.place))
        except BaseException as error:
            if is_guarded and self._is_whole and isinstance(error, ImportError):
                raise
            self.hid_an_error |= is_guarded
            return Failure(step, self._troubles.describe(error), undefined_name(error))
        finally:
            self._open_trys -= step.is_try
        return None


class _Waiting:
    """In a notebook, a cell that lacks a name is run again once a later cell has given it."""

    def __init__(self) -> None:
        self._steps: dict[str, list[tuple[int, Step]]] = defaultdict(list)
        self._bound_at: dict[str, int] = {}
        self._turn = 0

    def after(self, step: Step, failure: Failure | None, namespace: Globals) -> list[Step]:
        """The steps to run again, now that this one has run. None may undo what came after it."""
        self._turn += 1
        if failure:
            if failure.undefined and failure.undefined not in namespace:
                self._steps[failure.undefined].append((self._turn, step))
            return []
        self._bound_at.update(dict.fromkeys(step.binds, self._turn))
        given = [name for name in (self._steps if "*" in step.binds else step.binds) if name in namespace]
        released = sorted((each for name in given for each in self._steps.pop(name, [])), key=lambda each: each[0])
        return [each for turn, each in released if all(self._bound_at.get(name, 0) < turn for name in each.binds)]


def _run_step(step: Step, filename: str, namespace: Globals) -> None:
    assert isinstance(step.code, bytes)
    try:
        exec(in_file(marshal.loads(step.code), filename), namespace)
    except Exception:
        if step.unannotated:
            with contextlib.suppress(Exception):
                return exec(in_file(marshal.loads(step.unannotated), filename), namespace)
        raise


def in_file(code: CodeType, filename: str) -> CodeType:
    constants = tuple(in_file(each, filename) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_filename=filename, co_consts=constants)
