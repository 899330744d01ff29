"""Runs a unit's checks, and gives each its verdict."""

from collections.abc import Iterable, Mapping

from grader.checks.declare import Check
from grader.checks.types.base import Observation
from grader.checks.verdicts import Verdict
from grader.running import problems
from grader.running.harness import Harness
from grader.running.problems import IDLE_AT_TIMES, NOT_WRITTEN
from grader.sandbox.process import StoppedError
from grader.sandbox.session import LoadError


def run_checks(harness: Harness, checks: Iterable[Check]) -> dict[Check, Verdict]:
    """If the unit is a stub, all its checks are `missing`. If its main checks pass, a `missing` one is `failed`."""
    observations: dict[Check, Observation] = {}
    verdicts: dict[Check, Verdict] = {}
    definition, limits = harness.definition, harness.rubric.sandbox_limits
    for check in checks:
        try:
            observation = check.type.observe(check, harness)
            verdicts[check] = check.type.judge(check, observation, harness)
            if isinstance(observation, Observation):
                observations[check] = observation
        except LoadError as error:
            verdicts[check] = problems.raised(error.problem, definition, limits)
        except StoppedError as stop:
            verdicts[check] = problems.stopped(stop, definition.tree, limits)
        except Exception as error:
            verdicts[check] = problems.grader_fault(error, harness.course)
    ordinary = definition.unit.ordinary
    returns_a_placeholder = (
        any(each.status in ("failed", "error") for each in verdicts.values()) and definition.is_the_starters
    )
    if returns_a_placeholder or _is_a_stub(harness, observations, verdicts):
        return dict.fromkeys(verdicts, NOT_WRITTEN)
    if ordinary and all(check in verdicts and verdicts[check].passed for check in ordinary):
        return {check: IDLE_AT_TIMES if each is NOT_WRITTEN else each for check, each in verdicts.items()}
    return verdicts


def _is_a_stub(harness: Harness, observations: Mapping[Check, Observation], verdicts: Mapping[Check, Verdict]) -> bool:
    """Whether some case is idle, and none passes or gives a real result. Where the reference is idle, none counts.

    Code that calculates a result and then loses it is written.
    """
    if any(each.status == "not_graded" for each in verdicts.values()):
        return False
    idles = works = False
    for check in (each for each in observations if each.is_direct):
        for seen, expected in zip(observations[check].outcomes, harness.key.answer(check), strict=False):
            is_unwritten = problems.is_unwritten(seen.problem, harness.definition)
            if expected.idle and not is_unwritten:
                continue
            is_idle = seen.idle or is_unwritten
            idles |= is_idle
            works |= verdicts[check].passed or not (is_idle or seen.problem)
    return idles and not works and not harness.definition.loses_a_result
