"""Bytes to lines and back.

A file reads as the same lines whatever its encoding, byte-order mark or line ends. Writing lines over a
file keeps all three, and each line that stays keeps its exact bytes, even in a file that mixes styles.
"""

import codecs
import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

_LEGACY = "cp1252"
# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = {
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-8": codecs.BOM_UTF8,
}
_ENDS = {"lf": "\n", "crlf": "\r\n", "cr": "\r"}
_END_NAMES = {end: name for name, end in _ENDS.items()}
_LINE_END = re.compile(r"(\r\n|\n|\r)")
_RUN = re.compile(r"(lf|crlf|cr)\*([0-9]{1,6})")
_MOST_RUNS = 64
# Windows-1252 with its five gaps filled as Windows fills them, so that any bytes read and write back.
_LEGACY_CHARACTERS = "".join(bytes([byte]).decode(_LEGACY, "ignore") or chr(byte) for byte in range(256))
_LEGACY_BYTES = codecs.charmap_build(_LEGACY_CHARACTERS)


@dataclass(frozen=True)
class Style:
    encoding: str = "utf-8"
    bom: bool = False
    newline: str = "\n"
    final_newline: bool = True
    # For mixed line ends: each end, and how many lines in a row have it.
    runs: tuple[tuple[str, int], ...] = ()

    def __str__(self) -> str:
        """Only what differs from plain UTF-8 with LF, so the usual style is the empty string."""
        words = [
            self.encoding if self.encoding != "utf-8" else "",
            "bom" if self.bom else "",
            _END_NAMES[self.newline] if self.newline != "\n" else "",
            "" if self.final_newline else "unterminated",
            *(f"{_END_NAMES[end]}*{count}" for end, count in self.runs),
        ]
        return " ".join(filter(None, words))

    @staticmethod
    def parse(value: object) -> "Style":
        """Reads what `str` wrote. It may come from another device, so unknown words are skipped."""
        if not value or not isinstance(value, str):
            return PLAIN
        words = value.split()[: _MOST_RUNS + 4]
        encoding = next((word for word in words if word in _MARKS or word == _LEGACY), "utf-8")
        newline = next((_ENDS[word] for word in words if word in _ENDS), "\n")
        runs = tuple((_ENDS[run[1]], int(run[2])) for run in map(_RUN.fullmatch, words) if run)
        return Style(encoding, "bom" in words, newline, "unterminated" not in words, runs)


PLAIN = Style()


@dataclass(frozen=True)
class Text:
    lines: tuple[str, ...] = ()
    style: Style = PLAIN
    # Each line's own bytes and end, kept only where the style alone might not give them back.
    spellings: tuple[tuple[bytes, str], ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return "".join(line + "\n" for line in self.lines)


_NO_TEXT = Text()


def decode(data: bytes) -> Text | None:
    """None for what is not text. A line that is not UTF-8 is read as Windows-1252, which loses no byte."""
    encoding, bom = _sniff(data)
    body = data[len(_MARKS[encoding]) :] if bom else data
    try:
        whole, clean = body.decode(encoding), True
    except UnicodeDecodeError:
        if encoding != "utf-8":
            return None
        whole, clean = body.decode("latin-1"), False
    if "\0" in whole:
        return None
    if clean and "\r" not in whole:
        lines = whole.split("\n")
        final_newline = not lines[-1]
        is_plain = final_newline and not bom and encoding == "utf-8"
        style = PLAIN if is_plain else Style(encoding, bom, "\n", final_newline)
        return Text(tuple(lines[:-1] if final_newline else lines), style)
    return _decode_by_line(whole, encoding, bom, clean)


def encode(lines: Sequence[str], like: Text | Style = PLAIN) -> bytes:
    """The bytes of these lines in a style, or in the manner of the file that they replace."""
    style, old = (like.style, like) if isinstance(like, Text) else (like, _NO_TEXT)
    mark = _MARKS.get(style.encoding, b"") if style.bom else b""
    if not lines:
        return mark
    # A last line that is empty exists only through its line end.
    terminated = style.final_newline or not lines[-1]
    if not old.spellings and not style.runs and style.encoding != _LEGACY:
        whole = style.newline.join(lines) + (style.newline if terminated else "")
        return mark + whole.encode(style.encoding, "replace")
    wide = "utf-8" if style.encoding == _LEGACY else style.encoding
    pieces, previous = [mark], ""
    for spelled, end in _spell(lines, old, style):
        # CR, then an empty line that ends in LF, would read back as one CRLF.
        previous = "\r\n" if previous == "\r" and not spelled and end == "\n" else end
        pieces += [spelled, previous.encode(wide)]
    return b"".join(pieces if terminated else pieces[:-1])


def _sniff(data: bytes) -> tuple[str, bool]:
    for encoding, mark in _MARKS.items():
        if data.startswith(mark):
            return encoding, True
    if b"\0" in data and len(data) % 2 == 0:
        # UTF-16 without a mark: in Latin script, nearly every other byte is zero.
        even, odd, half = data[0::2].count(0), data[1::2].count(0), len(data) // 2
        if max(even, odd) * 2 > half and min(even, odd) * 10 < half:
            return ("utf-16-be" if even > odd else "utf-16-le"), False
    return "utf-8", False


def _decode_by_line(whole: str, encoding: str, bom: bool, clean: bool) -> Text:
    parts = _LINE_END.split(whole)
    lines, ends = parts[0::2], parts[1::2]
    newline = Counter(ends).most_common(1)[0][0] if ends else "\n"
    final_newline = not lines[-1]
    if final_newline:
        lines.pop()
    else:
        ends.append(newline)
    runs = tuple((end, len(list(run))) for end, run in groupby(ends))
    if clean and len(runs) == 1:
        return Text(tuple(lines), Style(encoding, bom, newline, final_newline))
    spelled = [line.encode(encoding if clean else "latin-1") for line in lines]
    if not clean:
        lines, encoding = _read_legacy(spelled, bom)
    style = Style(encoding, bom, newline, final_newline, runs if 1 < len(runs) <= _MOST_RUNS else ())
    return Text(tuple(lines), style, tuple(zip(spelled, ends, strict=True)))


def _read_legacy(spelled: list[bytes], bom: bool) -> tuple[list[str], str]:
    """Line by line, so that one stray byte does not garble the rest of a UTF-8 file."""
    lines, lead = [], 0
    for raw in spelled:
        try:
            lines.append(raw.decode())
            lead -= not raw.isascii()
        except UnicodeDecodeError:
            lines.append(codecs.charmap_decode(raw, "strict", _LEGACY_CHARACTERS)[0])
            lead += 1
    return lines, _LEGACY if lead > 0 and not bom else "utf-8"


def _spell(lines: Sequence[str], old: Text, style: Style) -> list[tuple[bytes, str]]:
    if not old.spellings and sum(count for _, count in style.runs) == len(lines):
        ends = [end for end, count in style.runs for _ in range(count)]
        return [(_encode_line(line, style.encoding), end) for line, end in zip(lines, ends, strict=True)]
    # Matching from the end keeps the user's lines apart from equal ones in a block above them.
    kept: defaultdict[str, deque[tuple[bytes, str]]] = defaultdict(deque)
    for line, spelling in zip(old.lines, old.spellings, strict=False):
        kept[line].append(spelling)
    return [
        kept[line].pop() if kept.get(line) else (_encode_line(line, style.encoding), style.newline)
        for line in reversed(lines)
    ][::-1]


def _encode_line(line: str, encoding: str) -> bytes:
    if encoding != _LEGACY:
        return line.encode(encoding, "replace")
    try:
        return codecs.charmap_encode(line, "strict", _LEGACY_BYTES)[0]
    except UnicodeEncodeError:
        return line.encode("utf-8", "replace")


def splice(text: Text, start: int, stop: int, lines: Sequence[str]) -> Text:
    """`text` with `lines` in place of those from `start` to `stop`, and every other line untouched."""
    spellings = text.spellings
    if spellings:
        added = [(_encode_line(line, text.style.encoding), text.style.newline) for line in lines]
        spellings = (*spellings[:start], *added, *spellings[stop:])
    return Text((*text.lines[:start], *lines, *text.lines[stop:]), text.style, spellings)
