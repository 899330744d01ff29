"""A program loaded in a child, which is replaced whenever it dies."""

import dataclasses
from dataclasses import dataclass, field

from grader.sandbox.launchers import Launcher
from grader.sandbox.process import Child, StoppedError
from grader.sandbox.replies import Problem, Reply
from grader.sandbox.requests import SPARE_TOTAL_SECONDS, Limits, Load, Observe
from grader.sandbox.time_limit import ImportTime, TimeLimit
from grader.submission.program import Copy, Place
from grader.text import joined

MAX_STUCK_STATEMENTS = 8
MAX_RESTARTS_SHOWN = 2
STATEMENTS_IN_FULL = 10
"""Loading may take as long as this many statements that each use all their time."""


@dataclass
class History:
    """What the children of one submission have in common."""

    stuck: dict[Place, StoppedError] = field(default_factory=dict)
    """Top-level statements that stopped a child. Later children pass over them."""
    overran: set[Place] = field(default_factory=set)
    """Those that were interrupted. Later children pass over them, unless they are needed."""
    aliases: set[str] = field(default_factory=set)
    attempts: set[str] = field(default_factory=set)
    has_hung_with_more_time: bool = False

    def forked(self) -> "History":
        """A copy that passes over the same statements. What its children do is not recorded here."""
        return History(dict(self.stuck), set(self.overran))


@dataclass(frozen=True)
class Loading:
    """How running the top-level code went, in one session."""

    failures: tuple[Problem, ...] = ()
    needed_failures: tuple[Problem, ...] = ()
    was_cut_short: bool = False
    """So many statements stopped a child that loading was given up."""

    def after(self, reply: Reply) -> "Loading":
        return dataclasses.replace(
            self,
            failures=tuple(dict.fromkeys(self.failures + reply.failures)),
            needed_failures=tuple(dict.fromkeys(self.needed_failures + reply.needed_failures)),
        )


@dataclass
class LoadError(Exception):
    problem: Problem


class Session:
    def __init__(self, launcher: Launcher, load: Load, copy: Copy, limits: Limits, history: History) -> None:
        self._launcher, self._load, self._copy, self._limits = launcher, load, copy, limits
        self._history = history
        self._imports = ImportTime()
        self._children: list[Child] = []
        self._failure: LoadError | StoppedError | None = None
        self._stops = 0
        self.loading = Loading()

    def close(self) -> None:
        for child in self._children:
            child.close()

    @property
    def has_started(self) -> bool:
        return bool(self._children)

    @property
    def output(self) -> str:
        """What was printed. Known once the session is closed."""
        return joined([child.output for child in self._children if child.output][:MAX_RESTARTS_SHOWN], "\n")

    def observe(self, request: Observe, seconds: float) -> Reply:
        """Raises `LoadError` or `StoppedError`."""
        return self._noted(self.child().ask(request, TimeLimit(seconds, self._imports)))

    def timed(self, request: Observe, seconds: float) -> tuple[Reply, float]:
        reply, spent = self.child().timed(request, TimeLimit(seconds, self._imports))
        return self._noted(reply), spent

    def _noted(self, reply: Reply) -> Reply:
        self._history.aliases.update(reply.aliases)
        self._history.attempts.update(reply.attempts)
        self._history.overran.update(reply.overran)
        self.loading = self.loading.after(reply)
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
        stuck, seconds = self._history.stuck, self._limits.seconds
        load = dataclasses.replace(self._load, stuck=frozenset(stuck), overran=frozenset(self._history.overran))
        try:
            reply = child.ask(
                load, TimeLimit(seconds, self._imports, SPARE_TOTAL_SECONDS + STATEMENTS_IN_FULL * seconds)
            )
        except StoppedError as stop:
            # Needed statements are counted for this session, and others for the whole hand-in. `load.stuck` is used
            # and not `stuck`, since another thread may have added to that while this child ran.
            is_needed = any(step.place == stop.running for step in load.program.needed_steps)
            self._stops += is_needed
            stops = self._stops if is_needed else len(load.stuck)
            if stop.running is None or stop.running in load.stuck or stops > MAX_STUCK_STATEMENTS:
                self._failure, self.loading = stop, dataclasses.replace(self.loading, was_cut_short=True)
            else:
                stuck[stop.running] = stop
            return
        if problem := self._noted(reply).problem:
            self._failure = LoadError(problem)
