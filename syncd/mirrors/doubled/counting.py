"""Finds the lines that stand in more places than people put them. No I/O.

In one file, a line may stand any number of times once a person's save has repeated it. Among related files,
it may stand in as many as it was written in.

Lines of under ten characters do not count, nor those that two devices each added under a new heading of
their own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from syncd.mirrors.doubled.writing import Writing, is_save
from syncd.mirrors.renames.pairing import masked_twins
from syncd_protocol import merge
from syncd_protocol.merge.shared import says_something
from syncd_protocol.merge.view import texts_of
from syncd_protocol.record import History

# Shorter lines, such as `done` or `import os`, recur by chance.
_SHORTEST = 10
# What opens or closes a section, an element or a code block. Taking out a copy would leave one unclosed.
_MARKUP = re.compile(r"\s*(?:<!--\s*/?\s*syncd\s*:[^>]*>|</?[A-Za-z][^>]*>|(?:```|~~~).*)\s*")
_HEADING = re.compile(r"#{1,6}(?= )")


class Extra(NamedTuple):
    """One file's extra lines."""

    repeated: list[str]
    """Those that it has more than once."""
    unmasked: list[str]
    """Those that it also has with a part erased, as when a backup has brought the line back."""
    elsewhere: dict[str, list[str]]
    """For the path of another file, those that both have and that belong there."""


def extra_lines(files: Mapping[str, merge.Version], history_of: Callable[[str], History]) -> dict[str, Extra]:
    """Returns the extra lines of related files, by path. It reads histories only if a line is there twice."""
    shown = {path: _counts(version) for path, version in files.items()}
    suspects = {line for line, count in sum(shown.values(), Counter[str]()).items() if count > 1}
    # An erasure may have reached a line under one name and not the other.
    with_masks = {path for path, counts in shown.items() if any(merge.MARK in line for line in counts)}
    twins = {
        (one, other): masked_twins(shown[one], shown[other]) if with_masks & {one, other} else {}
        for one, other in permutations(shown, 2)
    }
    masks = {path: _masks(files[path], shown[path]) if path in with_masks else {} for path in shown}
    suspects.update(*twins.values(), *masks.values())
    if not suspects:
        return {}
    histories = {path: history_of(path) for path in files}
    writing, found = Writing(histories, suspects), {}
    for path, counts in shown.items():
        repeated = [line for line, count in counts.items() if count > 1 and line not in writing.repeated]
        apart = _in_sections_of_their_own(files[path], histories[path]) if repeated else set()
        unmasked = sorted(masks[path].keys() - writing.meant_beside(path, masks[path]))
        found[path] = Extra([line for line in repeated if line not in apart], unmasked, {})
    holders = Counter(line for counts in shown.values() for line in counts)
    # The lines belong under a name that was never given up, if there is one.
    for first, second in combinations(sorted(files, key=lambda path: (path in writing.left, path)), 2):
        both = [line for line in shown[second] if line in shown[first] and line not in writing.repeated]
        both = [line for line in both if holders[line] > len(writing.kept_in[line])]
        masked = [line for line in twins[second, first] if second not in writing.kept_in[line]]
        if masked or any(holders[line] > writing.times(line) for line in both):
            found[second].elsewhere[first] = list(dict.fromkeys([*both, *masked]))
    return found


def without(lines: Sequence[str], repeated: Collection[str], elsewhere: Collection[str]) -> tuple[str, ...]:
    """Returns a text with only the first copy of each repeated line, and none of those that are elsewhere."""
    first = {line: number for number, line in reversed(list(enumerate(lines))) if line in repeated}
    kept: list[str] = []
    is_gap = False
    for number, line in enumerate(lines):
        if line in elsewhere or first.get(line, number) != number:
            is_gap = True
        elif line.strip() or not is_gap or (kept and kept[-1].strip()):
            kept.append(line)
            is_gap = False
    return tuple(kept[:-1] if is_gap and kept and not kept[-1].strip() else kept)


def with_their_masks(lines: Collection[str]) -> dict[str, str]:
    """Pairs each line that a text also has with a part erased with that form of it."""
    return {line: twin for line, twin in masked_twins(lines, lines).items() if merge.unmasks(line, twin)}


def _counts(version: merge.Version) -> Counter[str]:
    content = merge.show(version)
    lines = () if content.deleted else content.lines
    prose = (line for line in lines if len(line.strip()) >= _SHORTEST and not _MARKUP.fullmatch(line))
    return Counter(filter(says_something, prose))


def _masks(version: merge.Version, lines: Collection[str]) -> dict[str, str]:
    """The sides of a conflict are left out, since they are listed as that."""
    sides = {text for slot in version.body if len(texts := texts_of(slot)) > 1 for text in texts}
    return with_their_masks([line for line in lines if line not in sides])


def _in_sections_of_their_own(version: merge.Version, history: History) -> set[str]:
    """Finds the lines of which each copy was added with a heading of its own, as in a journal's entries."""
    edits = {event.id for event in history.effective if event.parents and is_save(event)}
    above: dict[int, tuple[str, bytes]] = {}
    sections = defaultdict(list)
    for line, event in merge.blame(version):
        if heading := _HEADING.match(line):
            above = {level: each for level, each in above.items() if level < heading.end()}
        sections[line].append(tuple(text for text, by in above.values() if by == event and by in edits))
        if heading:
            above[heading.end()] = (line, event)
    return {line for line, each in sections.items() if all(each) and len(set(each)) == len(each)}
