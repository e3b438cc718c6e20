"""Registers the MCP server and the hooks in agents' settings, and takes them out again."""

from collections.abc import Callable
from typing import Any

from syncd.agents.model import Agent
from syncd.agents.transcripts import readers
from syncd.briefings.agents.connected import KEY, PARTS, connected, path_of, wanted
from syncd.briefings.agents.registrations import Registrations
from syncd.config import Config
from syncd.db.database import Database
from syncd.disk.interface import Disk
from syncd.memories.forbidding import index_forbidding

OFFERED = "connections.offered"


class Connections:
    def __init__(self, db: Database, disk: Disk, config: Config) -> None:
        self._db, self._disk, self._config = db, disk, config
        self.registrations = Registrations(db, disk)
        self.on_handoffs: list[Callable[[str, bool], object]] = []
        """Told an agent's name, and whether handoffs are now to be derived from its sessions."""

    def connect(
        self, agent: Agent, guard: bool | None = None, handoffs: bool | None = None
    ) -> dict[str, Any]:
        """Registers the server and the hooks, or mends them if their command has moved. Safe to repeat.

        `guard` adds the edit guard or takes it out, and `handoffs` the reading of its transcripts. None
        leaves either as it was.
        """
        write_tracked = agent.name in self._config.current.write_tracked
        report: dict[str, Any] = {"agent": agent.name, "title": agent.title, **dict.fromkeys(PARTS)}
        was_guarded = "guard" in connected(self._db).get(agent.name, ())
        is_guarded = was_guarded if guard is None else guard
        items, problems = wanted(self._config.home, agent), []
        if "guard" in items and not is_guarded:
            del items["guard"]
            problems += self.registrations.ensure(f"guard:{agent.name}", ())
        if "guard" in items:
            with self._db.transaction():
                index_forbidding(self._db)
        registrations = Registrations(self._db, self._disk, agent.folders[0])
        for part, item in items.items():
            failed = registrations.ensure(f"{part}:{agent.name}", [item], write_tracked)
            report[part] = None if failed else path_of(item)
            problems += [problem.replace("enable AGENT", f"enable {agent.name}") for problem in failed]
        # A guard that could not be mended is still wanted.
        kept = {"guard"} if was_guarded and is_guarded else set()
        if handoffs is None:
            handoffs = "handoffs" in connected(self._db).get(agent.name, ())
        report["handoffs"] = handoffs and agent.name in readers.AGENTS
        self._remember(agent.name, [part for part in (*PARTS, "handoffs") if report[part] or part in kept])
        approval = agent.hook.approval if agent.hook and report["hook"] else None
        return report | {"approval": approval, "problems": list(dict.fromkeys(problems))}

    def disconnect(self, name: str) -> list[str]:
        """Takes every part out. Returns a sentence for each file that could not be put back."""
        self._remember(name, [])
        problems = (self.registrations.ensure(f"{part}:{name}", ()) for part in reversed(PARTS))
        return list(dict.fromkeys(problem for some in problems for problem in some))

    def disconnect_all(self) -> list[str]:
        """Disconnects every agent, and forgets who was asked, so that the next `up` asks again."""
        self._db.put(OFFERED, [])
        return [problem for name in reversed(self._db.get(KEY, {})) for problem in self.disconnect(name)]

    def _remember(self, name: str, parts: list[str]) -> None:
        now = connected(self._db) | {name: parts}
        with self._db.transaction():
            self._db.put(KEY, {agent: parts for agent, parts in now.items() if parts})
            for callback in self.on_handoffs:
                callback(name, "handoffs" in parts)
