"""Which equal lines of two independently written texts are one and the same.

Showing a line twice is untidy; tearing it from its paragraph garbles it. So a blank line or a fence is never
shared on its own account, and a code block is never shared by halves.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from .align import Match, align

Pairs = list[tuple[int, int]]

_LONGEST_OVERLAP = 64
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")
_TAG = re.compile(r"[ \t]*</?[A-Za-z]+>[ \t]*\Z")
_WORD = re.compile(r"[0-9A-Za-z\x80-\U0010ffff]")
_HEADING = re.compile(r"#{1,6} ")


def says_something(line: str) -> bool:
    """False for blank lines, fences, rules, lone brackets and lone tags."""
    return bool(_WORD.search(line)) and not _FENCE.match(line) and not _TAG.match(line)


def shared_by_files(left: Sequence[str], right: Sequence[str]) -> Pairs:
    """For two whole files: every matching stretch that says something."""
    matches = align(left, right)
    if not _contains_one(matches, left, right):
        matches = [match for match in matches if _has_words(left, match) or _ends_both(match, left, right)]
    return _whole_code_blocks(_pairs(matches), left, right)


def shared_by_runs(
    left: Sequence[str], right: Sequence[str], left_saves: Sequence[Hashable], right_saves: Sequence[Hashable]
) -> Pairs:
    """For two runs inserted at one place; the saves say which insertion wrote each line.

    Shared are: a run that the other contains, a common opening, and a whole save that the other side has too,
    unless each side put it under a heading of its own.
    """
    matches = align(left, right)
    pairs = _pairs(matches)
    if _contains_one(matches, left, right):
        return _whole_code_blocks(pairs, left, right)
    whole_left = _whole_saves(left_saves, [i for i, _ in pairs])
    whole_right = _whole_saves(right_saves, [j for _, j in pairs])
    kept = []
    i = j = 0
    left_heading = right_heading = False
    for match in matches:
        left_heading = left_heading or any(map(_HEADING.match, left[i : match.i]))
        right_heading = right_heading or any(map(_HEADING.match, right[j : match.j]))
        i, j = match.i + match.size, match.j + match.size
        saved = any(
            (left_saves[x] in whole_left or right_saves[y] in whole_right) and says_something(left[x])
            for x, y in _pairs([match])
        )
        opening = match.i == match.j == 0 and _has_words(left, match)
        if opening or (saved and not (left_heading and right_heading)):
            kept.append(_without_parting_blanks(match, left, right))
    return _whole_code_blocks(_pairs(kept), left, right)


def shared_by_neighbours(above: Sequence[str], below: Sequence[str]) -> Pairs:
    """For two passages that ended up side by side: all of one that the other contains, or their overlap."""
    if set(above).isdisjoint(below):
        return []
    matches = align(above, below)
    if not _contains_one(matches, above, below):
        sizes = range(min(len(above), len(below), _LONGEST_OVERLAP), 0, -1)
        matches = [Match(len(above) - size, 0, size) for size in sizes if above[-size:] == below[:size]][:1]
    if not any(_has_words(above, match) for match in matches):
        return []
    return _whole_code_blocks(_pairs(matches), above, below)


def _pairs(matches: Sequence[Match]) -> Pairs:
    return [(match.i + n, match.j + n) for match in matches for n in range(match.size)]


def _contains_one(matches: Sequence[Match], left: Sequence[str], right: Sequence[str]) -> bool:
    return sum(match.size for match in matches) == min(len(left), len(right))


def _has_words(left: Sequence[str], match: Match) -> bool:
    return any(map(says_something, left[match.i : match.i + match.size]))


def _ends_both(match: Match, left: Sequence[str], right: Sequence[str]) -> bool:
    return (match.i + match.size, match.j + match.size) == (len(left), len(right))


def _whole_saves(saves: Sequence[Hashable], matched: Sequence[int]) -> set[Hashable]:
    sizes = Counter(saves)
    return {save for save, size in Counter(saves[n] for n in matched).items() if size == sizes[save]}


def _without_parting_blanks(match: Match, left: Sequence[str], right: Sequence[str]) -> Match:
    """Where both sides go on differently, each keeps the blank lines that open its next paragraph."""
    size = match.size
    if match.i + size < len(left) and match.j + size < len(right):
        while not left[match.i + size - 1].strip(" \t"):
            size -= 1
    return Match(match.i, match.j, size)


def _whole_code_blocks(pairs: Pairs, left: Sequence[str], right: Sequence[str]) -> Pairs:
    """Drop the pairs inside any code block, unless both its fences and some of its code are shared."""
    for side, lines in ((0, left), (1, right), (0, left)):
        if not (blocks := list(_code_blocks(lines))):
            continue
        matched = {pair[side] for pair in pairs}
        torn: set[int] = set()
        for block in blocks:
            code = block[1:-1]
            if block[0] not in matched or block[-1] not in matched or (code and matched.isdisjoint(code)):
                torn.update(block)
        pairs = [pair for pair in pairs if pair[side] not in torn]
    return pairs


def _code_blocks(lines: Sequence[str]) -> Iterator[range]:
    start, fence = 0, ""
    for number, line in enumerate(lines):
        if found := _FENCE.match(line):
            if not fence:
                start, fence = number, found[1]
            elif found[1].startswith(fence) and line.strip(" \t") == found[1]:
                yield range(start, number + 1)
                fence = ""
