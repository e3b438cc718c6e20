"""Keeps the settings and MCP servers of the agents that opted in the same as the log's."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from syncd.actor import Actor
from syncd.agent_host import WorldHost
from syncd.agent_settings import store
from syncd.agent_settings.allowed import SettingsFile
from syncd.agent_settings.credentials import SUPPLY
from syncd.agent_settings.document import Document
from syncd.agent_settings.entries import LeftAloneError, entries_of
from syncd.agent_settings.reads import opted_in
from syncd.agent_settings.record_type import SETTING
from syncd.agent_settings.review import heads_of
from syncd.agent_settings.visit import Arrival, Context, Visit
from syncd.agents.config.entry import SettingsError
from syncd.config import Config
from syncd.db import notices
from syncd.db.database import Database
from syncd.errors import SyncdError
from syncd.git.tracking import is_tracked, tracks_inside
from syncd.inbox import store as inbox
from syncd.inbox.conflicts import Conflicts
from syncd.inbox.handlers import CONFLICTS, HELD, SETTINGS, SETTINGS_OVERWRITTEN
from syncd.inbox.resolvers import Verdict, changed_since
from syncd.log import labels
from syncd.log.ledger.service import Ledger
from syncd.log.record import Record, parse_subject
from syncd.log.records import Records
from syncd.log.store import join_name
from syncd.log.types import Name
from syncd.log.views import Update, View
from syncd.scheduler import Worker
from syncd.settings import Settings
from syncd.times import DAY, MINUTE
from syncd.world import World
from syncd_protocol import merge
from syncd_protocol.payload import Note

_NOTICES = "agent-settings:"
# An editor removes or empties a file as it saves.
_SAVE_MS = 1000
_BUSY_MS = 250
_OVERWRITTEN_MS = 14 * DAY
_ATTEMPTS = 3


class AgentSettings(Worker):
    """Also settles its review items."""

    name = "agent-settings"

    def __init__(
        self,
        db: Database,
        ledger: Ledger,
        records: Records,
        conflicts: Conflicts,
        world: World,
        config: Config,
        is_uninstalled: Callable[[], bool],
    ) -> None:
        self._db, self._ledger, self._records, self._conflicts = db, ledger, records, conflicts
        self._world, self._config, self._is_uninstalled = world, config, is_uninstalled
        self._arrivals: dict[tuple[str, Name], Arrival] = {}
        self._discarded: dict[tuple[str, Name], object] = {}
        self._blank_since: dict[str, int] = {}
        self._watched: set[str] = set()
        self._due_ms: int | None = None
        self._is_noticed = False
        # What the last pass went by. None asks for another.
        self._chosen: Settings | None = None
        self._seen: object = None
        records.views.add(View(SETTINGS, [SETTING], self._update, self._drop_items, version=1))

    def _update(self, update: Update) -> None:
        record = update.record
        self._drop_items(record)
        found = self._conflicts.items(record, record.version)
        for item in found if record.version.fields else ():
            item.detail.update(inbox.keep_or_pick("keep the first"))
        inbox.replace(self._db, CONFLICTS, record.subject, found)
        self.rescan()

    def _drop_items(self, record: Record) -> None:
        for handler in (CONFLICTS, SETTINGS, SETTINGS_OVERWRITTEN):
            inbox.replace(self._db, handler, record.subject, ())

    def rescan(self) -> None:
        """Has the next step read every file again."""
        self._chosen = None

    def notice(self, paths: Iterable[str]) -> None:
        """Marks a pass as due if one of these changed paths is a watched file or folder."""
        folders = self.watches()
        self._is_noticed |= any(path in self._watched or path in folders for path in paths)

    def watches(self) -> Mapping[str, bool]:
        """Returns the folders that hold the settings files. None is watched recursively."""
        return {os.path.dirname(path): False for path in sorted(self._watched)}

    def due_ms(self) -> int | None:
        """Returns when the next pass is due, if one is."""
        return self._due_ms

    def is_unsure(self) -> bool:
        """Whether a file has just gone blank, and so may be in the middle of a save."""
        return any(self._world.now_ms() < since + _SAVE_MS for since in self._blank_since.values())

    def step(self) -> bool:
        """Compares the files with the log if anything may have changed. One pass does it all."""
        is_due = self._due_ms is not None and self._due_ms <= self._world.now_ms()
        is_asked = is_due or self._chosen is not self._config.current
        if is_asked or self._is_noticed:
            self._pass(unless_unchanged=not is_asked)
            self._chosen, self._is_noticed = self._config.current, False
        return False

    def problems(self, agent: str) -> list[str]:
        """Syncs now, and says what is wrong with one agent's settings."""
        self._pass()
        return [f"{one.message} {one.fix}" for one in notices.current(self._db, f"{_NOTICES}{agent}:")]

    def _pass(self, *, unless_unchanged: bool = False) -> None:
        """Every file is read before any is written, since a server in one is written to the others."""
        context, files = self._context(), self._files()
        self._watched = {path for file in files for path in (file.path, self._world.disk.real(file.path))}
        self._due_ms = None
        held: dict[str, str] = {}
        seen: list[object] = [held]
        visits, is_complete = [], True
        for file in [] if self._is_uninstalled() else files:
            with self._holding(file.path, held):
                visit = self._visit(context, file)
                if self._is_settled(visit):
                    seen.append(_seen(visit, context.home))
                    visits.append(visit)
                else:
                    is_complete = False
        # Claude Code saves its state all the time, and seldom with a change to anything that syncs.
        if unless_unchanged and seen == self._seen:
            return
        self._seen = None
        with self._db.transaction():
            for visit in visits:
                visit.capture(self._known())
                store.put_file_state(self._db, visit.file.path, visit.state)
        for visit in visits:
            with self._holding(visit.file.path, held):
                if not visit.write(self._known()):
                    self._look_again(_BUSY_MS)
                    is_complete = False
        with self._db.transaction():
            self._report(files, visits, held)
            self._list([item for visit in visits for item in visit.waiting], is_complete=is_complete)
        self._seen = is_complete and [held, *(_seen(visit, context.home) for visit in visits)]

    def _context(self) -> Context:
        space, home = self._ledger.personal, WorldHost(self._world).home
        return Context(self._db, self._records, space, self._world, home, self._arrivals, self._discarded)

    def _files(self) -> list[SettingsFile]:
        return opted_in(self._config.current, WorldHost(self._world))

    def _known(self) -> list[Name]:
        return [record.name for record in self._records.under(self._ledger.personal, (SETTING,))]

    def _look_again(self, after_ms: int) -> None:
        due_ms = self._world.now_ms() + after_ms
        self._due_ms = min(self._due_ms or due_ms, due_ms)

    @contextmanager
    def _holding(self, path: str, held: dict[str, str]) -> Iterator[None]:
        try:
            yield
        except SettingsError as error:
            held[path] = str(error)
        except RecursionError:
            held[path] = "it is nested too deeply"
        except OSError as error:
            held[path] = (error.strerror or "it cannot be read or written").lower()
            if error.errno != errno.EFBIG:
                self._look_again(MINUTE)

    def _visit(self, context: Context, file: SettingsFile) -> Visit:
        agent, real = file.agent.name, self._world.disk.real(file.path)
        if agent not in self._config.current.write_tracked:
            way_out = f"`syncd agents enable {agent} --write-tracked` allows edits"
            if is_tracked(real):
                raise SettingsError(f"git tracks it ({way_out})")
            if self._world.disk.stat(real) is None and tracks_inside(os.path.dirname(real)):
                raise SettingsError(f"git tracks the folder that it would be made in ({way_out})")
        state = store.file_state(self._db, file.path)
        if state.space != context.space.hex():
            state = store.FileState(context.space.hex(), made=state.made)
        document = Document(self._world.disk, file.path, state.made, file.agent.folders[0])
        return Visit(context, file, state, document)

    def _is_settled(self, visit: Visit) -> bool:
        """False while a program may be in the middle of saving the file."""
        path, data, now_ms = visit.file.path, visit.document.data, self._world.now_ms()
        if visit.document.is_busy:
            self._look_again(_BUSY_MS)
            return False
        if (data or b"").strip() or not any(visit.state.bases.values()):
            self._blank_since.pop(path, None)
            return True
        if (left_ms := self._blank_since.setdefault(path, now_ms) + _SAVE_MS - now_ms) > 0:
            self._look_again(left_ms)
            return False
        if data is None:
            # A file that is gone has not removed its settings everywhere. It is filled again.
            visit.state.bases, visit.state.own = {}, {}
        return True

    def _report(self, files: list[SettingsFile], visits: list[Visit], held: dict[str, str]) -> None:
        for path in set(store.paths(self._db)) - {file.path for file in files}:
            store.forget_file(self._db, path)
        visited, posted = {visit.file.path: visit for visit in visits}, []
        for file in files:
            visit, key = visited.get(file.path), f"{_NOTICES}{file.agent.name}:{file.path}"
            state = visit.state if visit else store.file_state(self._db, file.path)
            state.held = held.get(file.path)
            store.put_file_state(self._db, file.path, state)
            if state.held:
                fix = f"Correct that, or run `syncd agents enable {file.agent.name} --no-settings`."
                posted.append(notices.Notice(key, f"{file.path} does not sync: {state.held}.", fix))
            for server, secrets in visit.to_supply.items() if visit else ():
                message = f"{file.agent.title}'s MCP server {server} needs {', '.join(secrets)}."
                fix = f"Secrets do not sync. Put your value in place of {SUPPLY} in {file.path}."
                posted.append(notices.Notice(f"{key}:{server}", message, fix))
        notices.replace(self._db, _NOTICES, posted)

    def _list(self, waiting: list[inbox.Item], *, is_complete: bool) -> None:
        """A server that waits for several agents is one item. None goes while a file is being saved."""
        items: dict[str, inbox.Item] = {}
        for item in waiting:
            if (first := items.setdefault(item.id, item)) is not item:
                first.detail["files"] += item.detail["files"]
        expired_ms = self._world.now_ms() - _OVERWRITTEN_MS
        gone = [old for old in inbox.items(self._db, SETTINGS) if is_complete and old.id not in items]
        gone += [old for old in inbox.items(self._db, SETTINGS_OVERWRITTEN) if old.created_ms < expired_ms]
        for old in gone:
            inbox.drop(self._db, old.id)
        for item in items.values():
            inbox.put(self._db, item)

    def approve(self, item: inbox.Item, actor: Actor, pick: int | None) -> None:
        """Lets the version that was shown be written, or accepts the save that took one back."""
        if item.handler == SETTINGS:
            store.put_verdict(self._db, *parse_subject(item.subject), "approved", item.detail["heads"])
        inbox.drop(self._db, item.id)
        self.rescan()

    def reject(self, item: inbox.Item, actor: Actor) -> None:
        """Keeps the version that was shown off this device, or puts back the one that a save took back."""
        space, name = parse_subject(item.subject)
        if item.handler == SETTINGS_OVERWRITTEN:
            lost = self._context().version(self._records.get(space, name), item.detail["heads"])
            self._records.write(space, name, merge.show(lost), actor, note=Note(action="restore"))
        verdict: store.Verdict = "rejected" if item.handler == SETTINGS else "approved"
        store.put_verdict(self._db, space, name, verdict, item.detail["heads"])
        inbox.drop(self._db, item.id)
        self.rescan()

    def note(self, item: inbox.Item) -> dict[str, Any]:
        """Returns what this device has of a setting, before a verdict on an item about it."""
        if item.handler not in (SETTINGS, SETTINGS_OVERWRITTEN, CONFLICTS, HELD):
            return {}
        space, name = parse_subject(item.subject)
        if name[0] != SETTING:
            return {}
        states = {path: store.file_state(self._db, path) for path in store.paths(self._db)}
        key = join_name(name)
        files = {path: [state.bases.get(key, []), state.own.get(key)] for path, state in states.items()}
        return {"setting": {"files": files, "verdict": store.verdict(self._db, space, name)}}

    def take_back(self, verdict: Verdict) -> None:
        """Asks again. `put_back` sees to the files."""
        verdict.undo_events()
        record = self._records.get(*parse_subject(verdict.item.subject))
        if verdict.item.handler == SETTINGS_OVERWRITTEN:
            inbox.put(self._db, verdict.item)
        elif record is None or heads_of(record) != verdict.item.detail["heads"]:
            raise changed_since(verdict.item.summary)

    def put_back(self, verdict: Verdict) -> None:
        """Gives each file the setting that it had before a verdict, unless that has been edited since."""
        if not (noted := verdict.kept.get("setting")):
            return
        space, name = parse_subject(verdict.item.subject)
        for file in self._files():
            if file.path in noted["files"]:
                self._put_back(file, name, *noted["files"][file.path])
        if noted["verdict"]:
            store.put_verdict(self._db, space, name, *noted["verdict"])
        else:
            store.drop_verdict(self._db, space, name)
        self.rescan()

    def _put_back(self, file: SettingsFile, name: Name, heads: store.Heads, own: store.Heads | None) -> None:
        """The base moves first. Were the file first, a crash would send its old value to every device."""
        state, key = store.file_state(self._db, file.path), join_name(name)
        if (written := state.bases.get(key, [])) == heads:
            return

        def edit(visit: Visit) -> None:
            if state.own.get(key) != own or not visit.put_back(name, written, heads):
                raise changed_since(f"{labels.short(name)} in {file.path}")

        def attempt(action: Callable[[], object]) -> None:
            try:
                action()
            except (SettingsError, LeftAloneError, OSError) as error:
                raise SyncdError(f"{file.path} could not be put back: {error}.") from None

        def save() -> None:
            if not any(self._save(file, edit) for _ in range(_ATTEMPTS)):
                raise SettingsError("another program keeps changing it")

        attempt(lambda: edit(self._visit(self._context(), file)))
        state.bases[key] = heads
        store.put_file_state(self._db, file.path, state)
        self._arrivals.pop((file.path, name), None)
        self._db.after_commit(partial(attempt, save))

    def restore(self) -> list[str]:
        """Takes back what arrived from elsewhere. Returns a sentence for each file that was left alone."""
        return self._undo(lambda visit: visit.restore(self._known()))

    def tidy(self) -> list[str]:
        """Takes out the tables and files that syncd made, once its own entries have left them too."""

        def tidy(visit: Visit) -> None:
            visit.document.prune()
            visit.document.drop_if_empty()

        return self._undo(tidy)

    def _undo(self, edit: Callable[[Visit], None]) -> list[str]:
        held: dict[str, str] = {}
        for file in self._files():
            state = store.file_state(self._db, file.path)
            if state.made or state.bases != state.own:
                with self._holding(file.path, held):
                    if not any(self._save(file, edit) for _ in range(_ATTEMPTS)):
                        raise SettingsError("another program keeps changing it")
        self._arrivals.clear()
        self.rescan()
        return [f"Left {path} alone: {reason}." for path, reason in held.items()]

    def _save(self, file: SettingsFile, edit: Callable[[Visit], None]) -> bool:
        visit = self._visit(self._context(), file)
        if visit.document.is_busy:
            return False
        edit(visit)
        if is_saved := visit.document.save():
            with self._db.transaction():
                store.put_file_state(self._db, file.path, visit.state)
        return is_saved


def _seen(visit: Visit, home: str) -> object:
    entries = entries_of(visit.file, visit.document.settings, (), home)
    return visit.file.path, repr([(entry.path, entry.local) for entry in entries])
