"""Large edits and merges are worked out in a thread, and come out as they would on the loop."""

import asyncio
import os
import random
import threading

import pytest

from syncd.daemon import background
from syncd.daemon.background import Background
from syncd.daemon.node import Node
from syncd.log import arriving
from syncd.log.projector import Projector
from syncd.log.records import Records
from syncd.scheduler import Worker
from syncd.system import slow
from syncd_protocol import follow, limits, merge
from tests.rig.engines import admit, exchange

LINES = [
    f"- Line {number} of a note that is just long enough to count as a large one.\n" for number in range(2400)
]
SECRET = "token: ghp_" + "a1B2c3D4e5F6" * 3 + "\n"


def shuffled(seed):
    return "".join(random.Random(seed).sample(LINES, len(LINES)))


def log_of(device):
    ids = [event for (event,) in device.db.execute("SELECT id FROM events ORDER BY seqno")]
    return [p for p in device.ledger.log.parcels(ids) if p.event.space == device.ledger.personal]


class Daemon(Background):
    """Steps one device as the daemon does. `meanwhile` runs once each, as a thread's result comes in."""

    def __init__(self, device):
        super().__init__(lambda: None, at_rest := asyncio.Event())
        at_rest.set()
        self.device, self.meanwhile = device, []

    def compute(self, find, use):
        def late(found):
            slow.this_thread.computer = None
            if self.meanwhile:
                self.meanwhile.pop(0)()
            slow.this_thread.computer = self
            return use(found)

        self._task = super().compute(find, late)
        return self._task

    def save(self, text):
        self.device.file("long.md").write_text(text)
        self.device.scheduler.notice([str(self.device.file("long.md"))])
        self.run()

    def receive(self, other, parcels=None):
        parcels = parcels or log_of(other)
        self.run(lambda: arriving.receive(self.device.replica, other.ledger.personal, parcels))

    def run(self, first=lambda: asyncio.sleep(0)):
        async def run():
            await first()
            while self.is_busy or self.device.scheduler.step():
                if self.is_busy:
                    await asyncio.wait([self._task])

        slow.this_thread.computer = self
        try:
            asyncio.run(asyncio.wait_for(run(), 120))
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


@pytest.mark.slow
def test_a_save_that_is_overwritten_meanwhile_is_in_the_log(pair, on_the_loop):
    a, b = pair
    daemon, events = Daemon(a), a.events
    daemon.meanwhile += [lambda seed=seed: a.file("long.md").write_text(shuffled(seed)) for seed in (2, 3)]
    daemon.save(shuffled(1))
    assert on_the_loop == []
    assert a.events == events + 3
    assert texts_in_history(a)[:3] == [*map(shuffled, (3, 2, 1))]
    assert agreed_text(a, b) == shuffled(3)


def texts_in_history(device, name="long.md"):
    past = device.records.past(device.records.get(device.ledger.personal, ("file", "notes", name)))
    return ["".join(f"{line}\n" for line in merge.show(version).lines) for version in past]


@pytest.mark.parametrize(
    "then",
    ["deleted", *(pytest.param(each, marks=pytest.mark.slow) for each in ("reverted", "emptied", "renamed"))],
)
def test_a_save_that_is_gone_a_moment_later_is_in_the_log(pair, then):
    a, b = pair
    file, saved = a.file("long.md"), "".join(["From a\n", *LINES])
    daemon = Daemon(a)
    daemon.meanwhile.append(
        {
            "deleted": file.unlink,
            "reverted": lambda: file.write_text("".join(LINES)),
            "emptied": lambda: file.write_text(""),
            "renamed": lambda: file.rename(a.file("moved.md")),
        }[then]
    )
    daemon.save(saved)
    assert not daemon.meanwhile
    for _ in range(3):
        a.world.now_ms.ms += 1000
        a.look()
    exchange(a, b)
    assert saved in texts_in_history(b)
    left = {"deleted": {}, "reverted": {"long.md": "".join(LINES)}, "renamed": {"moved.md": saved}}
    assert {path.name: path.read_text() for path in b.file("").iterdir()} == left.get(
        then, {"long.md": saved}
    )
    assert a.faults() == []


@pytest.mark.slow
def test_a_save_that_is_overwritten_as_an_edit_arrives_is_in_the_log(pair):
    a, b = pair
    first, second = ("".join([line, *LINES]) for line in ("First\n", "Second\n"))
    b.save("long.md", "".join([*LINES, "From b\n"]))

    def meanwhile():
        a.replica.receive(a.ledger.personal, log_of(b))
        a.file("long.md").write_text(second)

    daemon, events = Daemon(a), a.events
    daemon.meanwhile.append(meanwhile)
    daemon.save(first)
    assert a.events == events + 3
    assert agreed_text(a, b) == f"{second}From b\n"


@pytest.mark.slow
def test_a_command_that_steps_by_itself_ends_although_a_large_file_keeps_changing(pair):
    a, _ = pair
    file, steps = a.file("long.md"), []

    async def command():
        a.scheduler.notice([str(file)])
        for number in range(40):
            file.write_text("".join([f"Save {number}\n", *LINES]))
            steps.append(a.scheduler.step())
            if not steps[-1]:
                return

    Daemon(a).run(command)
    assert steps[-1] is False


@pytest.mark.slow
def test_a_save_in_a_folder_that_is_untracked_meanwhile_stays_out_of_the_log(pair):
    a, _ = pair
    daemon, events = Daemon(a), a.events
    daemon.meanwhile.append(lambda: a.mirrors.set_roots(a.mirrors.context.places.named("notes")[0].owner, []))
    daemon.save(shuffled(1))
    assert a.events == events


@pytest.mark.slow
@pytest.mark.parametrize("is_first", [True, False])
def test_a_secret_in_either_of_two_quick_saves_stays_out_of_the_log(pair, is_first):
    a, _ = pair
    clean, secret = shuffled(1), shuffled(1) + SECRET
    daemon, events = Daemon(a), a.events
    daemon.meanwhile.append(lambda: a.file("long.md").write_text(clean if is_first else secret))
    daemon.save(secret if is_first else clean)
    assert [item.type for item in a.review()] == ([] if is_first else ["secret"])
    assert a.events == events + 1
    assert "ghp_" not in str(a.records.get(a.ledger.personal, ("file", "notes", "long.md")).content)


def test_an_old_copy_over_an_unread_file_keeps_what_had_arrived(pair):
    a, b = pair
    if not hasattr(os, "O_NOATIME") or os.statvfs(a.user_home).f_flag & os.ST_NOATIME:
        pytest.skip("needs a disk that keeps access times")
    b.save("long.md", "".join([*LINES, "From b\n"]))
    exchange(a, b)
    a.world.now_ms.ms += 3_600_000
    daemon = Daemon(a)
    daemon.meanwhile.append(a.file("long.md").read_text)
    daemon.save("".join(["From a\n", *LINES]))
    assert agreed_text(a, b) == "".join(["From a\n", *LINES, "From b\n"])


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["signature", "gap", "removed"])
def test_nothing_is_merged_that_will_have_no_effect(pair, monkeypatch, fault):
    a, b = pair
    b.save("short.md", "A short note\n")
    b.save("long.md", shuffled(1))
    short, long = log_of(b)[-2:]
    forged = long._replace(event=long.event._replace(signature=short.event.signature))
    if fault == "removed":
        a.ledger.remove(a.ledger.personal, [b.ledger.device])
        a.replica.fold()
    merged = []
    monkeypatch.setattr(Projector, "advance", lambda *args: merged.append(fault))
    parcels = {"signature": [forged], "gap": [long], "removed": [short, long]}[fault]
    if fault == "signature":
        a.replica.receive(a.ledger.personal, [short._replace(payload=None)])
    Daemon(a).receive(b, parcels)
    assert merged == []


def test_nothing_is_merged_for_a_space_that_is_still_being_joined(engines, monkeypatch):
    host, joiner = engines("a"), engines("b")
    admit(host, joiner)
    host.save("long.md", "".join(LINES))
    merged = []
    monkeypatch.setattr(Projector, "advance", lambda *args: merged.append(args))
    Daemon(joiner).receive(host)
    assert joiner.ledger.log.record_of(log_of(host)[-1].event.id)
    assert not merged


def test_a_secret_in_a_large_save_is_held_until_it_is_approved(pair):
    a, b = pair
    daemon, events, text = Daemon(a), a.events, shuffled(1) + SECRET
    daemon.save(text)
    [item] = a.review()
    assert (item.type, a.events) == ("secret", events)
    daemon.run(lambda: asyncio.sleep(0, a.do("review.approve", item=item.id)))
    assert agreed_text(a, b) == text


class Panic(BaseException):
    """As a library in Rust raises."""


@pytest.mark.parametrize(
    "error", [OSError, *(pytest.param(each, marks=pytest.mark.slow) for each in (StopIteration, Panic))]
)
def test_what_fails_in_the_thread_is_done_on_the_loop(pair, monkeypatch, on_the_loop, error):
    def fail(*_):
        raise error

    a, b = pair
    a.save("long.md", "".join(["From a\n", *LINES]))
    b.save("long.md", "".join([*LINES, "From b\n"]))
    monkeypatch.setattr(Records, "apart", fail)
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


class Steps(Worker):
    name = "steps"

    def __init__(self, seen):
        self.step = lambda: seen.append("step")


@pytest.fixture
async def node(engines, monkeypatch):
    monkeypatch.setattr(background, "_GIVE_WAY_SECONDS", 120)
    node = Node(engines("a"), listening=False)
    await node.start()
    await node.settled()
    yield node
    await node.stop()


async def test_workers_step_between_the_arrivals_from_several_peers(node):
    seen = []
    node.engine.scheduler.workers = [Steps(seen)]

    async def link():
        for _ in range(3):
            await node.background.compute_after_workers(lambda: seen.append("merge"))

    await asyncio.gather(link(), link())
    assert seen.count("merge") == 6
    assert "merge merge" not in " ".join(seen)


async def test_a_link_that_ends_leaves_no_thread_beside_the_next(node):
    started, may_end, seen = threading.Event(), threading.Event(), []

    def first():
        started.set()
        may_end.wait()
        seen.append("first")

    link = asyncio.create_task(node.background.compute_after_workers(first))
    await asyncio.to_thread(started.wait)
    link.cancel()
    await asyncio.wait([link])
    try:
        assert node.background.is_busy
    finally:
        may_end.set()
    await node.background.compute_after_workers(lambda: seen.append("second"))
    assert seen == ["first", "second"]
