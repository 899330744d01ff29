"""A reference solution's files, and the starter that is left when its marked regions are taken out."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from grader.errors import AuthoringError

REGION = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)^ *# END SOLUTION\n", re.MULTILINE | re.DOTALL)
MARKER = re.compile(r"# *(BEGIN|END) SOLUTION")


def read_solution(folder: Path) -> dict[str, str]:
    paths = sorted(folder.rglob("*.py"))
    if not paths:
        raise AuthoringError(f"{folder}: there is no reference solution here.")
    files = {path.relative_to(folder).as_posix(): path.read_text("utf-8").rstrip("\n") + "\n" for path in paths}
    for name, text in files.items():
        unpaired = REGION.sub(lambda region: "\n" + region[2] + "\n", text)
        if marker := MARKER.search(unpaired):
            line = unpaired[: marker.start()].count("\n") + 1
            raise AuthoringError(f"{folder / name}:{line}: `{marker[0]}` has no partner, or is not alone on its line.")
    return files


def starter(text: str) -> str:
    """A region in a function becomes a stub. One at the top level, such as a helper, just goes."""
    stubbed = REGION.sub(lambda region: f"{region[1]}raise NotImplementedError\n" if region[1] else "", text)
    return re.sub(r"\n{4,}", "\n\n\n", stubbed).rstrip("\n") + "\n"


def fingerprint(files: Mapping[str, str]) -> str:
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()
