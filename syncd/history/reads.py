"""Reading the log's index, and finding what a person means by an id or a path."""

import re
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from syncd import times
from syncd.db.database import Database
from syncd.errors import NotFoundError
from syncd.log import changes, labels, names, types
from syncd.log import store as records
from syncd.log.changes import Change
from syncd.memories import reads as memories
from syncd.memories import store as stored_memories
from syncd.memories.viewer import Viewer, note_readable, readable
from syncd.mirrors.reads import record_name
from syncd.mirrors.record_type import repo_of_file
from syncd.mirrors.renames import store as renames
from syncd.notes import reads as notes
from syncd.system.paths import expanduser, join

Name = tuple[str, ...]
TitleAfter = Callable[[Change], str | None]

_POLL_SECONDS = 0.1
_RECORDS_KEPT = 1024
_HEX = re.compile("[0-9a-f]{1,64}")


def find_event(db: Database, prefix: str) -> Change:
    """Finds the one event whose id starts so. Raises `NotFoundError` for none or several."""
    wanted = prefix.strip().lower()
    found = changes.starting_with(db, wanted) if _HEX.fullmatch(wanted) else []
    if len(found) > 1:
        raise NotFoundError(f"More than one event's id starts with {prefix}. Give more of it.")
    if not found:
        raise NotFoundError(f"No event has the id {prefix!r}. `syncd log` shows their ids.")
    return found[0]


def find_file(db: Database, cwd: str, path: str) -> tuple[bytes, Name] | None:
    """A mirrored file by its path here, or as the log names it (`root/path`), even if it is deleted."""
    personal = names.personal_space(db)
    here = record_name(db, join(cwd, expanduser(path)))
    cuts = [match.start() for match in re.finditer("/", path)]
    for name in filter(None, [here, *(("file", path[:cut], path[cut + 1 :]) for cut in cuts)]):
        if records.get(db, personal, name):
            return personal, name
    return None


def find_record(db: Database, cwd: str, target: str) -> tuple[bytes, Name]:
    """The space and name of a file, a memory, a note, or the record that an event belongs to."""
    if found := find_file(db, cwd, target):
        return found
    wanted = target.strip().strip("[]").lower()
    if _HEX.fullmatch(wanted):
        if stored_memories.starting_with(db, wanted):
            row = memories.find(db, wanted)
            return row.space, ("memory", row.id, row.kind)
        if len(wanted) >= 4 and (erased := changes.memory_starting_with(db, wanted)):
            return erased.space, records.split_name(erased.name or "")
        if note := notes.find_any(db, wanted):
            return names.personal_space(db), ("file", note.root, note.path)
        if deleted := notes.file_named_by(db, wanted):
            return names.personal_space(db), deleted
        if changes.starting_with(db, wanted) and (event := find_event(db, wanted)).name:
            return event.space, records.split_name(event.name)
    raise NotFoundError(f"{target} is neither a mirrored file nor a memory's id. `syncd log` names both.")


def find_devices(db: Database, device: str) -> list[bytes]:
    """Finds the devices with this name, or else with this start of an id."""
    named = names.devices(db)
    found = [key for key, name in named.items() if name.casefold() == device.casefold()]
    if not found and names.may_be_id(device):
        found = [key for key in named if key.hex().startswith(device.lower())]
    if not found:
        raise NotFoundError(f"No device is called {device!r}. `syncd devices` lists them.")
    return found


def selection(
    db: Database,
    cwd: str,
    target: str | None = None,
    device: str | None = None,
    agent: str | None = None,
    session: str | None = None,
    since_ms: int | None = None,
) -> changes.Filter:
    """Makes a filter for the log from a file or id, and from names as a person writes them."""
    name = find_record(db, cwd, target)[1] if target else None
    authors = find_devices(db, device) if device else None
    return changes.Filter(
        name=name, authors=authors, agent=agent and agent.lower(), session=session, since_ms=since_ms
    )


def wait_for_event(db: Database, last_row: int, give_up: Callable[[], bool] = lambda: False) -> None:
    """Returns once the log has grown past `last_row`, or `give_up` says so."""
    while changes.last_row(db) == last_row and not give_up():
        time.sleep(_POLL_SECONDS)


def may_see(db: Database, viewer: Viewer, name: Name, record: bytes) -> bool:
    """Whether the viewer may read this record's events."""
    if viewer.agent is None:
        return True
    if row := stored_memories.of_record(db, record):
        return readable(memories.from_json(row.fields), viewer)
    return name[:1] != ("file",) or note_readable(repo_of_file(name), viewer)


def title(db: Database, change: Change, after: TitleAfter | None) -> str | None:
    """A memory's headline as this event left it. Without `after` to ask, as it is now."""
    name = records.split_name(change.name or "")
    row = stored_memories.of_record(db, change.record) if name[:1] == ("memory",) else None
    if row is None:
        return None
    record = records.get(db, change.space, name)
    then = after(change) if after and record and record.edits > 1 else None
    return then or memories.from_json(row.fields).headline


def newest_event(db: Database, name: Name) -> Change | None:
    """Returns the last event of a record, if it has any."""
    return next(changes.newest_first(db, changes.Filter(name=name)), None)


def entries(
    db: Database, wanted: changes.Filter, viewer: Viewer, title_after: TitleAfter | None = None
) -> Iterator[dict[str, Any]]:
    """Newest first. A rename is one entry, under the old name unless the new one is asked for."""
    named, teams = names.devices(db), names.teams(db)
    renamed = renames.linked_events(db)

    @lru_cache(_RECORDS_KEPT)
    def about(stored_name: str | None, record: bytes) -> tuple[str, str, str] | None:
        """A record's type, reference and label, if the viewer may see it."""
        name = records.split_name(stored_name or "")
        if not may_see(db, viewer, name, record):
            return None
        if not name:
            return "", record.hex(), "a record that cannot be read"
        return name[0], labels.reference(name), types.of(name).in_log(name, named)

    for change in changes.newest_first(db, wanted):
        if (found := about(change.name, change.record)) is None:
            continue
        kind, reference, label = found
        link = renames.link(db, change.id) if kind == "file" and change.id in renamed else None
        if link and link.event != change.id and not wanted.name:
            continue
        yield {
            "id": change.id.hex(),
            "time": times.iso(change.time_ms),
            "time_ms": change.time_ms,
            "device": named.get(change.author, change.author.hex()[:8]),
            "agent": change.agent,
            "session": change.session,
            "via": change.via,
            "action": "rename" if link else change.action,
            "record": reference,
            "label": label,
            "title": title(db, change, title_after) if kind == "memory" else None,
            "team": teams.get(change.space),
            "effect": change.fate,
            "renamed": link and {"from": f"{link.root}/{link.old}", "to": f"{link.root}/{link.new}"},
        }
