"""What an event's payload says once it is decrypted: which record, what change, and on whose behalf."""

from typing import NamedTuple

from syncd_protocol import codec, limits, merge
from syncd_protocol.errors import MalformedError, ProtocolError

Name = tuple[str, ...]

_NAME_PARTS = 8
_NOT_NAMES = frozenset({"", ".", ".."})
LABEL_CHARACTERS = 200


class Note(NamedTuple):
    """What the writing tool says about an event. Only what differs from these defaults is sent."""

    agent: str = ""
    session: str = ""
    via: str = ""
    action: str = ""
    proposal: bool = False
    """The event does not vouch for the version that it makes."""
    steward: bytes = b""
    """The person who may approve this memory from here on."""
    settles: tuple[bytes, ...] = ()
    """Held events of this record that a person has now dealt with."""
    undoes: bytes = b""
    reopens: bool = False
    """This rejection only takes back the approvals, so the memory is a proposal again."""
    renamed_to: str = ""
    """This deletion is a rename: the file's new path in the same root."""
    renamed_as: tuple[bytes, ...] = ()
    """The heads of the file at that path, as it was renamed."""
    renamed_folder: str = ""
    """The folder above the old path that was renamed whole."""
    follows: bytes = b""
    """The event that this one repeats or completes."""
    conflicts: bytes = b""
    """The conflicts between passages that this follow-up raises, as `follow.conflicts` encodes them."""
    united: bool = False
    """This edit adds a copy's own lines to a text with which it shares no known version."""

    @property
    def by_person(self) -> bool:
        """Whether a person made the change, rather than an agent or syncd itself."""
        return not self.agent and self.via != "syncd"


NO_NOTE = Note()


class Payload(NamedTuple):
    name: Name
    change: merge.Change
    note: Note = NO_NOTE


def encode_name(name: Name) -> bytes:
    """The bytes whose HMAC is the record's id."""
    return codec.pack(_checked(name))


def _checked(name: Name) -> Name:
    if name[0] == "file" and (len(name) != 3 or "\0" in name[2] or _NOT_NAMES & set(name[2].split("/"))):
        raise MalformedError("a file's path must be relative, and stay inside its root")
    return name


def encode(payload: Payload) -> bytes:
    """Encodes a payload, ready to be encrypted."""
    said = {key: value for key, value in zip(Note._fields, payload.note, strict=True) if value}
    return codec.pack((payload.name, merge.to_wire(payload.change), said))


def decode(plaintext: bytes) -> Payload:
    """Decodes and checks a decrypted payload."""
    name, change, said = codec.as_list(codec.unpack(plaintext, limits.PAYLOAD_BYTES), "a payload", 3)
    parts = codec.as_list(name, "a record's name", most=_NAME_PARTS)
    if not parts:
        raise MalformedError("a record's name must not be empty")
    texts = tuple([codec.as_str(part, "a part of a record's name", 4 * limits.PATH_BYTES) for part in parts])
    return Payload(
        _checked(texts),
        merge.from_wire(change),
        _note(codec.as_map(said, "a payload's note", limits.FIELDS_PER_RECORD)),
    )


def note_of(plaintext: bytes) -> Note:
    """Reads only the note of a payload that `decode` has accepted before."""
    return _note(codec.last_item_trusted(plaintext))


def _note(said: dict[str, object]) -> Note:
    """Keys that this version does not know are ignored."""
    agent, session, via, action = (
        codec.as_str(said[key], key, LABEL_CHARACTERS) if key in said else "" for key in Note._fields[:4]
    )
    return Note(
        agent,
        session,
        via,
        action,
        codec.as_bool(said.get("proposal", False), "proposal"),
        codec.as_bytes(said.get("steward", b""), "the steward"),
        codec.as_ids(said["settles"], "settles", limits.ERASED_PER_EVENT) if "settles" in said else (),
        codec.as_optional_id(said.get("undoes", b""), "the undone event"),
        codec.as_bool(said.get("reopens", False), "reopens"),
        *_rename(said),
        conflicts=listed if isinstance(listed := said.get("conflicts"), bytes) else b"",
        united=said.get("united") is True,
    )


def _rename(said: dict[str, object]) -> tuple[str, tuple[bytes, ...], str, bytes]:
    """Malformed values count as missing, because a release that ignores these keys accepts the event."""
    try:
        return (
            codec.as_str(said.get("renamed_to", ""), "the new path", 4 * limits.PATH_BYTES),
            codec.as_ids(said["renamed_as"], "heads", limits.ERASED_PER_EVENT)
            if "renamed_as" in said
            else (),
            codec.as_str(said.get("renamed_folder", ""), "the renamed folder", 4 * limits.PATH_BYTES),
            codec.as_optional_id(said.get("follows", b""), "the followed event"),
        )
    except ProtocolError:
        return "", (), "", b""
