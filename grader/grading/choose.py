"""Chooses the definition that counts. A person is asked only if the choice matters."""

from dataclasses import replace

from grader.explain.assessment import Assessment
from grader.grading.locate import Located
from grader.grading.notes import quoted
from grader.grading.tries import Assess, best_try
from grader.results import Flag
from grader.submission import leads, stubs
from grader.submission.search import Candidate, Target
from grader.text import _

MAX_RIVALS = 4
LACKS = ("NameError", "ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError")


def choose(located: Located, assess: Assess) -> Assessment:
    target = located.unit.target
    if target is None:
        return best_try(located, None, assess)
    chosen = _best_candidate(located, assess) if located.candidates else located.absent(target)
    is_only_a_variable = chosen.candidate is not None and chosen.candidate.node is None and not any(chosen.quality)
    if chosen.is_missing or (is_only_a_variable and not chosen.is_held):
        flag = _unread(located, target) or _near_miss(located, target, assess)
        return located.held(flag) if flag else chosen
    return chosen


def _unread(located: Located, target: Target) -> Flag | None:
    if unreadable := leads.unreadable_files(located.search.tree):
        return Flag("refused", _("The answer may be in {files}, which cannot be opened.", files=quoted(unreadable)))
    if unread := leads.unread_files(located.search, target, beside_a_stub=bool(located.candidates)):
        message = _("The answer may be in {files}, whose name does not end in `.py` or `.ipynb`.", files=quoted(unread))
        return Flag("refused", message)
    return None


def _near_miss(located: Located, target: Target, assess: Assess) -> Flag | None:
    """The unit is held if a definition of almost the right name passes one of its checks."""
    for candidate in leads.near_misses(located.search, target, located.reserved)[:MAX_RIVALS]:
        assessed = best_try(located, candidate, assess)
        passed = {check for check, verdict in assessed.verdicts.items() if verdict.passed}
        if assessed.is_held or passed.intersection(located.unit.correctness):
            message = _(
                "`{found}`, in `{file}`, may be the answer, but the name should be {names}.",
                found=candidate.symbol.name,
                file=candidate.symbol.path,
                names=quoted(located.search.spellings(target), 30),
            )
            return Flag("doubt", message, (candidate.symbol.name,), target.name)
    return None


def _best_candidate(located: Located, assess: Assess) -> Assessment:
    """The best ranked counts. If a rival earns another mark, and neither was left half written, the unit is held."""
    distinct: dict[bytes, Candidate] = {}
    for each in located.candidates:
        distinct.setdefault(located.search.tree.own[each.symbol.path].content, each)
    best, *others = distinct.values()
    chosen = best_try(located, best, assess)
    rivals = _rivals(best, chosen, others)
    for rival in rivals:
        other, is_equal = best_try(located, rival, assess), rival.rank == best.rank
        if other.quality == chosen.quality:
            chosen = other if _is_left_over(chosen, other) and not other.is_missing else chosen
            continue
        if other.quality > chosen.quality:
            replaces_a_stub = chosen.is_missing and rivals == [rival] and rival.may_replace(best)
            is_clear = replaces_a_stub or (is_equal and _is_left_over(chosen, other))
            chosen = other
        else:
            is_clear = not is_equal or _is_left_over(other, chosen)
        if not is_clear:
            paths = tuple(each.symbol.path for each in (best, *rivals))
            message = _("Several files could be the answer: {files}. The instructor will choose.", files=quoted(paths))
            return located.held(Flag("ambiguous", message, paths))
    path = (chosen.candidate or best).symbol.path
    passed_over = [each.symbol.path for each in distinct.values() if each.symbol.path != path]
    note = _("`{file}` was graded, and not {others}.", file=path, others=quoted(passed_over))
    return replace(chosen, notes=(note,)) if passed_over else chosen


def _rivals(best: Candidate, assessed: Assessment, others: list[Candidate]) -> list[Candidate]:
    """The other candidates to grade: those of equal rank and, if the best fails a check, likely ones of lower rank."""
    rivals = [each for each in others if each.rank == best.rank]
    if not assessed.is_perfect:
        is_unusable = assessed.is_missing or _cannot_run(assessed)
        rivals += [each for each in others if each.rank != best.rank and each.is_rival_of(best, is_unusable)]
    return rivals[:MAX_RIVALS]


def _cannot_run(assessed: Assessment) -> bool:
    """Whether it lacks a name or cannot be read, or raises wherever it is tried."""
    verdicts = assessed.verdicts
    lacks_something = any(each.problem and each.problem.type in LACKS for each in verdicts.values())
    statuses = {verdicts[each].status for each in assessed.unit.correctness if each in verdicts}
    return lacks_something or statuses == {"error"}


def _is_left_over(lesser: Assessment, greater: Assessment) -> bool:
    """Whether the one that does worse was abandoned half written, and is not a finished answer with a mistake."""
    if lesser.has("missing"):
        return True
    if not (lesser.candidate and greater.candidate):
        return False
    begun, finished = stubs.methods(lesser.candidate.node), stubs.methods(greater.candidate.node)
    written = [name for name, is_written in finished.items() if is_written and not name.startswith("_")]
    has_a_stub = any(begun.get(name) is False for name in written)
    lacks_a_method = any(name not in begun for name in written)
    return has_a_stub or (lacks_a_method and lesser.has("error"))
