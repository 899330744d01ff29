"""Chooses the definition that counts. A person is asked only if the choice would change the grade."""

from grader.checks.declare import Unit
from grader.grading.marked import Marked
from grader.grading.marking import Marker
from grader.grading.notes import quoted
from grader.results import Flag
from grader.submission import leads, stubs
from grader.submission.search import Candidate, Target
from grader.text import _

MAX_RIVALS = 4


def mark_unit(marker: Marker, unit: Unit) -> Marked:
    if unit.target is None:
        return marker.mark(unit, None)
    candidates = marker.search.candidates(unit.target)
    marked = _best_of(marker, unit, candidates) if candidates else marker.absent(unit, unit.target)
    is_only_a_variable = marked.candidate is not None and marked.candidate.node is None and not marker.points(marked)
    if marked.is_missing or (is_only_a_variable and not marked.is_held):
        flag = _unread(marker, unit.target, bool(candidates)) or _near_miss(marker, unit, unit.target)
        return Marked.for_a_person(unit, flag) if flag else marked
    return marked


def _unread(marker: Marker, target: Target, beside_a_stub: bool) -> Flag | None:
    if unreadable := leads.unreadable_files(marker.search.tree):
        return Flag("refused", _("The answer may be in {files}, which cannot be opened.", files=quoted(unreadable)))
    if unread := leads.unread_files(marker.search, target, beside_a_stub):
        message = _("The answer may be in {files}, whose name does not end in `.py` or `.ipynb`.", files=quoted(unread))
        return Flag("refused", message)
    return None


def _near_miss(marker: Marker, unit: Unit, target: Target) -> Flag | None:
    """A definition of almost the right name is no doubt unless it gets something right."""
    search, units = marker.search, marker.exam.material.assignment.units.values()
    taken = {spelling for each in units if each.target for spelling in search.spellings(each.target)}
    taken |= {name for source in marker.exam.starter.values() for each in source.statements() for name in each.binds}
    for candidate in leads.near_misses(search, target, taken)[:MAX_RIVALS]:
        marked = marker.mark(unit, candidate)
        if marked.is_held or any(marked.verdicts[check.name].status == "passed" for check in unit.correctness):
            message = _(
                "`{found}`, in `{file}`, may be the answer, but the name should be {names}.",
                found=candidate.symbol.name,
                file=candidate.symbol.path,
                names=quoted(search.spellings(target), 30),
            )
            return Flag("doubt", message)
    return None


def _best_of(marker: Marker, unit: Unit, candidates: list[Candidate]) -> Marked:
    distinct: dict[bytes, Candidate] = {}
    for each in candidates:
        distinct.setdefault(marker.search.tree.own[each.symbol.path].content, each)
    best, *others = distinct.values()
    marked = marker.mark(unit, best)
    rivals = _rivals(best, marked, others)
    for rival in rivals:
        other = marker.mark(unit, rival)
        gain, is_equal = marker.points(other) - marker.points(marked), rival.rank == best.rank
        replaces_a_stub = marked.is_missing and rivals == [rival] and rival.may_replace(best)
        if gain > 0 and (replaces_a_stub or (is_equal and _is_left_over(marked, other))):
            marked = other
        elif gain > 0 or (gain < 0 and is_equal and not _is_left_over(other, marked)):
            files = quoted(each.symbol.path for each in (best, *rivals))
            message = _("Several files could be the answer: {files}. The instructor will choose.", files=files)
            return Marked.for_a_person(unit, Flag("ambiguous", message))
    chosen = marked.candidate.symbol.path if marked.candidate else best.symbol.path
    if passed_over := [each.symbol.path for each in distinct.values() if each.symbol.path != chosen]:
        marked.notes.append(_("`{file}` was graded, and not {others}.", file=chosen, others=quoted(passed_over)))
    return marked


def _rivals(best: Candidate, marked: Marked, others: list[Candidate]) -> list[Candidate]:
    """Those that rank with the best, and if it loses points, those that the student may have meant instead."""
    equals = [each for each in others if each.rank == best.rank]
    seconds = [each for each in others if each.rank != best.rank and not marked.is_perfect]
    is_unusable = marked.is_missing or marked.cannot_run
    return [*equals, *(each for each in seconds if each.is_rival_of(best, is_unusable))][:MAX_RIVALS]


def _is_left_over(lesser: Marked, greater: Marked) -> bool:
    """Whether the one that earns less was abandoned half written, and is not a finished answer with a mistake."""
    if lesser.has("missing"):
        return True
    if not (lesser.candidate and greater.candidate):
        return False
    begun, finished = stubs.methods(lesser.candidate.node), stubs.methods(greater.candidate.node)
    written = [name for name, is_written in finished.items() if is_written and not name.startswith("_")]
    has_a_stub = any(begun.get(name) is False for name in written)
    lacks_a_method = any(name not in begun for name in written)
    return has_a_stub or (lacks_a_method and lesser.has("error"))
