"""The readable index of the log: who changed which record, when, and with what effect."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from syncd.db.database import Database
from syncd.log.store import join_name

Fate = Literal["ok", "pending", "invalid", "erased", "held"]


class Change(NamedTuple):
    id: bytes
    space: bytes
    record: bytes
    name: str | None
    author: bytes
    time_ms: int
    order_ms: int
    agent: str | None
    session: str | None
    via: str | None
    action: str
    fate: Fate
    undoes: bytes | None


class Filter(NamedTuple):
    name: tuple[str, ...] | None = None
    authors: Sequence[bytes] | None = None
    agent: str | None = None
    session: str | None = None
    since_ms: int | None = None
    after_row: int | None = None
    until_ms: int | None = None


def put(db: Database, changes: Sequence[Change]) -> None:
    """Adds changes to the index, or updates those that are in it."""
    db.executemany(
        "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
        " SET (name, agent, session, via, action, fate, undoes) = (excluded.name, excluded.agent,"
        " excluded.session, excluded.via, excluded.action, excluded.fate, excluded.undoes)",
        changes,
    )


def latest_order(db: Database, events: Iterable[bytes]) -> int:
    """Returns the latest place in the log's order among these events, or 0."""
    return max((db.value("SELECT order_ms FROM changes WHERE id = ?", (e,)) or 0 for e in events), default=0)


def has_unnamed(db: Database, record: bytes) -> bool:
    """Whether a record has events although none of them could be read."""
    sql = "SELECT 1 FROM changes INDEXED BY changes_unnamed WHERE name IS NULL AND record = ?"
    return db.value(sql, (record,)) is not None


def starting_with(db: Database, prefix: str) -> list[Change]:
    """The first few whose id starts with these hex digits."""
    low, high = (bytes.fromhex(prefix.ljust(64, digit)) for digit in "0f")
    rows = db.execute("SELECT * FROM changes WHERE id BETWEEN ? AND ? LIMIT 5", (low, high))
    return [Change(*row) for row in rows]


def newest_first(db: Database, wanted: Filter) -> Iterator[Change]:
    """Yields the changes that pass the filter, newest first."""
    tests = {
        "name = ?": wanted.name and join_name(wanted.name),
        "agent = ?": wanted.agent,
        "session = ?": wanted.session,
        "order_ms >= ?": wanted.since_ms,
        "order_ms <= ?": wanted.until_ms,
        "rowid > ?": wanted.after_row,
    }
    where = [test for test, value in tests.items() if value is not None]
    params: list[object] = [value for value in tests.values() if value is not None]
    if wanted.authors is not None:
        where.append(f"author IN ({', '.join('?' * len(wanted.authors))})")
        params += wanted.authors
    # A page at a time: a reader that waits on a pager must not keep erased text in the WAL.
    where.append("(order_ms, rowid) < (?, ?)")
    order = "ORDER BY order_ms DESC, rowid DESC LIMIT 200"
    sql = f"SELECT *, rowid FROM changes WHERE {' AND '.join(where)} {order}"
    below = (2**62, 0)
    while page := db.execute(sql, [*params, *below]).fetchall():
        yield from [Change._make(row[:-1]) for row in page]
        below = (Change(*page[-1][:-1]).order_ms, page[-1][-1])


def between(db: Database, after_row: int, last_row: int) -> list[Change]:
    """Returns the changes that were stored after one row and up to another, in that order."""
    sql = "SELECT * FROM changes WHERE rowid > ? AND rowid <= ? ORDER BY rowid"
    return [Change(*row) for row in db.execute(sql, (after_row, last_row))]


def around(db: Database, change: Change, within_ms: int, limit: int) -> Iterator[Change]:
    """Yields up to `limit` changes on each side of one, nearest in time first."""
    row = db.value("SELECT rowid FROM changes WHERE id = ?", (change.id,))
    for side, order in (("<", "DESC"), (">", "ASC")):
        select = "SELECT * FROM changes INDEXED BY changes_by_time"
        nearest = f"ORDER BY order_ms {order}, rowid {order} LIMIT ?"
        ties = f"{select} WHERE order_ms = ? AND rowid {side} ? {nearest}"
        rows = db.execute(ties, (change.order_ms, row, limit)).fetchall()
        rows += db.execute(
            f"{select} WHERE order_ms {side} ? {nearest}", (change.order_ms, limit - len(rows))
        )
        found = (Change(*each) for each in rows)
        yield from (near for near in found if abs(near.order_ms - change.order_ms) <= within_ms)


def last_stored(
    db: Database, author: bytes, after_row: int, since_ms: int, limit: int
) -> list[tuple[int, Change]]:
    """A device's events that are beyond a row or no older than a time, with their rows, newest first."""
    first = db.value(
        "SELECT min(rowid + 0) FROM changes INDEXED BY changes_by_time WHERE order_ms >= ?", (since_ms,)
    )
    sql = "SELECT rowid, * FROM changes WHERE rowid >= ? AND author = ? ORDER BY rowid DESC LIMIT ?"
    rows = db.execute(sql, (min(first or after_row + 1, after_row + 1), author, limit))
    return [(row[0], Change(*row[1:])) for row in rows]


def undone(db: Database) -> set[bytes]:
    """Returns the events that stand undone: those with an undo that was not itself undone."""
    found: set[bytes] = set()
    sql = "SELECT id, undoes FROM changes WHERE undoes IS NOT NULL AND fate = 'ok' ORDER BY rowid DESC"
    for undo, target in db.execute(sql):
        if undo not in found:
            found.add(target)
    return found


def agents(db: Database) -> list[str]:
    """Returns every agent that has written an event."""
    return [agent for (agent,) in db.execute("SELECT DISTINCT agent FROM changes WHERE agent != ''")]


def time_of(db: Database, event: bytes) -> int:
    """Returns when an event was written, or 0 for an unknown one."""
    return int(db.value("SELECT time_ms FROM changes WHERE id = ?", (event,)) or 0)


def action_of(db: Database, event: bytes) -> str:
    """Returns what an event did, or nothing for an unknown one."""
    return str(db.value("SELECT action FROM changes WHERE id = ?", (event,)) or "")


def has_action(db: Database, name: tuple[str, ...], actions: Sequence[str]) -> bool:
    """Whether any event of the records with this name has one of these actions."""
    sql = f"SELECT 1 FROM changes WHERE name = ? AND action IN ({', '.join('?' * len(actions))})"
    return db.value(sql, (join_name(name), *actions)) is not None


def last_row(db: Database) -> int:
    """Returns the number of the index's last row, from which to follow it."""
    return int(db.value("SELECT max(rowid) FROM changes") or 0)


def unread(db: Database) -> dict[str, int]:
    """How many events are pending, and how many invalid."""
    return dict(
        db.execute("SELECT fate, count(*) FROM changes WHERE fate IN ('pending', 'invalid') GROUP BY 1")
    )


def memory_starting_with(db: Database, prefix: str) -> Change | None:
    """An event of a memory whose id starts so. It finds one that is erased, and so has no row of its own."""
    low = join_name(("memory",)) + prefix
    row = db.one("SELECT * FROM changes WHERE name >= ? AND name < ?", (low, low + "g"))
    return None if row is None else Change(*row)


def sessions_starting_with(db: Database, prefix: str) -> list[str]:
    """Returns up to three sessions whose id starts so: enough to see an ambiguity."""
    sql = "SELECT DISTINCT session FROM changes WHERE substr(session, 1, length(?1)) = ?1 ORDER BY 1 LIMIT 3"
    return [row[0] for row in db.execute(sql, (prefix,))]
