"""Has the daemon work out, in a thread, the edit for a save of a large file."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from syncd.disk.interface import Disk
from syncd.log.prepared import Edit, Prepared, is_large
from syncd.log.records import Record, stamped
from syncd.mirrors import capture, content, secret_lines, store
from syncd.mirrors.queue import Queue
from syncd.mirrors.visit import Context, Key, Visit
from syncd.mirrors.work import Work
from syncd.system import slow
from syncd_protocol import merge
from syncd_protocol.payload import NO_NOTE, Payload


class _WorkedOut(NamedTuple):
    edit: Edit
    adds_secrets: bool


class LargeSaves:
    def __init__(self) -> None:
        self._ahead = slow.Ahead[_WorkedOut]()
        self._waiting: Visit | None = None
        # Putting a save off brings its file up again, so these would never end. For one look, each names
        # the digest that is not put off: one that was held back. None is any, if the thread was of no use.
        self._tried: dict[Key, bytes | None] = {}

    def put_off_one(self, work: Work) -> None:
        """Takes such a save out of a batch, and starts to work out its edit."""
        tried = {key: self._tried.pop(key) for key in self._tried.keys() & work.visits.keys()}
        for visit in work.saves:
            if visit.key in tried and tried[visit.key] in (None, visit.copy.digest):
                continue
            if (record := visit.record) and is_large(record) and _can_wait(work.disk, visit, record):
                if self._ahead.starts(visit, partial(_work_out, visit, record)):
                    self._waiting = visit
                    work.put_off([visit.key])
                return

    def capture_waiting(self, context: Context, queue: Queue) -> bool:
        """Captures the save that was put off, whatever has become of its file. False if there is none."""
        seen, self._waiting = self._waiting, None
        if seen is None:
            return False
        found, db = self._ahead.take(seen), context.db
        place = context.places.by_id.get(seen.place.id)
        if not (place and place.awake and place.root == seen.place.root):
            return False
        record = context.records.get(context.space, place.record_name(seen.path))
        if not (record and record.version.heads and store.base(db, *seen.key) == seen.base):
            return False
        visit = replace(seen, place=place, record=record, hold=store.hold(db, *seen.key))
        if found and not found.adds_secrets:
            visit.screened_over = found.edit.record.content
        self._tried[visit.key] = visit.copy.digest if found else None
        work = Work(context, queue)
        work.visits[visit.key] = visit
        work.saves.append(visit)
        work.unflushed += visit.lineage
        with context.records.using(Prepared(edit=found.edit if found else None)):
            work.carry_out()
        return True


def _can_wait(disk: Disk, visit: Visit, record: Record) -> bool:
    """A save over an unread file cannot: the next read hides that it was made from an old copy."""
    is_current = visit.base is not None and visit.base.stamp == record.stamp
    return is_current and not visit.growing and not disk.is_unread(visit.real)


def _work_out(visit: Visit, record: Record) -> _WorkedOut:
    """What `capture` writes, unless it holds the save back or finds that it was made from an old copy."""
    saved = content.saved(visit.copy, record.content, follows=visit.base is None or visit.base.follows)
    note = stamped(NO_NOTE, capture.writer_of(visit, record.content))
    said = Payload(record.name, merge.diff(record.version, saved), note)
    return _WorkedOut(Edit.of(record, said, saved), bool(secret_lines.added(visit.copy, record.content)))
