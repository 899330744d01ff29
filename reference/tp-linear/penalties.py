"""Penalties on the weights, each with its gradient.

Both functions take the weights `W`, a vector or a matrix, and the strength `reg`. They return
`(penalty, dW)`, where `dW` has the shape of `W`. Neither loops.
"""

import numpy as np


def l1_weight_penalty(W: np.ndarray, reg: float) -> tuple[float, np.ndarray]:
    """Pulls every weight towards 0 with the same force, however small the weight is.

    The penalty is λ Σᵢ |Wᵢ|, where λ is the strength.
    """
    # BEGIN SOLUTION
    penalty = reg * np.sum(np.abs(W))
    dW = reg * np.sign(W)  # |w| has no derivative at 0; the sign, 0 there, leaves such a weight alone
    return penalty, dW
    # END SOLUTION


def l2_weight_penalty(W: np.ndarray, reg: float) -> tuple[float, np.ndarray]:
    """Pulls every weight towards 0 in proportion to its size.

    The penalty is (λ/2) Σᵢ Wᵢ², where λ is the strength.
    """
    # BEGIN SOLUTION
    penalty = 0.5 * reg * np.sum(W**2)
    dW = reg * W
    return penalty, dW
    # END SOLUTION
