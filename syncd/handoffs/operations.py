"""Listing the open handoffs, and saving a derived one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from syncd.actor import Actor
from syncd.agents.transcripts.model import Transcript
from syncd.handoffs.reads import open_handoffs
from syncd.log import names
from syncd.memories import drafts
from syncd.memories.model import Draft, Memory
from syncd.memories.viewer import Viewer
from syncd.operations import Call, Json, Operation

if TYPE_CHECKING:
    from syncd.db.database import Database
    from syncd.handoffs.service import DerivedHandoffs
    from syncd.memories.service import Memories
    from syncd.world import World


@dataclass(frozen=True)
class ListHandoffs(Operation[list[Json]], name="handoffs.list", person="list every repository's handoffs"):
    """Lists the open handoffs, newest first. `derived` tells a transcript's from a written one."""

    def run(self, db: Database, world: World) -> list[Json]:
        """Returns every open handoff, with whether it came from a transcript."""
        found = open_handoffs(db, Viewer(), world.now_ms())
        return [one.to_json() | {"derived": one.is_derived} for one in found]


@dataclass(frozen=True)
class SaveHandoff(Operation[Json], name="handoffs.save"):
    """Saves a handoff for the checkout at `root`. The caller reads the transcript, with its own rights."""

    fields: Json
    root: str
    agent: str
    session: str
    path: str
    modified_ms: int
    row: str = ""
    dry_run: bool = False
    memories_only = True

    def run(self, call: Call, db: Database, memories: Memories, derived_handoffs: DerivedHandoffs) -> Json:
        """Saves the handoff as its agent's, or for a dry run only returns it."""
        draft = drafts.changed(Draft(text=""), self.fields)
        # The words are an agent's, whoever asks for them.
        writer = call.actor if call.actor.agent else Actor(self.agent, self.session or None)
        if not self.dry_run:
            transcript = Transcript(self.agent, self.path, self.modified_ms, self.row)
            return derived_handoffs.save(draft, transcript, writer, self.root).to_json()
        draft = derived_handoffs.placed(draft, self.root)
        status = memories.vet(draft, Call(writer, self.root))
        unsaved = Memory(**vars(draft), id="", status=status, device=names.own_name(db), agent=writer.agent)
        return unsaved.to_json() | {"id": None, "session": writer.session, "updated": None}
