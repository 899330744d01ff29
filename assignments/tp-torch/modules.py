"""Checks for the three modules."""

from typing import Any

from grader import contracts
from grader.checks import Array, Rng, Unit
from grader.contracts import DEFAULT, Tuning

Case = dict[str, Any]

IN_FLOAT32 = {"float32": True}


def features(rng: Rng, N: int, D: int, **_settings: float) -> dict[str, Array]:
    """Each feature has a mean and a deviation of its own."""
    return {"x": rng.randn(N, D) * rng.uniform(0.5, 2, D) + rng.randn(D)}


def check_batch_norm(unit: Unit) -> None:
    """An `eps` of the usual size would not show where it stands."""
    contracts.module(
        unit,
        build=lambda Module, N, D, **settings: Module(D, **settings),
        inputs=features,
        has_modes=True,
        cases=[{"N": 7, "D": 5, "eps": 0.3, "momentum": 0.2}, {"N": 4, "D": 9, "eps": 0.1, "momentum": 0.35}],
        vary={"N": [2, 5], "eps": [DEFAULT], "momentum": [DEFAULT, 0.0, 1.0]},
        unusual=IN_FLOAT32,
    )


def block_case(in_channels: int, out_channels: int, stride: int, N: int = 3, width: int = 7) -> Case:
    return {
        "N": N,
        "height": 6,
        "width": width,
        "in_channels": in_channels,
        "out_channels": out_channels,
        "stride": stride,
    }


def images(rng: Rng, N: int, height: int, width: int, in_channels: int, **_settings: int) -> dict[str, Array]:
    return {"x": rng.randn(N, in_channels, height, width)}


def check_block(unit: Unit) -> None:
    """Its ordinary cases keep the shape, or change both its channels and its size."""
    one_change: Tuning = {
        "title": "The shortcut follows a change of channels alone, or of size alone.",
        "cases": [block_case(2, 5, 1), block_case(4, 4, 3)],
    }
    contracts.module(
        unit,
        build=lambda Module, in_channels, out_channels, stride, **_sizes: Module(in_channels, out_channels, stride),
        inputs=images,
        has_modes=True,
        optional_biases=True,
        cases=[block_case(4, 4, 1), block_case(2, 5, 2)],
        vary={"height": [1, 7], "width": [], "in_channels": [1], "out_channels": [3], "stride": [2]},
        unusual=IN_FLOAT32,
        checks={"one_change": one_change, "initial": None, "saved": None, "no_graph": None, "eval_mode": 1},
    )


def sequences(rng: Rng, N: int, T: int, width: int, heads: int, **_settings: Any) -> dict[str, Array]:
    assert width % heads == 0
    return {"x": rng.randn(N, T, width)}


def check_attention(unit: Unit) -> None:
    cases: list[Case] = [{"N": 3, "T": 5, "width": 8, "heads": 2}, {"N": 2, "T": 7, "width": 12, "heads": 4}]
    causal: Tuning = {
        "title": "With `causal`, no position sees those after it.",
        "cases": [case | {"causal": True} for case in cases],
        "weight": 2,
    }
    contracts.module(
        unit,
        build=lambda Module, N, T, width, heads, **options: Module(width, heads, **options),
        inputs=sequences,
        cases=cases,
        vary={"T": [1, 3, 8, 40], "width": [2], "heads": [1, 8], "causal": [True]},
        unusual=IN_FLOAT32,
        checks={"causal": causal},
    )
