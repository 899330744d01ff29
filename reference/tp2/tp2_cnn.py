"""A convolutional network for 32 × 32 colour images, made of this project's own layers."""

from layers.BatchNorm import SpatialBatchNorm
from layers.Conv import Conv2DCython
from layers.Dense import Dense
from layers.Dropout import Dropout
from layers.Flatten import Flatten
from layers.MaxPool import MaxPool2DCython
from model.Model import Model
from utils.model_loss import cross_entropy_loss


def create_Nlayer_cnn(num_filter_layer1: int, num_filter_layer2: int, fc_size: int, init_weight_scale: float) -> Model:
    """Return a `Model`, with its loss, that maps (N, 3, 32, 32) images to (N, 10) scores.

    It has three convolutions or more, max-pooling, dropout and batch norm.

    Args:
        num_filter_layer1, num_filter_layer2: the number of filters in the first convolutions, and in the later ones.
        fc_size: the width of the hidden dense layer.
        init_weight_scale: the standard deviation of the first weights.
    """
    # BEGIN SOLUTION
    model = Model()
    channels = 3
    for filters in (num_filter_layer1, num_filter_layer2, num_filter_layer2):
        # The padding keeps the size of the images, and the pooling halves it: 32, 16, 8, then 4.
        model.add(Conv2DCython(filters, filter_size=3, channels=channels, padding=1, weight_scale=init_weight_scale))
        model.add(SpatialBatchNorm(filters, activation="relu"))
        model.add(MaxPool2DCython(pooling_size=2, stride=2))
        channels = filters

    model.add(Flatten())
    model.add(Dense(channels * 4 * 4, fc_size, weight_scale=init_weight_scale, activation="relu"))
    model.add(Dropout(drop_rate=0.2))
    model.add(Dense(fc_size, 10, weight_scale=init_weight_scale))
    model.add_loss(cross_entropy_loss)
    return model
    # END SOLUTION
