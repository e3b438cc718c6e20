"""Finds the secrets that a save adds to a file, and describes them without quoting them. No I/O.

Text is read line by line, in any encoding that syncd reads, and also around a stray NUL. In a binary file,
only runs of readable characters are read, since any large enough image has `pw:` in it somewhere.

Each new line of a text is scanned with the five above it. In other files, runs of 16 or more readable
characters are: in images, sound, video, fonts and PDF for known shapes and private keys only.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from syncd.mirrors import content
from syncd.secrets import scan as secrets
from syncd.secrets.masks import masked
from syncd_protocol.merge import Content

# How images, sound, video, fonts and PDF begin. Their data can be printable for long stretches.
_MEDIA = (
    rb"(?s)\xff\xd8\xff|\x89PNG|GIF8[79]a|BM....\0{4}|II\*\0|MM\0\*|\0\0\x01\0|8BPS\0|P[56]\s\d+\s\d+\s255\s"
    rb"|RIFF....(?:WEBP|WAVE|AVI )|\0...ftyp|\x1aE\xdf\xa3|OggS\0|fLaC[\0\x80]|ID3[\x02-\x04]"
    rb"|wOF[F2](?:\0|OTTO)|OTTO\0|\0\x01\0\0|%PDF-\d"
)
_CONTROL = r"[\x01-\x06\x0e-\x1a\x1c-\x1f]"
_READABLE = rb"[ -~\t\r\n]{16,}|(?:[ -~\t\r\n]\0){16,}"
# A secret's name or header may stand this many lines above it.
_LINES_ABOVE = 5


class SecretLine(NamedTuple):
    """A binary file has no line `number`. `shown` is the masked line, where it is safe to show one."""

    number: int | None
    kinds: tuple[str, ...]
    shown: str | None


class _Reading(NamedTuple):
    lines: Sequence[str]
    is_text: bool = True
    is_media: bool = False


def added(copy: content.Copy, before: Content) -> list[SecretLine]:
    """Each line of `copy` that has a secret in it, and that `before` does not have."""
    reading, known = _read(copy.content), set(_read(before).lines)
    lines = list(_new_with_lines_above(reading.lines, known) if known else reading.lines)
    # A NUL may split a secret in two, or be all that sets it apart, so such a line is read both ways.
    legible = [
        line.replace("\0", "") + " " + line.replace("\0", " ") if "\0" in line else line for line in lines
    ]
    text = "\n".join(legible)
    hits = secrets.locate(text, shapes_only=reading.is_media)
    if not hits:
        return []
    is_complete = hits[-1].kind != secrets.TOO_MANY
    values = {text[hit.start : hit.end].strip("*!.,;") for hit in hits}
    starts = [0, *accumulate(len(line) + 1 for line in legible)]
    numbers: dict[str, deque[int]] = defaultdict(deque)
    for number, line in enumerate(copy.text.lines if copy.text else reading.lines, 1):
        numbers[line].append(number)
    found = []
    for index, here in secrets.by_line(text, hits).items():
        line, start = lines[index - 1], starts[index - 1]
        if line in known and here[-1].kind != secrets.TOO_MANY:
            continue
        within = [hit._replace(start=hit.start - start, end=hit.end - start) for hit in here]
        can_show = reading.is_text and is_complete and "\0" not in line
        found.append(
            SecretLine(
                numbers[line].popleft() if reading.is_text else None,
                _kinds(here),
                masked(line, within, values) if can_show else None,
            )
        )
    return found


def summary(found: Sequence[SecretLine]) -> str:
    """Completes "FILE has ..."."""
    first, more = found[0], sum(len(line.kinds) for line in found) - 1
    where = f" on line {first.number}" if first.number else ""
    return f"what looks like {first.kinds[0]}{where}" + (f", and {more} more" if more else "")


def listing(found: Sequence[SecretLine], *, with_lines: bool) -> str:
    """One row for each line, since an approval lets all of them through."""
    return "\n".join(
        (f"line {line.number}, " if line.number else "in binary data, ")
        + " and ".join(dict.fromkeys(line.kinds))
        + (f": {line.shown}" if with_lines and line.shown else "")
        for line in found
    )


def _read(file: Content) -> _Reading:
    blob = content.blob_of(file)
    if blob is None:
        return _Reading(file.lines)
    is_media = re.match(_MEDIA, blob) is not None
    if not is_media:
        lines = content.lines_of(file) or blob.decode("utf-8", "replace").split("\n")
        whole = "".join(lines)
        # Compressed data is about a tenth control characters, and text has next to none.
        if re.subn(_CONTROL, "", whole)[1] <= 4 + (len(whole) - whole.count("\0")) // 50:
            return _Reading(lines)
    runs = b"\n".join(re.findall(_READABLE, blob)).replace(b"\0", b"")
    return _Reading(runs.decode().split("\n"), is_text=False, is_media=is_media)


def _new_with_lines_above(lines: Sequence[str], known: set[str]) -> Iterator[str]:
    done = 0
    for index, line in enumerate(lines):
        if line not in known:
            yield from lines[max(done, index - _LINES_ABOVE) : index + 1]
            done = index + 1


def _kinds(hits: Sequence[secrets.Hit]) -> tuple[str, ...]:
    """One for each secret on a line. Of hits that overlap, the one found first names it."""
    best: list[tuple[int, str]] = []
    end = -1
    for rank, hit in sorted(enumerate(hits), key=lambda ranked: ranked[1].start):
        if hit.start < end and hit.kind != secrets.TOO_MANY:
            best[-1] = min(best[-1], (rank, hit.kind))
        else:
            best.append((rank, hit.kind))
        end = max(end, hit.end)
    return tuple(kind for _, kind in best)
