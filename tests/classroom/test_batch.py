import subprocess
import sys
import time
from dataclasses import replace

import pytest

from grader.classroom.store.database import Store
from grader.errors import GraderError
from tests.support import markdown, needs, notebook, read_json, write, zipped


def test_every_hand_in_gets_a_row_and_a_bad_one_stops_nothing(evening):
    evening.hand_in(
        {
            "a/loss.py": evening.right,
            "=SUM(1);@x/loss.py": evening.slip,
            "broken/loss.py": "def squared_loss(:",
            "empty/notes.pdf": "",
            "evil.zip": zipped({"../x.py": ""}),
            "two/p/loss.py": evening.right,
            "two/q/loss.py": evening.slip,
        }
    )
    summary = evening.run(jobs=2)

    assert evening.grades == {"a": "10", "'=SUM(1);'@x": "7.5", "broken": "0", "empty": "", "evil": "", "two": ""}
    assert needs(summary) == {
        "Hand-ins whose code could not be read": 2,
        "Several files could be the answer": 1,
    }
    assert "evil" not in (evening.out / "students/a/report.html").read_text("utf-8")


def test_one_student_cannot_read_another(evening):
    theft = f"def squared_loss(p, y):\n    exec(open({str(evening.folder / 'class/a/loss.py')!r}).read())"
    evening.hand_in({"a/loss.py": evening.right, "thief/loss.py": theft})

    assert [concern.title for concern in evening.run().concerns] == ["Blocked attempts on the sandbox"]
    assert evening.grades["thief"] == "0"


def test_a_rerun_grades_only_what_changed_and_says_why(evening):
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.slip, "c/loss.py": evening.slip})
    assert (evening.run().ran, evening.run().ran) == (3, 0)

    evening.hand_in({"b/loss.py": evening.right})
    summary = evening.run()
    assert (summary.ran, [(each.person.id, why) for each, why in summary.moved]) == (
        1,
        [("b", "7.5 → 10: a change in the hand-in, or the file to use")],
    )

    text = evening.rubric.read_text().replace("squared: 10", "squared: {points: 20, checks: {value: 6}}")
    evening.rubric.write_text(text.replace("0.75", "0.5"))
    summary = evening.run()
    assert (summary.ran, evening.grades) == (0, {"a": "20", "b": "20", "c": "12.73"})
    assert read_json(evening.out / "students/c/result.json")["score"] == 12.73

    evening.add_to_rubric("accept: missing-half\n")
    assert (evening.run().ran, evening.grades["c"]) == (3, "20")


def test_a_killed_run_resumes(evening):
    evening.add_to_rubric("find_lines: no\n")
    slow = evening.right.replace("    N = len", "    __import__('time').sleep(0.002)\n    N = len")
    download = evening.hand_in({f"s{n}/loss.py": slow.replace("0.5", str(n % 2 or 0.5)) for n in range(10)})
    command = [sys.executable, "-m", "grader", "batch", download, "--out", evening.out]
    with subprocess.Popen([*command, "--course", evening.folder / "course", "--jobs=2"]) as process:
        while process.poll() is None and len(list(evening.out.glob(".state/students/*/*/graded.json"))) < 2:
            time.sleep(0.01)
        process.kill()

    assert 0 < evening.run().ran <= 8
    assert [
        read_json(evening.out / f"students/s{n}/result.json")["units"][0]["checks"][0]["status"] for n in range(10)
    ] == ["passed", "failed"] * 5


def test_the_marks_sheet_decides_and_is_never_overwritten(evening):
    evening.add_to_rubric("manual:\n  q1: {points: 2, title: Question 1}\nlate: {per_day: 10%}\n")
    answer = notebook(markdown("## Question 1"), markdown("Because <b>ln C</b>."), markdown("## Next\nNot this."))
    files = {f"{name}/loss.py": evening.right for name in ("007", "b", "c", "d/p")} | {"d/q/loss.py": evening.slip}
    evening.hand_in(files | {"b/tp.ipynb": answer})
    evening.run()
    assert set(evening.grades.values()) == {""}
    page = (evening.out / "answers.html").read_text("utf-8")
    assert page.index("Because <b>ln C</b>.") < page.index("goes on with “Next”") < page.index("Not this")

    typed = (
        "Notes du TP\r\n\r\nStudent;Q1;override;reason;comment;extension;days_late;use;# moi\r\n"
        "7;1,5;;;Très bien;;;;x\r\nb;2;;;;1;2,5;;\r\nc;;3;Plagiat;;;;;\r\n;;;;;;;;\r\nd;0;;;;;;q/loss.py;\r\n"
    ).encode("cp1252")
    write(evening.out, {"marks.csv": typed})
    summary = evening.run()

    assert (evening.grades, summary.ran) == ({"007": "11.5", "b": "9.6", "c": "3", "d": "7.5"}, 0)
    assert "Très bien" in (evening.out / "students/007/report.html").read_text("utf-8")
    assert (evening.out / "marks.csv").read_bytes() == typed


def test_an_output_folder_keeps_to_one_assignment(evening):
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.right})
    evening.run()
    store = Store(evening.out)
    store.save_register(replace(store.read_register(), assignment="other"))

    with pytest.raises(GraderError, match="holds the grades and marks of other"):
        evening.run()


def test_what_ran_unconfined_is_graded_again_in_the_sandbox_and_never_the_other_way(evening):
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.slip})

    assert [evening.run(trust=trust).ran for trust in (True, False, True)] == [2, 2, 0]
    assert read_json(evening.out / "students/a/result.json")["confined"]
