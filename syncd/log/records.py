"""Reads and writes records. Every change to any record, of any kind, is signed here."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import NamedTuple, TypeVar

from syncd.actor import Actor
from syncd.db.database import Database
from syncd.errors import NotAllowedError
from syncd.log import changes
from syncd.log import store as stored
from syncd.log.ledger.entry import Changes
from syncd.log.ledger.service import Ledger
from syncd.log.prepared import NOTHING, Prepared
from syncd.log.projector import Projector
from syncd.log.record import RENAME, TIDY, Record, signed
from syncd.log.views import Views
from syncd_protocol import merge, payload
from syncd_protocol.merge.model import event_of
from syncd_protocol.payload import LABEL_CHARACTERS, NO_NOTE, Name, Note, Payload
from syncd_protocol.record import History, Signed, ancestors, judge, may_write, newest

__all__ = ["Record", "Records", "Step", "Written"]

T = TypeVar("T")


class Written(NamedTuple):
    event: bytes
    version: merge.Version
    """The version that this event made, which is older than the record's if it built on an old one."""
    record: Record


class Step(NamedTuple):
    event: Signed
    before: merge.Version
    after: merge.Version


def stamped(note: Note, actor: Actor) -> Note:
    """The tool says who wrote, never the writer."""
    agent, session = ((label or "")[:LABEL_CHARACTERS] for label in (actor.agent, actor.session))
    return note._replace(agent=agent, session=session, via=actor.via)


class Records:
    def __init__(self, db: Database, ledger: Ledger, now_ms: Callable[[], int]) -> None:
        self.db, self.ledger, self._now_ms = db, ledger, now_ms
        self.views = Views(db, self.history, now_ms)
        self.projector = Projector(db, ledger, self.views, now_ms)

    def apart(self, read: Callable[["Records"], T]) -> T:
        """Calls `read` with the records on a read-only connection of its own, as another thread must."""
        with closing(Database.read(self.db.path)) as db:
            return read(Records(db, Ledger(db, self.ledger.keys, self._now_ms, os.urandom), self._now_ms))

    @contextmanager
    def using(self, prepared: Prepared | None) -> Iterator[None]:
        """Spares what is written or received meanwhile the work that has been done already."""
        self.projector.prepared = prepared or NOTHING
        try:
            yield
        finally:
            self.projector.prepared = NOTHING

    def get(self, space: bytes, name: Name) -> Record | None:
        """Returns the record with this name, if there is one."""
        row = stored.get(self.db, space, name)
        return None if row is None else Record(row)

    def under(self, space: bytes, prefix: Name) -> Iterator[Record]:
        """Yields the records whose name starts with these parts."""
        return map(Record, stored.under(self.db, space, prefix))

    def changed_since(self, stamp: int, limit: int, prefix: Name = ()) -> list[Record]:
        """Returns the records that changed after this stamp, oldest change first."""
        return [Record(row) for row in stored.changed_since(self.db, stamp, limit, prefix)]

    def last_stamp(self) -> int:
        """Returns the stamp of the latest change to any record."""
        return stored.last_stamp(self.db)

    def history(self, record: Record) -> History:
        """Returns the record's events, judged: which have effect, and which are held."""
        return judge(self.projector.events(record.space, record.id))

    def version_at(
        self, record: Record, heads: Sequence[bytes], history: History | None = None
    ) -> merge.Version:
        """The version at some heads. Those that have no effect any more give way to what they built on."""
        if record.row.plain or tuple(heads) == record.version.heads:
            return merge.version_at(heads, self.projector.node, partial(self.projector.checkpoint, record))
        events = self.projector.events(record.space, record.id)
        history = history or judge(events)
        wanted = ancestors(events, heads).intersection(event.id for event in history.effective)
        return merge.replay(history.nodes, newest(history.nodes, wanted))

    def version_before(self, record: Record, event: bytes) -> merge.Version:
        """The version that an event built on."""
        return self.version_at(record, self.projector.node(event).parents)

    def is_awaited(self, record: Record, heads: Sequence[bytes]) -> bool:
        """Whether a version that was once readable is not, because part of an erasure is on its way."""
        return record.pending and not self.history(record).pending.isdisjoint(heads)

    def past(self, record: Record) -> Iterator[merge.Version]:
        """The current version, then the one that each event made or built on, newest first."""
        yield record.version
        if record.row.edits > 1:
            earlier = dict.fromkeys([record.version.heads])
            for step in reversed(list(self.steps(record))):
                for version in (step.after, step.before):
                    if version.heads and version.heads not in earlier:
                        earlier[version.heads] = None
                        yield version

    def steps(self, record: Record) -> Iterator[Step]:
        """What each effective event did, oldest first."""
        history = self.history(record)
        nodes = {node.id: node for node in history.nodes}
        made: dict[merge.Heads, merge.Version] = {}
        for event in history.effective:
            before = merge.version_at(nodes[event.id].parents, nodes.__getitem__, made.get)
            made[before.heads] = before
            made[(event.id,)] = merge.version_at([event.id], nodes.__getitem__, made.get)
            yield Step(event, before, made[(event.id,)])

    def write(
        self,
        space: bytes,
        name: Name,
        content: merge.Content,
        actor: Actor,
        *,
        base: merge.Version | None = None,
        note: Note = NO_NOTE,
    ) -> Written | None:
        """Makes `content` of `base`, by default the current version. None if that changes nothing."""
        if base is None:
            current = self.get(space, name)
            base = current.version if current else merge.EMPTY
        if not content.deleted and self._was_renamed(base):
            change = merge.diff_afresh(base, content)
        else:
            change = self.projector.prepared.change(base, content) or merge.diff(base, content)
        if not change and (base.heads or content.deleted):
            return None
        if content.deleted and not note.action:
            note = note._replace(action="delete")
        return self.commit(space, name, change, base, actor, note)

    def _was_renamed(self, version: merge.Version) -> bool:
        """Whether this version is of a name that its file has left, so that a file made there is another."""
        flags = version.fields.get(merge.DELETED, ())
        events = (event_of(ref) for ref, _ in flags if all(value for _, value in flags))
        return any(changes.action_of(self.db, event) in (RENAME, TIDY) for event in events)

    def commit(
        self,
        space: bytes,
        name: Name,
        change: merge.Change,
        base: merge.Version,
        actor: Actor,
        note: Note = NO_NOTE,
    ) -> Written:
        """Signs one change to a record, made from the version `base`."""
        return self._commit_all(space, [Payload(name, change, stamped(note, actor))], base)[0]

    def create(self, space: bytes, new: Sequence[tuple[Name, merge.Content, Actor, Note]]) -> list[Written]:
        """Like writing each on an empty base, but a stage at a time, which is quicker for many."""
        said = [
            Payload(name, merge.diff(merge.EMPTY, content), stamped(note, actor))
            for name, content, actor, note in new
        ]
        return self._commit_all(space, said, merge.EMPTY) if said else []

    def _commit_all(self, space: bytes, payloads: Sequence[Payload], base: merge.Version) -> list[Written]:
        edits = [
            (
                self.ledger.record_id(space, payload.encode_name(said.name)),
                base.heads,
                self.projector.prepared.plaintext(said) or payload.encode(said),
            )
            for said in payloads
        ]
        opened: dict[bytes, list[Signed]] = {}
        with self.db.transaction():
            made = list(zip(self.ledger.append_all(space, edits), payloads, strict=True))
            for entry, said in made:
                if not may_write(said.name, entry.author, entry.role):
                    role = entry.role.name.lower()
                    raise NotAllowedError(
                        f"This device is a {role} there, and may not write this. Ask an admin."
                    )
                opened.setdefault(entry.record, []).append(signed(entry, said))
            records = self.projector.extend_all(space, opened)
        return [_written(entry.id, said.change, base, records[entry.record]) for entry, said in made]

    def fold(self, changed: Changes) -> None:
        """Brings the state up to date with what the ledger has just stored."""
        for key in sorted(changed.redo):
            self.projector.rebuild(*key)
        spaces: dict[bytes, dict[bytes, list[Signed]]] = {}
        for entry in changed.entries:
            if (entry.space, entry.record) not in changed.redo:
                spaces.setdefault(entry.space, {}).setdefault(entry.record, []).append(
                    self.projector.open(entry)
                )
        for space, opened in spaces.items():
            self.projector.extend_all(space, opened)


def _written(event: bytes, change: merge.Change, base: merge.Version, record: Record) -> Written:
    is_newest = record.version.heads == (event,)
    return Written(event, record.version if is_newest else merge.apply(base, event, change), record)
