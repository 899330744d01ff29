"""Runs a master in the sandbox, and reads back how its statements went and which calls they made."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import TypeAdapter

from grader.checks.claims import Trial
from grader.checks.declare import Assignment, AuthorsLine, Check, Unit
from grader.checks.types.base import Cases, CheckType
from grader.errors import AuthoringError
from grader.importing.answers import Answer
from grader.importing.master import Master
from grader.importing.scripts import ScriptStep
from grader.importing.spy import spied_on
from grader.running.inputs import InputSource
from grader.running.reference import define
from grader.running.runner import Conditions, Runner
from grader.sandbox.launchers import Launcher
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcome, Problem
from grader.sandbox.requests import Limits
from grader.sandbox.session import History, LoadError
from grader.submission.tree import Tree

NOWHERE = AuthorsLine(Path("checks.py"), 0)
MEGABYTES = 4096


@dataclass(frozen=True)
class Described:
    """A value that was passed or returned."""

    kind: Literal["literal", "type", "generator", "array", "dict", "list", "tuple", "opaque"]
    value: bool | int | float | str | None = None
    items: "dict[str, Described]" = field(default_factory=dict)
    shape: tuple[int, ...] = ()
    dtype: str = ""
    low: float = 0
    high: float = 0
    is_whole: bool = False
    counts_up: bool = False
    is_shuffled: bool = False
    """It was seen to count up, and is drawn in any order."""
    sums_to_one: tuple[int, ...] = ()
    """The axes along which it does."""
    has_a_structure: bool = False
    is_a_tensor: bool = False
    needs_gradient: bool = False
    is_a_parameter: bool = False
    has_a_gradient: bool = False

    @property
    def is_opaque(self) -> bool:
        return self.kind == "opaque" or any(each.is_opaque for each in self.items.values())


@dataclass(frozen=True)
class SeenCall:
    unit: str
    method: str
    family: Literal["", "module", "optimizer", "autograd", "model", "layer"]
    built: dict[str, Described]
    """The arguments of its object's constructor."""
    given: dict[str, Described]
    changed: dict[str, Described]
    """The arguments that it changed, as it left them."""
    made_by: dict[str, str]
    """For an argument that another answer returned last, as a cache is: that answer."""
    are_related: bool
    """Some of its arguments follow from others, so they cannot be drawn apart."""
    holds: list[str]
    """The paths of the arrays in its object, once that was built."""
    holds_now: list[str]
    returned: Described
    is_direct: bool
    is_random: bool
    callees: list[str]
    """The answers that this one was ever seen to call."""


@dataclass(frozen=True)
class _StepOutcome:
    error: str
    seconds: float
    called: list[str]
    reached: list[str]


@dataclass(frozen=True)
class _Transcript:
    steps: list[_StepOutcome]
    calls: list[SeenCall]


_TRANSCRIPT = TypeAdapter(_Transcript)


@dataclass(frozen=True)
class Laboratory:
    """Runs probes on the solution, or on the starter."""

    master: Master
    launcher: Launcher

    @contextlib.contextmanager
    def runner(self, unit: Unit, seconds: float, tree: Tree | None = None) -> Iterator[Runner]:
        definition = define(unit, tree or self.master.tree)
        definition = replace(definition, program=replace(definition.program, imitates_displays=True))
        conditions = Conditions(self.launcher, InputSource("import"), Limits(seconds, MEGABYTES), tensors=False)
        with Runner(definition, conditions, History()) as runner:
            yield runner

    def record(self, path: str, steps: Sequence[tuple[ScriptStep, float]], answers: Sequence[Answer]) -> list[SeenCall]:
        """It notes in each step how that went. Each has its limit in seconds."""
        code = [each for each in answers if not each.is_a_variable]
        in_modules = [each for each in code if each.path.lower().endswith(".py")]
        first = next((each for each in (*in_modules, *code, *answers) if each.path == path), (in_modules or answers)[0])
        others = [target_of(each) for each in in_modules if each.name != first.name]
        unit = Assignment("").unit("script", "", target_of(first), uses=others)
        unit.is_live = True
        loaded, defined = (
            {it.name: it.id for it in each} for each in (in_modules, [it for it in code if it.path == path])
        )
        is_at_home = (first.path == path and path.lower().endswith(".py")) or (first.path != path and not in_modules)
        probe = partial(spied_on, [(step.test, seconds) for step, seconds in steps], loaded, defined, is_at_home)
        check = Check(unit, "script", "", CheckType(), probe, Trial.same_as_reference, NOWHERE, is_an_own_test=True)
        with self.runner(unit, seconds=60 + sum(seconds for _step, seconds in steps)) as runner:
            outcome = tried(runner, check)
        if outcome.problem:
            raise AuthoringError(f"{path} cannot be run: {outcome.problem.type}: {outcome.problem.message}")
        transcript = _TRANSCRIPT.validate_json(np.asarray(outcome.values["json"], np.uint8).tobytes())
        for (step, _seconds), each in zip(steps, transcript.steps, strict=True):
            step.error, step.seconds, step.called, step.reached = each.error, each.seconds, each.called, each.reached
            if step.statement and (unreadable := step.statement.syntax_error):
                step.error = f"{unreadable.type}: {unreadable.message}"
        drawing = {each.id for each in answers if each.may_draw}
        return [replace(call, is_random=True) if call.unit in drawing else call for call in transcript.calls]


def target_of(answer: Answer) -> str:
    return f"{answer.path}:{answer.name}"


def tried(runner: Runner, check: Check, cases: Cases = ()) -> Outcome:
    """One case, the first by default. Whatever stops it is its problem."""
    try:
        return runner.run_case(replace(check, cases=cases) if cases else check, 0, "plain")
    except LoadError as error:
        return Outcome(problem=error.problem)
    except StoppedError as stop:
        return Outcome(problem=Problem(type="Stopped", message=stop.reason))
