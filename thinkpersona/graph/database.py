"""The SQLite file of a persona: its format, its transactions, and its failures in plain words."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from thinkpersona.errors import RunError
from thinkpersona.graph.store import forgotten

_APPLICATION_ID = 0x54504731  # "TPG1"
_PRAGMAS = ("foreign_keys=ON", "cache_spill=OFF", "secure_delete=ON", "trusted_schema=OFF")

# Migration n takes a file from format n to n + 1. A released one is never edited.
_MIGRATIONS = [
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE sources (
        number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, digest TEXT NOT NULL UNIQUE,
        format TEXT NOT NULL, narrator TEXT NOT NULL, label TEXT, recorded INTEGER,
        text TEXT NOT NULL);
    CREATE TABLE passages (
        id TEXT PRIMARY KEY, source TEXT NOT NULL REFERENCES sources (name) ON DELETE CASCADE,
        turn INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, text TEXT NOT NULL,
        speaker TEXT NOT NULL, time TEXT, cues TEXT NOT NULL, chapter INTEGER, page INTEGER,
        asked TEXT, lead TEXT, state TEXT NOT NULL, vector BLOB NOT NULL);
    CREATE TABLE facts (
        id TEXT PRIMARY KEY, passage TEXT NOT NULL REFERENCES passages ON DELETE CASCADE,
        source TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, quote TEXT NOT NULL,
        kind TEXT NOT NULL, head TEXT NOT NULL, relation TEXT NOT NULL, tail TEXT NOT NULL,
        "when" TEXT NOT NULL, because TEXT NOT NULL, year INTEGER, vector BLOB NOT NULL);
    CREATE TABLE entities (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, kind TEXT NOT NULL,
        aliases TEXT NOT NULL, roles TEXT NOT NULL);
    CREATE TABLE about (
        entity INTEGER NOT NULL REFERENCES entities ON DELETE CASCADE,
        fact TEXT NOT NULL REFERENCES facts ON DELETE CASCADE, PRIMARY KEY (entity, fact));
    CREATE TABLE edges (
        kind TEXT NOT NULL, fact TEXT NOT NULL REFERENCES facts ON DELETE CASCADE,
        other TEXT NOT NULL REFERENCES facts ON DELETE CASCADE, PRIMARY KEY (fact, other, kind));
    CREATE INDEX passages_by_source ON passages (source);
    CREATE INDEX facts_by_passage ON facts (passage);
    CREATE INDEX facts_by_year ON facts (year);
    CREATE INDEX about_by_fact ON about (fact);
    CREATE INDEX edges_by_other ON edges (other);
    CREATE VIRTUAL TABLE passages_index USING fts5 (id UNINDEXED, terms);
    CREATE VIRTUAL TABLE facts_index USING fts5 (id UNINDEXED, terms)
    """,
    """
    ALTER TABLE passages ADD COLUMN marks TEXT;
    CREATE TABLE statements (
        number INTEGER PRIMARY KEY, passage TEXT NOT NULL, source TEXT NOT NULL,
        start INTEGER NOT NULL, end INTEGER NOT NULL, quote TEXT NOT NULL, speaker TEXT, time TEXT,
        told TEXT NOT NULL, voice TEXT NOT NULL, about TEXT NOT NULL, antecedent TEXT NOT NULL,
        salience REAL NOT NULL, topics TEXT NOT NULL, "when" TEXT NOT NULL, age INTEGER);
    CREATE TABLE stories (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, source TEXT NOT NULL,
        start INTEGER NOT NULL, end INTEGER NOT NULL, title TEXT NOT NULL, topics TEXT NOT NULL,
        worth REAL NOT NULL, people TEXT NOT NULL, year INTEGER, questions TEXT NOT NULL);
    CREATE TABLE people (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL,
        role TEXT NOT NULL, aliases TEXT NOT NULL, tie TEXT NOT NULL, mentions TEXT NOT NULL);
    CREATE TABLE periods (
        number INTEGER PRIMARY KEY, kind TEXT NOT NULL, what TEXT NOT NULL, clause TEXT NOT NULL,
        statement INTEGER NOT NULL, start INTEGER, end INTEGER, chance REAL NOT NULL)
    """,
]
FORMAT = len(_MIGRATIONS)


class Database:
    """Safe across threads and processes.

    It uses the rollback journal: that leaves one file, and WAL has a rare corruption race in the
    SQLite versions that most Pythons carry.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            self._connection = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            weakref.finalize(self, self._connection.close)
            self._connection.row_factory = sqlite3.Row
            for pragma in _PRAGMAS:
                self._connection.execute(f"PRAGMA {pragma}")
        self._file = _identity(path)
        if self._format() < FORMAT:
            self._migrate()

    def rows(self, sql: str, *parameters: Any) -> list[sqlite3.Row]:
        with self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        with self._explained():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self, *, reading: bool = False) -> Iterator[None]:
        """One within another is a part of it."""
        with self._explained():
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self._connection.execute("BEGIN" if reading else "BEGIN IMMEDIATE")
                if not reading and not self.is_in_place:
                    raise forgotten(self.path.stem)
                yield

    @property
    def is_in_place(self) -> bool:
        return self._file is not None and self._file == _identity(self.path)

    @property
    def is_free(self) -> bool:
        """Whether this thread is outside any transaction, and the file is still there to write."""
        with self._explained():
            return not self._connection.in_transaction and self.is_in_place

    @property
    def revision(self) -> tuple[int, int]:
        """Changes whenever this or another process writes."""
        return self.rows("PRAGMA data_version")[0][0], self._connection.total_changes

    def verify(self) -> None:
        """Read the whole file, since opening it only reads its first page."""
        with self.transaction(reading=True):
            ((pages, size),) = self.rows("SELECT * FROM pragma_page_count, pragma_page_size")
            if self.path.stat().st_size < pages * size:  # SQLite reads the missing bytes as zeros.
                raise RunError(_explain(self.path, sqlite3.DatabaseError("its end is missing")))
        if (finding := self.rows("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise RunError(_explain(self.path, sqlite3.DatabaseError(" ".join(finding.split()))))

    def close(self) -> None:
        self._connection.close()

    def _format(self) -> int:
        ((application, version, tables),) = self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        )
        if tables and application != _APPLICATION_ID:
            raise RunError(f"{self.path} is not a persona. Move it out of the library.")
        if version > FORMAT:
            raise RunError(
                f"{self.path} has format {version}, from a newer ThinkPersona. Upgrade to open it."
            )
        return int(version)

    def _migrate(self) -> None:
        with self.transaction():
            for migration in _MIGRATIONS[self._format() :]:
                for statement in migration.split(";"):
                    self.rows(statement)
            self.rows(f"PRAGMA application_id={_APPLICATION_ID}")
            self.rows(f"PRAGMA user_version={FORMAT}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                raise RunError(_explain(self.path, error)) from error


def _identity(path: Path) -> int | None:
    """No other file can have it while this one is open."""
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def _explain(path: Path, error: sqlite3.DatabaseError) -> str:
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return (
            f"The disk that holds {path} is full or failing ({error}). "
            "Free some space and run the command again; what was built is kept."
        )
    if code == sqlite3.SQLITE_BUSY:
        return f"Another program holds {path} locked. Close it and try again."
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
        return f"Can't use {path} ({error}). Check its permissions, or set THINKPERSONA_HOME."
    return (
        f"The persona file {path} is damaged ({error}). "
        "Restore it from a backup, or move it away and build the persona again."
    )
