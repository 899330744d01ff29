"""Proves an assignment before it goes out."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from grader.authoring.impostors import fooled_by_impostors
from grader.authoring.messages import missing_translations
from grader.authoring.self_tests import faults_of_the_reference
from grader.authoring.settings import ignored_settings
from grader.checks.mistakes import CONSISTENT, Variant, Wrappers
from grader.course.course import Course
from grader.grading.context import Context, open_key
from grader.grading.pipeline import grade
from grader.grading.schedule import threads_for_one_handin
from grader.grading.workers import in_workers
from grader.results import UNDECIDED, Result
from grader.running.variants import apply_variants, wrappers_of
from grader.submission.files import Files

HOW_TO_MARK = "Put its solution between # BEGIN SOLUTION and # END SOLUTION."


def rubrics_to_verify(course: Course, name: str) -> list[Path]:
    """The assignment's own, and each other that grades a unit which those before it do not."""
    paths = [course.rubric_path(name)]
    covered = set(course.rubric(paths[0]).units)
    for path, rubric in course.rubrics_of(name).items():
        if not covered.issuperset(rubric.units):
            paths.append(path)
            covered.update(rubric.units)
    return paths


def quick_problems(context: Context, jobs: int) -> Iterator[str]:
    """Those that would give wrong grades, on the seed that grading uses. No handout goes out with one."""
    faults = _on_its_seed(context, threads=min(jobs, threads_for_one_handin()))
    yield from faults
    for find in () if faults else (faults_of_the_reference, fooled_by_impostors):
        units = [unit for unit in context.units if unit.target]
        for _unit, problems in in_workers(context, partial(find, context), units, jobs):
            yield from problems


def problems_of(context: Context, seeds: int, jobs: int) -> Iterator[str]:
    """The first seed is the one that grading uses."""
    yield from quick_problems(context, jobs)
    extra_seeds = [f"verify-{number}" for number in range(1, seeds)]
    for _seed, problems in in_workers(context, partial(_with_seed, context), extra_seeds, jobs):
        yield from problems
    variants = [variant for variant in context.key.variants if variant.unit in context.rubric.units]
    # In this reference, a stock mistake may change nothing, or be the same as a variant of the author's.
    variants = [variant for variant in variants if not variant.is_stock or variant.id in context.rubric.accept]
    for _variant, problems in in_workers(context, partial(_with_variant, context), variants, jobs):
        yield from problems
    for unit in context.units:
        for check in unit.checks:
            yield from ignored_settings(context, check)
    for path, entries in missing_translations(context.loaded):
        yield f"{path}: these messages have no translation, or one with other placeholders:\n\n{entries}"


def graded(
    context: Context, files: Mapping[str, str], unit: str | None = None, wrappers: Wrappers | None = None
) -> Result:
    """With a unit, only it and those that rely on it are graded."""
    only = {unit}
    for each in context.units:
        only |= {each.id for check in each.checks if any(p.unit.id in only for p in check.prerequisites)}
    names = [each.id for each in context.units if unit is None or each.id in only]
    return grade(context, Files.of(files), "verify", only=names, wrappers=wrappers, finds_lines=False)


def _with_seed(context: Context, seed: str) -> list[str]:
    with contextlib.closing(open_key(context.loaded, context.launcher, seed)) as key:
        return _on_its_seed(dataclasses.replace(context, key=key), f" with seed {seed}")


def _on_its_seed(context: Context, where: str = "", threads: int = 1) -> list[str]:
    """The reference must get full marks, and the starter none."""
    names = [unit.id for unit in context.units]
    whole = partial(grade, context, student="verify", only=names, finds_lines=False, threads=threads)
    reference = whole(Files.of(context.loaded.solution))
    starter = whole(Files.of(context.loaded.starter), is_meant_to_fail=True)
    if faults := [flag.detail for flag in (*reference.flags, *starter.flags) if flag.reason == "fault"]:
        return faults
    checks = context.loaded.assignment.checks
    problems = [
        f"{checks[f'{unit.id}.{check.id}'].place}: the reference fails {unit.id}.{check.id}{where}: {check.message}"
        for unit in reference.units
        for check in unit.checks
        if check.status != "passed" and not checks[f"{unit.id}.{check.id}"].reads  # a reference hands in no file
    ]
    problems += [
        f"The starter earns {unit.score} in {unit.id}{where}. {HOW_TO_MARK}"
        for unit in starter.units
        if unit.score != 0
    ]
    total = float(context.rubric.total - sum(item.points for item in context.rubric.manual.values()))
    if abs(reference.max_score - total) > 0.005:
        problems.append(f"The checks are worth {reference.max_score}, but the rubric's points add up to {total}.")
    return problems


def _with_variant(context: Context, variant: Variant) -> list[str]:
    loaded = context.loaded
    files = apply_variants(loaded.solution, loaded.assignment, [variant])
    result = graded(context, files, variant.unit, wrappers_of(loaded.assignment, [variant]))
    checks = [check for unit in result.units for check in unit.checks if check.kind != "advice"]
    follows_it = [check for check in checks if check.status == "passed" and check.diagnosis == CONSISTENT.id]
    named = {check.diagnosis for check in checks if check not in follows_it} - {None}
    about = f"{variant.place}: `{variant.id}` in {variant.unit}"
    if any(check.status in UNDECIDED for check in checks):
        return [flag.detail for flag in result.flags]
    if not named and all(check.status == "passed" for check in checks):
        return [f"{about} is caught by no check."]
    if named != {variant.id}:
        return [f"{about} is named {' and '.join(f'`{name}`' for name in sorted(map(str, named))) or 'as nothing'}."]
    if variant.id in context.rubric.accept and (failed := [c.id for unit in result.units for c in unit.faults]):
        return [f"{about} is accepted, yet fails {', '.join(failed)}."]
    return []
