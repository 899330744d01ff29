"""The scenarios of a space. No code runs here."""

from itertools import combinations

import pytest

from grader import contracts
from grader.checks import Assignment, Rng
from grader.checks.situations import SITUATIONS, Situation
from grader.checks.space import MOST_AT_ONCE, Choice, Space


def space_of(inputs, **terms):
    unit = Assignment("Title").unit("unit", "Title", "f")
    contracts.plain_function(unit, inputs=inputs, **terms)
    return unit["unusual_inputs"].cases


def matrix(rng, N, D, pad=1, **_settings):
    return {"x": rng.randn(N, D), "pad": pad}


@pytest.mark.parametrize("seed", range(20))
def test_each_choice_is_tried_alone_and_with_each_other(seed):
    counts = Rng(seed).randint(1, 5, size=2 + seed % 6)
    choices = [Choice(Situation.ONE_SETTING, {f"s{at}": n}) for at, count in enumerate(counts) for n in range(count)]
    space = Space({}, choices, lambda case: True)
    pairs = [pair for pair in combinations(choices, 2) if pair[0].entries.keys() != pair[1].entries.keys()]

    assert space.scenarios[: 1 + len(choices)] == [(), *((choice,) for choice in choices)]
    assert [pair for pair in pairs if not any({*pair} <= {*each} for each in space.scenarios)] == []
    assert [len(case) for case in space] == [len(each) for each in space.scenarios]
    assert max(map(len, space)) <= MOST_AT_ONCE


def test_there_are_far_fewer_scenarios_than_pairs():
    choices = [Choice(Situation.ONE_SETTING, {name: n}) for name in "abcdef" for n in range(3)]
    assert len(Space({}, choices, lambda case: True)) - len(choices) < 135 / 3


def test_each_size_is_one_and_equal_on_its_own():
    sizes = {(case["N"], case["D"]) for case in space_of(matrix)}
    assert sizes == {(7, 5), (1, 5), (7, 1), (1, 1), (5, 5), (5, 1)}


def test_an_axis_of_length_one_does_not_hide_a_pair():
    both = {Situation.LARGE_VALUES, Situation.SAME_INPUTS}
    assert any({*case.get(SITUATIONS, ())} == both and case["N"] > 1 < case["D"] for case in space_of(matrix))


def test_a_setting_is_declared_in_one_line_and_contrasted_with_its_default():
    space = space_of(matrix, vary={"pad": [0], "eps": [0.3]})
    contrasts = [space.contrast(each) for each in space.scenarios if len(each) == 1]

    assert "Right with `pad=1`, wrong with `pad=0`." in contrasts
    assert "Right with the default `eps`, wrong with `eps=0.3`." in contrasts


def test_a_default_leaves_the_setting_out():
    space = space_of(matrix, cases=[{"N": 3, "D": 4, "eps": 0.3}], vary={"eps": [contracts.DEFAULT]})
    assert {"N": 3, "D": 4} in list(space)


def test_a_choice_is_ruled_out_in_one_line():
    space = space_of(matrix, vary={"N": []}, unusual={"large-values": None})

    assert {case["N"] for case in space} == {7}
    assert "large values" not in space.summary()
    assert {"`D=1`", "tiny values"} <= {*space.summary()}


def test_a_case_that_inputs_refuses_is_left_out_but_its_choices_are_still_paired():
    def tiled(rng, N, size=3, stride=1):
        assert (N - size) % stride == 0
        return {"x": rng.randn(N)}

    cases = [(case["N"], case["size"], case["stride"]) for case in space_of(tiled, vary={"size": [1], "stride": [3]})]

    assert ((7, 1, 3) in cases, (7, 3, 3) in cases) == (True, False)


def test_a_sampler_that_can_never_succeed_rules_its_case_out():
    def both_signs(rng, N):
        while True:
            x = rng.randn(N)
            if x.min() < 0 < x.max():
                return {"x": x}

    assert {case["N"] for case in space_of(both_signs)} == {7}


def test_with_an_authors_own_sizes_only_the_batch_is_varied():
    space = space_of(matrix, unusual={"equal-sizes": [{"N": 4, "D": 4}]})
    assert {(case["N"], case["D"]) for case in space} == {(7, 5), (1, 5), (4, 4)}


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"vary": {"pda": [0]}}, "`inputs` takes only N, pad"),
        ({"vary": {"pad": 0}}, "needs a list of values"),
        ({"unusual": {"large": None}}, "has no situation `large`"),
        ({"unusual": {"eval-mode": True}}, "cannot try `eval-mode`"),
    ],
)
def test_a_wrong_declaration_is_refused(terms, message):
    with pytest.raises((TypeError, ValueError), match=message):
        space_of(lambda rng, N, pad=1: {"x": rng.randn(N)}, **terms)
