"""Causes that have a name: the variant whose results the student's are, or the one that a judge names."""

from dataclasses import replace

from grader.checks.claims import Trial
from grader.checks.declare import Check
from grader.checks.mistakes import SCALE_MISMATCH, Variants
from grader.checks.types.base import Role
from grader.checks.verdicts import from_claims
from grader.errors import AuthoringError
from grader.explain import Cause, Failure, Mistake, Precision, Size, Stage, explainer
from grader.explain.explaining import general_mistakes
from grader.running.harness import Harness
from grader.sandbox.replies import Outcomes, first_problem


@explainer(Stage.RESULTS, 10)
def convention(failure: Failure) -> Cause | None:
    """The check is judged again, against the convention."""
    check, harness = failure.check, failure.harness
    for variant in harness.conventions if failure.can_be_compared else ():
        if _behaves_like(harness, check, failure.seen, (variant,)):
            verdict = from_claims(harness.cases(check, failure.seen, (variant,)))
            return Cause([check], variant, Size.CONVENTION, variants=(variant,), instead={check: verdict})
    return None


@explainer(Stage.RESULTS, 15)
def convention_in_a_second_opinion(failure: Failure) -> Cause | None:
    """It passes if it observes what the unit's convention does, since a convention need not be an exact gradient."""
    if failure.verdict.cases and failure.check.role is Role.SECOND_OPINION:
        compared = replace(failure.check, judge=Trial.same_as_reference)
        for variants in failure.assessment.followed:
            if _behaves_like(failure.harness, compared, failure.seen, variants):
                return Cause([failure.check], variants[-1], Size.CONVENTION)
    return None


@explainer(Stage.RESULTS, 30, [SCALE_MISMATCH])
def named_by_the_judge(failure: Failure) -> Cause | None:
    """The first false claim of every failed case must name the same cause."""
    claims = [case.first_false_claim for case in failure.verdict.cases if not case.passed]
    names = {None if claim is None else claim.cause for claim in claims}
    if len(names) != 1 or not (name := names.pop()):
        return None
    check, harness = failure.check, failure.harness
    hint = next((each.hint for each in harness.key.variants if each.id == name), check.unit.hints.get(name))
    if hint is None:
        raise AuthoringError(f"{check.place}: the judge names `{name}`, which is not a variant.")
    mistake = Mistake(name, hint, Precision.GENERAL if name in general_mistakes() else Precision.SPECIFIC)
    return Cause([check], mistake, Size.CONVENTION if name in harness.rubric.accept else Size.UNKNOWN)


@explainer(Stage.RESULTS, 40)
def known_mistake(failure: Failure) -> Cause | None:
    """A check is first compared with the variants that its prerequisites have shown, and then with all."""
    if not (failure.can_be_compared and (variants := _inherited(failure) or _best_fitting(failure))):
        return None
    if variants[-1] in failure.harness.conventions:
        return Cause([failure.check], variants[-1], Size.CONVENTION)
    return Cause([failure.check], variants[-1], variants=variants)


def _inherited(failure: Failure) -> Variants:
    """A variant that was found in a prerequisite, if each result here is the reference's or such a variant's.

    So a variant that is only in the gradient explains a check that looks at the loss too.
    """
    check, harness, known = failure.check, failure.harness, failure.assessment.checks
    earlier = list(dict.fromkeys(filter(None, (known[each].variants for each in check.prerequisites if each in known))))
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
    """A sort key, over the checks that the variants affect: fewest mismatches with the student, then most matches."""
    harness, agreements = failure.harness, []
    for check, each in failure.assessment.checks.items():
        seen = tuple(case.outcome for case in each.first_verdict.cases)
        is_compared = seen and check.role is Role.COMPARISON
        if is_compared and not _behaves_like(harness, check, harness.key.answer(check), variants):
            agreements.append(_behaves_like(harness, check, seen, variants))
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
