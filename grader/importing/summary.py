"""What an import tells the instructor."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from grader.errors import with_advice
from grader.importing.answers import other_gaps
from grader.importing.master import Master
from grader.importing.plan import UnitPlan

MOST_PLACES = 4
KINDS = {
    "plain_function": "a function",
    "layer": "a layer's pass",
    "layer_class": "a layer",
    "sampler": "a random function",
    "function": "an autograd function",
    "module": "a module",
    "model": "a network",
    "optimizer": "an optimizer",
}


def summary_of(
    plans: list[UnitPlan], passed_over: dict[str, list[str]], failed_tests: list[str], master: Master, name: str
) -> Iterator[str]:
    """`passed_over` gives, by reason, the places whose statements did not run, or whose tests do not count."""
    checked = [plan for plan in plans if plan.is_checked]
    written = [cell for path in master.solved for cell in master.cells.get(path, ()) if cell.is_written]
    total = sum(plan.points for plan in checked) + sum(cell.worth for cell in written)
    counts = _count(len(checked), "unit"), _count(len(written), "written question"), _count(float(total), "point")
    yield "{}: {} and {}, for {}.".format(name, *counts)
    for plan in checked:
        yield f"  {plan.answer.name} ({float(plan.points):.3g}): {_how_it_is_checked(plan)}"
        if plan.notes:
            yield f"    {'Widened' if plan.draft else 'No contract'}: {'; '.join(plan.notes)}."
    unchecked = [
        *(
            f"{it.answer.name}: {(it.notes or ['no test that runs can check it'])[0]}"
            for it in plans
            if not it.is_checked
        ),
        *(f"{place}: {why}" for place, why in dict(other_gaps(master, [plan.answer for plan in plans])).items()),
    ]
    yield from _section("Not checked", unchecked)
    yield from _section("The solution fails these tests, which no student is charged for", failed_tests)
    yield from _section("Passed over", [f"{_some(places)}: {with_advice(why)}" for why, places in passed_over.items()])


def closing_words(master: Master, name: str, course: Path, kept: list[str], problems: list[str]) -> Iterator[str]:
    yield from _section("Look at these", [*master.notes, *kept])
    yield from _section("`verify` finds these, which stop a release", problems)
    withheld = [path for path, text in master.starter.items() if not text]
    yield f"Students get: {_some([path for path in (*master.starter, *master.data) if path not in withheld], 12)}."
    yield from [f"They do not get: {_some(withheld, 12)}."] if withheld else []
    yield f"Checks: {course / 'assignments' / name / 'checks.py'}\nPoints: {course / 'rubrics' / name}.yaml"
    where = "" if course.resolve() == Path.cwd() else f" --course {shlex.quote(str(course))}"
    yield f"Next: grader release {name}{where}\nThen: grader batch SUBMISSIONS --assignment {name}{where}"


def _how_it_is_checked(plan: UnitPlan) -> str:
    ways = [f"compared with the solution as {KINDS[plan.draft.contract]}"] if plan.draft else []
    asserting = [each for each in plan.tests if not each.test.compares]
    if len(asserting) < len(plan.tests):
        ways.append("compared with the solution in your own calls")
    if asserting:
        hidden = sum(each.is_hidden for each in asserting)
        ways.append(
            f"{'' if ways else 'only '}{len(asserting)} of your tests" + (f", {hidden} hidden" if hidden else "")
        )
    return "; ".join(ways)


def _section(title: str, lines: list[str]) -> Iterator[str]:
    yield from [f"{title}:", *(f"  {line}" for line in dict.fromkeys(lines))] if lines else []


def _count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def _some(names: list[str], most: int = MOST_PLACES) -> str:
    return "; ".join(names[:most]) + (f"; and {len(names) - most} more" if len(names) > most else "")
