"""Scores every pair. A trait counts for more the fewer have it, and for nothing if most do."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from grader.classroom.similarity.profile import Profile
from grader.classroom.similarity.traits import Trait

LITTLE_CODE, LITTLE_PROSE = 6, 20
"""In traits that only the two have. Sharing this much, and nothing else, scores one half: little is alike by chance."""
MISTAKES_ALONE = 0.3
"""The most that shared mistakes can score by themselves."""
PARTNERS, FEWEST_PAIRS = 10, 1_000
"""How many pairs are kept for each hand-in, and in all unless the class is larger."""


@dataclass(frozen=True)
class Author:
    profile: Profile
    team: str
    """Those of one team are no pair. Nor are two of earlier years, which all have the same."""


@dataclass(frozen=True)
class RankedPair:
    first: int
    second: int
    score: float
    """From 0 to 1, as are its three parts."""
    code: float
    prose: float
    mistakes: float


@dataclass(frozen=True)
class Ranking:
    pairs: list[RankedPair]
    ignored: list[Trait]
    """The starter's traits, and those of most of the class."""


class _Index:
    """Who has each trait, and what it weighs."""

    def __init__(self, traits: Sequence[Collection[Trait]], given: Collection[Trait] = ()) -> None:
        count = len(traits)
        everyones = np.fromiter((each for own in traits for each in own), np.int64)
        owners = np.repeat(np.arange(count), [len(own) for own in traits])
        distinct, self._which, sharers = np.unique(everyones, return_inverse=True, return_counts=True)
        is_ignored = (sharers > max(count / 2, 2)) | np.isin(distinct, list(given))
        self.ignored: list[Trait] = distinct[is_ignored].tolist()
        # One that two have weighs 1, and so does one that nobody shares.
        rarity = np.log((count + 1) / np.maximum(sharers, 2)) / np.log((max(count, 2) + 1) / 2)
        self._weights = np.where(is_ignored, 0, rarity**2)
        self._is_shared = (sharers > 1) & ~is_ignored
        self._owners = np.split(owners[np.argsort(self._which, kind="stable")], np.cumsum(sharers)[:-1])
        self._starts = np.cumsum([0, *map(len, traits)])
        self.totals = np.bincount(owners, self._weights[self._which], count)

    def shared_with(self, one: int) -> NDArray[np.float64]:
        """The weight that it has in common with each."""
        shared = np.zeros(len(self.totals))
        own = self._which[self._starts[one] : self._starts[one + 1]]
        for each in own[self._is_shared[own]].tolist():
            shared[self._owners[each]] += self._weights[each]
        return shared

    def likeness(self, one: int, little: float) -> NDArray[np.float64]:
        """The share of the smaller of the two that is in the other, so that adding to a copy hides nothing."""
        return self.shared_with(one) / (np.minimum(self.totals, self.totals[one]) + little)


def rank(subjects: Sequence[Author], starter: Collection[Trait]) -> Ranking:
    profiles = [subject.profile for subject in subjects]
    code, prose = _Index([each.code for each in profiles], starter), _Index([each.prose for each in profiles])
    mistakes = _Index([each.mistakes for each in profiles])
    teams = np.unique([subject.team for subject in subjects], return_inverse=True)[1]
    pairs: dict[tuple[int, int], RankedPair] = {}
    for one in range(len(subjects)):
        of_mistakes = MISTAKES_ALONE * (1 - 0.5 ** mistakes.shared_with(one))
        parts = np.array([code.likeness(one, LITTLE_CODE), prose.likeness(one, LITTLE_PROSE), of_mistakes])
        # Each part is evidence by itself, so they add up as independent chances do.
        scores = np.where(teams == teams[one], 0, 1 - (1 - parts).prod(axis=0))
        for other in np.argsort(-scores, kind="stable")[:PARTNERS].tolist():
            if round(scores[other], 2) > 0:
                first, second = sorted((one, other))
                pairs[first, second] = RankedPair(first, second, float(scores[other]), *parts[:, other].tolist())
    ranked = sorted(pairs.values(), key=lambda pair: (-pair.score, pair.first, pair.second))
    return Ranking(ranked[: max(FEWEST_PAIRS, len(subjects))], [*code.ignored, *prose.ignored, *mistakes.ignored])
