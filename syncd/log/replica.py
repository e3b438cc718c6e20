"""This device's copy of its spaces: keeps the derived state in step with the ledger."""

from collections.abc import Callable, Sequence
from functools import partial

from syncd.db.database import Database
from syncd.log import names
from syncd.log import store as stored
from syncd.log.ledger.entry import Changes, Receipt
from syncd.log.ledger.service import Ledger
from syncd.log.records import Records
from syncd.operations import Progress, no_progress
from syncd_protocol.bodies import Role
from syncd_protocol.event import Parcel

_REFILLING = "refilling"


class Replica:
    def __init__(self, db: Database, ledger: Ledger, records: Records) -> None:
        self.db, self.ledger, self.records = db, ledger, records
        self.refilling: bool = db.get(_REFILLING, False)
        """The log has holes, after damage. Nothing is carried outwards until peers have filled them."""
        self.before_receiving: list[Callable[[], object]] = []
        self.on_events: list[Callable[[], object]] = []
        """Called after each commit that stored events. Those below are called inside the transaction."""
        self.on_fold: list[Callable[[Changes], object]] = []
        self.on_live_space: list[Callable[[bytes], object]] = []
        """Called for each live space, whenever the spaces or their members may have changed."""
        self.on_forget: list[Callable[[], object]] = []
        ledger.on_store.append(partial(db.after_commit, self._announce))

    def receive(self, space: bytes, parcels: Sequence[Parcel]) -> Receipt:
        """Stores a peer's events and the state that follows from them, in one commit."""
        for callback in self.before_receiving:
            callback()
        with self.db.transaction():
            receipt = self.ledger.receive(space, parcels)
            self.fold()
        return receipt

    def fold(self, progress: Progress = no_progress, *, but: bytes = b"") -> None:
        """Derives state from what the ledger has stored. A space that is not ours (yet) has none.

        `but` is a space whose every record the caller will derive.
        """
        with self.db.transaction():
            changes = self.ledger.take_changes()
            if changes.rosters:
                self.spaces_changed(progress)
            live = set(self.live_spaces()) - {but}
            changes.entries = [entry for entry in changes.entries if entry.space in live]
            changes.redo = {pair for pair in changes.redo if pair[0] in live}
            self.records.fold(changes)
            for follow in self.on_fold:
                follow(changes)

    def live_spaces(self) -> list[bytes]:
        """The personal space, and the teams that this device is still in."""
        ledger = self.ledger
        return [space for space in ledger.spaces() if space == ledger.personal or not ledger.is_out(space)]

    def spaces_changed(self, progress: Progress = no_progress) -> None:
        """Derives the state of spaces that have become ours, and drops that of teams that no longer are."""
        with self.db.transaction():
            names.remember_self(self.db, self.ledger.device, self.ledger.personal)
            derived, live = stored.spaces(self.db), self.live_spaces()
            for space in self.ledger.spaces():
                if space in derived and space not in live:
                    stored.drop_space(self.db, space)
            for space in live:
                if space not in derived:
                    stored.add_to_digest(self.db, space, 0)
                    self.records.projector.derive(space, progress)
                for greet in self.on_live_space:
                    greet(space)

    def forget_space(self, space: bytes) -> None:
        """Deletes a space's log and state from this device."""
        with self.db.transaction():
            stored.drop_space(self.db, space)
            self.ledger.drop(space)
            for callback in self.on_forget:
                callback()

    def start_refilling(self) -> None:
        """Marks the log as having holes, which holds back all outward work."""
        self.db.put(_REFILLING, True)
        self.refilling = True

    def stop_refilling(self) -> None:
        """Takes the log as whole again."""
        self.db.put(_REFILLING, False)
        self.refilling = False

    def standing(self, space: bytes) -> tuple[Role, bytes]:
        """This device's role in a space, and the person it belongs to there."""
        member = self.ledger.roster(space).members[self.ledger.device]
        return member.role, member.person

    def _announce(self) -> None:
        for callback in self.on_events:
            callback()
