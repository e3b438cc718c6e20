"""One file under consideration, and the parts of the engine that considering it takes."""

from dataclasses import dataclass
from typing import NamedTuple

from syncd.db.database import Database
from syncd.log.records import Record, Records
from syncd.mirrors import content
from syncd.mirrors.content import NO_COPY, Copy
from syncd.mirrors.holds import Reason
from syncd.mirrors.places import Place, Places
from syncd.mirrors.plan import ABSENT
from syncd.mirrors.store import Base, Hold
from syncd.world import World
from syncd_protocol.merge import Content, Version

# A root's id, and a path in it.
Key = tuple[int, str]


class Context(NamedTuple):
    db: Database
    records: Records
    world: World
    places: Places
    space: bytes


@dataclass(slots=True, eq=False)
class Visit:
    place: Place
    path: str
    local: str
    base: Base | None
    hold: Hold | None
    record: Record | None = None
    real: str = ""
    copy: Copy = NO_COPY
    signature: str = ""
    modified_ms: int = 0
    # The file is still open for writing.
    growing: bool = False
    # `local` was chosen in this batch, as a place with room for a new file.
    housed: bool = False
    # The root has no folder yet. One that it has had must not be made again: its files would seem deleted.
    makes_root: bool = False
    # A content to which `copy` is known to add no secret.
    screened_over: Content | None = None

    @property
    def key(self) -> Key:
        """The root and path that identify the file."""
        return self.place.id, self.path

    @property
    def folder(self) -> str:
        """The real folder that holds the file."""
        return self.real.rpartition("/")[0]

    @property
    def lineage(self) -> list[str]:
        """What to flush so that the file outlasts a power cut. Its folders may have been made again."""
        paths = [self.real, self.folder]
        while paths[-1].startswith(self.place.real + "/"):
            paths.append(paths[-1].rpartition("/")[0])
        return paths

    @property
    def shown(self) -> str:
        """The path as its user knows it."""
        return self.place.root.local(self.local)

    @property
    def desired(self) -> bytes | None:
        """The digest of what the log says that the file should hold, or None without a record."""
        if self.record is None:
            return None
        if self.base and self.base.stamp == self.record.stamp:
            return self.base.digest
        return ABSENT if self.record.erased else content.digest(self.record.content, stubs=self.place.stubs)

    def verdict(self, reason: Reason, digest: bytes) -> str:
        """What a person decided about this content, if anything."""
        hold = self.hold
        return hold.verdict if hold and (hold.reason, hold.digest) == (reason, digest) else ""

    def based_on(self, version: Version | None, stamp: int, *, terminated: bool, arrived: bool) -> Base:
        """The base for the file as it is now, given whether that version ends in a newline."""
        heads = b"".join(version.heads) if version else b""
        follows = terminated == self.copy.terminated
        return Base(*self.key, self.local, heads, stamp, self.copy.digest, self.signature, follows, arrived)
