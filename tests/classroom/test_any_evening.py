"""No run or visit to the desk, with changed downloads, rosters, rubrics and sheets, loses or moves a mark."""

import itertools
import shutil
import tempfile
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from grader.classroom.store.database import Store
from grader.errors import GraderError
from grader.scoring.rounding import rounded
from tests.classroom.conftest import Evening, answered
from tests.desk.visiting import Visit
from tests.support import read_json, snapshot, write, zipped

SOURCES = ("ann/loss.py", "bo/loss.py", "martin.zip", "martin.py", "007/loss.py")
TEAMS = ("", "id,team\nann,T\nbo,T\ncy,T\n", "id,team\nann,\nbo,T\ncy,T\ndi,\n")
anyone = st.sampled_from(SOURCES)


@dataclass
class Mark:
    """An override that no other row has, and that no code can earn."""

    value: str
    source: str
    version: int
    confirmation: str = ""


class Evenings(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.evening, self.numbers = Evening(Path(tempfile.mkdtemp())), itertools.count(1)
        self.first_rubric, self.download = self.evening.rubric.read_text(), self.evening.folder / "class"
        self.versions, self.shown, self.ids, self.marks, self.options = {}, {}, {}, {}, {}

    def teardown(self):
        shutil.rmtree(self.evening.folder)

    def put(self, source, folder):
        version = next(self.numbers)
        code = f"{self.evening.right}print('version', {version}) if False else 0\n"
        write(folder, {source: zipped({"loss.py": code}) if source.endswith(".zip") else code})
        return version

    @initialize()
    def first_run(self):
        for source in SOURCES[:3]:
            self.versions[source] = self.put(source, self.download)
        self.run()

    @rule(source=anyone)
    def hand_in(self, source):
        self.versions[source] = self.put(source, self.download)
        self.run()

    @rule(source=st.sampled_from(SOURCES[3:] + SOURCES[1:2]))
    def withdraw(self, source):
        top = self.download / source.partition("/")[0]
        if self.versions.pop(source, None):
            shutil.rmtree(top) if top.is_dir() else top.unlink()
        self.run()

    @rule()
    def download_again(self):
        self.download = self.download.rename(self.download.with_name(f"class ({next(self.numbers)})"))
        self.run()

    @rule(source=anyone, then_changes=st.booleans())
    def mark(self, source, then_changes):
        if source in self.shown:
            self.marks[self.ids[source]] = Mark(f"{next(self.numbers) / 100:g}", source, self.shown[source])
        if then_changes:
            self.versions[source] = self.put(source, self.download)
        self.run()

    @rule(source=anyone)
    def confirm(self, source):
        if source in self.shown and (mark := self.marks.get(self.ids[source])):
            mark.confirmation, mark.version = f"seen {next(self.numbers)}", self.shown[source]
        self.run()

    @rule(roster=st.sampled_from(TEAMS[1:]))
    def change_the_roster(self, roster):
        self.options = {"rosters": self.evening.roster(roster)}
        self.run()

    @rule(points=st.sampled_from([10, 20]), late=st.booleans())
    def change_the_rubric(self, points, late):
        text = self.first_rubric.replace("squared: 10", f"squared: {points}")
        self.evening.rubric.write_text(text + "late: {per_day: 10%}\n" * late)
        self.run()

    @rule()
    def delete_the_state(self):
        shutil.rmtree(self.evening.out / ".state")
        self.run()

    @rule()
    def try_another_class(self):
        other = self.evening.folder / f"other{next(self.numbers)}/class"
        for source in self.versions:
            self.put(source, other)
        before = snapshot(self.evening.out)
        with pytest.raises(GraderError, match="does not seem to be this one"):
            self.evening.run(other)
        assert snapshot(self.evening.out) == before

    def run(self):
        rows = [f"team {key},{mark.value},why,{mark.confirmation}\n" for key, mark in self.marks.items()]
        sheet = "student,override,reason,confirm hand-in\n" + "".join(rows[:: (-1) ** next(self.numbers)])
        self.evening.type_marks(sheet)

        self.evening.run(self.download, **self.options)

        assert (self.evening.out / "marks.csv").read_text() == sheet
        self.read_the_ids()
        self.shown = dict(self.versions)
        for key, mark in self.marks.items():
            self.check(key, mark)

    def read_the_ids(self):
        """Each hand-in keeps the id that it was first given."""
        for key, known in Store(self.evening.out).read_register().handins.items():
            for source in (each for each in self.versions if each.partition("/")[0] == known.source):
                assert self.ids.setdefault(source, key) == key

    def check(self, key, mark):
        table = self.evening.table()
        is_current = self.versions.get(mark.source) == mark.version
        teammates = {"ann", "bo"} & {each.partition("/")[0] for each in self.versions}
        is_contested = "ann,T" in self.roster_text() and key in teammates and len(teammates) == 2
        for row in table:
            is_for_this_work = row["handin"] == key
            assert row["score"] != mark.value or (is_for_this_work and is_current), "a mark moved"
            if is_for_this_work:
                allowed = {mark.value, ""} if is_contested else {mark.value}
                assert row["score"] in (allowed if is_current else {""}), "a mark was lost"
        assert not is_current or is_contested or any(row["handin"] == key for row in table), "a mark was lost"

    def roster_text(self):
        return "".join(path.read_text() for path in self.options.get("rosters", ()))


@dataclass(frozen=True)
class Given:
    """A question's mark, with the points and the answer that it was given for."""

    points: Fraction
    out_of: Fraction
    answer: int
    was_cut_down: bool = False

    def under(self, points):
        """None while it waits."""
        follows = self.points in (0, self.out_of) and not self.was_cut_down
        return self.points * points / self.out_of if follows or points == self.out_of else None


class EveningsAtTheDesk(RuleBasedStateMachine):
    """`ann` and `bo` are marked at the desk, and `cy` and `di` in the sheet. Each visit opens the desk anew."""

    AT_THE_DESK, IN_THE_SHEET = ("ann", "bo"), ("cy", "di")
    shares = st.sampled_from([Fraction(0), Fraction(1, 4), Fraction(1, 2), Fraction(1)])
    students = st.sampled_from(AT_THE_DESK + IN_THE_SHEET)

    def __init__(self):
        super().__init__()
        self.evening, self.numbers = Evening(Path(tempfile.mkdtemp())), itertools.count(1)
        self.points, self.answers, self.given, self.typed = Fraction(2), {}, {}, {}

    def teardown(self):
        shutil.rmtree(self.evening.folder)

    @initialize(shares=st.tuples(*[shares] * 4))
    def first_run(self, shares):
        self.evening.add_to_rubric("manual: {q1: {points: 2, title: Question 1}}\n")
        for key in self.AT_THE_DESK + self.IN_THE_SHEET:
            self.put(key, has_a_new_answer=True)
        self.evening.run()
        for key, share in zip(self.answers, shares, strict=True):
            self.mark(key, share, then_runs=False)

    def put(self, key, has_a_new_answer):
        number = next(self.numbers)
        self.answers[key] = number if has_a_new_answer else self.answers[key]
        self.evening.hand_in(
            {f"{key}/loss.py": f"{self.evening.right}# {number}\n", f"{key}/tp.ipynb": answered(self.answers[key])}
        )

    @rule(key=students, has_a_new_answer=st.booleans())
    def upload(self, key, has_a_new_answer):
        self.put(key, has_a_new_answer)
        self.evening.run()

    @rule(key=students, share=shares, then_runs=st.booleans())
    def mark(self, key, share, then_runs):
        given = Given(share * self.points, self.points, self.answers[key])
        if key in self.AT_THE_DESK:
            assert Visit(self.evening.out).mark(key, "points", points=str(float(given.points))) == {}
            self.given[key] = given
        elif self.typed.get(key) != given.points:
            self.typed[key], self.given[key] = given.points, given
            self.evening.type_marks(
                "student,q1\n" + "".join(f"{each},{float(mark)}\n" for each, mark in self.typed.items())
            )
        self.evening.run() if then_runs else Visit(self.evening.out)

    @rule(key=st.sampled_from(AT_THE_DESK))
    def slip_and_undo(self, key):
        visit = Visit(self.evening.out)
        visit.mark(key, "points", points="0.125")
        visit.do("undo")

    @rule(points=st.sampled_from([1, 2, 4]))
    def change_the_points(self, points):
        self.evening.change_rubric(f"points: {self.points},", f"points: {points},")
        self.points = Fraction(points)
        self.evening.run()

    @rule(rescales=st.booleans())
    def follow_the_points(self, rescales):
        if all(given.under(self.points) is not None for given in self.given.values()):
            return
        Visit(self.evening.out).submit("/", "Rescale" if rescales else "Keep")
        for key, given in self.given.items():
            if given.out_of == self.points:
                continue
            follows = rescales or given.under(self.points) is not None
            points = given.points * self.points / given.out_of if follows else min(given.points, self.points)
            self.given[key] = replace(
                given, points=points, out_of=self.points, was_cut_down=not follows and points == self.points
            )

    @rule(key=students)
    def keep_the_mark(self, key):
        Visit(self.evening.out).mark(key, "confirm mark")
        self.given[key] = replace(self.given[key], answer=self.answers[key])

    @rule(name=st.sampled_from([".state", "marks.csv"]))
    def delete(self, name):
        path = self.evening.out / name
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        self.evening.run()

    @invariant()
    def each_grade_is_the_models(self):
        for key, given in self.given.items():
            mark = given.under(self.points) if given.answer == self.answers[key] else None
            expected = None if mark is None else rounded(10 + mark)
            assert self.evening.grades[key] == ("" if expected is None else f"{expected:g}")
            assert read_json(self.evening.out / f"students/{key}/result.json")["score"] == expected


@pytest.mark.parametrize("machine", [Evenings, EveningsAtTheDesk])
@pytest.mark.parametrize("evenings", [1, pytest.param(12, marks=pytest.mark.slow)])
def test_no_mark_is_lost_or_moved(machine, evenings):
    phases, quiet = [Phase.generate], list(HealthCheck)
    chosen = settings(max_examples=evenings, stateful_step_count=16, phases=phases, suppress_health_check=quiet)
    run_state_machine_as_test(machine, settings=chosen)
