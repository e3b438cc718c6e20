"""What a deletion from elsewhere does to files that are reached through a link.

What a link leads to is its owner's, so it is never deleted or emptied. Once all that is mirrored through a
link has been deleted, the link is taken away. Until then each such file is kept, and `status` names it.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence

from syncd.db.database import Database
from syncd.disk import block, links, swap
from syncd.disk.interface import Disk, Kind, Stat
from syncd.disk.roots import Root
from syncd.git import tracking as git_tracking
from syncd.mirrors import deleted_here, store
from syncd.mirrors.holds import BlockedError, Reason
from syncd.mirrors.places import Place
from syncd.mirrors.readings import as_read
from syncd.mirrors.visit import Context, Visit
from syncd.system import names
from syncd.system.paths import below
from syncd_protocol import limits


def link_to(disk: Disk, place: Place, local: str) -> str | None:
    """The first link on the way to a file, inside the tracked folder or the agent's home.

    If that folder is itself a link, or lies behind one, that is only how this machine spells its path.
    The exception is an agent's home that leads to files that git tracks: those are the repository's.
    """
    root = place.root
    path = root.local(local)
    if root.file is not None:
        return links.first_link(disk, path, path)
    if not root.follow_links:
        return links.first_link(disk, f"{root.folder}/", path)
    home = _agent_home(root)
    if home is None or (links.is_link(disk, home) and git_tracking.is_tracked(disk.real(path))):
        return links.first_link(disk, home or root.folder, path)
    return links.first_link(disk, f"{home}/", path)


def _agent_home(root: Root) -> str | None:
    """The folder such as `~/.claude` or `~/.agents` that the root is, or lies in."""
    if root.anchor and below(root.anchor, root.folder) is not None:
        return root.anchor
    parent = os.path.dirname(root.folder)
    return parent if os.path.basename(parent) == ".agents" else None


def kept(disk: Disk, visit: Visit) -> BlockedError:
    """Why a deleted file that is behind a link is still here."""
    link = link_to(disk, visit.place, visit.local)
    cause = f"it was deleted elsewhere, and nothing is deleted through the link {link}"
    return BlockedError(Reason.KEPT, cause)


def keeps_files(db: Database, place: Place) -> bool:
    """Whether this root keeps a linked file that was deleted elsewhere."""
    return any(reason == Reason.KEPT for reason, *_ in store.causes(db, place.id))


def remove_spent_links(context: Context, place: Place) -> None:
    """Takes away each link through which only deleted files are mirrored."""
    db, disk = context.db, context.world.disk
    kept = {held.path for held in store.holds(db, place.id) if held.reason == Reason.KEPT}
    if not kept:
        return
    bases = list(store.present(db, place.id))
    behind: dict[str | None, list[store.Base]] = {}
    for base in bases:
        if base.path in kept:
            behind.setdefault(link_to(disk, place, base.local), []).append(base)
    live = {
        path
        for base in bases
        if base.path not in kept and place.root.takes(base.local)
        for path in _with_folders(place.root.local(base.local))
    }
    for link in sorted(filter(None, behind.keys() - live)):
        with contextlib.suppress(OSError, block.BrokenBlockError):
            if _is_removable(disk, place, link) and _is_unchanged(context, place, link, behind[link]):
                _remove_our_block(disk, link)
                links.remove_link(disk, link)
                deleted_here.note(context, [(place, base) for base in behind[link]])


def _with_folders(path: str) -> list[str]:
    return [path, *_with_folders(path.rpartition("/")[0])] if path else []


def _is_removable(disk: Disk, place: Place, link: str) -> bool:
    """A link that is the root, or a folder such as `rules`, also says where future files go."""
    root = place.root
    if not root.relative(link) or (root.name != "skills" and link in dict(root.watches())):
        return False
    folder, name = os.path.split(link)
    return root.write_tracked or not git_tracking.is_tracked(f"{disk.real(folder)}/{name}")


def _is_unchanged(context: Context, place: Place, link: str, bases: Sequence[store.Base]) -> bool:
    """Whether nothing behind the link is new or edited. The watcher may not have told of a save yet."""
    disk, known = context.world.disk, {base.local: base for base in bases}
    for local in _files_at(disk, place.root, place.root.relative(link) or "", disk.stat(link)):
        base = known.get(local)
        visit = Visit(place, base.path if base else local, local, base, None)
        reading = disk.read(visit.shown, limits.FILE_BYTES)
        if reading and as_read(context, visit, reading).digest != (base.digest if base else b""):
            return False
    return True


def _files_at(disk: Disk, root: Root, local: str, stat: Stat | None) -> Iterator[str]:
    """The root's files at or below a path. As in a scan, no second link to a folder is followed."""
    if stat and stat.kind is Kind.FOLDER:
        for name, inner in disk.entries(root.local(local)).items() if root.may_hold(local) else ():
            yield from _files_at(disk, root, f"{local}/{names.HERE.in_log(name)}", inner)
    elif root.takes(local) and (found := disk.stat(root.local(local))) and found.kind is Kind.FILE:
        yield local


def _remove_our_block(disk: Disk, link: str) -> None:
    """Without the link, nothing would update a briefing that was written through it, or take it out."""
    stat = disk.stat(link)
    reading = disk.read(link, limits.FILE_BYTES) if stat and stat.kind is Kind.FILE else None
    if reading and link.endswith(".md"):
        swap.rewrite(disk, link, reading.data, block.remove(reading.data))
