"""The line at fault: proved by an edit that mends the check, or else the only one that the walk back has left."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from grader.checks.causes import MarkedLines
from grader.checks.declare import Check
from grader.checks.verdicts import Verdict
from grader.explain import Cause, Failures, Mistake, Precision, Size, Stage, joint_explainer
from grader.explain.lines.repairing import Repairer
from grader.explain.lines.search import Repair
from grader.explain.lines.tracing import Trace
from grader.repair.edits import Site
from grader.repair.kinds import EditKind
from grader.repair.replacement import replacement
from grader.results import Location
from grader.submission.tree import Tree
from grader.text import _, joined

BY_EDIT = {kind: Mistake(*kind.value, Precision.CODE) for kind in EditKind}
STEP_MISSING = Mistake(
    "step-missing", _("The code is right as far as it goes, but a step is missing here."), Precision.CODE
)
EITHER_LINE = _("Only one of the marked lines needs to change, and the results do not show which.")


@joint_explainer(Stage.CODE, 10, [*BY_EDIT.values(), STEP_MISSING])
def lines(failures: Failures) -> Iterator[Cause]:
    if not (first := next(iter(failures), None)):
        return
    tree, repairer = first.harness.definition.tree, Repairer(failures)
    repairer.run()
    yield from repairer.behind_a_crash
    known = failures.explanations
    traced = {check: _traced(trace, tree, known[check].verdict) for check, trace in repairer.traces.items()}
    suspects = [known[check].verdict.evidence.location for check in repairer.unmended]
    suspects += [place.location for place in traced.values() if place]
    mended: dict[Repair, list[Check]] = defaultdict(list)
    for check, repair in repairer.repairs.items():
        mended[repair].append(check)
    for repair, checks in mended.items():
        cause = _repaired(repair, checks, tree, suspects)
        only_stops = cause.size is Size.ONE_EDIT and repairer.only_stops(checks[0])
        yield replace(cause, alters=repairer.altered[repair], only_stops=only_stops)
        still_failing = [each for each in repairer.crashing_like(checks[0]) if each not in repairer.repairs]
        yield Cause(still_failing, place=cause.place and replace(cause.place, replacement=""))
    for check, place in traced.items():
        is_unfinished = place and place.location and repairer.traces[check].is_unfinished and not known[check].mistake
        unmended = [each for each in repairer.crashing_like(check) if each not in repairer.repairs]
        yield Cause(unmended, STEP_MISSING if is_unfinished else None, place=place)
    yield Cause(list(repairer.outlasting()), outlasts_the_edits=True)
    yield Cause(repairer.judged_again, instead=repairer.judged_again)


def _repaired(repair: Repair, checks: list[Check], tree: Tree, suspects: Sequence[Location | None]) -> Cause:
    """The mended line is left out if it took two edits, or if a check that is not mended still points at it."""
    (function, edit), *later = repair.edits
    first, *others = (
        _located(tree, each.shown.origin if each.shown else edited.origin, node)
        for edited, each in repair.edits
        for node in ([each.site] if each.moves_a_statement or each.shown else each.changes)
    )
    assert first is not None
    if repair.counterpart:
        others.append(tree.locate(repair.counterpart.function.origin, repair.counterpart.line))
    others += [_located(tree, rival.origin, each.site) for rival, each in repair.equals]
    words = joined(filter(None, [edit.words, EITHER_LINE])) if repair.equals else edit.words
    is_whole_fix = not later and all(each.label != first.label for each in suspects if each)
    elsewhere = tuple(each for each in others if each and each.label != first.label)
    place = MarkedLines(first, elsewhere, words, replacement(function, edit) if is_whole_fix else "")
    return Cause(checks, BY_EDIT[edit.kind], Size.TWO_EDITS if later else Size.ONE_EDIT, place)


def _located(tree: Tree, origin: str, node: ast.AST) -> Location | None:
    assert isinstance(node, ast.expr | ast.stmt)
    is_within_a_line = isinstance(node, ast.expr) and node.lineno == node.end_lineno
    return tree.locate(origin, node.lineno, (node.col_offset, node.end_col_offset or 0) if is_within_a_line else None)


def _traced(trace: Trace, tree: Tree, verdict: Verdict) -> MarkedLines | None:
    """A line is marked only if no other can be at fault. Otherwise it says how far the code is right."""
    culprit = trace.culprit
    location = tree.locate(culprit.function.origin, culprit.line) if culprit else None
    findings: list[str] = []
    if trace.last_right and (right := tree.locate(*trace.last_right[0])):
        findings.append(_("`{name}` is right, as line {line} leaves it.", name=trace.last_right[1], line=right.line))
    if culprit and trace.is_about_shapes:
        findings += _shapes_in(culprit)
    elif location and not verdict.problem:
        findings.append(_("The mistake is on line {line}, or a step is missing beside it.", line=location.line))
    elif findings:
        findings.append(_("The mistake comes after that."))
    is_the_exceptions_own = verdict.problem is not None and not trace.is_about_shapes
    return None if is_the_exceptions_own else MarkedLines(location, (), joined(findings))


def _shapes_in(site: Site) -> list[str]:
    values = ((node, site.surveyed.of(node)) for node in site.expressions if isinstance(node, ast.Name | ast.Attribute))
    shapes = dict.fromkeys(f"`{ast.unparse(node)}` {value.shape}" for node, value in values if value and value.is_array)
    return [_("The shapes on line {line} are: {shapes}.", line=site.line, shapes=", ".join(shapes))] if shapes else []
