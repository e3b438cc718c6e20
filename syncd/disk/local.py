"""The real disk."""

import contextlib
import errno
import os
import stat as modes
import time
from collections.abc import Iterable
from pathlib import Path

from syncd.disk.interface import Kind, Reading, Stat
from syncd.system import files
from syncd.system.locks import FolderClaims
from syncd.system.paths import below, realpath

_KINDS = {modes.S_IFREG: Kind.FILE, modes.S_IFDIR: Kind.FOLDER, modes.S_IFLNK: Kind.LINK}
_ABSENT = (FileNotFoundError, NotADirectoryError)
_SECOND_NS = 1_000_000_000
# FAT keeps only even seconds.
_COARSE_TICK_NS = 2 * _SECOND_NS
# Past this many paths, one flush of their file system is quicker than one flush each.
_FLUSH_SINGLY = 16
_FOLDERS_KEPT = 1000


class LocalDisk:
    def __init__(self) -> None:
        self._claims = FolderClaims()
        self._access_times = files.AccessTimes()
        self._flushed: dict[str, str] = {}
        """The signature that a folder had just before it was last flushed."""

    def __del__(self) -> None:
        self.release()

    def stat(self, path: str, *, follow: bool = True) -> Stat | None:
        """Describes what is at the path, or returns None if nothing is."""
        now_ns = time.time_ns()
        try:
            return _describe(os.stat(path, follow_symlinks=follow), now_ns)
        except _ABSENT:
            return None

    def entries(self, folder: str) -> dict[str, Stat]:
        """Describes everything in a folder by name, without following links."""
        now_ns = time.time_ns()
        return {name: _describe(found, now_ns) for name, found in files.entries(folder)}

    def names(self, folder: str) -> list[str]:
        """Lists a folder's names in order."""
        return sorted(os.listdir(folder))

    def real(self, path: str) -> str:
        """Resolves every link in the path."""
        return realpath(path)

    def read(self, path: str, limit: int) -> Reading | None:
        """Reads a plain file of at most `limit` bytes, or returns None if it is missing."""
        now_ns = time.time_ns()
        try:
            descriptor = files.open_to_read(path)
        except _ABSENT:
            return None
        try:
            before = os.fstat(descriptor)
            if not modes.S_ISREG(before.st_mode):
                code = errno.EISDIR if modes.S_ISDIR(before.st_mode) else errno.EINVAL
                raise OSError(code, "Not a plain file", path)
            if before.st_size > limit:
                raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), path)
            data = os.read(descriptor, before.st_size + 1)
            busy = files.has_writer(descriptor) or len(data) != before.st_size
            busy = busy or files.changed_ns(os.fstat(descriptor)) != files.changed_ns(before)
            return Reading(data, _describe(before, now_ns), busy)
        finally:
            os.close(descriptor)

    def make_folders(self, path: str, anchor: str = "") -> None:
        """Makes a folder and any that are missing above it, short of `anchor`."""
        if below(path, anchor) is None:
            if (parent := path.rpartition("/")[0]) and not os.path.lexists(parent):
                self.make_folders(parent, anchor)
            Path(path).mkdir(exist_ok=True)

    def create(self, path: str, data: bytes, mode: int, *, exact: bool = False) -> None:
        """Writes a new file, and fails if one is there. `exact` ignores the umask."""
        descriptor = files.open_file(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode)
        try:
            if exact:
                files.set_mode(descriptor, mode)
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
            if data:
                self._access_times.mark(descriptor)
        except OSError:
            files.remove(path)
            raise
        finally:
            os.close(descriptor)

    def move(self, source: str, target: str) -> None:
        """Renames a file, and fails if the target exists."""
        files.move(source, target)

    def exchange(self, first: str, second: str) -> None:
        """Swaps two files."""
        files.exchange(first, second)

    def finish_exchange(self, first: str, second: str) -> None:
        """Completes a swap that a crash interrupted."""
        files.finish_exchange(first, second)

    def remove(self, path: str) -> None:
        """Deletes a file, if it is there."""
        with contextlib.suppress(*_ABSENT):
            files.remove(path)

    def remove_folder(self, path: str) -> bool:
        """Deletes a folder if it is empty, and returns whether it did."""
        try:
            os.rmdir(path)
        except OSError:
            return False
        return True

    def flush(self, paths: Iterable[str]) -> None:
        """Makes these files and folders durable."""
        unique = list(dict.fromkeys(paths))
        if len(unique) > _FLUSH_SINGLY and files.flush_file_systems(unique):
            return
        for path in unique:
            # Flushing a folder empties the drive's cache even if none of its names has changed.
            signature = self._folder_signature(path)
            if not signature or self._flushed.get(path) != signature:
                files.flush_path(path)
                if len(self._flushed) >= _FOLDERS_KEPT:
                    self._flushed.clear()
                self._flushed |= {path: signature} if signature else {}

    def _folder_signature(self, path: str) -> str:
        """What any change to a folder's names would alter. Empty for a file, or if it is too soon to tell."""
        with contextlib.suppress(OSError):
            if (found := self.stat(path)) and found.kind is Kind.FOLDER:
                return found.signature
        return ""

    def is_unread(self, path: str) -> bool:
        """Whether nothing has read the file since syncd wrote it, as far as the system can tell."""
        return self._access_times.is_unread(path)

    def track_reads(self, path: str) -> bool:
        """Keeps `is_unread` true of this file past a save, and returns whether the last one was unread."""
        return self._access_times.track(path)

    def untrack_reads(self, path: str) -> None:
        """Stops tracking reads of the file."""
        self._access_times.untrack(path)

    def is_backdated(self, path: str) -> bool:
        """Whether the file was given an older time than its last change, as a restored copy is."""
        try:
            found = os.stat(path)
        except OSError:
            return False
        return found.st_ctime_ns - found.st_mtime_ns > _COARSE_TICK_NS

    def predates_boot(self, stat: Stat) -> bool:
        """Whether the file was last written before the machine started."""
        return stat.modified_ns < files.boot_time_ns()

    def claim(self, folder: str) -> bool:
        """Locks a folder against other running devices, and returns whether it is now ours."""
        return self._claims.claim(folder)

    def release(self, folder: str | None = None) -> None:
        """Unlocks one claimed folder, or all of them."""
        if folder is None:
            self._access_times.untrack()
        self._claims.release(folder)


def _describe(found: os.stat_result, now_ns: int) -> Stat:
    modified_ns, mode = found.st_mtime_ns, files.mode_of(found)
    signature = ""
    if abs(now_ns - modified_ns) > (files.TICK_NS if modified_ns % _SECOND_NS else _COARSE_TICK_NS):
        signature = f"{found.st_ino:x}.{found.st_size:x}.{mode:x}.{modified_ns:x}.{files.changed_ns(found):x}"
    kind = _KINDS.get(modes.S_IFMT(mode), Kind.OTHER)
    return Stat(kind, found.st_size, modes.S_IMODE(mode), found.st_ino, modified_ns, signature)
