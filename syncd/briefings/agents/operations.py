"""Turning agents on and off, and taking everything out of them again."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from syncd.agent_host import WorldHost
from syncd.agent_settings.allowed import chosen
from syncd.agents import registry
from syncd.briefings import store as briefing_store
from syncd.git.tracking import is_tracked
from syncd.log.ledger import rosters as spaces
from syncd.notes import hiding
from syncd.operations import Json, Operation
from syncd.system.paths import realpath

if TYPE_CHECKING:
    from syncd.agent_settings.service import AgentSettings
    from syncd.briefings.agents.connections import Connections
    from syncd.briefings.service import Briefings
    from syncd.config import Config
    from syncd.db.database import Database
    from syncd.log.ledger.service import Ledger
    from syncd.mirrors.service import Mirrors
    from syncd.scheduler import Scheduler
    from syncd.world import World


@dataclass(frozen=True)
class EnableAgent(Operation[Json], name="agents.enable", person="enable an agent"):
    """Briefs an agent, and mirrors its files. `settings` turns the syncing of its settings on or off."""

    name: str
    write_tracked: bool = False
    settings: bool | None = None

    def run(self, world: World, config: Config, briefings: Briefings, agent_settings: AgentSettings) -> Json:
        """Turns the agent on, writes its files, and reports what was done."""
        host = WorldHost(world)
        agent, settings = registry.describe(self.name, host), config.current
        config.update(
            disabled_agents=_without(settings.disabled_agents, self.name),
            write_tracked=tuple(dict.fromkeys((*settings.write_tracked, *[self.name] * self.write_tracked))),
            sync_settings=chosen(settings.sync_settings, self.name, self.settings),
        )
        problems = [f"{one.message} {one.fix}" for one in briefings.settle(self.name)]
        return {
            "name": self.name,
            "enabled": True,
            "installed": registry.is_installed(agent, host),
            "settings": self.name in config.current.sync_settings,
            "problems": problems + agent_settings.problems(self.name),
        }


@dataclass(frozen=True)
class DisableAgent(Operation[Json], name="agents.disable", person="disable an agent"):
    """Turns an agent off.

    Takes out its briefings and connections. Its own files stay, and are no longer mirrored.
    """

    name: str

    def run(self, world: World, config: Config, briefings: Briefings, connections: Connections) -> Json:
        """Turns the agent off, and takes syncd's briefings and entries out of its files."""
        registry.describe(self.name, WorldHost(world))
        problems = connections.disconnect(self.name)
        config.update(disabled_agents=(*_without(config.current.disabled_agents, self.name), self.name))
        problems += [f"{one.message} {one.fix}" for one in briefings.settle(self.name)]
        # Only now, since taking a block out of a tracked file is a write to it too.
        config.update(
            write_tracked=_without(config.current.write_tracked, self.name),
            sync_settings=_without(config.current.sync_settings, self.name),
        )
        return {"name": self.name, "enabled": False, "problems": problems}


@dataclass(frozen=True)
class Uninstall(Operation[Json], name="agents.uninstall", person="uninstall syncd"):
    """Takes every briefing, connection and synced setting out of the agents' files."""

    def run(
        self, db: Database, briefings: Briefings, connections: Connections, agent_settings: AgentSettings
    ) -> Json:
        """Takes everything of syncd's out of the agents' files, and reports what could not be."""
        before = [written.path for written in briefing_store.everything(db)]
        for path in before:
            is_tracked(realpath(path))  # any wait for git comes first, or `before` would fall short
        problems = agent_settings.restore() + connections.disconnect_all()
        problems += [f"{one.message} {one.fix}" for one in briefings.withdraw()]
        problems += connections.registrations.withdraw_all() + agent_settings.tidy()
        hiding.unhide_all(db)
        removed = [path for path in before if briefing_store.get(db, path) is None]
        return {"removed": removed, "problems": list(dict.fromkeys(problems))}


@dataclass(frozen=True)
class PurgeFiles(Operation[list[str]], name="agents.purge", person="uninstall syncd"):
    """Deletes the files that only came from other devices, unless this is the last one to have them."""

    def run(self, db: Database, ledger: Ledger, scheduler: Scheduler, mirrors: Mirrors) -> list[str]:
        """Removes the files that came from other devices, unless no other device keeps them."""
        from syncd.mirrors.removing import remove_arrived_files

        scheduler.rescan()
        scheduler.settle()
        members = spaces.members(db, ledger.personal)
        # A paper key or a token keeps no files, and a guest soon will not.
        keepers = (m for m in members if m.holder == "device" and m.role != "guest" and not m.out)
        is_last = all(member.device == ledger.device for member in keepers)
        return [] if is_last else remove_arrived_files(mirrors)


def _without(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return tuple(other for other in names if other != name)
