"""A running device: the engine on an event loop, with a watcher and the network around it.

The engine works in slices, and the loop turns between them, so peers and commands wait for a slice, not for
all the work. With nothing to do, nothing wakes but the occasional rescan.
"""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from syncd import settings
from syncd.daemon.answers import Answers
from syncd.daemon.background import Background
from syncd.daemon.memory_trim import MemoryTrim
from syncd.daemon.network.service import Network
from syncd.daemon.obstacles import Obstacles
from syncd.db import notices
from syncd.db.database import DamagedError, explain
from syncd.engine.wiring import Engine
from syncd.errors import SyncdError
from syncd.scheduler import UNSURE_SECONDS, Worker
from syncd.system.slow import Waiting
from syncd.system.watch import Watcher

log = logging.getLogger(__name__)

RESCAN_SECONDS = 600
RETRY_SECONDS = 5
_RECOVERY_FILE_SECONDS = 1
_SAVE_SECONDS = 1
_LONG_SLICE_SECONDS = 0.008
_HEAVY_SLICE_SECONDS = 0.1
_MAKE_WAY_SECONDS = 0.02
# The processor time after which work without a rest is more than the aftermath of one small change.
_BULK_SECONDS = 0.2


class Node:
    """`listening` is false when it only stands in for the daemon during one command."""

    def __init__(self, engine: Engine, *, listening: bool) -> None:
        self.engine, self.home, self.listening = engine, engine.home, listening
        self._loop = asyncio.get_running_loop()
        self._quiet = asyncio.Event()
        self._quiet_or_in_bulk = asyncio.Event()
        self._woken_at = time.thread_time()
        self._next_step: asyncio.Handle | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._rescan_at = self._loop.time() + RESCAN_SECONDS
        self._resting: dict[Worker, float] = {}
        self.answers = Answers(self.wake)
        self.background = Background(self.wake, self._quiet)
        self._asking = Waiting[Worker]()
        self._settings_seen: object = None
        self._blank_since: float | None = None
        self._stopped = False
        self._trim = MemoryTrim(engine.db)
        self._recovery_timer: asyncio.TimerHandle | None = None
        self.on_damage: Callable[[], object] = lambda: None
        self.obstacles = Obstacles(engine.db, self._look_again)
        self._watcher = Watcher(self._on_paths, self.obstacles.watcher_lacks) if listening else None
        self.network = Network(
            engine.replica,
            engine.records,
            engine.world,
            engine.config,
            engine.teams,
            carry_over=engine.large_join.carry_over,
            settled=self.settled,
            reload_settings=self.reload_settings,
        )
        engine.replica.before_receiving.append(self._wake_first)
        engine.replica.on_events.append(self.wake)
        engine.invitations.is_in_sync = self.network.is_in_sync

    @property
    def settings(self) -> settings.Settings:
        """The settings now in force."""
        return self.engine.config.current

    async def start(self) -> None:
        """Starts the network, and begins a scan of every file."""
        for notice in notices.current(self.engine.db, "failure:"):
            self._post(notice.key, None)
        if self.listening:
            self.obstacles.start()
        with suppress(sqlite3.OperationalError):
            self.engine.repair.report()
        await self.network.start(self.home, serve=self.listening)
        if self._watcher:
            self._watcher.resume(self.home.watched)
        self.engine.scheduler.rescan()
        self.wake()

    async def stop(self) -> None:
        """Stops the work, the watcher and the network, and updates the recovery file."""
        self._stopped = True
        for handle in (self._next_step, self._timer, self._recovery_timer):
            if handle:
                handle.cancel()
        self._trim.cancel()
        self.obstacles.stop()
        self._quiet.set()
        self._quiet_or_in_bulk.set()
        if self._watcher:
            self._watcher.save(self.home.watched)
            self._watcher.close()
        await self.network.stop()
        self.keep_recovery_file()

    def wake(self) -> None:
        """Schedules a step of the engine, unless one is scheduled."""
        if self._next_step is None and not self._stopped:
            if self._quiet.is_set():
                self._quiet.clear()
                self._quiet_or_in_bulk.clear()
                self._woken_at = time.thread_time()
            # A timer runs after whatever is ready now, so a new event is sent before the next slice.
            self._next_step = self._loop.call_later(0, self._step_unless_late, self._loop.time())

    def _wake_first(self) -> None:
        """At rest, what arrives is written to its file before it is acknowledged or passed on."""
        if self._quiet.is_set():
            self.wake()
            if self._next_step and not self._stopped:
                self._next_step.cancel()
                self._next_step = self._loop.call_soon(self._step_unless_late, self._loop.time())

    async def settled(self) -> None:
        """Returns when the engine has nothing left to do, and has made up its mind about vanished files."""
        deadline = None
        while True:
            self.wake()
            await self._quiet.wait()
            if await self.answers.arrive_promptly():
                continue
            deadline = deadline or self._loop.time() + UNSURE_SECONDS
            pause = self.engine.scheduler.unsure_seconds()
            if pause is None or self._stopped or self._loop.time() > deadline:
                return
            await asyncio.sleep(pause)

    async def settled_unless_in_bulk(self) -> None:
        """Returns when the engine has nothing left to do, or turns out to have a lot."""
        self.wake()
        await self._quiet_or_in_bulk.wait()
        while self._quiet.is_set() and await self.answers.arrive_promptly():
            await self._quiet_or_in_bulk.wait()

    async def joined(self) -> None:
        """Waits for a join that has steps left, and for the files to show it. If a step fails, raises why."""
        if self.engine.large_join.is_unfinished():
            await self.settled()
            self.engine.large_join.finish()

    def reload_settings(self) -> None:
        """Follows the settings file. While it has a mistake, the last good settings hold."""
        try:
            found = self.home.settings.stat()
            seen: object = (found.st_ino, found.st_mtime_ns, found.st_size) if found.st_size else None
        except OSError:
            seen = None
        # An editor removes or empties the file as it saves. The defaults would lift every restriction.
        self._blank_since = None if seen else self._blank_since or self._loop.time()
        if self._blank_since and self._loop.time() - self._blank_since < _SAVE_SECONDS:
            return
        if seen != self._settings_seen:
            try:
                self.engine.config.current = settings.load(self.home)
            except SyncdError as error:
                self._post("failure:settings", str(error), "Until then, the earlier settings apply.")
            else:
                self._post("failure:settings", None)
                self.wake()
            self._settings_seen = seen

    def keep_recovery_file(self) -> None:
        """Brings the recovery file up to date, if it can be written."""
        self._recovery_timer = None
        with suppress(OSError, sqlite3.Error):  # the one that is there will do
            self.engine.recovery_file.keep()

    def failure(self, error: sqlite3.Error) -> SyncdError:
        """What to tell a person. Damage also makes the daemon start again, which repairs it."""
        explained = explain(error)
        if isinstance(explained, DamagedError):
            self.on_damage()
        return explained

    def _on_paths(self, paths: Iterable[str]) -> None:
        self.engine.scheduler.notice(paths)
        self.wake()

    def _look_again(self) -> None:
        if self._watcher:
            self._watcher.update({})
        self.engine.scheduler.rescan()
        self.wake()

    def _step_unless_late(self, wanted_at: float) -> None:
        """If a merge or a command has just kept the loop, whoever waited for that goes before a slice."""
        if self._loop.time() - wanted_at > _HEAVY_SLICE_SECONDS:
            self._next_step = self._loop.call_later(_MAKE_WAY_SECONDS, self._step)
        else:
            self._step()

    def _step(self) -> None:
        self._next_step = None
        self._trim.cancel()
        self.reload_settings()
        began = self._loop.time()
        if self.background.is_busy:  # It wakes us when it is done.
            self._quiet_or_in_bulk.set()
        elif self.obstacles.allow_work() and self.engine.scheduler.step(self._run):
            self.wake()
            self._make_way(self._loop.time() - began)
            if time.thread_time() - self._woken_at > _BULK_SECONDS:
                self._quiet_or_in_bulk.set()
        elif self._next_step is None:
            self._rest()

    def _make_way(self, slice_seconds: float) -> None:
        """A command takes several turns of the loop, and a handshake dozens. Each could cost a slice."""
        is_in_the_way = slice_seconds > _HEAVY_SLICE_SECONDS or (
            slice_seconds > _LONG_SLICE_SECONDS and self.network.is_greeting
        )
        if self._next_step and is_in_the_way:
            self._next_step.cancel()
            self._next_step = self._loop.call_later(_MAKE_WAY_SECONDS, self._step)

    def _run(self, worker: Worker) -> bool:
        """A part that fails is reported and tried again later. The others carry on."""
        self._asking.take_ready()
        if self._resting.get(worker, 0) > self._loop.time() or worker in self._asking.items:
            return False
        key = f"failure:{worker.name}"
        try:
            more = False
            with self._asking.attempt(worker):
                more = worker.step()
        except Exception as error:
            if worker not in self._resting:
                log.exception("%s failed", worker.name)
            self._resting[worker] = self._loop.time() + RETRY_SECONDS
            cause = self.failure(error) if isinstance(error, sqlite3.Error) else error
            self._post(key, f"Work on {worker.name} has stopped: {cause}", f"See {self.home.log}.")
            worker.rescan()
            return False
        if worker in self._asking.items:
            worker.rescan()  # it was cut short
        if self._resting.pop(worker, None):
            self._post(key, None)
        return more

    def _post(self, key: str, message: str | None, fix: str = "") -> None:
        with suppress(sqlite3.Error):  # the failure being reported may be the database's own
            if message is None:
                notices.clear(self.engine.db, key)
            else:
                notices.post(self.engine.db, key, message, fix)

    def _rest(self) -> None:
        self.answers.forget()
        self._quiet.set()
        self._quiet_or_in_bulk.set()
        self._trim.resting()
        if self._timer:
            self._timer.cancel()
        now, due_ms = self._loop.time(), self.engine.scheduler.due_ms()
        times = [self._rescan_at, *self._resting.values()]
        if due_ms is not None:
            soonest = 0.25 if self._resting or self.obstacles.is_starved else 0.001
            times.append(now + max((due_ms - self.engine.world.now_ms()) / 1000, soonest))
        self._timer = self._loop.call_at(min(times), self._on_timer)
        if self._watcher:
            self._watcher.update(self.engine.scheduler.watches())
        self._recovery_timer = self._recovery_timer or self._loop.call_later(
            _RECOVERY_FILE_SECONDS, self.keep_recovery_file
        )

    def _on_timer(self) -> None:
        if self._loop.time() >= self._rescan_at - 0.01:
            self._rescan_at = self._loop.time() + RESCAN_SECONDS
            self.engine.scheduler.rescan()
            with suppress(sqlite3.Error):
                self.engine.repair.report()
        self.wake()
