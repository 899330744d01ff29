"""Arrays that the signature and the docstring allow, and that no test passed."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from grader.importing.drafting.documented import takes_leading_axes
from grader.importing.drafting.examples import Example, Leaves

REAL = re.compile(
    r"(d|grad_?|in_)?([wxzb]|weights?|bias|theta|scores|logits|features|inputs?|out(put)?|grad)_?\d*", re.I
)
NARROWER = r"positive|negative|probabil|binary|integer|\bints?\b|count|ind(ex|ices)|\bids\b|pixel|one.hot|between|\[0|>"
INDICES = re.compile(r"(\w+_)?(y|labels?|targets?|pos(itions?)?|ids|tokens)", re.I)
IN_ORDER = r"sorted|in order|increasing|ascending|consecutive|arange"


def wider_arrays(example: Example) -> Iterator[tuple[Leaves, str]]:
    """Each proposal, with what the instructor is told of it."""
    indices = _in_any_order(example)
    proposals = (
        (_any_reals(example), "hold any real numbers"),
        (indices, "come in any order"),
        (_batched(example.with_leaves(indices)), "have leading axes"),
    )
    for leaves, words in proposals:
        if leaves:
            yield leaves, f"{', '.join(f'`{path[-1]}`' for path in leaves)} may now {words}"


def _any_reals(example: Example) -> Leaves:
    """Tests are typed with small whole numbers. What the field takes to be real is, unless its docstring says less."""
    found = {}
    for path, each in example.leaves.items():
        is_narrow = bool(each.shape) and (each.dtype == "i" or (each.dtype == "f" and each.low >= 0))
        if is_narrow and REAL.fullmatch(path[-1]) and not _is_said_to_be(NARROWER, path[-1], example):
            found[path] = replace(each, low=-1, dtype="f", is_whole=False, counts_up=False, sums_to_one=())
    return found


def _in_any_order(example: Example) -> Leaves:
    """Where labels or positions were always 0, 1, 2 and so on, code that ignores them would pass.

    They keep their values, since nothing says how large a student's table must be.
    """
    found = {}
    for path, each in example.leaves.items():
        counts_up = each.counts_up and each.dtype == "i"
        if counts_up and INDICES.fullmatch(path[-1]) and not _is_said_to_be(IN_ORDER, path[-1], example):
            found[path] = replace(each, is_shuffled=True)
    return found


def _is_said_to_be(words: str, name: str, example: Example) -> bool:
    texts = " ".join(ast.get_docstring(each) or "" for each in example.functions)
    return bool(re.search(rf"\b{name}\b.{{0,100}}({words})", texts, re.I))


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
