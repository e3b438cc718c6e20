"""Lists a file's conflicts for review: those of the merge, and the passages that follow-ups have raised."""

from collections.abc import Iterator
from functools import cache

from syncd.db.database import Database
from syncd.inbox import store as inbox
from syncd.inbox.conflicts import LISTED_PER_RECORD, Conflicts
from syncd.inbox.handlers import CONFLICTS
from syncd.log.record import Record
from syncd.log.records import Records
from syncd.log.views import Update, View
from syncd.mirrors.following import passage_conflicts
from syncd_protocol import follow, merge
from syncd_protocol.merge import front
from syncd_protocol.merge.model import Assign
from syncd_protocol.merge.view import body_lines, front_entries


class FileConflicts:
    def __init__(self, db: Database, records: Records, conflicts: Conflicts) -> None:
        self._db, self._records, self._conflicts = db, records, conflicts
        records.views.add(View(CONFLICTS, ["file"], self._update, inbox.dropping(db, CONFLICTS)))

    def _update(self, update: Update) -> None:
        record = update.record
        if not (update.is_new and record.row.edits == 1):
            may_have = _may_open_passages(update) or inbox.about(self._db, CONFLICTS, record.subject)
            passages = passage_conflicts(self._db, self._records, record) if may_have else []
            first, rest = passages[:LISTED_PER_RECORD], passages[LISTED_PER_RECORD:]
            others = list(self._passage_items(record, first)) if first else []
            found = self._conflicts.items(record, record.version, others=others, unlisted=len(rest))
            inbox.replace(self._db, CONFLICTS, record.subject, found)

    def _passage_items(self, record: Record, found: list[follow.PassageConflict]) -> Iterator[inbox.Item]:
        author, body = cache(self._conflicts.author), body_lines(record.version)
        above = len(front.join(front_entries(record.version), ()))
        for conflict in found:
            texts = zip(conflict.sides, conflict.texts(body), strict=True)
            sides = [{"by": author(side.author), "text": text} for side, text in texts]
            lines = [above + n + 1 for side in conflict.sides for n in side.lines]
            where = f"lines {lines[0]} to {lines[-1]}" if len(lines) > 1 else f"line {lines[0]}"
            kind = "line" if conflict.sides[-1].lines else "deletion"
            item = self._conflicts.item(record, conflict.id, kind, where, sides)
            yield item._replace(id=inbox.item_id(record.id, conflict.id, "passage"))


def _may_open_passages(update: Update) -> bool:
    """False for an ordinary save, which is thus spared a search through the file's history."""
    changes = (event.payload.change for event in update.events if event.payload)
    return (
        update.history is not None
        or len(update.record.version.heads) > 1
        or any(event.note.conflicts or len(event.parents) > 1 for event in update.events)
        or any(
            isinstance(op, Assign) and op.name == merge.DELETED
            for change in changes
            for op in change.operations
        )
    )
