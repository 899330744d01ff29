"""Compares what was returned with what was expected, and says where they differ most."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.results import ComparedEntry, Comparison
from grader.text import _

Array = NDArray[Any]
WINDOW = (8, 6)
ERROR_STEPS = (0.01, 0.1, 0.5)
"""Errors, as a share of the array's typical size, at which the heat map darkens."""


@dataclass(frozen=True)
class Pair:
    """An entry is right within `tolerance` times (its own size + the array's typical size + 0.01)."""

    name: str
    seen: Array | str
    expected: Array | str
    tolerance: float
    batch: str = ""
    """In words, the further batch of the case that it comes from."""

    @cached_property
    def arrays(self) -> tuple[Array, Array] | None:
        """Both, if they are numbers of one shape. `np.matrix` turns scalars and vectors into 2-d arrays."""
        seen, expected = self.seen, self.expected
        if isinstance(seen, str) or isinstance(expected, str):
            return None
        if expected.ndim < 2 <= seen.ndim + 1 and seen.squeeze().shape == expected.squeeze().shape:
            seen = seen.reshape(expected.shape)
        return (seen.astype(float), expected.astype(float)) if seen.shape == expected.shape else None

    @cached_property
    def wrong(self) -> Array:
        assert self.arrays is not None
        seen, expected = self.arrays
        with np.errstate(all="ignore"):
            return ~(np.abs(seen - expected) <= self.tolerance * (np.abs(expected) + _typical(expected) + 0.01))

    @cached_property
    def agrees(self) -> bool:
        if self.arrays is None:
            return isinstance(self.seen, str) and isinstance(self.expected, str) and self.seen == self.expected
        return not self.wrong.any() and bool(np.isfinite(self.arrays[0]).all())

    def against(self, expected: Array) -> bool:
        """Whether what was seen agrees with another array, within 1e-3 at most, so that no cause fits by chance."""
        return Pair(self.name, self.seen, expected, min(self.tolerance, 1e-3)).agrees

    def explain(self) -> tuple[str, Comparison]:
        if self.batch:
            message, shown = replace(self, batch="").explain()
            return _("on {batch}, {message}", batch=self.batch, message=message), shown
        if self.arrays is None:
            shown = Comparison(self.name, _kind(self.expected), _kind(self.seen))
            return _(
                "`{name}`: expected {expected}, but got {returned}.",
                name=self.name,
                expected=shown.expected,
                returned=shown.returned,
            ), shown
        seen, expected = self.arrays
        with np.errstate(all="ignore"):
            errors = np.nan_to_num(np.abs(seen - expected), nan=np.inf) * self.wrong
        index = tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))
        values = {"expected": f"{expected[index]:z.7g}", "returned": f"{seen[index]:z.7g}"}
        if not index:
            message = _("`{name}` is {returned}, but should be {expected}.", name=self.name, **values)
            return message, Comparison(self.name, values["expected"], values["returned"])
        count = int(self.wrong.sum())
        message = _(
            "`{name}` is wrong in {count} of {size} entries. The worst is `{name}{index}`: {returned}, "
            "but should be {expected}.",
            **{"name": self.name, "count": count, "size": seen.size, "index": str(list(index))},
            **values,
        )
        corner, window = self._window(errors, index)
        return message, Comparison(
            self.name, values["expected"], values["returned"], index, count, seen.size, corner, window
        )

    def _window(
        self, errors: Array, index: tuple[int, ...]
    ) -> tuple[tuple[int, int], tuple[tuple[ComparedEntry, ...], ...]]:
        """The part of the last two axes that surrounds the worst entry."""
        assert self.arrays is not None
        with np.errstate(all="ignore"):
            levels = (1 + np.digitize(errors / (_typical(self.arrays[1]) + 1e-12), ERROR_STEPS)) * self.wrong
        planes = [np.atleast_2d(array[index[:-2]]) for array in (*self.arrays, levels)]
        top, left = (
            max(0, min(at - span // 2, size - span))
            for at, span, size in zip((0, *index)[-2:], WINDOW, planes[0].shape, strict=True)
        )
        seen, expected, levels = (plane[top : top + WINDOW[0], left : left + WINDOW[1]] for plane in planes)
        return (top, left), tuple(
            tuple(ComparedEntry(f"{e:z.4g}", f"{s:z.4g}", int(level)) for s, e, level in zip(*rows, strict=True))
            for rows in zip(seen, expected, levels, strict=True)
        )


def _typical(array: Array) -> float:
    return float(np.abs(array).sum() / max(array.size, 1))


def _kind(value: Array | str) -> str:
    if isinstance(value, str):
        return f"`{value}`"
    return _("an array of shape {shape}", shape=str(value.shape)) if value.ndim else _("a single number")
