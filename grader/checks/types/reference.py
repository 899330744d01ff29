"""The probe must observe what it does with the reference."""

from grader.checks.types.base import CheckType


class MatchesReference(CheckType):
    compares_with_reference = True


class SecondOpinion(CheckType):
    """It tries at once what other checks have tried apart. No variant is looked for: several would fail alike."""

    is_a_second_opinion = True
