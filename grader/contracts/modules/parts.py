"""Finds the instances of a class at work inside a network, since no signature of theirs is known."""

import contextlib
import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from grader.contracts.modules.weights import all_modules

MOST_WEIGHTS = 5_000_000
"""A linear layer with more is made narrow when only the blocks around it matter."""


@dataclass(frozen=True)
class Use:
    """A module, and what it was called with."""

    module: Any
    args: tuple[Any, ...]
    options: dict[str, Any]


def classes_like(Part: Any, pattern: str) -> list[type]:
    """The class and its subclasses, then the student's other modules whose name fits."""
    import torch

    theirs = [each for each in _subclasses(torch.nn.Module) if not each.__module__.startswith("torch.")]
    own = [each for each in theirs if isinstance(Part, type) and issubclass(each, Part)]
    return [*own, *(each for each in theirs if each not in own and re.search(pattern, each.__name__, re.IGNORECASE))]


def _subclasses(base: type) -> list[type]:
    children: list[type] = base.__subclasses__()
    return list(dict.fromkeys(each for child in children for each in (child, *_subclasses(child))))


@contextlib.contextmanager
def noting_uses(classes: Iterable[Any]) -> Iterator[list[Use]]:
    """It goes by `forward`, so a direct call to that counts too, and so does a module that torch does not know of."""
    from unittest import mock  # it brings asyncio with it, which numpy work should not wait for

    uses: list[Use] = []

    def noting(forward: Callable[..., Any]) -> Callable[..., Any]:
        def noted(module: Any, *args: Any, **options: Any) -> Any:
            uses.append(Use(module, args, options))
            return forward(module, *args, **options)

        return noted

    with contextlib.ExitStack() as stack:
        for each, forward in [(each, each.forward) for each in set(classes)]:
            stack.enter_context(mock.patch.object(each, "forward", noting(forward)))
        yield uses


@contextlib.contextmanager
def narrowing_huge_layers() -> Iterator[None]:
    """Such a layer reads only its first input, and gives an output of the usual shape."""
    from unittest import mock

    import torch

    construct = torch.nn.Linear.__init__

    def narrowed(layer: Any, in_features: int, out_features: int, *args: Any, **options: Any) -> None:
        is_huge = in_features * out_features > MOST_WEIGHTS
        construct(layer, 1 if is_huge else in_features, out_features, *args, **options)
        if is_huge:
            layer.register_forward_pre_hook(lambda _layer, given: given[0][..., :1])

    with mock.patch.object(torch.nn.Linear, "__init__", narrowed):
        yield


def require_written(Module: Any) -> None:
    import torch

    if getattr(Module, "forward", None) is torch.nn.Module.forward:
        raise NotImplementedError


def guessed(Block: Any) -> Iterator[Callable[[], Any]]:
    """Ways to build a block that no network uses. A width gets 8, and any other number 2."""
    parameters = inspect.signature(Block).parameters.values()
    required = [
        each.name for each in parameters if each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD
    ]
    yield partial(Block, *(8 if at == 0 or "out" in name else 2 for at, name in enumerate(required)))
    yield partial(Block, *[8] * len(required))


def on_its_own(block: Any) -> Use | None:
    """With an image that has as many channels as its first layer takes."""
    import torch

    for layer in (*block.modules(), *all_modules(block)):
        if isinstance(layer, torch.nn.Conv2d | torch.nn.BatchNorm2d):
            channels = getattr(layer, "in_channels", None) or getattr(layer, "num_features", 1)
            return Use(block, (torch.zeros(2, channels, 16, 16),), {})
    return None
