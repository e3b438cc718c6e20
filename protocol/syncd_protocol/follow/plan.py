"""Decides the follow-up edit for a version that merges concurrent events."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .. import limits, merge
from ..errors import LimitError
from ..merge import DELETED, Change, Node, Version, front
from ..merge.graph import as_heads
from ..merge.model import Assign, Offer, Operation, Replace, event_of, refs_of
from ..merge.view import body_lines, field_value, front_entries, is_deleted, texts_of
from ..record import ancestors, newest
from . import body, keys, logs, lost, signs
from .ancestry import Fork, Past, forks

# Follow-ups that devices write at once can need another. Devices that disagree must not go on for ever.
_MOST_ROUNDS = 4
_DEEPEST_BASE = 4
_BLOB = "blob"


class FollowUp(NamedTuple):
    change: Change
    conflicts: bytes = b""
    """For the event's note: the conflicts that the change raises."""


class _Step(NamedTuple):
    """One more head, and the version that it and those before it were made from."""

    head: Version
    base: Version
    base_note: bytes = b""
    is_base_doubtful: bool = False


def follow_up(past: Past, path: str = "") -> FollowUp | None:
    """The edit to write on the heads of the file at `path`. None if it is right as it is.

    Raises `LimitError` if that edit would be too large.
    """
    return _follow_up(past.version(past.heads), past, path, _DEEPEST_BASE)


def _follow_up(version: Version, past: Past, path: str, depth: int) -> FollowUp | None:
    heads = past.without_void_follow_ups(version.heads)
    is_redone = heads != version.heads
    if not (len(heads) > 1 or is_redone) or is_deleted(version):
        return None
    nodes = past.apart(heads)
    saves = [node for node in nodes if node.id not in past.follow_ups]
    if past.rounds(version.heads, _MOST_ROUNDS) == _MOST_ROUNDS:
        inserts = [] if is_redone else lost.put_back(version, saves, past)
        return FollowUp(Change(tuple(inserts))) if inserts else None
    has_follow_ups = len(saves) < len(nodes)
    if has_follow_ups and _is_kept_by_follow_ups(version, nodes, saves):
        return FollowUp(Change((Assign(DELETED, refs_of(version.fields[DELETED]), True),)))
    if any(map(_makes_again, saves)) and len(newest(nodes, (node.id for node in saves))) > 1:
        return None  # A file that was made again is a new text, and no edit of the old one.

    if nodes:
        past.version(as_heads(nodes[0].parents))  # Every head builds on it, so it is replayed only once.
    steps = [
        _step(fork, past, path, depth if has_follow_ups else 0) for fork in forks(heads, nodes, past.repeats)
    ]
    first = past.version(heads[:1])
    operations = [*_front_operations(version, first, steps), *_log_operations(version, first, steps, path)]
    note = b""
    if all(step.base.body for step in steps):  # Texts with no base were each written whole.
        moves = (signs.moves_a_line(_since(step.base, nodes, saves), [step.base]) for step in steps)
        is_sure = has_follow_ups or is_redone or any(moves) or any(_broken_on_both_sides(first, steps))
        if is_sure or signs.overlap(saves):
            wanted, is_needed = _merged_body(version, first, steps, past)
            more, note = body.make_so(version, wanted, past) if is_sure or is_needed else ([], b"")
            operations += more
    if len(operations) > limits.OPERATIONS_PER_EVENT:
        raise LimitError(f"one edit can change at most {limits.OPERATIONS_PER_EVENT:,} lines")
    return FollowUp(Change(tuple(operations)), note) if operations or note else None


def _since(base: Version, nodes: Sequence[Node], saves: Sequence[Node]) -> list[Node]:
    """Leaves out the saves that made the base: they wrote its lines, and did not move them."""
    in_base = ancestors(nodes, base.heads)
    return [save for save in saves if save.id not in in_base]


def _merged_body(
    version: Version, first: Version, steps: Sequence[_Step], past: Past
) -> tuple[body.Body, bool]:
    bodies = (
        body.Step(_base_body(s, is_broken, past), body.body_of(s.head, past), s.is_base_doubtful)
        for s, is_broken in zip(steps, _broken_on_both_sides(first, steps), strict=True)
    )
    wanted, is_needed = body.merge_bodies(body_lines(version), body.body_of(first, past), bodies)
    if len(wanted.lines) > limits.FILE_LINES:
        raise LimitError(
            f"the text would have {len(wanted.lines):,} lines; the limit is {limits.FILE_LINES:,}"
        )
    return wanted, is_needed


def _broken_on_both_sides(first: Version, steps: Sequence[_Step]) -> Iterator[bool]:
    """For each step, whether both sides have made body lines of the base's front matter, by spoiling it."""

    def spoils(head: Version, base: Version) -> bool:
        lines = (line for entry in front_entries(base) for line in entry.split("\n"))
        return not head.front and not {*lines}.difference(body_lines(base)).isdisjoint(body_lines(head))

    for number, step in enumerate(steps):
        earlier = (first, *(each.head for each in steps[:number]))
        yield spoils(step.head, step.base) and any(spoils(head, step.base) for head in earlier)


def _base_body(step: _Step, is_broken: bool, past: Past) -> body.Body:
    found = body.body_of(step.base, past, step.base_note)
    above = front.join(front_entries(step.base), ()) if is_broken else ()
    conflicts = [
        [side._replace(lines=[n + len(above) for n in side.lines]) for side in sides]
        for sides in found.conflicts
    ]
    return body.Body([*above, *found.lines], conflicts, found.author) if above else found


def _step(fork: Fork, past: Past, path: str, depth: int) -> _Step:
    """A base that is itself a merge counts with its follow-up, unless someone saved on it as it was."""
    head, base = past.version((fork.head,)), past.version(fork.base)
    if len(fork.base) < 2:
        return _Step(head, base)
    followed = [event for event in fork.built_on_base if event in past.follow_ups]
    if len(followed) < len(fork.built_on_base):
        return _Step(head, base, is_base_doubtful=bool(followed))
    if followed:
        return _Step(head, past.version((followed[0],)))
    if depth and (found := _follow_up(base, past, path, depth - 1)):
        return _Step(head, replace(merge.apply(base, b"", found.change), heads=base.heads), found.conflicts)
    return _Step(head, base)


def _is_kept_by_follow_ups(version: Version, nodes: Sequence[Node], saves: Sequence[Node]) -> bool:
    """Whether the file was deleted by someone who had seen every save."""
    deletions = [event_of(ref) for ref, value in version.fields.get(DELETED, ()) if value is True]
    is_recent = any(node.id in deletions for node in nodes)
    return is_recent and {node.id for node in saves} <= ancestors(nodes, deletions)


def _makes_again(node: Node) -> bool:
    operations = node.change.operations if node.change else ()
    return any(isinstance(op, Assign) and (op.name, op.value) == (DELETED, None) for op in operations)


def _entries(version: Version) -> dict[str, str]:
    return {front.key_of(entry): entry for entry in front_entries(version)}


def _front_conflicts(version: Version) -> list[merge.Conflict]:
    """Those of a deleted version too, since an edit made apart brings them back with the file."""
    return merge.conflicts(replace(version, body=(), fields={}))


def _front_operations(version: Version, first: Version, steps: Sequence[_Step]) -> Iterator[Operation]:
    versions = (first, *(step.head for step in steps))
    heads = [_entries(head) for head in versions]
    open_keys = {each.where for head in versions for each in _front_conflicts(head)}
    bases = [_entries(step.base) for step in steps]
    counts = Counter(map(front.key_of, front_entries(version)))
    disputed = {conflict.slot for conflict in _front_conflicts(version)}
    for slot in version.front:
        texts = texts_of(slot)
        key = front.key_of(texts[0])
        if counts[key] > 1 or key in open_keys or not {*texts} <= {head.get(key) for head in heads}:
            continue  # A head has a conflict of its own here, which only a person may settle.
        entries = [heads[0].get(key)]
        for base, head in zip(bases, heads[1:], strict=True):
            pairs = (keys.merge_entries(base.get(key), entry, head.get(key)) for entry in entries)
            entries = list(dict.fromkeys(entry for pair in pairs for entry in pair))
        written = sorted(entry for entry in entries if entry is not None)
        if entries == [None] or (slot in disputed and len(entries) == 1):
            yield Replace(refs_of(slot), entries[0])
        elif slot in disputed and len(written) == len(entries) and {*written} != {*texts}:
            yield Replace(refs_of(slot), written[0])
            yield from (Offer(slot[0][0], entry) for entry in written[1:])


def _blob(version: Version) -> bytes | None:
    value = field_value(_BLOB, version.fields.get(_BLOB, ()))
    return value if isinstance(value, bytes) else None


def _log_operations(
    version: Version, first: Version, steps: Sequence[_Step], path: str
) -> Iterator[Operation]:
    slot = version.fields.get(_BLOB, ())
    copies = [_blob(head) for head in (first, *(step.head for step in steps))]
    values = {value for _, value in slot}
    if not logs.is_log(path) or len(values) < 2 or not values <= {*copies} or None in copies:
        return
    for head, copy in zip((first, *(step.head for step in steps)), copies, strict=True):
        hidden = (value for _, value in head.fields[_BLOB] if isinstance(value, bytes))
        if not all(map((copy or b"").startswith, hidden)):
            return  # That head has a conflict of its own.
    shown, cut = copies[0] or b"", []
    for step, copy in zip(steps, copies[1:], strict=True):
        shown, *others = logs.merge_logs(_blob(step.base), shown, copy or b"")
        if not all(map(shown.startswith, others)):
            return
        cut += others
    if not cut or shown != _blob(version):
        yield Assign(_BLOB, refs_of(slot), shown)
        yield from (Assign(_BLOB, (), copy) for copy in cut)
