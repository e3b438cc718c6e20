"""The `united` item: an instruction file and another device's copy, with no version in common, differ.

Uniting them loses no line, but "I am on macOS" then stands beside "I am on Arch". So a person chooses whose
lines to keep. While `join` is asking, the file is held and nothing of it is signed. Otherwise both are kept
at once, and the item offers the other choices afterwards.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Literal, cast, get_args

from syncd.actor import Actor
from syncd.db.database import Database
from syncd.disk import block, swap
from syncd.disk.interface import Disk
from syncd.disk.text import Text, decode
from syncd.errors import SyncdError, UsageError
from syncd.inbox import handlers
from syncd.inbox import store as inbox
from syncd.inbox.resolvers import Verdict, changed_since
from syncd.log import changes, names
from syncd.log.record import parse_subject
from syncd.log.records import Record, Records
from syncd.log.views import Update, View
from syncd.mirrors import content, drift, holds, store
from syncd.mirrors.holds import BlockedError, HeldError, Reason
from syncd.mirrors.visit import Context, Visit
from syncd_protocol import limits, merge
from syncd_protocol.payload import Note

Keep = Literal["both", "mine", "theirs", "local"]

HANDLER = handlers.UNITED
# While a device joins: what to keep, and the files that have differed.
_JOINING = "mirrors.joining"
# What to keep, from when the space changes until every file has met it. It outlasts the command.
_CHOICE = "mirrors.choice"
# A file that is being asked about. It outlasts the file's hold, which goes whenever its root changes.
_ASKING = "mirrors.asking."
_PICKS: dict[int | None, Keep] = {None: "both", 1: "mine", 2: "theirs"}


@contextmanager
def joining(db: Database, keep: str | None) -> Iterator[list[str]]:
    """Applies a choice to the files that meet meanwhile. At the end, the list has those that differed."""
    if keep not in (None, "ask", *get_args(Keep)):
        raise UsageError(f"Keep one of {', '.join(get_args(Keep))}.")
    differed: list[str] = []
    db.put(_JOINING, {"keep": keep, "differed": []})
    try:
        yield differed
        differed += db.get(_JOINING)["differed"]
    finally:
        db.drop(_JOINING)


def forget_joining(db: Database) -> None:
    """Drops the choice of a `join` that a crash cut short, so that it decides nothing later."""
    db.drop(_JOINING)


def save_choice(db: Database) -> None:
    """Has the running `join`'s choice hold even if that is cut short, since the join itself goes on."""
    db.put(_CHOICE, db.get(_JOINING, {}).get("keep"))


def forget_choice(db: Database) -> None:
    """Drops the saved choice, once no file is left to meet the new space."""
    if db.get(_CHOICE):
        db.drop(_CHOICE)


def picked(pick: int | None) -> Keep:
    """Returns what approving an item means, given the side that was picked."""
    if pick not in _PICKS:
        raise UsageError("Pick 1 for this device's lines, or 2 for the other's.")
    return _PICKS[pick]


def choose(context: Context, visit: Visit, record: Record) -> Keep | None:
    """Returns whose lines to keep, or None if nobody has said. Raises `HeldError` while a person is asked."""
    db, mine, theirs = context.db, visit.copy.content.lines, record.content.lines
    own = drift.own_lines(mine, theirs), drift.own_lines(theirs, mine)
    asking, join = _ASKING + holds.subject(*visit.key), db.get(_JOINING)
    has_met = visit.base and (visit.base.digest or not db.get(asking))
    if visit.place.root.holds != "instructions" or has_met or not any(own):
        return "both"
    if join and visit.shown not in join["differed"]:
        db.put(_JOINING, join | {"differed": [*join["differed"], visit.shown]})
    keep = visit.verdict(Reason.DRIFT, visit.copy.digest) or (
        "ask" if db.get(asking) else join["keep"] if join else db.get(_CHOICE)
    )
    if keep != "ask":
        db.drop(asking)
        return cast(Keep | None, keep)
    db.put(asking, True)
    other = _other_device(db, record)
    summary = f"{visit.shown} differs from the copy on {other}, and does not sync until you choose"
    raise HeldError(Reason.DRIFT, visit.copy.digest, summary, **_shown(db, visit.shown, other, *own))


def ask_again(db: Database, visit: Visit) -> None:
    """Has a person asked when this file next meets its record."""
    db.put(_ASKING + holds.subject(*visit.key), True)


def keep_one_side(context: Context, visit: Visit, record: Record, keep: Keep) -> None:
    """Signs what the choice needs, if anything. The next batch writes the record to the file."""
    if keep == "mine":
        saved = content.saved(visit.copy, record.content, follows=True)
        context.records.write(context.space, record.name, saved, visit.place.actor, base=record.version)
    elif keep == "local":
        own = drift.own_lines(visit.copy.content.lines, record.content.lines)
        try:
            data = _make_local(context.world.disk, visit.real, visit.copy.data or b"", own)
        except OSError as error:
            raise holds.blocked_by(error, Reason.UNWRITABLE) from None
        if data is None:
            raise BlockedError(Reason.BUSY)
        visit.copy = content.read(visit.path, data, visit.copy.mode, stubs=visit.place.stubs)
        visit.signature = ""


def report(context: Context, visit: Visit, before: Record) -> None:
    """Lists each side's own lines, for a file that has just been united with `before`."""
    db, mine, theirs = context.db, visit.copy.content.lines, before.content.lines
    after = context.records.get(context.space, before.name) or before
    other = _other_device(db, before)
    detail = _shown(db, visit.shown, other, drift.own_lines(mine, theirs), drift.own_lines(theirs, mine))
    detail["versions"] = [b"".join(record.version.heads).hex() for record in (before, after)]
    summary = f"{visit.shown} differed from the copy on {other}, and has the lines of both"
    item = inbox.item_id(HANDLER, before.id, *detail["versions"])
    listed = inbox.Item(item, HANDLER, summary, HANDLER, before.subject, detail, context.world.now_ms())
    inbox.replace(db, HANDLER, before.subject, [listed])


def _other_device(db: Database, record: Record) -> str:
    """Who last wrote the record. This device has, if it took back an earlier choice."""
    authors = (event.author for event in changes.newest_first(db, changes.Filter(record.name)))
    own = names.own_device(db)
    return names.name(db, record.space, next((one for one in authors if one != own), own))


def _shown(db: Database, file: str, other: str, mine: Sequence[str], theirs: Sequence[str]) -> dict[str, Any]:
    return {
        "files": [file],
        "sides": [
            {"by": f"only here, on {names.own_name(db)}", "text": "\n".join(mine)},
            {"by": f"only on {other}", "text": "\n".join(theirs)},
        ],
        **inbox.keep_or_pick("keep both"),
        "reject": "keep my lines on this machine only",
    }


def _make_local(disk: Disk, path: str, old: bytes, own: Sequence[str]) -> bytes | None:
    """Returns the file's new bytes, or None if it was saved meanwhile. May raise `OSError`."""
    new = drift.made_local(decode(old) or Text(), set(own))
    return new if swap.rewrite(disk, path, old, new) else None


class United:
    """Keeps the items of united files true to them, and carries out a choice that is made afterwards."""

    def __init__(self, db: Database, records: Records, disk: Disk) -> None:
        self._db, self._records, self._disk = db, records, disk
        records.views.add(View(HANDLER, ["file"], self._observe, inbox.dropping(db, HANDLER)))

    def _observe(self, update: Update) -> None:
        """A line that has left the file leaves the item. Taking out all of one side's settles it."""
        record = update.record
        for item in () if update.is_new else inbox.about(self._db, HANDLER, record.subject):
            self._list(record, item)

    def _list(self, record: Record, item: inbox.Item) -> None:
        standing = set() if record.content.deleted else set(record.content.lines)
        was = item.detail["sides"]
        sides = [
            side | {"text": "\n".join(line for line in side["text"].split("\n") if line and line in standing)}
            for side in was
        ]
        if any(old["text"] and not new["text"] for old, new in zip(was, sides, strict=True)):
            inbox.drop(self._db, item.id)
        else:
            inbox.put(self._db, item._replace(detail=item.detail | {"sides": sides}))

    def approve(self, item: inbox.Item, actor: Actor, pick: int | None) -> None:
        """Settles the file with the picked copy, or keeps both."""
        self._settle(item, actor, picked(pick))

    def reject(self, item: inbox.Item, actor: Actor) -> None:
        """Keeps this device's own lines on this device only."""
        self._settle(item, actor, "local")

    def _settle(self, item: inbox.Item, actor: Actor, keep: Keep) -> None:
        """The choice builds on the united version, so edits made since then stay."""
        inbox.drop(self._db, item.id)
        record, file = self._records.get(*parse_subject(item.subject)), item.detail["files"][0]
        if keep == "both" or record is None:
            return
        heads = (store.split_heads(bytes.fromhex(one)) for one in item.detail["versions"])
        theirs, united = (self._records.version_at(record, one) for one in heads)
        if keep == "local":
            self._keep_here(file, [line for line in item.detail["sides"][0]["text"].split("\n") if line])
        lines = self._original(file) if keep == "mine" else merge.show(theirs).lines
        if change := merge.diff(united, merge.Content(lines, merge.show(united).fields)):
            self._records.commit(record.space, record.name, change, united, actor, Note(action="settle"))

    def note(self, item: inbox.Item) -> dict[str, Any]:
        """Keeps the file as it is before a verdict, which may make some of its lines local."""
        if item.handler != HANDLER:
            return {}
        data = self._read_if_synced(item)
        return {"united": data.hex()} if data else {}

    def take_back(self, verdict: Verdict) -> None:
        """Unites the two copies again, and offers the same choices."""
        item, file = verdict.item, verdict.item.detail["files"][0]
        if verdict.given == "reject":
            self._share_again(verdict, file)
        verdict.undo_events()
        if (record := self._records.get(*parse_subject(item.subject))) is None:
            raise changed_since(file)
        detail = item.detail
        if verdict.events:
            # The undo wrote lines anew, and the next choice has to name those.
            detail = detail | {"versions": [detail["versions"][0], b"".join(record.version.heads).hex()]}
            if not self._reads_as(record, item.detail["versions"][1]):
                raise changed_since(file)
        self._list(record, item._replace(detail=detail))

    def _reads_as(self, record: Record, heads: str) -> bool:
        version = self._records.version_at(record, store.split_heads(bytes.fromhex(heads)))
        return merge.show(version).lines == record.content.lines

    def _share_again(self, verdict: Verdict, file: str) -> None:
        was, now = verdict.kept.get("united"), self._read_if_synced(verdict.item)
        own = set(filter(None, verdict.item.detail["sides"][0]["text"].split("\n")))
        if not (was and now and (old := drift.put_back(bytes.fromhex(was), now, own))):
            raise changed_since(file)
        self._db.after_commit(partial(swap.rewrite, self._disk, file, now, old))

    def _read_if_synced(self, item: inbox.Item) -> bytes | None:
        """The bytes of an item's file, unless it has an edit that the log lacks."""
        file, record = item.detail["files"][0], self._records.get(*parse_subject(item.subject))
        with suppress(OSError, block.BrokenBlockError):
            reading = self._disk.read(file, limits.FILE_BYTES)
            shown = reading and content.read(file, reading.data, 0, stubs=False).content.lines
            if reading and record and shown == record.content.lines:
                return reading.data
        return None

    def _original(self, file: str) -> tuple[str, ...]:
        kept = next((one for one in store.originals(self._db) if one.location == file), None)
        if kept is None:
            raise SyncdError(f"This device's copy of {file} is no longer kept. Edit the file instead.")
        return content.read(file, kept.data, 0, stubs=False).content.lines

    def _keep_here(self, file: str, own: Sequence[str]) -> None:
        try:
            reading = self._disk.read(file, limits.FILE_BYTES)
            if reading is None or _make_local(self._disk, file, reading.data, own) is None:
                raise SyncdError(f"{file} has just changed, so nothing was done. Try again.")
        except OSError as error:
            raise SyncdError(f"Cannot change {file}: {error.strerror}.") from None
