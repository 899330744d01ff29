"""Works out how a block is wired, by silencing its convolutions one at a time and seeing what changes."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from grader.checks.claims import Array, Rng
from grader.contracts.modules.parts import Use
from grader.contracts.modules.tracing import Call, Op, tracing
from grader.contracts.modules.weights import all_modules, own_parameters

NOISE = 1e-5
"""A change smaller than this share of an array's largest entry is rounding."""


class Anatomy(NamedTuple):
    convolutions: int
    """Those that the output depends on. The other counts are among these."""
    wide: int
    """Those whose window is larger than 1 × 1."""
    bypassed: int
    """Without such a convolution, the channels that it feeds still follow the input."""
    wide_bypassed: int
    keeps_its_input: bool
    """As many output channels as there are input channels follow the input, and owe nothing to a convolution."""
    keeps_a_projection: bool
    """Some output channels follow the input through 1 × 1 convolutions alone, beside those of a wide one."""
    concatenates: bool
    batch_norms: int
    has_a_sandwich: bool
    """A 1 × 1 convolution feeds a wide one, which feeds a 1 × 1 one."""
    narrows: bool
    """The wide one of a sandwich reads fewer channels than the block takes, or than the sandwich gives."""


@dataclass(frozen=True)
class _Pass:
    output: Array
    calls: list[Call]

    @property
    def convolutions(self) -> list[Call]:
        return [call for call in self.calls if call.op is Op.CONVOLUTION]

    @property
    def follows_the_input(self) -> Array:
        return _differ(self.output[:1], self.output[1:])


def anatomy_of(use: Use, rng: Rng) -> Anatomy:
    """The block gets new weights, and a positive input, which a ReLU leaves as it is."""
    _reinitialise(use.module, rng)
    x = use.args[0].new_tensor(np.abs(rng.standard_normal(tuple(use.args[0].shape))) + 0.1)
    whole = _run(use, x)
    convolutions = whole.convolutions
    without = [_run(use, x, [turn]) for turn in range(len(convolutions))]
    fed = [_differ(each.output, whole.output) for each in without]
    used = [turn for turn, channels in enumerate(fed) if channels.any()]
    wide = [turn for turn in used if max(convolutions[turn].window) > 1]
    bypassed = [turn for turn in used if without[turn].follows_the_input[fed[turn]].mean() >= 0.5]

    def untouched_by(turns: list[int]) -> int:
        return int(np.sum(whole.follows_the_input & ~_differ(_run(use, x, turns).output, whole.output)))

    def feeds(first: int, second: int) -> bool:
        return bool(_differ(without[first].convolutions[second].given, convolutions[second].given).any())

    pointwise = [turn for turn in used if turn not in wide]
    sandwiches = [(b, c) for a, b, c in product(pointwise, wide, pointwise) if feeds(a, b) and feeds(b, c)]
    if sandwiches:
        narrows = any(convolutions[b].given.shape[1] < max(x.shape[1], convolutions[c].shape[0]) for b, c in sandwiches)
    else:  # wrong kernels are a fault of their own
        narrows = any(convolutions[turn].given.shape[1] < x.shape[1] for turn in used)
    return Anatomy(
        convolutions=len(used),
        wide=len(wide),
        bypassed=len(bypassed),
        wide_bypassed=len(set(wide) & set(bypassed)),
        keeps_its_input=untouched_by(used) >= x.shape[1],
        keeps_a_projection=bool(wide) and untouched_by(wide) > 0,
        concatenates=any(call.op is Op.CONCATENATION for call in whole.calls),
        batch_norms=sum(call.op is Op.BATCH_NORM for call in whole.calls),
        has_a_sandwich=bool(sandwiches),
        narrows=narrows,
    )


def _reinitialise(block: Any, rng: Rng) -> None:
    """The student's own start may hide a branch, as a scale of zero does."""
    for module in all_modules(block):
        module.eval()
        for parameter in own_parameters(module):
            if parameter.ndim > 1:
                drawn = rng.standard_normal(tuple(parameter.shape)) * np.sqrt(2 / parameter[0].numel())
                parameter.data.copy_(parameter.new_tensor(drawn))
            else:
                parameter.data.fill_(0 if parameter is getattr(module, "bias", None) else 1)


def _run(use: Use, x: Any, silenced: Collection[int] = ()) -> _Pass:
    import torch

    with torch.no_grad(), torch.random.fork_rng([]), tracing(silenced) as calls:  # any dropout repeats itself
        output = use.module(x.clone(), *use.args[1:], **use.options)
    if output is None:
        raise NotImplementedError
    return _Pass((output[0] if isinstance(output, tuple | list) else output).numpy(), calls)


def _differ(first: Any, second: Any) -> Array:
    """For each channel."""
    first, second = np.asarray(first), np.asarray(second)
    gaps = np.abs(first - second).swapaxes(0, 1).reshape(first.shape[1], -1).max(axis=1)
    return gaps > NOISE * max(np.abs(first).max(), np.abs(second).max())
