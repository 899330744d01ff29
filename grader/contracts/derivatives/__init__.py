"""The contracts of code that has a value and gradients: losses, activations, layers and functions."""
