"""Looking at a batch of files and planning what each needs. `Work` then carries it out.

Whatever goes wrong with one file stops that file alone.
"""

from typing import NoReturn

from syncd.disk import block
from syncd.disk.interface import Stat
from syncd.log.records import Record
from syncd.mirrors import capture, content, copies, cuts, holds, linked, plan, scan, scripts, store, writer
from syncd.mirrors.deletions import Deletions, missing_mark
from syncd.mirrors.holds import REJECTED, BlockedError, Reason
from syncd.mirrors.places import Place
from syncd.mirrors.plan import ABSENT, Action
from syncd.mirrors.queue import PATIENCE_MS, Queue
from syncd.mirrors.readings import as_read
from syncd.mirrors.store import Base, Presence
from syncd.mirrors.survey import Survey
from syncd.mirrors.visit import Context, Visit
from syncd.mirrors.work import Work
from syncd.system.names import fold
from syncd.system.slow import Pending
from syncd_protocol import limits

FILES = 256
_BYTES = 1 * limits.MIB


class Batch:
    def __init__(self, context: Context, queue: Queue, deletions: Deletions) -> None:
        self._context = context
        self._db, self._disk, self._now_ms = context.db, context.world.disk, context.world.now_ms()
        self._queue, self._deletions = queue, deletions
        self.work = Work(context, queue)
        self._survey = Survey(context)
        self._taken: dict[str, str] = {}
        self._has_folder: dict[Place, bool] = {}
        self._bytes = 0

    @property
    def is_empty(self) -> bool:
        """Whether no file has been looked at yet."""
        return not self.work.visits

    @property
    def is_full(self) -> bool:
        """Whether the batch holds as many files or bytes as one step should."""
        return len(self.work.visits) >= FILES or self._bytes >= _BYTES

    def add_file(self, place: Place, local: str) -> None:
        """Looks at a path on disk that may have changed."""
        path, base = self._survey.identify(place, local)
        self._add(place, path, local, base, None, hinted=True)

    def add_record(self, place: Place, path: str, record: Record | None = None) -> None:
        """Compares a file with its record, which the caller may have at hand."""
        base = store.base(self._db, place.id, path)
        if not (record and base and base.stamp == record.stamp):
            self._add(place, path, base.local if base and base.digest else "", base, record, hinted=False)

    def _add(
        self, place: Place, path: str, local: str, base: Base | None, record: Record | None, *, hinted: bool
    ) -> None:
        if (place.id, path) in self.work.visits:
            return
        visit = Visit(place, path, local, base, store.hold(self._db, place.id, path), record)
        self.work.visits[visit.key] = visit
        if hinted and visit.hold is None:
            self.work.only_hinted.add(visit.key)
        try:
            self._look(visit)
        except Pending as pending:
            self._queue.asking.items[(place.id, local if hinted else path), hinted] = pending.answer
            self.work.undecided.add(visit.key)
        except BlockedError as blocked:
            self.work.stop(visit, blocked)
        except block.BrokenBlockError as broken:
            self.work.stop(visit, BlockedError(Reason.MARKERS, str(broken).partition(". ")[0].lower()))
        except OSError as error:
            self.work.stop(visit, holds.blocked_by(error, Reason.UNREADABLE))

    def _look(self, visit: Visit) -> None:
        place, base = visit.place, visit.base
        if not visit.local:
            visit.local, visit.housed = self._survey.home_for(place, visit.path), True
        found = self._survey.locate(place, visit.local)
        if found is None:
            copies.note_alias(self._context, visit)
            self._forget(visit)
            return
        visit.real, stat = found
        if stat and base and base.presence == Presence.UNSEEN:
            self._forget(visit)
            base = None
        unchanged = (
            visit.key in self.work.only_hinted and base is not None and base.presence == Presence.PRESENT
        )
        if unchanged and base and stat and stat.signature and stat.signature == base.signature:
            return
        if stat is not None:
            self._read(visit)
        if unchanged and base and visit.copy.digest == base.digest:
            if visit.signature and base.digest:
                self.work.bases.append(base._replace(signature=visit.signature))
            return
        if visit.copy.text and block.is_generated(visit.copy.text.lines):
            self._forget(visit)
            return
        record = visit.record or self._context.records.get(self._context.space, place.record_name(visit.path))
        # A record none of whose events has effect takes its file away, unless they are merely pending.
        visit.record = record if record and (record.version.heads or (base and not record.pending)) else None
        if record and not visit.record and base and base.digest == visit.copy.digest:
            return  # Its events may just have been erased. Signing it as a new file would bring them back.
        if record and not visit.record and base and base.digest and not visit.copy.digest and stat is None:
            self._miss(visit, base, stat)  # Forgetting it would bring it back along with those events.
            return
        self._decide(visit, stat)

    def _read(self, visit: Visit) -> None:
        reading = self._disk.read(visit.real, limits.FILE_BYTES)
        if reading is None:
            return
        if reading.busy and self._queue.waited_ms(visit.key, self._now_ms) < PATIENCE_MS:
            raise BlockedError(Reason.BUSY)
        self._bytes += len(reading.data)
        visit.growing, visit.signature = reading.busy, "" if reading.busy else reading.stat.signature
        visit.copy = as_read(self._context, visit, reading)
        if len(visit.copy.content.lines) > limits.FILE_LINES:
            raise holds.too_large()

    def _forget(self, visit: Visit) -> None:
        """The file is not this root's to mirror, so its going away later is no deletion."""
        if visit.base:
            with self._db.transaction(durable=False):
                store.drop_base(self._db, *visit.key)
            if visit.base.presence > 0:
                self._deletions.judge_later(visit.place.id, self._now_ms)
            visit.base = None

    def _decide(self, visit: Visit, stat: Stat | None) -> None:
        base, copy, record = visit.base, visit.copy, visit.record
        known = base.digest if base else None
        if base and base.presence == Presence.UNCONFIRMED and not copy.digest:
            known = ABSENT
        if not known and not copy.digest and copies.is_left_out(self._context, visit):
            return
        desired = visit.desired
        action = plan.plan(known, copy.digest, desired, writable=not visit.place.root.capture_only)
        if action is Action.AGREE and known and stat is None and record and not record.erased:
            action = Action.MISS  # The log has lost it too, but here it may have been renamed.
        if action is Action.NOTHING and not (base and base.presence):
            return
        if copy.digest or desired:
            self._check_git(visit)
        if base and base.presence > 0 and action is not Action.MISS:
            self._deletions.judge_later(visit.place.id, self._now_ms)
        if (
            record
            and action in (Action.MEET, Action.CAPTURE, Action.MISS)
            and self._is_behind(visit, record, stat)
        ):
            action = Action.WRITE
        if action is Action.AGREE and record:
            self._agree(visit, record)
        elif action is Action.WRITE and record:
            self._write(visit, record, absent=not desired)
        elif action is Action.MISS and base:
            self._miss(visit, base, stat)
        elif action is not Action.NOTHING:
            self._save(visit, stat)
        elif base and copy.digest:
            self.work.bases.append(base._replace(presence=Presence.PRESENT))
        else:
            self._forget(visit)

    def _check_git(self, visit: Visit) -> None:
        try:
            self._survey.check_git(visit.place, visit.local, visit.real, exists=visit.copy.data is not None)
        except BlockedError as blocked:
            if blocked.reason is Reason.GIT:
                self._forget(visit)
            elif self._queue.waited_ms(visit.key, self._now_ms) < PATIENCE_MS:
                raise BlockedError(Reason.BUSY) from None
            raise

    def _is_behind(self, visit: Visit, record: Record, stat: Stat | None) -> bool:
        """Whether the file can be overwritten although it differs from its base."""
        if visit.place.root.capture_only:
            return False
        if visit.verdict(Reason.CUT, visit.copy.digest) == REJECTED:
            return True
        # With a base, only a power cut can have lost our note of a write.
        if visit.base and (
            visit.base.stamp == record.stamp or not stat or not self._disk.predates_boot(stat)
        ):
            return False
        return bool(visit.copy.digest) and capture.is_past_version(self._context, visit, record)

    def _agree(self, visit: Visit, record: Record) -> None:
        base, terminated = visit.base, content.is_terminated(record.content)
        arrived = bool(base and base.arrived and base.digest == visit.copy.digest)
        agreed = visit.based_on(record.version, record.stamp, terminated=terminated, arrived=arrived)
        if base and base.digest == agreed.digest:
            agreed = agreed._replace(follows=base.follows)
        elif agreed.digest or base:
            self.work.unflushed += visit.lineage
        if base and base.digest and base.local != base.path and self._can_take_name(visit):
            # It moves to its own name by going, and arriving anew.
            self._take_away(visit, record)
        elif agreed != base:
            self.work.bases.append(agreed)

    def _take_away(self, visit: Visit, record: Record) -> None:
        """Removes this disk's copy. The next batch meets the record as a new arrival."""
        write = writer.prepare(self._context, visit, record, absent=True)
        self.work.writes.append(write._replace(after=write.after._replace(stamp=0)))
        self.work.stop(visit, BlockedError(Reason.BEHIND))

    def _is_linked(self, visit: Visit) -> bool:
        return linked.link_to(self._disk, visit.place, visit.local) is not None

    def _can_take_name(self, visit: Visit) -> bool:
        """A clash only adds to a name, so a shorter home is a better one."""
        home = self._survey.home_for(visit.place, visit.path)
        is_free = len(home) < len(visit.local) and not self._disk.stat(visit.place.root.local(home))
        return is_free and not self._is_linked(visit)

    def _write(self, visit: Visit, record: Record, *, absent: bool) -> None:
        self._require_folder(visit.place)
        visit.makes_root = not self._has_folder[visit.place]
        if absent and visit.copy.digest:
            scripts.check_deletion(self._context, visit, record)
        if absent and visit.copy.digest and self._is_linked(visit):
            self._keep(visit, record)
        is_new = visit.copy.data is None and not visit.housed
        if is_new and self._survey.home_for(visit.place, visit.path) != visit.local:
            self._forget(visit)
            raise BlockedError(Reason.BEHIND)
        try:
            write = writer.prepare(self._context, visit, record, absent=absent)
        except holds.HeldError:
            if not capture.holds_erased_text(self._context, visit, record) or self._is_linked(visit):
                raise
            # A masked script is another program, so it waits. The erased text must not wait with it.
            self._take_away(visit, record)
            return
        self._take(visit.real)
        self._bytes += len(write.data or b"")
        self.work.writes.append(write)

    def _keep(self, visit: Visit, record: Record) -> NoReturn:
        """Leaves a deleted file that is behind a link. The link may go once the root is quiet."""
        if visit.base is None or visit.base.presence != Presence.PRESENT:
            known = visit.base or visit.based_on(record.version, 0, terminated=True, arrived=False)
            self.work.bases.append(known._replace(presence=Presence.PRESENT))
        if visit.hold is None or visit.hold.reason != Reason.KEPT:
            self._deletions.judge_later(visit.place.id, self._now_ms)
        raise linked.kept(self._disk, visit)

    def _require_folder(self, place: Place) -> None:
        """A folder that had files and has vanished may be an unplugged disk, so it is not made again."""
        if place in self._has_folder:
            return
        if not (is_there := self._disk.stat(place.real) is not None):
            had = (base.presence == Presence.PRESENT for base in store.present(self._db, place.id))
            if any(had) or place.id in store.roots_with_missing(self._db):
                raise BlockedError(Reason.NO_FOLDER)
        self._has_folder[place] = is_there

    def _take(self, real: str) -> None:
        """Paths that some disk would take for one, or whose folders it would, go in separate batches."""
        if fold(real) in self._taken:
            raise BlockedError(Reason.BEHIND)
        new = {}
        while real and fold(real) not in self._taken:
            new[fold(real)] = real
            real = real.rpartition("/")[0]
        if real and self._taken[fold(real)] != real:
            raise BlockedError(Reason.BEHIND)
        self._taken.update(new)

    def _miss(self, visit: Visit, base: Base, stat: Stat | None) -> None:
        if stat is not None and visit.record and base.presence <= 0:
            self._check_emptied(visit, stat)
            cuts.check_cut(visit, visit.record.content)
        if stat is None and base.presence <= 0 and visit.key not in self.work.only_hinted:
            # The watcher has not told of this, so it may have missed the file's new name as well.
            scan.hint(self._context, self._queue, visit.place, "")
        mark = missing_mark(self._disk.stat(visit.shown))
        if base.presence <= 0 or base.signature != mark:
            self.work.bases.append(
                base._replace(presence=max(base.presence, Presence.MISSING), signature=mark)
            )
        elif not (visit.record and not visit.record.row.plain and base.presence == Presence.MISSING):
            return
        self._deletions.judge_later(visit.place.id, self._now_ms)

    def _save(self, visit: Visit, stat: Stat | None) -> None:
        if stat is not None:
            self._check_emptied(visit, stat)
            visit.modified_ms = stat.modified_ns // 1_000_000
        self.work.saves.append(visit)
        self.work.unflushed += visit.lineage

    def _check_emptied(self, visit: Visit, stat: Stat) -> None:
        if (visit.copy.data or b"").strip(b"\0"):
            return
        if visit.base and visit.base.digest and self._disk.predates_boot(stat):
            cuts.hold_cut(visit, f"{visit.shown} was found empty after the machine restarted")
        hold = visit.hold
        has_waited = hold and hold.digest == visit.copy.digest and (hold.verdict or hold.reason == Reason.CUT)
        if not has_waited and self._queue.waited_ms(visit.key, self._now_ms) < plan.GRACE_MS:
            raise BlockedError(Reason.BUSY)
