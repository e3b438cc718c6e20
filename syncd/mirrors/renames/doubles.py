"""Listing in `review` a file that a rename has left under two names."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from syncd.actor import Actor
from syncd.inbox import store as inbox
from syncd.inbox.conflicts import is_kept_as_is
from syncd.inbox.resolvers import Verdict
from syncd.log import labels
from syncd.log.record import KEEP
from syncd.log.records import Record, Records
from syncd.log.store import join_name, split_name
from syncd.mirrors import content
from syncd.mirrors.renames import pairing, store
from syncd.mirrors.renames.tracing import Rename, Trace
from syncd.mirrors.visit import Context
from syncd_protocol import merge
from syncd_protocol.payload import Name, Note
from syncd_protocol.record import REOPEN, Signed, ancestors, descendants

HANDLER = "renames"
_LONGEST_CHAIN = 32
_GUESS = " may have been renamed to "


def list_rivals(context: Context, trace: Trace, renames: Sequence[Rename]) -> None:
    """Two devices that gave one file different names keep both, and a person is told."""
    for one, other in combinations(sorted(renames, key=lambda rename: rename.event.id), 2):
        if one.target.id != other.target.id and _are_rivals(trace, one.event, other.event):
            names = sorted(later_names(context, rename.target)[-1] for rename in (one, other))
            first, second = map(labels.short, names)
            summary = f"{labels.short(trace.record.name)} was renamed both to {first} and to {second}"
            item = inbox.item_id(HANDLER, one.event.id, other.event.id)
            list_both(context, trace.record.name, item, summary, names)


def list_returns(context: Context, trace: Trace, renames: Sequence[Rename]) -> None:
    """A copy of a renamed file that another device saves anew under the old name is a double."""
    births = {birth for head in trace.history.heads for birth in trace.births[head]}
    for event, target, _ in renames:
        since = births & {*descendants(trace.nodes, [event.id]), *trace.made_apart(event)}
        old = trace.version(event.parents)
        for birth in sorted(since.intersection(trace.events)):
            is_copy = _are_alike(merge.show(old), merge.show(trace.version([birth])))
            if is_copy and trace.events[birth].author != event.author:
                list_return(context, [trace.record.name, later_names(context, target)[-1]], event.id, birth)


def list_return(context: Context, names: Sequence[Name], *events: bytes) -> None:
    """Lists a renamed file's old name with its new one. The events identify the item."""
    summary = "{} is back, although it was renamed to {}".format(*map(labels.short, names))
    list_both(context, names[0], inbox.item_id(HANDLER, *events), summary, names)


def list_guess(context: Context, old: Name, new: Name, mark: bytes, why: str = "") -> None:
    """Lists two files that may be one, although no rename says so. `mark` identifies the item."""
    summary = f"{labels.short(old)}{_GUESS}{labels.short(new)}{why}"
    list_both(context, old, inbox.item_id(HANDLER, mark, *old, *new), summary, [old, new])


def list_again(context: Context, item: inbox.Item) -> None:
    """Lists a guess under the names that its files have now. No event would bring it back."""
    old, new = (context.records.get(context.space, name) for name in files_of(item))
    if old and new and _GUESS in item.summary:
        list_guess(context, later_names(context, old)[-1], later_names(context, new)[-1], item.id.encode())


def later_names(context: Context, record: Record) -> list[Name]:
    """A file's name, and each that it has been given since."""
    names = [record.name]
    for _ in range(_LONGEST_CHAIN):
        to = store.last_renamed_to(context.db, record.name) if record.content.deleted else None
        if not (found := to and context.records.get(record.space, (*record.name[:2], to))):
            break
        record = found
        names.append(record.name)
    return names


def list_both(context: Context, source: Name, item: str, summary: str, names: Sequence[Name]) -> None:
    """Lists the file in `review` while more than one of its names exists, unless that was settled."""
    records = [context.records.get(context.space, name) for name in set(names)]
    is_double = sum(record is not None and not record.content.deleted for record in records) > 1
    if is_double and not is_kept_as_is(context.records, context.space, item):
        detail = {
            "files": [labels.here(context.db, name) for name in names],
            "records": [labels.reference(name) for name in names],
            "approve": "keep both; to keep one, delete the other",
            "approve_label": "keep both",
        }
        now_ms = context.world.now_ms()
        inbox.put(
            context.db, inbox.Item(item, "conflict", summary, HANDLER, join_name(source), detail, now_ms)
        )


def files_of(item: inbox.Item) -> list[Name]:
    """Returns the files that an item about doubles names. Its subject is a file of the same root."""
    root = split_name(item.subject)[1]
    return [("file", root, reference.removeprefix(f"{root}/")) for reference in item.detail["records"]]


def keep(records: Records, space: bytes, names: Iterable[Name], actor: Actor) -> None:
    """Tells every device that the lines which these files have twice are meant."""
    for name in names:
        if (record := records.get(space, name)) and not record.content.deleted:
            records.commit(space, name, merge.Change(), record.version, actor, Note(action=KEEP))


def unkeep(records: Records, verdict: Verdict) -> None:
    """Takes back what `keep` wrote for a verdict."""
    for event in verdict.events:
        if event.action == KEEP and (record := records.get(event.space, split_name(event.name or ""))):
            note = Note(action=REOPEN, undoes=event.id)
            records.commit(record.space, record.name, merge.Change(), record.version, verdict.actor, note)


def drop_items_about(context: Context, record: Record) -> list[inbox.Item]:
    """Drops and returns the items about a file that has been deleted, and has its renames looked at again."""
    items = inbox.items(context.db, HANDLER) if record.content.deleted else ()
    dropped = [item for item in items if labels.reference(record.name) in item.detail["records"]]
    for item in dropped:
        inbox.drop(context.db, item.id)
        # The file may only have been renamed once more.
        store.set_due(context.db, split_name(item.subject))
    return dropped


def _are_rivals(trace: Trace, one: Signed, other: Signed) -> bool:
    """Whether two renames, made apart, are of one file. Two devices may each have brought it to this name."""
    if one.id in ancestors(trace.nodes, [other.id]) or other.id in ancestors(trace.nodes, [one.id]):
        return False
    versions = (merge.show(trace.version(event.parents)) for event in (one, other))
    return bool(trace.births[one.id] & trace.births[other.id]) or _are_alike(*versions)


def _are_alike(one: merge.Content, other: merge.Content) -> bool:
    is_same = content.digest(one, stubs=True) == content.digest(other, stubs=True)
    return is_same or pairing.is_alike(content.lines_of(one), content.lines_of(other))
