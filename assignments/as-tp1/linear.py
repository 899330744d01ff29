"""Checks for the linear module, whose weights are the student's own and are never set."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import Array, Findings, Rng, Trial, Unit, _, holds
from grader.contracts import by_hand, same_up_to_scale, watching_autograd

from .blackbox import accumulate, backward, new_linear, read_parameters

SHAPES = [{"N": 7, "D": 5, "C": 3}, {"N": 5, "D": 2, "C": 7}, {"N": 6, "D": 4, "C": 1}]
UNUSUAL = [{"N": 1, "D": 4, "C": 3}, {"N": 4, "D": 4, "C": 4}]
AXES = {"N": "examples", "D": "inputs", "C": "outputs"}
FLOAT32 = 1e-3
SMALL_CHECK: dict[str, Any] = {"kind": "behaviour", "weight": 0.5, "tolerance": FLOAT32}
EPSILON = 0.37
LARGE = 64
"""Inputs are this large where a small weight must stand out from the bias."""


def agree(trial: Trial, name: str, other: str, cause: str | None = None) -> Findings:
    """Two observations of the student's module are equal and not zero, however small its weights."""
    size = np.abs(trial[other]).mean()
    yield holds(size > 0, _("The output does not depend on the input."))
    is_opposite = trial.close(name, -trial[name] / size, trial[other] / size).holds
    yield trial.close(name, trial[name] / size, trial[other] / size, cause=cause if is_opposite else None)


def is_affine(trial: Trial) -> Findings:
    yield holds(np.ptp(trial["output"], axis=0).all(), _("The output does not depend on the input."))
    yield from agree(trial, "forward(M @ x)", "M @ forward(x)")


def same_rows(trial: Trial) -> Findings:
    yield from agree(trial, "forward(x[:N])", "forward(x)[:N]")


def uses_every_input(trial: Trial) -> Findings:
    yield holds(trial["weights"].any(axis=1).all(), _("Some inputs have no effect on the output."))


def check_forward(unit: Unit) -> None:
    @unit.judged_by(is_affine, cases=SHAPES, kind="value", weight=3, tolerance=FLOAT32)
    def affine(Linear: Any, rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
        """The output has a row for each example, which is the same affine map of each."""
        module, x, shares = new_linear(Linear, D, C), LARGE * rng.randn(N, D), rng.randn(2, N)
        shares[:, 0] += 1 - shares.sum(axis=1)
        output = module.forward(x)
        if np.shape(output) != (N, C):
            return {"output": output}
        mixtures = {"forward(M @ x)": module.forward(shares @ x), "M @ forward(x)": shares @ output}
        return {"output": output} | mixtures

    @unit.judged_by(uses_every_input, cases=SHAPES[:2], requires=[affine])
    def every_input(Linear: Any, _rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
        """Every input counts."""
        return {"weights": read_parameters(new_linear(Linear, D, C), D)[0]}

    @unit.judged_by(same_rows, cases=UNUSUAL, requires=[affine], **SMALL_CHECK)
    def unusual_inputs(Linear: Any, rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
        """It works on one example, and when sizes are equal."""
        module, x = new_linear(Linear, D, C), LARGE * rng.randn(N + 2, D)
        return {"forward(x[:N])": module.forward(x[:N]), "forward(x)[:N]": module.forward(x)[:N]}

    @unit.loop_free(AXES, judge=is_affine, tolerance=FLOAT32)
    def loop_free(Linear: Any, rng: Rng, N: int, D: int, C: int) -> Callable[[], Any]:
        """There is no loop over the data."""
        module, x = new_linear(Linear, D, C), LARGE * rng.randn(N, D)
        x[-1] = x[:-1].mean(axis=0) + x[0] - x[1]

        def measured() -> dict[str, Any]:
            output = module.forward(x)
            mixed = output[:-1].mean(axis=0) + output[0] - output[1]
            return {"output": output, "forward(M @ x)": output[-1], "M @ forward(x)": mixed}

        return measured


def step_taken(module: Any, before: tuple[Array, Array], label: str = "") -> dict[str, Any]:
    """The stored gradient, as the update reveals it."""
    module.update_parameters(EPSILON)
    after = read_parameters(module, len(before[0]))
    weights, bias = ((old - new) / EPSILON for old, new in zip(before, after, strict=True))
    return {f"dW{label}": weights, f"db{label}": bias, "has bias": np.any([before[1], after[1]])}


def same_gradient(trial: Trial) -> Findings:
    """The weights and the bias must share one scale. A module may have no bias."""
    yield from by_hand(trial)
    parts = ("dW", "db") if np.any(trial.seen.get("has bias", True)) else ("dW",)
    names = [name for name in trial.expected if name.startswith(parts)]
    yield from same_up_to_scale(trial, {name: 2 if "[:2]" in name else trial.sizes["N"] for name in names}, False)


def check_gradient(unit: Unit, forward: Unit) -> None:
    options: dict[str, Any] = {"judge": same_gradient, "cases": SHAPES, "tolerance": FLOAT32}

    @unit.matches_reference(kind="gradient", weight=4, after=[forward], **options)
    def one_step(Linear: Any, rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
        """A backward pass and an update move the parameters against their gradient."""
        seen: dict[str, Any] = {}
        with watching_autograd() as used:
            for size, label in ((N, ""), (2, "(x[:2])")):
                module = new_linear(Linear, D, C)
                before = read_parameters(module, D)
                accumulate(module, rng.randn(size, D), rng.randn(size, C))
                seen |= step_taken(module, before, label)
        if not (seen["dW"].any() or seen["db"].any()):
            raise NotImplementedError  # these methods return nothing, so a stub shows only here
        return seen | {"autograd": len(used)}

    @unit.matches_reference(kind="behaviour", weight=2, after=[forward, one_step], **options)
    def accumulates(Linear: Any, rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
        """The gradients of two backward passes add up."""
        return two_passes(new_linear(Linear, D, C), rng, N, D, C, clear=False)

    @unit.matches_reference(kind="behaviour", after=[forward, one_step], **options)
    def zero_grad(Linear: Any, rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
        """`zero_grad` clears the gradient."""
        return two_passes(new_linear(Linear, D, C), rng, N, D, C, clear=True)

    check_the_rest_of_gradient(unit, forward)


def check_the_rest_of_gradient(unit: Unit, forward: Unit) -> None:
    @unit.matches_reference(same_gradient, cases=UNUSUAL, after=[forward, *unit.correctness], **SMALL_CHECK)
    def unusual_inputs(Linear: Any, rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
        """It works on one example, when sizes are equal, and on larger numbers."""
        return two_passes(new_linear(Linear, D, C), rng, N, D, C, clear=False, size=8)

    @unit.loop_free(AXES, judge=same_gradient, tolerance=FLOAT32, weight=1.5, after=[forward])
    def loop_free(Linear: Any, rng: Rng, N: int, D: int, C: int) -> Callable[[], Any]:
        """There is no loop over the data."""
        module, x, delta = new_linear(Linear, D, C), rng.rand(N, D), LARGE * rng.rand(N, C)
        before = read_parameters(module, D)
        module.forward(x)

        def measured() -> Callable[[], Any]:
            backward(module, "backward_update_gradient", x, delta)
            return lambda: step_taken(module, before)

        return measured


def two_passes(module: Any, rng: Rng, N: int, D: int, C: int, clear: bool, size: float = 1) -> dict[str, Any]:
    before = read_parameters(module, D)
    with watching_autograd() as used:
        accumulate(module, rng.randn(N, D), rng.randn(N, C))
        if clear:
            module.zero_grad()
        accumulate(module, size * rng.randn(N, D), size * rng.randn(N, C))
    return step_taken(module, before) | {"autograd": len(used)}


def slopes(module: Any, rng: Rng, x: Array, delta: Array, gradient: Any) -> dict[str, Any]:
    """For each example, the slope along a random direction: as the gradient says, and as `forward` does."""
    if np.shape(gradient) != x.shape:
        return {"gradient": gradient}
    direction = LARGE * rng.randn(*x.shape)
    rise = module.forward(x + direction) - module.forward(x - direction)
    return {
        "gradient": gradient,
        "dx · v": (gradient * direction).sum(axis=1),
        "measured": (rise * delta).sum(axis=1) / 2,
    }


def same_slopes(trial: Trial) -> Findings:
    yield from by_hand(trial)
    yield holds(trial["gradient"].any(), _("The gradient is zero."))
    yield from agree(trial, "dx · v", "measured", cause="wrong-sign")


def check_delta(unit: Unit, forward: Unit) -> None:
    @unit.judged_by(same_slopes, cases=SHAPES, kind="gradient", weight=4, tolerance=FLOAT32, after=[forward])
    def numerical_gradient(Linear: Any, rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
        """The gradient agrees with central differences of your own forward pass."""
        module, x, delta = new_linear(Linear, D, C), rng.randn(N, D), rng.randn(N, C)
        with watching_autograd() as used:
            module.forward(x)
            gradient = backward(module, "backward_delta", x, delta)
        return slopes(module, rng, x, delta, gradient) | {"autograd": len(used)}

    @unit.judged_by(same_slopes, cases=UNUSUAL, after=[forward, numerical_gradient], **SMALL_CHECK)
    def unusual_inputs(Linear: Any, rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
        """It works on one example, when sizes are equal, and on larger numbers."""
        module, x, delta = new_linear(Linear, D, C), rng.randn(N, D), LARGE * rng.randn(N, C)
        module.forward(x)
        return slopes(module, rng, x, delta, backward(module, "backward_delta", x, delta))

    @unit.loop_free(AXES, judge=same_slopes, tolerance=FLOAT32, after=[forward])
    def loop_free(Linear: Any, rng: Rng, N: int, D: int, C: int) -> Callable[[], Any]:
        """There is no loop over the data."""
        module, x, delta = new_linear(Linear, D, C), rng.randn(N, D), rng.randn(N, C)
        module.forward(x)

        def measured() -> Callable[[], Any]:
            gradient = backward(module, "backward_delta", x, delta)
            return lambda: slopes(module, rng, x, delta, gradient)

        return measured
