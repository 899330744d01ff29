"""Starts an assignment from a small working one."""

import re
from pathlib import Path

from grader.errors import GraderError

TEMPLATE = Path(__file__).with_name("template")
PLACES = {
    "checks.py.txt": "assignments/ID/checks.py",
    "statement.md": "assignments/ID/statement.en.md",
    "loss.py.txt": "reference/ID/loss.py",
    "variants.yaml": "reference/ID.variants.yaml",
    "rubric.yaml": "rubrics/ID.yaml",
}


def require_an_id(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name) or name == "data":
        raise GraderError(f"`{name}` cannot be an id. Use lower-case letters, digits, - and _, starting with a letter.")


def new_assignment(course: Path, name: str) -> list[Path]:
    require_an_id(name)
    paths = {source: course / place.replace("ID", name) for source, place in PLACES.items()}
    for path in paths.values():
        if path.exists():
            raise GraderError(f"{path} already exists.")
    for source, path in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text((TEMPLATE / source).read_text("utf-8").replace("$ID", name), "utf-8")
    return list(paths.values())
