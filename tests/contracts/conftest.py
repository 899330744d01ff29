"""A course made of the manual's examples."""

import contextlib
import functools

import pytest

from grader.course.course import Course
from grader.grading.context import open_context
from tests.contracts.tour import EXAMPLES, write_course


@pytest.fixture(scope="session")
def tour(tmp_path_factory):
    with contextlib.ExitStack() as stack:

        @functools.cache
        def opened(checks=EXAMPLES, tensors=False, variants="", accept=""):
            root = write_course(tmp_path_factory.mktemp("tour"), checks, tensors, variants, accept)
            course = Course(root)
            return stack.enter_context(open_context(course.load("tour"), course.rubric(root / "rubrics/tour.yaml")))

        yield opened
