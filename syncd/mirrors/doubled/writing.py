"""Reads from the histories of related files how often people wrote some lines. No I/O.

A rename writes nothing: the lines that leave one name, and that the same device saves under another, have
only moved. Follow-up edits write nothing either.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from syncd.log.record import CARRY, FOLLOW, KEEP, TIDY
from syncd.mirrors.renames import pairing
from syncd.mirrors.renames.tracing import deletes, flags
from syncd.times import MINUTE
from syncd_protocol import follow, merge
from syncd_protocol.record import History, Signed, ancestors, descendants, reopened

FOLLOW_UPS = (*follow.ACTIONS, FOLLOW, TIDY)
# How far apart in time the two halves of an unrecognised rename may be.
MOVE_MS = 10 * MINUTE
_VERSIONS_KEPT = 8


class _Departure(NamedTuple):
    """An event whose file may turn up under another name, and those of its lines that have not yet.

    That is a rename or a deletion. It is also a carry-over on `join`, after which syncd cannot tell a
    renamed file from a new one until it has looked at the disk again.
    """

    path: str
    event: Signed
    lines: Counter[str]
    texts: Sequence[Sequence[str]] = ()
    """For a carry-over: what it added, and the whole text. The new file resembles one of them."""

    def leads_to(self, path: str, save: Signed) -> bool:
        if path == self.path or save.author != self.event.author or save.note.action == CARRY:
            return False
        if path == self.event.note.renamed_to:
            return True
        is_near = abs(save.time_ms - self.event.time_ms) <= MOVE_MS
        return is_near and (not self.texts or any(_are_alike(text, _written(save)) for text in self.texts))


class Writing:
    def __init__(self, histories: Mapping[str, History], lines: set[str]) -> None:
        self._histories, self._lines = histories, lines
        self._nodes = {node.id: node for history in histories.values() for node in history.nodes}
        self._recent: dict[merge.Heads, merge.Version] = {}
        self._added: defaultdict[str, list[tuple[str, bytes]]] = defaultdict(list)
        self._moved: defaultdict[str, list[tuple[str, bytes]]] = defaultdict(list)
        self._departures = [each for path in histories for each in self._departures_from(path)]
        self.left = {departure.path for departure in self._departures}
        """The names that a file may once have left."""
        self.repeated: set[str] = set()
        """The lines that a person has had twice in one file."""
        self.kept_in: defaultdict[str, set[str]] = defaultdict(set)
        """For each line, the files in which a person has chosen to keep it."""
        for path, history in histories.items():
            taken_back = reopened(history.effective)
            for event in history.effective:
                if event.id not in taken_back:
                    self._read(path, event)
        for departure in self._departures:
            self._discount(departure)

    def times(self, line: str) -> int:
        """Returns how often a line was added. Devices that put it in one file at once count as one."""
        counted = list(self._moved[line])
        for path, event in self._added[line]:
            nodes, others = self._histories[path].nodes, {one for other, one in counted if other == path}
            if not others or others <= ancestors(nodes, [event]) | descendants(nodes, [event]):
                counted.append((path, event))
        return max(len(counted) - len(self._moved[line]), 1)

    def meant_beside(self, path: str, twins: Mapping[str, str]) -> set[str]:
        """Returns the lines that a person has put in one file with their twins, or has chosen to keep so."""

        def beside(heads: Sequence[bytes]) -> set[str]:
            text = set(self._text(heads))
            return {line for line, twin in twins.items() if line in text and twin in text}

        events, meant = self._histories[path].effective if twins else [], set[str]()
        taken_back, lines = reopened(events), {*twins, *twins.values()}
        for event in (event for event in events if event.id not in taken_back):
            writes = not lines.isdisjoint(_written(event))
            if event.note.action == KEEP or (writes and event.note.action == "settle"):
                meant |= beside([event.id])
            # A copy that has erased text is united with its record only once a person has approved that.
            elif writes and (is_save(event) or event.note.united):
                meant |= beside([event.id]) - beside(self._nodes[event.id].parents)
        return meant

    def _discount(self, departure: _Departure) -> None:
        """Lines that were deleted with their file count no more, though an edit made apart keeps them."""
        if departure.event.note.action == "delete":
            seen = ancestors(self._histories[departure.path].nodes, [departure.event.id])
            for line in departure.lines:
                self._added[line] = [(path, event) for path, event in self._added[line] if event not in seen]

    def _departures_from(self, path: str) -> Iterator[_Departure]:
        for event in self._histories[path].effective:
            if event.note.action == CARRY:
                texts = (_written(event), self._text([event.id]))
                yield _Departure(path, event, self._counts([event.id]), texts)
            elif deletes(event) and event.note.action not in FOLLOW_UPS:
                text = self._text(self._nodes[event.id].parents)
                # An erasure may have reached the old name and not the new one.
                twins = pairing.masked_twins((line for line in text if merge.MARK in line), self._lines)
                lines = Counter(filter(self._lines.__contains__, (*text, *twins.values())))
                yield _Departure(path, event, lines | self._written_apart(path, event))

    def _written_apart(self, path: str, event: Signed) -> Counter[str]:
        """Returns the lines that may have been in a file as it left, if the record of that write was lost."""
        history = self._histories[path]
        known = ancestors(history.nodes, [event.id]) | descendants(history.nodes, [event.id])
        apart = (other for other in history.effective if other.id not in known)
        return Counter(self._lines.intersection(line for other in apart for line in _written(other)))

    def _read(self, path: str, event: Signed) -> None:
        if event.note.action == KEEP:
            for line, count in self._counts([event.id]).items():
                self.kept_in[line].add(path)
                self.repeated.update([line] if count > 1 else [])
        if event.note.action in FOLLOW_UPS or event.payload is None:
            return
        # A file that is made again shows lines that its event does not write.
        lines = self._lines if flags(event.payload.change) else self._lines.intersection(_written(event))
        # Every save may write a line that people repeat, and once is enough to know.
        if not (lines := lines - self.repeated):
            return
        before, after = self._counts(self._nodes[event.id].parents), self._counts([event.id])
        sources = [each for each in self._departures if each.leads_to(path, event)]
        for line in lines.intersection(after - before):
            moved = next((each.lines.pop(line) for each in sources if line in each.lines), 0)
            in_own_copy = after[line] if is_save(event) else after[line] - before[line]
            if in_own_copy > max(moved, 1):
                self.repeated.add(line)
            elif moved:
                self._moved[line].append((path, event.id))
            elif not (before[line] or (event.note.united and self._was_in(path, line))):
                self._added[line].append((path, event.id))

    def _was_in(self, path: str, line: str) -> bool:
        """A copy that meets its record was written apart from it, even if the record has since left."""
        return any(other == path for other, _ in (*self._added[line], *self._moved[line]))

    def _counts(self, heads: Sequence[bytes]) -> Counter[str]:
        return Counter(filter(self._lines.__contains__, self._text(heads)))

    def _text(self, heads: Sequence[bytes]) -> Sequence[str]:
        version = merge.version_at(heads, self._nodes.__getitem__, self._recent.get)
        self._recent[version.heads] = version
        if len(self._recent) > _VERSIONS_KEPT:
            del self._recent[next(iter(self._recent))]
        content = merge.show(version)
        return () if content.deleted else content.lines


def is_save(event: Signed) -> bool:
    """Whether the version that an event makes is a text that its author had, and none that syncd joined."""
    return not event.note.united and event.note.action not in (
        *FOLLOW_UPS,
        CARRY,
        "settle",
        "undo",
        "approve",
    )


def _are_alike(one: Sequence[str], other: Sequence[str]) -> bool:
    twins = pairing.masked_twins(one, other)
    return pairing.is_alike([twins.get(line, line) for line in one], other)


def _written(event: Signed) -> list[str]:
    texts = merge.texts(event.payload.change) if event.payload else ()
    return [line for text in texts if isinstance(text, str) for line in text.split("\n")]
