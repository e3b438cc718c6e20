"""Skills that one of a device's skill folders does without.

Each agent's folder gets a copy of every skill. When a copy vanishes and another folder here still has the
skill, that is no deletion: the skill is left out of the one folder, until a folder of its name is made there.
It is deleted everywhere when the original goes, or the last copy on a device.
"""

from collections.abc import Iterator
from itertools import takewhile

from syncd.disk.interface import Kind
from syncd.log import changes, names
from syncd.mirrors import absence_store as absences
from syncd.mirrors import losses, store
from syncd.mirrors.holds import Reason
from syncd.mirrors.places import Place
from syncd.mirrors.queue import Queue
from syncd.mirrors.store import Base
from syncd.mirrors.visit import Context, Visit
from syncd.system.paths import folders_of


def leave_out(context: Context, place: Place, skills: set[str], gone: list[Base]) -> set[str]:
    """Of these missing skills, stops mirroring those that were only copies. Returns their files' paths."""
    files: dict[str, list[Base]] = {}
    for base in gone:
        if folders := skills.intersection(folders_of(base.path)):
            files.setdefault(min(folders), []).append(base)
    db, disk, spared = context.db, context.world.disk, set[str]()
    for skill, bases in files.items():
        if not _is_copy(context, place, skill, bases):
            continue
        spared.update(base.path for base in bases)
        if disk.stat(place.root.local(skill)) is None:
            absences.set_left_out(db, place.id, skill, is_out=True)
        for base in bases:
            store.drop_base(db, place.id, base.path)
            # If its folder is still there, the file is written again.
            store.put_hold(db, store.Hold(place.id, base.path, Reason.BEHIND))
    return spared


def _is_copy(context: Context, place: Place, skill: str, bases: list[Base]) -> bool:
    """The original was made on this device, in the only folder where the skill was ever saved."""
    is_copy = all(base.arrived for base in bases) or not _was_made_here(context, place, skill)
    return any(
        is_copy or not all(base.arrived for base in store.present_in(context.db, other.id, skill))
        for other in _holders(context, place, skill)
    )


def _was_made_here(context: Context, place: Place, skill: str) -> bool:
    name = place.record_name(f"{skill}/{losses.SKILL_FILE}")
    history = changes.newest_first(context.db, changes.Filter(name=name))
    since = list(takewhile(lambda change: change.action not in ("delete", "rename"), history))
    return bool(since) and since[-1].author == names.own_device(context.db)


def _holders(context: Context, place: Place, skill: str) -> Iterator[Place]:
    """The other folders here that mirror the skill and have it."""
    path = f"{skill}/{losses.SKILL_FILE}"
    for other in context.places.named(place.root.name):
        base = store.base(context.db, other.id, path)
        is_mirrored = other is not place and other.awake and other.root.takes(path) and base and base.digest
        if is_mirrored and context.world.disk.stat(other.root.local(path)):
            yield other


def note_alias(context: Context, visit: Visit) -> None:
    """For a skill that is only a link to another folder's. If the link goes, no copy takes its place."""
    if (skill := losses.skill_of(visit.path)) and len(context.places.named(visit.place.root.name)) > 1:
        absences.set_left_out(context.db, visit.place.id, skill, is_out=True)


def is_left_out(context: Context, visit: Visit) -> bool:
    """Whether a file belongs to a skill that its folder does without. Deleting the skill ends that."""
    db, place = context.db, visit.place
    if not (left_out := absences.left_out(db, place.id)):
        return False
    skills = set(left_out).intersection(folders_of(visit.path))
    if losses.skill_of(visit.path) in skills and not visit.desired:
        absences.set_left_out(db, place.id, losses.skill_of(visit.path), is_out=False)
        return False
    return bool(visit.desired) and any(context.world.disk.stat(place.root.local(s)) is None for s in skills)


def take_back(context: Context, queue: Queue, place: Place, folder: str) -> None:
    """Fills a folder that was made again under the name of a skill that was left out."""
    if folder not in absences.left_out(context.db, place.id):
        return
    stat = context.world.disk.stat(place.root.local(folder), follow=False)
    if stat and stat.kind is Kind.FOLDER:
        absences.set_left_out(context.db, place.id, folder, is_out=False)
        for other in context.places.named(place.root.name):
            paths = (base.path for base in store.present_in(context.db, other.id, folder))
            queue.records.update(dict.fromkeys((place.id, p) for p in paths if place.root.takes(p)))
