"""The instructor's offline pages: the class at a glance, and its written answers."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grader.classroom.publishing.gradebook import Gradebook, GradebookRow, Marked
from grader.classroom.written.answers import WrittenAnswer
from grader.classroom.written.store import document_names, read_answers
from grader.reports.page import environment
from grader.results import UNDECIDED

BINS = 10

Team = list[GradebookRow]


def render_index(book: Gradebook, **extras: Any) -> str:
    """While questions await their marks, the figures are those of the code."""
    rubric, everyone = book.rubric, [(row, _of_the_code(book, row)) for row in book.rows]
    is_of_code = bool(rubric.manual) and any(row.exact is None and of_code is not None for row, of_code in everyone)
    total = float(sum(rules.points for rules in rubric.units.values()) if is_of_code else rubric.total)
    shown = (of_code if is_of_code else row.score for row, of_code in everyone)
    scores = [score for score in shown if score is not None]
    counts = Counter(min(int(round(score / total * BINS, 6)), BINS - 1) for score in scores)
    page = environment(book.graded.language).get_template("index.html")
    return page.render(
        title=book.graded.title,
        everyone=everyone,
        graded=sum(row.exact is not None for row in book.rows),
        has_questions=bool(rubric.manual),
        is_of_code=is_of_code,
        total=total,
        scores=scores,
        median=statistics.median(scores) if scores else None,
        bins=[(total * n / BINS, total * (n + 1) / BINS, counts[n]) for n in range(BINS)],
        rates=list(_pass_rates(book)),
        mistakes=_mistakes(book),
        **extras,
    )


def render_answers(book: Gradebook, out: Path) -> Iterator[str]:
    """Piece by piece, since a large class's answers, with their plots, may not fit in memory."""

    def answers_to(name: str) -> Iterator[tuple[Marked, Team, WrittenAnswer, dict[str, str]]]:
        for marked, team in book.teams:
            answers = read_answers(out / marked.handin.record.state)
            yield marked, team, answers[name], document_names(answers, marked.handin.folder)

    page = environment(book.graded.language).get_template("answers.html")
    return page.generate(title=book.graded.title, items=book.rubric.manual, answers_to=answers_to)


def _of_the_code(book: Gradebook, row: GradebookRow) -> float | None:
    scores = [row.marked.total.scores[name] for name in book.rubric.units] if row.marked else [None]
    return None if None in scores else round(sum(filter(None, scores)), 2)


def _pass_rates(book: Gradebook) -> Iterator[tuple[str, list[tuple[str, int, int, str]]]]:
    """For each check: its title, how many hand-ins passed, for how many it is decided, and its kind."""
    records = [marked.handin.record for marked, _team in book.teams]
    faults = [fault for record in records for fault in record.faults.items()]
    undecided = Counter(name for name, status in faults if status in UNDECIDED)
    not_passed = Counter(name for name, _status in faults)
    for unit in book.graded.units.values():
        rates = []
        for name, (title, kind) in unit.checks.items():
            rates.append((title, len(records) - not_passed[name], len(records) - undecided[name], str(kind)))
        yield unit.title, rates


def _mistakes(book: Gradebook) -> list[tuple[str, str, list[Team]]]:
    """Most common first, each with its hint if that is the same for all who made it."""
    made: dict[str, list[tuple[Team, str]]] = defaultdict(list)
    for marked, team in book.teams:
        for name, hint in marked.handin.record.mistakes.items():
            made[name].append((team, hint))
    ranked = sorted(made.items(), key=lambda item: (-len(item[1]), item[0]))
    found = []
    for name, cases in ranked:
        hints = {hint for _team, hint in cases}
        found.append((name, hints.pop() if len(hints) == 1 else "", [team for team, _hint in cases]))
    return found
