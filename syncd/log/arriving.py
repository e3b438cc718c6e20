"""Opens and merges a peer's large events in a thread, before the transaction that stores them."""

from collections.abc import Sequence
from functools import partial

from syncd.db.database import Database
from syncd.log import store as stored
from syncd.log.ledger.entry import Receipt
from syncd.log.prepared import LARGE_BYTES, Made, Merge, Prepared
from syncd.log.records import Records
from syncd.log.replica import Replica
from syncd.system import slow
from syncd_protocol import merge
from syncd_protocol.event import Parcel, Type


async def receive(replica: Replica, space: bytes, parcels: Sequence[Parcel]) -> Receipt:
    """Does what `Replica.receive` does. It waits only in the daemon, and only for a large record."""

    def store(prepared: Prepared | None) -> Receipt:
        with replica.records.using(prepared):
            return replica.receive(space, parcels)

    if (computer := slow.this_thread.computer) and (large := _large_among(replica.db, parcels)):
        return await computer.compute(partial(replica.records.apart, partial(_prepare, space, large)), store)
    return replica.receive(space, parcels)


def _large_among(db: Database, parcels: Sequence[Parcel]) -> list[Parcel]:
    """Returns the edits of those records that are large, or that one of these would make so."""
    edits = [parcel for parcel in parcels if parcel.event.kind is Type.EDIT]
    large = {event.record for event, _ in edits if event.payload_size > LARGE_BYTES // 2}
    oldest = {event.record: event for event, _ in reversed(edits)}
    large.update(
        record
        for record, event in oldest.items()
        if event.parents and stored.size_of_edited(db, event.parents[0]) > LARGE_BYTES
    )
    return [parcel for parcel in edits if parcel.event.record in large]


def _prepare(space: bytes, parcels: Sequence[Parcel], records: Records) -> Prepared:
    """The ledger has yet to admit these edits, so one that it will refuse may make this raise."""
    ledger, projector = records.ledger, records.projector
    entries = [ledger.preview(parcel) for parcel in parcels if not ledger.log.record_of(parcel.event.id)]
    opened = {entry.id: (entry, projector.open(entry)) for entry in entries}
    new: dict[bytes, dict[bytes, merge.Node]] = {}
    names = {}
    for entry, event in opened.values():
        if event.payload:
            names[entry.record] = event.payload.name
            new.setdefault(entry.record, {})[event.id] = merge.Node(
                event.id, event.parents, event.payload.change
            )
    merges = {}
    for record, nodes in new.items():
        before = records.get(space, names[record])
        if before is None or before.row.plain:
            version = projector.advance(before, list(nodes.values()))
            merges[record] = Merge(before.row if before else None, nodes, Made(version, merge.pack(version)))
    return Prepared(opened, merges)
