"""Runs the engine's long computations in a thread, one at a time. The loop meanwhile answers commands."""

import asyncio
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from syncd.daemon.answers import in_thread

T = TypeVar("T")
U = TypeVar("U")

log = logging.getLogger(__name__)

# Each query gives up the interpreter's lock, and by default waits 5 ms to have it back from a busy thread.
_SWITCH_SECONDS = 0.0001
# The most that an arrival waits for workers that have something to do.
_GIVE_WAY_SECONDS = 1.0


class Background:
    def __init__(self, on_change: Callable[[], object], at_rest: asyncio.Event) -> None:
        """`on_change` is called when a computation is asked for, and when it has ended."""
        self._on_change, self._at_rest = on_change, at_rest
        self._turn, self._after_workers = asyncio.Lock(), asyncio.Lock()
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def is_busy(self) -> bool:
        """Whether a computation is under way. Workers wait for it, so that what it reads stays as it is."""
        return bool(self._tasks)

    def compute(self, find: Callable[[], T], use: Callable[[T | None], U]) -> asyncio.Task[U]:
        """Calls `find` in a thread, then `use` on the loop: with None if `find` failed."""
        task = asyncio.create_task(self._compute(find, use))
        self._tasks.add(task)
        task.add_done_callback(self._done)
        self._on_change()
        return task

    async def compute_after_workers(self, find: Callable[[], T]) -> T | None:
        """Returns what `find` does, or None. Workers get a turn first, so that peers cannot starve them."""
        async with self._after_workers:
            if self._tasks:
                await asyncio.wait(self._tasks)
            with suppress(TimeoutError):
                async with asyncio.timeout(_GIVE_WAY_SECONDS):
                    await self._at_rest.wait()
            # A thread cannot be cancelled, so it keeps its turn even if the link that asked has ended.
            return await asyncio.shield(self.compute(find, lambda found: found))

    async def _compute(self, find: Callable[[], T], use: Callable[[T | None], U]) -> U:
        async with self._turn:
            usual, found = sys.getswitchinterval(), None
            sys.setswitchinterval(_SWITCH_SECONDS)
            try:
                found = await in_thread(find)
            except Exception as error:  # The same work on the loop meets it again, and deals with it.
                log.debug("work in the background failed: %s", type(error).__name__)
            finally:
                sys.setswitchinterval(usual)
            return use(found)

    def _done(self, task: asyncio.Task[Any]) -> None:
        self._tasks.remove(task)
        self._on_change()
