"""Proves an assignment before it goes out."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import partial

from grader.authoring.messages import missing_translations
from grader.course.variants import Variant, apply_variants
from grader.grading.exam import Exam
from grader.grading.grade import grade
from grader.grading.key import LiveKey
from grader.grading.workers import in_workers
from grader.results import UNDECIDED, Result
from grader.submission.files import Files


def problems_of(exam: Exam, seeds: int, jobs: int) -> Iterator[str]:
    """The first seed is the one that grading uses."""
    extra_seeds = [None, *(f"verify-{number}" for number in range(1, seeds))]
    for _seed, problems in in_workers(exam, partial(_with_seed, exam), extra_seeds, jobs):
        yield from problems
    variants = [variant for variant in exam.key.variants if variant.unit in exam.rubric.units]
    for _variant, problems in in_workers(exam, partial(_with_variant, exam), variants, jobs):
        yield from problems
    for path, entries in missing_translations(exam.material):
        yield f"{path}: these messages have no translation, or one with other placeholders:\n\n{entries}"


def graded(exam: Exam, files: Mapping[str, str], unit: str | None = None) -> Result:
    """With a unit, only it and those that rely on it are graded."""
    only = {unit}
    for each in exam.units:
        only |= {each.id for check in each.checks if any(p.unit.id in only for p in check.prerequisites)}
    names = [each.id for each in exam.units if unit is None or each.id in only]
    return grade(exam, Files.of(files), "verify", only=names)


def _with_seed(exam: Exam, seed: str | None) -> list[str]:
    key = LiveKey(exam.material, exam.launcher, seed or exam.rubric.seed)
    reseeded = dataclasses.replace(exam, key=key)
    try:
        reference, starter = (graded(reseeded, files) for files in (exam.material.solution, exam.material.starter))
    finally:
        key.close()
    if faults := [flag.detail for flag in (*reference.flags, *starter.flags) if flag.reason == "fault"]:
        return faults
    checks, where = exam.material.assignment.checks, f" with seed {seed}" if seed else ""
    problems = [
        f"{checks[f'{unit.id}.{check.id}'].place}: the reference fails {unit.id}.{check.id}{where}: {check.message}"
        for unit in reference.units
        for check in unit.checks
        if check.status != "passed"
    ]
    problems += [f"The starter earns {unit.score} in {unit.id}{where}." for unit in starter.units if unit.score != 0]
    total = float(exam.rubric.total - sum(item.points for item in exam.rubric.manual.values()))
    if abs(reference.max_score - total) > 0.005:
        problems.append(f"The checks are worth {reference.max_score}, but the rubric's points add up to {total}.")
    return problems


def _with_variant(exam: Exam, variant: Variant) -> list[str]:
    material = exam.material
    result = graded(exam, apply_variants(material.solution, material.assignment, [variant]), variant.unit)
    checks = [check for unit in result.units for check in unit.checks if check.kind != "advice"]
    named = {check.diagnosis for check in checks} - {None}
    about = f"{variant.place}: `{variant.id}` in {variant.unit}"
    if any(check.status in UNDECIDED for check in checks):
        return [flag.detail for flag in result.flags]
    if not named and all(check.status == "passed" for check in checks):
        return [f"{about} is caught by no check."]
    if named != {variant.id}:
        return [f"{about} is named {' and '.join(f'`{name}`' for name in sorted(map(str, named))) or 'as nothing'}."]
    if variant.id in exam.rubric.accept and (failed := [c.id for unit in result.units for c in unit.faults]):
        return [f"{about} is accepted, yet fails {', '.join(failed)}."]
    return []
