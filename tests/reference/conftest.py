import importlib
import sys

import pytest

from grader.course.course import BUNDLED, Course


@pytest.fixture
def reference(monkeypatch):
    """`reference("tp1", "utils.loss")` imports a module as a student's project would."""
    before = set(sys.modules)

    def load(assignment, module):
        for loaded in Course(BUNDLED).load(assignment).lineage:
            monkeypatch.syspath_prepend(BUNDLED / "reference" / loaded.id)
        return importlib.import_module(module)

    yield load
    projects = {path.stem for path in BUNDLED.glob("reference/*/*")}
    for name in set(sys.modules) - before:
        if name.partition(".")[0] in projects:
            del sys.modules[name]
