"""The assignment of `grader new`, with each check and variant written out."""

CHECKS = '''\
from grader.checks import Assignment, central_differences

assignment = Assignment("hw: the squared loss")
squared = assignment.unit("squared", "Squared loss", "loss.py:squared_loss")
SHAPES = [{"N": 7, "C": 3}, {"N": 4, "C": 5}, {"N": 1, "C": 2}]


@squared.matches_reference(cases=SHAPES, weight=2)
def value(loss, rng, N, C):
    """The loss is the mean over the batch."""
    return {"loss": loss(rng.randn(N, C), rng.randn(N, C))[0]}


@squared.matches_reference(cases=SHAPES, kind="gradient", weight=2)
def gradient(loss, rng, N, C):
    """The gradient is right."""
    return {"gradient": loss(rng.randn(N, C), rng.randn(N, C))[1]}


@squared.matches_differences(after=[value, gradient])
def numerical_gradient(loss, rng):
    """The gradient agrees with central differences of your own loss."""
    p, y = rng.randn(4, 3), rng.randn(4, 3)
    return {"gradient": (loss(p, y)[1], central_differences(lambda q: loss(q, y)[0], p))}


@squared.matches_reference(kind="behaviour", after=[value])
def large_values(loss, rng):
    """It works on larger numbers."""
    return {"loss": loss(20 * rng.randn(4, 3), rng.randn(4, 3))[0]}


@squared.loop_free({"N": "samples", "C": "outputs"})
def loop_free(loss, rng, N, C):
    """There is no loop over the data."""
    p, y = rng.randn(N, C), rng.randn(N, C)
    return lambda: {"gradient": loss(p, y)[1]}
'''
VARIANTS = """\
missing-mean:
  hint: The result is a sum over the batch, and should be a mean.
  forms:
    - units: [squared]
      replace: {"N = len(predictions)": "N = 1"}

missing-half:
  hint: The loss is twice what it should be.
  forms:
    - units: [squared]
      replace: {"0.5 * ": ""}
"""
WITH_PROBES = {"assignments/hw/checks.py": CHECKS, "reference/hw.variants.yaml": VARIANTS}
