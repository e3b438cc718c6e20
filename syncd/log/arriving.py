"""Opens and merges a peer's large events in a thread, before the transaction that stores them."""

from collections.abc import Sequence
from functools import partial

from syncd.db.database import Database
from syncd.log import store as stored
from syncd.log.ledger.entry import Receipt
from syncd.log.prepared import LARGE_BYTES, Made, Merge, Prepared
from syncd.log.projector import is_ordinary
from syncd.log.records import Records
from syncd.log.replica import Replica
from syncd.system import slow
from syncd_protocol import merge
from syncd_protocol.event import Parcel, Type


async def receive(replica: Replica, space: bytes, parcels: Sequence[Parcel]) -> Receipt:
    """Does what `Replica.receive` does. It waits only in the daemon, and only for a large record."""
    computer = slow.this_thread.computer
    if computer and (large := _large_records(replica.db, parcels)) and space in replica.live_spaces():
        find = partial(replica.records.apart, partial(_prepare, space, parcels, large))
        with replica.records.using(await computer.compute_after_workers(find)):
            return replica.receive(space, parcels)
    return replica.receive(space, parcels)


def _large_records(db: Database, parcels: Sequence[Parcel]) -> set[bytes]:
    """Returns the edited records that are large, or that one of these edits would make so."""
    edits = [event for event, _ in parcels if event.kind is Type.EDIT]
    oldest = {event.record: event for event in reversed(edits)}
    return {event.record for event in edits if event.payload_size > LARGE_BYTES // 2} | {
        record
        for record, event in oldest.items()
        if event.parents and stored.size_of_edited(db, event.parents[0]) > LARGE_BYTES
    }


def _prepare(space: bytes, parcels: Sequence[Parcel], large: set[bytes], records: Records) -> Prepared:
    """Only what the ledger will admit is opened, since a relay can send the rest over and over."""
    projector = records.projector
    entries = records.ledger.preview(space, parcels, large)
    opened = {entry.id: (entry, projector.open(entry)) for entry in entries}
    irregular = {entry.record for entry, event in opened.values() if not is_ordinary(event)}
    new: dict[bytes, dict[bytes, merge.Node]] = {}
    names = {}
    for entry, event in opened.values():
        if event.payload and entry.record not in irregular:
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
