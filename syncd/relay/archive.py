"""All the logs of a relay: who may have one, and what may be added to it.

- Events pass the same checks as on a device, while the space is locked against every other writer.
- A space that is not held is taken only with the token, and only from a member.
- A batch that does not fit is declined whole. Nothing is ever evicted.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from syncd.relay import intake
from syncd.relay.metrics import Metrics
from syncd.relay.policy import Policy
from syncd.relay.signals import Changed
from syncd.relay.storage import events, spaces
from syncd.relay.storage.database import Database, DiskFullError, Reader, Transaction
from syncd.relay.storage.spaces import Space
from syncd_protocol import log
from syncd_protocol.event import Parcel
from syncd_protocol.membership import Membership
from syncd_protocol.reconcile.replica import Stored

DELETED = "the relay's operator has deleted this space"
_CACHED_SPACES = 4096


class Members(NamedTuple):
    """A space's membership, as of the event at `position`."""

    position: int
    membership: Membership


class Archive:
    def __init__(self, db: Database, policy: Policy, now_ms: Callable[[], int]) -> None:
        self.db, self.policy, self.now_ms = db, policy, now_ms
        self.metrics = Metrics()
        self._members: dict[int, Members] = {}

    def forget(self) -> None:
        """The database may no longer be the one that was read: it could have been restored."""
        self._members.clear()

    async def members(self, db: Reader, space: Space) -> Members:
        """At least as new as `space`. Reads only what another process has added since last time."""
        known = self._members.get(space.number) or Members(0, Membership(space.id))
        if known.position < space.roster_at:
            membership = known.membership.copy()
            for event in await events.membership(db, space.number, known.position, space.roster_at):
                membership.add(event)
            known = Members(space.roster_at, membership)
        self._remember(space.number, known)
        return known

    async def store(
        self, space: bytes, number: int, parcels: Sequence[Parcel], may_write: Callable[[Members], bool]
    ) -> Stored:
        """`may_write` judges the sender under the lock, since another process may just have removed it."""
        try:
            async with self.db.transaction() as tx:
                found = await spaces.find(tx, space, self.db.row_lock)
                if found is None or found.number != number:
                    return self._decline("deleted", DELETED)
                before = await self.members(tx, found)
                if not may_write(before):
                    return self._decline("removed", "this device is no longer a member")
                held = await events.held(tx, number, log.wanted(parcels))
                known = {event_id: row.event for event_id, row in held.items()}
                admission = log.admit(parcels, known, before.membership)
                change = intake.plan(found, admission, held)
                if change.growth > max(self.policy.room(urgent=change.urgent) - found.bytes, 0):
                    return self._decline("space_full", self._full())
                if change:
                    await self._write(tx, found, change)
        except DiskFullError:
            return self._decline("disk_full", "the relay's disk is full; tell its operator")
        self._remember(number, Members(change.roster_at, admission.membership))
        self.metrics.totals.update(
            events_stored_total=len(change.added), payloads_erased_total=len(change.emptied)
        )
        self.metrics.refusals["event"] += len(admission.refused)
        refused = str(admission.refused[0][1]) if admission.refused else ""
        return Stored(len(change.added) + len(change.filled), admission.orphans, refused)

    async def _write(self, tx: Transaction, space: Space, change: intake.Intake) -> None:
        await events.write(tx, space.number, change, self.now_ms())
        await tx.announce(Changed(space.id, membership=change.roster_at != space.roster_at))

    def _full(self) -> str:
        return (
            f"this space has reached the relay's limit of {self.policy.space_bytes:,} bytes; "
            "its operator can raise --max-space"
        )

    def _decline(self, reason: str, text: str) -> Stored:
        self.metrics.refusals[reason] += 1
        return Stored(declined=text)

    def _remember(self, number: int, members: Members) -> None:
        older = self._members.pop(number, members)
        self._members[number] = members if members.position >= older.position else older
        if len(self._members) > _CACHED_SPACES:
            del self._members[next(iter(self._members))]
