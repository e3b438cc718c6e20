"""Putting the log's versions on disk, a batch at a time.

The order makes a crash anywhere harmless:

1. Stage the new bytes under temporary names, and flush them, so that no file is ever torn.
2. Note what is about to be written. After a crash, `recover` finishes from this note.
3. Exchange each file, and inspect what was displaced. A surprise is a local edit, and goes back.
4. Flush the folders, and only then move the bases, so that no base is ever ahead of its file.
"""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

from syncd.disk import block, swap
from syncd.disk.interface import Disk
from syncd.disk.swap import Outcome
from syncd.errors import SyncdError
from syncd.inbox import store as inbox
from syncd.log.records import Record
from syncd.mirrors import content, linked, overwritten, scripts, store
from syncd.mirrors.capture import capture
from syncd.mirrors.holds import HANDLER, BlockedError, Reason, blocked_by, subject, too_large
from syncd.mirrors.places import Place
from syncd.mirrors.readings import as_read
from syncd.mirrors.restored import may_hide_a_side
from syncd.mirrors.visit import Context, Visit
from syncd_protocol import limits
from syncd_protocol.errors import ProtocolError

_TOLD = "mirrors.told."
_INTENTS = "mirrors.intents"

Stop = Callable[[Visit, BlockedError], None]


class Write(NamedTuple):
    visit: Visit
    # None takes the file away.
    data: bytes | None
    mode: int
    after: store.Base


def prepare(context: Context, visit: Visit, record: Record, *, absent: bool) -> Write:
    """Decides the bytes. Raises `BlockedError` where they must not be written, or not yet."""
    copy, base = visit.copy, visit.base
    if copy.data is not None and not copy.mode & 0o200:
        raise BlockedError(Reason.UNWRITABLE, "the file is read-only")
    if visit.growing:
        raise BlockedError(Reason.BUSY, "a program still has it open for writing")
    if not absent:
        scripts.check_script(context, visit, record)
    follows = base.follows if base else copy.terminated == content.is_terminated(record.content)
    data, mode = content.render(record.content, copy, absent=absent, follows=follows)
    result = content.NO_COPY
    if data is not None:
        if len(data) > limits.FILE_BYTES:
            raise too_large()
        # The base is what the file will read back as, so that no oddity of the text can echo as an edit.
        result = content.read(visit.path, data, mode, stubs=visit.place.stubs)
        if result.text and block.is_generated(result.text.lines):
            raise BlockedError(Reason.MARKERS, "it is marked as a generated briefing")
    follows = result.terminated == content.is_terminated(record.content)
    arrived = base.arrived if base and base.digest else not copy.digest
    heads = b"".join(record.version.heads)
    after = store.Base(*visit.key, visit.local, heads, record.stamp, result.digest, "", follows, arrived)
    return Write(visit, data, mode, after)


def carry_out(context: Context, writes: list[Write], stop: Stop) -> list[tuple[Write, Outcome]]:
    """All but moving the bases, which `conclude` does in the caller's transaction."""
    disk = context.world.disk
    folders: dict[str, None] = {}
    staged = _stage(disk, writes, folders, stop)
    if staged:
        # If a power cut took this note, a new file that is then renamed would pass for a second one, and a
        # save for an edit of the side that is now hidden.
        is_needed = any(
            visit.copy.data is None or (visit.record and may_hide_a_side(visit.record.version))
            for visit, *_ in staged
        )
        with context.db.transaction(durable=is_needed):
            context.db.put(_INTENTS, [_intent(write) for write in staged])
    done = []
    for write in staged:
        try:
            done.append(_land(disk, write, sign=len(staged) > 1))
        except OSError as error:
            stop(write.visit, blocked_by(error, Reason.UNWRITABLE))
    disk.flush(folders)
    for write, outcome in done:
        if write.data is None and outcome is Outcome.LANDED:
            _prune(disk, write.visit)
    return done


def _land(disk: Disk, write: Write, *, sign: bool) -> tuple[Write, Outcome]:
    """`sign` notes the file's signature, so that the watcher's echo of a large batch reads nothing."""
    real = write.visit.real
    staged = disk.stat(swap.temporary(real)) if sign else None
    outcome = swap.land(disk, real, swap.fingerprint(write.visit.copy.data), swap.fingerprint(write.data))
    landed = disk.stat(real) if staged and staged.signature else None
    if staged and landed and landed[:-1] == staged[:-1]:
        write = write._replace(after=write.after._replace(signature=landed.signature))
    return write, outcome


def _stage(disk: Disk, writes: list[Write], folders: dict[str, None], stop: Stop) -> list[Write]:
    """Adds to `folders` each one whose list of names is about to change."""
    staged = []
    for write in writes:
        visit = write.visit
        try:
            if visit.folder not in folders:
                folders.update(dict.fromkeys(_make_folder(disk, visit)))
            if write.data is None:
                disk.remove(swap.temporary(visit.real))
            else:
                swap.stage(disk, visit.real, write.data, write.mode, exact=visit.copy.data is not None)
            staged.append(write)
        except OSError as error:
            stop(visit, blocked_by(error, Reason.UNWRITABLE))
        except BlockedError as blocked:
            stop(visit, blocked)
    try:
        disk.flush(swap.temporary(write.visit.real) for write in staged if write.data is not None)
    except OSError as error:
        for write in staged:
            stop(write.visit, blocked_by(error, Reason.UNWRITABLE))
            with contextlib.suppress(OSError):
                disk.remove(swap.temporary(write.visit.real))
        return []
    return staged


def _make_folder(disk: Disk, visit: Visit) -> list[str]:
    """The file's folder, and each folder above it that gains a child."""
    changed = [visit.folder]
    while disk.stat(changed[-1] or "/") is None:
        changed.append(changed[-1].rpartition("/")[0])
    if len(changed) > 1:
        root = visit.place.root
        anchor = (root.anchor or "") if visit.makes_root else root.folder
        disk.make_folders(visit.shown.rpartition("/")[0], anchor)
        if disk.stat(visit.place.real) and not disk.claim(visit.place.real):
            raise BlockedError(Reason.BUSY)
    return [folder or "/" for folder in changed]


def _prune(disk: Disk, visit: Visit) -> None:
    """Removes the folders that a deletion emptied, up to the root."""
    local = visit.local if visit.place.root.file is None else ""
    while (local := local.rpartition("/")[0]) and disk.remove_folder(visit.place.root.local(local)):
        pass


def conclude(context: Context, done: list[tuple[Write, Outcome]]) -> None:
    """Records the new bases of the files that were written, and clears the intents."""
    landed = [(write, outcome) for write, outcome in done if outcome is not Outcome.YIELDED]
    for write, outcome in landed:
        _after_landing(context, write.visit, outcome)
    store.put_bases(context.db, (write.after for write, _ in landed))
    context.db.put(_INTENTS, [])


def _after_landing(context: Context, visit: Visit, outcome: Outcome) -> None:
    """Remembers the version that was replaced, since an agent may be about to save a copy of it."""
    base, record, copy = visit.base, visit.record, visit.copy
    if outcome is Outcome.STRANDED:
        _rescue(context, visit)
    unread = context.world.disk.track_reads(visit.real)
    if not (base and record) or record.erased:
        return
    if not base.digest:
        # The file comes back, and a copy from before it was deleted may still be about.
        if base.heads and not record.content.deleted:
            store.add_replaced(context.db, base, (), context.world.now_ms())
        return
    # The file's own lines are at hand, unless they may hold erased text. Its marks may have expired by now.
    marks = store.erased(context.db, visit.place.root.name, visit.path)
    may_be_erased = marks or (base.heads and not record.row.plain)
    lines = copy.content.lines if copy.digest == base.digest and not may_be_erased else ()
    if lines or base.heads:
        store.add_replaced(context.db, base, lines, None if unread else context.world.now_ms())


def _rescue(context: Context, visit: Visit) -> None:
    """A save that we displaced could not go back, as a newer one had landed. It is an edit all the same."""
    disk, aside = context.world.disk, swap.temporary(visit.real)
    try:
        reading = disk.read(aside, limits.FILE_BYTES)
        if reading is None:
            return
        copy = as_read(context, visit, reading)
        if reading.busy or not copy.digest:
            raise BlockedError(Reason.BUSY)
        with context.db.attempt():
            capture(
                context,
                Visit(visit.place, visit.path, visit.local, visit.base, None, visit.record, copy=copy),
            )
    except (BlockedError, OSError, SyncdError, ProtocolError):
        with contextlib.suppress(OSError):
            _tell_of(context, visit.place, swap.set_aside(disk, visit.real))
        return
    context.db.after_commit(lambda: discard(disk, aside))


def _tell_of(context: Context, place: Place, kept: str) -> None:
    summary = f"A file was saved while others wrote to it, so that version is not synced. It is in {kept}"
    detail = {"files": [kept], "approve": "dismiss this; copy what you need, and delete the file"}
    item, about, db = inbox.item_id(HANDLER, kept), subject(place.id, kept), context.db
    with db.transaction():
        inbox.put(db, inbox.Item(item, "conflict", summary, HANDLER, about, detail, context.world.now_ms()))
        db.put(_TOLD + item, True)


def tell_once(context: Context, place: Place, kept: str) -> None:
    """For a save found set aside. A crash or a restored database may have lost the word of it."""
    if not context.db.get(_TOLD + inbox.item_id(HANDLER, kept)):
        _tell_of(context, place, kept)


def discard(disk: Disk, temporary: str) -> None:
    """Removes a temporary file, if it can."""
    with contextlib.suppress(OSError):
        disk.remove(temporary)


def _intent(write: Write) -> list[Any]:
    old, new = swap.fingerprint(write.visit.copy.data), swap.fingerprint(write.data)
    after = write.after[:3]
    marks = (old, new, write.after.heads, write.after.digest)
    return [
        write.visit.real,
        *(mark.hex() for mark in marks),
        after,
        write.after.follows,
        write.after.arrived,
    ]


def recover(context: Context) -> None:
    """Finishes the writes that a crash interrupted."""
    db, disk = context.db, context.world.disk
    intents = db.get(_INTENTS)
    if not intents:
        return
    with db.transaction():
        for real, *marks, (root, path, local), follows, arrived in intents:
            old, new, heads, digest = map(bytes.fromhex, marks)
            try:
                disk.finish_exchange(swap.temporary(real), real)
                outcome, is_absent = swap.inspect(disk, real, old, new), disk.stat(real) is None
                disk.flush([real.rpartition("/")[0]])
            except OSError:
                continue
            place, base = context.places.by_id.get(root), store.base(db, root, path)
            if place is None:
                continue
            record = context.records.get(context.space, place.record_name(path))
            after = store.Base(root, path, local, heads, 0, digest, "", follows, arrived)
            if outcome is Outcome.YIELDED:
                if is_absent and not old and digest and not (base and base.digest):
                    store.put_bases(db, [after._replace(presence=store.Presence.UNSEEN)])
                # It may have landed and been saved over, and that save would replace a side that was hidden.
                if record and record.version.heads:
                    file, now_ms = place.root.local(local), context.world.now_ms()
                    overwritten.report_left_behind(db, record, record.version, file, now_ms)
                continue
            _after_landing(context, Visit(place, path, local, base, None, record, real), outcome)
            if store.hold(db, root, path) is None:
                store.put_hold(db, store.Hold(root, path, Reason.BEHIND))
            store.put_bases(db, [after])
        db.put(_INTENTS, [])


def withdraw(context: Context, place: Place, base: store.Base) -> bool:
    """Takes a file off this disk, unless it no longer matches its base or is behind a link."""
    disk = context.world.disk
    visit = Visit(place, base.path, base.local, base, None)
    try:
        reading = disk.read(visit.shown, limits.FILE_BYTES)
        if reading is None or linked.link_to(disk, place, base.local):
            return False
        copy = as_read(context, visit, reading)
        rest, _ = content.render(copy.content, copy, absent=True, follows=False)
        if copy.digest != base.digest or not swap.rewrite(disk, visit.shown, reading.data, rest):
            return False
    except (OSError, block.BrokenBlockError):
        return False
    _prune(disk, visit)
    return True
