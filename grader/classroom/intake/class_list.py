"""Whom each row of the marks sheet is about."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from grader.classroom.intake.enrolment import teams_of
from grader.classroom.intake.roster import Person
from grader.classroom.intake.sheets import identity, label
from grader.classroom.store.changes import RowKey
from grader.classroom.store.register import Register
from grader.reports.words import printable
from grader.submission.names import fold


class ClassList:
    def __init__(self, handins: Mapping[str, str], people: Sequence[Person], register: Register) -> None:
        """`handins` has the name of each id in the download."""
        self._names = {RowKey(key): [*known.names] for key, known in register.handins.items()}
        """Every row that there may be, with the names that it has gone by."""
        for key, name in handins.items():
            self._names.setdefault(RowKey(key), []).append(name)
        for person in people:
            self._names[RowKey(person.id, is_member=True)] = [person.name]
            if person.upload:
                self._names[RowKey(person.upload)] += filter(None, (person.name, person.team))
        in_company = {each.id for team in teams_of(people) if len(team) > 1 for each in team}
        self._shared = {each.id for each in people if each.upload != each.id or each.id in in_company} & set(handins)
        """The ids of a hand-in and of a student too, who is not alone behind it."""
        members_first = sorted(self._names, key=lambda row: not row.is_member)
        self._exact = {_in_full(row): row for row in members_first} | {row.id: row for row in members_first}
        self._alike: dict[str, list[RowKey]] = defaultdict(list)
        for spelling, row in self._exact.items():
            self._alike[identity(printable(spelling))].append(row)
        self._all_names = {_letters(name) for names in self._names.values() for name in names}

    def spelling(self, row: RowKey) -> str:
        """One that `find` takes for this row, whatever is typed in it."""
        return row.id if self._exact.get(row.id) == row and row.id not in self._shared else _in_full(row)

    def find(self, text: str, name: str, has_an_override: bool) -> RowKey:
        """Raises ValueError, with the reason."""
        matches = [self._exact[text]] if text in self._exact else self._alike[identity(text)]
        if len(matches) != 1:
            raise ValueError(
                f"`{text}` is not the id of one student in this download or roster. grades.csv lists the last run's."
            )
        (row,) = matches
        if not self._is_named(row, name):
            raise ValueError(
                f"`{text}` is the id of {self._names[row][-1]}, but the name beside it is {name}. "
                "Was one column sorted without the others?"
            )
        if has_an_override and row.id in self._shared and identity(text) == identity(row.id):
            raise ValueError(
                f"this is the id of a hand-in and of a student. Write `team {row.id}` or `member {row.id}`."
            )
        return row

    def _is_named(self, row: RowKey, name: str) -> bool:
        """A name may be shortened or turned round, and anything may describe a folder, but none may be another's."""
        known = self._names[row]
        if not label(name) or _letters(name) in map(_letters, known):
            return True
        if _letters(name) in self._all_names:
            return False
        real_names = [each for each in known if each != row.id and label(each) != "participant"]
        return not real_names or any(word in label(each) for word in _words(name) for each in real_names)


def _in_full(row: RowKey) -> str:
    return f"{'member' if row.is_member else 'team'} {row.id}"


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(name))


def _letters(name: str) -> tuple[str, ...]:
    """The same for `Le Gall, Zoé` and `zoe le gall`. Numbers keep their order, since `1.2` is not `2.1`."""
    words = _words(name)
    return (*sorted(word for word in words if not word.isdigit()), *(str(int(w)) for w in words if w.isdecimal()))
