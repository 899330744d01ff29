"""Writes into a verdict what the search found: the line, and the kind of mistake."""

import ast
import re
from dataclasses import replace

from grader.checks.verdicts import VAGUE_CAUSES, Verdict
from grader.grading.faulty_line.search import Mend
from grader.grading.faulty_line.tracing import Trace
from grader.repair.edits import Proposal
from grader.repair.kinds import SENTENCES
from grader.repair.replacement import replacement
from grader.results import Location
from grader.submission.tree import Tree
from grader.text import _

MOST_SUSPECTS = 4
SHAPE_TROUBLE = re.compile(r"broadcast|not aligned|mismatch|must match|shape|dimension|channels")
OF_A_CRASH = {
    "mismatched-shapes": _(
        "The shapes do not fit here. Print the shape of each operand, and compare with the statement."
    ),
    "misplaced-gradient": _(
        "`backward` must return a gradient for each input of `forward`, in the same order and with the same shape."
    ),
    "index-out-of-range": _(
        "An index goes past the end. Look at the bounds of the loop, and at which axis it walks along."
    ),
    "unknown-name": _(
        "A name, an attribute or a key does not exist here. Look at its spelling, and at where it is set."
    ),
}
ON_THIS_LINE = _("The mistake is on this line, or a step is missing beside it.")
ON_ONE_OF_THESE = _("The mistake is on one of these lines, or a step is missing among them.")
STEP_MISSING = _("The code is right as far as it goes, but a step is missing here.")


def mended(verdict: Verdict, mend: Mend, tree: Tree) -> Verdict:
    (function, edit), *_later = mend.edits
    lines = [_located(tree, each[0].origin, node) for each in mend.edits for node in _sites(each)]
    is_named = verdict.diagnosis is not None and verdict.diagnosis not in VAGUE_CAUSES
    evidence = replace(
        verdict.evidence,
        location=lines[0],
        other_lines=tuple(each for each in lines[1:] if each and lines[0] and each.label != lines[0].label),
        finding=edit.words if edit.words and not is_named else _names_the_output(verdict),
        replacement=replacement(function, edit) if len(mend.edits) == 1 else "",
    )
    if not is_named:
        verdict = verdict.named(edit.kind, SENTENCES[edit.kind])
    return replace(verdict, evidence=evidence, mend=mend, is_a_small_slip=len(mend.edits) == 1)


def _names_the_output(verdict: Verdict) -> str:
    comparison = verdict.evidence.comparison
    is_a_plain_name = comparison is not None and comparison.name.isidentifier()
    return _("`{name}` goes wrong here.", name=comparison.name) if comparison and is_a_plain_name else ""


def _sites(proposal: Proposal) -> list[ast.AST]:
    edit = proposal[1]
    return [edit.site] if edit.moves_a_statement else list(edit.changes)


def _located(tree: Tree, origin: str, node: ast.AST) -> Location | None:
    assert isinstance(node, ast.expr | ast.stmt)
    is_within_a_line = isinstance(node, ast.expr) and node.lineno == node.end_lineno
    return tree.locate(origin, node.lineno, (node.col_offset, node.end_col_offset or 0) if is_within_a_line else None)


def without_replacement(verdict: Verdict) -> Verdict:
    return replace(verdict, evidence=replace(verdict.evidence, replacement=""))


def traced(verdict: Verdict, trace: Trace, tree: Tree) -> Verdict:
    """A line is given only if it is the one that remains. A wrong line is worse than none."""
    if verdict.problem:
        return crashed(verdict)
    places = dict.fromkeys(sorted((site.function.origin, site.line) for site in trace.suspects))
    lines = tuple(filter(None, (tree.locate(*place) for place in places)))
    if not 0 < len(lines) <= (1 if trace.is_misshapen else MOST_SUSPECTS):
        return verdict
    finding = ON_THIS_LINE if len(lines) == 1 else ON_ONE_OF_THESE
    if trace.last_right:
        site, name = trace.last_right
        so_far = _("`{name}` is right after line {line}, up to a factor or a transposition.", name=name, line=site.line)
        finding = _("{so_far} {finding}", so_far=so_far, finding=finding)
    is_unfinished = bool(trace.last_right or trace.gap) and not trace.suspects[0].computes
    if is_unfinished and verdict.diagnosis is None:
        verdict = verdict.named("step-missing", STEP_MISSING)
    location, others = (lines[0], ()) if len(lines) == 1 else (None, lines)
    return replace(verdict, evidence=replace(verdict.evidence, location=location, other_lines=others, finding=finding))


def crashed(verdict: Verdict) -> Verdict:
    """Where no edit helps, the exception still tells the kind of mistake."""
    problem = verdict.problem
    if problem is None or verdict.diagnosis is not None:
        return verdict
    cause = None
    if problem.type == "RuntimeError" and "returned an invalid gradient" in problem.message:
        cause = "misplaced-gradient"
    elif verdict.evidence.location is None:
        return verdict
    elif problem.type == "IndexError":
        cause = "index-out-of-range"
    elif problem.type in ("NameError", "UnboundLocalError", "AttributeError", "KeyError"):
        cause = "unknown-name"
    elif problem.type in ("ValueError", "RuntimeError") and SHAPE_TROUBLE.search(problem.message):
        cause = "mismatched-shapes"
    return verdict.named(cause, OF_A_CRASH[cause]) if cause else verdict
