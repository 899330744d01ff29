"""The mistakes that multiply one term of a result: they are made of the reference's own results, so fit any."""

from dataclasses import dataclass
from typing import Any

from grader.text import _


@dataclass(frozen=True)
class Factor:
    constant: float = 1
    power_of_n: int = 0

    def of(self, term: Any, N: int) -> Any:
        return self.constant * float(N) ** self.power_of_n * term


SAME, ZERO, MINUS, TWICE, HALF = Factor(), Factor(0), Factor(-1), Factor(2), Factor(0.5)
TIMES_N, OVER_N, TWICE_OVER_N = Factor(1, 1), Factor(1, -1), Factor(2, -1)


@dataclass(frozen=True)
class Scaling:
    value: Factor = SAME
    gradient: Factor = SAME
    value_penalty: Factor = SAME
    gradient_penalty: Factor = SAME

    def of_value(self, plain: Any, penalised: Any, N: int) -> Any:
        return self.value.of(plain, N) + self.value_penalty.of(penalised - plain, N)

    def of_gradient(self, plain: Any, penalised: Any, N: int) -> Any:
        return self.gradient.of(plain, N) + self.gradient_penalty.of(penalised - plain, N)


@dataclass(frozen=True)
class WrongScaling:
    hint: str
    forms: tuple[Scaling, ...]


SCALINGS = {
    "missing-mean": WrongScaling(
        _("The result is N times too large. It is a sum over the batch, where the statement asks for the mean."),
        (Scaling(TIMES_N, TIMES_N),),
    ),
    "mean-twice": WrongScaling(
        _("The result is N times too small. The batch mean is taken twice; it belongs in the loss, once."),
        (Scaling(OVER_N, OVER_N),),
    ),
    "mean-for-sum": WrongScaling(
        _("The result is N times too small. It is a mean over the batch, where the statement asks for the sum."),
        (Scaling(OVER_N, OVER_N),),
    ),
    "gradient-left-zero": WrongScaling(
        _("The gradient of the data term is zero everywhere. It is not written yet, or is never added to the result."),
        (Scaling(gradient=ZERO),),
    ),
    "gradient-sign": WrongScaling(
        _("The gradient has the wrong sign. It points to where the loss rises; the update is what goes against it."),
        (Scaling(gradient=MINUS),),
    ),
    "loss-sign": WrongScaling(
        _("The loss has the wrong sign. It must grow as the predictions get worse."), (Scaling(value=MINUS),)
    ),
    "penalty-missing-from-loss": WrongScaling(
        _("The loss does not change with the strength of the penalty. The penalty is missing from it."),
        (Scaling(value_penalty=ZERO),),
    ),
    "penalty-missing-from-gradient": WrongScaling(
        _("The gradient owes nothing to the penalty. The penalty is part of the loss, so it has a gradient too."),
        (Scaling(gradient_penalty=ZERO),),
    ),
    "penalty-doubled": WrongScaling(
        _("The penalty's share is twice what it should be. Look at the constant in front of it in the statement."),
        (Scaling(value_penalty=TWICE, gradient_penalty=TWICE),),
    ),
    "penalty-halved": WrongScaling(
        _("The penalty's share is half of what it should be. Look at its constant, before and after differentiating."),
        (Scaling(gradient_penalty=HALF), Scaling(value_penalty=HALF, gradient_penalty=HALF)),
    ),
    "penalty-over-n": WrongScaling(
        _("The penalty's share is divided by the number of samples. Only the data term is a mean over the batch."),
        (
            Scaling(value_penalty=OVER_N, gradient_penalty=OVER_N),
            Scaling(value_penalty=TWICE_OVER_N, gradient_penalty=TWICE_OVER_N),
        ),
    ),
}
OF_A_GRADIENTS_PENALTY = ("penalty-missing-from-gradient", "penalty-doubled", "penalty-halved", "penalty-over-n")
