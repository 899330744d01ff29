"""Arrays that the signature and the docstring allow, and that no test passed."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from grader.importing.drafting.documented import takes_leading_axes
from grader.importing.drafting.examples import Example, Leaves

REAL = re.compile(r"(d|grad_?)?([wxzb]|weights?|bias|theta|scores|logits|features|inputs?|out(put)?|grad)_?\d*", re.I)
NARROWER = r"positive|negative|probabil|binary|integer|\bints?\b|count|ind(ex|ices)|\bids\b|pixel|one.hot|between|\[0|>"


def wider_arrays(example: Example) -> Iterator[tuple[Leaves, str]]:
    """Each proposal, with what the instructor is told of it."""
    for leaves, words in ((_any_reals(example), "hold any real numbers"), (_batched(example), "have leading axes")):
        if leaves:
            yield leaves, f"{', '.join(f'`{path[-1]}`' for path in leaves)} may now {words}"


def _any_reals(example: Example) -> Leaves:
    """Tests are typed with small whole numbers. What the field takes to be real is, unless its docstring says less."""
    texts = " ".join(ast.get_docstring(each) or "" for each in example.functions)
    found = {}
    for path, each in example.leaves.items():
        is_narrow = bool(each.shape) and (each.dtype == "i" or (each.dtype == "f" and each.low >= 0))
        if (
            is_narrow
            and REAL.fullmatch(path[-1])
            and not re.search(rf"\b{path[-1]}\b.{{0,100}}({NARROWER})", texts, re.I)
        ):
            found[path] = replace(each, low=-1, dtype="f", is_whole=False, counts_up=False, sums_to_one=())
    return found


def _batched(example: Example) -> Leaves:
    """Of the arrays whose annotation starts with `...`, one that had no such axes gets those of another."""
    leads = {
        path: each.shape[: len(each.shape) - named]
        for path, each in example.leaves.items()
        if each.kind == "array" and (named := takes_leading_axes(path[-1], example.functions))
    }
    longest = max(leads.values(), key=len, default=())
    return {
        path: replace(example.leaves[path], shape=(*longest, *example.leaves[path].shape), sums_to_one=())
        for path, lead in leads.items()
        if longest and not lead
    }
