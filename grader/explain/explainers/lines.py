"""The line at fault: proved by an edit that mends the check, or else narrowed down by tracing."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from grader.checks.causes import MarkedLines
from grader.checks.declare import Check
from grader.explain import Cause, Failures, Mistake, Precision, Size, Stage, joint_explainer
from grader.explain.lines.repairing import Repairer
from grader.explain.lines.search import Repair
from grader.explain.lines.tracing import Trace
from grader.repair.kinds import EditKind
from grader.repair.replacement import replacement
from grader.results import Location
from grader.submission.tree import Tree
from grader.text import _

MOST_SUSPECTS = 4
BY_EDIT = {kind: Mistake(*kind.value, Precision.CODE) for kind in EditKind}
STEP_MISSING = Mistake(
    "step-missing", _("The code is right as far as it goes, but a step is missing here."), Precision.CODE
)


@joint_explainer(Stage.CODE, 10, [*BY_EDIT.values(), STEP_MISSING])
def lines(failures: Failures) -> Iterator[Cause]:
    if not (first := next(iter(failures), None)):
        return
    tree, known, repairer = first.harness.definition.tree, failures.explanations, Repairer(failures)
    repairer.run()
    suspects: list[Location | None] = [known[check].verdict.evidence.location for check in repairer.unmended]
    for check, trace in repairer.traces.items():
        if not known[check].verdict.problem and (place := _traced(trace, tree)):
            suspects += [place.location, *place.other_lines]
            is_unfinished = trace.is_unfinished and known[check].mistake is None
            yield Cause([check], STEP_MISSING if is_unfinished else None, place=place)
    mended: dict[Repair, list[Check]] = defaultdict(list)
    for check, repair in repairer.repairs.items():
        mended[repair].append(check)
    yield from (_repaired(repair, checks, tree, suspects) for repair, checks in mended.items())
    yield Cause(repairer.judged_again, instead=repairer.judged_again)


def _repaired(repair: Repair, checks: list[Check], tree: Tree, suspects: Sequence[Location | None]) -> Cause:
    """The mended line is left out if it took two edits, or if a check that is not mended still points at it."""
    (function, edit), *later = repair.edits
    first, *others = (
        _located(tree, edited.origin, node)
        for edited, each in repair.edits
        for node in ([each.site] if each.moves_a_statement else each.changes)
    )
    assert first is not None
    is_whole_fix = not later and all(each.label != first.label for each in suspects if each)
    elsewhere = tuple(each for each in others if each and each.label != first.label)
    place = MarkedLines(first, elsewhere, edit.words, replacement(function, edit) if is_whole_fix else "")
    return Cause(checks, BY_EDIT[edit.kind], Size.TWO_EDITS if later else Size.ONE_EDIT, place)


def _located(tree: Tree, origin: str, node: ast.AST) -> Location | None:
    assert isinstance(node, ast.expr | ast.stmt)
    is_within_a_line = isinstance(node, ast.expr) and node.lineno == node.end_lineno
    return tree.locate(origin, node.lineno, (node.col_offset, node.end_col_offset or 0) if is_within_a_line else None)


def _traced(trace: Trace, tree: Tree) -> MarkedLines | None:
    """There is a `location` only if one line remains. A wrong line is worse than none."""
    places = sorted({(site.function.origin, site.line) for site in trace.suspects})
    marked = tuple(filter(None, (tree.locate(*place) for place in places)))
    if not 0 < len(marked) <= (1 if trace.is_misshapen else MOST_SUSPECTS):
        return None
    finding = _("The mistake is on this line, or a step is missing beside it.")
    if len(marked) > 1:
        finding = _("The mistake is on one of these lines, or a step is missing among them.")
    if trace.last_right:
        site, name = trace.last_right
        so_far = _("`{name}` is right after line {line}, up to a factor or a transposition.", name=name, line=site.line)
        finding = _("{so_far} {finding}", so_far=so_far, finding=finding)
    return MarkedLines(marked[0], (), finding) if len(marked) == 1 else MarkedLines(None, marked, finding)
