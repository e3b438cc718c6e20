"""A folder as a relay, through real commands and daemons."""

import socket
import subprocess

import pytest

from syncd.actor import Actor
from syncd.engine.opening import open_engine
from syncd_protocol.merge import Content
from syncd_protocol.pack import space_tag
from tests.rig.machines import LOOPBACK, pair, read, wait_until, write

pytestmark = pytest.mark.slow


def test_a_save_crosses_a_shared_folder_between_running_daemons(machines, tmp_path):
    a, b = machines("a").up(), machines("b")
    shared = tmp_path / "shared"
    a.run("relay", "add", "../../shared")
    paper = a.json("recovery", "create")["phrase"]
    a.run("sync")
    b.run("join", "--recover", "--via", shared, "--name", "b", *LOOPBACK, stdin=paper)
    here, there = a.track(), b.track()
    write(here / "plan.md", "Ship on Tuesday.\n")
    wait_until(lambda: read(there / "plan.md") == "Ship on Tuesday.\n")
    b.run("sync")
    wait_until(lambda: [(peer["name"], peer["behind"]) for peer in a.status()["peers"]] == [("b", 0)])
    [listed] = a.json("relay", "list")["relays"]
    assert (listed["url"], listed["kind"], listed["connected"]) == (str(shared), "folder", True)
    assert f"Revoke its access to {shared}" in a.run("devices", "remove", "b", "--yes").stderr
    wait_until(lambda: b.status()["out"])
    a.run("relay", "remove", shared)
    assert a.status()["relays"] == [] and list(shared.iterdir())


def texts(machine):
    return sorted(memory["text"] for memory in machine.json("list"))


def test_with_the_daemon_down_a_missing_folder_fails_sync_and_a_lost_database_refills(machines, tmp_path):
    a, shared = machines("a").up(), tmp_path / "shared"
    assert "was not added" in a.run("relay", "add", tmp_path / "typo/shared", code=1).stderr
    a.run("relay", "add", shared)
    a.down()
    a.run("add", "Saved while the stick was out.")
    shared.rename(tmp_path / "away")
    assert "the folder is not there" in a.run("sync", code=1).stderr and not shared.exists()
    state = a.status()
    assert "Connect or mount it" in state["warnings"][0] and state["relays"][0]["behind"] == 1
    (tmp_path / "away").rename(shared)
    a.run("sync")
    assert a.status()["warnings"] == []

    a.state.database.write_bytes(b"")
    a.run("up")
    wait_until(lambda: "It is restored" in "".join(a.status()["warnings"]))
    assert texts(a) == ["Saved while the stick was out."]


def test_a_paper_key_that_is_used_again_fetches_the_teams_that_it_missed(machines, tmp_path):
    lost, new, shared = machines("lost").up(), machines("new"), tmp_path / "shared"
    team = bytes.fromhex(lost.json("team", "create", "platform")["id"])
    lost.run("add", "Builds take ten minutes.", "--team", "platform")
    lost.run("relay", "add", shared)
    paper = lost.json("recovery", "create")["phrase"]
    lost.run("sync")
    lost.down()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    for path in list(shared.glob(f"{space_tag(team)}-*")):
        path.rename(elsewhere / path.name)
    new.run("join", "--recover", "--via", shared, "--name", "new", *LOOPBACK, stdin=paper)
    assert texts(new) == []
    new.run("join", "--recover", "--via", elsewhere, stdin=paper)
    assert texts(new) == ["Builds take ten minutes."]
    assert {relay["url"] for relay in new.json("relay", "list")["relays"]} == {str(shared), str(elsewhere)}


def test_a_teammate_joins_writes_and_leaves_through_a_folder(machines, tmp_path):
    admin, mate, shared = machines("admin").up(), machines("mate"), tmp_path / "shared"
    admin.run("team", "create", "platform")
    admin.run("relay", "add", shared, "--team", "platform")
    code = admin.json("invite", "--offline", "--team", "platform")["code"]
    admin.down()
    mate.run("join", code, "--via", shared, "--yes", "--name", "mate", *LOOPBACK)
    mate.down()
    mate.run("add", "Builds take ten minutes.", "--team", "platform")
    mate.run("team", "leave", "platform", "--yes")
    mate.run("sync")
    assert mate.status()["relays"] == []
    admin.run("sync")
    assert texts(admin) == ["Builds take ten minutes."] and admin.status()["peers"] == []
    assert len({path.name[:16] for path in shared.iterdir()}) == 1


def test_a_device_on_0_1_0_passes_over_a_location_and_syncs_through_its_peer(machines, tmp_path):
    new, old, far = machines("new").up(), machines("old", release="0.1.0"), machines("far")
    shared = tmp_path / "shared"
    pair(new, old)
    new.run("relay", "add", shared)
    code = new.json("invite", "--offline")["code"]
    new.down()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        name = ("relay", f"webdav+http://127.0.0.1:{unused.getsockname()[1]}/dav")
        with open_engine(new.state) as engine:
            engine.records.write(engine.ledger.personal, name, Content(fields={"token": ""}), Actor())
        new.up()
        far.run("join", code, "--via", shared, "--yes", "--name", "far", *LOOPBACK)
        far.run("add", "From far away.")
        wait_until(lambda: texts(old) == ["From far away."])
    old.run("sync")
    state = old.status()
    assert (state["relays"], state["warnings"], state["digest"]) == ([], [], new.status()["digest"])


def test_a_joiner_knows_at_once_how_far_along_the_others_are(machines, tmp_path):
    a, b, shared = machines("a").up(), machines("b"), tmp_path / "shared"
    a.run("relay", "add", shared)
    code = a.json("invite", "--offline")["code"]
    a.down()
    b.run("join", code, "--via", shared, "--yes", "--name", "b", *LOOPBACK)
    assert "never heard from" not in b.run("status").stdout


def test_a_failed_join_keeps_no_credentials(machines, tmp_path):
    code, b = machines("a").up().json("invite", "--offline")["code"], machines("b")
    b.env["GIT_SSL_KEY"] = "made-up"
    failed = b.run("join", code, "--via", f"git+file://{tmp_path}/typo.git", "--yes", *LOOPBACK, code=1)
    assert "Nothing was changed" in failed.stderr
    assert list(b.state.root.glob("stores/*/*")) == []


@pytest.mark.parametrize("command", ["reset", "join"])
def test_a_lone_device_deletes_the_packs_of_the_space_that_it_replaces(machines, tmp_path, command):
    a, shared = machines("a").up(), tmp_path / "shared"
    a.run("relay", "add", shared)
    old = {path.name[:16] for path in shared.iterdir()}
    if command == "join":
        b = machines("b").up()
        b.run("relay", "add", shared)
        a.run("join", b.json("invite", "--offline")["code"], "--via", shared, "--yes")
    else:
        a.run("reset", "--yes")
    wait_until(lambda: old and not old & {path.name[:16] for path in shared.iterdir()})
    wait_until(lambda: len(a.status()["relays"]) == (command == "join"))


def test_a_store_among_syncds_own_or_mirrored_files_is_refused(machines, tmp_path):
    a = machines("a").up()
    (tmp_path / "link").symlink_to(a.state.root)
    for place in (a.state.root, tmp_path / "link/store"):
        assert "own state folder" in a.run("relay", "add", place, code=1).stderr
    repository = a.track() / "my store.git"
    subprocess.run(["git", "init", "-q", "--bare", "--template=", repository], check=True)
    assert "in the mirrored folder" in a.run("relay", "add", f"git+{repository.as_uri()}", code=1).stderr
    assert a.status()["relays"] == [] and not (a.state.root / "store").exists()
