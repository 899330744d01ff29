"""Checks for dropout. Any correct sampler passes: the judges, in `masks.py`, say how surely."""

from typing import Any

from grader.checks import Array, Rng, Trial, Unit

from .masks import follows_seed, independent, right_rate, right_scale, same_mask, same_scale, unchanged

Shape = tuple[int, ...]

ROWS, IMAGES = (40, 26), (6, 4, 8, 10)
CALLS = 12
# At 0.5, keeping and dropping look the same. No two of the factors that the judges name meet at these rates.
RATES: list[dict[str, Any]] = [{"drop_rate": 0.2}, {"drop_rate": 0.7}]


def draw(rng: Rng, shape: Shape = ROWS) -> Array:
    """Entries of both signs and far from zero, so that a zero in the output is an entry dropped."""
    return rng.uniform(0.5, 2, shape) * rng.choice([-1, 1], shape)


def several_calls(Dropout: Any, rng: Rng, shape: Shape) -> dict[str, Any]:
    layer, X = Dropout(0.5), draw(rng, shape)
    return {"A": [layer.forward(X) for _ in range(CALLS)]}


def both_passes(Dropout: Any, rng: Rng, drop_rate: float, shape: Shape, **options: str) -> dict[str, Any]:
    """After an earlier step of training, whose mask must be forgotten."""
    layer, X, dA = Dropout(drop_rate), draw(rng, shape), draw(rng, shape)
    layer.forward(draw(rng, shape))
    layer.backward(draw(rng, shape))
    return {"X": X, "dA": dA, "A": layer.forward(X, **options), "dX": layer.backward(dA, **options)}


def check_forward(unit: Unit) -> None:
    @unit.judged_by(independent, cases=[{"shape": ROWS}], weight=1.5)
    def independence(Dropout: Any, rng: Rng, shape: Shape) -> dict[str, Any]:
        """Each entry is dropped independently of the others, and of earlier calls."""
        return several_calls(Dropout, rng, shape)

    @unit.judged_by(right_rate, cases=RATES, weight=2.5, after=[independence])
    def rate(Dropout: Any, rng: Rng, drop_rate: float) -> dict[str, Any]:
        """The share of entries dropped is `drop_rate`."""
        X = draw(rng, (250, 200))
        return {"X": X, "A": Dropout(drop_rate).forward(X)}

    @unit.judged_by(right_scale, cases=RATES, kind="value", weight=2.5, after=[rate])
    def scale(Dropout: Any, rng: Rng, drop_rate: float) -> dict[str, Any]:
        """The entries that are kept are scaled up, so that the expected output is the input."""
        X = draw(rng)
        return {"X": X, "A": Dropout(drop_rate).forward(X, mode="train")}

    @unit.judged_by(unchanged, cases=RATES, weight=1.5, after=[scale])
    def test_mode(Dropout: Any, rng: Rng, drop_rate: float) -> dict[str, Any]:
        """In test mode, the output is the input."""
        new, trained, X = Dropout(drop_rate), Dropout(drop_rate), draw(rng)
        return {"in training": trained.forward(X), "A": [layer.forward(X, mode="test") for layer in (new, trained)]}

    @unit.judged_by(follows_seed, after=[independence])
    def seed(Dropout: Any, rng: Rng) -> dict[str, Any]:
        """Equal seeds give equal masks."""
        layer, X, number = Dropout(0.5), draw(rng), int(rng.randint(1, 10**6))
        return {
            "seeded": layer.forward(X, seed=number),
            "unseeded": layer.forward(X),
            "unseeded again": layer.forward(X, seed=None),
            "again": layer.forward(X, seed=number),
            "zero": layer.forward(X, seed=0),
            "other layer": Dropout(0.5).forward(X, seed=number),
            "zero again": layer.forward(X, seed=0),
        }

    @unit.judged_by(independent, cases=[{"shape": IMAGES}], weight=0.5, after=[independence])
    def images(Dropout: Any, rng: Rng, shape: Shape) -> dict[str, Any]:
        """It works on a batch of images too."""
        return several_calls(Dropout, rng, shape)

    @unit.judged_by(Trial.same_as_reference, weight=0.5, after=[rate, scale])
    def zero_rate(Dropout: Any, rng: Rng) -> dict[str, Any]:
        """With `drop_rate = 0`, nothing changes."""
        return {"A": Dropout(0).forward(draw(rng))}


def check_backward(unit: Unit, forward: Unit) -> None:
    cases = [RATES[0] | {"shape": ROWS}, RATES[1] | {"shape": IMAGES}]

    @unit.judged_by(same_mask, cases=cases, kind="gradient", weight=2, after=[forward])
    def mask(Dropout: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """The gradient passes through the entries that the last forward pass kept, and no others."""
        return both_passes(Dropout, rng, **case)

    @unit.judged_by(same_scale, cases=cases, kind="gradient", weight=2, after=[forward])
    def scale(Dropout: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """The gradient is scaled as the entries were."""
        return both_passes(Dropout, rng, **case, mode="train")

    @unit.judged_by(unchanged, cases=RATES, after=[forward])
    def test_mode(Dropout: Any, rng: Rng, drop_rate: float) -> dict[str, Any]:
        """In test mode, the gradient passes unchanged."""
        layer = Dropout(drop_rate)
        earlier = layer.forward(draw(rng))
        layer.forward(draw(rng), mode="test")
        return {"in training": earlier, "dX": layer.backward(draw(rng), mode="test")}
