"""MessagePack, strictly.

A value has exactly one encoding: `unpack` refuses bytes that `pack` would not have produced (repeated keys,
padded integers, extension types, trailing bytes). Arrays decode as tuples. The `as_*` functions check one
value's shape at the edge, and name the field, never its content, when it is wrong.
"""

from typing import Any, NoReturn

import msgpack

from syncd_protocol import limits
from syncd_protocol.errors import LimitError, MalformedError

ID_BYTES = 32
MAX_INT = 2**63 - 1

# msgpack allocates an array by its declared length. Longer input is first skipped over, which allocates
# nothing, to prove that it holds what it declares.
_TRUSTED_LENGTH_BYTES = 1024
_ARRAY_ITEMS = 4 * limits.OPERATIONS_PER_EVENT


def pack(value: object) -> bytes:
    """Encodes a value as MessagePack."""
    packed: bytes = msgpack.packb(value)
    return packed


def unpack(data: bytes, limit_bytes: int = limits.FRAME_BYTES) -> object:
    """Decodes MessagePack from an untrusted source, refusing more than `limit_bytes`."""
    size = len(data)
    if size > limit_bytes:
        raise LimitError(f"a message of {size} bytes is over the limit of {limit_bytes}")
    try:
        if size > _TRUSTED_LENGTH_BYTES:
            scanner = msgpack.Unpacker(max_buffer_size=size)
            scanner.feed(data)
            scanner.skip()
        value = msgpack.unpackb(
            data,
            use_list=False,
            ext_hook=_refuse_extension,
            max_ext_len=0,
            max_array_len=min(size, _ARRAY_ITEMS),
            max_map_len=min(size, limits.IDS_PER_MESSAGE),
        )
        canonical = pack(value) == data
    except (ValueError, TypeError, RecursionError, msgpack.UnpackException) as error:
        raise MalformedError("not valid MessagePack") from error
    if not canonical:
        raise MalformedError("MessagePack that is not in its shortest form, or repeats a key")
    return value


def unpack_trusted(data: bytes) -> Any:
    """For bytes that we packed, or that `unpack` has accepted before."""
    return msgpack.unpackb(data, use_list=False)


def last_item_trusted(data: bytes) -> Any:
    """Like `unpack_trusted(data)[-1]`, without the cost of the other items."""
    reader = msgpack.Unpacker(use_list=False, max_buffer_size=len(data))
    reader.feed(data)
    for _ in range(reader.read_array_header() - 1):
        reader.skip()
    return reader.unpack()


def _refuse_extension(code: int, data: bytes) -> NoReturn:
    raise ValueError("extension type")


def as_bytes(value: object, what: str, size: int | None = None) -> bytes:
    """Checks that a decoded value is bytes, of `size` if that is given. `what` names it in the error."""
    if type(value) is not bytes:
        raise MalformedError(f"{what} must be bytes")
    if size is not None and len(value) != size:
        raise MalformedError(f"{what} must be {size} bytes long")
    return value


def as_id(value: object, what: str) -> bytes:
    """Checks that a decoded value is an id."""
    return as_bytes(value, what, ID_BYTES)


def as_optional_id(value: object, what: str) -> bytes:
    """An id, or empty bytes for none."""
    return b"" if value == b"" else as_bytes(value, what, ID_BYTES)


def as_ids(value: object, what: str, most: int) -> tuple[bytes, ...]:
    """Checks that a decoded value is an array of at most `most` ids."""
    return tuple([as_bytes(item, what, ID_BYTES) for item in as_list(value, what, most=most)])


def as_int(value: object, what: str, least: int = 0, most: int = MAX_INT) -> int:
    """Checks that a decoded value is a whole number from `least` to `most`."""
    if type(value) is not int or not least <= value <= most:
        raise MalformedError(f"{what} must be a whole number from {least} to {most}")
    return value


def as_bool(value: object, what: str) -> bool:
    """Checks that a decoded value is true or false."""
    if type(value) is not bool:
        raise MalformedError(f"{what} must be true or false")
    return value


def as_str(value: object, what: str, most: int | None = None) -> str:
    """Checks that a decoded value is text, of at most `most` characters."""
    if type(value) is not str:
        raise MalformedError(f"{what} must be text")
    if most is not None and len(value) > most:
        raise LimitError(f"{what} is longer than {most} characters")
    return value


def as_list(
    value: object, what: str, size: int | None = None, *, most: int | None = None
) -> tuple[object, ...]:
    """Checks that a decoded value is an array of an allowed length."""
    if not isinstance(value, tuple | list):
        raise MalformedError(f"{what} must be an array")
    if size is not None and len(value) != size:
        raise MalformedError(f"{what} must have {size} items")
    if most is not None and len(value) > most:
        raise LimitError(f"{what} has more than {most} items")
    return tuple(value)


def as_map(value: object, what: str, most: int | None = None) -> dict[str, object]:
    """Checks that a decoded value is a map with text keys."""
    if not isinstance(value, dict) or any(type(key) is not str for key in value):
        raise MalformedError(f"{what} must be a map with text keys")
    if most is not None and len(value) > most:
        raise LimitError(f"{what} has more than {most} keys")
    return value
