"""The instructor's offline pages: the class at a glance, and its written answers."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2

from grader.classroom.grading.cache import STATE
from grader.classroom.publishing.concerns import Concern
from grader.classroom.publishing.gradebook import GradebookRow, by_handin
from grader.classroom.written.answers import Answer
from grader.classroom.written.store import document_names, read_answers
from grader.grading.context import Context
from grader.reports.page import environment
from grader.results import UNDECIDED
from grader.text import _

BINS = 10
STATUSES = {
    "graded": _("graded"),
    "pending": _("pending"),
    "no hand-in": _("no hand-in"),
    "not graded": _("not graded"),
}

Team = list[GradebookRow]


def render_index(context: Context, everyone: Sequence[GradebookRow], attention: list[Concern], **extras: Any) -> str:
    """While questions await their marks, the figures are those of the code."""
    rubric, teams = context.rubric, by_handin(everyone)
    of_code = {id(each): _of_the_code(each, context) for each in everyone}
    is_of_code = bool(rubric.manual) and any(each.score is None and of_code[id(each)] is not None for each in everyone)
    total = float(sum(rules.points for rules in rubric.units.values()) if is_of_code else rubric.total)
    shown = of_code.values() if is_of_code else (each.score for each in everyone)
    scores = [score for score in shown if score is not None]
    counts = Counter(min(int(round(score / total * BINS, 6)), BINS - 1) for score in scores)
    return _template("index.html", context).render(
        title=context.translate.gettext(context.loaded.assignment.title),
        its_own=context.translate.gettext,
        everyone=[(each, of_code[id(each)]) for each in everyone],
        graded=sum(each.score is not None for each in everyone),
        has_questions=bool(rubric.manual),
        statuses=STATUSES,
        concerns=attention,
        is_of_code=is_of_code,
        total=total,
        scores=scores,
        median=statistics.median(scores) if scores else None,
        bins=[(total * n / BINS, total * (n + 1) / BINS, counts[n]) for n in range(BINS)],
        rates=list(_pass_rates(context, teams)),
        mistakes=_mistakes(teams),
        **extras,
    )


def render_answers(context: Context, everyone: Sequence[GradebookRow], out: Path) -> Iterator[str]:
    """Piece by piece, since a large class's answers, with their plots, may not fit in memory."""

    def answers_to(name: str) -> Iterator[tuple[Team, Answer, dict[str, str]]]:
        for team in by_handin(everyone):
            answers = read_answers(out / STATE / "students" / team[0].folder)
            yield team, answers[name], document_names(answers, team[0].folder)

    title = context.translate.gettext(context.loaded.assignment.title)
    return _template("answers.html", context).generate(title=title, items=context.rubric.manual, answers_to=answers_to)


def _template(name: str, context: Context) -> jinja2.Template:
    return environment(context.translate.language).get_template(name)


def _of_the_code(row: GradebookRow, context: Context) -> float | None:
    scores = [row.record.units[name] for name in context.rubric.units] if row.record else [None]
    return None if None in scores else round(sum(filter(None, scores)), 2)


def _pass_rates(context: Context, teams: Sequence[Team]) -> Iterator[tuple[Any, list[tuple[Any, int, int]]]]:
    """For each check: how many hand-ins passed, of those for which it is decided."""
    tally = Counter(fault for team in teams if team[0].record for fault in team[0].record.faults.items())
    for unit in context.units:
        rates = []
        for check in context.checks_of(unit):
            decided = len(teams) - sum(tally[check.name, status] for status in UNDECIDED)
            failed = sum(
                count for (name, status), count in tally.items() if name == check.name and status not in UNDECIDED
            )
            rates.append((check, decided - failed, decided))
        yield unit, rates


def _mistakes(teams: Sequence[Team]) -> list[tuple[str, str, list[Team]]]:
    """Most common first, each with its most common hint."""
    made: dict[str, list[tuple[Team, str]]] = defaultdict(list)
    for team in teams:
        for name, hint in team[0].record.mistakes.items() if team[0].record else ():
            made[name].append((team, hint))
    ranked = sorted(made.items(), key=lambda item: (-len(item[1]), item[0]))
    return [
        (name, statistics.mode(hint for _team, hint in cases), [team for team, _hint in cases])
        for name, cases in ranked
    ]
