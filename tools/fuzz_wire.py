"""Coverage-guided fuzzing of the one place where the parent reads what a child sent.

pip install atheris
python tools/fuzz_wire.py -max_total_time=60
"""

import contextlib
import io
import sys

import atheris
import numpy as np

with atheris.instrument_imports(include=["grader.sandbox.wire", "grader.sandbox.replies"]):
    from grader.sandbox import wire
    from grader.sandbox.replies import read_reply

VALID = wire.encode({"outcomes": [{"values": {"a": 0, "b": 1}, "work": {"f": {1: 2}}}]}, [np.eye(2), np.ones(3, bool)])


def attempt(data: bytes) -> None:
    """The bytes are tried as a frame, as the three parts of one, and as damage to a valid one."""
    parts = [*data.split(b"|", 2), b"", b""][:3]
    at = data[0] if data else 0
    damaged = VALID[:at] + data[1:] + VALID[at + len(data) - 1 :]
    for frame in (data, wire.HEADER.pack(*map(len, parts)) + b"".join(parts), damaged):
        with contextlib.suppress(wire.WireError, EOFError):
            read_reply(io.BytesIO(frame))


if __name__ == "__main__":
    atheris.Setup(sys.argv, attempt)
    atheris.Fuzz()
