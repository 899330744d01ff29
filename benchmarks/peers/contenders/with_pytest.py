"""One pytest process for each student, with no plugins, no cache and no tracebacks."""

from xml.etree import ElementTree

from benchmarks.peers.contenders.base import Contender
from benchmarks.peers.task import files
from benchmarks.peers.task.submissions import as_files

SETTINGS = """\
[pytest]
addopts = --quiet --tb=no --disable-plugin-autoload -p no:cacheprovider
junit_family = xunit1
"""
SOME_FAILED = 1


class Pytest(Contender):
    name = "pytest"
    requirements = ("pytest",)  # constraints.txt pins it

    def prepare(self) -> None:
        tests = {"pytest.ini": SETTINGS, "test_softmax.py": files.read("pytest_tests.py.txt")}
        files.write(self.folder / "tests", tests | files.peer_support(self.library))
        files.write(self.folder, as_files(self.submissions))

    def grade(self) -> None:
        command = ("-m", "pytest", self.folder / "tests" / "test_softmax.py", "--junitxml=results.xml")
        for each in self.submissions:
            self.environment.run(self.folder / "class" / each.student, *command, accept=(0, SOME_FAILED))

    def scores(self) -> dict[str, float]:
        return {
            path.parent.name: sum(map(_earned, ElementTree.parse(path).iter("testcase")))
            for path in self.folder.glob("class/*/results.xml")
        }


def _earned(case: ElementTree.Element) -> float:
    has_passed = not any(child.tag in ("failure", "error", "skipped") for child in case)
    return sum(float(points.attrib["value"]) for points in case.iter("property")) if has_passed else 0
