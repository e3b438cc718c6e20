"""Concurrent edits that disagree. Both are kept; the inbox lists them until someone edits or settles."""

from collections.abc import Callable, Sequence
from functools import cache

from syncd.actor import Actor
from syncd.db.database import Database
from syncd.errors import UsageError
from syncd.inbox import store as inbox
from syncd.inbox.handlers import CONFLICTS
from syncd.inbox.resolvers import Verdict, changed_since
from syncd.log import changes, labels, names
from syncd.log.handler import Handlers
from syncd.log.ledger.service import Ledger
from syncd.log.record import GONE, Record, parse_subject
from syncd.log.records import Records
from syncd_protocol import merge
from syncd_protocol.payload import Note
from syncd_protocol.record import REOPEN

LISTED_PER_RECORD = 50


def picked(item: inbox.Item, pick: int | None) -> int | None:
    """Returns the index of the side that a person picked, who counts from 1."""
    if pick is not None and not 1 <= pick <= len(item.detail["sides"]):
        raise UsageError(f"--pick takes a number from 1 to {len(item.detail['sides'])} here.")
    return None if pick is None else pick - 1


def keep_as_is(records: Records, item: inbox.Item, actor: Actor) -> None:
    """Tells every device that a person has seen this item and wants nothing changed."""
    space, _ = parse_subject(item.subject)
    records.write(space, ("settled", item.id), merge.Content(), actor, note=Note(action="settle"))


def is_kept_as_is(records: Records, space: bytes, item: str) -> bool:
    """Whether a person has chosen to leave an item as it is, and has not taken that back."""
    record = records.get(space, ("settled", item))
    return record is not None and not record.content.deleted


def ask_again(records: Records, space: bytes, verdict: Verdict) -> None:
    """Tells every device that the choice to leave an item as it is has been taken back."""
    note = Note(action=REOPEN, undoes=verdict.events[0].id)
    records.write(space, ("settled", verdict.item.id), GONE, verdict.actor, note=note)


def take_back_choice(records: Records, verdict: Verdict) -> None:
    """Takes back a verdict that either kept an item as it was, or made ordinary edits."""
    space, _ = parse_subject(verdict.item.subject)
    if verdict.events and is_kept_as_is(records, space, verdict.item.id):
        ask_again(records, space, verdict)
    else:
        verdict.undo_events()


class Conflicts:
    """Words the conflicts that views list, and passes each verdict to the record's handler."""

    def __init__(
        self, db: Database, ledger: Ledger, records: Records, handlers: Handlers, now_ms: Callable[[], int]
    ) -> None:
        self._db, self._ledger, self._records = db, ledger, records
        self._handlers, self._now_ms = handlers, now_ms

    def items(
        self,
        record: Record,
        version: merge.Version,
        *,
        quote: bool = False,
        others: Sequence[inbox.Item] = (),
        unlisted: int = 0,
    ) -> list[inbox.Item]:
        """Returns a version's first conflicts, and notes how many more there are.

        With `quote`, one whose sides are not lines shows the text too. `others` are conflicts of another
        sort, of which `unlisted` more were left out.
        """
        listed, found = [], merge.conflicts(version, LISTED_PER_RECORD)
        # Finding an author decrypts the whole event, and most conflicts are between the same two.
        author = cache(self.author)
        for conflict in found:
            written = self._as_first_written(record, conflict)
            sides = [{"by": author(side.event), "text": side.text} for side in written.sides]
            listed.append(self.item(record, conflict.id, conflict.kind, conflict.where, sides))
            if quote and conflict.kind != "line":
                listed[-1].detail["text"] = "\n".join(merge.show(version).lines)
        listed += others
        if len(found) == LISTED_PER_RECORD:
            unlisted += merge.count_conflicts(version) - len(found)
        inbox.note_unlisted(self._db, listed, unlisted, f"the conflicts in {labels.short(record.name)}")
        return listed

    def _as_first_written(self, record: Record, conflict: merge.Conflict) -> merge.Conflict:
        """One event writes all the sides of a reopened conflict, so their authors are found before it."""
        event = conflict.sides[0].event
        if event != conflict.sides[-1].event or changes.action_of(self._db, event) != REOPEN:
            return conflict
        settling = self._records.projector.note(event).undoes
        if settling not in {node.id for node in self._records.history(record).nodes}:
            return conflict
        values = [side.value for side in conflict.sides]
        earlier = merge.conflicts(self._records.version_before(record, settling))
        found = next((each for each in earlier if [side.value for side in each.sides] == values), None)
        return self._as_first_written(record, found) if found else conflict

    def item(
        self, record: Record, conflict: bytes, kind: str, where: str, sides: list[dict[str, str]]
    ) -> inbox.Item:
        """Words one conflict."""
        # The versions of a line all stand in the file. Of a field's, one does.
        phrases = {"line": "keep both" if len(sides) == 2 else "keep them all", "deletion": "keep the edit"}
        keep = inbox.keep_or_pick(phrases.get(kind, "keep it as shown"))
        who = " and ".join(dict.fromkeys(side["by"] for side in sides))
        what = f"{labels.short(record.name)}{'' if where == 'file' else ', ' + where}"
        how = "one deleted it and one edited it" if kind == "deletion" else "changed differently"
        item, summary = inbox.item_id(record.id, conflict), f"{what}: {how} ({who})"
        detail = {"conflict": conflict.hex(), "sides": sides, **keep}
        return inbox.Item(item, "conflict", summary, CONFLICTS, record.subject, detail, self._now_ms())

    def author(self, event: bytes) -> str:
        """Returns the name of the device that signed an event."""
        entry = self._ledger.entry(event)
        return names.name(self._db, entry.space, entry.author) if entry else "unknown"

    def approve(self, item: inbox.Item, actor: Actor, pick: int | None) -> None:
        """Settles the conflict with the picked side, or keeps all sides."""
        record = self._records.get(*parse_subject(item.subject))
        assert record is not None
        conflict = bytes.fromhex(item.detail["conflict"])
        self._handlers.of(record).settle(record, conflict, picked(item, pick), actor)

    def reject(self, item: inbox.Item, actor: Actor) -> None:
        """Drops the question and no text: an edit that met a deletion stays, as does each line shown."""
        self.approve(item, actor, None)

    def take_back(self, verdict: Verdict) -> None:
        """Puts the text back as it was shown, and raises the conflict again on every device."""
        subject, conflict = (
            parse_subject(verdict.item.subject),
            bytes.fromhex(verdict.item.detail["conflict"]),
        )
        [settling] = verdict.events
        verdict.undo(settling)
        record = self._records.get(*subject)
        if not (record and self._handlers.of(record).reopen(record, conflict, settling.id, verdict.actor)):
            raise changed_since(verdict.item.summary)
