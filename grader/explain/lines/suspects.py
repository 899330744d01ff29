"""Turns the executions behind a wrong result into statements to edit, and says when one alone can be at fault."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from grader.checks.situations import Situation, situations_in
from grader.checks.types.base import Role
from grader.explain.lines.alignment import Slice, behind, in_time, only_rescales
from grader.explain.lines.experiment import Experiment
from grader.repair.edits import Site
from grader.repair.functions import Function
from grader.repair.recording import Execution
from grader.sandbox.fingerprints import ValueKind

DRAWS = ("randint", "integers", "choice", "permutation", "randperm", "rand", "random")
CHOICES = ("where", "maximum", "minimum", "clip", "clamp", "masked_fill")
OF_A_TYPE = r"dtype|astype|_like|\.(copy|float|double)\("
WORDS_OF_A_SITUATION = {
    **dict.fromkeys((Situation.INTEGER_VALUES, Situation.FLOAT32, Situation.FLOAT64), OF_A_TYPE),
    Situation.DICT_ORDER: r"\.values\(",
    Situation.NO_GRAD: "is_grad_enabled|requires_grad",
}
"""Code that fails only in a situation is likely to do so where it has these words."""


@dataclass(frozen=True)
class Suspects:
    start: Experiment
    sites: list[Site]
    """The student's own statements that ran."""
    is_proven: Callable[[Function], bool]
    """Tells the functions that other units have shown right."""

    def sites_of(self, executions: Iterable[Execution]) -> list[Site]:
        order = {each: at for at, each in enumerate(dict.fromkeys(each.statement for each in executions))}
        return sorted((site for site in self.sites if site.statement in order), key=lambda site: order[site.statement])

    def ranked(self, first: Sequence[Execution], wrong: Slice) -> tuple[list[Site], list[Site]]:
        """The likely statements and the others, each in the order in which they are to be edited.

        Those that made wrong values come first, then their conditions, sizes and loops. The others start with the
        right statements that hand over to them.
        """
        makers = [*self._unrecorded_causes(), *first, *wrong.makers]
        sizing = behind(use for each in first for use in each.uses if not use.value)
        carriers = in_time([*wrong.carriers, *sizing.carriers])[::-1]
        around = {guard for each in (*makers, *carriers) for guard, _block in _guards_of(each)}
        guards = [site for site in self.sites if site.statement in around]
        branches = [site for site in guards if isinstance(site.statement, ast.If)]
        likely = list(dict.fromkeys([*self.sites_of(makers), *branches, *self.sites_of(carriers), *guards]))

        used = (use.value for each in makers for use in each.uses if use.value)
        handing_over = in_time(value.maker for value in used if value.maker)[::-1]
        contains = self.start.harness.definition.contains
        rest = sorted(self.sites, key=lambda site: (not contains(site.function.key), not site.computes, -site.line))
        others = [site for site in dict.fromkeys([*self.sites_of(handing_over), *rest]) if site not in likely]
        return self._unproven(likely), self._unproven(others)

    def only_one(self, wrong: Slice) -> Site | None:
        """The one statement that made all the wrong values, if its sizes are right and it ran when it should.

        A later one that only rescales does not count, since an edit would have mended a mistake there.
        """
        makers = [each for each in wrong.makers if self._unproven(self.sites_of([each]))]
        if not makers:
            return None
        for later in (each for each in makers if each.statement is not makers[0].statement):
            results = self.start.alignment.results_of(later)
            if not (results and all(map(only_rescales, results))):
                return None
        is_sure = self.has_sure_sizes(wrong) and self._ran_when_it_should(makers[0])
        own = self.sites_of(makers[:1])
        return own[0] if is_sure and any(site.computes for site in own) else None

    def only_statement(self) -> Site | None:
        """For a unit that consists of one statement, if that is given nothing but right values."""
        own = [site for site in self.sites if self.start.harness.definition.contains(site.function.key)]
        if len({site.statement for site in own}) != 1 or not self.start.alignment.known.sizes:
            return None
        uses = [
            use for it in self.start.survey.recording.executions if it.statement is own[0].statement for use in it.uses
        ]
        given = behind(uses, self.start.alignment.is_right)
        is_alone = all(each.statement is own[0].statement for each in given.makers)
        return own[0] if is_alone and self.has_sure_sizes(given) and not self.start.has_a_history else None

    def only_shared_store(self) -> Site | None:
        """Where calls disturb one another: the one statement that keeps something on the class itself."""
        stores = [site for site in self.sites if not site.is_a_part and _stores_on_its_class(site)]
        return stores[0] if len(stores) == 1 and self.start.has_a_history else None

    def has_sure_sizes(self, wrong: Slice) -> bool:
        """Whether each size, index or object that it depends on is merely read, or went into a right value too."""
        vouched = self.start.alignment.right.carriers
        unvouched = (each for each in wrong.carriers if not (each in vouched or _stores_an_array(each)))
        return not any(
            site.computes or isinstance(site.statement, ast.For | ast.Expr) for site in self.sites_of(unvouched)
        )

    def computes_a_size(self, execution: Execution) -> bool:
        """A wrong size may still let some right values through, so those do not vouch for it."""
        values = (site.surveyed.of(site.value) for site in self.sites_of([execution]) if site.computes and site.value)
        return any(value and value.kind is ValueKind.INTEGER for value in values)

    def _ran_when_it_should(self, execution: Execution) -> bool:
        """A branch around it must have done some right work first. A loop matters only if it adds up over that."""
        aligned = self.start.alignment
        for guard, block in _guards_of(execution):
            if isinstance(guard, ast.If):
                earlier = aligned.recording.executions[: execution.time]
                since = max((each.time for each in earlier if each.statement is guard), default=0)
                if not any(since < it.time < execution.time and it.statement in block for it in aligned.right.makers):
                    return False
            elif self._adds_up(execution):
                return False
        return True

    def _adds_up(self, execution: Execution) -> bool:
        """Whether it fills an array in, or builds on what it gave the time before."""
        makers = [use.value.maker for use in execution.uses if use.value and use.value.maker]
        is_in_place = any(each.expression is None for each in self.start.alignment.results_of(execution))
        return is_in_place or any(each is not execution and each.statement is execution.statement for each in makers)

    def _unrecorded_causes(self) -> Iterator[Execution]:
        """What no value shows to be wrong: what an earlier call has kept, which samples were drawn, or a type."""
        sites, situations = self.sites, situations_in(self.start.check.cases[self.start.case])
        is_a_property, has_a_history = self.start.check.role is Role.PROPERTY, self.start.has_a_history
        telling = {site.statement for site in sites if is_a_property and site.computes and _works_on_indices(site)}
        for words in filter(None, map(WORDS_OF_A_SITUATION.get, situations)):
            telling |= {site.statement for site in sites if site.mentions(words)}
        for each in self.start.survey.recording.executions:
            is_kept, is_drawn = has_a_history and _keeps_something(each), is_a_property and _draws(each)
            if is_kept or is_drawn or each.statement in telling:
                yield each

    def _unproven(self, sites: list[Site]) -> list[Site]:
        return [site for site in sites if not self.is_proven(site.function)]


def _stores_an_array(execution: Execution) -> bool:
    """Such a statement is judged by its value, unless it chooses among values and has changed nothing."""
    stored = getattr(execution.statement, "value", None)
    values = [use.value for use in execution.uses if use.value and use.expression is stored]
    chooses = any(getattr(node, "attr", "") in CHOICES for node in ast.walk(execution.statement))
    return any(value.maker is execution or not chooses for value in values)


def _stores_on_its_class(site: Site) -> bool:
    owner, targets = site.function.owner, getattr(site.statement, "targets", ())
    return owner is not None and any(ast.unparse(each).startswith(f"{owner.name}.") for each in targets)


def _keeps_something(execution: Execution) -> bool:
    """Whether it sets an attribute outside the constructor, or decides whether one is set."""
    statements = execution.statement.body if isinstance(execution.statement, ast.If) else [execution.statement]
    targets = [target for statement in statements for target in getattr(statement, "targets", ())]
    return execution.function.node.name != "__init__" and any(isinstance(each, ast.Attribute) for each in targets)


def _works_on_indices(site: Site) -> bool:
    values = map(site.surveyed.of, site.expressions)
    return any(value and value.kind is ValueKind.INDICES for value in values)


def _draws(execution: Execution) -> bool:
    called = (use.expression.func for use in execution.uses if isinstance(use.expression, ast.Call))
    return any(getattr(each, "attr", "") in DRAWS for each in called)


def _guards_of(execution: Execution) -> Iterator[tuple[ast.AST, list[ast.stmt]]]:
    """The loops and branches around it, each with the block that holds it."""
    node: ast.AST = execution.statement
    while parent := execution.function.parents.get(node):
        if isinstance(parent, ast.For | ast.While | ast.If):
            yield parent, parent.body if node in parent.body else parent.orelse
        node = parent
