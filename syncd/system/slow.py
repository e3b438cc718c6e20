"""Keeps slow I/O, such as running git, and long computations off the daemon's event loop.

The engine is synchronous, and calls `ask(function, *arguments)`. In the daemon, the first call starts the
function in a thread and raises `Pending`. The work that asked is run again when the answer is in, and the
same call then returns it. So ask before changing anything that cannot be repeated. Everywhere else (with
the daemon down, in a simulator, in another thread) `ask` just calls the function.

A long computation is instead done `Ahead`. It raises nothing, and no worker steps until it has ended.
"""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, cast

if TYPE_CHECKING:
    from asyncio import Future

T = TypeVar("T")
U = TypeVar("U")

# After this many results in a row have gone out of date unused, the work is done on the loop.
_MOST_WASTED = 2


class Pending(BaseException):
    """An answer is not in yet. Like a cancellation it is no `Exception`, so nothing takes it for a "no"."""

    def __init__(self, answer: "Future[Any]") -> None:
        self.answer = answer


class Source(Protocol):
    def answer(self, question: Hashable, find: Callable[[], object]) -> object:
        """Returns the answer to a question, which `find` works out."""

    def require_all(self) -> None:
        """Raises if any question that was asked is still unanswered."""


class Computer(Protocol):
    def compute(self, find: Callable[[], T], use: Callable[[T | None], U]) -> "Future[U]":
        """Calls `find` in a thread, then `use` on the loop: with None if `find` failed."""

    async def compute_after_workers(self, find: Callable[[], T]) -> T | None:
        """The same for one who is no worker, and can wait for the result."""


class _Thread(threading.local):
    source: Source | None = None
    computer: Computer | None = None
    is_background = False  # it only finds an answer, so it can afford to be patient


this_thread = _Thread()


def ask(function: Callable[..., T], *arguments: Hashable, state: Hashable = None) -> T:
    """Returns `function(*arguments)`, or raises `Pending`. The function only reads, and not the database.

    `state` stands for what else the answer depends on: an answer is not used for another state.
    """
    if this_thread.source is None:
        return function(*arguments)
    return cast("T", this_thread.source.answer((function, arguments, state), partial(function, *arguments)))


def require_answers() -> None:
    """Raises `Pending` while any work waits for an answer."""
    if this_thread.source:
        this_thread.source.require_all()


class Ahead(Generic[T]):
    """A worker's long computation, which the daemon does between two of its steps.

    `state` stands for all that the result depends on. Without a result, the worker does the work itself.
    """

    def __init__(self) -> None:
        self._state: object = None
        self._found: list[T | None] = []
        self._started = 0

    def starts(self, state: object, find: Callable[[], T]) -> bool:
        """True if `find` has now been started, so that the work is to be left for the next step."""
        if this_thread.computer is None or state == self._state or self._started == _MOST_WASTED:
            return False
        found: list[T | None] = []
        self._state, self._found, self._started = state, found, self._started + 1
        this_thread.computer.compute(find, found.append)
        return True

    def take(self, state: object) -> T | None:
        """Returns the result for this state, if it is in."""
        if state != self._state:
            return None
        found = self._found
        self.forget()
        return found.pop() if found else None

    def forget(self) -> None:
        """Drops a result that nobody has come for."""
        self._state, self._found, self._started = None, [], 0


class Waiting(Generic[T]):
    """The items of a worker's queue that wait for an answer, while it goes on with the others."""

    def __init__(self) -> None:
        self.items: dict[T, Future[Any]] = {}

    @contextmanager
    def attempt(self, item: T) -> Iterator[None]:
        """Sets the item aside if the block has to wait."""
        self.items.pop(item, None)
        try:
            yield
        except Pending as pending:
            self.items[item] = pending.answer

    def take_ready(self) -> dict[T, None]:
        """Takes out the items whose answers are in."""
        ready = dict.fromkeys(item for item, answer in self.items.items() if answer.done())
        for item in ready:
            del self.items[item]
        return ready
