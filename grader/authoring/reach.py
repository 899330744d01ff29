"""What the checks never reach: lines of the solution that no case runs, and settings that no case varies."""

import ast
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from types import FrameType
from typing import Any

import cloudpickle
import numpy as np

from grader.checks.declare import Probe, Unit
from grader.checks.types.base import CheckType, Role
from grader.course.solution import REGION
from grader.grading.context import Context

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # no child can import this package

NOT_A_SETTING = "…"


def never_reached(context: Context) -> Iterator[str]:
    """These may be harmless, so they are told and not refused."""
    lines, values = _traced(context)
    for path, text in context.loaded.solution.items():
        place = f"reference/{context.loaded.id}/{path}"
        if (context.loaded.course.root / place).exists() and lines[path]:
            for line in sorted(_lines_to_write(text) - lines[path]):
                yield f"Never run: {place}:{line}: `{text.splitlines()[line - 1].strip()}`"
    graded = {name for unit in context.units for name in _functions_of(unit, list(values))}
    for function in (each for each in values if each in graded):
        for name, seen in values[function].items():
            if len(seen) == 1 and NOT_A_SETTING not in seen:
                yield f"Never varied: in `{function}`, `{name}` is always `{min(seen)}`"


def _traced(context: Context) -> tuple[dict[str, set[int]], dict[str, dict[str, set[str]]]]:
    """The lines that ran in each file, and the values of each function's arguments."""
    assert context.key.reference is not None
    lines: dict[str, set[int]] = defaultdict(set)
    values: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    checks = [check for unit in context.units for check in context.checks_of(unit) if check.role is not Role.METHOD]
    for check in checks:
        probe = partial(_watched, check.type.prepared(check.probe), list(context.loaded.solution))
        outcomes = context.key.reference.runner(check.unit).run(replace(check, probe=probe, type=CheckType()), "bare")
        for outcome in (each for each in outcomes if not each.problem):
            trace = json.loads(np.asarray(outcome.values["trace"], np.uint8).tobytes())
            for path, line in trace["lines"]:
                lines[path].add(line)
            for function, name, value in trace["arguments"]:
                values[function][name].add(value)
    return lines, values


def _lines_to_write(text: str) -> set[int]:
    """The first line of each statement that lies in a function and in a marked region."""
    marked: set[int] = set()
    for region in REGION.finditer(text):
        marked.update(range(text.count("\n", 0, region.start()) + 1, text.count("\n", 0, region.end()) + 1))
    functions = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)]
    statements = [node for each in functions for body in each.body for node in ast.walk(body)]
    return marked & {node.lineno for node in statements if isinstance(node, ast.stmt) and _does_something(node)}


def _does_something(statement: ast.stmt) -> bool:
    is_a_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return not (is_a_docstring or isinstance(statement, ast.Pass | ast.Global | ast.Nonlocal))


def _functions_of(unit: Unit, called: list[str]) -> list[str]:
    """A function, or the constructor and the methods of a class."""
    return [name for name in called if unit.target and name.partition(".")[0] == unit.target.name and "<" not in name]


@dataclass
class _Tracer:
    paths: list[str]
    lines: set[tuple[str, int]] = field(default_factory=set)
    arguments: set[tuple[str, str, str]] = field(default_factory=set)

    def on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        code = frame.f_code
        path = next((each for each in self.paths if code.co_filename.endswith(f"handin/{each}")), None)
        for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] if path else ():
            given = frame.f_locals.get(name)
            entries = {f"{name}[{key!r}]": it for key, it in given.items()} if type(given) is dict else {name: given}
            self.arguments |= {(code.co_qualname, key, _as_a_setting(value)) for key, value in entries.items()}
        return partial(self._on_line, path) if path else None

    def _on_line(self, path: str, frame: FrameType, _event: str, _argument: Any) -> Any:
        self.lines.add((path, frame.f_lineno))
        return frame.f_trace


def _as_a_setting(value: Any) -> str:
    parts = value if isinstance(value, tuple | list) else [value]
    return repr(value) if all(isinstance(each, int | float | str | None) for each in parts) else NOT_A_SETTING


def _watched(probe: Probe, paths: list[str], /, *arguments: Any, **case: Any) -> dict[str, Any]:
    """In the sandbox. An observation is an array, so the trace goes back as bytes."""
    tracer = _Tracer(paths)
    sys.settrace(tracer.on_call)
    try:
        probe(*arguments, **case)
    finally:
        sys.settrace(None)
    trace = json.dumps({"lines": list(tracer.lines), "arguments": sorted(tracer.arguments)})
    return {"trace": np.frombuffer(trace.encode(), np.uint8)}
