"""State what a unit is, and get its checks, its usual mistakes with their hints, and their French.

Contracts travel in handouts, so none of them computes an answer: what is right is always read off the reference.
"""

from grader.checks.space import Omitted
from grader.contracts.contract import Terms, Tuning
from grader.contracts.derivatives.activations import activation, preactivations
from grader.contracts.derivatives.autograd import by_hand, watching_autograd
from grader.contracts.derivatives.classes import layer_class
from grader.contracts.derivatives.functions import function, plain_function
from grader.contracts.derivatives.layer_drivers import despite_forward
from grader.contracts.derivatives.layers import layer
from grader.contracts.derivatives.losses import loss
from grader.contracts.derivatives.models import model
from grader.contracts.derivatives.scales import same_up_to_scale
from grader.contracts.initialisers import initialiser
from grader.contracts.judges import finite, fits, rises, stays_finite
from grader.contracts.loops.module_loops import Batches, Spy, module_loop
from grader.contracts.loops.sampling import any_sampler, even_batches, uneven_batches, whole_batches
from grader.contracts.loops.torch_loops import torch_loop
from grader.contracts.loops.training import training_loop
from grader.contracts.modules.blocks import block
from grader.contracts.modules.checkpoints import load_checkpoint
from grader.contracts.modules.modules import module
from grader.contracts.modules.networks import Network, has_layers, network
from grader.contracts.modules.tracing import OP_LABELS, Op, as_table, tracing
from grader.contracts.objects import operators, variable
from grader.contracts.optimizers import optimizer
from grader.contracts.own_tests import Tests
from grader.contracts.plane import clusters, separates
from grader.contracts.samplers import sampler
from grader.contracts.steppers import Stepper
from grader.contracts.stochastic import stochastic_layer
from grader.contracts.values import Parameter

DEFAULT = Omitted.DEFAULT
AS_TESTED = dict.fromkeys(
    (
        *("one-sample", "equal-sizes", "large-values", "small-values"),
        *("exact-zeros", "integer-values", "same-inputs", "float32"),
    )
)
"""For `unusual`: it rules out what only a statement that mentions it can ask for."""

__all__ = [
    "AS_TESTED",
    "DEFAULT",
    "OP_LABELS",
    "Batches",
    "Network",
    "Op",
    "Parameter",
    "Spy",
    "Stepper",
    "Terms",
    "Tests",
    "Tuning",
    "activation",
    "any_sampler",
    "as_table",
    "block",
    "by_hand",
    "clusters",
    "despite_forward",
    "even_batches",
    "finite",
    "fits",
    "function",
    "has_layers",
    "initialiser",
    "layer",
    "layer_class",
    "load_checkpoint",
    "loss",
    "model",
    "module",
    "module_loop",
    "network",
    "operators",
    "optimizer",
    "plain_function",
    "preactivations",
    "rises",
    "same_up_to_scale",
    "sampler",
    "separates",
    "stays_finite",
    "stochastic_layer",
    "torch_loop",
    "tracing",
    "training_loop",
    "uneven_batches",
    "variable",
    "watching_autograd",
    "whole_batches",
]
