"""Training on real digits: the split, and the judge that holds the test labels."""

from functools import cache
from pathlib import Path

import numpy as np

from grader.checks import Array, Chart, Findings, Rng, Series, Trial, _, holds

CLASSES = 10
PIXELS = 14 * 14


@cache
def load_digits() -> tuple[Array, Array]:
    with np.load(Path(__file__).with_name("data") / "digits.npz") as file:
        return file["images"], file["labels"].astype(int)


def split(rng: Rng, train: int = 1000, test: int = 500) -> tuple[dict[str, Array], dict[str, Array]]:
    """The probe gets `images`, `labels` and `test_images`. The test labels stay outside the sandbox."""
    images, labels = load_digits()
    order = rng.permutation(len(images))
    ours, theirs = order[:train], order[train : train + test]
    given = {"images": images[ours], "labels": labels[ours], "test_images": images[theirs]}
    return given, {"labels": labels[theirs]}


def as_rows(images: Array) -> Array:
    """One row of roughly centred pixels for each image."""
    return images.reshape(len(images), -1) / 255 - 0.13


def learning_curves(trial: Trial) -> Chart:
    """The observation `losses`, beside the reference's."""
    ours, theirs = trial.seen.get("losses", ""), trial.expected["losses"]
    series = [Series(_("Reference"), tuple(range(theirs.size)), tuple(theirs.ravel()), "reference")]
    if not isinstance(ours, str):
        series.insert(0, Series(_("Yours"), tuple(range(ours.size)), tuple(ours.ravel())))
    return Chart(_("Learning curve"), _("step"), _("loss"), tuple(series))


def accurate(trial: Trial, labels: Array | None = None) -> Findings:
    """The observation `predictions` is right for at least the check's threshold of the labels."""
    yield learning_curves(trial)
    labels = trial.withheld["labels"] if labels is None else labels
    accuracy = np.mean(trial["predictions"] == labels)
    message = _(
        "The accuracy is {accuracy} %, and at least {needed} % is needed. The reference reaches {reference} %.",
        accuracy=f"{100 * accuracy:.0f}",
        needed=f"{100 * trial.threshold:g}",
        reference=f"{100 * np.mean(trial.expected['predictions'] == labels):.0f}",
    )
    yield holds(accuracy >= trial.threshold, message)
