"""TP2: dropout, convolution and max-pooling. The checks are in the modules beside this one.

None of them runs code that students wrote for TP1, so a fault that is carried over is not charged again.
"""

from grader.checks import Assignment

from . import convolution, dropout, network, pooling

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

dropout.check_forward(dropout_forward)
dropout.check_backward(dropout_backward, dropout_forward)
convolution.check_forward(conv_forward)
convolution.check_backward(conv_backward, conv_forward)
pooling.check_forward(maxpool_forward)
pooling.check_backward(maxpool_backward, maxpool_forward)
network.check_network(
    cnn,
    conv=[conv_forward, conv_backward],
    pool=[maxpool_forward, maxpool_backward],
    dropout=[dropout_forward, dropout_backward],
)
