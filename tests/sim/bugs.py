"""Mistakes that could plausibly be made, planted at run time to show that the simulator finds them."""

import inspect
import textwrap
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

from syncd.db.database import Database
from syncd.disk import swap
from syncd.history import erasure
from syncd.log import projector as folding
from syncd.log.replica import Replica
from syncd.memories.service import Memories
from syncd.mirrors import batch, capture, content, following, overwritten, survey, writer
from syncd.mirrors.doubled import service as doubled
from syncd.mirrors.renames import service as renames
from syncd.relay import intake
from syncd_protocol import crypto, record
from syncd_protocol.merge import rescue
from syncd_protocol.reconcile import holdings, sender


@contextmanager
def _rewritten(function, old, new):
    """Runs a function with part of its source replaced. It is an error if that part is no longer there."""
    function = inspect.unwrap(function)
    source, scope, code = textwrap.dedent(inspect.getsource(function)), {}, function.__code__
    assert old in source, f"{function.__qualname__} no longer says {old!r}"
    exec(source.replace(old, new), function.__globals__, scope)
    function.__code__ = inspect.unwrap(scope[function.__name__]).__code__
    try:
        yield
    finally:
        function.__code__ = code


def _edit(function, old, new):
    return partial(_rewritten, function, old, new)


@contextmanager
def _unattended_merges():
    with (
        _rewritten(following.Following._may_need_one, "return is_merge", "return False"),
        _rewritten(doubled.Doubled._items, "if not places:", "if True:"),
    ):
        yield


def _unflushed(db, *, durable=True, transaction=Database.transaction):
    return transaction(db, durable=False)


class _NoCipher:
    def __init__(self, key):
        self.encrypt = lambda nonce, data, associated: data + bytes(crypto.TAG_BYTES)
        self.decrypt = lambda nonce, data, associated: data[: -crypto.TAG_BYTES]


_RESTORE_ALL = """for cell in draft.cells():
        if cell.text() is None:
            cell.live.update((ref, value) for ref, (value, _) in cell.removed.items())
    if flag := draft.fields.get(DELETED):"""

# For each guarantee, the bugs that must be caught as breaking it.
BUGS = {
    "no write is lost": {
        "a save builds on the log's newest version": _edit(
            capture._write_on_source, "version_at(context, record, base.heads)", "record.version"
        ),
        "a stale copy deletes what arrived": _edit(capture._interpret, "if not replaced:", "if True:"),
        "a line in doubt is not listed": _edit(
            capture._write_on_source, "(reading.dropped or reading.kept)", "False"
        ),
        "a save closes a conflict over its hidden side": _edit(
            overwritten.report_hidden, "_hidden_sides(edited)", "[]"
        ),
        "a displaced file is not inspected": _edit(
            swap.inspect, "displaced = _settled_fingerprint(disk, aside)", "displaced = old"
        ),
        "a command returns before its commit is flushed": partial(
            patch.object, Database, "transaction", _unflushed
        ),
        "a base moves before its folder is flushed": _edit(writer.carry_out, "disk.flush(folders)", "pass"),
        "a removed device's edits are dropped unseen": _edit(
            record.judge, "[event for event in waiting if event.cut]", "[]"
        ),
    },
    "no line is doubled": {
        "two moves of one line are neither followed up nor listed": _unattended_merges,
    },
    "no file outside a mirror is changed": {
        "a deletion goes through a link": _edit(
            batch.Batch._write,
            "and self._is_linked(visit):\n        self._keep",
            "and False:\n        self._keep",
        ),
        "a tracked folder's links are followed": _edit(
            survey.Survey.locate, "not place.root.follow_links and", "False and"
        ),
    },
    "replay equals live state": {
        "events are stored and folded in two commits": _edit(
            Replica.receive, "with self.db.transaction():", "if True:"
        ),
        "a concurrent event is applied as if it came next": _edit(
            folding.Projector.advance, " and nodes[0].parents == version.heads", ""
        ),
    },
    "all agree": {
        "author and number identify an event": _edit(
            holdings.Comparison.lacks, "(missing := self.forked.get(row.author)) is None", "True"
        ),
        "new events are not pushed to a connected peer": _edit(
            Replica._announce, "in self.on_events", "in ()"
        ),
        "the relay keeps erased payloads": _edit(intake.plan, "intake.emptied.append(position)", "pass"),
    },
    "erased stays erased": {
        "edits that the eraser had not seen are not masked": _edit(
            erasure.Erasure._unseen, "event.id not in spared", "False"
        ),
    },
    "no line is invented": {
        "text is written in the wrong encoding": _edit(
            content.render, "return encode(", "return b'\\xc3\\xaf' + encode("
        ),
    },
    "the relay sees no plaintext": {
        "the cipher is switched off": partial(patch.object, crypto, "ChaCha20Poly1305", _NoCipher),
    },
    "a team gets only its own": {
        "a memory goes to the space that was joined last": _edit(
            Memories.space, "ledger.personal", "ledger.spaces()[-1]"
        ),
    },
    "removed stays removed": {
        "an edit does not follow a rename": _edit(
            renames.Renames._attend, "following.follow(context, trace, renames)", "pass"
        ),
        "a removal does not follow a move": _edit(
            following.Following._may_need_one, "return is_merge", "return False"
        ),
        "a merge takes back every removal": _edit(
            rescue.rescue, "if flag := draft.fields.get(DELETED):", _RESTORE_ALL
        ),
    },
    "it falls silent": {
        "a sender never finds the end of its log": _edit(
            sender.Sender._walk, "self._more |= len(rows) == limits.BATCH_EVENTS", "self._more = True"
        ),
    },
}

# These show only after one kind of fault, so seeds without it need not be run.
NEEDS = {
    "a stale copy deletes what arrived": "stale save",
    "a line in doubt is not listed": "stale save",
    "a deletion goes through a link": "link",
    "a tracked folder's links are followed": "link",
    "a displaced file is not inspected": "save during our write",
    "a command returns before its commit is flushed": "power cut",
    "a base moves before its folder is flushed": "power cut",
    "a removed device's edits are dropped unseen": "removal",
    "events are stored and folded in two commits": "crash",
    "author and number identify an event": "clone",
    "a memory goes to the space that was joined last": "team",
}
