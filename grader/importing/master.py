"""The files of an assignment that is being imported, and what students get of each.

Only what the named files lead to is taken: the modules that they import, and the data that they name. Anything else
in their folder could be another solution.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from grader.authoring.leaks import is_copied, may_not_be_quoted, squeezed, withheld_code
from grader.course.markers import HIDDEN_TESTS, USUAL, MarkerError, Markers, with_gaps, without_regions
from grader.course.masters.cells import MasterCell, is_code, text_of
from grader.course.masters.notebook import master_cells, student_notebook
from grader.course.solution import named_in
from grader.errors import COURSE_FOLDERS, GraderError
from grader.submission import files as handins
from grader.submission.files import Files
from grader.submission.listing import MB, is_debris
from grader.submission.names import fold
from grader.submission.source import Source
from grader.submission.tree import Tree

MOST_FILES = 20_000
"""That are looked through, for the ones that the master names."""
NO_MARKERS = Markers("(?!)", "(?!)")
SECRET = re.compile(r"hidden|private|secret", re.IGNORECASE)
CODE_IN_PROSE = re.compile(r"(?s)```.*?```|<pre>.*?</pre>")


@dataclass
class Master:
    """Paths are from its root."""

    solved: list[str]
    tests: list[str]
    solution: dict[str, str] = field(default_factory=dict)
    starter: dict[str, str] = field(default_factory=dict)
    """A file that students do not get is empty."""
    data: dict[str, bytes] = field(default_factory=dict)
    cells: dict[str, list[MasterCell]] = field(default_factory=dict)
    lent: list[str] = field(default_factory=list)
    """Modules that the students' code imports, and that have marked solutions of their own."""
    notes: list[str] = field(default_factory=list)

    @cached_property
    def tree(self) -> Tree:
        return Tree(Files.of(self.solution), data=self.data)

    @cached_property
    def students_tree(self) -> Tree:
        return Tree(Files.of({path: text for path, text in self.starter.items() if text}), data=self.data)

    @cached_property
    def right_hand_in(self) -> Tree:
        """The least that a right student has: the solved files and what they import, over the starter."""
        theirs = [*self.solved, *imported_by(self.tree, [self.tree.own[path] for path in self.solved])]
        files = {path: self.solution[path] if path in theirs else text for path, text in self.starter.items()}
        return Tree(Files.of({path: text for path, text in files.items() if text}), data=self.data)

    def is_secret(self, path: str) -> bool:
        return path in self.tests and path not in self.solved and bool(SECRET.search(PurePosixPath(path).name))


def read_master(
    solved: Sequence[Path], tests: Sequence[Path], root: Path, starter: Path | None, markers: Markers = USUAL
) -> Master:
    master = Master([_from(root, each) for each in solved], [_from(root, each) for each in tests])
    present = dict(_files_under(root))
    present |= {name: root / name for name in (*master.solved, *master.tests)}
    modules = {name: path for name, path in present.items() if name.lower().endswith(".py")}
    everything = Tree(Files.of({name: path.read_bytes() for name, path in modules.items()}))
    for name in (*master.solved, *master.tests):
        master.solution[name] = _text_of(present[name])
    for name in imported_by(everything, Files.of(master.solution).code.values()):
        master.solution[name] = _text_of(present[name])
    _require_readable(master)
    _make_the_starter(master, dict(_files_under(starter)) if starter else {}, markers)
    _take_the_data(master, {name: path for name, path in present.items() if not handins.is_code(name)})
    return master


def default_id(first: Path) -> str:
    """From a file's name, or from its folder's where it lies as nbgrader has it, in `source/ASSIGNMENT/`."""
    folder = first.resolve().parent
    words = re.findall(r"[a-z0-9_]+", fold(folder.name if folder.parent.name == "source" else first.stem))
    return "-".join(words if words and words[0][0].isalpha() else ["hw", *words])[:40]


def imported_by(tree: Tree, sources: Iterable[Source]) -> list[str]:
    """The modules that these lead to, with their packages, and with pytest's `conftest.py` beside a test."""
    found: dict[str, None] = {}
    waiting = list(sources)
    while waiting:
        source = waiting.pop()
        imports = [each for statement in source.parsed.statements for each in statement.imports]
        modules = [module for each in imports for module in (each.module, each.name and each.as_submodule) if module]
        paths = [path for module in modules if (path := _meant_by(tree, module, source.path))]
        is_a_test = PurePosixPath(source.path).name.startswith("test")
        for folder in () if source.is_notebook else PurePosixPath(source.path).parents:
            beside = (str(folder / name) for name in ("__init__.py", "conftest.py")[: 1 + is_a_test])
            paths += [path for path in beside if path in tree.own]
        for path in (each for each in paths if each not in found):
            found[path] = None
            waiting.append(tree.own[path])
    return list(found)


def _meant_by(tree: Tree, module: str, importer: str) -> str | None:
    """A file counts only if its path ends in the module's whole name."""
    path, ending = tree.resolve(module, importer, importer), module.strip(".").replace(".", "/")
    return path if path and f"/{path}".endswith((f"/{ending}.py", f"{ending}/__init__.py")) else None


def _from(root: Path, path: Path) -> str:
    if not (path.is_file() and handins.is_code(path.name)):
        raise GraderError(f"{path} is not a notebook or a Python file.")
    if not path.resolve().is_relative_to(root.resolve()):
        raise GraderError(f"{path} is outside {root}. Give --root the folder that holds all the files.")
    return path.resolve().relative_to(root.resolve()).as_posix()


def _files_under(root: Path) -> Iterator[tuple[str, Path]]:
    """Without the folders of a course or of a virtual environment."""
    count = 0
    for folder, folders, names in os.walk(root):
        is_a_course = set(COURSE_FOLDERS) <= set(folders)
        skipped = (*COURSE_FOLDERS, "out") if is_a_course else ()
        is_an_environment = "pyvenv.cfg" in names
        folders[:] = sorted(it for it in folders if not (is_debris(it) or it in skipped or is_an_environment))
        if (count := count + len(names)) > MOST_FILES:
            raise GraderError(f"{root} holds more than {MOST_FILES} files. Put the assignment in a folder of its own.")
        paths = (Path(folder, name) for name in sorted(names) if not is_debris(name))
        yield from ((path.relative_to(root).as_posix(), path) for path in paths if path.is_file())


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig").rstrip("\n") + "\n"
    except UnicodeDecodeError as error:
        raise GraderError(f"{path} is not in UTF-8. Save it again in that encoding.") from error


def _require_readable(master: Master) -> None:
    """A module with a syntax error cannot be what the instructor ran. A notebook may have a cell of scraps."""
    for source in Files.of({path: master.solution[path] for path in master.solved}).code.values():
        for each in () if source.is_notebook else source.parsed.statements:
            if error := each.syntax_error:
                raise GraderError(f"{source.path}:{error.line}: {error.type}: {error.message}")


def _make_the_starter(master: Master, given: dict[str, Path], markers: Markers) -> None:
    """No marked solution goes out, in whichever file it lies. A module that only a solution imports is withheld."""
    for path in master.solution:
        twin = _twin_of(path, given) if path in master.solved else None
        gapped = _with_gaps(master, path, markers if twin is None else NO_MARKERS)
        master.starter[path] = "" if master.is_secret(path) else gapped if twin is None else _text_of(twin)
    shown = Files.of({path: text for path, text in master.starter.items() if text}).code
    needed = imported_by(Tree(Files(shown)), [shown[path] for path in master.solved if path in shown])
    of_the_tests = imported_by(Tree(Files(shown)), [shown[path] for path in master.tests if path in shown])
    for path in (each for each in master.solution if each not in (*master.solved, *master.tests)):
        if path not in (*needed, *of_the_tests):
            master.starter[path] = ""
        elif master.starter[path] != master.solution[path]:
            master.lent += [path] if path in needed else []
            master.notes.append(
                f"{path} has marked solutions, so students get it with gaps, which earn nothing. "
                "Name it as a FILE to grade it, or remove its markers to supply it."
            )
    secrets = [code for it in master.solved for _at, code in withheld_code(it, master.solution[it], master.starter[it])]
    for path in master.cells:
        if master.starter[path] and not (path in master.solved and _twin_of(path, given)):
            _remove_copies(master, path, list(filter(may_not_be_quoted, secrets)))


def _twin_of(path: str, given: dict[str, Path]) -> Path | None:
    """The starter's file whose path ends most like this one."""
    parts = PurePosixPath(path).parts
    for ending in ("/".join(parts[start:]) for start in range(len(parts))):
        if alike := [each for name, each in given.items() if f"/{name}".endswith(f"/{ending}")]:
            return alike[0]
    is_a_pair = len(of_its_type := [it for name, it in given.items() if name.endswith(PurePosixPath(path).suffix)]) == 1
    return of_its_type[0] if is_a_pair and path.endswith(".ipynb") else None


def _with_gaps(master: Master, path: str, markers: Markers) -> str:
    text = master.solution[path]
    if path.lower().endswith(".ipynb"):
        master.cells[path] = master_cells(path, text, markers)
        return student_notebook(text, master.cells[path])
    try:
        shown = without_regions(text, HIDDEN_TESTS)
        gapped = with_gaps(shown, markers, at_the_top="")
    except MarkerError as error:
        raise GraderError(f"{path}:{error.args[0]}: {error.args[1]}") from error
    removed = Counter(shown.split("\n")) - Counter(gapped.split("\n"))
    holds_no_solution = all(line.strip() in ("", "pass") for line in removed)
    return shown if holds_no_solution else gapped


def _remove_copies(master: Master, path: str, secrets: list[str]) -> None:
    """A solution may be quoted in prose, or pasted into a notebook of tests. Such a cell becomes a hidden test."""

    def holds_one(text: str) -> bool:
        return any(is_copied(code, squeezed(text)) for code in secrets)

    cells = master.cells[path]
    for at, cell in enumerate(cells):
        if cell.starter and not is_code(cell.raw):
            cells[at] = replace(
                cell, starter=CODE_IN_PROSE.sub(lambda it: "…" if holds_one(it[0]) else it[0], cell.starter)
            )
        elif cell.starter and path not in master.solved and holds_one(cell.starter):
            cells[at] = replace(cell, starter=None, hidden_lines=frozenset(range(1, text_of(cell.raw).count("\n") + 2)))
        if cells[at] != cell:
            master.starter[path] = student_notebook(master.solution[path], cells)
            master.notes.append(f"{path}, cell {cell.number}: a copy of a solution is left out of the handout.")


def _take_the_data(master: Master, present: dict[str, Path]) -> None:
    homes = {PurePosixPath(path).parent for path in master.solution}
    beside_the_code = {path.name for name, path in present.items() if PurePosixPath(name).parent in homes}
    said, room = "\n".join(master.solution.values()), handins.MAX_DATA_BYTES
    for name in named_in(master.solution, present):
        path = present[name]
        if name not in said and PurePosixPath(name).parent not in homes and path.name in beside_the_code:
            continue  # another folder's copy
        if (size := path.stat().st_size) > room or len(master.data) >= handins.MAX_DATA_FILES:
            master.notes.append(f"{name} is left out: an assignment's data may take {handins.MAX_DATA_BYTES // MB} MB.")
            continue
        master.data[name], room = path.read_bytes(), room - size
