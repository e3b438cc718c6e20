"""The network's parts, wired together.

- New events wake every link at once. Everything else that a change calls for, such as saving peers' state
  and finding new addresses, is done once, a moment later, off the path of an edit.
- When idle, one look every few seconds notices sleep, new addresses and edited settings. It writes nothing.
"""

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections.abc import Awaitable, Callable

from syncd.config import Config
from syncd.daemon.network import bookkeeping, over_ssh, store_warnings
from syncd.daemon.network.address_book import AddressBook
from syncd.daemon.network.connection import Connection
from syncd.daemon.network.dialer import Dialer
from syncd.daemon.network.inviting import Invitations
from syncd.daemon.network.lan import Lan
from syncd.daemon.network.links import Links
from syncd.daemon.network.reports import Reports
from syncd.daemon.network.routes import Routes
from syncd.daemon.network.server import Server
from syncd.daemon.network.stores import Stores
from syncd.daemon.status import LAN_DENIED
from syncd.db import notices
from syncd.errors import SyncdError
from syncd.home import Home
from syncd.inbox import store as inbox
from syncd.log.records import Records
from syncd.log.replica import Replica
from syncd.net.addresses import Address, direct
from syncd.net.ssh import dial_over_ssh
from syncd.net.wire import SYNC_PATH, LinkError, Socket, dial, new_client
from syncd.operations import Progress
from syncd.packs import locations
from syncd.settings import split_address
from syncd.spaces.teams.service import Teams
from syncd.storage.locations import Location
from syncd.system.privacy import NETWORK_NOTICE
from syncd.world import World
from syncd_protocol.errors import ProtocolError
from syncd_protocol.reconcile import notes
from syncd_protocol.reconcile.session import News, Noted, Opened

CONNECT_SECONDS = 5.0
_TIDY_SECONDS = 0.03
_LOOK_SECONDS = 3.0
_AUDIT_SECONDS = 300.0
_RETRY_SECONDS = 15.0
_CLOCK_JUMP_SECONDS = 10.0

log = logging.getLogger(__name__)


class Network:
    def __init__(
        self,
        replica: Replica,
        records: Records,
        world: World,
        config: Config,
        teams: Teams,
        *,
        carry_over: Callable[[bytes, Progress], None],
        settled: Callable[[], Awaitable[None]],
        reload_settings: Callable[[], None],
    ) -> None:
        """`settled` returns once all that has arrived is on disk."""
        self.listen = ""
        self.replica, self.db, self.ledger, self.world = replica, replica.db, replica.ledger, world
        self._records, self._config = records, config
        self.settled, self._reload_settings = settled, reload_settings
        self.teams, self.carry_over = teams, carry_over
        self.routes = Routes(self.db, self.ledger, records, config, world)
        self.links = Links(replica, world, self.routes, self._on_news)
        self.dialer = Dialer(self._connect, self.links.keep, self.links.reach, self._tidy_soon)
        self.invitations = Invitations(self.db, self.ledger, records, world, self.links, self._advertise)
        self.stores = Stores(config.home, replica, world, self._on_store)
        self.joining = asyncio.Lock()
        self._reports = Reports(self.db, self.ledger, world, self.links)
        self._address_book = AddressBook(self.db, self.ledger, world, self.links)
        self._server = Server(self._on_peer, self.invitations.welcome)
        self._moved = asyncio.Event()
        self._ended: list[Connection] = []
        self._aimed_at: object = None
        self._stamp = self._records.last_stamp()
        self._held = 0
        self._offered: list[tuple[bytes, Location]] = []
        self._sighted: set[str] = set()
        self._generation = self.ledger.generation
        self._timer: asyncio.TimerHandle | None = None
        self._watcher: asyncio.Task[None] | None = None

    async def start(self, home: Home, *, serve: bool) -> None:
        """Without `serve`, it only dials and browses."""
        settings = self._config.current
        host, port = split_address(settings.listen) or ("", 0)
        if serve:
            await self._serve(host, port)
            await self._server.start_for_ssh(home)
        self.client = new_client()
        self.lan = Lan(host, self._server.port or None, lan=settings.lan, on_change=self.tidy)
        self._watcher = asyncio.create_task(self._watch())
        self.replica.on_events.append(self._on_events)
        with contextlib.suppress(sqlite3.OperationalError):
            bookkeeping.disconnect_all(self.db)
        await self.lan.look_around()
        self.warn_of_denial()
        self.tidy()

    async def _serve(self, host: str, port: int) -> None:
        """Where any port will do, the last one is tried first, since that is where peers look."""
        db = self.db
        try:
            await self._server.start(host, port or db.get("port", 0))
        except SyncdError:
            await self._server.start(host, port)
        self.listen = str(direct(host, self._server.port))
        with contextlib.suppress(sqlite3.OperationalError):
            db.put("port", 0 if port else self._server.port)

    async def stop(self) -> None:
        """Ends every link, stops each part, and saves what is known of the peers."""
        watcher, self._watcher = self._watcher, None
        if watcher is None:
            return
        watcher.cancel()
        self.replica.on_events.remove(self._on_events)
        self.invitations.stop()
        self.links.end_all("the daemon is stopping")
        await asyncio.gather(self.dialer.stop(), self._server.stop(), self.lan.close(), self.stores.stop())
        await self.client.close()
        self._save()

    @property
    def addresses(self) -> list[Address]:
        """Where other devices can dial this one."""
        hosts = self.lan.hosts[: notes.ADDRESSES_PER_DEVICE] if self._server.port else ()
        return [direct(host, self._server.port) for host in hosts]

    @property
    def is_greeting(self) -> bool:
        """Whether a connection is on its way to being a link, in either direction."""
        targets = self.dialer.targets.values()
        dialling = any(
            each.task and not (each.connection and each.connection.established) for each in targets
        )
        return dialling or self._server.has_strangers

    def is_in_sync(self, space: bytes) -> bool:
        """Tells whether each of a space's relays and stores answers, and has nothing more to give."""
        stores = (self.stores.pollers[location] for location in self.stores.serving(space))
        if not all(store.is_level and not store.is_busy for store in stores):
            return False
        quiet = {each.address for each in self.links if each.has(space) and each.session.quiet}
        relays = self.routes.relays(self.links.dismissed)
        return all(relay in quiet for relay, served in relays.items() if space in served)

    async def dial(self, address: Address, path: str) -> Socket:
        """Opens a WebSocket to a device or a relay."""
        if address.ssh:
            return await dial_over_ssh(address, path, over_ssh.agent(self.db))
        return await dial(self.client, address, path, CONNECT_SECONDS)

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Waits until a condition on links, dials or sightings holds. False if the time runs out."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._moved.clear()
                    await self._moved.wait()
        return bool(condition())

    def warn_of_denial(self) -> None:
        """Posts or clears the warning that the system keeps the daemon from the local network."""
        wanted = [notices.Notice(LAN_DENIED, *NETWORK_NOTICE)] if self.lan.is_denied else []
        with contextlib.suppress(sqlite3.OperationalError):
            notices.replace(self.db, LAN_DENIED, wanted)

    def tidy(self) -> None:
        """Brings relays, addresses, advertisements, reports and saved state up to date."""
        self._aimed_at = None
        self._catch_up()

    def report_now(self) -> None:
        """Tells the others how this device stands, without the usual gap: its process may be about to end."""
        self._reports.send(at_once=True)

    def _catch_up(self) -> None:
        """After an ordinary edit there is nothing new to dial, so that part is skipped."""
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if self._watcher is None:
            return
        stamp, self._stamp = self._stamp, self._records.last_stamp()
        if self._aimed_at != self._aim_inputs() or self._records.changed_since(stamp, 1, ("relay",)):
            self._aimed_at = self._aim_inputs()
            self._aim()
            self._advertise()
        held, self._held = self._held, inbox.count_local(self.db)
        if held != self._held:
            self.stores.notice()
        for space, report in self.stores.take_reports():
            self._reports.hear(None, space, report)
        if wait := self._reports.send():
            self._tidy_soon(wait)
        self._save()
        self._moved.set()

    def _aim_inputs(self) -> object:
        links = (list(self.links.all), len(self.links.dismissed))
        return (self.ledger.generation, self._config.current.peers, links)

    def _tidy_soon(self, seconds: float = _TIDY_SECONDS) -> None:
        self._moved.set()
        loop = asyncio.get_running_loop()
        if self._timer is None or self._timer.when() > loop.time() + seconds:
            if self._timer:
                self._timer.cancel()
            self._timer = loop.call_later(seconds, self._catch_up)

    def _aim(self) -> None:
        relays = self.routes.relays(self.links.dismissed)
        if self._roster_moved() or relays != self.links.relays:
            self.links.relays = relays
            self.links.share()
        self.stores.aim(locations.in_use(self.db, self.ledger, self._records))
        self._offered = locations.offered_by_teams(self.ledger, self._records)
        sightings = self.lan.members(self.ledger.spaces())
        self.dialer.aim(self.routes.devices(sightings) | dict.fromkeys(relays, b""))
        for sighting in sightings:
            for address in sighting.addresses if sighting.name not in self._sighted else ():
                self.dialer.hurry(address)
        self._sighted = {sighting.name for sighting in sightings}

    def _advertise(self) -> None:
        self.lan.advertise(self.ledger.spaces(), self.invitations.open)

    def _save(self) -> None:
        targets = self.dialer.targets
        relays = {relay: targets[relay].error if relay in targets else "" for relay in self.links.relays}
        sightings = self.lan.members(self.ledger.spaces())
        lan_hosts = {address.host for sighting in sightings for address in sighting.addresses}
        ended, self._ended = self._ended, []
        standings, self._reports.unsaved = self._reports.unsaved, {}
        try:
            bookkeeping.save(
                self.db,
                self.ledger,
                self.world.now_ms(),
                list(self.links),
                ended,
                standings,
                relays,
                self.stores.pollers.values(),
                lan_hosts,
            )
            store_warnings.post(self.db, self.stores, self._offered)
            over_ssh.warn(self.db, self.dialer)
        except sqlite3.OperationalError as error:
            log.warning("cannot save the state of peers: %s", error)

    def _roster_moved(self) -> bool:
        before, self._generation = self._generation, self.ledger.generation
        if before != self._generation:
            self.links.notice(membership=True)
        return before != self._generation

    def _on_events(self) -> None:
        self.links.notice(membership=False)
        self.stores.notice()
        if self._roster_moved():
            # This may be the middle of a session's own work, which must not have its spaces changed under it.
            asyncio.get_running_loop().call_soon(self.links.share)
        self._tidy_soon()

    def _on_store(self) -> None:
        """A store that holds the news of this device's leaving a space is not needed for it again."""
        if not all(poller.spaces for poller in self.stores.pollers.values()):
            self._aimed_at = None  # Nor is one that was kept only to delete abandoned packs.
        for space in filter(self.ledger.is_out, self.ledger.spaces()):
            if self.routes.is_committed(space, (each.text.encode() for each in self.stores.serving(space))):
                with contextlib.suppress(sqlite3.OperationalError):
                    self.routes.note_leaving_heard(space)
                self._aimed_at = None
        self._tidy_soon()

    async def _connect(self, address: Address) -> Connection:
        return await self.links.greet(await self.dial(address, SYNC_PATH), address)

    async def _on_peer(self, socket: Socket) -> None:
        with contextlib.suppress(LinkError, ProtocolError):
            await self.links.keep(await self.links.greet(socket, None))

    def _on_news(self, connection: Connection, news: list[News]) -> None:
        for item in news:
            if isinstance(item, Opened):
                self._on_opened(connection, item.space)
            elif isinstance(item, Noted):
                self._on_note(connection, item.space, item.note)
        if connection.established and connection.link not in self.links.all:
            self._ended.append(connection)
        if connection.established or connection.address:
            self._tidy_soon()

    def _on_opened(self, connection: Connection, space: bytes) -> None:
        self._server.trust(connection.socket)
        self._reports.opened(connection, space)
        if connection.relay:
            self.invitations.opened(connection, space)
            return
        self._address_book.opened(connection, space)
        self._say_where(connection, space)

    def _say_where(self, connection: Connection, space: bytes) -> None:
        if hosts := tuple(address.host for address in self.addresses):
            self.links.tell(connection, space, notes.Listening(self._server.port, hosts))

    def _on_note(self, connection: Connection, space: bytes, note: notes.AnyNote) -> None:
        if isinstance(note, notes.Report):
            self._reports.hear(connection, space, note)
        elif isinstance(note, notes.Listening | notes.Addresses) and not connection.relay:
            self._address_book.hear(connection, space, note)
            self._aimed_at = None
        elif isinstance(note, notes.Present) and connection.relay:
            connection.present[space] = frozenset(note.devices).intersection(
                self.ledger.roster(space).members
            )
        elif isinstance(note, notes.SlotOpened | notes.SlotData | notes.CloseSlot):
            self.invitations.hear(connection, note)

    async def _watch(self) -> None:
        audited = time.monotonic()
        while True:
            offset = time.time() - time.monotonic()
            await asyncio.sleep(_LOOK_SECONDS)
            # The monotonic clock stands still during sleep, and links rarely survive it.
            slept = abs(time.time() - time.monotonic() - offset) > _CLOCK_JUMP_SECONDS
            if slept or self.lan.has_moved():
                await self._start_over(slept)
                self.warn_of_denial()
            elif time.monotonic() - audited > self._audit_seconds():
                audited = time.monotonic()
                self.links.refresh()
            self.links.offer_again()
            self._reload_settings()
            # These can change without an event.
            if (self._aimed_at, self._held) != (self._aim_inputs(), inbox.count_local(self.db)):
                self._catch_up()

    def _audit_seconds(self) -> float:
        """Events that were declined, as by a full disk, are offered again at the next audit."""
        declined = any(stream.trouble for connection in self.links for stream in connection.streams)
        return _RETRY_SECONDS if declined else _AUDIT_SECONDS

    async def _start_over(self, slept: bool) -> None:
        log.info("the machine has woken" if slept else "this machine's addresses have changed")
        before = set(self.lan.local)
        await self.lan.look_around()
        lost = before.difference(self.lan.local)
        for connection in self.links:
            if slept or connection.socket.local_host in lost:
                connection.link.end("the network has changed")
            elif not connection.relay:
                self._say_where(connection, connection.streams[0].space)
        self.links.refresh()
        self.stores.hurry()
        self.tidy()
        self.dialer.hurry()
