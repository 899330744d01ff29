"""Brings an output folder of an earlier release up to date. No other module knows their formats.

Release 0.1.0 kept only its results and `.state/run.json`. The next one added `.class.json`, the journal `.written`,
format 1 of `desk.sqlite`, and `.state/desk.json`. Whatever is replaced is kept in `.earlier/`.
"""

import contextlib
import csv
import hashlib
import json
import shutil
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

from grader.classroom.intake.download import Entry, Layout
from grader.classroom.intake.marks import cell_under
from grader.classroom.options import BatchOptions
from grader.classroom.plan import Plan, make_plan
from grader.classroom.store.changes import THE_SHEET, Cell, Change, Kind, Marker, RowKey, Value, as_text
from grader.classroom.store.database import FORMAT, STATE, Store
from grader.classroom.store.decisions import Decisions
from grader.classroom.store.graded import GRADED_CLASS, Inputs, Record, contents_of
from grader.classroom.store.log import Action, Log
from grader.classroom.store.register import Known, Register, Version, digest
from grader.classroom.store.scheme import Scheme
from grader.classroom.written.answers import Finder
from grader.classroom.written.kept import KEPT, read_kept
from grader.course.course import BUNDLED, find_course
from grader.errors import GraderError
from grader.reports.files import read_result
from grader.reports.output import OutputFolder, write_whole
from grader.results import Deduction, Result
from grader.rubric import Rubric
from grader.scoring.rounding import Points
from grader.scoring.score import Checked
from grader.text import translator

EARLIER, REGISTER, OVERVIEW, RUN = ".earlier", ".class.json", f"{STATE}/desk.json", f"{STATE}/run.json"
UNKNOWN = "unknown"
"""For the data of a version, since a result has only a digest of the code."""
PAGE_MARK = b"""<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline';"""
GRADES_HEADER = "\ufeffstudent,score,max_score,name,status,handin,".encode()
UNDATED = (1980, 1, 1, 0, 0, 0)


def old_register(store: Store) -> Register:
    """It is empty for a new folder. The files of 0.1.0 become the grader's own."""
    out = store.out
    adopt_files(out, [*out.glob("*.*"), *out.glob("students/*/*")])
    register = _from_the_results(out)
    if overview := _stored(out, OVERVIEW):
        items = overview["units"] | overview["questions"]
        register.points = {name: Fraction(item["points"]) for name, item in items.items()}
    if old := _stored(out, REGISTER):
        register.assignment, register.download = old["assignment"], old["download"]
        register.course, register.options = old.get("course"), old["options"]
        register.people = {key: _version(**version) for key, version in old["people"].items()}
        for key, known in old["handins"].items():
            version = known["version"] and _version(**known["version"])
            register.handins[key] = Known(known["names"], known["source"], version)
    return register


def _from_the_results(out: Path) -> Register:
    run = _stored(out, RUN)
    absent = [key for key, (_score, work) in run.pop("grades", {}).items() if not work]
    register = Register(options=run, people=dict.fromkeys(absent, Version()))
    for path in sorted(out.glob("students/*/result.json")):
        with contextlib.suppress(ValueError, KeyError, TypeError):  # it is somebody else's file
            result = json.loads(path.read_bytes())
            register.handins[result["student"]] = Known([result["name"]], version=Version(result["digest"], UNKNOWN))
            register.assignment = result["assignment"]
            register.points |= {unit["id"]: Fraction(str(unit["max_score"])) for unit in result["units"]}
    return register


def create_store(plan: Plan, store: Store) -> None:
    """With the old register, the desk's log, and the work that each cell of the sheet was typed for."""
    entries = {entry.id: entry for entry in plan.entries}

    def completed(version: Version, key: str) -> Version:
        is_the_same_code = version.data == UNKNOWN and key in entries and entries[key].version.code == version.code
        return entries[key].version if is_the_same_code else version

    for key, known in plan.register.handins.items():
        known.version = known.version and completed(known.version, key)
    _note_the_contents(plan)
    _forget_what_is_digested_otherwise(store.out)
    log, overruled = _old_log(store, plan.register)
    old_file = _path_of(store.out, REGISTER)
    noted_at = datetime.fromtimestamp(old_file.stat().st_mtime if old_file else 0, UTC)
    sheet = Action(log, THE_SHEET, "old-sheet", at=noted_at)
    for cell, value, version in _old_cells(store.out, plan):
        sheet.set(cell, value, completed(version, cell.row.id))
    for cell, value in plan.typed.items():
        as_it_was_noted = value.text[:16] if cell.kind is Kind.EXTENSION and value.text else value.typed
        if log[cell.at_desk] and overruled.get(cell.at_desk) == as_it_was_noted:
            sheet.set(cell, Value(typed=value.typed))
    store.create(plan.register, [*(_with_a_fixed_zero(each, log) for each in log.history), *sheet.changes])
    if (store.out / REGISTER).exists():
        (store.out / EARLIER).mkdir(exist_ok=True)
        (store.out / REGISTER).replace(store.out / EARLIER / REGISTER)


def _note_the_contents(plan: Plan) -> None:
    """From the kept work, so that a later version with the same answers keeps its marks."""
    for handin in _stored(plan.options.out, OVERVIEW).get("handins", {}).values():
        with contextlib.suppress(FileNotFoundError):
            work = read_kept(plan.options.out / STATE / "students" / handin["folder"])
            answers = Finder(work, plan.rubric, translator("en")).answers()
            plan.register.contents[digest(*_version(**handin["version"]))] = contents_of(work, answers)


def _forget_what_is_digested_otherwise(out: Path) -> None:
    """Drop the old digests of hand-ins and marks. They are now computed otherwise, and would all look like changes."""
    if run := _stored(out, RUN):
        for _score, inputs in run["grades"].values():
            for name in ("handin", "by_hand") if inputs else ():
                inputs.pop(name, None)
        write_whole(out / RUN, json.dumps(run).encode())


def _old_log(store: Store, register: Register) -> tuple[Log, dict[Cell, str]]:
    """The desk's changes, and for each cell the sheet's value that the desk overruled."""
    log, overruled, rows = Log(), {}, []
    if store.format:
        with store.connected() as connection:
            rows = connection.execute("SELECT * FROM changes ORDER BY id").fetchall()
    for number, at, marker, name, kind, row, item, points, text, comments, code, data, _undoes in rows:
        if kind == "overruled":
            overruled[_cell(row, *item.rsplit(" ", 1))] = text
            continue
        key, cell, who = f"old-{number}", _cell(row, kind, item), Marker(marker, name)
        value = Value(points and Fraction(points), text, tuple(json.loads(comments)), out_of=_out_of(cell, register))
        log.add(Change(key, key, datetime.fromisoformat(at), who, cell, value, _version(code, data)))
    return log, overruled


def _cell(row: str, kind: str, item: str) -> Cell:
    return Cell(Kind(kind.removeprefix("member ")), RowKey(row, is_member=kind.startswith("member ")), item)


def _with_a_fixed_zero(change: Change, log: Log) -> Change:
    """Format 1 stored a typed zero as the sum of the mark's deductions."""
    mark, scheme = change.value, Scheme(change.value.out_of or Fraction(0), log.comments(change.cell.item))
    is_a_zero = change.cell.kind is Kind.MARK and mark.points == sum(scheme.deductions(mark).values())
    return replace(change, value=replace(mark, points=Fraction(0))) if is_a_zero else change


def _old_cells(out: Path, plan: Plan) -> Iterator[tuple[Cell, Value, Version]]:
    """What was last seen in each cell of the sheet. If there is no sheet now, it is cleared again, as it was then."""
    for key, columns in _stored(out, REGISTER).get("cells", {}).items():
        row = RowKey(key) if key in plan.register.handins else RowKey(key.removeprefix("member "), is_member=True)
        for heading, seen in columns.items():
            cell, text = cell_under(heading, row), seen["value"]
            if cell.kind is Kind.CONFIRMATION:
                value = Value(text=text, typed=text)
            else:
                value = Value(Fraction(text), out_of=_out_of(cell, plan.register), typed=as_text(Fraction(text)))
            yield cell, value, _version(**seen["version"])
            if plan.sheet is None:
                yield cell, Value(), Version()


def stored_grading(store: Store, course: Path | None) -> tuple[Plan, dict[str, Record]] | None:
    """The last batch's verdicts, so that the desk opens with no code run and no download.

    None if they are gone, or if the rubric now has other units or questions.
    """
    out, overview = store.out, _stored(store.out, OVERVIEW)
    if not overview or store.format == FORMAT or (out / GRADED_CLASS).exists():
        return None
    print(f"Bringing {out} up to date for this release. That happens once.", file=sys.stderr, flush=True)
    register, entries = old_register(store), []
    states = {key: f"{STATE}/students/{each['folder']}" for key, each in overview["handins"].items()}
    platform: Layout = "moodle" if "moodle-feedback.zip" in overview["files"] else "canvas"
    for key, handin in overview["handins"].items():
        known, kept, is_late = register.handins[key], out / states[key] / KEPT, handin["days_late"] is None
        layout = "folders" if known.source else platform
        entries.append(Entry(key, known.names[-1], layout, out, is_late, [("", kept)], known.source))
        entries[-1].version = _version(**handin["version"])
    options = replace(BatchOptions.of(register, out), is_same_class=True)
    plan = make_plan(find_course(course or Path(register.course or BUNDLED)), options, entries, register, Log())
    if overview["units"].keys() != plan.rubric.units.keys() or plan.rubric.manual.keys() - overview["questions"].keys():
        return None
    decisions = Decisions(_old_log(store, register)[0], plan.rubric, register)
    with contextlib.suppress(FileNotFoundError):
        return plan, {entry.id: _record(plan, entry, states[entry.id], decisions) for entry in entries}
    return None


def _as_published(verdicts: Result, published: Result, rubric: Rubric) -> Checked:
    """The checks and the rules of marking have changed since, so each check keeps the share that it was given."""
    scored = {unit.id: unit for unit in published.units}
    units, points = [], {}
    for unit in (each for each in verdicts.units if each.id in rubric.units):
        shown = scored[unit.id]
        scale = rubric.units[unit.id].points / (Fraction(str(shown.max_score)) or 1)
        exact = [(Fraction(str(each.score or 0)), Fraction(str(each.max_score))) for each in shown.checks]
        points[unit.id] = [Points(scale * earned, scale * possible) for earned, possible in exact]
        deductions = []
        for check, its_points in zip(shown.checks, points[unit.id], strict=True):
            if check.score is not None and (lost := float(its_points.lost)):
                reason = check.score_reason or check.message
                deductions.append(Deduction(reason, lost, f"{unit.id}.{check.id}", (check.id,), at_stake=lost))
        units.append(replace(unit, deductions=tuple(deductions)))
    return Checked(replace(verdicts, units=tuple(units)), points)


def _record(plan: Plan, entry: Entry, state: str, decisions: Decisions) -> Record:
    out, row = plan.options.out, RowKey(entry.id)
    verdicts, work = read_result(out / state / "verdicts.json"), read_kept(out / state)
    inputs = Inputs(*map(_stored(out, f"{state}/record.json")["inputs"].get, Inputs._fields))
    choices = decisions.choices(row, entry.version, work)
    if in_the_sheet := plan.typed.get(cell_under("use", row)):
        choices = choices._replace(use=choices.use or tuple(sorted(in_the_sheet.text.splitlines())))
    translate = translator(verdicts.language)
    checked = _as_published(verdicts, read_result(out / "students" / Path(state).name / "result.json"), plan.rubric)
    checked = replace(checked, result=translate(checked.result))
    answers = Finder(work, plan.rubric, translate).answers()
    record = Record.of(state, inputs, choices, entry.version, checked, work, answers)
    record.save(checked, out)
    return record


def _path_of(out: Path, name: str) -> Path | None:
    return next((each for each in (out / name, out / EARLIER / name) if each.is_file()), None)


def _stored(out: Path, name: str) -> dict[str, Any]:
    """Empty if the file is absent."""
    path = _path_of(out, name)
    try:
        return json.loads(path.read_bytes()) if path else {}
    except ValueError as error:
        raise GraderError(f"{path} is damaged. Restore it, or choose another --out.") from error


def _version(code: str, data: str | None) -> Version:
    return Version(code, UNKNOWN if data is None else data)


def _out_of(cell: Cell, register: Register) -> Fraction | None:
    return register.total if cell.kind is Kind.OVERRIDE else register.points.get(cell.item)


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
