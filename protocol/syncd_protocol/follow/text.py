"""Merges two edited texts with their base, so that edits follow moved lines.

    base      ours      theirs      merged
    - pear    - apple   - pears     - apple
    - apple   - fig     - apple     - fig
    - fig     - pear    - fig       - pears

Each line gets an id (`sides`), passages with no clean answer are set apart (`passages`), and the rest is put
in order (`order`). Then each line takes the text of whichever side changed it.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..merge.shared import says_something
from . import outline
from .order import arrange
from .outline import Kind, Line
from .passages import Rivals, rivals
from .sides import TOP, Side
from .spacing import Spacing, choose


class Passage(NamedTuple):
    """One side of a conflict: who wrote it, and the numbers of its lines. It has none if they deleted it."""

    author: bytes
    lines: Sequence[int]


class Base(NamedTuple):
    lines: Sequence[str]
    conflicts: Sequence[Sequence[int]] = ()
    """The line numbers of each conflict that is open in it."""
    is_doubtful: bool = False
    """It may show lines twice, and each side may have mended that in its own way."""


class Text(NamedTuple):
    lines: Sequence[str]
    author: bytes = b""


class Merged(NamedTuple):
    lines: list[str]
    conflicts: list[list[Passage]]
    is_needed: bool
    """Whether a side moved lines, or both wrote one passage: what merging line by line gets wrong."""
    joined: set[str]
    """The lines that both sides added, and that show once."""


def merge_texts(base: Base, ours: Text, theirs: Text, ranks: Mapping[str, int]) -> Merged:
    """`ranks` gives each line's place in the merge line by line, and so orders what nothing else does."""
    (old, old_end), *edited = (outline.read(lines) for lines in (base.lines, ours.lines, theirs.lines))
    new_ids: dict[Hashable, int] = {}
    sides = one, other = Side(old, edited[0][0], new_ids), Side(old, edited[1][0], new_ids)
    ids = {n: line for line, n in enumerate(n for n, text in enumerate(base.lines) if text.strip())}
    undecided = [[ids[n] for n in lines if n in ids] for lines in base.conflicts]
    contested = {
        min(pair[0][:1] + pair[1][:1]): pair
        for pair in rivals(one, other, undecided, is_doubtful=base.is_doubtful)
    }
    echoes = _echoes(one, other, contested.values()) | _echoes(other, one, contested.values())
    joined = {line.text for n, line in one.lines.items() if one.is_new(n) and n in other.lines}
    joined.update(side.lines[n].text for side in sides for n in echoes if n in side.lines)
    gaps = Spacing(old, sides)
    written_as = [dict(side.lines) for side in sides]
    kept = [_kept(sides, number, contested, echoes) for number in (0, 1)]
    lead = int(len(other.moved) > len(one.moved))
    order = arrange(sides[lead], sides[1 - lead], kept[lead], kept[1 - lead], gaps, ranks)

    lines: list[str] = []
    conflicts = []
    above = TOP
    for line in order:
        if line not in contested:
            lines += (*gaps.between(above, line), _text(line, one, other))
            above = line
            continue
        written = zip(written_as, contested[line], (ours.author, theirs.author), strict=True)
        passages = [([side[n] for n in ids], ids, author) for side, ids, author in written]
        passages.sort(key=lambda each: (not each[0], [ranks.get(line.text, 0) for line in each[0][:1]]))
        if len({tuple(line.text for line in each[0]) for each in passages}) == 1:
            del passages[1]
        lines += gaps.between(above, passages[0][1][0])
        conflict = _write_passages(lines, [(passage, author) for passage, _, author in passages])
        conflicts += [conflict] if len(conflict) > 1 else []
        above = passages[0][1][-1]
    lines += choose(old_end, edited[0][1], edited[1][1])
    rewritten = any(all(sizes := [len(p.lines) for p in each]) and max(sizes) > 1 for each in conflicts)
    return Merged(lines, conflicts, bool(one.moved or other.moved) or rewritten, joined)


def _echoes(side: Side, other: Side, contested: Iterable[Rivals]) -> set[int]:
    """The lines that `side` added, and that `other` wrote in the same section in place of an old line."""
    apart = {line for pair in contested for passage in pair for line in passage}
    reworded = {
        (other.headings[n], line.text)
        for n, line in other.lines.items()
        if not other.is_new(n) and other.changed(n) and side.wording(n) != line.wording
    }
    return {
        n
        for n, line in side.lines.items()
        if side.is_new(n) and n not in apart and n not in other.lines and line.kind is not Kind.CODE
        if (side.headings[n], line.text) in reworded and says_something(line.text)
    }


def _kept(sides: Sequence[Side], number: int, contested: dict[int, Rivals], echoes: set[int]) -> list[int]:
    """The lines of one side that stay. A conflict stands there as one line, which this lends to the side."""
    side, other = sides[number], sides[1 - number]
    apart = {line for pair in contested.values() for passage in pair for line in passage}
    opening = {pair[number][0]: line for line, pair in contested.items() if pair[number]}
    for first, line in opening.items():
        side.stand_in(line, first)
    return [
        opening.get(line, line)
        for line in side.ids
        if line in opening
        or not (line in apart or line in echoes or not (side.is_new(line) or line in other.lines))
    ]


def _text(line: int, one: Side, other: Side) -> str:
    """A line as whichever side changed it. Its number in an ordered list counts as a change apart."""
    ours, theirs = one.lines.get(line), other.lines.get(line)
    if ours is None or theirs is None or one.is_new(line):
        return (ours or other.lines[line]).text
    worded = theirs if other.changed(line) else ours
    number = theirs.number if ours.number == one.base[line].number else ours.number
    return (number or worded.number) + worded.wording if worded.number else worded.text


def _write_passages(lines: list[str], passages: list[tuple[list[Line], bytes]]) -> list[Passage]:
    """Appends each passage. Paragraphs and sections get a blank line between them."""
    written: list[Passage] = []
    is_long = any(len(passage) > 1 for passage, _ in passages)
    for passage, author in passages:
        if written and passage and is_long and passage[0].kind in (Kind.HEADING, Kind.TEXT, Kind.FENCE):
            lines.append("")
        numbers = []
        for n, line in enumerate(passage):
            lines += (*(line.gap if n else ()), line.text)
            numbers.append(len(lines) - 1)
        written.append(Passage(author, numbers))
    return written
