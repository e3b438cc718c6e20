"""The engine as a replica, for reconciling. Outside the daemon, `replica.complete` can drive it."""

import sqlite3
from collections.abc import Callable, Sequence

from syncd.log import arriving
from syncd.log import replica_store as reads
from syncd.log.replica import Replica
from syncd_protocol.event import Event, Parcel
from syncd_protocol.reconcile.access import judge
from syncd_protocol.reconcile.replica import Access, Credentials, Row, Stored


class EngineReplica:
    def __init__(self, replica: Replica, now_ms: Callable[[], int], speaker: bytes | None = None) -> None:
        """`speaker` is the paper key or token in whose name this device connects, if not its own."""
        self._replica, self._db, self._ledger = replica, replica.db, replica.ledger
        self._now_ms, self._speaker = now_ms, speaker

    async def access(self, space: bytes, who: Credentials) -> Access:
        """Judges whether the other end may sync this space."""
        return await judge(self, self._ledger.membership(space), who, self._now_ms())

    async def chain(self, space: bytes) -> Sequence[Event]:
        """Returns the events that prove our own membership."""
        ledger = self._ledger
        return ledger.membership(space).chain(self._speaker or ledger.device)

    async def tips(self, space: bytes) -> Sequence[Row]:
        """Returns each author's last events."""
        return reads.tips(self._db, space)

    async def erasures(self, space: bytes) -> Sequence[bytes]:
        """Returns the ids of the space's erasures."""
        return reads.erasures(self._db, space)

    async def missing(self, space: bytes, limit: int) -> Sequence[bytes]:
        """Returns the ids of some events whose payload we lack."""
        return reads.missing(self._db, space, limit)

    async def find(self, space: bytes, ids: Sequence[bytes]) -> Sequence[Row]:
        """Returns those of these events that we have."""
        return reads.find(self._db, space, ids)

    async def by_author(self, space: bytes, author: bytes, low: int, high: int) -> Sequence[Row]:
        """Returns one author's events between two sequence numbers, both included."""
        return reads.by_author(self._db, space, author, low, high)

    async def after(self, space: bytes, position: int, limit: int) -> Sequence[Row]:
        """Returns the events stored after this position, in order."""
        return reads.after(self._db, space, position, limit)

    async def parcels(self, space: bytes, ids: Sequence[bytes]) -> Sequence[Parcel]:
        """Returns these events with their payloads, ready to send."""
        return reads.parcels(self._db, space, ids)

    async def store(self, space: bytes, parcels: Sequence[Parcel]) -> Stored:
        """Takes in received events, or declines them all if the database cannot be written."""
        try:
            receipt = await arriving.receive(self._replica, space, parcels)
        except sqlite3.OperationalError as error:
            full = error.sqlite_errorname.startswith("SQLITE_FULL")
            return Stored(declined="its disk is full" if full else "its database cannot be written")
        refused = str(receipt.refused[0][1]) if receipt.refused else ""
        return Stored(len(receipt.stored) + len(receipt.filled), receipt.orphans, refused)
