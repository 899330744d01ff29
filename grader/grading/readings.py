"""Tries a unit the quick way, and then, if that costs it anything, as Python or Jupyter would run it."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from grader.checks.declare import Unit
from grader.grading.marked import Marked
from grader.grading.notes import quoted
from grader.results import Flag
from grader.submission import leads
from grader.submission.planning import plan
from grader.submission.program import Program, Reading, Symbol
from grader.submission.tree import Tree
from grader.text import _


@dataclass(frozen=True)
class Readings:
    unit: Unit
    tree: Tree
    symbols: Mapping[str, Symbol]
    assess: Callable[[Program], Marked]
    points: Callable[[Marked], float]

    def fairest(self) -> Marked:
        on_the_page = self._best(Reading())
        if on_the_page.is_held or on_the_page.program is None:
            return on_the_page
        shuffled = [path for path in on_the_page.program.scripts if self._ran_out_of_order(path)]
        if not shuffled or (on_the_page.is_perfect and self._is_beyond_doubt(on_the_page.program, shuffled)):
            return on_the_page
        as_run = self._best(Reading(in_order_run=True))
        if as_run.is_held:
            return as_run
        if self.points(as_run) == self.points(on_the_page):
            return on_the_page
        message = _(
            "The cells of {files} ran in another order than they stand, and `{unit}` earns {page} in the order of "
            "the page but {run} in the order in which they ran. The instructor will choose.",
            files=quoted(shuffled),
            unit=self.unit.id,
            page=f"{self.points(on_the_page):.2f}",
            run=f"{self.points(as_run):.2f}",
        )
        return Marked.for_a_person(self.unit, Flag("doubt", message))

    def _best(self, quick: Reading) -> Marked:
        best = self.assess(self._program(quick))
        for reading in () if best.is_perfect else self._further(quick, best):
            other = self.assess(self._program(reading))
            if other.is_perfect or other.is_held:
                return self._with_attached_source(other)
            if other.loading.was_cut_short and best.has("error"):
                message = _(
                    "The top-level code of `{file}` takes too long to run in full, and without it `{unit}` fails.",
                    file=self._program(reading).home,
                    unit=self.unit.id,
                )
                return Marked.for_a_person(self.unit, Flag("doubt", message))
            if self._is_better(other, best):
                best = self._with_attached_source(other)
        return best

    def _further(self, quick: Reading, first: Marked) -> Iterator[Reading]:
        """Only those that could turn out otherwise."""
        assert first.program is not None
        whole = replace(quick, is_whole=True)
        if not first.program.is_complete or first.loading.took_a_shortcut or first.program.names_a_gpu:
            yield whole
        if self._needs_its_main_block(replace(whole, as_main=True)):
            yield replace(whole, as_main=True)
        if patching := leads.patches(self.tree, self.symbols.values()):
            yield replace(whole, after=tuple(patching))

    def _is_better(self, later: Marked, earlier: Marked) -> bool:
        """At equal points, the one that has more to tell the student. A file is a module before it is a script."""
        assert later.program is not None
        if later.program.reading.as_main or self.points(later) != self.points(earlier):
            return self.points(later) > self.points(earlier)
        return _telling(later) >= _telling(earlier)

    def _program(self, reading: Reading) -> Program:
        targets = [target for target in (self.unit.target, *self.unit.uses) if target]
        own = (target.file for target in targets if self.symbols[target.name].path in self.tree.own)
        return plan(self.tree, self.symbols, next(own, targets[0].file), reading)

    def _needs_its_main_block(self, reading: Reading) -> bool:
        program = self._program(replace(reading, is_whole=False))
        source = self.tree.sources[program.home]
        guarded = {statement.place for statement in source.parsed.statements if statement.is_in_main_block}
        needed = {step.place for step in program.scripts[program.home].steps if step.is_needed}
        return not source.is_notebook and bool(guarded & needed)

    def _ran_out_of_order(self, path: str) -> bool:
        source = self.tree.sources[path]
        return source.is_notebook and source.statements(in_order_run=True) != source.statements()

    def _is_beyond_doubt(self, program: Program, shuffled: list[str]) -> bool:
        """Full marks stand if some cells merely never ran, or if what the unit needs keeps its order."""
        if not any(self.tree.sources[path].has_counts_out_of_order for path in shuffled):
            return True
        if program.reading.is_whole:
            return False
        reordered = self._program(replace(program.reading, in_order_run=True))
        first, second = (
            [step for script in each.scripts.values() for step in script.steps if step.is_needed]
            for each in (program, reordered)
        )
        return first == second

    def _with_attached_source(self, marked: Marked) -> Marked:
        """The report shows the function that was attached from another file, and not the one that it replaced."""
        assert marked.program is not None
        if marked.program.reading.after and marked.candidate and self.unit.target:
            for path, statements in leads.patches(self.tree, [marked.candidate.symbol]).items():
                if excerpt := leads.attached(self.tree.own[path], statements, self.unit.target):
                    return dataclasses.replace(marked, candidate=replace(marked.candidate, excerpt=excerpt))
        return marked


def _telling(marked: Marked) -> tuple[bool, int, int]:
    verdicts = marked.verdicts.values()
    judged = sum(each.status not in ("error", "timeout") for each in verdicts)
    located = sum(each.evidence.location is not None for each in verdicts)
    return not marked.is_missing, judged, located
