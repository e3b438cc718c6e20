"""Keeping a whole file from a deletion that did not know it was still in use.

A deletion only hides a file's lines. They are removed by the event that makes the file again, its *remake*,
whose author never saw them. So neither may take a line from someone who still had it in front of them.
"""

from collections.abc import Sequence
from functools import cache

from .draft import Cell, Draft
from .graph import Ancestry
from .model import DELETED, STAMPS, Assign, Node, event_of, make_ref

# An edit keeps a file from a concurrent deletion as if it had unset the flag, under an index no write has.
_RESCUE_INDEX = 0xFFFFFFFF


def rescue(draft: Draft, nodes: Sequence[Node], ancestry: Ancestry) -> None:
    """`draft` has played `nodes`."""
    if flag := draft.fields.get(DELETED):
        _drop_outdated(flag, ancestry)
        hidden = _Hidden(flag, nodes, ancestry)
        _from_deletion(flag, nodes, ancestry)
        _from_remakes(draft, flag, hidden)


def _drop_outdated(flag: Cell, ancestry: Ancestry) -> None:
    """A version keeps no lone nil write, so a later deletion cannot name the remake's that it follows."""
    deletions = [event_of(ref) for ref, value in flag.live.items() if value is True]
    for ref in [ref for ref, value in flag.live.items() if value is None and event_of(ref) in ancestry]:
        if any(ancestry.saw(deletion, event_of(ref)) for deletion in deletions):
            del flag.live[ref]


def _from_deletion(flag: Cell, nodes: Sequence[Node], ancestry: Ancestry) -> None:
    deletions = [event_of(ref) for ref, value in flag.live.items() if value is True]
    for node in reversed(nodes):
        if (
            _edits(node)
            and any(ancestry.concurrent(deletion, node.id) for deletion in deletions)
            and not any(ancestry.saw(deletion, node.id) for deletion in deletions)
        ):
            flag.live[make_ref(node.id, _RESCUE_INDEX)] = None
            return


def _from_remakes(draft: Draft, flag: Cell, hidden: "_Hidden") -> None:
    if not any(hidden.keepers.values()):
        return
    fields = [cell for name, cell in draft.fields.items() if name != DELETED and name not in STAMPS]
    overruled: set[bytes] = set()
    for cell in (*draft.cells(), *fields):
        for ref, (value, removers) in sorted(cell.removed.items()):
            if value is not None and hidden.is_kept(event_of(ref), frozenset(removers)):
                cell.restore(ref)
                overruled.update(removers)
    for ref, (_, removers) in sorted(flag.removed.items()):
        if hidden.is_disputed(event_of(ref), removers, overruled):
            flag.restore(ref)


class _Hidden:
    """Which of the remakes' removals stand."""

    def __init__(self, flag: Cell, nodes: Sequence[Node], ancestry: Ancestry) -> None:
        self._ancestry = ancestry
        self._is_shown = None in flag.live.values()
        self._answers: dict[tuple[bytes, frozenset[bytes]], bool] = {}
        remakes = {node.id for node in nodes if _remakes(node, flag)}
        users = [node.id for node in nodes if node.id in remakes or _edits(node)] if remakes else []
        writes = {**flag.live, **{ref: value for ref, (value, _) in flag.removed.items()}}
        deletions = [event_of(ref) for ref, value in writes.items() if value is True]
        self._remakes = remakes
        self.keepers = {remake: _keepers(remake, users, deletions, ancestry) for remake in remakes}

    def is_kept(self, writer: bytes, removers: frozenset[bytes]) -> bool:
        """Whether only remakes removed a write, and each while someone else still had it."""
        key = (writer if writer in self._ancestry else b"", removers)
        if key not in self._answers:
            standing = set(removers)
            while void := {each for each in standing if self._is_void(each, writer, removers, standing)}:
                standing -= void
            self._answers[key] = not standing
        return self._answers[key]

    def _is_void(
        self, remover: bytes, writer: bytes, removers: frozenset[bytes], standing: set[bytes]
    ) -> bool:
        saw = self._ancestry.saw
        return any(
            keeper not in removers and saw(keeper, writer) and not any(saw(keeper, each) for each in standing)
            for keeper in self.keepers.get(remover, ())
        )

    def is_disputed(self, deletion: bytes, removers: Sequence[bytes], overruled: set[bytes]) -> bool:
        """Whether lines came back for someone who had not heard of a deletion that nobody has settled."""
        return (
            self._is_shown
            and self._remakes.issuperset(removers)
            and any(
                not self._ancestry.saw(keeper, deletion)
                for remake in overruled.intersection(removers)
                for keeper in self.keepers[remake]
            )
        )


def _keepers(
    remake: bytes, users: Sequence[bytes], deletions: Sequence[bytes], ancestry: Ancestry
) -> list[bytes]:
    """The events that used the file apart from a remake, less those whose file was then deleted for good."""
    ends = [deletion for deletion in deletions if ancestry.concurrent(deletion, remake)]

    @cache
    def last_users_apart_from(ended_by: tuple[bytes, ...]) -> list[bytes]:
        last: list[bytes] = []
        for user in reversed(users):
            is_apart = all(ancestry.concurrent(user, end) for end in ended_by)
            if is_apart and not any(ancestry.saw(later, user) for later in last):
                last.append(user)
        return last

    def lives_on(user: bytes) -> bool:
        ended_by = tuple(end for end in ends if ancestry.saw(end, user))
        return any(ancestry.saw(later, user) for later in last_users_apart_from(ended_by))

    return [user for user in users if ancestry.concurrent(user, remake) and lives_on(user)]


def _remakes(node: Node, flag: Cell) -> bool:
    """Whether it unsets `deleted` on a file that was deleted. Settling a conflict names a nil write too."""
    return node.change is not None and any(
        isinstance(operation, Assign)
        and (operation.name, operation.value) == (DELETED, None)
        and bool(operation.targets)
        and all(ref in flag.removed and flag.removed[ref][0] is True for ref in operation.targets)
        for operation in node.change.operations
    )


def _edits(node: Node) -> bool:
    return node.change is not None and any(
        not isinstance(operation, Assign) or (operation.name not in STAMPS and operation.name != DELETED)
        for operation in node.change.operations
    )
