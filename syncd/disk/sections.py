"""The sections that a person marks in a text file, to say who gets them. No I/O.

    <!-- syncd:local -->             never leaves this machine
    <!-- /syncd:local -->
    <!-- syncd:only claude codex --> syncs, and reaches only these agents
    <!-- /syncd:only -->

A marker has a line of its own, or a pair of them encloses one whole line. A marker quoted as code is text.
Any other use is an error, since a guess could send out what was meant to stay.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from syncd.disk import block
from syncd.disk.block import BrokenBlockError, body_start

LOCAL_BEGIN = "<!-- syncd:local -->"
LOCAL_END = "<!-- /syncd:local -->"

# Release 0.1.0 syncs local sections like any text. Here they must stay part of the synced text, or the next
# save would delete them from the machine that wrote them. So their markers are written with this after them.
_SYNCED = " <!-- synced by an older syncd, so not local here -->"
_MARKER = re.compile(r"<!--\s*+(/?)\s*+syncd\s*+:\s*+(/?)(\w*)([^<>]*?)(?:(-->)|(?=[<>])|$)", re.IGNORECASE)
_BLOCK_MARKERS = ("begin", "end", "generated")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})(.*)")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})[^`]+\1")


class BrokenSectionError(BrokenBlockError):
    """A section's markers are wrong. The message names the line, and not the file."""


class Line(NamedTuple):
    """A line without its markers. `agents` is None where it is for all of them."""

    text: str
    is_local: bool = False
    agents: frozenset[str] | None = None


class _Marker(NamedTuple):
    line: int
    kind: str
    closes: bool
    words: tuple[str, ...]
    is_well_placed: bool


def shared_lines(lines: tuple[str, ...]) -> tuple[str, ...]:
    """Returns the lines that sync: all but local sections and syncd's block. Raises `BrokenBlockError`."""
    if not _may_have_markers(lines):
        return lines
    kept = {index for span in local_spans(lines) for index in span} | set(_block(lines))
    return tuple(line.removesuffix(_SYNCED) for index, line in enumerate(lines) if index not in kept)


def with_local(old: tuple[str, ...], shared: Sequence[str]) -> tuple[str, ...]:
    """Returns `shared` with the local sections of `old`, each after the line that it followed."""
    new = _as_arrived(shared) if _may_have_markers(shared) else tuple(shared)
    spans = local_spans(old) if _may_have_markers(old) else []
    if not spans:
        return new
    sections = [old[span.start : span.stop] for span in spans]
    places, taken = [], 0
    for span in spans:
        places.append(span.start - taken)
        taken += len(span)
    top = body_start(new)
    was = shared_lines(old)
    moved = _follow(was, shared, places)
    in_body = [
        max(now, top) if then >= body_start(was) else now for then, now in zip(places, moved, strict=True)
    ]
    # Inside a code fence that has arrived, the markers would be text, and the section would sync.
    for attempt in (in_body, [top] * len(spans)):
        result = _inserted(new, attempt, sections)
        try:
            # A local section may hold one for some agents, and those do not nest.
            if any(map(only_spans, sections)):
                only_spans(result)
            if shared_lines(result) == tuple(shared):
                return result
        except BrokenSectionError:
            continue
    return _inserted(new, [0] * len(spans), sections)


def local_spans(lines: Sequence[str]) -> list[range]:
    """Returns where the local sections are, markers included. Raises `BrokenSectionError`."""
    return [span for span, _ in _sections(_markers(lines), "local")]


def only_spans(lines: Sequence[str]) -> list[range]:
    """Returns where the sections for some agents are, markers included. Raises `BrokenSectionError`."""
    return [span for span, _ in _sections(_markers(lines), "only")]


def audiences(lines: Sequence[str]) -> list[Line]:
    """Says of each line who gets it. Markers and syncd's block are left empty. Raises `BrokenBlockError`."""
    markers = _markers(lines)
    for marker in markers:
        if marker.kind not in ("local", "only"):
            raise _broken(marker, "is neither syncd:local nor syncd:only")
    ours = _block(lines)
    found = [Line("" if index in ours else line) for index, line in enumerate(lines)]
    for marker in markers:
        found[marker.line] = Line(_MARKER.sub("", lines[marker.line]).strip())
    for span, _ in _sections(markers, "local"):
        found[span.start : span.stop] = [found[index]._replace(is_local=True) for index in span]
    for span, names in _sections(markers, "only"):
        found[span.start : span.stop] = [found[index]._replace(agents=frozenset(names)) for index in span]
    return found


def check(lines: Sequence[str]) -> None:
    """Raises `BrokenSectionError` if any marker is wrong."""
    if _may_have_markers(lines):
        audiences(lines)


def fences(lines: Sequence[str]) -> list[range]:
    """Returns where the fenced code blocks are, fences included. A fence that never closes opens none."""
    found = [(index, fence) for index, line in enumerate(lines) if (fence := _FENCE.match(line))]
    # The longest closing fence of each kind that is still to come, so that an open one costs no search.
    longest, ahead = {"`": 0, "~": 0}, []
    for _, fence in reversed(found):
        ahead.append(longest[fence[1][0]])
        if not fence[2].strip():
            longest[fence[1][0]] = max(longest[fence[1][0]], len(fence[1]))
    spans, start, opening = [], 0, ""
    for (index, fence), closable in zip(found, reversed(ahead), strict=True):
        if not opening and len(fence[1]) <= closable:
            start, opening = index, fence[1]
        elif opening and fence[1].startswith(opening) and not fence[2].strip():
            spans.append(range(start, index + 1))
            opening = ""
    return spans


def _block(lines: Sequence[str]) -> range:
    return range(*(block.span(lines) or (0, 0)))


def _may_have_markers(lines: Sequence[str]) -> bool:
    return "<!--" in (text := "\n".join(lines)) and "syncd" in text.lower()


def _markers(lines: Sequence[str]) -> list[_Marker]:
    return [
        marker
        for index, markers in _marked_lines(lines)
        for marker in markers
        if not (marker.kind == "local" and lines[index].endswith(_SYNCED))
    ]


def _marked_lines(lines: Sequence[str]) -> Iterator[tuple[int, list[_Marker]]]:
    if not _may_have_markers(lines):
        return
    ours = _block(lines)
    lines = (*lines[: ours.start], *[""] * len(ours), *lines[ours.stop :])
    quoted = {index for span in fences(lines) for index in span}
    for index, line in enumerate(lines):
        if "<!--" in line and index not in quoted and (markers := _on_line(index, line)):
            yield index, markers


def _on_line(index: int, line: str) -> list[_Marker]:
    bare = _CODE_SPAN.sub("code", line).strip()
    hits = [hit for hit in _MARKER.finditer(bare) if hit[3].lower() not in _BLOCK_MARKERS]
    closes = [bool(hit[1] or hit[2]) for hit in hits]
    is_whole_line = bool(hits) and hits[0].start() == 0 and hits[-1].end() == len(bare)
    is_well_placed = is_whole_line and closes in ([False], [True], [False, True])
    return [
        _Marker(
            index,
            hit[3].lower(),
            closing,
            tuple(hit[4].lower().replace(",", " ").split()),
            is_well_placed and bool(hit[5]),
        )
        for hit, closing in zip(hits, closes, strict=True)
    ]


def _sections(markers: Sequence[_Marker], kind: str) -> Iterator[tuple[range, tuple[str, ...]]]:
    opened: _Marker | None = None
    for marker in (marker for marker in markers if marker.kind == kind):
        if not marker.is_well_placed:
            raise _broken(marker, "is not a whole comment on a line of its own")
        if opened and marker.closes:
            yield range(opened.line, marker.line + 1), opened.words
            opened = None
        elif opened:
            break
        elif marker.closes:
            raise _broken(marker, f"closes a syncd:{kind} section that nothing opened")
        elif kind == "only" and not marker.words:
            raise _broken(marker, "names no agent")
        else:
            opened = marker
    if opened:
        raise _broken(opened, f"has no <!-- /syncd:{kind} --> to close it")


def _broken(marker: _Marker, problem: str) -> BrokenSectionError:
    return BrokenSectionError(f"the marker on line {marker.line + 1} {problem}")


def _as_arrived(lines: Sequence[str]) -> tuple[str, ...]:
    local = {index for index, markers in _marked_lines(lines) if any(m.kind == "local" for m in markers)}
    return tuple(line + _SYNCED if index in local else line for index, line in enumerate(lines))


def _follow(old: Sequence[str], new: Sequence[str], places: Sequence[int]) -> list[int]:
    """Finds each place between two lines of `old` again in `new`."""
    # Loaded only here, so that briefings and hooks do not wait for it.
    from syncd_protocol.merge.hunks import hunks

    changes = list(hunks(old, new))
    starts = [gone.start for gone, _ in changes]
    arrived: defaultdict[str, list[int]] = defaultdict(list)
    for index in (index for _, come in changes for index in come):
        arrived[new[index]].append(index)
    found = []
    for place in places:
        if not (count := bisect_right(starts, place - 1)):
            found.append(place)
            continue
        gone, come = changes[count - 1]
        above = next((at for at in range(place - 1, gone.start - 1, -1) if old[at].strip()), None)
        if place <= gone.stop and above is not None and len(moved := arrived[old[above]]) == 1:
            found.append(min(moved[0] + place - above, len(new)))
        elif place < gone.stop:
            found.append(min(come.start + place - gone.start, come.stop))
        else:
            found.append(come.stop + place - gone.stop)
    return found


def _inserted(
    lines: Sequence[str], places: Sequence[int], sections: Sequence[Sequence[str]]
) -> tuple[str, ...]:
    result: list[str] = []
    done = 0
    for place, section in sorted(zip(places, sections, strict=True), key=lambda pair: pair[0]):
        result += [*lines[done:place], *section]
        done = place
    return (*result, *lines[done:])
