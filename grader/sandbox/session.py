"""A program loaded in a child, which is replaced whenever it dies."""

import dataclasses
from dataclasses import dataclass, field
from typing import Self

from grader.sandbox.budget import Budget, ImportTime
from grader.sandbox.launchers import Launcher
from grader.sandbox.process import Child, StoppedError
from grader.sandbox.replies import Problem, Reply
from grader.sandbox.requests import SPARE_TOTAL_SECONDS, Limits, Load, Observe
from grader.submission.program import Copy, Place
from grader.text import joined

MAX_STUCK_STATEMENTS = 8
MAX_RESTARTS_SHOWN = 2
STATEMENTS_IN_FULL = 10
"""Loading may take as long as this many statements that each use all their time."""


@dataclass
class Findings:
    """What the children of one submission have in common."""

    stuck: dict[Place, StoppedError] = field(default_factory=dict)
    """Top-level statements that stopped a child. Later children pass over them."""
    overran: set[Place] = field(default_factory=set)
    """Those that were interrupted. Later children pass over them, unless they are needed."""
    aliases: set[str] = field(default_factory=set)
    attempts: set[str] = field(default_factory=set)


@dataclass
class Loading:
    """How running the top-level code went, in one session."""

    failures: dict[Problem, None] = field(default_factory=dict)
    needed_failures: dict[Problem, None] = field(default_factory=dict)
    took_a_shortcut: bool = False
    was_cut_short: bool = False
    """So many statements stopped a child that loading was given up."""


@dataclass
class LoadError(Exception):
    problem: Problem


class Session:
    def __init__(
        self, launcher: Launcher, load: Load, copy: Copy, limits: Limits, findings: Findings | None = None
    ) -> None:
        self._launcher, self._load, self._copy, self._limits = launcher, load, copy, limits
        self._findings = findings or Findings()
        self._imports = ImportTime()
        self._children: list[Child] = []
        self._failure: LoadError | StoppedError | None = None
        self._stops = 0
        self.loading = Loading()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        for child in self._children:
            child.close()

    def fresh(self) -> "Session":
        """The same program, with none of this one's state."""
        return Session(self._launcher, self._load, self._copy, self._limits, self._findings)

    @property
    def output(self) -> str:
        """What was printed. Known once the session is closed."""
        return joined([child.output for child in self._children if child.output][:MAX_RESTARTS_SHOWN], "\n")

    def observe(self, request: Observe, seconds: float) -> Reply:
        """Raises `LoadError` or `StoppedError`."""
        return self._noted(self.child().ask(request, Budget(seconds, self._imports)))

    def timed(self, request: Observe, seconds: float) -> tuple[Reply, float]:
        reply, spent = self.child().timed(request, Budget(seconds, self._imports))
        return self._noted(reply), spent

    def _noted(self, reply: Reply) -> Reply:
        self._findings.aliases.update(reply.aliases)
        self._findings.attempts.update(reply.attempts)
        self._findings.overran.update(reply.overran)
        self.loading.failures.update(dict.fromkeys(reply.failures))
        self.loading.needed_failures.update(dict.fromkeys(reply.needed_failures))
        self.loading.took_a_shortcut |= reply.took_a_shortcut
        return reply

    def child(self) -> Child:
        """The running child, started if need be."""
        while self._failure is None and not (self._children and self._children[-1].alive):
            self._children.append(self._launcher.start(self._limits, self._copy))
            self._prepare(self._children[-1])
        if self._failure:
            raise self._failure
        return self._children[-1]

    def _prepare(self, child: Child) -> None:
        stuck, seconds = self._findings.stuck, self._limits.seconds
        load = dataclasses.replace(self._load, stuck=frozenset(stuck), overran=frozenset(self._findings.overran))
        try:
            reply = child.ask(load, Budget(seconds, self._imports, SPARE_TOTAL_SECONDS + STATEMENTS_IN_FULL * seconds))
        except StoppedError as stop:
            # Running everything has one allowance for the whole hand-in, which what a unit needs does not share.
            self._stops += 1
            stops = len(stuck) if load.program.reading.is_whole else self._stops
            if stop.running is None or stop.running in stuck or stops > MAX_STUCK_STATEMENTS:
                self._failure, self.loading.was_cut_short = stop, True
            else:
                stuck[stop.running] = stop
            return
        if problem := self._noted(reply).problem:
            self._failure = LoadError(problem)
