"""Loads the weights that a student handed in. Nothing in the file is run."""

import io
from collections.abc import Mapping
from typing import Any

WRAPPERS = ("state_dict", "model_state_dict", "model", "net")
"""Where a dict that also holds an epoch or an optimizer usually has the weights."""


def load_checkpoint(network: Any, content: bytes) -> bool:
    """False unless the file holds a plain `state_dict` of this very network."""
    import torch

    try:
        saved = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
        for name in WRAPPERS:
            if isinstance(saved.get(name), Mapping):
                saved = saved[name]
        network.load_state_dict({name.removeprefix("module."): value for name, value in saved.items()})
    except MemoryError:
        raise
    except Exception:  # torch has many kinds: for a damaged file, one that holds code, and other weights
        return False
    return True
