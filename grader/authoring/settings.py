"""Finds a setting that the reference ignores. With a dict for its settings, a wrong name raises nothing."""

from collections.abc import Iterator

import numpy as np

from grader.checks.declare import Check
from grader.grading.context import Context

NUDGE = 0.9


def ignored_settings(context: Context, check: Check) -> Iterator[str]:
    case = check.cases[0]
    for name in check.settings:
        if not isinstance(case.get(name), float) or not case[name]:
            continue
        request = context.key.request(check, cases=[{**case, name: NUDGE * case[name]}])
        (nudged,), _seconds = context.key.time(check, request)
        usual = context.key.reference(check)[0]
        if all(np.array_equal(value, nudged.values[key]) for key, value in usual.values.items()):
            yield f"{check.place}: in {check.name}, `{name}` changes nothing. Is that the reference's name for it?"
