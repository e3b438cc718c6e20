"""Keeps the list of this machine's projects, and what each is called on every machine.

A checkout is found through agents' own lists, or because a command or hook ran in it. Its path stays
here. The log learns only that one identity continues another, and never of an excluded repository.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial

from syncd.actor import SYSTEM
from syncd.agent_host import WatchingHost, WorldHost
from syncd.config import Config
from syncd.db.database import Database
from syncd.git import checkout as git
from syncd.git import history as git_history
from syncd.git.identity import COMMIT, NAME, excluded_by, normalise, unalias
from syncd.log import store as records
from syncd.projects import store as projects
from syncd.projects.links import Links
from syncd.projects.reads import Place, enclosing, hints_folder, place, remote_identities
from syncd.projects.store import Known, Limits
from syncd.scheduler import Worker
from syncd.system import files, folders, slow
from syncd.system.paths import isabs, portable, real_folder, realpath
from syncd.times import DAY, SECOND
from syncd.world import World

# Agents rewrite their state many times a minute, and it can run to megabytes.
_DISCOVERY_PAUSE = 2 * SECOND
_KEPT_WHILE_MISSING = 30 * DAY
_SLICE_MS = 50
# Each batch of new checkouts makes other parts look at them all, so a long queue for git is taken in bulk.
_LONG_QUEUE = 16
_BATCH_MS = 2 * SECOND
# What in git's folder can change a checkout's branch or identity. A commit shows only as HEAD's lock.
_DECIDING = ("HEAD", "HEAD.lock", "config", "locked", "worktrees", "shallow", "tables.list")


class Projects(Worker):
    """`generation` grows whenever checkouts, their branches or the links between identities change."""

    name = "projects"

    def __init__(self, db: Database, links: Links, world: World, config: Config) -> None:
        self._db, self.links, self._world, self._config = db, links, world, config
        self.generation = 0
        self.used: dict[str, list[str]] = {}  # by agent, the folders in its own list of projects
        self._queue: dict[str, None] = {}
        self._waiting = slow.Waiting[str]()
        self._batch_at: int | None = None
        self._host: WatchingHost | None = None
        self._agent_folders: dict[str, bool] = {}
        self._git_folders: dict[str, set[str]] = {}
        self._watched_roots: set[str] = set()
        self._discover_at: int | None = 0
        self._discovered_ms = 0
        self._has_hints = True
        self._stamp = self._followed = -1
        self._limits_for: object = None
        db.on_rollback(self.rescan)

    def see(self, cwd: str, *, provisional: bool = True) -> Place | None:
        """Registers the project that holds `cwd`. One with no remote or commit gets a name for now."""
        self._follow_settings()
        found = enclosing(self._db, real_folder(cwd))
        if isinstance(found, git.Checkout):
            self._register(found, projects.get(self._db, found.root), provisional)
        elif found is not None:
            self._refresh(found.root)
        return place(self._db, cwd)

    def is_excluded(self, repo: str) -> bool:
        """Whether nothing about this identity may enter the log, by a glob or by one of its folders."""
        if not self._config.current.exclude:
            return False
        self._follow_settings()
        db = self._db
        patterns = projects.limits(db).exclude
        repos = projects.linked(db, repo)
        here = any(known.excluded and known.repo in repos for known in projects.everything(db))
        return here or excluded_by(patterns, [], list(repos)) is not None

    def name_folder(self, root: str, name: str) -> None:
        """Makes a folder without git a project."""
        self._store(Known(root, NAME + name, None, root, None, None, is_git=False, excluded=False), [])

    def rescan(self) -> None:
        """Has the next step look for projects afresh."""
        self._discover_at, self._has_hints, self._stamp, self._limits_for = 0, True, -1, None
        self._host = None

    def notice(self, paths: Iterable[str]) -> None:
        """Queues the checkouts, hints or agents' lists that these changed paths belong to."""
        hints = hints_folder(self._config.home)
        for path in paths:
            folder, _, name = path.rpartition("/")
            self._has_hints |= hints in (path, folder)
            roots = self._git_folders.get(path) or (
                self._git_folders.get(folder) if name in _DECIDING or folder.endswith("/worktrees") else None
            )
            self._queue |= dict.fromkeys(sorted(roots or ()))
            if self._host and self._host.notice(path):
                if self._host.was_listed(path):
                    self._discover_at = 0
                elif self._discover_at is None:
                    self._discover_at = self._discovered_ms + _DISCOVERY_PAUSE

    def watches(self) -> Mapping[str, bool]:
        """Returns the folders whose changes tell of a new project, remote or branch."""
        flat = dict.fromkeys([hints_folder(self._config.home), *self._git_folders], False)
        return self._agent_folders | flat

    def due_ms(self) -> int | None:
        """Returns when to look through the agents' lists of projects again."""
        return min(filter(None, (self._discover_at, self._batch_at)), default=None)

    def step(self) -> bool:
        """Looks at queued checkouts for a slice of time, and returns whether more wait."""
        now_ms = self._world.now_ms
        started, inputs = now_ms(), (self._config.current, dict(self._world.env))
        # An excluded folder may be named through a link, which can come to lead elsewhere at any time.
        if inputs != self._limits_for or self._config.current.exclude:
            self._follow_settings()
            self._limits_for = inputs
        if self._discover_at is not None and self._discover_at <= started:
            self._discover()
        if self._has_hints:
            self._take_hints()
        self._take_answers(started)
        while self._queue and now_ms() - started < _SLICE_MS:
            del self._queue[folder := next(iter(self._queue))]
            self._refresh(folder)
        stamp = records.last_stamp(self._db)
        if (stamp, self.generation) != (self._stamp, self._followed):
            self.follow_links()
            self._stamp, self._followed = stamp, self.generation
        return bool(self._queue)

    def _take_answers(self, now_ms: int) -> None:
        if sum(not answer.done() for answer in self._waiting.items.values()) > _LONG_QUEUE:
            self._batch_at = self._batch_at or now_ms + _BATCH_MS
            if 0 < self._batch_at - now_ms <= _BATCH_MS:
                return
        self._batch_at = None
        self._queue |= self._waiting.take_ready()

    def follow_links(self) -> None:
        """Takes up links that were made or dropped, here or on another device."""
        if self.links.fold():
            self._changed_for_all()

    def _changed_for_all(self) -> None:
        self.generation += 1
        db = self._db
        # Exclusion takes effect here and now, before any other part takes a step.
        for known in projects.everything(db):
            self._refresh(known.root)

    def _follow_settings(self) -> None:
        home = real_folder(folders.home(self._world.env))
        patterns = (
            home + pattern[1:] if portable(pattern).startswith("~/") else pattern
            for pattern in self._config.current.exclude
        )
        limits = Limits(home, tuple(realpath(p) if isabs(p) else p for p in patterns))
        if limits != projects.limits(self._db):
            with self._db.transaction():
                projects.set_limits(self._db, limits)
                self._changed_for_all()

    def _discover(self) -> None:
        if self._host is None or self._host.env != self._world.env:
            self._host = WatchingHost(self._world)
        host = self._host
        host.begin_pass()
        agents = host.active(self._config.current)
        used = {agent.name: sorted(set(host.cached(agent.projects, agent.projects))) for agent in agents}
        self._agent_folders = host.watches(agent.folders[0] for agent in agents)
        self._discover_at, self._discovered_ms = None, self._world.now_ms()
        before: set[str] = set()
        if self._stamp < 0:
            self._queue |= dict.fromkeys(known.root for known in projects.everything(self._db))
        else:
            before.update(*self.used.values())
        self._queue |= dict.fromkeys(f for found in used.values() for f in found if f not in before)
        self.generation += used != self.used
        self.used = used

    def _take_hints(self) -> None:
        self._has_hints = False
        folder = hints_folder(self._config.home)
        with suppress(OSError):
            for name in sorted(os.listdir(folder)):
                self._queue[files.read_pointer(f"{folder}/{name}")] = None
                files.remove(f"{folder}/{name}")

    def _refresh(self, folder: str) -> None:
        db, folder = self._db, real_folder(folder)
        known = projects.get(db, folder) if git.is_storable(folder) else None
        with self._waiting.attempt(folder):
            self._look(folder, known)
        if known and folder in self._waiting.items:
            # Exclusion does not wait for git. A new remote may be an excluded one under an alias.
            remotes = None
            with suppress(slow.Pending):
                remotes = remote_identities(found) if (found := git.checkout_at(folder)) else []
            is_unsure = remotes is None or known.remote != next(iter(remotes), None) or known.excluded
            self._store(known, remotes or [], exclude=is_unsure and bool(projects.limits(db).exclude))

    def _look(self, folder: str, known: Known | None) -> None:
        db = self._db
        found = enclosing(db, folder) if os.path.isdir(folder) else None
        if known and (found is None or found.root != folder):
            self._went_missing(known)
        elif isinstance(found, git.Checkout):
            self._register(found, known or projects.get(db, found.root), provisional=False)
        elif found is not None:
            self._watch(found.root, f"{found.root}/.git")
            self._store(found._replace(missing_ms=None), [])

    def _went_missing(self, known: Known) -> None:
        db, now = self._db, self._world.now_ms()
        self._watch(known.root, f"{known.root}/.git")
        if known.missing_ms is None:
            self._store(known._replace(missing_ms=now), [])
        elif known.is_git and now - known.missing_ms > _KEPT_WHILE_MISSING:
            with db.transaction(durable=False):
                projects.drop(db, known.root)

    def _register(self, checkout: git.Checkout, own: Known | None, provisional: bool) -> None:
        db = self._db
        if not git.is_storable(checkout.main + (checkout.branch or "")):
            return
        self._watch(checkout.root, checkout.git_dir, checkout.common_dir, *git.subfolders_to_watch(checkout))
        remotes = remote_identities(checkout)
        remote = next(iter(remotes), None)
        continues = partial(self._continues, checkout=checkout, remote=remote)
        is_same = own and continues(own)
        old = own if is_same else next(filter(continues, projects.sharing(db, checkout.main)), None)
        root_commit = old and old.root_commit
        if not root_commit and git.head_commit(checkout):
            root_commit = _root_commit(checkout)
        repo = self._identity(checkout, old, remote, root_commit)
        if repo is None and not provisional:
            if own:
                self._went_missing(own)
            return
        repo = repo or f"{NAME}{os.path.basename(checkout.main)}-{self._world.random(3).hex()}"
        if old and self._is_excluded(old, []):
            repo = old.repo  # another remote does not bring an excluded repository in
        new = Known(checkout.root, repo, checkout.branch, checkout.main, remote, root_commit, True, False)
        if old and old.repo != repo and not self._is_excluded(new, remotes):
            with db.transaction():
                self._carry(old.repo, repo)
                self._store(new, remotes)
        elif new != own or self._is_excluded(new, remotes):
            self._store(new, remotes)
        for root in (*git.worktrees(checkout), *git.submodules(checkout.root)):
            if root not in self._watched_roots:
                self._watch(root, f"{root}/.git")
                self._queue[root] = None

    def _continues(self, known: Known, checkout: git.Checkout, remote: str | None) -> bool:
        """Whether the checkout is still the repository that was seen, and not another in its place."""
        if known.root_commit and not git.has_object(checkout, known.root_commit):
            # Its objects may be borrowed from elsewhere.
            return _root_commit(checkout) == known.root_commit
        return known.remote == remote or (
            known.missing_ms is None and bool(known.root_commit or not known.remote)
        )

    def _identity(
        self, checkout: git.Checkout, old: Known | None, remote: str | None, root_commit: str | None
    ) -> str | None:
        if old and remote and old.remote == remote:
            return old.repo
        if remote:
            url = next((url for url in git.remotes(checkout) if normalise(url)), "")
            ssh_config = WorldHost(self._world).text(f"{projects.limits(self._db).home}/.ssh/config")
            return normalise(unalias(url, git_history.url_shortcuts(checkout), ssh_config)) or remote
        # A remote that is removed is usually about to be added again, so its name stays.
        if old and not (root_commit and old.repo.startswith(NAME)):
            return old.repo
        return COMMIT + root_commit if root_commit else None

    def _carry(self, old: str, new: str) -> None:
        """With nothing remembered there is nothing to carry, as when a template gets its own remote."""
        if old in projects.remembered(self._db, old):
            self.links.link(new, old, SYSTEM)
            self.generation += self.links.fold()

    def _is_excluded(self, known: Known, remotes: list[str]) -> bool:
        db = self._db
        if not (patterns := projects.limits(db).exclude):
            return False
        identities = [*projects.linked(db, known.repo), *remotes, *filter(None, [known.remote])]
        return excluded_by(patterns, [known.root, known.main], identities) is not None

    def _store(self, known: Known, remotes: list[str], *, exclude: bool = False) -> None:
        db = self._db
        known = known._replace(excluded=exclude or self._is_excluded(known, remotes))
        if known != projects.get(db, known.root):
            with db.transaction():
                projects.put(db, known)
            self.generation += 1

    def _watch(self, root: str, *folders: str) -> None:
        self._watched_roots.add(root)
        for folder in folders:
            self._git_folders.setdefault(folder, set()).add(root)


def _root_commit(checkout: git.Checkout) -> str | None:
    return slow.ask(git_history.root_commit, checkout, state=git.head_commit(checkout))
