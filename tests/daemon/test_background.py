"""Large edits and merges are worked out in a thread, and come out as they would on the loop."""

import asyncio
import random
import threading

import pytest

from syncd.daemon.background import Background
from syncd.log import arriving
from syncd.log.records import Records
from syncd.system import slow
from syncd_protocol import follow, limits, merge
from tests.rig.engines import exchange

LINES = [
    f"- Line {number} of a note that is just long enough to count as a large one.\n" for number in range(2400)
]


def shuffled(seed):
    return "".join(random.Random(seed).sample(LINES, len(LINES)))


class Daemon:
    """Steps one device as the daemon does. `meanwhile` runs once each, as a thread's result comes in."""

    def __init__(self, device):
        self.device, self.meanwhile = device, []

    def compute(self, find, use):
        def late(found):
            slow.this_thread.computer = None
            if self.meanwhile:
                self.meanwhile.pop(0)()
            slow.this_thread.computer = self
            return use(found)

        self._task = self._background.compute(find, late)
        return self._task

    def save(self, text):
        self.device.file("long.md").write_text(text)
        self.device.scheduler.notice([str(self.device.file("long.md"))])
        self.run()

    def receive(self, other):
        ids = [event for (event,) in other.db.execute("SELECT id FROM events ORDER BY seqno")]
        parcels = [p for p in other.ledger.log.parcels(ids) if p.event.space == other.ledger.personal]
        self.run(lambda: arriving.receive(self.device.replica, other.ledger.personal, parcels))

    def run(self, first=lambda: asyncio.sleep(0)):
        async def run():
            self._background = Background(lambda: None)
            await first()
            while self._background.is_busy or self.device.scheduler.step():
                if self._background.is_busy:
                    await asyncio.wait([self._task])

        slow.this_thread.computer = self
        try:
            asyncio.run(run())
        finally:
            slow.this_thread.computer = None


@pytest.fixture
def pair(engines):
    a, b = engines.paired()
    b.file("long.md")
    a.save("long.md", "".join(LINES))
    exchange(a, b)
    return a, b


@pytest.fixture
def on_the_loop(monkeypatch):
    """The names of the long computations that a `Daemon` has done on its own thread."""
    seen = []

    def watch(module, name):
        real = getattr(module, name)

        def watched(*args):
            if slow.this_thread.computer and threading.current_thread() is threading.main_thread():
                seen.append(name)
            return real(*args)

        monkeypatch.setattr(module, name, watched)

    for name in ("diff", "apply", "advance", "to_wire", "from_wire"):
        watch(merge, name)
    watch(follow, "follow_up")
    return seen


def agreed_text(a, b):
    exchange(a, b)
    assert a.digest == b.digest
    assert a.faults() == []
    assert a.file("long.md").read_text() == b.file("long.md").read_text()
    return a.file("long.md").read_text()


def test_a_large_save_merge_and_follow_up_stay_off_the_loop(pair, on_the_loop):
    a, b = pair
    b.save("long.md", shuffled(2))
    daemon = Daemon(a)
    daemon.save(shuffled(1))
    assert a.file("long.md").read_text() == shuffled(1)
    daemon.receive(b)
    assert on_the_loop == []
    followed = a.file("long.md").read_text()
    assert sorted(followed.splitlines(keepends=True)) == sorted(LINES)
    assert agreed_text(a, b) == followed


def test_a_merge_is_made_again_if_its_record_has_changed_meanwhile(pair):
    a, b = pair
    b.save("long.md", "".join([*LINES, "From b\n"]))
    daemon = Daemon(a)
    daemon.meanwhile.append(lambda: a.save("long.md", "".join(["From a\n", *LINES])))
    daemon.receive(b)
    assert not daemon.meanwhile
    assert agreed_text(a, b) == "".join(["From a\n", *LINES, "From b\n"])


def test_a_file_that_keeps_changing_is_captured_as_it_is_by_then(pair, on_the_loop):
    a, b = pair
    daemon, events = Daemon(a), a.events
    daemon.meanwhile += [lambda seed=seed: a.file("long.md").write_text(shuffled(seed)) for seed in (2, 3)]
    daemon.save(shuffled(1))
    assert on_the_loop.count("diff") == 1
    assert a.events == events + 1
    assert agreed_text(a, b) == shuffled(3)


def test_a_secret_in_a_large_save_is_held_until_it_is_approved(pair):
    a, b = pair
    daemon, events, text = Daemon(a), a.events, shuffled(1) + "token: ghp_" + "a1B2c3D4e5F6" * 3 + "\n"
    daemon.save(text)
    [item] = a.review()
    assert (item.type, a.events) == ("secret", events)
    daemon.run(lambda: asyncio.sleep(0, a.do("review.approve", item=item.id)))
    assert agreed_text(a, b) == text


def test_what_fails_in_the_thread_is_done_on_the_loop(pair, monkeypatch, on_the_loop):
    def out_of_descriptors(*_):
        raise OSError("Too many open files")

    a, b = pair
    a.save("long.md", "".join(["From a\n", *LINES]))
    b.save("long.md", "".join([*LINES, "From b\n"]))
    monkeypatch.setattr(Records, "apart", out_of_descriptors)
    Daemon(a).receive(b)
    assert {"advance", "follow_up"} <= set(on_the_loop)
    assert agreed_text(a, b) == "".join(["From a\n", *LINES, "From b\n"])


def test_a_follow_up_that_is_too_large_is_reported_without_a_second_try(pair, monkeypatch, on_the_loop):
    a, b = pair
    a.save("long.md", "".join([*LINES[1:], LINES[0], "From a\n"]))
    b.save("long.md", "".join([*LINES[:9], "From b\n", *LINES[9:]]))
    monkeypatch.setattr(limits, "FILE_LINES", len(LINES) + 1)
    Daemon(a).receive(b)
    assert "follow_up" not in on_the_loop
    assert "merged without following moved lines" in str(a.warnings())
