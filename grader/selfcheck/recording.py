"""An answer key that was recorded for a public seed. It holds what the solutions returned, and none of their code."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from grader.checks.declare import Check
from grader.checks.variants import Variant, Variants
from grader.grading.answer_key import AnswerKey
from grader.sandbox.replies import Outcomes, Reply, encode_reply, read_reply

PUBLIC_SEED = "the seed of every self-check"
INDEX = "index.json"


def record(key: AnswerKey, checks: Iterable[Check], accepted: Sequence[str], path: Path) -> None:
    """Write every answer that grading may ask for. Most variants leave most checks alone, so frames are shared."""
    index, frames = {}, {}
    for check in checks:
        ours = [v for v in key.variants if v.unit == check.unit.id and check.type.needs_variants]
        pairs = [(one, other) for one in ours if one.id in accepted for other in ours if other.id not in accepted]
        for variants in ((), *((variant,) for variant in ours), *pairs):
            if outcomes := key.expected(check, variants):
                unneeded = {"calls": (), "seconds": 0.0} if variants else {"calls": ()}
                frame = encode_reply(Reply(outcomes=tuple(each.model_copy(update=unneeded) for each in outcomes)))
                index[_question(check, variants)] = name = hashlib.sha256(frame).hexdigest()[:16]
                frames[name] = frame
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {INDEX: json.dumps(index).encode(), **frames}.items():
            archive.writestr(name, content)


def _question(check: Check, variants: Variants) -> str:
    return " ".join([check.name, *(f"{variant.id}/{variant.form}" for variant in variants)])


class RecordedAnswerKey(AnswerKey):
    def __init__(self, path: Path, variants: Sequence[Variant]) -> None:
        super().__init__(PUBLIC_SEED, variants)
        self._archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
        self._index = json.loads(self._archive.read(INDEX))
        self._frames: dict[str, Outcomes] = {}

    def expected(self, check: Check, variants: Variants = (), turn: int = 0) -> Outcomes | None:
        name = self._index.get(_question(check, variants))
        if name and name not in self._frames:
            self._frames[name] = read_reply(io.BytesIO(self._archive.read(name))).outcomes
        return self._frames.get(name)
