"""Keeps an output folder to one class, and each id to one hand-in."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from grader.classroom.intake.download import Entry
from grader.classroom.intake.sheets import label
from grader.classroom.store.register import Known, Register
from grader.errors import GraderError

SAMPLE = 40
"""How many hand-ins are compared with their earlier selves."""


def class_name(download: Path) -> str:
    """Without what a browser adds to a second download."""
    return re.sub(r" ?\(\d+\)$", "", download.name if download.is_dir() else download.stem)


def keep_ids(entries: Sequence[Entry], register: Register) -> None:
    """`martin.zip` stays `martin` when `martin.py` turns up beside it."""
    named = [entry for entry in entries if entry.layout == "folders"]
    taken = {entry.id for entry in entries if entry.layout != "folders"}
    by_source = {known.source: key for key, known in register.handins.items()}
    namesakes = Counter(entry.name for entry in named)
    newcomers = []
    for entry in named:
        key = by_source.get(entry.source) or (_id_by_code(entry, register) if namesakes[entry.name] > 1 else None)
        if key is None or key in taken:
            newcomers.append(entry)
        else:
            entry.id = key
            taken.add(key)
    for entry in newcomers:
        numbered = (f"{entry.name} ({number})" for number in count(2))
        unused = (key for key in numbered if key not in taken and key not in register.handins)
        entry.id = next(unused) if entry.name in taken else entry.name
        taken.add(entry.id)


def _id_by_code(entry: Entry, register: Register) -> str | None:
    for key, known in register.handins.items():
        if entry.name in known.names and known.version and known.version.code == entry.version.code:
            return key
    return None


def require_same_class(entries: Sequence[Entry], download: Path, register: Register, out: Path) -> None:
    if register.handins and not _is_same_class(entries, download, register):
        earlier = f" ({register.download})" if register.download else ""
        raise GraderError(
            f"{out} holds the grades and marks of a class{earlier} that does not seem to be this one. "
            "Choose another --out. If it is the same class, add --same-class (SAME_CLASS=1 with make)."
        )


def _is_same_class(entries: Sequence[Entry], download: Path, register: Register) -> bool:
    """A platform's ids are those of one class. Folders such as `team2` are in any, so their contents must agree."""
    shared = [entry for entry in entries if _is_known(entry, register.handins.get(entry.id))]
    expected = [entry for entry in entries if entry.id in register.people and entry.id not in register.handins]
    if 2 * len(shared + expected) < min(len(entries), len(register.handins)):
        return False
    if any(entry.layout != "folders" for entry in shared + expected) or register.download == str(download):
        return True
    earlier = Path(register.download or download)
    is_a_second_copy = (earlier.parent, class_name(earlier)) == (download.parent, class_name(download))
    unchanged = _count_unchanged(shared[:SAMPLE], register, must_be_unique=not is_a_second_copy)
    return unchanged > (0 if is_a_second_copy else len(shared[:SAMPLE]) / 2)


def _is_known(entry: Entry, known: Known | None) -> bool:
    if known is None:
        return False
    names = {label(name) for name in known.names}
    was_or_is_blind = "participant" in {*names, label(entry.name)}
    return label(entry.name) in names or was_or_is_blind


def _count_unchanged(entries: Sequence[Entry], register: Register, must_be_unique: bool) -> int:
    """Code that several handed in, such as the starter, could be in any class."""
    codes = {key: known.version.code for key, known in register.handins.items() if known.version}
    copies = Counter(codes.values())
    unchanged = (entry for entry in entries if entry.version.code == codes.get(entry.id))
    return sum(copies[entry.version.code] == 1 or not must_be_unique for entry in unchanged)
