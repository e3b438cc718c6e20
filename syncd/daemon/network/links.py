"""The open connections: one for each running copy of a peer, and one for each relay.

When two appear for one peer, both ends keep the same one: the newer if the other is old, since that may be
dead, and otherwise the one with the lower handshake hash.
"""

import asyncio
import logging
import os
from collections.abc import Callable, Iterator

from syncd.daemon.network.connection import Connection, greet
from syncd.daemon.network.routes import Relays, Routes
from syncd.log.reconciling import EngineReplica
from syncd.log.replica import Replica
from syncd.net.addresses import Address
from syncd.net.link import Link
from syncd.net.wire import Socket, printable
from syncd.world import World
from syncd_protocol.reconcile.messages import INSTANCE_BYTES, Reason
from syncd_protocol.reconcile.notes import AnyNote
from syncd_protocol.reconcile.session import Closed, News, Opened

SILENCE_SECONDS = 10.0
_SIMULTANEOUS_SECONDS = 2.0

log = logging.getLogger(__name__)


class Links:
    def __init__(
        self,
        replica: Replica,
        world: World,
        routes: Routes,
        on_news: Callable[[Connection, list[News]], None],
    ) -> None:
        """`on_news` is called whenever a connection has moved or ended, with or without news."""
        self.all: dict[Link, Connection] = {}
        self.relays: Relays = {}
        self.dismissed: set[tuple[Address, bytes]] = set()
        self._replica, self._ledger, self._world = replica, replica.ledger, world
        self._routes, self._on_news = routes, on_news
        self._instance = os.urandom(INSTANCE_BYTES)

    def __iter__(self) -> Iterator[Connection]:
        """Those on which a space is open."""
        return iter([connection for connection in self.all.values() if connection.link.open])

    def reach(self, device: bytes) -> bool:
        """Whether there is a connection to this device."""
        return any(connection.peer == device for connection in self)

    async def greet(self, socket: Socket, address: Address | None) -> Connection:
        """Does the handshake on a socket, and returns the connection."""
        return await greet(
            socket,
            address,
            EngineReplica(self._replica, self._world.now_ms),
            self._ledger.keys,
            instance=self._instance,
            now_ms=self._world.now_ms(),
            listener=self._listen,
        )

    async def keep(self, connection: Connection) -> str:
        """Runs a connection to its end, and says why it ended."""
        self.all[connection.link] = connection
        try:
            self._share(connection)
            why = await connection.link.run()
        except Exception:
            log.exception("a connection failed")
            why = "an internal error, which is in the daemon's log"
        finally:
            del self.all[connection.link]
            self._on_news(connection, [])
        if connection.established:
            log.info("the link with %s ended: %s", connection.where, why)
        return why

    def notice(self, *, membership: bool) -> None:
        """Tells every link that the log, and perhaps the membership, has changed."""
        for link in self.all:
            link.session.notice(membership=membership)
            link.wake()

    def share(self) -> None:
        """Offers the present spaces on every connection, those that were refused too."""
        for connection in self.all.values():
            self._share(connection)

    def offer_again(self) -> None:
        """Offers the spaces again to those that refused one, a limited number of times."""
        for connection in self:
            if connection.refusals and connection.offers_left:
                connection.offers_left -= 1
                self._share(connection)

    def refresh(self) -> None:
        """Compares every log afresh, and ends any link that stays silent."""
        self.share()
        for link in self.all:
            link.session.refresh()
            link.session.notice(membership=True)
            link.session.ping()
            asyncio.get_running_loop().call_later(SILENCE_SECONDS, _end_if_silent, link, link.wire.received)

    def tell(self, connection: Connection, space: bytes, note: AnyNote) -> None:
        """Sends a note about a space on one connection."""
        connection.session.tell(space, note)
        connection.link.wake()

    def end_all(self, why: str) -> None:
        """Ends every link, and gives the other ends this reason."""
        for link in self.all:
            link.end(why)

    def _share(self, connection: Connection) -> None:
        ledger = self._ledger
        if connection.session.hello.device != ledger.device:
            connection.link.end("this device has a new key")
        elif connection.relay and connection.address:
            served = self.relays.get(connection.address, {})
            connection.refusals = {
                space: why for space, why in connection.refusals.items() if space in served
            }
            connection.session.share(served)
        else:
            connection.session.share(dict.fromkeys(ledger.spaces(), ""))
        connection.link.wake()

    async def _listen(self, link: Link, news: list[News]) -> None:
        connection = self.all[link]
        for item in news:
            if isinstance(item, Opened):
                connection.refusals.pop(item.space, None)
                if not connection.established:
                    self._establish(connection)
            elif isinstance(item, Closed):
                self._on_closed(connection, item)
        self._on_news(connection, news)

    def _on_closed(self, connection: Connection, closed: Closed) -> None:
        connection.present.pop(closed.space, None)
        if closed.reason == Reason.REMOVED and not closed.by_us:
            self._routes.note_leaving_heard(closed.space)
        if closed.by_us or not (connection.relay and connection.address):
            return
        if closed.space in self._ledger.spaces() and self._ledger.is_out(closed.space):
            self.dismissed.add((connection.address, closed.space))
        else:
            connection.refusals[closed.space] = printable(closed.text)

    def _establish(self, new: Connection) -> None:
        assert new.session.peer is not None
        new.established = True
        new.skew_ms = new.session.peer.time_ms - new.session.hello.time_ms
        log.info("linked with %s", new.where)
        for old in self:
            hello = old.session.peer
            if (
                old is not new
                and old.peer == new.peer
                and hello
                and hello.instance == new.session.peer.instance
            ):
                together = abs(new.started - old.started) < _SIMULTANEOUS_SECONDS
                pair = (old, new)
                loser = max(pair, key=_binding) if together else min(pair, key=lambda each: each.started)
                loser.link.end("there is another link to the same peer")


def _binding(connection: Connection) -> bytes:
    return connection.link.wire.channel.binding


def _end_if_silent(link: Link, received: int) -> None:
    if link.wire.received == received and not link.is_working:
        link.end(f"no answer in {SILENCE_SECONDS:g} seconds")
