"""Holding back a save that has a broken marker or a secret in it, or text that was erased."""

from syncd.disk import sections
from syncd.log.records import Record
from syncd.mirrors import content, erased, importing, secret_lines, store
from syncd.mirrors.holds import APPROVED, BlockedError, HeldError, Reason
from syncd.mirrors.visit import Context, Visit
from syncd_protocol.merge import Content


def _has_passed(visit: Visit) -> bool:
    """Whether this content was approved, or waits on a question that is asked only after screening."""
    hold = visit.hold
    is_same = hold is not None and hold.digest == visit.copy.digest
    return bool(hold and is_same and (hold.verdict == APPROVED or hold.reason in (Reason.CUT, Reason.DRIFT)))


def check_new_text(context: Context, visit: Visit, before: Content) -> None:
    """Raises if the save's new text must not enter the log without a person's word."""
    try:
        sections.check(visit.copy.text.lines if visit.copy.text else ())
    except sections.BrokenSectionError as broken:
        raise BlockedError(Reason.MARKERS, str(broken)) from None
    if _has_passed(visit):
        return
    marks = store.erased(context.db, visit.place.root.name, visit.path) if visit.record or visit.base else []
    if marks:
        known = set(content.legible(before))
        if erased.restores(
            [line for line in content.legible(visit.copy.content) if line not in known], marks
        ):
            raise _held_erased(visit, before, "brings back text that was erased")
    if before != visit.screened_over and (found := secret_lines.added(visit.copy, before)):
        listing = secret_lines.listing(found, with_lines=True)
        raise _held_text(visit, Reason.SECRET, f"has {secret_lines.summary(found)}", text=listing)
    # Last, since approving it lets the whole save through.
    importing.check_save(context, visit, before)


def check_stray_copy(context: Context, visit: Visit, record: Record, *, is_in_doubt: bool) -> None:
    """A copy that syncd has never seen, such as one from a backup, may be older than an erasure."""
    if _has_passed(visit) or store.erased(context.db, visit.place.root.name, visit.path):
        return
    events = context.records.projector.events(record.space, record.id)
    if is_in_doubt or record.erased or erased.fills_masks(visit.copy.content, events):
        raise _held_erased(visit, record.content, "may bring back text that was erased")


def _held_erased(visit: Visit, before: Content, what: str) -> HeldError:
    """An approval would let secrets through too, so they are named. Their lines may hold the erased text."""
    if not (found := secret_lines.added(visit.copy, before)):
        return _held_text(visit, Reason.ERASED, what)
    listing = secret_lines.listing(found, with_lines=False)
    return _held_text(visit, Reason.ERASED, f"{what}, and has {secret_lines.summary(found)}", text=listing)


def _held_text(visit: Visit, reason: Reason, what: str, **detail: str) -> HeldError:
    return HeldError(
        reason,
        visit.copy.digest,
        f"{visit.shown} {what}",
        files=[visit.shown],
        approve="sync the file as it is",
        reject="keep it on this device until that text is taken out",
        **detail,
    )
