"""Lists the files that may have two names because their rename was never recorded, or only half of it."""

from collections import Counter, defaultdict
from itertools import islice

from syncd.log import changes
from syncd.log.store import split_name
from syncd.mirrors import store as mirrors
from syncd.mirrors.places import Place
from syncd.mirrors.renames import doubles, pairing, store
from syncd.mirrors.renames.alike import files_like
from syncd.mirrors.visit import Context
from syncd.mirrors.work import Work

_LAST_EVENTS = 8
_MOST_FILES = 10_000


class NewFiles:
    """The files that have come from other devices, and those made on this disk, since mirrors were idle.

    If one of each has the same text, it was probably renamed here before syncd knew it by its old name.
    """

    def __init__(self) -> None:
        self._arrived: defaultdict[Place, dict[str, bytes]] = defaultdict(dict)
        self._made: defaultdict[Place, dict[str, bytes]] = defaultdict(dict)

    def note(self, work: Work) -> None:
        """Hears of a batch."""
        for visit, _, _, after in work.writes:
            if after.digest and visit.copy.data is None and len(self._arrived[visit.place]) < _MOST_FILES:
                self._arrived[visit.place][visit.path] = after.digest
        for visit in work.saves:
            is_new = visit.copy.text and not (visit.base and visit.base.digest)
            if is_new and len(self._made[visit.place]) < _MOST_FILES:
                self._made[visit.place][visit.path] = visit.copy.digest

    def list_twins(self, context: Context) -> None:
        """Lists each such pair, unless its text is in more files than two. It then forgets them all."""
        for place, made in self._made.items():
            if not (pairs := pairing.same_content(self._arrived[place], made)):
                continue
            holders = mirrors.with_digests(context.db, place.id, map(made.__getitem__, pairs.values()))
            counts = Counter(base.digest for base in holders)
            with context.db.transaction(durable=False):
                for old, new in pairs.items():
                    if counts[made[new]] <= 2:
                        names = place.record_name(old), place.record_name(new)
                        doubles.list_guess(context, *names, made[new], ", which has the same text")
        self._arrived.clear()
        self._made.clear()


def list_last_renames(context: Context, device: bytes) -> None:
    """Lists each of a removed device's last new files that is like another file, with that one.

    A rename is two events, a moment apart, and the device may have sent only the first.
    """
    last = list(islice(changes.newest_first(context.db, changes.Filter(authors=[device])), _LAST_EVENTS))
    for change in last:
        name = split_name(change.name or "")
        is_new = name[:1] == ("file",) and change.action in ("add", "found") and change.fate == "ok"
        is_late = last[0].time_ms - change.time_ms <= pairing.COPY_MS
        is_unlinked = is_new and is_late and not store.link(context.db, change.id)
        new = context.records.get(change.space, name) if is_unlinked else None
        for old in files_like(context.db, context.records, new, [change.id]) if new else ():
            doubles.list_guess(context, old.name, name, change.id, " as its device was removed")
