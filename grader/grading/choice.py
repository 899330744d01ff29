"""Chooses the definition that counts. A person is asked only if the choice would change the grade."""

from grader.checks.declare import Unit
from grader.grading.marking import Marked, Marker
from grader.grading.notes import quoted
from grader.results import Flag
from grader.submission.search import Candidate
from grader.text import _

MAX_RIVALS = 4


def mark_unit(marker: Marker, unit: Unit) -> Marked:
    if unit.target is None:
        return marker.mark(unit, None)
    candidates, unopened = marker.search.candidates(unit.target), marker.search.tree.unopened
    marked = _best_of(marker, unit, candidates) if candidates else marker.absent(unit, unit.target.name)
    if marked.is_missing and unopened:
        message = _("The answer may be in {files}, which cannot be opened.", files=quoted(unopened))
        return Marked.for_a_person(unit, Flag("refused", message))
    return marked


def _best_of(marker: Marker, unit: Unit, candidates: list[Candidate]) -> Marked:
    distinct: dict[bytes, Candidate] = {}
    for each in candidates:
        distinct.setdefault(marker.search.tree.own[each.symbol.path].content, each)
    best, *others = distinct.values()
    marked = marker.mark(unit, best)
    equals = [each for each in others if each.rank == best.rank]
    seconds = [each for each in others if each not in equals and each.is_rival_of(best, of_stub=marked.is_missing)]
    rivals = (equals + ([] if marked.is_perfect else seconds))[:MAX_RIVALS]
    for rival in rivals:
        other = marker.mark(unit, rival)
        gain = marker.points(other) - marker.points(marked)
        if gain > 0 and marked.is_missing and rivals == [rival] and rival.may_replace(best):
            marked = other
        elif gain > 0 or (gain < 0 and rival in equals and not other.is_missing):
            files = quoted(each.symbol.path for each in (best, *rivals))
            message = _("Several files could be the answer: {files}. The instructor will choose.", files=files)
            return Marked.for_a_person(unit, Flag("ambiguous", message))
    chosen = marked.candidate or best
    if passed_over := [each.symbol.path for each in distinct.values() if each is not chosen]:
        note = _("`{file}` was graded, and not {others}.", file=chosen.symbol.path, others=quoted(passed_over))
        marked.notes.append(note)
    return marked
