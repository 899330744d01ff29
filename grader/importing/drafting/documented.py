"""What a function's own text says of its arguments: the names of their axes, and the words that they may be."""

import ast
import re
from collections.abc import Iterator, Sequence


def axes_of(parameter: str, rank: int, functions: Sequence[ast.FunctionDef]) -> list[str]:
    """From `x: ... of shape (N, D)` in a docstring, or `Float[Tensor, "... n d"]`. An axis with no name is empty."""
    for function in functions:
        for text in _annotated_shapes(parameter, function):
            names = text.replace("...", "").split()
            if len(names) == rank or ("..." in text and len(names) < rank):
                return [""] * (rank - len(names)) + list(map(_as_a_name, names))
        entry = re.search(rf"(?m)^\W*{re.escape(parameter)}\b *[-:(].*(\n.*)?", ast.get_docstring(function) or "")
        for shape in re.findall(r"\(([^()]*)\)", _own_lines(entry[0]) if entry else ""):
            names = [each.strip() for each in shape.split(",") if each.strip()]
            if len(names) in (rank, rank - 1) and "," in shape:  # a column may stand for a vector
                return [*map(_as_a_name, names), ""][:rank]
    return [""] * rank


def takes_leading_axes(parameter: str, functions: Sequence[ast.FunctionDef]) -> int:
    """For `Float[Tensor, "... n d"]`, how many axes follow them. Otherwise 0."""
    shapes = (text.split() for function in functions for text in _annotated_shapes(parameter, function))
    return next((len(names) - 1 for names in shapes if names[:1] == ["..."]), 0)


def words_for(name: str, nodes: Sequence[ast.AST]) -> list[str]:
    """The strings that the code compares a setting of this name with."""
    comparisons = (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Compare))
    about_it = (each for each in comparisons if re.search(rf"\b{re.escape(name)}\b", ast.unparse(each.left)))
    return list(dict.fromkeys(text for each in about_it for other in each.comparators for text in _strings_in(other)))


def _annotated_shapes(parameter: str, function: ast.FunctionDef) -> Iterator[str]:
    annotations = (each.annotation for each in function.args.args if each.arg == parameter and each.annotation)
    return (text for each in annotations for text in _strings_in(each))


def _own_lines(entry: str) -> str:
    """Its second line may be the next entry."""
    first, _end, second = entry.partition("\n")
    return first if re.match(r"\W*\w+ *(:|--|\()", second) else f"{first} {second}"


def _as_a_name(text: str) -> str:
    name = text.replace(" ", "_")
    return name if name.isidentifier() and len(name) < 20 else ""


def _strings_in(node: ast.AST) -> Iterator[str]:
    return (each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and isinstance(each.value, str))
