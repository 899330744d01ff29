"""One cell of a solved notebook, and what students get of it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

RawCell = dict[str, Any]
YOUR_ANSWER = "*Your answer here. / Votre réponse ici.*"


@dataclass(frozen=True)
class MasterCell:
    number: int
    """Its position among all the cells, from 1."""
    raw: RawCell
    starter: str | None
    """Its text in the handout, or None if it is left out."""
    is_test: bool = False
    hidden_lines: frozenset[int] = frozenset()
    """The lines of a test that students never see."""
    expected: str | None = None
    """For a test: what it must show."""
    is_written: bool = False
    """It is an answer that a person marks."""
    points: Fraction | None = None
    name: str = ""
    """Of its test or its question."""

    @property
    def worth(self) -> Fraction:
        """For a written answer."""
        return Fraction(1) if self.points is None else self.points


def text_of(cell: RawCell) -> str:
    return "".join(cell["source"]).replace("\r\n", "\n")


def is_code(cell: RawCell) -> bool:
    return bool(cell["cell_type"] == "code")
