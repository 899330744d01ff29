import contextlib
import functools
import os
import shutil

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from grader.course.course import BUNDLED, Course
from grader.grading.context import open_context

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory, worker_id):
    """Not the developer's own. The workers of one run share it."""
    own = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str((own if worker_id == "master" else own.parent) / "cache"))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or every self-check compiles its engine again
        yield


@pytest.fixture(scope="session")
def course():
    return Course(BUNDLED)


@pytest.fixture(scope="session")
def context_for(course):
    """Opens a context by its rubric's name, once."""
    with contextlib.ExitStack() as stack:

        @functools.cache
        def opened(name, **options):
            rubric = course.rubric(BUNDLED / "rubrics" / f"{name}.yaml")
            return stack.enter_context(open_context(course.load(rubric.assignment), rubric, **options))

        yield opened


@pytest.fixture(scope="session")
def context(context_for):
    return context_for("tp1")


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") or os.environ.get("CI")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
