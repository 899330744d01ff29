"""Which grades wait for the instructor, whatever the code earns, and which hand-in counts for a team."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum

from grader.classroom.intake.download import Entry
from grader.classroom.intake.enrolment import teams_of
from grader.classroom.intake.marks import MarksRow, RowKey
from grader.classroom.intake.roster import Person
from grader.classroom.publishing.decisions import Decisions
from grader.classroom.review import Review
from grader.classroom.store.register import Register, Version
from grader.text import _


class Hold(Enum):
    """Each with what the student reads."""

    CHANGED = _("The hand-in changed after it was marked. The instructor will look at it again.")
    CONFLICT = _("Two different marks were given. The instructor will choose.")
    RIVALS = _("Members of the team handed in different work. The instructor will choose.")
    DRAFT = _("This was left as a draft. The instructor will decide whether it counts.")
    NOT_CHOSEN = _("Another of the team's hand-ins is the one that counts.")


def find_holds(
    entries: Sequence[Entry], people: Sequence[Person], decisions: Decisions, register: Register
) -> dict[RowKey, Hold]:
    """Every member of a team is given the hand-in that counts, if there is one."""
    typed = decisions.rows
    marked = (each for each in entries if RowKey(each.id) in typed)
    reviews = {RowKey(each.id): decisions.review(RowKey(each.id), each.version, register) for each in marked}
    holds: dict[RowKey, Hold] = {}
    for members in teams_of(people):
        holds |= _settle_team(members, typed, reviews)
    for row in _drafts(people):
        is_released = reviews.get(row, Review()).is_confirmed or typed.get(row, MarksRow()).override is not None
        if not is_released:
            holds.setdefault(row, Hold.DRAFT)
    stale = {row: Hold.CHANGED for row, found in reviews.items() if found.is_stale}
    stale_members = dict.fromkeys(_stale_members(people, decisions, register), Hold.CHANGED)
    return dict.fromkeys(decisions.conflicts, Hold.CONFLICT) | stale | holds | stale_members


def _drafts(people: Sequence[Person]) -> list[RowKey]:
    return [RowKey(person.own_entry.id) for person in people if person.is_draft and person.own_entry]


def _stale_members(people: Sequence[Person], decisions: Decisions, register: Register) -> Iterator[RowKey]:
    for person in people:
        row = RowKey(person.id, is_member=True)
        if row in decisions.rows and decisions.review(row, _version_of(person), register).is_stale:
            yield row


def _version_of(person: Person) -> Version:
    return person.entry.version if person.entry else Version()


def _settle_team(
    members: list[Person], typed: Mapping[RowKey, MarksRow], reviews: Mapping[RowKey, Review]
) -> dict[RowKey, Hold]:
    uploads = {RowKey(each.own_entry.id): each.own_entry for each in members if each.own_entry}
    chosen = [row for row in uploads if len(uploads) == 1 or reviews.get(row, Review()).is_confirmed]
    if len(uploads) > 1 and not chosen and len({entry.version for entry in uploads.values()}) == 1:
        chosen = _among_copies(uploads, typed)
    if len(chosen) != 1:
        waiting = [RowKey(each.id, is_member=True) for each in members if uploads and not each.own_entry]
        return dict.fromkeys([*uploads, *waiting], Hold.RIVALS)
    for person in members:
        person.entry = uploads[chosen[0]]
    return {row: Hold.NOT_CHOSEN for row in uploads if row != chosen[0]}


def _among_copies(uploads: Mapping[RowKey, Entry], typed: Mapping[RowKey, MarksRow]) -> list[RowKey]:
    """The same work, uploaded twice: the copy that was marked counts, or else one that is on time."""
    marked = [row for row in uploads if row in typed]
    if len(marked) > 1 and any(typed[row] != typed[marked[0]] for row in marked):
        return marked
    return marked[:1] or [min(uploads, key=lambda row: uploads[row].is_late)]
