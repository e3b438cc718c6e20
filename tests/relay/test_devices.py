"""Real devices and a real relay. With their daemons down, devices can reach only the relay."""

import contextlib
import shutil
import sqlite3

import pytest

from syncd.spaces.identity import load_or_create
from syncd_protocol import crypto
from syncd_protocol.errors import AuthenticationError
from syncd_protocol.event import KEY_TYPES, restore
from syncd_protocol.keyring import Keyring
from tests.rig import dishonest_relay
from tests.rig.machines import LOOPBACK, read, wait_until, write
from tests.rig.relays import TOKEN, pair_through, spare_port

slow = pytest.mark.slow


def apart(machines, relay, *names):
    first, *others = made = [machines(name) for name in names or "ab"]
    first.up().run("relay", "add", relay.url, "--token", TOKEN)
    for other in others:
        pair_through(relay.url, first, other)
        other.down()
    first.down()
    return made


def sync(*devices):
    for device in devices:
        device.run("sync")


def texts(device):
    return sorted(memory["text"] for memory in device.json("list", "--all"))


def stored(relay):
    with contextlib.closing(sqlite3.connect(relay.data / "relay.db")) as db:
        rows = db.execute("SELECT id, header, signature, payload FROM relay_events ORDER BY position")
        return [(restore(*row[:3]), row[3]) for row in rows]


@slow
def test_sync_says_that_the_relay_keeps_what_an_offline_device_lacks(machines, relays):
    a, _ = apart(machines, relays())
    a.run("add", "For later")
    assert "b is offline. The relay keeps" in a.run("sync").stdout


@pytest.mark.slow
def test_devices_never_online_together_stay_level_and_the_relay_learns_nothing(machines, relays):
    relay = relays()
    a, b = apart(machines, relay, "aardvark-laptop", "buffalo-desktop")
    write(a.track("quokka-notes") / "wombat-plan.md", "the ocelot ships on Friday\n")
    a.run("add", "Prefer the narwhal", cwd=a.repository("app", "git@example.com:acme/pangolin.git"))
    arrived = b.track("quokka-notes") / "wombat-plan.md"
    b.run("add", "Avoid the platypus")
    sync(a, b, a)
    assert read(arrived) == "the ocelot ships on Friday\n"
    assert a.status()["digest"] == b.status()["digest"]
    seen = relay.everything_on_disk()
    assert all(payload in seen for _, payload in stored(relay) if payload)
    for word in (
        "aardvark",
        "buffalo",
        "quokka",
        "wombat",
        "ocelot",
        "narwhal",
        "pangolin",
        "platypus",
        TOKEN,
    ):
        assert word.encode() not in seen


@slow
def test_a_relay_that_is_restored_or_wiped_is_refilled(machines, relays, tmp_path):
    relay = relays()
    a, b = apart(machines, relay)
    relay.stop()
    shutil.copytree(relay.data, tmp_path / "backup")
    for loss in ("restored", "wiped"):
        relay.start()
        a.run("add", f"a, before it was {loss}")
        sync(a)
        relay.kill()
        shutil.rmtree(relay.data)
        if loss == "restored":
            shutil.copytree(tmp_path / "backup", relay.data)
        relay.start()
        b.run("add", f"b, after it was {loss}")
        sync(b, a, b)
        relay.stop()
    assert texts(a) == texts(b) and len(texts(b)) == 4
    b.run("verify")


@slow
def test_a_dishonest_relay_causes_no_loss_and_no_wrong_state(machines, relays, tmp_path):
    switch = write(tmp_path / "switch", "")
    relay = relays(program=(dishonest_relay.__file__, switch))
    a, b = apart(machines, relay)
    written = []
    for faults, arrives in (
        (["drop", "forge", "alter", "strip"], False),
        (["replay"], True),
        (["reorder"], True),
    ):
        before, written = written, sorted([*written, f"one for {faults[0]}", f"two for {faults[0]}"])
        for text in sorted(set(written) - set(before)):
            a.run("add", text)
        sync(a)
        for fault in faults:
            write(switch, fault)
            b.run("sync", code=None)
            assert (tmp_path / f"{fault}.used").exists()
            assert texts(b) == (written if arrives else before), fault
        write(switch, "")
    b.run("verify")


@slow
def test_a_lost_first_laptop_with_the_relays_database_reads_and_writes_nothing_new(machines, relays):
    relay = relays()
    lost, b = apart(machines, relay, "lost", "b")
    lost.run("add", "written before the loss")
    sync(lost, b)
    b.run("devices", "remove", "lost", "--yes")
    b.run("add", "written after the removal")
    sync(b)
    lost.run("add", "written by the thief")
    lost.run("sync", code=None)
    sync(b)
    assert texts(b) == ["written after the removal", "written before the loss"]
    b.run("verify")

    log, readable = stored(relay), b""
    keys = load_or_create(lost.state.keys, None)
    keyring = Keyring(log[0][0].id, keys, [event for event, _ in log if event.kind in KEY_TYPES])
    held = list(filter(None, (keyring.key(event.id) for event, _ in log)))
    for event, payload in log:
        for key in held if payload else ():
            with contextlib.suppress(AuthenticationError):
                readable += crypto.decrypt(key, payload, event.associated_data)
    assert b"before the loss" in readable
    assert b"after the removal" not in readable and b"thief" not in readable


@slow
def test_the_paper_key_and_the_relay_bring_everything_back(machines, relays):
    relay = relays()
    (a,) = apart(machines, relay, "a")
    a.run("add", "before the key")
    phrase = a.json("recovery", "create")["phrase"]
    a.run("add", "after the key")
    sync(a)
    shutil.rmtree(a.state.root)
    new = machines("new")
    new.run("join", "--recover", "--via", relay.url, "--yes", *LOOPBACK, stdin=phrase)
    assert texts(new) == ["after the key", "before the key"]
    new.run("verify")


@slow
def test_a_container_joins_writes_syncs_once_and_is_destroyed(machines, relays):
    relay = relays()
    (a,) = apart(machines, relay, "a")
    token = a.json("invite", "--ephemeral")["code"]
    box = machines("box")
    box.run("join", "--via", relay.url, "--yes", *LOOPBACK, env={"SYNCD_INVITE": token})
    box.run("add", "from the container")
    sync(box)
    box.kill()
    shutil.rmtree(box.state.root)
    sync(a)
    assert texts(a) == ["from the container"]


@slow
def test_an_erasure_reaches_the_relays_files_an_offline_device_and_a_later_one(machines, relays):
    relay = relays()
    a, b = apart(machines, relay)
    memory = a.json("add", "the door opens to marmalade")["id"]
    sync(a, b)
    ciphertext = stored(relay)[-1][1]
    assert ciphertext in relay.everything_on_disk()
    a.run("erase", memory, "--match", "--yes", stdin="marmalade")
    sync(a)
    sync(b)
    assert ciphertext not in relay.everything_on_disk()
    later = machines("later")
    pair_through(relay.url, a.up(), later)
    for device in (b, later):
        assert texts(device) == ["the door opens to █████████"]
        device.run("verify")
    assert not any(b"marmalade" in path.read_bytes() for path in b.state.root.rglob("*") if path.is_file())


@slow
def test_one_sync_also_reaches_a_relay_that_it_learns_of(machines, relays):
    a, b = machines.paired()
    b.down()
    a.run("relay", "add", relays().url, "--token", TOKEN)
    assert [(relay["connected"], relay["behind"]) for relay in b.json("sync")["relays"]] == [(True, 0)]


@slow
def test_either_of_two_relays_is_enough(machines, relays):
    first, second = relays(), relays(token="another")
    a, b = apart(machines, first)
    a.run("relay", "add", second.url, "--token", "another")
    sync(b)
    first.kill()
    a.run("add", "by the second")
    sync(a, b)
    assert texts(b) == ["by the second"]


@slow
def test_a_direct_route_is_preferred_and_the_relay_takes_over_when_addresses_are_dead(machines, relays):
    relay = relays()
    a, b = machines.paired()
    a.run("relay", "add", relay.url, "--token", TOKEN)
    wait_until(lambda: [each["connected"] for each in b.status()["relays"]] == [True])
    assert b.status()["peers"][0]["route"] == "direct"
    a.down()
    b.down()
    for device in (a, b):
        device.up("--listen", f"127.0.0.1:{spare_port()}", "--no-lan")
    a.run("add", "by the relay")
    wait_until(lambda: texts(b) == ["by the relay"])
    assert b.status()["peers"][0]["route"] == "relay"


@slow
def test_status_and_doctor_say_what_waits_while_the_relay_is_down(machines, relays):
    relay = relays()
    a, b = apart(machines, relay)
    sync(a, b, a)
    relay.kill()
    a.up().run("add", "waiting")
    assert relay.url in a.run("sync", code=1).stderr
    (peer,) = a.status()["peers"]
    assert peer["behind"] == 1 and peer["waiting_ms"] > 0
    assert "syncd relay serve" in a.run("doctor", code=1).stdout
    relay.start()
    sync(a, b)
    assert texts(b) == ["waiting"]


@slow
def test_a_slow_clock_shows_on_devices_that_hear_of_it_only_through_the_relay(machines, relays, tmp_path):
    clock = "import time\nreal = time.time_ns\ntime.time_ns = lambda: real() - 3600 * 10**9\n"
    relay, a, b = relays(), machines("a").up(), machines("b")
    b.env["PYTHONPATH"] = str(write(tmp_path / "clock" / "sitecustomize.py", clock).parent)
    a.run("relay", "add", relay.url, "--token", TOKEN)
    pair_through(relay.url, a, b)
    b.run("add", "written an hour ago, it says"), b.run("sync")
    wait_until(lambda: "b has a clock that is 1 hour behind" in str(a.status()["warnings"]), timeout=20)
    assert a.status()["peers"][0]["route"] == "relay"


@slow
def test_a_device_knows_what_a_newcomer_holds_without_ever_meeting_it(machines, relays):
    relay = relays()
    a, b, c = apart(machines, relay, "a", "b", "c")
    sync(a, c, b)
    assert {peer["name"]: peer["behind"] for peer in b.status()["peers"]} == {"a": 0, "c": 0}


@slow
def test_sync_with_the_daemon_down_reports_all_that_it_fetched(machines, relays, tmp_path):
    a, b, c = apart(machines, relays(), "a", "b", "c")
    long_gap = "from syncd.daemon.network import reports\nreports._SECONDS_PER_PAIR = 1000\n"
    c.env["PYTHONPATH"] = str(write(tmp_path / "patched/sitecustomize.py", long_gap).parent)
    notes = a.track()
    for turn in range(3):
        for number in range(200):
            write(notes / f"{turn}-{number}.md", f"Note {number} of turn {turn}\n")
        sync(a, c, b)
        assert {peer["name"]: peer["behind"] for peer in b.status()["peers"]} == {"a": 0, "c": 0}
