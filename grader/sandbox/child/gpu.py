"""Runs on the CPU what torch is asked to put on a GPU."""

import re
from collections.abc import Callable
from typing import Any

GPU = re.compile(r"(cuda|mps)(:\d+)?")


def stay_on_the_cpu() -> None:
    """Only the device changes. Whatever else asks for a GPU still fails."""
    import torch

    def on_cpu(value: Any) -> Any:
        return "cpu" if isinstance(value, str | torch.device) and GPU.fullmatch(str(value)) else value

    class OnCpu(torch.overrides.TorchFunctionMode):
        def __torch_function__(
            self, function: Callable[..., Any], _types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            if function in (torch.Tensor.cuda, torch.Tensor.pin_memory):
                return args[0]
            return function(*map(on_cpu, args), **{name: on_cpu(value) for name, value in (kwargs or {}).items()})

    OnCpu().__enter__()  # type: ignore[no-untyped-call]
