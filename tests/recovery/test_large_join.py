"""A join in steps ends as one in a single transaction does, whatever comes between the steps."""

import sqlite3

import pytest

from syncd.actor import Actor
from syncd.engine.opening import open_engine
from syncd.log import totals
from syncd.mirrors import united
from syncd.operations import Call
from syncd.recovery import large_join
from syncd_protocol import limits, merge
from tests.rig.engines import admit, exchange, join, send
from tests.rig.machines import pair, read, write
from tests.rig.repositories import repository

FILES = {
    "a.md": "from a\n",
    "b.md": "from b\n",
    "both.md": "from a\nfrom b\nshared\n",
    "same.md": "same\n",
    "stale.md": "new\n",
}


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(large_join, "_WHOLE_EVENTS", 0)
    monkeypatch.setattr(large_join, "_RECORDS_PER_STEP", 2)
    monkeypatch.setattr(large_join, "_DELETED_PER_STEP", 4)


@pytest.fixture
def apart(engines):
    a, b = engines("a"), engines("b")
    a.edit(a.add("Use REST", kind="decision"), text="Use gRPC")
    b.add("from b")
    b.do("memories.forget", memory=b.add("Forgotten")["id"])
    a.save("stale.md", "old\n")
    a.save("stale.md", "new\n")
    b.save("stale.md", "old\n")
    b.save("deleted.md", "gone\n")
    b.save("deleted.md", None)
    for device in (a, b):
        device.save(f"{device.name}.md", f"from {device.name}\n")
        device.save("both.md", f"shared\nfrom {device.name}\n")
        device.save("same.md", "same\n")
    return a, b


def begin(host, joiner):
    space, old = admit(host, joiner)
    with joiner.db.transaction():
        joiner.ledger.adopt(space, personal=True)
        joiner.large_join.carry_over(old)
    assert joiner.large_join.is_unfinished()
    return old


def files(device):
    """With their lines sorted, since two copies may unite in either order."""
    found = {path.name: path.read_text() for path in device.file("").iterdir()}
    return {name: "".join(sorted(text.splitlines(keepends=True))) for name, text in found.items()}


def check_joined(a, b, old, more=()):
    exchange(a, b)
    assert not b.large_join.is_unfinished()
    for device in (a, b):
        assert files(device) == FILES
        assert sorted(device.texts()) == sorted(["Use gRPC", "from b", *more])
        assert (device.faults(), device.review(), device.warnings()) == ([], [], [])
    assert a.digest == b.digest
    assert [entry["record"] for entry in a.log() if entry["device"] == "b"].count("notes/b.md") == 1
    for table in ("events", "tips", "records", "changes", "members", "memories", "search_documents"):
        assert not b.db.value(f"SELECT count(*) FROM {table} WHERE space = ?", (old,))


def test_a_restart_after_every_step_loses_and_doubles_nothing(engines, apart):
    a, b = apart
    before, old, steps = files(b), begin(a, b), 0
    while b.large_join.is_unfinished():
        b = engines.restarted(b)
        assert "from b" in b.texts() and "not finished joining" in str(b.warnings())
        b.scheduler.rescan()
        b.scheduler.step()
        assert files(b) == before
        steps += 1
    assert steps > 8
    check_joined(a, b, old)


def test_a_new_memory_does_not_wait_for_the_join(apart):
    a, b = apart
    old, added = begin(a, b), []
    while b.large_join.is_unfinished():
        added.append(f"Meanwhile {len(added)}")
        b.perform("memories.add", Call(Actor(), str(b.user_home)), {"fields": {"text": added[-1]}})
        b.scheduler.step()
    assert len(added) > 8
    check_joined(a, b, old, added)


@pytest.mark.parametrize("stops", ["at once", "before the files meet"])
def test_what_is_saved_while_a_join_is_stopped_counts_as_an_edit(engines, stops):
    a, b = engines("a"), engines("b")
    before, after = "# Tools\nUse npm.\nTabs.\nShip on Fridays.\n", "# Tools\nUse pnpm.\nTabs.\n"
    for name in ("same.md", "stale.md"):
        a.save(name, before)
    a.save("stale.md", f"First.\n{before}")
    for name in ("own.md", "same.md", "stale.md"):
        b.save(name, before)
    b.save("deleted.md", "Obsolete.\n")
    b.save("old.md", "Moves.\n")
    begin(a, b)
    if stops != "at once":
        b.large_join.finish()
    for name in ("own.md", "same.md", "stale.md"):
        b.file(name).write_text(after)
    b.file("deleted.md").unlink()
    b.file("old.md").rename(b.file("new.md"))
    b = engines.restarted(b)
    b.look()
    engines.clock.ms += 1000
    b.settle()
    exchange(a, b)
    for device in (a, b):
        found = {path.name: path.read_text() for path in device.file("").iterdir()}
        assert found == {
            "own.md": after,
            "same.md": after,
            "stale.md": f"First.\n{after}",
            "new.md": "Moves.\n",
        }
        assert (device.faults(), device.review()) == ([], [])


@pytest.mark.parametrize("whole_events", [0, 256])
@pytest.mark.parametrize("restarts", [True, False])
def test_the_choice_of_lines_outlasts_an_interrupted_join(engines, monkeypatch, whole_events, restarts):
    monkeypatch.setattr(large_join, "_WHOLE_EVENTS", whole_events)
    a, b = (engines(name, folders=[".claude"]) for name in "ab")
    there, here = (write(one.user_home / ".claude/CLAUDE.md", f"# Me\nOn {one.name}.\n") for one in (a, b))
    a.look()
    b.look()
    space, old = admit(a, b)
    with united.joining(b.db, "local"), b.db.transaction():
        b.ledger.adopt(space, personal=True)
        b.large_join.carry_over(old)
    b = engines.restarted(b) if restarts else b
    b.look()
    exchange(a, b)
    assert read(there) == "# Me\nOn a.\n"
    assert "<!-- syncd:local -->\nOn b.\n" in read(here)

    # It decides nothing about a file that differs later.
    write(a.user_home / ".claude/rules/late.md", "From a.\n")
    a.look()
    late = write(b.user_home / ".claude/rules/late.md", "From b.\n")
    exchange(a, b)
    assert sorted(read(late).splitlines()) == ["From a.", "From b."]


def test_a_purge_leaves_the_files_that_a_device_brought_from_its_former_peers(engines):
    a, (b, former) = engines("a"), engines.paired("b", "former")
    brought = b.file("old.md")
    former.save("old.md", "from the former peer\n")
    exchange(b, former)
    a.save("a.md", "from a\n")
    begin(a, b)
    exchange(a, b)
    b.do("agents.purge")
    assert list(brought.parent.iterdir()) == [brought]


def test_an_erasure_meanwhile_reaches_a_file_that_had_yet_to_cross(apart):
    a, b = apart
    b.save("b.md", "from b\nhunter2-hunter2\n")
    begin(a, b)
    b.do("erasing.erase", target=str(b.file("b.md")), match="hunter2-hunter2")
    exchange(a, b)
    for device in (a, b):
        text = device.file("b.md").read_text()
        assert text.startswith("from b\n") and "hunter2" not in text


def test_a_removal_that_arrives_meanwhile_takes_no_file_away(apart):
    a, b = apart
    begin(a, b)
    a.devices.remove(b.ledger.device)
    send(a, b)
    assert not b.large_join.is_unfinished()
    b.do("devices.reset")
    assert files(b)["b.md"] == "from b\n"


def test_no_other_work_goes_on_while_a_step_fails(apart, monkeypatch):
    a, b = apart
    before, old = files(b), begin(a, b)

    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    def run(worker):
        try:
            return worker.step()
        except sqlite3.OperationalError:
            return False

    with monkeypatch.context() as patch:
        patch.setattr(large_join.stored, "drop", full)
        b.scheduler.rescan()
        while b.scheduler.step(run):
            pass
    assert b.large_join.is_unfinished() and files(b) == before
    check_joined(a, b, old)


def test_a_file_that_cannot_be_signed_waits_for_a_person(apart, monkeypatch):
    a, b = apart
    b.records.write(b.ledger.personal, ("file", "away", "long.md"), merge.Content(("x" * 5000,)), Actor())
    with monkeypatch.context() as patch:
        patch.setattr(limits, "PAYLOAD_BYTES", 4000)
        begin(a, b)
        exchange(a, b)
    assert files(a) == FILES
    [item] = b.review()
    assert "long.md, which could not be synced" in item.summary
    b.do("review.approve", item=item.id)
    exchange(a, b)
    assert a.records.get(a.ledger.personal, ("file", "away", "long.md")).content.lines == ("x" * 5000,)


def test_an_excluded_repository_stays_behind_even_after_a_restart(engines, apart):
    a, b = apart
    repo = b.add("The client's secret plan", cwd=repository(b))["repo"]
    name = ("file", f"claude/{repo}", "plan.md")
    b.records.write(b.ledger.personal, name, merge.Content(("secret",)), Actor())
    b.config.update(exclude=("example.com/acme/*",))
    b.look()
    begin(a, b)
    b = engines.restarted(b)
    b.config.update(exclude=())
    exchange(a, b)
    assert (a.records.get(a.ledger.personal, name), totals.memories(a.db)) == (None, 2)


def test_a_returning_device_builds_on_what_the_space_has(engines):
    a, b = engines("a"), engines("b")
    join(a, b)
    kept, forgotten = a.add("kept"), a.add("one")
    exchange(a, b)
    b.do("devices.reset")
    b.edit(forgotten, text="one, reworded")
    a.do("memories.forget", memory=forgotten["id"])
    begin(a, b)
    exchange(a, b)
    [item] = b.review()
    assert (a.texts(), b.texts(), item.detail["text"]) == (["kept"], ["kept"], "one, reworded")
    assert a.records.get(a.ledger.personal, ("memory", kept["id"], kept["kind"])).row.edits == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "says"),
    [
        (["verify"], "all hold"),
        (["export", "--format", "markdown"], "Use gRPC"),
        (["erase", "notes/b.md", "--yes"], "Erased"),
    ],
)
def test_a_command_that_needs_the_whole_state_lets_a_stopped_join_end(machines, command, says):
    a, b = (machines(name).up() for name in "ab")
    a.run("add", "Use gRPC")
    write(b.track() / "b.md", "from b\n")
    b.run("sync")
    a.down()
    b.down()
    with open_engine(a.state) as host, open_engine(b.state) as joiner:
        begin(host, joiner)
    assert says in b.run(*command).stdout


@pytest.mark.slow
def test_a_daemon_joins_in_steps(machines):
    a, b = (machines(name).up() for name in "ab")
    folders = [machine.track() for machine in (a, b)]
    for side, folder in enumerate(folders):
        for number in range(150):
            (folder / f"{side}-{number}.md").write_text(f"Note {number} of side {side}\n")
    for machine in (a, b):
        machine.run("sync")
    pair(a, b)
    a.run("sync")
    assert [len(list(folder.glob("*.md"))) for folder in folders] == [300, 300]
    b.run("verify")
    assert "joining" not in str(b.json("status")["warnings"])
