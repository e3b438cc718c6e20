"""The joiner's side: pair by a code, or come in on an offline code, a paper key or a token.

The space's whole log is fetched before anything here changes. If that fails, the device is as it was.
"""

import asyncio
import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from syncd.daemon.network.service import Network
from syncd.daemon.network.visiting import dial_any, visit
from syncd.errors import SyncdError
from syncd.net.addresses import Address
from syncd.net.wire import PAIR_PATH, SYNC_PATH, LinkError, Socket, patience, shake
from syncd.operations import Progress
from syncd.spaces.invitations.service import OfflineInvitations
from syncd.spaces.peers import store as peers
from syncd.storage.interface import StoreError
from syncd.storage.locations import Location
from syncd_protocol import limits
from syncd_protocol.bodies import Holder
from syncd_protocol.crypto import DeviceKeys
from syncd_protocol.errors import MalformedError, ProtocolError
from syncd_protocol.pairing.code import Code
from syncd_protocol.pairing.exchange import GRANTED, Pairing, Terms, encode_card
from syncd_protocol.pairing.offline import OfflineCode
from syncd_protocol.phrase import Phrase

if TYPE_CHECKING:
    from syncd.net.discovery import Sighting

_SEARCH_SECONDS = 8.0
_RETRY_SECONDS = 0.2
_USE_VIA = "Add --via with one of the addresses that `syncd invite` printed."

log = logging.getLogger(__name__)


class Joiner:
    def __init__(self, network: Network, via: Address | Location | None, progress: Progress) -> None:
        self._network, self._db, self._ledger = network, network.db, network.ledger
        self._via, self._progress = via, progress

    async def by_code(self, code: Code, *, this_device_only: bool) -> bytes:
        """Pairs with an inviter that is online, and returns the space joined."""
        ledger = self._ledger
        if code.slot in (own := self._network.invitations.open) and own[code.slot].code == code:
            raise SyncdError("That code was made on this very device. Use it on the other one.")
        if isinstance(self._via, Location):
            raise SyncdError(
                "That code needs the inviter online. To join through storage, run `syncd invite --offline`."
            )
        addresses = (
            [self._via]
            if self._via
            else await self._find(
                lambda sighting: sighting.slot == code.slot, "an open invitation with that code"
            )
        )
        address, socket = await dial_any(self._network, addresses, PAIR_PATH.format(slot=code.slot))
        try:
            async with patience(2 * limits.HANDSHAKE_SECONDS):
                terms = await self._pair(socket, code, this_device_only)
        except (LinkError, ProtocolError) as error:
            raise SyncdError(
                f"Pairing through {address} failed: {error}. Run `syncd invite` there for a new code."
            ) from None
        finally:
            await socket.close()
        if terms.relayed and not address.relay:
            address = Address(f"http://{address}")
        await self.fetch([address], terms.space, ledger.keys, patient=True)
        self._remember(address, terms.space, terms.inviter)
        if code.team:
            self._network.teams.joined(terms.space, this_device_only)
            # The inviter may want this device's name at once, and a standing link can be slow to come.
            with suppress(SyncdError):
                await self.fetch([address], terms.space, ledger.keys, patient=False)
        else:
            self._adopt(terms.space)
        return terms.space

    async def by_phrase(self, phrase: Phrase) -> bytes:
        """Comes in on a paper key or a token, and returns the space joined."""
        ledger, space = self._ledger, phrase.space
        what = "paper key" if phrase.holder is Holder.PAPER else "token"
        if space == ledger.personal and ledger.may_write(space):
            # An earlier run may have been interrupted before it got to the teams.
            if phrase.holder is Holder.PAPER and await self._missing_teams(phrase.keys):
                with suppress(SyncdError):
                    await self._recover_teams(await self._sources(space, what), phrase.keys)
            return space
        address, peer = await self.fetch(await self._sources(space, what), space, phrase.keys, patient=False)
        ledger.admit_self(space, phrase.keys)
        self._remember(address, space, peer)
        self._adopt(space)
        if phrase.holder is Holder.PAPER:
            await self._recover_teams([address], phrase.keys)
        return space

    async def by_offline_code(
        self, code: OfflineCode, invitations: OfflineInvitations, *, this_device_only: bool
    ) -> bytes:
        """Redeems an offline code from a relay or storage, and returns the space joined."""
        ledger, space = self._ledger, code.space
        if space in ledger.spaces() and ledger.may_write(space):
            raise SyncdError("This device has joined there already. Use the code on the one that has not.")
        places = await self._sources(space, "code")
        address, peer = await self.fetch(
            places, space, code.access_keys, patient=False, check=lambda: invitations.check(code)
        )
        sponsor = invitations.redeem(code, this_device_only=this_device_only)
        self._remember(address, space, peer)
        if code.team:
            self._network.teams.joined(space, this_device_only)
        else:
            self._adopt(space)
            await self._recover_teams([address], sponsor)
        return space

    async def _missing_teams(self, paper: DeviceKeys) -> list[bytes]:
        """A paper key follows its person into teams. Returns those that this device is not in."""
        await self._network.settled()
        return sorted(s for s in self._network.teams.listing(paper.device) if not self._ledger.may_write(s))

    async def _recover_teams(self, places: Sequence[Address | Location], paper: DeviceKeys) -> None:
        """A team that cannot be had now stops nothing."""
        ledger = self._ledger
        for space in await self._missing_teams(paper):
            try:
                if not ledger.may_write(space):
                    address, peer = await self.fetch(places, space, paper, patient=False)
                    with self._db.transaction():
                        ledger.admit_self(space, paper)
                        self._network.teams.joined(space, False)
                        if all(known != address.text for _, known in peers.addresses(self._db)):
                            self._remember(address, space, peer)
            except SyncdError as error:
                log.warning("a team was not recovered: %s", error)

    async def _sources(self, space: bytes, what: str) -> Sequence[Address | Location]:
        if self._via:
            return [self._via]
        return await self._find(lambda sighting: sighting.shows(space), f"a device that knows that {what}")

    async def _find(self, matches: Callable[["Sighting"], bool], what: str) -> list[Address]:
        lan = self._network.lan
        if not lan.is_on:
            raise SyncdError(f"This device does not look on the local network (--no-lan). {_USE_VIA}")
        self._progress("Looking on the local network", 0, 0)
        if not await self._network.until(lambda: any(map(matches, lan.sightings)), _SEARCH_SECONDS):
            raise SyncdError(f"Could not find {what} on the local network. {_USE_VIA}")
        return [address for found in filter(matches, lan.sightings) for address in found.addresses]

    async def _pair(self, socket: Socket, code: Code, this_device_only: bool) -> Terms:
        keys = self._ledger.keys
        pairing = Pairing(code, os.urandom, joiner=True)
        await socket.send(pairing.opening)
        wire = await shake(socket, pairing.finish(await socket.receive(), keys))
        terms = Terms.decode(await wire.receive())
        if code.team == bool(terms.person):
            raise MalformedError("the invitation is not of the kind that the code names")
        person = terms.person or self._network.teams.person_for_joining(this_device_only)
        await wire.send(encode_card(keys.card(person)))
        if await wire.receive() != GRANTED:
            raise MalformedError("the inviter did not admit this device")
        return terms

    async def fetch(
        self,
        places: Sequence[Address | Location],
        space: bytes,
        keys: DeviceKeys,
        *,
        patient: bool,
        check: Callable[[], object] = lambda: None,
    ) -> tuple[Address | Location, bytes]:
        """Fetches a space's log as `keys`, and returns whom it came from.

        `patient` allows for a grant that is still on its way to a relay. `check` may refuse what has come.
        """
        ledger = self._ledger
        deadline = None
        addresses = [place for place in places if isinstance(place, Address)]
        try:
            if isinstance(places[0], Location):
                await self._read_store(places[0], space, keys)
                check()
                return places[0], b""
            while True:
                address, socket = await dial_any(self._network, addresses, SYNC_PATH)
                peer, failure = await visit(self._network, socket, address, {space: ""}, keys, self._progress)
                check()
                if not failure and ledger.roster(space).member(keys.device):
                    return address, peer
                deadline = deadline or time.monotonic() + limits.HANDSHAKE_SECONDS * patient
                if time.monotonic() >= deadline:
                    failure = failure or "it does not know of this device's admission"
                    if keys.device != ledger.device:  # The other end takes whoever connects for a device.
                        failure = failure.replace("this device's membership", "that code or token")
                    raise SyncdError(
                        f"Cannot fetch the memory from {address}: {failure}. Nothing was changed."
                    )
                await asyncio.sleep(_RETRY_SECONDS)
        except BaseException:
            if space not in ledger.spaces():
                self._network.replica.forget_space(space)
            raise

    async def _read_store(self, location: Location, space: bytes, keys: DeviceKeys) -> None:
        self._progress(f"Reading {location}", 0, 0)
        try:
            await self._network.stores.fetch(location, space)
        except StoreError as error:
            raise SyncdError(
                f"Cannot fetch the memory from {location}: {error} Nothing was changed."
            ) from None
        # Whether it has been revoked or has expired is for the caller to say.
        if keys.device not in self._ledger.roster(space).members:
            raise SyncdError(
                f"{location} does not hold the memory that this code is for, or not all of it. "
                "Check the location, run `syncd sync` on the other device, and let the files finish copying. "
                "Nothing was changed."
            )

    def _remember(self, address: Address | Location, space: bytes, device: bytes) -> None:
        with self._db.transaction():
            owner = device if isinstance(address, Address) and not address.relay else space
            peers.remember(self._db, owner, address.text, kept=self._via is not None)

    def _adopt(self, space: bytes) -> None:
        old = self._ledger.personal
        if old != space:
            self._progress("Merging this device's memory with the rest", 0, 0)
            with self._db.transaction():
                self._ledger.adopt(space, personal=True)
                self._network.carry_over(old, self._progress)
            self._network.tidy()  # The old space leaves every link and store now, since its log is going.
