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
from grader.course.course import LoadedAssignment
from grader.course.solution import fingerprint
from grader.errors import NeedsTorchError
from grader.rubric import Rubric
from grader.running.answer_key import AnswerKey
from grader.running.cache import Cache, FolderCache, open_cache
from grader.running.inputs import InputSource
from grader.running.reference import REFERENCE_LIMITS, Reference
from grader.running.runner import Conditions
from grader.sandbox.confinement.selftest import open_sandbox
from grader.sandbox.launchers import Launcher, Nowhere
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
    is_for_impostors: bool = False
    """The instructor's own tests are skipped, and no variant is run to name a mistake."""

    @cached_property
    def hidden(self) -> frozenset[Check]:
        """They run in a child of their own, and `redact` withholds their details."""
        return self.loaded.hidden_checks(self.rubric)

    def checks_of(self, unit: Unit) -> tuple[Check, ...]:
        return tuple(check for check in unit.checks if self.rubric.runs(check) and not self._skips(check))

    def _skips(self, check: Check) -> bool:
        return (self.skips_hidden and check in self.hidden) or (self.is_for_impostors and check.is_an_own_test)

    @cached_property
    def starter_names(self) -> frozenset[str]:
        statements = (each for source in self.starter.values() for each in source.statements())
        return frozenset(name for statement in statements for name in statement.binds)

    @cached_property
    def starter(self) -> Mapping[str, Source]:
        """What stands in for the files that a hand-in lacks."""
        lent = {path: text for path, text in self.loaded.solution.items() if path in self.loaded.assignment.lends}
        return as_starter(self.loaded.starter | lent)

    @property
    def conditions(self) -> Conditions:
        """For the student's runners."""

        def reference_seconds(check: Check) -> float:
            return sum(outcome.seconds for outcome in self.key.answer(check))

        limits = self.rubric.sandbox_limits
        return Conditions(self.launcher, self.key.inputs, limits, self.tensors, self.hidden, reference_seconds)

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
            name: metadata.version(name) for name in libraries if find_spec(name)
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
    cache = cache_for(loaded, rubric.seed)
    unreadable = [*loaded.course.private, *loaded.folders.values(), *private, *([cache.folder.parent] if cache else [])]
    with (
        open_sandbox(unreadable, preload_for(loaded, rubric), trust=trust, disposable=disposable) as launcher,
        contextlib.closing(open_key(loaded, launcher, rubric.seed, cache)) as key,
    ):
        yield Context(loaded, rubric, key, launcher, Translator(language or rubric.language, loaded.catalogues))


@contextlib.contextmanager
def open_for_reports(loaded: LoadedAssignment, rubric: Rubric, language: Language | None) -> Iterator[Context]:
    """For when code runs elsewhere. This machine then needs neither a sandbox nor PyTorch."""
    loaded = loaded.under(rubric)
    with Nowhere() as launcher:
        key = open_key(loaded, launcher, rubric.seed)
        yield Context(loaded, rubric, key, launcher, Translator(language or rubric.language, loaded.catalogues))


def cache_for(loaded: LoadedAssignment, seed: str | None) -> FolderCache | None:
    return open_cache(loaded.id, loaded.stamp, sorted(loaded.left_out), seed)


def open_key(loaded: LoadedAssignment, launcher: Launcher, seed: str | None, cache: Cache | None = None) -> AnswerKey:
    """With no seed, a hash of the reference is used, which is the same on every marker's machine."""
    inputs, cache = InputSource(seed or fingerprint(loaded.solution), loaded.datasets), cache or Cache()
    conditions = Conditions(launcher, inputs, REFERENCE_LIMITS, loaded.assignment.tensors)
    folders = [loaded.course.root / "reference" / each.id for each in loaded.lineage]
    reference = Reference(loaded.assignment, loaded.solution, folders, conditions, cache, loaded.data)
    return AnswerKey(inputs, loaded.variants, cache, reference)


def preload_for(loaded: LoadedAssignment, rubric: Rubric) -> list[str]:
    """What the fork server imports once, for all its children. A child cannot read the engine's files."""
    libraries = loaded.libraries(rubric)
    require_torch(libraries, loaded.id)
    return ["grader.contracts", *libraries]


def require_torch(libraries: Iterable[str], who: str) -> None:
    if "torch" in libraries and find_spec("torch") is None:
        raise NeedsTorchError(f"{who} needs PyTorch. Install it with: pip install torch")
