"""Takes the events of opened packs into the log, parents first, whatever order the packs came in.

A store cannot shut out a removed device, so its readers do. From a pack whose writer is not a member they
take only grants, which are void but show who tried to join, and what a member has built on.
"""

import logging
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from syncd.log import arriving, replica_store
from syncd.log.replica import Replica
from syncd.packs.index import Entry
from syncd.packs.positions import as_bits
from syncd_protocol import limits
from syncd_protocol.errors import ProtocolError
from syncd_protocol.event import Parcel, Type
from syncd_protocol.log import wanted
from syncd_protocol.pack import Pack
from syncd_protocol.reconcile.replica import Payload

log = logging.getLogger(__name__)


@dataclass
class Arrival:
    entry: Entry
    pack: Pack
    """It keeps only the events and heads that are not stored yet."""
    is_from_member: bool = False


class Intake:
    def __init__(self, replica: Replica, space: bytes, give_way: Callable[[], Awaitable[None]]) -> None:
        self.waiting: dict[str, Arrival] = {}
        self._replica, self._space, self._give_way = replica, space, give_way

    async def take(self) -> list[str]:
        """Stores what can be, and notes it in the packs' entries. Returns the packs that are done with."""
        tried: set[bytes] = set()
        while True:
            stored: set[bytes] = set()
            for arrival in list(self.waiting.values()):
                arrival.is_from_member = arrival.is_from_member or self._is_from_member(arrival)
                stored |= self._strike_off(arrival, tried)
                await self._give_way()
            if not (ready := list(_parents_first(_offered(self.waiting.values(), stored), stored))):
                break
            for batch in batches(ready, limits.BATCH_BYTES, limits.BATCH_EVENTS):
                receipt = await arriving.receive(self._replica, self._space, batch)
                for _, error in receipt.refused[:1]:
                    log.warning("an event in a store was refused: %s", error)
                tried.update(parcel.event.id for parcel in batch)
                await self._give_way()
        done = [
            name for name, arrival in self.waiting.items() if not (arrival.pack.parcels or arrival.pack.heads)
        ]
        for name in done:
            del self.waiting[name]
        return done

    def _is_from_member(self, arrival: Arrival) -> bool:
        """A writer that has since expired counts: its packs may be read long after they were written."""
        membership, writer = self._replica.ledger.membership(self._space), arrival.entry.writer
        with suppress(ProtocolError):
            return bool(
                membership.roster.member(writer) or membership.vouch(arrival.pack.chain).member(writer)
            )
        return False

    def _strike_off(self, arrival: Arrival, tried: Collection[bytes]) -> set[bytes]:
        """Moves the events that the log has from the pack to its entry, and drops those that it refused.

        Returns the stored ones among the events and all that they need.
        """
        parcels = arrival.pack.parcels
        rows = {row.id: row for row in replica_store.find(self._replica.db, self._space, wanted(parcels))}
        held = [parcel for parcel in parcels if parcel.event.id in rows]
        late = [each for each in held if each.payload and rows[each.event.id].payload == Payload.MISSING]
        for batch in batches(late, limits.BATCH_BYTES, limits.BATCH_EVENTS):
            self._replica.receive(self._space, batch)
        arrival.entry.events |= as_bits([rows[event.id].position for event, _ in held])
        arrival.entry.bare |= as_bits(
            [rows[event.id].position for event, payload in held if event.payload_size and not payload]
        )
        left = [each for each in parcels if each.event.id not in rows and each.event.id not in tried]
        membership = self._replica.ledger.membership(self._space)
        heads = [head for head in arrival.pack.heads if head not in membership]
        arrival.pack = arrival.pack._replace(parcels=left, heads=heads)
        return set(rows)


def batches(parcels: Iterable[Parcel], most_bytes: int, most_events: int) -> Iterator[list[Parcel]]:
    """Groups events in order. A batch is over `most_bytes` only if it is a single event."""
    batch: list[Parcel] = []
    size = 0
    for parcel in parcels:
        if batch and (size + parcel.size > most_bytes or len(batch) == most_events):
            yield batch
            batch, size = [], 0
        batch.append(parcel)
        size += parcel.size
    if batch:
        yield batch


def _offered(arrivals: Iterable[Arrival], stored: Collection[bytes]) -> dict[bytes, Parcel]:
    """Picks the events to take, by id. Of two copies, the one with the payload wins."""
    offered: dict[bytes, Parcel] = {}
    spare: dict[bytes, Parcel] = {}
    needs: list[bytes] = []
    for arrival in arrivals:
        needs += arrival.pack.heads if arrival.is_from_member else ()
        for parcel in arrival.pack.parcels:
            pile = offered if arrival.is_from_member else spare
            if parcel.payload or parcel.event.id not in pile:
                pile[parcel.event.id] = parcel
    needs += wanted(list(offered.values())) if spare else ()
    while needs:
        if (needed := needs.pop()) in spare and needed not in offered:
            offered[needed] = spare[needed]
            needs += spare[needed].event.needs
    grants = {event_id: parcel for event_id, parcel in spare.items() if parcel.event.kind is Type.GRANT}
    return {event_id: parcel for event_id, parcel in (grants | offered).items() if event_id not in stored}


def _parents_first(parcels: Mapping[bytes, Parcel], stored: Collection[bytes]) -> Iterator[Parcel]:
    """Yields the events whose ancestors are all stored or among them."""
    placed = set(stored)
    blocked: dict[bytes, list[Parcel]] = {}
    for first in parcels.values():
        candidates = [first]
        while candidates:
            parcel = candidates.pop()
            if lacking := next((each for each in parcel.event.needs if each not in placed), None):
                blocked.setdefault(lacking, []).append(parcel)
            else:
                yield parcel
                placed.add(parcel.event.id)
                candidates += blocked.pop(parcel.event.id, ())
