"""Causes that have a name: the variant whose results the student's are, or the one that the judge names."""

from collections.abc import Sequence
from dataclasses import replace

from grader.checks.claims import Trial
from grader.checks.declare import Check
from grader.checks.variants import Variants
from grader.checks.verdicts import JudgedCase, Verdict, from_claims
from grader.errors import AuthoringError
from grader.grading.cases import judge_cases
from grader.grading.context import Context
from grader.grading.diagnosers.inquiry import Inquiry
from grader.sandbox.replies import Outcome, Outcomes


def convention(inquiry: Inquiry) -> Verdict | None:
    if not inquiry.can_be_compared:
        return None
    context, check = inquiry.context, inquiry.check
    for variant in inquiry.conventions:
        if behaves_like(context, check, inquiry.seen(), (variant,)):
            cases = judge_cases(context, check, inquiry.seen(), context.key.expected(check, (variant,)) or ())
            return replace(from_claims(cases).named(variant.id, variant.hint), follows=(variant,))
    return None


def inherited_convention(inquiry: Inquiry) -> Verdict | None:
    """A convention may not be an exact gradient: the student's output must then move as the convention's does."""
    if not (inquiry.verdict.cases and inquiry.check.type.inherits_conventions):
        return None
    compared = replace(inquiry.check, judge=Trial.same_as_reference)
    for variants in inquiry.assessed.followed:
        if variants[-1] in inquiry.conventions and behaves_like(inquiry.context, compared, inquiry.seen(), variants):
            return Verdict("passed").named(variants[-1].id, variants[-1].hint)
    return None


def stated_by_the_judge(inquiry: Inquiry) -> Verdict | None:
    """The judge must give the same cause for the first fault of every failed case."""
    faults = [case.first_fault for case in inquiry.verdict.cases if not case.passed]
    causes = {None if fault is None else fault.cause for fault in faults}
    if len(causes) != 1 or not (cause := causes.pop()):
        return None
    hint = inquiry.context.loaded.hint(inquiry.check.unit, cause)
    if hint is None:
        raise AuthoringError(f"{inquiry.check.place}: the judge names `{cause}`, which is not a variant.")
    return inquiry.verdict.named(cause, hint)


def inherited_variants(inquiry: Inquiry) -> Verdict | None:
    """Each result is the reference's, or that of a variant which the checks that this one relies on have shown.

    A variant that is only in the gradient thus explains a check that looks at the loss too.
    """
    context, check, verdicts = inquiry.context, inquiry.check, inquiry.assessed.verdicts
    earlier = [verdicts[each] for each in check.prerequisites if each in verdicts]
    followed = list(dict.fromkeys(each.follows for each in earlier if each.follows))
    slips = [variants for variants in followed if variants[-1] in inquiry.slips]
    if not (inquiry.can_be_compared and followed):
        return None
    answers = list(filter(None, (context.key.expected(check, variants) for variants in ((), *followed))))
    opinions = [judge_cases(context, check, inquiry.seen(), expected) for expected in answers]
    for index, outcome in enumerate(inquiry.seen()):
        raises_alike = any(_raise_alike((outcome,), (each[index],), with_messages=False) for each in answers)
        if not (raises_alike if outcome.problem else _each_claim_holds_in_one([each[index] for each in opinions])):
            return None
    if not slips:
        return (
            Verdict("passed").named(followed[0][-1].id, followed[0][-1].hint) if not inquiry.verdict.problem else None
        )
    found = next((each for each in slips if behaves_like(context, check, inquiry.seen(), each)), slips[0])
    return replace(inquiry.verdict.named(found[-1].id, found[-1].hint), follows=found)


def _each_claim_holds_in_one(opinions: Sequence[JudgedCase]) -> bool:
    """The first opinion is the reference's."""
    comparable = [each.claims for each in opinions if len(each.claims) == len(opinions[0].claims)]
    by_claim = zip(*comparable, strict=True)
    return any(each.passed for each in opinions) or all(any(claim.holds for claim in each) for each in by_claim)


def slip(inquiry: Inquiry) -> Verdict | None:
    """Among those that fit, the one that agrees best with the unit's other checks, if only one does."""
    if not inquiry.can_be_compared:
        return None
    fitting = _fitting(inquiry)
    if _count_names(fitting) > 1:
        support = {variants: _support(inquiry, variants) for variants in fitting}
        fitting = [variants for variants in fitting if support[variants] == max(support.values())]
    if _count_names(fitting) > 1:  # the author's word goes before a contract's
        fitting = [variants for variants in fitting if not variants[-1].is_stock]
    if _count_names(fitting) != 1:
        return None
    found = fitting[0]
    return replace(inquiry.verdict.named(found[-1].id, found[-1].hint), follows=found)


def _fitting(inquiry: Inquiry) -> list[Variants]:
    """The slips that fit alone, or failing that, on top of one accepted convention."""
    bases: list[Variants] = [(), *((each,) for each in inquiry.conventions)]
    for base in bases:
        tried = ((*base, each) for each in inquiry.slips)
        if fitting := [each for each in tried if behaves_like(inquiry.context, inquiry.check, inquiry.seen(), each)]:
            return fitting
    return []


def _count_names(fitting: list[Variants]) -> int:
    return len({variants[-1].id for variants in fitting})


def _support(inquiry: Inquiry, variants: Variants) -> tuple[int, int]:
    """Of the checks that the variants change: how few they are wrong about, then how many they are right about."""
    context, right, wrong = inquiry.context, 0, 0
    for check, verdict in inquiry.assessed.verdicts.items():
        if not (verdict.cases and check.type.compares_with_reference):
            continue
        if behaves_like(context, check, context.key.reference(check), variants):
            continue
        if behaves_like(context, check, inquiry.seen(check), variants):
            right += 1
        else:
            wrong += 1
    return -wrong, right


def behaves_like(context: Context, check: Check, seen: Outcomes, variants: Variants) -> bool:
    """Whether these variants explain every case. Raising the same exception counts, but not everywhere."""
    if all(outcome.problem for outcome in seen):
        return False
    expected = context.key.expected(check, variants)
    if expected is None or not _raise_alike(seen, expected, with_messages=False):
        return False
    if not _pass_where_they_run(judge_cases(context, check, seen, expected)):
        return False
    if not any(outcome.problem for outcome in seen):
        return True
    # A variant that only ever differs by raising must do so in the same words: the type alone says too little.
    is_only_raising = _pass_where_they_run(judge_cases(context, check, seen, context.key.reference(check)))
    return not is_only_raising or _raise_alike(seen, expected, with_messages=True)


def _raise_alike(seen: Outcomes, expected: Outcomes, with_messages: bool) -> bool:
    def raised(outcome: Outcome) -> tuple[str, ...]:
        if outcome.problem is None:
            return ()
        return (outcome.problem.type, outcome.problem.message) if with_messages else (outcome.problem.type,)

    return [*map(raised, seen)] == [*map(raised, expected)]


def _pass_where_they_run(cases: Sequence[JudgedCase]) -> bool:
    return all(case.passed or case.outcome.problem for case in cases)
