"""What a large edit or merge comes to, worked out in a thread before the transaction that stores it.

It only saves time. Each part keeps what it was made from, and is used only if that is exactly what is stored.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from syncd.log.ledger.entry import Entry
from syncd.log.record import Record
from syncd.log.store import Row
from syncd_protocol import merge, payload
from syncd_protocol.codec import ID_BYTES
from syncd_protocol.payload import Payload
from syncd_protocol.record import Signed

# From this size of a packed version, the worst merge takes about as long as the daemon may pause.
LARGE_BYTES = 256 * 1024


def is_large(record: Record) -> bool:
    """Whether work on this record may be too long for one turn of the daemon."""
    return len(record.row.version) > LARGE_BYTES


class Made(NamedTuple):
    version: merge.Version
    packed: bytes


class Merge(NamedTuple):
    """What arriving events make of a record."""

    before: Row | None
    nodes: Mapping[bytes, merge.Node]
    made: Made


class Edit(NamedTuple):
    """An edit of a record's current version. It has no id until it is signed, so `packed` has a stand-in."""

    record: Record
    said: Payload
    plaintext: bytes
    stand_in: bytes
    packed: bytes
    content: merge.Content | None
    """The save that its change was diffed from, if it was."""

    @classmethod
    def of(cls, record: Record, said: Payload, content: merge.Content | None = None) -> "Edit":
        """Encodes and applies a change."""
        stand_in = os.urandom(ID_BYTES)
        packed = merge.pack(merge.apply(record.version, stand_in, said.change))
        return cls(record, said, payload.encode(said), stand_in, packed, content)


@dataclass(frozen=True)
class Prepared:
    opened: Mapping[bytes, tuple[Entry, Signed]] = field(default_factory=dict)
    """By event."""
    merges: Mapping[bytes, Merge] = field(default_factory=dict)
    """By record."""
    edit: Edit | None = None

    def signed(self, entry: Entry) -> Signed | None:
        """Returns this entry as it reads once opened."""
        found = self.opened.get(entry.id)
        return found[1] if found and found[0] == entry else None

    def change(self, base: merge.Version, content: merge.Content) -> merge.Change | None:
        """Returns `merge.diff(base, content)`."""
        edit = self.edit
        return edit.said.change if edit and (edit.content, edit.record.version) == (content, base) else None

    def plaintext(self, said: Payload) -> bytes | None:
        """Returns `payload.encode(said)`."""
        return self.edit.plaintext if self.edit and self.edit.said == said else None

    def made(self, record: bytes, before: Row | None, nodes: Sequence[merge.Node]) -> Made | None:
        """Returns what these new events make of a record."""
        merged, edit = self.merges.get(record), self.edit
        if merged and merged.before == before and merged.nodes == {node.id: node for node in nodes}:
            return merged.made
        if edit and edit.record.row == before:
            event = nodes[0].id
            if list(nodes) == [merge.Node(event, edit.record.version.heads, edit.said.change)]:
                # Unlike a merge, applying one change orders nothing by its event's id.
                packed = edit.packed.replace(edit.stand_in, event)
                return Made(merge.unpack(packed, is_trusted=True), packed)
        return None


NOTHING = Prepared()
