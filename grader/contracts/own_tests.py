"""An instructor's own tests, run beside the student's code.

An assertion is decided inside the sandbox. What a test only prints is recorded, and compared outside it.
"""

import ast
import contextlib
import doctest
import io
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, wraps
from pathlib import Path
from typing import Any

import numpy as np

from grader.checks.claims import Findings, Rng, Trial, holds
from grader.checks.declare import AuthorsLine, Check, Unit
from grader.checks.types.base import HasProperty, MatchesReference, SecondOpinion
from grader.contracts.driver import Results
from grader.contracts.values import in_parts
from grader.sandbox.child.subject import own_object
from grader.text import _

Globals = dict[str, Any]
FILE, PASSED, FAILURE = "<test>", "passed", "failure"
CALLS_COMPARED, TRIES_IF_RANDOM = 3, 3


@dataclass(frozen=True)
class OwnTest:
    """One entry of a file of tests. It has one of `code`, `doctest` and `pytest`."""

    where: str
    setup: str = ""
    code: str = ""
    shows: str | None = None
    """What the code must print, followed by the value of its last line."""
    doctest: str = ""
    pytest: str = ""
    """A node id, such as `tests/test_optim.py::test_adam`."""
    reads: Sequence[str] = ()
    """The student's top-level names that it needs, beside the unit."""
    files: Sequence[str] = ()
    """The course's modules that it imports. They replace the student's copies."""
    is_apart: bool = False
    """It comes from another file than the unit does, so what it defines must not reach the unit."""
    compares: int = 0
    """If it is not 0, nothing is asserted, and so many of the unit's results are compared with the reference's."""
    is_random: bool = False
    """It then fails only if it does so on several draws."""
    is_slow: bool = False
    """It is then not run again to find the line at fault."""
    contents: Mapping[str, str] = field(default_factory=dict, repr=False)


class Tests:
    """A YAML file of tests, by name. `reference` is the folder that their `files` are read from."""

    def __init__(self, path: Path, reference: Path) -> None:
        import yaml

        self._path, self._reference = path, reference
        self._entries = yaml.safe_load(path.read_text("utf-8")) or {}

    def add(self, unit: Unit, *names: str, after: Sequence[Unit] = (), weight: float = 1) -> None:
        """Each becomes a check with this weight. `after` lists the other units that they call."""
        for name in names:
            entry = self._entries[name]
            contents = {path: (self._reference / path).read_text("utf-8") for path in entry.get("files", ())}
            test = OwnTest(**entry, contents=contents)
            unit.add(as_check(unit, name, test, AuthorsLine(self._path, 1), after, weight))


def as_check(
    unit: Unit, name: str, test: OwnTest, place: AuthorsLine, after: Sequence[Unit] = (), weight: float = 1
) -> Check:
    """Beside a contract, a test is a second opinion, so that a slip which the contract finds is charged once."""
    assert unit.target is not None
    unit.reads = tuple(dict.fromkeys((*unit.reads, *test.reads)))
    of_a_contract = [check for check in unit.correctness if not check.is_an_own_test]
    usual_type = MatchesReference() if test.compares else HasProperty()
    return Check(
        unit,
        name,
        _("It passes a test in {file}.", file=test.where.partition(", cell")[0]),  # a handout's cells are shifted
        SecondOpinion() if of_a_contract else usual_type,
        partial(_tested, test, unit.target.name),
        Trial.same_as_reference if test.compares else _passes,
        place,
        is_from_a_contract=True,
        is_an_own_test=True,
        kind="behaviour",
        weight=weight,
        after=[*after, *of_a_contract],
        ordinary=not unit.checks,
        seconds=float(test.is_slow),
    )


def run_test(test: OwnTest, namespace: Globals) -> None:
    """Raises what the test does."""
    for path, text in test.contents.items():
        with contextlib.suppress(OSError):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text, "utf-8")
    for statement in ast.parse(test.setup).body:
        with contextlib.suppress(ImportError):  # a hand-in may be laid out in another way, and still have the names
            exec(compile(ast.Module([statement], []), "<setup>", "exec"), namespace)
    if test.pytest:
        _run_pytest(test.pytest)
    elif test.doctest:
        _run_doctest(test.doctest, namespace)
    elif test.shows is None:
        exec(compile(test.code, FILE, "exec"), namespace)
    elif (shown := _shown_by(test.code, namespace)).split() != test.shows.split():
        raise MismatchError(f"{test.code.strip().splitlines()[-1][:120]} → {shown.strip()[:70]}")


class MismatchError(AssertionError):
    """A test's own verdict, in its own words."""


def _tested(test: OwnTest, name: str, code: Any, _rng: Rng, /, home: Globals) -> Results:
    """It runs in the student's own namespace, as a notebook's cell would, and leaves that as it was."""
    subject, results, before = own_object(code, name), list[Any](), dict(home)
    if subject is None or subject is Ellipsis:
        raise NotImplementedError
    try:
        home[name] = _keeping(results, subject) if test.compares else subject
        if test.compares:
            _run_for_its_calls(results, test, dict(home) if test.is_apart else home)
            return _numbers_in(results, test.compares)
        for _try in range(TRIES_IF_RANDOM if test.is_random else 1):
            if not (failure := _failure_of(test, dict(home) if test.is_apart else home)):
                break
        return {PASSED: not failure, FAILURE: failure}
    finally:
        home.clear()
        home.update(before)


def _run_for_its_calls(results: list[Any], test: OwnTest, namespace: Globals) -> None:
    """Once the unit has been called, what goes wrong further on is another check's concern."""
    try:
        run_test(test, namespace)
    except Exception:
        if not results:
            raise


def _failure_of(test: OwnTest, namespace: Globals) -> str:
    """An assertion in the student's own definitions is an exception like any other."""
    try:
        run_test(test, namespace)
    except MismatchError as error:
        return str(error)
    except AssertionError as error:
        frames = traceback.extract_tb(error.__traceback__)
        is_the_students = str(Path.cwd()) in frames[-1].filename and not frames[-1].filename.endswith(tuple(test.files))
        if is_the_students:
            raise
        lines = [test.code.split("\n")[(each.lineno or 1) - 1] for each in frames if each.filename == FILE]
        said = (lines[-1] if lines else frames[-1].line or "").strip()[:120], " ".join(str(error).split())
        return ": ".join(filter(None, said)) or "assert"
    return ""


def _shown_by(code: str, namespace: Globals) -> str:
    *body, last = ast.parse(code).body
    with contextlib.redirect_stdout(printed := io.StringIO()):
        exec(compile(ast.Module(body if isinstance(last, ast.Expr) else [*body, last], []), FILE, "exec"), namespace)
        value = (
            eval(compile(ast.Expression(last.value), FILE, "eval"), namespace) if isinstance(last, ast.Expr) else None
        )
    value = value.item() if isinstance(value, np.generic) else value
    return printed.getvalue() + ("" if value is None else repr(value))


def _run_doctest(text: str, namespace: Globals) -> None:
    examples = doctest.DocTestParser().get_doctest(text, dict(namespace), FILE, FILE, 0)
    try:
        doctest.DebugRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS).run(examples)
    except doctest.UnexpectedException as error:
        raise error.exc_info[1] from None
    except doctest.DocTestFailure as error:
        raise MismatchError(f"{error.example.source.strip()[:120]} → {error.got.strip()[:70]}") from None


def _run_pytest(node: str) -> None:
    """A test that is skipped, or that is not found, has not passed."""
    import pytest

    raised: list[BaseException] = []

    class Listener:
        passes = 0

        def pytest_exception_interact(self, call: Any) -> None:
            raised.append(call.excinfo.value)

        def pytest_runtest_logreport(self, report: Any) -> None:
            self.passes += report.when == "call" and report.passed

    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    plugins = [
        each for name in ("cacheprovider", "faulthandler", "logging", "terminal") for each in ("-p", f"no:{name}")
    ]
    arguments = [node, *plugins, "-s", "--assert=plain", "-c", os.devnull, "--rootdir=.", "--confcutdir=."]
    pytest.main(arguments, plugins=[listener := Listener()])
    if raised:
        raise raised[0] if isinstance(raised[0], Exception) else MismatchError(str(raised[0]))
    if not listener.passes:
        raise MismatchError(f"{node} did not run")


def _keeping(results: list[Any], function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def kept(*args: Any, **options: Any) -> Any:
        returned = function(*args, **options)
        results.extend([_copied(returned)] if len(results) < CALLS_COMPARED else [])
        return returned

    return kept


def _copied(value: Any) -> Any:
    """Later calls may change it in place."""
    if isinstance(value, dict):
        return {key: _copied(each) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    return value.copy() if isinstance(value, np.ndarray) else value


def _numbers_in(results: list[Any], count: int) -> Results:
    if not results or results[0] is None:
        raise NotImplementedError
    found: Results = {}
    for number, result in enumerate(results, start=1):
        for name, value in _parts(f"call {number}", result, count):
            found |= in_parts(name, value.numpy() if hasattr(value, "numpy") and "torch" not in sys.modules else value)
    return dict(list(found.items())[:100])


def _parts(name: str, result: Any, count: int) -> Iterator[tuple[str, Any]]:
    if isinstance(result, tuple):
        yield from ((f"{name}[{at}]", each) for at, each in enumerate(result[:count]))
    else:
        yield name, result


def _passes(trial: Trial) -> Findings:
    yield holds(trial[PASSED] == 1, _("This fails: `{test}`", test=str(trial.seen.get(FAILURE, "")).replace("`", "'")))
