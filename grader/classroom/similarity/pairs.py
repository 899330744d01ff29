"""The class's most similar pairs, among this year's hand-ins and those of earlier years."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from grader.classroom.grading.cache import STATE, digest, folder_names
from grader.classroom.intake.belonging import class_name
from grader.classroom.intake.download import read_download
from grader.classroom.intake.sheets import as_one_cell, write_csv
from grader.classroom.publishing.gradebook import GradebookRow
from grader.classroom.similarity.code import traits_of_code
from grader.classroom.similarity.profile import PROFILE, profile_of, read_profile
from grader.classroom.similarity.ranking import Subject, rank
from grader.classroom.similarity.traits import Trait
from grader.classroom.store.markbook import Cell, Kind
from grader.classroom.written.answers import Finder
from grader.classroom.written.kept import keep, readable
from grader.classroom.written.store import save_answers
from grader.grading.context import Context
from grader.reports.output import write_whole

SIMILARITY = f"{STATE}/similarity.json"
WORTH_A_LOOK = 0.6
EARLIER_YEARS = "\0"


@dataclass(frozen=True)
class Compared:
    id: str
    name: str
    state: str
    """Its folder, from the output folder."""
    team: str
    stamp: str
    """It changes when the profile does."""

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
        return Cell(Kind.SEEN, self.first.id, self.second.id)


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


def find_similar(context: Context, compared: Sequence[Compared], out: Path) -> Similarity:
    """It is worked out again only if some hand-in has changed."""
    stamp = digest(compared)
    if (out / SIMILARITY).exists() and (earlier := read_similarity(out)).stamp == stamp:
        return earlier
    subjects = [Subject(read_profile(out / each.state), each.team) for each in compared]
    ranking = rank(subjects, traits_of_code(list(context.starter.values())))
    pairs = [
        SimilarPair(compared[each.first], compared[each.second], each.score, each.code, each.prose, each.mistakes)
        for each in ranking.pairs
    ]
    similarity = Similarity(stamp, pairs, ranking.ignored)
    write_whole(out / SIMILARITY, _JSON.dump_json(similarity))
    return similarity


def of_this_year(everyone: Sequence[GradebookRow]) -> list[Compared]:
    compared: dict[str, Compared] = {}
    for row in everyone:
        if row.record and (entry := row.person.entry):
            inputs, state = row.record.inputs, f"{STATE}/students/{row.folder}"
            team = f"team {row.person.team}" if row.person.team else f"hand-in {entry.id}"
            stamp = digest(inputs.of_verdicts, inputs.points)
            compared.setdefault(entry.id, Compared(entry.id, row.record.name, state, team, stamp))
    return list(compared.values())


def of_an_earlier_year(context: Context, download: Path, project: Collection[str], out: Path) -> Iterator[Compared]:
    """They are read, and never run."""
    entries = read_download(download, project)
    folders, rules = folder_names(entries), digest(context.rubric.model_dump_json(), context.versions)
    for entry in entries:
        files, _refusal, version = entry.examine()
        stamp = digest(version, rules)
        state = f"{STATE}/earlier/{folders[entry.id]}-{stamp}"
        if not (out / state / PROFILE).exists():
            work = readable(files)
            answers = Finder(work, context.rubric, context.translate).answers()
            keep(work, out / state)
            save_answers(answers, out / state)
            profile_of(context, files, [each.prose for each in answers.values()], None).save(out / state)
        name = f"{class_name(download)}/{entry.id}"
        yield Compared(name, f"{entry.name} ({class_name(download)})", state, EARLIER_YEARS, stamp)


def similarity_csv(similarity: Similarity) -> bytes:
    rows = [["first", "second", "score", "code", "answers", "mistakes", "first_name", "second_name"]]
    for pair in similarity.pairs:
        ids, names = (pair.first.id, pair.second.id), (pair.first.name, pair.second.name)
        scores = (f"{each:.3f}" for each in (pair.score, pair.code, pair.prose, pair.mistakes))
        rows.append([*map(as_one_cell, ids), *scores, *map(as_one_cell, names)])
    return write_csv(rows).encode("utf-8-sig")
