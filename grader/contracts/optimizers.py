"""The contract of an optimizer: a class with a `step`, or a function with a dict for its state."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import Array, Findings, Rng, Trial
from grader.checks.declare import Unit
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.unusual import declare_kinds
from grader.contracts.valley import paths_chart, slope_at, starting_point
from grader.sandbox.child.subject import in_our_terms, in_their_terms, unwrapped
from grader.text import _

Arrays = dict[str, Array]
Settings = Mapping[str, Any]
Shapes = Mapping[str, tuple[int, ...]]

STEPS, PATH_STEPS = 6, 40
ONE: Shapes = {"W": (3, 4)}
SEVERAL: list[Shapes] = [{"W": (3, 4), "U": (3, 4)}, {"W": (4, 2), "b": (2,), "K": (2, 3, 2)}]
NEGLIGIBLE = 1e-10
"""An epsilon too small for its place in the formula to matter."""
LARGE_EPSILONS = (0.3, 0.05)
UNUSUAL: dict[str, tuple[Shapes, float]] = {
    "equal-sizes": ({"W": (3, 3)}, 1),
    "large-values": (ONE, 8),
    "small-values": (ONE, 0.05),
}
"""The shapes, and a factor for the parameters and their gradients."""
ASCENT = _("The weights move along the gradient, which raises the loss. Descent goes the other way.")
FORGETFUL = _("Every step is taken as if it were the first. What the optimizer remembers must be stored for the next.")


class Stepper:
    """Drives either shape of optimizer.

    A class is built from the settings, and its method takes the parameters and the gradients as two dicts. A
    function takes one parameter, its gradient and a dict that starts as the settings, and returns the parameter,
    with or without the dict.
    """

    def __init__(self, code: Any, settings: Settings, method: str = "step") -> None:
        self._code, self._settings = code, settings
        self._method = getattr(code(**settings), method) if isinstance(unwrapped(code), type) else None
        self._states: dict[str, Any] = {}

    def step(self, params: Arrays, grads: Arrays) -> Arrays:
        if self._method is None:
            updated = {name: self._by_function(name, params[name], grads[name]) for name in params}
        else:
            updated = self._by_method(self._method, params, grads)
        for name, value in params.items():
            if np.squeeze(updated[name]).shape != value.squeeze().shape:
                raise ValueError(f"{name} went from shape {value.shape} to {np.shape(updated[name])}")
        return {name: np.reshape(updated[name], value.shape) for name, value in params.items()}

    def _by_method(self, method: Any, params: Arrays, grads: Arrays) -> dict[str, Any]:
        """The new parameters may be returned, or written into those that are given."""
        given = in_their_terms(self._code, params)
        returned = method(given, in_their_terms(self._code, grads))
        written = {name: in_our_terms(self._code, value) for name, value in given.items()}
        return written | returned if isinstance(returned, dict) else written

    def _by_function(self, name: str, value: Array, gradient: Array) -> Any:
        returned = self._code(value, gradient, self._states.setdefault(name, dict(self._settings)))
        if isinstance(returned, tuple | list):
            returned, self._states[name] = returned
        if returned is None or isinstance(returned, dict):
            raise TypeError(f"expected the new parameter first, but got {'None' if returned is None else 'a dict'}")
        return returned


def optimizer(
    unit: Unit,
    *,
    settings: Sequence[Settings],
    epsilon: str | None = None,
    epsilon_is_exact: bool = False,
    in_valley: Settings | None = None,
    **terms: Unpack[Terms],
) -> None:
    """`settings` holds sets of arguments, none of them a default. `epsilon` names the one that guards a division.

    Textbooks put it in several places, so any will do unless `epsilon_is_exact`.
    """
    method = unit.target.method if unit.target and unit.target.method else "step"
    driver = _Optimizer(method, {epsilon: NEGLIGIBLE} if epsilon else {}, settings[0])
    contract = Contract(unit, driver, {"cases": settings, **terms})
    later: Tuning = {"judge": _same_moves, "after": ["steps"]}

    title = _("Step after step, a parameter moves as the rule says. `ΔW_1` is the first move of `W`.")
    contract.declare("steps", _Optimizer.moves, title=title, judge=_same_moves, weight=4, settings=list(settings[0]))
    title = _("With several parameters, each moves as it would alone.")
    cases = [{**settings[at % len(settings)], "shapes": shapes} for at, shapes in enumerate(SEVERAL)]
    contract.declare(
        "several_parameters", _Optimizer.moves, title=title, cases=cases, kind="behaviour", weight=2, usual=later
    )
    if epsilon:
        title = _("`{name}` keeps the denominator away from zero.", name=epsilon)
        sizes = LARGE_EPSILONS if epsilon_is_exact else (NEGLIGIBLE,)
        cases = [{**settings[at % len(settings)], epsilon: size} for at, size in enumerate(sizes)]
        later_at_rest: Tuning = later | {"settings": [epsilon] if epsilon_is_exact else []}
        contract.declare("epsilon", _Optimizer.moves_from_rest, title=title, cases=cases, usual=later_at_rest)
    if in_valley:
        in_the_valley: Tuning = {"judge": _same_path, "cases": [in_valley], "kind": "behaviour", "tolerance": 1e-3}
        title = _("It takes the expected path down a narrow valley.")
        contract.declare("path", _Optimizer.path, title=title, usual=later | in_the_valley)
    contract.declare_added(_Optimizer.moves, **later)
    declare_kinds(contract, _Optimizer.unusual_moves, dict.fromkeys(UNUSUAL, settings[:1]), weight=0.5, **later)
    if terms.get("loop_free"):
        contract.terms["loop_free"] = {"N": _("rows"), "D": _("columns")}
    contract.declare_loop_free(_Optimizer.measured, (), title=_("There is no loop over the entries of an array."))

    contract.know("gradient-ascent", ASCENT, functools.partial(_ascending, method))
    contract.know("state-not-kept", FORGETFUL, functools.partial(_forgetting, method))
    contract.close(["gradient-ascent", "state-not-kept"])


@dataclass(frozen=True)
class _Optimizer:
    method: str
    no_epsilon: Settings
    usual: Settings

    def stepper(self, code: Any, settings: Settings) -> Stepper:
        return Stepper(code, {**self.no_epsilon, **settings}, self.method)

    def moves(self, code: Any, rng: Rng, /, shapes: Shapes = ONE, **settings: Any) -> Arrays:
        return _moves(self.stepper(code, settings), rng, shapes, still=0)

    def moves_from_rest(self, code: Any, rng: Rng, /, **settings: Any) -> Arrays:
        return _moves(self.stepper(code, settings), rng, ONE, still=2)

    def unusual_moves(self, code: Any, rng: Rng, /, inputs: str, **settings: Any) -> Arrays:
        shapes, scale = UNUSUAL[inputs]
        return _moves(self.stepper(code, settings), rng, shapes, still=0, scale=scale)

    def path(self, code: Any, rng: Rng, /, **settings: Any) -> dict[str, Any]:
        stepper, points = self.stepper(code, settings), [starting_point(rng)]
        for _step in range(PATH_STEPS):
            points.append(stepper.step({"w": points[-1]}, {"w": slope_at(points[-1])})["w"])
        return {"path": points}

    def measured(self, code: Any, rng: Rng, /, N: int, D: int) -> Callable[[], Arrays]:
        stepper = self.stepper(code, self.usual)
        params, first, second = ({"W": _gradient(rng, (N, D))} for _each in range(3))
        return lambda: stepper.step(stepper.step(params, first), second)


def _gradient(rng: Rng, shape: tuple[int, ...]) -> Array:
    """Both signs, and sizes from 0.2 to 7."""
    return rng.choice([-1, 1], shape) * np.exp(rng.uniform(-1.6, 2, shape))


def _moves(stepper: Stepper, rng: Rng, shapes: Shapes, still: int, scale: float = 1) -> Arrays:
    """What each step adds to each parameter. The first `still` entries get no gradient for the first steps."""
    params = {name: scale * rng.randn(*shape) for name, shape in shapes.items()}
    observed: Arrays = {}
    for t in range(1, STEPS + 1):
        grads = {name: scale * _gradient(rng, shape) for name, shape in shapes.items()}
        first = next(iter(grads.values()))
        if t <= 2:
            first.flat[:still] = 0
        if t == 4:
            first.flat[-1] = 0  # an entry with no gradient still has a past
        updated = stepper.step(params, grads)
        observed |= {f"Δ{name}_{t}": updated[name] - params[name] for name in params}
        params = updated
    return observed


def _same_moves(trial: Trial) -> Findings:
    """As the stock judge, but a mistake that gives NaN is recognised by where its NaNs are."""
    for name, expected in trial.expected.items():
        seen = trial.seen[name]
        if not isinstance(seen, str) and np.array_equal(np.isnan(seen), np.isnan(expected)):
            seen, expected = np.nan_to_num(seen), np.nan_to_num(expected)
        yield trial.close(name, seen, expected)


def _same_path(trial: Trial) -> Findings:
    yield paths_chart(trial)
    yield from _same_moves(trial)


def _ascending(method: str, reference: Any) -> Any:
    if not isinstance(reference, type):
        return lambda value, gradient, state: reference(value, -gradient, state)

    def step(optimizer: Any, params: Arrays, grads: Arrays) -> Any:
        return getattr(reference, method)(optimizer, params, {name: -gradient for name, gradient in grads.items()})

    return type(reference.__name__, (reference,), {method: step})


def _forgetting(method: str, reference: Any) -> Any:
    def function(value: Any, gradient: Any, state: dict[str, Any]) -> Any:
        returned = reference(value, gradient, dict(state))
        return (returned[0], state) if isinstance(returned, tuple | list) else returned

    def remember(optimizer: Any, **settings: Any) -> None:
        optimizer.settings = settings

    def step(optimizer: Any, params: Arrays, grads: Arrays) -> Any:
        return getattr(reference(**optimizer.settings), method)(params, grads)

    return (
        type(reference.__name__, (), {"__init__": remember, method: step}) if isinstance(reference, type) else function
    )
