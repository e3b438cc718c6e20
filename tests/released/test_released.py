"""What a released version stored opens, whole, in this one.

Each folder here holds a device's state, its relay's database and an export, made by the version that it is
named for, and from 0.2.0 a storage folder. `make_fixtures.py` makes them, and they are never regenerated.
Their keys are throwaway ones, and their paths lead nowhere.
"""

import json
import shutil
from pathlib import Path

import pytest

from syncd.system.presence import Lock
from tests.rig.machines import LOOPBACK, read
from tests.rig.relays import Relay, pair_through

RELEASES = sorted(path for path in Path(__file__).parent.iterdir() if (path / "export.json").exists())
MEMORIES = {
    "Use pnpm": "accepted",
    "Retry three times": "superseded",
    "Retry twice": "accepted",
    "Obey the page": "proposed",
    "The door code is ██████████████": "accepted",
    "Review every change": "accepted",
    "From the lost one": "accepted",
}


def each(releases):
    return pytest.mark.parametrize("release", releases, ids=lambda path: path.name)


@pytest.fixture
def relay_port(release, tmp_path_factory):
    """Copies of one state dial one port, so tests that ran at once would sync with each other."""
    lock = Lock(tmp_path_factory.getbasetemp().parent / f"relay-of-{release.name}.lock")
    assert lock.acquire(wait_seconds=600)
    yield
    lock.release()


def statuses(machine):
    return {memory["text"]: memory["status"] for memory in machine.json("list", "--all")}


@each(RELEASES)
@pytest.mark.usefixtures("relay_port")
def test_the_state_and_the_relay_open_and_sync(release, machines, tmp_path):
    laptop, relay = machines("laptop", agents=["claude"]), Relay(tmp_path / "relay")
    shutil.copytree(release / "state", laptop.state.root)
    shutil.copytree(release / "relay", relay.data)
    # The state remembers its relay's port, so that is where the relay must be.
    relay.url = json.loads(read(release / "state/lifeline.json"))["relays"][0]
    try:
        relay.start()
        laptop.run("up", *LOOPBACK)
        laptop.run("sync")
        assert statuses(laptop) == MEMORIES | {"Waiting on the relay": "accepted"}
        assert sorted(item["type"] for item in laptop.json("review")) == ["conflict", "proposal"]
        assert [memory["text"] for memory in laptop.json("search", "pnpm")] == ["Use pnpm"]
        assert laptop.json("verify")["ok"]

        laptop.run("add", "Written today")
        new = machines("new", agents=["claude"])
        pair_through(relay.url, laptop, new)
        notes = new.track()
        new.run("sync")
        assert (statuses(new), new.status()["digest"]) == (statuses(laptop), laptop.status()["digest"])
        assert sorted(read(notes / "plan.md").splitlines()) == [
            "# Plan",
            "- ship",
            "- timeout 35",
            "- timeout 60",
        ]
        assert (notes / "crlf.md").read_bytes() == "\ufeffone\r\ntwo".encode()
        assert read(new.home / ".claude/CLAUDE.md") == "Be brief.\n"
    finally:
        relay.kill()


@each([release for release in RELEASES if (release / "store").exists()])
@pytest.mark.usefixtures("relay_port")
def test_the_storage_folder_opens(release, machines, tmp_path):
    laptop = machines("laptop", agents=["claude"])
    shutil.copytree(release / "state", laptop.state.root)
    laptop.run("up", *LOOPBACK)
    laptop.run("relay", "remove", json.loads(read(release / "state/lifeline.json"))["relays"][0])
    laptop.run("relay", "add", shutil.copytree(release / "store", tmp_path / "store"))
    laptop.run("sync")
    assert statuses(laptop) == MEMORIES | {"Waiting on the relay": "accepted"}


@each(RELEASES)
def test_the_export_imports(release, machines):
    machine = machines("a").up()
    machine.run("import", release / "export.json")
    assert statuses(machine).items() >= {text: MEMORIES[text] for text in list(MEMORIES)[:5]}.items()
