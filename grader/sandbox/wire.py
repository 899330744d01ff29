"""What a child may send: a JSON body and raw arrays. Nothing in it is executed, or believed about sizes.

A frame is three little-endian 32-bit lengths, then the body, the JSON list of `[dtype, shape]`, and the
arrays' bytes in C order.
"""

import json
import math
import struct
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

HEADER = struct.Struct("<III")
DTYPES: dict[str, np.dtype[Any]] = {
    "f": np.dtype("<f8"),
    "i": np.dtype("<i8"),
    "u": np.dtype("<i8"),
    "b": np.dtype("|u1"),
}
MAX_JSON_BYTES = 2 << 20
MAX_ARRAY_BYTES = 64 << 20
MAX_ARRAYS = 10_000
MAX_DIMENSIONS = 8


class WireError(ValueError):
    """The bytes are not a frame."""


def encode(body: Any, arrays: Sequence[NDArray[Any]] = ()) -> bytes:
    text = json.dumps(body, ensure_ascii=False).encode("utf-8", "replace")
    layout = json.dumps([[array.dtype.kind, array.shape] for array in arrays]).encode()
    data = b"".join(array.astype(DTYPES[array.dtype.kind], copy=False).tobytes() for array in arrays)
    return HEADER.pack(len(text), len(layout), len(data)) + text + layout + data


def read(stream: IO[bytes]) -> tuple[bytes, list[NDArray[Any]]]:
    """Return one frame's body, still as JSON, and its arrays. Raises EOFError if the stream ends first."""
    sizes = HEADER.unpack(_exactly(stream, HEADER.size))
    if max(sizes[:2]) > MAX_JSON_BYTES or sizes[2] > MAX_ARRAY_BYTES:
        raise WireError("the frame is too large")
    body, layout, data = (_exactly(stream, size) for size in sizes)
    arrays, offset = [], 0
    for kind, shape in _layout(layout):
        count = math.prod(shape)
        if count * DTYPES[kind].itemsize > len(data) - offset:
            raise WireError("an array is larger than the frame")
        array = np.frombuffer(data, DTYPES[kind], count, offset).reshape(shape)
        arrays.append(array.astype(bool) if kind == "b" else array.copy())
        offset += array.nbytes
    if offset != len(data):
        raise WireError("the frame is larger than its arrays")
    return body, arrays


def _exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data


def _layout(text: bytes) -> list[tuple[str, list[int]]]:
    try:
        layout = [(kind, list(shape)) for kind, shape in json.loads(text)]
        valid = len(layout) <= MAX_ARRAYS and all(kind in DTYPES and _is_shape(shape) for kind, shape in layout)
    except (ValueError, TypeError, RecursionError) as error:
        raise WireError("the list of arrays is malformed") from error
    if not valid:
        raise WireError("an array has a forbidden dtype or shape")
    return layout


def _is_shape(shape: list[Any]) -> bool:
    if len(shape) > MAX_DIMENSIONS or not all(type(size) is int and size >= 0 for size in shape):
        return False
    return math.prod(max(size, 1) for size in shape) <= MAX_ARRAY_BYTES  # empty arrays have sides too
