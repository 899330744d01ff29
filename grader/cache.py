"""The user's own folder for what is worth keeping between runs. It can be deleted at any time."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path | None:
    """None where nothing can be kept, as in a read-only home. Only its owner can enter it."""
    try:
        root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nn-grader")
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (root / name).mkdir(exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return root / name if os.access(root / name, os.W_OK) else None
