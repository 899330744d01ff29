"""Where a unit may be in a hand-in. No code runs here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from grader.checks.declare import Check, Unit
from grader.checks.verdicts import Verdict, held
from grader.explain.assessment import Assessment, all_alike
from grader.grading.context import Context
from grader.grading.notes import quoted
from grader.results import Flag
from grader.submission.files import Files
from grader.submission.names import find_typed
from grader.submission.program import Symbol
from grader.submission.search import Candidate, Search, Target
from grader.submission.tree import Tree
from grader.text import _


@dataclass(frozen=True)
class Located:
    """The definitions that could be a unit's answer, and what is needed to try one."""

    unit: Unit
    checks: tuple[Check, ...]
    search: Search
    candidates: tuple[Candidate, ...]
    """Best first."""
    settled: Mapping[Target, Symbol]
    """The definitions that earlier units chose, which this one uses too."""
    awaited: frozenset[str]
    """The targets of earlier units that are held."""
    reserved: frozenset[str]
    """Names that belong to the assignment, and so are no misspelling of this unit's."""
    is_tried_once: bool = False
    """Only on the slice of top-level code that it needs, even if it fails there."""

    def symbols(self, candidate: Candidate | None) -> dict[Target, Symbol] | Target:
        """What the probes are given, or else the target that is nowhere to be found."""
        symbols = {self.unit.target: candidate.symbol} if self.unit.target and candidate else {}
        near = next((symbol.path for symbol in (*symbols.values(), *self.settled.values())), "")
        for target in self.unit.uses:
            owner = next((each for each in self.settled if each.is_same_as(target)), None)
            symbol = self.settled[owner] if owner else self.search.helper(target, near)
            if symbol is None:
                return target
            symbols[target] = symbol
        return symbols

    def absent(self, target: Target) -> Assessment:
        """The unit is missing, unless what it lacks is an earlier unit that is held."""
        names = self.search.spellings(target)
        if target.name in self.awaited and target is not self.unit.target:
            message = _("This check depends on `{name}`, which awaits the instructor.", name=names[0])
            return all_alike(self.unit, self.checks, Verdict("pending", message))
        message = _("`{name}` was not found in any file or notebook.", name=names[0])
        if len(names) > 1:
            message = _("None of these names was found in any file or notebook: {names}.", names=quoted(names, 30))
        return all_alike(self.unit, self.checks, Verdict("missing", message))

    def held(self, flag: Flag) -> Assessment:
        return all_alike(self.unit, self.checks, held(flag))


def search_in(context: Context, files: Files, use: Collection[str], names: Mapping[str, str] | None = None) -> Search:
    """`names` gives, for a name of the assignment's, one more that is accepted in this hand-in."""
    aliases = context.rubric.aliases
    for name, accepted in (names or {}).items():
        aliases[name.lower()] = (accepted, *aliases.get(name.lower(), (name,)))
    chosen = tuple(find_typed(name, files.code) for name in use)
    return Search(Tree(files, context.starter, context.loaded.data), aliases, context.loaded.foreign, chosen)


def locate(context: Context, search: Search, unit: Unit, earlier: Mapping[Unit, Assessment]) -> Located:
    settled: dict[Target, Symbol] = {}
    awaited = set()
    for each in earlier.values():
        if each.unit.target and each.candidate:
            settled.setdefault(each.unit.target, each.candidate.symbol)
        if each.unit.target and each.is_held:
            awaited.add(each.unit.target.name)
    candidates = tuple(search.candidates(unit.target)) if unit.target else ()
    targets = (each.target for each in context.loaded.assignment.units.values() if each.target)
    reserved = context.starter_names.union(*map(search.spellings, targets))
    return Located(unit, context.checks_of(unit), search, candidates, settled, frozenset(awaited), reserved)
