"""`grader list`, `new`, `verify` and `release`."""

from pathlib import Path

import click

from grader.cli import options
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
    from grader.authoring.mutants import survivors
    from grader.authoring.verify import problems_of
    from grader.course.course import find_course
    from grader.course.recognition import choose_rubric
    from grader.grading.exam import open_exam

    found, is_sound = find_course(course), True
    for name in [assignment] if assignment or rubric else found.ids:
        material, rules = choose_rubric(found, name, rubric)
        with open_exam(material, rules, language="en", trust=trust) as exam:
            problems = list(dict.fromkeys(problems_of(exam, seeds, jobs)))
            variants = {variant.id for variant in material.variants if variant.unit in rules.units}
            success = (
                f"the reference gets full marks and the starter none on {seeds} seeds; "
                f"{len(variants)} variants are named."
            )
            click.echo("\n".join([*problems, f"{material.id}: {'not ready.' if problems else success}"]))
            is_sound &= not problems
            if mutate and not problems:
                count, unnoticed = survivors(exam, jobs)
                for each in unnoticed:
                    click.echo(f"reference/{material.id}/{each.path}:{each.line}: `{each.before}` -> `{each.after}`")
                click.echo(f"{material.id}: the checks catch {count - len(unnoticed)} of {count} mutants.")
    if not is_sound:
        raise SystemExit(1)


@click.command()
@click.argument("assignment", metavar="ID")
@options.rubric_option
@click.option("--out", type=options.PATH, help="The handout's folder. Default: out/handouts/ID.")
@options.trust_option
@options.course_option
@options.language_option
def release(
    assignment: str, rubric: Path | None, out: Path | None, trust: bool, course: Path | None, lang: Language | None
) -> None:
    """Write the handout that students get, as a folder and a zip."""
    from grader.authoring.release import release as write_handout
    from grader.course.course import find_course
    from grader.course.recognition import choose_rubric
    from grader.grading.exam import open_exam

    material, rules = choose_rubric(find_course(course), assignment, rubric)
    folder = out or Path("out/handouts", material.id)
    with open_exam(material, rules, language=lang, trust=trust) as exam:
        archive = write_handout(exam, folder)
    click.echo(f"{folder}\n{archive}")


@click.command()
@click.argument("assignment", metavar="ID")
@click.option("--course", type=options.PATH, default=".", help="Where to make it. Default: this folder.")
def new(assignment: str, course: Path) -> None:
    """Make a small working assignment. The folder becomes a course."""
    from grader.authoring.new import new_assignment

    click.echo("\n".join(map(str, new_assignment(course, assignment))))


@click.command("list")
@click.argument("assignment", metavar="[ID]", required=False)
@options.course_option
@options.language_option
def list_assignments(assignment: str | None, course: Path | None, lang: Language | None) -> None:
    """Show a course's assignments, or one assignment's units, checks and variants."""
    from grader.authoring.listing import describe_assignment, describe_course
    from grader.course.course import find_course

    found, language = find_course(course), lang or "en"
    lines = (
        describe_assignment(found.material(assignment), language) if assignment else describe_course(found, language)
    )
    click.echo("\n".join(lines))
