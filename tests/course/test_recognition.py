import pytest

from grader.course.recognition import recognise
from grader.errors import GraderError
from grader.submission.files import Files


def rubric_for(course, files):
    return recognise(course, Files.of(files)).stem


@pytest.mark.parametrize("name", ["tp1", "tp2", "tp-linear", "tp-optim", "as-tp1", "tp-torch"])
def test_a_solution_and_a_starter_are_recognised(course, name):
    loaded = course.load(name)
    assert rubric_for(course, loaded.solution) == rubric_for(course, loaded.starter) == name


def test_autograd_functions_on_their_own_are_for_their_own_rubric(course):
    assert rubric_for(course, {"src/tp1.py": course.load("tp-torch").solution["tp1.py"]}) == "amal-tp1"


def test_one_file_of_an_assignment_is_enough(course):
    assert rubric_for(course, {"Dense.py": course.load("tp1").solution["layers/Dense.py"]}) == "tp1"


@pytest.mark.parametrize(
    "code",
    [
        "class Tanh:\n    pass",
        "def solver(sudoku):\n    return sudoku",
        "from torch import nn\n" + "".join(f"class {name}(nn.Module): pass\n" for name in ("Linear", "MSE", "Tanh")),
    ],
)
def test_a_few_common_names_are_not_an_assignment(course, code):
    with pytest.raises(GraderError, match="match none of"):
        rubric_for(course, {"project.py": code})
