"""The probe must observe what it does with the reference."""

from grader.checks.types.base import CheckType


class MatchesReference(CheckType):
    compares_with_reference = True
