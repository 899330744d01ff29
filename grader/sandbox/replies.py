"""A child's replies, validated. Every field is the word of student code, which may have forged it."""

from typing import IO, Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from grader.sandbox import wire
from grader.sandbox.requests import MAX_LISTED, Obstacle

Short = Annotated[str, Field(max_length=2_000)]
Count = Annotated[int, Field(ge=0, lt=1 << 62)]
Value = NDArray[Any] | str
"""An array, or a description of something that is not one, such as `None`."""


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")


class Problem(_Model):
    """An exception, and the last place in the student's files that it went through."""

    type: Short
    message: Short
    origin: Short = ""
    line: Count = 0
    obstacle: Obstacle | None = None
    subject: Short = ""
    """The library that is lacking, or the attribute that a toy lacks."""


class Progress(_Model):
    """Not yet the answer: what the child is about to spend time on."""

    statement: tuple[Short, Count] | None
    is_importing: bool


class Outcome(_Model):
    """What came of one case of a probe."""

    values: Annotated[dict[Short, Any], Field(max_length=100)] = {}
    problem: Problem | None = None
    calls: Annotated[tuple[Short, ...], Field(max_length=20)] = ()
    transcript: Annotated[str, Field(max_length=100_000)] = ""
    idle: bool = False
    """Whatever was asked of the unit, it gave back nothing, zeros or its input."""
    borrowed: Short = ""
    """An attribute of the student's own class that the code asked a toy for."""
    seconds: Annotated[float, Field(ge=0, lt=1e6)] = 0
    work: dict[Short, dict[Count, Count]] = {}
    """Interpreter work, by origin and line."""
    entered: tuple[Short, ...] = ()
    """The qualified names of the student's functions that ran."""

    @field_validator("values")
    @classmethod
    def _attach_arrays(cls, values: dict[str, Any], info: ValidationInfo) -> dict[str, Value]:
        arrays: list[NDArray[Any] | None] = info.context or []
        attached: dict[str, Value] = {}
        for name, value in values.items():
            if isinstance(value, str):
                attached[name] = value[:200]
            elif type(value) is int and 0 <= value < len(arrays) and (array := arrays[value]) is not None:
                attached[name], arrays[value] = array, None  # one use each, or 64 MB could count many times
            else:
                raise ValueError("a value is neither text nor an array")
        return attached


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
    overran: Annotated[tuple[tuple[Short, Count], ...], Field(max_length=1_000)] = ()
    took_a_shortcut: bool = False
    """It did something that Python would not have, and that a whole reading does not."""
    aliases: Annotated[tuple[Short, ...], Field(max_length=50)] = ()
    attempts: Annotated[tuple[Short, ...], Field(max_length=20)] = ()


def read_reply(stream: IO[bytes]) -> Reply:
    body, arrays = wire.read(stream)
    try:
        return Reply.model_validate_json(body, context=arrays)
    except ValidationError as error:
        raise wire.WireError("the reply is malformed") from error


def encode_outcomes(outcomes: tuple[Outcome, ...]) -> bytes:
    """The frame that `read_reply` reads these outcomes back from."""
    arrays: list[NDArray[Any]] = []
    bodies = []
    for outcome in outcomes:
        body: dict[str, Any] = outcome.model_dump(exclude={"values"}, exclude_defaults=True) | {"values": {}}
        for name, value in outcome.values.items():
            body["values"][name] = len(arrays) if isinstance(value, np.ndarray) else value
            arrays += [value] if isinstance(value, np.ndarray) else []
        bodies.append(body)
    return wire.encode({"outcomes": bodies}, arrays)
