"""A root: a local folder, or one file, that is mirrored under a name every device shares.

Paths in the log are relative to a root and use `/`. This module decides which of them a root takes.
A relative path keeps the log's spelling until `Root.local` makes it absolute, with stand-ins for the names
that this platform cannot hold. Nothing else may join one to a folder.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any

from syncd import globs
from syncd.system import names
from syncd.system.paths import below, is_clutter
from syncd_protocol import limits

# The owner of the roots that `syncd track` made.
TRACKED = "track"

_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_NAME_BYTES = 255
_NOT_NAMES = frozenset({"", ".", ".."})
# Opens an exception among a root's exclusions. A bare `!` there is part of a name, as 0.1.0 stored it.
_EXCEPTION = "/!"


@dataclass(frozen=True)
class Root:
    """Several roots may share a name: each of their folders then gets every file.

    Patterns are anchored globs, and ignore letter case. Excluding a folder excludes all that is in it.
    """

    name: str
    # Absolute. It may be a link, and need not exist: the first file to arrive creates it.
    path: str
    # Set when `path` is one file, not a folder: that file's path in the log.
    file: str | None = None
    include: tuple[str, ...] = ("**",)
    exclude: tuple[str, ...] = ()
    # Read but never written, for a folder that its agent regenerates.
    capture_only: bool = False
    # Who writes there; events from this root carry the name. None is a person.
    agent: str | None = None
    # Follow links that the user made inside the folder, even to places outside it.
    follow_links: bool = False
    # An arriving new or changed script waits in `review`.
    hold_scripts: bool = True
    # Mirror even the files that git tracks.
    write_tracked: bool = False
    # While this folder (a checkout, an agent's settings) is missing, the root rests: nothing is
    # created, and nothing counts as deleted.
    anchor: str | None = None
    # What an agent takes the files for: `skills`, or one of `Mirror.holds`. Empty for a tracked folder.
    holds: str = ""
    # Whether an agent replaces `@path` in them with that file's text.
    imports: bool = False
    # The folder is a project's checkout, and the files are the user's own, hidden from git.
    in_project: bool = False

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> "Root":
        """Reads back `dataclasses.asdict`."""
        return Root(**{**fields, "include": tuple(fields["include"]), "exclude": tuple(fields["exclude"])})

    @property
    def folder(self) -> str:
        """The folder that is mirrored, or that holds the one mirrored file."""
        return self.path if self.file is None else os.path.dirname(self.path)

    def takes(self, relative: str) -> bool:
        """Whether a file at this path is mirrored."""
        if self.file is not None:
            return relative == self.file
        included = globs.matcher(self.include, ignore_case=True)(relative)
        return included and not (
            _has_clutter(relative) or (self.exclude and _excluder(self.exclude)(relative))
        )

    def may_hold(self, folder: str) -> bool:
        """Whether a scan has reason to look inside this folder."""
        if self.file is not None or _has_clutter(folder):
            return False
        if _excluder(self.exclude)(folder) and not any(
            globs.reaches(f"{glob.removeprefix(_EXCEPTION)}/**", folder)
            for glob in self.exclude
            if glob.startswith(_EXCEPTION)
        ):
            return False
        return any(globs.reaches(glob, folder) for glob in self.include)

    def watches(self) -> Iterator[tuple[str, bool]]:
        """The fewest folders that cover what the root takes, and whether each is watched recursively."""
        yield self.folder, False
        for glob in self.include if self.file is None else ():
            fixed, rest = globs.fixed_part(glob)
            yield self.local(fixed if rest else os.path.dirname(fixed)), "/" in rest or "**" in rest

    def local(self, relative: str) -> str:
        """Gives the absolute path for one that has no `path_fault`. It is inside the root on any platform."""
        if self.file is not None:
            return self.path
        return f"{self.path}/{names.HERE.on_disk(relative)}" if relative else self.path

    def relative(self, path: str) -> str | None:
        """The reverse of `local`. None for a path outside the root."""
        if self.file is not None:
            return self.file if path == self.path else None
        inside = below(self.path, path)
        return inside and names.HERE.in_log(inside)


def exclusions(patterns: Iterable[str]) -> tuple[str, ...]:
    """A root's `exclude`, from globs as a person wrote them. Raises `UsageError` for a malformed one."""
    found: list[str] = []
    for pattern in patterns:
        globs.check(pattern)
        mark = _EXCEPTION if pattern.startswith("!") else ""
        found += [mark + glob for glob in globs.anchored(pattern.removeprefix("!"))]
    return tuple(found)


def path_fault(relative: str) -> str | None:
    """Why this cannot be a path inside a root, or None if it can."""
    if _UNWRITABLE.search(relative):
        return "its name has control characters or is not valid Unicode"
    parts = relative.split("/")
    if not _NOT_NAMES.isdisjoint(parts):
        return "its path leaves the folder"
    if len(parts) > limits.PATH_DEPTH:
        return f"it is more than {limits.PATH_DEPTH} folders deep"
    encoded = relative.encode()
    if len(encoded) > limits.PATH_BYTES or max(map(len, encoded.split(b"/"))) > _NAME_BYTES:
        return "its path is too long"
    return None


def _has_clutter(relative: str) -> bool:
    return any(map(is_clutter, relative.split("/")))


@lru_cache(maxsize=256)
def _excluder(exclude: tuple[str, ...]) -> Callable[[str], bool]:
    """A test of whether these exclusions cover a path. Neighbours of one kind are matched in one pass."""
    runs = []
    for is_exception, run in groupby(exclude, lambda glob: glob.startswith(_EXCEPTION)):
        patterns = tuple(glob.removeprefix(_EXCEPTION).rstrip("/") for glob in run)
        runs.append((is_exception, globs.matcher(patterns, below=True, ignore_case=True)))
    return lambda path: globs.selects((is_exception, match(path)) for is_exception, match in runs)
