"""What a training loop did. Its toys note the events in the sandbox, and a judge reads them back as updates."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from grader.checks.claims import Array, Trial

FRACTION = 0.25
"""A toy sample holds its own number plus this, so that a cast to integers shows."""


class Event(IntEnum):
    GRADIENT = auto()
    """A sample's gradient is added to what the model has stored."""
    CLEAR = auto()
    UPDATE = auto()
    VALIDATION = auto()


class LogEntry(NamedTuple):
    event: Event
    sample: float = 0
    label: float = 0
    is_in_a_batch: bool = True
    """The samples had their first axis."""
    is_training: bool = True
    amount: float = 0
    """For an update, its step size. For a validation, 1 if it built a graph."""


@dataclass
class EventLog:
    records: list[LogEntry] = field(default_factory=list)

    def note(self, event: Event, **details: Any) -> None:
        self.records.append(LogEntry(event, **details))

    def gradient(self, samples: Collection[float], labels: Collection[float] = (), **details: Any) -> None:
        """A label of -1 is one that cannot be told."""
        for sample, label in zip(samples, labels if len(labels) == len(samples) else [-1] * len(samples), strict=True):
            self.note(Event.GRADIENT, sample=sample, label=label, **details)

    @property
    def observed(self) -> dict[str, Array]:
        return {"events": np.reshape(np.array(self.records, float), (-1, len(LogEntry._fields)))}


class Update(NamedTuple):
    samples: list[float]
    """Those whose gradient was computed since the update before."""
    is_stale: bool
    """A gradient from before that one is still stored."""
    step_size: float


class Replay:
    """The log of the student's loop, which may be of any length, or else the reference's."""

    def __init__(self, trial: Trial, of_the_reference: bool = False) -> None:
        table = (trial.expected if of_the_reference else trial.seen).get("events", "")
        rows = [] if isinstance(table, str) else np.reshape(table, (-1, len(LogEntry._fields))).tolist()
        self.records = [LogEntry(*row) for row in rows]
        self.gradients = [each for each in self.records if each.event == Event.GRADIENT]
        self.samples = np.array([each.sample for each in self.gradients])
        self.labels = np.array([each.label for each in self.gradients])
        self.updates: list[Update] = []
        fresh, is_stale = [], False
        for record in self.records:
            if record.event == Event.GRADIENT:
                fresh.append(record.sample)
            elif record.event == Event.UPDATE:
                self.updates.append(Update(fresh, is_stale, record.amount))
                fresh, is_stale = [], is_stale or bool(fresh)
            elif record.event == Event.CLEAR:
                fresh, is_stale = [], False

    @property
    def sizes(self) -> Array:
        return np.array([len(each.samples) for each in self.updates], int)
