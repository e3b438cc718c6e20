"""Spares a new process from laying out the briefings of checkouts in which nothing has changed.

As the engine closes, each checkout whose briefings are in order leaves the questions that it asked of the
disk, and a digest of the answers and of all else that went into them. The next process asks again, which
costs a fraction of laying them out. Any difference, or no entry, and the checkout is laid out as usual.
"""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from functools import cache, lru_cache, partial
from hashlib import blake2b
from typing import Any, NamedTuple
from zlib import crc32

from syncd.agent_host import Answers, RecordingHost
from syncd.briefings import store
from syncd.briefings.files import NOTICES, Obstacle
from syncd.briefings.levels import Level, outer_repositories, statements
from syncd.briefings.pages import Composer, Reach
from syncd.briefings.site import Basis, Site
from syncd.briefings.writer import Writer
from syncd.db import notices
from syncd.db.database import Database
from syncd.git import checkout as git
from syncd.log import names
from syncd.memories.viewer import Viewer
from syncd.projects import store as projects
from syncd.projects.reads import Place
from syncd.settings import Settings
from syncd.version import __version__
from syncd.world import World

_PREFIX = "briefings.cache:"

Claims = Mapping[str, frozenset[str]]


class Shared:
    """What bears on every checkout. `surroundings` holds the settings, the environment and the day."""

    def __init__(self, settings: Settings, surroundings: object, user: Level, agents: Sequence[str]) -> None:
        self.settings, self.user = settings, _digest(_outline(user))
        self._statements = cache(partial(statements, user))
        installation = __version__, os.stat(__file__).st_mtime_ns
        files = [(source.path, source.real, source.imported) for source in user.sources]
        self.digest = _digest(installation, surroundings, files, agents)

    def instructions(self, readers: "Readers") -> list[object]:
        """Returns as much of the instructions for all projects as bears on each reader's briefing."""
        return [
            self.user if one.statements is None else _among(self._statements(agent), one.statements)
            for agent, one in readers.items()
        ]


class _Reader(NamedTuple):
    """One agent in one checkout. The lists hold checksums."""

    has_user_memories: bool
    # The user level's claims that it asked about.
    claims: list[int]
    # The statements for all projects that bear on it. None if all do.
    statements: list[int] | None


Readers = Mapping[str, _Reader]


class _Entry(NamedTuple):
    """Paths inside the checkout start with `./`."""

    digest: str
    questions: dict[str, list[str]]
    # The paths whose change a running daemon follows, and the folders that it watches for that.
    concerns: list[list[str]]
    readers: Readers


class CachedSite:
    """Stands in for a `Site` for as long as its briefings would come out the same."""

    is_busy = has_failed = False

    def __init__(self, db: Database, shared: Shared, place: Place, entry: _Entry) -> None:
        self._db, self._shared, self._place = db, shared, place
        paths, folders = (set(_absolute(place.root, some)) for some in entry.concerns)
        self._concerns = paths, folders
        self._readers = {agent: _Reader(*reader) for agent, reader in entry.readers.items()}
        self._inputs: object = None
        self._above: object = None
        self.is_outdated = False

    def take_inputs(self, composer: Composer, device: str, above: Claims) -> object:
        """Notes and returns what the briefings would now be made from, besides the disk."""
        self._inputs, self._above = self._memories(composer, device), _answers(self._readers, above)
        return self._inputs, self._above, self._shared.instructions(self._readers)

    def _memories(self, composer: Composer, device: str) -> object:
        place = self._place
        return device, [
            composer.inputs(
                Reach(place.root, reader.has_user_memories),
                Viewer(place.repos, place.branch, agent, device, self._shared.settings.permissions),
            )
            for agent, reader in self._readers.items()
        ]

    def follow(self, user: Level, changed: Callable[[str], frozenset[str]]) -> bool:
        """Gives way to a `Site` if this change to the files for all projects bears on the checkout."""
        self.is_outdated |= any(
            _digest(_outline(user)) != self._shared.user
            if reader.statements is None
            else _among(changed(agent), reader.statements)
            for agent, reader in self._readers.items()
        )
        return self.is_outdated

    def is_affected_by(self, above: Claims) -> bool:
        """Whether these claims of the user level change what the briefings leave out."""
        return _answers(self._readers, above) != self._above

    def obstacles(self, agent: str | None = None) -> list[Obstacle]:
        """None: a checkout that has one is not cached."""
        return []

    def update(self, composer: Composer, above: Claims) -> bool:
        """Sets `is_outdated` if there is anything to write, and writes nothing itself."""
        inputs = self._memories(composer, names.own_name(self._db))
        self.is_outdated |= inputs != self._inputs or self.is_affected_by(above)
        return False

    def concerns(self) -> tuple[set[str], set[str]]:
        """As for a `Site`."""
        return self._concerns


class Loader:
    """Checks entries during one step. What several checkouts have in common is looked at once."""

    def __init__(
        self, db: Database, world: World, writer: Writer, shared: Shared, composer: Composer
    ) -> None:
        self._db, self._disk, self._writer, self._shared = db, world.disk, writer, shared
        self._composer, self._host, self._locate = composer, RecordingHost(world), cache(git.locate)
        self._device = names.own_name(db)
        self._notices = [notice.key for notice in notices.current(db, NOTICES)]

    def load(self, place: Place, above: Claims) -> CachedSite | None:
        """Returns None unless the checkout's briefings are up to date."""
        db, root = self._db, place.root
        with suppress(OSError, TypeError, ValueError, KeyError, AttributeError):
            entry = _Entry(*db.get(_PREFIX + root))
            answers = {
                (kind, path): self._host.answer(kind, path)
                for kind, paths in entry.questions.items()
                for path in _absolute(root, paths)
            }
            site, written = CachedSite(db, self._shared, place, entry), store.at(db, root)
            inputs = site.take_inputs(self._composer, self._device, above)
            if (
                entry.digest == _site_digest(db, self._shared, place, written, answers, inputs)
                and not any(key.startswith(f"{NOTICES}{root}:") for key in self._notices)
                and not (self._locate(os.path.dirname(root)) and outer_repositories(db, root))
                and (not written or self._disk.claim(root))
                and all(self._writer.adopt(one, answers["read", one.path]) for one in written)
            ):
                return site
        return None


def roots(db: Database) -> list[str]:
    """Lists the checkouts that have an entry."""
    return [key.removeprefix(_PREFIX) for key in db.keys(_PREFIX)]


def save(db: Database, sites: Mapping[Place, Site | CachedSite], shared: Shared) -> None:
    """Replaces the entries with those of these sites."""
    stale = set(db.keys(_PREFIX))
    with db.transaction(durable=False):
        for place, site in sites.items():
            if isinstance(site, CachedSite):
                stale.discard(_PREFIX + place.root)
            elif basis := site.basis():
                stale.discard(_PREFIX + place.root)
                db.put(_PREFIX + place.root, _entry(db, shared, place, basis))
        for key in sorted(stale):
            db.drop(key)


def clear(db: Database) -> None:
    """Drops every entry. A checksum would let erased text be guessed."""
    with db.transaction():
        for key in db.keys(_PREFIX):
            db.drop(key)


def _entry(db: Database, shared: Shared, place: Place, basis: Basis) -> _Entry:
    root, answers, questions = place.root, dict(sorted(basis.answers.items())), dict[str, list[str]]()
    for kind, path in answers:
        questions.setdefault(kind, []).append(_relative(root, path))
    readers = {
        slot.agent.name: _Reader(
            slot.has_user_memories, _checksums(slot.above.asked), None if own is None else _checksums(own)
        )
        for slot, own in zip(basis.slots, basis.statements, strict=True)
    }
    above = _answers(readers, {slot.agent.name: slot.above.claims for slot in basis.slots})
    inputs = basis.inputs, above, shared.instructions(readers)
    digest = _site_digest(db, shared, place, store.at(db, root), answers, inputs)
    concerns = [[_relative(root, path) for path in sorted(some)] for some in basis.concerns]
    return _Entry(digest, questions, concerns, readers)


def _site_digest(
    db: Database, shared: Shared, place: Place, written: list[store.Written], answers: Answers, inputs: object
) -> str:
    seals = [(one.path, one.seal) for one in written]
    return _digest(shared.digest, place, projects.get(db, place.root), seals, list(answers.values()), inputs)


def _outline(user: Level) -> list[object]:
    """Leaves out the blank lines at each file's ends. syncd's own block reads as such, and often changes."""
    found: list[object] = []
    for source in user.sources:
        filled = [number for number, line in enumerate(source.lines) if line.text]
        lines = source.lines[filled[0] : filled[-1] + 1] if filled else ()
        found.append([lines if one.name == "lines" else getattr(source, one.name) for one in fields(source)])
    return found


def _digest(*values: Any) -> str:
    return blake2b(json.dumps(values, default=sorted, sort_keys=True).encode(), digest_size=16).hexdigest()


def _answers(readers: Readers, above: Claims) -> list[list[str]]:
    """The user level's claims that each agent asked about."""
    return [_among(above.get(agent, frozenset()), reader.claims) for agent, reader in readers.items()]


def _among(texts: frozenset[str], checksums: list[int]) -> list[str]:
    """The texts that have these checksums. Checksums that collide only add to them."""
    known = _by_checksum(texts)
    return [text for checksum in checksums for text in known.get(checksum, ())]


@lru_cache(maxsize=32)
def _by_checksum(texts: frozenset[str]) -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    for text in sorted(texts):
        found.setdefault(_checksum(text), []).append(text)
    return found


def _checksums(texts: Iterable[str]) -> list[int]:
    return sorted(set(map(_checksum, texts)))


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def _relative(root: str, path: str) -> str:
    return f".{path.removeprefix(root)}" if path.startswith(f"{root}/") else path


def _absolute(root: str, paths: Iterable[str]) -> list[str]:
    return [root + path[1:] if path.startswith("./") else path for path in paths]
