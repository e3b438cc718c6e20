"""Carries a device's records from its old personal space into its new one, on `join` and `reset`.

Each record crosses as one snapshot, united with the space's. One that equals a past version adds nothing.
One that the space has deleted or erased, even in part, does not come back by itself: it waits for a person.
"""

from collections.abc import Iterable, Mapping, Sequence

from syncd.actor import Actor
from syncd.db.database import Database
from syncd.errors import SyncdError
from syncd.history.erasure import Erasure
from syncd.inbox import store as inbox
from syncd.inbox.handlers import CARRIED
from syncd.inbox.resolvers import Verdict
from syncd.log import labels, types
from syncd.log import store as stored
from syncd.log.handler import Handlers, Snapshot
from syncd.log.ledger.service import Ledger
from syncd.log.record import Record, parse_subject
from syncd.log.records import Records
from syncd.log.replica import Replica
from syncd.mirrors.erased import fills_masks
from syncd.mirrors.service import Mirrors
from syncd.operations import Progress, no_progress
from syncd.packs import abandoned
from syncd.projects.service import Projects
from syncd.scheduler import Scheduler
from syncd.world import World
from syncd_protocol import merge
from syncd_protocol.errors import ProtocolError
from syncd_protocol.payload import Name, Note

BRINGING = "Bringing along this device's memory"
_CARRIED_AT_ONCE = 64
# For each snapshot that equals a version in the new space, that version's heads.
_Heads = dict[Name, merge.Heads]


def _same(one: merge.Content, other: merge.Content) -> bool:
    fields = [{n: v for n, v in c.fields.items() if n not in merge.STAMPS} for c in (one, other)]
    return one.lines == other.lines and fields[0] == fields[1]


class Carry:
    """Carries records over, and settles those that it held back."""

    def __init__(
        self,
        db: Database,
        ledger: Ledger,
        records: Records,
        replica: Replica,
        scheduler: Scheduler,
        handlers: Handlers,
        mirrors: Mirrors,
        projects: Projects,
        erasure: Erasure,
        world: World,
    ) -> None:
        self._db, self._ledger, self._records, self._replica = db, ledger, records, replica
        self._scheduler, self._handlers, self._mirrors, self._projects = (
            scheduler,
            handlers,
            mirrors,
            projects,
        )
        self._erasure, self._world = erasure, world

    def preview(self) -> dict[str, int]:
        """Counts the memories and files that would cross."""
        space, under = self._ledger.personal, self._records.under
        memories = (record for record in under(space, ("memory",)) if not record.is_deleted)
        files = [record.name for record in under(space, ("file",)) if not record.is_deleted]
        return {
            "memories": sum(not self._is_excluded(one.name, one.content.fields) for one in memories),
            "files": len(self.crossing_files(files)),
        }

    def carry_over(self, old: bytes, progress: Progress = no_progress) -> None:
        """Carries the records of `old` into the personal space.

        Call it in the transaction that made another space the personal one. The old log is then deleted.
        """
        with self._db.transaction():
            snapshots = self.snapshots(self._records.under(old, ()))
            abandoned.note(self._db, self._ledger, old, self._world.now_ms())
            stored.drop_space(self._db, old)
            self._replica.fold(progress)
            self._replica.spaces_changed(progress)
            self.bring(snapshots, progress)
            self.leave(old)

    def snapshots(self, records: Iterable[Record]) -> list[Snapshot]:
        """Returns what is to cross of these records of the old space."""
        return [found for record in records if (found := self._snapshot(record))]

    def crossing_files(self, names: Iterable[Name]) -> list[Name]:
        """Picks the files that no exclusion keeps back. A file's name says which repository it is of."""
        return [name for name in names if name[0] == "file" and not self._is_excluded(name, {})]

    def bring(self, snapshots: Sequence[Snapshot], progress: Progress = no_progress) -> _Heads:
        """Writes snapshots into the personal space."""
        heads: _Heads = {}
        for done in range(0, len(snapshots), _CARRIED_AT_ONCE):
            progress(BRINGING, done, len(snapshots))
            heads |= self._carry(snapshots[done : done + _CARRIED_AT_ONCE])
        return heads

    def bring_or_hold(self, records: Sequence[Record]) -> None:
        """For the files of a join that can no longer be called off. What cannot be signed waits for a person.

        Such a join can stand still for days. Bases cross too, so that a save meanwhile counts as an edit.
        """
        try:
            with self._db.attempt():
                heads = self.bring(self.snapshots(records))
                self._mirrors.move_bases((one, heads[one.name]) for one in records if one.name in heads)
        except (SyncdError, ProtocolError) as error:
            if len(records) > 1:
                for record in records:
                    self.bring_or_hold([record])
                return
            record, why = records[0], f"could not be synced: {str(error).rstrip('.')}"
            subject = f"{self._ledger.personal.hex()}:{record.row.name}"
            self._ask(record, subject, why, record.content, record.row.version)

    def leave(self, old: bytes) -> None:
        """Deletes what is left of the old space. Every file whose base did not cross meets the new one."""
        self._replica.forget_space(old)
        self._mirrors.forget_bases(but=self._ledger.personal)
        self._scheduler.rescan()

    def _snapshot(self, record: Record) -> Snapshot | None:
        if not types.of(record.name).is_carried or self._is_excluded(record.name, record.content.fields):
            return None
        found = self._handlers.of(record).snapshot(record)
        return None if found is None or found.content.deleted else found

    def _is_excluded(self, name: Name, fields: Mapping[str, object]) -> bool:
        """A repository that was excluded after it was written about must not enter the new log."""
        repo = types.of(name).repo(name, fields)
        return repo is not None and self._projects.is_excluded(repo)

    def _carry(self, snapshots: Sequence[Snapshot]) -> _Heads:
        records, space, new = self._records, self._ledger.personal, []
        heads: _Heads = {}
        for ours in snapshots:
            if (theirs := records.get(space, ours.name)) is None:
                new.append(ours)
            elif same := next((v for v in records.past(theirs) if _same(merge.show(v), ours.content)), None):
                # An edit must not revive unasked what the space has deleted or erased.
                if theirs.row.plain and not theirs.is_deleted:
                    heads[ours.name] = same.heads
            else:
                self._unite(theirs, ours)
        made = zip(new, records.create(space, new), strict=True)
        return heads | {ours.name: written.version.heads for ours, written in made}

    def _unite(self, theirs: Record, ours: Snapshot) -> None:
        records, space = self._records, theirs.space
        name, content, actor, note = ours
        if theirs.content.deleted or fills_masks(content, records.projector.events(space, theirs.id)):
            self._hold(theirs, content)
        elif self._mirrors.has_instructions(name, content):
            return  # A person chooses whose lines to keep, before any is signed.
        elif change := merge.unite(theirs.version, content):
            note = note._replace(proposal=self._handlers.of(theirs).unites_as_proposal)
            records.commit(space, name, change, theirs.version, actor, note)

    def _hold(self, record: Record, content: merge.Content) -> None:
        if self._handlers.of(record).ask_before_reviving(record):
            return
        gone = "erased" if record.erased else "deleted" if record.content.deleted else "erased in part"
        version = merge.pack(merge.apply(merge.EMPTY, record.id, merge.diff(merge.EMPTY, content)))
        self._ask(record, record.subject, f"your other devices have {gone}", content, version)

    def _ask(self, record: Record, subject: str, why: str, content: merge.Content, version: bytes) -> None:
        detail = {
            "text": "\n".join(content.lines),
            "version": version.hex(),
            "approve": "bring it back everywhere",
            "reject": "drop this copy",
        }
        if not record.row.plain:
            detail["final"] = inbox.MAY_HOLD_ERASED_TEXT
        summary = f"This device brought {labels.short(record.name)}, which {why}"
        item = inbox.item_id(CARRIED, record.id)
        inbox.put(
            self._db, inbox.Item(item, "conflict", summary, CARRIED, subject, detail, self._world.now_ms())
        )

    def approve(self, item: inbox.Item, actor: Actor, pick: int | None) -> None:
        """Brings a held record back on every device."""
        content = merge.show(merge.unpack(bytes.fromhex(item.detail["version"])))
        with self._db.transaction():
            self._records.write(*parse_subject(item.subject), content, actor, note=Note(action="restore"))
            inbox.drop(self._db, item.id)

    def reject(self, item: inbox.Item, actor: Actor) -> None:
        """Drops this device's copy of a held record."""
        inbox.drop(self._db, item.id)
        if "final" in item.detail:
            self._erasure.owe_cleaning()

    def take_back(self, verdict: Verdict) -> None:
        """Takes the record away again if it was brought back, and asks again."""
        verdict.undo_events()
        inbox.put(self._db, verdict.item)
