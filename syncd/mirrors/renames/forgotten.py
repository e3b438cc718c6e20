"""Lists a file that was renamed while syncd knew nothing of it, as when only syncd's state was restored.

The new name is found as syncd starts, and passes for a new file. The old one arrives from another device,
perhaps days later. The sign is that the file which arrives is the older, and no third is like them.
"""

from collections.abc import Sequence
from itertools import takewhile

from syncd.db.database import Database
from syncd.inbox import store as inbox
from syncd.log import changes
from syncd.log.records import Record
from syncd.log.store import split_name
from syncd.mirrors import content
from syncd.mirrors.renames import doubles, pairing, store
from syncd.mirrors.renames.alike import files_like
from syncd.mirrors.renames.tracing import Trace
from syncd.mirrors.visit import Context
from syncd.mirrors.work import Work
from syncd_protocol import merge
from syncd_protocol.merge.view import body_lines
from syncd_protocol.payload import Name
from syncd_protocol.record import Signed, newest

# Each file costs a look at its history. Those past these numbers are not compared.
_MOST_FOUND, _MOST_ARRIVED = 256, 1000


class FoundFiles:
    """The new files that each root's first scan found, to be compared with those that arrive.

    After a restart, those count that this device has made since it last heard from another.
    """

    def __init__(self, db: Database, device: bytes) -> None:
        self._device = device
        self._scanned: set[int] = set()
        self._arrived: list[Name] = []
        last = changes.last_row(db)
        latest = reversed(changes.between(db, last - _MOST_FOUND // 2, last))
        self._found_ms = {
            (change.space, split_name(change.name or "")): change.time_ms
            for change in takewhile(lambda change: change.author == device, latest)
            if change.via == "file" and change.action in ("add", "found")
        }

    def note(self, context: Context, work: Work) -> None:
        """Hears of a batch."""
        for visit, _, _, after in work.writes:
            if after.digest and not (visit.base and visit.base.digest) and len(self._arrived) < _MOST_ARRIVED:
                self._arrived.append(visit.place.record_name(visit.path))
        for visit in work.saves:
            is_found = visit.place.id not in self._scanned and not (visit.base and visit.base.digest)
            if is_found and len(self._found_ms) < _MOST_FOUND:
                self._found_ms[context.space, visit.place.record_name(visit.path)] = context.world.now_ms()

    def list_old_names(self, context: Context) -> None:
        """Lists each file that has arrived since the last call, and is like one that was found."""
        self._scanned = {place.id for place in context.places if place.awake}
        arrived, self._arrived = self._arrived, []
        for root in dict.fromkeys(name[:2] for name in arrived):
            found = [name for space, name in self._found_ms if (space, name[:2]) == (context.space, root)]
            if found:
                self._compare(context, [name for name in arrived if name[:2] == root], found)

    def _compare(self, context: Context, arrived: Sequence[Name], found: Sequence[Name]) -> None:
        found_ms = max(self._found_ms[context.space, name] for name in found)
        old, before = {}, {}
        for trace in _traces(context, arrived):
            if earlier := [event.id for event in trace.events.values() if event.time_ms < found_ms]:
                path = trace.record.name[2]
                old[path], before[path] = trace, _text(trace.version(newest(trace.nodes, earlier)))
        new, after = {}, {}
        for trace in _traces(context, found if old else ()):
            own = (e for e in _births(trace) if e.author == self._device and not store.link(context.db, e.id))
            if birth := next(own, None):
                path = trace.record.name[2]
                new[path], after[path] = (trace.record, birth), _text(trace.version([birth.id]))
        for path, to in pairing.similar_content(before, after).items():
            if any(birth.time_ms < new[to][1].time_ms for birth in _births(old[path])):
                _list(context, old[path].record, *new[to])


def _traces(context: Context, names: Sequence[Name]) -> list[Trace]:
    records = (context.records.get(context.space, name) for name in names)
    return [Trace(context.records, record) for record in records if record]


def _births(trace: Trace) -> list[Signed]:
    """The events that made the file which last had this name, oldest first."""
    births = {birth for head in trace.history.heads for birth in trace.births[head]}
    return sorted((e for e in trace.events.values() if e.id in births), key=lambda event: event.time_ms)


def _text(version: merge.Version) -> Sequence[str]:
    """Front matter is left out, since unrelated notes share most of it. A binary file has only its digest."""
    shown = merge.show(version)
    return body_lines(version) or content.lines_of(shown) or [content.digest(shown, stubs=False).hex()]


def _list(context: Context, old: Record, new: Record, birth: Signed) -> None:
    names = {old.name, name := doubles.later_names(context, new)[-1]}
    if any(names <= set(doubles.files_of(item)) for item in inbox.items(context.db, doubles.HANDLER)):
        return
    others = files_like(context.db, context.records, old, old.version.heads)
    if not any(pairing.is_alike(_text(old.version), _text(o.version)) for o in others if o.name != name):
        with context.db.transaction(durable=False):
            doubles.list_guess(context, old.name, name, birth.id, ", which is like it")
