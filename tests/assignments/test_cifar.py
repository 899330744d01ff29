"""A rubric may name a folder of CIFAR-10. These are small made-up ones, in which each class has its own colour."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch

from grader.contracts import load_checkpoint
from grader.course.course import BUNDLED
from grader.errors import GraderError
from grader.grading.context import open_context
from grader.submission import files as files_module
from grader.submission.files import read_files
from tests.support import checks, edited, grader, run, share, write

BATCHES = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
COLOURS = np.array([[red, green, 255 - red] for red in (0, 64, 128, 192, 255) for green in (0, 255)])


def made_up(folder, is_binary=False):
    folder.mkdir(parents=True)
    for name in BATCHES:
        labels = np.arange(20) % 10
        pixels = COLOURS[labels].repeat(1024, axis=1).astype(np.uint8)
        if is_binary:
            np.column_stack([labels, pixels]).astype(np.uint8).tofile(folder / f"{name}.bin")
        else:
            (folder / name).write_bytes(pickle.dumps({b"data": pixels, b"labels": labels.tolist()}, 2))


def rubric_with(course, name, folder):
    text = (BUNDLED / f"rubrics/{name}.yaml").read_text("utf-8") + "data: {cifar10: cifar}\n"
    return course.rubric(write(folder, {"mine.yaml": text}) / "mine.yaml")


def test_both_official_formats_read_alike(course, tmp_path):
    made_up(tmp_path / "a/cifar-10-batches-py")
    made_up(tmp_path / "b", is_binary=True)
    read = course.load("tp1").assignment.datasets["cifar10"].read

    pickled, binary = read(tmp_path / "a"), read(tmp_path / "b")

    assert pickled.training.pixels.shape == (100, 3, 32, 32)
    assert pickled.test.pixels[3, :, 5, 7].tolist() == COLOURS[3].tolist()
    assert all(map(np.array_equal, [*pickled.training, *pickled.test], [*binary.training, *binary.test]))


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "no `data_batch_1`"), (b"\x80\x02}", "not a whole batch"), (pickle.dumps(Path()), "it asks for pathlib")],
)
def test_a_wrong_folder_is_refused_before_any_grading(course, tmp_path, content, words):
    write(tmp_path, {"cifar/readme": "", **({"cifar/data_batch_1": content} if content else {})})
    with (
        pytest.raises(GraderError, match=words),
        open_context(course.load("tp1"), rubric_with(course, "tp1", tmp_path)),
    ):
        pass


def test_gradescope_refuses_a_rubric_with_a_folder(course, tmp_path):
    rubric_with(course, "tp1", tmp_path)
    ran = grader("gradescope", "tp1", "--rubric", tmp_path / "mine.yaml", "--out", tmp_path / "a.zip")
    assert "Gradescope will not have" in ran.stderr


@pytest.mark.slow
def test_training_moves_from_the_digits_to_the_folder(course, tmp_path):
    made_up(tmp_path / "cifar")
    with open_context(course.load("tp1"), rubric_with(course, "tp1", tmp_path)) as context:
        right = run(context, context.loaded.solution, "linear_classifier")
        blind = edited(
            "(X @ self.W).argmax", "(0 * X @ self.W).argmax", "model/LinearClassifier.py", context.loaded.solution
        )
        wrong = run(context, blind, "linear_classifier")

    assert share(right) == 1
    assert [name for name in checks(right) if name.endswith(("cifar", "digits"))] == [
        "linear_classifier.softmax_cifar",
        "linear_classifier.hinge_cifar",
    ]
    assert "at least 37 % is needed" in checks(wrong)["linear_classifier.softmax_cifar"].message


NEAREST_COLOUR = """
import torch
class YourNet(torch.nn.Module):
    def __init__(self, num_classes):
        super().__init__()
        self.head = torch.nn.Linear(3, num_classes)
    def forward(self, x):
        return self.head(x.mean((2, 3)))
"""


def saved(value):
    stream = io.BytesIO()
    torch.save(value, stream)
    return stream.getvalue()


class Printing:
    def __reduce__(self):
        return print, ("the checkpoint ran code",)


@pytest.mark.slow
def test_a_checkpoint_is_scored_on_the_test_images_and_never_run(course, tmp_path):
    made_up(tmp_path / "cifar")
    colours = torch.tensor(COLOURS / 127.5 - 1).float()
    weights = {"head.weight": 2 * colours, "head.bias": -(colours**2).sum(dim=1)}
    hand_ins = {
        "plain": saved(weights),
        "wrapped": saved({"epoch": 3, "state_dict": {f"module.{name}": each for name, each in weights.items()}}),
        "untrained": saved({name: 0 * each for name, each in weights.items()}),
        "code": saved(Printing()),
    }
    with open_context(course.load("tp2"), rubric_with(course, "tp2-2023", tmp_path)) as context:
        check = context.loaded.assignment.checks["yournet.checkpoint"]
        object.__setattr__(check, "after", ())  # this network has no blocks
        try:
            results = {
                k: run(context, {"net.py": NEAREST_COLOUR, "YourNet.pt": v}, "yournet") for k, v in hand_ins.items()
            }
        finally:
            object.__setattr__(check, "after", [check.unit])

    verdicts = {name: checks(result)[check.name] for name, result in results.items()}
    assert [each.status for each in verdicts.values()] == ["passed", "passed", "failed", "failed"]
    assert "10.00 %" in verdicts["untrained"].message
    assert "ran code" not in results["code"].units[0].output


def test_a_checkpoint_beyond_the_limit_on_data_is_still_read(tmp_path, monkeypatch):
    monkeypatch.setattr(files_module, "MAX_DATA_BYTES", 10)
    monkeypatch.setattr(files_module, "MAX_WEIGHTS_BYTES", 30)
    files = read_files(write(tmp_path, {"a.py": "", "net.pt": "x" * 20, "huge.pth": "x" * 40}))

    assert files.ending_in((".pt", ".pth")) == {"net.pt": b"x" * 20, "huge.pth": None}
    assert "net.pt" not in files.contents


@pytest.mark.parametrize(
    "stored",
    [
        lambda weights: {f"_orig_mod.{name}": each for name, each in weights.items()},
        lambda weights: {"accuracy": np.mean([0.5]), "curve": np.arange(3), "state_dict": weights},
        lambda weights: {"optimizer": {"lr": 0.1}, "best": {"model_state": weights}},
    ],
    ids=["compiled", "with numpy's numbers", "under any key"],
)
def test_the_usual_forms_of_checkpoint_are_read(stored):
    trained, new = torch.nn.Linear(2, 3), torch.nn.Linear(2, 3)

    assert load_checkpoint(new, saved(stored(trained.state_dict())))
    assert torch.equal(new.weight, trained.weight)
    assert not load_checkpoint(torch.nn.Linear(3, 3), saved(stored(trained.state_dict())))
