"""Turning a saved file into an event.

A save builds on the version that it was made from, never on the log's newest, so it cannot undo what its
author never saw. Everything that holds a save back is checked before anything is signed.
"""

from collections.abc import Callable, Sequence
from functools import partial

from syncd.actor import Actor
from syncd.agents.claude_notes import session_of
from syncd.inbox.store import MAY_HOLD_ERASED_TEXT
from syncd.log.records import Record, Written
from syncd.mirrors import arrivals, content, cuts, drift, overwritten, screening, stale, store, united
from syncd.mirrors.arrivals import version_at
from syncd.mirrors.holds import APPROVED, BlockedError, HeldError, Reason
from syncd.mirrors.places import Place
from syncd.mirrors.visit import Context, Visit
from syncd_protocol import merge
from syncd_protocol.merge import Content, Version
from syncd_protocol.merge.shared import says_something
from syncd_protocol.payload import NO_NOTE, Note

_NOTHING = Content()


def is_past_version(context: Context, visit: Visit, record: Record) -> bool:
    """Whether the file shows a version of the record. With a base, only a later one than that counts."""
    matched = False
    for version in context.records.past(record):
        if visit.base and b"".join(version.heads) == visit.base.heads:
            return matched
        matched = matched or content.digest(merge.show(version), stubs=True) == visit.copy.digest
        if matched and not visit.base:
            return True
    return False


def holds_erased_text(context: Context, visit: Visit, record: Record) -> bool:
    """Whether the file is as syncd last saw it, and an erasure has since changed that version."""
    base = visit.base
    if record.row.plain or not (base and base.heads and base.digest and base.digest == visit.copy.digest):
        return False
    return content.digest(merge.show(version_at(context, record, base.heads)), stubs=True) != base.digest


def capture(context: Context, visit: Visit) -> store.Base:
    """Records the save and returns the file's new base. `BlockedError` means that nothing was stored."""
    record, base, copy = visit.record, visit.base, visit.copy
    if record is None:
        return _write(context, visit, merge.EMPTY, None)
    is_edit = base and base.heads and not _starts_afresh(context, visit, record, base)
    if base and is_edit and (saved := _write_on_source(context, visit, record, base)):
        context.db.after_commit(partial(context.world.disk.untrack_reads, visit.real))
        return saved
    if not visit.desired:
        _check_revival(context, visit, record)
    if not record.row.plain and ((is_marked := _is_marked(context, record)) or base is None):
        screening.check_stray_copy(context, visit, record, is_in_doubt=is_marked)
    if not visit.desired:
        return _write(context, visit, record.version, record.content)
    met = _meet(context, visit, record)
    if base is None:
        original = store.Original(visit.shown, copy.data or b"", context.world.now_ms())
        store.keep_original(context.db, visit.place.root.name, visit.path, original)
    return met


def _starts_afresh(context: Context, visit: Visit, record: Record, base: store.Base) -> bool:
    """Whether a new text was saved over a file that is held as emptied. Its writer never saw the old one."""
    hold = visit.hold
    if not (hold and base.digest and visit.desired):
        return False
    is_held = hold.reason == Reason.CUT and not hold.verdict and hold.digest != visit.copy.digest
    if not (is_held or hold.reason == Reason.DRIFT):
        return False
    before = merge.show(version_at(context, record, base.heads))
    shared = set(content.lines_of(before)).intersection(content.lines_of(visit.copy.content))
    return not any(map(says_something, shared)) and not cuts.is_cut(visit, before)


def woken_key(place: Place) -> str:
    """Where the time is kept at which mirroring this root began."""
    return f"mirrors.woken.{place.id}"


def _note(context: Context, visit: Visit) -> Note:
    """Marks what was there before syncd was, which undoing a stretch of time must not take for new."""
    is_old = visit.base is None and visit.modified_ms <= context.db.get(woken_key(visit.place), 0)
    return Note(action="found") if is_old else NO_NOTE


def revival_mark(record: Record) -> tuple[str, str]:
    """Has a person asked before a copy is added to this record. It lapses when the record changes."""
    return f"mirrors.revival.{record.id.hex()}", b"".join(record.version.heads).hex()


def _is_marked(context: Context, record: Record) -> bool:
    key, heads = revival_mark(record)
    return bool(context.db.get(key) == heads)


def _check_revival(context: Context, visit: Visit, record: Record) -> None:
    if _is_marked(context, record) and visit.verdict(Reason.CUT, visit.copy.digest) != APPROVED:
        # A file has one verdict at a time, and this one would let a secret through unasked.
        screening.check_new_text(context, visit, record.content)
        raise HeldError(
            Reason.CUT,
            visit.copy.digest,
            f"{visit.shown} came along when this device joined, but your other devices had deleted it",
            files=[visit.shown],
            approve="bring it back on every device",
            reject="delete it here too",
            **({} if record.row.plain else {"final": MAY_HOLD_ERASED_TEXT}),
        )


def _meet(context: Context, visit: Visit, record: Record) -> store.Base:
    """Joins a file to a record with which it shares no known version, deleting from neither unasked."""
    if (
        visit.copy.text is None
        or content.blob_of(record.content) is not None
        or visit.place.root.capture_only
    ):
        # As if both had been created apart: both survive, and this copy gets a version of its own.
        return _write(context, visit, merge.EMPTY, None)
    screening.check_new_text(context, visit, record.content)
    keep = united.choose(context, visit, record)
    if keep and keep != "both":
        united.keep_one_side(context, visit, record, keep)
    else:
        _unite(context, visit, record)
    if keep is None:
        united.report(context, visit, record)
    return visit.based_on(None, 0, terminated=content.is_terminated(record.content), arrived=False)


def _unite(context: Context, visit: Visit, record: Record) -> None:
    """Adds to the record what only the file has."""
    records, name, actor = context.records, record.name, visit.place.actor
    rest, whole = drift.split_off_sections(visit.copy.content.lines, record.content.lines)
    if change := merge.unite(record.version, merge.Content(rest, visit.copy.content.fields)):
        note = _note(context, visit)._replace(united=True)
        records.commit(context.space, name, change, record.version, actor, note)
    if whole and (now := records.get(context.space, name)):
        extended = merge.Content((*now.content.lines, *whole), now.content.fields)
        note = _note(context, visit)._replace(united=True)
        records.write(context.space, name, extended, actor, base=now.version, note=note)


def _write_on_source(context: Context, visit: Visit, record: Record, base: store.Base) -> store.Base | None:
    """Builds the save on the version that it was made from, and lists the lines in doubt.

    None if that is the file as it was before it met the record, which no version shows.
    """
    over = version_at(context, record, base.heads)
    reading = _interpret(context, visit, record, over)
    version = over if reading.made_from is None else version_at(context, record, reading.made_from.heads)
    if reading.made_from and not reading.made_from.heads:
        saved = None
    else:
        saved = _write(context, visit, version, merge.show(version))
    if not (reading.made_from or reading.dropped or reading.kept):
        return saved
    merged, now_ms = context.records.get(context.space, record.name) or record, context.world.now_ms()
    if saved and reading.made_from:
        overwritten.report_hidden(context.db, merged, over, visit.shown, now_ms)
    # Two versions of a file that is not prose make a conflict, which asks already.
    if (reading.dropped or reading.kept) and (visit.copy.text or reading.made_from is None):
        sources = [saved.heads.hex()] if saved and reading.made_from else []
        sources.append(base.heads.hex())
        doubt = overwritten.Doubt(visit.shown, reading.dropped, reading.kept, sources)
        overwritten.report(context.db, merged, doubt, now_ms)
    return saved


def _interpret(context: Context, visit: Visit, record: Record, over: Version) -> stale.Reading:
    db, disk = context.db, context.world.disk
    replaced = store.replaced(db, *visit.key)
    if not replaced:
        return stale.Reading()
    earlier = arrivals.earlier(context, record, replaced)
    shown, lines = merge.show(over), content.lines_of(visit.copy.content)
    if shown.deleted:
        deleted = next(earlier)
        own = arrivals.own_lines(context, record, version_at(context, record, deleted.heads), lines)
        return stale.interpret_revival(lines, deleted, earlier, own)
    unread = disk.is_unread(visit.real)
    if not lines and visit.copy.text is None:
        return stale.Reading(next(earlier) if unread else None)
    overridden = overwritten.listed(db, record).kept
    save = stale.Save(lines, content.lines_of(shown), unread, disk.is_backdated(visit.real), overridden)
    reading = stale.interpret(save, earlier, arrivals.own_lines(context, record, over, lines))
    return stale.as_it_is(save, reading) if reading.made_from and _has_left(context, visit) else reading


def _has_left(context: Context, visit: Visit) -> bool:
    """Whether the file was missing before this save, and what it held stands under another name."""
    base = visit.base
    twins = store.with_digests(context.db, base.root, [base.digest]) if base and base.presence > 0 else []
    return any(twin.path != visit.path and twin.presence <= 0 for twin in twins)


def capture_new(
    context: Context, visits: Sequence[Visit], stop: Callable[[Visit, BlockedError], None]
) -> dict[Visit, store.Base]:
    """What `capture` does for files that have no record, for all of them at once."""
    saves: dict[Visit, Content] = {}
    for visit in visits:
        try:
            saves[visit] = _checked(context, visit, None)
        except BlockedError as blocked:
            stop(visit, blocked)
    new = [
        (visit.place.record_name(visit.path), saved, writer_of(visit, None), _note(context, visit))
        for visit, saved in saves.items()
    ]
    made = zip(saves, context.records.create(context.space, new), strict=True)
    return {visit: _new_base(visit, saves[visit], merge.EMPTY, written) for visit, written in made}


def _write(context: Context, visit: Visit, version: Version, before: Content | None) -> store.Base:
    saved, name = _checked(context, visit, before), visit.place.record_name(visit.path)
    note = _note(context, visit)._replace(united=visit.base is None and bool(before and before.deleted))
    written = context.records.write(
        context.space, name, saved, writer_of(visit, before), base=version, note=note
    )
    if written is not None:
        overwritten.report_hidden(context.db, written.record, version, visit.shown, context.world.now_ms())
    return _new_base(visit, saved, version, written)


def _checked(context: Context, visit: Visit, before: Content | None) -> Content:
    """The content to record, unless something holds the save back."""
    if visit.growing and before is not None:
        had = content.lines_of(before)
        if content.lines_of(visit.copy.content)[: len(had)] != had:
            raise BlockedError(Reason.BUSY, "a program still has it open for writing")
    screening.check_new_text(context, visit, before or _NOTHING)
    if before is not None and not before.deleted:
        cuts.check_cut(visit, before)
    return content.saved(visit.copy, before, follows=visit.base is None or visit.base.follows)


def _new_base(visit: Visit, saved: Content, version: Version, written: Written | None) -> store.Base:
    stamp = 0
    if written is not None:
        version = written.version
        alone = written.record.version.heads == version.heads
        if alone or content.digest(written.record.content, stubs=visit.place.stubs) == visit.copy.digest:
            version, stamp = written.record.version, written.record.stamp
    return visit.based_on(version, stamp, terminated=content.is_terminated(saved), arrived=False)


def writer_of(visit: Visit, before: Content | None) -> Actor:
    """A session's stamp stays in a note whoever edits it, so it speaks only for the save that added it."""
    actor = visit.place.actor
    session = session_of(visit.copy.content.lines) if actor.agent else None
    is_old = session and before and not before.deleted and session_of(before.lines) == session
    return actor._replace(session=session) if session and not is_old else actor
