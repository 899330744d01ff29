"""Everything that grading needs, apart from the submission."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from platform import python_version

from grader import __version__
from grader.checks.declare import Unit
from grader.course.course import Material
from grader.course.rubric import Rubric
from grader.errors import GraderError
from grader.grading.key import Key, LiveKey
from grader.sandbox.launchers import Launcher
from grader.sandbox.selftest import open_sandbox
from grader.submission.source import Source
from grader.submission.tree import as_starter
from grader.text import Language, Translator


@dataclass(frozen=True)
class Exam:
    material: Material
    rubric: Rubric
    key: Key
    launcher: Launcher
    translate: Translator

    @cached_property
    def starter(self) -> Mapping[str, Source]:
        return as_starter(self.material.starter)

    @property
    def units(self) -> list[Unit]:
        return [unit for unit in self.material.assignment.units.values() if unit.id in self.rubric.units]

    @property
    def tensors(self) -> bool:
        return self.rubric.arrays == "torch" if self.rubric.arrays else self.material.assignment.tensors

    @cached_property
    def versions(self) -> dict[str, str]:
        libraries = ("numpy", "torch") if self.tensors else ("numpy",)
        return {"grader": __version__, "Python": python_version()} | {
            name: metadata.version(name) for name in libraries
        }


@contextlib.contextmanager
def open_exam(
    material: Material,
    rubric: Rubric,
    *,
    language: Language | None = None,
    trust: bool = False,
    private: Iterable[Path] = (),
    disposable: bool = False,
) -> Iterator[Exam]:
    """`private` lists what student code must not read, besides the course: submissions, results, the rubric."""
    with (
        open_sandbox(
            [*material.course.private, *private], preload_for(material), trust=trust, disposable=disposable
        ) as launcher,
        contextlib.closing(LiveKey(material, launcher, rubric.seed)) as key,
    ):
        yield Exam(material, rubric, key, launcher, Translator(language or rubric.language, material.catalogues))


def preload_for(material: Material) -> list[str]:
    """What the fork server imports once, for all its children."""
    if material.assignment.tensors and find_spec("torch") is None:
        raise GraderError(f"{material.id} needs PyTorch. Install it with: pip install torch")
    return ["grader.checks", *(["torch"] if material.assignment.tensors else [])]
