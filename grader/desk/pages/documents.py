"""What the desk shows in a frame or a tab of its own, and the files that it hands out."""

from dataclasses import replace

import flask

from grader.classroom.publishing.publish import Report, files_of
from grader.classroom.written.kept import PDF, read_kept, suffix
from grader.classroom.written.pdf import inert_pdf
from grader.classroom.written.store import document_page
from grader.desk import views
from grader.desk.views import desk, found, roll
from grader.reports.page import render_report
from grader.text import _

pages = flask.Blueprint("documents", __name__)
NO_SCRIPT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'self'"
FOR_A_PDF = "frame-ancestors 'self'"
"""A stricter policy would keep the browser's own viewer out."""


@pages.get("/handin/<key>/file/<int:number>")
def file(key: str, number: int) -> flask.Response:
    """It goes by its number among the hand-in's files, whose names are the student's to choose."""
    work = read_kept(desk().out / found(roll().handins.get(key)).handin.record.state)
    path, translate = found(dict(enumerate(work, start=1)).get(number)), views.translate()
    if suffix(path) != PDF:
        title = translate(_("File {number}", number=number)) if views.hides_names() else path
        return _framed(document_page(work, path, title, translate), "text/html", NO_SCRIPT)
    if pdf := inert_pdf(work[path]):
        return _framed(pdf, "application/pdf", FOR_A_PDF)
    return _framed(translate(_("This PDF cannot be read. Try the one in the download.")), "text/plain", NO_SCRIPT)


@pages.get("/handin/<key>/report")
def report(key: str) -> flask.Response:
    """With the marks as they now are, and as one `student` of its team gets it."""
    marked, row = found(roll().handins.get(key)), roll().students.get(flask.request.args.get("student", ""))
    result = Report(marked, row.by_hand if row else marked.by_hand).result(roll().book, desk().out)
    shown = replace(result, name=views.name_of(marked)) if views.hides_names() else result
    return _framed(render_report(shown), "text/html", NO_SCRIPT)


@pages.get("/download/<name>")
def download(name: str) -> flask.Response:
    """It waits until the file holds every mark, and refuses rather than hand out an old one."""
    found(name if name in files_of(roll().book) else None)
    if views.publisher().catch_up(with_reports=not name.endswith(".csv")):
        flask.abort(409, views.status()["text"])
    return flask.send_file(desk().out / name, as_attachment=True)


def _framed(content: str | bytes, kind: str, policy: str) -> flask.Response:
    return flask.Response(content, mimetype=kind, headers={"Content-Security-Policy": policy})
