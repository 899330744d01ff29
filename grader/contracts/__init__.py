"""State what a unit is, and get its checks, its usual mistakes with their hints, and their French.

Contracts travel in handouts, so none of them computes an answer: what is right is always read off the reference.
"""

from grader.contracts.activations import activation, preactivations
from grader.contracts.autograd import by_hand, watching_autograd
from grader.contracts.blocks import block
from grader.contracts.checkpoints import load_checkpoint
from grader.contracts.contract import Terms, Tuning
from grader.contracts.functions import function
from grader.contracts.initialisers import initialiser
from grader.contracts.judges import finite, fits, rises, stays_finite
from grader.contracts.layer_drivers import despite_forward
from grader.contracts.layers import layer
from grader.contracts.losses import loss
from grader.contracts.module_loops import Batches, Spy, module_loop
from grader.contracts.modules import module
from grader.contracts.networks import Network, has_layers, network
from grader.contracts.optimizers import Stepper, optimizer
from grader.contracts.plane import clusters, separates
from grader.contracts.sampling import any_sampler, even_batches, uneven_batches, whole_batches
from grader.contracts.scales import same_up_to_scale
from grader.contracts.stochastic import stochastic_layer
from grader.contracts.torch_loops import torch_loop
from grader.contracts.tracing import OP_LABELS, Op, as_table, tracing
from grader.contracts.training import training_loop

__all__ = [
    "OP_LABELS",
    "Batches",
    "Network",
    "Op",
    "Spy",
    "Stepper",
    "Terms",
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
    "load_checkpoint",
    "loss",
    "module",
    "module_loop",
    "network",
    "optimizer",
    "preactivations",
    "rises",
    "same_up_to_scale",
    "separates",
    "stays_finite",
    "stochastic_layer",
    "torch_loop",
    "tracing",
    "training_loop",
    "uneven_batches",
    "watching_autograd",
    "whole_batches",
]
