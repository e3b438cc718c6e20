"""Pairing between devices that are never on together."""

import shutil
from contextlib import closing

import pytest

from syncd import times
from syncd.db.database import Database
from tests.rig.machines import LOOPBACK, wait_until
from tests.rig.relays import TOKEN, Relays

pytestmark = pytest.mark.slow


@pytest.fixture
def relay(tmp_path):
    with Relays(tmp_path) as relays:
        yield relays()


def join(machine, words, place, **options):
    return machine.run("join", words, "--via", place, "--yes", "--name", machine.name, *LOOPBACK, **options)


def texts(machine):
    return sorted(memory["text"] for memory in machine.json("list"))


def test_a_code_admits_one_device_with_the_inviter_off_and_0_1_0_accepts_it(machines, relay):
    desk, old = machines("desk").up(), machines("old", release="0.1.0")
    laptop, late = machines("laptop"), machines("late")
    desk.run("relay", "add", relay.url, "--token", TOKEN)
    join(old, desk.json("invite")["code"], relay.url)
    old.down()
    desk.run("team", "create", "acme")
    desk.run("add", "From the desk")
    shown = desk.run("invite", "--offline").stdout
    assert "it is a password to all your memory" in shown and f"--via {relay.url}" in shown
    code = shown.split()[1]
    assert "offline code, expires" in desk.run("devices").stdout
    desk.down()

    join(laptop, code, relay.url)
    assert [team["name"] for team in laptop.json("team", "list")] == ["acme"]
    laptop.run("add", "From the laptop")
    laptop.run("sync")
    laptop.down()
    assert "That code has been used" in join(late, code, relay.url, code=None).stderr
    assert late.status()["peers"] == []

    for machine in (old, desk):
        machine.run("sync")
        assert texts(machine) == ["From the desk", "From the laptop"]
        assert machine.status()["warnings"] == []
    assert [each["name"] for each in desk.json("devices")] == ["desk", "old", "laptop"]
    assert code.encode() not in relay.everything_on_disk() + desk.state.database.read_bytes()

    with closing(Database.open(desk.state.database)) as db:
        ((sponsor, noticed_ms),) = db.get("invitations.spent").items()
        db.put("invitations.spent", {sponsor: noticed_ms - times.HOUR})
    desk.run("sync")
    (spent,) = (each for each in desk.json("devices", "--all") if each["kind"] == "invitation")
    assert (spent["status"], spent["removed_by"]) == ("used", "desk")


def test_a_relay_refuses_a_revoked_or_expired_code_and_takes_a_teams(machines, relay):
    desk, mate = machines("desk").up(), machines("mate")
    desk.run("relay", "add", relay.url, "--token", TOKEN)
    desk.run("team", "create", "acme")
    desk.run("add", "Only mine")
    desk.run("add", "For the team", "--team", "acme", "--kind", "fact")
    brief = desk.json("invite", "--offline", "--expires", "5s")
    revoked, good = (desk.json("invite", "--offline", "--team", "acme") for _ in range(2))
    assert [each["name"] for each in desk.json("devices") if each.get("team")] == [
        revoked["name"],
        good["name"],
    ]
    desk.run("devices", "remove", revoked["name"])
    desk.run("sync")
    desk.down()
    wait_until(lambda: times.iso(times.now_ms() - 1000) > brief["expires"], "the code to expire")

    assert "that code or token has expired" in join(mate, brief["code"], relay.url, code=None).stderr
    assert "That code has been revoked" in join(mate, revoked["code"], relay.url, code=None).stderr
    join(mate, good["code"], relay.url)
    assert (texts(mate), [team["role"] for team in mate.json("team", "list")]) == (
        ["For the team"],
        ["member"],
    )


def test_two_joiners_whose_copies_of_a_folder_lag_are_both_named(machines, tmp_path):
    desk, folder = machines("desk").up(), tmp_path / "shared"
    folder.mkdir()
    desk.run("relay", "add", folder)
    made = desk.json("invite", "--offline")
    assert (made["addresses"], made["waiting"]) == ([str(folder)], [])
    desk.down()

    for name in ("one", "two"):
        joiner = machines(name)
        join(joiner, made["code"], shutil.copytree(folder, tmp_path / f"copy-{name}"))
        joiner.down()
    for name in ("one", "two"):
        shutil.copytree(tmp_path / f"copy-{name}", folder, dirs_exist_ok=True)
    assert "That code has been used" in join(machines("late"), made["code"], folder, code=None).stderr

    desk.run("sync")
    (item,) = desk.json("review")
    assert (
        item["type"] == "invitation" and "used by one (" in item["summary"] and "by two (" in item["summary"]
    )


def test_a_paper_key_with_its_teams_and_a_token_join_through_a_folder(machines, tmp_path):
    lost, fresh, container = machines("lost").up(), machines("fresh"), machines("container")
    (folder := tmp_path / "shared").mkdir()
    lost.run("relay", "add", folder)
    lost.run("team", "create", "acme")
    lost.run("add", "Only mine")
    lost.run("add", "For the team", "--team", "acme", "--kind", "fact")
    phrase = lost.json("recovery", "create")["phrase"]
    token = lost.json("invite", "--ephemeral")["code"]
    lost.down()

    join(fresh, "--recover", folder, stdin=phrase)
    join(container, token, folder)
    assert (texts(fresh), texts(container)) == (["For the team", "Only mine"], ["Only mine"])
