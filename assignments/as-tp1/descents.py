"""Checks for the three descents, which are run on a toy module and a toy loss."""

from typing import Any

from grader import contracts
from grader.checks import Array, Unit, as_instance_of, excusing_toys
from grader.contracts import Batches, Spy

from .blackbox import new_linear


class ToyLoss:
    def __init__(self, spy: Spy) -> None:
        self.spy = spy

    def forward(self, y: Any, ypred: Any) -> Any:
        return self.spy.loss(ypred)

    def backward(self, y: Any, ypred: Any) -> Any:
        return self.spy.loss_gradient(y, ypred)


class ToyModule:
    def __init__(self, spy: Spy) -> None:
        self.spy = spy

    def forward(self, x: Any) -> Any:
        return self.spy.predict(x)

    def backward_delta(self, x: Any, delta: Any) -> Any:
        return x * 0

    def backward_update_gradient(self, x: Any, delta: Any) -> None:
        self.spy.accumulate(x, delta)

    def update_parameters(self, epsilon: float) -> None:
        self.spy.update(epsilon)

    def zero_grad(self) -> None:
        self.spy.clear()

    def initialize_parameters(self) -> None:
        pass


def check_descent(unit: Unit, name: str, batches: Batches) -> None:
    def run(code: Any, spy: Spy, x: Array, y: Array, epsilon: float, *sizes: int) -> Any:
        module = as_instance_of(ToyModule(spy), code, "Lineaire", "Module")
        loss, descent = as_instance_of(ToyLoss(spy), code, "MSE", "Loss"), getattr(code, name)
        with excusing_toys(
            lambda: descent(new_linear(code.Lineaire, 3, 1), code.MSE(), x / len(x), x[:, :1], 1e-4, *sizes)
        ):
            return descent(module, loss, x, y, epsilon, *sizes)

    contracts.module_loop(unit, run=run, batches=batches)
