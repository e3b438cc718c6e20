"""The SQLite connection: transactions, schema migrations and a few small local values.

There is one writer, and any number of readers who never wait for it (WAL). Deleted content is
overwritten (`secure_delete`), and `scrub` takes it out of the WAL too.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from syncd.errors import SyncdError
from syncd.system.paths import abspath, join

# Version N of the schema is what the scripts in `schema/1` to `schema/N` make, each folder in name order.
SCHEMA = join(os.path.dirname(__file__), "schema")
SCHEMA_VERSION = 1

DAMAGED = (
    "syncd's database is damaged. Run `syncd down`, then `syncd up`: "
    "it sets the file aside and restores from your other devices."
)

_BUSY_SECONDS = 10
# Bulk work touches index pages all over the file. `shrink` gives the cache back afterwards.
_CACHE_KIB = 64 * 1024
_CHECKPOINT_PAGES = 8000
_WAL_KEPT_BYTES = 4 << 20
_JOINED = nullcontext()


class DamagedError(SyncdError):
    """The database file is not what SQLite wrote."""


def explain(error: sqlite3.Error) -> SyncdError:
    """What a person can do about a failure of SQLite's."""
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return DamagedError(DAMAGED)
    if name.startswith("SQLITE_FULL"):
        return SyncdError("The disk that holds syncd's state is full, so nothing was saved. Free some space.")
    return SyncdError(f"syncd's database could not be used: {error}. Run `syncd doctor`.")


class Database:
    def __init__(self, connection: sqlite3.Connection, path: os.PathLike[str] | str = "") -> None:
        self._connection, self.path = connection, path
        self._depth = 0
        self._durable = True
        self._on_rollback: list[Callable[[], object]] = []
        self._after_commit: list[Callable[[], object]] = []
        self._unwritten: dict[str, str] = {}

    @classmethod
    def open(cls, path: os.PathLike[str] | str) -> "Database":
        """Opens for writing, creating or migrating as needed. The caller holds the writer's lock."""
        if path != ":memory:":
            from syncd.system.files import open_file

            os.close(open_file(str(path), os.O_RDWR | os.O_CREAT, 0o600))
        connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, cached_statements=256)
        db = cls(connection, path)
        try:
            for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "secure_delete=ON"):
                db.execute(f"PRAGMA {pragma}")
            db.execute("PRAGMA temp_store=MEMORY")
            db.execute(f"PRAGMA cache_size=-{_CACHE_KIB}")
            db.execute(f"PRAGMA wal_autocheckpoint={_CHECKPOINT_PAGES}")
            db.execute(f"PRAGMA journal_size_limit={_WAL_KEPT_BYTES}")
            db.migrate(SCHEMA, SCHEMA_VERSION)
        except BaseException:
            db.close()
            raise
        return db

    @classmethod
    def read(cls, path: os.PathLike[str] | str) -> "Database":
        """Opens for reading, with no lock of ours."""
        if not os.path.exists(path):
            raise DamagedError(DAMAGED)
        # Only these mean anything to SQLite in a URI's path.
        name = abspath(path).replace("%", "%25").replace("?", "%3F").replace("#", "%23")
        uri = f"file:///{name.removeprefix('/')}?mode=rw"
        db = cls(sqlite3.connect(uri, timeout=_BUSY_SECONDS, isolation_level=None, uri=True))
        db.execute("PRAGMA query_only=ON")
        found = db._version(SCHEMA_VERSION)
        if found < SCHEMA_VERSION:
            db.close()
            raise SyncdError("syncd's state is not ready for this version yet. Run `syncd up`.")
        return db

    def close(self) -> None:
        """Closes the connection."""
        self._connection.close()

    def _version(self, newest: int) -> int:
        found: int = self.value("PRAGMA user_version")
        if found > newest:
            raise SyncdError(
                f"This state was written by a newer syncd (schema {found}; this one reads {newest}). "
                "Upgrade syncd on this device."
            )
        return found

    def migrate(self, schema: os.PathLike[str] | str, newest: int) -> None:
        """Applies each missing version whole or not at all."""
        from pathlib import Path  # hooks import this module, and only read

        for version in range(self._version(newest) + 1, newest + 1):
            scripts = "\n".join(
                path.read_text("utf-8") for path in sorted(Path(schema, str(version)).glob("*.sql"))
            )
            try:
                self._connection.executescript(
                    f"BEGIN IMMEDIATE;\n{scripts}\nPRAGMA user_version={version}; COMMIT;"
                )
            finally:
                self._connection.rollback()

    def execute(self, sql: str, params: Sequence[Any] = ()) -> sqlite3.Cursor:
        """Runs one statement, and returns its cursor."""
        return self._connection.execute(sql, params)

    def executemany(self, sql: str, rows: Iterable[Sequence[Any]]) -> sqlite3.Cursor:
        """Runs one statement for each row."""
        return self._connection.executemany(sql, rows)

    def one(self, sql: str, params: Sequence[Any] = ()) -> Any:
        """The first row, or None."""
        return self._connection.execute(sql, params).fetchone()

    def value(self, sql: str, params: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        row = self._connection.execute(sql, params).fetchone()
        return None if row is None else row[0]

    def transaction(self, *, durable: bool = True) -> AbstractContextManager[None]:
        """Commits at the end, or joins the transaction that is already open.

        `durable=False` skips the flush, for what can be derived again: a power cut may lose that
        commit, and nothing before it. A joined block that fails is not undone by itself, so let its
        error reach the outermost one, or use `attempt`.
        """
        return _JOINED if self._depth else self._outermost(durable)

    @contextmanager
    def _outermost(self, durable: bool) -> Iterator[None]:
        if durable != self._durable:
            self.execute(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
            self._durable = durable
        self.execute("BEGIN IMMEDIATE")
        self._depth = 1
        try:
            yield
            self._write_values()
            self.execute("COMMIT")
        except BaseException:
            self._depth = 0
            self._connection.rollback()
            self._after_commit.clear()
            self._rolled_back()
            raise
        self._depth = 0
        while self._after_commit:
            self._after_commit.pop(0)()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A part of a transaction that is undone alone if it fails."""
        with self.transaction():
            self._write_values()
            self.execute("SAVEPOINT attempt")
            try:
                yield
            except BaseException:
                if self._connection.in_transaction:
                    self.execute("ROLLBACK TO attempt")
                    self._rolled_back()
                raise
            finally:
                if self._connection.in_transaction:
                    self.execute("RELEASE attempt")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Lets a reader see one moment across several queries."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

    @contextmanager
    def many_reads(self) -> Iterator[None]:
        """Spares the writer's queries SQLite's locking, which is a third of a small one's cost.

        A query that is left unfinished keeps the read lock. Transactions work meanwhile; `scrub` does not.
        """
        unfinished = self.execute("SELECT 1 FROM sqlite_master")
        try:
            yield
        finally:
            unfinished.close()

    def _rolled_back(self) -> None:
        self._unwritten.clear()
        for callback in self._on_rollback:
            callback()

    def on_rollback(self, callback: Callable[[], object]) -> None:
        """Calls back after every rollback, so that caches can drop what never happened."""
        self._on_rollback.append(callback)

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Calls back once, when the open transaction has committed; at once if none is open."""
        if not self._depth:
            callback()
        elif callback not in self._after_commit:
            self._after_commit.append(callback)

    def get(self, key: str, default: Any = None) -> Any:
        """Returns a local value, or `default`."""
        found = self._unwritten.get(key) or self.value("SELECT value FROM local WHERE key = ?", (key,))
        return default if found is None else json.loads(found)

    def put(self, key: str, value: object) -> None:
        """Writes nothing if the value is already there, and only the last of a transaction's values."""
        self._unwritten[key] = json.dumps(value)
        if not self._depth:
            self._write_values()

    def drop(self, key: str) -> None:
        """Deletes a local value."""
        self._unwritten.pop(key, None)
        self.execute("DELETE FROM local WHERE key = ?", (key,))

    def keys(self, prefix: str) -> list[str]:
        """Lists the keys of the local values that start with `prefix`."""
        self._write_values()
        sql = "SELECT key FROM local WHERE key >= ?1 AND key < ?1 || char(0x10FFFF)"
        return [key for (key,) in self.execute(sql, (prefix,))]

    def _write_values(self) -> None:
        unwritten, self._unwritten = self._unwritten, {}
        for row in unwritten.items():
            self.execute(
                "INSERT INTO local VALUES (?, ?)"
                " ON CONFLICT (key) DO UPDATE SET value = excluded.value WHERE value != excluded.value",
                row,
            )

    def scrub(self) -> bool:
        """Empties the WAL, which still holds deleted pages. False if a reader was in the way."""
        self.execute("PRAGMA busy_timeout=200")
        try:
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.execute(f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}")

    def shrink(self) -> None:
        """Lets go of cached pages, and moves the WAL into the file so that no later commit has to."""
        self.execute("PRAGMA wal_checkpoint(PASSIVE)")
        self.execute("PRAGMA shrink_memory")

    def damage(self) -> str | None:
        """SQLite's own account of the first fault in the file, if there is one."""
        found: str = self.value("PRAGMA quick_check(1)")
        return None if found == "ok" else found
