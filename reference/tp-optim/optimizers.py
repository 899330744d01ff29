"""Four refinements of gradient descent.

`step(params, grads)` takes the parameters and their gradients, as two dicts with the same names, and returns
the parameters after one update. What an optimizer remembers is kept under each parameter's name, entry by
entry, and starts at zero. Loop over the names, but not over the entries of an array.
"""

import numpy as np

Arrays = dict[str, np.ndarray]


class MomentumOptimizer:
    """Moves along a velocity, in which past gradients fade by a factor of `momentum` at each step."""

    def __init__(self, lr: float = 0.01, momentum: float = 0.9) -> None:
        self.lr, self.momentum = lr, momentum
        self.velocity: Arrays = {}

    def step(self, params: Arrays, grads: Arrays) -> Arrays:
        """Return the parameters after one update.

        v ← ρv + g, then w ← w − ηv, where g is the gradient, η the rate and ρ the momentum.
        """
        # BEGIN SOLUTION
        updated = {}
        for name, gradient in grads.items():
            velocity = self.momentum * self.velocity.get(name, 0) + gradient
            self.velocity[name] = velocity
            updated[name] = params[name] - self.lr * velocity
        return updated
        # END SOLUTION


class AdaGradOptimizer:
    """Divides each entry's step by the root of the sum of its squared gradients so far."""

    def __init__(self, lr: float = 0.01, eps: float = 1e-8) -> None:
        self.lr, self.eps = lr, eps
        self.squares: Arrays = {}

    def step(self, params: Arrays, grads: Arrays) -> Arrays:
        """Return the parameters after one update.

        s ← s + g², then w ← w − ηg/(√s + ε), where g is the gradient and η the rate.
        """
        # BEGIN SOLUTION
        updated = {}
        for name, gradient in grads.items():
            squares = self.squares.get(name, 0) + gradient**2
            self.squares[name] = squares
            updated[name] = params[name] - self.lr * gradient / (np.sqrt(squares) + self.eps)
        return updated
        # END SOLUTION


class RMSPropOptimizer:
    """AdaGrad with a moving average in place of the sum, so that the steps do not dwindle."""

    def __init__(self, lr: float = 0.01, decay: float = 0.99, eps: float = 1e-8) -> None:
        self.lr, self.decay, self.eps = lr, decay, eps
        self.squares: Arrays = {}

    def step(self, params: Arrays, grads: Arrays) -> Arrays:
        """Return the parameters after one update.

        s ← γs + (1 − γ)g², then w ← w − ηg/(√s + ε), where g is the gradient, η the rate and γ the decay.
        """
        # BEGIN SOLUTION
        updated = {}
        for name, gradient in grads.items():
            squares = self.decay * self.squares.get(name, 0) + (1 - self.decay) * gradient**2
            self.squares[name] = squares
            updated[name] = params[name] - self.lr * gradient / (np.sqrt(squares) + self.eps)
        return updated
        # END SOLUTION


class AdamOptimizer:
    """RMSProp along a moving average of the gradient. `t` is the number of steps taken so far."""

    def __init__(self, lr: float = 1e-3, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8) -> None:
        self.lr, self.beta1, self.beta2, self.eps = lr, beta1, beta2, eps
        self.velocity: Arrays = {}
        self.squares: Arrays = {}
        self.t = 0

    def step(self, params: Arrays, grads: Arrays) -> Arrays:
        """Return the parameters after one update.

        v ← β₁v + (1 − β₁)g and s ← β₂s + (1 − β₂)g², then w ← w − ηv̂/(√ŝ + ε),
        where v̂ = v/(1 − β₁ᵗ), ŝ = s/(1 − β₂ᵗ), and t is 1 in the first step.
        """
        # BEGIN SOLUTION
        self.t += 1
        updated = {}
        for name, gradient in grads.items():
            velocity = self.beta1 * self.velocity.get(name, 0) + (1 - self.beta1) * gradient
            squares = self.beta2 * self.squares.get(name, 0) + (1 - self.beta2) * gradient**2
            self.velocity[name], self.squares[name] = velocity, squares

            # Both averages start at zero, so their weights add up to 1 - beta**t, and not yet to 1.
            direction = velocity / (1 - self.beta1**self.t)
            mean_square = squares / (1 - self.beta2**self.t)
            updated[name] = params[name] - self.lr * direction / (np.sqrt(mean_square) + self.eps)
        return updated
        # END SOLUTION
