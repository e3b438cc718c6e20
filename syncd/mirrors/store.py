"""This device's own state about mirrored files: roots, bases, holds, and what it keeps for recovery."""

import json
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from syncd.db.database import Database
from syncd.log import names

# `gone`: no longer declared. `resting`: declared, but its anchor is missing or another device has the
# folder. `filling`: awake, and still being offered the records from before it woke.
State = Literal["gone", "resting", "filling", "live"]

_ID_BYTES = 32
_BASE = "root, path, local, heads, stamp, digest, signature, follows, arrived, presence"
_REPLACED_PER_FILE = 32
_DROP_LINES = "UPDATE mirror_replaced SET lines = '' WHERE lines != '' AND heads != x''"


class Replaced(NamedTuple):
    heads: bytes
    # A copy that saves replaying the log. Empty once it has expired.
    lines: tuple[str, ...]
    # None if nothing had read it.
    at_ms: int | None


class RootRow(NamedTuple):
    id: int
    owner: str
    root: dict[str, Any]
    state: State


class Presence(IntEnum):
    # Not seen since its root woke, so being absent is no deletion.
    UNCONFIRMED = -1
    PRESENT = 0
    MISSING = 1
    HELD = 2
    # Missing after a write that was cut short. It may have been renamed, or may never have been there.
    UNSEEN = 3


class Base(NamedTuple):
    """`local` is the file's path on this disk, which is `path` unless that clashed with another."""

    root: int
    path: str
    local: str
    # The version's heads, joined. Empty when the file's text is only known to be somewhere in the record.
    heads: bytes
    # The record's stamp, if the file shows the record as it was then. Otherwise 0.
    stamp: int
    # Of what the file holds, less style and our block. Empty when there is no file.
    digest: bytes
    signature: str = ""
    # Whether its final newline matches the log's, and so changes when that does.
    follows: bool = True
    # Whether it came from another device and has never been edited here.
    arrived: bool = False
    presence: int = Presence.PRESENT


class Hold(NamedTuple):
    """A verdict (`approved` or `rejected`) is about the content with this digest, and no other."""

    root: int
    path: str
    reason: str
    cause: str = ""
    digest: bytes = b""
    verdict: str = ""


class Original(NamedTuple):
    location: str
    data: bytes
    at_ms: int


def split_heads(joined: bytes) -> tuple[bytes, ...]:
    """Splits joined event ids."""
    return tuple(joined[at : at + _ID_BYTES] for at in range(0, len(joined), _ID_BYTES))


def roots(db: Database, name: str | None = None) -> list[RootRow]:
    """Those that are declared, oldest first: all, or those with one name."""
    query = (
        "SELECT id, owner, root, state FROM mirror_roots WHERE state != 'gone' AND name = coalesce(?, name)"
    )
    rows = db.execute(query + " ORDER BY id", (name,))
    return [RootRow(number, owner, json.loads(root), state) for number, owner, root, state in rows]


def declare_root(db: Database, owner: str, root: dict[str, Any]) -> None:
    """Adds a root or updates it. It rests until it is next looked at."""
    db.execute(
        "INSERT INTO mirror_roots VALUES (NULL, ?, ?, ?, ?, 'resting')"
        " ON CONFLICT (owner, name, path) DO UPDATE SET root = excluded.root, state = excluded.state",
        (owner, root["name"], root["path"], json.dumps(root)),
    )


def set_state(db: Database, root: int, state: State) -> None:
    """Records whether a root rests, is being filled, or is live."""
    db.execute("UPDATE mirror_roots SET state = ? WHERE id = ?", (state, root))


def base(db: Database, root: int, path: str) -> Base | None:
    """Returns what a file held when it last agreed with the log, if it ever did."""
    row = db.one(f"SELECT {_BASE} FROM mirror_bases WHERE root = ? AND path = ?", (root, path))
    return Base(*row) if row else None


def _bases(db: Database, index: str, where: str, params: Sequence[object]) -> list[Base]:
    rows = db.execute(f"SELECT {_BASE} FROM mirror_bases INDEXED BY {index} WHERE {where}", params)
    return sorted(Base(*row) for row in rows)


def renamed(db: Database, root: int, local: str | None = None) -> list[Base]:
    """The files that live under another name here: all, or the one at `local`."""
    where = "root = ? AND local != path AND digest != x''"
    if local is None:
        return _bases(db, "mirror_bases_renamed", where, (root,))
    return _bases(db, "mirror_bases_renamed", where + " AND local = ?", (root, local))


def missing(db: Database, root: int) -> list[Base]:
    """Returns the bases of the root's files that are not on disk."""
    return _bases(db, "mirror_bases_missing", "root = ? AND presence > 0", (root,))


def roots_with_missing(db: Database, but: Presence = Presence.PRESENT) -> list[int]:
    """Returns the roots that have missing files, leaving one sort of absence out."""
    query = "SELECT DISTINCT root FROM mirror_bases INDEXED BY mirror_bases_missing WHERE presence > 0"
    return [root for (root,) in db.execute(query + " AND presence != ?", (but,))]


def present(db: Database, root: int) -> Iterator[Base]:
    """Yields the bases of the root's files that are on disk."""
    query = f"SELECT {_BASE} FROM mirror_bases WHERE root = ? AND digest != x'' AND presence <= 0"
    return (Base(*row) for row in db.execute(query, (root,)))


def present_in(db: Database, root: int, folder: str) -> list[Base]:
    """The files at any depth in one folder, those that are missing included."""
    query = f"SELECT {_BASE} FROM mirror_bases WHERE root = ? AND path > ? AND path < ? AND digest != x''"
    return [Base(*row) for row in db.execute(query, (root, f"{folder}/", f"{folder}0"))]


def with_digests(db: Database, root: int, digests: Iterable[bytes]) -> list[Base]:
    """The files that have any of these contents, newest first."""
    query = (
        f"SELECT {_BASE} FROM mirror_bases WHERE root = ?"
        " AND hex(digest) IN (SELECT upper(value) FROM json_each(?)) ORDER BY stamp DESC"
    )
    return [Base(*row) for row in db.execute(query, (root, json.dumps([one.hex() for one in digests])))]


def counts(db: Database, root: int) -> tuple[int, int]:
    """How many files are mirrored, and how many are stopped."""
    files = db.value("SELECT count(*) FROM mirror_bases WHERE root = ? AND digest != x''", (root,))
    return files, db.value("SELECT count(*) FROM mirror_holds WHERE root = ?", (root,))


def signatures(db: Database, root: int, folder: str) -> dict[str, str]:
    """By local path, for each file that should be directly in this folder."""
    query = (
        "SELECT local, signature FROM mirror_bases INDEXED BY mirror_bases_by_folder"
        " WHERE root = ? AND folder = ? AND digest != x''"
    )
    return dict(db.execute(query, (root, folder)))


def folders(db: Database, root: int, under: str) -> Iterator[str]:
    """Each folder below `under` that has bases, parents first, in one index seek a folder."""
    query = "SELECT min(folder) FROM mirror_bases WHERE root = ? AND folder > ?"
    last = prefix = f"{under}/" if under else ""
    while (last := db.value(query, (root, last))) is not None and last.startswith(prefix):
        yield last


def put_bases(db: Database, bases: Iterable[Base]) -> None:
    """Stores bases, in place of those files' earlier ones."""
    db.executemany(
        "INSERT OR REPLACE INTO mirror_bases VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ((*one, one.local.rpartition("/")[0]) for one in bases),
    )


def drop_base(db: Database, root: int, path: str) -> None:
    """Forgets a file's base."""
    db.execute("DELETE FROM mirror_bases WHERE root = ? AND path = ?", (root, path))


def unconfirm(db: Database, root: int) -> None:
    """Makes every file of a root be read again, with no absence counted as a deletion."""
    db.execute(
        "UPDATE mirror_bases SET presence = ?, signature = '', stamp = 0"
        " WHERE root = ? AND digest != x'' AND presence != ?",
        (Presence.UNCONFIRMED, root, Presence.UNSEEN),
    )


def move_base(db: Database, root: int, path: str, old: bytes, new: bytes) -> None:
    """Gives a file's base other heads, if it has the `old` ones and the file was there when last seen.

    The file then counts as this device's own, wherever it first came from.
    """
    db.execute(
        "UPDATE mirror_bases SET heads = ?, stamp = 0, arrived = 0"
        " WHERE root = ? AND path = ? AND heads = ? AND digest != x'' AND presence <= 0",
        (new, root, path, old),
    )


def forget_bases(db: Database, but: bytes) -> None:
    """Forgets every replaced version, and every base that is not a version in the space `but`."""
    in_space = f"SELECT 1 FROM events e WHERE e.id = substr(heads, 1, {_ID_BYTES}) AND +e.space = ?"
    db.execute(f"DELETE FROM mirror_bases WHERE NOT EXISTS ({in_space})", (but,))
    db.execute("DELETE FROM mirror_replaced")


def hold(db: Database, root: int, path: str) -> Hold | None:
    """Returns a file's hold, if it has one."""
    row = db.one("SELECT * FROM mirror_holds WHERE root = ? AND path = ?", (root, path))
    return Hold(*row) if row else None


def holds_after(db: Database, key: tuple[int, str], limit: int) -> list[Hold]:
    """Returns a page of holds, in order of root and path."""
    query = "SELECT * FROM mirror_holds WHERE (root, path) > (?, ?) ORDER BY root, path LIMIT ?"
    return [Hold(*row) for row in db.execute(query, (*key, limit))]


def holds(db: Database, root: int) -> list[Hold]:
    """Returns a root's holds."""
    return [Hold(*row) for row in db.execute("SELECT * FROM mirror_holds WHERE root = ?", (root,))]


def causes(db: Database, root: int) -> list[tuple[str, str, int, str]]:
    """For each reason and cause: how many files it stops, and the first of them."""
    return db.execute(
        "SELECT reason, cause, count(*), min(path) FROM mirror_holds WHERE root = ? AND cause != ''"
        " GROUP BY reason, cause",
        (root,),
    ).fetchall()


def put_hold(db: Database, held: Hold) -> None:
    """Stores a hold, in place of that file's earlier one."""
    db.execute("INSERT OR REPLACE INTO mirror_holds VALUES (?, ?, ?, ?, ?, ?)", held)


def drop_hold(db: Database, root: int, path: str) -> None:
    """Ends a file's hold."""
    db.execute("DELETE FROM mirror_holds WHERE root = ? AND path = ?", (root, path))


def replaced(db: Database, root: int, path: str) -> list[Replaced]:
    """The versions that arrivals replaced here, newest first."""
    rows = db.execute(
        "SELECT heads, lines, at_ms FROM mirror_replaced WHERE root = ? AND path = ? ORDER BY rowid DESC",
        (root, path),
    )
    return [Replaced(heads, tuple(lines.split("\n")[:-1]), at_ms or None) for heads, lines, at_ms in rows]


def add_replaced(db: Database, old: Base, lines: Sequence[str], at_ms: int | None) -> None:
    """Remembers a version that an arrival replaced, and drops the least useful of too many."""
    text, of_file = "\n".join((*lines, "")), "FROM mirror_replaced WHERE root = ?1 AND path = ?2"
    db.execute("INSERT INTO mirror_replaced VALUES (?, ?, ?, ?, ?)", (*old[:2], old.heads, text, at_ms or 0))
    # The oldest stays: a buffer that was opened before all the others holds that one. Versions that
    # nothing read make room first.
    db.execute(
        f"DELETE FROM mirror_replaced WHERE rowid IN (SELECT rowid {of_file}"
        f" AND rowid NOT IN ((SELECT min(rowid) {of_file}), last_insert_rowid())"
        " ORDER BY at_ms = 0, rowid DESC LIMIT -1 OFFSET ?3)",
        (*old[:2], _REPLACED_PER_FILE),
    )


def own_events(db: Database, events: Iterable[bytes]) -> set[bytes]:
    """Those of the events that are saves made on this device. With a key that a clone has too, none is sure.

    A follow-up edit, an undo or a verdict is signed here too, but writes other devices' lines.
    """
    if names.is_key_shared(db):
        return set()
    device = names.own_device(db)
    sql = "SELECT author FROM changes WHERE id = ? AND via = 'file'"
    return {one for one in events if db.value(sql, (one,)) == device}


def drop_replaced(db: Database, root: int, path: str) -> None:
    """Forgets a file's replaced versions."""
    db.execute("DELETE FROM mirror_replaced WHERE root = ? AND path = ?", (root, path))


def expire(db: Database, replaced_before_ms: int, erased_before_ms: int) -> None:
    """Drops the lines of old replaced versions, and old marks of erased text."""
    db.execute(f"{_DROP_LINES} AND at_ms < ?", (replaced_before_ms,))
    # Without its marks, a save that is held for erased text would sync unasked.
    held = "SELECT name, mirror_holds.path FROM mirror_holds JOIN mirror_roots ON id = mirror_holds.root"
    sql = (
        f"DELETE FROM mirror_erased WHERE at_ms < ? AND (name, path) NOT IN ({held} WHERE reason = 'erased')"
    )
    db.execute(sql, (erased_before_ms,))


def keep_original(db: Database, name: str, path: str, original: Original) -> None:
    """Keeps a copy of a file as it was before syncd first changed it."""
    db.execute("INSERT INTO mirror_originals VALUES (?, ?, ?, ?, ?)", (name, path, *original))


def originals(db: Database) -> Iterator[Original]:
    """Newest first."""
    rows = db.execute("SELECT location, data, at_ms FROM mirror_originals ORDER BY rowid DESC")
    return (Original(*row) for row in rows)


def purge(db: Database, name: str, path: str) -> None:
    """Drops every copy of a file's text that is kept here."""
    db.execute("DELETE FROM mirror_originals WHERE name = ? AND path = ?", (name, path))
    of_file = "root IN (SELECT id FROM mirror_roots WHERE name = ?) AND path = ?"
    db.execute(f"{_DROP_LINES} AND {of_file}", (name, path))
    db.execute(f"DELETE FROM mirror_replaced WHERE heads = x'' AND {of_file}", (name, path))


def add_erased(db: Database, name: str, path: str, marks: Iterable[tuple[bytes, int, bytes, int]]) -> None:
    """Each is a salt, a length, a mark and a time."""
    db.executemany("INSERT INTO mirror_erased VALUES (?, ?, ?, ?, ?, ?)", ((name, path, *m) for m in marks))


def erased(db: Database, name: str, path: str) -> list[tuple[bytes, int, bytes]]:
    """Returns the salted marks by which text erased from this file is recognised."""
    query = "SELECT salt, length, mark FROM mirror_erased WHERE name = ? AND path = ?"
    return db.execute(query, (name, path)).fetchall()
