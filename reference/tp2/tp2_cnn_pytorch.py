"""The network of `tp2_cnn.py` again, with PyTorch's layers."""

from torch import nn


def create_cnn_stack(
    num_filter_layer1: int, num_filter_layer2: int, fc_size: int, init_weight_scale: float
) -> nn.Sequential:
    """Return the layers of your `create_Nlayer_cnn`, in the same order and with the same sizes, strides and rates."""
    # BEGIN SOLUTION
    stack = nn.Sequential()
    channels = 3
    for filters in (num_filter_layer1, num_filter_layer2, num_filter_layer2):
        stack.append(nn.Conv2d(channels, filters, kernel_size=3, padding=1))
        stack.append(nn.BatchNorm2d(filters))
        stack.append(nn.ReLU())
        # Left unsaid, the stride would be the window's size here, and 1 in the numpy layer.
        stack.append(nn.MaxPool2d(kernel_size=2, stride=2))
        channels = filters

    stack.append(nn.Flatten())
    stack.append(nn.Linear(channels * 4 * 4, fc_size))
    stack.append(nn.ReLU())
    stack.append(nn.Dropout(p=0.2))  # `Dropout2d` would drop whole channels
    stack.append(nn.Linear(fc_size, 10))
    return initialised(stack, init_weight_scale)
    # END SOLUTION


def initialised(stack: nn.Sequential, init_weight_scale: float) -> nn.Sequential:
    """Draw the weights as the numpy layers do, and return the stack."""
    for layer in stack.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.normal_(layer.weight, std=init_weight_scale)
    return stack
