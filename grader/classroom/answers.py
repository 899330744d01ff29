"""Finds a hand-in's written answers, for the instructor to mark."""

import contextlib
import re

from grader.course.rubric import Rubric
from grader.submission import notebooks
from grader.submission.files import Files
from grader.submission.names import fold, staleness

MAX_ANSWER = 5_000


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
