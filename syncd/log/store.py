"""Records' merged state, their checkpoints, and the digest of each space."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from syncd.db.database import Database
from syncd.log import types

_END = "\x1f"
_ESCAPE = "\x1e"
_PAGE = 200
_CHECKPOINTS_KEPT = 4


class Row(NamedTuple):
    stamp: int
    space: bytes
    id: bytes
    type: str
    name: str
    pending: bool
    erased: bool
    plain: bool
    edits: int
    updated_ms: int
    author: bytes
    agent: str | None
    digest: bytes
    version: bytes


def join_name(name: tuple[str, ...]) -> str:
    """One text for a name, in which a prefix of its parts is a prefix of the text."""
    if "".join(name).isprintable():
        return _END.join((*name, ""))
    escaped = (p.replace(_ESCAPE, _ESCAPE + "e").replace(_END, _ESCAPE + "u") for p in name)
    return "".join(part.replace("\0", _ESCAPE + "0") + _END for part in escaped)


def split_name(text: str) -> tuple[str, ...]:
    """Reads a record's name from its stored spelling. It is the inverse of `join_name`."""
    parts = text.split(_END)[:-1]
    if _ESCAPE not in text:
        return tuple(parts)
    restored = (p.replace(_ESCAPE + "0", "\0").replace(_ESCAPE + "u", _END) for p in parts)
    return tuple(part.replace(_ESCAPE + "e", _ESCAPE) for part in restored)


def name_range(prefix: tuple[str, ...]) -> tuple[str, str]:
    """Names with this prefix are at least the first text, and below the second."""
    low = join_name(prefix)
    return low, low[:-1] + " " if low else "\U0010ffff"


def get(db: Database, space: bytes, name: tuple[str, ...]) -> Row | None:
    """Returns a record's row, if there is one."""
    row = db.one("SELECT * FROM records WHERE space = ? AND name = ?", (space, join_name(name)))
    return None if row is None else Row(*row)


def has(db: Database, space: bytes, name: tuple[str, ...]) -> bool:
    """Whether there is a record with this name."""
    return bool(db.one("SELECT 1 FROM records WHERE space = ? AND name = ?", (space, join_name(name))))


def size_of_edited(db: Database, event: bytes) -> int:
    """Returns the size of the packed version of an event's record, or 0 if the event is unknown."""
    sql = "SELECT length(version) FROM changes CROSS JOIN records USING (space, name) WHERE changes.id = ?"
    return int(db.value(sql, (event,)) or 0)


def under(db: Database, space: bytes, prefix: tuple[str, ...]) -> Iterator[Row]:
    """In name order, a page at a time, so the caller may write between rows."""
    low, high = name_range(prefix)
    sql = f"SELECT * FROM records WHERE space = ? AND name >= ? AND name < ? ORDER BY name LIMIT {_PAGE}"
    while page := [Row(*row) for row in db.execute(sql, (space, low, high))]:
        yield from page
        low = page[-1].name + "\x01"


def names(db: Database, space: bytes) -> list[tuple[str, ...]]:
    """Returns the names of all of a space's records, in order."""
    rows = db.execute("SELECT name FROM records WHERE space = ? ORDER BY name", (space,))
    return [split_name(name) for (name,) in rows]


def holding(
    db: Database, space: bytes, prefix: tuple[str, ...], texts: Sequence[str], limit: int
) -> list[Row]:
    """Some of the records under a prefix whose version has one of these texts. It reads them all."""
    has_one = " OR ".join(["instr(version, ?)"] * len(texts))
    sql = f"SELECT * FROM records WHERE space = ? AND name >= ? AND name < ? AND ({has_one}) ORDER BY name"
    rows = db.execute(f"{sql} LIMIT ?", (space, *name_range(prefix), *map(str.encode, texts), limit))
    return [Row(*row) for row in rows]


def changed_since(db: Database, stamp: int, limit: int, prefix: tuple[str, ...]) -> list[Row]:
    """Returns the rows under `prefix` that changed after this stamp, oldest change first."""
    if not prefix:
        rows = db.execute("SELECT * FROM records WHERE stamp > ? ORDER BY stamp LIMIT ?", (stamp, limit))
    else:
        rows = db.execute(
            "SELECT * FROM records INDEXED BY records_by_type"
            " WHERE type = ? AND stamp > ? AND name >= ? AND name < ? ORDER BY stamp LIMIT ?",
            (prefix[0], stamp, *name_range(prefix), limit),
        )
    return [Row(*row) for row in rows]


def last_stamp(db: Database) -> int:
    """Never falls, even when the newest record is dropped."""
    return max(int(db.value("SELECT max(stamp) FROM records") or 0), int(db.get("records.stamp", 0)))


def put(db: Database, rows: Sequence[Row]) -> None:
    """Stores records' rows, in place of their earlier ones."""
    db.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def drop(db: Database, space: bytes, dropped: Iterable[tuple[str, ...]]) -> None:
    """Deletes the rows with these names, which `drop_space` had kept."""
    rows = sorted((space, join_name(name)) for name in dropped)
    db.executemany("DELETE FROM records WHERE space = ? AND name = ?", rows)


def digest(db: Database, space: bytes) -> str:
    """The sum of its records' digests: equal wherever the state is, and cheap to keep."""
    return str(db.get(f"digest.{space.hex()}", "0" * 64))


def add_to_digest(db: Database, space: bytes, amount: int) -> None:
    """Adds to a space's digest, which is a sum over its records, so that order does not count."""
    db.put(f"digest.{space.hex()}", f"{(int(digest(db, space), 16) + amount) % 2**256:064x}")


def checkpoint(db: Database, space: bytes, record: bytes, heads: bytes) -> bytes | None:
    """Returns the packed version that was kept for these heads, if one was."""
    found: bytes | None = db.value(
        "SELECT version FROM checkpoints WHERE space = ? AND record = ? AND heads = ?", (space, record, heads)
    )
    return found


def keep_checkpoint(db: Database, space: bytes, record: bytes, heads: bytes, version: bytes) -> None:
    """Keeps a packed version of a record, and drops its oldest ones."""
    db.execute("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", (space, record, heads, version))
    drop_checkpoints(db, space, record, keep=_CHECKPOINTS_KEPT)


def drop_checkpoints(db: Database, space: bytes, record: bytes, keep: int = 0) -> None:
    """Drops a record's checkpoints, all but the newest `keep`."""
    db.execute(
        "DELETE FROM checkpoints WHERE rowid IN (SELECT rowid FROM checkpoints"
        " WHERE space = ? AND record = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
        (space, record, keep),
    )


def spaces(db: Database) -> list[bytes]:
    """The spaces that have state here."""
    return [bytes.fromhex(key.removeprefix("digest.")) for key in db.keys("digest.")]


def drop_space(db: Database, space: bytes, *, keep_items: bool = False, keep_records: bool = False) -> None:
    """Drops all that was derived from one space's log, or all but its review items or its records' rows."""
    db.put("records.stamp", last_stamp(db))
    for record_type in types.registered().values():
        record_type.drop_space(db, space)
    for table in (*(() if keep_records else ["records"]), "checkpoints", "changes", "names"):
        db.execute(f"DELETE FROM {table} WHERE space = ?", (space,))
    if not keep_items:
        db.execute("DELETE FROM inbox WHERE substr(subject, 1, 65) = ?", (space.hex() + ":",))
    db.drop(f"digest.{space.hex()}")
