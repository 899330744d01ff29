"""Tells whether two hand-ins fail a unit in the same way: in the same checks, each by one cause or with one result.

A crash, a NaN or an array of zeros may come of many mistakes, so there the code must be the same too.
"""

import hashlib
import keyword
import re
from collections.abc import Hashable, Mapping

import numpy as np

from grader.checks.causes import Explanation
from grader.checks.comparison import Pair
from grader.checks.declare import Check, Unit
from grader.checks.types.differences import MatchesDifferences
from grader.results import UNDECIDED, CheckResult, Excerpt, Signature
from grader.text import _, joined

DIGITS = 4
"""To which the wrong results must agree. Honest differences, such as the order of a sum, lie far below."""
VARIABLE = re.compile(r"(?<![.\w])[^\W\d]\w*\b(?!\()")


def signature_of(
    unit: Unit, source: Excerpt | None, known: Mapping[Check, Explanation], settled: Mapping[Check, CheckResult]
) -> Signature | None:
    """There is none for a unit that is right, unwritten or undecided, or that only suffers from other units."""
    results = {check: settled[check] for check in unit.checks if check in settled and check.kind != "advice"}
    if any(each.status in (*UNDECIDED, "missing") for each in results.values()):
        return None
    charged = [check for check, each in results.items() if each.is_charged]
    own = [check for check in charged if not _only_follows(known[check], results[check])]
    if not own:
        return None
    roots = [check for check in own if results[check].status != "blocked"] or own
    ways = [(it.id, _way_of_failing(known[it], source) if it in roots else _wrong_results(known[it])) for it in own]
    first = roots[0]
    is_a_result = _wrong_results(known[first]) is not None
    return Signature(
        key=hashlib.sha256(repr((unit.id, ways)).encode()).hexdigest()[:16],
        summary=results[first].hint or joined([_("Expected:"), results[first].title]),
        is_explained=bool(results[first].blame.slips) or known[first].is_specific,
        may_be_right=is_a_result and not known[first].is_specific and _has_exact_gradients(unit, known),
    )


def _only_follows(known: Explanation, result: CheckResult) -> bool:
    """It is blocked, and passed by itself, or is known to hide no other mistake, or has no code of its own."""
    return result.status == "blocked" and (known.verdict.passed or bool(result.slips) or not known.check.unit.target)


def _way_of_failing(known: Explanation, source: Excerpt | None) -> Hashable:
    if known.variants:
        return known.variants[-1].id  # under any accepted convention
    if results := _wrong_results(known):
        return results
    diagnosis = known.mistake.id if known.mistake else ""
    if known.is_specific:
        return diagnosis
    if known.repair and known.repair.place and known.repair.place.location:
        return diagnosis, _in_any_words(known.repair.place.location.code)
    place = known.verdict.evidence.location
    code = [place.code if place else "", source.text if source else ""]
    return diagnosis, known.verdict.status, _in_any_words("\n".join(code))


def _in_any_words(code: str) -> str:
    """Without its layout and comments, and with its variables numbered as they come."""
    numbers: dict[str, str] = {}

    def numbered(name: re.Match[str]) -> str:
        return name[0] if keyword.iskeyword(name[0]) else numbers.setdefault(name[0], f"${len(numbers)}")

    return "".join(VARIABLE.sub(numbered, re.sub("#.*", "", code)).split())


def _wrong_results(known: Explanation) -> str | None:
    """Which cases fail, and one number that depends on every error. None unless some wrong result is telling."""
    cases = known.verdict.cases
    pairs = (claim.pair for case in cases for claim in case.claims if claim.pair and not claim.holds)
    sums = [_weighted_error(pair) for pair in pairs if _is_telling(pair)]
    return f"{[case.passed for case in cases]} {sum(sums):.{DIGITS}g}" if sums else None


def _is_telling(pair: Pair) -> bool:
    """Whole numbers, such as zeros, flags and counts, are too often alike by chance."""
    if isinstance(pair.seen, str):
        return False
    values = pair.seen.astype(float)
    return bool(np.isfinite(values).all() and (values != np.round(values)).any())


def _weighted_error(pair: Pair) -> float:
    """`arcsinh` keeps a case with huge values from drowning the others."""
    errors = pair.arrays[0] - pair.arrays[1] if pair.arrays else np.asarray(pair.seen, float)
    sizes = np.abs(np.arcsinh(np.nan_to_num(errors.ravel())))
    weights = 2 + np.sin(np.arange(sizes.size)) + np.sign(errors.ravel()) / 2
    return float(np.nansum(sizes * weights))


def _has_exact_gradients(unit: Unit, known: Mapping[Check, Explanation]) -> bool:
    """No central differences fail, in this unit or in one that builds on it."""
    for check, each in known.items():
        is_about_it = check.unit is unit or any(other.unit is unit for other in check.prerequisites)
        if is_about_it and isinstance(check.type, MatchesDifferences) and each.verdict.is_failure:
            return False
    return True
