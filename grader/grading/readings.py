"""Tries a definition the quick way, and then, if it has any fault, as Python or Jupyter would run it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from grader.grading.assessed import Assessed, Attempt
from grader.grading.locate import Located
from grader.grading.notes import quoted
from grader.results import Flag
from grader.submission import leads
from grader.submission.planning import plan_program
from grader.submission.program import Program, Reading, Step, Symbol
from grader.submission.search import Candidate, Target
from grader.submission.tree import Tree
from grader.text import _

Assess = Callable[[Attempt], Assessed]


def fairest_reading(located: Located, candidate: Candidate | None, assess: Assess) -> Assessed:
    symbols = located.symbols(candidate)
    if isinstance(symbols, Target):
        return located.absent(symbols)
    return _Readings(located, candidate, symbols, assess).fairest()


@dataclass(frozen=True)
class _Readings:
    located: Located
    candidate: Candidate | None
    symbols: Mapping[str, Symbol]
    assess: Assess

    @property
    def tree(self) -> Tree:
        return self.located.search.tree

    def fairest(self) -> Assessed:
        on_the_page = self._best(Reading())
        if on_the_page.is_held or on_the_page.attempt is None:
            return on_the_page
        program = on_the_page.attempt.program
        shuffled = [path for path in program.scripts if self._ran_out_of_order(path)]
        if not shuffled or (on_the_page.is_perfect and self._is_beyond_doubt(program, shuffled)):
            return on_the_page
        as_run = self._best(Reading(in_order_run=True))
        if as_run.is_held:
            return as_run
        if as_run.merit == on_the_page.merit:
            return on_the_page
        message = _(
            "The cells of {files} ran in another order than they stand. `{unit}` passes {page} checks in the order "
            "of the page, and {run} in the order in which they ran. The instructor will choose.",
            files=quoted(shuffled),
            unit=self.located.unit.id,
            page=sum(verdict.passed for verdict in on_the_page.verdicts.values()),
            run=sum(verdict.passed for verdict in as_run.verdicts.values()),
        )
        return self.located.held(Flag("doubt", message))

    def _best(self, quick: Reading) -> Assessed:
        first = self._attempt(quick)
        best = self.assess(first)
        if best.is_perfect:
            return best
        for reading in self._further(first.program, best.loading.took_a_shortcut):
            other = self.assess(self._attempt(reading))
            if other.is_perfect or other.is_held:
                return other
            if other.loading.was_cut_short and best.has("error"):
                message = _(
                    "The top-level code of `{file}` takes too long to run in full, and without it `{unit}` fails.",
                    file=first.program.home,
                    unit=self.located.unit.id,
                )
                return self.located.held(Flag("doubt", message))
            # At equal merit, a file is a module before it is a script.
            is_as_good = other.merit == best.merit and not reading.as_main and _telling(other) >= _telling(best)
            if other.merit > best.merit or is_as_good:
                best = other
        return best

    def _further(self, quick: Program, took_a_shortcut: bool) -> Iterator[Reading]:
        """Only those that could turn out otherwise."""
        whole = replace(quick.reading, is_whole=True)
        if not quick.is_complete or took_a_shortcut or quick.names_a_gpu:
            yield whole
        if self._needs_its_main_block(quick):
            yield replace(whole, as_main=True)
        if patching := leads.patches(self.tree, self.symbols.values()):
            yield replace(whole, after=tuple(patching))

    def _attempt(self, reading: Reading) -> Attempt:
        candidate = self._as_patched() if reading.after else self.candidate
        return Attempt(self.located.unit, self.tree, candidate, self._program(reading))

    def _program(self, reading: Reading) -> Program:
        targets = self.located.unit.targets
        own = (target.file for target in targets if self.symbols[target.name].path in self.tree.own)
        return plan_program(self.tree, self.symbols, next(own, targets[0].file), reading)

    def _as_patched(self) -> Candidate | None:
        """The report shows the function that was attached from another file, and not the one that it replaced."""
        target = self.located.unit.target
        if self.candidate and target:
            for path, statements in leads.patches(self.tree, [self.candidate.symbol]).items():
                if excerpt := leads.attached(self.tree.own[path], statements, target):
                    return replace(self.candidate, excerpt=excerpt)
        return self.candidate

    def _needs_its_main_block(self, quick: Program) -> bool:
        source = self.tree.sources[quick.home]
        guarded = {statement.place for statement in source.parsed.statements if statement.is_in_main_block}
        if source.is_notebook or not guarded:
            return False
        as_a_script = self._program(replace(quick.reading, as_main=True))
        return any(step.place in guarded for step in _needed_steps(as_a_script))

    def _ran_out_of_order(self, path: str) -> bool:
        source = self.tree.sources[path]
        return source.statements(in_order_run=True) != source.statements()

    def _is_beyond_doubt(self, program: Program, shuffled: list[str]) -> bool:
        """Full marks stand if some cells merely never ran, or if what the unit needs keeps its order."""
        if not any(self.tree.sources[path].has_counts_out_of_order for path in shuffled):
            return True
        if program.reading.is_whole:
            return False
        return _needed_steps(program) == _needed_steps(self._program(replace(program.reading, in_order_run=True)))


def _needed_steps(program: Program) -> list[Step]:
    return [step for script in program.scripts.values() for step in script.steps if step.is_needed]


def _telling(assessed: Assessed) -> tuple[bool, int, int]:
    """How much a reading has to tell the student."""
    verdicts = assessed.verdicts.values()
    judged = sum(each.status not in ("error", "timeout") for each in verdicts)
    located = sum(each.evidence.location is not None for each in verdicts)
    return not assessed.is_missing, judged, located
