"""TP2: dropout, convolution, max-pooling and, if a rubric asks, whole networks. The checks are in the modules here.

None of them runs code that students wrote for TP1, so a fault that is carried over is not charged again.
"""

from functools import partial

from grader import contracts
from grader.checks import Assignment, Part

from . import builder, convolution, network, pooling, port, yournet

DROPOUT, CONV, POOL = ("layers/Dropout.py:Dropout", "layers/Conv.py:Conv2DNaive", "layers/MaxPool.py:MaxPool2DNaive")
ANY_SHAPE = contracts.Terms(vary={"shape": [(1040,), (8, 10, 13), (6, 4, 8, 10)], "drop_rate": [0.5, 0.9]})

assignment = Assignment("TP2: dropout and convolutional networks", extends="tp1")
unit = assignment.unit

dropout_forward = unit("dropout_forward", "Dropout, forward pass", f"{DROPOUT}.forward")
dropout_backward = unit("dropout_backward", "Dropout, backward pass", f"{DROPOUT}.backward")
conv_forward = unit("conv_forward", "Convolution, forward pass", f"{CONV}.forward")
conv_backward = unit("conv_backward", "Convolution, backward pass", f"{CONV}.backward")
maxpool_forward = unit("maxpool_forward", "Max-pooling, forward pass", f"{POOL}.forward")
maxpool_backward = unit("maxpool_backward", "Max-pooling, backward pass", f"{POOL}.backward")
cnn = unit("cnn", "The whole network", uses=[CONV, POOL, DROPOUT])

BLOCKS, BUILDER, PORT = "layers/CNNBlocks.py", "tp2_cnn.py", "tp2_cnn_pytorch.py"
networks = Part("networks", files=(BUILDER, PORT, BLOCKS, "model/CNNBaseModel.py", "model/YourNet.py"))
later = partial(unit, part=networks, torch=True)
cnn_builder = later("cnn_builder", "Your numpy network", f"{BUILDER}:create_Nlayer_cnn")
torch_port = later("torch_port", "Its PyTorch port", f"{PORT}:create_cnn_stack", uses=[f"{PORT}:create_Nlayer_cnn"])
residual_block = later("residual_block", "Residual block", f"{BLOCKS}:ResidualBlock")
dense_block = later("dense_block", "Dense block", f"{BLOCKS}:DenseBlock")
bottleneck_block = later("bottleneck_block", "Bottleneck block", f"{BLOCKS}:BottleneckBlock")
own_network = later("yournet", "Your own network", yournet.YOURNET.name)

contracts.stochastic_layer(
    dropout_forward,
    dropout_backward,
    training={"mode": "train"},
    testing={"mode": "test"},
    seed="seed",
    on_forward=ANY_SHAPE,
    on_backward=ANY_SHAPE,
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
builder.check_builder(cnn_builder)
port.check_port(torch_port, cnn_builder)
yournet.check_yournet(own_network, residual_block, dense_block, bottleneck_block)
