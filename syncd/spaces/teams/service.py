"""Teams: spaces beside the personal one, each with its own members and keys.

- A person's devices follow them into a team. One that is in grants the others, and lists them in the personal
  record ("team", space); a device that finds itself listed there fetches the team's log.
- A device that is removed from the personal space is removed from those teams too.
- Guests never follow. A team kept to this device leaves no trace in the personal space.
- A team learns its members' device keys and names, and nothing else of their personal spaces.
"""

from collections.abc import Iterable

from syncd.actor import SYSTEM
from syncd.db import notices
from syncd.db.database import Database
from syncd.errors import NotAllowedError, SyncdError, UsageError
from syncd.log.ledger.service import Ledger
from syncd.log.records import Records
from syncd.log.replica import Replica
from syncd.scheduler import Worker
from syncd.spaces.devices.reads import folded
from syncd.spaces.invitations import reads as invitations
from syncd.spaces.naming import checked_name, introduce, write_name
from syncd.spaces.teams import cards
from syncd.spaces.teams import reads as teams
from syncd.world import World
from syncd_protocol import bodies, codec, crypto, merge
from syncd_protocol.bodies import Grant, Holder, Role
from syncd_protocol.payload import Note
from syncd_protocol.roster import Member

_NOTICES = "teams:"


class Teams(Worker):
    name = "teams"

    def __init__(
        self, db: Database, ledger: Ledger, records: Records, replica: Replica, world: World
    ) -> None:
        self._db, self._ledger, self._records, self._replica = db, ledger, records, replica
        self._world = world
        self._generation: int | None = None
        self._stamp = 0

    def rescan(self) -> None:
        """Has the next step look at every team again."""
        self._generation = None

    def step(self) -> bool:
        """Brings the teams up to date, if their membership or records have changed."""
        stale = self._generation != self._ledger.generation or any(
            self._records.changed_since(self._stamp, 1, (kind,)) for kind in ("team", "space")
        )
        if not stale:
            return False
        before = self._ledger.generation
        with self._db.transaction():
            self.tend()
            self._replica.fold()
        self._generation, self._stamp = self._ledger.generation, self._records.last_stamp()
        return self._generation != before

    def find(self, team: str) -> bytes:
        """Returns the space of the team with this name or id."""
        return teams.find(self._db, team)

    def create(self, name: str, *, this_device_only: bool = False) -> bytes:
        """Founds a team with this person as its admin, and returns its space."""
        name = checked_name(name)
        if folded(name) in map(folded, teams.joined(self._db).values()):
            raise SyncdError(f"This device is already in a team called {name!r}. Choose another name.")
        if self._ledger.require_member(self._ledger.personal).role is not Role.ADMIN:
            raise NotAllowedError("This device is a guest, so it cannot create a team. Use one of your own.")
        with self._db.transaction():
            space = self._ledger.found(personal=False, person=self.person_for_joining(this_device_only))
            self._replica.fold()
            write_name(self._records, space, ("space",), name)
            self.joined(space, this_device_only)
        return space

    def person_for_joining(self, this_device_only: bool) -> bytes:
        """Returns the person id to join a team under.

        A team kept to this device knows it under a person id that no other device has.
        """
        ledger = self._ledger
        if this_device_only:
            return crypto.derive(ledger.keys.seed, "person")[: crypto.PERSON_BYTES]
        return ledger.person

    def joined(self, space: bytes, this_device_only: bool) -> None:
        """Takes on a team whose log, with this device's grant, has arrived."""
        with self._db.transaction():
            self._ledger.adopt(space, personal=False)
            self._db.put(teams.local_key(space), this_device_only)
            self._replica.fold()
            self.tend()
            self._replica.fold()

    def remove(self, space: bytes, device: bytes) -> list[bytes]:
        """Removes the person whose device this is; or only the device, if it is ours or an invitation."""
        ledger = self._ledger
        me, target = ledger.require_member(space), ledger.roster(space).members[device]
        if device == ledger.device:
            raise UsageError("That is this device. Use `syncd team leave` instead.")
        if not me.answers_for(target):
            raise NotAllowedError("Only an admin of the team can remove someone else.")
        gone = [target] if target.person == me.person else self._devices_of(space, target.person)
        invitation = invitations.everything(self._db, space).get(device)
        devices = invitation.remaining_keys if invitation else [member.device for member in gone]
        with self._db.transaction():
            ledger.remove(space, devices)
            self._replica.fold()
        return devices

    def promote(self, space: bytes, device: bytes, role: Role) -> list[bytes]:
        """Raises the role of all a person's devices. What they signed before keeps the old one."""
        ledger = self._ledger
        if ledger.require_member(space).role is not Role.ADMIN:
            raise NotAllowedError("Only an admin of the team can change a role.")
        target = ledger.roster(space).members[device]
        if target.role > role:
            raise UsageError(
                "A role can only be raised. To lower one, remove the person and invite them again."
            )
        codes = invitations.keys(self._db, space)
        if device in codes:
            raise UsageError("An invitation keeps its role. Revoke it, and make another with --role.")
        members = [member for member in self._devices_of(space, target.person) if member.device not in codes]
        with self._db.transaction():
            for member in members:
                if member.role < role:
                    ledger.grant(space, self._card(space, member), role, member.holder)
            self._replica.fold()
        return [member.device for member in members]

    def leave(self, space: bytes) -> None:
        """Takes all this person's devices out. Of a team that we are already out of, deletes our copy."""
        ledger = self._ledger
        with self._db.transaction():
            if not ledger.may_write(space):
                self._list_followers(space, unlisted=[ledger.device])
                self._replica.forget_space(space)
                return
            me = ledger.require_member(space)
            ours = {m.device for m in self._current(space) if self._is_ours(m, me) and me.answers_for(m)}
            if not self._survives(space, ours):
                raise SyncdError(
                    "You are this team's last admin, and a team without one stops for everyone. "
                    "First run `syncd team promote TEAM NAME --role admin`."
                )
            ledger.remove(space, ours)
            self._list_followers(space, unlisted=ours)
            self._replica.fold()

    def leave_to_siblings(self) -> None:
        """Takes this device out of each team in which another of this person's devices carries on."""
        ledger = self._ledger
        siblings = {m.device for m in self._siblings() if m.holder is Holder.DEVICE}
        for space in self._followed():
            if any(m.device in siblings for m in self._current(space)) and self._survives(
                space, {ledger.device}
            ):
                ledger.remove(space, [ledger.device])

    def tend(self) -> None:
        """Brings the teams in line with the personal space. Writes nothing if they are."""
        ledger = self._ledger
        if ledger.may_write(ledger.personal):
            self._expect_listed()
            if ledger.require_member(ledger.personal).role is Role.ADMIN:
                cards.answer(self._records, ledger)
            for space in self._followed():
                self._mirror_devices(space)
        elif ledger.is_out(ledger.personal):
            self.leave_to_siblings()
        for space in filter(ledger.may_write, ledger.spaces()[1:]):
            self._db.put(teams.name_key(space), teams.name(self._db, space))
            introduce(self._db, self._ledger, self._records, space)
        notices.replace(self._db, _NOTICES, self._out_notices())

    def listing(self, device: bytes) -> set[bytes]:
        """Returns the teams into which one of this person's devices or paper keys has followed them."""
        return {
            space
            for record in self._records.under(self._ledger.personal, ("team",))
            if record.content.fields.get(device.hex()) and (space := _space_id(record.name))
        }

    def _expect_listed(self) -> None:
        ledger = self._ledger
        listed = self.listing(ledger.device)
        for space in sorted(listed.difference(ledger.spaces())):
            ledger.expect(space)
            self._replica.fold()  # Its log may be here already, and must be read before anything is written.
        for space in ledger.spaces()[1:]:
            if space not in listed and not ledger.membership(space).heads:
                ledger.drop(space)

    def _mirror_devices(self, space: bytes) -> None:
        ledger = self._ledger
        me, personal = ledger.require_member(space), ledger.roster(ledger.personal)
        if personal.members[ledger.device].role is not Role.ADMIN:
            return
        lost = [
            m for m in self._current(space) if m.device in personal.members and not personal.member(m.device)
        ]
        ledger.remove(space, [m.device for m in lost if me.answers_for(m)])
        for sibling, card in self._sibling_cards(space, me):
            grant = Grant(card, me.role, sibling.holder)
            if me.may_grant(grant) and self._is_owed(space, me, sibling.device):
                ledger.grant(space, grant.card, grant.role, grant.holder)
        self._list_followers(space, [m.device for m in self._current(space) if personal.member(m.device)])

    def _sibling_cards(self, space: bytes, me: Member) -> list[tuple[Member, crypto.Card]]:
        ledger = self._ledger
        if any(each.sponsor.person == me.person for each in invitations.everything(self._db, space).values()):
            signed = cards.ask(self._records, ledger, space, me.person)
            return [(each, signed[each.device]) for each in self._siblings() if each.device in signed]
        return [(each, self._card(ledger.personal, each)) for each in self._siblings()]

    def _is_owed(self, space: bytes, me: Member, device: bytes) -> bool:
        """A device that the team removed stays out, unless we were invited again since."""
        membership = self._ledger.membership(space)
        removals = (removal.id for removal in membership.removals_of(device))
        return membership.roster.member(device) is None and membership.knows((me.grant,), removals)

    def _list_followers(
        self, space: bytes, listed: Iterable[bytes] = (), unlisted: Iterable[bytes] = ()
    ) -> None:
        """One field a device, so that two devices which list at once never disagree."""
        ledger = self._ledger
        name = ("team", space.hex())
        record = self._records.get(ledger.personal, name)
        before = set(record.content.fields) if record else set()
        after = before.union(map(bytes.hex, listed)).difference(map(bytes.hex, unlisted))
        if after != before and ledger.may_write(ledger.personal) and not (record and record.pending):
            content = merge.Content(fields=dict.fromkeys(sorted(after), True))
            self._records.write(ledger.personal, name, content, SYSTEM, note=Note(action="team"))

    def _out_notices(self) -> list[notices.Notice]:
        db, ledger = self._db, self._ledger
        found = []
        for space in filter(ledger.is_out, ledger.spaces()[1:]):
            members = ledger.roster(space).members
            me = members[ledger.device]
            remover = members[ledger.membership(space).event(me.removal).author] if me.removal else None
            if remover is None or not self._is_ours(remover, me):
                team = teams.name(db, space)
                cause = (
                    f"This device was removed from the team {team}" if me.out else f"{team} has no admin left"
                )
                message = f"{cause}, so its agents are no longer briefed from it."
                fix = f"Run `syncd team leave {space.hex()[:8]}` to delete this device's copy."
                found.append(notices.Notice(_NOTICES + space.hex(), message, fix))
        return found

    def _followed(self) -> list[bytes]:
        db, ledger = self._db, self._ledger
        return [s for s in ledger.spaces()[1:] if ledger.may_write(s) and not teams.is_local(db, s)]

    def _siblings(self) -> list[Member]:
        ledger = self._ledger
        members = self._current(ledger.personal)
        return [m for m in members if m.role is Role.ADMIN and m.device != ledger.device]

    def _is_ours(self, member: Member, me: Member) -> bool:
        ledger = self._ledger
        return member.person == me.person or ledger.roster(ledger.personal).member(member.device) is not None

    def _survives(self, space: bytes, leaving: set[bytes]) -> bool:
        """Whether those who stay, if any do, still have an admin."""
        leaving = leaving | invitations.keys(self._db, space)
        staying = [member for member in self._current(space) if member.device not in leaving]
        return not staying or any(member.role is Role.ADMIN for member in staying)

    def _current(self, space: bytes) -> list[Member]:
        return self._ledger.roster(space).current(self._world.now_ms())

    def _devices_of(self, space: bytes, person: bytes) -> list[Member]:
        """Expired ones too: a clock must not decide who escapes a removal."""
        members = self._ledger.roster(space).members.values()
        return sorted((m for m in members if m.person == person and not m.out), key=lambda m: m.device)

    def _card(self, space: bytes, member: Member) -> crypto.Card:
        return bodies.read_grant(self._ledger.membership(space).event(member.grant)).card


def _space_id(name: tuple[str, ...]) -> bytes | None:
    try:
        (space,) = map(bytes.fromhex, name[1:])
    except ValueError:
        return None
    return space if len(space) == codec.ID_BYTES else None
