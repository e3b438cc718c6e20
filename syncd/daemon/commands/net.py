"""Operations that need the network: inviting, joining, syncing, and choosing peers and relays.

Each imports the network's modules as it runs, since they are slow to load and a client needs none.
"""

from __future__ import annotations

import asyncio
import contextlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from syncd import times
from syncd.errors import NotAllowedError, NotFoundError, SyncdError, UsageError
from syncd.log import names
from syncd.net.addresses import Address, parse_address, parse_relay
from syncd.operations import Call, Json, Operation
from syncd.spaces.peers import reads as queries
from syncd.spaces.peers import store as peers
from syncd.storage.locations import is_location, parse_location, parse_place
from syncd_protocol import limits
from syncd_protocol.bodies import Role

if TYPE_CHECKING:
    from syncd.daemon.node import Node

_ANSWER_SECONDS = 4 * limits.HANDSHAKE_SECONDS
_RELAY_SECONDS = 3.0
_GIT_SECONDS = 5.0


@dataclass(frozen=True)
class Invite(Operation[Json], name="net.invite", person="invite a device"):
    """Makes a one-use code that lets a device join this person's space, or a team."""

    team: str | None = None
    role: Literal["admin", "member", "reader"] | None = None

    async def run(self, call: Call, node: Node) -> Json:
        """Opens an invitation here and at each relay, and reports its code."""
        space, granted = _terms(node, self.team, self.role)
        if not node.listening:
            raise SyncdError("An invitation needs the daemon, which is not running. Run `syncd up` first.")
        network = node.network
        await network.until(
            lambda: not any(_dialling(node, relay) for relay in network.links.relays), _RELAY_SECONDS
        )
        invitation, answers = await network.invitations.create(space, granted, call.actor)
        relays = {
            str(relay): answers.get(str(relay), "it is not connected") for relay in _relays(node, space)
        }
        return _where(node, [url for url, refusal in relays.items() if not refusal]) | {
            "code": str(invitation.code),
            "team": self.team,
            "role": granted.name.lower(),
            "expires": times.iso(invitation.expires_ms),
            "unusable": {url: refusal for url, refusal in relays.items() if refusal},
        }


@dataclass(frozen=True)
class InviteOffline(Operation[Json], name="net.invite_offline", person="invite a device"):
    """Makes a one-use code that works while this device is off, and hands its grants to relays and stores."""

    team: str | None
    role: Literal["admin", "member", "reader"] | None
    expires_ms: int

    async def run(self, call: Call, node: Node) -> Json:
        """Makes an offline code, sends what a joiner needs to every place, and returns the code."""
        from syncd.daemon.network import syncing

        space, granted = _terms(node, self.team, self.role)
        code, sponsor = node.engine.invitations.create(space, granted, self.expires_ms)
        with contextlib.suppress(
            SyncdError
        ):  # The code is shown only once, and `waiting` says what is amiss.
            await syncing.wait_until_synced(node.network, call.progress)
        places = _places(node, space)
        return {
            "code": code.spell(),
            "id": sponsor.hex(),
            "name": names.name(node.engine.db, space, sponsor),
            "team": self.team,
            "role": granted.name.lower(),
            "expires": times.iso(self.expires_ms),
            "addresses": places,
            "waiting": [
                each for each in places if not node.network.routes.is_committed(space, [each.encode()])
            ],
        }


@dataclass(frozen=True)
class MakeToken(Operation[Json], name="net.token", person="make a container token"):
    """Makes a token that lets containers join, until `expires_ms` (0: for ever).

    A token has no grants of its own to show, so relays and peers hear of it before it is handed out.
    """

    expires_ms: int

    async def run(self, call: Call, node: Node) -> Json:
        """Makes a container's token, sends it to every place, and returns it."""
        from syncd.daemon.network import syncing

        if self.expires_ms and not times.now_ms() < self.expires_ms <= times.LAST_MS:
            raise UsageError("--expires must be in the future.")
        text = node.engine.devices.create_token(self.expires_ms)
        await syncing.wait_until_synced(node.network, call.progress)
        return _where(node, _places(node, node.engine.ledger.personal)) | {
            "code": text,
            "expires": times.iso(self.expires_ms) if self.expires_ms else None,
        }


@dataclass(frozen=True)
class PreviewJoin(Operation[Json], name="net.preview", person="join other devices"):
    """Previews a join.

    What joining another personal space would bring along, and whom it would leave behind.
    """

    async def run(self, node: Node) -> Json:
        """Says what joining would bring along from this device, and whom it would leave."""
        engine = node.engine
        engine.scheduler.rescan()
        await node.settled()
        own = [peer["name"] for peer in queries.peers(engine.db, node.listening) if peer["own"]]
        return {"crossing": engine.carry.preview(), "peers": own, "space": engine.ledger.personal.hex()}


@dataclass(frozen=True)
class Join(Operation[Json], name="net.join", person="join other devices"):
    """Joins a space with a code, an offline code, a paper key or a token."""

    code: str
    via: str | None
    this_device_only: bool
    ssh_agent: str | None = None
    # For instruction files that differ: whose lines to keep, or `ask` to hold them for a person.
    keep: str | None = None

    async def run(self, call: Call, node: Node) -> Json:
        """Joins by whichever kind of code was given, syncs, and reports what arrived."""
        from syncd.daemon.network import syncing
        from syncd.daemon.network.joining import Joiner
        from syncd.mirrors import united
        from syncd.net.invitation import read_invitation
        from syncd_protocol.pairing.code import Code
        from syncd_protocol.pairing.offline import OfflineCode

        invitation = read_invitation(self.code)
        network, engine = node.network, node.engine
        _use_agent(node, call, self.ssh_agent)
        joiner = Joiner(network, parse_place(self.via, call.cwd) if self.via else None, call.progress)
        with united.joining(engine.db, self.keep) as differed:
            async with network.joining:
                if isinstance(invitation, Code):
                    space = await joiner.by_code(invitation, this_device_only=self.this_device_only)
                elif isinstance(invitation, OfflineCode):
                    space = await joiner.by_offline_code(
                        invitation, engine.invitations, this_device_only=self.this_device_only
                    )
                else:
                    space = await joiner.by_phrase(invitation)
                await node.joined()
            call.progress("Writing files", 0, 0)
            await syncing.wait_until_synced(network, call.progress)
        team = None if space == engine.ledger.personal else names.name(engine.db, space, space)
        return _summary(node) | {"space": space.hex(), "team": team, "differed": differed}


@dataclass(frozen=True)
class Sync(Operation[Json], name="net.sync"):
    """Waits until this device is in sync with every peer and relay that it can reach."""

    timeout: float | None
    ssh_agent: str | None = None

    async def run(self, call: Call, node: Node) -> Json:
        """Rescans the files, waits until all who can be reached are in sync, and reports on them."""
        from syncd.daemon.network import syncing

        if self.timeout is not None and not self.timeout >= 0:
            raise UsageError("The timeout is a number of seconds, and cannot be negative.")
        network = node.network
        _use_agent(node, call, self.ssh_agent)
        node.engine.scheduler.rescan()
        try:
            async with asyncio.timeout(self.timeout):
                await syncing.wait_until_synced(network, call.progress)
                if node.answers.are_awaited or node.engine.mirrors.waiting_for_git():
                    await _wait_for_git(node, call)
                    await syncing.wait_until_synced(network, call.progress)
        except TimeoutError:
            raise SyncdError(
                f"Timed out after {self.timeout:g} s. {syncing.unfinished(network, network.links)}"
            ) from None
        personal = node.engine.ledger.personal
        if node.engine.ledger.is_out(personal) and not node.network.routes.has_left(personal):
            raise SyncdError(
                "This device left, or was removed. Run `syncd reset` to carry on from what it has."
            )
        syncing.require_committed(network)
        node.obstacles.require_none()
        if held := node.engine.mirrors.held():
            changes = "A change here is" if held == 1 else f"{held:,} changes here are"
            raise SyncdError(f"{changes} held for your review, and not synced. Run `syncd review`.")
        if waiting := node.engine.mirrors.waiting_for_git():
            files = "A file is" if waiting == 1 else f"{waiting:,} files are"
            raise SyncdError(f"{files} not synced yet, since git is slow to say what it tracks. Try again.")
        return _summary(node)


@dataclass(frozen=True)
class AddPeer(Operation[Json], name="net.add_peer", person="add a peer's address"):
    """Adds an address to dial, and tries it."""

    address: str
    ssh_agent: str | None = None

    async def run(self, call: Call, node: Node) -> Json:
        """Saves the address, dials it once, and reports how that went."""
        where = parse_address(self.address)
        _use_agent(node, call, self.ssh_agent)
        if where.relay:
            raise UsageError(f"That is a relay's URL. Run `syncd relay add {where}`.")
        if where.text not in node.engine.config.current.peers:
            node.engine.config.update(peers=(*node.engine.config.current.peers, where.text))
        error = await _try(node, where)
        fix = error and node.network.dialer.targets[where].fix
        return {"address": where.text, "error": error or None, "fix": fix or None}


@dataclass(frozen=True)
class RemovePeer(Operation[Json], name="net.remove_peer", person="remove a peer's address"):
    """Stops dialling an address."""

    address: str

    async def run(self, node: Node) -> Json:
        """Forgets the address, and hangs up if it is an ssh one."""
        engine, text = node.engine, parse_address(self.address).text
        kept = tuple(each for each in engine.config.current.peers if each not in (text, self.address))
        if not peers.forget_address(engine.db, text) and kept == engine.config.current.peers:
            raise NotFoundError(f"{text} is not an address that this device dials.")
        engine.config.update(peers=kept)
        for connection in node.network.links:
            if connection.address == Address(text) and connection.address.ssh:
                connection.link.end("its address was removed")
        node.network.tidy()
        return {"address": text}


@dataclass(frozen=True)
class AddRelay(Operation[Json], name="net.add_relay", person="add a relay"):
    """Adds a relay or a store for this person's space, or a team.

    The relay is tried first, so that a mistyped address or token never reaches other devices.
    """

    url: str
    token: str | None
    team: str | None

    async def run(self, call: Call, node: Node) -> Json:
        """Checks the relay or storage location, and adds it to the space."""
        from syncd.daemon.commands import stores
        from syncd.daemon.network import syncing
        from syncd.daemon.network.visiting import dial_any, visit
        from syncd.net.wire import SYNC_PATH
        from syncd_protocol.merge import Content

        if is_location(self.url):
            location = parse_location(self.url, call.cwd)
            await stores.add(call, node, location, _space(node, self.team))
            return {"url": location.text, "team": self.team}
        network, relay, space = node.network, parse_relay(self.url), _space(node, self.team)
        known = network.links.relays.get(relay, {}).get(space, "")
        secret = (self.token or "").strip() or known
        _, socket = await dial_any(network, [relay], SYNC_PATH)
        _, failure = await visit(
            network, socket, relay, {space: secret}, node.engine.ledger.keys, call.progress
        )
        if failure:
            raise SyncdError(f"The relay {relay} was not added: {failure.rstrip('.')}.")
        node.engine.records.write(space, ("relay", relay.text), Content(fields={"token": secret}), call.actor)
        await syncing.wait_until_synced(network, call.progress)
        return {"url": relay.text, "team": self.team}


@dataclass(frozen=True)
class RemoveRelay(Operation[Json], name="net.remove_relay", person="remove a relay"):
    """Stops using a relay, on every device."""

    url: str
    team: str | None

    async def run(self, call: Call, node: Node) -> Json:
        """Takes the relay or storage location out of the space."""
        from syncd.daemon.commands import stores
        from syncd_protocol.merge import Content

        if is_location(self.url):
            location = parse_location(self.url, call.cwd)
            stores.remove(call, node, location, _space(node, self.team))
            return {"url": location.text, "team": self.team}
        engine, relay, space = node.engine, parse_relay(self.url), _space(node, self.team)
        name = ("relay", relay.text)
        with engine.db.transaction():
            record = engine.records.get(space, name)
            listed = record is not None and not record.content.deleted
            if not peers.forget_address(engine.db, relay.text) and not listed:
                raise NotFoundError(
                    f"{relay} is not a relay that is in use. `syncd status` lists those that are."
                )
            if listed:
                engine.records.write(space, name, Content(fields={"deleted": True}), call.actor)
        node.network.tidy()
        return {"url": relay.text, "team": self.team}


async def _wait_for_git(node: Node, call: Call) -> None:
    """Waits for as long as git keeps answering. A repository's notes are found only once it is identified."""
    call.progress("Waiting for git", 0, 0)
    while await node.answers.one_arrives(_GIT_SECONDS):
        await node.settled()


def _space(node: Node, team: str | None) -> bytes:
    return node.engine.teams.find(team) if team else node.engine.ledger.personal


def _terms(node: Node, team: str | None, role: str | None) -> tuple[bytes, Role]:
    """Returns the space and the role of an invitation, if this device may make it."""
    if role and not team:
        raise UsageError("--role needs --team. Each of your own devices is an admin.")
    ledger, space = node.engine.ledger, _space(node, team)
    me = ledger.roster(space).member(ledger.device)
    if me is None or not ledger.may_write(space):
        raise NotAllowedError("This device is no longer a member there, so it cannot invite anyone.")
    if me.role is not Role.ADMIN:
        who = f"an admin of {team}" if team else "one of your own devices, not a container,"
        raise NotAllowedError(f"Only {who} can invite.")
    return space, Role[(role or "member").upper()] if team else Role.ADMIN


def _use_agent(node: Node, call: Call, socket: str | None) -> None:
    from syncd.daemon.network import over_ssh

    if not call.actor.agent:
        over_ssh.remember_agent(node.engine.db, socket)


def _relays(node: Node, space: bytes) -> list[Address]:
    return sorted(relay for relay, spaces in node.network.links.relays.items() if space in spaces)


def _places(node: Node, space: bytes) -> list[str]:
    """Lists where a space can be fetched while this device is off."""
    return [*map(str, _relays(node, space)), *map(str, node.network.stores.serving(space))]


def _dialling(node: Node, address: Address) -> bool:
    target = node.network.dialer.targets.get(address)
    return target is not None and target.on_first_try


async def _try(node: Node, address: Address) -> str:
    network = node.network
    network.tidy()
    network.dialer.hurry(address)
    await network.until(lambda: not _dialling(node, address), _ANSWER_SECONDS)
    network.tidy()
    return network.dialer.targets[address].error


def _where(node: Node, relays: list[str]) -> Json:
    network = node.network
    lan = network.lan.is_on and node.listening
    return {"lan": lan, "addresses": [*map(str, network.addresses), *relays]}


def _summary(node: Node) -> Json:
    db = node.engine.db
    return {"peers": queries.peers(db, True), "relays": queries.relays(db, True)}
