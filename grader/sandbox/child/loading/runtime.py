"""Sets a child up to run one hand-in, and keeps account of how that went."""

import builtins
import sys
from pathlib import Path
from typing import Any

from grader.sandbox.child.attempts import BlockedAttempts
from grader.sandbox.child.home import Home
from grader.sandbox.child.loading import one_cpu, standins
from grader.sandbox.child.loading.importer import Importer
from grader.sandbox.child.loading.shell import Shell
from grader.sandbox.child.loading.timekeeper import Timekeeper
from grader.sandbox.child.loading.toplevel import TopLevel
from grader.sandbox.child.problems import ProblemReporter
from grader.sandbox.replies import MAX_LISTED, MAX_OVERRUNS, Outcomes, Problem, Reply
from grader.sandbox.requests import Load
from grader.submission.notebooks import encodable
from grader.submission.program import BadSyntax, Symbol


class Runtime:
    def __init__(self, request: Load, folder: Path, timekeeper: Timekeeper) -> None:
        self._program, self._timekeeper = request.program, timekeeper
        self.home = Home(folder)
        self._attempts = BlockedAttempts(self.home)
        self._imitations = standins.Imitations(self.home, self._program.imitates_displays)
        self.problems = ProblemReporter(self.home, self._attempts, self._imitations)
        self._top_level = TopLevel(request, self.home, timekeeper, self.problems)
        self.importer = Importer(self._program, self.home, self._top_level)
        self._aliases: set[str] = set()
        self._awaits_torch = True
        self._plain_import = builtins.__import__

    def start(self) -> None:
        standins.install(self.home, Shell(self.home, self.importer, self._attempts), self._aliases.add)
        self.importer.install()
        builtins.__import__ = self._import
        for path in self._program.mode.after:
            self.importer.run_as_main(path)

    def describe(self, error: BaseException) -> Problem:
        return self.problems.examined(self.problems.describe(error))

    def fetch(self, symbol: Symbol) -> Any:
        module = self.importer.module(symbol.path)
        if not hasattr(module, symbol.name):
            raise NameError(f"name {symbol.name!r} is not defined", name=symbol.name)
        return getattr(module, symbol.name)

    def reply(self, outcomes: Outcomes = (), problem: Problem | None = None) -> Reply:
        """With the statements that were passed over since the last reply.

        If some were left out, others may fail for that alone. Then only needed ones and syntax errors are reported.
        """
        passed_over, self._top_level.passed_over = self._top_level.passed_over, {}
        needed = [each for step, each in passed_over.items() if step.is_needed and not step.is_import]
        real = [
            each
            for step, each in passed_over.items()
            if self._program.is_complete or step.is_needed or isinstance(step.code, BadSyntax)
        ]
        return Reply(
            outcomes=outcomes,
            problem=problem,
            failures=tuple(real[:MAX_LISTED]),
            needed_failures=tuple(map(self.problems.examined, needed[:MAX_LISTED])),
            overran=tuple(self._top_level.overran[:MAX_OVERRUNS]),
            aliases=tuple(sorted(self._aliases)),
            attempts=tuple(map(encodable, self._attempts.seen[:MAX_LISTED])),
        )

    def _import(
        self,
        name: str,
        globals: Any = None,  # noqa: A002
        locals: Any = None,  # noqa: A002
        fromlist: Any = (),
        level: int = 0,
    ) -> Any:
        package = name.partition(".")[0]
        is_students = not level and self.home.is_students(sys._getframe(1))
        if is_students and package == "grader":
            raise ImportError("the grader's own code is not for use in an answer")
        if is_students and package not in self.importer.local_names and (inert := self._imitations.of(package)):
            return inert
        if level or name in sys.modules:
            module = self._plain_import(name, globals, locals, fromlist, level)
        else:
            with self._timekeeper.importing():
                module = self._plain_import(name, globals, locals, fromlist, level)
        if self._awaits_torch and is_students and package == "torch":
            self._awaits_torch = False
            self._adapt_torch()
        return module

    def _adapt_torch(self) -> None:
        if "torch" not in self.importer.local_names:
            one_cpu.run_plainly()
            if self._program.hides_the_gpu:
                one_cpu.stay_on_the_cpu()
