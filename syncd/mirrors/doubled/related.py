"""Finds the files that a file's lines may have come from, or gone to."""

from collections.abc import Iterable, Iterator

from syncd.db.database import Database
from syncd.log import changes
from syncd.log.record import CARRY, RENAME
from syncd.log.records import Record, Records
from syncd.log.store import split_name
from syncd.mirrors.doubled.writing import MOVE_MS
from syncd.mirrors.renames import store as renames
from syncd.mirrors.renames.alike import files_like
from syncd_protocol import merge
from syncd_protocol.merge.model import event_of
from syncd_protocol.merge.view import is_deleted
from syncd_protocol.payload import Name

_MOST_FILES = 24
NEAREST_EVENTS = 32
_LEAVING, _ARRIVING = ("delete", RENAME, CARRY), ("add", "found")


def related(db: Database, records: Records, space: bytes, names: Iterable[Name]) -> list[Record]:
    """Returns these files, and those that a chain of renames, or of possible renames, connects with them."""
    waiting, found = list(dict.fromkeys(names)), []
    for name in waiting:
        if record := records.get(space, name):
            found.append(record)
            near = (*_neighbours(db, records, name), *_twins(db, records, record))
            others = dict.fromkeys(other for other in near if other not in waiting)
            waiting += list(others)[: max(_MOST_FILES - len(waiting), 0)]
    return found


def _twins(db: Database, records: Records, file: Record) -> Iterator[Name]:
    """A file that only an edit has kept may have been renamed back, which takes no event but its deletion."""
    writes = () if is_deleted(file.version) else file.version.fields.get(merge.DELETED, ())
    for deletion in (event_of(ref) for ref, value in writes if value):
        heads = records.projector.node(deletion).parents
        yield from (other.name for other in files_like(db, records, file, heads))


def _neighbours(db: Database, records: Records, name: Name) -> Iterator[Name]:
    """A rename that was missed or mistaken shows as a save on the same device as the old name goes."""
    for link in renames.links_of(db, name):
        yield from ((*name[:2], path) for path in (link.old, link.new))
    for change in changes.newest_first(db, changes.Filter(name=name)):
        # A rename that has only just arrived is not among the links yet.
        if change.action == RENAME and (to := records.projector.note(change.id).renamed_to):
            yield (*name[:2], to)
        if change.action not in (*_LEAVING, *_ARRIVING):
            continue
        for near in changes.around(db, change, MOVE_MS, NEAREST_EVENTS):
            other = split_name(near.name or "")
            is_other_half = (near.action in _LEAVING) != (change.action in _LEAVING)
            if is_other_half and near.author == change.author and other[:2] == name[:2]:
                yield other
