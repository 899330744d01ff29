"""The SQLite file. Its log of changes only ever grows, and threads and processes may share it."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from grader.classroom.store.changes import Change, Marker
from grader.classroom.store.log import Action, Log
from grader.classroom.store.register import Register
from grader.errors import GraderError
from grader.reports.output import write_whole

DATABASE, STATE = "desk.sqlite", ".state"
WITNESS, SPARE_REGISTER = f"{STATE}/changes.jsonl", f"{STATE}/register.json"
"""A copy of each change, and of the register. They are used only if the file has lost some changes, or is gone."""
FORMAT = 2
SECONDS_TO_WAIT = 30
TABLES = ("log (position INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, change TEXT NOT NULL)", "register (json TEXT)")

_CHANGE, _REGISTER = TypeAdapter(Change), TypeAdapter(Register)


class Store:
    def __init__(self, out: Path) -> None:
        self.out, self.path = out, out / DATABASE
        self.lock = threading.RLock()
        """While it is held, the log in memory stands still."""
        self._log: Log | None = None

    @property
    def format(self) -> int:
        """0 for a file that is absent or empty."""
        if not self.path.exists():
            return 0
        with self.connected() as connection:
            stored: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if stored > FORMAT:
            raise GraderError(f"{self.path} is from a later version of the grader. Upgrade this one.")
        return stored

    def create(self, register: Register, changes: Sequence[Change]) -> None:
        with self._transaction("rwc") as connection:
            for table in TABLES:
                connection.execute(f"CREATE TABLE {table}")
            connection.execute("INSERT INTO register VALUES (?)", [_REGISTER.dump_json(register).decode()])
            connection.execute(f"PRAGMA user_version = {FORMAT}")
            lines = _insert(connection, changes)
        self._witness(lines)

    def recreate_if_gone(self) -> None:
        """It starts with no change, so all that it held is listed as lost, and can be put back."""
        if not self.format and (self.out / SPARE_REGISTER).exists():
            self.create(_REGISTER.validate_json((self.out / SPARE_REGISTER).read_bytes()), [])

    def read_register(self) -> Register:
        with self.connected() as connection:
            return _REGISTER.validate_json(connection.execute("SELECT json FROM register").fetchone()[0])

    def save_register(self, register: Register) -> None:
        with self._transaction() as connection:
            connection.execute("UPDATE register SET json = ?", [(content := _REGISTER.dump_json(register)).decode()])
        write_whole(self.out / SPARE_REGISTER, content)

    def read_log(self) -> Log:
        """As the file now has it. It is another object than before if the file has been replaced."""
        with self.lock, self.connected() as connection:
            return self._caught_up(connection)

    @contextlib.contextmanager
    def acting(self, marker: Marker, **identity: str) -> Iterator[Action]:
        """Nobody else writes during the block, and its changes are on the disk when it ends."""
        with self.lock:
            with self._transaction() as connection:
                action = Action(self._caught_up(connection), marker, **identity)  # type: ignore[arg-type]
                yield action
                lines = _insert(connection, action.changes)
            self._witness(lines)
            self.read_log()

    @contextlib.contextmanager
    def connected(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        address = f"{self.path.resolve().as_uri()}?mode={mode}"
        try:
            connection = sqlite3.connect(address, SECONDS_TO_WAIT, isolation_level=None, uri=True)
            with contextlib.closing(connection):
                yield connection
        except (sqlite3.Error, ValidationError) as error:
            raise GraderError(f"{self.path} holds the class's marks, and cannot be used: {error}.") from error

    @contextlib.contextmanager
    def _transaction(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        with self.connected(mode) as connection:
            connection.execute("PRAGMA synchronous = EXTRA")  # or a power cut could still undo the commit
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    def _caught_up(self, connection: sqlite3.Connection) -> Log:
        log = self._log
        if log is None or not _still_holds(connection, log):
            log = Log([*self._witnessed(), *(log.history if log else ())])
        for (change,) in connection.execute("SELECT change FROM log WHERE position > ?", [len(log.history)]):
            log.add(_CHANGE.validate_json(change))
        self._log = log
        return log

    def _witness(self, lines: list[str]) -> None:
        with contextlib.suppress(OSError), (self.out / WITNESS).open("a", encoding="utf-8") as witness:
            witness.writelines(f"{line}\n" for line in lines)

    def _witnessed(self) -> Iterator[Change]:
        witness = self.out / WITNESS
        for line in witness.read_bytes().splitlines() if witness.exists() else ():
            with contextlib.suppress(ValidationError):  # a full disk may have cut it short
                yield _CHANGE.validate_json(line)


def _still_holds(connection: sqlite3.Connection, log: Log) -> bool:
    last = connection.execute("SELECT id FROM log WHERE position = ?", [len(log.history)]).fetchone()
    return not log.history or last == (log.history[-1].id,)


def _insert(connection: sqlite3.Connection, changes: Sequence[Change]) -> list[str]:
    rows = {change.id: _CHANGE.dump_json(change, exclude_defaults=True).decode() for change in changes}
    connection.executemany("INSERT INTO log VALUES (NULL, ?, ?)", rows.items())
    return list(rows.values())
