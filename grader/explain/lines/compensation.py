"""Tells an edit that mends a mistake from one that only makes up for it. Both make the check pass."""

import ast
from collections.abc import Iterator

from grader.explain.lines.alignment import place_of
from grader.explain.lines.experiment import Experiment
from grader.repair.edits import Proposal
from grader.repair.kinds import Confidence, EditKind
from grader.repair.survey import Survey


def only_makes_up(before: Experiment, after: Experiment, proposal: Proposal) -> bool:
    """It does if it hides a wrong shape behind a broadcast, spoils a right value, or switches a parameter off.

    An edit that adds a step may change a value that was right so far.
    """
    function, edit = proposal
    if edit.kind is EditKind.COPY and before.outcome.problem and "broadcast" in before.outcome.problem.message:
        return True
    if _reorders_a_sound_unpacking(before, proposal):
        return True
    place = function.origin, edit.site.lineno
    made = (each for each in before.survey.recording.values if each.maker and place_of(each.maker) == place)
    mends_a_wrong_value = place not in before.alignment.proven and not all(map(before.alignment.is_right, made))
    updated = set(_updated_attributes(before.survey))
    if edit.confidence is Confidence.ADDS or (mends_a_wrong_value and not updated):
        return False
    computing = {place_of(each) for each in after.survey.recording.executions if after.alignment.results_of(each)}
    spoilt = (before.alignment.proven - after.alignment.proven) & computing
    gained = after.alignment.proven - before.alignment.proven
    spoils = len(spoilt) > len(gained) or place in spoilt
    return spoils or not set(_updated_attributes(after.survey)) >= updated


def _reorders_a_sound_unpacking(before: Experiment, proposal: Proposal) -> bool:
    """One is sound if another function has it word for word, and it went into a right value there."""
    function, edit = proposal
    if not (isinstance(edit.site, ast.Tuple) and isinstance(edit.site.ctx, ast.Store)):
        return False
    elsewhere = (each.statement for each in before.alignment.right.carriers if each.function is not function)
    return ast.dump(function.parents[edit.site]) in map(ast.dump, elsewhere)


def _updated_attributes(survey: Survey) -> Iterator[str]:
    """The arrays on `self` that are moved from their earlier value, outside the constructor."""
    for surveyed in (each for each in survey.functions if each.function.node.name != "__init__"):
        for statement in surveyed.statements:
            match statement:
                case ast.AugAssign(target) | ast.Assign([target]) if ast.unparse(target).startswith("self."):
                    yield ast.unparse(target)
