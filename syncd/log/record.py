"""A record's state as the rest of the engine sees it, and an event as it reads once opened."""

from collections.abc import Sequence
from functools import cached_property

from syncd.log import store as stored
from syncd.log.ledger.entry import Entry, Standing
from syncd_protocol import merge, payload
from syncd_protocol.errors import ProtocolError
from syncd_protocol.event import Type
from syncd_protocol.payload import Name, Payload
from syncd_protocol.record import Signed, newest

GONE = merge.Content(fields={"deleted": True})
# The actions that delete a renamed file's old name: at first, and again after an edit brought it back.
RENAME, TIDY = "rename", "tidy"
# The action of an edit that was made under a file's old name, made again under the new one.
FOLLOW = "follow"
# The action of what a device brings along when it joins.
CARRY = "carry"
# The action of an empty edit, by which a person says that a file's doubled lines are meant.
KEEP = "keep"


class Record:
    """Its version is unpacked only when someone looks."""

    def __init__(self, row: stored.Row, version: merge.Version | None = None) -> None:
        self.row = row
        self.space, self.id, self.stamp = row.space, row.id, row.stamp
        self.name: Name = stored.split_name(row.name)
        self.pending = bool(row.pending)
        self.updated_ms, self.author, self.agent = row.updated_ms, row.author, row.agent
        if version is not None:
            self.version = version

    @cached_property
    def version(self) -> merge.Version:
        """The merged version, unpacked on first use."""
        return merge.unpack(self.row.version)

    @cached_property
    def content(self) -> merge.Content:
        """A record none of whose events has effect reads as deleted."""
        return merge.show(self.version) if self.version.heads else GONE

    @property
    def is_deleted(self) -> bool:
        """The same as `content.deleted`, but most versions need no unpacking for it."""
        may_be = not self.row.plain or merge.DELETED.encode() in self.row.version
        return may_be and self.content.deleted

    @property
    def erased(self) -> bool:
        """Erased whole, and not made anew since."""
        return bool(self.row.erased) and self.content.deleted

    @property
    def subject(self) -> str:
        """What the inbox files this record's items under."""
        return f"{self.space.hex()}:{self.row.name}"


def parse_subject(subject: str) -> tuple[bytes, Name]:
    """Reads a review item's subject as a space and a record's name."""
    space, _, name = subject.partition(":")
    return bytes.fromhex(space), stored.split_name(name)


def written_by(events: Sequence[Signed]) -> merge.Content:
    """What these events would show if there were no others."""
    nodes = [merge.Node(event.id, event.parents, event.payload.change) for event in events if event.payload]
    known = {node.id for node in nodes}
    alone = [merge.Node(n.id, tuple(p for p in n.parents if p in known), n.change) for n in nodes]
    return merge.show(merge.replay(alone, newest(alone, known)))


def read_payload(plaintext: bytes | None) -> Payload | None:
    """Decodes a plaintext, or returns None if it is missing or malformed."""
    try:
        return None if plaintext is None else payload.decode(plaintext)
    except ProtocolError:
        return None


def said_by(entry: Entry) -> Payload | None:
    """What an entry says. After concurrent erasures, it hides all that any of them hid."""
    said = read_payload(entry.plaintext)
    for other in filter(None, map(read_payload, entry.substitutes[1:])):
        try:
            said = said and said._replace(change=merge.combine_masks(said.change, other.change))
        except ProtocolError:
            return None
    return said


def signed(entry: Entry, said: Payload | None) -> Signed:
    """Joins a ledger entry and its payload into the event that the record's rules judge."""
    return Signed(
        entry.id,
        entry.parents,
        entry.author,
        entry.person,
        entry.role,
        entry.time_ms,
        said,
        pending=entry.standing is Standing.PENDING,
        cut=entry.standing is Standing.CUT,
        erasure=entry.type == Type.ERASE,
        erased=Standing.ERASED in (entry.standing, entry.uncut),
        targets=entry.targets,
    )
