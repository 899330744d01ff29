"""Makes code that was written for a desk run unattended: no prompt, plot or progress bar gets in its way."""

import builtins
import os
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any, NoReturn, Self

import numpy as np

from grader.sandbox.child.home import Home
from grader.submission.program import DISPLAY_LIBRARIES, Place

NEED_A_PERSON = frozenset({"ipdb", "pdb", "turtle"})

# Names that numpy removed in 1.24 and 2.0.
REMOVED = {
    **{"int": int, "float": float, "complex": complex, "object": object, "str": str},
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), np.inf),
    **{"NINF": -np.inf, "NaN": np.nan, "NAN": np.nan, "float_": np.float64, "bool8": np.bool_},
    **{"product": np.prod, "cumproduct": np.cumprod, "alltrue": np.all, "sometrue": np.any},
    **{"round_": np.round, "mat": np.asmatrix, "row_stack": np.vstack, "in1d": np.isin},
    "asscalar": lambda array: array.item(),
    "asfarray": lambda array, dtype=float: np.asarray(array, dtype),
}


class Inert:
    """Accepts any use, and does nothing."""

    __all__ = ()

    def __init__(self, on_use: Callable[[], None] = lambda: None) -> None:
        self._on_use = on_use

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("__"):
            raise AttributeError(name)
        self._on_use()
        return self

    def __call__(self, *_args: Any, **_options: Any) -> Self:
        self._on_use()
        return self

    __getitem__ = __setitem__ = __enter__ = __call__

    def __exit__(self, *_exception: object) -> None:
        return None

    def __iter__(self) -> Iterator[Any]:
        self._on_use()
        return iter((self, self))  # figure, axes = plt.subplots()


class _InertBar(Inert):
    """`tqdm`, the module and the class: hands back the items that it is given."""

    def __init__(self, items: Any = ()) -> None:
        super().__init__()
        self._items = items

    def __call__(self, iterable: Any = (), *_args: Any, **_options: Any) -> Self:
        return type(self)(iterable)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def trange(self, *bounds: int, **_options: Any) -> "_InertBar":
        return _InertBar(range(*bounds))


class Imitations:
    """Stand-ins for the libraries that only show things. One that is not installed always gets one."""

    def __init__(self, home: Home, even_if_installed: bool) -> None:
        self._home, self._even_if_installed = home, even_if_installed
        self.latest: tuple[Place, str] | None = None
        """Where the student's code last used a library that is not installed, and its name."""
        self._absent = ""

    def of(self, library: str) -> Inert | None:
        if library in NEED_A_PERSON:
            return Inert()
        if library not in DISPLAY_LIBRARIES:
            return None
        if library not in sys.modules and find_spec(library) is None:
            self._absent = library
            return _InertBar() if library == "tqdm" else Inert(lambda: self._note_use(library))
        if not self._even_if_installed:
            return None
        return _InertBar() if library == "tqdm" else Inert()

    def behind(self, place: Place, message: str) -> str:
        """The absent library whose imitation an error comes from, if it does."""
        if self.latest and self.latest[0] == place:
            return self.latest[1]
        return self._absent if Inert.__name__ in message else ""

    def _note_use(self, library: str) -> None:
        if frame := self._home.nearest(sys._getframe()):
            self.latest = self._home.place(frame), library


def _exit(status: object = None) -> NoReturn:
    raise SystemExit(status)


def _input(_prompt: object = "") -> NoReturn:
    raise EOFError("input() has nobody to ask")


def install(home: Home, shell: Inert, on_alias: Callable[[str], None]) -> None:
    os._exit = os.abort = _exit  # so that the line can be named
    vars(builtins).update(exit=_exit, quit=_exit, input=_input, get_ipython=lambda: shell)
    vars(builtins).update(display=Inert(), breakpoint=Inert())
    missing = vars(np)["__getattr__"]

    def with_aliases(name: str) -> Any:
        if name not in REMOVED or not home.is_students(sys._getframe(1)):
            return missing(name)
        on_alias(name)
        return REMOVED[name]

    vars(np)["__getattr__"] = with_aliases
