import contextlib
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.sandbox import wire
from grader.sandbox.replies import Outcome, Reply, encode_reply, read_reply

ARRAYS = arrays.arrays(st.sampled_from(["f4", ">f8", "i2", "u4", "?"]), arrays.array_shapes(min_dims=0, min_side=0))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["f", "i", "b", "O", ""]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["outcomes", "values", "work", "pid"]), inner),
)
VALID = wire.encode({"outcomes": [{"values": {"a": 0, "b": "None"}}]}, [np.eye(2)])


def frame(body, layout, data=b""):
    parts = [json.dumps(body).encode(), json.dumps(layout).encode(), data]
    return wire.HEADER.pack(*map(len, parts)) + b"".join(parts)


def read_or_refuse(data):
    with contextlib.suppress(wire.WireError, EOFError):
        values = [v for outcome in read_reply(io.BytesIO(data)).outcomes for v in outcome.values.values()]
        assert all(isinstance(value, str) or value.dtype.kind in "fib" for value in values)
        assert sum(getattr(value, "nbytes", 0) for value in values) <= len(data)


@given(ARRAYS)
def test_arrays_arrive_as_they_left(array):
    sent = Outcome.model_construct(values={"a": array.T, "b": "None"})
    with np.errstate(invalid="ignore"):
        (outcome,) = read_reply(io.BytesIO(encode_reply(Reply.model_construct(outcomes=(sent,))))).outcomes

    np.testing.assert_array_equal(outcome.values["a"], array.T)
    assert (outcome.values["a"].shape, outcome.values["b"]) == (array.T.shape, "None")


@given(JSON, JSON, st.binary(max_size=40))
def test_any_frame_is_read_or_refused(body, layout, data):
    read_or_refuse(frame(body, layout, data))


@given(st.integers(0, len(VALID)), st.binary(max_size=4), st.integers(0, 4))
def test_any_damage_is_read_or_refused(at, inserted, removed):
    read_or_refuse(VALID[:at] + inserted + VALID[at + removed :])


@pytest.mark.parametrize(
    "data",
    [
        wire.HEADER.pack(2, 2, 1 << 31),
        frame({}, [["O", [1]]], bytes(8)),
        frame({}, [["f", [10**6]]]),
        frame({}, [["f", [0, 10**18]]]),
        frame({}, [["f", [-1]]], bytes(8)),
        frame({"outcomes": [{"values": {"a": 0, "b": 0}}]}, [["f", []]], bytes(8)),
        frame({"outcomes": [{"values": {"a": "\ud800"}}]}, []),
        frame({"score": 10}, []),
    ],
)
def test_known_attacks_are_refused(data):
    with pytest.raises(wire.WireError):
        read_reply(io.BytesIO(data))
