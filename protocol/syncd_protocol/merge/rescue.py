"""Keeping a whole file from a deletion that did not know it was still in use.

A deletion only hides a file's lines. They are removed by the event that makes the file again, its *remake*,
whose author never saw them. So neither may take a line from someone who still had it in front of them.
"""

from collections.abc import Iterator, Sequence

from .draft import Cell, Draft
from .graph import Ancestry, Chains
from .model import DELETED, STAMPS, Assign, Node, event_of, make_ref

# An edit keeps a file from a concurrent deletion as if it had unset the flag, under an index no write has.
_RESCUE_INDEX = 0xFFFFFFFF


def rescue(draft: Draft, nodes: Sequence[Node], ancestry: Ancestry) -> None:
    """`draft` has played `nodes`."""
    if flag := draft.fields.get(DELETED):
        _from_remakes(draft, _Remakes(flag, nodes, ancestry))
        _from_deletions(flag, nodes, ancestry)


def _from_deletions(flag: Cell, nodes: Sequence[Node], ancestry: Ancestry) -> None:
    deletions = [event_of(ref) for ref, value in flag.live.items() if value is True]
    # A version keeps no lone nil write, so a later deletion cannot name the remake's that it follows.
    for ref in [ref for ref, value in flag.live.items() if value is None and event_of(ref) in ancestry]:
        if any(ancestry.saw(deletion, event_of(ref)) for deletion in deletions):
            del flag.live[ref]
    for node in reversed(nodes):
        if (
            _edits(node)
            and any(ancestry.concurrent(deletion, node.id) for deletion in deletions)
            and not any(ancestry.saw(deletion, node.id) for deletion in deletions)
        ):
            flag.live[make_ref(node.id, _RESCUE_INDEX)] = None
            return


def _from_remakes(draft: Draft, remakes: "_Remakes") -> None:
    fields = [cell for name, cell in draft.fields.items() if name != DELETED and name not in STAMPS]
    for cell in (*draft.cells(), *fields):
        for ref, (value, removers) in sorted(cell.removed.items()):
            if value is not None and remakes.are_void(frozenset(removers), event_of(ref)):
                cell.restore(ref)


class _Remakes:
    """Which of their removals stand. The terms are those of the specification."""

    def __init__(self, flag: Cell, nodes: Sequence[Node], ancestry: Ancestry) -> None:
        writes = {**flag.live, **{ref: value for ref, (value, _) in flag.removed.items()}}
        deletions = {event_of(ref) for ref, value in writes.items() if value is True}
        self._saw = ancestry.saw
        self._remakes = {node.id for node in nodes if _is_remake(node, flag)}
        self._users = Chains(ancestry, (n.id for n in nodes if n.id in self._remakes or _edits(n)))
        self._deletions = Chains(ancestry, (node.id for node in nodes if node.id in deletions))
        self._answers: dict[tuple[frozenset[bytes], bytes], bool] = {}

    def are_void(self, removers: frozenset[bytes], writer: bytes) -> bool:
        """Whether only remakes removed a write, and each while someone else still had it."""
        if not removers <= self._remakes:
            return False
        if (removers, writer) not in self._answers:
            standing = set(removers)
            while void := {
                remake
                for remake in standing
                if any(
                    keeper not in removers and self._saw(keeper, writer)
                    for keeper in self._last_keepers(remake, standing)
                )
            }:
                standing -= void
            self._answers[removers, writer] = not standing
        return self._answers[removers, writer]

    def _last_keepers(self, remake: bytes, unseen: set[bytes]) -> Iterator[bytes]:
        """Those that saw none of `unseen`, less some that another of them saw."""
        saw = self._saw
        for survivor, ends in self._survivors(remake):
            for user in self._users.last(before=survivor, without=unseen):
                if not any(saw(event, user) for event in (remake, *ends)):
                    yield user

    def _survivors(self, remake: bytes) -> Iterator[tuple[bytes, list[bytes]]]:
        """The last users that no end saw, with and without each end. Each has the last ends that it saw."""
        ends, queue = self._ends(remake), self._users.last()
        queued = set(queue)
        for user in queue:
            if not any(self._saw(end, user) for end in ends):
                yield user, (seen := self._ends(remake, before=user))
                earlier = (each for end in seen for each in self._users.last(before=user, without=[end]))
                queue += (new := set(earlier) - queued)
                queued |= new

    def _ends(self, remake: bytes, before: bytes | None = None) -> list[bytes]:
        last = self._deletions.last(before=before, without=[remake])
        return [deletion for deletion in last if not self._saw(remake, deletion)]


def _is_remake(node: Node, flag: Cell) -> bool:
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
