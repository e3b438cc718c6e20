"""Fits a root to this machine, so that it neither disturbs a repository nor hides an agent's file."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from syncd import globs
from syncd.agents import imports
from syncd.agents.host import Host
from syncd.agents.model import Agent
from syncd.db import notices
from syncd.db.database import Database
from syncd.disk.block import without_block
from syncd.disk.interface import Disk
from syncd.disk.roots import Root
from syncd.git import checkout as git
from syncd.git import tracking as git_tracking
from syncd.log import store as log_store
from syncd.log.ledger.service import Ledger
from syncd.log.records import Records
from syncd.notes import hiding, imported
from syncd.notes import store as notes
from syncd.system.paths import relpath

NOTICES = "harvest:"
_IN_GIT = "harvest.in_git"
_PRESENT = "harvest.present"
_BATCH = 1000

T = TypeVar("T")


class Checked(NamedTuple, Generic[T]):
    """A part of a plan, the names of the records on which it depends, and its warnings."""

    value: T
    asked: set[str]
    warnings: dict[str, tuple[str, str]]


def is_left_to_git(db: Database, real: str) -> bool:
    """Whether one of an agent's files or folders has been found to belong to a git repository."""
    return real in db.get(_IN_GIT, [])


def _including(root: Root, patterns: Iterable[str]) -> Root:
    include = tuple(patterns)
    return root if include == root.include else replace(root, include=include)


class Guards:
    def __init__(self, db: Database, ledger: Ledger, records: Records, disk: Disk, host: Host) -> None:
        self._db, self._ledger, self._records, self._disk, self._host = db, ledger, records, disk, host
        self._warnings: dict[str, tuple[str, str]] = {}
        self._asked: set[str] = set()
        self._stamp = records.last_stamp()
        self._hider = hiding.Hider(db)

    def narrowed(self, root: Root, agents: Sequence[Agent]) -> Root:
        """Returns the root without the files that git tracks."""
        if not (root.write_tracked or root.capture_only):
            name = next((a.name for a in agents if root.anchor in a.folders or root.path in a.skills), "")
            return _including(root, (p for p in root.include if not self._is_gits(root, p, name)))
        return root

    def take_news(self) -> set[str]:
        """Returns the names of the records that have changed, of those on which the plan depended."""
        news: set[str] = set()
        while changed := notes.names_since(self._db, self._stamp, _BATCH):
            news.update(name for _, name in changed if name in self._asked)
            self._stamp = changed[-1][0]
        return news

    def apart(self, make: Callable[[], T]) -> Checked[T]:
        """Makes a part of the plan, whose warnings and records count only once it is given to `include`."""
        before, self._asked, self._warnings = (self._asked, self._warnings), set(), {}
        try:
            return Checked(make(), self._asked, self._warnings)
        finally:
            self._asked, self._warnings = before

    def include(self, part: Checked[T]) -> T:
        """Takes a part into this plan, and returns its value."""
        self._asked |= part.asked
        self._warnings |= part.warnings
        return part.value

    def warn(self, path: str, message: str, fix: str) -> None:
        """Notes a warning about a path, to be posted at the end of the plan."""
        self._warnings[NOTICES + path] = (message, fix)

    def post_warnings(self) -> None:
        """Posts this plan's warnings, and clears those that no longer hold."""
        for notice in notices.current(self._db, NOTICES):
            if notice.key not in self._warnings:
                notices.clear(self._db, notice.key)
        for key, (message, fix) in self._warnings.items():
            notices.post(self._db, key, message, fix)

    def _is_gits(self, root: Root, pattern: str, agent: str) -> bool:
        """Whether the pattern's file, or its whole folder, has been seen under git's care.

        A stash or an old branch takes such files away, and a new one beside them would show in the
        user's `git status`. So they stay git's for as long as they lie in that repository.
        """
        fixed, is_folder = globs.fixed_part(pattern)
        path = root.local(fixed)
        resolve = self._disk.real
        real = resolve(path)
        checkout = git.locate(real)
        if checkout is None:
            return False
        in_git: list[str] = self._db.get(_IN_GIT, [])
        if real not in in_git and not (
            git_tracking.tracks_inside(real) if is_folder else git_tracking.is_tracked(real)
        ):
            if not (is_folder and root.anchor and git_tracking.tracks_inside(resolve(root.anchor))):
                return False
            # The agent's own folder is in a dotfiles repository, but this part of it is not.
            if root.agent and real != checkout.root:
                with suppress(OSError):
                    self._hider.hide(checkout, f"{relpath(real, checkout.root)}/")
            if root.agent or git_tracking.is_ignored(checkout, real):
                return False
        self._db.put(_IN_GIT, sorted({*in_git, real}))
        self.warn(
            path,
            f"{path} is not synced, because it belongs to the git repository {checkout.root}.",
            f"Leave it to git, or run `syncd agents enable {agent} --write-tracked`.",
        )
        return True

    def without_hider(self, root: Root, hides: tuple[str, str] | None) -> Root:
        """Leaves out a file that is not here, and whose arrival would stop its agent loading one that is."""
        if hides is None:
            return root
        name, hidden = hides
        path, lines = root.local(name), self._logged(root, name)
        is_live = lines is not None
        # One that was here and is gone stays mirrored until its deletion is in the log.
        present: list[str] = self._db.get(_PRESENT, [])
        is_here = self._host.read(path) is not None or (is_live and path in present)
        if is_here != (path in present):
            self._db.put(_PRESENT, sorted(set(present) ^ {path}))
        if is_here or not without_block(self._host.text(hidden)).strip():
            return root
        if root.imports and any(
            one.path == hidden for one in imports.found_in(lines or (), path, self._host.home)
        ):
            return root
        if is_live:
            message = f"{path} from another device is not written here, because it would hide {hidden}."
            self.warn(path, message, f"To take it anyway, run `touch {path}`.")
        return replace(root, exclude=(*root.exclude, name))

    def with_imports(self, root: Root) -> Root:
        """Adds the files that the root's own import, and leaves out each one that closes a loop."""
        if not root.imports:
            return root
        found = imported.walk(self._host, root, self._disk.real)
        for file, one in found.loops.items():
            message = f"{file} is not syncing: its @{one.written} makes an import loop."
            self.warn(file, message, "Take that import out of the file.")

        def patterns(paths: Iterable[str]) -> Iterator[str]:
            return (globs.escape(path.removeprefix(f"{root.path}/")) for path in paths)

        new = (path for path in found.followed if not root.takes(root.relative(path) or ""))
        return replace(
            root, include=(*root.include, *patterns(new)), exclude=(*root.exclude, *patterns(found.loops))
        )

    def in_project(self, root: Root) -> Root:
        """Keeps the files that are here or on their way, and are not the team's, and hides them from git."""
        wanted = (
            name
            for name in root.include
            if self._host.read(root.local(name)) is not None
            or (self._logged(root, name) is not None and root.takes(name))
        )
        return _including(root, (name for name in wanted if self._keep_from_git(root, name)))

    def _keep_from_git(self, root: Root, name: str) -> bool:
        """False if git tracks the file, or would offer to commit another device's copy."""
        path, checkout = root.local(name), git.checkout_at(root.path)
        # A link that came with the clone must not aim a mirror at the user's files.
        folder = os.path.dirname(path)
        if self._disk.real(folder) != folder or git_tracking.was_added(path, checkout):
            return False
        if checkout is None:
            return True
        try:
            self._hider.hide(checkout, name)
        except OSError as error:
            message = f"{path} is not synced, because it cannot be hidden from git ({error.strerror})."
            self.warn(path, message, f"Make {checkout.common_dir}/info/exclude writable.")
            return False
        rules = self._host.read(f"{root.path}/.gitignore") or b""
        if (
            b"\n!" in b"\n" + rules
            and not self._host.exists(path)
            and git_tracking.is_shown(checkout, path, rules)
        ):
            message = (
                f"{path} from another device is not written here: a `!` line in .gitignore shows it to git."
            )
            self.warn(path, message, f"Add /{name} at the end of that .gitignore.")
            return False
        return True

    def _logged(self, root: Root, name: str) -> Sequence[str] | None:
        """The lines of a file in the log, or None. A change to it is news from then on."""
        self._asked.add(log_store.join_name(("file", root.name, name)))
        record = self._records.get(self._ledger.personal, ("file", root.name, name))
        return None if record is None or record.content.deleted else record.content.lines
