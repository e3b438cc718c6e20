"""Keeps the `doubled` items true to their files, and carries out verdicts.

A file has at most one. Approving keeps the lines, and rejecting takes the extra copies out. Either is an
edit, so it settles the item on every device.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from syncd.actor import Actor
from syncd.db.database import Database
from syncd.inbox import store as inbox
from syncd.inbox.handlers import DOUBLED as HANDLER
from syncd.inbox.resolvers import Verdict
from syncd.log import labels
from syncd.log.ledger.service import Ledger
from syncd.log.prepared import is_large
from syncd.log.record import CARRY, parse_subject
from syncd.log.records import Record, Records
from syncd.log.store import join_name, split_name
from syncd.log.views import Update, View
from syncd.mirrors.doubled import counting
from syncd.mirrors.doubled.related import NEAREST_EVENTS, related
from syncd.mirrors.doubled.writing import is_save
from syncd.mirrors.renames import doubles
from syncd.mirrors.renames.pairing import masked_twins
from syncd.scheduler import Worker
from syncd.system import slow
from syncd.world import World
from syncd_protocol import merge
from syncd_protocol.payload import Name, Note

_DUE = "doubled.due."
_FILES_PER_STEP = 32


def _extra_lines(files: Mapping[str, Record], records: Records) -> dict[str, counting.Extra]:
    versions = {path: file.version for path, file in files.items()}
    return counting.extra_lines(versions, lambda path: records.history(files[path]))


class Doubled(Worker):
    name = "doubled"

    def __init__(self, db: Database, records: Records, ledger: Ledger, world: World) -> None:
        self._db, self._records, self._ledger, self._world = db, records, ledger, world
        # For a device that has just joined: how many more of its saves may be of a file that it brought.
        self._since_join: dict[bytes, int] = {}
        self._ahead = slow.Ahead[dict[str, counting.Extra]]()
        self._doubt()
        db.on_rollback(self._doubt)
        records.views.add(View(HANDLER, ["file"], self._observe, inbox.dropping(db, HANDLER)))

    def _doubt(self) -> None:
        self._may_be_due = True

    def _observe(self, update: Update) -> None:
        record = update.record
        if record.space != self._ledger.personal:
            return
        items = [] if update.is_new else self._items_about([record.name], (HANDLER, doubles.HANDLER))
        for item in items:
            self._set_due(doubles.files_of(item))
            if item.handler == HANDLER and not record.row.plain:
                inbox.drop(self._db, item.id)  # It may quote what has just been erased.
        if self._may_double(update):
            self._set_due([record.name])

    def _may_double(self, update: Update) -> bool:
        """False for an ordinary save or new file, which is thus spared a look at its history."""
        record, events = update.record, update.events
        if events and events[-1].note.action == CARRY:
            self._since_join[record.author] = NEAREST_EVENTS
        elif self._since_join.get(record.author):
            self._since_join[record.author] -= 1
            return True
        if update.is_new and record.row.edits == 1 and events:
            return False
        is_joined = any(len(event.parents) > 1 or not is_save(event) for event in events)
        return is_joined or len(record.version.heads) > 1 or not events

    def _set_due(self, names: Iterable[Name]) -> None:
        for name in names:
            self._db.put(_DUE + join_name(name), True)
            self._may_be_due = True

    def step(self) -> bool:
        """Looks at some of the files that are due. True if there were any, since briefings count items."""
        keys = self._db.keys(_DUE)[:_FILES_PER_STEP] if self._may_be_due else []
        if not keys:
            self._may_be_due = False
            self._ahead.forget()
            return False
        with self._db.transaction(durable=False):
            for key in keys:
                if self._db.get(key):
                    if not self._look_at(split_name(key.removeprefix(_DUE))):
                        break
                    self._db.drop(key)
        return True

    def _look_at(self, name: Name) -> bool:
        """Brings up to date the items of a file and of those related to it. False if that is put off."""
        space = self._ledger.personal
        files = related(self._db, self._records, space, [name])
        # A file is not always found from the other one that its item names.
        listed = self._items_about([file.name for file in files], [HANDLER])
        if listed:
            names = [name, *(other for item in listed for other in doubles.files_of(item))]
            files = related(self._db, self._records, space, names)
        by_path = {file.name[2]: file for file in files}
        state, find = [file.row for file in files], partial(_extra_lines, by_path)
        if any(map(is_large, files)) and self._ahead.starts(state, partial(self._records.apart, find)):
            return False
        if (found := self._ahead.take(state)) is None:
            found = find(self._records)
        for path, file in by_path.items():
            items = self._items(file, found[path]) if found else ()
            inbox.replace(self._db, HANDLER, file.subject, items)
            self._db.drop(_DUE + join_name(file.name))
        return True

    def _items_about(self, names: Sequence[Name], handlers: Sequence[str]) -> list[inbox.Item]:
        items = (item for handler in handlers for item in inbox.items(self._db, handler))
        return [item for item in items if any(name in names for name in doubles.files_of(item))]

    def _items(self, file: Record, extra: counting.Extra) -> Iterator[inbox.Item]:
        told = [doubles.files_of(item) for item in self._items_about([file.name], [doubles.HANDLER])]
        others = {(*file.name[:2], path): lines for path, lines in extra.elsewhere.items()}
        others = {name: lines for name, lines in others.items() if not any(name in each for each in told)}
        places = {f"also in {labels.short(name)}": lines for name, lines in others.items()}
        places |= {"in it twice": extra.repeated} if extra.repeated else {}
        places |= {"in it twice, once with erased text": extra.unmasked} if extra.unmasked else {}
        if not places:
            return
        text = [
            row
            for place, lines in places.items()
            for row in (f"{place[0].upper()}{place[1:]}:", *(f"    {line}" for line in lines))
        ]
        detail = {
            "about": inbox.item_id(HANDLER, file.id),
            "files": [labels.here(self._db, name) for name in (file.name, *others)],
            "records": [labels.reference(name) for name in (file.name, *others)],
            "lines": list(dict.fromkeys(line for lines in places.values() for line in lines)),
            "text": "\n".join(text),
            "repeated": extra.repeated,
            "unmasked": extra.unmasked,
            "elsewhere": {name[2]: lines for name, lines in others.items()},
            "approve": "keep every copy",
            "reject": f"take the extra copies out of {labels.short(file.name)}",
        }
        counts = (
            f"{len(lines):,} {'lines are' if lines[1:] else 'line is'} {place}"
            for place, lines in places.items()
        )
        summary = f"{labels.short(file.name)}, after a merge: {', and '.join(counts)}"
        # The id covers the lines, so that a verdict reaches only those that were shown.
        item = inbox.item_id(HANDLER, file.id, *text)
        yield inbox.Item(item, HANDLER, summary, HANDLER, file.subject, detail, self._world.now_ms())

    def approve(self, item: inbox.Item, actor: Actor, pick: int | None = None) -> None:
        """Keeps every copy. No device asks about these lines again."""
        with self._db.transaction():
            inbox.drop(self._db, item.id)
            doubles.keep(self._records, self._ledger.personal, doubles.files_of(item), actor)

    def reject(self, item: inbox.Item, actor: Actor) -> None:
        """Takes the extra copies out. A line that has since left its other place stays."""
        space, name = parse_subject(item.subject)
        record, elsewhere, note = self._records.get(space, name), set[str](), Note(action="settle")
        for path, lines in item.detail["elsewhere"].items():
            if (other := self._records.get(space, (*name[:2], path))) and not other.content.deleted:
                elsewhere.update(set(lines).intersection(other.content.lines))
                elsewhere.update(masked_twins(lines, other.content.lines))
                note = note._replace(follows=other.version.heads[0])
        with self._db.transaction():
            inbox.drop(self._db, item.id)
            self._set_due([name])
            if record and not record.content.deleted:
                masks = counting.with_their_masks(record.content.lines)
                elsewhere.update(masks.keys() & item.detail.get("unmasked", ()))
                lines = counting.without(record.content.lines, set(item.detail["repeated"]), elsewhere)
                content = merge.Content(lines, record.content.fields)
                self._records.write(space, name, content, actor, note=note)

    def take_back(self, verdict: Verdict) -> None:
        """Puts back the copies that were taken out, and counts them all again."""
        if verdict.given == "approve":
            doubles.unkeep(self._records, verdict)
        else:
            verdict.undo_events()
        self._set_due(doubles.files_of(verdict.item))
