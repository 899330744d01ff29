"""TP1: linear classifiers and a multi-layer perceptron. The checks are in the modules beside this one."""

from grader.checks import Assignment

from . import dense, losses, network, training

SOFTMAX = "utils/loss.py:softmax_ce_forward_backward"
HINGE = "utils/loss.py:hinge_forward_backward"
CROSS_ENTROPY = "utils/model_loss.py:cross_entropy_loss"
DENSE = "layers/Dense.py:Dense"
MODEL, SGD, SOLVER = "model/Model.py:Model", "model/Solver.py:SGD", "model/Solver.py:solver"

assignment = Assignment("TP1: linear classifiers and a neural network")
unit = assignment.unit

softmax_naive = unit("softmax_naive", "Softmax loss, with loops", "utils/loss.py:softmax_ce_naive_forward_backward")
softmax_vec = unit("softmax_vec", "Softmax loss, vectorized", SOFTMAX)
hinge_naive = unit("hinge_naive", "Hinge loss, with loops", "utils/loss.py:hinge_naive_forward_backward")
hinge_vec = unit("hinge_vec", "Hinge loss, vectorized", HINGE)
linear_classifier = unit(
    "linear_classifier",
    "Training a linear classifier",
    "model/LinearClassifier.py:LinearClassifier.train",
    uses=[SOFTMAX, HINGE],
)
dense_forward = unit("dense_forward", "Dense layer, forward pass", "layers/Dense.py:Dense.forward")
dense_backward = unit("dense_backward", "Dense layer, backward pass", "layers/Dense.py:Dense.backward")
cross_entropy = unit("cross_entropy", "Cross-entropy of the network", CROSS_ENTROPY)
solver = unit("solver", "Training loop", SOLVER, uses=[MODEL, SGD, DENSE, CROSS_ENTROPY])
mlp = unit("mlp", "The whole network", uses=[DENSE, CROSS_ENTROPY, SOLVER, MODEL, SGD])

losses.check_pair(softmax_naive, softmax_vec, "softmax_ce_forward_backward")
losses.check_pair(hinge_naive, hinge_vec, "hinge_forward_backward")
losses.check_stability(softmax_naive)
losses.check_stability(softmax_vec)
training.check_linear_classifier(linear_classifier, softmax_vec, hinge_vec)
dense.check_forward(dense_forward)
dense.check_backward(dense_backward, dense_forward)
network.check_cross_entropy(cross_entropy)
training.check_solver(solver)
network.check_network(mlp, dense_forward, dense_backward, cross_entropy, solver)
