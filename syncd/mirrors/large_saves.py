"""Has the daemon work out, in a thread, the edit for a save of a large file."""

from functools import partial
from typing import NamedTuple

from syncd.disk.interface import Disk
from syncd.log.prepared import NOTHING, Edit, Prepared, is_large
from syncd.log.records import Record, stamped
from syncd.mirrors import capture, content, secret_lines
from syncd.mirrors.visit import Visit
from syncd.mirrors.work import Work
from syncd.system import slow
from syncd_protocol import merge
from syncd_protocol.payload import NO_NOTE, Payload


class _Save(NamedTuple):
    visit: Visit
    edit: Edit
    adds_secrets: bool


class LargeSaves:
    def __init__(self) -> None:
        self._ahead = slow.Ahead[_Save]()

    def prepare(self, work: Work) -> Prepared:
        """Puts off such a save while its edit is worked out. When it comes up again, returns that edit."""
        for visit in work.saves:
            if (record := visit.record) and is_large(record) and _can_wait(work.disk, visit, record):
                state = (record.row, visit.base)
                if self._ahead.starts(state, partial(_work_out, visit, record)):
                    work.put_off([visit.key])
                    return NOTHING
                if (save := self._ahead.take(state)) is None:
                    return NOTHING
                if visit.copy != save.visit.copy:  # Another writer may have overwritten it without a look.
                    work.go_back(visit, save.visit)
                visit.screened_over = None if save.adds_secrets else record.content
                return Prepared(edit=save.edit)
        if not work.visits:
            self._ahead.forget()
        return NOTHING


def _can_wait(disk: Disk, visit: Visit, record: Record) -> bool:
    """A save over an unread file cannot: the next read hides that it was made from an old copy."""
    is_current = visit.base is not None and visit.base.stamp == record.stamp
    return is_current and not visit.growing and not disk.is_unread(visit.real)


def _work_out(visit: Visit, record: Record) -> _Save:
    """What `capture` writes, unless it holds the save back or finds that it was made from an old copy."""
    saved = content.saved(visit.copy, record.content, follows=visit.base is None or visit.base.follows)
    note = stamped(NO_NOTE, capture.writer_of(visit, record.content))
    said = Payload(record.name, merge.diff(record.version, saved), note)
    return _Save(visit, Edit.of(record, said, saved), bool(secret_lines.added(visit.copy, record.content)))
