"""Two devices that only ssh joins, through a real sshd."""

import subprocess
import tempfile

import pytest

from syncd.home import Home
from tests.rig.machines import LOOPBACK, pair, read, wait_until, write
from tests.rig.sshd import SshServer

pytestmark = pytest.mark.slow


@pytest.fixture
def box(machines):
    """A far device in the usual state folder, whose logins have no syncd on their PATH."""
    box = machines("box")
    box.state = Home(box.home / ".local/share/syncd")
    box.env["SYNCD_HOME"] = str(box.state.root)
    return box.up()


@pytest.fixture
def sshd(tmp_path, box):
    with SshServer(tmp_path / "sshd", {"HOME": box.home, "PATH": "/usr/bin:/bin"}) as server:
        yield server


@pytest.fixture
def laptop(machines, sshd):
    return sshd.let_in(machines("laptop"))


def join(laptop, words, address="ssh://box", **options):
    return laptop.run("join", words, "--via", address, "--yes", "--name", "laptop", *LOOPBACK, **options)


def routes(machine):
    return [(peer["name"], peer["route"]) for peer in machine.status()["peers"]]


def test_a_device_joins_and_syncs_through_a_jump_host_past_a_banner(box, sshd, laptop):
    forced = 'printf "Welcome to box"; exec sh -c "$SSH_ORIGINAL_COMMAND"'
    key = sshd.root / "user_key.pub"
    write(key, 'command="{}" {}'.format(forced.replace('"', '\\"'), read(key)))
    sshd.configure("Host box\nProxyJump gate\nRequestTTY force\nRemoteCommand tmux attach")
    box.run("add", "Deploys go out on Tuesdays")

    join(laptop, box.json("invite")["code"], f"ssh://{sshd.user}@box:{sshd.port}")

    assert [memory["text"] for memory in laptop.json("list")] == ["Deploys go out on Tuesdays"]
    assert (routes(laptop), routes(box)) == ([("box", "ssh")], [("laptop", "ssh")])
    here, there = laptop.track() / "plan.md", box.track() / "plan.md"
    text = "".join(f"Step {number} of the plan\n" for number in range(5000))
    write(here, text)
    wait_until(lambda: read(there) == text, "the file to arrive")

    laptop.down()
    wait_until(lambda: routes(box) == [("laptop", None)], "the link to end")
    laptop.run("add", "The daemon need not run here")
    laptop.run("sync")
    assert len(box.json("list")) == 2


def test_a_stopped_far_daemon_is_named_and_the_link_comes_back_by_itself(box, sshd, laptop):
    join(laptop, box.json("invite")["code"])
    box.down()

    (warning,) = wait_until(lambda: laptop.status()["warnings"], "a warning")
    assert warning == "Cannot sync over ssh://box: syncd is not running there. Run `syncd up` there."
    failed = [each for each in laptop.json("doctor", code=1)["findings"] if each["level"] == "fail"]
    assert [each["fix"] for each in failed] == ["Run `syncd up` there."]

    box.up()
    wait_until(lambda: routes(laptop) == [("box", "ssh")], "the link")
    assert laptop.status()["warnings"] == []
    laptop.run("peer", "remove", "ssh://box")
    wait_until(lambda: routes(box) == [("laptop", None)], "the login to end")


def test_a_failed_login_asks_nothing_names_its_fix_and_uses_up_no_code(box, sshd, laptop, tmp_path):
    askpass = write(tmp_path / "askpass", f"#!/bin/sh\ntouch {tmp_path}/asked\necho yes\n")
    askpass.chmod(0o755)
    laptop.env |= {"SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force", "DISPLAY": ":9"}
    code = box.json("invite")["code"]

    sshd.configure(f"Host box\nProxyJump gate\nHost gate\nUserKnownHostsFile {tmp_path}/none")
    assert "does not know the host key. Run `ssh box`" in join(laptop, code, code=1).stderr
    assert not (tmp_path / "asked").exists()

    sshd.configure()
    hidden = box.state.peer_script.rename(tmp_path / "hidden")
    assert "syncd was not found there. Install" in join(laptop, code, code=1).stderr
    hidden.rename(box.state.peer_script)
    join(laptop, code)


def test_the_agent_of_the_persons_shell_serves_a_daemon_that_started_without_one(box, sshd, laptop):
    pair(box, laptop)
    laptop.run("peer", "remove", box.address)
    sshd.configure(key=False)
    refused = laptop.json("peer", "add", "ssh://box")
    assert "the login was refused" in refused["error"] and "ssh-add" in refused["fix"]

    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        shell = {"SSH_AUTH_SOCK": f"{short}/agent"}
        agent = subprocess.Popen(["ssh-agent", "-D", "-a", f"{short}/agent"], stdout=subprocess.PIPE)
        try:
            assert b"SSH_AUTH_SOCK" in agent.stdout.readline()  # Its socket exists before it listens.
            subprocess.run(["ssh-add", "-q", sshd.key], env=laptop.env | shell, check=True)
            assert read(sshd.log).count("[preauth]") == 1  # A refused login is not tried again soon.
            assert laptop.json("peer", "add", "ssh://box", env=shell)["error"] is None
        finally:
            agent.terminate()
            agent.communicate()
    assert (sshd.logins, laptop.status()["warnings"]) == (1, [])
