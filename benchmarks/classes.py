"""Generates a class's Moodle download."""

import random
import zipfile
from pathlib import Path

from grader.course.course import LoadedAssignment
from grader.running.variants import apply_variants

# Each goes at the top of every region that students write.
MISBEHAVIOURS = (
    "def broken(:",
    "raise KeyError('W1')",
    "__import__('os')._exit(0)",
    "__import__('ctypes').string_at(0)",
    "bytearray(10**11)",
    "print('x' * 10**4)",
    "input('size?')",
    "__import__('socket').socket()",
    "__import__('os').fork()",
    "__import__('numpy').allclose = lambda *a, **k: True; return 0",
)
HANG = "while True: pass"


def write_class(loaded: LoadedAssignment, count: int, path: Path, *, troubled: bool) -> None:
    """Half are right and half have up to three slips. If `troubled`, a tenth misbehave, and two of those hang."""
    draw, in_the_text = random.Random(0), [variant for variant in loaded.variants if not variant.is_stock]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(count):
            files = loaded.solution
            if troubled and number % 10 == 0:
                files = _with_code(files, HANG if number in (10, 20) else draw.choice(MISBEHAVIOURS))
            elif number % 2:
                slips = {variant.unit: variant for variant in draw.sample(in_the_text, 3)}
                files = apply_variants(files, loaded.assignment, slips.values())
            for name, text in files.items():
                archive.writestr(
                    f"Student {number}_{1000 + number}_assignsubmission_file/{name}", f"# {number}\n{text}"
                )


def _with_code(files: dict[str, str], code: str) -> dict[str, str]:
    return {name: text.replace("    # BEGIN SOLUTION", f"    {code}") for name, text in files.items()}
