"""A version as bytes, for a device's own tables. Equal versions give equal bytes."""

import hashlib
import io
from typing import Any

import msgpack

from ..errors import MalformedError
from .model import INDEX_BYTES, Heads, Version
from .wire import checked_value


def pack(version: Version) -> bytes:
    """Encodes a version for storage."""
    packed: bytes = msgpack.packb((version.heads, version.front, version.body, version.fields))
    return packed


def unpack(data: bytes, *, is_trusted: bool = False) -> Version:
    """Decodes a stored version. It checks its shape, unless the caller has only just packed it."""
    try:
        heads, front, body, fields = msgpack.unpackb(data, use_list=False)
        sound = is_trusted or (
            type(heads) is type(front) is type(body) is tuple
            and type(fields) is dict
            and all(type(head) is bytes for head in heads)
            and _are_lines(front + body)
            and all(type(name) is str and _is_slot(slot) for name, slot in fields.items())
        )
    except (ValueError, TypeError, msgpack.UnpackException):
        sound = False
    if not sound:
        raise MalformedError("the stored version is damaged")
    return Version(heads, front, body, fields)


def heads_of(data: bytes) -> Heads:
    """The heads of a packed version, without the cost of unpacking its lines."""
    reader = msgpack.Unpacker(io.BytesIO(data), use_list=False, read_size=256)
    reader.read_array_header()
    heads: Heads = reader.unpack()
    return heads


def digest(version: Version, packed: bytes = b"") -> bytes:
    """Equal on two devices exactly when they hold the same state, hidden writes included.

    `packed` is `pack(version)`, if the caller has that at hand.
    """
    return hashlib.sha256(b"syncd version\0" + (packed or pack(version))).digest()


def _are_lines(slots: tuple[Any, ...]) -> bool:
    for slot in slots:
        if type(slot) is not tuple:
            return False
        has_text = False
        for write in slot:
            ref, text = write
            if type(write) is not tuple or type(ref) is not bytes or len(ref) <= INDEX_BYTES:
                return False
            if type(text) is str:
                has_text = True
            elif text is not None:
                return False
        if not has_text:
            return False
    return True


def _is_slot(slot: Any) -> bool:
    return (
        type(slot) is tuple
        and all(type(write) is tuple for write in slot)
        and all(type(ref) is bytes and len(ref) > INDEX_BYTES for ref, _ in slot)
        and [checked_value(value) for _, value in slot].count(None) < len(slot)
    )
