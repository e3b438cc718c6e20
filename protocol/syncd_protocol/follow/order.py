"""Puts the lines of a three-way merge in order.

The side that moved more lines leads: its order is the start. The other side's moved lines, and then its new
lines, each go beside the line that they belong with.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from .outline import Kind, Line
from .sides import TOP, Side, headings_of
from .spacing import Spacing

_FEWEST_SORTED = 3
_SORT_KEYS: tuple[Callable[[str], str], ...] = (str, str.casefold)


def arrange(
    leader: Side,
    follower: Side,
    led: list[int],
    followed: list[int],
    spacing: Spacing,
    ranks: Mapping[str, int] | None = None,
) -> list[int]:
    """`led` and `followed` are the lines of each side that stay, in that side's order."""
    placer = _Placer(leader, follower)
    present = set(led)
    moved = follower.moved & present
    if moved:
        known = [line for line in followed if line in present]
        carried = placer.carried(led, known, moved)
        gone = {line for lines in carried.values() for line in lines}
        stays = [line for line in led if line not in gone]
        led = placer.place(stays, [line for line in known if line in carried or line not in gone], carried)
    order = placer.place(led, followed, {line: [line] for line in followed if line not in present})
    lists = (_as_ranked(run, leader, follower, ranks or {}) for run in _lists(order, placer.lines, spacing))
    return [line for run in lists for line in _sorted_again(run, leader, follower)]


class _Placer:
    def __init__(self, leader: Side, follower: Side) -> None:
        self.leader, self.follower = leader, follower
        self.lines = {**follower.lines, **leader.lines}
        before = headings_of(range(len(leader.base)), dict(enumerate(leader.base)))
        # The lines that the leader took from under their heading. What was added beside them stays there.
        self.emigrants = {
            line
            for line, heading in before.items()
            if leader.headings.get(line, heading) != heading and (heading == TOP or heading in leader.lines)
        }

    def carried(self, led: list[int], known: list[int], moved: set[int]) -> dict[int, list[int]]:
        """For the first line of each block that the follower moved, that block as the leader has it."""
        blocks: dict[int, int] = {}
        shared = set(known)
        led_pairs = set(pairwise((TOP, *(line for line in led if line in shared))))
        for above, line in pairwise((TOP, *known)):
            if line not in moved:
                continue
            if above in moved and self._follows(above, line):
                if above in blocks:
                    blocks[line] = blocks[above]
            elif above in blocks or (above, line) not in led_pairs:  # Else the leader has put it there too.
                blocks[line] = line
        carried = defaultdict(list)
        block = None
        for place, line in enumerate(led):
            heading = self.leader.headings[line]
            is_own = line not in self.follower.lines or line in self.emigrants
            if line in blocks and not (is_own and self.follower.headings[line] in blocks):
                block = blocks[line]
            elif is_own and heading in blocks and heading != line:
                block = block if block is not None else blocks[heading]
            elif not (is_own and block is not None and self._belongs_above(led, place, blocks)):
                block = None
            if block is not None:
                carried[block].append(line)
        return carried

    def _follows(self, above: int, line: int) -> bool:
        """Whether the base had only lines between the two that one side has deleted."""
        between = range(above + 1, line)
        return above < line and not any(n in self.leader.lines and n in self.follower.lines for n in between)

    def _belongs_above(self, led: list[int], place: int, blocks: dict[int, int]) -> bool:
        line, above = self.lines[led[place]], self.lines[led[place - 1]]
        below = led[place + 1] if place + 1 < len(led) else TOP
        is_inside = below in blocks and blocks[below] != below
        return is_inside or _is_under(line, above) or not line.opens_unit

    def place(self, order: list[int], wanted: list[int], pieces: dict[int, list[int]]) -> list[int]:
        """Adds each piece to `order`, by the neighbours that its key has in `wanted`."""
        if not pieces:
            return order
        gaps = _Gaps(order, self.lines, self.follower.lines)
        added: defaultdict[int, list[int]] = defaultdict(list)
        anchors = [line for line in wanted if line in pieces or line in gaps.places]
        above = settled = TOP
        runs = [(is_piece, list(run)) for is_piece, run in groupby(anchors, pieces.__contains__)]
        for number, (is_piece, run) in enumerate(runs):
            if not is_piece:
                above = run[-1]
                settled = next((line for line in reversed(run) if line not in self.emigrants), settled)
                continue
            below = runs[number + 1][1][0] if number + 1 < len(runs) else None
            parts = list(self._parts(run))
            for part in parts:
                gap = self._gap(gaps, part[0], above, settled, below, is_last=part is parts[-1])
                added[gap] += (line for key in part for line in pieces[key])
        for lines in added.values():
            lines[:] = self._sections_last(lines)
        return [
            line for gap in range(len(order) + 1) for line in (*added.get(gap, ()), *order[gap : gap + 1])
        ]

    def _parts(self, run: list[int]) -> Iterator[list[int]]:
        """Cuts a run where its first new block starts, and where its first new section does."""
        lines = [self.follower.lines[line] for line in run]
        block = next((n for n, line in enumerate(lines) if line.opens_block), len(run))
        section = next((n for n, line in enumerate(lines) if line.kind is Kind.HEADING), len(run))
        return filter(None, (run[:block], run[block:section], run[section:]))

    def _sections_last(self, lines: list[int]) -> list[int]:
        """Where runs meet in one gap, a line must not end up under another run's heading."""
        here = set(lines)
        return sorted(lines, key=lambda line: self._heading(line) in here)

    def _heading(self, line: int) -> int:
        return self.follower.headings[line] if line in self.follower.headings else self.leader.headings[line]

    def _gap(
        self, gaps: "_Gaps", first: int, above: int, settled: int, below: int | None, *, is_last: bool
    ) -> int:
        """The place in the order before which a part goes."""
        line = self.follower.lines[first]
        start = gaps.after(above)
        end = len(gaps.order) if below is None else gaps.places[below]
        if above != TOP and _is_under(line, self.follower.lines[above]):
            return start
        if gaps.next_shared[start] == end:
            # Its neighbours are still together, with at most the leader's new lines between them.
            if line.kind is Kind.HEADING:
                return end
            return min(end, gaps.next_heading[start] if line.opens_block else gaps.next_block[start])
        opens_below = is_last and below is not None and not self.follower.lines[below].opens_block
        if line.opens_block and opens_below and below not in self.emigrants:
            return end if line.kind is Kind.HEADING else gaps.block_start[end]
        start = gaps.after(settled)
        if line.kind is Kind.HEADING:
            return gaps.next_heading[start]
        return gaps.next_block[start] if line.opens_block else gaps.past_children(start, line)


class _Gaps:
    """The places between the lines of an order, and the way from each to the nearest boundaries."""

    def __init__(self, order: list[int], lines: dict[int, Line], shared: Collection[int]) -> None:
        self.order, self.lines = order, [lines[line] for line in order]
        self.places = {line: place for place, line in enumerate(order)}
        self.next_shared = _next_where([line in shared for line in order])
        self.next_block = _next_where([line.opens_block for line in self.lines])
        self.next_heading = _next_where([line.kind is Kind.HEADING for line in self.lines])
        self.block_start = [0] * len(order)
        for place in range(1, len(order)):
            is_start = self.lines[place].opens_block or self.lines[place - 1].kind is Kind.HEADING
            self.block_start[place] = place if is_start else self.block_start[place - 1]
        self._past: dict[tuple[int, int], int] = {}

    def after(self, line: int) -> int:
        return 0 if line == TOP else self.places[line] + 1

    def past_children(self, start: int, line: Line) -> int:
        """The first place from `start` where `line` would not take another line's children."""
        if (start, line.depth) not in self._past:
            end = start
            while end < len(self.order) and _is_under(self.lines[end], line):
                end += 1
            self._past[start, line.depth] = end
        return self._past[start, line.depth]


def _next_where(flags: Sequence[bool]) -> list[int]:
    found = [len(flags)] * (len(flags) + 1)
    for place in reversed(range(len(flags))):
        found[place] = place if flags[place] else found[place + 1]
    return found


def _is_under(line: Line, above: Line) -> bool:
    return line.depth > above.depth and Kind.HEADING not in (line.kind, above.kind)


def _lists(order: list[int], lines: dict[int, Line], spacing: Spacing) -> Iterator[list[list[int]]]:
    """Cuts the order into lists. Each entry of a list is a line with the lines that are indented under it."""
    entries: list[list[int]] = []
    for line in order:
        this, last = lines[line], lines[entries[-1][0]] if entries else None
        if last and _is_under(this, last):
            entries[-1].append(line)
            continue
        is_entry = (
            last
            and this.kind in (Kind.ITEM, Kind.TEXT)
            and (this.kind, this.depth) == (last.kind, last.depth)
        )
        if last and not (is_entry and not spacing.between(entries[-1][-1], line)):
            yield entries
            entries = []
        entries.append([line])
    yield entries


def _as_ranked(
    entries: list[list[int]], leader: Side, follower: Side, ranks: Mapping[str, int]
) -> list[list[int]]:
    """Where both sides added entries at one place, they stand as the merge line by line has them.

    A save may build on that merge. Any other order would then pass for a move, and be followed as one.
    """

    def rank(entry: list[int]) -> int | None:
        sides = [side for side in (leader, follower) if entry[0] in side.lines]
        is_added = len(sides) == 1 and sides[0].is_new(entry[0])
        return ranks.get(sides[0].lines[entry[0]].text) if is_added else None

    ranked: list[list[int]] = []
    for is_added, group in groupby(entries, lambda entry: rank(entry) is not None):
        run = list(group)
        places = {entry[0]: rank(entry) or 0 for entry in run}
        # A text that also stands elsewhere may have that rank, and would split its passage.
        if is_added and max(places.values()) - min(places.values()) < sum(map(len, run)):
            both = ([entry for entry in run if entry[0] in side.lines] for side in (leader, follower))
            run = list(heapq.merge(*both, key=lambda entry: places[entry[0]]))
        ranked += run
    return ranked


def _sorted_again(entries: list[list[int]], leader: Side, follower: Side) -> list[int]:
    """A list that one side sorted stays sorted, unless the other side put it in an order of its own."""
    firsts = [entry[0] for entry in entries]
    sorters = [side for side in (leader, follower) if not side.moved.isdisjoint(firsts)]
    if sorters and len(entries) > _FEWEST_SORTED:
        lines = {
            line: side.lines[line]
            for side in (follower, leader, *sorters)
            for line in firsts
            if line in side.lines
        }
        for key in _SORT_KEYS:
            if all(_has_sorted(side, firsts, key) for side in sorters):
                keys = {line: key(lines[line].text) for line in firsts}
                entries = sorted(entries, key=lambda entry: keys[entry[0]])
                break
    return [line for entry in entries for line in entry]


def _has_sorted(side: Side, lines: list[int], key: Callable[[str], str]) -> bool:
    own = sorted((line for line in lines if line in side.lines), key=side.places.__getitem__)
    texts = [key(side.lines[line].text) for line in own]
    return len(own) >= _FEWEST_SORTED and texts == sorted(texts)
