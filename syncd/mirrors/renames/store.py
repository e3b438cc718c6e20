"""What this device has learnt about renames, and which of them it has yet to follow. None of it syncs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from syncd.db.database import Database
from syncd.log import changes
from syncd.log.store import join_name, name_range, split_name

Name = tuple[str, ...]

_DUE = "renames.due."
_DUE_FILE, _DUE_FOLDER = _DUE + "file.", _DUE + "folder."
_AWAITED = "renames.awaited."
_LINK = "renames.event."
_FOLDERS = "renames.folders"


class Link(NamedTuple):
    """A file's rename. `event` deleted the old name, and `heads` are the new file's, if it names any."""

    event: bytes
    root: str
    old: str
    new: str
    heads: tuple[bytes, ...]


class Folder(NamedTuple):
    """A folder's rename. Ids are in hex, and `position` is the event's in this device's log."""

    event: str
    author: str
    root: str
    old: str
    new: str
    position: int
    renamed_ms: int
    heard_ms: int

    def holds(self, path: str) -> bool:
        """Whether the path was inside the folder before its rename."""
        return path.startswith(self.old + "/")


def set_due(db: Database, name: Name) -> None:
    """Marks a file's renames to be followed."""
    db.put(_DUE_FILE + join_name(name), True)


def clear_due(db: Database, name: Name) -> None:
    """Marks a file's renames as followed."""
    db.drop(_DUE_FILE + join_name(name))


def set_folder_due(db: Database, folder: Folder) -> None:
    """Marks a folder's rename to be followed."""
    db.put(_DUE_FOLDER + folder.event, folder)


def clear_folder_due(db: Database, folder: Folder) -> None:
    """Marks a folder's rename as followed."""
    db.drop(_DUE_FOLDER + folder.event)


def due(db: Database, limit: int) -> tuple[list[Name], list[Folder]]:
    """Some of the files and folders to look at, files first."""
    keys = db.keys(_DUE)[:limit]
    names = [split_name(key.removeprefix(_DUE_FILE)) for key in keys if key.startswith(_DUE_FILE)]
    return names, [Folder(*db.get(key)) for key in keys if key.startswith(_DUE_FOLDER)]


def set_awaited(db: Database, new: Name, old: Name) -> None:
    """Notes a rename whose new file has not arrived, or cannot be read yet."""
    db.put(_AWAITED + join_name(new), sorted({*db.get(_AWAITED + join_name(new), []), old[2]}))


def awaited(db: Database) -> set[Name]:
    """Returns the new names that a rename is waiting for."""
    return {split_name(key.removeprefix(_AWAITED)) for key in db.keys(_AWAITED)}


def take_awaiting(db: Database, new: Name) -> list[Name]:
    """The old names that waited for this file."""
    paths = db.get(_AWAITED + join_name(new), [])
    db.drop(_AWAITED + join_name(new))
    return [(*new[:2], path) for path in paths]


def put_link(db: Database, found: Link, creations: Iterable[bytes]) -> None:
    """Files a rename under its own event, and under those that created the new name."""
    for event in (found.event, *creations):
        db.put(_LINK + event.hex(), [found.event.hex(), *found[1:4], [head.hex() for head in found.heads]])


def link(db: Database, event: bytes) -> Link | None:
    """The rename that an event is one half of."""
    if (found := db.get(_LINK + event.hex())) is None:
        return None
    rename, root, old, new, heads = found
    return Link(bytes.fromhex(rename), root, old, new, tuple(map(bytes.fromhex, heads)))


def linked_events(db: Database) -> set[bytes]:
    """The events for which `link` finds a rename."""
    return {bytes.fromhex(key.removeprefix(_LINK)) for key in db.keys(_LINK)}


def links_of(db: Database, name: Name) -> Iterator[Link]:
    """The renames from a file's name, and those that created it, newest first."""
    found = (link(db, change.id) for change in changes.newest_first(db, changes.Filter(name=name)))
    return (one for one in found if one)


def possible_renames(db: Database, space: bytes, root: Name) -> list[tuple[bytes, str, str]]:
    """The id, record name and action of each event in a root that may be a rename, oldest first."""
    sql = (
        "SELECT id, name, action FROM changes WHERE name >= ? AND name < ? AND space = ?"
        " AND (action IN ('rename', 'delete') OR fate != 'ok') ORDER BY rowid"
    )
    return db.execute(sql, (*name_range(root), space)).fetchall()


def last_renamed_to(db: Database, name: Name) -> str | None:
    """Returns the path that this file was last renamed to, if it was."""
    return next((one.new for one in links_of(db, name) if one.old == name[2]), None)


def folders(db: Database) -> list[Folder]:
    """Oldest first."""
    return [Folder(*row) for row in db.get(_FOLDERS, [])]


def put_folder(db: Database, folder: Folder, forget_before_ms: int) -> None:
    """Remembers a folder's rename, and forgets old ones."""
    kept = [other for other in folders(db) if other.heard_ms >= forget_before_ms]
    db.put(_FOLDERS, sorted([*kept, folder], key=lambda one: one.position))


def position(db: Database, event: bytes) -> int:
    """An event's place in the order in which this device stored them."""
    return int(db.value("SELECT seqno FROM events WHERE id = ?", (event,)))


def files_in(db: Database, space: bytes, root: str, folder: str) -> list[Name]:
    """The names of the records at any depth in a folder, deleted or not."""
    stem = join_name(("file", root, folder))[:-1]
    sql = "SELECT name FROM records WHERE space = ? AND name >= ? AND name < ?"
    return [split_name(name) for (name,) in db.execute(sql, (space, stem + "/", stem + "0"))]
