from datetime import UTC, datetime

import openpyxl
import pytest

from grader.classroom.intake import marks
from grader.classroom.intake.class_list import ClassList
from grader.classroom.intake.roster import Person
from grader.classroom.store.changes import RowKey
from grader.classroom.store.log import Log
from grader.classroom.store.register import Register
from grader.dates import parse_date
from grader.errors import GraderError
from grader.reports.output import OutputFolder
from grader.rubric import Rubric
from tests.support import write

RUBRIC = Rubric.model_validate(
    {
        "assignment": "a",
        "units": {"u": "8"},
        "manual": {"q1": "2"},
        "late": {"per_day": "0.1", "deadline": "2026-10-06"},
    }
)
CLEAN = "student,q1,comment\n007,1.5,Très bien\n"
PEOPLE = [Person("z", "Zoé Le Gall", upload="007"), Person("mate", "Max Mate"), Person("absent", "Abe Sent")]
CLASS = ClassList({"007": "007", "b": "b"}, PEOPLE, Register())


def read(path):
    cells = marks.read_marks(path, RUBRIC, CLASS, Register(), Log())
    return {f"{cell.row} {cell.item or cell.kind}": value.typed for cell, value in cells.items()}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        'student,name,q1,comment\n007,"LE GALL, Zoe",1.5,Très bien\n',
        "student,name,q1,comment,confirm hand-in\n007,Zoé,1.5,Très bien,no\n",
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\r\nÉtudiant;Q1;Commentaire\r\n7;1,50;Très bien\r\n;;\r\n".encode("cp1252"),
        "student,q1,# comment,comment\n007,1.5,Private,Très bien\n",
        'Marks, autumn\n\n comment , Q1 , STUDENT\nTrès bien,"1,5", 7.0\n,,b\n',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(write(tmp_path, {"m.csv": content}) / "m.csv") == {"007 q1": "1.5", "007 remark": "Très bien"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("student,q1\nb,good", r"row 2, column B \(q1\): `good` is not a number"),
        ("student,q1\n\nb,3", r"row 3, column B \(q1\): 3 is more than 2"),
        ("student,q1\nb,-1", "not a number of 0 or more"),
        ("student,q1\nb,1,5", "row 2, column C: this row is longer"),
        ("student,q11\nb,1", "Did you mean `q1`"),
        ("student,q1,Q1\nb,1,2", "there twice"),
        ("student,q1\nc,1", "`c` is not the id of one student"),
        ("student,q1\nb,1\nB,2", "already on row 2"),
        ("student,override\nb,5", "needs a reason"),
        ("student,q1\nabsent,1", "no hand-in of their own"),
        ("student,extension\nb,08/10/2026", "which is the day"),
        ("student,name,q1\n007,Max Mate,1", "is the id of Zoé Le Gall, but the name beside it is Max Mate"),
        ("student,name,q1\n007,Someone Else,1", "one column sorted"),
        ("student,name,q1\nb,007,1", "one column sorted"),
        ("student,extension\nb,2026-10-08T12:00Z", "has a time zone and"),
        ("who,q1\nb,1", "no column `student`"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, content, message):
    with pytest.raises(GraderError, match=message):
        read(write(tmp_path, {"m.csv": content}) / "m.csv")


def typed_in(folder, **cells):
    marks.write_sheet(OutputFolder(folder), {RowKey("007"): "=Zoé", RowKey("b"): "B"}, CLASS, RUBRIC, Log())
    assert marks.find_marks(OutputFolder(folder)) is None
    book = openpyxl.load_workbook(folder / "marks.xlsx")
    assert book.active["B2"].data_type == "s"
    for place, value in cells.items():
        book.active[place] = value
    book.save(folder / "marks.xlsx")
    return marks.find_marks(OutputFolder(folder))


def test_the_workbook_is_read_once_it_is_typed_in(tmp_path):
    rows = read(typed_in(tmp_path, C2=0.1 + 0.2, G3=datetime(2026, 10, 8)))
    assert rows == {"007 q1": "0.3", "b extension": "2026-10-08 23:59:59"}

    write(tmp_path, {"marks.csv": CLEAN})
    with pytest.raises(GraderError, match="two marks sheets"):
        marks.find_marks(OutputFolder(tmp_path))


@pytest.mark.parametrize("value", [datetime(2026, 5, 1), "=1+1", True])
def test_a_cell_that_the_spreadsheet_made_into_something_else_is_refused(tmp_path, value):
    with pytest.raises(GraderError, match="row 2, column C"):
        read(typed_in(tmp_path, C2=value))


@pytest.mark.parametrize(
    "typed",
    [
        "2026-03-17 23:58",
        "2026-03-17T23:58:00",
        "17/03/2026 23h58",
        "3/17/2026 11:58 PM",
        "Tuesday, 17 March 2026, 11:58 PM",
        "mardi 17 mars 2026, 23:58",
        "March 17th, 2026 at 11:58pm",
    ],
)
def test_dates_in_either_language(typed):
    assert parse_date(typed) == datetime(2026, 3, 17, 23, 58)


@pytest.mark.parametrize(
    "typed",
    [
        "2026-10-06T23:59:00Z",
        "2026-10-06T23:59:00.000+00:00",
        "2026-10-06 23:59:00 UTC",
        "2026-10-06 19:59 -04:00",
        "2026-10-07T01:59+0200",
        "7 October 2026, 1:59 AM (GMT+2)",
    ],
)
def test_dates_with_a_zone(typed):
    assert parse_date(typed) == datetime(2026, 10, 6, 23, 59, tzinfo=UTC)


@pytest.mark.parametrize("typed", ["2026-10-06 23:59 EDT", "2026-10-06 23:59 Europe/Paris"])
def test_a_zone_that_is_not_understood_is_named_as_the_problem(typed):
    with pytest.raises(ValueError, match="the time zone in"):
        parse_date(typed)
