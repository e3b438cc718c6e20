"""Holding back a save that takes away most of a file."""

from syncd.mirrors import content, losses
from syncd.mirrors.holds import APPROVED, HeldError, Reason
from syncd.mirrors.visit import Visit
from syncd_protocol.merge import Content


def is_cut(visit: Visit, before: Content) -> bool:
    """Tells whether the save takes away most of what the file had."""
    return not visit.place.root.capture_only and losses.is_cut(_size(before), _size(visit.copy.content))


def check_cut(visit: Visit, before: Content) -> None:
    """Holds the save if it takes away most of what the file had."""
    if not is_cut(visit, before):
        return
    had, has = _size(before), _size(visit.copy.content)
    if had.lines and has.lines is not None and has.lines * 2 < had.lines:
        hold_cut(visit, f"{visit.shown} was cut from {had.lines:,} lines to {has.lines:,}")
    else:
        hold_cut(
            visit, f"{visit.shown} was cut from {_bytes(before):,} bytes to {_bytes(visit.copy.content):,}"
        )


def _size(held: Content) -> losses.Size:
    lines, blob = content.lines_of(held), content.blob_of(held)
    if blob and not lines:
        return losses.Size(len(blob.strip(b"\0")))
    pieces = "".join(lines).replace(" ", "").split()  # Splitting at every space is five times slower.
    return losses.Size(len("".join(pieces).encode("utf-8", "replace")), len(lines))


def _bytes(held: Content) -> int:
    return len(content.blob_of(held) or "\n".join((*held.lines, "")).encode("utf-8", "replace"))


def hold_cut(visit: Visit, summary: str) -> None:
    """Raises `HeldError` for a cut, unless a person has approved this very content."""
    if visit.verdict(Reason.CUT, visit.copy.digest) != APPROVED:
        raise HeldError(
            Reason.CUT,
            visit.copy.digest,
            summary,
            files=[visit.shown],
            approve="cut it on every device",
            reject="restore the whole file",
        )
