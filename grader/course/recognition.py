"""Tells from a hand-in's files which assignment it is for."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from grader.course.course import Course, LoadedAssignment
from grader.course.yamlfile import YamlFile
from grader.errors import AuthoringError, GraderError
from grader.rubric import Rubric
from grader.submission.files import Files
from grader.submission.search import Candidate, Search, Target
from grader.submission.tree import Tree

CLEAR_LEAD = 2
TELLING_SHARE = 0.25
LONG_NAME = 14
"""A name of this many characters is unlikely to be in another project by chance."""


def choose_rubric(
    course: Course, assignment: str | None, path: Path | None, samples: Iterable[Files] = ()
) -> tuple[LoadedAssignment, Rubric]:
    """The rubric named, or else the own rubric of the assignment that is named or recognised."""
    rubric = course.rubric(find_rubric(course, assignment, path, samples))
    loaded = course.load(rubric.assignment)
    if assignment and course.load(assignment) is not loaded:
        raise GraderError(f"The rubric is for {loaded.id}, not {assignment}.")
    return loaded, rubric


def find_rubric(course: Course, assignment: str | None, path: Path | None, samples: Iterable[Files]) -> Path:
    return path or (course.rubric_path(assignment) if assignment else _by_majority(course, samples))


def _by_majority(course: Course, samples: Iterable[Files]) -> Path:
    votes: Counter[Path] = Counter()
    failure = GraderError("No hand-in holds any code.")
    for files in samples:
        try:
            votes[recognise(course, files)] += 1
        except AuthoringError:
            raise
        except GraderError as error:
            failure = error
    if not votes:
        raise failure
    (path, count), *_others = votes.most_common()
    if count * 2 <= votes.total():
        names = " and ".join(path.stem for path in votes)
        raise GraderError(f"The hand-ins are for {names}. Name the assignment with --assignment (TP= with make).")
    return path


def recognise(course: Course, files: Files) -> Path:
    """The rubric of the assignment that these files are for."""
    tree = Tree(files)
    evidence = {name: _evidence(course, course.load(name), tree) for name in course.ids}
    shares = {name: each.share for name, each in evidence.items() if each.is_telling}
    likely = [name for name, share in shares.items() if share * CLEAR_LEAD > max(shares.values())]
    if len(likely) == 1:
        return _edition(course, likely[0], files, evidence[likely[0]].units)
    problem = f"could be for {' or '.join(likely)}" if likely else f"match none of {', '.join(course.ids)}"
    raise GraderError(
        f"These files {problem}, so they were not graded. Name the assignment with --assignment (TP= with make)."
    )


def _edition(course: Course, name: str, files: Files, found: frozenset[str]) -> Path:
    """Work that never mentions torch is for the numpy edition, and a part on its own for an `automatic` rubric."""
    numpy_edition = course.rubric_path(name).with_stem(f"{name}-numpy")
    uses_torch = any(b"torch" in source.searchable for source in files.code.values())
    if numpy_edition.exists() and not uses_torch:
        return numpy_edition
    smaller = (path for path, each in course.rubrics_of(name).items() if each.automatic and found <= each.units.keys())
    return next(smaller, course.rubric_path(name))


@dataclass(frozen=True)
class _Signs:
    units: frozenset[str]
    """Those that have a definition of the right kind."""
    share: float
    is_telling: bool
    """A few common names, such as `Tanh` and `MSE`, are in any project."""


def _evidence(course: Course, loaded: LoadedAssignment, tree: Tree) -> _Signs:
    """Only the rubric that is chosen is validated, which takes reading all its variants."""
    aliases = YamlFile(course.rubric_path(loaded.id)).parse(Rubric).aliases
    search = Search(tree, aliases, loaded.foreign)
    targets = {unit.id: unit.target for unit in loaded.assignment.units.values() if unit.target and not unit.part}
    found: dict[str, Candidate] = {}
    for name, target in targets.items():
        candidates = [each for each in search.candidates(target) if not each.rank.foreign]
        if fitting := [each for each in candidates if _is_of_the_same_kind(each, tree, loaded, target)]:
            found[name] = fitting[0]
    share = len(found) / max(len(targets), 1)
    is_distinctive = any(not each.rank.misnamed or len(each.symbol.name) >= LONG_NAME for each in found.values())
    return _Signs(frozenset(found), share, is_distinctive or share >= TELLING_SHARE)


def _is_of_the_same_kind(candidate: Candidate, tree: Tree, loaded: LoadedAssignment, target: Target) -> bool:
    """An autograd `Function` is not an `nn.Module`, and neither is a class that torch knows nothing of."""
    theirs = tree.own[candidate.symbol.path].searchable.decode(errors="replace")
    ours = "\n".join(text for path, text in loaded.solution.items() if target.file in (None, path))
    return _torch_base(theirs, candidate.symbol.name) == _torch_base(ours, target.name)


def _torch_base(text: str, name: str) -> str | None:
    declared = re.search(rf"class +{re.escape(name)} *\( *([\w.]+)", text)
    *package, base = declared[1].split(".") if declared else [""]
    is_torchs = bool({"torch", "nn", "autograd"} & {*package}) or re.search(
        rf"from +torch\S* +import[^\n]*\b{base}\b", text
    )
    return base if base in ("Function", "Module") and is_torchs else None
