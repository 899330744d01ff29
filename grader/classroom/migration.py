"""Brings an output folder of an earlier release up to date. No other module knows their formats.

Release 0.1.0 kept only its results and `.state/run.json`. The next one added `.class.json`, the journal `.written`,
format 1 of `desk.sqlite`, and `.state/desk.json`. Whatever is replaced is kept in `.earlier/`.
"""

import contextlib
import csv
import hashlib
import json
import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

from grader.classroom.intake.download import Entry, Layout
from grader.classroom.intake.marks import cell_under
from grader.classroom.options import BatchOptions
from grader.classroom.plan import Plan, make_plan
from grader.classroom.store.changes import THE_SHEET, Cell, Change, Kind, Marker, RowKey, Value, as_text
from grader.classroom.store.database import STATE, WITNESS, Store
from grader.classroom.store.decisions import Decisions
from grader.classroom.store.graded import Choices, Inputs, Record
from grader.classroom.store.log import Action, Log
from grader.classroom.store.register import Known, Register, Version
from grader.classroom.store.scheme import Scheme
from grader.classroom.written.answers import Finder
from grader.classroom.written.kept import KEPT, read_kept
from grader.course.course import BUNDLED, find_course
from grader.errors import GraderError
from grader.grading.score import score_checks
from grader.reports.files import read_result
from grader.reports.output import OutputFolder
from grader.text import Translator

EARLIER, REGISTER, OVERVIEW, RUN = ".earlier", ".class.json", f"{STATE}/desk.json", f"{STATE}/run.json"
UNKNOWN = "unknown"
"""For the data of a version, since a result has only a digest of the code."""
PAGE_MARK = b"""<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline';"""
GRADES_HEADER = "\ufeffstudent,score,max_score,name,status,handin,".encode()
UNDATED = (1980, 1, 1, 0, 0, 0)


def old_register(store: Store) -> Register:
    """It is empty for a new folder. The files of 0.1.0 become the grader's own."""
    out = store.out
    if (out / WITNESS).exists() and not store.format:
        raise GraderError(f"{store.path} is gone. Put it back, or choose another --out to start without its marks.")
    results = sorted(out.glob("students/*/result.json"))
    adopt_files(out, [*out.glob("*.*"), *results, *out.glob("students/*/report.html")])
    register, old = Register(), _stored(out, REGISTER)
    for path in results:
        with contextlib.suppress(ValueError, KeyError, TypeError):  # it is somebody else's file
            result = json.loads(path.read_bytes())
            register.handins[result["student"]] = Known([result["name"]], version=Version(result["digest"], UNKNOWN))
            register.assignment = result["assignment"]
            register.points |= {unit["id"]: Fraction(str(unit["max_score"])) for unit in result["units"]}
    if overview := _stored(out, OVERVIEW):
        register.points = {
            name: Fraction(each["points"]) for name, each in (overview["units"] | overview["questions"]).items()
        }
    if not old:
        register.options = _stored(out, RUN)
        register.people = {
            key: Version() for key, (_score, work) in register.options.get("grades", {}).items() if not work
        }
        return register
    handins = {
        key: Known(each["names"], each["source"], each["version"] and _version(**each["version"]))
        for key, each in old["handins"].items()
    }
    people = {key: _version(**each) for key, each in old["people"].items()}
    return Register(
        old["assignment"], old["download"], old.get("course"), old["options"], handins, people, register.points
    )


def create_store(plan: Plan, store: Store) -> None:
    """With the old register, the desk's log, and the work that each cell of the sheet was typed for."""
    entries, register, log = {entry.id: entry for entry in plan.entries}, plan.register, Log()

    def completed(version: Version, key: str) -> Version:
        is_the_same_code = version.data == UNKNOWN and key in entries and entries[key].version.code == version.code
        return entries[key].version if is_the_same_code else version

    for key, known in register.handins.items():
        known.version = known.version and completed(known.version, key)
    for change in _of_the_desk(plan, store):
        log.add(change)
    sheet = Action(log, THE_SHEET, "old-sheet")
    for cell, value, version in _of_the_sheet(plan, store, log):
        sheet.set(cell, value, completed(version, cell.row.id))
    store.create(register, [*(_with_a_fixed_zero(each, log) for each in log.history), *sheet.changes])
    if (store.out / REGISTER).exists():
        (store.out / EARLIER).mkdir(exist_ok=True)
        (store.out / REGISTER).replace(store.out / EARLIER / REGISTER)


def _old_rows(store: Store) -> list[tuple[Any, ...]]:
    if not store.format:
        return []
    with store.connected() as connection:
        return connection.execute("SELECT * FROM changes ORDER BY id").fetchall()


def _of_the_desk(plan: Plan, store: Store) -> Iterator[Change]:
    for number, at, marker, name, kind, row, item, points, text, comments, code, data, _undoes in _old_rows(store):
        if kind != "overruled":
            cell = Cell(Kind(kind.removeprefix("member ")), RowKey(row, kind.startswith("member ")), item)
            value = Value(points and Fraction(points), text, tuple(json.loads(comments)), out_of=_out_of(cell, plan))
            yield Change(
                f"old-{number}",
                f"old-{number}",
                datetime.fromisoformat(at),
                Marker(marker, name),
                cell,
                value,
                _version(code, data),
            )


def _with_a_fixed_zero(change: Change, log: Log) -> Change:
    """Format 1 stored a typed zero as the sum of the mark's deductions."""
    mark, scheme = change.value, Scheme(change.value.out_of or Fraction(0), log.comments(change.cell.item))
    is_a_zero = change.cell.kind is Kind.MARK and mark.points == sum(scheme.deductions(mark).values())
    return replace(change, value=replace(mark, points=Fraction(0))) if is_a_zero else change


def _of_the_sheet(plan: Plan, store: Store, log: Log) -> Iterator[tuple[Cell, Value, Version]]:
    """A value that the desk overruled is set aside. With no sheet, each is cleared again, as it was."""
    for key, columns in _stored(store.out, REGISTER).get("cells", {}).items():
        row = RowKey(key) if key in plan.register.handins else RowKey(key.removeprefix("member "), is_member=True)
        for heading, seen in columns.items():
            cell, text = cell_under(heading, row), seen["value"]
            if cell.kind is Kind.CONFIRMATION:
                value = Value(text=text, typed=text)
            else:
                value = Value(Fraction(text), out_of=_out_of(cell, plan), typed=as_text(Fraction(text)))
            yield cell, value, _version(**seen["version"])
            if plan.sheet is None:
                yield cell, Value(), Version()
    overruled = {
        (row, item): text for *_who, kind, row, item, _, text, _, _, _, _ in _old_rows(store) if kind == "overruled"
    }
    for cell, value in plan.typed.items():
        text = overruled.get((cell.row.id, f"{'member ' * cell.row.is_member}{cell.kind} {cell.item}"))
        is_the_same = text == value.typed or (cell.kind is Kind.EXTENSION and text == value.text[:16])
        if is_the_same and log[cell.at_desk]:
            yield cell, Value(typed=value.typed), Version()


def stored_grading(store: Store, course: Path | None) -> tuple[Plan, dict[str, Record]] | None:
    """The last batch's verdicts, so that the desk opens with no code run and no download. None if they are gone."""
    out, overview = store.out, _stored(store.out, OVERVIEW)
    if not overview or store.format > 1:
        return None
    register, entries = old_register(store), []
    states = {key: f"{STATE}/students/{each['folder']}" for key, each in overview["handins"].items()}
    platform: Layout = "moodle" if "moodle-feedback.zip" in overview["files"] else "canvas"
    for key, each in overview["handins"].items():
        known, kept = register.handins[key], out / states[key] / KEPT
        layout = "folders" if known.source else platform
        entries.append(Entry(key, known.names[-1], layout, out, each["days_late"] is None, [("", kept)], known.source))
        entries[-1].version = _version(**each["version"])
    options = replace(BatchOptions.of(register, out), is_same_class=True)
    plan = make_plan(find_course(course or Path(register.course or BUNDLED)), options, entries, register, Log())
    log = Log()
    for change in _of_the_desk(plan, store):
        log.add(change)
    decisions, records = Decisions(log, plan.rubric, register), {}
    for entry in entries:
        old, work = _stored(out, f"{states[entry.id]}/record.json"), read_kept(out / states[entry.id])
        verdicts = read_result(out / states[entry.id] / "verdicts.json")
        if old["inputs"]["course"] != plan.loaded.under(plan.rubric).stamp or old["units"].keys() != {
            *plan.rubric.units,
            *plan.rubric.manual,
        }:
            return None
        translate = Translator(verdicts.language, plan.loaded.catalogues)
        checked = score_checks(verdicts, plan.loaded.assignment, plan.rubric)
        checked = replace(checked, result=translate(checked.result))
        in_the_sheet = plan.typed.get(cell_under("use", RowKey(entry.id)), Value()).text.splitlines()
        chosen = decisions.choices(RowKey(entry.id), entry.version, work)
        choices = Choices(chosen.use or tuple(sorted(in_the_sheet)), chosen.names)
        inputs, answers = (
            Inputs(*map(old["inputs"].get, Inputs._fields)),
            Finder(work, plan.rubric, translate).answers(),
        )
        records[entry.id] = Record.of(states[entry.id], inputs, choices, entry.version, checked, work, answers)
        records[entry.id].save(checked, out)
    return plan, records


def _stored(out: Path, name: str) -> dict[str, Any]:
    """Empty if the file is absent."""
    path = next((each for each in (out / name, out / EARLIER / name) if each.is_file()), None)
    try:
        return json.loads(path.read_bytes()) if path else {}
    except ValueError as error:
        raise GraderError(f"{path} is damaged. Restore it, or choose another --out.") from error


def _version(code: str, data: str | None) -> Version:
    return Version(code, UNKNOWN if data is None else data)


def _out_of(cell: Cell, plan: Plan) -> Fraction | None:
    points = plan.register.points
    return sum(points.values(), Fraction(0)) if cell.kind is Kind.OVERRIDE else points.get(cell.item)


def adopt_files(folder: Path, paths: list[Path]) -> None:
    """Lists those that 0.1.0 wrote as the grader's own. Nothing shows whether one was edited, so a copy is kept."""
    out = OutputFolder(folder)
    for path in paths:
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not out.has_listed(name) and _is_from_the_first_release(path):
            copy = folder / EARLIER / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
            out.note(name, path)


def _is_from_the_first_release(path: Path) -> bool:
    match path.name:
        case "report.html" | "index.html" | "answers.html":
            return _is_page(path)
        case "result.json":
            return path.read_bytes().startswith(b'{"format":1,"assignment":')
        case "grades.csv":
            return _is_listed_on_the_class_page(path) and _has_the_last_runs_grades(path)
        case "moodle-grades.csv" | "canvas-grades.csv" | "moodle-feedback.zip":
            return _is_listed_on_the_class_page(path)
        case "marks.xlsx":
            blank = path.parent / ".state/blank-marks"
            return blank.is_file() and blank.read_text("ascii") == hashlib.sha256(path.read_bytes()).hexdigest()
    return _is_autograder(path)


def _is_page(path: Path) -> bool:
    content = path.read_bytes()
    return content.startswith(b"<!doctype html>") and PAGE_MARK in content and content.rstrip().endswith(b"</html>")


def _is_listed_on_the_class_page(path: Path) -> bool:
    index = path.with_name("index.html")
    return index.is_file() and _is_page(index) and f'<a href="{path.name}">'.encode() in index.read_bytes()


def _has_the_last_runs_grades(path: Path) -> bool:
    content, run = path.read_bytes(), path.parent / ".state/run.json"
    if not content.startswith(GRADES_HEADER):
        return False
    if not run.is_file():
        return True
    _header, *rows = csv.reader(content.decode("utf-8-sig", "replace").splitlines(keepends=True))
    scores = [score for score, _inputs in json.loads(run.read_bytes())["grades"].values()]
    return [row[1:2] for row in rows] == [["" if score is None else f"{score:g}"] for score in scores]


def _is_autograder(path: Path) -> bool:
    """Its entries have no date, so one that was added or changed by hand stands out."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        is_ours = {"run_autograder", "grader/classroom/gradescope.py"} <= set(archive.namelist())
        return is_ours and all(info.date_time == UNDATED for info in archive.infolist())
