"""The log's SQL. It stores what it is given: admission is the protocol's, and meaning the ledger's.

Every list of events comes parents first. Long ones are read in pages, so none is held in memory.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from syncd.db.database import Database
from syncd_protocol.event import Event, Parcel, Type, restore

_PAGE_ROWS = 256
_NEWER_TYPE = -1
_ROW = "SELECT id, header, signature, payload, waiting, cut, erased, seqno FROM events"


class Waiting(IntEnum):
    NOTHING = 0
    PAYLOAD = 1
    KEY = 2
    UPGRADE = 3


class Row(NamedTuple):
    event: Event
    payload: bytes | None
    waiting: int
    cut: bool
    erased: bool = False
    seqno: int = 0


class Tip(NamedTuple):
    author: bytes
    seq: int
    id: bytes


def _row(found: Any) -> Row:
    event_id, header, signature, payload, waiting, cut, erased, seqno = found
    return Row(restore(event_id, header, signature), payload, waiting, bool(cut), bool(erased), seqno)


def columns(event: Event) -> tuple[object, ...]:
    """What the table repeats from a header."""
    kind = event.kind
    stored_type = _NEWER_TYPE if kind is None else int(kind)
    return (
        event.id,
        event.space,
        event.author,
        event.seq,
        event.prev,
        stored_type,
        event.record,
        event.time_ms,
    )


class Log:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.branches = 0
        """Counts the chains and forks begun since opening."""
        self.overtaken: dict[tuple[bytes, bytes], tuple[int, bytes]] = {}
        """By space and author: where our own branch stood when a running clone continued it."""

    def insert(self, rows: Sequence[Row], *, own: bool = False) -> None:
        """Stores admitted events, and moves their authors' tips."""
        self._db.executemany(
            "INSERT INTO events (id, space, author, seq, prev, type, record, time_ms,"
            " waiting, cut, header, signature, payload) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    *columns(row.event),
                    int(row.waiting),
                    row.cut,
                    row.event.raw,
                    row.event.signature,
                    row.payload,
                )
                for row in rows
            ],
        )
        runs: dict[bytes, tuple[Event, bytes]] = {}  # each new tip, and the old one that its run follows
        for event in (row.event for row in rows):
            runs[event.id] = (event, runs.pop(event.prev)[1] if event.prev in runs else event.prev)
        for tip, old in runs.values():
            if own and self.overtaken.pop((tip.space, tip.author), None) is not None:
                self._db.execute(
                    "UPDATE tips SET own = 0 WHERE space = ? AND author = ?", (tip.space, tip.author)
                )
            values = (tip.space, tip.author, tip.id, tip.seq, own)
            moved = self._db.execute(
                "UPDATE tips SET id = ?3, seq = ?4, own = own OR ?5"
                " WHERE space = ?1 AND author = ?2 AND id = ?6",
                (*values, old),
            )
            if not moved.rowcount:
                self.branches += 1
                self._db.execute("INSERT INTO tips VALUES (?, ?, ?, ?, ?)", values)

    def fill(self, event_id: bytes, payload: bytes, waiting: Waiting) -> bool:
        """Keeps a payload that came late. False if it is already here, or erased."""
        sql = "UPDATE events SET payload = ?, waiting = ? WHERE id = ? AND waiting = 1"
        return bool(self._db.execute(sql, (payload, int(waiting), event_id)).rowcount)

    def erase(self, erasure: Event) -> None:
        """Deletes the payloads that an erasure names, and records which erasure did it."""
        self._db.executemany(
            "INSERT INTO erasures VALUES (?, ?)", [(ref, erasure.id) for ref in erasure.refs]
        )
        self._db.executemany(
            "UPDATE events SET payload = NULL, erased = 1, waiting = 0 WHERE id = ?",
            [(ref,) for ref in erasure.refs],
        )

    def stop_waiting(self, event_id: bytes) -> None:
        """Marks an event as no longer waiting for a payload or a key."""
        self._db.execute("UPDATE events SET waiting = 0 WHERE id = ?", (event_id,))

    def set_cut(self, event_id: bytes, cut: bool) -> None:
        """Records whether a removal cuts this event off."""
        self._db.execute("UPDATE events SET cut = ? WHERE id = ?", (cut, event_id))

    def drop(self, space: bytes) -> None:
        """Deletes a space's whole log."""
        self._db.execute(
            "DELETE FROM erasures WHERE erasure IN (SELECT id FROM events WHERE space = ?)", (space,)
        )
        self._db.execute("DELETE FROM events WHERE space = ?", (space,))
        self._db.execute("DELETE FROM tips WHERE space = ?", (space,))
        self.overtaken = {key: tip for key, tip in self.overtaken.items() if key[0] != space}

    def drop_newest(self, space: bytes, limit: int) -> bool:
        """Deletes some edits of a space that is about to be dropped. False if it had none left."""
        newest = "SELECT seqno FROM events INDEXED BY events_by_space WHERE space = ? AND type = 6"
        sql = f"DELETE FROM events WHERE seqno IN ({newest} ORDER BY seqno DESC LIMIT ?)"
        return bool(self._db.execute(sql, (space, limit)).rowcount)

    def count(self, space: bytes) -> int:
        """Counts a space's events."""
        return int(self._db.value("SELECT count(*) FROM events WHERE space = ?", (space,)))

    def count_records(self, space: bytes) -> int:
        """Counts a space's records."""
        sql = "SELECT count(DISTINCT record) FROM events WHERE space = ? AND record > x''"
        return int(self._db.value(sql, (space,)))

    def row(self, event_id: bytes) -> Row | None:
        """Returns the stored event with this id, if there is one."""
        found = self._db.one(f"{_ROW} WHERE id = ?", (event_id,))
        return None if found is None else _row(found)

    def events(self, space: bytes, ids: Sequence[bytes]) -> dict[bytes, Event]:
        """Those of the ids that the space holds."""
        events = {}
        for start in range(0, len(ids), _PAGE_ROWS):
            page = ids[start : start + _PAGE_ROWS]
            marks = ",".join("?" * len(page))
            sql = f"SELECT id, header, signature FROM events WHERE +space = ? AND id IN ({marks})"
            events.update({found[0]: restore(*found) for found in self._db.execute(sql, (space, *page))})
        return events

    def parcels(self, ids: Iterable[bytes]) -> list[Parcel]:
        """Returns those of these events that are stored, with their payloads."""
        return [Parcel(row.event, row.payload) for row in map(self.row, ids) if row]

    def rows(self, space: bytes) -> Iterator[Row]:
        """Yields every event of a space, reading a page at a time."""
        return self._paged("space = ?", space)

    def waiting_for_keys(self, space: bytes) -> Iterator[Row]:
        """Yields the events whose key has not arrived."""
        return self._paged("space = ? AND waiting > 0 AND waiting = 2", space)

    def _paged(self, where: str, space: bytes) -> Iterator[Row]:
        sql, after = f"{_ROW} WHERE {where} AND seqno > ? ORDER BY seqno LIMIT {_PAGE_ROWS}", 0
        while page := self._db.execute(sql, (space, after)).fetchall():
            yield from map(_row, page)
            after = page[-1][-1]

    def of_record(self, space: bytes, record: bytes) -> list[Row]:
        """Returns a record's events in the order in which they were stored."""
        sql = f"{_ROW} INDEXED BY events_by_record WHERE space = ? AND record = ? ORDER BY seqno"
        return [_row(found) for found in self._db.execute(sql, (space, record))]

    def record_of(self, event_id: bytes) -> tuple[bytes, bytes] | None:
        """Returns the space and the record of an event, if it is stored."""
        found: tuple[bytes, bytes] | None = self._db.one(
            "SELECT space, record FROM events WHERE id = ?", (event_id,)
        )
        return found

    def has_record(self, space: bytes, record: bytes) -> bool:
        """Whether any event of this record is stored."""
        return bool(self._db.one("SELECT 1 FROM events WHERE space = ? AND record = ?", (space, record)))

    def record_ids(self, space: bytes, after: bytes = b"") -> Iterator[bytes]:
        """Yields the ids of a space's records in order, reading a page at a time."""
        sql = "SELECT DISTINCT record FROM events WHERE space = ? AND record > ? ORDER BY 1 LIMIT ?"
        while page := self._db.execute(sql, (space, after, _PAGE_ROWS)).fetchall():
            yield from (record for (record,) in page)
            after = page[-1][0]

    def of_types(self, space: bytes, types: Iterable[Type]) -> list[Event]:
        """For any type but edits."""
        listed = ",".join(str(int(kind)) for kind in sorted(types))
        rows = self._db.execute(
            "SELECT id, header, signature FROM events INDEXED BY events_not_edits"
            f" WHERE space = ? AND type < 6 AND type IN ({listed}) ORDER BY seqno",
            (space,),
        )
        return [restore(*found) for found in rows]

    def by_author(self, space: bytes, author: bytes) -> Iterator[Row]:
        """Without payloads, the highest seq first."""
        rows = self._db.execute(
            "SELECT id, header, signature, NULL, waiting, cut, erased, seqno FROM events"
            " WHERE space = ? AND author = ? ORDER BY seq DESC",
            (space, author),
        )
        return map(_row, rows)

    def backwards_from(self, event: Event) -> Iterator[Event]:
        """The event, then all of its space that was stored before it, newest first."""
        rows = self._db.execute(
            "SELECT id, header, signature FROM events"
            " WHERE space = ? AND seqno <= (SELECT seqno FROM events WHERE id = ?) ORDER BY seqno DESC",
            (event.space, event.id),
        )
        return (restore(*found) for found in rows)

    def cut_authors(self, space: bytes) -> list[bytes]:
        """Returns the devices that have events which a removal cuts off."""
        sql = "SELECT DISTINCT author FROM events INDEXED BY events_cut WHERE space = ? AND cut > 0"
        return [author for (author,) in self._db.execute(sql, (space,))]

    def erasures_of(self, target: bytes) -> list[bytes]:
        """Returns the ids of the erasures that name an event."""
        rows = self._db.execute("SELECT erasure FROM erasures WHERE target = ? ORDER BY erasure", (target,))
        return [erasure for (erasure,) in rows]

    def stored_columns(self, seqno: int) -> tuple[object, ...]:
        """Returns the columns that were derived from an event's header, for checking."""
        sql = "SELECT id, space, author, seq, prev, type, record, time_ms FROM events WHERE seqno = ?"
        return tuple(self._db.one(sql, (seqno,)))

    def tips(self, space: bytes) -> list[Tip]:
        """Returns each author's last events. An author that forked has several."""
        rows = self._db.execute("SELECT author, seq, id FROM tips WHERE space = ? ORDER BY 1, 2, 3", (space,))
        return [Tip(*found) for found in rows]

    def tip_to_follow(self, space: bytes, author: bytes) -> tuple[int, bytes]:
        """The seq and id after which this installation writes next: its own branch, else the longest."""
        if (space, author) in self.overtaken:
            return self.overtaken[space, author]
        sql = (
            "SELECT seq, id FROM tips WHERE space = ? AND author = ? ORDER BY own DESC, seq DESC, id LIMIT 1"
        )
        found: tuple[int, bytes] = self._db.one(sql, (space, author)) or (0, b"")
        return found
