"""Memory is spent freely on bulk work, and given back once the daemon has been at rest for a moment."""

import asyncio
import gc
import sqlite3
import time
from contextlib import suppress

from syncd.db.database import Database
from syncd.system.processes import return_free_memory

_REST_SECONDS = 1
_WORK_SECONDS = 0.25
# Collecting takes longer on a larger heap. It then waits for this many times as much work.
_WORK_PER_TRIM = 20
# More than the tuples that one batch makes and drops. None is in a cycle, so collecting them is wasted.
_YOUNG_OBJECTS = 100_000


def spare_the_collector() -> None:
    """What is loaded by now lasts as long as the process, so it need never be searched for garbage."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
    gc.enable()


class MemoryTrim:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._timer: asyncio.TimerHandle | None = None
        self._due = _WORK_SECONDS  # in processor time

    def resting(self) -> None:
        """Starts the wait before memory is given back, if there was much work."""
        self.cancel()
        if time.process_time() > self._due:
            self._timer = asyncio.get_running_loop().call_later(_REST_SECONDS, self._give_back)

    def cancel(self) -> None:
        """Calls off that wait."""
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _give_back(self) -> None:
        with suppress(sqlite3.Error):  # the next real use reports it
            self._db.shrink()
        began = time.process_time()
        gc.collect()
        return_free_memory()
        ended = time.process_time()
        self._due = ended + max(_WORK_SECONDS, _WORK_PER_TRIM * (ended - began))
