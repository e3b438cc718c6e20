"""Keeps every root level with the log.

    hint or scan --> batch: look, plan --> capture --> event
    changed record --> batch: look, plan --> writer --> file

Each step does one bounded batch, arrivals first. Only hints are kept in memory: what the log has that
the disk lacks is always either beyond a stored cursor or among the stored holds.
"""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from syncd.actor import Actor
from syncd.db.database import Database
from syncd.disk.roots import Root, path_fault
from syncd.errors import SyncdError
from syncd.inbox import store as inbox
from syncd.inbox.resolvers import Verdict
from syncd.log.ledger.service import Ledger
from syncd.log.records import Record, Records
from syncd.mirrors import absence_store as absences
from syncd.mirrors import (
    batch,
    capture,
    content,
    deletions,
    erased,
    holds,
    linked,
    plan,
    reopening,
    scan,
    store,
    united,
    verdicts,
    writer,
)
from syncd.mirrors.large_saves import LargeSaves
from syncd.mirrors.places import Place, Places
from syncd.mirrors.queue import Queue
from syncd.mirrors.renames import unfinished
from syncd.mirrors.renames.service import Renames
from syncd.mirrors.visit import Context
from syncd.scheduler import Worker
from syncd.system import slow
from syncd.world import World
from syncd_protocol.merge import Content, Heads

_CURSOR = "mirrors.cursor"
_FILLING = "mirrors.filling"
_SCANNED_PER_STEP = 1000
_CATCH_UP_STEPS = 32


class Mirrors(Worker):
    name = "mirrors"

    def __init__(self, db: Database, records: Records, ledger: Ledger, world: World) -> None:
        self._db, self._records, self._ledger, self._world = db, records, ledger, world
        self._places = Places(db, world.disk)
        self._queue = Queue()
        self._deletions = deletions.Deletions()
        self._large_saves = LargeSaves()
        self.renames = Renames(db, records, ledger)
        self._checked: dict[Place, bool] = {}
        self._unjudged = slow.Waiting[int]()
        self._recovered = False
        self._rescanning = False
        # Told the paths that a batch wrote, since there may be no watcher to report them.
        self.on_written: list[Callable[[list[str]], None]] = []
        db.on_rollback(self._places.doubt)
        united.forget_joining(db)

    @property
    def context(self) -> Context:
        """The parts of the engine that work on a file takes."""
        return Context(self._db, self._records, self._world, self._places, self._ledger.personal)

    @property
    def _is_out(self) -> bool:
        """A device that has been removed leaves its files as they are."""
        space = self._ledger.personal
        return not space or self._ledger.is_out(space)

    def set_roots(self, owner: str, roots: Sequence[Root]) -> None:
        """Makes these the owner's roots. One that goes, or narrows, deletes nothing anywhere."""
        with self._db.transaction(durable=False):
            left = self._places.declare(owner, roots)
            for place in left or ():
                holds.lift_all(self._db, place)
                if (new := self._places.by_id.get(place.id)) and place.carries_on_as(new):
                    self._carry_on(place, new)
        if left is not None:
            self._checked = {}
            for place in self._places:
                # A root that goes may leave files to one around it.
                if left or place.state == "resting":
                    scan.hint(self.context, self._queue, place, "")

    def _carry_on(self, old: Place, new: Place) -> None:
        """A file that both take was watched throughout, so its absence is still a deletion."""
        bases = [*store.present(self._db, old.id), *store.missing(self._db, old.id)]
        watched = [base for base in bases if old.root.takes(base.local) and new.root.takes(base.local)]
        self._wake(new)
        store.put_bases(self._db, (b if b.presence else b._replace(signature="", stamp=0) for b in watched))
        if any(base.presence > 0 for base in watched):
            self._deletions.judge_later(new.id, self._world.now_ms())

    def roots(self, owner: str) -> list[Root]:
        """Returns the roots that one part has declared."""
        return [place.root for place in self._places if place.owner == owner]

    def rescan(self) -> None:
        """Has the next step look at every file again."""
        self._rescanning = True

    def notice(self, paths: Iterable[str]) -> None:
        """Queues the files at these changed paths."""
        for path in paths:
            for place, local in self._places.touched(path):
                scan.hint(self.context, self._queue, place, local)

    def watches(self) -> Mapping[str, bool]:
        """Returns the folders to watch, each with whether to watch below it."""
        return self._places.watches()

    def due_ms(self) -> int | None:
        """Returns when a wait, a retry or a deletion falls due, if any will."""
        if self._is_out:
            return None
        times = [self._queue.due_ms(), *self._deletions.due.values()]
        return min((time for time in times if time is not None), default=None)

    def is_unsure(self) -> bool:
        """Whether a step at `due_ms`, a moment from now, may find a deletion or a finished save."""
        unsure = bool(self._deletions.due) or self._queue.is_unsure(self._world.now_ms())
        return unsure and self.due_ms() is not None

    def has_caught_up(self) -> bool:
        """Whether every root has been offered every file in the log."""
        behind = self._records.changed_since(self._db.get(_CURSOR, 0), 1, ("file",))
        return not (behind or self._is_filling())

    def held(self) -> int:
        """How many local changes wait for a person. Arriving scripts are not local changes."""
        return sum(item.type != "script" for item in inbox.items(self._db, holds.HANDLER))

    def waiting_for_git(self) -> int:
        """How many files are neither read nor written until git says whether it tracks them."""
        return len({key for key, _ in self._queue.asking.items})

    def step(self) -> bool:
        """Syncs one batch of files, and returns whether there is more to do."""
        if self._is_out:
            return False
        try:
            return self._step(self.context)
        except BaseException:
            # The batch's hints are lost, and its writes may be half done.
            self._recovered, self._rescanning = False, True
            raise

    def _step(self, context: Context) -> bool:
        self._places.verify()
        if not self._recovered:
            writer.recover(context)
            self._recovered = True
        if self._large_saves.capture_waiting(context, self._queue) or self.renames.step(context, self._queue):
            return True
        self._checked = {}
        self._queue.wake(self._world.now_ms())
        files = batch.Batch(context, self._queue, self._deletions)
        with self._db.many_reads():
            cursors = self._offer(files, _CURSOR) or self._offer(files, _FILLING)
            self._take_queued(files)
        is_scanning = self._rescanning or bool(self._queue.folders)
        if self.renames.before_saving(context, files.work, is_scanning=is_scanning):
            self._scan(context)
        if self._deletions.due:
            self.renames.note_missing()
        self._large_saves.put_off_one(files.work)
        files.work.carry_out()
        for listener in self.on_written if files.work.writes else ():
            listener([write.visit.shown for write in files.work.writes])
        if cursors:
            with self._db.transaction(durable=False):
                self._db.put(*cursors)
        if cursors or not files.is_empty:
            return True
        self._scan(context)
        if self._queue.is_busy or self._judge_deletions(context):
            return True
        if not (self._deletions.due or self._unjudged.items or self._queue.asking.items):
            self.renames.note_idle(context)
            united.forget_choice(self._db)
        return self._is_filling()

    def _is_filling(self) -> bool:
        return any(place.state == "filling" for place in self._places)

    def _offer(self, files: batch.Batch, cursor: str) -> tuple[str, int] | None:
        """Gives the batch the records beyond a cursor. Returns where that is to move, if anywhere."""
        if cursor == _FILLING and not self._is_filling():
            return None
        stamp, filling = self._db.get(cursor, 0), cursor == _FILLING
        changed = self._records.changed_since(stamp, batch.FILES, ("file",))
        for record in changed:
            if files.is_full:
                break
            for place in self._places_for(record):
                if self._is_awake(place) and (place.state == "filling") == filling:
                    files.add_record(place, record.name[2], record)
            stamp = record.stamp
        if filling and not changed:
            with self._db.transaction(durable=False):
                for place in self._places:
                    if place.state == "filling":
                        self._set_state(place, "live")
        return (cursor, stamp) if changed else None

    def _places_for(self, record: Record) -> list[Place]:
        if len(record.name) != 3 or record.space != self._ledger.personal or path_fault(record.name[2]):
            return []
        return [place for place in self._places.named(record.name[1]) if place.root.takes(record.name[2])]

    def _take_queued(self, files: batch.Batch) -> None:
        queue = self._queue
        if queue.retried and files.is_empty and not queue.records:
            held = store.holds_after(self._db, queue.retried, batch.FILES)
            queue.retried = held[-1][:2] if held else None
            queue.records.update(dict.fromkeys(one[:2] for one in held))
        for keys, add in ((queue.records, files.add_record), (queue.files, files.add_file)):
            for key in list(islice(keys, batch.FILES)):
                if files.is_full:
                    return
                del keys[key]
                place = self._places.by_id.get(key[0])
                if place and self._is_awake(place):
                    add(place, key[1])
                else:
                    queue.done(key)

    def _begin_rescan(self, context: Context) -> None:
        now_ms = self._world.now_ms()
        with self._db.transaction(durable=False):
            absences.expire(self._db, now_ms)
            store.expire(self._db, now_ms - plan.STALE_WINDOW_MS, now_ms - erased.KEPT_MS)
        for place in self._places:
            scan.hint(context, self._queue, place, "")
        unjudged = store.roots_with_missing(self._db, but=store.Presence.HELD)
        unjudged += [place.id for place in self._places if linked.keeps_files(self._db, place)]
        for root in unjudged:
            if root not in self._deletions.due:
                self._deletions.judge_later(root, now_ms)
        self._queue.retried, self._rescanning = (0, ""), False

    def _scan(self, context: Context) -> None:
        if self._rescanning:
            self._begin_rescan(context)
        queue, seen = self._queue, 0
        if not queue.folders:
            return
        with self._db.transaction(durable=False):
            while queue.folders and seen < _SCANNED_PER_STEP and len(queue.files) < 8 * batch.FILES:
                root, folder = key = next(iter(queue.folders))
                deep, place = queue.folders.pop(key), self._places.by_id.get(root)
                if place and self._is_awake(place):
                    seen += scan.scan(context, queue, place, folder, deep=deep)

    def _judge_deletions(self, context: Context) -> bool:
        """Runs only when nothing else is queued, so that the other half of each rename has been seen."""
        self._deletions.due |= dict.fromkeys(
            self._unjudged.take_ready().keys() - self._deletions.due.keys(), 0
        )
        ripe = self._deletions.ripe(self._world.now_ms())
        for root in ripe:
            del self._deletions.due[root]
            place = self._places.by_id.get(root)
            if place and self._is_awake(place):
                # A device that may not write keeps its files missing, and a rescan asks again.
                with (
                    contextlib.suppress(SyncdError, OSError),
                    self._db.transaction(),
                    self._unjudged.attempt(root),
                ):
                    self._require_answers(root)
                    verdicts.requeue_returned(context, self._queue, place)
                    self.renames.sign(context, place)
                    self._deletions.judge(context, place)
                    verdicts.resume(context, self._queue, place)
        return bool(ripe)

    def _require_answers(self, root: int) -> None:
        """Raises `Pending` while one of the root's files waits for git."""
        for ((asker, _), _), answer in self._queue.asking.items.items():
            if asker == root:
                raise slow.Pending(answer)

    def _is_awake(self, place: Place) -> bool:
        """Checks, once a step, that the root's anchor is there and its folder is this device's."""
        if place not in self._checked:
            moved, taken = self._places.relocate(place), False
            try:
                awake = self._places.is_anchored(place)
                taken = awake and self._places.is_taken(place)
            except OSError:
                awake = place.awake
            self._checked[place] = awake = awake and not taken
            if moved or taken or awake != place.awake:
                with self._db.transaction(durable=False):
                    if awake:
                        self._wake(place)
                    else:
                        self._rest(place, taken)
        return self._checked[place]

    def _wake(self, place: Place) -> None:
        """Whatever happened to the folder meanwhile, none of it was a deletion."""
        holds.lift_all(self._db, place)
        store.unconfirm(self._db, place.id)
        self._set_state(place, "filling")
        self._db.put(_FILLING, 0)
        self._db.put(capture.woken_key(place), self._world.now_ms())
        scan.hint(self.context, self._queue, place, "")

    def _rest(self, place: Place, taken: bool) -> None:
        if place.awake:
            holds.lift_all(self._db, place)
            self._set_state(place, "resting")
        if taken:
            message = (
                f"{place.root.folder} belongs to another syncd on this machine, so this one leaves it alone."
            )
            holds.warn(self._db, place, "taken", (message, "Stop the other one, then run `syncd sync`."))

    def _set_state(self, place: Place, state: store.State) -> None:
        store.set_state(self._db, place.id, state)
        place.state = state

    def look_again(self, items: Sequence[inbox.Item]) -> None:
        """Brings these items up to date with the disk, which the watcher may not have reported yet."""
        emptied = [place for item in items if (place := verdicts.requeue(self.context, self._queue, item))]
        self._catch_up()
        # What has gone since joins the files that are held, so it needs no moment to come back.
        due = self._deletions.due
        due.update({place.id: self._world.now_ms() for place in emptied if place.id in due})
        self._catch_up()
        for item in items:
            self._require_answers(int(item.subject.partition(":")[0]))

    def out_of_reach(self, names: Iterable[Sequence[str]]) -> dict[Sequence[str], str]:
        """Writes these records' files now. For each that cannot be written, says why."""
        wanted = list(names)
        self._catch_up()
        found = ((name, verdicts.obstacle(self.context, self._queue, name[1], name[2])) for name in wanted)
        return {name: why for name, why in found if why}

    def _catch_up(self) -> None:
        """Does the work that is queued, but not so much of it that the caller is kept waiting."""
        for _ in range(_CATCH_UP_STEPS):
            if not self.step():
                return

    def approve(self, item: inbox.Item, actor: Actor, pick: int | None = None) -> None:
        """Lets a held file through. Only a person may."""
        actor.require_person("let a held file through")
        verdict = united.picked(pick) if item.type == united.HANDLER else holds.APPROVED
        verdicts.decide(self.context, self._queue, item, verdict)

    def reject(self, item: inbox.Item, actor: Actor) -> None:
        """Refuses a held file's change."""
        verdict = "local" if item.type == united.HANDLER else holds.REJECTED
        verdicts.decide(self.context, self._queue, item, verdict)

    def note(self, item: inbox.Item) -> dict[str, Any]:
        """Returns what is needed to take back a verdict on this item, if it is about held files."""
        return reopening.note(self.context, item) if item.handler == holds.HANDLER else {}

    def take_back(self, verdict: Verdict) -> None:
        """Puts a held file, or held deletions, back as they were before a verdict."""
        place = reopening.take_back(self.context, self._queue, verdict)
        self._deletions.due[place.id] = self._world.now_ms()

    def erased(self, record: Record, texts: Iterable[str | bytes]) -> None:
        """Drops every kept copy of the file's text, and watches for these texts coming back."""
        if len(record.name) != 3 or record.name[0] != "file":
            return
        _, name, path = record.name
        salt, now_ms = self._world.random(erased.SALT_BYTES), self._world.now_ms()
        with self._db.transaction():
            store.purge(self._db, name, path)
            store.add_erased(
                self._db, name, path, ((salt, *mark, now_ms) for mark in erased.marks(texts, salt))
            )
            for place in self._places.named(name):
                # A waiting script's item quotes it, and a waiting cut was screened before the erasure.
                # The record's change brings the file up again.
                held = store.hold(self._db, place.id, path)
                if held and held.reason in (holds.Reason.SCRIPT, holds.Reason.CUT, holds.Reason.DRIFT):
                    holds.lift(self._db, held)

    def device_removed(self, device: bytes) -> None:
        """Lists any file that the device was renaming."""
        unfinished.list_last_renames(self.context, device)

    def ask_before_reviving(self, record: Record) -> bool:
        """A joiner's copy of a deleted file waits for a person. False if there is no such copy here."""
        _, name, path = record.name
        bases = (store.base(self._db, place.id, path) for place in self._places.named(name))
        if has_copy := any(base and base.digest for base in bases):
            self._db.put(*capture.revival_mark(record))
        return has_copy

    def has_instructions(self, name: Sequence[str], shown: Content) -> bool:
        """Whether this content is in an instruction file here, which will then meet its record by itself."""
        places = self._places.named(name[1]) if len(name) == 3 and name[0] == "file" else []
        bases = (
            store.base(self._db, p.id, name[2])
            for p in places
            if p.awake and p.root.holds == "instructions" and p.root.takes(name[2])
        )
        digest = content.digest(shown, stubs=False)
        return any(base and base.digest == digest and base.presence <= 0 for base in bases)

    def move_bases(self, moves: Iterable[tuple[Record, Heads]]) -> None:
        """Bases the files that show each record on an equal version in another space."""
        for old, heads in moves:
            for place in self._places.named(old.name[1]) if len(old.name) == 3 else ():
                store.move_base(self._db, place.id, old.name[2], b"".join(old.version.heads), b"".join(heads))

    def forget_bases(self, but: bytes = b"") -> None:
        """After a change of space: a file meets its record as for the first time, unless based in `but`."""
        with self._db.transaction():
            store.forget_bases(self._db, but)
            self._db.put(_CURSOR, 0)
            for place in self._places:
                holds.lift_all(self._db, place)
        self.rescan()

    def close(self) -> None:
        """Releases the claims on the mirrored folders."""
        self._world.disk.release()
