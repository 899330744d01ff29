"""The contracts of `nn.Module`s: those that are compared with the reference, and those of a free design."""
