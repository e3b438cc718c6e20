"""Taking things back. Each is a new event: history stays, and an undo can be undone."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from syncd import times
from syncd.errors import NotFoundError, SyncdError, UsageError
from syncd.history import reads as queries
from syncd.history import undoing
from syncd.history.rewinding import Rewinder
from syncd.log import changes, labels, types
from syncd.log import store as stored
from syncd.log.changes import Change
from syncd.log.handler import NOT_NEW
from syncd.log.record import FOLLOW, Record
from syncd.mirrors.record_type import repo_of_file
from syncd.mirrors.renames import reverting
from syncd.operations import Call, Json, Operation
from syncd_protocol import follow, merge
from syncd_protocol.payload import Name, Note
from syncd_protocol.record import newest

if TYPE_CHECKING:
    from syncd.db.database import Database
    from syncd.inbox.verdicts import Verdicts
    from syncd.log.handler import Handlers
    from syncd.log.ledger.service import Ledger
    from syncd.log.records import Records
    from syncd.log.replica import Replica
    from syncd.memories.rights import Rights
    from syncd.mirrors.service import Mirrors
    from syncd.scheduler import Scheduler
    from syncd.world import World


class _PreviewError(Exception):
    """Rolls back a dry run."""


class Restored(TypedDict):
    file: str
    event: str | None
    held: str | None


@dataclass(frozen=True)
class Undo(Operation[list[Json]], name="history.undo"):
    """Undoes events, newest first, all or none. What was changed since by others stays.

    An entry's `deletes` says what of a file goes from every device, and `held` why this device's copy does
    not follow. An interface passes `may_delete`, the `deletes` that its user agreed to: any other is refused.
    """

    event: str | None = None
    agent_session: str | None = None
    since: str | None = None
    device: str | None = None
    by: str | None = None
    dry_run: bool = False
    may_delete: list[str] | None = None

    def run(
        self,
        call: Call,
        db: Database,
        world: World,
        ledger: Ledger,
        records: Records,
        replica: Replica,
        mirrors: Mirrors,
        handlers: Handlers,
    ) -> list[Json]:
        """Undoes one event, a session or a span of time, and reports on each record."""
        if bool(self.event) == bool(self.agent_session or self.since):
            raise UsageError("Give either an event's id from `syncd log`, or --session or --since.")
        chosen = (
            [queries.find_event(db, self.event)]
            if self.event
            else _select(db, world, ledger, replica, self.agent_session, self.since, self.device, self.by)
        )
        done: list[Json] = []
        try:
            with db.transaction():
                done = _undo_all(db, records, handlers, call, chosen)
                if self.may_delete is not None:
                    _require_agreement(done, set(self.may_delete))
                if self.dry_run:
                    raise _PreviewError
        except _PreviewError:
            pass
        if self.event and not done:
            raise SyncdError(
                f"Event {self.event} left nothing to undo: it has no effect, or later changes replaced it."
            )
        files = {change.id.hex(): name for change in chosen if (name := _file_of(change))}
        done = [one | {"held": None} for one in done]
        if files and not replica.refilling:
            _note_held(call, mirrors, [(one, files[one["id"]]) for one in done if one["id"] in files])
        return done


@dataclass(frozen=True)
class Reopen(Operation[list[Json]], name="history.reopen", person="undo a verdict"):
    """Takes back this device's verdicts on review items, all or none, so that they wait again.

    Each entry's `remains` says what the undo could not take back, if anything.
    """

    items: list[str]

    def run(
        self, call: Call, db: Database, records: Records, handlers: Handlers, verdicts: Verdicts
    ) -> list[Json]:
        """Reverses what the verdicts did, on this device and in the log. Later work stays."""
        rewinder = Rewinder(records)
        with db.transaction():
            return verdicts.take_back(
                self.items, call.actor, lambda event: undoing.undo(records, handlers, event, call, rewinder)
            )


def _note_held(call: Call, mirrors: Mirrors, results: Sequence[tuple[Json | Restored, Name]]) -> None:
    """Says in each result why its file is unchanged here. If that is git, it may yet answer in time."""

    def note() -> None:
        held = mirrors.out_of_reach({name for _, name in results})
        for result, name in results:
            result["held"] = held.get(name)

    note()
    if mirrors.waiting_for_git():
        call.afterwards.append(note)


def _require_agreement(done: list[Json], agreed: set[str]) -> None:
    for one in done:
        if one["deletes"] and one["deletes"] not in agreed:
            raise SyncdError(
                f"That would delete {one['deletes']} on every device. "
                "It was not confirmed, so nothing was undone."
            )


def _file_of(change: Change) -> Name | None:
    name = stored.split_name(change.name or "")
    return name if name[:1] == ("file",) else None


def _undo_all(
    db: Database, records: Records, handlers: Handlers, call: Call, chosen: list[Change]
) -> list[Json]:
    """Undoes each event in turn. A deletion is judged by what all of them together do to a file."""

    def shown(space: bytes, name: Name) -> merge.Content:
        record = records.get(space, name)
        return record.content if record else merge.Content()

    files = {(change.space, name) for change in chosen if (name := _file_of(change))}
    before = {file: shown(*file) for file in files}
    rewinder = Rewinder(records)
    undone = [change for change in chosen if undoing.undo(records, handlers, change, call, rewinder)]
    by_file: dict[tuple[bytes, Name], list[Change]] = {}
    for change in undone:
        if name := _file_of(change):
            by_file.setdefault((change.space, name), []).append(change)
    # Each file's deletion is told once, with the oldest of its events.
    deletes = {
        events[-1].id: undoing.deletion(before[file], shown(*file), events, labels.here(db, file[1]))
        for file, events in by_file.items()
        if not ((record := records.get(*file)) and reverting.has_moved(db, record))
    }
    return [
        {
            "id": change.id.hex(),
            "action": change.action,
            "record": labels.reference(stored.split_name(change.name or "")),
            "label": labels.short(stored.split_name(change.name or "")),
            "deletes": deletes.get(change.id),
        }
        for change in undone
    ]


def _select(
    db: Database,
    world: World,
    ledger: Ledger,
    replica: Replica,
    session: str | None,
    since: str | None,
    device: str | None,
    agent: str | None,
) -> list[Change]:
    wanted = changes.Filter(
        authors=queries.find_devices(db, device) if device else None,
        agent=agent and agent.lower(),
        session=session and _whole_session(db, session),
        since_ms=times.parse_time(since, world.now_ms(), future=False) if since else None,
    )
    return [
        change
        for change in changes.newest_first(db, wanted)
        if types.of(stored.split_name(change.name or "")).is_authored
        and (session or change.action not in NOT_NEW)
        # A follow-up only puts other edits in their place, and undoing those finds them there.
        and change.action not in (*follow.ACTIONS, FOLLOW)
        and (device or session or _is_own(ledger, replica, change))
    ]


def _is_own(ledger: Ledger, replica: Replica, change: Change) -> bool:
    """A stretch of time takes in teammates' work only if their device is named."""
    if change.space == ledger.personal:
        return True
    writer = ledger.roster(change.space).members.get(change.author)
    return writer is not None and writer.person == replica.standing(change.space)[1]


def _whole_session(db: Database, prefix: str) -> str:
    found = changes.sessions_starting_with(db, prefix)
    if prefix not in found and len(found) != 1:
        how_many = "More than one agent session's" if found else "No agent session's"
        raise NotFoundError(f"{how_many} id starts with {prefix!r}. `syncd log --json` shows them.")
    return prefix if prefix in found else found[0]


@dataclass(frozen=True)
class RestoreFile(Operation[Restored], name="history.restore"):
    """Puts a mirrored file back as it was. `to` is one of the file's events, or a time."""

    file: str
    to: str

    def run(
        self,
        call: Call,
        db: Database,
        world: World,
        records: Records,
        replica: Replica,
        rights: Rights,
        mirrors: Mirrors,
    ) -> Restored:
        """Puts an earlier version of a mirrored file back, as a new event."""
        record = None
        with suppress(NotFoundError):
            record = records.get(*queries.find_record(db, call.cwd, self.file))
        if record is None or record.name[0] != "file":
            raise NotFoundError(f"{self.file} is not a mirrored file. `syncd log` names those that are.")
        rights.require_files(repo_of_file(record.name), call, "restore that file")
        version = records.version_at(record, _heads_at(db, world, records, record, self.to))
        content = merge.show(version)
        if not version.heads or content.deleted:
            raise SyncdError(
                f"{self.file} did not exist at that point. `syncd log {self.file}` shows when it did."
            )
        written = records.write(record.space, record.name, content, call.actor, note=Note(action="restore"))
        done: Restored = {
            "file": labels.here(db, record.name),
            "event": written and written.event.hex(),
            "held": None,
        }
        if not replica.refilling:
            _note_held(call, mirrors, [(done, record.name)])
        return done


def _heads_at(db: Database, world: World, records: Records, record: Record, to: str) -> merge.Heads:
    own = list(changes.newest_first(db, changes.Filter(name=record.name)))
    events = [change for change in own if change.id.hex().startswith(to.strip().lower())]
    # `30d` is a time, and the eight digits that `log` shows are an id. Between them it could be either.
    may_be_time = len(to) < 8 and times.parse_duration(to) is not None
    if events and may_be_time and len(to) >= 4:
        raise UsageError(
            f"{to!r} is both a time and the start of an event's id. "
            f"Write '{to} ago', or {events[0].id.hex()[:8]}."
        )
    if len(events) == 1 and not may_be_time:
        if events[0].fate != "ok":
            raise SyncdError(f"Event {to} has no effect, so there is no version of it to go back to.")
        return (events[0].id,)
    try:
        until_ms = times.parse_time(to, world.now_ms(), future=False)
    except UsageError:
        raise NotFoundError(f"{to!r} is neither a time nor the id of one of this file's events.") from None
    earlier = [change.id for change in own if change.order_ms <= until_ms and change.fate == "ok"]
    return newest(records.history(record).nodes, earlier)


@dataclass(frozen=True)
class Rebuild(Operation[None], name="history.rebuild"):
    """Derives all state afresh from the log."""

    def run(self, call: Call, db: Database, replica: Replica, scheduler: Scheduler) -> None:
        """Derives every record and view again from the log."""
        with db.transaction():
            for space in replica.live_spaces():
                stored.drop_space(db, space, keep_items=True)
            replica.spaces_changed(call.progress)
        scheduler.rescan()


@dataclass(frozen=True)
class Refresh(Operation[None], name="history.refresh"):
    """Looks at everything again, as a running daemon does by itself."""

    def run(self, scheduler: Scheduler) -> None:
        """Has every file looked at again."""
        scheduler.rescan()
