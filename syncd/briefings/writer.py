"""Writes and removes one briefing.

- Someone's edit is handed on before anything overwrites it. If it cannot be, the file stays as it is.
- A file that git tracks is left alone, and one of ours is hidden from git before it exists.
- A repository's briefing never leaves its checkout through a link, and a file that a link leads to
  is never deleted.
- A checkout or an agent's folder that has been taken away is not made again.
- The way back is recorded before the first write, so removal leaves the disk as it was.
"""

import os
from collections.abc import Callable
from itertools import takewhile

from syncd.briefings import store
from syncd.briefings.files import Obstacle, body_of, tracked, with_block
from syncd.briefings.store import Written
from syncd.briefings.text import edits
from syncd.db.database import Database
from syncd.disk import links, swap
from syncd.disk.interface import Disk
from syncd.disk.text import decode
from syncd.git import checkout as git
from syncd.git import tracking as git_tracking
from syncd.system.paths import SUFFIX, below, folders_of
from syncd_protocol import limits

_TEMPORARIES = f"*{SUFFIX}"
_EARLIER_PRINTS = 500
_MODE = 0o600

# Hears the edited body, and what was last written there. Raises Obstacle to keep the file.
OnEdit = Callable[[str, Written], None]


class BusyError(Exception):
    """Another program is changing the file. It is worth trying again soon."""


class Writer:
    def __init__(self, db: Database, disk: Disk) -> None:
        self._db, self._disk = db, disk
        self._left: dict[str, bytes] = {}

    def is_as_left(self, path: str) -> bool:
        """Whether this is a briefing's file, and nobody has changed it since `keep`."""
        try:
            return path in self._left and self._left[path] == swap.fingerprint(self._read(path))
        except (OSError, BusyError):
            return False

    def as_left(self, path: str) -> str:
        """The fingerprint of a briefing's file after the last `keep`, in hex. Empty if there was none."""
        return self._left.get(path, b"").hex()

    def adopt(self, written: Written, fingerprint: str) -> bool:
        """Takes over a briefing that is as an earlier process left it. False if git would now show it."""
        self._left[written.path] = bytes.fromhex(fingerprint)
        return not written.git_dir or git_tracking.is_hidden(written.git_dir, [written.pattern, _TEMPORARIES])

    def keep(self, new: Written, body: str, on_edit: OnEdit, anchor: str, *, write_tracked: bool) -> bool:
        """Makes `body` the briefing at `new.path`, in the checkout or agent's folder `anchor`.

        True if that made the file.
        """
        if link := links.broken_link(self._disk, new.path):
            # Making what it leads to would look like the deletion of all that used to be there.
            raise Obstacle(
                f"The link {link} leads nowhere, so no briefing is written there.", "Mend or remove it."
            )
        real = self._real(new)
        old = self._read(real)
        current = self._body(new, old, body)
        known = store.get(self._db, new.path)
        last = known or new._replace(before=_describe(old))
        if current != body:
            self._check_git(new, real, write_tracked)
            if current and not edits.is_untouched(current):
                on_edit(current, last)
        data = with_block(new.path, old or b"", new.key, body) if new.shared else body.encode()
        written = self._hide(self._remember(last, body, real, anchor), real, is_new=old is None)
        if written != known:
            with self._db.transaction(durable=known is None):
                store.put(self._db, written)
        if current != body and not self._write(new, real, old, data, anchor):
            raise BusyError
        self._left[new.path] = self._left[real] = swap.fingerprint(old if current == body else data)
        return old is None

    def remove(self, last: Written, on_edit: OnEdit, *, write_tracked: bool) -> None:
        """Takes a briefing out of its file, after passing any edit of it to `on_edit`."""
        real = self._disk.real(last.path)
        old = self._read(real)
        if (current := self._body(last, old, "")) is not None:
            self._check_git(last, self._real(last), write_tracked)
            if current and not edits.is_untouched(current):
                on_edit(current, last)
            rest = with_block(last.path, old or b"", last.key, None) if last.shared else b""
            is_stub = not last.shared or (_describe(rest) == "blank" and last.before != "blank")
            is_ours = is_stub and not links.is_link(self._disk, last.path)
            if not swap.rewrite(self._disk, real, old, None if is_ours else rest):
                raise BusyError
        self._left.pop(last.path, None)
        self._left.pop(real, None)
        with self._db.transaction():
            store.drop(self._db, last.path)
            self._remove_folders(last)
        self._unhide(last)

    def _read(self, path: str) -> bytes | None:
        reading = self._disk.read(path, 2 * limits.FILE_BYTES)
        if reading and reading.busy:
            raise BusyError
        return reading.data if reading else None

    def _body(self, written: Written, data: bytes | None, wanted: str) -> str | None:
        """The briefing in the file, less what a power cut may have done to one that was not flushed."""
        if data is None or written.shared:
            return body_of(written.path, data, shared=written.shared, key=written.key)
        stat = self._disk.stat(written.path)
        if not (stat and self._disk.predates_boot(stat)):
            return body_of(written.path, data, shared=False) or ""
        data = data.rstrip(b"\0")
        if len(data) < len(wanted) and wanted.encode().startswith(data):
            return ""
        return edits.without_torn_end(body_of(written.path, data, shared=False) or "")

    def _write(self, new: Written, real: str, old: bytes | None, data: bytes, anchor: str) -> bool:
        if new.shared or old is None:
            return swap.rewrite(self._disk, new.path, old, data, _MODE, anchor=anchor)
        # A file that is wholly ours can be made again, so it does not wait for the disk.
        swap.stage(self._disk, real, data, _MODE, exact=False)
        outcome = swap.land(self._disk, real, swap.fingerprint(old), swap.fingerprint(data))
        if outcome is swap.Outcome.STRANDED:
            swap.set_aside(self._disk, real)
        return outcome is swap.Outcome.LANDED

    def _real(self, written: Written) -> str:
        real = self._disk.real(written.path)
        if written.site and below(self._disk.real(written.site), real) is None:
            raise Obstacle(
                f"{written.path} is a link out of its repository, so syncd does not write there.",
                f"Use a real folder there, or rely on the hook: `syncd agents connect {written.agent}`.",
            )
        return real

    def _check_git(self, written: Written, real: str, write_tracked: bool) -> None:
        # Nobody's opt-in puts personal memory where a team commits.
        if not (write_tracked and not written.site) and git_tracking.was_added(real):
            raise tracked(written.path, written.agent, in_project=bool(written.site))
        if written.shared and (checkout := git.locate(real)) and git_tracking.is_busy(checkout):
            raise BusyError

    def _remember(self, last: Written, body: str, real: str, anchor: str) -> Written:
        seal = edits.seal_of(body) or ""
        missing = []
        while not self._disk.stat(real := os.path.dirname(real)):
            if below(real, self._disk.real(anchor)) is None:
                missing.append(real)
        last = last._replace(folders=max(last.folders, tuple(missing), key=len))
        if seal == last.seal:
            return last
        prints = dict.fromkeys(edits.prints(body))
        earlier = [old for old in (*last.prints, *last.earlier) if old not in prints][:_EARLIER_PRINTS]
        ids = tuple(edits.short_ids(body))
        return last._replace(seal=seal, ids=ids, prints=tuple(prints), earlier=tuple(earlier))

    def _hide(self, written: Written, real: str, *, is_new: bool) -> Written:
        is_ours = not written.shared or written.before == "nothing"
        if not is_ours or (checkout := git.locate(real)) is None:
            return written
        pattern = git_tracking.escape(real.removeprefix(checkout.root))
        git_tracking.hide(checkout, [pattern, _TEMPORARIES])
        written = written._replace(git_dir=checkout.common_dir, pattern=pattern)
        if is_new and self._is_shown_again(checkout, real):
            self._unhide(written)
            raise Obstacle(
                f"A `!` line in a .gitignore would let {written.path} be committed, so it is not written.",
                f"Add {pattern} at the end of that .gitignore.",
            )
        return written

    def _is_shown_again(self, checkout: git.Checkout, real: str) -> bool:
        """A `.gitignore` overrules `info/exclude`. Git is asked only where one has an exception."""
        for folder in takewhile(lambda folder: below(checkout.root, folder) is not None, folders_of(real)):
            if b"\n!" in b"\n" + (rules := self._read(f"{folder}/.gitignore") or b""):
                return git_tracking.is_shown(checkout, real, rules)
        return False

    def _unhide(self, last: Written) -> None:
        if last.git_dir:
            # Worktrees share one list, so another may still need the pattern.
            needed = store.patterns_in(self._db, last.git_dir)
            spare = ({last.pattern} - needed) if needed else {last.pattern, _TEMPORARIES}
            git_tracking.unhide(git.Checkout(last.site, last.git_dir, last.git_dir, None), sorted(spare))

    def _remove_folders(self, last: Written) -> None:
        """A folder that another briefing still needs goes when that one does."""
        left = [folder for folder in last.folders if not self._disk.remove_folder(folder)]
        for other in store.at(self._db, last.site) if left else ():
            inherited = [folder for folder in left if below(folder, self._disk.real(other.path))]
            folders = tuple(sorted({*other.folders, *inherited}, key=len, reverse=True))
            store.put(self._db, other._replace(folders=folders))


def _describe(data: bytes | None) -> str:
    if data is None:
        return "nothing"
    return "blank" if (text := decode(data)) and not text.lines else "text"
