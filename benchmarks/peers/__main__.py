"""The command: `python -m benchmarks.peers`."""

from pathlib import Path

import click

from benchmarks.peers.agreement import faults
from benchmarks.peers.contenders.base import Contender
from benchmarks.peers.contenders.ours import Ours, OursWithoutLines
from benchmarks.peers.contenders.with_nbgrader import Nbgrader
from benchmarks.peers.contenders.with_otter import Otter
from benchmarks.peers.contenders.with_pytest import Pytest
from benchmarks.peers.environments import CURRENT, ROOT, Environment, installed
from benchmarks.peers.measure import Measurement, measure
from benchmarks.peers.table import table
from benchmarks.peers.task.files import LIBRARIES
from benchmarks.peers.task.submissions import generate

CONTENDERS: tuple[type[Contender], ...] = (Ours, OursWithoutLines, Pytest, Nbgrader, Otter)
OUT = ROOT / "out" / "bench"


@click.command()
@click.option("--count", type=click.IntRange(min=1), default=50, help="How many submissions. Default: 50.")
@click.option(
    "--only",
    type=click.Choice([each.name for each in CONTENDERS]),
    multiple=True,
    help="A peer to run beside the grader; may be repeated. `grader` runs it alone. Default: all.",
)
@click.option("--library", "libraries", type=click.Choice(LIBRARIES), multiple=True, help="Default: both.")
@click.option(
    "--environments",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=OUT / "environments",
    help="Where the peers are installed, and kept between runs. Default: out/bench/environments.",
)
def main(count: int, only: tuple[str, ...], libraries: tuple[str, ...], environments: Path) -> None:
    """Time the grader and its peers on one class. Fail unless all give the same scores."""
    chosen = {
        each: _environment(each, environments)
        for each in CONTENDERS
        if not only or issubclass(each, Ours) or each.name in only
    }
    labels = {
        each.name: f"{each.name} {environment.version(each.name)}" if each.requirements else each.name
        for each, environment in chosen.items()
    }
    measurements: list[Measurement] = []
    problems: list[str] = []
    for library in dict.fromkeys(libraries or LIBRARIES):
        submissions, measured = generate(library, count), []
        for contender, environment in chosen.items():
            click.echo(f"Timing {contender.name} with {library} {environment.version(library)}", err=True)
            folder = OUT / "runs" / library / contender.name
            measured.append(measure(contender(environment, folder, library, submissions)))
        measurements += measured
        problems += [f"{library}, {fault}" for fault in faults(submissions, measured)]
    click.echo(table(measurements, labels))
    if problems:
        raise click.ClickException("\n".join(["The scores are wrong, so the times mean nothing.", *problems]))
    agreed = "all gave the same scores, and " if len(chosen) > 1 else ""
    click.echo(f"\nSubmissions: {count}. With one worker each, {agreed}only right work got full marks.")


def _environment(contender: type[Contender], folder: Path) -> Environment:
    if not contender.requirements:
        return CURRENT
    return installed(folder / contender.name, [*contender.requirements, *LIBRARIES])


if __name__ == "__main__":
    main()
