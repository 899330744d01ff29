"""Saves a hand-in's answers for the desk, and the documents that they are in for the offline page."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from grader.classroom.written.answers import Answers, WrittenAnswer
from grader.classroom.written.kept import PDF, Work, suffix
from grader.classroom.written.pdf import inert_pdf
from grader.classroom.written.render import Renderer
from grader.reports.output import OutputFolder, write_whole
from grader.reports.page import environment
from grader.text import Translator

ANSWERS = "answers.json"
_JSON = TypeAdapter(dict[str, WrittenAnswer])


def save_answers(answers: Mapping[str, WrittenAnswer], state: Path) -> None:
    write_whole(state / ANSWERS, _JSON.dump_json(dict(answers)))


def read_answers(state: Path) -> dict[str, WrittenAnswer]:
    return _JSON.validate_json((state / ANSWERS).read_bytes())


def document_names(answers: Mapping[str, WrittenAnswer], folder: str) -> dict[str, str]:
    """For each file that holds an answer, its copy in the output folder. A student's name for it is not used."""
    paths = sorted({part.path for answer in answers.values() for part in answer.parts})
    endings = (PDF if suffix(path) == PDF else ".html" for path in paths)
    return {
        path: f"answers/{folder}/{at + 1}{ending}" for at, (path, ending) in enumerate(zip(paths, endings, strict=True))
    }


def write_documents(answers: Answers, folder: str, work: Work, translate: Translator, out: OutputFolder) -> Answers:
    """Returns the answers, with each PDF that cannot be read marked as such."""
    unreadable = set()
    for path, name in document_names(answers, folder).items():
        is_a_pdf = suffix(path) == PDF
        if content := inert_pdf(work[path]) if is_a_pdf else document_page(work, path, path, translate).encode():
            out.write(name, content)
        else:
            unreadable.add(path)
    for answer in answers.values():
        answer.parts = [replace(part, can_be_opened=part.path not in unreadable) for part in answer.parts]
    return answers


def document_page(work: Work, path: str, title: str, translate: Translator) -> str:
    page = environment(translate.language).get_template("document.html")
    return page.render(title=title, content=Renderer(work, path, translate).whole())
