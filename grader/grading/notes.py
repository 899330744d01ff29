"""Tells the student what was graded, and what was passed over."""

from collections.abc import Iterable, Iterator

from grader.grading.problems import why_stopped
from grader.sandbox.child.standins import REMOVED
from grader.sandbox.requests import Limits
from grader.sandbox.session import Findings
from grader.submission.program import Program
from grader.submission.tree import SUPPLIED, Tree
from grader.text import _, joined

MAX_LISTED = 8


def loading_notes(tree: Tree, programs: list[Program], findings: Findings, limits: Limits) -> Iterator[str]:
    paths = dict.fromkeys(path for program in programs for path in program.modules)
    if own := [path for path in paths if path in tree.own]:
        yield _("Files graded: {files}.", files=quoted(own, limit=30))
    if supplied := [path.removeprefix(SUPPLIED) for path in paths if path not in tree.own]:
        yield _("Not in the hand-in, so taken from the starter: {files}.", files=quoted(supplied))
    run = {(step.origin, step.line) for each in programs for module in each.modules.values() for step in module.steps}
    left_out = dict.fromkeys(place for program in programs for place in program.left_out if place not in run)
    if places := [place.label for place in (tree.locate(*each) for each in left_out) if place]:
        yield _("Top-level code that your definitions do not need was not run: {places}.", places=_few(places, "; "))
    troubles = [((p.origin, p.line), f"`{p.type}: {p.message}`") for p in findings.failures]
    troubles += [(place, why_stopped(stop, limits)) for place, stop in findings.stuck.items()]
    for source in (tree.sources[path] for path in paths if tree.sources[path].is_notebook):
        troubles += [((each.origin, each.line), f"`{each.reason}`") for each in source.parsed.unreadable]
    for place, trouble in list(dict(troubles).items())[:MAX_LISTED]:
        if location := tree.locate(*place):
            yield _("Passed over, at {place}: {trouble}", place=location.label, trouble=trouble)
    if aliases := [f"np.{name}" for name in sorted(findings.aliases) if name in REMOVED]:
        yield _(
            "Current versions of numpy no longer have {names}. It cost you nothing here, but will fail elsewhere.",
            names=quoted(aliases),
        )


def quoted(names: Iterable[str], limit: int = MAX_LISTED) -> str:
    return _few([f"`{name}`" for name in names], ", ", limit)


def _few(parts: list[str], separator: str, limit: int = MAX_LISTED) -> str:
    return joined([*parts[:limit], *(["…"] if len(parts) > limit else [])], separator)
