"""Which files git tracks or ignores, and keeping syncd's own files out of its sight."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from syncd.git.checkout import Checkout, contents, locate
from syncd.git.process import run
from syncd.system import files
from syncd.system.paths import join, realpath

_HIDDEN_BY_US = b"# syncd keeps the next line"
_SMALL_INDEX_BYTES = 1_000_000
# Versions 2 and 3 hold each path whole. Version 4 leaves out what it shares with the one before.
_PLAIN_INDEX = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")


def is_tracked(real_path: str) -> bool:
    """Whether git tracks this file. Runs git once for each folder and state of the index."""
    folder, name = os.path.split(real_path)
    checkout = locate(folder)
    return checkout is not None and name in _tracked(checkout, folder, "*")


def was_added(real_path: str, checkout: Checkout | None = None) -> bool:
    """`is_tracked`, for a name that git should not have: runs no git if the index plainly lacks it."""
    folder, name = os.path.split(real_path)
    checkout = checkout if checkout and checkout.root == folder else locate(folder)
    return checkout is not None and _may_have(checkout, name) and name in _tracked(checkout, folder, "*")


def _may_have(checkout: Checkout, name: str) -> bool:
    """A split or sparse index keeps some of its paths elsewhere."""
    index = join(checkout.git_dir, "index")
    with suppress(OSError):
        is_split = any(each.startswith("sharedindex.") for each in os.listdir(checkout.git_dir))
        if not is_split and os.path.getsize(index) <= _SMALL_INDEX_BYTES:
            data = contents(index)
            return not data.startswith(_PLAIN_INDEX) or b"sdir" in data or os.fsencode(name) + b"\0" in data
    return True


def tracks_inside(real_folder: str) -> bool:
    """Whether git tracks any file under this folder. Runs git, as `is_tracked` does."""
    checkout = locate(real_folder)
    return checkout is not None and bool(_tracked(checkout, real_folder, "**"))


def is_ignored(checkout: Checkout, real_folder: str) -> bool:
    """Whether git would overlook a new file in this folder. Runs git."""
    return run(checkout.root, "check-ignore", "--quiet", "--", f"{real_folder}/new") is not None


def is_shown(checkout: Checkout, real_path: str, rules: bytes) -> bool:
    """Whether a `!` line in a `.gitignore` overrules `hide`. Runs git once for each state of `rules`."""
    verdict = (
        run(checkout.root, "check-ignore", "--verbose", "--no-index", "--", real_path, state=rules) or ""
    )
    return ":!" in verdict.partition("\t")[0]


def is_busy(checkout: Checkout) -> bool:
    """Whether git is changing the working tree now, so that the index does not describe it."""
    return os.path.exists(join(checkout.git_dir, "index.lock"))


def _tracked(checkout: Checkout, folder: str, depth: str) -> frozenset[str]:
    index = join(checkout.git_dir, "index")
    try:
        state = os.stat(index)
    except OSError:
        return frozenset()
    prefix = join(folder, "").removeprefix(join(checkout.root, ""))
    return _listed(checkout.root, index, prefix, depth, (state.st_ino, state.st_mtime_ns, state.st_size))


@lru_cache(maxsize=2048)
def _listed(root: str, index: str, prefix: str, depth: str, state: tuple[int, ...]) -> frozenset[str]:
    listing = run(root, "ls-files", "-z", "--", f":(glob){escape(prefix)}{depth}", state=state)
    if listing is None:
        # Git is missing or will not open the repository. The usual index holds each path whole.
        found = re.findall(re.escape(os.fsencode(prefix)) + rb"[^\0-\x1f]+(?=\0)", contents(index))
        return frozenset(os.fsdecode(path).removeprefix(prefix) for path in found)
    return frozenset(path.removeprefix(prefix) for path in listing.split("\0") if path)


def escape(path: str) -> str:
    """A path as a git pattern that matches it alone."""
    return re.sub(r"([\\*?\[])", r"\\\1", path)


def hide(checkout: Checkout, patterns: Iterable[str]) -> None:
    """Adds gitignore patterns to `info/exclude`, which all worktrees share. May raise OSError."""
    path = join(checkout.common_dir, "info", "exclude")
    before = contents(path)
    entries = dict.fromkeys(_entry(pattern) for pattern in patterns if "\n" not in pattern)
    added = b"".join(entry for entry in entries if entry not in before)
    if added:
        # At the top, so that the user's lines overrule ours and keep their bytes, final newline or not.
        mark = b"\xef\xbb\xbf" if before.startswith(b"\xef\xbb\xbf") else b""
        _replace(path, mark + added + before.removeprefix(mark))


def is_hidden(common_dir: str, patterns: Iterable[str]) -> bool:
    """Whether all that `hide` added for these patterns is still there. May raise OSError."""
    listed = contents(join(common_dir, "info", "exclude"))
    return all(_entry(pattern) in listed for pattern in patterns)


def unhide(checkout: Checkout, patterns: Iterable[str] | None = None) -> None:
    """Takes out what `hide` added: these patterns, or all. May raise OSError."""
    path = join(checkout.common_dir, "info", "exclude")
    before = after = contents(path)
    if patterns is None:
        after = re.sub(re.escape(_HIDDEN_BY_US) + rb"\r?\n.*\n", b"", before)
    for pattern in patterns or ():
        after = after.replace(_entry(pattern), b"")
    if after != before:
        _replace(path, after)


def _entry(pattern: str) -> bytes:
    return _HIDDEN_BY_US + b"\n" + os.fsencode(pattern) + b"\n"


def _replace(path: str, data: bytes) -> None:
    path = realpath(path)
    # `info` alone: a repository that has just been taken away must not come back.
    with suppress(FileExistsError):
        os.mkdir(os.path.dirname(path))
    temporary = f"{path}.syncd-{os.getpid()}"
    with open(temporary, "wb") as file:
        file.write(data)
        file.flush()
        files.flush(file.fileno())
    if os.path.exists(path):
        os.chmod(temporary, os.stat(path).st_mode)
    files.replace(temporary, path)
