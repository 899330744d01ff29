"""A marker's evening, in Chromium."""

import csv
import io
import signal
import zipfile
from contextlib import contextmanager

import pypdf
import pytest
from playwright.sync_api import expect

from grader.classroom.store.changes import Cell, Kind, RowKey
from grader.classroom.store.database import Store
from tests.desk.test_groups import other_loss
from tests.pages import assert_accessible
from tests.support import markdown, notebook, read_json, write, zipped

pytestmark = pytest.mark.slow

QUESTIONS = "manual:\n  q1: {points: 2, title: Question 1, figure: accuracy, target: 50%}\n"
ATTACK = (
    "<script>alert(1)</script><img src=x onerror=alert(1)><img src='http://127.0.0.1:9/a.png'>"
    "<a href='javascript:alert(1)'>here</a><iframe src='http://127.0.0.1:9/'></iframe><svg onload=alert(1)></svg>"
    "<link rel=stylesheet href='http://127.0.0.1:9/a.css'><form action=undo><input autofocus onfocus=alert(1)></form>"
)
expect.set_options(timeout=60_000)


def answer(text, printed="accuracy: 0.4"):
    outputs = [{"output_type": "stream", "name": "stdout", "text": printed}]
    code = {"cell_type": "code", "metadata": {}, "source": "1", "outputs": outputs, "execution_count": 1}
    return notebook(markdown(f"## Question 1\n{text}"), code)


@pytest.fixture
def three(evening):
    evening.add_to_rubric(QUESTIONS)
    for name in ("ada", "bob", "eve"):
        evening.hand_in(
            {f"{name}/loss.py": evening.right, f"{name}/{name}.ipynb": answer("Since $\\ln C$ is the loss.")}
        )
    evening.run()
    return evening


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


@contextmanager
def typing_ahead(page):
    """Every key of the block waits, as it does while a page is on its way."""
    page.evaluate("() => { keys.holdDuring(() => new Promise((resolve) => (window.arrive = resolve))) }")
    yield
    page.evaluate("arrive(true)")


def click(page, text, within=""):
    page.locator(f"{within} :is(a, button):visible", has_text=text).first.click()
    page.wait_for_selector("html:not([aria-busy])")


def q1(evening):
    log = Store(evening.out).read_log()
    return [str(log[Cell(Kind.MARK, RowKey(key), "q1")].points) for key in ("ada", "bob", "eve")]


def up_to_date(page):
    page.evaluate("outbox.settle()")
    expect(page.locator("#status.current")).to_be_visible()


def saved(page):
    page.wait_for_selector("html:not([aria-busy])")
    expect(page.locator("#saved")).to_have_text("Saved")


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path().read_bytes()


def test_a_class_is_marked_by_keyboard_from_the_download_to_the_upload_files(evening, start_desk, marker):
    evening.add_to_rubric(QUESTIONS)
    people = {"11": "Ada Un", "12": "Bob Deux", "13": "Eve Trois"}
    files = {"loss.py": evening.right, "tp.ipynb": answer("Because $x_1^2$.")}
    work = {
        f"{name}_{id_}_assignsubmission_file/{path}": text
        for id_, name in people.items()
        for path, text in files.items()
    }
    write(evening.folder, {"moodle.zip": zipped(work)})
    rows = "".join(f"Participant {id_},{name},Submitted for grading,,24.00,\n" for id_, name in people.items())
    worksheet = evening.roster(f"Identifier,Full name,Status,Grade,Maximum Grade,Feedback comments\n{rows}")
    evening.run(evening.folder / "moodle.zip", rosters=worksheet)
    page = marker(start_desk(evening.out).link)

    click(page, "Start marking")
    assert page.locator("#answer math msubsup").count() == 1
    press(page, "c")
    page.keyboard.type("No proof")
    press(page, "Tab")
    page.keyboard.type("0,5")
    press(page, "Enter")
    expect(page.locator("#points")).to_have_value("1.5")
    press(page, "Enter", "1", "t")
    page.keyboard.type("See me.")
    press(page, "Escape", "Enter", "p")
    page.keyboard.type("0,25")
    press(page, "Enter")
    expect(page.locator("#end")).to_contain_text("All the answers are marked.")
    press(page, "Enter")
    page.fill("[id^=comment-] [name=points]", "1")
    click(page, "Save for everyone")
    click(page, "Back to the questions")

    grades = csv.DictReader(downloaded(page, "moodle-grades.csv").decode("utf-8-sig").splitlines())
    assert [row["Grade"] for row in grades] == ["22", "22", "20.5"]
    feedback = zipfile.ZipFile(io.BytesIO(downloaded(page, "moodle-feedback.zip")))
    assert all(text in feedback.read(feedback.namelist()[1]).decode() for text in ("No proof", "−1", "See me."))
    assert len(zipfile.ZipFile(io.BytesIO(downloaded(page, "reports.zip"))).namelist()) == 3


def test_a_class_is_settled_by_groups_and_by_keyboard_through_to_the_upload_file(evening, start_desk, marker):
    work = [other_loss(3)] * 3 + [evening.slip] * 2 + [evening.right]
    people = {str(11 + n): f"Student {letter}" for n, letter in enumerate("ABCDEF")}
    paths = [f"{name}_{id_}_assignsubmission_file/loss.py" for id_, name in people.items()]
    write(evening.folder, {"moodle.zip": zipped(dict(zip(paths, work, strict=True)))})
    rows = "".join(f"Participant {id_},{name},Submitted for grading,,20.00,\n" for id_, name in people.items())
    worksheet = evening.roster(f"Identifier,Full name,Status,Grade,Maximum Grade,Feedback comments\n{rows}")
    evening.run(evening.folder / "moodle.zip", rosters=worksheet)
    link = start_desk(evening.out).link
    page = marker(link)

    with typing_ahead(page):
        press(page, "g", "Enter", "r", "Enter", "p")
        page.keyboard.type("6,5")
        press(page, "Tab")
        page.keyboard.type("Halve it.")
        press(page, "Enter", "1")
    expect(page.locator(".apart")).to_have_count(1)
    assert page.locator(".members mark").count() == 2
    assert_accessible(page)
    is_the_first_out = "Student D" in page.inner_text(".apart")
    click(page, "Groups")
    assert_accessible(page)
    click(page, "Students")
    click(page, "Student F")
    press(page, "l", "ArrowDown", "ArrowDown", "ArrowDown", "c")
    page.keyboard.type("Long line.")
    press(page, "Tab", "1", "Enter")
    expect(page.locator("[data-line='4'] + form")).to_contain_text("Long line.")
    assert_accessible(page)
    page.goto(link)

    grades = csv.DictReader(downloaded(page, "moodle-grades.csv").decode("utf-8-sig").splitlines())
    slips = ["15", "13"] if is_the_first_out else ["13", "15"]
    assert [row["Grade"] for row in grades] == ["20", "20", "20", *slips, "18"]
    feedback = zipfile.ZipFile(io.BytesIO(downloaded(page, "moodle-feedback.zip")))
    assert sum("Halve it." in feedback.read(name).decode() for name in feedback.namelist()) == 1


def test_the_files_follow_a_mark_with_nothing_asked_for(three, start_desk, marker):
    page = marker(start_desk(three.out).link + "question/q1/next")
    press(page, "f")
    saved(page)

    up_to_date(page)
    assert three.grades == {"ada": "12", "bob": "", "eve": ""}


def test_what_a_killed_desk_could_not_save_says_so_and_is_saved_by_the_next(three, start_desk, marker):
    desk = start_desk(three.out)
    page = marker(desk.link + "question/q1/next")
    press(page, "f", "Enter", "0")
    saved(page)
    desk.stop(signal.SIGKILL)
    press(page, "Enter", "f")
    expect(page.locator("#saved")).to_have_text("Not saved")
    expect(page.locator("#trouble")).to_contain_text("The desk does not answer")
    expect(page.locator("#status")).to_have_text("This page is out of date.")
    three.run()
    assert three.grades == {"ada": "12", "bob": "10", "eve": ""}

    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(start_desk(three.out).link)

    expect(page.locator(".progress")).to_have_text("3 / 3")


def test_two_markers_are_given_different_answers_and_never_overwrite_each_other_unseen(three, start_desk, marker):
    link = start_desk(three.out).link + "question/q1/next"
    one, other = marker(link), marker(link)
    assert [page.inner_text("#whose") for page in (one, other)] == ["ada", "bob"]
    press(other, "ArrowLeft")
    expect(other.locator("#notices")).to_contain_text("has this answer open too")

    press(one, "f")
    expect(other.locator("#points")).to_have_value("2")
    press(other, "0")
    expect(other.locator("#refused")).to_contain_text("has changed this since you opened it. It is now: 2")
    assert (q1(three)[0], other.inner_text("#saved")) == ("2", "Not saved")
    click(other, "Replace it with mine")
    saved(other)
    assert q1(three)[0] == "0"
    press(other, "Control+z")

    expect(other.locator("#points")).to_have_value("2")


@pytest.mark.parametrize(
    ("keys", "marks"),
    [
        ("f Enter 0", ["2", "0", "None"]),
        ("F Enter 0 Control+z Control+z 0", ["0", "None", "None"]),
        ("f Enter 0 Control+z Control+z Control+y Control+Shift+Z p 1 Enter f", ["2", "1", "2"]),
        ("ArrowRight ArrowRight f ArrowRight 0", ["None", "None", "2"]),
        ("f Enter f Enter f Enter 0", ["2", "2", "2"]),
        ("f Enter f a a Control+z 0 Enter p 1 , 5 5 Backspace Escape", ["2", "0", "3/2"]),
    ],
)
def test_keys_count_as_if_pressed_slowly_from_the_first_page_on(three, start_desk, marker, keys, marks):
    page = marker(start_desk(three.out).link, latency=300)
    press(page, "Enter", *keys.split())
    saved(page)

    assert q1(three) == marks


def test_half_typed_points_never_count_and_a_note_is_undone_whole(three, start_desk, marker):
    page = marker(start_desk(three.out).link + "question/q1/next")
    press(page, "p")
    page.keyboard.type("0,25", delay=800)
    press(page, "Escape", "t")
    page.keyboard.type("abc", delay=800)
    press(page, "Enter", "Escape", "Control+z")
    saved(page)
    assert (q1(three)[0], page.input_value("#note")) == ("1/4", "")

    press(page, "Control+z")
    saved(page)
    assert q1(three)[0] == "None"


def test_a_bad_number_is_listed_under_its_student_and_holds_up_no_other(three, start_desk, marker):
    page = marker(start_desk(three.out).link + "question/q1/next")
    press(page, "p", "7", "Enter", "f")
    page.evaluate("outbox.settle()")
    page.reload()

    expect(page.locator("#refused")).to_contain_text("ada: 7 – Type a number from 0 to 2")
    assert q1(three) == ["None", "2", "None"]


def test_no_typed_text_is_discarded(three, start_desk, marker):
    link = start_desk(three.out).link
    page = marker(link + "question/q1/next")
    page.fill(".new-comment [name=text]", "Half written")
    press(page, "Escape", "f")
    click(page, "Report and grade")
    for name in ("remark", "override"):
        page.click(f"#{name} summary")
    page.fill("#remark textarea", "See me")
    page.fill("#override [name=points]", "4")
    page.fill("#override [name=text]", "Copied")
    click(page, "Save", "#override")

    assert (page.inner_text("#grade"), page.input_value("#remark textarea")) == ("4 / 12", "See me")
    page.goto(link + "question/q1/next")
    assert page.input_value(".new-comment [name=text]") == "Half written"


def test_an_open_page_follows_the_sheet_and_an_undo(three, start_desk, marker):
    page = marker(start_desk(three.out).link + "students")
    page.fill("#search", "BO")
    three.type_marks("student,q1\nbob,1\n")
    expect(page.locator("tbody tr:visible")).to_have_text("bob11graded")

    click(page, "bob")
    page.click("#override summary")
    page.fill("#override [name=points]", "4")
    page.fill("#override [name=text]", "Copied")
    press(page, "Enter", "Control+z")
    page.wait_for_selector("html:not([aria-busy])")
    expect(page.locator("#override button")).to_have_text(["Save"])
    expect(page.frame_locator("#report").locator(".total")).to_contain_text("11 / 12")
    assert [change.step for change in Store(three.out).read_log().history] == ["do", "do", "undo"]


def test_names_are_hidden_on_request(three, start_desk, marker):
    page = marker(start_desk(three.out).link + "question/q1/next")
    assert "ada" in page.inner_text("main")
    click(page, "Hide names")

    assert "ada" not in page.inner_html("main")
    with page.expect_popup() as whole:
        press(page, "o")
    assert "ada" not in whole.value.inner_html("main") + whole.value.title()


def test_what_needs_the_instructor_is_settled_beside_the_report(evening, start_desk, marker):
    evening.add_to_rubric("late: {per_day: 10%}\n")
    evening.hand_in({"two/p/loss.py": evening.right, "two/q/loss.py": evening.slip, "slip/loss.py": evening.slip})
    evening.hand_in({"typo/loss.py": evening.right.replace("def squared_loss", "def sqaured_loss")})
    evening.type_marks("student,days_late\nslip,2\n")
    evening.run()
    link = start_desk(evening.out).link
    page = marker(link)

    click(page, "two")
    click(page, "q/loss.py", "form")
    expect(page.frame_locator("#file").locator("[data-line='2']")).to_be_visible()
    page.get_by_label("p/loss.py").check()
    click(page, "Grade this file")
    expect(page.frame_locator("#report").locator(".total")).to_contain_text("10 / 10")
    page.goto(link)
    click(page, "typo")
    click(page, "Accept this name")
    page.goto(link + "students")
    click(page, "slip")
    page.get_by_label("Extension:").fill("1")
    click(page, "Save", "#lateness")
    page.click("#unit-squared summary")
    page.fill("#unit-squared [name=points]", "9")
    page.fill("#unit-squared [name=text]", "Said so in class.")
    click(page, "Save", "#unit-squared")

    up_to_date(page)
    assert evening.grades == {"slip": "8", "two": "10", "typo": "10"}
    assert (
        "Said so in class." in read_json(evening.out / "students/slip/result.json")["units"][0]["remarks"][0]["reason"]
    )
    page.goto(link)
    expect(page.locator("main")).not_to_contain_text("could be the answer")


def test_a_conflict_with_the_sheet_is_shown_and_settled(three, start_desk, marker):
    link = start_desk(three.out).link
    page = marker(link + "question/q1/next")
    press(page, "f")
    saved(page)
    three.type_marks("student,q1\nada,1\n")

    page.goto(link)
    expect(page.locator("main")).to_contain_text("q1 is 1 in the sheet, and 2 at the desk.")
    click(page, "ada")
    click(page, "Take the sheet's")
    up_to_date(page)
    assert three.grades["ada"] == "11"


def test_nothing_of_a_hand_in_runs_or_loads(evening, start_desk, marker):
    evening.add_to_rubric(QUESTIONS)
    svg = "<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'><image href='http://127.0.0.1:9/b.png'/></svg>"
    outputs = [
        {"output_type": "display_data", "data": {kind: text}}
        for kind, text in (("text/html", ATTACK), ("image/svg+xml", svg))
    ]
    code = {"cell_type": "code", "source": f"# {ATTACK}", "outputs": outputs}
    cells = notebook(markdown(f"## Question 1\n![](a.svg) $\\text{{{ATTACK}}}$\n\n{ATTACK}"), code)
    evening.hand_in(
        {
            "<img src=x onerror=alert(1)>/" + name: text
            for name, text in {"loss.py": evening.right, "<i onclick=alert(1)>.ipynb": cells, "a.svg": svg}.items()
        }
    )
    evening.run()
    link = start_desk(evening.out).link
    page, events = marker(link, bypass_csp=True), []
    page.on("dialog", lambda dialog: (events.append("a script ran"), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith((link, "file:", "data:")) or events.append(request.url))

    page.goto(link + "question/q1/next")
    assert page.locator("#answer img").count() == 2
    assert page.locator("#answer :is(script, iframe, svg, link, form, [onerror], a[href^=java])").count() == 0
    page.goto(page.get_by_role("link", name="Open the whole file").evaluate("link => link.href"))
    page.goto((evening.out / "answers.html").as_uri())
    assert events == []


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 380)])
def test_every_page_is_accessible(three, start_desk, marker, scheme, width):
    copied = three.right.replace("    loss = ", "    errors = errors + 0 * errors.sum(axis=0) ** 3\n    loss = ")
    three.hand_in(
        {"ada/loss.py": copied, "bob/loss.py": copied, "two/p/loss.py": three.right, "two/q/loss.py": three.slip}
    )
    three.run()
    link = start_desk(three.out).link
    page = marker(link, color_scheme=scheme, viewport={"width": width, "height": 800})
    steps = [
        lambda: click(page, "two"),
        lambda: page.goto(link + "question/q1/next"),
        lambda: (page.fill(".new-comment [name=text]", "Why?"), click(page, "Add")),
        lambda: click(page, "Question 1"),
        lambda: click(page, "History"),
        lambda: click(page, "Students"),
        lambda: click(page, "Similar pairs"),
        lambda: click(page, "ada · bob"),
        lambda: (click(page, "I have looked"), click(page, "Similar pairs"), page.get_by_text("Looked at").wait_for()),
        lambda: page.goto((three.out / "answers.html").as_uri()),
    ]

    assert_accessible(page)
    for step in steps:
        step()
        assert_accessible(page)


def test_an_open_answer_follows_a_resubmission_and_its_mark_is_kept_by_a_key(three, start_desk, marker):
    page = marker(start_desk(three.out).link + "question/q1/next")
    press(page, "f")
    saved(page)
    three.hand_in({"ada/ada.ipynb": answer("Another answer.")})
    three.run()

    expect(page.locator("#answer")).to_contain_text("Another answer.")
    expect(page.locator("#stale")).to_contain_text("ada.ipynb")
    press(page, "ArrowRight", "ArrowLeft", "k")
    up_to_date(page)
    assert (page.is_visible("#stale"), three.grades["ada"]) == (False, "12")


def test_a_draft_is_saved_out_of_the_points_that_the_page_now_shows(three, start_desk, marker):
    page = marker(start_desk(three.out).link + "students")
    click(page, "ada")
    page.click("#unit-squared summary")
    page.fill("#unit-squared [name=points]", "10")
    page.fill("#unit-squared [name=text]", "Half of it.")
    three.change_rubric("squared: 10", "squared: 20")
    three.run()
    page.reload()
    click(page, "Save", "#unit-squared")

    expect(page.locator("#unit-squared summary")).to_contain_text("10 / 20")


def test_an_open_answer_follows_the_rubrics_heading(three, start_desk, marker):
    three.hand_in({"ada/ada.ipynb": notebook(markdown("## Question 1\nOne."), markdown("## Question 2\nTwo."))})
    three.run()
    page = marker(start_desk(three.out).link + "question/q1/next")
    three.change_rubric("title: Question 1", "title: Question 2")
    three.run()

    expect(page.locator("#answer")).to_contain_text("Two.")


def test_undo_after_a_refused_number_discards_it_and_leaves_the_student_before(three, start_desk, marker):
    page = marker(start_desk(three.out).link + "question/q1/next")
    press(page, "f", "Enter", "p", "1", "5", "Enter")
    expect(page.locator("#refused")).to_contain_text("bob: 15")
    press(page, "Control+z", "0")
    saved(page)

    assert (q1(three), page.inner_text("#refused")) == (["2", "0", "None"], "")


def test_a_click_in_a_pdf_keeps_no_key_from_the_desk(three, start_desk, marker):
    writer = pypdf.PdfWriter()
    writer.add_blank_page(400, 400)
    writer.write(stream := io.BytesIO())
    three.hand_in({"ada/ada.ipynb": answer("See the PDF."), "ada/report.pdf": stream.getvalue()})
    three.run()
    page = marker(start_desk(three.out).link + "question/q1/next")
    page.wait_for_timeout(2000)
    page.click("#answer iframe")
    page.wait_for_timeout(500)
    press(page, "f")

    saved(page)
    assert q1(three)[0] == "2"


def test_points_that_are_typed_as_the_maximum_changes_wait(three, start_desk, marker):
    page = marker(start_desk(three.out).link + "question/q1/next")
    press(page, "p", "2")
    three.change_rubric("points: 2", "points: 4")
    three.run()
    expect(page.locator("#full")).to_have_text("4")
    press(page, "Enter", "p", "2", "Escape")

    up_to_date(page)
    assert three.grades == {"ada": "", "bob": "12", "eve": ""}
