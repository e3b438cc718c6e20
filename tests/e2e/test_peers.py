import os
import signal
import socket

import pytest

from syncd import times
from tests.rig.machines import LOOPBACK, pair, read, wait_until, write


def peer(machine, name):
    return next(each for each in machine.status()["peers"] if each["name"] == name)


def texts(machine):
    return {memory["text"] for memory in machine.json("list", "--all")}


@pytest.mark.slow
def test_two_devices_that_never_met_carry_on_without_the_one_that_introduced_them(machines):
    hub, a, c = machines.paired("hub", "a", "c")
    pair(hub, other := machines("other", release="0.1.0"))
    other.run("add", "Heard the addresses too")
    wait_until(lambda: texts(a) == {"Heard the addresses too"}, "the memory")
    wait_until(lambda: peer(a, "c")["route"] == "direct", "a to meet c")
    assert peer(other, "hub")["connected"]
    hub.down(), other.down()
    a.run("add", "With the hub off")
    wait_until(lambda: "With the hub off" in texts(c), "the memory")


@pytest.mark.slow
def test_sync_says_whether_anyone_has_our_changes_with_or_without_a_daemon(machines):
    a, b = machines.paired()
    b.down()
    a.run("add", "Written while b was off")
    assert "No peer or relay has" in a.run("sync", code=1).stderr
    away = peer(a, "b")
    assert (away["connected"], away["route"], away["behind"]) == (False, None, 1) and away["waiting_since"]

    b.run("add", "Written with no daemon")
    assert "In sync with a" in b.run("sync").stdout
    assert b.pid is None and texts(a) == texts(b) == {"Written while b was off", "Written with no daemon"}
    a.run("sync")
    assert peer(a, "b")["behind"] == 0


@pytest.mark.slow
def test_sync_times_out_on_a_frozen_peer(machines):
    a, b = machines.paired()
    pid = b.pid
    os.kill(pid, signal.SIGSTOP)
    try:
        a.run("add", "Not yet acknowledged")
        assert "not yet in sync with b" in a.run("sync", "--timeout", "0.5", code=1).stderr
    finally:
        os.kill(pid, signal.SIGCONT)
    a.run("sync")
    assert texts(b) == {"Not yet acknowledged"}


@pytest.mark.slow
def test_a_held_change_fails_sync_and_shows_on_the_peer(machines):
    a, b = machines.paired()
    notes = a.track()
    write(notes / "long.md", "".join(f"line {number}\n" for number in range(250)))
    a.run("sync")
    a.run("add", "Any device can approve this", "--kind", "rule", "--agent", "codex")
    write(notes / "long.md", "line 0\n")
    assert "held" in a.run("sync", code=1).stderr
    wait_until(lambda: peer(b, "a")["held"] == 1, "b to hear of it")
    a.run("approve", next(item["id"] for item in a.json("review") if item["type"] == "deletion"))
    wait_until(lambda: peer(b, "a")["held"] == 0, "only the proposal to be left")
    assert (a.status()["review"], b.status()["review"]) == (1, 1)


@pytest.mark.slow
def test_a_dead_first_address_does_not_hide_a_live_one(machines):
    a, b = machines.paired()
    old_a, old_b = (("127.0.0.1", int(machine.address.rpartition(":")[2])) for machine in (a, b))
    b.down(), a.down()
    # These take connections, and never answer. With b on a new port too, only b can make the link.
    with socket.create_server(old_a), socket.create_server(old_b):
        a.up()
        a.run("add", "Sent from a new port")
        assert b.json("peer", "add", a.address)["error"] is None
        b.up()
        wait_until(lambda: texts(b) == {"Sent from a new port"}, "the memory")
        wait_until(lambda: peer(b, "a")["address"] == a.address, "the route")


@pytest.mark.slow
def test_restarted_peers_find_each_other_again(machines):
    a, b = machines.paired()
    a.kill()
    wait_until(lambda: not peer(b, "a")["connected"], "b to notice")
    b.run("add", "Written in between")
    b.down()
    a.up(), b.up()
    wait_until(lambda: texts(a) == {"Written in between"}, "the memory")


@pytest.mark.slow
def test_a_removed_device_is_cut_off_and_told(machines):
    a, b = machines.paired()
    a.run("devices", "remove", "b", "--yes")
    a.run("add", "Written after the removal")
    wait_until(lambda: "removed" in str(b.status()["warnings"]), "b to learn of it")
    assert "reset" in b.run("sync", code=1).stderr
    assert texts(b) == set() and a.status()["peers"] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("offset_ms", "said"), [(-times.HOUR, "1 hour behind"), (73 * 365 * times.DAY, "ahead")]
)
def test_a_wrong_clock_is_named_and_the_later_edit_still_wins(machines, tmp_path, offset_ms, said):
    clock = f"import time\nreal = time.time_ns\ntime.time_ns = lambda: real() + {offset_ms} * 10**6\n"
    a, b = machines("a").up(*LOOPBACK), machines("b")
    b.env["PYTHONPATH"] = str(write(tmp_path / "clock" / "sitecustomize.py", clock).parent)
    pair(a, b)
    memory = a.json("add", "first")["id"]
    for writer, reader, text in [(b, a, "second"), (a, b, "third")]:
        writer.run("sync")
        writer.run("edit", memory, "--text", text)
        writer.run("sync")
        assert texts(reader) == {text}
    assert said in str(a.status()["warnings"]) and "clock" in str(b.status()["warnings"])


@pytest.mark.slow
def test_waking_from_sleep_makes_fresh_links(machines, tmp_path):
    """Sleep shows as a wall clock that has run ahead of the monotonic one."""
    woken = tmp_path / "woken"
    clock = (
        f"import os, time\nreal = time.time\ntime.time = lambda: real() + 60 * os.path.exists('{woken}')\n"
    )
    a, b = machines("a").up(), machines("b")
    b.env["PYTHONPATH"] = str(write(tmp_path / "clock" / "sitecustomize.py", clock).parent)
    pair(a, b)
    woken.touch()
    wait_until(
        lambda: "linked with" in read(b.state.log).partition("the network has changed")[2], "a new link"
    )
    a.run("add", "Written after waking")
    wait_until(lambda: texts(b) == {"Written after waking"}, "the memory")
