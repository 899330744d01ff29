"""TP1: linear classifiers and a multi-layer perceptron. The checks are in the modules beside this one."""

from grader.checks import Assignment

from . import dense, losses, network, on_cifar, training

DENSE, MODEL, SGD = "layers/Dense.py:Dense", "model/Model.py:Model", "model/Solver.py:SGD"

assignment = Assignment("TP1: linear classifiers and a neural network")
unit = assignment.unit

softmax_naive = unit("softmax_naive", "Softmax loss, with loops", "utils/loss.py:softmax_ce_naive_forward_backward")
softmax_vec = unit("softmax_vec", "Softmax loss, vectorized", "utils/loss.py:softmax_ce_forward_backward")
hinge_naive = unit("hinge_naive", "Hinge loss, with loops", "utils/loss.py:hinge_naive_forward_backward")
hinge_vec = unit("hinge_vec", "Hinge loss, vectorized", "utils/loss.py:hinge_forward_backward")
linear_classifier = unit(
    "linear_classifier",
    "Training a linear classifier",
    "model/LinearClassifier.py:LinearClassifier.train",
    uses=[softmax_vec, hinge_vec],
)
dense_forward = unit("dense_forward", "Dense layer, forward pass", "layers/Dense.py:Dense.forward")
dense_backward = unit("dense_backward", "Dense layer, backward pass", "layers/Dense.py:Dense.backward")
cross_entropy = unit("cross_entropy", "Cross-entropy of the network", "utils/model_loss.py:cross_entropy_loss")
solver = unit("solver", "Training loop", "model/Solver.py:solver", uses=[MODEL, SGD, DENSE, cross_entropy])
mlp = unit("mlp", "The whole network", uses=[DENSE, cross_entropy, solver, MODEL, SGD])

losses.check_pair(softmax_naive, softmax_vec, "softmax_ce_forward_backward", has_exponential=True)
losses.check_pair(hinge_naive, hinge_vec, "hinge_forward_backward")
training.check_linear_classifier(linear_classifier, softmax_vec, hinge_vec)
dense.check_dense(dense_forward, dense_backward)
losses.check_cross_entropy(cross_entropy)
training.check_solver(solver)
network.check_network(mlp, dense_forward, dense_backward, cross_entropy, solver)
on_cifar.check_on_cifar(linear_classifier, mlp)
