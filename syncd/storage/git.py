"""A git remote as a store.

- A writer's files are the tree of one parentless commit, at `refs/syncd/PREFIX`. A write replaces that
  commit, so no history keeps what was erased. No other ref is touched, and a clone fetches none of these.
- Every push carries a lease. So a tree is only ever built on what the remote has, and a file that another
  device erased does not come back.
- A bare repository here is a cache of the remote. It is thrown away whenever it may be damaged.
"""

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from syncd.storage.git_process import TRANSFER_SECONDS, UNCOMPRESSED, Git, GitError
from syncd.storage.interface import CACHE, Listed, StoreError, UnreadableError
from syncd.system.files import remove_tree
from syncd_protocol.pack import prefix_of

_REFS = "refs/syncd/"
_ATTEMPTS = 3
_ENTRY = re.compile(r"100644 blob (\w+) +(\d+)\t([\w.-]+)", re.ASCII)
_DAMAGE = re.compile("corrupt|bad object|bad tree|is empty|unable to read")


class _Head(NamedTuple):
    commit: str
    files: dict[str, Listed]
    """A file's version is its blob's id."""


_ABSENT = _Head("", {})


class GitStore:
    poll_seconds = 30.0
    pause_seconds = 2.0

    def __init__(self, url: str, private: Path) -> None:
        self._url, self._cache = url, private / CACHE
        self._git = Git(self._cache, private)
        self._heads: dict[str, _Head] = {}
        if url.startswith("file:"):
            self.poll_seconds, self.pause_seconds = 2.0, 0.2

    def create(self) -> None:
        """Checks that the repository is there. Making one is the user's business."""
        self.remote_refs()

    def remote_refs(self) -> dict[str, str]:
        """Asks the remote for its commits by ref. Protocol 0 answers in one request, where 2 takes two."""
        return _refs(self._git("-c", "protocol.version=0", "ls-remote", "--refs", "--", self._url))

    def list(self) -> dict[str, Listed]:
        """Fetches from the remote, and lists the files on every device's branch."""
        self._refresh()
        return {name: listed for head in self._heads.values() for name, listed in head.files.items()}

    def read(self, name: str) -> bytes:
        """Reads one file as it was last fetched."""
        listed = self._heads.get(_ref_of(name), _ABSENT).files.get(name)
        if listed is None:
            raise UnreadableError("it has gone")
        with self._using_cache():
            return self._git("cat-file", "blob", listed.version)

    def write(self, files: Mapping[str, bytes], delete: Collection[str] = ()) -> None:
        """Commits and pushes the change to each branch that it touches."""
        for ref in dict.fromkeys(map(_ref_of, (*files, *delete))):
            self._change(ref, {name: data for name, data in files.items() if _ref_of(name) == ref}, delete)
        if delete:
            with self._using_cache():
                self._git("prune", "--expire=now")

    def _refresh(self) -> None:
        refs = self.remote_refs()
        if not refs:
            self._discard_cache()
        elif refs != {ref: head.commit for ref, head in self._heads.items()}:
            self._fetch()

    def _fetch(self) -> None:
        with self._using_cache():
            # A shallow fetch leaves out the blobs of commits that we have, though they are not its parents.
            options = ("--quiet", "--depth=1", "--prune", "--no-tags", "--no-recurse-submodules")
            where = (*self._serving("upload-pack"), "--", self._url)
            self._git("fetch", *options, *where, f"+{_REFS}*:{_REFS}*", seconds=TRANSFER_SECONDS)
            fetched = _refs(self._git("for-each-ref", "--format=%(objectname) %(refname)"))
            self._heads = {ref: self._head(ref, commit) for ref, commit in fetched.items()}
            self._git("prune", "--expire=now")

    def _serving(self, program: str) -> tuple[str, ...]:
        """For a remote on this machine, git starts the other end too, which would try to shrink the packs."""
        settings = "".join(f"-c {setting} " for setting in UNCOMPRESSED)
        return (f"--{program}=git {settings}{program}",) if self._url.startswith("file:") else ()

    def _head(self, ref: str, commit: str) -> _Head:
        if (known := self._heads.get(ref, _ABSENT)).commit == commit:
            return known
        if self._git("cat-file", "-t", commit) != b"commit\n":
            return _Head(commit, {})
        entries = map(_ENTRY.fullmatch, self._git("ls-tree", "-l", commit).decode("latin-1").splitlines())
        return _Head(commit, {e[3]: Listed(int(e[2]), e[1]) for e in entries if e and _ref_of(e[3]) == ref})

    def _change(self, ref: str, files: Mapping[str, bytes], delete: Collection[str]) -> None:
        for _ in range(_ATTEMPTS):
            old = self._heads.get(ref, _ABSENT)
            kept = {name: listed for name, listed in old.files.items() if name not in delete}
            if not files and kept == old.files:
                return
            with self._using_cache():
                new = self._commit(kept | {name: self._blob(data) for name, data in files.items()})
            if self._push(ref, old, new):
                return
            self._refresh()
        raise StoreError("another device keeps replacing the same ref", "It is tried again.")

    def _blob(self, data: bytes) -> Listed:
        return Listed(len(data), self._git("hash-object", "-w", "--stdin", stdin=data).decode().strip())

    def _commit(self, files: dict[str, Listed]) -> _Head:
        if not files:
            return _ABSENT
        entries = "".join(f"100644 blob {listed.version}\t{name}\n" for name, listed in files.items())
        tree = self._git("mktree", stdin=entries.encode()).decode().strip()
        return _Head(self._git("commit-tree", "--no-gpg-sign", "-m", "syncd", tree).decode().strip(), files)

    def _push(self, ref: str, old: _Head, new: _Head) -> bool:
        """Replaces or deletes a ref. Returns False if the remote no longer has `old` there."""
        with self._using_cache():
            (self._cache / "shallow").touch()  # Only then does a push leave out the blobs that `old` has.
        options = (
            "--no-follow-tags",
            "--no-signed",
            "--recurse-submodules=no",
            *self._serving("receive-pack"),
        )
        lease = f"--force-with-lease={ref}:{old.commit}"
        try:
            self._git(
                "push", *options, lease, "--", self._url, f"{new.commit}:{ref}", seconds=TRANSFER_SECONDS
            )
        except GitError as error:
            if "(stale info)" in error.said:
                return False
            if _DAMAGE.search(error.said):
                self._discard_cache()
            raise
        with self._using_cache():
            if new.commit:
                self._git("update-ref", ref, new.commit)
                self._heads[ref] = new
            else:
                self._git("update-ref", "-d", ref)
                del self._heads[ref]
        return True

    @contextlib.contextmanager
    def _using_cache(self) -> Iterator[None]:
        try:
            if not (self._cache / "HEAD").exists():
                self._cache.mkdir(parents=True, exist_ok=True)
                self._git("init", "--quiet", "--bare", "--template=")
            yield
        except StoreError:
            self._discard_cache()
            raise
        except OSError as error:
            raise StoreError(f"cannot write {self._cache}: {error.strerror}", "Make room there.") from None

    def _discard_cache(self) -> None:
        self._heads = {}
        remove_tree(self._cache)


def _ref_of(name: str) -> str:
    return f"{_REFS}{prefix_of(name)}"


def _refs(listing: bytes) -> dict[str, str]:
    rows = re.findall(rf"^([0-9a-f]+)\s({_REFS}[0-9a-f-]+)$", listing.decode("latin-1"), re.MULTILINE)
    return {ref: commit for commit, ref in rows}
