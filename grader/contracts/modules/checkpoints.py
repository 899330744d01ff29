"""Loads the weights that a student handed in. Nothing in the file is run."""

import contextlib
import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

WRAPPED = re.compile(r"^((module|_orig_mod)\.)+")
"""What `DataParallel` and `torch.compile` put before each name."""


def load_checkpoint(network: Any, content: bytes) -> bool:
    """False unless the file holds a `state_dict` of this very network: alone, or under any key of a dict."""
    import torch

    try:
        with torch.serialization.safe_globals(_numpys_values()):
            saved = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except MemoryError:
        raise
    except Exception:  # torch has many kinds: for a damaged file, and for one that holds code
        return False
    for weights in _dicts_in(saved):
        for named in (weights, {WRAPPED.sub("", str(name)): value for name, value in weights.items()}):
            with contextlib.suppress(RuntimeError, AttributeError, TypeError):  # they are not this network's
                network.load_state_dict(named)
                return True
    return False


def _dicts_in(saved: Any) -> Iterator[Mapping[Any, Any]]:
    if isinstance(saved, Mapping):
        yield saved
        for value in saved.values():
            yield from _dicts_in(value)


def _numpys_values() -> list[Any]:
    """What it takes to unpickle numpy's numbers and arrays, such as an accuracy, under numpy 1's names and 2's."""
    makers = np.float64(0).__reduce__()[0], np.zeros(0).__reduce__()[0]
    named = [(each, f"numpy.{core}.multiarray.{each.__name__}") for each in makers for core in ("core", "_core")]  # type: ignore[union-attr]
    return [np.ndarray, np.dtype, *named, *(type(np.dtype(code)) for code in "?bBhilqefd")]
