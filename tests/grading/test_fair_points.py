"""Two properties of the points, on every assignment: noise never beats a blank, and a further mistake never pays."""

from functools import partial

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from grader.authoring.impostor import impostor
from grader.checks.types.base import Role
from grader.course.course import BUNDLED, Course
from grader.errors import AuthoringError
from grader.results import Result, UnitResult
from grader.running.variants import apply_variants, wrappers_of
from grader.scoring.score import ByHand, add_up, score_checks, with_points
from grader.scoring.settle import settle
from tests.support import checks, explained, run

ASSIGNMENTS = Course(BUNDLED).ids


def exact_score(assignment, rubric, mistakes):
    """`mistakes` holds a status and a diagnosis for each check that fails by itself. What relies on those fails too."""
    known = {}
    for check in (check for name in rubric.units for check in assignment.units[name].checks):
        follows = not check.is_direct and check.role is not Role.METHOD
        is_spoilt = follows and any(not known[each].verdict.passed for each in check.prerequisites if each in known)
        known[check] = explained(check, *mistakes.get(check, ["failed" if is_spoilt else "passed"]))
    units = {name: [] for name in rubric.units}
    for check, each in settle(known).items():
        units[check.unit.id].append(each)
    result = Result(
        assignment="", title="", student="", units=tuple(UnitResult(k, "", tuple(v)) for k, v in units.items())
    )
    checked = score_checks(result, assignment, rubric)
    return with_points(checked, rubric, ByHand()), add_up(checked.subtotals, rubric, ByHand()).exact


def drawn_mistakes(data, assignment, rubric):
    """Each is in another check. They lie in a few neighbouring units, where they can meet."""
    units = [assignment.units[name] for name in rubric.units]
    start = data.draw(st.integers(0, len(units) - 1))
    own = [check for unit in units[start : start + 3] + units[:1] for check in unit.checks if check.is_direct]
    causes = st.sampled_from([None, *rubric.credit])
    verdicts = st.tuples(st.sampled_from(["failed", "error"]), causes)
    return data.draw(st.dictionaries(st.sampled_from(own), verdicts, min_size=1, max_size=5))


@pytest.fixture(scope="module", params=ASSIGNMENTS)
def marking(request, course):
    return course.load(request.param).assignment, course.rubric(course.rubric_path(request.param))


@settings(max_examples=60)
@given(st.data())
def test_a_further_failure_never_raises_the_score(marking, data):
    mistakes = drawn_mistakes(data, *marking)
    for left_out in mistakes:
        fewer = {check: verdict for check, verdict in mistakes.items() if check is not left_out}
        if mistakes[left_out][1] not in (diagnosis for _status, diagnosis in fewer.values()):
            assert exact_score(*marking, mistakes)[1] <= exact_score(*marking, fewer)[1]


@settings(max_examples=30)
@given(st.data())
def test_an_unknown_mistake_never_earns_more_than_a_known_one(marking, data):
    mistakes = drawn_mistakes(data, *marking)
    unknown = {check: (status, None) for check, (status, _diagnosis) in mistakes.items()}
    assert exact_score(*marking, unknown)[1] <= exact_score(*marking, mistakes)[1]


@settings(max_examples=30)
@given(st.data())
def test_the_points_shown_add_up(marking, data):
    result, _exact = exact_score(*marking, drawn_mistakes(data, *marking))

    for whole, parts in [(result, result.units), *((unit, unit.checks) for unit in result.units)]:
        assert sum(part.score for part in parts) == pytest.approx(whole.score)
        assert sum(part.max_score for part in parts) == pytest.approx(whole.max_score)
    assert [unit.max_score for unit in result.units] == [float(rules.points) for rules in marking[1].units.values()]


def with_those_behind(context, *units):
    names = {unit.id for unit in units}
    for unit in context.units:
        if any(each.unit.id in names for check in unit.checks for each in check.prerequisites):
            names.add(unit.id)
    return names


def filled(unit, filling):
    return {unit.target.name: (partial(impostor, filling, unit.target.method),)}


@pytest.mark.slow
@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_noise_never_beats_a_blank(context_for, name):
    context = context_for(name)
    for unit in (unit for unit in context.units if unit.target):
        names = with_those_behind(context, unit)
        noise, blank = (
            run(context, context.loaded.solution, *names, wrappers=filled(unit, each)) for each in ("noise", "zeros")
        )
        is_a_slip = any(check.diagnosis == "same-draw" for check in checks(noise).values())  # first weights are noise
        assert is_a_slip or noise.score <= blank.score, unit.id


@pytest.mark.slow
@pytest.mark.parametrize("name", ASSIGNMENTS)
@settings(max_examples=3)
@given(data=st.data())
def test_a_further_mistake_in_the_code_never_raises_the_score(context_for, name, data):
    """The two mistakes are in one unit, or in one and another that it relies on. The first may be noise."""
    context, loaded = context_for(name), context_for(name).loaded
    slips = [each for each in loaded.variants if each.id not in context.rubric.accept and not each.is_stock]
    slips = [each for each in slips if each.unit in context.rubric.units]
    first = data.draw(st.sampled_from(slips))
    unit = loaded.assignment.units[first.unit]
    related = {unit.id, *(each.unit.id for check in unit.checks for each in check.prerequisites)}
    second = data.draw(st.sampled_from([each for each in slips if each.unit in related]))
    noise = filled(unit, "noise") if data.draw(st.booleans()) else {}
    names = with_those_behind(context, unit, loaded.assignment.units[second.unit])

    def scored(*variants):
        files = apply_variants(loaded.solution, loaded.assignment, variants)
        return run(context, files, *names, wrappers={**wrappers_of(loaded.assignment, variants), **noise}).score

    try:
        both = scored(first, second)
    except AuthoringError:  # they change the same words
        reject()
    assert both <= scored(first)
