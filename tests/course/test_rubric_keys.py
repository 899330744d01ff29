"""A row for each key of the rubric: what it changes, seen where it is used, with no sandbox."""

import contextlib
import textwrap
from datetime import datetime
from fractions import Fraction
from functools import cached_property
from types import SimpleNamespace

import pytest
import yaml

from grader import rubric as rubrics
from grader.checks.causes import MarkedLines, Size
from grader.classroom.intake.roster import Person
from grader.classroom.publishing.lateness import days_late
from grader.classroom.store.decisions import Decided
from grader.classroom.written.answers import Finder
from grader.course.course import Course
from grader.course.recognition import recognise
from grader.explain.assessment import Assessment
from grader.explain.explaining import Stage
from grader.grading import context as contexts
from grader.grading import pipeline
from grader.grading.locate import search_in
from grader.grading.redact import redact
from grader.running.harness import Harness
from grader.scoring.score import ByHand, score
from grader.submission.files import Files
from tests.classroom.conftest import Evening
from tests.support import as_bytes, checks, explained, markdown, notebook, write

BASE = {"assignment": "hw", "units": {"squared": 10}}
PRINTS = {"cell_type": "code", "source": "", "outputs": [{"output_type": "stream", "text": "Accuracy: 0.4"}]}
WORK = {"a.ipynb": notebook(markdown("## q\nFirst"), PRINTS, markdown("## Why\nSecond")), "b.md": "## q\nThird"}


class Under:
    """The course of `grader new` under some rules. Its unit has the checks `value` and `gradient`, among others."""

    def __init__(self, course, folder, rules, stack):
        self.course, self.stack, self.path = course, stack, folder / "rubrics/hw.yaml"
        self.path.write_text(yaml.safe_dump(BASE | rules))
        self.rubric, self.unit = course.rubric(self.path), course.load("hw").assignment.units["squared"]
        self.value = self.unit["value"]

    @cached_property
    def context(self):
        return self.stack.enter_context(contexts.open_context(self.course.load("hw"), self.rubric))

    def result(self, value=None, by_hand=None):
        """Of work that passes every check, but fails `value` if anything is said of that."""
        known = {check: explained(check, "passed") for check in self.unit.checks}
        if value is not None:
            known[self.value] = explained(self.value, **value)
        result = redact(self.context, "s", {self.unit: Assessment(self.unit, known)}, ())
        return score(result, self.context.loaded.assignment, self.rubric, by_hand=by_hand)

    def failing(self, **cause):
        return checks(self.result(cause))["squared.value"]

    def late(self, days):
        return self.result(by_hand=ByHand(days_late=Fraction(days))).score

    @property
    def answer(self):
        return Finder(as_bytes(WORK), self.rubric, self.context.translate).answers()["q"]


def unit(**rules):
    return {"units": {"squared": {"points": 10, **rules}}}


def question(**rules):
    return {"manual": {"q": {"points": 2, **rules}}}


def late(**rules):
    return {"late": {"per_day": "10%", **rules}}


def looks_for_lines(it):
    stages = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "explain", lambda stage, units, _scope: stages.append(stage) or units)
        pipeline.grade(it.context, Files.of({"loss.py": ""}), "s")
    return Stage.CODE in stages


def conventions(it):
    runner = SimpleNamespace(definition=SimpleNamespace(unit=it.unit))
    return [each.id for each in Harness(runner, it.context.key, it.rubric, it.course.root).conventions]


def days_after_the_deadline(it):
    person = Person("1", "A", submitted=datetime(2026, 10, 8, 12), upload="1")
    return days_late(SimpleNamespace(id="1", is_late=False), [person], it.rubric, Decided())


def finds_its_own_name(it):
    search = search_in(it.context, Files.of({"loss.py": "def mine(p, y):\n    return 1, p\n"}), ())
    return bool(search.candidates(it.unit.target))


def has_the_default_inputs(it):
    default = contexts.open_key(it.context.loaded, None, None)
    return it.context.key.inputs.cases(it.value, 0) == default.inputs.cases(it.value, 0)


def is_recognised(it):
    """As a second rubric, beside the assignment's own."""
    write(it.path.parent, {"second.yaml": it.path.read_text(), "hw.yaml": yaml.safe_dump(BASE)})
    return recognise(it.course, Files.of(it.context.loaded.solution)).stem == "second"


def total(it):
    return it.result({}).score


def with_a_slip(it):
    return it.result({"size": Size.ONE_EDIT}).score


# The key, the rules without it and with it, what to look at, and what that is without it and with it.
ROWS = [
    (
        "Rubric.language",
        {},
        {"language": "fr"},
        lambda it: it.context.translate.gettext("Saved"),
        "Saved",
        "Enregistré",
    ),
    ("Rubric.units", {}, {"units": {"squared": 4}}, lambda it: it.result().score, 10, 4),
    ("Rubric.manual", {}, question(), lambda it: it.result().score, 10, None),
    ("Rubric.late", {}, late(), lambda it: it.late(1), 10, 9),
    ("Rubric.accept", {}, {"accept": ["missing-half"]}, conventions, [], ["missing-half"]),
    (
        "Rubric.credit",
        {},
        {"credit": {"missing-half": "1/4"}},
        lambda it: it.failing(diagnosis="missing-half").score > 0,
        False,
        True,
    ),
    ("Rubric.slip_credit", {}, {"slip_credit": 0}, with_a_slip, 7.5, 4),
    ("Rubric.find_lines", {}, {"find_lines": False}, looks_for_lines, True, False),
    (
        "Rubric.show_fixes",
        {},
        {"show_fixes": True},
        lambda it: it.failing(place=MarkedLines(None, replacement="x")).evidence.replacement,
        "",
        "x",
    ),
    ("Rubric.hidden", {}, {"hidden": ["squared.value"]}, lambda it: it.failing().message == "Wrong.", True, False),
    ("Rubric.tolerance", {}, {"tolerance": 0.01}, lambda it: it.rubric.tolerance_of(it.value), 1e-4, 0.01),
    ("Rubric.slowdown", {}, {"slowdown": 9}, lambda it: it.rubric.slowdown_of(it.unit), 35, 9),
    ("Rubric.names", {}, {"names": {"squared_loss": ["mine"]}}, finds_its_own_name, False, True),
    ("Rubric.arrays", {}, {"arrays": "torch"}, lambda it: it.context.tensors, False, True),
    ("Rubric.seed", {}, {"seed": "secret"}, has_the_default_inputs, True, False),
    ("Rubric.automatic", {}, {"automatic": True}, is_recognised, False, True),
    ("Caps.slip", {}, {"caps": {"slip": "60%"}}, with_a_slip, 7.5, 6),
    ("Caps.other", {}, {"caps": {"other": "10%"}}, total, 4, 1),
    ("UnitRules.points", unit(), unit(points=3), lambda it: it.result().max_score, 10, 3),
    ("UnitRules.tolerance", unit(), unit(tolerance=0.02), lambda it: it.rubric.tolerance_of(it.value), 1e-4, 0.02),
    (
        "UnitRules.slowdown",
        {"slowdown": 9},
        {"slowdown": 9} | unit(slowdown=4),
        lambda it: it.rubric.slowdown_of(it.unit),
        9,
        4,
    ),
    ("UnitRules.checks", unit(), unit(checks={"value": 0}), lambda it: it.failing().max_score > 0, True, False),
    ("CheckRules.weight", unit(), unit(checks={"value": {"weight": 0}}), lambda it: total(it) > 4, False, True),
    (
        "CheckRules.tolerance",
        unit(tolerance=0.02),
        unit(tolerance=0.02, checks={"value": {"tolerance": 1e-6}}),
        lambda it: it.rubric.tolerance_of(it.value),
        0.02,
        1e-6,
    ),
    (
        "CheckRules.threshold",
        unit(),
        unit(checks={"value": {"threshold": "80%"}}),
        lambda it: it.rubric.threshold_of(it.value),
        0,
        0.8,
    ),
    ("LimitRules.seconds", {}, {"limits": {"seconds": 5}}, lambda it: it.rubric.sandbox_limits.seconds, 2, 5),
    (
        "LimitRules.memory_mb",
        {},
        {"limits": {"memory_mb": 99}},
        lambda it: it.rubric.sandbox_limits.memory_mb,
        2048,
        99,
    ),
    ("LimitRules.output_kb", {}, {"limits": {"output_kb": 3}}, lambda it: it.rubric.sandbox_limits.output_kb, 8, 3),
    ("LimitRules.scratch_mb", {}, {"limits": {"scratch_mb": 3}}, lambda it: it.rubric.sandbox_limits.scratch_mb, 64, 3),
    ("LatePolicy.per_day", late(), late(per_day="25%"), lambda it: it.late("11/10"), 8, 5),
    ("LatePolicy.at_most", late(), late(at_most="30%"), lambda it: it.late(5), 5, 7),
    ("LatePolicy.grace_minutes", late(), late(grace_minutes=15), lambda it: it.late("1/96"), 9, 10),
    ("LatePolicy.deadline", late(), late(deadline="2026-10-06 12:00"), days_after_the_deadline, 0, 2),
    ("ManualItem.points", question(), question(points=3), lambda it: it.result().max_score, 12, 13),
    ("ManualItem.title", question(), question(title="Why"), lambda it: it.result().units[-1].title, "q", "Why"),
    ("ManualItem.heading", question(), question(heading="Why"), lambda it: "Second" in it.answer.prose, False, True),
    ("ManualItem.file", question(), question(file="*.md"), lambda it: len(it.answer.parts), 2, 1),
    (
        "ManualItem.figure",
        question(),
        question(figure="accuracy"),
        lambda it: it.answer.figure and it.answer.figure.value,
        None,
        0.4,
    ),
    ("ManualItem.target", question(), question(target="37%"), lambda it: it.rubric.manual["q"].target, None, 0.37),
]
WITH_ROWS_ELSEWHERE = {
    *("Rubric.format", "Rubric.assignment", "Rubric.without"),  # these only decide whether it loads: test_rubric.py
    *("Rubric.caps", "Rubric.limits"),  # each of their own keys has a row
    "Rubric.data",  # it needs an assignment with a data set, and is tested below
}


@pytest.fixture
def under(tmp_path, monkeypatch):
    monkeypatch.setattr(
        contexts, "open_sandbox", lambda *_, **__: contextlib.nullcontext(SimpleNamespace(confined=True))
    )
    folder = Evening(tmp_path).folder / "course"
    with contextlib.ExitStack() as stack:
        yield lambda rules: Under(Course(folder), folder, rules, stack)


@pytest.mark.parametrize(("key", "without", "with_it", "look", "before", "after"), ROWS, ids=[row[0] for row in ROWS])
def test_each_key_changes_what_it_says(under, key, without, with_it, look, before, after):
    assert (look(under(without)), look(under(with_it))) == (before, after), key


def test_data_brings_in_the_checks_on_that_data_set(course):
    rubric = course.rubric(course.rubric_path("tp1"))
    with_data = rubric.model_copy(update={"data": {"cifar10": "somewhere"}})
    on_cifar = [check for check in course.load("tp1").assignment.checks.values() if check.on]

    assert ({rubric.runs(each) for each in on_cifar}, {with_data.runs(each) for each in on_cifar}) == ({False}, {True})


def test_no_key_lacks_a_row():
    sections = (each for each in rubrics.Section.__subclasses__() if each.__module__ == rubrics.__name__)
    keys = {f"{section.__name__}.{name}" for section in sections for name in section.model_fields}

    assert keys == {row[0] for row in ROWS} | WITH_ROWS_ELSEWHERE


def test_every_rubric_is_the_same_after_a_batch_has_stored_it(under):
    zoned, day = late(deadline="2026-10-06 23:59 -04:00"), late(deadline="2026-10-06")
    for rules in (*(row[2] for row in ROWS), zoned, day, question(points="1/3", target="1/3"), {"tolerance": "1e-12"}):
        rubric = under(rules).rubric
        assert rubrics.Rubric.model_validate_json(rubric.model_dump_json()) == rubric


def test_a_rubric_names_a_unit_or_a_check_that_has_capitals(tmp_path):
    declared = """
        from grader import contracts
        from grader.checks import Assignment

        assignment = Assignment("Capitals")
        contracts.loss(
            assignment.unit("Ridge", "Ridge", "net.py:ridge"),
            inputs=lambda rng, N: {"W": rng.randn(N)},
            returns=("loss", "dW", "Scores"),
            wrt="W",
        )
    """
    rules = {"assignment": "hw", "units": {"Ridge": {"points": 1, "checks": {"Scores": 7}}}, "hidden": ["Ridge.Scores"]}
    files = {"assignments/hw/checks.py": textwrap.dedent(declared), "rubrics/hw.yaml": yaml.safe_dump(rules)}
    course = Course(write(tmp_path, files | {"reference/hw/net.py": "def ridge(W): ..."}))
    loaded, rubric = course.load("hw"), course.rubric(course.rubric_path("hw"))
    scores = loaded.assignment.units["ridge"]["Scores"]

    assert (rubric.weight(scores), loaded.hidden_checks(rubric)) == (7, {scores})
