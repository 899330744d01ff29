"""Decides how each answer is checked: by a contract, by the master's own tests or by both. It shares the points."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial

from grader.checks.declare import Assignment, Check
from grader.contracts.own_tests import FAILURE, PASSED, as_check
from grader.errors import AuthoringError
from grader.importing.answers import Answer
from grader.importing.drafting.drafts import Draft
from grader.importing.drafting.examples import returns_a_cache
from grader.importing.drafting.widening import Widened
from grader.importing.recording import NOWHERE, Laboratory, SeenCall, target_of, tried
from grader.importing.their_tests import TheirTest
from grader.sandbox.replies import Outcome

SECONDS = 30
MOST_COMPARED = 2
DECOMPOSITIONS = {"eig", "eigh", "eigs", "eigsh", "svd", "svds", "qr", "null_space", "pca_lowrank"}


@dataclass
class UnitPlan:
    answer: Answer
    callees: set[str]
    draft: Draft | None = None
    tests: list[TheirTest] = field(default_factory=list)
    points: Fraction = Fraction(0)
    notes: list[str] = field(default_factory=list)

    @property
    def is_checked(self) -> bool:
        return self.draft is not None or bool(self.tests)


class UnitPlanner:
    def __init__(self, laboratory: Laboratory, answers: Sequence[Answer], calls: Sequence[SeenCall]) -> None:
        self._laboratory, self._calls = laboratory, calls
        self.plans = {
            answer: UnitPlan(answer, {each for call in calls if call.unit == answer.id for each in call.callees})
            for answer in answers
        }
        self.left_out: dict[str, list[str]] = defaultdict(list)
        """By reason, the places of tests that do not count."""

    def has_one_right_result(self, answer: Answer) -> bool:
        """The vectors of a decomposition may have either sign, so nothing that rests on one is compared."""
        callees = (other for other in self.plans if other.id in self.plans[answer].callees)
        if found := DECOMPOSITIONS & {name for each in (answer, *callees) for name in each.statement.mentions}:
            self.plans[answer].notes[:] = [f"`{min(found)}` has more than one right result"]
        return not found

    def take_a_contract(self, answer: Answer, widened: Widened) -> None:
        self.plans[answer].notes += widened.notes
        for each in widened.draft.answers if widened.draft else ():
            self.plans[each].draft = widened.draft

    def take_tests(self, tests: Sequence[TheirTest], pool: Executor) -> None:
        """A test goes to the last answer that it names. An answer with no contract is compared in the master's calls.

        One that is still unchecked borrows the tests that reach it.
        """
        asserting = [each for each in tests if each.asserts]
        own = [[each for each in asserting if each.named[-1] is answer] for answer in self.plans]
        list(pool.map(self._keep, self.plans.values(), own))
        sound = [each for plan in self.plans.values() for each in plan.tests]
        without_a_contract = [plan for plan in self.plans.values() if plan.draft is None and plan.answer.is_announced]
        list(pool.map(partial(self._compare_in_calls, tests), without_a_contract))
        for plan in (each for each in without_a_contract if not each.tests):
            reaching = [each for each in sound if plan.answer in each.reached]
            reaching.sort(key=lambda each: (plan.answer not in each.named, len(each.reached)))
            self._keep(plan, reaching[:MOST_COMPARED], is_borrowed=True)

    def _compare_in_calls(self, tests: Sequence[TheirTest], plan: UnitPlan) -> None:
        """In the cells that call it and need the least else, unless an answer that they reach draws at random."""
        if count := self._results_to_compare(plan.answer):
            calling = [it for it in tests if plan.answer in it.named and it.test.code and not self._is_random(it)]
            calling.sort(key=lambda each: (len(each.reached), each.is_hidden))
            fewest = [each for each in calling if len(each.reached) == len(calling[0].reached)][:MOST_COMPARED]
            compared = [replace(it, test=replace(it.test, compares=count, shows=None), points=None) for it in fewest]
            self._keep(plan, compared, is_borrowed=True)

    def share_out(self, worth: Sequence[tuple[Fraction, Sequence[Answer]]]) -> None:
        """Each test's points go to the answers that it is the first to reach, or else to the last that it names.

        Where the master gives no points, each unit has one.
        """
        checked = [plan for plan in self.plans.values() if plan.is_checked]
        paid, waiting = set[Answer](), Fraction(0)
        for points, answers in worth:
            plans, waiting = [plan for plan in checked if plan.answer in answers], waiting + points
            owners = [plan for plan in plans if plan.answer not in paid or plan is plans[-1]]
            for plan in owners:
                plan.points += waiting / len(owners)
            paid.update(answers if points else ())
            waiting *= not owners  # the points of a test that reaches nothing go with those of the next
        for plan in checked if not any(each.points for each in checked) else ():
            plan.points = Fraction(1)

    def _keep(self, plan: UnitPlan, tests: list[TheirTest], is_borrowed: bool = False) -> None:
        """Those that pass on the solution by themselves, and not on the starter."""
        if not tests:
            return
        tests = [replace(each, test=replace(each.test, is_random=self._is_random(each))) for each in tests]
        outcomes = zip(tests, self._outcomes(plan, tests, True), self._outcomes(plan, tests, False), strict=True)
        for test, solved, unsolved in outcomes:
            why = _why_it_fails(solved)
            if not (why or _why_it_fails(unsolved) or test.test.compares):
                why = "the starter passes it"
            elif why.startswith("NotImplementedError"):
                why = "it needs a gap filled in a file that is not graded"
            elif why:
                why = f"by itself, it fails on the solution with {why}"
            if not why:
                plan.tests.append(test)
            elif not is_borrowed:
                self.left_out[why].append(test.test.where)

    def _outcomes(self, plan: UnitPlan, tests: list[TheirTest], is_solved: bool) -> Iterator[Outcome]:
        master, unit = self._laboratory.master, Assignment("").unit("unit", "", target_of(plan.answer))
        checks: list[Check] = []
        for each in tests:
            contents = {path: master.solution[path] for path in each.test.files}
            checks.append(as_check(unit, each.name, replace(each.test, contents=contents), NOWHERE))
        found = [Outcome(values={PASSED: ""})] * len(tests)
        tree = master.right_hand_in if is_solved else master.students_tree
        with contextlib.suppress(AuthoringError), self._laboratory.runner(unit, SECONDS, tree) as runner:
            found = [tried(runner, check) for check in checks]
        return iter(found)

    def _is_random(self, test: TheirTest) -> bool:
        units = {each.id for each in test.reached}
        return any(call.is_random for call in self._calls if call.unit in units)

    def _results_to_compare(self, answer: Answer) -> int:
        """Of a function that draws nothing: all but a cache."""
        calls = [call for call in self._calls if call.unit == answer.id]
        if not calls or any(call.is_random or call.method for call in calls) or not self.has_one_right_result(answer):
            return 0
        returned = calls[0].returned
        has_a_cache = returns_a_cache(answer, returned, self._calls)
        return len(returned.items) - has_a_cache if returned.kind == "tuple" else 1


def _why_it_fails(outcome: Outcome) -> str:
    if outcome.problem:
        return f"{outcome.problem.type}: {outcome.problem.message[:100]}"
    if PASSED in outcome.values:
        return "" if outcome.values[PASSED] == 1 else str(outcome.values.get(FAILURE) or "it does not run")
    has_numbers = any(not isinstance(each, str) for each in outcome.values.values())
    return "" if has_numbers and outcome.is_finite else "it returns no numbers"
