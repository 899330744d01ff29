"""TP2's free-form networks are judged by what they do."""

import pytest

from grader.course.course import BUNDLED
from grader.grading.context import preload_for
from tests.support import checks, diagnoses, edited, notebook, run, statuses

pytestmark = pytest.mark.slow

BLOCKS, NET, BUILDER, PORT = "layers/CNNBlocks.py", "model/YourNet.py", "tp2_cnn.py", "tp2_cnn_pytorch.py"
ALL = ("residual_block", "dense_block", "bottleneck_block", "yournet")
# Other names and signatures, nested blocks, functional calls, a branch that starts at zero, and a layer to spare.
OTHER = """
import torch, torch.nn as nn, torch.nn.functional as F
class ResBlock(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner
        nn.init.zeros_(inner[-1].weight)
    def forward(self, x):
        return F.relu(x + self.inner(x))
class DenseBlock(nn.Module):
    def __init__(self, n, layers, growth):
        super().__init__()
        self.w = nn.ParameterList(torch.randn(growth, n + i * growth, 3, 3) / 9 for i in range(layers))
        self.norm = nn.BatchNorm2d(n + layers * growth)
    def forward(self, x):
        for w in self.w:
            x = torch.cat((F.conv2d(x, w, padding=1), x), 1)
        return F.max_pool2d(F.relu(self.norm(x)), 2)
class BottleNeck(nn.Sequential):
    def __init__(self, n):
        super().__init__(nn.Conv2d(n, 2, 1), nn.ReLU(), nn.Conv2d(2, 2, 3, padding=1), nn.Conv2d(2, n, 1))
class IFT725Net(nn.Module):
    def __init__(self, num_classes, init_weights=True):
        super().__init__()
        self.a, self.b, self.spare = DenseBlock(3, 2, 4), ResBlock(BottleNeck(11)), nn.Linear(2, 2)
        self.head = nn.Sequential(nn.Linear(11 * 16 * 16, {width}), nn.Linear({width}, num_classes))
    def forward(self, x):
        return self.head(self.b.forward(self.a(x)).flatten(1))
"""


@pytest.fixture(scope="module")
def context(context_for):
    return context_for("tp2-2023")


def changed(context, path, old, new):
    return edited(old, new, path, context.loaded.solution)


def faults(result):
    return {name: check.diagnosis for name, check in checks(result).items() if check.status in ("failed", "error")}


def test_the_numpy_rubric_needs_neither_torch_nor_the_networks_files(course):
    rubric = course.rubric(BUNDLED / "rubrics/tp2.yaml")
    loaded = course.load("tp2").under(rubric)

    assert "torch" not in preload_for(loaded, rubric)
    assert not any("torch" in text for text in loaded.solution.values())


def test_blocks_are_found_inside_the_network(context):
    assert statuses(run(context, {"net.py": OTHER.format(width=8)}, *ALL)) == {"passed"}


def test_a_billion_weights_meet_the_memory_limit_and_spare_the_blocks(context):
    result = run(context, {"net.py": OTHER.format(width=400_000)}, *ALL)

    assert [unit.score for unit in result.units] == [0.5, 0.5, 0.5, 0]
    assert "weights do not fit in the 2048 MB" in checks(result)["yournet.scores"].message


def test_blocks_that_no_network_uses_are_built_on_their_own(context):
    result = run(context, {BLOCKS: context.loaded.solution[BLOCKS]}, *ALL)
    assert [unit.score for unit in result.units] == [0.5, 0.5, 0.5, 0]


def test_a_block_that_cannot_be_built_is_held(context):
    result = run(context, {"net.py": OTHER.partition("class IFT")[0]}, "residual_block")
    assert statuses(result) == {"pending"}


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        (BLOCKS, "self.shortcut(x) + ", "", {"residual_block.skip": "no-skip"}),
        (BLOCKS, "(narrow, narrow)", "(narrow, narrow, 1)", {"bottleneck_block.kernels": "no-sandwich"}),
        (BLOCKS, "in_channels // downsample", "in_channels", {"bottleneck_block.narrowing": "not-narrowed"}),
        (
            BLOCKS,
            "([x, self.first(x)]",
            "([self.first(x), self.first(x)]",
            {"dense_block.concatenation": "input-not-kept"},
        ),
        (NET, "BottleneckBlock(96, downsample=3),", "", {"yournet.blocks": None}),
        (NET, "SimpleCNNBlock(96, 128)", "SimpleCNNBlock(95, 128)", {"yournet.scores": None}),
        (NET, "self.features(x))", "self.features(x).detach())", {"yournet.trainable": "no-gradient"}),
    ],
)
def test_a_fault_is_charged_once(context, path, old, new, expected):
    assert faults(run(context, changed(context, path, old, new), *ALL)) == expected


def test_the_port_is_compared_with_the_network_in_its_own_notebook(context):
    solution = context.loaded.solution
    pasted, port = (solution[path].replace("0.2", "0.4") for path in (BUILDER, PORT))
    files = {path: text for path, text in solution.items() if path not in (BUILDER, PORT)}
    files |= {"tp2_cnn.ipynb": notebook(solution[BUILDER]), "tp2_cnn_pytorch.ipynb": notebook(pasted, port)}
    assert statuses(run(context, files, "cnn_builder", "torch_port")) == {"passed"}


def test_torchs_default_stride_is_named(context):
    files = changed(context, BUILDER, "pooling_size=2, stride=2", "pooling_size=2")
    files = edited("channels * 4 * 4", "channels * 29 * 29", BUILDER, files)
    assert faults(run(context, files, "torch_port")) == {"torch_port.pooling": "pooling-stride"}


def test_dropping_whole_channels_is_named(context):
    files = changed(context, BUILDER, "        channels = f", "        model.add(Dropout(0.1))\n        channels = f")
    files = edited("        channels = f", "        stack.append(nn.Dropout2d(0.1))\n        channels = f", PORT, files)
    assert diagnoses(run(context, files, "torch_port")) == {"channel-dropout"}


def test_the_numpy_network_owes_nothing_to_tp1(context):
    files = context.loaded.starter | {BUILDER: context.loaded.solution[BUILDER]}
    assert statuses(run(context, files, "cnn_builder")) == {"passed"}


def test_a_network_that_lacks_a_kind_of_layer_loses_one_check(context):
    files = changed(context, BUILDER, "model.add(Dropout(drop_rate=0.2))", "pass")
    assert faults(run(context, files, "cnn_builder")) == {"cnn_builder.other_layers": None}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("nn.Linear(11 * 16 * 16, 8)", "nn.LazyLinear(8)", set()),
        ("num_classes))\n", "num_classes)); nn.init.zeros_(self.head[1].weight)\n", set()),
        ("flatten(1))", "flatten(1)).sigmoid()", {"yournet.logits"}),
        ("flatten(1))", "flatten(1)).tanh()", {"yournet.logits"}),
    ],
)
def test_a_networks_head_is_judged_by_what_it_can_give(context, old, new, expected):
    files = edited(old, new, "net.py", {"net.py": OTHER.format(width=8)})
    assert set(faults(run(context, files, "yournet"))) - {"yournet.learns"} == expected
