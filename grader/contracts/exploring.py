"""Makes a contract's space from what it offers and what its author declares, and plays each scenario of it.

Sizes and settings are entries of the case, which `inputs` reads. Unusual values are changes to what `inputs` draws.
Forms, modes and histories depend on the kind of unit, so its driver plays those.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from grader.checks.claims import NOTHING, Advice, Array, Findings, Judge, Rng, Trial, holds
from grader.checks.declare import Probe
from grader.checks.situations import Aspect, Situation, situations_in
from grader.checks.space import Case, Choice, Omitted, Space
from grader.checks.types.base import Cases
from grader.contracts.driver import Arguments, Driver, Inputs, Results, again, can_draw, no_inputs, sizes_of
from grader.contracts.values import CHANGES, free_input
from grader.sandbox.child.subject import takes_tensors
from grader.sandbox.replies import Label
from grader.text import _

Unusual = Mapping[str, Inputs | Cases | bool | None]
Vary = Mapping[str, Sequence[Any]]

SIZES = (Situation.ONE_SAMPLE, Situation.EQUAL_SIZES)
REAL_VALUES = (Situation.LARGE_VALUES, Situation.SMALL_VALUES, Situation.EXACT_ZEROS)
BY_ID = {situation.id: situation for situation in Situation}


@dataclass(frozen=True)
class Offer:
    """What a contract's driver can play."""

    situations: Sequence[Situation]
    on_request: Sequence[Situation] = ()
    """These are tried only if the author asks."""
    choices: Sequence[Choice] = ()
    """Sizes and settings of the contract's own."""
    fixed: Sequence[str] = ()
    """Sizes that never go down to 1, unless the author asks."""
    only: Aspect | None = None


def settings(**values: Sequence[Any]) -> list[Choice]:
    return [Choice(Situation.ONE_SETTING, {name: value}) for name, each in values.items() for value in each]


def explored(driver: Driver, first: Case, offer: Offer, unusual: Unusual, vary: Vary) -> tuple[Space, "Player"]:
    """`first` is the usual case, to which each varied setting's default is added."""
    usual, drawn = {**first, **_defaults(driver.inputs, vary, first)}, driver.inputs(Rng(0), **first)
    data, asked = free_input(drawn), _by_situation(unusual, offer)
    own_inputs = {situation: each for situation, each in asked.items() if callable(each)}
    offered = [each for each in offer.situations if each not in CHANGES or data or driver.inputs is no_inputs]
    are_tied = any(isinstance(asked.get(each), Sequence) for each in SIZES)
    sizes = [name for name in sizes_of(driver.inputs) if type(usual.get(name)) is int and name not in vary]
    free = [name for name in sizes if name == "N" or not are_tied]
    choices = [*_other_sizes(usual, free, offer.fixed), *offer.choices]
    choices = [each for each in choices if not isinstance(asked.get(each.situation, True), Sequence | None)]
    choices = [each for each in choices if each.situation in SIZES or vary.keys().isdisjoint(each.entries)]
    choices += _declared(usual, vary, sizes_of(driver.inputs))
    choices += _in_situations(usual, dict.fromkeys(offered, True) | asked)
    choices = [each for each in choices if offer.only in (None, each.situation.aspect)]
    is_possible = _remembering(partial(can_draw, driver.inputs))
    extremes = {name: _extremes(name, usual, choices, name in free) for name in usual if type(usual[name]) is int}
    varied = {name: each for name, each in extremes.items() if name in free or name in sizes_of(driver.inputs)}
    return Space(usual, choices, is_possible), Player(data or next(iter(drawn), ""), own_inputs, varied)


def _defaults(inputs: Inputs, vary: Vary, first: Case) -> dict[str, Any]:
    parameters = inspect.signature(inputs).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    for name, values in vary.items():
        if name not in parameters and not takes_any:
            raise ValueError(f"`vary` names `{name}`, but `inputs` takes only {', '.join(list(parameters)[1:])}")
        if isinstance(values, str) or not isinstance(values, Sequence):
            raise TypeError(f"`vary` needs a list of values for `{name}`")
    unset = [parameters[name] for name in vary if name in parameters and name not in first]
    return {each.name: each.default for each in unset if each.default is not each.empty}


def _by_situation(unusual: Unusual, offer: Offer) -> dict[Situation, Any]:
    """An entry is None for a situation that is ruled out."""
    for name, each in unusual.items():
        if name not in BY_ID:
            raise ValueError(f"`unusual` has no situation `{name}`. It has: {', '.join(BY_ID)}")
        is_playable = BY_ID[name] in (*SIZES, *offer.situations, *offer.on_request)
        if each is True and not is_playable and offer.only is None:
            raise ValueError(f"this contract cannot try `{name}`")
    return {BY_ID[name]: each or None for name, each in unusual.items()}


def _other_sizes(usual: Case, sizes: Sequence[str], fixed: Sequence[str]) -> Iterator[Choice]:
    """Each size goes to 1, and to the value of the second. So in some scenario, any two are equal."""
    yield from (Choice(Situation.ONE_SAMPLE, {name: 1}) for name in sizes if usual[name] != 1 and name not in fixed)
    common = usual[sizes[1]] if len(sizes) > 1 else 1
    yield from (Choice(Situation.EQUAL_SIZES, {name: common}) for name in sizes if common not in (1, usual[name]))


def _declared(usual: Case, vary: Vary, sizes: Sequence[str]) -> Iterator[Choice]:
    for name, values in vary.items():
        for value in (each for each in values if each != usual.get(name, Omitted.DEFAULT)):
            yield Choice(Situation.ONE_SAMPLE if name in sizes and value == 1 else Situation.ONE_SETTING, {name: value})


def _in_situations(usual: Case, asked: Mapping[Situation, Any]) -> Iterator[Choice]:
    """A case of the author's replaces the whole of the usual one, since its sizes may be tied to one another."""
    for situation in Situation:
        each = asked.get(situation)
        if isinstance(each, Sequence):
            yield from (Choice(situation, dict.fromkeys(usual, Omitted.DEFAULT) | dict(case)) for case in each)
        elif each and situation.aspect is not Aspect.CASE:
            yield Choice(situation)


def _extremes(name: str, usual: Case, choices: Sequence[Choice], is_free: bool) -> tuple[int, int]:
    """A smaller and a larger value of a size, for earlier calls."""
    values = [usual[name], *(each.entries[name] for each in choices if each.entries.keys() == {name})]
    numbers = [value for value in values if type(value) is int]
    return min(numbers), 2 * max(numbers) if is_free else max(numbers)


def _remembering(is_possible: Callable[[Case], bool]) -> Callable[[Case], bool]:
    known: dict[str, bool] = {}
    return lambda case: known[key] if (key := repr(case)) in known else known.setdefault(key, is_possible(case))


@dataclass(frozen=True)
class Player:
    """Runs a contract's usual probe in one scenario."""

    data: str
    """The input whose values are changed."""
    own_inputs: Mapping[Situation, Inputs]
    extremes: Mapping[str, tuple[int, int]]

    def play(
        self, probe: Probe, driver: Driver, code: Any, rng: Rng, /, situations: Sequence[Situation] = (), **case: Any
    ) -> Results:
        inputs = driver.inputs
        for situation in situations:
            if situation in self.own_inputs or situation in CHANGES:
                inputs = self.own_inputs.get(situation) or partial(self._changed, inputs, CHANGES[situation])
        others = [driver.inputs(rng, **each) for each in self._other_calls(driver, situations, case)]
        driver = replace(driver, inputs=inputs, situations=situations, others=others)
        if Situation.INTEGER_VALUES not in situations:
            return dict(probe(driver, code, rng, **case))
        start, as_floats = rng.get_state(), partial(self._changed, inputs, partial(np.asarray, dtype=float))
        from_floats = probe(replace(driver, inputs=as_floats), code, rng, **case)
        rng.set_state(start)
        # torch multiplies no matrix of integers by one of floats.
        from_integers = from_floats if takes_tensors(code) else probe(driver, code, rng, **case)
        return {**from_integers, **{_from_floats(name): value for name, value in from_floats.items()}}

    def _changed(self, inputs: Inputs, change: Callable[[Array], Array], rng: Rng, /, **case: Any) -> Arguments:
        arguments = inputs(rng, **case)
        is_an_array = isinstance(arguments.get(self.data), np.ndarray)
        return arguments | {self.data: change(arguments[self.data])} if is_an_array else arguments

    def _other_calls(self, driver: Driver, situations: Sequence[Situation], case: Case) -> list[Case]:
        """The cases of a history's other calls. Only the sizes that the object is not built from may differ."""
        if Situation.OTHER_SIZES not in situations:
            return [case] if any(each.aspect is Aspect.HISTORY for each in situations) else []
        calls: list[Case] = []
        for extreme in (0, 1):
            other = dict(case)
            for name, values in self.extremes.items():
                resized = other | {name: values[extreme]}
                if can_draw(driver.inputs, resized) and driver.built_from(resized) == driver.built_from(case):
                    other = resized
            calls.append(other)
        return calls


def fairly(judge: Judge, trial: Trial) -> Findings:
    """Judges a scenario. An overflow is only advised against.

    Integers are held to what the reference makes of them as floats. A second call on the same inputs must give what
    the first did, if the reference's does.
    """
    arrays = [value for value in trial.seen.values() if not isinstance(value, str)]
    if Situation.LARGE_VALUES in situations_in(trial.sizes) and not all(np.isfinite(each).all() for each in arrays):
        yield Advice(_("On larger numbers, the result is not finite. Look for an exponential that overflows."))
        yield holds(True, "")
        return
    twins = {name: _from_floats(name).text for name in trial.expected}
    expected = {name: trial.expected[twin] for name, twin in twins.items() if twin in trial.expected}
    expected = expected or dict(trial.expected)
    repeated = {name: expected.pop(again(name).text) for name in [*expected] if again(name).text in expected}
    yield from judge(replace(trial, expected=expected))
    for name, second in repeated.items():
        if trial.close(name, second, expected[name]).holds:
            yield trial.close(name, trial.seen.get(again(name).text, NOTHING), trial.seen.get(name, NOTHING))


def _from_floats(name: str | Label) -> Label:
    return replace(name if isinstance(name, Label) else Label(name, name), text=f"{name} (from floats)")
