"""Tries in a draft what the tests never varied, and keeps what the solution handles."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from grader.checks.situations import Aspect
from grader.checks.space import Scenario
from grader.importing.drafting.documented import words_for
from grader.importing.drafting.drafts import Draft
from grader.importing.drafting.examples import Example, is_a_setting, literal_of
from grader.importing.drafting.ranges import wider_arrays
from grader.importing.drafting.sizing import MOST_ENTRIES, Sizer
from grader.importing.drafting.trials import HangError, Trials, differ
from grader.importing.recording import Laboratory

MOST_VALUES, MOST_CASES, MOST_PRUNINGS = 4, 3, 12
LARGE_EPSILON, STRENGTH, FOR_A_SAMPLER, OUT_OF_REACH = 0.3, 0.7, 0.3, 1e4
MOMENT = re.compile(r"t|it|iter(ation)?|step|epoch")
LIMIT = re.compile(r"clip|max.*norm|threshold|limit")
"""Such a setting is also tried where nothing reaches it."""


@dataclass
class Widened:
    draft: Draft | None
    notes: list[str] = field(default_factory=list)
    """Each widening, or else why there is no draft."""


def widened(example: Example, laboratory: Laboratory) -> Widened:
    with Trials(laboratory) as trials:
        try:
            wider, notes = example, list[str]()
            for leaves, note in wider_arrays(example):
                if Sizer(proposed := wider.with_leaves(leaves), trials).runs_as_it_is():
                    wider, notes = proposed, [*notes, note]
            if notes and (found := _widened(wider, trials)).draft:
                return Widened(_batched_on_request(found.draft, example, wider), [*notes, *found.notes])
            return _widened(example, trials)
        except HangError:
            return Widened(None, ["it does not end on inputs that are drawn at random"])


def _batched_on_request(draft: Draft, example: Example, wider: Example) -> Draft:
    """The usual case keeps the tests' ranks, so that work which fails only with leading axes has a small fault."""
    added = {path: len(wider.leaves[path].shape) - len(each.shape) for path, each in example.leaves.items()}
    if not (leads := {path: count for path, count in added.items() if count}):
        return draft
    vary = [{**each, "batched": [True]} for each in draft.vary]
    return replace(draft, leads=leads, settings={**draft.settings, "batched": False}, vary=vary)


def _widened(example: Example, trials: Trials) -> Widened:
    sizer = Sizer(example, trials)
    draft = sizer.sized() if example.leaves else example.draft
    draft = draft and _pruned(_varied(example, _with_cases(example, draft, trials), trials), trials)
    if draft is None:
        return Widened(None, [f"on inputs that are drawn at random, {trials.problem}"])
    return Widened(draft, [*sizer.notes, *_widenings(example, draft)])


def _with_cases(example: Example, draft: Draft, trials: Trials) -> Draft:
    """Larger sizes, and the tests' other whole numbers, each with the sizes that it was given with."""
    if draft.contract == "sampler":
        draft = _with_more_draws(draft, trials)
    numbers = {path: name for path, name in draft.names.items() if type(draft.settings[name]) is int}
    step = math.lcm(2, *(each for name in numbers.values() if 1 < (each := draft.settings[name]) <= 8))
    uneven = {name: size + step * (1 + at % 2) for at, (name, size) in enumerate(draft.sizes.items())}
    larger = uneven if trials.results(draft, uneven) else {name: size + step for name, size in draft.sizes.items()}
    cases: list[Mapping[str, Any]] = [larger] if larger else []
    known = [{name: draft.settings[name] for name in numbers.values()}]
    for call in example.others:
        seen = {name: example.length_of((path, None), call) for path, name in numbers.items()}
        sizes = {
            it.size: example.length_of(slot, call) for slot, it in draft.extents.items() if it.size and it.factor == 1
        }
        is_small = all(math.prod(each.shape) <= MOST_ENTRIES / 10 for each in call.values())
        if seen not in known and None not in (*seen.values(), *sizes.values()) and is_small:
            known.append(seen)
            cases.append(sizes | seen)
    return replace(draft, cases=[case for case in cases if trials.results(draft, case)][:MOST_CASES])


def _with_more_draws(draft: Draft, trials: Trials) -> Draft:
    """Code that sets its own seed gives one sample, however often it is called, so that one must be large."""

    def larger(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(larger, value))
        return 10 * value if type(value) is int and 0 < value < 10 else value

    enlarged = replace(draft, settings={name: larger(each) for name, each in draft.settings.items()})
    return enlarged if not draft.sizes and trials.results(enlarged) else draft


def _varied(example: Example, draft: Draft, trials: Trials) -> Draft:
    """A value is kept if it changes the results. A forward pass may take one that its backward pass does not."""
    if not example.leaves:
        return draft
    vary = []
    for only in (slice(1), slice(1, None))[: len(draft.answers)]:
        usual, values = trials.results(draft, only=only), dict[str, list[Any]]()
        for name, value in _proposals(example, draft):
            if len(values.get(name, ())) < MOST_VALUES and value not in values.get(name, ()):
                other = trials.results(draft, {name: value}, only)
                if usual and other and differ(usual, other):
                    values.setdefault(name, []).append(value)
        vary.append(values)
    return replace(draft, vary=[*vary, {}][:2])


def _proposals(example: Example, draft: Draft) -> Iterator[tuple[str, Any]]:
    """No size goes down to 1, since nothing has asked students for that."""
    keeps_a_state = any(value.kind == "array" and len(path) > 2 for path, value in example.leaves.items())
    is_an_optimizer = keeps_a_state and any("rate" in name or name == "lr" for name in draft.settings)
    for path, name in draft.names.items():
        usual = draft.settings[name]
        if name == "device" or (name.startswith("eps") and is_an_optimizer):  # textbooks put eps in several places
            continue
        seen = _values_seen(example, path)
        words = words_for(path[-1], [draft.answers[0].statement.node]) if isinstance(usual, str | None) else []
        is_a_count = type(usual) is int and all(type(each) is int for each in seen)
        others = (
            [*_other_counts(name, example, draft)]
            if is_a_count
            else [*seen[:2], *words, *_neighbours(name, usual, draft)]
        )
        yield from ((name, each) for each in others if each != usual)


def _values_seen(example: Example, path: tuple[str, ...]) -> list[Any]:
    values = [literal_of(call[path]) for call in example.others if path in call and is_a_setting(call[path])]
    is_an_array = example.leaves[path].kind == "array"
    return [] if is_an_array else [each for at, each in enumerate(values) if each not in values[:at]]


def _other_counts(name: str, example: Example, draft: Draft) -> Iterator[int]:
    """Beside arrays, one only goes down, since a larger stride may not fit. An even width stays even.

    Only a padding goes down to 0. A moment in time is also tried at 1, at each other count, and beyond them all.
    """
    usual = draft.settings[name]
    if "seed" in name or draft.contract == "sampler":
        return
    if MOMENT.fullmatch(name):
        counts = [each for other, each in draft.settings.items() if type(each) is int and other != name and each > 1]
        yield from (1, *counts[:2], *([max(counts) + 3] if counts else []))
    if usual > 2 and usual % 2 == 0:
        yield usual - 2
    else:
        yield usual - 1 if usual > 1 or (usual and "pad" in name) else 1
    if usual == 1 and not any(each.kind == "array" for each in example.leaves.values()):
        yield 2


def _neighbours(name: str, value: Any, draft: Draft) -> list[Any]:
    """A distribution shows only a large change."""
    if isinstance(value, bool):
        return [not value]
    if not isinstance(value, int | float):
        return []
    if "eps" in name or not value:
        return [LARGE_EPSILON if "eps" in name else STRENGTH]
    factors = FOR_A_SAMPLER if draft.contract == "sampler" else STRENGTH, OUT_OF_REACH
    return [float(f"{factor * value:.3g}") for factor in factors[: 1 + bool(LIMIT.search(name))]]


def _pruned(draft: Draft, trials: Trials) -> Draft | None:
    """Two choices that the solution handles apart may still fail together. One of them then goes."""
    for _pruning in range(MOST_PRUNINGS):
        match next(trials.failing_scenarios(draft), None):
            case None:
                return draft if trials.accepts(draft) else None
            case position, scenario if scenario:
                draft = _without(draft, min(position, 1), scenario)
            case _:
                return None
    return None


def _without(draft: Draft, position: int, scenario: Scenario) -> Draft:
    choice = scenario[-1]
    if choice.situation.aspect is not Aspect.CASE or not choice.entries.keys() <= draft.vary[position].keys():
        return replace(draft, unusual={**draft.unusual, choice.situation.id: None})
    vary = list(draft.vary)
    vary[position] = {
        name: [each for each in values if choice.entries != {name: each}] for name, values in vary[position].items()
    }
    return replace(draft, vary=vary)


def _widenings(example: Example, draft: Draft) -> Iterator[str]:
    paths = {name: path for path, name in draft.names.items()}
    for name, values in draft.vary[0].items():
        seen = _values_seen(example, paths[name]) if name in paths else []
        if new := [each for each in values if each not in seen]:
            was = f"was always {seen[0]!r}, and " if len(seen) == 1 else ""
            yield f"`{name}` {was}is now also {' and '.join(map(repr, new))}"
    if draft.unusual.get("any-iterable"):
        yield "an `Iterable` may be a generator"
