"""Finds Podman or Docker, and builds the image the first time that it is needed."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from grader.errors import GraderError
from grader.packaging import engine_files, requirement_of, requirements

CHOSEN_ENGINE, BASE_IMAGE = "GRADER_ENGINE", "GRADER_BASE_IMAGE"
"""Environment variables."""
HOW_TO_START = {"podman": "Start it with: podman machine start", "docker": "Start Docker Desktop, or its service."}
SECONDS_TO_ANSWER = 30


@dataclass(frozen=True)
class Engine:
    command: str

    @classmethod
    def find(cls, why: str) -> "Engine":
        """`why` says why one is needed."""
        names = [os.environ[CHOSEN_ENGINE]] if os.environ.get(CHOSEN_ENGINE) else list(HOW_TO_START)
        installed = [cls(path) for name in names if (path := shutil.which(name))]
        if running := next((each for each in installed if each.succeeds("info")), None):
            return running
        if not installed:
            raise GraderError(f"{why} Install {' or '.join(name.capitalize() for name in names)}, and run this again.")
        name = installed[0].name
        raise GraderError(f"{why} {name.capitalize()} is installed, but not running. {HOW_TO_START.get(name, '')}")

    @property
    def name(self) -> str:
        return Path(self.command).stem.lower()

    def succeeds(self, *arguments: str) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            done = subprocess.run([self.command, *arguments], capture_output=True, timeout=SECONDS_TO_ANSWER)
            return done.returncode == 0
        return False

    def image(self, course: Path, with_torch: bool) -> str:
        """Its name is a digest of all that goes into it."""
        base = os.environ.get(BASE_IMAGE) or "python:{}.{}-slim".format(*sys.version_info)
        files = _build_files(course, with_torch)
        name = f"localhost/nn-grader:{hashlib.sha256(repr((base, files)).encode()).hexdigest()[:16]}"
        if not self.succeeds("image", "inspect", name):
            self._build(name, base, files)
        return name

    def _build(self, name: str, base: str, files: dict[str, bytes]) -> None:
        print("Building the image that student code runs in. The first time takes some minutes.", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            for path, content in files.items():
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_bytes(content)
            command = [self.command, "build", "--force-rm", "--build-arg", f"BASE={base}", "--tag", name, folder]
            if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=2).returncode:
                raise GraderError("The image could not be built. The lines above say why.")


def _build_files(course: Path, with_torch: bool) -> dict[str, bytes]:
    own = course / "requirements.txt"
    texts = {
        "grader.txt": _as_installed_here(requirements({"science"})),
        "torch.txt": _as_installed_here(requirement_of("torch")) if with_torch else "",
        "engine/nn_grader-0.dist-info/METADATA": metadata.distribution("nn-grader").read_text("METADATA") or "",
    }
    return {
        "Dockerfile": Path(__file__).with_name("Dockerfile").read_bytes(),
        "course.txt": own.read_bytes() if own.is_file() else b"",
        **{name: text.encode() for name, text in texts.items()},
        **{f"engine/{name}": content for name, content in engine_files()},
    }


def _as_installed_here(ranges: str) -> str:
    """So that grades are those that this machine's libraries would give."""
    lines = []
    for line in ranges.splitlines():
        name = re.split(r"[<>=;]", line)[0]
        try:
            lines.append(f"{name}=={metadata.version(name.partition('[')[0]).partition('+')[0]}")
        except metadata.PackageNotFoundError:
            lines.append(line)
    return "\n".join(lines)
