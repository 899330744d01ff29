"""An answer key that was recorded for a public seed. It holds what the solutions returned, and none of their code."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grader.checks.declare import Check
from grader.checks.variants import Variant, Variants
from grader.grading.answer_key import AnswerKey
from grader.grading.faulty_line.trials import FRESH
from grader.sandbox.replies import Outcomes, Reply, encode_reply, read_reply

PUBLIC_SEED = "the seed of every self-check"
INDEX = "index.json"
ON_ITS_WAY = " intermediates"


def record(key: AnswerKey, checks: Iterable[Check], accepted: Sequence[str], path: Path) -> None:
    """Write every answer that grading may ask for. Most variants leave most checks alone, so frames are shared."""
    index, frames = {}, {}
    for check in checks:
        for question, outcomes in _answers(key, check, accepted):
            if outcomes:
                is_the_plainest = question == _question(check, (), 0)
                unneeded = {"calls": ()} if is_the_plainest else {"calls": (), "seconds": 0.0}
                frame = encode_reply(Reply(outcomes=tuple(each.model_copy(update=unneeded) for each in outcomes)))
                index[question] = name = hashlib.sha256(frame).hexdigest()[:16]
                frames[name] = frame
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {INDEX: json.dumps(index).encode(), **frames}.items():
            archive.writestr(name, content)


def _answers(key: AnswerKey, check: Check, accepted: Sequence[str]) -> Iterator[tuple[str, Outcomes | None]]:
    ours = [each for each in key.variants if each.unit == check.unit.id and check.type.needs_variants]
    conventions = [each for each in ours if each.id in accepted]
    pairs = [(one, other) for one in conventions for other in ours if other.id not in accepted]
    for variants in ((), *((each,) for each in ours), *pairs):
        yield _question(check, variants, 0), key.expected(check, variants)
    if check.can_be_repaired:
        yield check.name + ON_ITS_WAY, key.intermediates(check)
        for variants in ((), *((each,) for each in conventions)):
            yield _question(check, variants, FRESH), key.expected(check, variants, FRESH)


def _question(check: Check, variants: Variants, turn: int) -> str:
    return " ".join([check.name, str(turn), *(f"{variant.id}/{variant.form}" for variant in variants)])


class RecordedAnswerKey(AnswerKey):
    def __init__(self, path: Path, variants: Sequence[Variant]) -> None:
        super().__init__(PUBLIC_SEED, variants)
        self._archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
        self._index = json.loads(self._archive.read(INDEX))
        self._frames: dict[str, Outcomes] = {}

    def expected(self, check: Check, variants: Variants = (), turn: int = 0) -> Outcomes | None:
        return self._answer(_question(check, variants, turn))

    def intermediates(self, check: Check) -> Outcomes | None:
        return self._answer(check.name + ON_ITS_WAY)

    def _answer(self, question: str) -> Outcomes | None:
        name = self._index.get(question)
        if name and name not in self._frames:
            self._frames[name] = read_reply(io.BytesIO(self._archive.read(name))).outcomes
        return self._frames.get(name)
