"""The history of changes."""

import flask

from grader.classroom.store.changes import THE_CODE, Cell, Change, Kind
from grader.classroom.store.scheme import Scheme
from grader.desk import views
from grader.desk.state import token
from grader.desk.views import page, roll
from grader.text import _

pages = flask.Blueprint("history", __name__)
CHANGES_ON_A_PAGE = 100
KINDS = {
    Kind.MARK: _("Mark"),
    Kind.COMMENT: _("Reusable comment"),
    Kind.UNIT: _("Points of a unit"),
    Kind.OVERRIDE: _("Grade"),
    Kind.REASON: _("Reason"),
    Kind.CONFIRMATION: _("Confirmation"),
    Kind.REMARK: _("Comment on the whole"),
    Kind.EXTENSION: _("Extension"),
    Kind.DAYS_LATE: _("Days late"),
    Kind.USE: _("File to grade"),
    Kind.NAME: _("Accepted name"),
    Kind.SEEN: _("Similar pair looked at"),
    Kind.GROUP: _("Points of a group"),
    Kind.APART: _("Taken out of a group"),
    Kind.LINE: _("Comment on a line"),
}


@pages.get("/history")
def changes() -> str:
    """Of the class, or `of` one hand-in."""
    whose, history = flask.request.args.get("of"), roll().book.decisions.log.history
    listed = [each for each in history if whose in (None, token(each.cell.row.id))]
    end = flask.request.args.get("before", len(listed), type=int)
    start = max(end - CHANGES_ON_A_PAGE, 0)
    return page("history.html", changes=listed[start:end][::-1], start=start, whose=whose, **IN_WORDS)


def link_to(cell: Cell) -> str:
    """The page on which it is decided."""
    marked, is_a_question = roll().counting.get(token(cell.row.id)), cell.item in roll().book.rubric.manual
    if cell.kind is Kind.MARK and is_a_question and marked:
        return flask.url_for("questions.answer", name=cell.item, key=token(cell.row.id))
    if cell.kind is Kind.COMMENT and is_a_question:
        return flask.url_for("questions.everyone", name=cell.item)
    if cell.kind is Kind.GROUP:
        return flask.url_for("groups.group", key=cell.row.id)
    groups = roll().book.groups.of_handin.get(cell.row.id, ()) if cell.kind is Kind.APART else ()
    if group := next((each for each in groups if each.unit == cell.item), None):
        return flask.url_for("groups.group", key=group.key)
    if cell.kind is Kind.SEEN:
        return flask.url_for("similar.pairs")
    student = token(marked.members[0].id if marked and not cell.row.is_member else cell.row.id)
    if student in roll().students:
        return flask.url_for("students.student", key=student)
    return flask.url_for("history.changes")


def subject_of(cell: Cell) -> str:
    whose = (roll().students if cell.row.is_member else roll().handins).get(token(cell.row.id))
    has_a_title = cell.kind not in (Kind.SEEN, Kind.LINE) and cell.item != THE_CODE
    parts = [views.translate()(KINDS[cell.kind]), views.title_of(cell.item) if has_a_title else ""]
    if cell.kind not in (Kind.COMMENT, Kind.GROUP) and (whose or not views.hides_names()):
        parts.append(views.name_of(whose) if whose else cell.row.id)
    return " · ".join(filter(None, parts))


def value_of(change: Change) -> str:
    """A mark is shown with its comments as they were then."""
    value, kind, points, texts = change.value, change.cell.kind, change.value.points, [change.value.text]
    if kind is Kind.MARK and value.out_of is not None:
        scheme = Scheme(value.out_of, roll().book.decisions.log.comments(change.cell.item, as_of=change.at))
        points, texts = scheme.as_given(value), [*(each.text for each in scheme.given(value).values()), value.text]
    if value.line:
        comment = roll().book.decisions.log.comments(THE_CODE, as_of=change.at).get(value.comments[0])
        texts = [views.translate()(_("Line {line}", line=value.line.line)), comment.text if comment else ""]
    if value.accepts:
        texts.insert(0, views.translate()(_("Accepted as right")))
    if value and (kind in (Kind.CONFIRMATION, Kind.SEEN, Kind.APART) or (kind is Kind.USE and views.hides_names())):
        return "✓"
    figures = [views.translate().number(float(each)) for each in (points, value.out_of) if each is not None]
    amount = "" if points is None else " / ".join(figures)
    if kind is Kind.COMMENT and points:
        amount = f"−{figures[0]}"
    return " · ".join(filter(None, (amount, *(text[:200] for text in texts)))) or "–"


IN_WORDS = {"link_to": link_to, "subject_of": subject_of, "value_of": value_of}
