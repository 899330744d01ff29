"""`grader list`, `new`, `import`, `verify` and `release`."""

from pathlib import Path

import click

from grader.cli import options
from grader.cli.installing import install_option, with_torch_if_needed
from grader.text import Language


@click.command()
@click.argument("assignment", metavar="[ID]", required=False)
@options.rubric_option
@click.option("--seeds", type=click.IntRange(min=1), default=20, show_default=True)
@click.option("--mutate", is_flag=True, help="Also list small changes to the reference that no check notices.")
@options.jobs_option
@options.trust_option
@options.course_option
def verify(
    assignment: str | None, rubric: Path | None, seeds: int, mutate: bool, jobs: int, trust: bool, course: Path | None
) -> None:
    """Prove an assignment, or all of them, before it goes out."""
    from grader.authoring.findings import findings_of
    from grader.authoring.verify import rubrics_to_verify
    from grader.course.course import find_course
    from grader.course.recognition import choose_rubric
    from grader.places.choosing import open_place

    found, is_sound = find_course(course), True
    names = [assignment] if assignment else found.ids
    for path in [rubric] if rubric else [path for name in names for path in rubrics_to_verify(found, name)]:
        loaded, rules = choose_rubric(found, assignment, path)
        label = loaded.id if path.stem == loaded.id else f"{loaded.id}, with {path.name}"
        with open_place(loaded, rules, language="en", trust=trust) as place:
            findings = findings_of(place, label, seeds, mutate, jobs)
        click.echo("\n".join(findings.lines))
        is_sound &= findings.is_sound
    if not is_sound:
        raise SystemExit(1)


@click.command()
@click.argument("assignment", metavar="ID")
@options.rubric_option
@click.option("--out", type=options.PATH, help="The handout's folder. Default: out/handouts/ID.")
@options.jobs_option
@install_option
@options.trust_option
@options.course_option
@options.language_option
def release(
    assignment: str,
    rubric: Path | None,
    out: Path | None,
    jobs: int,
    install_torch: bool,
    trust: bool,
    course: Path | None,
    lang: Language | None,
) -> None:
    """Write the handout that students get, as a folder and a zip."""
    from grader.authoring.release import release as write_handout
    from grader.course.course import find_course
    from grader.course.recognition import choose_rubric
    from grader.places.choosing import open_place

    loaded, rules = choose_rubric(find_course(course), assignment, rubric)
    folder = out or Path("out/handouts", loaded.id)

    def run() -> Path:
        with open_place(loaded, rules, language=lang, trust=trust) as place:
            return write_handout(place, folder, jobs)

    archive = with_torch_if_needed(run, lambda _archive: False, install_torch)
    click.echo(f"{folder}\n{archive}")


@click.command()
@click.argument("assignment", metavar="ID")
@click.option("--course", type=options.PATH, default=".", help="Where to make it. Default: this folder.")
def new(assignment: str, course: Path) -> None:
    """Make a small working assignment. The folder becomes a course."""
    from grader.authoring.new import new_assignment

    click.echo("\n".join(map(str, new_assignment(course, assignment))))


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.PATH)
@click.option("--root", type=options.PATH, help="The folder that they run in. Default: the first one's.")
@click.option("--id", "name", help="The assignment's id. Default: from the first file's name.")
@click.option("--tests", multiple=True, type=options.PATH, help="A further notebook or file that holds tests.")
@click.option("--starter", type=options.PATH, help="The folder of the students' files, if no marker shows the gaps.")
@click.option("--markers", nargs=2, metavar="BEGIN END", help="Your own comments around a solution.")
@click.option("--course", type=options.PATH, default=".", help="Where to make it. Default: this folder.")
@options.jobs_option
@install_option
@options.trust_option
def import_assignment(
    files: tuple[Path, ...],
    root: Path | None,
    name: str | None,
    tests: tuple[Path, ...],
    starter: Path | None,
    markers: tuple[str, str] | None,
    course: Path,
    jobs: int,
    install_torch: bool,
    trust: bool,
) -> None:
    """Make a graded assignment of a solved notebook, or of solved files and their tests."""
    from grader.authoring.new import require_an_id
    from grader.course.markers import USUAL, Markers
    from grader.importing.importer import import_master
    from grader.importing.master import default_id, read_master
    from grader.reports.progress import after_a_while
    from grader.reports.words import printable

    name = name or default_id(files[0])
    require_an_id(name)
    master = read_master(files, tests, root or files[0].parent, starter, Markers.spelt(*markers) if markers else USUAL)

    def run() -> list[str]:
        with after_a_while() as progress:
            return import_master(master, name, course, jobs=jobs, trust=trust, progress=progress)

    click.echo(printable("\n".join(with_torch_if_needed(run, lambda _lines: False, install_torch))))


@click.command("list")
@click.argument("assignment", metavar="[ID]", required=False)
@options.rubric_option
@options.course_option
@options.language_option
def list_assignments(assignment: str | None, rubric: Path | None, course: Path | None, lang: Language | None) -> None:
    """Show a course's assignments, or one assignment's units, checks and variants."""
    from grader.authoring.listing import describe_assignment, describe_course
    from grader.course.course import find_course
    from grader.course.recognition import choose_rubric

    found, language = find_course(course), lang or "en"
    if assignment or rubric:
        lines = describe_assignment(*choose_rubric(found, assignment, rubric), language)
    else:
        lines = describe_course(found, language)
    click.echo("\n".join(lines))
