"""Recording the renames that were made on this disk."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from syncd.log import changes
from syncd.log.record import GONE, RENAME, Record
from syncd.log.store import split_name
from syncd.mirrors import arrivals, content, overwritten, plan, stale, store
from syncd.mirrors.arrivals import version_at
from syncd.mirrors.places import Place
from syncd.mirrors.renames import doubles, pairing
from syncd.mirrors.renames.reverting import has_moved
from syncd.mirrors.renames.tracing import is_birth
from syncd.mirrors.store import Base
from syncd.mirrors.visit import Context, Key, Visit
from syncd.mirrors.work import Work
from syncd_protocol import merge
from syncd_protocol.payload import Note

# How many of this device's newest events are searched for new names, beyond two for each missing file.
_SEARCHED_EVENTS = 1000
# Picks, among paths, those whose files were just created.
_AreBorn = Callable[[Collection[str]], set[str]]


class Recent(NamedTuple):
    """What has happened on this device since mirrors last had nothing to do."""

    device: bytes
    idle_row: int
    """The last row of `changes` at that time."""
    met: Collection[Key]
    """The files that have appeared on disk. One whose name the log had already may have needed no event."""


def sign_moved(context: Context, place: Place, missing: Iterable[Base], recent: Recent) -> list[str]:
    """Signs as renamed each of these files that has turned up under another name, and returns their paths.

    One that went before it could be united with its record never showed the other devices' lines. Its old
    name keeps those, and both names are listed.
    """
    if not (gone := {base.path: base for base in missing}):
        return []
    saved = list(_recent_saves(context, place, recent.device, recent.idle_row, len(gone)))
    saves, met = dict(saved), {path for root, path in recent.met if root == place.id}
    new = dict(_standing(context, place, sorted({*saves, *met}), met))
    # A new name may be edited again before the old one is given up for gone.
    firsts = [(path, save) for path, (row, save) in saved if row > recent.idle_row or row == saves[path][0]]

    def are_born(paths: Collection[str]) -> set[str]:
        return met | {path for path, save in firsts if path in paths and _is_new(context, place, save)}

    def is_timely(old: str, row: int, save: changes.Change) -> bool:
        heads = store.split_heads(gone[old].heads)
        changed_ms = max((changes.time_of(context.db, head) for head in heads), default=save.time_ms)
        return row > recent.idle_row or pairing.is_timely(changed_ms, save.time_ms, context.world.now_ms())

    pairs = {
        old: to
        for old, to in _pair(context, place, gone, new, are_born).items()
        if _record(context, place, old) and (to in met or is_timely(old, *saves[to]))
    }
    # By now a new name may be gone again, or hold another device's file as well.
    for is_gone in (True, False):
        left = {
            path: base for path, base in gone.items() if path not in pairs and _record(context, place, path)
        }
        taken = set(pairs.values())
        since_idle = (save for path, (row, save) in saved if row > recent.idle_row and path not in taken)
        made = _as_made(context, place, since_idle if left else (), gone if is_gone else new)
        found = _pair(context, place, {old: left[old] for old in left if old not in made}, made, set)
        pairs, new = pairs | found, new | {to: made[to] for to in found.values()}
    pairs |= _rivals(context, place, gone, new, pairs, are_born)
    pairs |= _old_copies(context, place, gone, new, pairs, are_born)
    for old in [old for old in pairs if not gone[old].heads]:
        names = [place.record_name(path) for path in (old, pairs.pop(old))]
        doubles.list_return(context, names, new[names[1][2]].heads)
    # A rename that a power cut could undo would leave the file under both names.
    context.world.disk.flush(place.root.local(gone[old].local).rpartition("/")[0] for old in pairs)
    folders = _renamed_folders(context, place, pairs)
    # A folder is named by the last of its files, so a device that reads that has all the others.
    for old in sorted(pairs, key=lambda old: (old in folders, old)):
        heads = store.split_heads(new[pairs[old]].heads)
        note = Note(action=RENAME, renamed_to=pairs[old], renamed_as=heads)
        doubted = _doubted(context, place, gone[old], new[pairs[old]])
        _sign(context, place, gone[old], note._replace(renamed_folder=folders.get(old, "")), doubted)
    return list(pairs)


def _recent_saves(
    context: Context, place: Place, device: bytes, idle_row: int, missing: int
) -> Iterator[tuple[str, tuple[int, changes.Change]]]:
    """This device's saves in the root, oldest first, each with its path and row."""
    since_ms = context.world.now_ms() - pairing.COPY_MS
    found = changes.last_stored(context.db, device, idle_row, since_ms, _SEARCHED_EVENTS + 2 * missing)
    for row, change in reversed(found):
        name = split_name(change.name or "")
        if name[:2] == ("file", place.root.name) and change.via == place.actor.via:
            yield name[2], (row, change)


def _standing(
    context: Context, place: Place, paths: Iterable[str], met: Collection[str]
) -> Iterator[tuple[str, Base]]:
    """Yields those of the files that are on disk. One that waits to be united counts as the union."""
    for path in paths:
        if (base := store.base(context.db, place.id, path)) and base.digest and base.presence <= 0:
            record = _record(context, place, path) if path in met and not base.heads else None
            if heads := b"".join(record.version.heads) if record else base.heads:
                yield path, base._replace(heads=heads)


def _rivals(
    context: Context,
    place: Place,
    gone: dict[str, Base],
    new: dict[str, Base],
    pairs: dict[str, str],
    are_born: _AreBorn,
) -> dict[str, str]:
    """Pairs files that another device has renamed too with new ones that have any of their lines.

    No deletion is signed for such a file, so nothing else would tell that those lines now stand twice.
    """
    records = (_record(context, place, path) for path in gone if path not in pairs)
    moved = [gone[record.name[2]] for record in records if record and has_moved(context.db, record)]
    before = {base.path: _shown(context, place, base) for base in moved}
    after = _born(context, place, new, {*gone, *pairs.values()}, are_born) if moved else {}
    return pairing.similar_content(_lines(before, True), _lines(after, True), least=0)


def _old_copies(
    context: Context,
    place: Place,
    gone: dict[str, Base],
    new: dict[str, Base],
    pairs: dict[str, str],
    are_born: _AreBorn,
) -> dict[str, str]:
    """Pairs files with new ones that are like a version which an arrival replaced.

    An old copy was saved and then renamed. Taken for a deletion, that would drop the arrival unasked.
    """
    left = sorted(gone.keys() - pairs.keys())
    born = _born(context, place, new, {*gone, *pairs.values()}, are_born) if left else {}
    found: dict[str, str] = {}
    for old in left if born else ():
        replaced = store.replaced(context.db, place.id, old)
        if replaced and (record := _record(context, place, old)):
            after = _lines(born, content.blob_of(_shown(context, place, gone[old])) is None)
            versions = arrivals.earlier(context, record, replaced)
            matches = (pairing.similar_content({old: version.lines}, after) for version in versions)
            if match := next(filter(None, matches), None):
                found |= match
                del born[match[old]]
    return found


def _as_made(
    context: Context, place: Place, saves: Iterable[changes.Change], among: dict[str, Base]
) -> dict[str, Base]:
    """Returns those of the files that these saves created, each as it was then."""
    made = {}
    for save in saves:
        if (base := among.get(split_name(save.name or "")[2])) and _is_new(context, place, save):
            shown = _shown(context, place, base := base._replace(heads=save.id))
            made[base.path] = base._replace(digest=content.digest(shown, stubs=place.stubs))
    return made


def _pair(
    context: Context, place: Place, gone: dict[str, Base], new: dict[str, Base], are_born: _AreBorn
) -> dict[str, str]:
    new = {path: base for path, base in new.items() if path not in gone}
    pairs = pairing.same_content(*({path: b.digest for path, b in side.items()} for side in (gone, new)))
    left = [base for path, base in gone.items() if path not in pairs]
    if left and (after := _born(context, place, new, pairs.values(), are_born)):
        before = {base.path: _shown(context, place, base) for base in left}
        for is_prose in (True, False):
            pairs |= pairing.similar_content(_lines(before, is_prose), _lines(after, is_prose))
    return pairs


def _born(
    context: Context, place: Place, new: dict[str, Base], taken: Iterable[str], are_born: _AreBorn
) -> dict[str, merge.Content]:
    """What each new file shows, less those taken. One that was merely edited may resemble a deleted one."""
    free = new.keys() - taken
    return {path: _shown(context, place, new[path]) for path in sorted(free & are_born(free))}


def _lines(files: dict[str, merge.Content], is_prose: bool) -> dict[str, Sequence[str]]:
    """The text of the files of one kind. An edit to prose cannot be made in a file that is replaced whole."""
    return {p: content.lines_of(c) for p, c in files.items() if (content.blob_of(c) is None) == is_prose}


def _is_new(context: Context, place: Place, save: changes.Change) -> bool:
    if save.action != "edit":
        return True
    record = _record(context, place, split_name(save.name or "")[2])
    return record is not None and is_birth(context.records, record, context.records.projector.node(save.id))


def _record(context: Context, place: Place, path: str) -> Record | None:
    return context.records.get(context.space, place.record_name(path))


def _shown(context: Context, place: Place, base: Base) -> merge.Content:
    record = _record(context, place, base.path)
    return merge.show(version_at(context, record, base.heads)) if record else merge.Content()


def _renamed_folders(context: Context, place: Place, pairs: dict[str, str]) -> dict[str, str]:
    """Finds the folders that are gone, their files mostly to one place. Each is under one of its files."""
    went: dict[str, Counter[str]] = defaultdict(Counter)
    witness = {}
    for old, to in pairs.items():
        for folder, target in pairing.moved_folders(old, to):
            went[folder][target] += 1
            witness[folder, target] = old
    found: dict[str, str] = {}
    for folder in sorted(went):
        ((target, count),) = went[folder].most_common(1)
        is_inside = any(folder.startswith(f"{outer}/") for outer in found.values())
        if 2 * count > went[folder].total() and not is_inside and _is_gone(context, place, folder):
            found[witness[folder, target]] = folder
    return found


def _is_gone(context: Context, place: Place, folder: str) -> bool:
    try:
        return context.world.disk.stat(place.root.local(folder)) is None
    except OSError:
        return False


def _doubted(context: Context, place: Place, old: Base, new: Base) -> list[str]:
    """Returns the lines that a renamed file lacks, where an old copy may have been saved over it."""
    replaced = store.replaced(context.db, place.id, old.path) if old.digest != new.digest else []
    if not (replaced and (record := _record(context, place, old.path))):
        return []
    over, lines = version_at(context, record, old.heads), content.lines_of(_shown(context, place, new))
    is_backdated = context.world.disk.is_backdated(place.root.local(new.local))
    save = stale.Save(lines, content.lines_of(merge.show(over)), backdated=is_backdated)
    reading = stale.interpret(
        save, arrivals.earlier(context, record, replaced), arrivals.own_lines(context, record, over, lines)
    )
    kept = set(lines)
    return [line for line in (*reading.dropped, *reading.kept) if line not in kept]


def _sign(context: Context, place: Place, base: Base, note: Note, doubted: Sequence[str] = ()) -> bytes:
    """Deletes the old name as of its base, so that an edit which the file never had stays concurrent."""
    record = _record(context, place, base.path)
    assert record is not None
    version = version_at(context, record, base.heads)
    change = merge.diff(version, GONE)
    written = context.records.commit(context.space, record.name, change, version, place.actor, note)
    event, file = written.event, place.root.local(base.local)
    overwritten.report_left_behind(context.db, written.record, version, file, context.world.now_ms())
    if doubted:
        doubt = overwritten.Doubt(file, doubted, (), [base.heads.hex()])
        overwritten.report(context.db, written.record, doubt, context.world.now_ms())
    store.put_bases(context.db, [Base(place.id, base.path, base.path, event, 0, plan.ABSENT)])
    store.drop_replaced(context.db, place.id, base.path)
    return event


def sign_replaced(context: Context, work: Work, recent: Recent) -> None:
    """Signs the renames whose old names have been taken by unlike files, which would pass for edits.

    The next batch takes up those names, and finds each to hold a new file. If the new name is in this very
    batch, the old one waits until that has been recorded.
    """
    arriving = [v for v in work.visits.values() if v.copy.digest and not (v.base and v.base.digest)]
    known = [(v, v.base) for v in work.saves if v.record and v.base and v.base.digest]
    if not (known and (arriving or recent.met or changes.last_row(context.db) > recent.idle_row)):
        known = [(visit, base) for visit, base in known if base.presence > 0]
    replaced: dict[Place, dict[Base, Sequence[str]]] = defaultdict(dict)
    for visit, base in known:
        if before := _replaced_lines(context, visit):
            replaced[visit.place][base] = before
    for place, old in replaced.items():
        here = {v.path: content.lines_of(v.copy.content) for v in arriving if v.place is place and not v.hold}
        waiting = pairing.similar_content({base.path: lines for base, lines in old.items()}, here)
        with context.db.transaction():
            moved = sign_moved(context, place, (base for base in old if base.path not in waiting), recent)
        work.put_off([(place.id, path) for path in (*waiting, *moved)])


def put_off_replaced(context: Context, work: Work, but: Collection[Key]) -> list[Key]:
    """Leaves to the next batch the files that unlike ones have replaced, and returns them."""
    later = [visit.key for visit in work.saves if visit.key not in but and _replaced_lines(context, visit)]
    work.put_off(later)
    return later


def _replaced_lines(context: Context, visit: Visit) -> Sequence[str]:
    """The lines that a file had, if it is now unlike them."""
    base = visit.base
    if not (visit.record and base and base.digest):
        return ()
    is_current = base.stamp == visit.record.stamp
    before = content.lines_of(visit.record.content if is_current else _shown(context, visit.place, base))
    return () if pairing.is_alike(before, content.lines_of(visit.copy.content)) else before


def sign_displaced(context: Context, work: Work) -> None:
    """Signs the renames among a batch's saves whose old names are in use again, as after a swap.

    The next batch takes up those files, and finds each old name to hold a new file.
    """
    by_place: dict[Place, dict[str, Visit]] = defaultdict(dict)
    for visit in work.saves if len(work.saves) > 1 else ():
        by_place[visit.place][visit.path] = visit
    for place, saves in by_place.items():
        if not (pairs := _displaced(context, saves)):
            continue
        context.world.disk.flush(work.unflushed)
        with context.db.transaction():
            moved = [(_shown(context, place, base), base, to) for base, to in pairs]
            notes = [
                Note(follows=_sign(context, place, b, Note(action=RENAME, renamed_to=to))) for b, to in pairs
            ]
            for (shown, base, to), note in zip(moved, notes, strict=True):
                _sign_arrival(context, saves[to], shown, base, note)
        work.put_off([(place.id, path) for base, to in pairs for path in (base.path, to)])


def _displaced(context: Context, saves: dict[str, Visit]) -> list[tuple[Base, str]]:
    """Each file that gave way to an unlike one, and the free or vacated name that has its very content."""
    plain = {path: v for path, v in saves.items() if v.local == path and not v.growing}
    had = {
        path: v.base for path, v in plain.items() if v.record and v.base and v.base.digest and v.base.heads
    }
    if not had:
        return []
    has = {path: visit.copy.digest for path, visit in plain.items()}
    pairs = {}
    for old, to in pairing.same_content({path: base.digest for path, base in had.items()}, has).items():
        visit = saves[old]
        before = _shown(context, visit.place, had[old])
        is_intact = content.digest(before, stubs=False) == had[old].digest
        if is_intact and not pairing.is_alike(content.lines_of(before), content.lines_of(visit.copy.content)):
            pairs[old] = to
    while taken := [old for old, to in pairs.items() if to not in pairs and not _is_free(saves[to])]:
        pairs = {old: to for old, to in pairs.items() if old not in set(taken)}
    return [(had[old], to) for old, to in pairs.items()]


def _is_free(visit: Visit) -> bool:
    return visit.record is None or (visit.record.row.plain and visit.record.content.deleted)


def _sign_arrival(context: Context, visit: Visit, shown: merge.Content, old: Base, note: Note) -> None:
    place, base = visit.place, store.base(context.db, *visit.key)
    record = _record(context, place, visit.path)
    version = version_at(context, record, base.heads if base else b"") if record else merge.EMPTY
    name, change = place.record_name(visit.path), merge.diff_afresh(version, shown)
    event = context.records.commit(context.space, name, change, version, place.actor, note).event
    store.put_bases(context.db, [Base(*visit.key, visit.local, event, 0, old.digest, follows=old.follows)])
