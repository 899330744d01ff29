"""Walks back from a wrong result, or from an exception, to where the code stops being right."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grader.checks.claims import Array
from grader.checks.situations import Situation, situations_in
from grader.checks.types.base import Role
from grader.explain.lines.alignment import Slice, behind, in_time, place_of, sources_of, uses_of
from grader.explain.lines.experiment import Experiment
from grader.explain.lines.suspects import Suspects
from grader.repair.edits import Site, sites_in
from grader.repair.functions import Function
from grader.repair.recording import Computed, Execution
from grader.sandbox.fingerprints import Digest
from grader.sandbox.replies import Problem
from grader.submission.program import Place

ABOUT_SHAPES = ("ValueError", "RuntimeError", "IndexError")
"""These may be raised far below the mistake. Any other exception is its line's own."""
MOST_ROWS, FEW_BRANCHES = 32, 2


@dataclass(frozen=True)
class Trace:
    likely: list[Site]
    others: list[Site]
    culprit: Site | None = None
    """The one statement that can be at fault, even if no edit proves it."""
    is_unfinished: bool = False
    """The result is a value that the reference has on its way, so a step is missing at the culprit."""
    is_about_shapes: bool = False
    last_right: tuple[Place, str] | None = None
    """The last variable before the wrong values that holds a right array."""


def trace(start: Experiment, is_proven: Callable[[Function], bool]) -> Trace:
    """`is_proven` tells the functions that other units have shown right."""
    sites = [site for each in start.survey.functions for site in sites_in(each)]
    own = [site for site in sites if not start.harness.definition.is_supplied(site.function, site.statement)]
    suspects = Suspects(start, own, is_proven)
    if start.outcome.problem:
        return _Walk(start, suspects).from_a_crash(start.outcome.problem)
    traced = _Walk(start, suspects).from_the_results()
    return replace(traced, culprit=traced.culprit or suspects.only_statement() or suspects.only_shared_store())


class _Walk:
    def __init__(self, start: Experiment, suspects: Suspects) -> None:
        self._start, self._suspects, self._aligned = start, suspects, start.alignment

    def from_the_results(self) -> Trace:
        results = [each for seen, _expected in self._start.wrong_results for each in self._made_for(seen)]
        if not results:
            return self._from_all_that_leads_nowhere()
        wrong = behind(uses_of(results), self._aligned.is_right)
        if any(seen.size != expected.size for seen, expected in self._start.wrong_results):
            misshapen = behind(uses_of(results), self._has_a_known_size)
            return self._from_a_shape(misshapen, wrong, []) if misshapen.values else self._from_too_early(results[0])
        if self._aligned.matched.issuperset(results):
            return self._from_too_early(results[0])
        traced = self._from_values(wrong)
        return traced if all(each.digest.norm for each in results) else replace(traced, culprit=None)

    def from_a_crash(self, problem: Problem) -> Trace:
        place = self._start.harness.definition.students_place(problem)
        crashing = [site for site in self._suspects.sites if _holds(site, place)]
        statements = {site.statement for site in crashing}
        last = [each for each in self._aligned.recording.executions if each.statement in statements][-1:]
        uses = [use for each in last for use in each.uses]
        wrong = behind(uses, self._aligned.is_right) if crashing else self._leading_nowhere
        if problem.type in ABOUT_SHAPES and last:
            return self._from_a_shape(behind(uses, self._has_a_known_size), wrong, last)
        return self._traced(last, wrong, before=crashing)

    def _made_for(self, seen: Array) -> list[Computed]:
        """The code's values that a probe has returned as this, whole or else stacked."""
        digests = _digests(seen)
        return [each for each in self._aligned.like(digests[:1]) or self._aligned.like(digests[1:]) if each.maker]

    def _from_values(self, wrong: Slice) -> Trace:
        first = self._up_to_a_counterpart(wrong) or wrong
        traced = self._traced(first.makers, wrong)
        if not self._may_blame:
            return traced
        # A digest does not see a shape, so what looks right may already have the wrong one.
        is_well_shaped = all(seen.shape == expected.shape for seen, expected in self._start.wrong_results)
        last_right = self._last_right(first) if is_well_shaped else None
        return replace(traced, culprit=self._suspects.only_one(first), last_right=last_right)

    def _from_all_that_leads_nowhere(self) -> Trace:
        """The probe does not return the code's own values, or the code never made the result.

        Only the last call may then be blamed, since an earlier one, such as a forward pass, may have no part in it.
        """
        if site := self._skipped_block():
            return replace(self._traced([], self._leading_nowhere, before=[site]), culprit=site)
        traced, last = self._from_values(self._leading_nowhere), self._aligned.recording.executions[-1:]
        is_in_the_last_call = traced.culprit and traced.culprit.function is last[0].function
        return traced if is_in_the_last_call else replace(traced, culprit=None)

    def _from_too_early(self, result: Computed) -> Trace:
        """The reference has the wrong result too, as another value. It was spoilt, or is handed back too early."""
        assert result.maker is not None
        expected = [each for _seen, wanted in self._start.wrong_results for each in _digests(wanted)]
        operands = [use.value.digest for use in sources_of(result) if use.value]
        is_spoilt = any(each.is_like(operand) for each in expected for operand in operands)
        users = [each for each in self._aligned.recording.executions if any(use.value is result for use in each.uses)]
        own = [each for each in users if self._start.harness.definition.contains(each.function.key)]
        last = self._suspects.sites_of([result.maker] if is_spoilt else reversed(own))
        traced = self._traced([result.maker, *users], behind(sources_of(result), self._aligned.is_right))
        return replace(traced, culprit=last[0] if last and self._may_blame else None, is_unfinished=not is_spoilt)

    def _from_a_shape(self, misshapen: Slice, wrong: Slice, crashing: list[Execution]) -> Trace:
        """The culprit made the first array of a size that the reference has nowhere. With no such array, it raised."""
        firsts = [it for it in misshapen.values if not any(use.value in misshapen.values for use in sources_of(it))]
        origins = in_time(each.maker for each in firsts if each.maker) or crashing
        sizing = behind(use for each in origins for use in each.uses if use.value is None)
        is_indexed = any(isinstance(each.statement, ast.For) for each in sizing.carriers)
        is_alone = len({each.statement for each in origins}) == 1 and bool(self._aligned.known.sizes)
        computed = [it for it in sizing.carriers if misshapen.values and self._suspects.computes_a_size(it)]
        is_sure = is_alone and not (is_indexed or computed)
        is_sure = is_sure and self._suspects.has_sure_sizes(sizing if misshapen.values else wrong)
        culprit = next(iter(self._suspects.sites_of(origins)), None) if is_sure else None
        adjusting = [each for each in origins if computed and _shifts_a_size(each.statement)]
        first = [*adjusting, *computed, *origins, *crashing]
        return replace(self._traced(first, wrong), culprit=culprit, is_about_shapes=True)

    def _traced(self, first: Sequence[Execution], wrong: Slice, before: Sequence[Site] = ()) -> Trace:
        """A branch that goes another way in the case that passes is edited early, if there are few such."""
        likely, others = self._suspects.ranked(first, wrong)
        before = [*before, *(self._skipped if len(self._skipped) <= FEW_BRANCHES else ())]
        return Trace(list(dict.fromkeys([*before, *likely])), [site for site in others if site not in before])

    @property
    def _may_blame(self) -> bool:
        """Not without the reference's results, nor where right values may be stale, paired wrongly or out of order.

        Nor under another convention, whose right values the reference does not have.
        """
        is_rearranged = any(Digest.of(seen).is_like(Digest.of(wanted)) for seen, wanted in self._start.wrong_results)
        is_mismatched = Situation.DICT_ORDER in situations_in(self._start.check.cases[self._start.case])
        is_compared = self._start.check.role is Role.COMPARISON and bool(self._aligned.known.sizes)
        harness = self._start.harness
        has_other_values = any(each in harness.conventions for followed in harness.followed for each in followed)
        return is_compared and not (is_rearranged or is_mismatched or has_other_values or self._start.has_a_history)

    @cached_property
    def _leading_nowhere(self) -> Slice:
        """All the values that lead to nothing right."""
        return behind(uses_of(it for it in self._aligned.recording.values if it.digest.norm), self._aligned.is_right)

    def _up_to_a_counterpart(self, wrong: Slice) -> Slice | None:
        """Where a statement that is right at another time, or in a case that passes, first goes wrong."""
        passing, known = self._start.passing, self._aligned.known
        proven = self._aligned.proven | (passing.alignment.proven if passing else set())
        for maker in wrong.makers if known.is_complete else ():
            results = [each for each in self._aligned.results_of(maker) if each in wrong.values]
            if results and place_of(maker) in proven and not any(each.digest in known for each in results):
                return behind(uses_of(results), self._aligned.is_right)
        return None

    def _skipped_block(self) -> Site | None:
        """The one loop or branch whose body runs in a case that passes, and not here, if nothing else differs."""
        passing = self._start.passing
        if passing is None or len(self._skipped) != 1 or self._up_to_a_counterpart(self._leading_nowhere):
            return None
        return self._skipped[0] if _run_in(self._start) <= _run_in(passing) else None

    @cached_property
    def _skipped(self) -> list[Site]:
        here, there = _run_in(self._start), _run_in(self._start.passing or self._start)
        blocks = [site for site in self._suspects.sites if isinstance(site.statement, ast.For | ast.If | ast.While)]
        return [site for site in blocks if _body_of(site).isdisjoint(here) and _body_of(site) & there]

    def _has_a_known_size(self, value: Computed) -> bool:
        return value.digest.size in self._aligned.known.sizes or value.digest.size == 1

    def _last_right(self, wrong: Slice) -> tuple[Place, str] | None:
        """Only one that was made before every wrong value, since the mistake is then said to come after it."""
        found: dict[Execution, str] = {}
        first_wrong = min((each.time for each in wrong.makers), default=0)
        for expression, value, _binder in (use for each in wrong.values for use in sources_of(each)):
            is_a_right_array = value in self._aligned.matched and value is not None and value.digest.size > 1
            if is_a_right_array and value and value.maker and isinstance(expression, ast.Name):
                found[value.maker] = expression.id
        earlier = [each for each in in_time(found) if each.time < first_wrong]
        return (place_of(earlier[-1]), found[earlier[-1]]) if earlier else None


def _shifts_a_size(statement: ast.stmt) -> bool:
    """As in `(N, height - 1)`. An edit where `height` is computed would only make up for that."""
    shapes = (node for node in ast.walk(statement) if isinstance(node, ast.Tuple))
    return any(
        isinstance(size, ast.BinOp) and isinstance(size.right, ast.Constant) for it in shapes for size in it.elts
    )


def _digests(result: Array) -> list[Digest]:
    """A probe may have stacked several results. A round number could be anything's."""
    rows = list(result[:MOST_ROWS]) if np.ndim(result) > 2 else []
    digests = [Digest.of(each) for each in (result, *rows)]
    return [each for each in digests if each.norm or each.size != 1]


def _run_in(experiment: Experiment) -> set[Place]:
    return {place_of(each) for each in experiment.survey.recording.executions}


def _body_of(site: Site) -> set[Place]:
    nodes = (node for statement in getattr(site.statement, "body", ()) for node in ast.walk(statement))
    return {(site.function.origin, node.lineno) for node in nodes if isinstance(node, ast.stmt)}


def _holds(site: Site, place: Place) -> bool:
    first, last = site.statement.lineno, site.statement.end_lineno or 0
    is_a_header = hasattr(site.statement, "body")
    return site.function.origin == place[0] and first <= place[1] <= (first if is_a_header else last)
