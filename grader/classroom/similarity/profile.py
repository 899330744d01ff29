"""What one hand-in is compared by."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from grader.classroom.similarity.code import traits_of_code
from grader.classroom.similarity.traits import Trait, traits_of_mistakes, traits_of_prose
from grader.grading.context import Context
from grader.grading.locate import search_in
from grader.reports.output import write_whole
from grader.results import Result
from grader.submission.files import Files

PROFILE = "traits.json"


@dataclass(frozen=True)
class Profile:
    paths: list[str]
    """The files that hold the assignment's units."""
    code: list[Trait]
    prose: list[Trait]
    mistakes: dict[Trait, str]

    def save(self, state: Path) -> None:
        write_whole(state / PROFILE, _JSON.dump_json(self))


_JSON = TypeAdapter(Profile)


def read_profile(state: Path) -> Profile:
    return _JSON.validate_json((state / PROFILE).read_bytes())


def profile_of(context: Context, files: Files, prose: Collection[str], result: Result | None) -> Profile:
    """An earlier year's work is not run, and has no result."""
    paths = _graded_paths(result) or _likely_paths(context, files)
    paths = [path for path in paths if path in files.code]
    return Profile(
        paths,
        sorted(traits_of_code([files.code[path] for path in paths])),
        sorted({each for text in prose for each in traits_of_prose(text)}),
        traits_of_mistakes(result) if result else {},
    )


def _graded_paths(result: Result | None) -> list[str]:
    return sorted({unit.source.start.file for unit in (result.units if result else ()) if unit.source})


def _likely_paths(context: Context, files: Files) -> list[str]:
    search = search_in(context, files, ())
    best = (search.candidates(unit.target)[:1] for unit in context.units if unit.target)
    return sorted({candidate.symbol.path for each in best for candidate in each})
