"""The files that contenders are given."""

from collections.abc import Mapping
from pathlib import Path
from string import Template

LIBRARIES = ("numpy", "torch")


def read(name: str, **values: str) -> str:
    """A file of this folder, with each `$name` filled in."""
    return Template(Path(__file__).with_name(name).read_text("utf-8")).substitute(values)


def solution(library: str) -> str:
    return read(f"softmax_{library}.py")


def peer_support(library: str) -> dict[str, str]:
    """What a peer's tests need beside them to call `judge.check`."""
    return {
        "judge.py": read("judge.py.txt", library=library),
        "probes.py": read("probes.py"),
        "reference.py": solution(library),
    }


def write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
