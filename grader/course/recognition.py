"""Tells from a hand-in's files which assignment it is for."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from grader.course.course import Course, LoadedAssignment
from grader.course.rubric import Rubric
from grader.course.yamlfile import YamlFile
from grader.errors import AuthoringError, GraderError
from grader.submission.files import Files
from grader.submission.search import Search
from grader.submission.tree import Tree

CLEAR_LEAD = 2


def choose_rubric(
    course: Course, assignment: str | None, path: Path | None, samples: Iterable[Files] = ()
) -> tuple[LoadedAssignment, Rubric]:
    """The rubric named, or else the own rubric of the assignment that is named or recognised."""
    rubric = course.rubric(path or (course.rubric_path(assignment) if assignment else _by_majority(course, samples)))
    loaded = course.load(rubric.assignment)
    if assignment and course.load(assignment) is not loaded:
        raise GraderError(f"The rubric is for {loaded.id}, not {assignment}.")
    return loaded, rubric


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
    shares = {name: _share_found(course, course.load(name), tree) for name in course.ids}
    likely = [name for name, share in shares.items() if share and share * CLEAR_LEAD > max(shares.values())]
    if len(likely) == 1:
        return _edition(course, likely[0], files)
    problem = f"could be for {' or '.join(likely)}" if likely else f"match none of {', '.join(course.ids)}"
    raise GraderError(f"These files {problem}. Name the assignment with --assignment (TP= with make).")


def _edition(course: Course, name: str, files: Files) -> Path:
    """Work for a torch assignment that never mentions torch is for its numpy edition, if it has one."""
    numpy_edition = course.rubric_path(name).with_stem(f"{name}-numpy")
    uses_torch = any(b"torch" in source.content for source in files.code.values())
    return numpy_edition if numpy_edition.exists() and not uses_torch else course.rubric_path(name)


def _share_found(course: Course, loaded: LoadedAssignment, tree: Tree) -> float:
    """Only the rubric that is chosen is validated, which takes reading all its variants."""
    aliases = YamlFile(course.rubric_path(loaded.id)).parse(Rubric).aliases
    search = Search(tree, aliases, loaded.foreign)
    targets = [unit.target for unit in loaded.assignment.units.values() if unit.target]
    found = [any(not each.rank.foreign for each in search.candidates(target)) for target in targets]
    return sum(found) / max(len(found), 1)
