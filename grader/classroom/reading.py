"""What the instructor wants from a hand-in besides its grade: its written answers, and what it resembles."""

import ast
import contextlib
import hashlib
import re
import textwrap

from grader.course.rubric import Rubric
from grader.results import Result
from grader.submission import notebooks
from grader.submission.files import Files
from grader.submission.names import fold, staleness

MAX_ANSWER = 5_000
MIN_NODES = 150
"""Less code than this can be the same by chance."""


def written_answers(files: Files, rubric: Rubric) -> dict[str, str]:
    """An answer runs from a Markdown line that starts with the item's title, to the next item or main heading."""
    starts = {
        name: re.compile(rf"\W*{re.escape(_plain(item.title or name))}(?!\w)") for name, item in rubric.manual.items()
    }
    answers: dict[str, list[str]] = {name: [] for name in starts}
    paths = [path for path in files.code if starts and path.lower().endswith(".ipynb")]
    for path in (path for path in paths if staleness(path) == min(map(staleness, paths))):
        with contextlib.suppress(ValueError):
            current, depth = None, 0
            for line in "\n\n".join(cell.text for cell in notebooks.cells(files.code[path].content, "markdown")).split(
                "\n"
            ):
                level = len(line) - len(line.lstrip("#"))
                if begun := [name for name, start in starts.items() if start.match(_plain(line))]:
                    current, depth = max(begun, key=lambda name: len(starts[name].pattern)), level or 6
                    line = "" if starts[current].fullmatch(_plain(line).rstrip(" :.*_")) else line
                elif 0 < level <= depth:
                    current = None
                if current and line.strip() != "…":
                    answers[current].append(line)
    texts = {name: re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip() for name, lines in answers.items()}
    return {name: text[:MAX_ANSWER] + " […]" * (len(text) > MAX_ANSWER) for name, text in texts.items()}


def _plain(text: str) -> str:
    return " ".join(fold(text).split())


def likeness(result: Result) -> str:
    """Equal for hand-ins whose graded code is the same but for comments, layout and the names of variables."""
    shapes, nodes = [], 0
    for unit in result.units:
        if unit.source and any(check.status != "missing" for check in unit.checks):
            with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                tree = ast.parse("if 1:\n" + textwrap.indent(unit.source.text, " "))
                nodes += _anonymise(tree)
                shapes.append(ast.dump(tree))
    return hashlib.sha256("".join(shapes).encode()).hexdigest()[:16] if nodes >= MIN_NODES else ""


def _anonymise(tree: ast.AST) -> int:
    names: dict[str, str] = {}
    nodes = list(ast.walk(tree))
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.body = [
                part
                for part in node.body
                if not isinstance(getattr(part, "value", None), ast.Constant) or not isinstance(part, ast.Expr)
            ]
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.setdefault(node.id, str(len(names)))
        elif isinstance(node, ast.arg):
            node.arg = names.setdefault(node.arg, str(len(names)))
    return len(nodes)
