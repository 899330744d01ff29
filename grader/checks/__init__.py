"""What an assignment's author imports, beside `grader.contracts`.

A check has two halves. Its *probe* runs in the sandbox: it draws inputs, drives the student's code and
returns arrays. Its *judge* runs outside, and makes claims about them. Only the probe reaches the child.
"""

from typing import TYPE_CHECKING, Any

from grader.checks.claims import Advice, Array, Doubt, Findings, Rng, Trial, holds
from grader.checks.declare import Assignment, Check, Dataset, Part, Unit
from grader.checks.mistakes import Mistake
from grader.checks.toys import as_instance_of, excusing_toys
from grader.checks.types.base import CheckType, Observation, Role, SecondOpinion
from grader.checks.types.differences import nearby
from grader.checks.verdicts import Verdict
from grader.results import Chart, Series
from grader.text import _

if TYPE_CHECKING:
    from grader.checks.central import central_differences
else:

    def __getattr__(name: str) -> Any:
        """`central_differences` is in no child and no handout whose assignment does not ask for it."""
        if name != "central_differences":
            raise AttributeError(name)
        from grader.checks.central import central_differences

        return central_differences


__all__ = [
    "Advice",
    "Array",
    "Assignment",
    "Chart",
    "Check",
    "CheckType",
    "Dataset",
    "Doubt",
    "Findings",
    "Mistake",
    "Observation",
    "Part",
    "Rng",
    "Role",
    "SecondOpinion",
    "Series",
    "Trial",
    "Unit",
    "Verdict",
    "_",
    "as_instance_of",
    "central_differences",
    "excusing_toys",
    "holds",
    "nearby",
]
