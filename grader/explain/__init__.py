"""Finds out why checks failed. It changes no verdict: what it finds is a list of causes.

An *explainer* is a function that is given a `Failure`, and returns its `Cause` or None. A cause may name the mistake,
mark its lines, say how many edits mend it, or say that the check should count otherwise, as under an accepted
convention. One check may get several: a variant names its mistake, and a repair then finds the line.

Every explainer lies in `explainers/`, and is found there by itself. To add one, add a file:

    from grader.explain import Cause, Failure, Mistake, Precision, Stage, explainer
    from grader.text import _

    MIXED = Mistake("samples-mixed", _("It is right for one sample, and mixes up several."), Precision.GENERAL)

    @explainer(Stage.RESULTS, 68, [MIXED])
    def samples_mixed(failure: Failure) -> Cause | None:
        first = failure.check.cases[0]
        if "N" in first and failure.passes_on([{**first, "N": 1}]):
            return Cause([failure.check], MIXED)
        return None

Explainers run by stage and then by number, and each is given only the failures whose mistake has no name yet. Number 70
names symptoms such as "some rows are wrong", so take a lower one to come before it. A repair names its edit later,
which replaces a `Precision.SYMPTOM` and nothing else. Choose `GENERAL` unless the mistake cannot follow from an earlier
one, since a `SPECIFIC` one is not blocked. A rubric may give the listed mistakes a `credit`, which replaces its
`slip_credit` where that mistake is the diagnosis, and is still limited by its `caps`.

To run the code again, use the methods of `Failure`, which bear with code that hangs or dies. For a mistake that shows
in the returned and expected arrays alone, add a `Pattern` to `explainers/patterns.py`, and no file.

A `joint_explainer` is given all the `Failures` at once, named or not, and yields causes that explain several checks.
"""

from grader.checks.causes import Cause, Size
from grader.checks.mistakes import Mistake, Precision
from grader.explain.explaining import Stage, explainer, joint_explainer
from grader.explain.failures import Failure, Failures

__all__ = ["Cause", "Failure", "Failures", "Mistake", "Precision", "Size", "Stage", "explainer", "joint_explainer"]
