"""A course: any folder with `assignments/`, `reference/` and `rubrics/`."""

import contextlib
import hashlib
import importlib
import importlib.util
import os
import sys
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle

from grader.checks.declare import Assignment, Check, Part
from grader.checks.mistakes import Variant
from grader.course.solution import read_data, read_solution, read_starter
from grader.course.validation import validate
from grader.course.variants import read_variants
from grader.course.yamlfile import YamlFile, suggestion
from grader.errors import COURSE_FOLDERS, AuthoringError, GraderError, blame
from grader.packaging import PACKAGE
from grader.rubric import Rubric
from grader.submission.listing import is_debris

Content = TypeVar("Content", str, bytes)
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent


def is_course(folder: Path) -> bool:
    return all((folder / name).is_dir() for name in COURSE_FOLDERS)


def find_course(folder: Path | None = None) -> "Course":
    """The one named, or else the current folder if it is a course, or else the bundled one."""
    if folder is not None and not is_course(folder):
        raise GraderError(f"{folder} is not a course: it needs the folders {', '.join(COURSE_FOLDERS)}.")
    return Course(folder or (Path.cwd() if is_course(Path.cwd()) else BUNDLED))


class Course:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._loaded: dict[str, LoadedAssignment] = {}
        # Under a name of its own, so that two courses never share a module, and probes travel by value.
        self._package = ModuleType(f"course_{uuid.uuid4().hex}")
        self._package.__path__ = [str(self.root)]
        sys.modules[self._package.__name__] = self._package
        cloudpickle.register_pickle_by_value(self._package)

    @property
    def ids(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("assignments/*/checks.py"))

    @property
    def private(self) -> list[Path]:
        """What student code must not read."""
        return [root / name for root in (self.root, BUNDLED) for name in (*COURSE_FOLDERS, ".git")]

    def with_short_paths(self, message: str) -> str:
        """From the course's root, so that they hold for the author when this is a worker's copy."""
        return message.replace(f"{self.root}{os.sep}", "")

    def load(self, assignment_id: str) -> "LoadedAssignment":
        name = next((known for known in self.ids if known.lower() == assignment_id.lower()), None)
        if name is None:
            raise GraderError(f"There is no assignment `{assignment_id}`. {suggestion(assignment_id, self.ids)}")
        if name not in self._loaded:
            self._loaded[name] = self._import(name)
        return self._loaded[name]

    def rubric_path(self, assignment_id: str) -> Path:
        return self.root / "rubrics" / f"{self.load(assignment_id).id}.yaml"

    def rubrics_of(self, assignment_id: str) -> dict[Path, Rubric]:
        """Those in `rubrics/` that can be read. One that cannot is refused when it is asked for."""
        found = {}
        for path in sorted(self.root.glob("rubrics/*.yaml")):
            with contextlib.suppress(AuthoringError):
                if assignment_id.lower().encode() in path.read_bytes().lower():
                    found[path] = YamlFile(path).parse(Rubric)
        return {path: rubric for path, rubric in found.items() if rubric.assignment == assignment_id.lower()}

    def rubric(self, path: Path) -> Rubric:
        file = YamlFile(path)
        rubric = file.parse(Rubric)
        if rubric.assignment not in map(str.lower, self.ids):
            raise file.unknown(("assignment",), "assignment", rubric.assignment, self.ids)
        loaded = self.load(rubric.assignment)
        validate(rubric, file, loaded.assignment, loaded.causes)
        data = {name: str(path.parent / Path(folder).expanduser()) for name, folder in rubric.data.items()}
        return rubric.model_copy(update={"hidden": [*rubric.hidden, *loaded.secret_checks], "data": data})

    def _import(self, name: str) -> "LoadedAssignment":
        package = f"{self._package.__name__}.assignments.{name}"
        hidden = self.root / "reference" / f"{name}.hidden.py"
        try:
            module = importlib.import_module(f"{package}.checks")
            assignment = getattr(module, "assignment", None)
            if not isinstance(assignment, Assignment):
                raise AuthoringError(f"{module.__file__}: define `assignment = Assignment(title)` in this file.")
            public = set(assignment.checks)
            if hidden.exists() and (spec := importlib.util.spec_from_file_location(f"{package}.hidden", hidden)):
                sys.modules[spec.name] = importlib.util.module_from_spec(spec)
                spec.loader.exec_module(sys.modules[spec.name])  # type: ignore[union-attr]
        except GraderError:
            raise
        except Exception as error:
            raise AuthoringError(blame(error, self.root)) from error
        return LoadedAssignment(
            self, name, assignment, tuple(check for check in assignment.checks if check not in public)
        )


@dataclass(frozen=True)
class LoadedAssignment:
    """Everything that a course holds for one assignment."""

    course: Course
    id: str
    assignment: Assignment
    secret_checks: tuple[str, ...]
    """Checks that are declared beside the reference, and so are always hidden."""
    left_out: frozenset[str] = frozenset()
    """The reference's files for the parts that are not graded."""
    folders: Mapping[str, Path] = field(default_factory=dict)
    """Where each data set is."""

    def under(self, rubric: Rubric) -> "LoadedAssignment":
        parts = {unit.part for unit in self.assignment.units.values() if unit.part}
        left_out = frozenset(name for part in parts - self.parts_in(rubric) for name in part.files)
        folders = {name: Path(folder).resolve() for name, folder in rubric.data.items()}
        is_the_same = (left_out, folders) == (self.left_out, self.folders)
        return self if is_the_same else replace(self, left_out=left_out, folders=folders)

    def parts_in(self, rubric: Rubric) -> set[Part]:
        return {part for name in rubric.units if (part := self.assignment.units[name].part)}

    def libraries(self, rubric: Rubric) -> list[str]:
        """What the probes of the graded units need, beside numpy."""
        needed = [library for name in rubric.units for library in self.assignment.units[name].libraries]
        return list(dict.fromkeys(["torch", *needed] if self.assignment.tensors else needed))

    @cached_property
    def datasets(self) -> dict[str, Any]:
        read = {}
        for name, folder in self.folders.items():
            try:
                read[name] = self.assignment.datasets[name].read(folder)
            except (ValueError, OSError) as error:
                raise GraderError(f"The rubric's `data.{name}`, {folder}, cannot be used: {error}") from error
        return read

    @property
    def folder(self) -> Path:
        return self.course.root / "assignments" / self.id

    @property
    def lineage(self) -> list["LoadedAssignment"]:
        """The assignments that it builds on, then itself."""
        base = self.assignment.extends
        return [*(self.course.load(base).lineage if base else []), self]

    @property
    def catalogues(self) -> list[Path]:
        """The folders that may hold translations."""
        return [self.folder.parent, *(loaded.folder for loaded in self.lineage)]

    @cached_property
    def solution(self) -> dict[str, str]:
        return self._inherited(read_solution)

    @cached_property
    def starter(self) -> dict[str, str]:
        return self._inherited(read_starter)

    @cached_property
    def data(self) -> dict[str, bytes]:
        """The other files of the reference. Students get them, and so does a hand-in that lacks one."""
        return self._inherited(read_data)

    def _inherited(self, read: Callable[[Path], dict[str, Content]]) -> dict[str, Content]:
        folders = (self.course.root / "reference" / loaded.id for loaded in self.lineage)
        return {path: each for folder in folders for path, each in read(folder).items() if path not in self.left_out}

    @property
    def variants_path(self) -> Path:
        return self.course.root / "reference" / f"{self.id}.variants.yaml"

    @cached_property
    def variants(self) -> list[Variant]:
        return read_variants(self.variants_path, self.assignment)

    @property
    def causes(self) -> set[str]:
        """The ids of its variants, and of what its contracts' judges name."""
        stock = {name for unit in self.assignment.units.values() for name in unit.hints}
        return stock | {variant.id for variant in self.variants}

    def hidden_checks(self, rubric: Rubric) -> frozenset[Check]:
        checks = self.assignment.checks.values()
        hidden = {name.lower() for name in rubric.hidden}
        return frozenset(check for check in checks if check.name.lower() in hidden or check.unit.id in hidden)

    @property
    def public_files(self) -> list[Path]:
        """What `assignments/` holds for it: what all share, its own, and that of those it extends."""
        shared = self.folder.parent
        tops = [path for path in shared.iterdir() if path.name not in self.course.ids]
        return _files_in([*tops, *(each.folder for each in self.lineage)], shared)

    @property
    def private_files(self) -> list[Path]:
        """What `reference/` holds for it."""
        reference = self.course.root / "reference"
        tops = [path for each in self.lineage for path in (reference / each.id, *reference.glob(f"{each.id}.*"))]
        return _files_in(tops, reference)

    @cached_property
    def stamp(self) -> str:
        """It changes with any file that a verdict depends on. A data set is too large to read for this."""
        paths = (path for path in self.public_files + self.private_files if path.suffix != ".md")
        own = [
            (path.relative_to(self.course.root).as_posix(), hashlib.sha256(path.read_bytes()).digest())
            for path in paths
        ]
        files = sorted(path for folder in self.folders.values() for path in folder.rglob("*") if path.is_file())
        data = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return hashlib.sha256(repr((own, data)).encode()).hexdigest()[:24]

    @cached_property
    def later(self) -> list["LoadedAssignment"]:
        """The assignments that extend it."""
        later = []
        for name in self.course.ids:
            with contextlib.suppress(AuthoringError):  # another assignment's fault is not this one's
                other = self.course.load(name)
                if self.id in (each.id for each in other.lineage[:-1]):
                    later.append(other)
        return later

    @cached_property
    def foreign(self) -> tuple[str, ...]:
        """The files by which a project for a later assignment can be told from one for this."""
        ours = {unit.target.file for unit in self.assignment.units.values() if unit.target}
        targets = (unit.target for other in self.later for unit in other.assignment.units.values())
        return tuple(sorted({t.file for t in targets if t and t.file and t.file not in ours}))


def _files_in(tops: list[Path], root: Path) -> list[Path]:
    paths = sorted(path for top in tops for path in (top, *top.rglob("*")))
    return [path for path in paths if path.is_file() and not is_debris(path.relative_to(root).as_posix())]
