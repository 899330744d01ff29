"""Everything that grading needs, apart from the hand-in."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from platform import python_version

from grader import __version__
from grader.checks.declare import Check, Unit
from grader.checks.variants import Variant
from grader.course.course import LoadedAssignment
from grader.course.rubric import Rubric
from grader.errors import NeedsTorchError
from grader.grading.answer_key import AnswerKey, LiveAnswerKey
from grader.grading.key_store import open_store
from grader.grading.supplied import Supplied
from grader.sandbox.launchers import Launcher
from grader.sandbox.selftest import open_sandbox
from grader.submission.source import Source
from grader.submission.tree import as_starter
from grader.text import Language, Translator


@dataclass(frozen=True)
class Context:
    loaded: LoadedAssignment
    rubric: Rubric
    key: AnswerKey
    launcher: Launcher
    translate: Translator
    skips_hidden: bool = False
    """A handout has only the names of the hidden checks."""

    @cached_property
    def hidden(self) -> frozenset[Check]:
        """They run in a child of their own, and `redact` withholds their details."""
        return self.loaded.hidden_checks(self.rubric)

    def checks_of(self, unit: Unit) -> tuple[Check, ...]:
        return tuple(
            check
            for check in unit.checks
            if self.rubric.runs(check) and not (self.skips_hidden and check in self.hidden)
        )

    def rounds(self, unit: Unit) -> tuple[list[Check], list[Check]]:
        """The checks on what a unit returns, then those on how it gets there."""
        checks = self.checks_of(unit)
        on_method = [check for check in checks if check.type.is_about_method]
        return [check for check in checks if check not in on_method], on_method

    @cached_property
    def starter_names(self) -> frozenset[str]:
        statements = (each for source in self.starter.values() for each in source.statements())
        return frozenset(name for statement in statements for name in statement.binds)

    @cached_property
    def starter(self) -> Mapping[str, Source]:
        return as_starter(self.loaded.starter)

    @cached_property
    def supplied(self) -> Supplied:
        return Supplied(self.starter)

    def conventions_of(self, unit: Unit) -> list[Variant]:
        return [each for each in self.key.variants if each.unit == unit.id and each.id in self.rubric.accept]

    @property
    def units(self) -> list[Unit]:
        return [unit for unit in self.loaded.assignment.units.values() if unit.id in self.rubric.units]

    @property
    def tensors(self) -> bool:
        return self.rubric.arrays == "torch" if self.rubric.arrays else self.loaded.assignment.tensors

    @cached_property
    def versions(self) -> dict[str, str]:
        libraries = ("numpy", "torch") if self.tensors or any(unit.is_live for unit in self.units) else ("numpy",)
        return {"grader": __version__, "Python": python_version()} | {
            name: metadata.version(name) for name in libraries
        }


@contextlib.contextmanager
def open_context(
    loaded: LoadedAssignment,
    rubric: Rubric,
    *,
    language: Language | None = None,
    trust: bool = False,
    private: Iterable[Path] = (),
    disposable: bool = False,
) -> Iterator[Context]:
    """`private` lists what student code must not read, besides the course: submissions, results, the rubric."""
    loaded = loaded.under(rubric)
    _ = loaded.datasets  # a wrong folder is refused before any work, and forked workers share what is read
    store = None if disposable else open_store(loaded, rubric.seed)
    with (
        open_sandbox(
            [*loaded.course.private, *loaded.folders.values(), *private, *([store.root] if store else [])],
            preload_for(loaded, rubric),
            trust=trust,
            disposable=disposable,
        ) as launcher,
        contextlib.closing(LiveAnswerKey(loaded, launcher, rubric.seed, store)) as key,
    ):
        yield Context(loaded, rubric, key, launcher, Translator(language or rubric.language, loaded.catalogues))


def preload_for(loaded: LoadedAssignment, rubric: Rubric) -> list[str]:
    """What the fork server imports once, for all its children. A child cannot read the engine's files."""
    libraries = loaded.libraries(rubric)
    if "torch" in libraries and find_spec("torch") is None:
        raise NeedsTorchError(f"{loaded.id} needs PyTorch with this rubric. Install it with: pip install torch")
    return ["grader.contracts.impostor", *libraries]
