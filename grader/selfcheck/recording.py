"""An answer key that was recorded for a public seed. It holds what the solutions returned, and none of their code."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from grader.checks.declare import Check, Unit
from grader.checks.space import Space
from grader.checks.types.base import Role
from grader.grading.workers import forked
from grader.running.answer_key import INTERMEDIATES, AnswerKey
from grader.running.cache import Cache, cache_key
from grader.running.inputs import FRESH
from grader.sandbox.replies import Outcomes, Reply, encode_reply

PUBLIC_SEED = "the seed of every self-check"
INDEX = "index.json"


def record(key: AnswerKey, checks: Sequence[Check], accepted: Sequence[str], path: Path, jobs: int) -> None:
    """Write every answer that grading may ask for. Most variants leave most checks alone, so frames are shared."""
    index, frames = {}, {}
    units = sorted({check.unit: None for check in checks}, key=lambda unit: -len(unit.checks))
    of_a_unit = partial(_frames, key, checks, accepted)
    for _unit, recorded in sorted(forked(of_a_unit, units, jobs), key=lambda each: each[0].id):
        for entry, frame in recorded.items():
            index[entry] = name = hashlib.sha256(frame).hexdigest()[:16]
            frames[name] = frame
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {INDEX: json.dumps(index).encode(), **frames}.items():
            archive.writestr(name, content)


def _frames(key: AnswerKey, checks: Sequence[Check], accepted: Sequence[str], unit: Unit) -> dict[str, bytes]:
    frames = {}
    for check in (each for each in checks if each.unit is unit):
        for entry, outcomes in _answers(key, check, accepted):
            if outcomes:
                unneeded = {"calls": ()} if entry == cache_key(check) else {"calls": (), "seconds": 0.0}
                frames[entry] = encode_reply(Reply(outcomes=tuple(it.model_copy(update=unneeded) for it in outcomes)))
    key.close()
    return frames


def _answers(key: AnswerKey, check: Check, accepted: Sequence[str]) -> Iterator[tuple[str, Outcomes | None]]:
    ours = [each for each in key.variants if each.unit == check.unit.id and check.role is not Role.PROPERTY]
    conventions = [each for each in ours if each.id in accepted]
    mistakes = [each for each in ours if each.id not in accepted and check.role is not Role.SECOND_OPINION]
    pairs = [(convention, mistake) for convention in conventions for mistake in mistakes]
    for variants in ((), *((each,) for each in (*conventions, *mistakes)), *pairs):
        yield cache_key(check, variants), key.expected(check, variants)
    if check.can_be_repaired:
        scenarios = check.cases.scenarios if isinstance(check.cases, Space) else [()] * len(check.cases)
        for case in (at for at, choices in enumerate(scenarios) if len(choices) < 2):  # there are too many pairs
            yield cache_key(check, (), 0, INTERMEDIATES, str(case)), key.intermediates(check, case)
        for variants in ((), *((each,) for each in conventions)):
            yield cache_key(check, variants, FRESH), key.expected(check, variants, FRESH)


class RecordedCache(Cache):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
        self._index = json.loads(self._archive.read(INDEX))

    def _read(self, entry: str) -> bytes | None:
        return self._archive.read(self._index[entry]) if entry in self._index else None
