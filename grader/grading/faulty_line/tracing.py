"""Says how far the code is right. Only a line that feeds the wrong result, and is not shown right, stays suspect.

A line feeds a result if disturbing it changes that result. It is shown right if it also feeds another result, which
is right, or if it leads to a value that the reference also computes on its way.
"""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from grader.checks.claims import NEIGHBOURS
from grader.checks.declare import Check
from grader.grading.faulty_line.trials import Patch, Trials
from grader.repair.additions import Scope
from grader.repair.edits import Site, sites_in
from grader.repair.functions import Changes, written
from grader.repair.survey import Survey, Surveyed
from grader.sandbox.notes import TICK, Kind, Value
from grader.sandbox.replies import Outcome
from grader.sandbox.requests import Swap

MOST_WITNESSES = 2
DISTURBANCES = ("_a * 1.5 + 0.25", f"_a * 1.5 + {TICK}()")
"""The first cancels in a difference of two calls, which singles out the lines that tell them apart. If there are none,
the second is tried, which grows from call to call."""


@dataclass(frozen=True)
class Trace:
    """Each list has the student's own unit first, and later lines before earlier ones."""

    likely: list[Site]
    others: list[Site]
    """They feed the wrong result too, or may."""
    last_right: tuple[Site, str] | None = None
    """The last variable that holds what the reference also computes."""
    is_misshapen: bool = False
    """The result has the wrong shape, of which disturbing values says little."""
    gap: Site | None = None
    """A `pass` that ran, with nothing wrong before it."""
    needed: frozenset[Site] = frozenset()
    """All that is known of these is that the code cannot run without them."""

    @property
    def suspects(self) -> list[Site]:
        """If no line that computes is left, the mistake is a step that is missing before the result is returned."""
        if self.gap:
            return [self.gap]
        working = [site for site in self.likely if site.computes]
        if working and self.needed.issuperset(working):
            return []
        working = [site for site in working if not _passes_on(site)] or working
        working += [site for site in self.likely if working and _only_renames(site)]
        returning = [site for site in self.likely if isinstance(site.statement, ast.Return)]
        return working or returning[:1]


@dataclass(frozen=True)
class _Disturbed:
    """What came of disturbing each line in turn."""

    pokes: Mapping[Site, Sequence[Swap]]
    moved: Mapping[Site, set[str]]
    """The results that changed. A line that cannot be disturbed has no entry."""
    raising: set[Site]

    def feeding(self, sites: list[Site], results: set[str]) -> list[Site]:
        return [site for site in sites if site not in self.moved or self.moved[site] & results]

    def feeding_others_than(self, wrong: set[str]) -> set[Site]:
        """That the code cannot run without a line does not show that what the line computes is right."""
        feeding = {site for site, results in self.moved.items() if results - wrong}
        return feeding - {site for site in self.raising if site.computes}


def trace(trials: Trials, check: Check, case: int, patch: Patch, survey: Survey, passing: Sequence[Check]) -> Trace:
    sites = _ranked_sites(trials, survey)
    (outcome,) = trials.run(check, case, [tuple(patch.swaps.values())])
    if outcome.problem:
        return _of_a_crash(trials.context.supplied.own_place(outcome.problem, trials.attempt.tree), sites)

    wrong, closeness = _wrong_names(trials, check, case, outcome), trials.closeness(check, case, outcome)
    for disturbance in DISTURBANCES:
        pokes = {site: swaps for site in sites if (swaps := _poke(site, patch, disturbance))}
        disturbed = _disturb(pokes, trials, check, case, outcome)
        feeding = disturbed.feeding(sites, wrong)
        if any(site.computes and site in pokes and site not in disturbed.raising for site in feeding):
            break
    if not closeness.well_shaped:  # an array that is filled in later gives only its shape, which no disturbance shows
        own = [site for site in sites if site.computes and trials.attempt.contains(site.function.key)]
        feeding = [site for site in sites if site in feeding or (site in own and not disturbed.moved[site])]

    cleared = _cleared(feeding, disturbed, wrong, trials, patch, passing)
    # Values are matched up to a factor, which shows nothing when a factor is what is wrong.
    known = [] if closeness.proportional else trials.known_values(check, case)
    leading_right, last_right = _leading_to_known_values(feeding, known)
    likely = [site for site in feeding if site in pokes and site not in cleared | leading_right]
    gap = _first_gap(trials, survey, sites, set(likely) - disturbed.raising)
    return Trace(*_split(feeding, likely), last_right, not closeness.well_shaped, gap, frozenset(disturbed.raising))


def _ranked_sites(trials: Trials, survey: Survey) -> list[Site]:
    def rank(site: Site) -> tuple[bool, bool, int]:
        is_its_own = trials.attempt.contains((site.function.origin, site.line))
        return not is_its_own, not site.computes, -site.line

    return sorted((site for each in survey.functions for site in sites_in(each)), key=rank)


def _of_a_crash(place: tuple[str, int], sites: list[Site]) -> Trace:
    """The maker stays among the others too, where a mistake that several lines repeat is mended at once."""
    crashing, others = _split(sites, [site for site in sites if _holds(site, place)])
    return Trace([*crashing, *_last_maker(crashing, sites)], others)


def _cleared(
    feeding: list[Site], disturbed: _Disturbed, wrong: set[str], trials: Trials, patch: Patch, passing: Sequence[Check]
) -> set[Site]:
    """The lines that also feed a right result: of this check, of one that passes, or of another unit."""
    cleared = disturbed.feeding_others_than(wrong) | {site for site in feeding if trials.is_proven(site.function)}
    for witness in passing[:MOST_WITNESSES]:
        (right,) = trials.run(witness, 0, [tuple(patch.swaps.values())])
        undecided = {site: swaps for site, swaps in disturbed.pokes.items() if site in feeding and site not in cleared}
        cleared |= _disturb(undecided, trials, witness, 0, right).feeding_others_than(wrong)
    return cleared


def _first_gap(trials: Trials, survey: Survey, sites: list[Site], likely: set[Site]) -> Site | None:
    gaps = (gap for each in survey.functions if trials.attempt.contains(each.function.key) for gap in _gaps(each))
    return next((gap for gap in gaps if _follows_right_work(gap, sites, likely)), None)


def count_right_variables(survey: Survey, known: list[Value]) -> int:
    """How many assignments give a value that the reference also computes."""
    sites = (site for each in survey.functions for site in sites_in(each) if isinstance(site.statement, ast.Assign))
    values = (site.surveyed.values.get(site.value) for site in sites if site.value and site.computes)
    return sum(any(map(value.is_like, known)) for value in values if value)


def _gaps(surveyed: Surveyed) -> Iterator[Site]:
    for node in surveyed.function.parents:
        if isinstance(node, ast.Pass) and node.lineno in surveyed.lines:
            yield Site(Scope(surveyed), node, None)


def _follows_right_work(gap: Site, sites: list[Site], likely: set[Site]) -> bool:
    """A `pass` that was only left over comes before all the work, or after the line that is wrong."""
    before = [site for site in sites if site.function is gap.function and site.line < gap.line and site.computes]
    return bool(before) and not any(site in likely and not _passes_on(site) for site in before)


def _only_renames(site: Site) -> bool:
    """As in `dH = dA`, where a step may have been meant."""
    value = site.surveyed.of(site.value) if isinstance(site.value, ast.Name) else None
    targets = getattr(site.statement, "targets", ())
    return value is not None and value.is_array and any(isinstance(each, ast.Name) for each in targets)


def _passes_on(site: Site) -> bool:
    """It only divides by a size, or adds what is 0 here. Had that been the mistake, an edit would have mended it."""

    def is_idle(node: ast.expr) -> bool:
        match node:
            case ast.BinOp(kept, ast.Div(), size) if value := site.surveyed.of(size):
                return value.kind == Kind.INTEGER and is_idle(kept)
            case ast.BinOp(kept, ast.Add(), term) if value := site.surveyed.values.get(term):
                return not value.norm and is_idle(kept)
            case ast.Call(ast.Name(name), arguments) if name not in vars(builtins):
                return all(map(is_idle, arguments))
        return isinstance(node, ast.Name)

    if isinstance(site.statement, ast.AugAssign):
        update = ast.BinOp(ast.Name("_"), site.statement.op, site.statement.value)
        return is_idle(update) and not isinstance(site.statement.target, ast.Subscript)
    return site.value is not None and is_idle(site.value)


def _split(sites: list[Site], likely: list[Site]) -> tuple[list[Site], list[Site]]:
    return likely, [site for site in sites if site not in likely]


def _holds(site: Site, place: tuple[str, int]) -> bool:
    first, last = site.statement.lineno, site.statement.end_lineno or 0
    is_a_header = hasattr(site.statement, "body")
    return site.function.origin == place[0] and first <= place[1] <= (first if is_a_header else last)


def _poke(site: Site, patch: Patch, disturbance: str) -> tuple[Swap, ...] | None:
    """A number is changed, and any other statement is left out. A loop or a branch cannot be disturbed."""
    values = {node: value for node in site.terms if (value := site.surveyed.of(node))}
    is_an_update = isinstance(site.statement, ast.AugAssign)
    number = next((node for node, value in values.items() if value.is_real or is_an_update), None)
    changes: Changes
    if number and (number is site.value or isinstance(site.statement, ast.Expr)):
        changes = {number: written(disturbance, number, _a=number)}
    elif site.value in values and values[site.value].is_array:  # indices, or a mask
        changes = {site.value: written("_a ^ _a", site.value, _a=site.value)}
    elif site.is_a_part and site.value:
        changes = {site.value: written("None", site.value)}
    elif site.value and not isinstance(site.value, ast.Tuple):
        changes = {site.statement: written("pass", site.statement)}
    else:
        return None
    swap = site.function.edited(changes).compiled(site.function.has_a_while)
    return patch.swaps_with(swap, site.function) if swap else None


def _disturb(
    pokes: Mapping[Site, Sequence[Swap]], trials: Trials, check: Check, case: int, before: Outcome
) -> _Disturbed:
    """A poke that raises changes every result."""
    names = [name for name in before.values if not name.endswith(NEIGHBOURS)]
    moved, raising = {}, set()
    for site, outcome in zip(pokes, trials.run(check, case, list(pokes.values())), strict=True):
        changed = (
            name for name in names if outcome.problem or not _is_same(before.values[name], outcome.values.get(name))
        )
        moved[site] = set(map(_result_behind, changed))
        if outcome.problem:
            raising.add(site)
    return _Disturbed(pokes, moved, raising)


def _is_same(before: object, after: object) -> bool:
    if isinstance(before, np.ndarray) and isinstance(after, np.ndarray):
        return before.shape == after.shape and np.allclose(before, after, rtol=1e-7, atol=1e-10, equal_nan=True)
    return isinstance(before, str) and isinstance(after, str) and before == after


def _result_behind(observation: str) -> str:
    """`dW(reg) - dW(0)` and `dW (2)` both look at `dW`."""
    return re.split(r" ?\(", observation)[0]


def _wrong_names(trials: Trials, check: Check, case: int, outcome: Outcome) -> set[str]:
    """All of them, where a judge does not say which it found wrong."""
    faults = [claim for claim in trials.judged(check, case, outcome)[0].claims if not claim.holds]
    names = {claim.pair.name if claim.pair else "" for claim in faults}
    is_precise = check.type.compares_with_reference and names <= outcome.values.keys()
    return set(map(_result_behind, names if is_precise else outcome.values))


def _leading_to_known_values(sites: list[Site], known: list[Value]) -> tuple[set[Site], tuple[Site, str] | None]:
    right: set[Site] = set()
    last: tuple[Site, str] | None = None
    for site in sorted(sites, key=lambda each: each.line):
        for node in site.expressions:
            value = site.surveyed.values.get(node)
            is_a_result = node is site.value and isinstance(site.statement, ast.Assign) and not _is_an_entry(site)
            if not (value and (is_a_result or isinstance(node, ast.Name)) and any(map(value.is_like, known))):
                continue
            makers = _makers(_names_in(node), site, sites) | ({site} if is_a_result else set())
            right |= {each for each in makers if not (_adds_nothing(each) or isinstance(each.value, ast.Name))}
            if (
                value.is_array
                and isinstance(node, ast.Name)
                and (working := [each for each in makers if each.computes])
            ):
                last = max(working, key=lambda each: each.line), node.id
    return right, last


def _adds_nothing(site: Site) -> bool:
    """What follows it is right without it, which says nothing of what it should add."""
    added = site.surveyed.of(site.value) if site.value and isinstance(site.statement, ast.AugAssign) else None
    return (
        added is not None and added.kind == Kind.NUMBER and not added.norm and not isinstance(site.value, ast.Constant)
    )


def _is_an_entry(site: Site) -> bool:
    """In a loop, only the first entry that is written is seen, and that may be right by chance."""
    return any(isinstance(each, ast.Subscript) for each in getattr(site.statement, "targets", ()))


def _makers(names: set[str], reader: Site, sites: Iterable[Site]) -> set[Site]:
    """The earlier statements of the same function that give these names their values, directly or not."""
    found: set[Site] = set()
    earlier = [
        each for each in sites if each.function is reader.function and each.statement.lineno < reader.statement.lineno
    ]
    for site in sorted(earlier, key=lambda each: -each.line):
        targets = getattr(site.statement, "targets", None) or [getattr(site.statement, "target", None)]
        if names & {name for target in filter(None, targets) for name in _assigned_in(target)}:
            found.add(site)
            names = names | _names_in(site.statement)
    return found


def _last_maker(readers: list[Site], sites: list[Site]) -> list[Site]:
    """A slice or a size is often worked out just above the line on which it raises."""
    makers = {each for reader in readers for each in _makers(_names_in(reader.statement), reader, sites)}
    working = [site for site in sites if site.computes and site in makers]
    return sorted(working, key=lambda each: each.line)[-1:]


def _assigned_in(target: ast.AST) -> set[str]:
    return _names_in(target.value if isinstance(target, ast.Subscript) else target)


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)} - {"self"}
