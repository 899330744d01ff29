"""The files of the course that an import makes."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from fractions import Fraction
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

import yaml

from grader.contracts.own_tests import OwnTest
from grader.course.masters.cells import MasterCell, is_code, text_of
from grader.course.validation import MARKS_COLUMNS
from grader.importing.drafting.drafts import Draft, as_a_call
from grader.importing.master import Master
from grader.importing.plan import UnitPlan
from grader.importing.recording import target_of
from grader.importing.their_tests import TheirTest

HEADING = re.compile(r"^#+ +(.*\S)", re.MULTILINE)
LEAST_SECONDS, BESIDE_A_CONTRACT = 5, 4
"""A test weighs its points, or 1. Beside a contract, whose checks weigh about 5 in all, it weighs 4 times that."""


class _Dumper(yaml.SafeDumper):
    """Writes code as a block, which can be read and edited."""


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)


def course_files(name: str, master: Master, plans: Sequence[UnitPlan], slowest: float) -> dict[str, bytes]:
    """By path in the course. `slowest` is the longest that a statement which a unit may need took, in seconds."""
    checked = [plan for plan in plans if plan.is_checked]
    texts = {f"reference/{name}/{path}": text for path, text in master.solution.items()}
    texts |= {f"reference/{name}.starter/{path}": master.starter[path] for path in _written_out(master)}
    texts[f"assignments/{name}/checks.py"] = _checks(name, master, checked)
    texts[f"rubrics/{name}.yaml"] = _dumped(_rubric(name, master, checked, slowest))
    if shown := _entries(checked, is_hidden=False):
        texts[f"assignments/{name}/tests.yaml"] = _dumped(shown)
    if hidden := _entries(checked, is_hidden=True):
        texts[f"reference/{name}.hidden.yaml"] = _dumped(hidden)
        texts[f"reference/{name}.hidden.py"] = _hidden_checks(name, checked)
    data = {f"reference/{name}/{path}": content for path, content in master.data.items()}
    return {path: text.encode() for path, text in texts.items()} | data


def _written_out(master: Master) -> list[str]:
    """A module with no marker is its own starter."""
    solution = master.solution.items()
    return [
        path for path, text in solution if master.starter[path] != text or "SOLUTION" in text or path in master.cells
    ]


def _checks(name: str, master: Master, plans: Sequence[UnitPlan]) -> str:
    drafts = {id(plan.draft): plan.draft for plan in plans if plan.draft}.values()
    has_tests = any(not each.is_hidden for plan in plans for each in plan.tests)
    units = [_declaration(master, plan) for plan in plans]
    contracts = [draft.source(_called_by(draft, plans)) for draft in drafts]
    added = [line for plan in plans for line in _additions(plan, plans, "tests", is_hidden=False)]
    opening = f"tests = contracts.Tests(HERE / 'tests.yaml', HERE.parents[1] / 'reference' / {name!r})"
    lends = [f"lends={master.lent!r}"] if master.lent else []
    parts = [
        '"""Made by `grader import`. Edit it freely: importing again keeps your changes."""',
        *(["from pathlib import Path"] if has_tests else []),
        *(["import numpy as np"] if "np." in "".join(contracts) else []),
        "from grader import contracts\nfrom grader.checks import Assignment",
        "\n".join([as_a_call("assignment = Assignment", [repr(_title_of(name, master)), *lends]), *units]),
        *(f"\n{each}" if each.startswith("def ") else each for each in contracts),
        *(["\n".join(["HERE = Path(__file__).parent", opening, *added])] if has_tests else []),
    ]
    return "\n\n".join(parts) + "\n"


def _declaration(master: Master, plan: UnitPlan) -> str:
    answer = plan.answer
    uses_torch = plan.draft.is_torch if plan.draft else "torch" in master.solution[answer.path]
    arguments = [repr(answer.id), repr(answer.name), repr(target_of(answer)), *(["torch=True"] if uses_torch else [])]
    return as_a_call(f"{answer.variable} = assignment.unit", arguments)


def _called_by(draft: Draft, plans: Sequence[UnitPlan]) -> list[str]:
    """The units before it that it names, or was seen to reach."""
    own = [plan for plan in plans if plan.draft is draft]
    names = {name for plan in own for name in plan.answer.statement.reads}
    reached = {unit for plan in own for unit in plan.callees}
    earlier = (plan.answer for plan in plans[: plans.index(own[0])])
    return [answer.variable for answer in earlier if answer.name in names or answer.id in reached]


def _additions(plan: UnitPlan, plans: Sequence[UnitPlan], variable: str, is_hidden: bool) -> Iterator[str]:
    earlier = [each.answer for each in plans[: plans.index(plan)]]

    def options_of(test: TheirTest) -> list[str]:
        after = ", ".join(each.variable for each in earlier if each in test.reached)
        weight = float(test.points or 1) * (BESIDE_A_CONTRACT if plan.draft and test.points else 1)
        return [*([f"after=[{after}]"] if after else []), *([f"weight={weight:.3g}"] if weight != 1 else [])]

    for options, tests in groupby((each for each in plan.tests if each.is_hidden == is_hidden), key=options_of):
        yield as_a_call(f"{variable}.add", [plan.answer.variable, *(repr(_key(plan, it)) for it in tests), *options])


def _hidden_checks(name: str, plans: Sequence[UnitPlan]) -> str:
    added = [line for plan in plans for line in _additions(plan, plans, "hidden", is_hidden=True)]
    used = sorted(plan.answer.variable for plan in plans if re.search(rf"\b{plan.answer.variable}\b", "\n".join(added)))
    lines = [
        '"""The hidden tests. Made by `grader import`, and never part of a handout."""\n',
        "from pathlib import Path\n\nfrom grader import contracts\n",
        as_a_call("from .checks import ", used) + "\n",
        "HERE = Path(__file__).parent",
        f"hidden = contracts.Tests(HERE / {f'{name}.hidden.yaml'!r}, HERE / {name!r})",
    ]
    return "\n".join([*lines, *added]) + "\n"


def _key(plan: UnitPlan, test: TheirTest) -> str:
    return f"{test.name}_for_{plan.answer.id}" if test.test.compares else test.name


def _entries(plans: Sequence[UnitPlan], is_hidden: bool) -> dict[str, Any]:
    usual = asdict(OwnTest(where=""))
    tests = ((_key(plan, each), each.test) for plan in plans for each in plan.tests if each.is_hidden == is_hidden)
    return {
        key: {name: each for name, each in asdict(test).items() if each != usual[name] and each != []}
        for key, test in tests
    }


def _rubric(name: str, master: Master, plans: Sequence[UnitPlan], slowest: float) -> dict[str, Any]:
    rubric: dict[str, Any] = {
        "format": 1,
        "assignment": name,
        "units": {it.answer.id: _number(it.points) for it in plans},
    }
    if manual := dict(_written_questions(master, {*MARKS_COLUMNS, *rubric["units"]})):
        rubric["manual"] = manual
    return rubric | {"limits": {"seconds": max(LEAST_SECONDS, math.ceil(5 * slowest))}}


def _written_questions(master: Master, taken: set[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    questions = [(path, cell) for path in master.solved for cell in master.cells.get(path, ()) if cell.is_written]
    headings = [_heading_above(cell, master.cells[path]) for path, cell in questions]
    for number, ((path, cell), heading) in enumerate(zip(questions, headings, strict=True), start=1):
        is_a_name = re.fullmatch(r"[a-z]\w*", cell.name) and cell.name not in taken
        key = cell.name if is_a_name else f"written_{number}"
        taken.add(key)
        item = {"points": _number(cell.worth), "title": f"Written question {number}"}
        is_its_own = heading and headings.count(heading) == 1
        yield key, item | ({"heading": heading} if is_its_own else {}) | {"file": PurePosixPath(path).name}


def _heading_above(cell: MasterCell, cells: Sequence[MasterCell]) -> str:
    prose = (it.starter for it in cells if it.number <= cell.number and it.starter and not is_code(it.raw))
    return next(reversed(HEADING.findall("\n".join(prose))), "")


def _title_of(name: str, master: Master) -> str:
    prose = (text_of(it.raw) for it in master.cells.get(master.solved[0], ()) if it.starter and not is_code(it.raw))
    return next(iter(HEADING.findall("\n".join(prose))), name)[:80]


def _number(points: Fraction) -> int | float | str:
    return int(points) if points.denominator == 1 else float(points) if (points * 100).denominator == 1 else str(points)


def _dumped(data: dict[str, Any]) -> str:
    return yaml.dump(data, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=120)
