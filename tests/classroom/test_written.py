"""An answer is shown whole, under its own question, as the student saw it."""

import base64
import io
import re

import pypdf
import pytest
from pypdf.generic import DictionaryObject, NameObject, TextStringObject

from grader.classroom.written import render
from grader.classroom.written.answers import Finder
from grader.classroom.written.figures import figure_in
from grader.classroom.written.kept import MOST_PICTURES, readable
from grader.classroom.written.pdf import inert_pdf
from grader.classroom.written.store import document_page
from grader.rubric import Rubric
from grader.submission.files import Files
from grader.text import Translator
from tests.support import as_bytes, markdown, notebook

TWO = {"q1": {"points": "1", "title": "Question 1"}, "q2": {"points": "1", "title": "Question 2"}}
PICTURE = base64.b64encode(b"not really a picture").decode()


def answers(files, manual=TWO):
    rubric = Rubric(assignment="tp1", units={}, manual=manual)
    return Finder(as_bytes(files), rubric, Translator("en")).answers()


def of_cells(*cells):
    return answers({"a.ipynb": notebook(*(markdown(cell) if isinstance(cell, str) else cell for cell in cells))})


def shown(answer):
    return " ".join(re.sub(r"<[^>]+>", " ", "".join(part.html for part in answer.parts)).split())


def code(source, *outputs):
    return {"cell_type": "code", "source": source, "outputs": list(outputs)}


@pytest.mark.parametrize(
    "cells",
    [
        ["## Question 1:\nWhy?\n## Réponse :\nFIRST LAST"],
        ["## Question 1\nWhy?", "## Votre réponse\nFIRST", "LAST"],
        ["## Question 1\nFIRST\n```python\n# Question 2\n# a comment\n```\nLAST"],
        ["## Question 1\nFIRST\n# My own heading\nLAST"],
        ["## Question 1\nFIRST\n\nQuestion 2 showed as much.\n\nLAST"],
        ["## Question 1\nFIRST", "### Question 1.2\nLAST"],
        ["# Intro\nOTHER\n\n# QUESTION  1 (2 points)\nFIRST", code("LAST")],
        ["**Question 1 :** FIRST", "LAST"],
        ["<h2>Question1</h2>\n\nFIRST LAST"],
        ["## Question 10\nOTHER", "## Question 1\nFIRST " + "word " * 5000 + "LAST"],
    ],
)
def test_an_answer_is_whole_and_under_its_own_question(cells):
    found = of_cells(*cells, "## Question 2\nOTHER. Question 1 showed it.\n\nQuestion 1: see above. END")

    assert re.findall("FIRST|LAST|OTHER", shown(found["q1"])) == ["FIRST", "LAST"]
    assert re.findall("FIRST|LAST|END", shown(found["q2"])) == ["END"]
    assert found["q1"].notices == []


@pytest.mark.parametrize(
    ("asked", "is_open"),
    [
        ("Why?", True),
        ("Explain the gradient.", True),
        ("Why? Justify it.", True),
        ("Answer in a few lines, and say why the gradient of this loss is bounded.", True),
        ("Why?\n\n**Réponse :**", True),
        ("Why?\n\n**Your answer:** *write it here.*", True),
        ("Why?\n\n**Answer:** The loss is convex, so each small step against the gradient lowers it.", False),
        ("Why?\n### Réponse\nThe loss is convex, so each small step against the gradient lowers it.", False),
    ],
)
def test_what_follows_is_offered_and_is_opened_if_the_answer_seems_empty(asked, is_open):
    (part,) = of_cells(f"## Question 1\n{asked}", "## The gradient\nMORE")["q1"].parts

    assert (part.next_heading, "MORE" in part.following, part.may_go_on) == ("The gradient", True, is_open)


def test_an_item_can_name_its_notebook_and_another_assignments_stay_out():
    files = {
        f"{path}.ipynb": notebook(markdown(f"## Question 1\nIn {path}"))
        for path in ("tp1/Hinge (1)", "tp1/softmax", "tp3/gan")
    }
    manual = {"hinge": {"points": "1", "heading": "Question 1", "file": "hinge.ipynb"}, "q1": TWO["q1"]}
    found = answers(files, manual)

    assert (shown(found["hinge"]), found["hinge"].notices) == ("Question 1 In tp1/Hinge (1)", [])
    assert [part.path for part in found["q1"].parts] == ["tp1/Hinge (1).ipynb", "tp1/softmax.ipynb"]
    assert ["2 places" in found["q1"].notices[0], "were left out" in found["q1"].notices[1]] == [True, True]


@pytest.mark.parametrize("name", ["TP01.ipynb", "devoir1.ipynb"])
def test_another_spelling_of_this_assignment_is_not_left_out(name):
    files = {path: notebook(markdown("## Question 1")) for path in (name, "starter.ipynb")}

    assert len(answers(files)["q1"].parts) == 2


def test_an_answer_that_is_taken_up_again_is_shown_whole():
    found = of_cells("**Question 1** Why?", "FIRST", "### Question 1 (continued)", "LAST")

    assert re.findall("FIRST|LAST", shown(found["q1"])) == ["FIRST", "LAST"]


@pytest.mark.parametrize(
    "text", ["$acc = 95% > KEPT$", "a<b and KEPT>d", "<div>a <![ KEPT</div>", "<div>KEPT &#" + "1" * 5000]
)
def test_no_odd_markup_loses_a_word(text):
    assert "KEPT" in shown(of_cells(f"## Question 1\n{text}")["q1"])


def test_with_no_heading_all_is_shown_and_the_marker_is_told():
    found = answers({"a.ipynb": notebook(markdown("My thoughts")), "b.ipynb": '{"cells": [ LOST', "c.pdf": "%PDF"})[
        "q1"
    ]

    assert ("My thoughts" in shown(found), "LOST" in shown(found), found.parts[-1].is_a_pdf) == (True, True, True)
    assert ["was not found" in found.notices[0], "is damaged" in found.notices[1]] == [True, True]


def test_a_pdf_that_the_answer_points_to_is_shown_with_it():
    found = answers(
        {"a.ipynb": notebook(markdown("## Question 1\nVoir rapport.pdf\n## Question 2\nNo.")), "rapport.pdf": "%PDF"}
    )

    assert [[part.is_a_pdf for part in each.parts] for each in found.values()] == [[False, True], [False]]


def test_formulas_are_set_and_never_read_as_markdown():
    text = "$a_1 * b_2 * c$ and\n$$\n\\begin{aligned} x &= 1 \\\\\n- y &= 2 \\end{aligned}\n$$\n"
    text += "`$5` $\\text{a<b}$ $\\frac{$"
    html = of_cells(f"## Question 1\n{text}")["q1"].parts[0].html

    assert (html.count("<math"), html.count("<mtr>"), "<em>" in html, "<li>" in html) == (3, 2, False, False)
    assert all(each in html for each in ("<code>$5</code>", "a&lt;b", "\\frac{"))


def test_a_function_is_set_apart_from_its_argument_but_not_from_its_base():
    html = of_cells("## Question 1\n$\\ln 0.1$ and $\\log_2(x)$")["q1"].parts[0].html

    assert "<mi>ln</mi><mtext>\u2009</mtext>" in html
    assert "<mi>log</mi><mn>2</mn>" in html


def html_of(text):
    return of_cells(f"## Question 1\n{text}")["q1"].parts[0].html


@pytest.mark.parametrize(
    ("formula", "part"),
    [
        (r"L=1 \\ M=2", "<mn>1</mn></mtd></mtr><mtr><mtd><mi>M</mi>"),
        (r"L=1 \\[2pt] M=2", "<mn>1</mn></mtd></mtr><mtr><mtd><mi>M</mi>"),
        (r"\begin{equation}L=1 \newline M=2\label{a}\end{equation}", "<mn>1</mn></mtd></mtr><mtr><mtd><mi>M</mi>"),
        (r"a \not= b", "≠"),
        (r"a \not\in b", "∉"),
        (r"x = 1 \tag{3}", '<mspace width="2em"></mspace><mtext>(3)'),
        (r"\mathbb{1}_{y=k}", "𝟙"),
        (r"\cancelto{0}{x}", "<mi>x</mi></mrow></menclose><mrow><mn>0</mn></mrow></mover>"),
        (r"\mathds 1", "𝟙"),
        (r"\mathcal L", "ℒ"),
    ],
)
def test_a_formula_says_what_was_typed(formula, part):
    assert part in html_of(f"$${formula}$$")


@pytest.mark.parametrize(
    "formula",
    [r"\unknown{x}", r"\not x", r"\frac{a \\ b}{c}", r"\rlap{/}x", r"\mathbb{RN}", r"\begin{odd}a & b\end{odd}"],
)
def test_a_formula_that_would_be_shown_wrongly_is_shown_as_typed(formula):
    assert f"<code>{formula.replace('&', '&amp;')}</code>" in html_of(f"${formula}$")


@pytest.mark.parametrize(
    ("marked", "unmarked"),
    [
        *((rf"$\{command}{{xyz}}$", "$xyz$") for command in ("cancel", "bcancel", "xcancel", "sout", "boxed")),
        ("$\\boldsymbol{w}$", "$w$"),
        ("<strike>wrong</strike>", "wrong"),
        ("~~$xyz$~~", "$xyz$"),
        ("<span style='color: red; text-decoration: LINE-THROUGH'>wrong</span>", "wrong"),
        ("<font style='text-decoration-line:line-through'>wrong</font>", "wrong"),
        ("<table><tr style='text-decoration:line-through'><td>no</table>", "<table><tr><td>no</table>"),
    ],
)
def test_what_is_struck_out_or_marked_looks_so(browser, marked, unmarked):
    def picture(text):
        page.set_content(document_page({"a.md": text.encode()}, "a.md", "A", Translator("en")))
        page.add_style_tag(content="menclose { padding: 0 !important }")  # so that only a line makes a difference
        return page.locator(".cell").screenshot()

    with browser.new_page() as page:
        assert picture(marked) != picture(unmarked) == picture(unmarked)


def test_no_other_style_or_class_is_kept():
    html = html_of("<p class='origin' style='position: fixed; text-decoration: line-through'>a</p><b class='x'>b</b>")

    assert ("struck" in html, "fixed" in html, "origin" in html, '"x"' in html) == (True, False, False, False)


@pytest.mark.parametrize(
    ("data", "ending"),
    [
        ({"application/vnd.plotly.v1+json": {"data": []}}, "[Not shown here: application/vnd.plotly.v1+json]"),
        ({"application/x-widget": {}, "text/plain": "Output()"}, "Output() [Not shown here: application/x-widget]"),
        ({"text/html": "<div></div><script>draw()</script>"}, "[Not shown here: text/html]"),
        ({"text/html": "<b>Loss</b><script>draw()</script>"}, "Loss [Not shown here: script]"),
        ({"image/tiff": PICTURE}, "[Not shown here: image/tiff]"),
        ({"application/vnd.plotly.v1+json": {}, "image/png": PICTURE}, "show"),
        ({"text/plain": "3"}, "show 3"),
    ],
)
def test_an_output_is_shown_or_leaves_a_notice(data, ending):
    assert shown(of_cells("## Question 1", code("show", {"data": data}))["q1"]).endswith(ending)


@pytest.mark.parametrize(("name", "value"), [("made_safe", None), ("LONGEST_FORMATTED", 5)])
def test_a_cell_that_is_shown_raw_says_so_and_keeps_its_pictures(monkeypatch, name, value):
    monkeypatch.setattr(render, name, value)
    found = of_cells("## Question 1", code("figure", {"data": {"text/html": "a"}}, {"data": {"image/png": PICTURE}}))

    assert shown(found["q1"]).count("[This could not be formatted") == 2
    assert PICTURE in found["q1"].parts[0].html


def test_a_picture_is_found_in_another_letter_case_even_among_many():
    files = {f"data/{at}.png": "" for at in range(MOST_PICTURES)} | {"figs/My Plot.PNG": base64.b64decode(PICTURE)}
    files["a.md"] = "## Question 1\n![](Figs/my%20plot.png)"

    assert PICTURE in answers(readable(Files.of(files)))["q1"].parts[0].html


@pytest.mark.parametrize("name", ["my plot.png", "my%20plot.png"])
def test_an_attachment_is_found_whether_or_not_its_name_is_escaped(name):
    cell = markdown("## Question 1\n![](attachment:my%20plot.png)") | {"attachments": {name: {"image/png": PICTURE}}}

    assert PICTURE in of_cells(cell)["q1"].parts[0].html


def test_of_two_pictures_that_differ_only_in_case_the_one_that_is_named_is_shown():
    files = {"A.png": "other", "a.png": base64.b64decode(PICTURE), "a.md": "## Question 1\n![](a.png)"}

    assert PICTURE in answers(files)["q1"].parts[0].html


def test_pictures_and_outputs_are_shown_and_what_cannot_be_leaves_a_word():
    cell = markdown("## Question 1\n![](attachment:a.png) ![](img/my%20plot.png) ![](https://example.org/c.png)")
    outputs = [
        {"output_type": "display_data", "data": {"image/png": PICTURE, "text/plain": "<Figure>"}},
        {"output_type": "execute_result", "data": {"text/html": "<script>plot()</script>", "text/plain": "a plot"}},
        {"output_type": "stream", "text": "10%\r100%\n"},
        {"output_type": "error", "traceback": ["\x1b[31mValueError\x1b[0m"]},
    ]
    cells = notebook(cell | {"attachments": {"a.png": {"image/png": PICTURE}}}, code("plot()", *outputs))
    found = answers({"tp/a.ipynb": cells, "tp/img/my plot.png": base64.b64decode(PICTURE)})["q1"]

    assert found.parts[0].html.count(f"data:image/png;base64,{PICTURE}") == 3
    assert "[Not shown here: https://example.org/c.png] plot" in shown(found)
    assert shown(found).endswith("plot () a plot [Not shown here: text/html] 100% ValueError")


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("CIFAR-10 final test accuracy: 0.204000", 0.204),
        ("Accuracy on the test set: 79.299 %", 0.79299),
        ("TEST  ACCURACY = 0,5", 0.5),
        ("Validation accuracy: 0.9", None),
    ],
)
def test_a_figure_is_the_number_after_its_label(line, value):
    figure = figure_in([line], ["Test accuracy", "accuracy on the test set"])

    assert (figure and figure.value) == (value and pytest.approx(value))


def test_a_pdf_keeps_its_pages_and_loses_its_script():
    writer = pypdf.PdfWriter()
    writer.add_blank_page(100, 100)
    script = {NameObject("/S"): NameObject("/JavaScript"), NameObject("/JS"): TextStringObject("app.alert(1)")}
    writer.root_object[NameObject("/OpenAction")] = DictionaryObject(script)
    writer.pages[0][NameObject("/AA")] = DictionaryObject({NameObject("/O"): DictionaryObject(script)})
    writer.write(original := io.BytesIO())
    cleaned = inert_pdf(original.getvalue())

    assert (b"JavaScript" in original.getvalue(), b"JavaScript" in cleaned) == (True, False)
    assert (len(pypdf.PdfReader(io.BytesIO(cleaned)).pages), inert_pdf(b"junk")) == (1, None)


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-128", "AES-256"])
@pytest.mark.parametrize("password", ["", "secret"])
def test_a_pdf_with_restrictions_is_read_unless_it_needs_a_password(algorithm, password):
    writer = pypdf.PdfWriter()
    writer.add_blank_page(100, 100)
    writer.encrypt(password, "owner", algorithm=algorithm)
    writer.write(original := io.BytesIO())
    cleaned = inert_pdf(original.getvalue())

    assert cleaned is None if password else not pypdf.PdfReader(io.BytesIO(cleaned)).is_encrypted


def test_a_pdf_is_not_read_in_the_callers_process(monkeypatch):
    writer = pypdf.PdfWriter()
    writer.add_blank_page(100, 100)
    writer.write(original := io.BytesIO())
    monkeypatch.setattr(pypdf, "PdfReader", None)

    assert inert_pdf(original.getvalue()).startswith(b"%PDF")
