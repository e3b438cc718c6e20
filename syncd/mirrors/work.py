"""What a batch decided, and carrying it out: one commit for its saves and one flush for its writes."""

from collections.abc import Collection

from syncd.disk.swap import Outcome
from syncd.errors import SyncdError
from syncd.mirrors import capture, deleted_here, holds, store, writer
from syncd.mirrors.holds import REJECTED, BlockedError, Reason
from syncd.mirrors.places import Place
from syncd.mirrors.queue import Queue
from syncd.mirrors.store import Base
from syncd.mirrors.visit import Context, Key, Visit
from syncd_protocol.errors import LimitError, ProtocolError

_MANY_FILES = 16


class Work:
    def __init__(self, context: Context, queue: Queue) -> None:
        self._context, self._queue = context, queue
        self._db, self.disk, self._now_ms = context.db, context.world.disk, context.world.now_ms()
        self.visits: dict[Key, Visit] = {}
        # The files that only the disk brought up, and that nothing was holding.
        self.only_hinted: set[Key] = set()
        # The files that wait for git. Nothing about them changes meanwhile.
        self.undecided: set[Key] = set()
        self.saves: list[Visit] = []
        self.writes: list[writer.Write] = []
        self.bases: list[Base] = []
        self.unflushed: list[str] = []
        self._stopped: dict[Key, BlockedError] = {}
        self._put_off: set[Key] = set()

    def stop(self, visit: Visit, why: BlockedError) -> None:
        """Records why a file cannot be synced, in place of its write."""
        self._stopped[visit.key] = why

    def put_off(self, keys: Collection[Key]) -> None:
        """Leaves these saves to the next batch. Any time that they have waited still counts there."""
        self._put_off.update(keys)
        self.saves = [visit for visit in self.saves if visit.key not in self._put_off]
        self._stopped.update(dict.fromkeys(keys, BlockedError(Reason.BEHIND)))

    def carry_out(self) -> None:
        """Carries out what was planned. The caller moves its cursor only afterwards."""
        if not self.visits:
            return
        # An event or a base must never outlive, through a power cut, the bytes that it describes.
        self.disk.flush(self.unflushed)
        if self.saves:
            self._capture_all()
        done = writer.carry_out(self._context, self.writes, self.stop) if self.writes else []
        rescuing = any(outcome is Outcome.STRANDED for _, outcome in done)
        # If a power cut took our note of a removal, the same file put back would be removed again.
        removing = any(write.data is None for write, _ in done)
        with self._db.transaction(durable=rescuing or removing):
            if self.writes:
                writer.conclude(self._context, done)
                deleted_here.note(self._context, _removed(done))
            for write, outcome in done:
                self._note_outcome(write, outcome)
            store.put_bases(self._db, self.bases)
            self._record_holds()

    def _capture_all(self) -> None:
        try:
            with self._db.transaction():
                store.put_bases(self._db, self._capture_together())
        except (SyncdError, ProtocolError):
            # Rare, so only now is each file worth a savepoint.
            with self._db.transaction():
                for visit in self.saves:
                    self._capture_alone(visit)

    def _capture_together(self) -> list[Base]:
        if len(self.saves) >= _MANY_FILES and all(visit.record is None for visit in self.saves):
            made = capture.capture_new(self._context, self.saves, self.stop)
            return [self._followed_up(visit, base) for visit, base in made.items()]
        return [base for visit in self.saves if (base := self._capture(visit))]

    def _capture_alone(self, visit: Visit) -> None:
        try:
            with self._db.attempt():
                store.put_bases(self._db, filter(None, [self._capture(visit)]))
        except (SyncdError, ProtocolError) as error:
            reason = Reason.LIMIT if isinstance(error, LimitError) else Reason.REFUSED
            self.stop(visit, BlockedError(reason, str(error).rstrip(".")))

    def _capture(self, visit: Visit) -> Base | None:
        try:
            return self._followed_up(visit, capture.capture(self._context, visit))
        except BlockedError as blocked:
            self.stop(visit, blocked)
            return None

    def _followed_up(self, visit: Visit, base: Base) -> Base:
        """A file that does not show all of its record comes up again."""
        if not base.stamp:
            self.stop(visit, BlockedError(Reason.BEHIND))
        return base

    def _note_outcome(self, write: writer.Write, outcome: Outcome) -> None:
        visit = write.visit
        if outcome is not Outcome.LANDED:
            # At once the first time; a file that keeps changing under us gets longer and longer pauses.
            self.stop(visit, BlockedError(Reason.BUSY if visit.hold else Reason.BEHIND))
        elif visit.verdict(Reason.CUT, visit.copy.digest) == REJECTED and visit.copy.data:
            original = store.Original(visit.shown, visit.copy.data, self._now_ms)
            store.keep_original(self._db, visit.place.root.name, visit.path, original)
        elif write.data is None:
            self._queue.records.update(dict.fromkeys(b[:2] for b in store.renamed(self._db, visit.place.id)))

    def _record_holds(self) -> None:
        changed: dict[Place, None] = {}
        for key, visit in self.visits.items():
            if key in self.undecided:
                if not visit.hold and key not in self.only_hinted:  # the cursor moves past its record
                    holds.put(
                        self._db, visit.place, visit.path, None, BlockedError(Reason.BEHIND), self._now_ms
                    )
                continue
            why = self._stopped.get(key)
            if visit.growing or (why and why.reason is Reason.BUSY):
                self._queue.wait(key, self._now_ms)
            elif key not in self._put_off:
                self._queue.done(key)
            if why is None:
                if visit.hold:
                    holds.lift(self._db, visit.hold)
                    changed.update({visit.place: None} if visit.hold.cause else {})
                continue
            if why.reason is Reason.BUSY and not why.cause and key in self.only_hinted:
                continue  # The log has nothing for it, so a rescan is all that a restart needs.
            if why.reason is Reason.BEHIND:
                self._queue.records[key] = None
            if why.reason in (Reason.UNREADABLE, Reason.UNWRITABLE):
                self._queue.retry_later(self._now_ms)
            if holds.put(self._db, visit.place, visit.path, visit.hold, why, self._now_ms):
                changed[visit.place] = None
        for place in changed:
            holds.announce(self._db, place)


def _removed(done: list[tuple[writer.Write, Outcome]]) -> list[tuple[Place, Base]]:
    """The files that these writes took away, each as it last was."""
    visits = (w.visit for w, outcome in done if outcome is Outcome.LANDED and not w.after.digest)
    return [(v.place, v.based_on(None, 0, terminated=True, arrived=False)) for v in visits if v.copy.digest]
