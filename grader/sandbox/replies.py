"""A child's replies. The child builds these records, and the parent validates them again.

Every field is the word of student code, which may have forged it.
"""

from dataclasses import dataclass
from typing import IO, Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from grader.sandbox import wire
from grader.sandbox.fingerprints import Fingerprint
from grader.sandbox.requests import HoldReason
from grader.submission.program import Place

MAX_LISTED, MAX_OVERRUNS = 20, 1_000
MAX_TRANSCRIPT = 50_000
TOO_MANY_WEIGHTS = "TooManyWeights"
"""The type of a `MemoryError` that is raised while a layer is built."""
Short = Annotated[str, Field(max_length=2_000)]
Count = Annotated[int, Field(ge=0, lt=1 << 62)]
Value = NDArray[Any] | str
"""An array, or a description of something that is not one, such as `None`."""


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)


class Problem(_Model):
    """An exception, and the last place in the student's files that it went through."""

    type: Short
    message: Short
    origin: Short = ""
    line: Count = 0
    callers: Annotated[tuple[tuple[Short, Count], ...], Field(max_length=MAX_LISTED)] = ()
    """The places before that one, the nearest first."""
    hold_reason: HoldReason | None = None
    subject: Short = ""
    """The library that is lacking, or the attribute that a toy lacks."""

    @property
    def place(self) -> Place:
        return self.origin, self.line


class Progress(_Model):
    """Not yet the answer: what the child is about to spend time on."""

    statement: tuple[Short, Count] | None
    is_importing: bool


@dataclass(frozen=True)
class Label:
    """A probe's key for an observation that is not simply one of the unit's results."""

    text: str
    result: str
    """The result that it is made from: `dW`, for `dW(reg) - dW(0)`."""
    is_from_another_unit: bool = False
    """Another unit gave it, as a forward pass does in a check of the backward pass. No judge sees it."""

    def __str__(self) -> str:
        return self.text


class Outcome(_Model):
    """What came of one case of a probe."""

    # Pydantic copies a default with whatever `copy` is imported then, which in a child may be the student's.
    values: dict[Short, Any] = Field(default_factory=dict, max_length=100)
    labels: Annotated[tuple[Label, ...], Field(max_length=100)] = ()
    problem: Problem | None = None
    calls: Annotated[tuple[Short, ...], Field(max_length=MAX_LISTED)] = ()
    transcript: Annotated[str, Field(max_length=MAX_TRANSCRIPT)] = ""
    idle: bool = False
    """Whatever was asked of the unit, it gave back nothing, zeros or its input."""
    borrowed: Short = ""
    """An attribute of the student's own class that the code asked a toy for."""
    seconds: Annotated[float, Field(ge=0, lt=1e6)] = 0
    work: tuple[tuple[tuple[Short, Count], Count], ...] = ()
    """The interpreter's work at each place, in the order in which they were first reached."""
    fingerprints: tuple[Fingerprint, ...] = ()
    steps: Count = 0
    """For a survey: the cost of the run by a measure that no clock affects."""
    entered: tuple[Short, ...] = ()
    """The qualified names of the student's functions that ran."""

    @property
    def neighbours(self) -> list[str]:
        return [label.text for label in self.labels if label.is_from_another_unit]

    @property
    def own_values(self) -> dict[str, Value]:
        return {name: value for name, value in self.values.items() if name not in self.neighbours}

    @property
    def is_finite(self) -> bool:
        return all(isinstance(value, str) or np.isfinite(value).all() for value in self.values.values())

    def result_behind(self, name: str) -> str:
        return next((label.result for label in self.labels if label.text == name), name)

    @field_validator("values")
    @classmethod
    def _attach_arrays(cls, values: dict[str, Any], info: ValidationInfo) -> dict[str, Value]:
        arrays: list[NDArray[Any] | None] = info.context or []
        attached: dict[str, Value] = {}
        for name, value in values.items():
            if isinstance(value, str):
                attached[name] = value[:200]
            elif isinstance(value, np.ndarray):  # in the child, since JSON has no such thing
                attached[name] = value
            elif type(value) is int and 0 <= value < len(arrays) and (array := arrays[value]) is not None:
                attached[name], arrays[value] = array, None  # one use each, or 64 MB could count many times
            else:
                raise ValueError("a value is neither text nor an array")
        return attached


Outcomes = tuple[Outcome, ...]


def first_problem(outcomes: Outcomes) -> Problem | None:
    return next((outcome.problem for outcome in outcomes if outcome.problem), None)


class Reply(_Model):
    pid: Count = 0
    progress: Progress | None = None
    outcomes: Annotated[tuple[Outcome, ...], Field(max_length=1_000)] = ()
    problem: Problem | None = None
    """Why the unit could not be loaded."""
    failures: Annotated[tuple[Problem, ...], Field(max_length=MAX_LISTED)] = ()
    """Top-level statements that raised, and were passed over."""
    needed_failures: Annotated[tuple[Problem, ...], Field(max_length=MAX_LISTED)] = ()
    """Those of them whose effect the unit relies on. A failed import shows where its name is used."""
    overran: Annotated[tuple[tuple[Short, Count], ...], Field(max_length=MAX_OVERRUNS)] = ()
    aliases: Annotated[tuple[Short, ...], Field(max_length=50)] = ()
    attempts: Annotated[tuple[Short, ...], Field(max_length=MAX_LISTED)] = ()


def read_reply(stream: IO[bytes]) -> Reply:
    body, arrays = wire.read(stream)
    try:
        return Reply.model_validate_json(body, context=arrays)
    except ValidationError as error:
        raise wire.WireError("the reply is malformed") from error


def encode_reply(reply: Reply) -> bytes:
    """The frame that `read_reply` reads it back from."""
    arrays: list[NDArray[Any]] = []
    body: dict[str, Any] = reply.model_dump(exclude={"outcomes"}, exclude_defaults=True) | {"outcomes": []}
    for outcome in reply.outcomes:
        values = dict(outcome.values)
        for name, value in outcome.values.items():
            if isinstance(value, np.ndarray):
                values[name] = len(arrays)
                arrays.append(value)
        body["outcomes"].append(outcome.model_dump(exclude={"values"}, exclude_defaults=True) | {"values": values})
    return wire.encode(body, arrays)
