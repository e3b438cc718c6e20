"""A disk in memory, with the faults of a real one.

`FakeDisk` is a `syncd.disk.interface.Disk`. The `user_*` methods act as the person at the keyboard does.
`before` is called ahead of every call that syncd makes, so a test can crash there, or save a file.
"""

import errno
import os
import posixpath
import unicodedata
from dataclasses import dataclass, field

from syncd.disk.interface import Kind, Reading, Stat
from syncd.system.paths import below, folders_of


class Crash(BaseException):
    """Raised from a `before` hook to stop the process at that point. Nothing may catch it."""


@dataclass(eq=False)
class Node:
    kind: Kind
    inode: int
    mode: int
    changed: int
    data: bytes = b""
    children: dict = field(default_factory=dict)
    # What a power cut would leave.
    flushed_data: bytes = b""
    flushed_children: dict = field(default_factory=dict)
    writers: int = 0
    # syncd made it and no user has read it since; a user put it there with an old time.
    unread: bool = False
    backdated: bool = False


def _error(code, path):
    return OSError(code, os.strerror(code), path)


class FakeDisk:
    def __init__(self, *, case_insensitive=False):
        self.case_insensitive = case_insensitive
        self.full = False
        # Paths at and below which writing, or reading, is refused.
        self.read_only = set()
        self.unreadable = set()
        # Folders that another device has claimed.
        self.taken = set()
        self.before = lambda call, path: None
        # How many calls have changed the disk, and the paths that a watcher would report.
        self.writes = 0
        self.hints = []
        self._tracked = {}
        self._clock = self._booted = 0
        self._root = self._node(Kind.FOLDER, 0o755)

    # The user's side. No hook runs, and no fault applies.

    def user_write(self, path, data, *, mode=None, flush=True, in_place=True, backdated=False):
        """Saves a file. With `in_place=False` it replaces the file, as many editors do."""
        path = self._resolve(path)
        self._make_folders(posixpath.dirname(path))
        node = self._find(path)
        if node is None or not in_place:
            node = self._node(Kind.FILE, node.mode if node else 0o644)
            self._link(path, node)
        node.data, node.changed = data.encode() if isinstance(data, str) else data, self._tick()
        node.mode, node.backdated = node.mode if mode is None else mode, backdated
        self._user_did(path, flush)

    def user_read(self, path):
        """Reads a file as a program does, which moves its access time."""
        if node := self._find(self._resolve(path)):
            node.unread = False
        return self.peek(path)

    def peek(self, path):
        """A file's bytes, for a check that must leave no trace."""
        node = self._find(self._resolve(path))
        return node.data if node and node.kind is Kind.FILE else None

    def user_remove(self, path, *, flush=True):
        """Removes a file, or a folder with all that is in it."""
        path = self._listed(self._resolve_parent(path))
        if self._find(path):
            self._link(path, None)
            self._user_did(path, flush)

    def user_rename(self, source, target, *, flush=True):
        node, source = self._find(source), self._listed(source)
        self._make_folders(posixpath.dirname(target))
        self._link(source, None)
        self._link(target, node)
        node.changed = self._tick()
        self.hints.append(source)
        self._user_did(source, flush)
        self._user_did(target, flush)

    def user_link(self, path, target):
        self._make_folders(posixpath.dirname(path))
        self._link(path, self._node(Kind.LINK, 0o777, target.encode()))
        self._user_did(path, True)

    def user_hold_open(self, path, held=True):
        self._find(self._resolve(path)).writers = int(held)
        self.hints.append(path)

    def files(self, folder):
        """Every file below a folder: relative path -> bytes."""
        found, node = {}, self._find(self._resolve(folder))
        for name, child in sorted(node.children.items()) if node else ():
            if child.kind is Kind.FOLDER:
                found |= {f"{name}/{rest}": data for rest, data in self.files(f"{folder}/{name}").items()}
            elif child.kind is Kind.FILE:
                found[name] = child.data
        return found

    def take_hints(self):
        hints, self.hints = list(dict.fromkeys(self.hints)), []
        return hints

    def power_cut(self, keep=lambda: False):
        """Loses what was not flushed. `keep()` says, for each file and folder, if it got there anyway."""
        self._settle(self._root, keep)
        self._booted, self.hints, self._tracked = self._tick(), [], {}

    def _settle(self, node, keep):
        if (node.data, node.children) != (node.flushed_data, node.flushed_children) and not keep():
            node.data, node.children, node.changed = node.flushed_data, node.flushed_children, self._tick()
        node.flushed_data, node.flushed_children, node.writers = node.data, dict(node.children), 0
        for _, child in sorted(node.children.items()):
            self._settle(child, keep)

    def _user_did(self, path, flush):
        self.hints.append(self._listed(path))
        while flush:
            self._flush(path)
            flush, path = path != "/", posixpath.dirname(path)

    # syncd's side.

    def stat(self, path, *, follow=True):
        self.before("stat", path)
        node = self._find(self._resolve(path) if follow else self._resolve_parent(path))
        return node and self._stat(node)

    def entries(self, folder):
        node = self._folder(self._reading("entries", folder))
        return {name: self._stat(child) for name, child in sorted(node.children.items())}

    def names(self, folder):
        return sorted(self._folder(self._reading("names", folder)).children)

    def real(self, path):
        self.before("real", path)
        return self._resolve(path)

    def read(self, path, limit):
        node = self._find(self._reading("read", path))
        if node is None:
            return None
        if node.kind is not Kind.FILE:
            raise _error(errno.EISDIR, path)
        if len(node.data) > limit:
            raise _error(errno.EFBIG, path)
        return Reading(node.data, self._stat(node), node.writers > 0)

    def make_folders(self, path, anchor=""):
        self.before("make_folders", path)
        if below(path, anchor) is not None:
            return
        for folder in (path, *folders_of(path)):
            is_ours = below(folder, anchor) is None and not self._find(self._resolve_parent(folder))
            if not (is_ours or self._find(self._resolve(folder))):
                raise _error(errno.ENOENT, path)
        path = self._resolve(path)
        if self._find(path) is None:
            self._check_writable(path, grows=True)
        self._make_folders(path)

    def create(self, path, data, mode, *, exact=False):
        path = self._writing("create", path, grows=True)
        if self._find(path):
            raise _error(errno.EEXIST, path)
        node = self._node(Kind.FILE, mode if exact else mode & ~0o022, data)
        node.unread = True
        self._link(path, node)

    def move(self, source, target):
        target, source = self._writing("move", target), self._resolve_parent(source)
        node = self._existing(source)
        if self._find(target):
            raise _error(errno.EEXIST, target)
        self._link(target, node)
        self._link(source, None)
        node.changed = self._tick()
        self.hints.append(source)

    def exchange(self, first, second):
        second, first = self._writing("exchange", second), self._resolve_parent(first)
        one, other = self._existing(first), self._existing(second)
        self._link(first, other)
        self._link(second, one)
        one.changed = other.changed = self._tick()

    def finish_exchange(self, first, second):
        pass

    def remove(self, path):
        path = self._writing("remove", path)
        node = self._find(path)
        if node and node.kind is Kind.FOLDER:
            raise _error(errno.EISDIR, path)
        if node:
            self._link(path, None)

    def remove_folder(self, path):
        try:
            path = self._writing("remove_folder", path)
        except OSError:
            return False
        node = self._find(path)
        if node is None or node.kind is not Kind.FOLDER or node.children:
            return False
        self._link(path, None)
        return True

    def flush(self, paths):
        for path in dict.fromkeys(paths):
            self.before("flush", path)
            self._flush(self._resolve(path))

    def is_unread(self, path):
        node = self._tracked.get(path) or self._find(self._resolve(path))
        return bool(node and node.unread)

    def track_reads(self, path):
        was_unread = path in self._tracked and self.is_unread(path)
        self._tracked[path] = self._find(self._resolve(path))
        return was_unread

    def untrack_reads(self, path):
        self._tracked.pop(path, None)

    def is_backdated(self, path):
        node = self._find(self._resolve(path))
        return bool(node and node.backdated)

    def predates_boot(self, stat):
        return stat.modified_ns < self._booted

    def claim(self, folder):
        return folder not in self.taken

    def release(self, folder=None):
        """This device's own claims stop nobody here; `taken` stands for another device's."""

    # The tree.

    def _tick(self):
        self._clock += 1
        return self._clock

    def _node(self, kind, mode, data=b""):
        now = self._tick()
        return Node(kind, now, mode, now, data)

    def _stat(self, node):
        signature = f"{node.inode}.{node.changed}"
        return Stat(node.kind, len(node.data), node.mode, node.inode, node.changed, signature)

    def _spelling(self, folder, name):
        if not self.case_insensitive or name in folder.children:
            return name
        same = unicodedata.normalize("NFC", name).casefold()
        return next((n for n in folder.children if unicodedata.normalize("NFC", n).casefold() == same), name)

    def _listed(self, path):
        """The path as a watcher reports it: in the disk's own spelling."""
        folder, name = posixpath.split(path)
        parent = self._find(folder) if self.case_insensitive and name else None
        return posixpath.join(self._listed(folder), self._spelling(parent, name)) if parent else path

    def _find(self, path):
        node = self._root
        for name in filter(None, path.split("/")):
            node = node.children.get(self._spelling(node, name))
            if node is None:
                return None
        return node

    def _existing(self, path):
        node = self._find(path)
        if node is None:
            raise _error(errno.ENOENT, path)
        return node

    def _folder(self, path):
        node = self._existing(path)
        if node.kind is not Kind.FOLDER:
            raise _error(errno.ENOTDIR, path)
        return node

    def _resolve(self, path, depth=0):
        done, node = "", self._root
        for name in filter(None, posixpath.normpath(path).split("/")):
            parent, done = done, f"{done}/{name}"
            node = node and node.children.get(self._spelling(node, name))
            if node and node.kind is Kind.LINK and depth < 8:
                done = self._resolve(posixpath.join(parent or "/", node.data.decode()), depth + 1)
                node = self._find(done)
        return done or "/"

    def _resolve_parent(self, path):
        folder, name = posixpath.split(path)
        return posixpath.join(self._resolve(folder), name)

    def _link(self, path, node):
        folder = self._folder(posixpath.dirname(path))
        name = self._spelling(folder, posixpath.basename(path))
        if node is None:
            del folder.children[name]
        else:
            folder.children[name] = node

    def _make_folders(self, path):
        if self._find(path) is None:
            self._make_folders(posixpath.dirname(path))
            self._link(path, self._node(Kind.FOLDER, 0o755))
            self.hints.append(path)
        elif self._find(path).kind is not Kind.FOLDER:
            raise _error(errno.EEXIST, path)

    def _flush(self, path):
        if node := self._find(path):
            node.flushed_data, node.flushed_children = node.data, dict(node.children)

    def _reading(self, call, path):
        self.before(call, path)
        path = self._resolve(path)
        if any(f"{path}/".startswith(f"{barred}/") for barred in self.unreadable):
            raise _error(errno.EACCES, path)
        return path

    def _writing(self, call, path, *, grows=False):
        self.before(call, path)
        path = self._resolve_parent(path)
        self._check_writable(path, grows=grows)
        self.hints.append(path)
        return path

    def _check_writable(self, path, *, grows):
        if any(f"{path}/".startswith(f"{barred}/") for barred in self.read_only):
            raise _error(errno.EROFS, path)
        if grows and self.full:
            raise _error(errno.ENOSPC, path)
        self.writes += 1
