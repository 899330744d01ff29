"""Recognises the files of release 0.1.0, which kept no list of what it wrote."""

import csv
import hashlib
import json
import zipfile
from pathlib import Path

PAGE_MARK = b"""<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline';"""
GRADES_HEADER = "\ufeffstudent,score,max_score,name,status,handin,".encode()
UNDATED = (1980, 1, 1, 0, 0, 0)


def is_from_the_first_release(path: Path) -> bool:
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
