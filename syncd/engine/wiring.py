"""The engine: one device's parts, wired together. It is synchronous, and has one caller at a time.

Change comes in by `perform` (a command), `replica.receive` (a peer) or `scheduler.notice` (a file), and is
committed with the state that follows from it. `scheduler.step` then carries the state outwards, to files,
briefings and search.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

from syncd.agent_settings.service import AgentSettings
from syncd.briefings.agents.connections import Connections
from syncd.briefings.service import Briefings
from syncd.config import Config
from syncd.db.database import Database
from syncd.errors import SyncdError
from syncd.handoffs.service import DerivedHandoffs
from syncd.history.erasure import Erasure
from syncd.history.held import Held
from syncd.home import Home
from syncd.inbox import handlers
from syncd.inbox.conflicts import Conflicts
from syncd.inbox.resolvers import Resolvers
from syncd.inbox.verdicts import Verdicts
from syncd.log.handler import Handlers
from syncd.log.ledger.service import Ledger
from syncd.log.records import Records
from syncd.log.replica import Replica
from syncd.memories.handler import MemoryHandler
from syncd.memories.handoffs import Handoffs
from syncd.memories.index import MemoryIndex
from syncd.memories.proposals import Proposals, Rivals
from syncd.memories.rights import Rights
from syncd.memories.service import Memories
from syncd.memories.staleness import Staleness
from syncd.mirrors.conflicts import FileConflicts
from syncd.mirrors.doubled.service import Doubled
from syncd.mirrors.following import Following
from syncd.mirrors.handler import FileHandler
from syncd.mirrors.overwritten import Overwritten
from syncd.mirrors.service import Mirrors
from syncd.mirrors.united import United
from syncd.notes.discovery import Discovery
from syncd.notes.hiding import UNINSTALLED
from syncd.operations import Call, dispatch, parse
from syncd.projects.links import Links
from syncd.projects.service import Projects
from syncd.recovery.carry import Carry
from syncd.recovery.large_join import LargeJoin
from syncd.recovery.recovery_file import RecoveryFile
from syncd.recovery.repair import Repair
from syncd.scheduler import Scheduler
from syncd.search.service import Search
from syncd.settings import Settings
from syncd.spaces import naming
from syncd.spaces.devices.service import Devices
from syncd.spaces.invitations.service import OfflineInvitations
from syncd.spaces.teams.service import Teams
from syncd.world import World
from syncd_protocol.crypto import DeviceKeys


class Engine:
    def __init__(self, home: Home, db: Database, keys: DeviceKeys, world: World, settings: Settings) -> None:
        self.home, self.db, self.world = home, db, world
        self.config = Config(home, settings)
        self.ledger = ledger = Ledger(db, keys, world.now_ms, world.random, world.seal)
        self.records = records = Records(db, ledger, world.now_ms)
        self.replica = replica = Replica(db, ledger, records)
        self.scheduler = Scheduler(world.now_ms, is_paused=lambda: replica.refilling)
        replica.on_events.append(self.scheduler.interrupt)
        replica.on_live_space.append(partial(naming.introduce, db, ledger, records))
        self.rights = Rights(db, ledger, replica, self.config)
        self.handlers = Handlers(records)
        self.conflicts = Conflicts(db, ledger, records, self.handlers, world.now_ms)
        names = naming.Names(db, records)
        self.memory_index = MemoryIndex(db, ledger, records, self.conflicts, world)
        names.on_rename.append(self.memory_index.rename)
        FileConflicts(db, records, self.conflicts)
        self.held = Held(db, records, world.now_ms)
        if not ledger.personal:
            ledger.found(personal=True)
        replica.spaces_changed()

        self.following = Following(db, records, ledger)
        self.mirrors = Mirrors(db, records, ledger, world)
        self.renames = self.mirrors.renames
        self.overwritten = Overwritten(db, records, world)
        self.doubled = Doubled(db, records, ledger, world)
        self.teams = Teams(db, ledger, records, replica, world)
        self.devices = Devices(db, ledger, records, replica, self.teams, world)
        self.invitations = OfflineInvitations(db, ledger, records, replica, self.teams, world)
        names.on_rename.append(self.invitations.renamed)
        self.projects = Projects(db, Links(db, self.records, self.ledger), world, self.config)
        self.memories = Memories(db, ledger, records, self.memory_index, self.rights, self.projects, world)
        self.proposals = Proposals(
            db, ledger, records, replica, self.memory_index, self.memories, self.rights
        )
        self.discovery = Discovery(db, ledger, records, world, self.config, self.projects, self.mirrors)
        self.briefings = Briefings(db, world, self.config, self.memories, self.projects)
        self.connections = Connections(db, world.disk, self.config)
        self.agent_settings = AgentSettings(
            db, ledger, records, self.conflicts, world, self.config, lambda: bool(db.get(UNINSTALLED))
        )
        self.staleness = Staleness(db, records, self.memory_index, self.memories, self.projects, world)
        self.rivals = Rivals(db, records, self.proposals)
        self.search = Search(db, ledger, records, self.config)
        self.erasure = Erasure(db, ledger, records, self.handlers, home, world.now_ms)
        self.derived_handoffs = DerivedHandoffs(db, world, self.config, self.projects, self.memories)
        self.connections.on_handoffs.append(self.derived_handoffs.choose)
        self.erasure.on_erased += [self.briefings.erased, self.derived_handoffs.erased]
        self.erasure.on_cleaning += [self.staleness.erased, self.search.purge]
        self.handlers["memory"] = MemoryHandler(db, records, self.memory_index, self.memories, self.rights)
        self.handlers["file"] = FileHandler(
            db, records, self.mirrors, self.rights.require_files, world.now_ms
        )
        self.carry = Carry(
            db,
            ledger,
            records,
            replica,
            self.scheduler,
            self.handlers,
            self.mirrors,
            self.projects,
            self.erasure,
            world,
        )
        self.large_join = LargeJoin(db, ledger, records, replica, self.carry, world)
        replica.before_receiving.append(self.large_join.finish)
        self.repair = Repair(
            home,
            db,
            ledger,
            replica,
            self.scheduler,
            self.teams,
            self.mirrors,
            self.memories,
            self.carry,
            world,
        )
        self.devices.on_removal.append(self.mirrors.device_removed)
        self.devices.on_reset.append(self.carry.carry_over)
        self.devices.after_reset.append(self.repair.finish)
        united = United(db, records, world.disk)
        self.resolvers = Resolvers(
            {
                handlers.BRIEFINGS: self.briefings,
                handlers.CARRIED: self.carry,
                handlers.CONFLICTS: self.conflicts,
                handlers.DOUBLED: self.doubled,
                handlers.HELD: self.held,
                handlers.INVITATIONS: self.invitations,
                handlers.MIRRORS: self.mirrors,
                handlers.OVERWRITTEN: self.overwritten,
                handlers.PROPOSALS: self.proposals,
                handlers.RENAMES: self.renames,
                handlers.RIVALS: self.rivals,
                handlers.SETTINGS: self.agent_settings,
                handlers.SETTINGS_OVERWRITTEN: self.agent_settings,
                handlers.STALENESS: self.staleness,
                handlers.UNITED: united,
            }
        )
        self.verdicts = Verdicts(db, self.resolvers)
        self.verdicts.on_giving += [self.mirrors.note, united.note, self.agent_settings.note]
        self.verdicts.on_taken_back.append(self.agent_settings.put_back)
        self.erasure.on_erased.append(lambda _: self.verdicts.forget())
        self.erasure.on_cleaning.append(self.verdicts.forget)
        records.views.rebuild_outdated()
        self.recovery_file = RecoveryFile(home, db, ledger, records, replica, self.mirrors)
        replica.on_fold.append(self.erasure.follow)
        replica.on_forget.append(self.erasure.owe_cleaning)
        handoffs = Handoffs(db, self.projects, self.memories)
        self.scheduler.workers = (
            self.large_join,
            records.views,
            *(
                self.devices,
                self.invitations,
                self.teams,
                self.projects,
                handoffs,
                self.discovery,
                self.following,
                self.mirrors,
                self.doubled,
            ),
            *(
                self.briefings,
                self.agent_settings,
                self.staleness,
                self.search,
                self.overwritten,
                self.erasure,
                self.derived_handoffs,
            ),
        )

    def close(self) -> None:
        """Releases the mirrored folders, and closes the database."""
        self.mirrors.close()
        self.db.close()

    def perform(self, operation: str, call: Call, args: Mapping[str, Any]) -> Any:
        """Runs the operation of this wire name, and returns its result."""
        request = parse(operation, args)
        if request.needs_daemon():
            raise SyncdError(f"{operation} needs the daemon, which is not running. Run `syncd up` first.")
        if request.waits_for_join() and self.large_join.is_unfinished():
            self.scheduler.settle()
        return dispatch(request, call, vars(self))
