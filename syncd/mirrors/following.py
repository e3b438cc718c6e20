"""Writes the follow-up edits that files need after a merge, before the mirrors show that merge.

What is owed is whatever lies beyond a stored cursor, so a crash or a restart loses none.
"""

from functools import partial

from syncd.actor import SYSTEM
from syncd.db import notices
from syncd.db.database import Database
from syncd.errors import SyncdError
from syncd.log import changes, labels
from syncd.log.ledger.service import Ledger
from syncd.log.prepared import Edit, Prepared, is_large
from syncd.log.record import FOLLOW
from syncd.log.records import Record, Records, stamped
from syncd.mirrors import follow_up_store as follow_ups
from syncd.mirrors import overwritten
from syncd.scheduler import Worker
from syncd.system import slow
from syncd_protocol import follow, merge
from syncd_protocol.errors import LimitError, ProtocolError
from syncd_protocol.payload import Note, Payload
from syncd_protocol.record import REOPEN

_CURSOR = "following.cursor"
_NOTICE = "following.skipped."
_RECORDS_PER_STEP = 256
_MERGES_PER_STEP = 16


def passage_conflicts(
    db: Database, records: Records, record: Record, version: merge.Version | None = None
) -> list[follow.PassageConflict]:
    """The conflicts between passages that are open in a file, or in an earlier version of it."""
    events, notes = _follow_ups(db, records, record)
    for event in follow_ups.actions(db, record.space, record.row.name, [REOPEN]):
        notes[event] = records.projector.effective_note(event).conflicts
    return follow.open_conflicts(version or record.version, notes, events)


def _follow_ups(db: Database, records: Records, record: Record) -> tuple[set[bytes], dict[bytes, bytes]]:
    """A file's follow-ups, and the conflicts in the notes of those that have any."""
    actions = follow_ups.actions(db, record.space, record.row.name, follow.ACTIONS)
    notes = {
        event: records.projector.effective_note(event).conflicts
        for event, action in actions.items()
        if action == follow.MERGE_WITH_CONFLICTS
    }
    return set(actions), notes


def _past(db: Database, records: Records, record: Record) -> follow.Past:
    heads, (actions, notes) = record.version.heads, _follow_ups(db, records, record)
    repeating = follow_ups.actions(db, record.space, record.row.name, [FOLLOW])
    repeats = {event: records.projector.effective_note(event).follows for event in repeating}
    if record.row.plain:
        return follow.Past(
            heads,
            records.projector.node,
            partial(records.projector.checkpoint, record),
            actions,
            notes,
            repeats,
        )
    nodes = {node.id: node for node in records.history(record).nodes}
    return follow.Past(heads, nodes.__getitem__, {heads: record.version}.get, actions, notes, repeats)


def _follow_up(record: Record, records: Records) -> Payload | None:
    found = follow.follow_up(_past(records.db, records, record), record.name[-1])
    if found is None:
        return None
    action = follow.MERGE_WITH_CONFLICTS if found.conflicts else follow.MERGE
    return Payload(record.name, found.change, stamped(Note(action=action, conflicts=found.conflicts), SYSTEM))


def _prepare(record: Record, records: Records) -> Prepared | LimitError:
    try:
        said = _follow_up(record, records)
    except LimitError as error:  # Finding that out again would take as long.
        return LimitError(*error.args)
    return Prepared(edit=Edit.of(record, said) if said else None)


class Following(Worker):
    name = "following"

    def __init__(self, db: Database, records: Records, ledger: Ledger) -> None:
        self._db, self._records, self._ledger = db, records, ledger
        self._ahead = slow.Ahead[Prepared | LimitError]()

    def step(self) -> bool:
        """Writes the follow-up edits of some changed files, and returns whether to go on."""
        stamp, merges = self._db.get(_CURSOR, 0), 0
        changed = self._records.changed_since(stamp, _RECORDS_PER_STEP, ("file",))
        skipped = {notice.key for notice in notices.current(self._db, _NOTICE)} if changed else set()
        for record in changed:
            is_due = self._may_need_one(record)
            if is_due and is_large(record) and self._starts_ahead(record):
                merges += 1
                break
            stamp = record.stamp
            if (key := _NOTICE + record.id.hex()) in skipped:
                notices.clear(self._db, key)
            if is_due:
                self._follow(record)
                if (merges := merges + 1) == _MERGES_PER_STEP:
                    break
        if changed:
            with self._db.transaction(durable=False):
                self._db.put(_CURSOR, stamp)
        else:
            self._ahead.forget()
        return merges > 0 or len(changed) == _RECORDS_PER_STEP

    def _may_need_one(self, record: Record) -> bool:
        """True of a merge, and of a follow-up that may have merged an event which has lost its effect."""
        if record.row.plain and record.row.edits == 1:
            return False
        heads = merge.heads_of(record.row.version)
        is_merge = len(heads) > 1 or (
            not record.row.plain
            and any(changes.action_of(self._db, head) in follow.ACTIONS for head in heads)
        )
        is_ours = record.space == self._ledger.personal and not record.pending
        return is_merge and is_ours and self._ledger.may_write(record.space)

    def _starts_ahead(self, record: Record) -> bool:
        return self._ahead.starts(record.row, partial(self._records.apart, partial(_prepare, record)))

    def _follow(self, record: Record) -> None:
        try:
            said, prepared = None, self._ahead.take(record.row)
            if isinstance(prepared, LimitError):
                raise prepared
            if prepared is None:
                said = _follow_up(record, self._records)
            elif prepared.edit:
                record, said = prepared.edit.record, prepared.edit.said
            if said:
                with self._records.using(prepared):
                    self._records.commit(
                        record.space, record.name, said.change, record.version, SYSTEM, said.note
                    )
            else:
                overwritten.merge_stands(self._db, record)
        except (SyncdError, ProtocolError) as error:
            # The merge stands as it is, with every line, and the other files go on.
            notices.post(
                self._db,
                _NOTICE + record.id.hex(),
                f"Edits to {labels.here(self._db, record.name)} were merged without following moved lines: "
                f"{str(error).rstrip('.')}.",
                "Check the file for lines that are doubled or out of place. Its next edit clears this.",
            )
