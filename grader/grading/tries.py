"""Tries a definition on a slice of the top-level code, and if it loses a point, in other ways. The best counts.

`submission/planning/` has the rules for what each try runs.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from grader.explain.assessment import Assessment
from grader.grading.locate import Located
from grader.grading.notes import quoted
from grader.results import CORRECTNESS, Flag
from grader.running.definition import Definition
from grader.submission import leads
from grader.submission.planning.planner import plan_program
from grader.submission.program import Extent, LoadMode, Program, Symbol
from grader.submission.search import Candidate, Target
from grader.submission.tree import Tree
from grader.text import _

Assess = Callable[[Definition], Assessment]


def best_try(located: Located, candidate: Candidate | None, assess: Assess) -> Assessment:
    symbols = located.symbols(candidate)
    if isinstance(symbols, Target):
        return located.absent(symbols)
    return _Tries(located, located.search.tree, candidate, symbols, assess).in_either_order_of_cells()


@dataclass(frozen=True)
class _Tries:
    located: Located
    tree: Tree
    candidate: Candidate | None
    symbols: Mapping[Target, Symbol]
    assess: Assess

    def in_either_order_of_cells(self) -> Assessment:
        """If the order of the page and the order in which the cells ran earn different marks, the unit is held."""
        on_the_page = self._best(LoadMode())
        if on_the_page.is_held or on_the_page.harness is None or not self._order_may_matter(on_the_page):
            return on_the_page
        as_run = self._best(LoadMode(in_order_run=True))
        if as_run.is_held:
            return as_run
        if as_run.quality == on_the_page.quality:
            return on_the_page
        message = _(
            "The cells of {files} ran in another order than they stand. `{unit}` passes {page} checks in the order "
            "of the page, and {run} in the order in which they ran. The instructor will choose.",
            files=quoted(self._shuffled(on_the_page.harness.definition.program)),
            unit=self.located.unit.id,
            page=sum(each.verdict.passed for each in on_the_page.checks.values()),
            run=sum(each.verdict.passed for each in as_run.checks.values()),
        )
        return self.located.held(Flag("doubt", message))

    def _best(self, first: LoadMode) -> Assessment:
        sliced = self._program(first)
        best = before = self.assess(self._definition(sliced))
        for program in () if best.is_perfect or self.located.is_tried_once else self._further(sliced, best):
            other = self.assess(self._definition(program))
            is_better_as_defined = program.mode.extent is Extent.AS_DEFINED and other.quality > best.quality
            if is_better_as_defined and (program.leaves_out_a_change_in_use or _gives_wrong_results(before)):
                return self._held_for_a_later_change(program)
            before = other
            if other.is_perfect or other.is_held:
                return other
            if other.loading.was_cut_short and best.has("error"):
                message = _(
                    "The top-level code of `{file}` takes too long to run in full, and without it `{unit}` fails.",
                    file=program.home,
                    unit=self.located.unit.id,
                )
                return self.located.held(Flag("doubt", message))
            # Of two that are equal, the nearer to how Python imports a module is shown.
            wins_a_tie = not program.mode.as_main and _detail(other) >= _detail(best)
            if other.quality > best.quality or (other.quality == best.quality and wins_a_tie):
                best = other
        return best

    def _held_for_a_later_change(self, program: Program) -> Assessment:
        message = _(
            "`{unit}` passes more checks as it was first used than after the later cells of `{file}`, which change it. "
            "The instructor will choose.",
            unit=self.located.unit.id,
            file=program.home,
        )
        return self.located.held(Flag("doubt", message))

    def _further(self, sliced: Program, first: Assessment) -> Iterator[Program]:
        """Only the tries that could turn out otherwise."""
        reasons = {each.problem.hold_reason for each in first.verdicts.values() if each.problem}
        in_full = replace(sliced.mode, extent=Extent.ALL, has_asked_for_a_gpu="gpu" in reasons)
        modes = [in_full]
        if self._needs_its_main_block(sliced):
            modes.append(replace(in_full, as_main=True))
        if patching := leads.patches(self.tree, self.symbols.values()):
            modes.append(replace(in_full, after=tuple(patching)))
        for mode in modes:
            program = self._program(mode)
            took_a_shortcut = not sliced.is_complete or sliced.imitates_displays
            if mode != in_full or took_a_shortcut or program.hides_the_gpu != sliced.hides_the_gpu:
                yield program
            if not (as_defined := self._program(replace(mode, extent=Extent.AS_DEFINED))).is_complete:
                yield as_defined

    def _program(self, mode: LoadMode) -> Program:
        return plan_program(self.tree, self.symbols, mode, self.located.unit.is_live, self.located.unit.reads)

    def _definition(self, program: Program) -> Definition:
        """If another file attaches a function to the unit, the report shows that one, and not the one it replaced."""
        candidate, unit = self.candidate, self.located.unit
        if candidate and unit.target and program.mode.after:
            for path, statements in leads.patches(self.tree, [candidate.symbol]).items():
                if excerpt := leads.attached(self.tree.own[path], statements, unit.target):
                    return Definition(unit, self.tree, replace(candidate, excerpt=excerpt), program)
        return Definition(unit, self.tree, candidate, program)

    def _needs_its_main_block(self, sliced: Program) -> bool:
        source = self.tree.sources[sliced.home]
        guarded = {statement.place for statement in source.parsed.statements if statement.is_in_main_block}
        if source.is_notebook or not guarded:
            return False
        return any(step.place in guarded for step in self._program(replace(sliced.mode, as_main=True)).needed_steps)

    def _shuffled(self, program: Program) -> list[str]:
        sources = (self.tree.sources[path] for path in program.scripts)
        return [each.path for each in sources if each.statements(in_order_run=True) != each.statements()]

    def _order_may_matter(self, on_the_page: Assessment) -> bool:
        """Whether to try the cells in the order in which they ran. After full marks, only if needed ones are moved."""
        assert on_the_page.harness is not None
        program = on_the_page.harness.definition.program
        shuffled = self._shuffled(program)
        if not (shuffled and on_the_page.is_perfect):
            return bool(shuffled)
        if not any(self.tree.sources[path].has_counts_out_of_order for path in shuffled):
            return False
        as_run = self._program(replace(program.mode, in_order_run=True))
        return program.mode.extent is not Extent.NEEDED or program.needed_steps != as_run.needed_steps


def _gives_wrong_results(assessment: Assessment) -> bool:
    """Whether it runs to its end somewhere, with a result that is not right."""
    return any(each.status == "failed" and check.kind in CORRECTNESS for check, each in assessment.verdicts.items())


def _detail(assessment: Assessment) -> tuple[bool, int, int]:
    """How much a try has to tell the student: that there is an answer, then results, then lines."""
    verdicts = [each.verdict for each in assessment.checks.values()]
    judged = sum(each.status not in ("error", "timeout") for each in verdicts)
    located = sum(each.evidence.location is not None for each in verdicts)
    return not assessment.is_missing, judged, located
