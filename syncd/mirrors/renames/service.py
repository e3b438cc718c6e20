"""Notices the records that a rename bears on, and deals with them before any file is written.

What is due is noted in the transaction that stores the events, so a crash loses none of it.
"""

import contextlib

from syncd.actor import SYSTEM, Actor
from syncd.db import notices
from syncd.db.database import Database
from syncd.errors import SyncdError, UsageError
from syncd.inbox import store as inbox
from syncd.inbox.conflicts import ask_again
from syncd.inbox.resolvers import Verdict, changed_since
from syncd.log import changes, labels
from syncd.log.ledger.service import Ledger
from syncd.log.record import RENAME
from syncd.log.records import Record, Records
from syncd.log.store import join_name
from syncd.log.views import Update, View
from syncd.mirrors import deletions, overwritten
from syncd.mirrors import store as mirrors
from syncd.mirrors.places import Place
from syncd.mirrors.queue import Queue
from syncd.mirrors.renames import (
    approvals,
    doubles,
    folders,
    following,
    forgotten,
    reverting,
    signing,
    store,
    unfinished,
)
from syncd.mirrors.renames.doubles import HANDLER
from syncd.mirrors.renames.tracing import Finder, Rename, Trace, is_birth
from syncd.mirrors.visit import Context, Key
from syncd.mirrors.work import Work
from syncd.times import DAY
from syncd_protocol import merge
from syncd_protocol.errors import LimitError, ProtocolError
from syncd_protocol.payload import Name, Note

_RECORDS_PER_STEP = 256
_FOLDER_KEPT_MS = 30 * DAY
_MET_FILES = 10_000
_NOTICE = "renames.skipped."
_IDLE_ROW = "renames.idle"


class Renames:
    def __init__(self, db: Database, records: Records, ledger: Ledger) -> None:
        self._db, self._records, self._ledger = db, records, ledger
        self._folders, self._awaited = store.folders(db), store.awaited(db)
        self._idle_row: int = db.get(_IDLE_ROW, changes.last_row(db))
        self._met: set[Key] = set()
        self._put_off: set[Key] = set()
        self._new = unfinished.NewFiles()
        self._found = forgotten.FoundFiles(db, ledger.device)
        self._doubt()
        db.on_rollback(self._doubt)
        records.views.add(View(HANDLER, ["file"], self._observe))
        records.views.add(View("settled-renames", ["settled"], self._observe_settled))

    def _doubt(self) -> None:
        """These flags spare each step its queries. Where one is set needlessly, that costs one query."""
        self._may_be_due = self._may_have_stored_row = True

    def _observe_settled(self, update: Update) -> None:
        item = None if update.record.content.deleted else inbox.get(self._db, update.record.name[-1])
        if item and item.handler == HANDLER:
            inbox.drop(self._db, item.id)

    def _observe(self, update: Update) -> None:
        """Runs for every change to any file, so an ordinary save or a new file must cost no query."""
        record, name = update.record, update.record.name
        if record.space != self._ledger.personal:
            return
        is_forked, is_deleted = len(record.version.heads) > 1, merge.DELETED in record.version.fields
        is_news = update.is_new and record.row.edits > 1
        if is_deleted or ((is_forked or is_news) and changes.has_action(self._db, name, (RENAME, "delete"))):
            store.set_due(self._db, name)
            self._may_be_due = True
        for old in store.take_awaiting(self._db, name) if name in self._awaited else ():
            store.set_due(self._db, old)
            self._may_be_due = True
        for folder in self._folders if not is_deleted else ():
            if folder.root == name[1] and folder.holds(name[2]):
                store.set_folder_due(self._db, folder)
                self._may_be_due = True

    def note_idle(self, context: Context) -> None:
        """Nothing is missing or waiting, so a file that vanishes later did not become one saved so far."""
        self._new.list_twins(context)
        self._found.list_old_names(context)
        self._idle_row, self._met, self._put_off = changes.last_row(self._db), set(), set()
        if self._may_have_stored_row and self._db.get(_IDLE_ROW) is not None:
            with self._db.transaction(durable=False):
                self._db.drop(_IDLE_ROW)
        self._may_have_stored_row = False

    def note_missing(self) -> None:
        """Files are missing, so which saves were found with them must outlast a restart.

        Call it before those saves are recorded, since a crash may come between the two.
        """
        self._may_have_stored_row = True
        if self._db.get(_IDLE_ROW) is None:
            with self._db.transaction(durable=False):
                self._db.put(_IDLE_ROW, self._idle_row)

    def before_saving(self, context: Context, work: Work, *, is_scanning: bool) -> bool:
        """Deals with a batch's saves that are under the old name of a renamed file.

        True if some wait, once, for the folders that are still to be scanned, where their new names may be.
        """
        waiting = []
        for visit in work.saves:
            if visit.record and visit.base and not visit.base.digest and self._was_renamed(visit.record):
                self._expect_return(context, visit.place, visit.record)
        # A device that may not write is refused again, and told why, when each file is captured.
        with contextlib.suppress(SyncdError, ProtocolError):
            signing.sign_displaced(context, work)
        with contextlib.suppress(SyncdError, ProtocolError, OSError):
            signing.sign_replaced(context, work, self._recent())
            waiting = signing.put_off_replaced(context, work, self._put_off) if is_scanning else []
            self._put_off.update(waiting)
        for visit in work.visits.values():
            is_new = visit.copy.digest and not (visit.base and visit.base.digest)
            if is_new and len(self._met) < _MET_FILES:
                self._met.add(visit.key)
        self._new.note(work)
        self._found.note(context, work)
        return bool(waiting)

    def _recent(self) -> signing.Recent:
        return signing.Recent(self._ledger.device, self._idle_row, self._met)

    def _expect_return(self, context: Context, place: Place, record: Record) -> None:
        """Such a save may be from an old copy, unless the renamed file is gone: then it was renamed back."""
        with contextlib.suppress(OSError), self._db.transaction(durable=False):
            store.set_due(self._db, record.name)
            self._may_be_due = True
            path = doubles.later_names(context, record)[-1][2]
            base = mirrors.base(self._db, place.id, path)
            if base and base.digest and not context.world.disk.stat(place.root.local(base.local)):
                mirrors.drop_replaced(self._db, place.id, record.name[2])

    def sign(self, context: Context, place: Place) -> None:
        """Signs as renamed those of a root's missing files that were."""
        signing.sign_moved(context, place, deletions.judgeable(context, place), self._recent())

    def step(self, context: Context, agenda: Queue) -> bool:
        """Writes a bounded share of the follow-up edits that are due. False if nothing was due."""
        names, moved = store.due(self._db, _RECORDS_PER_STEP) if self._may_be_due else ([], [])
        if not (names or moved):
            self._may_be_due = False
            return False
        finder = Finder(self._db, self._records)
        with self._db.transaction():
            for name in names:
                store.clear_due(self._db, name)
                self._try_to_attend(context, agenda, finder, name)
            for folder in moved if not names else ():
                store.clear_folder_due(self._db, folder)
                with contextlib.suppress(SyncdError, ProtocolError), self._db.attempt():
                    self._gather(context, folder)
        return True

    def _try_to_attend(self, context: Context, agenda: Queue, finder: Finder, name: Name) -> None:
        """Where this device may not write, or the result is too large, both files stay, in `review`."""
        notices.clear(self._db, key := _NOTICE + join_name(name))
        try:
            with self._db.attempt():
                self._attend(context, agenda, finder, name)
        except LimitError as error:
            message = f"An edit to {labels.here(self._db, name)} could not follow its rename: {error}."
            notices.post(self._db, key, message, "Copy what you need from that file, then delete it.")
        except (SyncdError, ProtocolError):
            pass

    def _attend(self, context: Context, agenda: Queue, finder: Finder, name: Name) -> None:
        record = self._records.get(context.space, name)
        if record is None:
            return
        dropped = doubles.drop_items_about(context, record)
        if len(record.version.heads) == 1 and record.content.deleted and not self._was_renamed(record):
            return
        trace = Trace(self._records, record)
        renames = finder.renames(trace)
        found = {rename.event.id for rename in renames}
        for event in trace.events.values():
            if event.note.renamed_to and event.id not in found:
                self._awaited.add(new := (*name[:2], event.note.renamed_to))
                store.set_awaited(self._db, new, name)
        for rename in renames:
            if not store.link(self._db, rename.event.id):
                self._learn(context, record, rename)
            for later in doubles.later_names(context, rename.target):
                approvals.pass_on(context, agenda, record, later[2])
        for item in dropped:
            doubles.list_again(context, item)
        doubles.list_rivals(context, trace, renames)
        doubles.list_returns(context, trace, renames)
        following.follow(context, trace, renames)

    def _was_renamed(self, record: Record) -> bool:
        return changes.has_action(self._db, record.name, (RENAME,))

    def _learn(self, context: Context, record: Record, rename: Rename) -> None:
        """Does what is done once for each rename."""
        event, target, heads = rename
        # Where names were swapped, the new name's event also ends another file, so it stands by itself.
        made = () if event.note.renamed_to and not event.note.renamed_as else heads
        born = [head for head in made if is_birth(self._records, target, self._records.projector.node(head))]
        store.put_link(
            self._db, store.Link(event.id, record.name[1], record.name[2], target.name[2], made), born
        )
        if folder := folders.renamed_by(context, record, event):
            store.put_folder(self._db, folder, context.world.now_ms() - _FOLDER_KEPT_MS)
            store.set_folder_due(self._db, folder)
            self._folders = store.folders(self._db)

    def _gather(self, context: Context, folder: store.Folder) -> None:
        for record, to in list(folders.stragglers(context, self._ledger.device, folder, self._folders)):
            old, other = labels.short(record.name), (*record.name[:2], to)
            if folders.is_free(context, other):
                reverting.move(self._records, record, to, SYSTEM)
                overwritten.report_left_behind(self._db, record, record.version, old, context.world.now_ms())
            else:
                summary = f"{old} was added while its folder was renamed, and {labels.short(other)} is taken"
                item = inbox.item_id(HANDLER, folder.event, to)
                doubles.list_both(context, record.name, item, summary, [record.name, other])

    def approve(self, item: inbox.Item, actor: Actor, pick: int | None = None) -> None:
        """Keeps both files, and takes the item off every device's list."""
        if pick is not None:
            raise UsageError("There are no sides to pick here. To keep one of the files, delete the other.")
        doubles.keep(self._records, self._ledger.personal, doubles.files_of(item), actor)
        name = ("settled", item.id)
        self._records.write(self._ledger.personal, name, merge.Content(), actor, note=Note(action="settle"))

    def reject(self, item: inbox.Item, actor: Actor) -> None:
        """Drops the question, and neither file."""
        self.approve(item, actor)

    def take_back(self, verdict: Verdict) -> None:
        """Asks again, if both files are still there."""
        space, item = self._ledger.personal, verdict.item
        files = (self._records.get(space, name) for name in doubles.files_of(item))
        if any(file is None or file.content.deleted for file in files):
            raise changed_since(item.summary)
        doubles.unkeep(self._records, verdict)
        ask_again(self._records, space, verdict)
        inbox.put(self._db, item)
