"""Builds hand-ins, and reads results."""

import dataclasses
import io
import json
import os
import subprocess
import sys
import sysconfig
import textwrap
import zipfile
from pathlib import Path

import pytest

from grader.checks.causes import Cause, Explanation
from grader.checks.mistakes import Mistake, Precision
from grader.checks.verdicts import Verdict
from grader.classroom.publishing.concerns import ALIKE
from grader.grading.pipeline import grade
from grader.submission.files import Files

ROOT = Path(__file__).parents[1]
LOSS, DENSE = "utils/loss.py", "layers/Dense.py"
GOOD = {
    path.relative_to(ROOT / "examples/right").as_posix(): path.read_text("utf-8")
    for path in (ROOT / "examples/right").rglob("*.py")
}
SOFTMAX_DEF = "def softmax_ce_forward_backward(X, W, y, reg):\n"
SOFTMAX_LINE = GOOD[LOSS].split("\n").index(SOFTMAX_DEF.strip()) + 2
"""The line on which `in_softmax` puts its code."""
WRONG_LOSS = GOOD[LOSS].replace("P - np.eye(C)[y]) / N", "P - np.eye(C)[y])")
SYSTEM_PYTHON = Path("/usr/bin/python{}.{}".format(*sys.version_info))

needs_a_plain_user = pytest.mark.skipif(
    os.geteuid() != 0 or not SYSTEM_PYTHON.exists() or not all(p.stat().st_mode & 1 for p in (ROOT, *ROOT.parents)),
    reason="needs root, and a Python and a checkout that other users can read",
)


def edited(old, new, path=LOSS, files=GOOD):
    assert files[path].count(old) == 1
    return files | {path: files[path].replace(old, new)}


def in_softmax(code, files=GOOD):
    """Correct work, with this code at the top of the vectorized softmax."""
    return edited(SOFTMAX_DEF, SOFTMAX_DEF + textwrap.indent(textwrap.dedent(code).strip(), "    ") + "\n", files=files)


def appended(code, path=LOSS, files=GOOD):
    return files | {path: files[path] + textwrap.dedent(code) + "\n"}


def wrapped(expression, files=GOOD):
    """Correct work whose vectorized softmax returns this expression of its `loss` and `dW`."""
    return appended(
        f"""
        right = softmax_ce_forward_backward
        def softmax_ce_forward_backward(X, W, y, reg):
            loss, dW = right(X, W, y, reg)
            return {expression}
        """,
        files=files,
    )


def as_bytes(files):
    return {path: text if isinstance(text, bytes) else text.encode() for path, text in files.items()}


def run(context, files, *only, finds_lines=False, **options):
    """The search for the line takes time, so only the tests that are about it ask for it."""
    return grade(context, Files.of(files), "student", only=only or None, finds_lines=finds_lines, **options)


def with_rubric(context, **changes):
    return dataclasses.replace(context, rubric=context.rubric.model_copy(update=changes))


def with_limits(context, **changes):
    return with_rubric(context, limits=context.rubric.limits.model_copy(update=changes))


def checks(result):
    return {f"{unit.id}.{check.id}": check for unit in result.units for check in unit.checks}


def share(scored):
    """Of the points of a result, a unit or a check. With it, a test does not depend on the bundled rubrics' points."""
    scored = scored if isinstance(scored, dict) else vars(scored)
    return scored["score"] / scored["max_score"]


def statuses(result, unit_id=None):
    units = [unit for unit in result.units if unit_id in (None, unit.id)]
    return {check.status for unit in units for check in unit.checks if check.kind != "advice"}


def diagnoses(result):
    return {check.diagnosis for check in checks(result).values()} - {None}


def write(folder, files):
    for path, content in as_bytes(files).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def notebook(*cells):
    """A cell is its source, or a whole cell."""
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    whole = [code | {"source": cell} if isinstance(cell, str) else cell for cell in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": whole})


def markdown(text):
    return {"cell_type": "markdown", "metadata": {}, "source": text}


def grader(*arguments, **options):
    command = [sys.executable, "-m", "grader", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=False, **options)


def read_json(path):
    return json.loads(path.read_bytes())


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def system_python(*arguments, path=(ROOT,), **options):
    """The tests' own interpreter may lie in a folder that only root can read."""
    environment = {"PYTHONPATH": os.pathsep.join(map(str, [*path, sysconfig.get_path("purelib")]))}
    return subprocess.run([SYSTEM_PYTHON, "-B", *arguments], env=environment, check=True, **options)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "lock"}


def needs(summary):
    """Without the similar pairs: the hand-ins of a test are copies of one solution."""
    return {concern.title: concern.count for concern in summary.concerns if concern.title != ALIKE}


def explained(check, status="failed", diagnosis=None, precision=Precision.SPECIFIC, **cause):
    """A made-up verdict, with a cause if anything is said of one."""
    mistake = Mistake(diagnosis, "A hint.", precision) if diagnosis else None
    causes = (Cause([check], mistake, **cause),) if mistake or cause else ()
    return Explanation(check, Verdict(status, "Wrong." if status != "passed" else ""), causes)
