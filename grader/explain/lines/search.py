"""Looks for one edit, or two, after which one check passes."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, islice

from grader.checks.declare import Check
from grader.explain.lines.compensation import only_makes_up
from grader.explain.lines.experiment import Closeness, Experiment, passes
from grader.explain.lines.tracing import Trace
from grader.repair import declarations, moves
from grader.repair.edits import Proposal, Site, further_on, proposals, rivals
from grader.repair.functions import Function, Patch
from grader.repair.kinds import Confidence, EditKind
from grader.sandbox.replies import Outcome

BATCH = 16
LEADS = 2
"""How many edits that bring a case nearer are tried as the first of two."""
MOST_CONFIRMATIONS = 12
EDITS_FOR_A_RIVAL = 150
HIGHEST_COST = 4
"""A costly case counts as several edits, but is still given some."""


@dataclass(frozen=True, eq=False)
class Repair:
    edits: tuple[Proposal, ...]
    patch: Patch
    """These edits, on top of those that stood before."""
    counterpart: Site | None = None
    """For a statement that is moved: the one whose value was wrong for it. The mistake lies in their order."""
    equals: tuple[Proposal, ...] = ()
    """Edits of other lines that mend it just as well. Nothing tells which of them undoes the mistake."""


@dataclass
class EditSearch:
    check: Check
    failing: Sequence[Check]
    """The unit's other checks that are still wrong."""
    trace: Callable[[Experiment], Trace]
    is_confirmed: Callable[[Patch, Function], bool]
    _confirmations: int = 0
    _closeness: dict[int, Closeness] = field(default_factory=dict)
    """By the digest of an outcome. Most edits give what another gave, and need not be judged again."""
    _leads: list[tuple[Closeness, Proposal]] = field(default_factory=list)
    _experiments: dict[tuple[Patch, int], tuple[Proposal, Experiment]] = field(default_factory=dict)

    def run(self, start: Experiment, allowed: int) -> tuple[Repair | None, Trace]:
        """Two thirds of the edits allowed go to single ones."""
        traced = self.trace(start)
        if found := self._first_proof(start, traced, 2 * allowed // 3):
            found, *equals = self._or_its_rivals(start, found, traced)
            is_a_reordering = found[1].moves_a_statement and isinstance(found[1].site, ast.Expr)
            counterpart = traced.culprit if is_a_reordering else None
            return Repair((found,), self._edited(start, found).patch, counterpart, tuple(equals)), traced
        for _closeness, lead in sorted(self._leads, key=lambda each: each[0], reverse=True)[:LEADS]:
            nearer = self._edited(start, lead)
            if second := self._first_proof(nearer, self.trace(nearer), allowed // 3 // LEADS):
                return Repair((lead, second), self._edited(nearer, second).patch), traced
        return None, traced

    def _first_proof(self, start: Experiment, traced: Trace, allowed: int) -> Proposal | None:
        proposed = chain(
            _signatures(start), _indentations(start), proposals(traced.likely, traced.others, traced.is_unfinished)
        )
        return next((each for each in self._passing(start, proposed, allowed) if self._is_proof(start, each)), None)

    def _or_its_rivals(self, start: Experiment, found: Proposal, traced: Trace) -> list[Proposal]:
        """An edit may only make up for a mistake on another line. An edit there is believed if it explains more.

        Where a variable is replaced, the line that sets it wins a tie. For a factor, a line that divides does. Other
        corrections that tie are all returned.
        """
        (function, edit), edited = found, self._edited(start, found)
        sites = [*traced.likely, *traced.others]
        earlier = _sites_before(start, found, sites)
        later = [site for site in sites if site not in earlier and not _is_in(site, found)]
        setting = [site for site in earlier if site.sets(edit.site)] + _callers(start, function, traced)
        # An edit that passes only by an accepted convention may have switched off what the student meant to do.
        mends_all = all(passes(start.harness, each, edited.patch, is_strict=True) for each in self.failing)
        gives_the_references = not edited.wrong_results
        is_the_culprits = traced.culprit and not traced.is_unfinished and _is_in(traced.culprit, found)
        if is_the_culprits and gives_the_references:
            return [found]
        is_sure = edit.confidence is Confidence.CORRECTS and mends_all and gives_the_references
        proposed: Iterable[Proposal] = () if is_sure else rivals(setting, [] if mends_all else later, earlier, edit)
        downstream = [site for site in later if site in traced.likely and site.function is function and site.computes]
        if downstream and edit.confidence is not Confidence.ADDS and not _is_vouched_for(edited, found):
            proposed = chain(proposed, further_on(downstream, edit))
        proofs = {(function.key, edit.site.lineno): found}
        for rival in self._passing(start, proposed, EDITS_FOR_A_RIVAL):
            if (place := (rival[0].key, rival[1].site.lineno)) not in proofs and self._is_proof(start, rival):
                proofs[place] = rival
        if len(proofs) == 1:
            return [found]
        preferred = [*setting, *(site for site in (*earlier, *later) if edit.kind is EditKind.FACTOR and site.divides)]

        def rank(proof: Proposal) -> tuple[object, bool]:
            return self._explained_by(start, proof), any(_is_in(site, proof) for site in preferred)

        best = max(proofs.values(), key=rank)
        is_an_addition = best[1].confidence is Confidence.ADDS
        return [best] if is_an_addition else [each for each in proofs.values() if rank(each) == rank(best)]

    def _explained_by(self, start: Experiment, proposal: Proposal) -> tuple[int, int, Confidence]:
        """To rank edits: the other checks that it mends, then the variables that it leaves right, then its kind.

        A check that is mended with no help from a convention counts twice.
        """
        edited = self._edited(start, proposal)
        mended = sum(passes(start.harness, each, edited.patch) for each in self.failing)
        mended += sum(passes(start.harness, each, edited.patch, is_strict=True) for each in self.failing)
        return mended, len(edited.alignment.proven), proposal[1].confidence

    def _edited(self, start: Experiment, proposal: Proposal) -> Experiment:
        """One for each edit, so that none is compiled or surveyed twice. The edit is kept, and with it its id."""
        function, edit = proposal
        if (key := (start.patch, id(edit))) not in self._experiments:
            self._experiments[key] = proposal, start.with_patch(start.patch.with_edit(function, edit.changes))
        return self._experiments[key][1]

    def _passing(self, start: Experiment, proposed: Iterable[Proposal], allowed: int) -> Iterator[Proposal]:
        """The edits after which the one case passes. Those that only bring it nearer are kept as leads."""
        baseline = start.closeness(start.outcome)
        for proposal, outcome in _tried(start, proposed, allowed):
            if self._confirmations >= MOST_CONFIRMATIONS:
                return
            if (digest := _digest(outcome)) not in self._closeness:
                self._closeness[digest] = start.closeness(outcome)
                if self._closeness[digest] > baseline:
                    self._leads.append((self._closeness[digest], proposal))
            if self._closeness[digest].passes:
                yield proposal

    def _is_proof(self, start: Experiment, proposal: Proposal) -> bool:
        """One small case lets coincidences through, so the check's other cases come first, and then the rest."""
        edited = self._edited(start, proposal)
        if self._confirmations >= MOST_CONFIRMATIONS or not passes(start.harness, self.check, edited.patch):
            return False
        if only_makes_up(start, edited, proposal):
            return False
        self._confirmations += 1
        return self.is_confirmed(edited.patch, proposal[0])


def _tried(start: Experiment, proposed: Iterable[Proposal], allowed: int) -> Iterator[tuple[Proposal, Outcome]]:
    """Each edit with what it gave. While the child runs one batch, this process compiles the next on another core."""
    cost = min(start.cost, HIGHEST_COST)
    waiting = islice(proposed, allowed // cost)
    compiled = ((each, swaps) for each in waiting if (swaps := start.patch.swaps_with(each[0], each[1].changes)))
    batch = list(islice(compiled, BATCH // cost))
    with ThreadPoolExecutor(1) as waiter:
        while batch:
            edits = [swaps for _proposal, swaps in batch]
            running = waiter.submit(list, start.runner.try_edits(start.check, start.case, edits, cost))
            following = list(islice(compiled, BATCH // cost))
            for (proposal, _swaps), outcome in zip(batch, running.result(), strict=True):
                if outcome is not None:
                    yield proposal, outcome
            batch = following


def _signatures(start: Experiment) -> Iterator[Proposal]:
    """For the function that a `TypeError` names."""
    problem = start.outcome.problem
    if problem is None or problem.type != "TypeError":
        return
    for function in start.harness.definition.functions:
        if problem.message.startswith(f"{function.name}() "):
            edited = start.patch.functions.get(function.key, function)
            yield from ((edited, edit) for edit in declarations.of_a_signature(edited))


def _indentations(start: Experiment) -> Iterator[Proposal]:
    """Even in a method that passes its own checks, since those may not see what it keeps for another."""
    for surveyed in start.survey.functions:
        for edit in moves.back_into_a_loop(surveyed):
            assert isinstance(edit.site, ast.stmt)
            if not start.harness.definition.is_supplied(surveyed.function, edit.site):
                yield surveyed.function, edit


def _is_in(site: Site, proposal: Proposal) -> bool:
    return site.function is proposal[0] and proposal[1].site in ast.walk(site.statement)


def _is_vouched_for(edited: Experiment, found: Proposal) -> bool:
    """Whether the edited statement now gives a value that the reference has too."""
    function, edit = found
    lines = {line for origin, line in edited.alignment.proven if origin == function.origin}
    return edit.site.lineno in lines


def _callers(start: Experiment, function: Function, traced: Trace) -> list[Site]:
    """The statements that gave a helper its arguments."""
    executions = (each for each in start.survey.recording.executions if each.function is function)
    binders = (use.binder for each in executions for use in each.uses if use.binder and not use.value)
    statements = {each.statement for each in binders if each.function is not function}
    return [site for site in (*traced.likely, *traced.others) if site.statement in statements]


def _sites_before(start: Experiment, found: Proposal, sites: list[Site]) -> list[Site]:
    """Those above it in the same function, and if that is a helper, all those of the unit itself."""
    (function, edit), contains = found, start.harness.definition.contains
    earlier = [site for site in sites if site.function.key == function.key and site.line < edit.site.lineno]
    callers = [] if contains(function.key) else [site for site in sites if contains(site.function.key)]
    return [*callers, *earlier]


def _digest(outcome: Outcome) -> int:
    values = outcome.values.items()
    return hash(tuple((name, each if isinstance(each, str) else (each.shape, each.tobytes())) for name, each in values))
