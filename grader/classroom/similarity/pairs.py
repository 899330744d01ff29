"""The class's most similar pairs, among this year's hand-ins and those of earlier years."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from grader.classroom.intake.belonging import class_name
from grader.classroom.intake.download import read_download
from grader.classroom.intake.roster import Person
from grader.classroom.intake.sheets import as_one_cell, write_csv
from grader.classroom.similarity.code import traits_of_code
from grader.classroom.similarity.profile import PROFILE, profile_of, read_profile
from grader.classroom.similarity.ranking import Author, rank
from grader.classroom.similarity.traits import Trait
from grader.classroom.store.changes import Cell, Kind, RowKey
from grader.classroom.store.database import STATE
from grader.classroom.store.graded import Record
from grader.classroom.store.register import digest
from grader.classroom.written.answers import Finder
from grader.classroom.written.kept import keep, readable
from grader.classroom.written.store import save_answers
from grader.grading.context import Context
from grader.reports.output import OutputFolder, write_whole

SIMILAR, SIMILARITY = "similarity.csv", f"{STATE}/similarity.json"
WORTH_A_LOOK = 0.6
EARLIER_YEARS = "\0"


@dataclass(frozen=True)
class Compared:
    id: str
    name: str
    state: str
    """Its folder, from the output folder. It is another when the work has changed."""
    team: str

    @property
    def is_earlier(self) -> bool:
        return self.team == EARLIER_YEARS


@dataclass(frozen=True)
class SimilarPair:
    first: Compared
    second: Compared
    score: float
    code: float
    prose: float
    mistakes: float

    @property
    def cell(self) -> Cell:
        """Where the desk notes that it has been looked at."""
        return Cell(Kind.SEEN, RowKey(self.first.id), self.second.id)


@dataclass(frozen=True)
class Similarity:
    stamp: str
    pairs: list[SimilarPair]
    ignored: list[Trait]

    @property
    def suspects(self) -> list[SimilarPair]:
        return [pair for pair in self.pairs if pair.score >= WORTH_A_LOOK]


_JSON = TypeAdapter(Similarity)


def read_similarity(out: Path) -> Similarity:
    return _JSON.validate_json((out / SIMILARITY).read_bytes())


def find_similar(context: Context, compared: Sequence[Compared], out: OutputFolder) -> None:
    """It is worked out again only if some hand-in has changed."""
    path, stamp = out.path / SIMILARITY, digest(compared)
    if not (path.exists() and read_similarity(out.path).stamp == stamp):
        subjects = [Author(read_profile(out.path / each.state), each.team) for each in compared]
        ranking = rank(subjects, traits_of_code(list(context.starter.values())))
        pairs = [
            SimilarPair(compared[each.first], compared[each.second], each.score, each.code, each.prose, each.mistakes)
            for each in ranking.pairs
        ]
        write_whole(path, _JSON.dump_json(Similarity(stamp, pairs, ranking.ignored)))
    out.write(SIMILAR, _as_csv(read_similarity(out.path)))


def of_this_year(people: Sequence[Person], records: Mapping[str, Record]) -> list[Compared]:
    """The same work from two members of a team is compared once."""
    compared: dict[object, Compared] = {}
    for person in (each for each in people if each.upload):
        record, team = records[person.upload], f"team {person.team}" if person.team else f"hand-in {person.upload}"
        compared.setdefault(
            (team, record.version), Compared(person.upload, person.team or person.name, record.state, team)
        )
    return list(compared.values())


def of_an_earlier_year(context: Context, download: Path, project: Collection[str], out: Path) -> Iterator[Compared]:
    """They are read, and never run."""
    rules = digest(context.rubric.model_dump_json(), context.versions)
    for entry in read_download(download, project, assignment=context.loaded.id):
        files, _refusal, version = entry.examine()
        state = f"{STATE}/earlier/{digest(version, rules)}"
        if not (out / state / PROFILE).exists():
            work = readable(files)
            answers = Finder(work, context.rubric, context.translate).answers()
            keep(work, out / state)
            save_answers(answers, out / state)
            profile_of(context, files, [each.prose for each in answers.values()], None).save(out / state)
        name = f"{class_name(download)}/{entry.id}"
        yield Compared(name, f"{entry.name} ({class_name(download)})", state, EARLIER_YEARS)


def _as_csv(similarity: Similarity) -> bytes:
    rows = [["first", "second", "score", "code", "answers", "mistakes", "first_name", "second_name"]]
    for pair in similarity.pairs:
        ids, names = (pair.first.id, pair.second.id), (pair.first.name, pair.second.name)
        scores = (f"{each:.3f}" for each in (pair.score, pair.code, pair.prose, pair.mistakes))
        rows.append([*map(as_one_cell, ids), *scores, *map(as_one_cell, names)])
    return write_csv(rows).encode("utf-8-sig")
