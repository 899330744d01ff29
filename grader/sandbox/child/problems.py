"""Describes an exception: where it comes from, and whether the cause may be the grader's and not the student's."""

import contextlib
import pkgutil
import re
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, ModuleType

from grader.sandbox.child.attempts import BlockedAttempts
from grader.sandbox.child.home import Home
from grader.sandbox.child.loading.standins import Imitations
from grader.sandbox.child.loading.timekeeper import Overrun
from grader.sandbox.child.subject import ToyError
from grader.sandbox.replies import MAX_LISTED, TOO_MANY_WEIGHTS, Problem
from grader.sandbox.requests import HoldReason
from grader.submission import parsing
from grader.submission.notebooks import encodable
from grader.submission.program import BadSyntax, Place

NO_GPU = re.compile(r"\b(cuda|nvidia|gpus?|mps|xpu|accelerator)\b", re.IGNORECASE)
PROCESS_MODULES = frozenset({"multiprocessing", "subprocess", "asyncio", "loky"})
SHORTEST_TYPO = 5
"""Shorter names are often one letter apart by design, as `elu` and `gelu` are."""
NOT_IMPORTED = re.compile(r"cannot import name '(\w+)'")


class ProblemReporter:
    def __init__(self, home: Home, attempts: BlockedAttempts, imitations: Imitations) -> None:
        self._home, self._attempts, self._imitations = home, attempts, imitations
        self.undefined: dict[str, Problem] = {}
        """For a name that is undefined because its statement failed, that failure. `*` stands for any name."""
        self._unparsed: dict[Problem, str] = {}

    def start_afresh(self) -> None:
        """Forget what earlier code ran into, since it does not explain the next exception."""
        self._attempts.latest = self._imitations.latest = None

    def of_syntax(self, origin: str, error: BadSyntax) -> Problem:
        problem = Problem(type=error.type, message=error.message[:500], origin=origin, line=error.line)
        self._unparsed[problem] = error.text
        return problem

    def examined(self, problem: Problem) -> Problem:
        """Marks a syntax error that a newer Python would not raise. This is slow, so ask only where it matters."""
        if (text := self._unparsed.get(problem)) and _is_newer_syntax(text):
            return problem.model_copy(update={"hold_reason": "newer-syntax"})
        return problem

    def describe(self, error: BaseException) -> Problem:
        """An undefined name is put down to the statement that should have defined it, if that failed."""
        if (name := undefined_name(error)) is not None:
            if name in self.undefined:
                return self.undefined[name]
            if "*" in self.undefined and self.undefined["*"].hold_reason:
                return self.undefined["*"]
        places = [
            self._home.place(frame, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if self._home.holds(frame.f_code.co_filename)
        ]
        message = self._home.without_folder(_message(error))[:500]
        kind = "MemoryError" if "DefaultCPUAllocator" in message else type(error).__name__
        if kind == "MemoryError" and _is_building_a_layer(error):
            kind = TOO_MANY_WEIGHTS
        origin, line = places[-1] if places else ("", 0)
        hold_reason, subject = self._hold_reason(error.__cause__ or error, (origin, line), message)
        return Problem(
            type=kind[:100],
            message=message,
            origin=origin,
            line=line,
            callers=tuple(reversed(places[:-1]))[:MAX_LISTED],
            hold_reason=hold_reason,
            subject=subject[:100],
        )

    def _hold_reason(self, error: BaseException, place: Place, message: str) -> tuple[HoldReason | None, str]:
        if isinstance(error, Overrun):
            return "overrun", ""
        missing = error.name if isinstance(error, ImportError) else None
        if (
            missing
            and missing != "numpy"
            and not self._is_students_module(missing)
            and not _is_misspelt(error, missing)
        ):
            return "library", missing
        if library := self._imitations.behind(place, message):
            return "library", library
        if isinstance(error, ToyError):
            return "toy", ""
        if isinstance(error, AttributeError) and _is_toy(error.obj):
            return "toy", str(error.name)
        if "torch" in sys.modules and _asks_for_a_gpu(error):
            return "gpu", ""
        if isinstance(error, OSError) and _went_through(error, PROCESS_MODULES):
            return "process", ""
        return self._attempts.behind(error, place), ""

    def _is_students_module(self, name: str) -> bool:
        top = sys.modules.get(name.partition(".")[0])
        if top is None:
            return False
        is_bare_package = not getattr(top, "__file__", None) and hasattr(top, "__path__")
        folders = list(top.__path__) if is_bare_package else []
        is_ours = all(Path(folder).is_relative_to(self._home.folder) for folder in folders)
        return id(vars(top)) in self._home.namespaces or (is_bare_package and is_ours)


def undefined_name(error: BaseException) -> str | None:
    """The global name that was looked for in vain, if that is the error."""
    if isinstance(error, NameError) or (isinstance(error, AttributeError) and isinstance(error.obj, ModuleType)):
        return None if isinstance(error, UnboundLocalError) else error.name
    found = NOT_IMPORTED.match(_message(error)) if isinstance(error, ImportError) else None
    return found[1] if found else None


def _is_misspelt(error: BaseException, module: str) -> bool:
    """Whether what could not be imported is one slip of the finger away from something that is installed."""
    if name := undefined_name(error):
        owner = sys.modules.get(module)
    else:
        parent, _dot, name = module.rpartition(".")
        if not parent:  # `cupy` is a library, and no slip for `copy`
            others = [each for each in ("numpy", "torch") if each != name and len(each) == len(name)]
            return any(_is_one_slip_from(name, each) for each in others)
        owner = sys.modules.get(parent)
    known = {*dir(owner), *(each.name for each in pkgutil.iter_modules(getattr(owner, "__path__", [])))}
    return name not in known and any(_is_one_slip_from(name, each) for each in known)


def _is_one_slip_from(typed: str, real: str) -> bool:
    """Letter case aside, one letter is added, left out or changed, or two have changed places."""
    typed, real = typed.lower(), real.lower()
    shortened = [{word, *(word[:at] + word[at + 1 :] for at in range(len(word)))} for word in (typed, real)]
    return typed == real or (len(real) >= SHORTEST_TYPO and not real.startswith("_") and not set.isdisjoint(*shortened))


def _is_toy(value: object) -> bool:
    """Whether a probe made it. A probe's code is pickled by value, so its module is not in this process."""
    owners = [value] if isinstance(value, FunctionType) else type(value).__mro__
    return any(each.__module__ not in sys.modules for each in owners)


def _asks_for_a_gpu(error: BaseException) -> bool:
    return isinstance(error, AssertionError | RuntimeError | TypeError) and bool(NO_GPU.search(_message(error)))


def _is_building_a_layer(error: BaseException) -> bool:
    frames = [frame for frame, _line in traceback.walk_tb(error.__traceback__)]
    return any(
        each.f_code.co_name == "__init__" and "torch.nn" in each.f_globals.get("__name__", "") for each in frames
    )


def _went_through(error: BaseException, packages: frozenset[str]) -> bool:
    names = (str(frame.f_globals.get("__name__")) for frame, _line in traceback.walk_tb(error.__traceback__))
    return any(packages.intersection(name.split(".")) for name in names)


def _is_newer_syntax(text: str) -> bool:
    """libcst reads the newest grammar on any Python. A self-check, which runs on the student's own, lacks it."""
    with contextlib.suppress(*parsing.PARSE_ERRORS):
        parsing.parsed(text)
        return False  # it was refused for a byte that is not in the text any more
    if find_spec("libcst") is None:
        return False
    import libcst

    try:
        libcst.parse_module(text)
    except Exception:  # it has several kinds, for its tokenizer, its parser and its nodes
        return False
    return True


def _message(error: BaseException) -> str:
    try:
        return encodable(str(error)[:2000])
    except BaseException:
        return ""
