"""Decides which of the agents' files are mirrored, and hands those roots to the mirrors.

Only what an adapter lists is ever read: never transcripts, credentials, settings or caches. Notes
that cannot be pinned to one project that is not excluded are not captured. What git tracks is git's.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

from syncd.agent_host import WatchingHost
from syncd.agents import registry, skills
from syncd.agents.model import Agent, Mirror
from syncd.config import Config
from syncd.db.database import Database
from syncd.disk import links
from syncd.disk.roots import Root
from syncd.git import checkout as git
from syncd.git import tracking as git_tracking
from syncd.globs import escape
from syncd.log.ledger.service import Ledger
from syncd.log.records import Records
from syncd.mirrors.removing import remove_copies
from syncd.mirrors.service import Mirrors
from syncd.notes import hiding
from syncd.notes import store as notes
from syncd.notes.guards import Guards
from syncd.notes.index import Notes, note_root
from syncd.projects import store as project_store
from syncd.projects.reads import enclosing
from syncd.projects.service import Projects
from syncd.projects.store import Known
from syncd.scheduler import Worker
from syncd.settings import Settings
from syncd.system import names as platform_names
from syncd.system import slow
from syncd.system.paths import realpath
from syncd.world import World

T = TypeVar("T")
# A root, and where its folder really is.
_Found = tuple[Root, str]

_OWNER = "agents"
_PRIVATE_SKILLS = "harvest.private_skills"
_TOKEN = "harvest.token"
# Agents keep their built-in skills in hidden folders, and a skill's keys are not part of it.
_NOT_SKILLS = (
    ".*",
    *skills.CACHES,
    "**/.env",
    "**/.env.*",
    "**/*.pem",
    "**/*.key",
    "**/credentials*.json",
    "**/.cache",
    "**/*.log",
)


class Discovery(Worker):
    name = "harvest"

    def __init__(
        self,
        db: Database,
        ledger: Ledger,
        records: Records,
        world: World,
        config: Config,
        projects: Projects,
        mirrors: Mirrors,
    ) -> None:
        self._db, self._world, self._config = db, world, config
        self._projects, self._mirrors = projects, mirrors
        self._new_guards = partial(Guards, db, ledger, records, world.disk)
        self._notes = Notes(db, ledger, records)
        self._planned_for: object = None
        self._cached_for: object = None
        self._waiting = slow.Waiting[str]()
        self._host: WatchingHost | None = None
        self._guards: Guards | None = None
        self._watches: dict[str, bool] = {}
        self._trusted: object = None
        self._db.on_rollback(self.rescan)
        mirrors.on_written.append(self.notice)

    def rescan(self) -> None:
        """Has the next step plan the roots again."""
        self._planned_for = self._cached_for = self._trusted = None
        self._notes.rewind()

    def trust_stored_roots(self) -> None:
        """Spares one command the plan, if no file waits to be written and the checkouts stay as they are."""
        if self._mirrors.has_caught_up():
            self._trusted = self._checkouts()

    def notice(self, paths: Iterable[str]) -> None:
        """Has the roots planned again if the last plan looked at one of these paths."""
        seen = self._host
        if seen and list(filter(seen.notice, paths)):
            self._planned_for = None

    def watches(self) -> Mapping[str, bool]:
        """Returns the folders whose changes could change the plan."""
        return self._watches

    def step(self) -> bool:
        """Plans the roots if anything has changed, and otherwise updates the notes."""
        if self._trusted and self._trusted == self._checkouts():
            return self._notes.step()
        self._trusted = None
        inputs, news = self._inputs(), self._guards.take_news() if self._guards else set()
        is_current = self._planned_for == (self._projects.generation, inputs)
        if not self._waiting.take_ready() and is_current and not news:
            return self._notes.step()
        if self._host is None or self._cached_for != inputs:
            self._host, self._cached_for = _OwnSettings(self._world), inputs
        host, self._planned_for = self._host, None
        host.begin_pass()
        guards = self._guards = self._new_guards(host)
        plan = Plan(self._db, self._world, self._config.current, self._projects, host, guards, news)
        with self._db.transaction(durable=False), self._waiting.attempt(_OWNER):
            roots = plan.roots()
            guards.post_warnings()
            # Briefings carry the notes that their agent does not have at home, so they must hear of this.
            self._projects.generation += notes.set_at_home(self._db, plan.at_home(roots))
            self._watches = host.watches(plan.watched()) | dict.fromkeys(plan.checkouts, False)
        if _OWNER in self._waiting.items:
            # Until git answers, the roots stay as they are, less those that the settings rule out.
            roots = [root for root in self._mirrors.roots(_OWNER) if plan.allows(root)]
        for cache in skills.CACHES:
            # Release 0.1.0 took these for skills, and copied them.
            with self._waiting.attempt(cache):
                remove_copies(self._mirrors.context, "skills", cache, but=plan.cache_homes(cache))
        self._mirrors.set_roots(_OWNER, roots)
        self._planned_for = self._projects.generation, inputs
        return True

    def _checkouts(self) -> object:
        db = self._db
        return project_store.everything(db), project_store.anchors(db), project_store.limits(db)

    def _inputs(self) -> object:
        return self._config.current, dict(self._world.env), self._db.get(hiding.UNINSTALLED)


class _OwnSettings(WatchingHost):
    """Local settings that came with a clone are not the user's, and must not aim a mirror at their files."""

    def read(self, path: str) -> bytes | None:
        data = super().read(path)
        is_cloned = data and path.endswith(".local.json") and git_tracking.was_added(realpath(path))
        return None if is_cloned else data


class Plan:
    """The roots for this machine as it is now, and why some are missing.

    What concerns a project is kept from the last plan, unless a file or record that it looked at has changed.
    """

    def __init__(
        self,
        db: Database,
        world: World,
        settings: Settings,
        projects: Projects,
        host: WatchingHost,
        guards: Guards,
        news: set[str],
    ) -> None:
        """`news` names the records that have changed since the last plan."""
        self._db, self._world, self._settings = db, world, settings
        self._projects, self._host, self._real = projects, host, world.disk.real
        self._agents = host.active(settings)
        self._aliases: dict[str, tuple[str, ...]] = {}
        self._guards, self._news = guards, news
        self._pending: slow.Pending | None = None
        # The checkouts in which a file of the user's may appear.
        self.checkouts: set[str] = set()

    def roots(self) -> list[Root]:
        """Returns every root to mirror, each folder once. It asks git everything before it waits."""
        found: list[_Found] = []
        for agent in self._agents:
            found += map(self._narrowed, list(self._personal(agent)))
            found += self._notes(agent)
        found += map(self._narrowed, self._skills())
        for agent in self._agents:
            found += self._in_projects(agent)
        if self._pending:
            raise self._pending
        unique: dict[tuple[str, str], Root] = {}
        for root, real in found:
            key = root.name, real
            # Of two ways to one folder, take the one without a link, where files can be deleted.
            if root.include and not (key in unique and self._is_linked(root.path)):
                unique[key] = root
        return list(unique.values())

    def _part(self, key: Hashable, make: Callable[[], list[T]]) -> list[T]:
        """Empty while it waits for git."""
        guards, news = self._guards, self._news
        try:
            part = self._host.cached(key, partial(guards.apart, make), lambda old: bool(news & old.asked))
        except slow.Pending as pending:
            self._pending = pending
            return []
        return guards.include(part)

    def _narrowed(self, root: Root) -> _Found:
        return self._guards.narrowed(root, self._agents), self._real(root.path)

    @cached_property
    def _known(self) -> list[Known]:
        return [known for known in project_store.everything(self._db) if known.missing_ms is None]

    @cached_property
    def _by_main(self) -> dict[str, Known]:
        return {known.main: known for known in reversed(self._known)}

    @cached_property
    def _installed(self) -> list[Agent]:
        return registry.installed(self._host)

    def allows(self, root: Root) -> bool:
        """Whether the settings still allow a root of an earlier plan. It asks nothing of git."""
        settings, repo = self._settings, root.name.partition("/")[2]
        return not (repo and self._projects.is_excluded(repo)) and all(
            agent.name not in settings.disabled_agents
            and (agent.name in settings.write_tracked or not root.write_tracked)
            for agent in self._installed
            if root.anchor in agent.folders or root.name.startswith(f"{agent.name}:")
        )

    def _is_linked(self, path: str) -> bool:
        return links.first_link(self._world.disk, f"{self._host.home}/", path) is not None

    def cache_homes(self, cache: str) -> list[str]:
        """Returns the real folders in which agents keep this cache of skills."""
        homes = skills.cache_homes(self._agents, f"{self._host.home}/.agents/skills", cache)
        return [self._real(home) for home in homes]

    def at_home(self, roots: list[Root]) -> set[str]:
        """Returns the names of the notes that have a folder of their own on this machine."""
        return {name for root in roots for name in self._aliases.get(root.name, [root.name])}

    def watched(self) -> list[str]:
        """Returns the agents' home folders, and the one that they share."""
        return [*(agent.folders[0] for agent in self._agents), f"{self._host.home}/.agents"]

    def _root(self, agent: Agent, mirror: Mirror, name: str) -> Root:
        root = Root(
            name,
            mirror.folder,
            include=mirror.include,
            exclude=mirror.exclude,
            capture_only=mirror.capture_only,
            agent=agent.name if mirror.holds in ("notes", "subagent notes") else None,
            follow_links=True,
            write_tracked=agent.name in self._settings.write_tracked,
            anchor=agent.folders[0],
            holds=mirror.holds,
            imports=mirror.imports,
        )
        return self._guards.without_hider(root, mirror.hides)

    def _personal(self, agent: Agent) -> Iterator[Root]:
        for mirror in agent.mirrors:
            if not mirror.capture_only:
                yield self._guards.with_imports(self._root(agent, mirror, mirror.name))
            # These mix every project's notes. Each device has its own, which the agent regenerates.
            elif not self._settings.exclude and self._host.is_folder(mirror.folder):
                if self._db.get(_TOKEN) is None:
                    self._db.put(_TOKEN, self._world.random(4).hex())
                yield self._root(agent, mirror, f"{mirror.name}@{self._db.get(_TOKEN)}")

    def _in_projects(self, agent: Agent) -> Iterator[_Found]:
        """The user's own files in each main checkout. Most have none, and then need no root."""
        if files := agent.repo_files:
            for known, repo in self._part(("checkouts", self._projects.generation), self._main_checkouts):
                self.checkouts.add(known.root)
                make = partial(self._in_project, agent, files, known.root, repo)
                yield from self._part((files, known, repo), make)

    def _main_checkouts(self) -> list[tuple[Known, str]]:
        mains = (known for known in self._known if known.root == known.main)
        return [(known, repos[0]) for known in mains if (repos := self._project(known.main))]

    def _in_project(
        self, agent: Agent, files: Callable[[str], Mirror], checkout: str, repo: str
    ) -> list[_Found]:
        mirror = files(checkout)
        root = self._root(agent, mirror, note_root(mirror.name, repo))
        root = self._guards.in_project(replace(root, anchor=checkout, write_tracked=False, in_project=True))
        return [(root, self._real(root.path))] if root.include else []

    def _notes(self, agent: Agent) -> Iterator[_Found]:
        if locate := agent.project_notes:
            key = locate, self._projects.generation
            for root, aliases in self._part(key, lambda: list(self._by_project(agent, locate))):
                self._aliases[root.name] = aliases
                yield from self._part(root, partial(self._alone, root))

    def _alone(self, root: Root) -> list[_Found]:
        return [self._narrowed(root)]

    def _by_project(
        self, agent: Agent, locate: Callable[[str], Mirror | None]
    ) -> Iterator[tuple[Root, tuple[str, ...]]]:
        """Each folder of notes, with all the names of its notes."""
        one, other = locate("/one"), locate("/other")
        common = one.folder if one and other and one.folder == other.folder else None
        if one and common:
            yield from ((root, (root.name,)) for root in self._common(agent, one))
        users: dict[str, list[tuple[str, Mirror]]] = {}
        for main in self._places(agent):
            if (mirror := locate(main)) and mirror.folder != common:
                users.setdefault(self._real(mirror.folder), []).append((main, mirror))
        for folder, sharers in users.items():
            names = [self._project(main) for main, _ in sharers]
            if len(set(names)) > 1:
                self._clash(agent, folder, [main for main, _ in sharers])
            elif names[0]:
                mirror = sharers[0][1]
                aliases = tuple(note_root(mirror.name, repo) for repo in names[0])
                yield self._root(agent, mirror, aliases[0]), aliases

    def _common(self, agent: Agent, mirror: Mirror) -> Iterator[Root]:
        """The user has given all projects one folder of notes, so those belong to the user level."""
        if not self._settings.exclude:
            yield self._root(agent, mirror, mirror.name)
            return
        self._guards.warn(
            mirror.folder,
            f"{agent.title}'s memory in {mirror.folder} is not synced: it mixes every project's notes, "
            "and some projects are excluded.",
            "Set its memory folder for each project instead of once for all.",
        )

    def _places(self, agent: Agent) -> list[str]:
        """Everywhere that the agent may keep notes for: known projects, and its own list."""
        places = {known.main for known in self._known}
        for folder in {self._real(used) for used in self._projects.used.get(agent.name, ())} - places:
            found = enclosing(self._db, folder)
            if self._world.disk.stat(folder):
                places.add(found.main if isinstance(found, git.Checkout) else folder)
        return sorted(places)

    def _project(self, main: str) -> tuple[str, ...]:
        """The project's identities, anchor first. Empty for a folder that is no project, or excluded."""
        known = self._by_main.get(main)
        if known is None or self._projects.is_excluded(known.repo):
            return ()
        return project_store.linked(self._db, known.repo)

    def _clash(self, agent: Agent, folder: str, mains: list[str]) -> None:
        self._guards.warn(
            folder,
            f"{agent.title} keeps the memory of {' and '.join(mains)} in one folder, {folder}, so it is not "
            "synced: their notes cannot be told apart.",
            "Rename one of them, or give one its own `autoMemoryDirectory` in .claude/settings.local.json.",
        )

    def _skills(self) -> Iterator[Root]:
        shared = f"{self._host.home}/.agents/skills"
        in_log = platform_names.HERE.in_log
        everywhere = set(map(in_log, self._host.names(shared)))
        # A skill stays listed once it is gone, or its removal would look like a root that was given up.
        private: dict[str, list[str]] = self._db.get(_PRIVATE_SKILLS, {})
        listed = {}
        for folder in skills.private_folders(self._agents, shared):
            names = {name for name in self._host.names(folder) if not name.startswith(".")}
            folders = {in_log(name) for name in names if self._host.is_folder(f"{folder}/{name}")}
            listed[folder] = sorted({*folders, *private.get(folder, ())} - everywhere - skills.CACHES.keys())
        if any(listed.values()) or private:
            self._db.put(_PRIVATE_SKILLS, listed)
        for shelf in skills.shelves(self._agents, shared, listed):
            readers = [agent.name for agent in self._agents if shelf.folder in agent.skills]
            yield Root(
                "skills",
                shelf.folder,
                include=("*/**",)
                if shelf.only is None
                else tuple(f"{escape(name)}/**" for name in shelf.only),
                exclude=(*_NOT_SKILLS, *map(escape, shelf.but)),
                follow_links=True,
                write_tracked=any(name in self._settings.write_tracked for name in readers),
                anchor=shelf.anchor,
                holds="skills",
            )
