"""Causes that have a name: the variant whose results the student's are, or the one that a judge names."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from grader.checks.claims import Trial
from grader.checks.declare import Check
from grader.checks.mistakes import SCALE_MISMATCH, Variants
from grader.checks.types.base import Role
from grader.checks.verdicts import from_claims
from grader.errors import AuthoringError
from grader.explain import Cause, Failure, Failures, Mistake, Precision, Size, Stage, explainer
from grader.explain.explaining import general_mistakes
from grader.running.harness import Harness
from grader.sandbox.replies import Outcomes, first_problem


@explainer(Stage.RESULTS, 10)
def conventions(failures: Failures) -> Iterator[Cause]:
    """The check is judged again, against the convention."""
    for failure in (each for each in failures.unexplained if each.can_be_compared):
        check, harness = failure.check, failure.harness
        for variant in harness.conventions:
            if _behaves_like(harness, check, failure.seen, (variant,)):
                verdict = from_claims(harness.cases(check, failure.seen, (variant,)))
                yield Cause([check], variant, Size.CONVENTION, variants=(variant,), instead={check: verdict})
                break


@explainer(Stage.RESULTS, 15)
def conventions_in_second_opinions(failures: Failures) -> Iterator[Cause]:
    """A convention need not be an exact gradient. The student's output must then move as the convention's does."""
    for failure in failures.unexplained:
        if failure.verdict.cases and failure.check.role is Role.SECOND_OPINION:
            compared = replace(failure.check, judge=Trial.same_as_reference)
            for variants in failure.assessment.followed:
                if _behaves_like(failure.harness, compared, failure.seen, variants):
                    yield Cause([failure.check], variants[-1], Size.CONVENTION)
                    break


@explainer(Stage.RESULTS, 30, [SCALE_MISMATCH])
def named_by_the_judge(failures: Failures) -> Iterator[Cause]:
    """The first false claim of every failed case must name the same cause."""
    for failure in failures.unexplained:
        claims = [case.first_false_claim for case in failure.verdict.cases if not case.passed]
        names = {None if claim is None else claim.cause for claim in claims}
        if len(names) != 1 or not (name := names.pop()):
            continue
        check, harness = failure.check, failure.harness
        hint = next((each.hint for each in harness.key.variants if each.id == name), check.unit.hints.get(name))
        if hint is None:
            raise AuthoringError(f"{check.place}: the judge names `{name}`, which is not a variant.")
        mistake = Mistake(name, hint, Precision.GENERAL if name in general_mistakes() else Precision.SPECIFIC)
        yield Cause([check], mistake, Size.CONVENTION if name in harness.rubric.accept else Size.UNKNOWN)


@explainer(Stage.RESULTS, 40)
def known_mistakes(failures: Failures) -> Iterator[Cause]:
    """A check is first held against the variants that its prerequisites have shown, and then against all."""
    shown = {check: each.variants for check, each in failures.explanations.items() if each.variants}
    explained: dict[Variants, list[Check]] = defaultdict(list)
    for failure in (each for each in failures.unexplained if each.can_be_compared):
        variants = _inherited(failure, shown) or _best_fitting(failure)
        if variants and variants[-1] not in failure.harness.conventions:
            shown[failure.check] = variants
            explained[variants].append(failure.check)
        elif variants:
            yield Cause([failure.check], variants[-1], Size.CONVENTION)
    yield from (Cause(checks, variants[-1], variants=variants) for variants, checks in explained.items())


def _inherited(failure: Failure, shown: Mapping[Check, Variants]) -> Variants:
    """One of its prerequisites' variants, if they and the reference together give each of its results.

    So a variant that is only in the gradient explains a check that looks at the loss too.
    """
    check, harness = failure.check, failure.harness
    earlier = list(dict.fromkeys(shown[each] for each in check.prerequisites if each in shown))
    if not earlier or harness.fit(check, failure.seen, [(), *earlier]) is None:
        return ()
    mistakes = [variants for variants in earlier if variants[-1] not in harness.conventions]
    if not mistakes:
        return () if failure.verdict.problem else earlier[0]
    return next((each for each in mistakes if _behaves_like(harness, check, failure.seen, each)), mistakes[0])


def _best_fitting(failure: Failure) -> Variants:
    """If several fit, the one that agrees best with the unit's other checks, then an author's, or else none."""
    fitting = _fitting(failure)
    if _count_names(fitting) > 1:
        support = {variants: _support(failure, variants) for variants in fitting}
        fitting = [variants for variants in fitting if support[variants] == max(support.values())]
    if _count_names(fitting) > 1:
        fitting = [variants for variants in fitting if not variants[-1].is_stock]
    return fitting[0] if _count_names(fitting) == 1 else ()


def _fitting(failure: Failure) -> list[Variants]:
    """The mistakes that fit alone, or failing that, on top of one accepted convention."""
    harness = failure.harness
    mistakes = [each for each in harness.variants if each not in harness.conventions]
    bases: list[Variants] = [(), *((each,) for each in harness.conventions)]
    for base in bases:
        tried = ((*base, each) for each in mistakes)
        if fitting := [each for each in tried if _behaves_like(harness, failure.check, failure.seen, each)]:
            return fitting
    return []


def _count_names(fitting: list[Variants]) -> int:
    return len({variants[-1].id for variants in fitting})


def _support(failure: Failure, variants: Variants) -> tuple[int, int]:
    """Of the checks that the variants change: how few they are wrong about, then how many they are right about."""
    harness, agreements = failure.harness, []
    for check, each in failure.assessment.checks.items():
        seen = tuple(case.outcome for case in each.first_verdict.cases)
        if seen and check.role is Role.COMPARISON:
            is_changed = not _behaves_like(harness, check, harness.key.answer(check), variants)
            agreements += [_behaves_like(harness, check, seen, variants)] if is_changed else []
    return -agreements.count(False), agreements.count(True)


def _behaves_like(harness: Harness, check: Check, seen: Outcomes, variants: Variants) -> bool:
    """Whether these variants alone explain every case, and at least one case ran.

    If the code is right wherever it does not raise, the type of exception says too little. Its words must match too.
    """
    if all(outcome.problem for outcome in seen) or harness.fit(check, seen, [variants]) is None:
        return False
    if first_problem(seen) and all(case.passed or case.outcome.problem for case in harness.cases(check, seen)):
        return _messages(seen) == _messages(harness.key.expected(check, variants) or ())
    return True


def _messages(outcomes: Outcomes) -> list[str]:
    return [outcome.problem.message for outcome in outcomes if outcome.problem]
