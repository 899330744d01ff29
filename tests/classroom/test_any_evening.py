"""No sequence of runs, with changed downloads, rosters, rubrics and sheets, loses or moves a typed mark."""

import itertools
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from grader.classroom.store.database import Store
from grader.errors import GraderError
from tests.classroom.conftest import Evening
from tests.support import snapshot, write, zipped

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


@pytest.mark.parametrize("evenings", [1, pytest.param(12, marks=pytest.mark.slow)])
def test_no_mark_is_lost_or_moved(evenings):
    phases, quiet = [Phase.generate], list(HealthCheck)
    chosen = settings(max_examples=evenings, stateful_step_count=16, phases=phases, suppress_health_check=quiet)
    run_state_machine_as_test(Evenings, settings=chosen)
