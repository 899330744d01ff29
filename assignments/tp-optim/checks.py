"""Activations, initialisation and optimizers."""

from functools import partial

from grader import contracts
from grader.checks import Assignment
from grader.contracts import DEFAULT

from . import activations, descent, differences

EPS = [0.3]

assignment = Assignment("Activations, initialisation and optimizers")
unit = assignment.unit

sigmoid = unit("sigmoid", "Sigmoid", "nonlinearities.py:sigmoid_forward_backward")
tanh = unit("tanh", "Hyperbolic tangent", "nonlinearities.py:tanh_forward_backward")
relu = unit("relu", "ReLU", "nonlinearities.py:relu_forward_backward")
leaky_relu = unit("leaky_relu", "Leaky ReLU", "nonlinearities.py:leaky_relu_forward_backward")
prelu = unit("prelu", "PReLU", "nonlinearities.py:prelu_forward_backward")
elu = unit("elu", "ELU", "nonlinearities.py:elu_forward_backward")
numerical_gradient = unit("numerical_gradient", "Numerical gradient", "finite_differences.py:estimate_gradient")
xavier = unit("xavier", "Xavier initialisation", "initializers.py:xavier_weights")
he = unit("he", "He initialisation", "initializers.py:he_weights")
momentum = unit("momentum", "Gradient descent with momentum", "optimizers.py:MomentumOptimizer.step")
adagrad = unit("adagrad", "AdaGrad", "optimizers.py:AdaGradOptimizer.step")
rmsprop = unit("rmsprop", "RMSProp", "optimizers.py:RMSPropOptimizer.step")
adam = unit("adam", "Adam", "optimizers.py:AdamOptimizer.step")

activations.check_activation(sigmoid, has_exponential=True)
activations.check_activation(tanh, has_exponential=True)
activations.check_activation(relu)
activations.check_activation(leaky_relu, alphas=(0.2, 0.05, 0.6))
activations.check_prelu(prelu)
activations.check_activation(elu, alphas=(0.7, 1.6, 0.3), has_exponential=True)

differences.check_estimate(numerical_gradient)
contracts.initialiser(xavier)
contracts.initialiser(he)

optimizer = partial(contracts.optimizer, epsilon_is_exact=True, loop_free=True)
optimizer(
    momentum,
    settings=[{"lr": 0.1, "momentum": 0.6}, {"lr": 0.3, "momentum": 0.85}],
    vary={"lr": [DEFAULT], "momentum": [0.0, DEFAULT]},
    in_valley={"lr": 0.04, "momentum": 0.8},
)
optimizer(
    adagrad,
    settings=[{"lr": 0.2}, {"lr": 0.7}],
    epsilon="eps",
    vary={"lr": [DEFAULT], "eps": EPS},
    in_valley={"lr": 0.9},
)
optimizer(
    rmsprop,
    settings=[{"lr": 0.1, "decay": 0.7}, {"lr": 0.3, "decay": 0.95}],
    epsilon="eps",
    vary={"decay": [0.0, DEFAULT], "eps": EPS},
    in_valley={"lr": 0.12, "decay": 0.95},
)
optimizer(
    adam,
    settings=[{"lr": 0.1, "beta1": 0.6, "beta2": 0.8}, {"lr": 0.3, "beta1": 0.85, "beta2": 0.97}],
    epsilon="eps",
    vary={"beta1": [0.0, DEFAULT], "beta2": [DEFAULT], "eps": EPS},
    in_valley={"lr": 0.3, "beta1": 0.8, "beta2": 0.95},
)
descent.check_on_digits(momentum, lr=0.1, momentum=0.7)
descent.check_on_digits(adagrad, lr=0.02)
descent.check_on_digits(rmsprop, lr=0.002, decay=0.9)
descent.check_on_digits(adam, lr=0.004, beta1=0.9, beta2=0.99)
