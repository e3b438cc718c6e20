"""Turns stored events into records' state, in the transaction that stored them.

An event that simply continues a record is applied to its stored version. Anything else (pending, cut,
erased, invalid) is judged from the record's whole history, which is also what `verify` does.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence

from syncd.db.database import Database
from syncd.log import changes, types
from syncd.log import store as stored
from syncd.log.ledger.entry import Entry
from syncd.log.ledger.service import Ledger
from syncd.log.prepared import LARGE_BYTES, NOTHING
from syncd.log.record import Record, said_by, signed
from syncd.log.views import Update, Views
from syncd.operations import Progress
from syncd_protocol import merge, payload
from syncd_protocol.payload import Name
from syncd_protocol.record import History, Signed, judge, may_write

_CHECKPOINT_EDITS = 32
_DERIVED_AT_ONCE = 64
# Whether a record is pending, erased, and plain.
_Flags = tuple[bool, bool, bool]
_PLAIN = (False, False, True)


def record_digest(name: str, version: merge.Version, packed: bytes = b"") -> bytes:
    """Returns what a record adds to its space's digest. An empty record adds nothing."""
    if not version.heads:
        return b""
    return hashlib.sha256(name.encode() + merge.digest(version, packed)).digest()


class Projector:
    def __init__(self, db: Database, ledger: Ledger, views: Views, now_ms: Callable[[], int]) -> None:
        self._db, self._ledger, self._now_ms = db, ledger, now_ms
        self._views = views
        self.prepared = NOTHING
        self._stamp: int | None = None
        db.on_rollback(self._forget)

    def _forget(self) -> None:
        self._stamp = None

    def open(self, entry: Entry) -> Signed:
        """A payload that names another record than its header does is invalid."""
        if found := self.prepared.signed(entry):
            return found
        said = said_by(entry)
        if said and self._ledger.record_id(entry.space, payload.encode_name(said.name)) != entry.record:
            said = None
        return signed(entry, said)

    def events(self, space: bytes, record: bytes) -> list[Signed]:
        """Opens all of a record's events."""
        return [self.open(entry) for entry in self._ledger.entries(space, record)]

    def node(self, event: bytes) -> merge.Node:
        """For records all of whose events have effect."""
        entry = self._ledger.entry(event)
        assert entry is not None
        said = said_by(entry)
        return merge.Node(event, entry.parents, said.change if said else None)

    def note(self, event: bytes) -> payload.Note:
        """Returns on whose behalf an event was written, as far as can be read."""
        entry = self._ledger.entry(event)
        said = entry and said_by(entry)
        return said.note if said else payload.NO_NOTE

    def effective_note(self, event: bytes) -> payload.Note:
        """Like `note`, for an event that has effect. Its change, which may be large, is not read again."""
        entry = self._ledger.entry(event)
        if entry and entry.plaintext and not entry.substitutes:
            return payload.note_of(entry.plaintext)
        return self.note(event)

    def checkpoint(self, record: Record, heads: Sequence[bytes]) -> merge.Version | None:
        """Returns the record's version at these heads, if it is at hand without a replay."""
        if tuple(heads) == record.version.heads:
            return record.version
        packed = stored.checkpoint(self._db, record.space, record.id, b"".join(heads))
        return None if packed is None else merge.unpack(packed)

    def extend_all(self, space: bytes, opened: Mapping[bytes, Sequence[Signed]]) -> dict[bytes, Record]:
        """Folds in the new events of several records, and returns those that can be read."""
        records = self._create_in_bulk(space, opened)
        for record, events in opened.items():
            if record not in records and (after := self.extend(space, record, events)):
                records[record] = after
        return records

    def extend(self, space: bytes, record: bytes, new: Sequence[Signed]) -> Record | None:
        """Folds in a record's new events, parents first."""
        first = new[0].payload
        if first is None or not all(map(is_ordinary, new)):
            return self.rebuild(space, record)
        row = stored.get(self._db, space, first.name)
        if row is None and changes.has_unnamed(self._db, record):
            return self.rebuild(space, record)
        before = None if row is None else Record(row)
        nodes = [merge.Node(e.id, e.parents, e.payload.change) for e in new if e.payload]
        if before and not before.row.plain and not _continues(before.version.heads, nodes):
            return self.rebuild(space, record)
        version, packed = self.prepared.made(record, row, nodes) or (self.advance(before, nodes), b"")
        name = stored.join_name(first.name)
        for event in new:
            changes.put(self._db, [self._change(space, record, name, event, "ok")])
        after = self._save(space, record, first.name, version, row, new[-1], len(new), None, packed)
        created = row is None and len(new) == 1
        history = History(nodes, list(new), version.heads, frozenset(), False, [], []) if created else None
        return self._announce(Update(after, row is None, history, new))

    def advance(self, before: Record | None, nodes: Sequence[merge.Node]) -> merge.Version:
        """Returns a record's version with these new events, and stores nothing."""
        version = before.version if before else merge.EMPTY
        if len(nodes) == 1 and nodes[0].parents == version.heads:
            return merge.apply(version, nodes[0].id, nodes[0].change)
        return merge.advance(
            version, nodes, self.node, lambda heads: self.checkpoint(before, heads) if before else None
        )

    def _create_in_bulk(self, space: bytes, opened: Mapping[bytes, Sequence[Signed]]) -> dict[bytes, Record]:
        """Folds in those records that are new, of one event each, and of a type that comes in bulk.

        It gives what `extend` would. A first sync is little else, so each stage is done for all at once.
        """
        new = [
            (record, event, event.payload)
            for record, (event, *later) in opened.items()
            if event.payload and types.of(event.payload.name).comes_in_bulk and not (later or event.parents)
            if is_ordinary(event) and not stored.has(self._db, space, event.payload.name)
            if not changes.has_unnamed(self._db, record)
        ]
        if not new:
            return {}
        created, listed = {}, []
        for record, event, said in new:
            version = merge.apply(merge.EMPTY, event.id, said.change)
            row = self._row(space, record, said.name, version, event, 1, _PLAIN)
            created[record] = Record(row, version)
            listed.append(self._change(space, record, row.name, event, "ok"))
        rows = [made.row for made in created.values()]
        changes.put(self._db, listed)
        stored.put(self._db, rows)
        stored.add_to_digest(self._db, space, sum(int.from_bytes(row.digest) for row in rows))
        self._views.update([Update(created[record], True, None, [event]) for record, event, _ in new])
        return created

    def derive(self, space: bytes, progress: Progress) -> None:
        """Makes the state of a space that has none."""
        records = list(self._ledger.record_ids(space))
        for done in range(0, len(records), _DERIVED_AT_ONCE):
            progress("Reading the log", done, len(records))
            self.derive_some(space, records[done : done + _DERIVED_AT_ONCE])

    def derive_some(self, space: bytes, records: Sequence[bytes]) -> None:
        """Makes the state of these records from all their events, whether or not they have one."""
        opened = {each: self.events(space, each) for each in records}
        created = self._create_in_bulk(space, opened)
        for record, events in opened.items():
            if record not in created:
                self._judge(space, record, events)

    def rebuild(self, space: bytes, record: bytes) -> Record | None:
        """Judges a record from all its events. None while none of them can be read."""
        return self._judge(space, record, self.events(space, record))

    def _judge(self, space: bytes, record: bytes, events: list[Signed]) -> Record | None:
        history = judge(events)
        name = next((event.payload.name for event in events if event.payload), None)
        effective = {event.id for event in history.effective}
        text = stored.join_name(name) if name else None
        for event in events:
            changes.put(
                self._db, [self._change(space, record, text, event, _fate(event, history, effective))]
            )
        if name is None:
            return None
        stored.drop_checkpoints(self._db, space, record)
        row = stored.get(self._db, space, name)
        last = (history.effective or events)[-1]
        flags = (bool(history.pending), history.wiped, all(map(is_ordinary, events)))
        added = len(events) - (row.edits if row else 0)
        after = self._save(
            space, record, name, merge.replay(history.nodes, history.heads), row, last, added, flags
        )
        return self._announce(Update(after, row is None, history))

    def _announce(self, update: Update) -> Record:
        self._views.update([update])
        return update.record

    def _save(
        self,
        space: bytes,
        record: bytes,
        name: Name,
        version: merge.Version,
        before: stored.Row | None,
        last: Signed,
        added: int,
        flags: _Flags | None,
        packed: bytes = b"",
    ) -> Record:
        kept = (before.pending, before.erased, before.plain) if before else _PLAIN
        edits = added + (before.edits if before else 0)
        row = self._row(space, record, name, version, last, edits, flags or kept, packed)
        stored.put(self._db, [row])
        stored.add_to_digest(
            self._db, space, int.from_bytes(row.digest) - int.from_bytes(before.digest if before else b"")
        )
        is_due = edits // _CHECKPOINT_EDITS > (edits - added) // _CHECKPOINT_EDITS
        # Each device's follow-up builds on a merge. A large one is kept, rather than made again for each.
        is_large_merge = len(version.heads) > 1 and len(row.version) > LARGE_BYTES
        if row.plain and (is_due or is_large_merge):
            stored.keep_checkpoint(self._db, space, record, b"".join(version.heads), row.version)
        return Record(row, version)

    def _row(
        self,
        space: bytes,
        record: bytes,
        name: Name,
        version: merge.Version,
        last: Signed,
        edits: int,
        flags: _Flags,
        packed: bytes = b"",
    ) -> stored.Row:
        self._stamp = (self._stamp or stored.last_stamp(self._db)) + 1
        text, who = stored.join_name(name), (last.time_ms, last.author, last.note.agent or None)
        packed = packed or merge.pack(version)
        state = (record_digest(text, version, packed), packed)
        return stored.Row(self._stamp, space, record, name[0], text, *flags, edits, *who, *state)

    def _change(
        self, space: bytes, record: bytes, name: str | None, event: Signed, fate: changes.Fate
    ) -> changes.Change:
        note = event.note
        order_ms = max(min(event.time_ms, self._now_ms()), changes.latest_order(self._db, event.parents))
        action = "undo" if note.reopens else note.action or ("edit" if event.parents else "add")
        who = (note.agent or None, note.session or None, note.via or None)
        when = (event.time_ms, order_ms)
        return changes.Change(
            event.id, space, record, name, event.author, *when, *who, action, fate, note.undoes or None
        )


def is_ordinary(event: Signed) -> bool:
    """Whether an event has effect whatever else its record holds."""
    return (
        event.payload is not None
        and not (event.pending or event.cut or event.erasure or event.erased or event.note.settles)
        and may_write(event.payload.name, event.author, event.role)
    )


def _continues(heads: tuple[bytes, ...], nodes: Sequence[merge.Node]) -> bool:
    """Whether each node builds on exactly what came before it."""
    expected = [heads, *((node.id,) for node in nodes[:-1])]
    return all(node.parents == parents for node, parents in zip(nodes, expected, strict=True))


def _fate(event: Signed, history: History, effective: set[bytes]) -> changes.Fate:
    if event.id in history.pending:
        return "pending"
    if event.id in effective:
        return "ok"
    if event.erased or event.erasure:
        return "erased"
    allowed = event.payload is not None and may_write(event.payload.name, event.author, event.role)
    return "held" if allowed or event.cut else "invalid"
