"""The daemon's side of `syncd.system.slow`: finds answers in threads, and keeps them for those who asked."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import Future
from typing import TypeVar

from syncd.system.slow import Pending, this_thread

T = TypeVar("T")

_THREADS = 8
# How long a command stays for the files to show its change, when they wait for an answer.
_PROMPT_SECONDS = 1


class Answers:
    def __init__(self, on_answer: Callable[[], object]) -> None:
        self._on_answer = on_answer
        self._answers: dict[Hashable, asyncio.Task[object]] = {}
        self._asked_at: dict[asyncio.Future[object], float] = {}  # those that are not in
        self._threads = asyncio.Semaphore(_THREADS)
        self._operations = 0

    def answer(self, question: Hashable, find: Callable[[], object]) -> object:
        """Returns the answer if it is in. Otherwise sees that it is being found, and raises `Pending`."""
        if question not in self._answers:
            task = self._answers[question] = asyncio.create_task(self._find(find))
            self._asked_at[task] = task.get_loop().time()
            task.add_done_callback(self._arrived)
        if not (task := self._answers[question]).done():
            raise Pending(task)
        return task.result()

    def require_all(self) -> None:
        """Raises `Pending` unless every answer is in."""
        for task in self._asked_at:
            raise Pending(task)

    async def retrying(self, operation: Callable[[], Awaitable[T]]) -> T:
        """Runs an operation, and again from its start each time that it has had to wait."""
        while True:
            try:
                return await operation()
            except Pending as pending:
                self._operations += 1
                if pending.answer in self._asked_at:
                    self._asked_at[pending.answer] = -_PROMPT_SECONDS  # no other command stays for it
                try:
                    await asyncio.wait([pending.answer])
                finally:
                    self._operations -= 1

    async def arrive_promptly(self) -> bool:
        """Waits a moment for what has just been asked. True if that came, so there is more work to do."""
        if not self._asked_at:
            return False
        task, asked_at = max(self._asked_at.items(), key=lambda pair: pair[1])
        await asyncio.wait([task], timeout=max(asked_at + _PROMPT_SECONDS - task.get_loop().time(), 0))
        return task.done()

    @property
    def are_awaited(self) -> bool:
        """Whether any answer is still being found."""
        return bool(self._asked_at)

    async def one_arrives(self, seconds: float) -> bool:
        """Waits this long at most for the next answer. False if none came, or none was awaited."""
        if not self._asked_at:
            return False
        done, _ = await asyncio.wait(self._asked_at, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        return bool(done)

    def forget(self) -> None:
        """Drops the answers, which go out of date, unless work that waits may need them again."""
        if not (self._asked_at or self._operations):
            self._answers.clear()

    def _arrived(self, task: asyncio.Task[object]) -> None:
        del self._asked_at[task]
        self._on_answer()

    async def _find(self, find: Callable[[], object]) -> object:
        async with self._threads:
            return await in_thread(find)


async def in_thread(find: Callable[[], T]) -> T:
    """An executor's threads are joined at exit, so there a git that hangs would hold up `syncd down`."""
    found: Future[T] = Future()

    def run() -> None:
        this_thread.is_background = True
        if found.set_running_or_notify_cancel():
            try:
                found.set_result(find())
            except BaseException as error:
                # A panic in Rust is no `Exception`, and asyncio's futures refuse a `StopIteration`.
                is_usual = isinstance(error, Exception) and not isinstance(error, StopIteration)
                found.set_exception(error if is_usual else RuntimeError(type(error).__name__))

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(found)
