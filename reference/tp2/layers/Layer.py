"""What the layers of this assignment have in common."""

from typing import Any

import numpy as np

Size = int | tuple[int, int]


def as_pair(size: Size) -> tuple[int, int]:
    """Return (vertical, horizontal). One number stands for both."""
    return size if isinstance(size, tuple) else (size, size)


class Layer:
    """A layer with no parameters.

    Attributes:
        cache: whatever `forward` keeps for `backward`.
        reg: the strength of the L2 penalty, set by the model.
    """

    cache: Any = None
    reg = 0.0

    def reset(self) -> None:
        """Go back to the state of a new layer."""
        self.cache, self.reg = None, 0.0

    def get_params(self) -> dict[str, np.ndarray]:
        return {}

    def get_gradients(self) -> dict[str, np.ndarray]:
        return {}
