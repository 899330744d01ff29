"""Makes code that was written for a desk run unattended: no prompt, plot or progress bar gets in its way."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, Self

import numpy as np

INERT_LIBRARIES = frozenset({"IPython", "ipdb", "matplotlib", "mpl_toolkits", "pdb", "seaborn", "tqdm", "turtle"})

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

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *_args: Any, **_options: Any) -> Self:
        return self

    __getitem__ = __setitem__ = __enter__ = __call__

    def __exit__(self, *_exception: object) -> None:
        return None

    def __iter__(self) -> Iterator[Any]:
        return iter((self, self))  # figure, axes = plt.subplots()


class _Progress(Inert):
    """`tqdm`, the module and the class: hands back the items that it is given."""

    def __init__(self, items: Any = ()) -> None:
        self._items = items

    def __call__(self, iterable: Any = (), *_args: Any, **_options: Any) -> Self:
        return type(self)(iterable)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def trange(self, *bounds: int, **_options: Any) -> "_Progress":
        return _Progress(range(*bounds))


def inert_library(name: str) -> Inert:
    return _Progress() if name.startswith("tqdm") else Inert()


def _exit(status: object = None) -> NoReturn:
    raise SystemExit(status)


def _input(_prompt: object = "") -> NoReturn:
    raise EOFError("input() has nobody to ask")


BUILTINS = {"exit": _exit, "quit": _exit, "input": _input} | dict.fromkeys(
    ("get_ipython", "display", "breakpoint"), Inert()
)


def install(on_alias: Callable[[str], None]) -> None:
    os._exit = os.abort = _exit  # so that the line can be named
    missing = vars(np)["__getattr__"]

    def with_aliases(name: str) -> Any:
        if name not in REMOVED:
            return missing(name)
        on_alias(name)
        return REMOVED[name]

    vars(np)["__getattr__"] = with_aliases


@contextlib.contextmanager
def silence(student_builtins: dict[str, Any]) -> Iterator[None]:
    """A debugging `print` must not count as slow code, nor must the formatting of an array for it."""
    before, student_builtins["print"] = student_builtins["print"], Inert()
    brief: dict[str, Any] = {"threshold": 0, "edgeitems": 1}
    if np.lib.NumpyVersion(np.__version__) >= "2.1.0":
        brief["override_repr"] = lambda _array: "array"
    try:
        with np.printoptions(**brief):
            yield
    finally:
        student_builtins["print"] = before
