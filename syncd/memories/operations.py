"""Adding, changing and retiring memories. Each returns the memory as commands print it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from syncd import globs
from syncd.errors import NotFoundError, SyncdError, UsageError
from syncd.inbox import reads as review
from syncd.memories import drafts
from syncd.memories import reads as queries
from syncd.memories import store as stored
from syncd.memories.items import headline
from syncd.memories.model import Draft, Memory
from syncd.memories.placing import placed
from syncd.memories.related import Related, related
from syncd.memories.viewer import Viewer, readable
from syncd.operations import Call, Json, Operation

if TYPE_CHECKING:
    from syncd.db.database import Database
    from syncd.memories.proposals import Proposals
    from syncd.memories.rights import Rights
    from syncd.memories.service import Memories
    from syncd.memories.staleness import Staleness
    from syncd.projects.service import Projects
    from syncd.world import World


_NAMED = 3
# What a replacement takes from the memory it replaces, unless it says otherwise.
_INHERITED = (
    "kind",
    "scope",
    "repo",
    "branch",
    "paths",
    "key",
    "owner",
    "only_agents",
    "only_devices",
    "impact",
)


@dataclass(frozen=True)
class AddMemory(Operation[Json], name="memories.add"):
    """Saves or proposes a memory. `fields` are a `Draft`'s; with no scope, the caller's folder decides.

    An exact repeat returns the memory that it repeats, with `existing`. The result lists the memories that
    say nearly the same under `similar`, and the opposite under `contradicts`, if there are any.
    """

    fields: Json
    team: str | None = None
    allow_secret: bool = False
    memories_only = True

    def waits_for_join(self) -> bool:
        """A new memory does not, unless it may replace one."""
        given = self.fields
        return bool(given.get("key") or given.get("supersedes") or given.get("kind") == "handoff")

    def run(
        self,
        call: Call,
        db: Database,
        world: World,
        rights: Rights,
        memories: Memories,
        projects: Projects,
        staleness: Staleness,
    ) -> Json:
        """Adds or proposes a memory, scoped by the caller's folder unless a scope is given."""
        team = self.team
        given = {
            name: value
            for name, value in self.fields.items()
            if value not in (None, [], ()) and name != "origin"
        }
        if replaced := [memories.find(prefix, call) for prefix in given.get("supersedes", ())]:
            team = team or replaced[0].fields.get("team")
            given = _inheriting(given, replaced, memories.space(team))
        draft = placed(
            projects, drafts.changed(Draft(text=""), given), call.cwd, scope_given="scope" in given
        )
        _check_paths(draft, replaced[0].fields.get("paths", ()) if replaced else ())
        staleness.catch_up()
        old = memories.repeated(draft, call, team, allow_secret=self.allow_secret)
        saved = old or memories.add(draft, call, team=team, allow_secret=self.allow_secret)
        others = _named(related(db, saved, world.now_ms()), saved, rights.viewer(call))
        return saved.to_json() | ({"existing": True} if old else {}) | others


def _named(others: Iterable[Related], saved: Memory, viewer: Viewer) -> dict[str, list[Json]]:
    """Lists a few of the memories that a writer should hear of, without those that `saved` replaces."""
    named: dict[str, list[Json]] = {}
    for other in others:
        if other.memory.id not in saved.supersedes and readable(other.memory, viewer):
            shown = {"id": other.memory.id, "text": headline(replace(other.memory, title=""))}
            named.setdefault("contradicts" if other.disagreement else "similar", []).append(shown)
    return {how: some[:_NAMED] for how, some in named.items()}


def _check_paths(draft: Draft, stored_paths: Sequence[str]) -> None:
    """Refuses a malformed glob, unless the memory has it already."""
    for pattern in draft.paths:
        if pattern not in stored_paths:
            globs.check(pattern)


def _inheriting(given: Json, replaced: list[stored.Row], space: bytes) -> Json:
    for row in replaced:
        if row.space != space:
            where = f"the team {row.fields['team']}" if "team" in row.fields else "your personal space"
            raise NotFoundError(f"Memory {row.id[:8]} is in {where}. Only a memory there can supersede it.")
    old = {"scope": "user"} | replaced[0].fields
    stays = given.get("scope", old["scope"]) == old["scope"]
    inherited = {n: old[n] for n in _INHERITED if n in old and (stays or n not in ("repo", "branch"))}
    return inherited | given | {"supersedes": [row.id for row in replaced]}


@dataclass(frozen=True)
class EditMemory(Operation[Json], name="memories.edit"):
    """Changes a memory's fields. A change of None clears its field."""

    memory: str
    changes: Json
    allow_secret: bool = False
    seen: str | None = None
    """The text that the editor started from. If another has arrived since, nothing is saved."""
    seen_lists: Json | None = None
    """The lists that the editor started from. What others have added to them or taken out since stays so."""
    memories_only = True

    def run(self, call: Call, memories: Memories, projects: Projects) -> Json:
        """Changes a memory, unless its text has changed since the caller saw it."""
        if self.seen is not None and self.seen != memories.find(self.memory, call).fields["text"]:
            raise SyncdError("This memory's text changed while you were editing, so nothing was saved.")
        changes, now = dict(self.changes), memories.find(self.memory, call).fields
        for name, before in (self.seen_lists or {}).items():
            if isinstance(before, list) and isinstance(changes.get(name), list):
                changes[name] = _merged(before, changes[name], now.get(name, []))
        if where := {name: changes[name] for name in ("scope", "paths") if changes.get(name)}:
            current = queries.from_json(memories.find(self.memory, call).fields)
            moved = placed(projects, drafts.changed(current.draft(), where), call.cwd)
            _check_paths(moved, current.paths)
            changes = {"repo": moved.repo, "branch": moved.branch} | changes
            changes |= {name: getattr(moved, name) for name in where}
        return memories.edit(self.memory, changes, call, allow_secret=self.allow_secret).to_json()


def _merged(before: list[object], ours: list[object], theirs: Sequence[object]) -> list[object]:
    kept = [item for item in ours if item in theirs or item not in before]
    return kept + [item for item in theirs if item not in before and item not in ours]


@dataclass(frozen=True)
class RewordProposal(Operation[Json], name="memories.reword", person="approve", transaction=True):
    """Approves a proposal in other words. `seen` is the review item's, so no unread field is approved."""

    item: str
    seen: str
    text: str

    def run(self, call: Call, db: Database, memories: Memories, proposals: Proposals) -> Json:
        """Changes the text and approves, both or neither."""
        found = review.find(db, self.item)
        if found.type != "proposal" or "sides" in found.detail:
            raise UsageError("Only a proposed memory can be reworded.")
        if review.seen(found) != self.seen:
            raise SyncdError(f"Item {found.id[:8]} has changed since you read it, so nothing was done.")
        reworded = memories.edit(found.detail["memory"], {"text": self.text}, call)
        proposals.decide(reworded.id, call.actor, keep=True)
        return queries.get(db, reworded.id).to_json()


@dataclass(frozen=True)
class PruneMemories(Operation[list[Json]], name="memories.prune", transaction=True):
    """Clears those of `memories` that have expired. Handoffs close, so that they stay findable."""

    memories: list[str]

    def run(self, call: Call, db: Database, world: World, rights: Rights, memories: Memories) -> list[Json]:
        """Clears those of the chosen memories that have expired and that the caller may retire."""
        cleared, viewer = [], rights.viewer(call)
        for row in stored.expired(db, world.now_ms()):
            is_chosen = row.id in self.memories and readable(queries.from_json(row.fields), viewer)
            if is_chosen and rights.may_retire(row, call.actor):
                is_handoff = row.kind == "handoff"
                done = memories.close(row.id, call.actor) if is_handoff else memories.forget(row.id, call)
                cleared.append(done.to_json())
        return cleared


@dataclass(frozen=True)
class NameSteward(Operation[Json], name="memories.steward", person="name a steward", transaction=True):
    """Names who may decide on changes to a team's memory."""

    memory: str
    device: str

    def run(self, call: Call, db: Database, proposals: Proposals) -> Json:
        """Lets the person behind a device approve a team's memory."""
        proposals.name_steward(self.memory, self.device, call.actor)
        return queries.get(db, self.memory).to_json()
