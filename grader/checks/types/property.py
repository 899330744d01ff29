"""A property, a statistic or the result of training. Only the check's own judge can name a cause."""

from grader.checks.types.base import CheckType


class HasProperty(CheckType):
    pass
