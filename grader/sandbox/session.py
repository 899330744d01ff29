"""A program loaded in a child, which is replaced whenever it dies."""

import dataclasses
from dataclasses import dataclass, field
from typing import Self

from grader.sandbox.launchers import Launcher
from grader.sandbox.process import Child, StoppedError
from grader.sandbox.replies import Problem, Reply
from grader.sandbox.requests import Limits, Load, Observe, Preload
from grader.text import joined

PRELOAD_SECONDS = 30
MAX_STUCK_STATEMENTS = 6
MAX_RESTARTS_SHOWN = 2


@dataclass
class Findings:
    """What the children of one submission have in common."""

    stuck: dict[tuple[str, int], StoppedError] = field(default_factory=dict)
    """Top-level statements that stopped a child. Later children pass over them."""
    failures: dict[Problem, None] = field(default_factory=dict)
    aliases: set[str] = field(default_factory=set)
    attempts: set[str] = field(default_factory=set)
    stuck_libraries: set[str] = field(default_factory=set)


@dataclass
class LoadError(Exception):
    problem: Problem


class Session:
    def __init__(self, launcher: Launcher, load: Load, limits: Limits, findings: Findings | None = None) -> None:
        self._launcher, self._load, self._limits = launcher, load, limits
        self._findings = findings or Findings()
        self._children: list[Child] = []
        self._failure: LoadError | StoppedError | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        for child in self._children:
            child.close()

    def fresh(self) -> "Session":
        """The same program, with none of this one's state."""
        return Session(self._launcher, self._load, self._limits, self._findings)

    @property
    def output(self) -> str:
        """What was printed. Known once the session is closed."""
        return joined([child.output for child in self._children if child.output][:MAX_RESTARTS_SHOWN], "\n")

    def observe(self, request: Observe, seconds: float) -> Reply:
        """Raises `LoadError` or `StoppedError`."""
        return self._noted(self.child().ask(request, seconds))

    def timed(self, request: Observe, seconds: float) -> tuple[Reply, float]:
        reply, spent = self.child().timed(request, seconds)
        return self._noted(reply), spent

    def _noted(self, reply: Reply) -> Reply:
        self._findings.aliases.update(reply.aliases)
        self._findings.attempts.update(reply.attempts)
        self._findings.failures.update(dict.fromkeys(reply.failures))
        return reply

    def child(self) -> Child:
        """The running child, started if need be."""
        while self._failure is None and not (self._children and self._children[-1].alive):
            self._children.append(self._launcher.start(self._limits))
            self._prepare(self._children[-1])
        if self._failure:
            raise self._failure
        return self._children[-1]

    def _prepare(self, child: Child) -> None:
        stuck, libraries = self._findings.stuck, self._load.program.libraries
        try:
            if wanted := tuple(name for name in libraries if name not in self._findings.stuck_libraries):
                child.ask(Preload(wanted), PRELOAD_SECONDS)
        except StoppedError:
            self._findings.stuck_libraries.update(libraries)
            return
        try:
            reply = child.ask(dataclasses.replace(self._load, skip=frozenset(stuck)), self._limits.seconds)
        except StoppedError as stop:
            if stop.running is None or stop.running in stuck or len(stuck) >= MAX_STUCK_STATEMENTS:
                self._failure = stop
            else:
                stuck[stop.running] = stop
            return
        if problem := self._noted(reply).problem:
            self._failure = LoadError(problem)
