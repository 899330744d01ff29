"""An import, from the master to the course and to what the instructor is told."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from grader.authoring.verify import quick_problems
from grader.course.course import Course
from grader.errors import GraderError, with_advice
from grader.grading.context import Context
from grader.importing.answers import Answer, answers_in
from grader.importing.drafting.examples import example_of
from grader.importing.drafting.widening import widened
from grader.importing.master import Master
from grader.importing.plan import UnitPlan, UnitPlanner
from grader.importing.points import points_in_headings
from grader.importing.recording import Laboratory, SeenCall
from grader.importing.scripts import ScriptStep, seconds_for, steps_in
from grader.importing.summary import closing_words, summary_of
from grader.importing.their_tests import Assertions, Cutter, TheirTest
from grader.importing.updating import require_room, update
from grader.importing.writing import course_files
from grader.places.choosing import open_place, with_a_sandbox
from grader.sandbox.launchers import Launcher

HOW_TO_MARK = (
    "Mark each solution with # BEGIN SOLUTION and # END SOLUTION, name your own markers with --markers, "
    "or give the students' files with --starter."
)


class Made(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    files: dict[str, bytes]
    summary: list[str]


def import_master(
    master: Master, name: str, course: Path, *, jobs: int, trust: bool, progress: Callable[[str], None]
) -> list[str]:
    """Returns what the instructor is told."""
    require_room(course, name)
    if not answers_in(master):
        raise GraderError(f"Nothing is left for students to write in {', '.join(master.solved)}. {HOW_TO_MARK}")
    progress("Running the master's tests, and trying other sizes and settings")
    job = partial(_made, replace(master), name, jobs)  # a copy has no parsed trees, and so can travel
    made = Made.model_validate_json(with_a_sandbox(job, course, _libraries_of(master), trust))
    kept = list(update(course, name, made.files))
    progress("Verifying the course")
    return [*made.summary, *closing_words(master, name, course, kept, _problems(course, name, jobs, trust))]


def _made(master: Master, name: str, jobs: int, launcher: Launcher) -> bytes:
    answers, laboratory = answers_in(master), Laboratory(master, launcher)
    assertions = Assertions(master, answers)
    scripts = {path: steps_in(master, path, answers) for path in dict.fromkeys([*master.solved, *master.tests])}

    def record(path: str) -> list[SeenCall]:
        limits = [(step, seconds_for(step, _may_be_a_test(master, path, step, assertions))) for step in scripts[path]]
        return laboratory.record(path, limits, answers) if limits else []

    with ThreadPoolExecutor(jobs) as pool:
        calls = [call for each in pool.map(record, scripts) for call in each]
        tests = [test for path, steps in scripts.items() for test in Cutter(master, path, steps, assertions).tests()]
        units = [it for it in answers if _is_asked_for(it, tests)]
        planner = UnitPlanner(laboratory, units, calls)
        settled = [answer for answer in units if planner.has_one_right_result(answer)]
        examples = {answer: example for answer in settled if (example := example_of(answer, calls, units))}
        for answer, each in zip(examples, pool.map(lambda it: widened(it, laboratory), examples.values()), strict=True):
            planner.take_a_contract(answer, each)
        planner.take_tests(_among(tests, units), pool)
    plans = list(planner.plans.values())
    checked = [plan.answer for plan in plans if plan.is_checked]
    planner.share_out(list(_points_of(master, scripts, tests)) or list(points_in_headings(master, checked)))
    if not checked:
        raise GraderError(_nothing_to_check(plans, scripts))
    slowest = max((each.seconds for plan in plans for each in plan.tests), default=0)
    passed_over, failed = _what_did_not_run(scripts)
    summary = list(summary_of(plans, passed_over | planner.left_out, failed, master, name))
    return Made(files=course_files(name, master, plans, slowest), summary=summary).model_dump_json().encode()


def _libraries_of(master: Master) -> list[str]:
    """Those that the fork server imports once."""
    statements = (statement for source in master.tree.own.values() for statement in source.parsed.statements)
    uses_torch = any(each.module.partition(".")[0] == "torch" for it in statements for each in it.imports)
    return ["grader.contracts", *(["torch"] if uses_torch else [])]


def _may_be_a_test(master: Master, path: str, step: ScriptStep, assertions: Assertions) -> bool:
    """A variable that students must compute gets as long as a test."""
    is_declared = any(cell.number == step.cell and cell.is_test for cell in master.cells.get(path, ()))
    is_an_answer = any(each.statement is step.statement for each in assertions.answers)
    return is_declared or is_an_answer or (step.statement is not None and assertions.are_in(step.statement))


def _is_asked_for(answer: Answer, tests: Sequence[TheirTest]) -> bool:
    """A variable, or a definition that the starter lacks, is a unit only if a test names it."""
    is_tested = any(answer in each.named and (each.asserts or not answer.is_a_variable) for each in tests)
    return is_tested or (answer.is_announced and not answer.is_a_variable)


def _among(tests: Sequence[TheirTest], units: Sequence[Answer]) -> list[TheirTest]:
    return [each for each in tests if each.named[-1] in units]


def _points_of(
    master: Master, scripts: dict[str, list[ScriptStep]], tests: Sequence[TheirTest]
) -> Iterator[tuple[Fraction, list[Answer]]]:
    """Each test cell's, with the answers that it reaches. One that could not run stands for those before it."""
    before: list[Answer] = []
    for path in scripts:
        for cell in (each for each in master.cells.get(path, ()) if each.is_test and each.points):
            own = [each for each in tests if each.test.where == f"{path}, cell {cell.number}"]
            reached = {unit for step in scripts[path] if step.cell == cell.number for unit in step.reached}
            everyone = {
                answer: None for each in tests for answer in each.reached if each in own or answer.id in reached
            }
            before = list(everyone) or before
            yield cell.points or Fraction(0), before


def _what_did_not_run(scripts: dict[str, list[ScriptStep]]) -> tuple[dict[str, list[str]], list[str]]:
    """The first failure in each cell, by its reason, and every assertion that fails."""
    passed_over: dict[str, list[str]] = defaultdict(list)
    failed, seen = [], set()
    for step in (each for steps in scripts.values() for each in steps if each.error):
        if step.error.startswith(("AssertionError", "MismatchError")) and _is_about_an_answer(step, scripts):
            failed.append(f"{step.test.where}: {step.test.code.splitlines()[0][:80] if step.test.code else step.error}")
        elif step.test.where not in seen:
            follows_another = step.error.startswith("NameError") and passed_over
            passed_over["it needs what did not run above" if follows_another else step.error].append(step.test.where)
        seen.add(step.test.where)
    return dict(passed_over), failed


def _is_about_an_answer(step: ScriptStep, scripts: dict[str, list[ScriptStep]]) -> bool:
    """A cell that only sets things up may assert too, as that a folder was named."""
    return any(each.reached for steps in scripts.values() for each in steps if each.test.where == step.test.where)


def _nothing_to_check(plans: list[UnitPlan], scripts: dict[str, list[ScriptStep]]) -> str:
    errors = [f"{step.test.where}: {step.error}" for steps in scripts.values() for step in steps if step.error]
    names = ", ".join(f"`{plan.answer.name}`" for plan in plans) or "what students write"
    advice = f"No test that runs calls {names}. Add a call to each, or name the files of tests with --tests."
    return "\n".join([advice, *map(with_advice, errors[:5])])


def _problems(course: Path, name: str, jobs: int, trust: bool) -> list[str]:
    try:
        found = Course(course)
        rubric = found.rubric(found.rubric_path(name))
        with open_place(found.load(name), rubric, language="en", trust=trust) as place:
            return json.loads(place.call(partial(_quick_problems, jobs=jobs)))
    except GraderError as error:
        return [str(error)]


def _quick_problems(context: Context, jobs: int) -> bytes:
    return json.dumps(list(dict.fromkeys(quick_problems(context, jobs)))).encode()
