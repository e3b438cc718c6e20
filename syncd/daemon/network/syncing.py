"""Waiting until this device is in sync with everyone that it can reach, and saying so only if it is."""

import time
from collections.abc import Callable, Iterable

from syncd.daemon.network.connection import Connection
from syncd.daemon.network.service import CONNECT_SECONDS, Network
from syncd.errors import SyncdError
from syncd.log import names
from syncd.operations import Progress
from syncd.spaces.peers import store as peers

STALL_SECONDS = 60.0
_GRACE_SECONDS = 1.0
_PROGRESS_SECONDS = 0.1
_STORE_ROUNDS = 5
"""What a store brings may call for writing to it again, but saves that never stop must not hold `sync`."""
_REPORT_ROUNDS = 5
"""Nor must the reports of those saves."""


async def wait_until_synced(network: Network, progress: Progress) -> None:
    """Dials now, and returns when every link is quiet and what arrived is on disk."""
    await network.settled()
    network.tidy()
    network.links.refresh()
    network.dialer.hurry()
    network.stores.hurry()
    rounds_left, reports_left = _STORE_ROUNDS, _REPORT_ROUNDS
    dialled = set(network.dialer.targets)
    await _dials(network)
    known = network.routes.audience()

    def awaited() -> list[Connection]:
        """A link that is still opening counts if the one that it replaces has just been closed."""
        links = network.links
        opening = (each for each in links.all.values() if each.peer in known and not links.reach(each.peer))
        return [*links, *opening]

    while True:
        await wait_for_quiet(network, awaited, progress)
        while not await network.until(lambda: not network.stores.is_busy, _PROGRESS_SECONDS):
            progress("Syncing with storage", 0, 0)
        await network.settled()
        if reports_left:
            reports_left -= 1
            network.report_now()
        network.tidy()
        # What arrived may name a relay that this device had not heard of.
        if learnt := {address for address in network.dialer.targets if address.relay} - dialled:
            dialled |= learnt
            await _dials(network)
        elif rounds_left and network.stores.is_owed:
            rounds_left -= 1
            network.stores.hurry()
        elif not network.stores.is_busy and all(connection.session.quiet for connection in awaited()):
            return


async def wait_for_quiet(
    network: Network, connections: Callable[[], list[Connection]], progress: Progress
) -> None:
    """Gives up only if nothing moves for `STALL_SECONDS`."""
    before, heard, since = _received(connections()), -1, time.monotonic()
    most_going = 0

    def is_quiet() -> bool:
        return all(each.session.quiet for each in connections())

    while not await network.until(is_quiet, _PROGRESS_SECONDS):
        coming, going = _outstanding(network, connections())
        most_going = max(most_going, going)
        if coming or not going:
            done = max(_received(connections()) - before, 0)
            progress("Receiving events", done, done + coming)
        else:
            progress("Sending events", most_going - going, most_going)
        if heard != (heard := sum(each.link.wire.received for each in connections())):
            since = time.monotonic()
        elif time.monotonic() - since > STALL_SECONDS:
            raise SyncdError(f"Syncing has stalled. {unfinished(network, connections())}")


def unfinished(network: Network, connections: Iterable[Connection]) -> str:
    """Says who is not yet in sync, and what to do."""
    waiting = sorted({label(network, each) for each in connections if not each.session.quiet})
    waiting += [location.text for location, poller in network.stores.pollers.items() if poller.is_busy]
    if not waiting:
        return "Run `syncd status` to see which peers can be reached."
    return f"This device is not yet in sync with {', '.join(waiting)}. Run `syncd sync` again."


def label(network: Network, connection: Connection) -> str:
    """Names the other end of a connection for a message."""
    if connection.relay:
        return f"the relay {connection.address}"
    return names.devices(network.db).get(connection.peer, connection.peer.hex()[:8])


def require_committed(network: Network) -> None:
    """Fails if a peer that answers will not become level, or if what we wrote is still only here."""
    for connection in network.links:
        if connection.trouble:
            raise SyncdError(f"Cannot sync with {label(network, connection)}: {connection.trouble}.")
    shared = network.routes.audience()
    for space in network.ledger.spaces():
        others = [device for device, spaces in shared.items() if space in spaces]
        if network.ledger.may_write(space) or others:
            others += [
                relay.text.encode() for relay, served in network.links.relays.items() if space in served
            ]
            others += [location.text.encode() for location in network.stores.serving(space)]
        if others and not network.routes.is_committed(space, others):
            raise SyncdError(
                f"No peer or relay has this device's latest changes.{_dial_errors(network)} "
                "They are kept here, and go when one can be reached."
            )


def _dial_errors(network: Network) -> str:
    failed = [(address, target.error) for address, target in network.dialer.targets.items() if target.error]
    stores = (f" {place}: {each.failure}" for place, each in network.stores.pollers.items() if each.failure)
    return "".join(stores) + "".join(
        f" {address}: {error}." for address, error in sorted(failed, key=lambda f: not f[0].relay)[:4]
    )


async def _dials(network: Network) -> None:
    """Every relay gets a whole attempt. Once anyone has answered, other devices get only a moment more."""
    dialer = network.dialer

    def dialling(*, relay: bool) -> bool:
        targets = (target for address, target in dialer.targets.items() if address.relay == relay)
        return any(target.on_first_try and not dialer.is_covered(target) for target in targets)

    def logging_in() -> bool:
        """A login over ssh takes longer than a moment."""
        targets = (target for address, target in dialer.targets.items() if address.ssh)
        return any(target.on_first_try and not dialer.is_covered(target) for target in targets)

    def looking() -> bool:
        """Without a daemon, nobody has been listening to the local network until now."""
        absent = not all(map(network.links.reach, network.routes.audience()))
        return absent and network.lan.is_on and not network.listen

    await network.until(
        lambda: not dialling(relay=True) and (any(network.links) or not dialling(relay=False))
    )
    await network.until(lambda: not dialling(relay=False) and not looking(), _GRACE_SECONDS)
    await network.until(lambda: not logging_in(), CONNECT_SECONDS)


def _outstanding(network: Network, connections: Iterable[Connection]) -> tuple[int, int]:
    """How many events are still to come, and to go."""
    coming = going = 0
    for stream in (stream for connection in connections for stream in connection.streams):
        ours, theirs = peers.own_seqs(network.db, stream.space), stream.their_seqs
        gaps = [theirs.get(author, 0) - ours.get(author, 0) for author in {*ours, *theirs}]
        coming = max(coming, sum(gap for gap in gaps if gap > 0))
        going = max(going, -sum(gap for gap in gaps if gap < 0))
    return coming, going


def _received(connections: Iterable[Connection]) -> int:
    return sum(stream.receiver.received for connection in connections for stream in connection.streams)
