"""The rig's disk, with ways to look that move no access time, and a watch on what syncd changes.

A followed link makes its target part of the mirror for edits: syncd may replace a linked file, and replace
or add files in a linked folder. It may never delete or move anything there.
"""

import posixpath

from syncd.disk import swap
from syncd.disk.interface import Kind
from syncd.system.paths import SUFFIX, below
from tests.rig.disk import FakeDisk

HOME = "/simulated/home"
FOLDER = f"{HOME}/notes"
STATE = "/simulated/state"
# Where links lead, and where that folder is while its drive is unplugged.
OUTSIDE, UNPLUGGED = f"{HOME}/dotfiles", "/simulated/unplugged"
_MAY_CHANGE = (FOLDER, STATE, f"{HOME}/.claude", f"{HOME}/.agents")


def is_below(folder, path):
    return below(folder, path) is not None


class Disk(FakeDisk):
    def __init__(self, *, follows_links=False):
        super().__init__()
        self.follows_links = follows_links
        self.trespasses = []
        """What syncd has changed outside its mirrors."""

    def user_make_folder(self, path):
        self._make_folders(path)
        self._user_did(path, True)

    def note(self, path):
        """The bytes of a file in the mirrored folder, through any link."""
        node = self._target(f"{FOLDER}/{path}")
        return node.data if node and node.kind is Kind.FILE else None

    def is_free(self, whole):
        folder, name = posixpath.split(whole)
        parent = self._target(folder)
        return parent is None or name not in parent.children

    def links(self, folder=FOLDER):
        """Each link in the mirrored folder, with what it says."""
        found, node = {}, self._find(folder)
        for name, child in sorted(node.children.items()) if node else ():
            if child.kind is Kind.LINK:
                found[f"{folder}/{name}"] = child.data.decode()
            elif child.kind is Kind.FOLDER:
                found |= self.links(f"{folder}/{name}")
        return found

    def working_links(self):
        """Those that lead out of the mirrored folder, to something that exists."""
        return {link: to for link, to in self.links().items() if is_below(OUTSIDE, to) and self._find(to)}

    def is_broken(self, path):
        """Whether a dangling or looping link is on the way to a file, so that saving it would fail."""
        broken = self.links().keys() - self.working_links().keys()
        return any(is_below(link, f"{FOLDER}/{path}") for link in broken)

    def is_linked(self, path):
        return any(is_below(link, f"{FOLDER}/{path}") for link in self.links())

    def notes(self):
        """The files that a user finds in the mirrored folder, through links too."""
        found = self.files(FOLDER)
        for link, target in self.working_links().items():
            path = below(FOLDER, link)
            found |= {f"{path}/{rest}": data for rest, data in self.files(target).items()}
            if (data := self.note(path)) is not None:
                found[path] = data
        return found

    def saved(self):
        """All that users have saved, wherever they have moved it."""
        return b"\n".join(data for top in (FOLDER, OUTSIDE, UNPLUGGED) for data in self.files(top).values())

    def _target(self, whole):
        try:
            return self._find(self._resolve(whole))
        except OSError:
            return None

    # syncd's side.

    def make_folders(self, path, anchor=""):
        is_new = self._target(path) is None
        super().make_folders(path, anchor)
        if is_new:
            self._changed("made", self._resolve(path))

    def create(self, path, *args, **options):
        super().create(path, *args, **options)
        self._changed("created", path)

    def exchange(self, first, second):
        super().exchange(first, second)
        self._changed("replaced", first)
        self._changed("replaced", second)

    def move(self, source, target):
        super().move(source, target)
        self._changed("moved", source, is_edit=False)
        self._changed("created", target)

    def remove(self, path):
        existed = not self.is_free(path)
        super().remove(path)
        if existed:
            self._changed("removed", path, is_edit=False)

    def remove_folder(self, path):
        if removed := super().remove_folder(path):
            self._changed("removed", path, is_edit=False)
        return removed

    def _changed(self, how, path, *, is_edit=True):
        real = self._resolve_parent(path)
        if any(is_below(folder, real) for folder in _MAY_CHANGE):
            return
        folder, name = posixpath.split(real)
        targets = self.working_links().values() if self.follows_links else ()
        if name.endswith(SUFFIX) or swap.is_set_aside(name):
            # A write is prepared beside its file, and syncd may always clear up after itself.
            is_allowed = not is_edit or any(is_below(to, real) or is_below(folder, to) for to in targets)
        else:
            is_allowed = is_edit and any(is_below(target, real) for target in targets)
        if not is_allowed:
            self.trespasses.append(f"{how} {real}")
