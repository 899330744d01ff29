"""Two markers type blind, at 8 keys a second each, over a slow link and through a killed desk.

Each gives a note of their own to every answer that they move to. It tells afterwards which answer they meant.
"""

import random
import signal
import time
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import zip_longest

import pytest
from playwright.sync_api import expect

from tests.classroom.conftest import QUESTION, answered
from tests.desk.visiting import Visit
from tests.support import read_json

pytestmark = pytest.mark.slow

FULL, STUDENTS, KEYS_A_SECOND = Fraction(2), 90, 8


@dataclass(frozen=True)
class Mark:
    start: Fraction | None = None
    comments: frozenset = frozenset()

    def score(self, deductions):
        return max((FULL if self.start is None else self.start) - sum(deductions[key] for key in self.comments), 0)


class Typist:
    """Draws keys, and notes what they mean. Of the three shared comments, each typist edits only their `own`."""

    def __init__(self, own, seed, deductions):
        self.own, self.draw, self.deductions = own, random.Random(f"{seed} {own}"), deductions
        self.marks, self.tag, self.before = {}, None, None

    def keys(self, answers, edits_comments):
        for _ in range(answers):
            self.tag = f"{self.own}{len(self.marks)}"
            self.marks[self.tag] = Mark()
            yield from ("t", *self.tag, "Escape")
            yield from self.mark_and_go_on()
            if self.draw.random() < 0.4:
                yield from self.go_back()
            if edits_comments and self.draw.random() < 0.3:
                yield from self.edit_a_comment()

    def mark_and_go_on(self):
        yield from self.change()
        while self.marks[self.tag] == Mark() or self.draw.random() < 0.4:
            yield from self.change()
        yield "Enter"

    def change(self):
        self.before = mark = self.marks[self.tag]
        key = self.draw.choice("f0123pc")
        if key == "f" and mark != Mark(FULL):
            self.marks[self.tag] = Mark(FULL)
            yield key
        elif key == "0" and mark.start is None and not mark.comments:
            self.marks[self.tag] = Mark(Fraction(0))
            yield key
        elif key == "p" and mark.comments <= {self.own, "3"}:
            self.marks[self.tag] = replace(mark, start=Fraction(3, 2) + sum(map(self.deductions.get, mark.comments)))
            yield from ("p", *"1,5", "Escape")
        elif key == "c":
            self.deductions[name := f"new {self.own} {len(self.deductions)}"] = Fraction(1, 10)
            self.marks[self.tag] = replace(mark, comments=mark.comments | {name})
            yield from ("c", "x", "Tab", ".", "1", "Enter")
        else:
            key = self.draw.choice("123")
            self.marks[self.tag] = replace(mark, comments=mark.comments ^ {key})
            yield key

    def go_back(self):
        """Undo leads to the answer just left."""
        yield "Control+z"
        if self.draw.random() < 0.3:
            yield "Control+y"
        else:
            self.marks[self.tag] = self.before
        yield from self.mark_and_go_on()

    def edit_a_comment(self):
        tenths = self.draw.randint(1, 9)
        yield from ("e", self.own, "Tab", ".", str(tenths), "Enter")
        if self.draw.random() < 0.3:
            yield "Control+z"
        else:
            self.deductions[self.own] = Fraction(tenths, 10)
        yield "Enter"


def type_together(pages, streams, halfway=lambda: None):
    strokes, start = list(zip_longest(*streams)), time.monotonic()
    for at, both in enumerate(strokes):
        time.sleep(max(start + at / KEYS_A_SECOND - time.monotonic(), 0))
        for page, key in zip(pages, both, strict=True):
            if key:
                page.keyboard.press(key)
        if at == len(strokes) // 3:
            halfway()


def marks_and_grades(evening):
    """By the note that each report has."""
    given = {}
    for row in evening.table()[1:]:
        remarks = read_json(evening.out / f"students/{row['student']}/result.json")["units"][-1]["remarks"]
        if row["score"] or remarks:
            given[remarks[-1]["reason"]] = Fraction(row["q1"]), Fraction(row["score"])
    return given


@pytest.mark.parametrize("seed", [1, 2])
def test_every_mark_and_grade_is_what_they_meant(evening, start_desk, marker, seed):
    evening.add_to_rubric(QUESTION)
    for number in range(STUDENTS):
        evening.hand_in({f"s{number:02}/loss.py": evening.right, f"s{number:02}/tp.ipynb": answered(number)})
    evening.run(jobs=2)
    deductions, author = {"1": Fraction(1, 4), "2": Fraction(1, 2), "3": Fraction(1)}, Visit(evening.out)
    for key, points in deductions.items():
        author.mark("s00", "new comment", comment=key, text=f"Comment {key}", points=str(float(points)))
    desk = start_desk(evening.out)
    pages = [marker(f"{desk.link}question/q1/next", latency=200) for _each in range(2)]
    typists = [Typist(own, seed, deductions) for own in "12"]

    type_together(pages, [each.keys(8, edits_comments=True) for each in typists])
    for page in pages:
        page.wait_for_selector("html:not([aria-busy]) #marking")
    type_together(pages, [each.keys(4, edits_comments=False) for each in typists], lambda: desk.stop(signal.SIGKILL))
    desk = start_desk(evening.out)
    for page in pages:
        expect(page.locator("#saved")).to_have_text("Not saved")
        page.context.new_page().goto(desk.link)
    for page in pages:
        expect(page.locator("#saved")).to_have_text("Saved", timeout=60_000)
    time.sleep(2)  # each page hears where the other marker is
    type_together(pages, [each.keys(8, edits_comments=True) for each in typists])
    for page in pages:
        page.wait_for_selector("html:not([aria-busy]) #marking")
        page.evaluate("outbox.settle()")
        assert page.inner_text("#alerts").strip() == ""
    assert desk.stop() == 0

    meant = {tag: min(mark.score(deductions), FULL) for each in typists for tag, mark in each.marks.items()}
    assert marks_and_grades(evening) == {tag: (mark, 10 + mark) for tag, mark in meant.items()}
