"""Rules on the engine's own layout, which keep it readable."""

import ast
from collections import Counter

from tests.support import ROOT

MODULES = sorted(ROOT.glob("grader/**/*.py"))


def test_no_two_classes_have_one_name():
    nodes = (node for path in MODULES for node in ast.walk(ast.parse(path.read_bytes())))
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))

    assert [name for name, count in names.items() if count > 1] == []


def test_no_folder_holds_more_than_16_modules():
    sizes = Counter(path.parent for path in MODULES)
    assert [name for name, count in sizes.items() if count > 16] == []
