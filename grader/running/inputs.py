"""The inputs of each case. All follow from one seed, so the student and the reference get the same."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from grader.checks.claims import Rng
from grader.checks.declare import Check
from grader.checks.types.base import Cases
from grader.sandbox.requests import Case

FRESH = 1
"""Draw 0 is the one that is graded. This one confirms an edit on inputs that the search has not seen."""

Data = tuple[dict[str, Any], dict[str, Any]]


@dataclass(frozen=True)
class InputSource:
    seed: str
    datasets: Mapping[str, Any] = field(default_factory=dict)
    _drawn: dict[tuple[str, int], Data] = field(default_factory=dict)

    def cases(self, check: Check, draw: int, sizes: Cases = ()) -> list[Case]:
        """Each draw gives other inputs. `sizes` replaces the check's own cases."""
        return [
            Case(self._derive(check, "inputs", draw, index), dict(each), self.data(check, index)[0])
            for index, each in enumerate(sizes or check.cases)
        ]

    def data(self, check: Check, index: int) -> Data:
        """What a check's `data` draws for one case: more arguments for the probe, and what only the judge sees."""
        if check.data and (check.name, index) not in self._drawn:
            dataset = [self.datasets[check.on.name]] if check.on else []
            self._drawn[check.name, index] = check.data(Rng(self._derive(check, "data", index)), *dataset)
        return self._drawn.get((check.name, index), ({}, {}))

    def _derive(self, check: Check, *purpose: object) -> int:
        """One-way, so that a child learns nothing of another check's inputs."""
        return int.from_bytes(hmac.digest(self.seed.encode(), repr((check.name, *purpose)).encode(), "sha256")[:4])
