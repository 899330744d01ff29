"""Sets a child up to run one hand-in, and keeps account of how that went."""

import builtins
import sys
from pathlib import Path
from typing import Any

from grader.sandbox.child import one_cpu, standins
from grader.sandbox.child.attempts import BlockedAttempts
from grader.sandbox.child.home import Home
from grader.sandbox.child.importer import Importer
from grader.sandbox.child.shell import Shell
from grader.sandbox.child.timekeeper import Timekeeper
from grader.sandbox.child.toplevel import TopLevel
from grader.sandbox.child.troubles import Troubles
from grader.sandbox.replies import MAX_LISTED, MAX_OVERRUNS, Outcomes, Problem, Reply
from grader.sandbox.requests import Load
from grader.submission.notebooks import encodable
from grader.submission.program import Symbol


class Runtime:
    def __init__(self, request: Load, folder: Path, timekeeper: Timekeeper) -> None:
        self._program, self._timekeeper = request.program, timekeeper
        self.home = Home(folder)
        self._attempts = BlockedAttempts(self.home)
        self._imitations = standins.Imitations(self.home, self._program.reading.is_whole)
        self.troubles = Troubles(self.home, self._attempts, self._imitations)
        self._top_level = TopLevel(request, self.home, timekeeper, self.troubles)
        self.importer = Importer(self._program, self.home, self._top_level)
        self._aliases: set[str] = set()
        self._hides_the_gpu = self._program.names_a_gpu and (self._program.reading.is_whole or request.is_live)
        self._awaits_torch = True
        self._plain_import = builtins.__import__

    def start(self) -> None:
        standins.install(self.home, Shell(self.home, self.importer, self._attempts), self._aliases.add)
        self.importer.install()
        builtins.__import__ = self._import
        for path in self._program.reading.after:
            self.importer.run_as_main(path)

    def fetch(self, symbol: Symbol) -> Any:
        module = self.importer.module(symbol.path)
        if not hasattr(module, symbol.name):
            raise NameError(f"name {symbol.name!r} is not defined", name=symbol.name)
        return getattr(module, symbol.name)

    def reply(self, outcomes: Outcomes = (), problem: Problem | None = None) -> Reply:
        """With what has happened since the last. Unless all is run, a statement may fail for what was left out."""
        failures = list(self._top_level.failures.values())
        self._top_level.failures.clear()
        needed = [each for each in failures if each.step.is_needed and not each.step.is_import]
        if not self._program.reading.is_whole:
            failures = [each for each in failures if each.step.is_needed or each.trouble.unparsed]
        return Reply(
            outcomes=outcomes,
            problem=problem,
            failures=tuple(each.trouble.problem for each in failures[:MAX_LISTED]),
            needed_failures=tuple(each.trouble.examined() for each in needed[:MAX_LISTED]),
            overran=tuple(self._top_level.overran[:MAX_OVERRUNS]),
            took_a_shortcut=self._imitations.took_a_shortcut or self._top_level.hid_an_error,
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
            one_cpu.stay_in_one_process()
            if self._hides_the_gpu:
                one_cpu.stay_on_the_cpu()
