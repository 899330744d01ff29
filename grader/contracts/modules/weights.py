"""Gives a module the same weights as the reference, without knowing what its layers are called.

Layers are told apart by the shapes of their parameters. Where several have the same, every way to share the weights
out among them is tried, and the judge keeps the one that fits best. A matrix may be stored either way round, as
`x @ W` and `nn.Linear` differ: a square one is given symmetric values, so that it makes no difference.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, permutations, product
from typing import Any, NamedTuple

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


def pass_over(root: Any, position: int) -> None:
    """One of the layers that have weights now hands its input on, and has nothing to learn."""
    layers = [each for each in all_modules(root)[1:] if own_parameters(each)]
    for layer in layers[position : position + 1]:  # with some settings, a module has fewer
        layer.requires_grad_(False)
        layer.forward = lambda x: x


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


def order_of_use(root: Any, run: Callable[[], object]) -> list[int]:
    """The places in `learnt_by(root)` of the tensors that a call uses, in the order in which it first does."""
    import torch

    places = {id(each): at for at, (_owner, each) in enumerate(learnt_by(root))}
    used: list[int] = []

    class NotingUses(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
            for given in (*args, *(kwargs or {}).values()):
                used.extend(map(id, given if isinstance(given, list | tuple) else [given]))
            return function(*args, **kwargs or {})

    with NotingUses():
        run()
    return [places[each] for each in dict.fromkeys(used) if each in places]


def learnt_by(root: Any) -> list[tuple[Any, Any]]:
    """Each tensor once, with the module that owns it."""
    owned = {id(each): (module, each) for module in reversed(all_modules(root)) for each in own_parameters(module)}
    return list(owned.values())


class _WeightedLayer(NamedTuple):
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
    """The tensors at these places of `learnt_by(root)`, as layers.

    With `optional_biases`, the bias of a convolution or of a linear layer is zeroed and left out.
    """

    def __init__(self, root: Any, places: Sequence[int], optional_biases: bool) -> None:
        self.parameters: list[Any] = []
        self._alike: dict[tuple[Shape, ...], list[_WeightedLayer]] = defaultdict(list)
        owned = learnt_by(root)
        for tensors, has_known_roles in _as_layers([owned[at] for at in places]):
            if optional_biases and has_known_roles and len(tensors) == 2 and tensors[0].ndim > 1:
                tensors.pop().data.zero_()
            tensors.sort(key=shape_of)
            start, shapes = len(self.parameters), tuple(map(shape_of, tensors))
            layer = _WeightedLayer(tuple(range(start, start + len(tensors))), shapes, has_known_roles)
            self._alike[shapes].append(layer)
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


def _as_layers(owned: Sequence[tuple[Any, Any]]) -> Iterator[tuple[list[Any], bool]]:
    """A module's own matrices and vectors, if there are as many of each, are weights and biases in order of use."""
    by_owner: dict[object, list[Any]] = defaultdict(list)
    for owner, tensor in owned:
        by_owner[None if type(owner).__name__ in ("ParameterList", "ParameterDict") else owner].append(tensor)
    for owner, tensors in by_owner.items():
        matrices = [each for each in tensors if len(shape_of(each)) > 1]
        vectors = [each for each in tensors if len(shape_of(each)) <= 1]
        if type(owner).__module__.startswith("torch.") and hasattr(owner, "weight"):
            yield sorted(tensors, key=lambda each: each is not getattr(owner, "weight", None)), True
        elif matrices and len(vectors) in (0, len(matrices)):
            yield from (([matrix, *vectors[at : at + 1]], True) for at, matrix in enumerate(matrices))
        else:
            yield tensors, False


def shape_of(tensor: Any) -> Shape:
    """A scale of shape (1, D) is as good as one of shape (D,), and a matrix as its transpose."""
    sizes = [size for size in tensor.shape if size != 1]
    return tuple(sorted(sizes) if len(sizes) == 2 else sizes)


def drawn(rng: Rng, shape: Shape) -> Array:
    """No scale is near 0 or 1, and no bias near 0."""
    values = rng.choice([-1, 1], shape) * rng.uniform(0.4, 1.6, shape) / np.sqrt(np.prod(shape[1:]))
    return np.triu(values) + np.triu(values, 1).T if _is_square(shape) else np.asarray(values)


def assign(parameter: Any, values: Array) -> None:
    is_transposed = parameter.squeeze().shape != values.shape
    parameter.data.copy_(parameter.new_tensor(values.T if is_transposed else values).reshape(parameter.shape))
    parameter.retain_grad()  # one that `.to()` or a product made is no leaf


def gradient_for(parameter: Any) -> Array:
    """For the values that `assign` was given."""
    shape = shape_of(parameter)
    gradient: Array = np.zeros(shape) if parameter.grad is None else parameter.grad.squeeze().numpy()
    if _is_square(shape):
        return (gradient + gradient.T) / 2
    return gradient if gradient.shape == shape else gradient.T


def _is_square(shape: Shape) -> bool:
    return len(shape) == 2 and shape[0] == shape[1]
