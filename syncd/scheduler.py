"""Runs the parts that have work of their own, one bounded slice at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar

from syncd.system import slow

# The longest that a command waits to learn whether a vanished file comes back.
UNSURE_SECONDS = 2


class Worker:
    """A part overrides only what it needs."""

    name: ClassVar[str]
    """Stored in the key of its failure notice, so it never changes."""

    def step(self) -> bool:
        """Does a bounded slice of work, about 50 ms at most. True if there is more to do now."""
        return False

    def is_unfinished(self) -> bool:
        """Whether the state is half changed, so that later workers must wait even if this one fails."""
        return False

    def rescan(self) -> None:
        """Forgets what watchers said: the next steps look at everything again."""

    def notice(self, paths: Iterable[str]) -> None:
        """Hears that these paths may have changed."""

    def watches(self) -> Mapping[str, bool]:
        """The folders to watch, and for each whether to watch below it."""
        return {}

    def due_ms(self) -> int | None:
        """When a step is next wanted even if nothing happens."""
        return None

    def is_unsure(self) -> bool:
        """Whether it waits to see if a vanished file comes back."""
        return False


class Scheduler:
    def __init__(self, now_ms: Callable[[], int], is_paused: Callable[[], bool]) -> None:
        self._now_ms, self._is_paused = now_ms, is_paused
        self._interrupted = False
        self.workers: Sequence[Worker] = ()
        """Each works only while those before it are idle, so a first sync renders and indexes once."""

    def interrupt(self) -> None:
        """Ends the step after the current worker, so that new events are sent before other work."""
        self._interrupted = True

    def step(self, run: Callable[[Worker], bool] = lambda worker: worker.step()) -> bool:
        """Does one bounded slice of the outstanding work. True if there may be more."""
        for worker in () if self._is_paused() else self.workers:
            self._interrupted = False
            if run(worker) or self._interrupted:
                return True
            if worker.is_unfinished():
                break
        return False

    def settle(self) -> None:
        """Steps until nothing is left to do. Raises `slow.Pending` if some of it has to wait."""
        while self.step():
            pass
        slow.require_answers()

    def unsure_seconds(self) -> float | None:
        """How long until it is clear whether a file that has just vanished was deleted or is being saved."""
        due_ms = _earliest(worker for worker in self.workers if worker.is_unsure())
        return None if due_ms is None else min(max((due_ms - self._now_ms()) / 1000, 0.001), UNSURE_SECONDS)

    def rescan(self) -> None:
        """Has every worker look at everything again."""
        for worker in self.workers:
            worker.rescan()

    def notice(self, paths: Iterable[str]) -> None:
        """Tells every worker that these paths may have changed."""
        changed = list(paths)
        for worker in self.workers:
            worker.notice(changed)

    def watches(self) -> dict[str, bool]:
        """Returns the folders to watch, and for each whether to watch below it."""
        wanted: dict[str, bool] = {}
        for worker in self.workers:
            for folder, recursive in worker.watches().items():
                wanted[folder] = recursive or wanted.get(folder, False)
        return wanted

    def due_ms(self) -> int | None:
        """Returns when a step is next wanted even if nothing happens."""
        return None if self._is_paused() else _earliest(self.workers)


def _earliest(workers: Iterable[Worker]) -> int | None:
    return min((due for worker in workers if (due := worker.due_ms()) is not None), default=None)
