"""Runs a session over a wire. A daemon and a relay use the same one.

- Reading and writing are separate tasks, so two ends that both send a lot cannot block each other.
- The session does one bounded piece of work at a time, and the event loop gets a turn after each.
- An end that has no space open is a stranger: its frames are small and its time is short.
"""

import asyncio
from collections.abc import Awaitable, Callable

from syncd.net.wire import LinkError, Wire, printable
from syncd_protocol import limits
from syncd_protocol.errors import ProtocolError
from syncd_protocol.reconcile.session import Closed, News, Session

Listener = Callable[["Link", list[News]], Awaitable[None]]


class Link:
    def __init__(
        self,
        wire: Wire,
        session: Session,
        listener: Listener,
        throttle: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """`listener` is awaited whenever the session has moved, and `throttle` before each frame is read."""
        self.wire = wire
        self.session = session
        self._listener = listener
        self._throttle = throttle
        self._turn = asyncio.Lock()
        self._work = asyncio.Event()
        self._ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._farewell = ""
        self._refusal = "it has no space in common with this device"
        self._deadline: asyncio.TimerHandle | None = None

    @property
    def open(self) -> bool:
        """Whether the link is up, and some space is being synced on it."""
        return not self._ended.done() and any(stream.open for stream in self.session.streams.values())

    @property
    def is_working(self) -> bool:
        """Whether the session is in the midst of a piece of work, so that nothing is being read."""
        return self._turn.locked()

    def wake(self) -> None:
        """Call after anything that may have given the session something to send."""
        self._work.set()

    def end(self, why: str, *, tell: bool = False) -> None:
        """With `tell`, the other end hears why. That is not encrypted."""
        if not self._ended.done():
            self._farewell = why if tell else ""
            self._ended.set_result(why)

    async def run(self) -> str:
        """Returns why the link ended, once its pipe is closed."""
        tasks = [asyncio.create_task(self._guard(work)) for work in (self._read, self._write)]
        self._watch_for_strangers()
        try:
            return await self._ended
        finally:
            if self._deadline:
                self._deadline.cancel()
            for task in tasks:
                task.cancel()
            try:
                await asyncio.wait(tasks)
            finally:  # Even if cancelled just now: a pipe may own a process.
                await self.wire.pipe.close(self._farewell)

    async def _guard(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except LinkError as error:
            self.end(str(error))
        except ProtocolError as error:
            self.end(str(error), tell=True)
        except Exception as error:
            if not self._ended.done():
                self._ended.set_exception(error)

    async def _read(self) -> None:
        while True:
            if self._throttle:
                await self._throttle()
            frame = await self.wire.receive()
            async with self._turn:
                await self.session.receive(frame)
            self.wake()
            await self._report()
            await asyncio.sleep(0)

    async def _write(self) -> None:
        while True:
            self._work.clear()
            async with self._turn:
                frames = await self.session.poll()
            for frame in frames or ():
                await self.wire.send(frame)
            await self._report()
            if frames is None and self._has_nothing_in_common():
                self.end(self._refusal)
            await (self._work.wait() if frames is None else asyncio.sleep(0))

    def _has_nothing_in_common(self) -> bool:
        """A relay waits for the device to decide, since a device's offers come after the relay's ping."""
        session = self.session
        return bool(session.hello.device) and session.quiet and not session.streams

    async def _report(self) -> None:
        news = self.session.take_news()
        if news:
            self._watch_for_strangers()
        for item in news:
            if isinstance(item, Closed):
                self._refusal = "it is not a member" if item.by_us else printable(item.text)
        await self._listener(self, news)

    def _watch_for_strangers(self) -> None:
        if self.open:
            self.wire.channel.frame_limit = limits.FRAME_BYTES
            if self._deadline:
                self._deadline.cancel()
            self._deadline = None
        elif self._deadline is None:
            loop = asyncio.get_running_loop()
            self._deadline = loop.call_later(limits.HANDSHAKE_SECONDS, lambda: self.end(self._refusal))
