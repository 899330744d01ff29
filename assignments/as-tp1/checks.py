"""AS TP1: modules, losses and gradient descent with torch tensors, graded as black boxes."""

from grader.checks import Assignment

from . import descents, linear, losses, training

STOOD_FOR = ["Lineaire", "Module", "MSE", "Loss"]
"""The classes of which a descent's toys are instances."""

assignment = Assignment("AS TP1: linear models with PyTorch tensors", tensors=True)
unit = assignment.unit

forward = unit("linear_forward", "Linear module, forward pass", "Lineaire.forward")
gradient = unit("linear_gradient", "Linear module, gradient and update", "Lineaire.backward_update_gradient")
delta = unit("linear_delta", "Linear module, gradient for the input", "Lineaire.backward_delta")
mse = unit("mse", "Squared loss", "MSE")
perceptron = unit("perceptron", "Perceptron loss", "PerceptronLoss")
tanh = unit("tanh", "Hyperbolic tangent", "Tanh")
sigmoid = unit("sigmoid", "Sigmoid", "Sigmoid")
bce = unit("bce", "Binary cross-entropy", "CrossEntropy")
batch = unit("descent_batch", "Batch descent", "batch_descent", uses=STOOD_FOR)
stochastic = unit("descent_stochastic", "Stochastic descent", "stochastic_descent", uses=STOOD_FOR)
minibatch = unit("descent_minibatch", "Mini-batch descent", "minibatch_descent", uses=STOOD_FOR)
housing = unit("housing", "Regression on Boston Housing", uses=["Lineaire", "MSE", "minibatch_descent"])
perceptron_digits = unit("perceptron_digits", "Perceptron on digits", uses=["Lineaire", "PerceptronLoss"])
logistic_digits = unit("logistic_digits", "Logistic regression on digits", uses=["Lineaire", "Sigmoid", "CrossEntropy"])

linear.check_forward(forward)
linear.check_gradient(gradient, forward)
linear.check_delta(delta, forward)
losses.check_loss(mse, losses.real_values, losses.LARGE_ERRORS)
losses.check_loss(perceptron, losses.signed_scores, losses.LARGE_SCORES)
losses.check_loss(bce, losses.probabilities, tolerance=losses.GUARDED)
losses.check_activation(tanh)
losses.check_activation(sigmoid)
descents.check_descent(batch, "batch_descent", "all")
descents.check_descent(stochastic, "stochastic_descent", "one")
descents.check_descent(minibatch, "minibatch_descent", "mini")
training.check_housing(housing, after=[forward, gradient, mse, minibatch])
training.check_perceptron(perceptron_digits, after=[forward, gradient, perceptron])
training.check_logistic(logistic_digits, after=[forward, gradient, sigmoid, bce])
