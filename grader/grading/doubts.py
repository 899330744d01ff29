"""Failures whose cause may be the grader's, or its machine's. They are held for the instructor, and never charged."""

import re
from pathlib import PurePosixPath

from grader.grading.problems import located
from grader.results import Flag
from grader.sandbox.replies import Problem
from grader.submission.tree import Tree
from grader.text import _


def doubt_about(problem: Problem, tree: Tree) -> Flag | None:
    """The reason, with the place in the student's files."""
    if not (reason := _reason(problem, tree)):
        return None
    message = located(reason, tree.locate(problem.origin, problem.line))
    return Flag("library" if problem.obstacle == "library" else "doubt", message)


def _reason(problem: Problem, tree: Tree) -> str | None:
    match problem.obstacle:
        case "library" if problem.type == "ImportError":
            return _(
                "The version of `{library}` that is installed here lacks what this code imports.",
                library=problem.subject,
            )
        case "library":
            return _(
                "This code imports `{library}`, which is neither in the hand-in nor installed where it was graded.",
                library=problem.subject,
            )
        case "gpu":
            return _("This code needs a GPU, and there is none where it was graded.")
        case "process":
            return _("This code needs to start or share work with another process, which grading does not allow.")
        case "network":
            return _("This code needs the network, which grading does not allow.")
        case "newer-syntax":
            return _("This code is written for a newer Python than the one that graded it.")
        case "overrun":
            return _("This code relies on a top-level statement that did not finish in the time allowed.")
        case "toy" if not problem.subject:
            return _("This code fails only with the grader's stand-in for a model: `{error}`", error=problem.message)
        case "toy" if _could_be_real(problem.subject, tree):
            return _("This code uses `{name}`, which the grader's stand-in does not offer.", name=problem.subject)
    if file := _file_at_fault(problem, tree):
        return _(
            "This code did not find `{file}`, which may be in the hand-in but too large, hidden or elsewhere.",
            file=file,
        )
    return None


def _could_be_real(attribute: str, tree: Tree) -> bool:
    """Whether what a toy stands for may have this attribute. Otherwise it is misspelt, and nothing has it."""
    name = re.escape(attribute.encode())
    given = re.compile(rb"def +%s\b|\b%s\b[\w ,.]*(:[^=\n]+)?=[^=]" % (name, name))
    return attribute.startswith("__") or any(given.search(source.content) for source in tree.sources.values())


def _file_at_fault(problem: Problem, tree: Tree) -> str | None:
    """A file that the code looks for, which was not copied, or lies where it would from another current folder."""
    if problem.type not in ("FileNotFoundError", "OSError"):
        return None
    words = set(re.split(r"""[/\\'"]| not found""", problem.message.casefold()))
    if hidden := sorted(word for word in words if re.fullmatch(r"\.\w[\w.-]*", word)):
        return hidden[0]  # a name that starts with a dot is never copied
    for path in (*tree.files.uncopied, *tree.files.data, *tree.files.folders, *tree.own):
        if PurePosixPath(path).name.casefold() in words:
            return path
    return None
