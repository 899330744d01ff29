"""Tells which failed checks show one and the same mistake, and how large that is. No rubric has a part in it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.checks.causes import Explanation, Size
from grader.checks.declare import Check
from grader.checks.mistakes import Precision
from grader.results import Blame, CheckResult


def with_blame(known: Mapping[Check, Explanation], results: Mapping[Check, CheckResult]) -> dict[Check, CheckResult]:
    """A mistake goes by the first check that shows it, and is not blocked."""
    roots = [known[check] for check, each in results.items() if each.is_charged and each.status != "blocked"]
    blamed = dict(results)
    for check, each in known.items():
        if results[check].is_charged:
            blamed[check] = replace(results[check], blame=_blame(each, roots))
    return blamed


def _blame(known: Explanation, roots: Sequence[Explanation]) -> Blame:
    first = next((each for each in roots if each is known or _are_one_mistake(each, known)), known)
    earlier = [each for each in roots if each.repair and known.check in each.repair.alters]
    return Blame(
        first_seen_by=first.check.name,
        slips=_count_slips(known),
        only_stops=known.repair is not None and known.repair.only_stops,
        is_everyday=any(cause.is_everyday for cause in known.causes),
        earlier=tuple(each.check.name for each in earlier),
    )


def _are_one_mistake(one: Explanation, other: Explanation) -> bool:
    """One edit mends both. Or, in one unit, both have one known mistake, or one cause that no edits tell apart."""
    if one.repair and one.repair is other.repair:
        return True
    if one.check.unit is not other.check.unit:
        return False
    is_named_alike = one.mistake is not None and one.mistake == other.mistake and one.mistake.precision > Precision.CODE
    if is_named_alike and one.is_specific:
        return True
    shares_a_step = any(cause.size is Size.ONE_STEP and cause in other.causes for cause in one.causes)
    return (is_named_alike or shares_a_step) and not (one.repair and other.repair)


def _count_slips(known: Explanation) -> int:
    """Two edits are one slip if they undo one known mistake."""
    sizes = {cause.size for cause in known.causes}
    if Size.TWO_EDITS in sizes:
        return 1 if known.variants else 2
    return 1 if sizes & {Size.ONE_EDIT, Size.ONE_STEP} else 0
