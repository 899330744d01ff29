"""All that a statement allows, as a usual case and the choices that depart from it.

A *choice* changes one thing: `pad=0`, large values, or an earlier call. A *scenario* is a few choices made together.
A space is the cases of these scenarios, in this order:

1. the usual case;
2. each choice alone, so that a failure there shows its own cause;
3. as few further ones as will cover every pair of choices. Faults that need three at once are rare, and are not sought.

The scenarios follow from the declaration alone, so a self-check has the same as the instructor.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import combinations
from typing import Any

from grader.checks.claims import Rng
from grader.checks.situations import SITUATIONS, Aspect, Situation, situations_in
from grader.text import _, joined

Case = Mapping[str, Any]

MOST_AT_ONCE = 4
"""With more choices in a scenario, one is likely to hide what two others would show."""


class Omitted(Enum):
    DEFAULT = "default"
    """Among the values of a setting: it is not given, so that its default applies."""


@dataclass(frozen=True, eq=False)
class Choice:
    situation: Situation
    entries: Case = field(default_factory=dict)
    """What it changes in the usual case."""
    label: str = ""
    """Words for entries whose names would mean nothing to a student."""

    @cached_property
    def decides(self) -> list[object]:
        """Two choices that decide the same thing are never made together."""
        aspect = self.situation.aspect
        return [*self.entries] if aspect is Aspect.CASE else [*self.entries, aspect]

    @property
    def words(self) -> str:
        return _in_words(self.entries) if self.is_told_by_its_entries else self.label or self.situation.words

    @property
    def is_told_by_its_entries(self) -> bool:
        return self.situation.aspect is Aspect.CASE and not self.label


Scenario = tuple[Choice, ...]


class Space(Sequence[Case]):
    """It serves as a check's `cases`. The scenarios are worked out when they are first needed."""

    def __init__(self, usual: Case, choices: Sequence[Choice], is_possible: Callable[[Case], bool]) -> None:
        self.usual, self.choices, self._is_possible = usual, choices, is_possible

    def __getitem__(self, index: Any) -> Any:
        return self._cases[index]

    def __len__(self) -> int:
        return len(self._cases)

    def __bool__(self) -> bool:
        return True

    @cached_property
    def scenarios(self) -> list[Scenario]:
        alone = [(choice,) for choice in self.choices if self.allows([choice])]
        return [(), *alone, *self._covering_the_pairs()]

    @property
    def tried(self) -> list[Choice]:
        return [choice for choice in self.choices if any(choice in each for each in self.scenarios)]

    def allows(self, scenario: Sequence[Choice]) -> bool:
        decided = [each for choice in scenario for each in choice.decides]
        return len(set(decided)) == len(decided) and self._is_possible(self._sizes_and_settings(scenario))

    def case(self, scenario: Sequence[Choice]) -> Case:
        situations = tuple(each.situation for each in scenario if each.situation.aspect is not Aspect.CASE)
        return self._sizes_and_settings(scenario) | ({SITUATIONS: situations} if situations else {})

    def contrast(self, scenario: Scenario) -> str:
        """For code that fails in it, and not in the usual case: "Right with `pad=1`, wrong with `pad=0`.\""""
        usual = {name: self.usual.get(name, Omitted.DEFAULT) for choice in scenario for name in choice.entries}
        wrong = joined((choice.words for choice in scenario), " + ")
        if len(scenario) == 1 and scenario[0].is_told_by_its_entries:
            return _("Right with {usual}, wrong with {choices}.", usual=_in_words(usual), choices=wrong)
        return _("Right in the usual case, wrong with {choices}.", choices=wrong)

    def summary(self) -> list[str]:
        """What may occur, for a reader. Equal sizes and an author's whole cases are told by their kind."""

        def words(choice: Choice) -> str:
            is_told = len(choice.entries) == 1 and choice.situation is not Situation.EQUAL_SIZES
            return choice.words if is_told or choice.label else choice.situation.words

        return list(dict.fromkeys(map(words, self.tried)))

    @cached_property
    def _cases(self) -> list[Case]:
        return [self.case(scenario) for scenario in self.scenarios]

    def _sizes_and_settings(self, scenario: Iterable[Choice]) -> dict[str, Any]:
        case = dict(self.usual)
        for choice in scenario:
            case |= choice.entries
        return {name: value for name, value in case.items() if value is not Omitted.DEFAULT}

    def _covering_the_pairs(self) -> Iterator[Scenario]:
        """Each scenario takes in as many of the waiting pairs as it can.

        An axis of length 1 hides many faults, so the pairs that have none are covered without one.
        """
        pairs = [pair for pair in combinations(self.choices, 2) if self.allows(pair)]
        waiting = sorted((pairs[at] for at in Rng(0).permutation(len(pairs))), key=_has_a_length_of_one)
        while waiting:
            scenario: Scenario = waiting[0]
            for pair in waiting:
                grown = tuple(dict.fromkeys((*scenario, *pair)))
                is_alike = _has_a_length_of_one(pair) == _has_a_length_of_one(waiting[0])
                if len(scenario) < len(grown) <= MOST_AT_ONCE and is_alike and self.allows(grown):
                    scenario = grown
            yield tuple(choice for choice in self.choices if choice in scenario)
            waiting = [(first, second) for first, second in waiting if first not in scenario or second not in scenario]


def _has_a_length_of_one(scenario: Scenario) -> bool:
    return any(choice.situation is Situation.ONE_SAMPLE for choice in scenario)


def _in_words(entries: Case) -> str:
    omitted = [_("the default `{name}`", name=name) for name, value in entries.items() if value is Omitted.DEFAULT]
    given = ", ".join(f"{name}={value!r}" for name, value in entries.items() if value is not Omitted.DEFAULT)
    return joined([f"`{given}`", *omitted] if given else omitted, ", ")


def case_in_words(case: Case) -> str:
    """As in "`N=7, D=5`, large values". It is empty for a case that has no entry."""
    entries = {name: value for name, value in case.items() if name != SITUATIONS}
    return joined(filter(None, [_in_words(entries), *(each.words for each in situations_in(case))]), ", ")
