"""The ledger: this device's door to its spaces' logs.

- Our own events pass the same checks as anyone's, except plain edits, which are right by construction.
- Every method joins the caller's transaction, and a rollback drops all that is cached.
- A device that is out of a space writes nothing there, and applies no new cut: its files stay as they are.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence

from syncd.db.database import Database
from syncd.errors import NotAllowedError, SyncdError
from syncd.log import names
from syncd.log.ledger import audit, cuts, signatures
from syncd.log.ledger import rosters as spaces
from syncd.log.ledger.author import Author
from syncd.log.ledger.entry import Changes, Entry, Receipt, Standing
from syncd.log.ledger.rosters import MemberRow, SpaceRow
from syncd.log.ledger.space import Space
from syncd.log.ledger.store import Log, Row
from syncd_protocol import bodies, crypto, log
from syncd_protocol.bodies import Grant, Holder, Role
from syncd_protocol.crypto import Card, DeviceKeys
from syncd_protocol.event import KEY_TYPES, MEMBERSHIP_TYPES, Parcel, Type
from syncd_protocol.membership import Membership
from syncd_protocol.roster import Member, Roster

__all__ = ["Changes", "Entry", "Ledger", "Receipt", "Standing"]

_CONTROL_TYPES = MEMBERSHIP_TYPES | KEY_TYPES


class Ledger:
    def __init__(
        self,
        db: Database,
        keys: DeviceKeys,
        now_ms: Callable[[], int],
        random: crypto.Random,
        seal: crypto.Seal = crypto.hpke_seal,
    ) -> None:
        self.keys = keys
        self.log = Log(db)
        self.on_store: list[Callable[[], object]] = []
        """Called inside the transaction, whenever events or late payloads are stored."""
        self.generation = 0
        """Goes up whenever members, keys, branches or the list of spaces may have changed."""
        self.scrub_owed = False
        self._db, self._now_ms, self._random, self._seal = db, now_ms, random, seal
        self._opened_ms = now_ms()
        self._spaces: dict[bytes, Space] = {}
        self._joined: list[SpaceRow] | None = None
        self._changes = Changes()
        self._received: list[Row] = []
        db.on_rollback(self._drop_caches)

    @property
    def device(self) -> bytes:
        """This device's id."""
        return self.keys.device

    @property
    def personal(self) -> bytes:
        """The personal space's id; empty until one is founded or adopted."""
        rows = self._rows()
        return rows[0].id if rows and rows[0].personal else b""

    @property
    def person(self) -> bytes:
        """The same on all the devices of a personal space."""
        return bodies.read_genesis(self.membership(self.personal).event(self.personal)).card.person

    def spaces(self) -> list[bytes]:
        """The personal space, then the teams; those that this device is out of too."""
        return [row.id for row in self._rows()]

    def is_out(self, space: bytes) -> bool:
        """Whether this device has been removed from the space, or has left it."""
        return self._space(space).is_out

    def may_write(self, space: bytes) -> bool:
        """Whether this device is a current member of the space."""
        return not self.is_out(space) and self.roster(space).is_current(self.device, self._now_ms())

    def membership(self, space: bytes) -> Membership:
        """Returns the space's grants and removals."""
        return self._space(space).membership

    def roster(self, space: bytes) -> Roster:
        """Returns who is in the space now."""
        return self._space(space).membership.roster

    def forked(self, space: bytes) -> list[bytes]:
        """The devices that have more than one branch in use."""
        return self._space(space).forked()

    def found(self, personal: bool, person: bytes | None = None) -> bytes:
        """Creates a space with this device as its administrator, and returns its id."""
        person = person or (self.person if self.personal else self._random(crypto.PERSON_BYTES))
        genesis = Author.genesis(self.keys, person, personal, self._now_ms(), self._random, self._seal)
        with self._db.transaction():
            self._admit_own(self._space(genesis.event.id), genesis)
            self.adopt(genesis.event.id, personal=personal)
        return genesis.event.id

    def adopt(self, space: bytes, *, personal: bool) -> None:
        """Makes a space whose log has arrived one of ours. A personal one replaces the old, which is
        no longer synced, and whose log stays until `drop`."""
        state = self._space(space)
        if self.device not in state.membership.roster.members:
            raise SyncdError("This device's grant has not arrived yet. Try again.")
        if bodies.read_genesis(state.membership.event(space)).personal != personal:
            wanted = "your own devices" if personal else "a team"
            raise SyncdError(f"That space is not one for {wanted}. Ask for a new invitation.")
        self._list(SpaceRow(space, personal, state.is_out))

    def expect(self, space: bytes) -> None:
        """Lists a team whose log has yet to be fetched, since another of our devices has granted this one."""
        self._list(SpaceRow(space, False, False))

    def _list(self, row: SpaceRow) -> None:
        with self._db.transaction():
            spaces.put(self._db, row)
        self._joined = None
        self._changes.rosters.add(row.id)
        self.generation += 1

    def drop(self, space: bytes) -> None:
        """Deletes a space's log from this device."""
        with self._db.transaction():
            self.log.drop(space)
            spaces.drop(self._db, space)
            self._db.after_commit(self.scrub)
        self._spaces.pop(space, None)
        self._joined = None
        self._received = [row for row in self._received if row.event.space != space]
        self._changes.redo = {pair for pair in self._changes.redo if pair[0] != space}
        self._changes.rosters.discard(space)
        self.generation += 1

    def record_id(self, space: bytes, name: bytes) -> bytes:
        """Returns the id that hides a record's name. Raises if the space's keys have not arrived."""
        record = self._space(space).keyring.record_id(name)
        if record is None:
            raise SyncdError(
                "The keys to this memory have not arrived yet. Run `syncd sync`, then try again."
            )
        return record

    def has_keys(self, space: bytes) -> bool:
        """Whether records can be named. Until then every entry of the space is pending."""
        return self._space(space).keyring.key(space) is not None

    def append(self, space: bytes, record: bytes, parents: Iterable[bytes], plaintext: bytes) -> Entry:
        """Encrypts, signs and stores one change to a record."""
        return self.append_all(space, [(record, parents, plaintext)])[0]

    def append_all(self, space: bytes, edits: Sequence[tuple[bytes, Iterable[bytes], bytes]]) -> list[Entry]:
        """Each edit is a record, parents that are already stored, and a plaintext."""
        rows: list[Row] = []
        with self._db.transaction():
            author = self._author(space)
            for edit in edits:
                event, payload = author.encrypted(Type.EDIT, *edit, after=rows[-1].event if rows else None)
                if not all(self.log.record_of(parent) == (space, event.record) for parent in event.parents):
                    raise SyncdError(
                        "That change builds on a version from another record, so it was not saved."
                    )
                rows.append(Row(event, payload, 0, False))
            branches = self.log.branches
            self.log.insert(rows, own=True)
            self.generation += self.log.branches != branches
            self._announce()
        who = (author.member.device, author.member.person, author.member.role)
        return [
            Entry(
                event.id,
                space,
                record,
                event.type,
                *who,
                event.time_ms,
                event.parents,
                plaintext,
                Standing.LIVE,
            )
            for (event, *_), (record, _, plaintext) in zip(rows, edits, strict=True)
        ]

    def erase(
        self,
        space: bytes,
        record: bytes,
        parents: Iterable[bytes],
        targets: Iterable[bytes],
        substitutes: Mapping[bytes, bytes],
        plaintext: bytes,
    ) -> Entry:
        """Destroys the targets' payloads; one without a substitute is erased whole. The record is then in
        `Changes.redo`. A large erasure becomes a chain of events, of which the last is returned."""
        wanted = {target: (substitutes[target],) if target in substitutes else () for target in targets}
        with self._db.attempt():
            event = self._author(space).erase(record, parents, wanted, plaintext)
        entry = self.entry(event.id)
        assert entry is not None
        return entry

    def grant(
        self,
        space: bytes,
        card: Card,
        role: Role,
        holder: Holder = Holder.DEVICE,
        expires_ms: int = 0,
        sponsor: DeviceKeys | None = None,
    ) -> None:
        """Admits a device, and gives it every key that we hold. A `sponsor` signs in this device's place."""
        with self._db.attempt():
            self._author(space, sponsor).grant(Grant(card, role, holder, expires_ms))

    def require_member(self, space: bytes) -> Member:
        """This device, or an error that says why it may not write there."""
        return self._author(space).member

    def admit_self(self, space: bytes, sponsor: DeviceKeys, person: bytes | None = None) -> None:
        """Lets a paper key or a container token admit this device to a space whose log has arrived.

        The device belongs to the sponsor's person, unless `person` is given.
        """
        with self._db.attempt():
            author = self._author(space, sponsor)
            member = author.member
            role = Role.GUEST if member.holder is Holder.TOKEN else member.role
            author.grant(Grant(self.keys.card(person or member.person), role, expires_ms=member.expires_ms))

    def remove(self, space: bytes, devices: Iterable[bytes]) -> None:
        """Removes members and moves to a key that they lack. To leave, name this device: it goes last."""
        targets = sorted(set(devices), key=lambda device: (device == self.device, device))
        with self._db.attempt():
            for device in targets:
                self._author(space).remove(device)
            if targets and not self.is_out(space):
                self._author(space).epoch()
                self.share_keys(space)

    def share_keys(self, space: bytes) -> None:
        """Wraps our keys for each member that lacks one. Writes nothing if none does."""
        if self.may_write(space):
            self._author(space).share_keys()

    def renew(self, space: bytes, fresh: DeviceKeys) -> None:
        """Grants a fresh key this device's place. Save the key, then call `use_keys`."""
        with self._db.attempt():
            author = self._author(space)
            me = author.member
            author.grant(Grant(fresh.card(me.person), me.role, expires_ms=me.expires_ms, renews=True))

    def use_keys(self, keys: DeviceKeys) -> None:
        """Switches to new device keys, and forgets what was opened with the old ones."""
        self.keys = keys
        self._spaces.clear()
        self.generation += 1

    def receive(self, space: bytes, parcels: Sequence[Parcel]) -> Receipt:
        """Stores what the log admits, in any space: the caller decides which spaces to listen to."""
        state = self._space(space)
        known = self.log.events(space, log.wanted(parcels))
        authentic = signatures.checked_ahead([event for event, _ in parcels if event.id not in known])
        admission = log.admit(parcels, known, state.membership, authentic)
        filled: list[bytes] = []
        if admission.new or admission.repeats:
            with self._db.transaction():
                self._mind_clones(space, admission.new)
                rows = self._store(state, admission.new, admission.membership)
                self._received += [row for row in rows if row.event.record]
                filled = [
                    parcel.event.id for parcel in admission.repeats if state.fill(parcel, self._changes)
                ]
                if filled:
                    self._announce()
        return Receipt([event.id for event, _ in admission.new], filled, admission.orphans, admission.refused)

    def _mind_clones(self, space: bytes, arriving: Sequence[Parcel]) -> None:
        """Two running copies could take turns on one chain unnoticed. So fork, which every device sees."""
        if any(event.author == self.device for event, _ in arriving):
            names.note_shared_key(self._db)
        if any(event.author == self.device and event.time_ms > self._opened_ms for event, _ in arriving):
            self.log.overtaken[space, self.device] = self.log.tip_to_follow(space, self.device)

    def take_changes(self) -> Changes:
        """Returns what has been stored since the last call, for the records to take in."""
        changes, received = self._changes, self._received
        self._changes, self._received = Changes(), []
        for row in received:
            event = row.event
            fresh = self.log.row(event.id) if (event.space, event.record) in changes.redo else row
            changes.entries.append(self._space(event.space).entry(fresh or row))
        return changes

    def entry(self, event_id: bytes) -> Entry | None:
        """Opens one event of a record, or returns None if there is no such event."""
        row = self.log.row(event_id)
        return self._space(row.event.space).entry(row) if row and row.event.record else None

    def preview(self, space: bytes, parcels: Sequence[Parcel], records: Container[bytes]) -> list[Entry]:
        """Opens the events of these records that `receive` would store, and stores nothing."""
        state = self._space(space)
        admission = log.admit(parcels, self.log.events(space, log.wanted(parcels)), state.membership)
        return [
            state.entry(Row(event, payload, 0, cuts.is_late(event, admission.membership)))
            for event, payload in admission.new
            if event.record in records
        ]

    def entries(self, space: bytes, record: bytes) -> list[Entry]:
        """Opens all of a record's events, in the order in which they were stored."""
        return self._space(space).entries(self.log.of_record(space, record))

    def record_ids(self, space: bytes) -> Iterator[bytes]:
        """Yields the id of every record in the space."""
        return self.log.record_ids(space)

    def verify(self) -> list[str]:
        """Judges every stored event afresh. Returns what is wrong, as sentences."""
        return [fault for space in self.spaces() for fault in audit.faults(self.log, space, self.device)]

    def scrub(self) -> None:
        """Takes erased payloads out of the WAL. A reader can be in the way; then it stays owed."""
        self.scrub_owed = not self._db.scrub()

    def _rows(self) -> list[SpaceRow]:
        if self._joined is None:
            self._joined = spaces.everything(self._db)
        return self._joined

    def _space(self, space: bytes) -> Space:
        state = self._spaces.get(space)
        if state is None:
            state = self._spaces[space] = Space(space, self.log, self.keys)
        return state

    def _author(self, space: bytes, sponsor: DeviceKeys | None = None) -> Author:
        state, now_ms = self._space(space), max(self._now_ms(), 0)
        keys = sponsor or self.keys
        member = state.membership.roster.members.get(keys.device)
        if member is None or not member.is_current(now_ms) or (state.is_out and sponsor is None):
            raise NotAllowedError(_why_out(member, now_ms, space == self.personal, sponsor is not None))
        return Author(state, keys, member, now_ms, self._random, self._seal, self._admit_own)

    def _admit_own(self, state: Space, parcel: Parcel) -> None:
        admission = log.admit([parcel], self.log.events(state.id, log.wanted([parcel])), state.membership)
        for _, error in admission.refused:
            raise NotAllowedError(f"That is not allowed here: {error}.")
        if admission.orphans:
            raise SyncdError("That names an event which this device does not have. Run `syncd sync` first.")
        with self._db.transaction():
            self._store(state, admission.new, admission.membership, own=True)

    def _store(
        self, state: Space, new: list[Parcel], membership: Membership, *, own: bool = False
    ) -> list[Row]:
        if not new:
            return []
        before, was_out, branches = state.membership.roster, state.is_out, self.log.branches
        state.membership = membership
        rows = state.store(new, self._changes, own=own)
        kinds = {event.kind for event, _ in new}
        if kinds & MEMBERSHIP_TYPES:
            self._roster_changed(state, before, was_out)
        if kinds & _CONTROL_TYPES or self.log.branches != branches:
            self.generation += 1
        if Type.ERASE in kinds:
            self._db.after_commit(self.scrub)
        self._announce()
        return rows

    def _roster_changed(self, state: Space, before: Roster, was_out: bool) -> None:
        roster = state.membership.roster
        if not state.is_out:
            state.recut(self._changes, None if was_out else before)
        changed = [
            member for device, member in roster.members.items() if before.members.get(device) is not member
        ]
        spaces.put_members(self._db, state.id, [_member_row(state.membership, m) for m in changed])
        spaces.set_out(self._db, state.id, state.is_out)
        self._joined = None
        self._changes.rosters.add(state.id)

    def _announce(self) -> None:
        for callback in self.on_store:
            callback()

    def _drop_caches(self) -> None:
        """Perhaps only part of a transaction was undone, so keep the news of what is still stored."""
        self._spaces.clear()
        self.log.overtaken.clear()
        self._joined = None
        self._received = [row for row in self._received if self.log.row(row.event.id)]
        self._changes.redo = {pair for pair in self._changes.redo if self.log.has_record(*pair)}
        self.generation += 1


def _member_row(membership: Membership, member: Member) -> MemberRow:
    removal = membership.event(member.removal) if member.removal else None
    return MemberRow(
        device=member.device,
        person=member.person,
        role=member.role.name.lower(),
        holder=member.holder.name.lower(),
        expires_ms=member.expires_ms,
        granted_by=member.granted_by,
        granted_ms=member.granted_ms,
        renews=member.renews,
        out=member.out,
        removed_by=removal.author if removal else None,
        removed_ms=removal.time_ms if removal else None,
    )


def _why_out(member: Member | None, now_ms: int, personal: bool, sponsored: bool) -> str:
    expired = member is not None and not member.out and not member.is_current(now_ms)
    if sponsored:
        state = "has expired" if expired else "has been revoked"
        return f"That paper key or token {state}. Make a new one on one of your devices."
    if not personal:
        return "This device is no longer in that team. Ask one of its admins for a new invitation."
    cause = "This container's token has expired" if expired else "This device left, or was removed"
    return f"{cause}, so nothing more is saved there. Run `syncd reset` to carry on from what it has."
