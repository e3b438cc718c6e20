"""The daemon's life: take the locks, start, serve until a signal, stop."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from typing import Any

from syncd.daemon import refill
from syncd.daemon.control import Control, perform
from syncd.daemon.embedding import Embedding
from syncd.daemon.memory_trim import spare_the_collector
from syncd.daemon.node import Node
from syncd.db.database import DamagedError, explain
from syncd.engine.opening import open_engine
from syncd.errors import SyncdError
from syncd.home import Home
from syncd.operations import Call
from syncd.recovery import repair
from syncd.system import processes, slow
from syncd.system.presence import HEARTBEAT_SECONDS, Lock, Running
from syncd.version import __version__
from syncd_protocol.limits import MIB

log = logging.getLogger(__name__)

_LOG_FILES = 3
_PROBE_SECONDS = 0.3  # a reader holds the daemon's lock for an instant to see whether it is free
_COMMAND_SECONDS = 120
_CHECKED_FIRST_BYTES = 8 * MIB
_CHECK_DELAY_SECONDS = 2
_REPAIRS = 3
# launchd starts a job with 256. This is the most that every macOS grants.
_OPEN_FILES = 10240


def serve(home: Home, on_ready: Callable[[], object]) -> bool:
    """Runs until told to stop. False, at once, if this device already has a daemon."""
    home.require_set_up()
    mine, writer = Lock(home.daemon_lock), Lock(home.lock)
    if not mine.acquire(_PROBE_SECONDS):
        return False
    mine.describe(Running(os.getpid()))
    if not writer.acquire(_COMMAND_SECONDS):
        raise SyncdError("Another syncd command is still changing this device. Try again when it ends.")
    _log_to_file(home)
    _choose_log_level()
    spare_the_collector()
    processes.allow_open_files(_OPEN_FILES)
    # The locks go with the process, so whoever sees them free knows that the daemon is gone.
    small = home.has_lost_database or home.database.stat().st_size <= _CHECKED_FIRST_BYTES
    damaged = small and refill.is_damaged(home)
    for _ in range(_REPAIRS):
        try:
            if not asyncio.run(_serve(home, mine, on_ready, repairing=damaged, checked=small or damaged)):
                return True
        except sqlite3.DatabaseError as error:
            if not isinstance(explain(error), DamagedError):
                raise
        damaged = True
        mine.describe(Running(os.getpid()))
    raise SyncdError(f"The database in {home.root} keeps getting damaged. Check the disk.")


async def _serve(
    home: Home, lock: Lock, on_ready: Callable[[], object], *, repairing: bool, checked: bool
) -> bool:
    """True if it ends because the database turned out to be damaged."""
    stop, damage = asyncio.Event(), asyncio.Event()
    processes.on_stop(stop.set, hangup=True)

    def on_damage() -> None:
        damage.set()
        stop.set()

    if repairing:
        log.error("the database is damaged; setting it aside")
        repair.set_aside(home)
    with open_engine(home, create=repairing) as engine:
        if repairing:
            engine.repair.begin()
        node = Node(engine, listening=True)
        node.on_damage = on_damage
        slow.this_thread.source, slow.this_thread.computer = node.answers, node.background
        control, tasks = Control(node), []
        try:
            await node.start()
            await control.start()
            running = Running(os.getpid(), node.network.listen, __version__)
            chores = [
                _show_life(lock, running),
                Embedding(engine.db, engine.config, engine.search).run(),
                refill.run(node),
                *([] if checked else [_check_later(node)]),
            ]
            tasks = [asyncio.create_task(chore) for chore in chores]
            lock.describe(running._replace(heartbeat=time.monotonic()))
            log.info("syncd %s is listening on %s", __version__, node.network.listen)
            on_ready()
            await stop.wait()
        finally:
            for task in tasks:
                task.cancel()
            control.stop()
            await node.stop()
            slow.this_thread.source = slow.this_thread.computer = None
    log.info("stopped")
    return damage.is_set()


async def _show_life(lock: Lock, running: Running) -> None:
    """Lets `status` tell a frozen daemon from an idle one, without asking it."""
    while True:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        with suppress(OSError):
            lock.describe(running._replace(heartbeat=time.monotonic()))


async def _check_later(node: Node) -> None:
    """Reading a large database whole would hold up the start, so that happens beside the first work."""
    await asyncio.sleep(_CHECK_DELAY_SECONDS)
    if await asyncio.to_thread(refill.is_damaged, node.home):
        node.on_damage()


def run_once(home: Home, call: Call, operation: str, args: dict[str, Any]) -> Any:
    """Stands in for the daemon for one operation: dials, and does not listen."""

    async def once() -> Any:
        with open_engine(home) as engine:
            node = Node(engine, listening=False)
            try:
                await node.start()
                return await perform(node, operation, call, args)
            finally:
                await node.stop()

    handler = _log_to_file(home)
    handler.addFilter(logging.Filter("syncd"))  # The caller may be another program, with logs of its own.
    if call.actor.via != "api":
        _choose_log_level()
    try:
        return asyncio.run(once())
    finally:
        logging.getLogger().removeHandler(handler)
        handler.close()


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> Any:
        os.close(os.open(self.baseFilename, os.O_WRONLY | os.O_CREAT, 0o600))
        return super()._open()

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """Drops a line that cannot be written, as on a full disk."""


def _log_to_file(home: Home) -> logging.Handler:
    """The log names devices, addresses and files, and never holds what anyone wrote."""
    handler = _PrivateLog(
        home.log,
        maxBytes=MIB,
        backupCount=_LOG_FILES,
        encoding="utf-8",
        errors="backslashreplace",
        delay=True,
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
    return handler


def _choose_log_level() -> None:
    """Only for a process of syncd's own: a program that uses the API chooses its levels itself."""
    logging.getLogger("syncd").setLevel(logging.DEBUG if os.environ.get("SYNCD_DEBUG") else logging.INFO)
