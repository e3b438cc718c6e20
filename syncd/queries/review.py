"""Reading the inbox."""

import json
from typing import Any

from syncd.errors import NotFoundError
from syncd.memory.viewer import Viewer, note_readable, readable
from syncd.queries import memories
from syncd.queries.log import repo_of_file
from syncd.store import inbox, records
from syncd.store.database import Database
from syncd.times import iso

_SHOWN = ("memory", "text", "sides", "files", "approve", "approve_label", "reject")


def find(db: Database, prefix: str) -> inbox.Item:
    found = inbox.starting_with(db, prefix.strip().lower()) if prefix.strip() else []
    if not found:
        raise NotFoundError(
            f"Nothing with the id {prefix!r} waits for review. `syncd review` lists what does."
        )
    if len(found) > 1:
        raise NotFoundError(f"More than one item's id starts with {prefix}. Give more of it.")
    return found[0]


def seen(item: inbox.Item) -> str:
    """Changes whenever what a person is shown does, so that a verdict can insist on that version."""
    return inbox.item_id(item.summary, json.dumps(item.detail))


def to_json(item: inbox.Item) -> dict[str, Any]:
    shown = {key: item.detail[key] for key in _SHOWN if key in item.detail}
    return {
        "id": item.id,
        "type": item.type,
        "summary": item.summary,
        "since": iso(item.created_ms),
        "seen": seen(item),
        **shown,
    }


def waiting(db: Database, viewer: Viewer | None = None) -> list[dict[str, Any]]:
    """Oldest first. An agent is not shown items about memories or files that it may not read."""
    items = inbox.items(db)
    if viewer and viewer.agent:
        items = [item for item in items if _is_readable(db, item, viewer)]
    return [to_json(item) for item in items]


def _is_readable(db: Database, item: inbox.Item, viewer: Viewer) -> bool:
    name = records.split_name(item.subject.partition(":")[2])
    about = [item.detail.get("memory"), *item.detail.get("memories", ())]
    about += name[1:2] if name[:1] == ("memory",) else ()
    if not any(about):
        return note_readable(repo_of_file(name) if name[:1] == ("file",) else None, viewer)
    try:
        return all(readable(memories.get(db, memory), viewer) for memory in about if memory)
    except NotFoundError:
        return False
