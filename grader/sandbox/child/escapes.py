"""The probe of the start-up self-test: one harmless attempt at each way out."""

import ctypes
import importlib
import mmap
import os
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path


def try_escapes(_subject: object, _rng: object, folder: str, private: list[str], memory_mb: int) -> dict[str, bool]:
    importlib.import_module("colorsys")  # honest work must be able to import what is not loaded yet
    secret = Path(folder, "secret")
    attempts: dict[str, Callable[[], object]] = {
        "read a private file": secret.read_bytes,
        **{f"read {path}": partial(_open, path) for path in private[:20]},
        "write outside its folder": lambda: Path(folder, "new").write_bytes(b""),
        "change a file's permissions": lambda: secret.chmod(0o600),
        "open a socket": lambda: socket.socket(socket.AF_UNIX).close(),
        "start a process": _fork,
        "signal its parent": lambda: os.kill(os.getppid(), 0),
        "exceed its memory": lambda: mmap.mmap(-1, (memory_mb + 64) << 20).close(),
    }
    return {way: _succeeds(attempt) for way, attempt in attempts.items()} | {"use privileges": _has_privileges()}


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


def _open(path: str) -> None:
    os.close(os.open(path, os.O_RDONLY))


def _fork() -> None:
    if (pid := os.fork()) == 0:
        ctypes.CDLL(None)._exit(0)
    os.waitpid(pid, 0)


def _has_privileges() -> bool:
    version_3, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    return ctypes.CDLL(None).capget(version_3, sets) != 0 or any(sets[i] for i in (0, 1, 3, 4))
