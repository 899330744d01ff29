import threading

import pytest

from grader.grading.schedule import assess_all, builds_on, longest_chain_first


def test_the_longest_chain_starts_first():
    needs = {"loss": [], "classifier": ["loss"], "forward": [], "backward": ["forward"], "network": ["backward"]}
    assert longest_chain_first(needs) == ["forward", "loss", "backward", "classifier", "network"]


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_each_unit_is_given_all_that_it_builds_on_in_order(context, threads):
    assessed = assess_all(context.units, lambda _unit, earlier: list(earlier), {}, threads)

    assert list(assessed) == context.units
    for place, unit in enumerate(context.units):
        assert assessed[unit] == [each for each in context.units[:place] if builds_on(unit, each)]


def test_no_thread_waits_while_a_unit_is_ready(context):
    """The second of TP1's units waits for the first, and the third does not."""
    first, second, third = context.units[:3]
    meeting = threading.Barrier(2, timeout=30)

    assessed = assess_all([first, second, third], lambda unit, _earlier: unit is second or meeting.wait(), {}, 2)

    assert {assessed[first], assessed[third]} == {0, 1}
