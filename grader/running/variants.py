"""Makes variants in the reference's text."""

import contextlib
import difflib
import os
import re
from collections.abc import Iterable, Mapping

from grader.checks.declare import Assignment
from grader.checks.mistakes import Variant, Wrapper, Wrappers
from grader.errors import AuthoringError
from grader.submission.files import Files
from grader.submission.search import Search, Target
from grader.submission.tree import Tree

TOKEN = re.compile(r"\w+|\s+|.")


def wrappers_of(assignment: Assignment, variants: Iterable[Variant]) -> Wrappers:
    """What the contracts' variants put around the reference, by the name of the function or class."""
    wrappers: dict[str, tuple[Wrapper, ...]] = {}
    for variant in variants:
        target = assignment.units[variant.unit].target
        if variant.wrapper and target:
            wrappers[target.name] = (*wrappers.get(target.name, ()), variant.wrapper)
    return wrappers


def apply_variants(files: Mapping[str, str], assignment: Assignment, variants: Iterable[Variant]) -> dict[str, str]:
    """Each text to replace must occur exactly once in its unit's definition. A contract's variant replaces none."""
    edited = dict(files)
    for variant in variants:
        target = assignment.units[variant.unit].target
        if variant.replace and target:
            try:
                edited = _applied(edited, target, variant)
            except AuthoringError:  # an earlier variant may have changed the very text
                edited = _merged(files, edited, _applied(files, target, variant), variant)
    return edited


def _applied(files: Mapping[str, str], target: Target, variant: Variant) -> dict[str, str]:
    path, start, end = _span(files, target)
    lines = files[path].split("\n")
    body = "\n".join(lines[start:end])
    for old, new in variant.replace.items():
        if (count := body.count(old)) != 1:
            raise AuthoringError(f"{variant.place}: `{old}` occurs {count} times in `{target.qualified}`, not once.")
        line = body[: body.index(old)].rpartition("\n")[2] + old
        indent = " " * (len(line) - len(line.lstrip()))
        body = body.replace(old, new.rstrip("\n").replace("\n", "\n" + indent))
    text = "\n".join([*lines[:start], body, *lines[end:]])
    try:
        compile(text, path, "exec")
    except SyntaxError as error:
        raise AuthoringError(f"{variant.place}: the edit leaves `{path}` with a syntax error: {error.msg}.") from error
    return {**files, path: text}


def _merged(
    base: Mapping[str, str], first: Mapping[str, str], second: Mapping[str, str], variant: Variant
) -> dict[str, str]:
    """Both edits, where they change different words of one line."""
    (path,) = (path for path in base if second[path] != base[path])
    words = TOKEN.findall(base[path])
    edits = sorted({*_edits(words, first[path]), *_edits(words, second[path])})
    text, done = "", 0
    for start, end, new in edits:
        if start < done:
            break
        text, done = text + "".join(words[done:start]) + new, end
    else:
        text += "".join(words[done:])
        with contextlib.suppress(SyntaxError):
            compile(text, path, "exec")
            return {**first, path: text}
    raise AuthoringError(f"{variant.place}: `{variant.id}` changes the same words as the variant before it.")


def _edits(words: list[str], text: str) -> list[tuple[int, int, str]]:
    """The common start and end are cut first, since difflib is slow on a whole file."""
    other = TOKEN.findall(text)
    same = len(os.path.commonprefix([words, other]))  # noqa: RUF071  # these are lists of words, and no paths
    tail = len(os.path.commonprefix([words[same:][::-1], other[same:][::-1]]))  # noqa: RUF071
    old, new = words[same : len(words) - tail], other[same : len(other) - tail]
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(same + i, same + j, "".join(new[k:m])) for tag, i, j, k, m in changes if tag != "equal"]


def _span(files: Mapping[str, str], target: Target) -> tuple[str, int, int]:
    for candidate in Search(Tree(Files.of(files)), {}).candidates(target):
        if excerpt := candidate.excerpt:
            return excerpt.start.file, excerpt.start.line - 1, excerpt.lines[-1]
    raise AuthoringError(f"The reference does not define `{target.qualified}`.")
