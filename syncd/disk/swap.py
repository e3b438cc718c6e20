"""Replacing a user's file without ever overwriting a save.

New bytes go to a temporary name that no agent loads, are flushed, and are exchanged with the file. What
comes out is then inspected: if it is not what the writer last read, someone saved in between, and their
file goes back.
"""

import errno
import hashlib
import os
import re
from contextlib import suppress
from enum import Enum

from syncd.disk.interface import Disk, Kind
from syncd.system.paths import SUFFIX
from syncd_protocol import limits

_LONGEST_NAME_BYTES = 255


class Outcome(Enum):
    LANDED = "landed"
    # Someone else's save is at the path, and ours is not.
    YIELDED = "yielded"
    # Ours landed and was saved over, while an earlier save is still under the temporary name.
    STRANDED = "stranded"


def fingerprint(data: bytes | None) -> bytes:
    """Stands for a file's bytes. Empty stands for no file."""
    return b"" if data is None else hashlib.sha256(data).digest()[:16]


def temporary(path: str) -> str:
    """Returns the hidden name beside a file under which its replacement is written."""
    folder, _, name = path.rpartition("/")
    if len(name if name.isascii() else os.fsencode(name)) + len(SUFFIX) + 2 > _LONGEST_NAME_BYTES:
        name = fingerprint(os.fsencode(name)).hex()
    return f"{folder}/.{name}{SUFFIX}"


def stage(disk: Disk, path: str, data: bytes, mode: int, *, exact: bool) -> None:
    """Writes the temporary file. It must be flushed before `land`."""
    try:
        disk.create(temporary(path), data, mode, exact=exact)
    except FileExistsError:
        disk.remove(temporary(path))
        disk.create(temporary(path), data, mode, exact=exact)


def land(disk: Disk, path: str, old: bytes, new: bytes) -> Outcome:
    """Puts the staged file in place, or takes the file away if `new` is empty. Both are fingerprints."""
    try:
        if not old:
            _move_in(disk, path)
            return Outcome.LANDED
        if new:
            disk.exchange(temporary(path), path)
        else:
            disk.move(path, temporary(path))
    except (FileExistsError, FileNotFoundError):
        disk.remove(temporary(path))
        return Outcome.YIELDED
    return inspect(disk, path, old, new)


def _move_in(disk: Disk, path: str) -> None:
    try:
        disk.move(temporary(path), path)
    except FileExistsError:
        if not disk.remove_folder(path):
            raise
        disk.move(temporary(path), path)


def inspect(disk: Disk, path: str, old: bytes, new: bytes) -> Outcome:
    """Judges what `land` displaced. After a crash it finishes the job, from whatever point was reached."""
    aside = temporary(path)
    displaced = _settled_fingerprint(disk, aside)
    if displaced == b"":
        return Outcome.LANDED if _settled_fingerprint(disk, path) == new else Outcome.YIELDED
    if displaced in (old, new):
        disk.remove(aside)
        landed = displaced == old or _settled_fingerprint(disk, path) == new
        return Outcome.LANDED if landed else Outcome.YIELDED
    if _settled_fingerprint(disk, path) != new:
        return Outcome.STRANDED
    try:
        if not new:
            disk.move(aside, path)
            return Outcome.YIELDED
        disk.exchange(aside, path)
    except OSError:
        # Windows refuses while the save is still open. Were that raised, it would be swept up as a leftover.
        return Outcome.STRANDED
    if _settled_fingerprint(disk, aside) != new:
        with suppress(OSError):
            disk.exchange(aside, path)
        return Outcome.STRANDED
    disk.remove(aside)
    return Outcome.YIELDED


def rewrite(
    disk: Disk, path: str, old: bytes | None, new: bytes | None, mode: int = 0o644, *, anchor: str = ""
) -> bool:
    """Changes one file from `old` to `new`, durably; None is no file. False if it no longer held `old`.

    A link is followed and stays a link, and an existing file keeps its mode. A new file's folders are made,
    short of `anchor`. What a link leads to is never removed: taking the file away takes away the link.
    """
    if old == new:
        return True
    named = disk.stat(path, follow=False)
    if new is None and named and named.kind is Kind.LINK:
        disk.remove(path)
        return True
    if old is None:
        disk.make_folders(os.path.dirname(path if anchor else disk.real(path)), anchor)
    path = disk.real(path)
    # After a crash in an exchange of several steps, the file is only under a name that the next one reuses.
    disk.finish_exchange(temporary(path), path)
    folder, stat = os.path.dirname(path), disk.stat(path)
    if stat and not stat.mode & 0o200:
        raise PermissionError(errno.EACCES, "The file is read-only", path)
    if old is not None and stat is None:
        return False
    if new is None:
        disk.remove(temporary(path))
    else:
        stage(disk, path, new, stat.mode if stat else mode, exact=stat is not None)
        disk.flush([temporary(path)])
    # `land` would put a newer save back, but a program that read the file meanwhile would miss its own.
    if old is not None and _settled_fingerprint(disk, path) != fingerprint(old):
        disk.remove(temporary(path))
        return False
    outcome = land(disk, path, fingerprint(old), fingerprint(new))
    if outcome is Outcome.STRANDED:
        set_aside(disk, path)
    disk.flush([folder])
    return outcome is Outcome.LANDED


def set_aside(disk: Disk, path: str) -> str:
    """Gives a stranded save a name of its own beside the file, and returns it."""
    stat = disk.stat(temporary(path), follow=False)
    kept = f"{temporary(path).removesuffix(SUFFIX)}.{stat.inode % 0x10000 if stat else 0:04x}.orig"
    disk.move(temporary(path), kept)
    return kept


def is_set_aside(name: str) -> bool:
    """Whether this is the name of a file that a replacement set aside."""
    return name.endswith(".orig") and re.fullmatch(r"\..+\.[0-9a-f]{4}\.orig", name) is not None


def _settled_fingerprint(disk: Disk, path: str) -> bytes | None:
    """None for a file that is being written or cannot be read, which therefore matches nothing."""
    try:
        reading = disk.read(path, 2 * limits.FILE_BYTES)
    except OSError:
        return None
    return None if reading and reading.busy else fingerprint(reading.data if reading else None)
