"""State what a unit is, and get its checks, its usual mistakes with their hints, and their French.

Contracts travel in handouts, so none of them computes an answer: what is right is always read off the reference.
"""

from grader.contracts.activations import activation, preactivations
from grader.contracts.autograd import by_hand, watching_autograd
from grader.contracts.contract import Terms, Tuning
from grader.contracts.initialisers import initialiser
from grader.contracts.judges import finite, fits, rises, stays_finite
from grader.contracts.layer_drivers import despite_forward
from grader.contracts.layers import layer
from grader.contracts.losses import loss
from grader.contracts.module_loops import Batches, Spy, module_loop
from grader.contracts.optimizers import Stepper, optimizer
from grader.contracts.plane import clusters, separates
from grader.contracts.sampling import any_sampler, even_batches, uneven_batches, whole_batches
from grader.contracts.scales import same_up_to_scale
from grader.contracts.stochastic import stochastic_layer
from grader.contracts.training import training_loop

__all__ = [
    "Batches",
    "Spy",
    "Stepper",
    "Terms",
    "Tuning",
    "activation",
    "any_sampler",
    "by_hand",
    "clusters",
    "despite_forward",
    "even_batches",
    "finite",
    "fits",
    "initialiser",
    "layer",
    "loss",
    "module_loop",
    "optimizer",
    "preactivations",
    "rises",
    "same_up_to_scale",
    "separates",
    "stays_finite",
    "stochastic_layer",
    "training_loop",
    "uneven_batches",
    "watching_autograd",
    "whole_batches",
]
