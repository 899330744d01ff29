"""The pages, in headless Chromium."""

import dataclasses

import pytest

from grader.classroom.intake.roster import Person
from grader.classroom.publishing import dashboard
from grader.classroom.publishing.concerns import Concern
from grader.classroom.publishing.gradebook import Gradebook
from grader.classroom.store.decisions import Decisions
from grader.classroom.store.graded import Choices, GradedClass, HandIn, Inputs, Record, UnitOutline
from grader.classroom.store.log import Log
from grader.classroom.store.register import Contents, Register, Version
from grader.reports.files import read_result, write_reports
from grader.reports.fixes import first_fixes
from grader.reports.output import OutputFolder
from grader.scoring.rounding import Points
from grader.scoring.score import Subtotal
from tests.pages import assert_accessible
from tests.support import DENSE, GOOD, ROOT, edited, in_softmax, run

ATTACK = "</pre><img src=x onerror=alert(1)><script>alert(1)</script>"


@pytest.fixture(scope="module")
def result(context):
    slips = {path: (ROOT / "examples/slips" / path).read_text("utf-8") for path in GOOD}
    files = in_softmax(f"for _ in X: print({ATTACK!r})", files=slips)
    files = edited("        dH = self", f"        raise ValueError({ATTACK!r})\n        dH = self", DENSE, files)
    return dataclasses.replace(run(context, files), student=ATTACK, comment=ATTACK)


@pytest.fixture
def report(result, tmp_path):
    write_reports(result, OutputFolder(tmp_path))
    return tmp_path / "report.html"


def opened(browser, path, **options):
    page, requests = browser.new_page(**options), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    return page


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 360)])
def test_the_report_is_accessible(browser, report, scheme, width):
    assert_accessible(opened(browser, report, color_scheme=scheme, viewport={"width": width, "height": 800}))


def test_student_text_stays_text(browser, report):
    page = opened(browser, report)

    assert page.locator("img, script").count() == 0
    assert ATTACK in page.locator("#dense_backward mark").inner_text()
    assert "<code>" not in page.locator("main").inner_text()
    assert report.stat().st_size < 500_000


def test_passed_units_fold_away_and_open_by_keyboard(browser, report):
    page = opened(browser, report)
    assert page.locator("#softmax_vec .heat").is_visible()
    assert page.locator("#softmax_vec .chart").is_visible()
    assert not page.locator("#hinge_naive h4").first.is_visible()

    page.locator("#hinge_naive > summary").focus()
    page.keyboard.press("Enter")

    assert page.locator("#hinge_naive h4").first.is_visible()


def test_causes_come_before_their_consequences(result):
    fixes = first_fixes(result)

    assert [fix.units[0].id for fix in fixes] == ["dense_backward", "softmax_vec", "hinge_vec"]
    assert fixes[0].points > 1  # its own point, and the network's that it blocks


def test_a_result_reads_back_whole_but_for_what_would_tell_a_student_their_group(result, report):
    units = tuple(dataclasses.replace(unit, signature=None) for unit in result.units)

    assert any(unit.signature for unit in result.units)
    assert read_result(report.with_name("result.json")) == dataclasses.replace(result, units=units)


def class_page(context, folder, count):
    def handin(n):
        mistakes = {"missing-mean": "A hint."} if n % 3 == 0 else {}
        subtotals = {
            name: Subtotal(Points(each.points * (n % 11) / 10, each.points), True)
            for name, each in rubric.units.items()
        }
        record = Record(
            "",
            Inputs(*"abcde"),
            Choices(),
            Version(),
            Contents(),
            True,
            subtotals,
            {"mlp.value": "failed"},
            mistakes,
            (),
            {},
        )
        return HandIn(str(n), "", "folders", False, str(n), record)

    rubric, units = context.rubric, {"mlp": UnitOutline("MLP", {"mlp.value": ("Its value", "value")})}
    people = [Person(str(n), ATTACK if n == 2 else f"Élève {n}", upload=str(n)) for n in range(count)]
    graded = GradedClass("TP1", "en", rubric, units, {str(n): handin(n) for n in range(count)}, people, [], False, {})
    book = Gradebook(graded, Decisions(Log(), rubric, Register()))
    concerns = [Concern("Several files", "Choose.", [(book.rows[:2], ATTACK)])]
    text = dashboard.render_index(book, concerns=concerns, moved=[], files=["grades.csv"], command="grader mark")
    (folder / "index.html").write_text(text, "utf-8")
    return folder / "index.html"


def test_the_class_page_is_accessible(browser, context, tmp_path):
    assert_accessible(opened(browser, class_page(context, tmp_path, 12), viewport={"width": 400, "height": 800}))


def test_the_class_page_sorts_and_searches_3000_students(browser, context, tmp_path):
    page = opened(browser, class_page(context, tmp_path, 3000))
    assert page.locator("img").count() == 0

    page.locator("#students button").nth(1).click(click_count=2)
    assert page.locator("#students tbody td").nth(1).inner_text() == "10"

    page.fill("#search", "eleve 2997 missing")
    assert page.locator("#students tbody tr:not([hidden]) a").get_attribute("href") == "students/2997/report.html"


def test_back_returns_to_the_same_search_and_order(browser, context, tmp_path):
    page = opened(browser, class_page(context, tmp_path, 12))
    page.locator("#students button").nth(1).click(click_count=2)
    page.fill("#search", "missing")
    page.goto("about:blank")
    page.go_back()

    assert page.input_value("#search") == "missing"
    assert page.locator("#students tbody tr:not([hidden]) td.points").all_inner_texts() == ["9", "6", "3", "0"]
