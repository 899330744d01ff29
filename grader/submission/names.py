"""File names as students and their tools alter them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePosixPath, PureWindowsPath

from grader.errors import RefusedError

# What a browser, a file manager or Canvas adds to a second file of the same name.
COPY_SUFFIX = re.compile(r"(\s*\(\d+\)|-\d+| \d+|[ _-]+cop(y|ie)( \d+)?)+$")
STALE = re.compile(
    r"(?<![a-z])(old|bak|backup|copy|copie|ancien(ne)?|vieux|sauvegarde|archives?|orig|starter|draft|brouillon)"
    r"(?![a-z])|\.(zip|tar|tgz)"
)


def fold(name: str) -> str:
    """Without letter case or accents."""
    return "".join(c for c in unicodedata.normalize("NFD", name.casefold()) if not unicodedata.combining(c))


@lru_cache(maxsize=4096)
def module_parts(path: str) -> tuple[str, ...]:
    """`Utils/Loss (1).py` is `('utils', 'loss')`."""
    *folders, stem = PurePosixPath(fold(path)).with_suffix("").parts
    return (*folders, COPY_SUFFIX.sub("", stem))


def find_typed(typed: str, paths: Iterable[str]) -> str:
    """The one file or folder of a hand-in that a person means by the end of its path."""
    wanted = PureWindowsPath(typed.strip()).parts
    places = {place for path in map(PurePosixPath, paths) for place in (path, *path.parents)}
    exact = [place for place in places if place.parts == wanted]
    found = exact or [place for place in places if [*map(fold, place.parts[-len(wanted) :])] == [*map(fold, wanted)]]
    if len(found) != 1:
        choices = ", ".join(sorted(map(str, found or paths))[:20])
        raise RefusedError(f"`{typed}` does not name one file or folder of the hand-in. Choose among: {choices}.")
    return str(found[0])


def is_copy(path: str) -> bool:
    return COPY_SUFFIX.search(PurePosixPath(fold(path)).stem) is not None


def staleness(path: str) -> int:
    """How many signs there are that a file is an old copy, or was packed away."""
    return len(STALE.findall(fold(path)))


def distance(path: str, other: str) -> int:
    """How many of a path's folders it does not share with the other."""
    ours, theirs = PurePosixPath(path).parent.parts, PurePosixPath(other).parent.parts
    return next((len(ours) - n for n in range(len(ours)) if ours[: n + 1] != theirs[: n + 1]), 0)
