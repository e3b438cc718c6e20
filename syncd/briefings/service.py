"""Decides when each level's briefings are looked at.

A change to memories is written at once. A change on disk is given a moment to finish first, so that a
half-saved file is not read and `git clean` or `rm -r` is not raced. A write that the disk refused is tried
again, since no watcher says when there is room.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from syncd.actor import Actor
from syncd.agent_host import WorldHost
from syncd.briefings import cache as cached
from syncd.briefings import candidate_store as candidates
from syncd.briefings import store
from syncd.briefings.cache import CachedSite
from syncd.briefings.candidates import Candidates
from syncd.briefings.files import Obstacle
from syncd.briefings.instructions.watching import WatchedSources
from syncd.briefings.levels import changed_statements
from syncd.briefings.pages import Composer
from syncd.briefings.proposals import forget_erased
from syncd.briefings.site import Site
from syncd.briefings.store import USER_LEVEL
from syncd.briefings.writer import Writer
from syncd.config import Config
from syncd.db.database import Database
from syncd.inbox import store as inbox
from syncd.inbox.resolvers import Verdict
from syncd.log.record import Record
from syncd.memories import store as memory_store
from syncd.memories.service import Memories
from syncd.memories.staleness_store import copies
from syncd.notes import reads as notes
from syncd.notes.hiding import UNINSTALLED
from syncd.operations import Call
from syncd.projects.reads import Place, checkouts
from syncd.projects.service import Projects
from syncd.scheduler import Worker
from syncd.system import slow
from syncd.times import DAY
from syncd.world import World

_CACHED_PER_STEP = 100
_AFTER_SAVE_MS = 250
_AFTER_DELETION_MS = 1500
_WHILE_BUSY_MS = 2000
_FIRST_RETRY_MS = 1000
_SLOWEST_RETRY_MS = 60_000


class _Retry(NamedTuple):
    since_ms: int
    due_ms: int


class Briefings(Worker):
    name = "briefings"

    def __init__(
        self, db: Database, world: World, config: Config, memories: Memories, projects: Projects
    ) -> None:
        self._db, self._world, self._config = db, world, config
        self._memories, self._projects = memories, projects
        self._host = WorldHost(world)
        self._writer = Writer(db, world.disk)
        self._new_site = partial(Site, db, world, config, memories, self._writer)
        self._sources = WatchedSources(db, world)
        self._composer: Composer | None = None
        self._places: dict[str, Place] = {}
        self._sites: dict[str, Site | CachedSite] = {}
        # The checkouts to look up in the cache. That serves a process's first look alone, and no rescan.
        self._unseen = [] if db.get(UNINSTALLED) else cached.roots(db)
        self._concerns: dict[str, tuple[set[str], set[str]]] = {}
        self._watches: dict[str, bool] = {}
        self._concerned: dict[str, dict[str, None]] = {}
        self._above: dict[str, frozenset[str]] = {}
        self._are_gathered = True
        self._queue: list[str] = []
        self._waiting = slow.Waiting[str]()
        self._disturbed: dict[str, int] = {}
        self._retries: dict[str, _Retry] = {}
        self._seen: dict[str, object] = {}
        self._stale_ms = 0
        db.on_rollback(self._forget_memories)

    def step(self) -> bool:
        """Updates the briefings that are due, and returns whether there is more to do."""
        composer = self._look(self._world.now_ms())
        while self._queue:
            if self._unseen and USER_LEVEL not in self._queue:
                with self._db.snapshot():
                    self._take_from_cache(composer)
                return True
            # Checkouts leave out what the user level says, so that goes first.
            root = USER_LEVEL if USER_LEVEL in self._queue else self._queue[0]
            self._queue.remove(root)
            with self._waiting.attempt(root):
                if self._update(root, composer):
                    # A proposal made on the way is itself news for the briefings.
                    return True
            if root in self._waiting.items:
                self._sites.pop(root, None)
        if not self._are_gathered:
            self._gather_watches()
        return False

    def rescan(self) -> None:
        """Has the next step look at every briefing again."""
        self._seen.clear()

    def close(self) -> None:
        """Leaves what spares the next process from laying out every checkout again."""
        if self._seen:
            sites = {self._places[root]: site for root, site in self._sites.items() if root in self._places}
            cached.save(self._db, sites, self._shared())

    def notice(self, paths: Iterable[str]) -> None:
        """Schedules a look at the briefings that depend on these changed paths."""
        for path in paths:
            roots = [*self._concerned.get(path, ()), *[USER_LEVEL] * self._sources.depend_on(path)]
            if roots and not self._writer.is_as_left(path):
                wait = _AFTER_SAVE_MS if self._host.exists(path) else _AFTER_DELETION_MS
                for root in roots:
                    self._disturb(root, wait)

    def watches(self) -> Mapping[str, bool]:
        """Returns the folders to watch, each with whether to watch below it."""
        return self._watches

    def due_ms(self) -> int | None:
        """Returns when a briefing next needs a look, if ever."""
        retries = (retry.due_ms for root, retry in self._retries.items() if root not in self._waiting.items)
        return min([self._stale_ms, *self._disturbed.values(), *retries]) if self._seen else None

    def erased(self, record: Record) -> None:
        """Hears that text was erased from a memory, or from a file that may be a note or instructions."""
        is_memory = record.name[0] == "memory"
        cached.clear(self._db)
        forget_erased(self._db, record.name[1] if is_memory else record.id.hex(), is_file=not is_memory)
        self.rescan()

    def withdraw(self) -> list[Obstacle]:
        """Takes every briefing out, until `resume`. Returns what stood in the way."""
        self._switch(off=True)
        return self.settle()

    def resume(self) -> None:
        """Starts writing briefings again after an uninstall."""
        self._switch(off=False)

    def settle(self, agent: str | None = None) -> list[Obstacle]:
        """Looks at every briefing now. Returns what stands in the way of one agent's, or of any."""
        self._unseen.clear()
        self.rescan()
        while self.step():
            pass
        for answer in self._waiting.items.values():
            raise slow.Pending(answer)
        return [obstacle for site in self._sites.values() for obstacle in site.obstacles(agent)]

    def approve(self, item: inbox.Item, actor: Actor, pick: int | None) -> None:
        """Forgets the memory that someone deleted from a briefing."""
        with self._db.transaction():
            # It may have been forgotten, replaced or erased while this waited.
            if any(row.status == "accepted" for row in memory_store.starting_with(self._db, item.subject)):
                self._memories.forget(item.subject, Call(actor, "/"))
            inbox.drop(self._db, item.id)

    def reject(self, item: inbox.Item, actor: Actor) -> None:
        """Keeps the memory that someone deleted from a briefing."""
        with self._db.transaction():
            inbox.drop(self._db, item.id)

    def take_back(self, verdict: Verdict) -> None:
        """Brings the memory back if it was forgotten, and asks again."""
        verdict.undo_events()
        inbox.put(self._db, verdict.item)

    def _switch(self, *, off: bool) -> None:
        with self._db.transaction():
            self._db.put(UNINSTALLED, off)
        self.rescan()

    def _forget_memories(self) -> None:
        # Stamps that were rolled back are given out again, to other memories.
        self._composer = None

    def _changed(self, what: str, value: object) -> bool:
        before, self._seen[what] = self._seen.get(what), value
        return before != value

    def _look(self, now: int) -> Composer:
        """Queues the levels that may be out of date."""
        db = self._db
        if self._changed("surroundings", (self._config.current, dict(self._world.env), now // DAY)):
            self._sites.clear()
            self._disturbed.clear()
            self._seen.pop("projects", None)
        if self._changed("projects", self._projects.generation):
            self._follow_checkouts()
        if self._sources.have_arrived():
            self._lay_out_again(USER_LEVEL)
        is_news = self._changed(
            "memories", (memory_store.last_stamp(db), notes.stamp(db), inbox.contested(db), copies(db))
        )
        if is_news or self._composer is None or now >= self._stale_ms:
            self._composer = self._composer or Composer(Candidates(db, now), self._host)
            self._composer.candidates.refresh(now)
            tomorrow = (now // DAY + 1) * DAY
            self._stale_ms = min(tomorrow, candidates.next_expiry(db, now) or tomorrow)
            self._enqueue(self._sites)
        for root in [root for root, due in self._disturbed.items() if due <= now]:
            del self._disturbed[root]
            self._lay_out_again(root)
        for root in self._waiting.take_ready():
            self._lay_out_again(root)
        for root, retry in self._retries.items():
            if retry.due_ms <= now and root not in self._waiting.items:
                self._lay_out_again(root)
        return self._composer

    def _follow_checkouts(self) -> None:
        db = self._db
        before, self._places = self._places, {place.root: place for place in checkouts(db)}
        self._composer = None
        for root in dict.fromkeys((USER_LEVEL, *self._places, *store.sites(db), *self._concerns)):
            if root not in self._sites or before.get(root) != self._places.get(root):
                self._lay_out_again(root)

    def _lay_out_again(self, root: str) -> None:
        self._sites.pop(root, None)
        if root not in self._queue:
            self._queue.append(root)

    def _disturb(self, root: str, wait_ms: int) -> None:
        self._disturbed[root] = max(self._disturbed.get(root, 0), self._world.now_ms() + wait_ms)

    def _retry_later(self, root: str) -> None:
        """After as long again as it has been failing."""
        now = self._world.now_ms()
        since = min(self._retries[root].since_ms, now) if root in self._retries else now
        self._retries[root] = _Retry(since, now + min(max(now - since, _FIRST_RETRY_MS), _SLOWEST_RETRY_MS))

    def _enqueue(self, roots: Iterable[str]) -> None:
        self._queue = list(dict.fromkeys((*self._queue, *roots)))

    def _read_sources(self) -> None:
        before, agents = self._sources.level, self._sources.agents
        have_changed = self._sources.read(self._config.current)
        for root in list(self._sites) if agents != self._sources.agents else ():
            self._lay_out_again(root)
        if have_changed:
            level = self._sources.level
            changed = cache(partial(changed_statements, before, level))
            self._enqueue(root for root, site in self._sites.items() if site.follow(level, changed))

    def _shared(self) -> cached.Shared:
        settings, sources = self._config.current, self._sources
        return cached.Shared(settings, self._seen["surroundings"], sources.level, sources.agents)

    def _take_from_cache(self, composer: Composer) -> None:
        """Takes some checkouts off the queue, if their briefings are still as the last process left them."""
        loader = cached.Loader(self._db, self._world, self._writer, self._shared(), composer)
        for root in self._unseen[-_CACHED_PER_STEP:]:
            self._unseen.pop()
            with suppress(slow.Pending):
                if (place := self._places.get(root)) and (site := loader.load(place, self._above)):
                    self._sites[root] = site
                    self._set_concerns(root, site)
                    self._queue.remove(root)

    def _update(self, root: str, composer: Composer) -> bool:
        is_new = root not in self._sites
        if is_new:
            if not root:
                self._read_sources()
            place = self._places.get(root)
            on = bool(place or not root) and not self._db.get(UNINSTALLED)
            self._sites[root] = self._new_site(root, place, self._sources.level, self._sources.agents, on=on)
        site = self._sites[root]
        worked = site.update(composer, self._above if root else {})
        if not root and worked:
            self._sources.mark()
        if not root and isinstance(site, Site) and site.claims != self._above:
            self._above = dict(site.claims)
            self._enqueue(key for key, one in self._sites.items() if key and one.is_affected_by(self._above))
        if is_new:
            self._set_concerns(root, site)
        if not site.has_failed:
            self._retries.pop(root, None)
        elif is_new or root not in self._retries:
            self._retry_later(root)
        if site.is_outdated:
            self._lay_out_again(root)
        elif site.is_busy and worked:
            self._disturb(root, _WHILE_BUSY_MS)
        return worked

    def _set_concerns(self, root: str, site: Site | CachedSite) -> None:
        for path in self._concerns[root][0] if root in self._concerns else ():
            del self._concerned[path][root]
            if not self._concerned[path]:
                del self._concerned[path]
        self._concerns[root], self._are_gathered = site.concerns(), False
        for path in self._concerns[root][0]:
            self._concerned.setdefault(path, {})[root] = None

    def _gather_watches(self) -> None:
        """Once for all the sites that were laid out together."""
        self._are_gathered = True
        self._watches = dict.fromkeys(self._sources.folders(), False)
        for _, folders in self._concerns.values():
            self._watches |= dict.fromkeys(sorted(folders), False)
