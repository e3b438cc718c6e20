"""What a version shows: its content, who wrote each line, and its open conflicts.

A body slot shows each of its different texts. A front-matter key or a field shows only its first value.
Whatever was written wins over a deletion.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal, cast

from . import front
from .model import DELETED, STAMPS, Content, Ref, Slot, Value, Version, event_of, same

Part = Literal["body", "front", "field"]

_LEGIBLE_BYTES = 20_000


@dataclass(frozen=True, slots=True)
class Side:
    """One party to a conflict. `value` is None where it deleted; `text` describes it for a person."""

    event: bytes
    value: Value
    text: str


@dataclass(frozen=True, slots=True)
class Conflict:
    """Concurrent writes that disagree. The first side is shown; `id` lasts while the conflict does."""

    kind: Literal["line", "deletion", "field"]
    where: str
    sides: tuple[Side, ...]
    part: Part
    slot: Slot

    @property
    def id(self) -> bytes:
        """Names the conflict, in the same way on every device."""
        return min(ref for ref, _ in self.slot)


def texts_of(slot: Slot) -> list[str]:
    """The different texts in a slot of the body or the front matter."""
    if len(slot) == 2 and isinstance(first := slot[0][1], str) and first == slot[1][1]:
        return [first]  # Every line is like this in a file that two devices wrote alike.
    return list({text: None for _, text in slot if isinstance(text, str)})


def body_lines(version: Version) -> list[str]:
    """Lists the body's lines, with every side of a line that is in conflict."""
    lines: list[Value] = []
    for slot in version.body:
        if len(slot) == 1:
            lines.append(slot[0][1])
        else:
            lines += texts_of(slot)
    return cast("list[str]", lines)


def front_entries(version: Version) -> list[str]:
    """Lists the front matter, with one text for each key."""
    return [texts_of(slot)[0] for slot in version.front]


def field_value(name: str, slot: Slot) -> Value:
    """Picks the value that a field shows. An edit wins over a concurrent deletion of the record."""
    if name == DELETED and any(value is None for _, value in slot):
        return None
    return next((value for _, value in slot if value is not None), None)


def is_deleted(version: Version) -> bool:
    """Tells whether the record shows as deleted."""
    return DELETED in version.fields and field_value(DELETED, version.fields[DELETED]) is True


def show(version: Version) -> Content:
    """Returns the lines and fields that a version shows."""
    fields = {}
    for name, slot in version.fields.items():
        value = slot[0][1] if len(slot) == 1 else field_value(name, slot)
        if value is not None:
            fields[name] = value
    return Content(front.join(front_entries(version), body_lines(version)), fields)


def blame(version: Version) -> list[tuple[str, bytes]]:
    """Each shown line with the event that wrote it. A front-matter fence goes with the key beside it."""
    lines = []
    for slot in version.front:
        ref, entry = _distinct(slot)[0]
        lines += [(line, event_of(ref)) for line in str(entry).split("\n")]
    if lines:
        lines = [(front.FENCE, lines[0][1]), *lines, (front.FENCE, lines[-1][1])]
    for slot in version.body:
        lines += [(text, event_of(ref)) for ref, text in _distinct(slot) if isinstance(text, str)]
    return lines


def conflicts(version: Version, most: int | None = None) -> list[Conflict]:
    """The first `most` open conflicts: fields, front matter, then the body. A deleted record has none."""
    if is_deleted(version):
        return []
    found = chain(_field_conflicts(version), _front_conflicts(version), _body_conflicts(version))
    return list(islice(found, most))


def count_conflicts(version: Version) -> int:
    """How many `conflicts` would list, at a fraction of its cost."""
    if is_deleted(version):
        return 0
    return len([*_field_conflicts(version), *_front_conflicts(version)]) + sum(map(_disagrees, version.body))


def _disagrees(slot: Slot) -> bool:
    """Whether a slot of the body is a conflict. A blank line that met its deletion is none."""
    if len(slot) == 1:
        return False
    texts = texts_of(slot)
    return len(texts) > 1 or (any(value is None for _, value in slot) and any(map(str.strip, texts)))


def _field_conflicts(version: Version) -> Iterator[Conflict]:
    for name, slot in version.fields.items():
        if len(slot) == 1 or name in STAMPS or len(writes := _distinct(slot)) == 1:
            continue
        if name == DELETED:
            sides = [
                Side(event_of(ref), value, "(kept)" if value is None else "(deleted)")
                for ref, value in sorted(writes, key=lambda write: write[1] is not None)
            ]
            yield Conflict("deletion", "file", tuple(sides), "field", slot)
        else:
            yield Conflict("field", name, _sides(writes), "field", slot)


def _front_conflicts(version: Version) -> Iterator[Conflict]:
    for slot in version.front:
        if len(slot) == 1:
            continue
        meanings: dict[str, tuple[Ref, Value]] = {}
        for ref, entry in _distinct(slot):
            meanings.setdefault(front.without_stamps(entry) if isinstance(entry, str) else "", (ref, entry))
        if len(meanings) > 1:
            where = front.key_of(texts_of(slot)[0]) or "front matter"
            yield Conflict("field", where, _sides(list(meanings.values())), "front", slot)


def _body_conflicts(version: Version) -> Iterator[Conflict]:
    above = len(front.join(front_entries(version), ()))
    for number, slot in enumerate(version.body, 1):
        if len(slot) > 1 and _disagrees(slot):
            where, extra = f"line {above + number}", len(texts_of(slot)) - 1
            yield Conflict("line" if extra else "deletion", where, _sides(_distinct(slot)), "body", slot)
            above += extra


def _distinct(slot: Slot) -> list[tuple[Ref, Value]]:
    """The first write of each value, a deletion last."""
    writes: list[tuple[Ref, Value]] = []
    for ref, value in slot:
        if not any(same(value, other) for _, other in writes):
            writes.append((ref, value))
    return sorted(writes, key=lambda write: write[1] is None)


def _sides(writes: list[tuple[Ref, Value]]) -> tuple[Side, ...]:
    return tuple(Side(event_of(ref), value, _describe(value)) for ref, value in writes)


def _describe(value: Value) -> str:
    if value is None:
        return "(deleted)"
    if isinstance(value, bytes):
        return _legible(value) or f"({len(value):,} bytes)"
    return ", ".join(value) if isinstance(value, tuple) else str(value)


def _legible(data: bytes) -> str:
    """A script's or a settings file's text, since nobody can choose between two sizes."""
    if len(data) > _LEGIBLE_BYTES or b"\0" in data:
        return ""
    try:
        return data.decode("utf-8-sig").rstrip()
    except UnicodeDecodeError:
        return ""
