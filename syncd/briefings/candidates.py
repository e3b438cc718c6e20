"""What a viewer could be told, best first, read only as far as a briefing has room.

Rank is by kind, then a decision's impact or a written handoff before a derived one, then newest first.
Other agents' notes come last.
"""

import heapq
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from syncd.briefings import candidate_store as stored
from syncd.briefings.candidate_store import Group, Shelf
from syncd.briefings.text.page import HEADINGS
from syncd.db.database import Database
from syncd.inbox import store as inbox
from syncd.memories.model import Memory
from syncd.memories.permissions import may_read
from syncd.memories.reads import from_json
from syncd.memories.staleness_store import copies
from syncd.memories.viewer import Viewer, applies, resolve_keys
from syncd.notes import reads as notes

_KINDS = {kind: rank for rank, kind in enumerate(HEADINGS)}
_IMPACTS = {"high": 0, "medium": 1, None: 2, "low": 3}
_MOST_NOTES = 100
_KEPT = 2048

Repos = tuple[str, ...] | None


class Candidates:
    """Remembers what it has read. A caller that outlives a change calls `refresh`."""

    def __init__(self, db: Database, now_ms: int) -> None:
        self._db, self.now_ms = db, now_ms
        self._groups: dict[Shelf, list[Group]] = {}
        self._rivals: dict[tuple[str, ...], list[int]] = {}
        self._notes: dict[tuple[Repos, str | None], tuple[list[notes.Note], int]] = {}
        self._notes_stamp = notes.stamp(db)
        self.contested, self._copies = inbox.contested(db), copies(db)
        # A stamp names one state of one memory, so this never goes stale.
        self.memory = lru_cache(_KEPT)(lambda stamp: from_json(stored.fields(db, stamp)))

    def refresh(self, now_ms: int) -> None:
        """Forgets what may have changed since the last look."""
        self.now_ms = now_ms
        self._groups.clear()
        self._rivals.clear()
        self.contested, self._copies = inbox.contested(self._db), copies(self._db)
        if (stamp := notes.stamp(self._db)) != self._notes_stamp:
            self._notes_stamp = stamp
            self._notes.clear()

    def groups(self, viewer: Viewer, *, user: bool, repo: bool) -> list[Group]:
        """Returns the groups of memories for this viewer, from the user's scope, the repository's or both."""
        shelves = [Shelf("user")] if user else []
        for identity in viewer.repos if repo else ():
            shelves += [Shelf("repo", identity), Shelf("task", identity, viewer.branch)]
        for shelf in shelves:
            if shelf not in self._groups:
                self._groups[shelf] = stored.groups(self._db, shelf, self.now_ms)
        return [group for shelf in shelves for group in self._groups[shelf] if _is_for(group, viewer)]

    def rivals(self, viewer: Viewer) -> list[int]:
        """Returns the stamps of the viewer's memories that share a key with another."""
        if viewer.repos not in self._rivals:
            keyed = stored.sharing_a_key(self._db, viewer.repos)
            self._rivals[viewer.repos] = sorted({*keyed, *self._copies})
        return self._rivals[viewer.repos]

    def outranked(self, viewer: Viewer) -> dict[int, Memory]:
        """By stamp, the memories that give way to another with the same key, or to a team's copy."""
        rivals = {stamp: self.memory(stamp) for stamp in self.rivals(viewer)}
        current = {stamp: one for stamp, one in rivals.items() if applies(one, viewer, self.now_ms)}
        winners = {id(memory) for memory in resolve_keys(current.values())}
        return {stamp: memory for stamp, memory in current.items() if id(memory) not in winners}

    def ranked(self, groups: Iterable[Group]) -> Iterator[int]:
        """The stamps of these groups' memories."""
        for (kind, _), equals in groupby(sorted(groups, key=lambda one: (rank(one), -one.newest)), rank):
            stamps = _merged(list(equals), lambda group: stored.newest_first(self._db, group, self.now_ms))
            if kind == _KINDS["handoff"]:
                yield from sorted(stamps, key=lambda stamp: self.memory(stamp).is_derived)
            else:
                yield from stamps

    def notes(self, viewer: Viewer, repos: Repos) -> tuple[list[notes.Note], int]:
        """The newest of other agents' notes at one level, and how many there are."""
        if repos == () or not may_read(viewer.permissions, viewer.agent, "note", "repo" if repos else "user"):
            return [], 0
        if (key := (repos, viewer.agent)) not in self._notes:
            newest = notes.notes(self._db, repos, _MOST_NOTES, reader=viewer.agent)
            is_all = len(newest) < _MOST_NOTES
            self._notes[key] = newest, len(newest) if is_all else notes.count(self._db, repos, reader=key[1])
        return self._notes[key]


def rank(group: Group) -> tuple[int, int]:
    """Returns a group's sort key: by kind, and for decisions by impact."""
    return _KINDS[group.kind], _IMPACTS.get(group.impact, 2) if group.kind == "decision" else 0


@lru_cache(_KEPT)
def listed(column: str | None) -> tuple[str, ...]:
    """Reads a column that holds a JSON list, or NULL for an empty one."""
    return tuple(json.loads(column)) if column else ()


def _is_for(group: Group, viewer: Viewer) -> bool:
    agents, devices = listed(group.only_agents), listed(group.only_devices)
    return (
        (not agents or viewer.agent is None or viewer.agent in agents)
        and (not devices or viewer.device.casefold() in map(str.casefold, devices))
        and may_read(viewer.permissions, viewer.agent, group.kind, group.scope)
    )


def _merged(
    groups: Sequence[Group], read: Callable[[Group], Iterator[tuple[int, str, int]]]
) -> Iterator[int]:
    """Newest first across groups that come newest first. A group is read only once its turn can have come."""
    heap: list[tuple[int, int, int, Iterator[tuple[int, str, int]]]] = []

    def advance(position: int, rows: Iterator[tuple[int, str, int]]) -> None:
        if row := next(rows, None):
            heapq.heappush(heap, (-row[0], position, row[2], rows))

    opened = 0
    while heap or opened < len(groups):
        if opened < len(groups) and (not heap or groups[opened].newest > -heap[0][0]):
            advance(opened, read(groups[opened]))
            opened += 1
        else:
            _, position, stamp, rows = heapq.heappop(heap)
            yield stamp
            advance(position, rows)
