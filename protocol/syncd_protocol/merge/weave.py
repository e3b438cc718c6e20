"""Where concurrently inserted lines go, and which of them are twins: one line that several devices wrote.

Twins are joined into one slot that keeps every write, so a later edit or deletion reaches all copies. Only
concurrent writes are ever joined: a line that someone repeated on purpose stays repeated.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from . import front
from .draft import Cell, Run, unfold
from .graph import Ancestry
from .model import Slot, event_of
from .order import Series, order_insertions
from .shared import Pairs, says_something, shared_by_files, shared_by_neighbours, shared_by_runs


def weave(anchor: Cell, ancestry: Ancestry, *, whole_files: bool) -> None:
    """Make one run of the insertions after `anchor`. Those inside them must be woven already."""
    if len(anchor.runs) == 1:
        return
    series, seen = _series(anchor.runs, ancestry)
    if len(series) == 1:
        return
    woven: list[Cell] = []
    woven_texts: set[str | None] = set()
    outline = [Series(runs[0].event, len(runs), earlier) for runs, earlier in zip(series, seen, strict=True)]
    for number in order_insertions(outline):
        cells = [cell for run in reversed(series[number]) for cell in unfold(run.cells)]
        for cell in cells:
            cell.runs = []
        texts = {*map(Cell.text, cells), *map(_first_text, cells)}
        if woven_texts.isdisjoint(texts):
            woven += cells
        else:
            pairs = _twins(woven, cells, series[number][0].event, ancestry, whole_files)
            woven = _interleave(woven, cells, pairs)
        woven_texts |= texts
    anchor.runs = [Run(b"", woven)]


def _series(runs: Sequence[Run], ancestry: Ancestry) -> tuple[list[list[Run]], list[list[int]]]:
    """Group insertions that simply follow one another, so that no other device's lines come between them."""
    nearest = ancestry.nearest([run.event for run in runs])
    followers = Counter(number for earlier in nearest for number in earlier)
    series: list[list[Run]] = []
    seen: list[list[int]] = []
    series_of: list[int] = []
    for run, earlier in zip(runs, nearest, strict=True):
        if len(earlier) == 1 and followers[earlier[0]] == 1:
            series_of.append(series_of[earlier[0]])
            series[series_of[-1]].append(run)
        else:
            series_of.append(len(series))
            series.append([run])
            seen.append([series_of[number] for number in earlier])
    return series, seen


def _twins(left: list[Cell], right: list[Cell], event: bytes, ancestry: Ancestry, whole_files: bool) -> Pairs:
    """Compare the two sides as they were written apart, leaving out what was added in view of the other."""
    ours = _all_apart(left, event, ancestry)
    if not ours:
        return []
    rival = event_of(left[ours[0]].births[0][0])
    theirs = _all_apart(right, rival, ancestry)
    our_now, their_now = {left[n].text() for n in ours}, {right[n].text() for n in theirs}
    our_texts = _comparable(left, ours, our_now, their_now, right)
    their_texts = _comparable(right, theirs, their_now, our_now, left)
    ours, theirs = list(our_texts), list(their_texts)
    texts = list(our_texts.values()), list(their_texts.values())
    if whole_files:
        pairs = shared_by_files(*texts)
    else:
        pairs = shared_by_runs(
            *texts, [left[n].births[0][1] for n in ours], [right[n].births[0][1] for n in theirs]
        )
    pairs = [(ours[i], theirs[j]) for i, j in pairs]
    if _is_one_untouched_save(left) and _is_one_untouched_save(right):
        return pairs
    return [(i, j) for i, j in pairs if _may_join(left[i], right[j], ancestry)]


def _is_one_untouched_save(cells: list[Cell]) -> bool:
    """Two such sides were written apart as wholes, and nobody has told any of their lines apart."""
    first = cells[0].births[0][1]
    return all(len(cell.births) == 1 and cell.births[0][1] == first and not cell.removed for cell in cells)


def _all_apart(cells: list[Cell], event: bytes, ancestry: Ancestry) -> list[int]:
    """The numbers of the cells that were written apart from the event. An insertion is asked about once."""
    insertion_apart = cache(lambda first: ancestry.concurrent(event_of(first), event))
    return [
        number
        for number, cell in enumerate(cells)
        if (insertion_apart(cell.births[0][1]) if len(cell.births) == 1 else _apart(cell, event, ancestry))
    ]


def _apart(cell: Cell, event: bytes, ancestry: Ancestry) -> bool:
    return all(ancestry.concurrent(event_of(ref), event) for ref, _ in cell.births)


def _comparable(
    cells: list[Cell], numbers: list[int], own: set[str | None], others: set[str | None], rivals: list[Cell]
) -> dict[int, str]:
    """The text to compare each cell by: as it is now if the other side has that too, else as first written.

    A deleted line takes part only if the other side wrote it too and this side has not written it again.
    """
    written = cache(lambda: set(map(_first_text, rivals)))
    texts = {}
    for number in numbers:
        if (now := cells[number].text()) is not None:
            texts[number] = now if now in others else _first_text(cells[number])
            continue
        first = _first_text(cells[number])
        if first in written() and (first not in own or not says_something(first)):
            texts[number] = first
    return texts


def _first_text(cell: Cell) -> str:
    ref = cell.births[0][0]
    return str(cell.live[ref] if ref in cell.live else cell.removed[ref][0])


def _may_join(one: Cell, other: Cell, ancestry: Ancestry) -> bool:
    return (
        all(_apart(one, event_of(ref), ancestry) for ref, _ in other.births)
        and not _told_apart(one, other, ancestry)
        and not _told_apart(other, one, ancestry)
    )


def _told_apart(one: Cell, other: Cell, ancestry: Ancestry) -> bool:
    """Whether someone who had both lines changed only `one`, and so saw them as two."""
    ref, other_ref = one.births[0][0], other.births[0][0]
    if ref not in one.removed:
        return False
    other_editors = other.removed[other_ref][1] if other_ref in other.removed else []
    return any(
        ancestry.saw(editor, event_of(other_ref)) and not any(ancestry.saw(editor, e) for e in other_editors)
        for editor in one.removed[ref][1]
    )


def _interleave(left: list[Cell], right: list[Cell], pairs: Pairs) -> list[Cell]:
    cells: list[Cell] = []
    i = j = 0
    for x, y in pairs:
        left[x].absorb(right[y])
        cells += [*left[i:x], *right[j:y], left[x]]
        i, j = x + 1, y + 1
    return cells + left[i:] + right[j:]


def join_echoes(items: Sequence[Cell | Slot], ancestry: Ancestry) -> list[Cell | Slot]:
    """Join new lines that repeat a concurrent passage directly above them.

    These are twins that reached their place by different operations: one device appended a line, say, while
    the other also removed the line before, which reads as a replacement.
    """

    def is_new(item: Cell | Slot) -> bool:
        if not isinstance(item, Cell):
            return False
        return bool(item.births) or all(event_of(ref) in ancestry for ref in item.live)

    joined: list[Cell | Slot] = []
    living = (item for item in items if not isinstance(item, Cell) or item.text() is not None)
    for new, group in groupby(living, is_new):
        stretch = list(group)
        cells = [item for item in stretch if isinstance(item, Cell)]
        joined += _without_echoes(cells, ancestry) if new else stretch
    return joined


def _without_echoes(cells: list[Cell], ancestry: Ancestry) -> list[Cell]:
    passages: list[list[Cell]] = []
    for cell in cells:
        if not passages or _are_concurrent(passages[-1][-1], cell, ancestry):
            passages.append([])
        passages[-1].append(cell)
    done: list[Cell] = []
    above = passages[0]
    for below in passages[1:]:
        shared = shared_by_neighbours(*([cell.text() or "" for cell in side] for side in (above, below)))
        if shared and all(_echoes(above[i], below[j], ancestry) for i, j in shared):
            above = _interleave(above, below, shared)
        else:
            done += above
            above = below
    return done + above


def _echoes(one: Cell, other: Cell, ancestry: Ancestry) -> bool:
    # Two old lines that were each reworded, and happen to be equal now, are still two lines.
    moved = any(cell.births or None in cell.live.values() for cell in (one, other))
    return moved and _are_concurrent(one, other, ancestry)


def _are_concurrent(one: Cell, other: Cell, ancestry: Ancestry) -> bool:
    """Whether each text of one cell was written apart from each of the other."""
    for ref, text in one.live.items():
        for other_ref, other_text in other.live.items():
            if text is None or other_text is None:
                continue
            if not ancestry.concurrent(event_of(ref), event_of(other_ref)):
                return False
    return True


def join_keys(items: Sequence[Cell | Slot], ancestry: Ancestry) -> list[Cell | Slot]:
    """Join front-matter entries that different events wrote for one key, at the place of the first."""
    joined: list[Cell | Slot] = []
    by_key: dict[str, Cell] = {}
    for item in items:
        if isinstance(item, Cell):
            if (entry := item.text()) is None:
                continue
            first = by_key.setdefault(front.key_of(entry), item)
            if _written_separately(first, item, ancestry):
                first.absorb(item)
                continue
        joined.append(item)
    return joined


def _written_separately(one: Cell, other: Cell, ancestry: Ancestry) -> bool:
    """False for a key that one save, or the base, already had twice."""
    ours, theirs = (
        {event_of(ref) for ref, text in cell.live.items() if text is not None} for cell in (one, other)
    )
    return ours != theirs and any(event in ancestry for event in ours | theirs)
