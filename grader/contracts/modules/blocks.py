"""The contract of a block whose signature is the student's own. It is judged as the network uses it."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import Advice, Doubt, Findings, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.driver import Driver
from grader.contracts.modules.anatomy import Anatomy, anatomy_of
from grader.contracts.modules.networks import NAMED_LIKE, SECONDS, BlockKind, Network
from grader.contracts.modules.parts import (
    Use,
    classes_like,
    guessed,
    narrowing_huge_layers,
    noting_uses,
    on_its_own,
    require_written,
)
from grader.contracts.modules.weights import all_modules
from grader.text import _

Rule = Callable[[list[Anatomy]], Findings]

MOST_INSTANCES = 3
CAUSES = {
    "no-skip": _("The input never joins the output again. Add it to what the convolutions make of it."),
    "concatenated-not-added": _("The input is concatenated with the result. A residual block adds the two."),
    "added-not-concatenated": _("The input is added to the result. A dense block concatenates the two."),
    "input-not-kept": _("Something is concatenated, but the block's own input does not reach its output unchanged."),
    "no-sandwich": _("A bottleneck narrows with a 1 × 1 convolution, works with a 3 × 3, and widens with a 1 × 1."),
    "not-narrowed": _("The first 1 × 1 convolution must give fewer channels, so that the 3 × 3 one costs less."),
}


def block(unit: Unit, kind: BlockKind, *, within: Network, **terms: Unpack[Terms]) -> None:
    """A block passes if any of its instances does, since a first or a last one may be special."""
    assert unit.target is not None
    unit.use_torch()
    unit.uses += (within.target,)
    contract = Contract(unit, _Block(name=unit.target.name, pattern=NAMED_LIKE[kind], network=within), terms)
    require = partial(contract.require, seconds=SECONDS)
    require("runs", _("It runs, and its convolutions play a part."), _Block.anatomy, partial(_judged, _convolves))
    for number, (name, title, rule) in enumerate(ASPECTS[kind]):
        after = ["runs", "kernels"] if name == "narrowing" else ["runs"]
        tuning = Tuning(after=after) if number else Tuning(after=after, kind="value", weight=3)
        require(name, title, _Block.anatomy, partial(_judged, rule), **tuning)
    contract.close(CAUSES)


@dataclass(frozen=True, kw_only=True)
class _Block(Driver):
    name: str
    pattern: str
    network: Network

    def anatomy(self, code: Any, rng: Rng) -> dict[str, Any]:
        """A row for each instance. If none can be had, there is no row."""
        Block = getattr(code, self.name)
        uses, failure = self._in_the_network(code, Block)
        rows = [_examined(use, rng) for use in uses] or list(_built_alone(Block, failure, rng))
        return {"anatomy": np.reshape(np.array(rows, int), (-1, len(Anatomy._fields)))}

    def _in_the_network(self, code: Any, Block: Any) -> tuple[list[Use], Exception | None]:
        """The network's own faults are not the block's: what was reached before an error still counts."""
        import torch

        network, failure = None, None
        classes = [each for each in classes_like(Block, self.pattern) if each.__name__ != self.network.target.name]
        with noting_uses(classes) as uses, narrowing_huge_layers():
            try:
                network = self.network.built(code)
                with torch.no_grad():
                    network.eval()(self.network.batch(Rng(0), 2))
            except Exception as error:
                failure = error
        uses = [use for use in uses if use.args and torch.is_tensor(use.args[0]) and use.module is not network]
        of_the_class = [use for use in uses if isinstance(Block, type) and isinstance(use.module, Block)]
        owned = [each for each in (all_modules(network) if network is not None else ()) if type(each) is Block]
        found = of_the_class or uses or list(filter(None, map(on_its_own, owned)))
        distinct = list({repr(use.module): use for use in found}.values())
        return distinct[:: -(-len(distinct) // MOST_INSTANCES) or 1], failure


def _examined(use: Use, rng: Rng) -> Anatomy:
    """If it raises, the network may have given it the wrong number of channels."""
    if not list(use.module.parameters()) and len(all_modules(use.module)) == 1:
        raise NotImplementedError
    try:
        return anatomy_of(use, rng)
    except RuntimeError:
        with contextlib.suppress(RuntimeError):
            if alone := on_its_own(use.module):
                return anatomy_of(alone, rng)
        raise


def _built_alone(Block: Any, failure: Exception | None, rng: Rng) -> Iterator[Anatomy]:
    """An error here may come from a wrong guess, so it counts only if the network met the same."""
    require_written(Block)
    for build in guessed(Block):
        try:
            use = on_its_own(build())
            if use is None:
                raise NotImplementedError
            yield anatomy_of(use, rng)
        except Exception as error:
            if isinstance(error, NotImplementedError) or repr(error) == repr(failure):
                raise


def _judged(rule: Rule, trial: Trial) -> Findings:
    rows = np.reshape(trial.seen["anatomy"], (-1, len(Anatomy._fields)))
    if len(rows):
        yield from rule([Anatomy(*row) for row in rows])
    else:
        yield Doubt(_("No working network uses this block, and the grader could not guess how to build it."))


def _convolves(blocks: list[Anatomy]) -> Findings:
    yield holds(any(each.convolutions for each in blocks), _("The block's output depends on no convolution."))


def _adds_its_input(blocks: list[Anatomy]) -> Findings:
    message = _("The output holds the input as channels of its own.")
    is_dense = all(each.keeps_its_input and each.concatenates for each in blocks)
    yield holds(not is_dense, message, cause="concatenated-not-added")
    message = _("With one of its convolutions silenced, the block's output no longer depends on its input.")
    yield holds(any(each.bypassed for each in blocks), message, cause="no-skip")
    if not any(each.bypassed and each.wide_bypassed == each.wide for each in blocks):
        yield Doubt(_("The block has a skip connection, but it starts after a convolution, and not at the input."))


def _concatenates_its_input(blocks: list[Anatomy]) -> Findings:
    cause = None
    if any(each.concatenates for each in blocks):
        cause = "input-not-kept"
    elif any(each.bypassed for each in blocks):
        cause = "added-not-concatenated"
    message = _("The output does not hold the input's channels beside new ones.")
    keeps_its_input = any(each.keeps_its_input and each.convolutions for each in blocks)
    projects = any(each.keeps_a_projection and each.concatenates for each in blocks)
    yield holds(keeps_its_input or projects, message, cause=cause)
    if projects and not keeps_its_input:
        yield Advice(_("The input goes through a 1 × 1 convolution first. A concatenation does not need that."))


def _normalises(blocks: list[Anatomy]) -> Findings:
    yield holds(any(each.batch_norms for each in blocks), _("The block runs no batch norm."))


def _has_a_sandwich(blocks: list[Anatomy]) -> Findings:
    wide = max(each.wide for each in blocks)
    message = _(
        "No 1 × 1 convolution feeds a wider one that feeds another 1 × 1. The block has {pointwise} of size 1 × 1, "
        "and {wide} wider.",
        pointwise=max(each.convolutions - each.wide for each in blocks),
        wide=wide,
    )
    yield holds(any(each.has_a_sandwich for each in blocks), message, cause="no-sandwich")


def _narrows(blocks: list[Anatomy]) -> Findings:
    message = _("The 3 × 3 convolution reads no fewer channels than the block takes or gives.")
    yield holds(any(each.narrows for each in blocks), message, cause="not-narrowed")


ASPECTS: dict[BlockKind, list[tuple[str, str, Rule]]] = {
    "residual": [("skip", _("The input is added to what the convolutions make of it."), _adds_its_input)],
    "dense": [
        (
            "concatenation",
            _("The input is concatenated with what the convolutions make of it."),
            _concatenates_its_input,
        ),
        ("batch_norm", _("It has batch norm."), _normalises),
    ],
    "bottleneck": [
        ("kernels", _("Its convolutions are 1 × 1, then 3 × 3, then 1 × 1."), _has_a_sandwich),
        ("narrowing", _("It works on fewer channels in the middle."), _narrows),
    ],
}
