import contextlib
import functools

import pytest
from hypothesis import settings

from grader.course.course import BUNDLED, Course
from grader.grading.exam import open_exam

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def course():
    return Course(BUNDLED)


@pytest.fixture(scope="session")
def exam_for(course):
    """Opens an exam by its rubric's name, once."""
    with contextlib.ExitStack() as stack:

        @functools.cache
        def opened(name, **options):
            rubric = course.rubric(BUNDLED / "rubrics" / f"{name}.yaml")
            return stack.enter_context(open_exam(course.material(rubric.assignment), rubric, **options))

        yield opened


@pytest.fixture(scope="session")
def exam(exam_for):
    return exam_for("tp1")
