"""TP2: dropout, convolution and max-pooling. The checks are in the modules beside this one.

None of them runs code that students wrote for TP1, so a fault that is carried over is not charged again.
"""

from grader import contracts
from grader.checks import Assignment

from . import convolution, network, pooling

DROPOUT, CONV, POOL = ("layers/Dropout.py:Dropout", "layers/Conv.py:Conv2DNaive", "layers/MaxPool.py:MaxPool2DNaive")

assignment = Assignment("TP2: dropout and convolutional networks", extends="tp1")
unit = assignment.unit

dropout_forward = unit("dropout_forward", "Dropout, forward pass", f"{DROPOUT}.forward")
dropout_backward = unit("dropout_backward", "Dropout, backward pass", f"{DROPOUT}.backward")
conv_forward = unit("conv_forward", "Convolution, forward pass", f"{CONV}.forward")
conv_backward = unit("conv_backward", "Convolution, backward pass", f"{CONV}.backward")
maxpool_forward = unit("maxpool_forward", "Max-pooling, forward pass", f"{POOL}.forward")
maxpool_backward = unit("maxpool_backward", "Max-pooling, backward pass", f"{POOL}.backward")
cnn = unit("cnn", "The whole network", uses=[CONV, POOL, DROPOUT])

contracts.stochastic_layer(
    dropout_forward,
    dropout_backward,
    training={"mode": "train"},
    testing={"mode": "test"},
    seed="seed",
    mistakes={"not-scaled": "plain-dropout"},
)
convolution.check_convolution(conv_forward, conv_backward)
pooling.check_pooling(maxpool_forward, maxpool_backward)
network.check_network(
    cnn,
    conv=[conv_forward, conv_backward],
    pool=[maxpool_forward, maxpool_backward],
    dropout=[dropout_forward, dropout_backward],
)
