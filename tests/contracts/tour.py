"""The manual's examples of contracts, as an assignment."""

import re
from pathlib import Path

from tests.support import ROOT, write

SECTION = (ROOT / "docs/contracts.md").read_text("utf-8").partition("## Losses,")[2].partition("## More")[0]
FENCES = re.findall(r"```python\n(.*?)```", SECTION, re.DOTALL)
EXAMPLES = "\n".join(FENCES)
NET = Path(__file__).with_name("net.py.txt").read_text("utf-8")
HEAD = """\
from grader import contracts
from grader.checks import Assignment

assignment = Assignment("A tour", tensors={tensors})
unit = assignment.unit
"""


def net(tensors=False):
    return NET.replace("import numpy as xp", "import torch as xp") if tensors else NET


def write_course(root, checks, tensors=False, variants="", accept=""):
    units = ", ".join(f"{name}: 1" for name in re.findall(r'\bunit\("(\w+)"', checks))
    files = {
        "assignments/tour/checks.py": HEAD.format(tensors=tensors) + checks,
        "assignments/tour/statement.en.md": "# A tour\n",
        "reference/tour/net.py": net(tensors),
        "rubrics/tour.yaml": f"assignment: tour\nunits: {{{units}}}\naccept: [{accept}]\n",
    }
    return write(root, files | ({"reference/tour.variants.yaml": variants} if variants else {}))
