"""The self-check from a terminal, a notebook cell and pytest."""

import argparse
import html
import io
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from grader.errors import GraderError
from grader.reports.files import write_reports
from grader.reports.output import OutputFolder
from grader.reports.page import render_report
from grader.reports.terminal import print_summary
from grader.reports.words import points
from grader.results import Result
from grader.scoring.score import verdicts_of
from grader.selfcheck.handout import REPORT_FOLDER, Handout
from grader.selfcheck.watch import watch
from grader.text import LANGUAGES, Language, Translator, _


def main(folder: Path) -> int:
    """Exit status: 0 if every check that ran passed, 1 if not, and 2 if it could not run."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    handout = Handout(folder)
    arguments = _parser(handout.translate).parse_args()
    handout = Handout(folder, arguments.lang) if arguments.lang else handout
    show = partial(_show, arguments.out or folder / REPORT_FOLDER)
    try:
        if arguments.watch:
            watch(handout, arguments.units, show)
            return 0
        show(result := handout.check(() if arguments.pack else arguments.units))
        if arguments.pack:
            print(handout.translate(_("Hand in this file: {path}", path=str(handout.pack(result)))))
    except (GraderError, OSError) as error:
        print(handout.translate(error.args[0]) if isinstance(error, GraderError) else error, file=sys.stderr)
        return 2
    return int(any(unit.faults for unit in result.units))


def _show(out: Path, result: Result) -> None:
    write_reports(result, output := OutputFolder(out))
    output.tidy()
    print_summary(result)
    print(out / "report.html")


def _parser(translate: Translator) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=translate(_("Check your work before you hand it in.")))
    parser.add_argument("units", nargs="*", metavar="UNIT", help=translate(_("check only these units")))
    parser.add_argument("--out", type=Path, metavar="DIR", help=translate(_("where to write the report")))
    parser.add_argument("--lang", choices=LANGUAGES, help=translate(_("the language of the report")))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--watch", action="store_true", help=translate(_("check again each time that you save")))
    mode.add_argument("--pack", action="store_true", help=translate(_("check everything, and make the zip to hand in")))
    return parser


@dataclass(frozen=True, repr=False)
class Inline:
    """Shows the report in a notebook, in a frame that keeps its styles apart from the notebook's."""

    result: Result

    def __repr__(self) -> str:
        return points(self.result.score, self.result.max_score, Translator(self.result.language))

    def _repr_html_(self) -> str:
        # A frame's links would otherwise resolve against the notebook's address.
        page = render_report(self.result).replace('href="#', 'href="about:srcdoc#')
        style = "width: 100%; height: 34rem; border: 0"
        return f'<iframe sandbox title="{self!r}" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def inline(folder: Path, units: tuple[str, ...], language: Language | None) -> Inline:
    return Inline(Handout(folder, language).check(units))


def failures(handout: Handout) -> dict[str, str]:
    """For pytest: what to say of each check that did not pass."""
    verdicts = verdicts_of(handout.check())
    said = {name: (each.title, each.message, each.hint) for name, each in verdicts.items() if each.status != "passed"}
    return {name: "\n".join(filter(None, lines)) for name, lines in said.items()}
