"""CIFAR-10 (Krizhevsky, 2009), from the instructor's own folder, in either of its official formats."""

import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grader.checks import Array, Dataset, Findings, Rng, Trial

from .digits import accurate

IMAGE = (3, 32, 32)
PIXELS = 3 * 32 * 32
TRAINING_FILES = [f"data_batch_{number}" for number in range(1, 6)]
LUCK = 0.02
"""How far below the reference's accuracy another sampler, or another start, may end."""


class Images(NamedTuple):
    pixels: Array
    labels: Array


class Cifar(NamedTuple):
    training: Images
    test: Images


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_numpys = module.partition(".")[0] == "numpy" and name in ("_reconstruct", "_frombuffer", "ndarray", "dtype")
        if not (is_numpys or (module, name) == ("_codecs", "encode")):
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return super().find_class(module.replace("numpy.core", _NUMPY_CORE), name)


_NUMPY_CORE = "numpy._core" if np.lib.NumpyVersion(np.__version__) >= "2.0.0" else "numpy.core"


def read(folder: Path) -> Cifar:
    """The folder that the archive unpacks to, or the one that it was unpacked in."""
    places = [folder, folder / "cifar-10-batches-py", folder / "cifar-10-batches-bin"]
    for first in (place / f"data_batch_1{ending}" for place in places for ending in ("", ".bin")):
        if first.is_file():
            batches = [_batch(first.with_stem(name)) for name in TRAINING_FILES]
            training = Images(*map(np.concatenate, zip(*batches, strict=True)))
            return Cifar(training, _batch(first.with_stem("test_batch")))
    raise ValueError("it holds no `data_batch_1`. Unpack cifar-10-python.tar.gz or cifar-10-binary.tar.gz there.")


def _batch(path: Path) -> Images:
    try:
        if path.suffix == ".bin":
            records = np.fromfile(path, np.uint8).reshape(-1, 1 + PIXELS)
            pixels, labels = records[:, 1:], records[:, 0]
        else:
            with path.open("rb") as file:
                batch = _ArraysOnly(file, encoding="latin1").load()
            entries = {name.decode() if isinstance(name, bytes) else name: value for name, value in batch.items()}
            pixels, labels = entries["data"], entries["labels"]
        images = Images(np.reshape(pixels, (len(labels), *IMAGE)), np.asarray(labels, int))
        if not 0 <= images.labels.min() <= images.labels.max() < 10:
            raise ValueError("its labels do not run from 0 to 9")
    except (ValueError, KeyError, AttributeError, EOFError, pickle.UnpicklingError) as error:
        raise ValueError(f"{path.name} is not a whole batch of CIFAR-10 ({error}).") from error
    return images


CIFAR = Dataset("cifar10", read)


def cifar_split(rng: Rng, cifar: Cifar, train: int) -> tuple[dict[str, Array], dict[str, Array]]:
    """As `digits.split`. All the test images are used, in an order that does not give their labels away."""
    ours, theirs = rng.permutation(len(cifar.training.labels))[:train], rng.permutation(len(cifar.test.labels))
    given = {"images": cifar.training.pixels[ours], "labels": cifar.training.labels[ours]}
    return given | {"test_images": cifar.test.pixels[theirs]}, {"labels": cifar.test.labels[theirs]}


def centred(images: Array) -> Array:
    """From -1 to 1."""
    return images / np.float32(127.5) - 1


def on_target(trial: Trial) -> Findings:
    """The rubric's target, but never one that the reference itself misses on this data."""
    reference = np.mean(trial.expected["predictions"] == trial.withheld["labels"])
    yield from accurate(replace(trial, threshold=min(trial.threshold, round(reference - LUCK, 2))))
