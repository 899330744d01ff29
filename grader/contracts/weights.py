"""Gives a module the same weights as the reference, without knowing what its layers are called.

Layers are told apart by the shapes of their parameters. Where several have the same, every way to share the weights
out among them is tried, and the judge keeps the one that fits best.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, permutations, product
from typing import Any

import numpy as np

from grader.checks.claims import Array, Rng

Shape = tuple[int, ...]
Arrangement = tuple[int, ...]
"""For each set of weights, the position of the parameter that gets it."""


def all_modules(root: Any) -> list[Any]:
    """Also those in a plain list, tuple or dict, which torch does not see."""
    import torch

    found, waiting = {}, [root]
    while waiting:
        module = waiting.pop(0)
        if id(module) not in found:
            found[id(module)] = module
            waiting += [*module.children(), *(each for each in _held_by(module) if isinstance(each, torch.nn.Module))]
    return list(found.values())


def in_mode(root: Any, is_training: bool) -> Any:
    """Every layer, so that one which is not registered is charged for only once."""
    for module in all_modules(root):
        module.train(is_training)
    return root


def materialised(root: Any, run: Callable[[], object]) -> Any:
    """Lazy layers get their shapes from a first call. It is made in `eval()` mode, so that it changes no statistic."""
    import torch

    lazy = torch.nn.modules.lazy.LazyModuleMixin
    if any(isinstance(each, lazy) for each in all_modules(root)):
        in_mode(root, False)
        with torch.no_grad():
            run()
        in_mode(root, True)
    return root


def own_parameters(module: Any) -> list[Any]:
    """The tensors that a module is meant to learn, registered or not."""
    import torch

    is_lazy = torch.nn.parameter.is_lazy  # in a layer that is never called
    loose = [each for each in _held_by(module) if torch.is_tensor(each)]
    return [each for each in (*module.parameters(recurse=False), *loose) if each.requires_grad and not is_lazy(each)]


def count_unregistered(root: Any) -> int:
    """Call it before any forward pass, whose leftovers may look like parameters."""
    registered = {id(each) for each in root.parameters()}
    return sum(id(each) not in registered for module in all_modules(root) for each in own_parameters(module))


def plain_size(root: Any) -> int:
    """How many numbers it keeps in tensors that are neither learnt nor buffers."""
    import torch

    tensors = (each for module in all_modules(root) for each in _held_by(module) if torch.is_tensor(each))
    return sum(each.numel() for each in tensors if not each.requires_grad)


def _held_by(module: Any) -> Iterator[Any]:
    for name, value in vars(module).items():
        if name not in ("_parameters", "_buffers", "_modules"):
            yield from (
                value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]
            )


@dataclass(frozen=True)
class _WeightedLayer:
    positions: tuple[int, ...]
    shapes: tuple[Shape, ...]
    has_known_roles: bool
    """In torch's own layers, the weight comes first and the bias second."""

    def orders(self) -> list[Arrangement]:
        if self.has_known_roles:
            return [self.positions]
        runs = defaultdict(list)
        for position, shape in zip(self.positions, self.shapes, strict=True):
            runs[shape].append(position)
        return [tuple(chain(*order)) for order in product(*map(permutations, runs.values()))]


class Weights:
    """A module's parameters. With `optional_biases`, a convolution's or a linear layer's is zeroed and left out."""

    def __init__(self, root: Any, optional_biases: bool) -> None:
        self.parameters: list[Any] = []
        self._alike: dict[tuple[Shape, ...], list[_WeightedLayer]] = defaultdict(list)
        for module in all_modules(root):
            tensors = [each for each in own_parameters(module) if not any(each is other for other in self.parameters)]
            is_torchs = type(module).__module__.startswith("torch.") and hasattr(module, "weight")
            if optional_biases and is_torchs and len(tensors) == 2 and tensors[0].ndim > 1:
                tensors.pop().data.zero_()
            if tensors:
                self._add(sorted(tensors, key=_shape), is_torchs)

    def _add(self, tensors: list[Any], has_known_roles: bool) -> None:
        start, shapes = len(self.parameters), tuple(map(_shape, tensors))
        self._alike[shapes].append(_WeightedLayer(tuple(range(start, start + len(tensors))), shapes, has_known_roles))
        self.parameters += tensors

    @property
    def shapes(self) -> list[Shape]:
        return [shape for shapes in sorted(self._alike) for _layer in self._alike[shapes] for shape in shapes]

    def arrangements(self) -> Iterator[Arrangement]:
        return self._arrangements([self._alike[shapes] for shapes in sorted(self._alike)])

    def _arrangements(self, groups: Sequence[list[_WeightedLayer]]) -> Iterator[Arrangement]:
        if not groups:
            yield ()
            return
        for layers in permutations(groups[0]):
            for orders in product(*(layer.orders() for layer in layers)):
                yield from ((*chain(*orders), *rest) for rest in self._arrangements(groups[1:]))

    def drawn(self, rng: Rng) -> list[Array]:
        """No scale is near 0 or 1, and no bias near 0."""
        values = []
        for shape in self.shapes:
            spread = rng.choice([-1, 1], shape) * rng.uniform(0.4, 1.6, shape)
            values.append(spread / np.sqrt(np.prod(shape[1:])))
        return values

    def assign(self, values: Sequence[Array], arrangement: Arrangement) -> list[Any]:
        """Returns the parameters, in the order of the values."""
        parameters = [self.parameters[position] for position in arrangement]
        for parameter, value in zip(parameters, values, strict=True):
            parameter.data.copy_(parameter.new_tensor(value).reshape(parameter.shape))
            parameter.retain_grad()  # one that `.to()` or a product made is no leaf
        return parameters


def _shape(tensor: Any) -> Shape:
    """A scale of shape (1, D) is as good as one of shape (D,)."""
    return tuple(size for size in tensor.shape if size != 1)
