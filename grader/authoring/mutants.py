"""Small changes to the parts of a reference that students write, to see whether the checks notice."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from grader.authoring.verify import graded
from grader.course.solution import REGION, read_solution
from grader.grading.context import Context
from grader.grading.workers import in_workers
from grader.repair.functions import altered
from grader.submission.files import Files
from grader.submission.search import Search
from grader.submission.tree import Tree

OPERATORS: dict[type[ast.AST], type[ast.AST]] = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult},
    **{ast.Pow: ast.Mult, ast.FloorDiv: ast.Mult, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq},
    **{ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE, ast.Is: ast.IsNot, ast.IsNot: ast.Is},
}
FUNCTIONS = {
    **{"sum": "mean", "mean": "sum", "max": "min", "min": "max", "argmax": "argmin"},
    **{"maximum": "minimum", "minimum": "maximum", "zeros": "ones", "zeros_like": "ones_like", "sqrt": "abs"},
}
RANGES = ("range", "arange", "randint", "choice", "permutation", "randperm")
ARRAY = re.compile(r"(np\.|torch\.)?(ndarray|Tensor)")
CLIPPED = ".clip(-5, 5)"


@dataclass(frozen=True)
class Mutant:
    path: str
    line: int
    before: str
    after: str
    text: str
    """The whole file."""


def survivors(context: Context, jobs: int) -> tuple[int, list[Mutant]]:
    """How many mutants there are, and those that pass every check, advice included."""
    files = read_solution(context.loaded.course.root / "reference" / context.loaded.id)
    everyone = [each for path, text in files.items() if path in context.loaded.solution for each in mutants(path, text)]
    everyone = [each for each in everyone if _is_graded(context, each)]
    verdicts = in_workers(context, partial(_survives, context), everyone, jobs)
    return len(everyone), sorted((m for m, survives in verdicts if survives), key=lambda m: (m.path, m.line, m.after))


def mutants(path: str, text: str, regions: list[range] | None = None) -> Iterator[Mutant]:
    """`regions` holds the lines to change. By default they are those that a reference marks as the solution."""
    marked = (range(text.count("\n", 0, r.start()), text.count("\n", 0, r.end()) + 1) for r in REGION.finditer(text))
    regions = regions or list(marked)
    source, lines = text.encode(), text.encode().splitlines(keepends=True)
    tree = ast.parse(text)
    narrowings = _narrowings(tree, regions, has_tensors="import torch" in text)
    for node in _behavioural(tree):
        if isinstance(node, ast.expr | ast.stmt) and any(node.lineno in region for region in regions):
            start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
            end = sum(map(len, lines[: (node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)
            for after in dict.fromkeys([*map(ast.unparse, _changes(node)), *narrowings.get(node, ())]):
                code = f"({after})" if isinstance(node, ast.expr) else after.replace("\n", "\n" + " " * node.col_offset)
                mutated = source[:start] + code.encode() + source[end:]
                yield Mutant(path, node.lineno, ast.unparse(node), after, mutated.decode())


def _behavioural(node: ast.AST) -> Iterator[ast.AST]:
    """Every node, except in annotations and in what is only printed or raised."""
    is_print = isinstance(node, ast.Expr) and ast.unparse(node).startswith("print(")
    if not is_print and not isinstance(node, ast.Raise | ast.arg):
        yield node
        annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
        for child in (child for child in ast.iter_child_nodes(node) if child not in annotations):
            yield from _behavioural(child)


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    yield from _with_another_operator(node)
    yield from _with_a_part_left_out(node)
    yield from _off_by_one(node)


def _with_another_operator(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator) if type(operator) in OPERATORS:
            yield altered(node, op=OPERATORS[type(operator)]())
        case ast.Compare(ops=[comparison]) if type(comparison) in OPERATORS:
            yield altered(node, ops=[OPERATORS[type(comparison)]()])
        case ast.Constant(value=int(number) | float(number)) if not isinstance(number, bool):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1 if number in (0, 1) else number * 2))
        case ast.Attribute(attr=name) if name in FUNCTIONS:
            yield altered(node, attr=FUNCTIONS[name])


def _with_a_part_left_out(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub() | ast.Mult(), right=right):
            yield from (left, right)
        case ast.BinOp(left=kept) | ast.UnaryOp(op=ast.USub(), operand=kept) | ast.Attribute(kept, "T"):
            yield kept
        case ast.AugAssign(target=target, value=value):
            yield from (ast.Pass(), ast.Assign([target], value, lineno=0))
        case ast.Expr(value=ast.Call()):
            yield ast.Pass()


def _off_by_one(node: ast.AST) -> Iterator[ast.AST]:
    """A range, a draw of indices or a slice that stops one short."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[first, *others]) if name in RANGES:
            if name.endswith("range") and others:
                yield altered(node, args=[first, _less_one(others[0]), *others[1:]])
            else:
                yield altered(node, args=[_less_one(first), *others])
        case ast.Subscript(slice=ast.Slice(upper=ast.expr() as upper) as part):
            yield altered(node, slice=altered(part, upper=_less_one(upper)))
        case ast.For(iter=ast.Call(func=ast.Name("zip") | ast.Attribute(attr="ndindex"))):
            yield altered(node, iter=ast.parse(f"list({ast.unparse(node.iter)})[:-1]", mode="eval").body)


def _less_one(bound: ast.expr) -> ast.expr:
    return ast.BinOp(bound, ast.Sub(), ast.Constant(1))


def _narrowings(tree: ast.AST, regions: list[range], has_tensors: bool) -> dict[ast.AST, list[str]]:
    """Clipped or cast: the first use of a function's first array, and each matrix product."""
    to_integers = ".trunc()" if has_tensors else ".astype(int)"
    found: dict[ast.AST, list[str]] = {}
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        arrays = [
            each.arg for each in function.args.args if each.annotation and ARRAY.fullmatch(ast.unparse(each.annotation))
        ]
        written = [each for each in function.body if any(each.lineno - 1 in region for region in regions)]
        if arrays and written:
            name, first = arrays[0], ast.unparse(written[0])
            found[written[0]] = [f"{name} = {name}{change}\n{first}" for change in (CLIPPED, to_integers)]
        for node in ast.walk(function):
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
                takes_the_input = not has_tensors and ast.unparse(node.left) in arrays[:1]
                cast = f".astype({ast.unparse(node.left)}.dtype)" if takes_the_input else to_integers
                found[node] = [f"({ast.unparse(node)}){change}" for change in (CLIPPED, cast)]
    return found


def _is_graded(context: Context, mutant: Mutant) -> bool:
    owners = owners_of(context, mutant, context.loaded.solution)
    return not owners or any(owner in context.rubric.units for owner in owners)


def _survives(context: Context, mutant: Mutant) -> bool:
    """A helper that several units may share is graded with all of them."""
    owners = owners_of(context, mutant, context.loaded.solution)
    files = context.loaded.solution | {mutant.path: mutant.text}
    result = graded(context, files, owners[0] if len(owners) == 1 else None)
    return all(check.status == "passed" for unit in result.units for check in unit.checks)


def owners_of(context: Context, mutant: Mutant, files: Mapping[str, str]) -> list[str]:
    """The units whose definition it changes."""
    search = Search(Tree(Files.of({mutant.path: files[mutant.path]})), {})
    return [
        unit.id
        for unit in context.loaded.assignment.units.values()
        for candidate in (search.candidates(unit.target) if unit.target else [])
        if candidate.excerpt and mutant.line in candidate.excerpt.lines
    ]
