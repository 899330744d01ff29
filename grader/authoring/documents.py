"""What students read in a handout: the statement as a page, and the walkthrough as a notebook."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import nbformat
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.checks.space import Space
from grader.course.course import LoadedAssignment
from grader.course.masters.cells import RawCell, is_code, text_of
from grader.course.masters.notebook import with_cells
from grader.reports.page import environment
from grader.rubric import Rubric
from grader.text import LANGUAGES, Language, Translator

FENCE = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHORTEST_WALKTHROUGH = "```python\nfrom selfcheck import check\n\ncheck()\n```"
# Colab has IPython 7, whose autoreload takes `reload` from a module that Python 3.12 removed.
AUTORELOAD = """import importlib
import sys

sys.modules["imp"] = importlib  # Colab
%load_ext autoreload
del sys.modules["imp"]
%autoreload 2"""


def documents(loaded: LoadedAssignment, rubric: Rubric) -> Iterator[tuple[str, str]]:
    """A name and a text for each, in every language that has a statement. A course need not have one."""
    languages = [language for language in LANGUAGES if (loaded.folder / f"statement.{language}.md").exists()]
    for language in languages:
        yield f"statement.{language}.html", _statement(loaded, rubric, language)
        path = loaded.folder / f"walkthrough.{language}.md"
        text = path.read_text("utf-8") if path.exists() else SHORTEST_WALKTHROUGH
        text += "".join(f"\n\n### {item.heading or item.title or name}\n\n…" for name, item in rubric.manual.items())
        yield f"walkthrough.{language}.ipynb", _notebook(_for_the_graded_units(text, rubric), language)


def _statement(loaded: LoadedAssignment, rubric: Rubric, language: Language) -> str:
    def mathml(formula: str, options: dict[str, Any]) -> str:
        return convert(formula, display="block" if options["display_mode"] else "inline")

    markdown = MarkdownIt().enable("table").use(dollarmath_plugin, renderer=mathml)
    translate = Translator(language, loaded.catalogues)
    units = loaded.assignment.units
    worth = [(name, translate(units[name].title), float(rules.points)) for name, rules in rubric.units.items()]
    worth += [(name, item.title, float(item.points)) for name, item in rubric.manual.items()]
    names = ["statement", *sorted(f"statement.{part.name}" for part in loaded.parts_in(rubric))]
    paths = (loaded.folder / f"{name}.{language}.md" for name in names)
    text = "\n".join(path.read_text("utf-8") for path in paths if path.exists())
    return (
        environment(language)
        .get_template("statement.html")
        .render(
            title=translate(loaded.assignment.title),
            statement=Markup(markdown.render(text)),
            units=worth,
            inputs=_inputs(loaded, rubric, translate),
            unmarked=rubric.without,
        )
    )


def _inputs(loaded: LoadedAssignment, rubric: Rubric, translate: Translator) -> dict[tuple[str, ...], list[str]]:
    """What the checks may give each unit, with the units that get the same. It is read off their spaces."""
    units: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for unit in (loaded.assignment.units[name] for name in rubric.units):
        spaces = [check.cases for check in unit.checks if isinstance(check.cases, Space) and rubric.weight(check)]
        if words := tuple(dict.fromkeys(translate(each) for space in reversed(spaces) for each in space.summary())):
            units[words].append(unit.id)
    return units


def _for_the_graded_units(text: str, rubric: Rubric) -> str:
    """A call to `check` names no unit that the rubric leaves out."""

    def narrowed(call: re.Match[str]) -> str:
        graded = [f'"{name}"' for name in re.findall(r"\w+", call[1]) if name not in rubric.without]
        return f"check({', '.join(graded)})" if graded else ""

    return re.sub(r'^check\(("[\w", ]+")\)$', narrowed, text, flags=re.M)


def _notebook(text: str, language: Language) -> str:
    """Python fences become code cells, and a line that calls `check` is given the notebook's language."""
    v4: Any = nbformat.v4
    text = re.sub(
        r"^check\((.*)\)$", lambda call: f'check({call[1]}{", " * bool(call[1])}lang="{language}")', text, flags=re.M
    )
    parts = [part.strip() for part in FENCE.split(text)]
    cells = [(v4.new_code_cell if n % 2 else v4.new_markdown_cell)(part) for n, part in enumerate(parts) if part]
    cells.insert(bool(parts[0]), v4.new_code_cell(AUTORELOAD))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return v4.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))


def with_self_checks(loaded: LoadedAssignment, rubric: Rubric) -> dict[str, str]:
    """The starter. In a notebook, a cell that checks a question follows it and its tests."""
    files, hidden = dict(loaded.starter), loaded.hidden_checks(rubric)
    for path in (path for path in files if path.lower().endswith(".ipynb")):
        cells, units = json.loads(files[path])["cells"], defaultdict(list)
        for unit in (loaded.assignment.units[name] for name in rubric.units):
            if unit.target and unit.target.file == path and not hidden.issuperset(unit.checks):
                units[_end_of_its_question(cells, unit.target.name, loaded.solution[path])].append(unit.id)
        for at in sorted(units, reverse=True):
            cells.insert(at, _self_check_cell(units[at], path, has_ids="id" in cells[0]))
        files[path] = with_cells(files[path], cells)
    return files


def _end_of_its_question(cells: list[RawCell], name: str, solution: str) -> int:
    """A name that only the solution gives lies in the first gap after the cells that come before it there."""
    defines = re.compile(rf"^(def|class) {name}\b|^([\w ,]*, *)?{name}\b[\w ,]*=", re.MULTILINE)
    texts = [text_of(each) for each in cells]
    at = next((at for at, text in enumerate(texts) if is_code(cells[at]) and defines.search(text)), None)
    if at is None:
        before = takewhile(lambda text: not defines.search(text), map(text_of, json.loads(solution)["cells"]))
        at = 0
        for text in filter(None, before):
            at = texts.index(text, at) + 1 if text in texts[at:] else at
    at += 1
    while at < len(cells) and is_code(cells[at]) and not re.search(r"^(def|class) |YOUR CODE", texts[at], re.MULTILINE):
        at += 1
    return at


def _self_check_cell(units: list[str], path: str, has_ids: bool) -> RawCell:
    to_the_top = posixpath.relpath(".", posixpath.dirname(path) or ".")
    lines = ["# Save the notebook first. / Enregistrez d’abord le carnet."]
    lines += [] if to_the_top == "." else ["import sys", f"sys.path.append({to_the_top!r})"]
    lines += ["import selfcheck", f"selfcheck.check({', '.join(map(json.dumps, units))})"]
    cell: RawCell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    return cell | {"source": "\n".join(lines)} | ({"id": f"check-{units[0]}"[:64]} if has_ids else {})
