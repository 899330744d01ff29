"""Checks for the PyTorch port, which is compared with the student's own numpy network, layer by layer."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, zip_longest
from typing import Any, NamedTuple

import numpy as np

from grader.checks import Findings, Rng, Trial, Unit, _, holds
from grader.contracts import OP_LABELS, Op

from .builder import UNKNOWN_LAYER, traced, unless_unknown
from .twin import created, twin_of

DROPOUTS = (Op.DROPOUT, Op.CHANNEL_DROPOUT)
COMMUTE_WITH_RELU = (Op.MAX_POOLING, *DROPOUTS)
SETTINGS = {
    "channels": _("number of outputs"),
    "window": _("window"),
    "stride": _("stride"),
    "size": _("size of the output"),
    "rate": _("rate"),
}
HINTS: dict[str, str] = {
    "pooling-stride": _(
        "Unless it is told otherwise, torch's pooling moves by the size of its window, and the numpy layer by 1."
    ),
    "channel-dropout": _("`Dropout2d` drops whole channels. The numpy layer drops single entries, as `Dropout` does."),
    "softmax-before-loss": _("The numpy network returns raw scores, which is what `CrossEntropyLoss` takes too."),
}


class Layer(NamedTuple):
    op: Op
    window: str
    stride: str
    rate: float
    channels: int
    size: str

    @property
    def kind(self) -> Op:
        return Op.DROPOUT if self.op in DROPOUTS else self.op


Rule = Callable[[list[Layer], list[Layer]], Findings]


def both_networks(code: Any, up_to: tuple[type[Exception], ...] = (RuntimeError,)) -> dict[str, Any]:
    """A wrong stride may leave later layers too small an image. The port is then compared as far as it goes."""
    port = created(code.create_cnn_stack)
    if not list(port.parameters()):
        raise NotImplementedError
    twin = twin_of(created(code.create_Nlayer_cnn))
    return UNKNOWN_LAYER if twin is None else {"numpy": traced(twin), "torch": traced(port, up_to)}


def read_layers(trial: Trial, name: str) -> list[Layer]:
    """A ReLU gives the same before a pooling or a dropout as after it, so it is always put before."""
    layers: list[Layer] = []
    for op, *numbers in np.reshape(trial.seen[name], (-1, trial.expected[name].shape[1])):
        window, stride, size = (f"{numbers[at]:g} × {numbers[at + 1]:g}" for at in (0, 2, 6))
        layer, position = Layer(Op(int(op)), window, stride, round(numbers[4], 6), int(numbers[5]), size), len(layers)
        while layer.op is Op.ACTIVATION and position and layers[position - 1].op in COMMUTE_WITH_RELU:
            position -= 1
        if layer.rate or layer.op not in DROPOUTS:
            layers.insert(position, layer)
    return layers


def compared(rule: Rule, trial: Trial) -> Findings:
    yield from rule(read_layers(trial, "numpy"), read_layers(trial, "torch"))


def same_order(ours: list[Layer], port: list[Layer]) -> Findings:
    yield holds(ours, _("The numpy network has no layer."))
    for number, pair in enumerate(zip_longest(ours, port), start=1):
        first, second = (OP_LABELS[each.kind] if each else _("nothing") for each in pair)
        message = _(
            "Operation {number} is “{first}” in numpy, and “{second}” in torch.",
            number=number,
            first=first,
            second=second,
        )
        ends_in_a_softmax = pair[0] is None and pair[1].op is Op.SOFTMAX
        yield holds(first == second, message, cause="softmax-before-loss" if ends_in_a_softmax else None)


def pairs(ours: list[Layer], port: list[Layer], kind: Op) -> Iterator[tuple[int, Layer, Layer]]:
    """Each with its number among those of its kind. One that has no partner is for `same_order` to report."""
    of_the_kind = ([each for each in layers if each.kind is kind] for layers in (ours, port))
    return zip(count(1), *of_the_kind, strict=False)


def same_setting(number: int, first: Layer, second: Layer, setting: str, cause: str | None = None) -> Findings:
    message = _(
        "In {layer} number {number}, the {setting} is {first} in numpy, and {second} in torch.",
        number=number,
        layer=OP_LABELS[first.kind],
        setting=SETTINGS[setting],
        first=getattr(first, setting),
        second=getattr(second, setting),
    )
    yield holds(getattr(first, setting) == getattr(second, setting), message, cause=cause)


def has_some(port: list[Layer], ours: list[Layer], kind: Op) -> Findings:
    is_lost = any(each.kind is kind for each in ours) and not any(each.kind is kind for each in port)
    yield holds(not is_lost, _("The port has no layer of the kind “{layer}”.", layer=OP_LABELS[kind]))


def same_weights(ours: list[Layer], port: list[Layer]) -> Findings:
    """A convolution's padding shows in the size of its output, unless a pooling before it already differs."""
    has_same_poolings = all(a[1:3] == b[1:3] for _number, a, b in pairs(ours, port, Op.MAX_POOLING))
    for kind in (Op.CONVOLUTION, Op.LINEAR):
        yield from has_some(port, ours, kind)
        for number, first, second in pairs(ours, port, kind):
            for setting in ("channels", "window", "stride", *(["size"] if has_same_poolings else [])):
                yield from same_setting(number, first, second, setting)


def same_pooling(ours: list[Layer], port: list[Layer]) -> Findings:
    yield from has_some(port, ours, Op.MAX_POOLING)
    for number, first, second in pairs(ours, port, Op.MAX_POOLING):
        yield from same_setting(number, first, second, "window")
        yield from same_setting(
            number, first, second, "stride", "pooling-stride" if second.stride == second.window else None
        )


def same_dropout(ours: list[Layer], port: list[Layer]) -> Findings:
    yield from has_some(port, ours, Op.DROPOUT)
    for number, first, second in pairs(ours, port, Op.DROPOUT):
        drops_entries = second.op is Op.DROPOUT or second.size == "1 × 1"
        yield holds(drops_entries, _("The port drops whole channels."), cause="channel-dropout")
        yield from same_setting(number, first, second, "rate")


def check_port(unit: Unit, builder: Unit) -> None:
    unit.hints.update(HINTS)

    def by(rule: Rule, **options: Any) -> Callable[..., Any]:
        """Each relies on the first two."""
        judge = partial(unless_unknown, partial(compared, rule))
        return unit.judged_by(judge, after=[builder["scores"], *unit.checks[:2]], seconds=20, **options)

    @by(same_pooling)
    def pooling(code: Any, _rng: Rng) -> dict[str, Any]:
        """The poolings have the same windows and strides."""
        return both_networks(code)

    @by(same_order, kind="value", weight=2)
    def order(code: Any, _rng: Rng) -> dict[str, Any]:
        """It has the layers of your numpy network, in the same order."""
        return both_networks(code, up_to=())

    @by(same_weights)
    def sizes(code: Any, _rng: Rng) -> dict[str, Any]:
        """The convolutions and the dense layers have the same sizes."""
        return both_networks(code)

    @by(same_dropout)
    def dropout(code: Any, _rng: Rng) -> dict[str, Any]:
        """The dropouts drop entries, at the same rates."""
        return both_networks(code)
