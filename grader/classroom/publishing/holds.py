"""Which grades wait for the instructor, whatever the code earns, and which hand-in counts for a team."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from enum import Enum

from grader.classroom.intake.roster import Person
from grader.classroom.store.decisions import Decided
from grader.classroom.store.graded import HandIn
from grader.classroom.store.register import Known, Register, Version
from grader.text import _


class Hold(Enum):
    """Each with what the student reads."""

    LOST = _("A mark is being checked. The instructor will look at it again.")
    CHANGED = _("The hand-in changed after it was marked. The instructor will look at it again.")
    CONFLICT = _("Two different marks were given. The instructor will choose.")
    UNSCALED = _("The points changed after this was marked. The instructor will adjust the mark.")
    CHOICE = _("This is waiting to be graded again.")
    RIVALS = _("Members of the team handed in different work. The instructor will choose.")
    DRAFT = _("This was left as a draft. The instructor will decide whether it counts.")
    NOT_CHOSEN = _("Another of the team's hand-ins is the one that counts.")


def hold_of(decided: Decided, handin: HandIn | None = None, is_draft: bool = False) -> Hold | None:
    """A grade that a person set needs no mark, no file and no confirmation of a draft."""
    if decided.stale:
        return Hold.CHANGED
    if decided.conflicts:
        return Hold.CONFLICT
    if decided.override is not None:
        return None
    if decided.unscaled:
        return Hold.UNSCALED
    if handin and decided.choices != handin.record.choices:
        return Hold.CHOICE
    return Hold.DRAFT if is_draft and not decided.confirmed_at else None


def chosen_for(
    team: Sequence[Person], handins: Mapping[str, HandIn], decided: Mapping[str, Decided], register: Register
) -> str | None:
    """The id of the hand-in that counts. A confirmation chooses only among the uploads that were there by then."""
    uploads = list(dict.fromkeys(person.upload for person in team if person.upload))
    if len(uploads) < 2:
        return next(iter(uploads), None)
    first_shown: dict[Version, datetime] = {}
    for key in uploads:
        since, version = register.handins.get(key, Known([])).since, handins[key].record.version
        first_shown[version] = min(since, first_shown.get(version, since))
    newest = max(first_shown.values())
    chosen = [key for key in uploads if (at := decided[key].confirmed_at) and at >= newest]
    if not chosen and len(first_shown) == 1:
        chosen = _among_copies([handins[key] for key in uploads], decided)
    return chosen[0] if len(chosen) == 1 else None


def _among_copies(uploads: Sequence[HandIn], decided: Mapping[str, Decided]) -> list[str]:
    """The same work, uploaded twice: the copy that was marked counts, or else one that is on time."""
    marks = {each.id: replace(decided[each.id], stale=[]) for each in uploads if decided[each.id] != Decided()}
    marked = list(marks)
    if any(marks[key] != marks[marked[0]] for key in marked):
        return marked
    return marked[:1] or [min(uploads, key=lambda each: each.is_late).id]
