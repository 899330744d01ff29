"""Failures whose cause may be the grader's, or its machine's. They are held for the instructor, and never charged."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from grader.checks.verdicts import Verdict
from grader.results import Evidence, Flag, located
from grader.sandbox.replies import Problem
from grader.submission.tree import Tree
from grader.text import _

REASONS = {
    "gpu": _("This code needs a GPU, and there is none where it was graded."),
    "process": _("This code needs to start or share work with another process, which grading does not allow."),
    "network": _("This code needs the network, which grading does not allow."),
    "newer-syntax": _("This code is written for a newer Python than the one that graded it."),
    "overrun": _("This code relies on a top-level statement that did not finish in the time allowed."),
}


def doubt_about(problem: Problem, tree: Tree) -> Verdict | None:
    """A verdict that waits, with the reason and the place in the student's files."""
    reason = _reason(problem, tree)
    if reason is None:
        return None
    location = tree.locate(*problem.place)
    flag = Flag("doubt", located(reason, location))
    if problem.hold_reason == "library":
        flag = replace(flag, reason="library", name=problem.subject.partition(".")[0])
    return Verdict("pending", flag.detail, evidence=Evidence(location=location), problem=problem, flag=flag)


def _reason(problem: Problem, tree: Tree) -> str | None:
    name = problem.subject
    match problem.hold_reason:
        case "library" if problem.type == "ImportError":
            return _("The version of `{library}` that is installed here lacks what this code imports.", library=name)
        case "library":
            return _(
                "This code imports `{library}`, which is neither in the hand-in nor installed where it was graded.",
                library=name,
            )
        case "toy" if not name:
            return _("This code fails only with the grader's stand-in for a model: `{error}`", error=problem.message)
        case "toy" if _could_be_real(name, tree):
            return _("This code uses `{name}`, which the grader's stand-in does not offer.", name=name)
        case None if file := _file_at_fault(problem, tree):
            return _(
                "This code did not find `{file}`, which may be in the hand-in but too large, hidden or elsewhere.",
                file=file,
            )
    return REASONS.get(problem.hold_reason or "")


def _could_be_real(attribute: str, tree: Tree) -> bool:
    """Whether the hand-in defines or assigns this name anywhere. If not, it is a typo, and no toy is to blame."""
    name = re.escape(attribute.encode())
    given = re.compile(rb"def +%s\b|\b%s\b[\w ,.]*(:[^=\n]+)?=[^=]" % (name, name))
    return attribute.startswith("__") or any(given.search(source.searchable) for source in tree.sources.values())


def _file_at_fault(problem: Problem, tree: Tree) -> str | None:
    """The file that the code did not find, if the hand-in has or writes one of that name, or it is hidden."""
    if problem.type not in ("FileNotFoundError", "OSError"):
        return None
    words = set(re.split(r"""[/\\'"]| not found""", problem.message.casefold()))
    if hidden := sorted(word for word in words if re.fullmatch(r"\.\w[\w.-]*", word)):
        return hidden[0]  # a name that starts with a dot is never copied
    for path in (*tree.files.uncopied, *tree.files.data, *tree.files.folders, *tree.own):
        if PurePosixPath(path).name.casefold() in words:
            return path
    return next(
        (word for word in sorted(words) if re.fullmatch(r"[\w-]+\.\w+", word) and _is_written(word, tree)), None
    )


def _is_written(name: str, tree: Tree) -> bool:
    """Whether some code of the hand-in saves a file of this name, and so may have to be run first."""
    file = rb"""%s\\?['"]""" % re.escape(name.encode())
    saving = re.compile(rb"""%s *, *(mode *= *)?\\?['"][wax]|(save|dump|write|to_)\w*\([^\n]*%s""" % (file, file), re.I)
    return any(saving.search(source.searchable) for source in tree.own.values())
