"""Shows the agents' adapters the engine's disk, and notes what they looked at."""

import os
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from syncd.agents import registry
from syncd.agents.host import Host
from syncd.agents.model import Agent
from syncd.disk.interface import Kind, Stat
from syncd.disk.swap import fingerprint
from syncd.settings import Settings
from syncd.world import World
from syncd_protocol import limits

T = TypeVar("T")
# By the kind of question and its path.
Answers = dict[tuple[str, str], Any]


class WorldHost(Host):
    def __init__(self, world: World) -> None:
        super().__init__(world.env)
        self._disk = world.disk

    def read(self, path: str) -> bytes | None:
        """Returns a file's bytes, or None if it is missing, unreadable or too large."""
        with suppress(OSError, ValueError):
            if reading := self._disk.read(path, limits.IMPORT_BYTES):
                return reading.data
        return None

    def names(self, folder: str) -> list[str]:
        """Lists a folder, or nothing if it cannot be listed."""
        with suppress(OSError, ValueError):
            return self._disk.names(folder)
        return []

    def exists(self, path: str) -> bool:
        """Whether anything is at this path."""
        return self._stat(path) is not None

    def is_folder(self, path: str) -> bool:
        """Whether the path leads to a folder."""
        return (stat := self._stat(path)) is not None and stat.kind is Kind.FOLDER

    def real(self, path: str) -> str:
        """Resolves the links in a path, or returns it as it is if that fails."""
        with suppress(OSError, ValueError):
            return self._disk.real(path)
        return path

    def _stat(self, path: str) -> Stat | None:
        with suppress(OSError, ValueError):
            return self._disk.stat(path)
        return None


class NotingHost(WorldHost):
    """Notes what it was asked about, which is what must be watched for the answers to stay true."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.files: set[str] = set()
        self.folders: set[str] = set()

    def read(self, path: str) -> bytes | None:
        """Reads a file, and notes its path."""
        self.files.add(path)
        return super().read(path)

    def is_folder(self, path: str) -> bool:
        """Looks for a folder, and notes its path."""
        self.folders.add(path)
        return super().is_folder(path)


class RecordingHost(NotingHost):
    """Also records each answer, so that another process can ask again and see whether it still holds."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.answers: Answers = {}
        # False once a question has had two answers, or one that cannot be relied on.
        self.is_consistent = True

    def record(self, kind: str, path: str, answer: T) -> T:
        """Records and returns the answer that the method named `kind` gave."""
        self.is_consistent &= self.answers.setdefault((kind, path), answer) == answer
        return answer

    def answer(self, kind: str, path: str) -> Any:
        """Returns the recorded answer to a question, which it asks if it has not yet."""
        if (kind, path) not in self.answers:
            getattr(self, kind)(path)
        return self.answers[kind, path]

    def read(self, path: str) -> bytes | None:
        """Reads a file, and records its fingerprint."""
        data = super().read(path)
        self.record("read", path, None if data is None else fingerprint(data).hex())
        return data

    def names(self, folder: str) -> list[str]:
        """Lists a folder, and records the names."""
        return list(self.record("names", folder, super().names(folder)))

    def exists(self, path: str) -> bool:
        """Looks for a path, and records the answer."""
        return self.record("exists", path, super().exists(path))

    def is_folder(self, path: str) -> bool:
        """Looks for a folder, and records the answer."""
        return self.record("is_folder", path, super().is_folder(path))

    def real(self, path: str) -> str:
        """Resolves a path, and records where it leads."""
        return self.record("real", path, super().real(path))

    def signature(self, path: str) -> None:
        """Records the state of a file that is read some other way, such as git's index."""
        stat = self._stat(path)
        self.is_consistent &= self.record("signature", path, stat and stat.signature) != ""


class _Result(NamedTuple):
    """A value, and the paths that were looked at to work it out."""

    value: Any
    files: set[str]
    folders: set[str]
    listed: set[str]
    # The folders of the others. One is reported when its watch begins, since anything in it may have changed.
    parents: set[str]


class WatchingHost(NotingHost):
    """Also notes the folders that it listed, and says what to watch and which changes matter.

    It serves pass after pass, and caches results between them, so that one change costs only what read it.
    """

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.env = dict(world.env)  # as it was for the cached results
        self._listed: set[str] = set()
        self._looked_at: set[str] = set()
        self._parents: set[str] = set()
        self._results: dict[Hashable, _Result] = {}
        self._earlier: dict[Hashable, _Result] = {}
        self._changed: set[str] = set()

    def notice(self, path: str) -> bool:
        """Hears that a path has changed. True if the last pass looked at it."""
        if matters := self.was_read(path) or self.was_listed(path) or path in self._parents:
            self._changed.add(path)
        return matters

    def begin_pass(self) -> None:
        """Forgets what was looked at, and the results that have changed or that the last pass did not use."""
        changed, self._changed = self._changed, set()
        listings = changed | set(map(os.path.dirname, changed))
        self._earlier = {
            key: old
            for key, old in self._results.items()
            if all(map(changed.isdisjoint, (old.files, old.folders, old.parents)))
            and listings.isdisjoint(old.listed)
        }
        self._results, self.files, self.folders, self._listed = {}, set(), set(), set()

    def cached(self, key: Hashable, find: Callable[[], T], is_stale: Callable[[T], bool] | None = None) -> T:
        """Returns `find()`, or what it gave in the last pass. `key` holds its inputs other than the disk."""
        result = self._results.get(key) or self._earlier.get(key)
        if result is None or (is_stale and is_stale(result.value)):
            before = self.files, self.folders, self._listed
            self.files, self.folders, self._listed = looked_at = set[str](), set[str](), set[str]()
            try:
                result = _Result(find(), *looked_at, set(map(os.path.dirname, self.files | self.folders)))
            finally:
                self.files, self.folders, self._listed = before
                self._note(*looked_at)
        else:
            self._note(result.files, result.folders, result.listed)
        self._results[key] = result
        value: T = result.value
        return value

    def _note(self, files: set[str], folders: set[str], listed: set[str]) -> None:
        self.files |= files
        self.folders |= folders
        self._listed |= listed

    def active(self, settings: Settings) -> list[Agent]:
        """Lists the active agents. One that is unchanged keeps its functions, so they can serve as keys."""
        found = (self.cached(name, partial(self._installed, name)) for name in registry.NAMES)
        return [agent for agent in found if agent and agent.name not in settings.disabled_agents]

    def _installed(self, name: str) -> Agent | None:
        agent = registry.describe(name, self)
        return agent if registry.is_installed(agent, self) else None

    def names(self, folder: str) -> list[str]:
        """Lists a folder, and notes that it was listed."""
        self._listed.add(folder)
        return super().names(folder)

    def watches(self, within: Iterable[str]) -> dict[str, bool]:
        """Stops following lists of other folders than these. Returns the folders to watch."""
        inside = tuple(f"{folder}/" for folder in within)
        self._listed = {folder for folder in self._listed if f"{folder}/".startswith(inside)}
        looked_at = self.files | self.folders
        if looked_at != self._looked_at:
            self._looked_at, self._parents = looked_at, set(map(os.path.dirname, looked_at))
        near = (p for p in self._parents | self._listed if p == self.home or f"{p}/".startswith(inside))
        return dict.fromkeys(sorted(near), False)

    def was_read(self, path: str) -> bool:
        """Whether an adapter has read this file."""
        return path in self.files

    def was_listed(self, path: str) -> bool:
        """Whether a folder appearing or going at this path could change what was seen."""
        return path in self.folders or path in self._listed or os.path.dirname(path) in self._listed
