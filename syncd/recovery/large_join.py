"""Does a large join in steps, so that the daemon keeps answering.

One transaction adopts the new space and carries over all but the files, as `Carry` would. Each later step
commits with the note of how far the join has got, so a restart goes on from there:

1. The new space's records are derived from its log.
2. The files cross. The old space's rows are the list of those that have yet to, and each goes as it crosses.
3. The old log is deleted, and only then do the mirrors meet the new space.

No other worker runs meanwhile. A memory can be added, as during any long sync. Whatever else would act on
half of the state, such as a command or a peer's events, first lets the join finish.
"""

from itertools import islice
from typing import NamedTuple

from syncd.db import notices
from syncd.db.database import Database
from syncd.log import store as stored
from syncd.log.ledger.service import Ledger
from syncd.log.records import Records
from syncd.log.replica import Replica
from syncd.mirrors import united
from syncd.operations import Progress, no_progress
from syncd.packs import abandoned
from syncd.recovery.carry import BRINGING, Carry
from syncd.scheduler import Worker
from syncd.world import World
from syncd_protocol.payload import Name, encode_name

_STANDING = "join.standing"
_NOTICE = notices.Notice(
    notices.JOINING,
    "This device has not finished joining, so some memories and files are not shown yet.",
    "The daemon finishes it. If that is stopped, run `syncd up`.",
)
# A join of no more events than this, in both logs together, is one transaction.
_WHOLE_EVENTS = 256
_RECORDS_PER_STEP = 128
_DELETED_PER_STEP = 2000


class _Standing(NamedTuple):
    """Ids are in hex. `derived` is the last record that was, or None once all are."""

    old: str
    derived: str | None
    done: int
    records: int
    files: int


class LargeJoin(Worker):
    name = "join"

    def __init__(
        self, db: Database, ledger: Ledger, records: Records, replica: Replica, carry: Carry, world: World
    ) -> None:
        self._db, self._ledger, self._records, self._replica = db, ledger, records, replica
        self._carry, self._world = carry, world
        self._progress: Progress = no_progress
        self._doubt()
        db.on_rollback(self._doubt)

    def _doubt(self) -> None:
        self._may_be_unfinished = True

    def is_unfinished(self) -> bool:
        """Whether a join has steps left."""
        self._may_be_unfinished = self._may_be_unfinished and self._db.get(_STANDING) is not None
        return self._may_be_unfinished

    def carry_over(self, old: bytes, progress: Progress = no_progress) -> None:
        """Like `Carry.carry_over`, but leaves most of a large job to the steps."""
        db, ledger, space = self._db, self._ledger, self._ledger.personal
        united.save_choice(db)
        if not self._suits_steps(old):
            self._carry.carry_over(old, progress)
            return
        with db.transaction():
            names = stored.names(db, old)
            files = self._carry.crossing_files(names)
            others = [name for name in names if name[0] != "file"]
            snapshots = self._carry.snapshots(filter(None, (self._records.get(old, name) for name in others)))
            abandoned.note(db, ledger, old, self._world.now_ms())
            stored.drop_space(db, old, keep_records=True)
            stored.drop(db, old, set(names).difference(files))
            stored.add_to_digest(db, space, 0)  # or else the replica would derive all of it now
            self._derive_early([("device", ledger.device.hex()), *(snapshot.name for snapshot in snapshots)])
            self._replica.fold(but=space)
            self._replica.spaces_changed()
            self._carry.bring(snapshots, progress)
            db.put(_STANDING, _Standing(old.hex(), "", 0, ledger.log.count_records(space), len(files)))
            notices.post(db, *_NOTICE)
        self._may_be_unfinished, self._progress = True, progress

    def _suits_steps(self, old: bytes) -> bool:
        """The steps must be able to sign, however much later they run."""
        ledger, space = self._ledger, self._ledger.personal
        can_sign = ledger.may_write(space) and not ledger.roster(space).members[ledger.device].expires_ms
        is_large = ledger.log.count(old) + ledger.log.count(space) > _WHOLE_EVENTS
        return is_large and can_sign and ledger.has_keys(space) and not self._replica.refilling

    def _derive_early(self, names: list[Name]) -> None:
        """A write must build on the record that the space already has under its name."""
        ledger, space = self._ledger, self._ledger.personal
        ids = (ledger.record_id(space, encode_name(name)) for name in names)
        self._records.projector.derive_some(space, [one for one in ids if ledger.log.has_record(space, one)])

    def step(self) -> bool:
        """Does one step of the join, and returns whether there was one to do."""
        if not self.is_unfinished():
            return False
        standing = _Standing(*self._db.get(_STANDING))
        with self._db.transaction():
            if standing.derived is not None:
                self._db.put(_STANDING, self._derive(standing, bytes.fromhex(standing.derived)))
            elif carried := self._carry_files(standing):
                self._db.put(_STANDING, standing._replace(done=standing.done + carried))
            elif not self._ledger.log.drop_newest(bytes.fromhex(standing.old), _DELETED_PER_STEP):
                self._carry.leave(bytes.fromhex(standing.old))
                self._db.drop(_STANDING)
                notices.clear(self._db, _NOTICE.key)
                self._progress("Writing files", 0, 0)
                self._progress = no_progress
        return True

    def finish(self) -> None:
        """Does all the steps that are left."""
        while self.step():
            pass

    def _derive(self, standing: _Standing, after: bytes) -> _Standing:
        space = self._ledger.personal
        ids = list(islice(self._ledger.log.record_ids(space, after), _RECORDS_PER_STEP))
        if not ids:
            return standing._replace(derived=None, done=0)
        self._progress("Reading the log", min(standing.done, standing.records), standing.records)
        self._records.projector.derive_some(space, ids)
        return standing._replace(derived=ids[-1].hex(), done=standing.done + len(ids))

    def _carry_files(self, standing: _Standing) -> int:
        old = bytes.fromhex(standing.old)
        files = list(islice(self._records.under(old, ()), _RECORDS_PER_STEP))
        if files:
            self._progress(BRINGING, standing.done, standing.files)
            self._carry.bring_or_hold(files)
            stored.drop(self._db, old, [record.name for record in files])
        return len(files)
