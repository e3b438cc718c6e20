"""Undo, carry-over, conflicts and erasure, for a mirrored file."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from syncd.actor import Actor
from syncd.db.database import Database
from syncd.log import changes, labels, names
from syncd.log.changes import Change
from syncd.log.handler import NOT_NEW, Handler, holds_most
from syncd.log.record import RENAME, Record
from syncd.log.records import Records
from syncd.log.store import split_name
from syncd.mirrors import overwritten
from syncd.mirrors.following import passage_conflicts
from syncd.mirrors.record_type import repo_of_file
from syncd.mirrors.renames import reverting
from syncd.mirrors.renames import store as renames
from syncd.mirrors.service import Mirrors
from syncd.operations import Call
from syncd.times import MINUTE
from syncd_protocol import follow, merge
from syncd_protocol.payload import Note
from syncd_protocol.record import REOPEN, Signed

# A rename is a creation and a deletion, which are signed moments apart.
_RENAME_MS = MINUTE


class FileHandler(Handler):
    def __init__(
        self,
        db: Database,
        records: Records,
        mirrors: Mirrors,
        require_right: Callable[[str | None, Call, str], None],
        now_ms: Callable[[], int],
    ) -> None:
        """`require_right` raises unless the caller may change the files of a repository."""
        super().__init__(records)
        self._db, self._mirrors, self._require_right, self._now_ms = db, mirrors, require_right, now_ms

    def undo(
        self, record: Record, event: Change, before: merge.Version, after: merge.Version, call: Call
    ) -> bool:
        """Takes back one event of a file, or its rename, and returns whether anything changed."""
        self._require_right(repo_of_file(record.name), call, "undo a change to that file")
        if (moved := reverting.undo(self._db, self._records, event, call.actor)) is not None:
            return moved
        if event.action in NOT_NEW:
            # Such an event bears the name of the agent whose folder it is, whoever wrote the file.
            call.actor.require_person("undo the event that first found a file")
        if reverse := follow.revert(before, after, record.version):
            note = Note(action="undo", undoes=event.id)
            done = self._records.commit(record.space, record.name, reverse, record.version, call.actor, note)
            file = labels.short(record.name)
            overwritten.report_hidden(self._db, done.record, record.version, file, self._now_ms())
        return bool(reverse)

    def settle(self, record: Record, conflict: bytes, side: int | None, actor: Actor) -> None:
        """Settles a conflict over lines, or over a moved passage."""
        passages = {each.id: each for each in passage_conflicts(self._db, self._records, record)}
        if conflict not in passages:
            super().settle(record, conflict, side, actor)
            return
        change = follow.settle(record.version, passages[conflict], side)
        self._records.commit(record.space, record.name, change, record.version, actor, Note(action="settle"))

    def reopen(self, record: Record, conflict: bytes, settling: bytes, actor: Actor) -> bool:
        """Raises a conflict over lines, or over a moved passage, again."""
        before = self._records.version_before(record, settling)
        passages = {each.id: each for each in passage_conflicts(self._db, self._records, record, before)}
        if conflict not in passages:
            return super().reopen(record, conflict, settling, actor)
        if listed := follow.reopen(before, passages[conflict], record.version):
            note = Note(action=REOPEN, undoes=settling, conflicts=listed)
            self._records.commit(record.space, record.name, merge.Change(), record.version, actor, note)
        return bool(listed)

    def ask_before_reviving(self, record: Record) -> bool:
        """Has the mirrors ask a person before this file comes back."""
        return self._mirrors.ask_before_reviving(record)

    def erased(self, record: Record, texts: Sequence[str]) -> None:
        """Tells the mirrors of an erasure, so that an old copy cannot bring the text back."""
        self._mirrors.erased(record, texts)

    def lineage(self, record: Record) -> list[Record]:
        """A file can be renamed back, so each of its other names is also a successor."""
        return self._other_names(record, [])

    def moved(self, record: Record, unseen: Sequence[Signed], texts: Sequence[str]) -> list[Record]:
        """A deletion of ours without a note counts if we had just made a file with most of these texts."""
        paths = [event.note.renamed_to for event in unseen if event.note.renamed_to]
        found = {other.id: other for other in (self._other_names(record, paths) if paths else ())}
        own = names.own_device(self._db)
        for deletion in (event for event in unseen if event.author == own and event.note.action == "delete"):
            recent = changes.Filter(authors=[own], since_ms=deletion.time_ms - _RENAME_MS)
            for change in changes.newest_first(self._db, recent):
                is_near = (
                    change.action in ("add", "found") and change.time_ms <= deletion.time_ms + _RENAME_MS
                )
                name = split_name(change.name) if change.name and is_near else ()
                other = self._records.get(record.space, name) if name[:1] == ("file",) else None
                if other and other.id != record.id and holds_most(self._records, other, texts):
                    found[other.id] = other
        return list(found.values())

    def _other_names(self, record: Record, paths: list[str]) -> list[Record]:
        """The files that renames link with this one, or with `paths` in its root, through any number."""
        linked = defaultdict(list)
        for old, new in self._renames_beside(record):
            linked[old].append(new)
            linked[new].append(old)
        found: dict[tuple[str, ...], Record] = {}
        waiting = [record.name[2], *paths]
        while waiting:
            name = (*record.name[:2], waiting.pop())
            if name not in found and (other := self._records.get(record.space, name)):
                found[name] = other
                waiting += linked[name[2]]
        return [other for name, other in found.items() if name != record.name]

    def _renames_beside(self, file: Record) -> Iterator[tuple[str, str]]:
        """The old and new path of every rename in this file's root, even one that has only just arrived."""
        for event, name, action in renames.possible_renames(self._db, file.space, file.name[:2]):
            if found := renames.link(self._db, event):
                yield found.old, found.new
            elif action == RENAME and (to := self._records.projector.note(event).renamed_to):
                yield split_name(name)[2], to
