"""A settings file as it was read, and the edits to save to it."""

from typing import Any

from syncd.agents.config import editor
from syncd.agents.config.entry import ABSENT, SettingsError, lookup
from syncd.disk import links
from syncd.disk.interface import Disk
from syncd.disk.swap import rewrite
from syncd_protocol import limits

_BYTES = 2 * limits.FILE_BYTES


class Document:
    """`made` lists the tables that syncd added, which go again once empty. `[]` stands for the file.

    `anchor` is the agent's folder, which saving never makes.
    Reading and editing raise `SettingsError` or `OSError`.
    """

    def __init__(self, disk: Disk, path: str, made: list[list[str]], anchor: str) -> None:
        if link := links.broken_link(disk, path):
            raise SettingsError(f"the link {link} leads nowhere")
        self._disk, self._path, self.made, self._anchor = disk, path, list(made), anchor
        reading = disk.read(path, _BYTES)
        self.is_busy = reading is not None and reading.busy
        self.data = self._saved = reading.data if reading else None
        self.settings = {} if self.is_busy else editor.read(path, self.data)

    def put(self, keys: tuple[str, ...], value: Any) -> None:
        """Sets a value, or removes it for `ABSENT`."""
        absent = [list(keys[:n]) for n in range(1, len(keys) + 1) if lookup(self.settings, keys[:n]) is None]
        if value is ABSENT or (value == [] and list(keys) in absent):
            absent, value = [], ABSENT
        is_new = self.data is None and value is not ABSENT
        self._edit(keys, value)
        containers = [path for path in absent if len(path) < len(keys) or isinstance(value, list)]
        if is_new:
            containers.append([])
        self.made += [path for path in containers if path not in self.made]
        self.prune()

    def prune(self) -> None:
        """Takes out the tables and lists that syncd added, where nothing is left in them."""
        for path in sorted(filter(None, self.made), key=len, reverse=True):
            if lookup(self.settings, tuple(path), {}) in ({}, []):
                self._edit(tuple(path), ABSENT)
                self.made.remove(path)

    def drop_if_empty(self) -> None:
        """Deletes a file that syncd made, if nothing is left in it."""
        is_ours = [] in self.made and not links.is_link(self._disk, self._path)
        if is_ours and (self.data or b"").strip() in (b"", b"{}"):
            self.data = None

    def save(self) -> bool:
        """Returns False, and changes nothing, if another program has saved the file since it was read."""
        return rewrite(self._disk, self._path, self._saved, self.data, 0o600, anchor=self._anchor)

    def _edit(self, keys: tuple[str, ...], value: Any) -> None:
        if value is not ABSENT or lookup(self.settings, keys, ABSENT) is not ABSENT:
            self.data = editor.put(self._path, self.data, keys, value)
            self.settings = editor.read(self._path, self.data)
