"""Ways to write one faulty assignment, such as `d = 1 + A**2`, that leave what it computes as it was."""

import ast
import textwrap
from dataclasses import dataclass, replace

from tests.support import notebook


@dataclass(frozen=True)
class Styled:
    """The statements that stand for the assignment, and what they need at the top level."""

    statements: tuple[str, ...]
    top: tuple[str, ...] = ()
    is_a_notebook: bool = False

    def files(self, files, path, right):
        """With these in place of the line `right` of the file."""
        line = next(each for each in files[path].split("\n") if each.strip().startswith(right))
        indent = line[: len(line) - len(line.lstrip())]
        text = files[path].replace(line + "\n", textwrap.indent("\n".join(self.statements), indent) + "\n", 1)
        if not self.is_a_notebook:
            return files | {path: "\n\n".join([text, *self.top, ""])}
        others = {name: content for name, content in files.items() if name != path}
        return others | {"work.ipynb": notebook(text, *self.top)}


def _last(styled):
    return ast.parse(styled.statements[-1]).body[0]


def _with_last(styled, *statements, top=()):
    return replace(styled, statements=(*styled.statements[:-1], *statements), top=(*styled.top, *top))


def _called(styled, template):
    statement = _last(styled)
    names = {node.id for node in ast.walk(statement.value) if isinstance(node, ast.Name)}
    arguments = ", ".join(sorted(name for name in names - {"np", "torch", "nn", "len"} if not name.startswith("VALUE")))
    definition = template.format(arguments=arguments, body=ast.unparse(statement.value))
    statement.value = ast.parse(f"compute({arguments})").body[0].value
    return _with_last(styled, ast.unparse(statement), top=[definition])


def in_a_helper(styled):
    return _called(styled, "def compute({arguments}):\n    return {body}")


def in_a_lambda(styled):
    return _called(styled, "compute = lambda {arguments}: {body}")


def in_place(styled):
    """`x = a + b` becomes `x = a`, made a fresh array of the result's shape, and `x += b`."""
    statement = _last(styled)
    value = statement.value
    if not (isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add | ast.Sub | ast.Mult | ast.Div)):
        return styled
    update = ast.AugAssign(ast.Name("partial"), value.op, ast.Name("operand"))
    statement.value = ast.Name("partial")
    start = f"operand = {ast.unparse(value.right)}", f"partial = ({ast.unparse(value.left)}) + 0.0 * operand"
    return _with_last(styled, *start, ast.unparse(update), ast.unparse(statement))


def with_constants(styled):
    statement, top = _last(styled), []

    class Hoist(ast.NodeTransformer):
        def visit_Constant(self, node):
            top.append(f"VALUE_{len(top)} = {node.value!r}")
            return ast.Name(f"VALUE_{len(top) - 1}")

    statement.value = Hoist().visit(statement.value)
    return _with_last(styled, ast.unparse(statement), top=top)


def in_a_notebook(styled):
    return replace(styled, is_a_notebook=True)
