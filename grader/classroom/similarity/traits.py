"""A trait is a number that stands for something which a hand-in has, and which another may share."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator

from grader.results import CORRECTNESS, CheckResult, Result
from grader.submission.names import fold

Trait = int
WORDS_IN_A_ROW = 5
WORD = re.compile(r"\w+")


def trait(*parts: object) -> Trait:
    """The same in every process, which Python's own hash is not."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=7).digest())


def traits_of_prose(text: str) -> dict[Trait, list[tuple[int, int]]]:
    """Each run of words, with where it starts and ends."""
    words = list(WORD.finditer(text))
    folded = [fold(word[0]) for word in words]
    found = defaultdict(list)
    for at in range(len(words) - WORDS_IN_A_ROW + 1):
        span = words[at].start(), words[at + WORDS_IN_A_ROW - 1].end()
        found[trait("prose", *folded[at : at + WORDS_IN_A_ROW])].append(span)
    return found


def traits_of_mistakes(result: Result) -> dict[Trait, str]:
    """With the words for each. All get the same inputs, so the same wrong number shows the same mistake."""
    return {
        trait("mistake", unit.id, check.id, sign): f"`{unit.id}`: {check.hint or check.message}"
        for unit in result.units
        for check in unit.checks
        if check.kind in CORRECTNESS and check.status in ("failed", "error")
        for sign in _signs_of(check)
    }


def _signs_of(check: CheckResult) -> Iterator[object]:
    if comparison := check.evidence.comparison:
        yield comparison.index, comparison.returned
    elif check.diagnosis:
        yield check.diagnosis
