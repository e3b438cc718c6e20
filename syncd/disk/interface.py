"""The user's disk, as the engine sees it. `local.LocalDisk` is the real one; tests have a fake.

Paths are absolute strings. Failures are `OSError`s. Nothing survives a power cut until it is flushed.
"""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple, Protocol


class Kind(Enum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    OTHER = "other"


class Stat(NamedTuple):
    kind: Kind
    size: int
    mode: int
    inode: int
    modified_ns: int
    # Differs after any change to the file. Empty while the file is so new that a second change
    # could fall in the same tick of the disk's clock: then only its content can tell.
    signature: str


class Reading(NamedTuple):
    data: bytes
    stat: Stat
    # Some program has the file open for writing, or changed it during the read.
    busy: bool


class Disk(Protocol):
    def stat(self, path: str, *, follow: bool = True) -> Stat | None:
        """None if nothing is there. A path that cannot be looked at raises instead."""

    def entries(self, folder: str) -> dict[str, Stat]:
        """A folder's children, sorted by name, with links not followed."""

    def names(self, folder: str) -> list[str]:
        """The children's names as the disk spells them, sorted."""

    def real(self, path: str) -> str:
        """The path with every link resolved, whether or not it exists."""

    def read(self, path: str, limit: int) -> Reading | None:
        """None if nothing is there. Raises EFBIG past `limit` bytes, and for what is not a plain file."""

    def make_folders(self, path: str, anchor: str = "") -> None:
        """Makes the folder and any missing parents, but never `anchor`, its parents or a link's target.

        The anchor is a folder that its owner may take away at any moment, such as a checkout.
        """

    def create(self, path: str, data: bytes, mode: int, *, exact: bool = False) -> None:
        """Makes a file that must not exist yet. The umask narrows `mode` unless `exact`."""

    def move(self, source: str, target: str) -> None:
        """Renames, raising `FileExistsError` rather than replace anything."""

    def exchange(self, first: str, second: str) -> None:
        """Swaps two files, atomically where the system can."""

    def finish_exchange(self, first: str, second: str) -> None:
        """Leaves a file at both names, where a crash has cut an exchange short."""

    def remove(self, path: str) -> None:
        """Removes a file or a link, if there is one."""

    def remove_folder(self, path: str) -> bool:
        """Removes a folder if it is empty, and says whether it did."""

    def flush(self, paths: Iterable[str]) -> None:
        """Makes these files' bytes, or these folders' lists of names, survive a power cut."""

    def is_unread(self, path: str) -> bool:
        """Whether it is certain that no other program has read the file that syncd last put at this path."""

    def track_reads(self, path: str) -> bool:
        """Makes `is_unread` hold for the file just put here, even once a save has replaced it.

        Only the latest few files are tracked. True if the one tracked here before was never read.
        """

    def untrack_reads(self, path: str) -> None:
        """Ends that, once the file that syncd put here is no longer the latest."""

    def is_backdated(self, path: str) -> bool:
        """Whether the file claims to be older than its last change, as one restored from a backup does."""

    def predates_boot(self, stat: Stat) -> bool:
        """Whether the file was last written before the machine started, so a power cut may have torn it."""

    def claim(self, folder: str) -> bool:
        """Takes a folder for this device until `release`. False if another running device has it."""

    def release(self, folder: str | None = None) -> None:
        """Gives up one claim, or all of them."""
