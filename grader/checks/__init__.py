"""What an assignment's author imports.

A check has two halves. Its *probe* runs in the sandbox: it draws inputs, drives the student's code and
returns arrays. Its *judge* runs outside, and makes claims about them. Only the probe reaches the child.
"""

from grader.checks.claims import Advice, Array, Findings, Rng, Trial, holds
from grader.checks.declare import Assignment, Check, Unit
from grader.checks.gradients import central_differences
from grader.checks.toys import as_instance_of, excusing_toys
from grader.results import Chart, Series
from grader.text import _

__all__ = [
    "Advice",
    "Array",
    "Assignment",
    "Chart",
    "Check",
    "Findings",
    "Rng",
    "Series",
    "Trial",
    "Unit",
    "_",
    "as_instance_of",
    "central_differences",
    "excusing_toys",
    "holds",
]
