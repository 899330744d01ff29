"""Tells the functions that the starter supplies, which are never the student's fault, from the student's own."""

import ast
from collections import defaultdict
from collections.abc import Mapping

from grader.repair.functions import Function, functions_in
from grader.sandbox.replies import Problem
from grader.submission.program import Place
from grader.submission.source import Source
from grader.submission.tree import Tree


class Supplied:
    def __init__(self, starter: Mapping[str, Source]) -> None:
        self._by_name: dict[str, list[Function]] = defaultdict(list)
        for source in starter.values():
            for function in functions_in(source):
                self._by_name[function.name].append(function)

    def __contains__(self, function: Function) -> bool:
        """Whether it is, word for word, one that the starter has."""
        return any(ast.dump(each.node) == ast.dump(function.node) for each in self._by_name.get(function.name, ()))

    def own_place(self, problem: Problem, tree: Tree) -> Place:
        """Where it was raised, or if that is in supplied code, the student's line that led there."""
        places = (problem.place, *problem.callers)
        return next((place for place in places if not self._holds(place, tree)), problem.place)

    def _holds(self, place: Place, tree: Tree) -> bool:
        location = tree.locate(*place)
        functions = functions_in(tree.sources[location.file]) if location else ()
        return any(each.origin == place[0] and place[1] in each.lines and each in self for each in functions)
