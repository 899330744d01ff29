"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from grader import checks, rubric
from grader.results import CheckResult, Result
from tests.support import ROOT, grader, write

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUN_ELSEWHERE = re.compile(r"^(make (test|bench)|python -m (pip|benchmarks)).*$", re.MULTILINE)


def script(page):
    """A fence that names a file is written to it, and a shell fence is run."""
    steps = []
    for language, path, text in FENCE.findall(page.read_text("utf-8")):
        if path:
            steps.append(f"printf %s {shlex.quote(text)} > {path}")
        elif language == "sh":
            steps.append(RUN_ELSEWHERE.sub("", text))
    return "\n".join(steps).strip()


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path):
    if page.name.startswith("student"):
        grader("new", "hw", "--course", tmp_path / "course")
        grader("release", "hw", "--course", tmp_path / "course", "--out", tmp_path / "work")
        write(tmp_path, {"work/loss.py": (tmp_path / "course/reference/hw/loss.py").read_bytes()})
    else:
        (tmp_path / "work").mkdir()
        for name in ("docs", "examples", "Makefile", ".venv", "pyproject.toml", "constraints.txt"):
            (tmp_path / "work" / name).symlink_to(ROOT / name)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    subprocess.run(["bash", "-ec", script(page)], cwd=tmp_path / "work", env=os.environ | {"PATH": path}, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text("utf-8"))
            assert anchor in [re.sub("[`',]", "", heading).replace(" ", "-").lower() for heading in headings]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("author", checks.__all__),
        ("result", [*Result.__annotations__, *CheckResult.__annotations__]),
        (
            "rubric",
            [
                name
                for section in rubric.Section.__subclasses__()
                if section.__module__ == rubric.__name__
                for name in section.model_fields
            ],
        ),
    ],
)
def test_reference_pages_are_complete(page, names):
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []


def test_the_tutorial_takes_under_40_lines_beside_its_reference():
    files = {path: text for _language, path, text in FENCE.findall((ROOT / "docs/author.md").read_text("utf-8"))}
    ours = ("assignments/huber/checks.py", "reference/huber.variants.yaml", "rubrics/huber.yaml")
    assert sum(files[path].count("\n") for path in ours) < 40
