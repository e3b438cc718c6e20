"""The briefings at one level: the user's, or one checkout's.

A `Site` holds what the disk said when it was made. While that stands, a change to memories costs a
comparison for each agent, and a write only for those whose text differs.
"""

import errno
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from syncd.agent_host import Answers, RecordingHost
from syncd.agents import registry
from syncd.agents.registry import active
from syncd.briefings import levels, pages, slots, store
from syncd.briefings.agents.connected import path_of
from syncd.briefings.agents.registrations import Registrations
from syncd.briefings.files import NOTICES, Obstacle, body_for
from syncd.briefings.instructions import passing
from syncd.briefings.instructions.passing import Passage
from syncd.briefings.instructions.sources import Source
from syncd.briefings.levels import Level
from syncd.briefings.pages import Composer
from syncd.briefings.proposals import propose
from syncd.briefings.slots import Slot
from syncd.briefings.store import Written
from syncd.briefings.text import edits
from syncd.briefings.writer import BusyError, OnEdit, Writer
from syncd.config import Config
from syncd.db import notices
from syncd.db.database import Database
from syncd.git import checkout as git
from syncd.log import names
from syncd.memories.service import Memories
from syncd.memories.viewer import Viewer
from syncd.projects import store as projects
from syncd.projects.reads import Place
from syncd.system.paths import below, join
from syncd.world import World


class Basis(NamedTuple):
    """All that a checkout's briefings were made from, besides what bears on every checkout."""

    answers: Answers
    concerns: tuple[set[str], set[str]]
    slots: list[Slot]
    # For each slot, which statements for all projects bear on it. None if all do.
    statements: list[set[str] | None]
    inputs: object


class Site:
    def __init__(
        self,
        db: Database,
        world: World,
        config: Config,
        memories: Memories,
        writer: Writer,
        root: str,
        place: Place | None,
        user: Level,
        agents: Sequence[str],
        *,
        on: bool,
    ) -> None:
        """`user` has the instruction files for all projects. Unless `on`, it should have no briefings.

        `agents` names the active ones. Only the user level looks for others, and so watches for them.
        """
        self._db, self._world, self._config, self._memories = db, world, config, memories
        self._writer, self.root, self._place = writer, root, place
        self._host = RecordingHost(world)
        self._level = user
        self._slots = self._lay_out(agents) if on and self._stands() else []
        self._inputs: dict[str, tuple[tuple[object, str, frozenset[str]], frozenset[str]]] = {}
        self._concerns = set[str](), set[str]()
        self._told: dict[str, frozenset[str]] = {}
        self._obstacles: dict[str, list[Obstacle]] = {}
        self._is_new = True
        # What each agent hears at this level.
        self.claims: dict[str, frozenset[str]] = {}
        # Set by `update`: it met a file in use, made one that other answers depend on, or the disk failed.
        self.is_busy = self.is_outdated = self.has_failed = False

    def follow(self, user: Level, statements: Callable[[str], frozenset[str]]) -> bool:
        """Takes up a change to the instruction files for all projects. False if none matters here.

        `statements` gives the keys of those that came or went for an agent.
        """
        self._level = Level(self.root, (*user.sources, *self._own_sources), self._level.outer)
        changed: dict[str | None, Slot] = {}
        for index, (slot, loads) in enumerate(self._slots):
            name, own = slot.agent.name, self._statements[index]
            if own is None or loads in changed or not own.isdisjoint(statements(name)):
                heard = changed[loads].passages if loads in changed else ()
                changed[name] = self._slot(slot, heard)
                self._slots[index] = changed[name], loads
                self._inputs.pop(name, None)
        return bool(changed)

    @cached_property
    def _own_sources(self) -> tuple[Source, ...]:
        return tuple(source for source in self._level.sources if source.root)

    @cached_property
    def _statements(self) -> list[set[str] | None]:
        """As in `Basis`: those that the checkout's own files make too. A held file passes on older ones."""
        own = self._own_sources
        is_held = any(source.problem for source in own)
        return [
            None if is_held or slot.has_user_memories else passing.keys(own, slot.agent.name)
            for slot, _ in self._slots
        ]

    def is_affected_by(self, above: Mapping[str, frozenset[str]]) -> bool:
        """Whether these `claims` of the user level could change what a checkout's briefings leave out."""
        for slot, _ in self._slots:
            name = slot.agent.name
            slot.above.claims = above.get(name, frozenset())
            if name not in self._inputs or slot.above.answers != self._inputs[name][1]:
                return True
        return False

    def obstacles(self, agent: str | None = None) -> list[Obstacle]:
        """Lists what keeps one agent's briefing, or anyone's, from being written here."""
        return [one for name, some in self._obstacles.items() for one in some if agent in (None, name)]

    def update(self, composer: Composer, above: Mapping[str, frozenset[str]]) -> bool:
        """Brings the files level with the memories. False if there was nothing to look at.

        `above` is the user level's `claims`, for a checkout.
        """
        db, place, settings = self._db, self._place, self._config.current
        repos, branch = (place.repos, place.branch) if place else ((), None)
        device, worked = names.own_name(db), self._is_new
        if self._is_new:
            self._retire_others()
        for slot, loads in self._slots:
            viewer = Viewer(repos, branch, slot.agent.name, device, settings.permissions)
            told = self._told.get(loads or "", frozenset())
            inputs = (composer.inputs(slot, viewer), device, told)
            slot.above.claims = above.get(slot.agent.name, frozenset())
            if (inputs, slot.above.answers) != self._inputs.get(slot.agent.name):
                sheets = composer.sheets(slot, viewer, told)
                self._inputs[slot.agent.name], worked = (inputs, slot.above.answers), True
                self._brief(slot, sheets)
                if self.has_failed and not (
                    self._is_anchored(slot) and self._host.exists(slot.agent.folders[0])
                ):
                    # The folder went in the middle of the work, which leaves nothing for its owner to mend.
                    self._obstacles[slot.agent.name] = []
        if worked:
            self._report()
            for path, is_there in composer.named.get(self.root, {}).items():
                self._host.record("exists", f"{self.root}/{path}", is_there)
        self._is_new = False
        return worked

    def concerns(self) -> tuple[set[str], set[str]]:
        """The paths whose change makes this site out of date, and the folders to watch for that."""
        host = self._host
        files = host.files | {written.path for written in store.at(self._db, self.root)}
        files |= {slot.path for slot, _ in self._slots}
        files |= {host.real(path) for path in files}
        folders = host.folders | {os.path.dirname(path) for path in files}
        # The user level watches agents' folders for all; what lies above a checkout waits for a rescan.
        watched = {folder for folder in folders if below(self.root, folder) is not None}
        self._concerns = files | host.folders | watched, watched
        return self._concerns

    def basis(self) -> Basis | None:
        """None unless the briefings are in order, and a look at the same things would show it."""
        host, laid = self._host, [slot for slot, _ in self._slots]
        if self.is_outdated or self.obstacles() or self._level.outer or not laid:
            return None
        made = [self._inputs.get(slot.agent.name) for slot in laid]
        if any(not one or one[1] != slot.above.answers for one, slot in zip(made, laid, strict=True)):
            return None
        for written in store.at(self._db, self.root):
            host.record("read", written.path, self._writer.as_left(written.path))
        inputs = [one[0] for one in made if one]
        memories = inputs[0][1], [one[0] for one in inputs]
        basis = Basis(host.answers, self._concerns, laid, self._statements, memories)
        return basis if host.is_consistent else None

    def _stands(self) -> bool:
        """False for a checkout that is gone or going, which a briefing must not bring back."""
        known = projects.get(self._db, self.root) if self.root else None
        return not self.root or self._host.exists(
            f"{self.root}/.git" if known and known.is_git else self.root
        )

    def _is_anchored(self, slot: Slot) -> bool:
        return self._stands() if self.root else self._host.is_folder(slot.anchor)

    def _lay_out(self, agent_names: Sequence[str]) -> list[tuple[Slot, str | None]]:
        """Each agent's slot, with the agent whose briefing it loads too. That one comes earlier."""
        settings, real = self._config.current, self._host.real
        level = self._level
        if not self.root:
            agents = active(settings, self._host)
        else:
            if checkout := git.checkout_at(self.root):
                self._host.signature(f"{checkout.git_dir}/index")
            agents = [registry.describe(name, self._host) for name in agent_names]
            level = self._level = levels.checkout_level(
                self._db, self._host, settings, agents, self.root, level
            )
        found = {a.name: slot for a in agents if (slot := slots.slot(self._host, a, level, settings))}
        owners: dict[str, str] = {}
        laid = []
        for slot in sorted(found.values(), key=lambda slot: not slot.target.shared):
            # People link one agent's instructions to another's. One file holds one block.
            linked = (owners.get(real(join(self.root, path))) for path in slot.target.beside)
            loads = next(filter(None, linked), slot.target.also_loads)
            if loads in found and (heard := found[loads].passages):
                slot = self._slot(slot, heard)
            if owners.setdefault(real(slot.path), slot.agent.name) == slot.agent.name:
                laid.append((slot, loads))
        return laid

    def _slot(self, old: Slot, heard: Sequence[Passage]) -> Slot:
        return slots.slot_at(self._host, old.agent, old.target, self._level, self._config.current, heard)

    def _brief(self, slot: Slot, sheets: list[pages.Sheet]) -> None:
        name, shared = slot.agent.name, slot.target.shared
        self._obstacles[name] = []
        self._told[name], self.claims[name] = frozenset(), slot.said.claims(())
        claim = partial(self._claim, slot)
        if sheets and not (self._is_anchored(slot) and self._attempt(name, slot.path, claim)):
            return
        self._retire(name, {sheet.path for sheet in sheets})
        for sheet in sheets:
            body = body_for(sheet, shared=shared)
            written = Written(sheet.path, self.root, name, shared, key=slot.target.key)
            if self._attempt(name, sheet.path, partial(self._keep, slot, written, body, sheet.globs)):
                self._told[name] |= frozenset(edits.short_ids(body))
                if not (self.root or sheet.globs):
                    self.claims[name] = slot.said.claims(sheet.page.entries)
        if self._is_new and sheets:
            self._register(name, slot)

    def _claim(self, slot: Slot) -> None:
        folder = self.root or slot.agent.folders[0]
        if not self._world.disk.claim(folder):
            raise Obstacle(
                f"Another syncd on this machine looks after {folder}, so this one writes no briefing there.",
                f"Give each its own agent folders, or run `syncd agents disable {slot.agent.name}` in one.",
            )

    def _keep(self, slot: Slot, written: Written, body: str, paths: tuple[str, ...]) -> None:
        allowed = written.agent in self._config.current.write_tracked
        self.is_outdated |= self._writer.keep(
            written, body, self._on_edit(body, paths), slot.anchor, write_tracked=allowed
        )

    def _retire(self, agent: str, wanted: set[str]) -> None:
        db, allowed = self._db, agent in self._config.current.write_tracked
        for path in store.paths_at(db, self.root, agent):
            if path not in wanted and (last := store.get(db, path)):
                remove = partial(self._writer.remove, last, self._on_edit("", ()), write_tracked=allowed)
                self.is_outdated |= self._attempt(agent, path, remove)

    def _retire_others(self) -> None:
        briefed = {slot.agent.name for slot, _ in self._slots}
        for name in registry.NAMES:
            if name not in briefed:
                # Settings first, so that the folders made for a briefing are empty when it goes.
                if not self.root:
                    self._register(name, None)
                self._retire(name, set())

    def _register(self, name: str, slot: Slot | None) -> None:
        """Puts in what makes the agent load its briefing. Without a slot, takes out that of both levels."""
        registrations = Registrations(self._db, self._world.disk, slot.agent.folders[0] if slot else "")
        for level in ("repo" if self.root else "user",) if slot else ("repo", "user"):
            needs = slot.target.needs if slot else ()
            for need in needs:
                self._host.signature(path_of(need))
            allowed = name in self._config.current.write_tracked
            for problem in registrations.ensure(f"briefing.{level}.{name}", needs, allowed):
                fix = f"Until then {name} may miss its briefing. Mend that file, then run `syncd sync`."
                self._obstacles.setdefault(name, []).append(Obstacle(problem, fix))
        self.has_failed |= registrations.has_failed

    def _on_edit(self, wanted: str, paths: tuple[str, ...]) -> OnEdit:
        def on_edit(body: str, last: Written) -> None:
            if self.root and self._place is None:
                raise Obstacle(
                    f"{last.path} has an edit, and its repository is no longer synced.",
                    "Keep what you need from it, then delete the file.",
                )
            now_ms, sources = self._world.now_ms(), self._level.sources
            propose(self._db, self._memories, now_ms, body, last, wanted, self._place, paths, sources)

        return on_edit

    def _attempt(self, agent: str, path: str, change: Callable[[], None]) -> bool:
        try:
            change()
        except BusyError:
            self.is_busy = True
            waiting = Obstacle(f"Another program is changing {path}.", "Try again.", is_fault=False)
            self._obstacles.setdefault(agent, []).append(waiting)
        except Obstacle as obstacle:
            self._obstacles.setdefault(agent, []).append(obstacle)
        except OSError as error:
            message = f"Cannot update the briefing in {path}: {(error.strerror or str(error)).lower()}."
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            fix = "Free some space." if is_full else "Make it a file that you can write."
            self._obstacles.setdefault(agent, []).append(Obstacle(message, fix))
            self.has_failed = True
        else:
            return True
        return False

    def _report(self) -> None:
        db, prefix = self._db, f"{NOTICES}{self.root}:"
        wanted = {prefix + one.message: one for one in self.obstacles() if one.is_fault}
        posted = {notice.key for notice in notices.current(db, prefix)}
        if posted != set(wanted):
            with db.transaction(durable=False):
                for key in sorted(posted - set(wanted)):
                    notices.clear(db, key)
                for key, obstacle in wanted.items():
                    notices.post(db, key, obstacle.message, obstacle.fix)
