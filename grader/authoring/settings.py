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
        usual, nudged = context.key.answer(check), context.key.answer(check, [{**case, name: NUDGE * case[name]}])
        if all(np.array_equal(value, nudged[0].values[key]) for key, value in usual[0].values.items()):
            yield f"{check.place}: in {check.name}, `{name}` changes nothing. Is that the reference's name for it?"
