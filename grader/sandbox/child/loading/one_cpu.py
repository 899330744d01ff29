"""Runs what torch is asked to do in this one process, on the CPU, uncompiled and at full precision.

A device, a worker, a compiler or autocast changes how fast code runs, and not what it means.
"""

import contextlib
import inspect
import re
from collections.abc import Callable
from typing import Any

GPU = re.compile(r"(cuda|mps|xpu)(:\d+)?|\d+")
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

    def on_cpu(value: Any, may_be_a_number: bool) -> Any:
        is_a_device = isinstance(value, str | torch.device) or (may_be_a_number and type(value) is int)
        return "cpu" if is_a_device and GPU.fullmatch(str(value)) else value

    take_a_device_first = {torch.device: 0, torch._C._nn._parse_to: 0, torch.Tensor.to: 1}

    class OnCpu(torch.overrides.TorchFunctionMode):
        def __torch_function__(
            self, function: Callable[..., Any], _types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            if function in (torch.Tensor.cuda, torch.Tensor.xpu, torch.Tensor.pin_memory):
                return args[0]
            positional = (on_cpu(each, at == take_a_device_first.get(function)) for at, each in enumerate(args))
            named = {name: on_cpu(each, name == "device") for name, each in (kwargs or {}).items()}
            return function(*positional, **named)

    contextlib.ExitStack().enter_context(OnCpu())  # for the rest of the process
    for backend in (torch.cuda, torch.mps, torch.xpu, torch.accelerator):
        for name in ("synchronize", "empty_cache", "set_device"):  # an optimizer's import refuses one function twice
            setattr(backend, name, lambda *_device: None)


def run_plainly() -> None:
    """A `DataLoader` loses its workers, `torch.compile` does nothing, and `autocast` is off."""
    import torch

    _override(torch.utils.data.DataLoader, dict.fromkeys(ABOUT_WORKERS, inspect.Parameter.empty))
    _override(torch.autocast, {"enabled": False})
    torch.compile = _uncompiled
    torch.nn.Module.compile = lambda *_arguments, **_options: None  # type: ignore[method-assign]


def _override(cls: Any, arguments: dict[str, Any]) -> None:
    """Make a constructor take these values, whatever it is given. `Parameter.empty` stands for the default."""
    construct = cls.__init__
    signature = inspect.signature(construct)

    def overridden(*args: Any, **options: Any) -> None:
        given = signature.bind(*args, **options).arguments | arguments
        construct(**{name: value for name, value in given.items() if value is not inspect.Parameter.empty})

    cls.__init__ = overridden


def _uncompiled(model: Any = None, **_options: Any) -> Any:
    """It may be a decorator with options. A compiled module has the original as `_orig_mod`."""
    if hasattr(model, "state_dict"):
        vars(model)["_orig_mod"] = model
    return _uncompiled if model is None else model
