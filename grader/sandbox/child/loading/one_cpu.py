"""Runs in this one process, on the CPU, what torch is asked to give to a GPU or to workers."""

import contextlib
import inspect
import re
from collections.abc import Callable
from typing import Any

GPU = re.compile(r"(cuda|mps)(:\d+)?")
ABOUT_WORKERS = (
    "num_workers",
    "pin_memory",
    "timeout",
    "multiprocessing_context",
    "prefetch_factor",
    "persistent_workers",
)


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

    contextlib.ExitStack().enter_context(OnCpu())  # for the rest of the process
    torch.cuda.synchronize = lambda device=None: None


def stay_in_one_process() -> None:
    """A `DataLoader` gives the same batches without its workers."""
    from torch.utils.data import DataLoader

    construct = DataLoader.__init__
    signature = inspect.signature(construct)

    def without_workers(*args: Any, **options: Any) -> None:
        call = signature.bind(*args, **options)
        for name in ABOUT_WORKERS:
            call.arguments.pop(name, None)
        construct(*call.args, **call.kwargs)

    DataLoader.__init__ = without_workers  # type: ignore[method-assign]
