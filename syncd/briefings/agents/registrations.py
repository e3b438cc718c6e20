"""What syncd has put into agents' settings, and how to take it out again.

The way back is recorded before a file is changed. Withdrawing restores the user's bytes, and removes
the files and folders that we made. A file that git tracks, or that does not parse, is left alone.
"""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from syncd.agents.config import changes, editor
from syncd.agents.config.entry import SettingsError
from syncd.agents.model import OwnFile, Setting
from syncd.agents.own_entries import command_of
from syncd.briefings.agents.connected import is_present, path_of
from syncd.db.database import Database
from syncd.disk import links
from syncd.disk.interface import Disk
from syncd.disk.swap import rewrite
from syncd.git import checkout as git
from syncd.git import tracking as git_tracking
from syncd.system.paths import below
from syncd_protocol import limits

Item = Setting | OwnFile
# For each file: `made`, the paths that we created for it, deepest first; and `entries`, oldest first,
# each with its `owner`, `what` it put there, and its `undo`.
Register = dict[str, dict[str, Any]]

_KEY = "registrations"
_SETTINGS_BYTES = 2 * limits.FILE_BYTES
_ATTEMPTS = 3


class Registrations:
    def __init__(self, db: Database, disk: Disk, anchor: str = "") -> None:
        """`anchor` is the agent's folder, if it must not be made again."""
        self._db, self._disk, self._anchor = db, disk, anchor
        # Whether the disk refused something, which is worth trying again later.
        self.has_failed = False

    def ensure(self, owner: str, items: Sequence[Item], write_tracked: bool = False) -> list[str]:
        """Makes exactly these present for `owner`. Returns a sentence for each file that was left alone."""
        wanted = [(path_of(item), _described(item)) for item in items]
        problems = []
        for path, record in self._register().items():
            for entry in reversed(record["entries"]):
                if entry["owner"] == owner and (path, entry["what"]) not in wanted:
                    problems += self._try(path, partial(self._remove, path, owner, entry["what"]))
        for item in items:
            problems += self._try(path_of(item), partial(self._add, owner, item, write_tracked))
        return list(dict.fromkeys(problems))

    def withdraw_all(self) -> list[str]:
        """Takes every entry out again, newest first, and returns what went wrong."""
        owners = [entry["owner"] for record in self._register().values() for entry in record["entries"]]
        return [problem for owner in dict.fromkeys(reversed(owners)) for problem in self.ensure(owner, ())]

    def _try(self, path: str, change: Callable[[], bool]) -> list[str]:
        try:
            if any(change() for _ in range(_ATTEMPTS)):
                return []
            reason = "another program keeps changing it"
        except SettingsError as error:
            reason = str(error)
        except OSError as error:
            reason = (error.strerror or "it cannot be written").lower()
            self.has_failed = True
        return [f"Left {path} alone: {reason}."]

    def _add(self, owner: str, item: Item, write_tracked: bool) -> bool:
        path, what = path_of(item), _described(item)
        if link := links.broken_link(self._disk, path):
            raise SettingsError(f"the link {link} leads nowhere")
        before = self._read(path)
        cleaned = before and _without_copies(before, item)
        if cleaned == before and is_present(before, item):
            return True
        if not write_tracked and git_tracking.is_tracked(self._disk.real(path)):
            raise SettingsError("git tracks it (`syncd agents enable AGENT --write-tracked` allows the edit)")
        if isinstance(item, Setting):
            after, undo = changes.apply(cleaned, item)
        elif cleaned is None:
            after, undo = item.text.encode(), []
        else:
            raise SettingsError("it is not as syncd wrote it")
        record = self._register().get(path, {"made": [], "entries": []})
        entries = [entry for entry in record["entries"] if (entry["owner"], entry["what"]) != (owner, what)]
        made = self._missing(path) if before is None else []
        entries.append({"owner": owner, "what": what, "undo": undo})
        self._save(path, {"made": max(made, record["made"], key=len), "entries": entries})
        if made:
            self._hide(path, hidden=True)
        mode = 0o700 if isinstance(item, OwnFile) and item.executable else 0o600
        return rewrite(self._disk, path, before, after, mode, anchor=self._anchor)

    def _remove(self, path: str, owner: str, what: dict[str, Any]) -> bool:
        record = self._register()[path]
        entries = record["entries"]
        index = next(i for i, entry in enumerate(entries) if (entry["owner"], entry["what"]) == (owner, what))
        after = before = self._read(path)
        kept = entries[:index] + entries[index + 1 :]
        if before is not None and "text" in what:
            after = None if before == what["text"].encode() else before
        elif before is not None:
            after, later = _without(path, before, entries[index], entries[index + 1 :])
            kept = entries[:index] + later
            is_ours = record["made"] and not links.is_link(self._disk, path)
            if is_ours and not kept and after.strip() in (b"", b"{}"):
                after = None
        if not rewrite(self._disk, path, before, after):
            return False
        if record["made"] and not kept:
            self._hide(path, hidden=False)
            self._remove_folders(path, record["made"][1:])
        self._save(path, record | {"entries": kept})
        return True

    def _remove_folders(self, path: str, folders: list[str]) -> None:
        left = [folder for folder in folders if not self._disk.remove_folder(folder)]
        # A folder that another of our files still needs goes when that file does.
        for other, record in self._register().items():
            inherited = [folder for folder in left if other != path and other.startswith(f"{folder}/")]
            if inherited and record["made"]:
                self._save(other, record | {"made": list(dict.fromkeys(record["made"] + inherited))})

    def _hide(self, path: str, *, hidden: bool) -> None:
        real = self._disk.real(path)
        if checkout := git.locate(real):
            (git_tracking.hide if hidden else git_tracking.unhide)(
                checkout, [git_tracking.escape(real.removeprefix(checkout.root))]
            )

    def _missing(self, path: str) -> list[str]:
        if self._disk.stat(path) or below(path, self._anchor) is not None:
            return []
        return [path, *self._missing(os.path.dirname(path))]

    def _read(self, path: str) -> bytes | None:
        reading = self._disk.read(path, _SETTINGS_BYTES)
        return reading.data if reading else None

    def _register(self) -> Register:
        register: Register = self._db.get(_KEY, {})
        return register

    def _save(self, path: str, record: dict[str, Any]) -> None:
        register = self._register() | {path: record}
        with self._db.transaction():
            self._db.put(_KEY, {path: record for path, record in register.items() if record["entries"]})


def _without_copies(data: bytes, item: Item) -> bytes | None:
    """The file less what syncd wrote for another machine. None if that is the whole file."""
    if isinstance(item, Setting):
        return changes.without_copies(data, item)
    ours, theirs = (
        [command_of(line) or line for line in text.splitlines()] for text in (item.text, editor.decode(data))
    )
    return None if ours == theirs and not is_present(data, item) else data


def _described(item: Item) -> dict[str, Any]:
    """The item as it reads after a round trip through JSON."""
    if isinstance(item, OwnFile):
        return {"text": item.text}
    lists = {"keys": list(item.keys), "implied": list(item.implied), "requires": dict(item.requires)}
    return item._asdict() | lists


def _without(
    path: str, data: bytes, entry: dict[str, Any], later: list[dict[str, Any]]
) -> tuple[bytes, list[dict[str, Any]]]:
    """The file less one entry, and the later entries with their ways back.

    Edits undo exactly only in reverse order, so the later ones are taken out too and put back.
    """
    direct = changes.revert(path, data, entry["undo"])
    for undone in reversed([entry, *later]):
        data = changes.revert(path, data, undone["undo"])
    redone = []
    for other in later:
        data, undo = changes.apply(data, Setting(**other["what"] | {"keys": tuple(other["what"]["keys"])}))
        redone.append(other | {"undo": undo})
    # Unless that would lose what the user has since changed in them.
    return (data, redone) if editor.read(path, data) == editor.read(path, direct) else (direct, later)
