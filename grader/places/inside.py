"""The process in a container. It runs each job that it is sent, and ends as soon as its input does."""

import contextlib
import os
import pickle
import queue
import sys
import threading
import traceback
from enum import Enum
from typing import IO

from grader.errors import GraderError


class Ending(bytes, Enum):
    """The first byte of a reply."""

    DONE = b"."
    REFUSED = b"!"


def send(stream: IO[bytes], content: bytes) -> None:
    stream.write(len(content).to_bytes(8) + content)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    size = int.from_bytes(stream.read(8))
    if not size or len(content := stream.read(size)) < size:
        raise EOFError
    return content


def main() -> None:
    """The first message is the function that runs a job, and each of the others a job."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a course's own `print` is no reply
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(os.fdopen(os.dup(0), "rb"), messages), daemon=True).start()
    worker = pickle.loads(messages.get())
    while job := pickle.loads(messages.get()):
        try:
            send(replies, Ending.DONE + worker(job))
        except GraderError as error:
            send(replies, Ending.REFUSED + str(error).encode())


def _listen(stream: IO[bytes], messages: queue.SimpleQueue[bytes]) -> None:
    """The input also ends when the grader is killed, so no container outlives it."""
    with contextlib.suppress(EOFError):
        while True:
            messages.put(receive(stream))
    os._exit(0)


if __name__ == "__main__":
    try:
        main()
    except Exception:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)
