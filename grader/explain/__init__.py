"""Finds out why checks failed. It changes no verdict: what it finds is a list of causes.

An *explainer* is a function that is given `Failures` and yields `Cause`s. A cause may name the mistake, mark its
lines, say how many edits mend it, or say that the check should count otherwise, as under an accepted convention.
One check may get several: a variant names its mistake, and a repair then finds the line.

Every explainer lies in `explainers/`, and is found there by itself. To add one, add a file:

    from grader.explain import Cause, Failures, Mistake, Precision, Stage, explainer

    ROUNDED = Mistake("rounded", _("The results are rounded."), Precision.GENERAL)

    @explainer(Stage.RESULTS, 75, [ROUNDED])
    def rounded(failures: Failures) -> Iterator[Cause]:
        for failure in failures.unexplained:
            if ...:
                yield Cause([failure.check], ROUNDED)

Within a stage, explainers run by their numbers, lowest first, and each sees the causes of those before. The listed
mistakes are the ids that a rubric may give a credit. An explainer that raises makes the failures that it was given
`not_graded`.
"""

from grader.checks.causes import Cause, Size
from grader.checks.mistakes import Mistake, Precision
from grader.explain.explaining import Stage, explainer
from grader.explain.failures import Failure, Failures

__all__ = ["Cause", "Failure", "Failures", "Mistake", "Precision", "Size", "Stage", "explainer"]
