"""What `grader verify` says of one assignment."""

from collections.abc import Iterator
from functools import partial

from pydantic import BaseModel

from grader.authoring.mutants import survivors
from grader.authoring.reach import never_reached
from grader.authoring.verify import problems_of
from grader.grading.context import Context
from grader.places.place import Place


class Verified(BaseModel):
    lines: list[str]
    is_sound: bool


def findings_of(place: Place, label: str, seeds: int, mutate: bool, jobs: int) -> Verified:
    job = partial(_verified, label=label, seeds=seeds, mutate=mutate, jobs=jobs)
    return Verified.model_validate_json(place.call(job))


def _verified(context: Context, label: str, seeds: int, mutate: bool, jobs: int) -> bytes:
    if problems := list(dict.fromkeys(problems_of(context, seeds, jobs))):
        return _sent(context, [*problems, f"{label}: not ready."], is_sound=False)
    variants = {it.id for it in context.loaded.variants if it.unit in context.rubric.units and not it.is_stock}
    success = (
        f"{label}: the reference gets full marks and the starter none on {seeds} seed{'s' * (seeds > 1)}; "
        f"no impostor passes; variants of its own that are named: {len(variants)}."
    )
    lines = [*never_reached(context), success, *(_mutants(context, label, jobs) if mutate else ())]
    return _sent(context, lines, is_sound=True)


def _sent(context: Context, lines: list[str], is_sound: bool) -> bytes:
    lines = [context.loaded.course.with_short_paths(line) for line in lines]
    return Verified(lines=lines, is_sound=is_sound).model_dump_json().encode()


def _mutants(context: Context, label: str, jobs: int) -> Iterator[str]:
    count, unnoticed = survivors(context, jobs)
    for each in unnoticed:
        place, after = f"reference/{context.loaded.id}/{each.path}:{each.line}", each.after.replace("\n", "; ")
        yield f"Not caught: {place}: `{each.before}` -> `{after}`"
    yield f"{label}: the checks catch {count - len(unnoticed)} of {count} mutants."
