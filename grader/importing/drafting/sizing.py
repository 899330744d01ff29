"""Works out which sizes of an example are tied, by trying them apart, and makes the free ones small and distinct."""

import keyword
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

from grader.importing.drafting.documented import axes_of
from grader.importing.drafting.drafts import Draft, Length, Slot, ValuePath
from grader.importing.drafting.examples import Example, is_a_setting, literal_of
from grader.importing.drafting.trials import Trials, differ
from grader.importing.recording import Described

SMALL, MOST_AXES, MOST_SLOTS_APART, MOST_ENTRIES = 12, 8, 2, 20_000
LEAST_BATCH = 5
LIKE_A_SIZE = re.compile(r"^d_|dim|size|features|channels|len|width|height")
LETTERS = "NDMKLPQRSTUV"
TAKEN = ("rng", "np", "contracts", "Class", "situations", "case", "code")


@dataclass(eq=False)
class Tie:
    """Slots that have one length."""

    slots: list[Slot]
    seen: int
    length: int
    multiples: list["Tie"] = field(default_factory=list)
    is_free: bool = False


class Sizer:
    def __init__(self, example: Example, trials: Trials) -> None:
        self._example, self._trials = example, trials
        self._labels = dict(self._slots())
        self._ties = self._as_in_the_calls()
        self._zeros: dict[ValuePath, float] = {}
        self._is_exact = True
        self.notes: list[str] = []

    def sized(self) -> Draft | None:
        """None if the solution does not handle the example itself, once its values are drawn at random."""
        if not self._make_it_run():
            return None
        for tie in list(self._ties):
            self._free_the_numbers(tie)
        self._shrink()
        for tie in list(self._ties):
            self._split(tie)
        self._tell_apart()
        self._enlarge_the_batch()
        entries = [
            math.prod(self._length(path, at) for at in range(len(it.shape))) for path, it in self._arrays.items()
        ]
        self._trials.problem = "its inputs are too large"
        return self._draft(is_final=True) if max(entries, default=0) <= MOST_ENTRIES else None

    @property
    def _arrays(self) -> Mapping[ValuePath, Described]:
        return {path: each for path, each in self._example.leaves.items() if each.kind == "array"}

    def _length(self, path: ValuePath, axis: int) -> int:
        return next((tie.length for tie in self._ties if (path, axis) in tie.slots), 1)

    def _slots(self) -> Iterator[tuple[Slot, str]]:
        """Each with the name that the code gives it."""
        for path, value in self._example.leaves.items():
            if value.kind == "array":
                names = axes_of(path[-1], len(value.shape), self._example.functions)
                yield from (((path, axis), name) for axis, name in enumerate(names))
            elif type(value.value) is int and value.value > 1:
                yield (path, None), ""

    def _as_in_the_calls(self) -> list[Tie]:
        """Slots are tied at first if they were equal in every call. An axis of 1 stays so, unless it has a name."""
        ties: list[Tie] = []
        for slot, name in self._labels.items():
            seen = self._example.length_of(slot) or 0
            alike = (tie for tie in ties if tie.seen == seen and self._were_equal(slot, tie.slots[0]))
            tie = next((each for each in alike if seen > 1 or self._labels[each.slots[0]] == name), None)
            if tie:
                tie.slots.append(slot)
            elif seen > 1 or name:
                ties.append(Tie([slot], seen, seen))
        return ties

    def _were_equal(self, one: Slot, other: Slot) -> bool:
        pairs = ([self._example.length_of(slot, call) for slot in (one, other)] for call in self._example.others)
        return all(None in pair or pair[0] == pair[1] for pair in pairs)

    def _make_it_run(self) -> bool:
        """A rate of dropout may have to be 0. A backward pass may follow another rule than its forward pass does."""
        if self.runs_as_it_is():
            return True
        problem = self._trials.problem
        if "gradients" in problem:
            self._is_exact = False
            self.notes.append("the solution's gradients are not those of its forward pass: look at it")
            return self.runs_as_it_is()
        for path in (path for path, each in self._example.leaves.items() if type(each.value) is float):
            self._zeros = {path: 0.0}
            if "random" in problem and self.runs_as_it_is():
                return True
        self._trials.problem = problem
        return False

    def _free_the_numbers(self, tie: Tie) -> None:
        """A whole number that equals a size by chance, such as a count of groups, changes the results by itself."""
        for slot in [each for each in tie.slots if each[1] is None and not LIKE_A_SIZE.search(each[0][-1])]:
            if len(tie.slots) == 1:
                return
            usual = self._trials.results(self._draft())
            tie.slots.remove(slot)
            self._ties.append(apart := Tie([slot], tie.seen, tie.length))
            for apart.length in (tie.length - 1, tie.length + 1):
                if usual and (other := self._trials.results(self._draft())) and differ(usual, other):
                    apart.length = tie.length
                    break
            else:
                self._ties.remove(apart)
                tie.slots.append(slot)

    def _shrink(self) -> None:
        """The smallest first, so that their order is kept. A size may be a multiple of another, as `4 * H` is."""
        floor = 2
        for tie in sorted(filter(self._is_a_size, self._ties), key=lambda each: each.seen):
            if any(tie in each.multiples for each in self._ties):
                continue
            step = self._step(tie)
            start = max(tie.seen + 1, 2) if tie.seen <= SMALL else floor + 1
            lengths = [each for each in range(start, start + 2 * step + 1) if each % step == 0][:3]
            multiples = [
                it for it in self._ties if self._is_a_size(it) and it.seen > tie.seen > 1 and not it.seen % tie.seen
            ]
            for tie.multiples in ([], *([each] for each in multiples), multiples):
                tie.is_free = any(self._resized(tie, each) for each in lengths)
                if tie.is_free:
                    break
            tie.multiples = tie.multiples if tie.is_free else []
            if tie.is_free and 1 < tie.seen <= SMALL:
                self._resized(tie, tie.seen)
            floor = max(floor, min(tie.length, SMALL))

    def _split(self, tie: Tie) -> None:
        """Axes come apart only if they are two of one array, or have two names, and the solution takes them so.

        That alone proves nothing where it ignores an array, which a student may rightly use.
        """
        axes = [slot for slot in tie.slots if slot[1] is not None]
        if not tie.is_free or tie.multiples or not 1 < len(axes) <= MOST_AXES:
            return
        names = dict.fromkeys(map(self._labels.get, axes))
        by_name = [[slot for slot in axes if self._labels[slot] == name] for name in names]
        counts = range(1, min(len(axes) // 2, MOST_SLOTS_APART) + 1)
        parts = (*by_name[::-1], *(list(each) for count in counts for each in combinations(axes[::-1], count)))
        for slots in parts:
            rest = [slot for slot in axes if slot not in slots]
            if self._may_differ(slots, rest) and self._takes_apart(tie, slots):
                if any(self._is_ignored(path) for path, axis in axes if not self._labels[path, axis]):
                    return
                tie.slots = [slot for slot in tie.slots if slot not in slots]
                self._ties.append(apart := Tie(slots, tie.seen, tie.length, is_free=True))
                self.notes.append(f"{_place(rest[0])} and {_place(slots[0])} were always equal")
                self._split(tie)
                self._split(apart)
                return

    def _may_differ(self, one: list[Slot], other: list[Slot]) -> bool:
        names, other_names = ({self._labels[slot] for slot in side} - {""} for side in (one, other))
        share_an_array = bool({path for path, _axis in one} & {path for path, _axis in other})
        return not names & other_names and (share_an_array or bool(names and other_names))

    def _takes_apart(self, tie: Tie, slots: list[Slot]) -> bool:
        """Whether the solution runs with these shorter than the others, and longer."""
        before, step = tie.slots, self._step(tie)
        tie.slots = [slot for slot in before if slot not in slots]
        self._ties.append(apart := Tie(slots, tie.seen, tie.length))
        runs = all(self._resized(apart, each) for each in (tie.length - step, tie.length + step) if each > 1)
        self._ties.remove(apart)
        tie.slots = before
        return runs

    def _is_ignored(self, array: ValuePath) -> bool:
        """Each of its axes can change by itself, though it was tied to another array."""
        tied = [(tie, slot) for tie in self._ties for slot in tie.slots if slot[0] == array]
        shared = [(tie, slot) for tie, slot in tied if any(path != array for path, _axis in tie.slots)]
        return bool(shared) and all(self._takes_apart(tie, [slot]) for tie, slot in shared)

    def _tell_apart(self) -> None:
        """No axis can then stand in for another. A size stays below those that were larger, as a filter's must."""
        for tie in sorted((each for each in self._ties if each.is_free), key=lambda each: -each.seen):
            others = [each for each in self._ties if each is not tie and self._is_a_size(each)]
            larger = [each.length for each in others if each.seen > tie.seen]
            if tie.length in (each.length for each in others if each.seen == tie.seen):
                lengths = (tie.length + steps * self._step(tie) for steps in (1, -1, 2, 3))
                unused = (it for it in lengths if it not in (each.length for each in others if each.seen == tie.seen))
                any(self._resized(tie, each) for each in unused if 1 < each < min(larger, default=each + 1))

    def _enlarge_the_batch(self) -> None:
        """Over two or three samples, a variance or a fitted line is degenerate."""
        first = next((tie for tie in self._ties if tie.is_free and any(axis == 0 for _path, axis in tie.slots)), None)
        others = [each.length for each in self._ties if each is not first]
        if first and first.length < LEAST_BATCH:
            lengths = range(LEAST_BATCH, LEAST_BATCH + 4)
            any(self._resized(first, each) for each in lengths if each not in others and not each % self._step(first))

    def _is_a_size(self, tie: Tie) -> bool:
        return any(axis is not None for _path, axis in tie.slots) or tie.slots[0] in self._bounds().values()

    def _step(self, tie: Tie) -> int:
        """A size stays a multiple of each setting that divided it, such as a stride or a count of heads."""
        settings = (each.seen for each in self._ties if not self._is_a_size(each))
        return math.lcm(*(each for each in settings if each < tie.seen and tie.seen % each == 0))

    def _bounds(self) -> dict[ValuePath, Slot]:
        """Whole numbers from 0 are taken for indices into the smallest length that they fit."""
        found: dict[ValuePath, Slot] = {}
        for path, array in self._example.leaves.items():
            if array.dtype == "i" and array.low >= 0 and not array.counts_up:
                high = array.high
                fitting = [it for it in self._ties if it.seen > high and all(slot[0] != path for slot in it.slots)]
                found |= {path: min(fitting, key=lambda it: it.seen).slots[0]} if fitting and array.high > 1 else {}
        return found

    def _resized(self, tie: Tie, length: int) -> bool:
        """It is left as it was, unless the solution handles the new length."""
        before = {each: each.length for each in (tie, *tie.multiples)}
        for each in before:
            each.length = length * each.seen // tie.seen
        if not (runs := self.runs_as_it_is()):
            for each, old in before.items():
                each.length = old
        return runs

    def runs_as_it_is(self) -> bool:
        return self._trials.results(self._draft()) is not None

    def _draft(self, is_final: bool = False) -> Draft:
        """While sizes are tried, each is a parameter, so that one text serves for all their values."""
        extents = dict.fromkeys((slot for slot in self._labels if slot[1] is not None), Length(1))
        sizes: dict[str, int] = {}
        order = list(self._labels)
        for tie in sorted(self._ties, key=lambda each: min(map(order.index, each.slots))):
            if is_final and not tie.is_free:
                extents |= dict.fromkeys(tie.slots, Length(tie.length)) if self._is_a_size(tie) else {}
            else:
                sizes[name := self._name_of(tie, sizes)] = tie.length
                extents |= dict.fromkeys(tie.slots, Length(1, name))
        for tie in self._ties if is_final else ():
            for each in tie.multiples:
                extents |= dict.fromkeys(each.slots, Length(each.seen // tie.seen, extents[tie.slots[0]].size))
        names, settings = self._settings(extents, sizes)
        draft = replace(self._example.draft, extents=extents, sizes=sizes, names=names, settings=settings)
        return replace(draft, bounds=self._bounds(), has_exact_gradients=self._is_exact)

    def _name_of(self, tie: Tie, taken: Mapping[str, int]) -> str:
        numbers = [path[-1] for path, axis in tie.slots if axis is None]
        settings = {path[-1] for path, value in self._example.leaves.items() if is_a_setting(value)} - set(numbers)
        own = [*numbers, *filter(None, map(self._labels.get, tie.slots))]
        unused = [letter for letter in LETTERS if letter not in self._labels.values()]
        return _free_name([*own, *unused], {*taken, *settings})

    def _settings(
        self, extents: Mapping[Slot, Length], sizes: Mapping[str, int]
    ) -> tuple[dict[ValuePath, str], dict[str, object]]:
        """An array that some call left out gets a switch."""
        names, settings = {}, dict[str, object]()
        for path, value in self._example.leaves.items():
            is_optional = any(
                path in call and call[path].kind == "literal" and call[path].value is None
                for call in self._example.others
            )
            if is_a_setting(value) and (path, None) not in extents:
                names[path] = _free_name([path[-1], "_".join(path[1:])], {*sizes, *settings})
                settings[names[path]] = self._zeros.get(path, literal_of(value))
            elif value.kind == "array" and is_optional:
                names[path] = _free_name([f"with_{path[-1]}"], {*sizes, *settings})
                settings[names[path]] = True
        return names, settings


def _free_name(wished: list[str], taken: set[str]) -> str:
    names = (*wished, *(f"value_{number}" for number in range(1, len(taken) + 2)))
    return next(it for it in names if it.isidentifier() and not (keyword.iskeyword(it) or it in taken or it in TAKEN))


def _place(slot: Slot) -> str:
    path, axis = slot
    return f"`{path[-1]}`" if axis is None else f"axis {axis} of `{path[1] if path[-1].isdigit() else path[-1]}`"
