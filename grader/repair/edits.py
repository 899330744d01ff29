"""The edits to try, in the order in which their line is to be believed."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from grader.repair import additions, corrections, declarations, moves, omissions, overflows
from grader.repair.additions import Scope
from grader.repair.functions import Function, is_stored
from grader.repair.instruments import expressions_in
from grader.repair.kinds import Confidence, Edit, EditKind
from grader.repair.survey import Surveyed

MOST_REPEATS, FIRST_FEW, LAST_FEW = 4, 3, 3
MAY_CANCEL = (EditKind.SIGN, EditKind.ORDER, EditKind.EXTRA, EditKind.CONSTANT)
"""The kinds of mistake that an edit on an earlier line may make up for."""


@dataclass(frozen=True, eq=False)
class Site:
    """A statement that ran, or one of the values that it returns or assigns at once."""

    scope: Scope
    statement: ast.stmt
    value: ast.expr | None
    is_a_part: bool = False

    @property
    def surveyed(self) -> Surveyed:
        return self.scope.surveyed

    @property
    def function(self) -> Function:
        return self.surveyed.function

    @property
    def line(self) -> int:
        return self.value.lineno if self.is_a_part and self.value else self.statement.lineno

    @cached_property
    def expressions(self) -> list[ast.expr]:
        if self.is_a_part and self.value:
            return [self.value, *expressions_in(self.value)]
        found = list(expressions_in(self.statement))
        parts = self.value.elts if isinstance(self.value, ast.Tuple) else []
        of_the_parts = {node for part in parts for node in ast.walk(part)}
        return [node for node in found if node not in of_the_parts]

    @cached_property
    def terms(self) -> list[ast.expr]:
        """Its value, the terms of that, and the results that it passes to a call or stores in a dict."""
        found, waiting = [], [self.value] if self.value else []
        while waiting:
            found.append(node := waiting.pop(0))
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
                waiting += [node.left, node.right]
            elif isinstance(node, ast.Call) and self.surveyed.of(node) not in self._numeric:
                waiting += node.args
            elif isinstance(node, ast.Dict):
                waiting += node.values
        return found

    @property
    def results(self) -> list[ast.expr]:
        """What it stores or returns."""
        return list(self.value.values) if isinstance(self.value, ast.Dict) else self.terms[:1]

    def sets(self, variable: ast.AST) -> bool:
        stored = (node for node in ast.walk(self.statement) if is_stored(node))
        return isinstance(variable, ast.Name) and any(getattr(node, "id", None) == variable.id for node in stored)

    @cached_property
    def computes(self) -> bool:
        """Whether it does more than pass a value on, read a shape, or make an empty array."""
        is_an_update = isinstance(self.statement, ast.AugAssign)
        return self.value is not None and (is_an_update or any(map(_is_work, self.expressions)))

    def mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, ast.unparse(node)) for node in self.expressions)

    @property
    def divides(self) -> bool:
        operations = (self.statement, *self.expressions)
        return any(isinstance(getattr(node, "op", None), ast.Div) for node in operations)

    @cached_property
    def _numeric(self) -> set[object]:
        return {value for value in self.surveyed.values.values() if value.is_real and value.axes}


def _is_work(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Name(name)) if name not in ("abs", "sum", "max", "min", "pow", "round"):
            return False  # the student's own helper has sites of its own
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return not name.startswith(("len", "zeros", "empty", "shape", "size", "get", "copy", "range", "arange"))
        case ast.Slice(lower, upper):
            return bool(lower or upper)
    return isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare)


def sites_in(surveyed: Surveyed) -> Iterator[Site]:
    scope = Scope(surveyed)
    for statement in surveyed.statements:
        value = getattr(statement, "value", None)
        yield Site(scope, statement, value)
        if isinstance(value, ast.Tuple):
            yield from (Site(scope, statement, part, is_a_part=True) for part in value.elts)


Proposal = tuple[Function, Edit]
Proposer = Callable[[Site], Iterable[Edit]]


def _corrections(site: Site) -> Iterator[Edit]:
    edits = [corrections.of_an_expression(node, site.surveyed) for node in site.expressions]
    edits += [additions.with_a_keyword(node, site.scope) for node in site.expressions]
    if not site.is_a_part:
        edits.append(corrections.of_a_statement(site.statement, site.surveyed))
    for edit in chain(*edits):
        deletes_it = isinstance(edit.changes.get(site.statement), ast.Pass)
        yield replace(edit, confidence=Confidence.REPLACES if deletes_it else Confidence.CORRECTS)


def _moves(site: Site) -> Iterator[Edit]:
    for edit in () if site.is_a_part else moves.of_a_statement(site.statement, site.surveyed):
        yield replace(edit, confidence=Confidence.CORRECTS)


def _overflows(site: Site) -> Iterator[Edit]:
    for node in site.expressions:
        yield from overflows.shifted(node, site.statement, site.surveyed)


def _in_each(of: Callable[[Site], list[ast.expr]], propose: Callable[[ast.expr, Scope], Iterable[Edit]]) -> Proposer:
    return lambda site: (edit for node in of(site) for edit in propose(node, site.scope))


_other_names = _in_each(lambda site: site.expressions, additions.other_names)
_missing_terms = _in_each(lambda site: site.results, additions.with_a_term)
_factors = _in_each(lambda site: site.terms, additions.rescaled)
_ADDITIONS = (
    _factors,
    _in_each(lambda site: site.results, additions.with_one_more),
    _missing_terms,
    _in_each(lambda site: site.expressions, additions.wrapped),
    _in_each(lambda site: [each for each in site.expressions if each is not site.value], additions.with_one_more),
)


def proposals(likely: Sequence[Site], others: Sequence[Site], is_unfinished: bool) -> Iterator[Proposal]:
    """Edits that undo a mistake come before those that could only make up for one, and likely sites before others.

    Where the result is right as far as it goes, a missing factor or term is tried early.
    """
    surveyed = list({site.function: site.surveyed for site in (*likely, *others)}.values())
    yield from ((each.function, edit) for each in surveyed for edit in omissions.in_a_method(each.function))
    yield from ((each.function, edit) for each in surveyed for edit in omissions.unshared(each.function))
    yield from ((each.function, edit) for each in surveyed for edit in omissions.kept(each))
    yield from _from(sorted((*likely, *others), key=lambda site: site.line), _overflows)
    steps = [site for site in (*likely, *others) if _is_a_step(site)]
    likely, others = ([site for site in each if site not in steps] for each in (likely, others))
    first, rest, handing_over = likely[:FIRST_FEW], likely[FIRST_FEW:], others[:LAST_FEW]
    counters = [site for site in (*likely, *others) if _counts(site, is_likely=site in likely)]
    yield from _undoing(steps, _corrections)
    yield from _from(steps, _moves)
    yield from _in_a_loop(surveyed)
    if not likely:  # all that is there is right, so a term is missing from it
        yield from _from(others[:LAST_FEW], _missing_terms)
    yield from _from(counters, _moves)
    yield from _undoing(first, _corrections, also=rest)
    yield from _from(first, lambda site: declarations.of_named_numbers(site.function, site.expressions))
    yield from _from([site for site in others if site.is_a_part and isinstance(site.value, ast.Name)], _factors)
    for proposer in (_factors, _missing_terms) if is_unfinished else ():
        yield from _from([site for site in reversed(first) if site.statement is first[0].statement], proposer)
    yield from _undoing(first[::-1], _other_names, also=rest)
    yield from _undoing(rest, _corrections)
    yield from _undoing(handing_over, _corrections)
    yield from _from([*first, *handing_over], _factors)
    yield from _undoing([*handing_over, *rest], _other_names)
    yield from _from([site for site in (*likely, *handing_over) if site not in counters], _moves)
    yield from _undoing(others[LAST_FEW : 2 * LAST_FEW], _corrections)
    for proposer in _ADDITIONS[1:]:
        yield from _from(first, proposer)
    yield from _undoing(others[2 * LAST_FEW :], _corrections)
    yield from _from(others[LAST_FEW:], _moves)
    for proposer in _ADDITIONS:
        yield from _from([*handing_over, *rest], proposer)
    yield from _undoing(others[LAST_FEW:], _other_names)


def _is_a_step(site: Site) -> bool:
    """Whether it acts where no value shows it: as a call on a model or a tensor, a `with`, or a way out of a loop."""
    is_nested = site.statement not in site.function.node.body
    leaves = isinstance(site.statement, ast.Break | ast.Continue | ast.Return) and is_nested and not site.computes
    return leaves or isinstance(site.statement, ast.Expr | ast.With)


def _counts(site: Site, is_likely: bool) -> bool:
    """Whether it starts or moves a running number. A wrong count of steps may match the reference's at another step."""
    if isinstance(site.statement, ast.AugAssign):
        return is_likely or isinstance(site.value, ast.Constant)
    is_a_number = site.value is not None and (value := site.surveyed.of(site.value)) is not None and not value.is_array
    return (is_likely and moves.starts_a_total(site.statement)) or (is_a_number and _is_an_update(site))


def _is_an_update(site: Site) -> bool:
    return any(site.sets(node) for node in site.expressions)


def _in_a_loop(surveyed: Sequence[Surveyed]) -> Iterator[Proposal]:
    return ((each.function, edit) for each in surveyed for edit in omissions.in_a_training_loop(each))


def rivals(setting: Sequence[Site], later: Sequence[Site], earlier: Sequence[Site], found: Edit) -> Iterator[Proposal]:
    """Edits for the other lines where the mistake that `found` mends may really be. The same edit comes first."""
    yield from _from([*setting, *(site for site in earlier if isinstance(site.value, ast.Constant))], _other_names)
    for proposer in (_corrections, _other_names, *_ADDITIONS[:3]) if found.recipe else ():
        yield from (each for each in _from([*later, *earlier], proposer) if each[1].recipe == found.recipe)
    yield from _from(later[:LAST_FEW], _other_names)
    if later:  # the edit leaves other checks failing
        yield from _from([site for site in earlier if site.computes][:FIRST_FEW], _factors)
    yield from _from(sorted(earlier, key=lambda site: site.computes), _corrections)


def further_on(sites: Sequence[Site], found: Edit) -> Iterator[Proposal]:
    """For the lines that use what `found` changes: the same change of a name, or for a sign or a factor, any other."""
    if found.kind is EditKind.NAME:
        yield from (each for each in _from(sites, _other_names) if each[1].recipe == found.recipe)
    else:
        yield from (each for each in _from(sites[:FIRST_FEW], _corrections) if each[1].kind in MAY_CANCEL)


def _from(sites: Sequence[Site], proposer: Proposer) -> Iterator[Proposal]:
    return ((site.function, edit) for site in sites for edit in proposer(site))


def _undoing(sites: Sequence[Site], proposer: Proposer, also: Sequence[Site] = ()) -> Iterator[Proposal]:
    """Each edit alone. Then, for a mistake that is repeated, the same one wherever it fits here and in `also`."""
    alike: dict[tuple[Function, str], list[Edit]] = defaultdict(list)
    for function, edit in _from(sites, proposer):
        yield function, edit
        if edit.recipe:
            alike[function, edit.recipe].append(edit)
    for function, edit in _from(also, proposer):
        if (function, edit.recipe) in alike:
            alike[function, edit.recipe].append(edit)
    for (function, _recipe), edits in alike.items():
        if 1 < len(edits) <= MOST_REPEATS:
            in_order = sorted(edits, key=lambda edit: edit.site.lineno)
            changes = {node: new for edit in in_order for node, new in edit.changes.items()}
            yield function, replace(edits[0], changes=changes, words="")
