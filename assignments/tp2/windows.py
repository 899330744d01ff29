"""What the convolution's checks and the pooling's share."""

from typing import Any

import numpy as np

from grader.checks import Array


def positions(sides: Any, window: Any, stride: Any) -> Array:
    """The height and the width of the output, as the statement gives them."""
    return 1 + (np.asarray(sides) - window) // stride


def fit_exactly(sides: Any, window: Any, stride: Any) -> bool:
    """The statement promises that the windows reach the end of the image, and go no further."""
    room = np.asarray(sides) - window
    return bool((room >= 0).all() and not (room % stride).any())
