"""The contract of an optimizer: a class with a `step`, a function with a dict for its state, or one of torch's."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import Array, Findings, Rng, Trial
from grader.checks.declare import Unit
from grader.checks.situations import Situation
from grader.checks.space import Choice
from grader.contracts import exploring
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.driver import Driver
from grader.contracts.steppers import Arrays, Settings, Stepper, TorchStepper
from grader.contracts.valley import paths_chart, slope_at, starting_point
from grader.text import _

Shapes = Mapping[str, tuple[int, ...]]

STEPS, PATH_STEPS = 6, 40
ONE: Shapes = {"W": (3, 4)}
SEVERAL: list[Shapes] = [{"W": (3, 4), "U": (3, 4)}, {"W": (4, 2), "b": (2,), "K": (2, 3, 2)}]
NEGLIGIBLE = 1e-10
"""An epsilon too small for its place in the formula to matter, even on small values."""
LARGE_EPSILONS = (0.3, 0.05)
MAGNITUDES = {Situation.LARGE_VALUES: 8, Situation.SMALL_VALUES: 0.05}
"""Factors for the parameters and their gradients."""
CHOICES = [
    Choice(Situation.ONE_SAMPLE, {"shape": (1, 4)}),
    Choice(Situation.EQUAL_SIZES, {"shape": (3, 3)}),
    *exploring.settings(shape=[(5,), (2, 3, 2)], steps=[24]),
]
OF_TORCH = [
    Choice(Situation.ONE_SETTING, {"groups": 2}, _("a group of parameters with its own `lr`")),
    Choice(Situation.ONE_SETTING, {"frozen": 1}, _("a parameter that has no gradient")),
    Choice(Situation.ONE_SETTING, {"lr_decay": 0.8}, _("a scheduler that changes `lr`")),
]
ASCENT = _("The weights move along the gradient, which raises the loss. Descent goes the other way.")
FORGETFUL = _("Every step is taken as if it were the first. What the optimizer remembers must be stored for the next.")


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

    Textbooks put it in several places, so any will do unless `epsilon_is_exact`. In a unit with `torch=True`, it is a
    `torch.optim.Optimizer`.
    """
    method = unit.target.method if unit.target and unit.target.method else "step"
    no_epsilon = {epsilon: NEGLIGIBLE} if epsilon else {}
    driver = _Optimizer(method=method, no_epsilon=no_epsilon, usual=settings[0], is_torchs=unit.is_live)
    if terms.get("loop_free"):
        terms["loop_free"] = {"N": _("rows"), "D": _("columns")}
    contract = Contract(unit, driver, Terms(cases=settings) | terms)
    later = Tuning(judge=_same_moves, after=["steps"], kind="behaviour")

    title = _("Step after step, a parameter moves as the rule says. `ΔW_1` is the first move of `W`.")
    contract.declare("steps", title, _Optimizer.moves, judge=_same_moves, weight=4, settings=list(settings[0]))
    title = _("With several parameters, each moves as it would alone.")
    cases = [{**settings[at % len(settings)], "shapes": shapes} for at, shapes in enumerate(SEVERAL)]
    contract.declare("several_parameters", title, _Optimizer.moves, **later | Tuning(cases=cases, weight=2))
    if epsilon:
        title = _("`{name}` keeps the denominator away from zero.", name=epsilon)
        sizes = LARGE_EPSILONS if epsilon_is_exact else (NEGLIGIBLE,)
        cases = [{**settings[at % len(settings)], epsilon: size} for at, size in enumerate(sizes)]
        at_rest = Tuning(cases=cases, kind="value", settings=[epsilon] if epsilon_is_exact else [])
        contract.declare("epsilon", title, _Optimizer.moves_from_rest, **later | at_rest)
    if in_valley:
        in_the_valley = later | Tuning(judge=_same_path, cases=[in_valley], tolerance=1e-3)
        contract.declare(
            "path", _("It takes the expected path down a narrow valley."), _Optimizer.path, **in_the_valley
        )
    contract.declare_added(_Optimizer.moves, **later)
    usual = {**contract.cases[0], "shape": ONE["W"], "steps": STEPS}
    contract.explore(_offer(unit, terms), _Optimizer.in_a_scenario, judge=_same_moves, cases=[usual])
    contract.declare_loop_free(_Optimizer.measured, title=_("There is no loop over the entries of an array."))
    if unit.is_live:
        unit.use_torch("torch._dynamo")  # an optimizer imports it, which takes seconds
    else:
        contract.know("gradient-ascent", ASCENT, functools.partial(_ascending, method))
        contract.know("state-not-kept", FORGETFUL, functools.partial(_forgetting, method))
    contract.close()


def _offer(unit: Unit, terms: Terms) -> exploring.Offer:
    if unit.is_live:
        situations = [*exploring.REAL_VALUES, Situation.ANY_ITERABLE, Situation.TWO_INSTANCES]
        return exploring.Offer(situations, choices=[*CHOICES, *OF_TORCH])
    is_a_class = "via" in terms or (unit.target is not None and unit.target.name[0].isupper())
    of_a_class = [Situation.DICT_ORDER, Situation.TWO_INSTANCES] if is_a_class else []
    return exploring.Offer([*exploring.REAL_VALUES, *of_a_class], choices=CHOICES)


@dataclass(frozen=True, kw_only=True)
class _Optimizer(Driver):
    method: str
    no_epsilon: Settings
    usual: Settings
    is_torchs: bool

    def stepper(self, code: Any, settings: Settings) -> Stepper:
        if self.is_torchs:
            return TorchStepper(code, {**self.no_epsilon, **settings}, Situation.ANY_ITERABLE in self.situations)
        return Stepper(code, {**self.no_epsilon, **settings}, self.method)

    def moves(self, code: Any, rng: Rng, /, shapes: Shapes = ONE, **settings: Any) -> Arrays:
        return self._moves(code, settings, rng, shapes)

    def moves_from_rest(self, code: Any, rng: Rng, /, **settings: Any) -> Arrays:
        return self._moves(code, settings, rng, ONE, still=2)

    def in_a_scenario(self, code: Any, rng: Rng, /, shape: Any, steps: int, **settings: Any) -> dict[str, Any]:
        moves = self._moves(code, settings, rng, {"W": shape, "U": shape}, steps=steps)
        return {f"Δ{name}": [moves[f"Δ{name}_{t}"] for t in range(1, steps + 1)] for name in "WU"}

    def path(self, code: Any, rng: Rng, /, **settings: Any) -> dict[str, Any]:
        stepper, points = self.stepper(code, settings), [starting_point(rng)]
        for _step in range(PATH_STEPS):
            points.append(stepper.step({"w": points[-1]}, {"w": slope_at(points[-1])})["w"])
        return {"path": points}

    def measured(self, code: Any, rng: Rng, /, N: int, D: int) -> Callable[[], Arrays]:
        stepper = self.stepper(code, self.usual)
        params, first, second = ({"W": _gradient(rng, (N, D))} for _each in range(3))
        return lambda: stepper.step(stepper.step(params, first), second)

    def _moves(
        self, code: Any, settings: Settings, rng: Rng, shapes: Shapes, still: int = 0, steps: int = STEPS
    ) -> Arrays:
        """What each step adds to each parameter. The first `still` entries get no gradient for the first steps."""
        stepper, scale = self.stepper(code, settings), np.prod([MAGNITUDES.get(each, 1) for each in self.situations])
        params = {name: scale * rng.randn(*shape) for name, shape in shapes.items()}
        observed: Arrays = {}
        for t in range(1, steps + 1):
            grads = {name: scale * _gradient(rng, shape) for name, shape in shapes.items()}
            first = next(iter(grads.values()))
            if t <= 2:
                first.flat[:still] = 0
            if t == 4:  # an entry with no gradient still has a past
                first.flat[0 if Situation.EXACT_ZEROS in self.situations else -1 :] = 0
            if t == 3 and Situation.TWO_INSTANCES in self.situations:
                self.stepper(code, settings).step(params, grads)
            is_reordered = Situation.DICT_ORDER in self.situations
            updated = stepper.step(_reversed(params, is_reordered and t > 2), _reversed(grads, is_reordered and t < 5))
            observed |= {f"Δ{name}_{t}": updated[name] - params[name] for name in params}
            params = {name: updated[name] for name in shapes}
        return observed


def _reversed(arrays: Arrays, condition: bool) -> Arrays:
    return dict(reversed(arrays.items())) if condition else arrays


def _gradient(rng: Rng, shape: tuple[int, ...]) -> Array:
    """Both signs, and sizes from 0.2 to 7."""
    return rng.choice([-1, 1], shape) * np.exp(rng.uniform(-1.6, 2, shape))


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
