"""How often the line at fault is found with no known mistake to help, on the mutants of a solution.

python -m benchmarks.faulty_lines [SOLUTION] [--assignment ID | --rubric FILE] [--every N]
"""

import ast
from collections import Counter
from functools import partial
from pathlib import Path

import click

from grader.authoring.mutants import Mutant, mutants, owners_of
from grader.course.course import BUNDLED, Course
from grader.course.recognition import choose_rubric
from grader.grading.context import Context, open_context
from grader.grading.pipeline import grade
from grader.grading.workers import in_workers
from grader.results import CORRECTNESS
from grader.submission.files import Files
from grader.submission.program import Place

MOST_LINES = 3
"""A report that marks more than these has not located anything."""


@click.command(help=__doc__)
@click.argument("solution", type=click.Path(exists=True, path_type=Path), default=BUNDLED / "examples/right")
@click.option("--assignment")
@click.option("--rubric", type=click.Path(exists=True, path_type=Path))
@click.option("--every", default=1, help="Try only one mutant in so many.")
@click.option("--jobs", default=2)
def main(solution: Path, assignment: str | None, rubric: Path | None, every: int, jobs: int) -> None:
    names = (path.relative_to(solution).as_posix() for path in sorted(solution.rglob("*.py")))
    files = {name: (solution / name).read_text("utf-8") for name in names if not name.startswith(".")}
    loaded, rules = choose_rubric(Course(BUNDLED), assignment, rubric, [Files.of(files)])
    tally: Counter[str] = Counter()
    with open_context(loaded, rules) as context:
        context.key.variants = [each for each in context.key.variants if each.id in rules.accept]
        written = [each for path, text in files.items() for each in mutants(path, text, [range(len(text))])]
        tried = [each for each in written if owners_of(context, each, files)][::every]
        for mutant, places in in_workers(context, partial(_places, context, files), tried, jobs):
            found = _outcome(mutant, places)
            tally[found] += 1
            if found in ("no line", "wrong line"):
                change = f"{mutant.before[:50]!r} → {mutant.after[:50]!r}"
                click.echo(f"{found}: {mutant.path}:{mutant.line}: {change} {sorted(places or ())}")
    harmless = tally.pop("harmless", 0)
    shares = (f"{name} for {count} ({count / tally.total():.1%})" for name, count in tally.most_common())
    click.echo(f"{tally.total()} mutants give a wrong result, and {harmless} do not: {', '.join(shares)}")


def _places(context: Context, files: dict[str, str], mutant: Mutant) -> set[Place] | None:
    """The lines that the report marks, or None if no result is wrong."""
    owners = owners_of(context, mutant, files)
    result = grade(context, Files.of(files | {mutant.path: mutant.text}), "mutant", only=owners)
    faults = [check for unit in result.units for check in unit.faults if check.kind in CORRECTNESS]
    places = {(place.file, place.line) for check in faults if (place := check.evidence.location)}
    return places if faults else None


def _outcome(mutant: Mutant, places: set[Place] | None) -> str:
    if places is None:
        return "harmless"
    if not places:
        return "no line"
    is_right = any((mutant.path, line) in places for line in _lines_of(mutant))
    return "right line" if is_right and len(places) <= MOST_LINES else "wrong line"


def _lines_of(mutant: Mutant) -> range:
    """Those of the simple statement that was changed."""
    for node in ast.walk(ast.parse(mutant.text)):
        if isinstance(node, ast.stmt) and not hasattr(node, "body"):
            lines = range(node.lineno, (node.end_lineno or 0) + 1)
            if mutant.line in lines:
                return lines
    return range(mutant.line, mutant.line + 1)


if __name__ == "__main__":
    main()
