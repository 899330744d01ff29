"""Runs a hand-in as its author would, with no grader, and prints the value of an expression.

python outside.py HOW ENTRY EXPRESSION, from the project's root.
"""

import importlib
import json
import runpy
import sys
from pathlib import Path

import numpy as np


def namespace_of(how, entry):
    if how == "import":
        return vars(importlib.import_module(entry))
    if how == "script":
        return runpy.run_path(entry, run_name="__main__")
    from IPython.core.interactiveshell import InteractiveShell

    shell, text = InteractiveShell.instance(), Path(entry).read_text("utf-8")
    cells = [{"source": text}] if how == "export" else json.loads(text)["cells"]
    for cell in sorted(cells, key=lambda cell: cell.get("execution_count") or 0):
        shell.run_cell(cell["source"])
    return shell.user_ns


def main(how, entry, expression):
    sys.path[0] = str(Path.cwd())
    rng = np.random.RandomState(0)
    inputs = {"X": rng.randn(5, 4), "W": rng.randn(4, 3), "y": rng.randint(3, size=5), "seed": np.random.seed}
    results = eval(expression, namespace_of(how, entry) | inputs)
    print("\nresult:", [np.round(each, 9).tolist() for each in results])


if __name__ == "__main__":
    main(*sys.argv[1:])
