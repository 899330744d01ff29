"""Says how far the code is right. Only a line that feeds the wrong result, and is not shown right, stays suspect.

A line feeds a result if disturbing it changes that result. It is shown right if it also feeds another result, which
is right, or if it leads to a value that the reference also computes on its way.
"""

import ast
import builtins
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from grader.checks.declare import Check
from grader.checks.types.base import Role
from grader.explain.lines.experiment import Experiment
from grader.repair.additions import Scope
from grader.repair.edits import Site, sites_in
from grader.repair.functions import Changes, Function, Patch, written
from grader.repair.survey import Survey, Surveyed
from grader.sandbox.fingerprints import TICK, Fingerprint, ValueKind
from grader.sandbox.requests import Swap
from grader.submission.program import Place

MOST_WITNESSES = 2
DISTURBANCES = ("_a * 1.5 + 0.25", f"_a * 1.5 + {TICK}()")
"""Ways to change a value. The first is the same in each call, so it cancels where a probe subtracts two calls. If it
finds no line, the second is tried, which varies from call to call."""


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
    """The lines whose disturbance raised, so that their effect on the result is unknown."""

    @property
    def suspects(self) -> list[Site]:
        """The lines to mark. If none that computes is left, it is the `return`, before which a step is missing."""
        if self.gap:
            return [self.gap]
        working = [site for site in self.likely if site.computes]
        if working and self.needed.issuperset(working):
            return []
        working = [site for site in working if not _only_rescales(site)] or working
        working += [site for site in self.likely if working and _only_renames(site)]
        returning = [site for site in self.likely if isinstance(site.statement, ast.Return)]
        return working or returning[:1]

    @property
    def is_unfinished(self) -> bool:
        """Whether the code is right up to a place where nothing is computed."""
        return bool(self.last_right or self.gap) and not self.suspects[0].computes


@dataclass(frozen=True)
class _Disturbed:
    """What came of disturbing each line in turn."""

    moved: Mapping[Site, set[str]]
    """The results that changed. A line that cannot be disturbed has no entry."""
    raising: set[Site]

    def feeding(self, sites: list[Site], results: set[str]) -> list[Site]:
        return [site for site in sites if site not in self.moved or self.moved[site] & results]

    def feeding_others_than(self, wrong: set[str]) -> set[Site]:
        """A line whose disturbance raises is not among them: the code needs it, but its value may still be wrong."""
        feeding = {site for site, results in self.moved.items() if results - wrong}
        return feeding - {site for site in self.raising if site.computes}


def trace(start: Experiment, witnesses: Sequence[Check], is_proven: Callable[[Function], bool]) -> Trace:
    """`witnesses` are checks that pass, and `is_proven` tells the functions that other units have shown right."""
    definition = start.harness.definition
    sites = [site for each in start.survey.functions for site in sites_in(each)]
    sites.sort(key=lambda site: (not definition.contains(site.function.key), not site.computes, -site.line))
    if start.outcome.problem:
        return _of_a_crash(definition.students_place(start.outcome.problem), sites)

    wrong, closeness = _wrong_results(start), start.closeness(start.outcome)
    for disturbance in DISTURBANCES:
        edits = {site: swaps for site in sites if (swaps := _disturbing(site, start.patch, disturbance))}
        disturbed = _disturb(start, edits)
        feeding = disturbed.feeding(sites, wrong)
        if any(site.computes and site in edits and site not in disturbed.raising for site in feeding):
            break
    if not closeness.well_shaped:  # an array that is filled in later gives only its shape, which no disturbance shows
        own = [site for site in sites if site.computes and definition.contains(site.function.key)]
        feeding = [site for site in sites if site in feeding or (site in own and not disturbed.moved[site])]

    cleared = disturbed.feeding_others_than(wrong) | {site for site in feeding if is_proven(site.function)}
    for witness in witnesses[:MOST_WITNESSES]:
        undecided = {site: swaps for site, swaps in edits.items() if site in feeding and site not in cleared}
        cleared |= _disturb(replace(start, check=witness, case=0), undecided).feeding_others_than(wrong)
    # Values are matched up to a factor, which shows nothing when a factor is what is wrong.
    leading_right, last_right = _leading_to_known_values(feeding, [] if closeness.proportional else start.known_values)
    likely = [site for site in feeding if site in edits and site not in cleared | leading_right]
    gaps = (gap for each in start.survey.functions if definition.contains(each.function.key) for gap in _gaps(each))
    gap = next((each for each in gaps if _follows_right_work(each, sites, set(likely) - disturbed.raising)), None)
    others = [site for site in feeding if site not in likely]
    return Trace(likely, others, last_right, not closeness.well_shaped, gap, frozenset(disturbed.raising))


def _of_a_crash(place: Place, sites: list[Site]) -> Trace:
    """The likely lines are the one that raised, and the last above it that computes one of its operands.

    That second line is listed in `others` too, so that one edit can change it together with lines that repeat it.
    """
    crashing = [site for site in sites if _holds(site, place)]
    sources = {each for reader in crashing for each in _sources(_names_in(reader.statement), reader, sites)}
    last = sorted((site for site in sites if site.computes and site in sources), key=lambda site: site.line)[-1:]
    return Trace([*crashing, *last], [site for site in sites if site not in crashing])


def count_right_variables(survey: Survey, known: list[Fingerprint]) -> int:
    """How many assignments give a value that the reference also computes."""
    sites = (site for each in survey.functions for site in sites_in(each) if isinstance(site.statement, ast.Assign))
    values = (site.surveyed.values.get(site.value) for site in sites if site.value and site.computes)
    return sum(any(map(value.is_like, known)) for value in values if value)


def _gaps(surveyed: Surveyed) -> Iterator[Site]:
    for node in surveyed.function.parents:
        if isinstance(node, ast.Pass) and node.lineno in surveyed.lines:
            yield Site(Scope(surveyed), node, None)


def _follows_right_work(gap: Site, sites: list[Site], likely: set[Site]) -> bool:
    """Whether a `pass` has some work above it, and all of that is cleared. Any other `pass` is only left over."""
    before = [site for site in sites if site.function is gap.function and site.line < gap.line and site.computes]
    return bool(before) and not any(site in likely and not _only_rescales(site) for site in before)


def _only_renames(site: Site) -> bool:
    """Whether it is like `dH = dA`, where a step may have been meant."""
    value = site.surveyed.of(site.value) if isinstance(site.value, ast.Name) else None
    targets = getattr(site.statement, "targets", ())
    return value is not None and value.is_array and any(isinstance(each, ast.Name) for each in targets)


def _only_rescales(site: Site) -> bool:
    """Whether it only divides by a size, or adds what is 0 here. An edit would have mended a mistake in that."""

    def is_idle(node: ast.expr) -> bool:
        match node:
            case ast.BinOp(kept, ast.Div(), size) if value := site.surveyed.of(size):
                return value.kind == ValueKind.INTEGER and is_idle(kept)
            case ast.BinOp(kept, ast.Add(), term) if value := site.surveyed.values.get(term):
                return not value.norm and is_idle(kept)
            case ast.Call(ast.Name(name), arguments) if name not in vars(builtins):
                return all(map(is_idle, arguments))
        return isinstance(node, ast.Name)

    if isinstance(site.statement, ast.AugAssign):
        update = ast.BinOp(ast.Name("_"), site.statement.op, site.statement.value)
        return is_idle(update) and not isinstance(site.statement.target, ast.Subscript)
    return site.value is not None and is_idle(site.value)


def _holds(site: Site, place: Place) -> bool:
    first, last = site.statement.lineno, site.statement.end_lineno or 0
    is_a_header = hasattr(site.statement, "body")
    return site.function.origin == place[0] and first <= place[1] <= (first if is_a_header else last)


def _disturbing(site: Site, patch: Patch, disturbance: str) -> tuple[Swap, ...] | None:
    """An edit that changes a line's number or array, or else leaves it out. None for a loop or a branch."""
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
    return patch.swaps_with(site.function, changes)


def _disturb(start: Experiment, edits: Mapping[Site, tuple[Swap, ...]]) -> _Disturbed:
    """A disturbance that raises counts as changing every result."""
    before, moved, raising = start.outcome, {}, set()
    for site, after in zip(edits, start.runner.try_edits(start.check, start.case, list(edits.values())), strict=True):
        if after is None or after.problem:
            raising.add(site)
        values = after.values if after else {}
        changed = (name for name, value in before.own_values.items() if not _is_same(value, values.get(name)))
        moved[site] = set(map(before.result_behind, changed))
    return _Disturbed(moved, raising)


def _is_same(before: object, after: object) -> bool:
    if isinstance(before, np.ndarray) and isinstance(after, np.ndarray):
        return before.shape == after.shape and np.allclose(before, after, rtol=1e-7, atol=1e-10, equal_nan=True)
    return isinstance(before, str) and isinstance(after, str) and before == after


def _wrong_results(start: Experiment) -> set[str]:
    """All of them, where the judge does not say which it found wrong."""
    judged = start.harness.case(start.check, start.case, start.outcome)
    assert judged is not None
    names = {claim.pair.name if claim.pair else "" for claim in judged.claims if not claim.holds}
    is_precise = start.check.role is Role.COMPARISON and names <= start.outcome.values.keys()
    return set(map(start.outcome.result_behind, names if is_precise else start.outcome.values))


def _leading_to_known_values(sites: list[Site], known: list[Fingerprint]) -> tuple[set[Site], tuple[Site, str] | None]:
    """The lines behind a value that the reference computes too, and the last such array with its name."""
    right: set[Site] = set()
    last: tuple[Site, str] | None = None
    for site in sorted(sites, key=lambda each: each.line):
        for node in site.expressions:
            value = site.surveyed.values.get(node)
            is_a_result = node is site.value and isinstance(site.statement, ast.Assign) and not _is_an_entry(site)
            if not (value and (is_a_result or isinstance(node, ast.Name)) and any(map(value.is_like, known))):
                continue
            sources = _sources(_names_in(node), site, sites) | ({site} if is_a_result else set())
            right |= {each for each in sources if not (_adds_nothing(each) or isinstance(each.value, ast.Name))}
            working = [each for each in sources if each.computes]
            if value.is_array and isinstance(node, ast.Name) and working:
                last = max(working, key=lambda each: each.line), node.id
    return right, last


def _adds_nothing(site: Site) -> bool:
    """Whether it is a `+=` of a term that is 0 here, such as a penalty that is off. A right sum does not clear it."""
    added = site.surveyed.of(site.value) if site.value and isinstance(site.statement, ast.AugAssign) else None
    is_zero = added is not None and added.kind == ValueKind.NUMBER and not added.norm
    return is_zero and not isinstance(site.value, ast.Constant)


def _is_an_entry(site: Site) -> bool:
    """Whether it writes one entry of an array. In a loop only the first is seen, which may be right by chance."""
    return any(isinstance(each, ast.Subscript) for each in getattr(site.statement, "targets", ()))


def _sources(names: set[str], reader: Site, sites: Iterable[Site]) -> set[Site]:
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


def _assigned_in(target: ast.AST) -> set[str]:
    return _names_in(target.value if isinstance(target, ast.Subscript) else target)


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)} - {"self"}
