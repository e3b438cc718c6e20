"""The tutorial and the guides, followed from their own text. Each test sets up what its page assumes."""

import shlex
import time
from pathlib import Path

import pytest

from syncd.home import Home
from tests.rig import needs
from tests.rig.console import Reader
from tests.rig.machines import pair, read, wait_until, write
from tests.rig.relays import TOKEN, Relays, spare_port
from tests.rig.sshd import SshServer
from tests.rig.transcripts import record

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900), needs.shell]

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def reader(machines):
    return Reader(machines)


@pytest.fixture
def paired(reader):
    pair(reader["laptop"].up(), reader["desktop"])
    return reader["laptop"], reader["desktop"]


@pytest.fixture
def relay(tmp_path, reader):
    with Relays(tmp_path / "relays") as relays:
        relay = relays()
        reader.known |= {"https://relay.example.com": relay.url, "RELAY_TOKEN": TOKEN}
        yield relay


def test_the_first_ten_minutes(reader):
    reader.follow(read(DOCS / "tutorial.md"))
    assert "Use pnpm, never npm" in read(reader["desktop"].home / ".claude/rules/syncd.md")


def test_an_existing_claude_md(reader):
    write(reader["laptop"].home / ".claude/CLAUDE.md", "- Use pnpm\n- Write short commit messages\n")
    write(reader["desktop"].home / ".claude/CLAUDE.md", "- Use pnpm\n- The GPU is in this machine\n")
    reader.follow(read(DOCS / "guides/claude-md.md"))
    assert "GPU" not in read(reader["laptop"].home / ".claude/CLAUDE.md")


def test_dotfiles_in_git(reader):
    laptop = reader["laptop"]
    dotfiles = laptop.repository("dotfiles", None)
    for link, text in {".claude/CLAUDE.md": "- Use pnpm\n", ".codex/AGENTS.md": "- Be brief\n"}.items():
        (laptop.home / link).symlink_to(write(dotfiles / Path(link).name, text))
    laptop.git(dotfiles, "add", ".")
    laptop.git(dotfiles, "commit", "-qm", "Add instructions")
    reader.follow(read(DOCS / "guides/dotfiles.md"))
    assert (laptop.home / ".claude/CLAUDE.md").is_symlink()


def test_machines_that_are_never_on_together(reader, tmp_path):
    (tmp_path / "Dropbox").mkdir()
    for name in ("laptop", "desktop"):
        (reader[name].home / "Dropbox").symlink_to(tmp_path / "Dropbox")
    reader.follow(read(DOCS / "guides/never-on-together.md"))


@pytest.fixture
def sshd(reader, tmp_path):
    box = reader["box"]
    box.state = Home(box.home / ".local/share/syncd")
    box.env["SYNCD_HOME"] = str(box.state.root)
    write(box.home / ".local/bin/syncd", f'#!/bin/sh\nexec {shlex.join(box.program)} "$@"\n').chmod(0o755)
    login = {"HOME": box.home, "SYNCD_HOME": box.state.root, "PATH": "/usr/bin:/bin"}
    # On one machine the two can also dial each other, and that link may be there first.
    reader.known["ssh ssh://box"] = "direct 127.0.0.1"
    with SshServer(tmp_path / "sshd", login) as server:
        server.let_in(reader["laptop"])
        yield server


def test_a_dev_box_over_ssh(reader, sshd):
    reader.follow(read(DOCS / "guides/ssh.md").partition("## ")[0])
    assert sshd.logins


def test_a_dev_box_for_a_laptop_with_peers(reader, sshd, paired):
    laptop, desktop = paired
    # If the laptop dialled the direct link, `status` adds the box's port. Spacing is not compared.
    box = reader["box"].up()
    reader.known = {"ssh  ssh://box": f"direct {box.address}"} | reader.known
    box.down()
    reader.known |= {"7500:127.0.0.1:7447": f"{(port := spare_port())}:{laptop.address}", ":7500": f":{port}"}
    reader.follow(read(DOCS / "guides/ssh.md").partition("## ")[2])
    wait_until(lambda: sshd.logins > 1, "the daemon's own login")
    box.run("add", "Builds run here")
    wait_until(lambda: "Builds run here" in read(desktop.home / ".codex/AGENTS.md"), "the box's memory")


def test_switching_agents(reader, paired):
    laptop, _ = paired
    for machine in paired:
        machine.git(machine.repository(), "switch", "-qc", "retries")
    write(laptop.home / "app/retry.py", "")
    session = [
        ("ask", "Add retries to the client"),
        ("plan", {"Write retry": "completed", "Cover the timeout": "pending"}),
        ("edit", "retry.py"),
        ("run", "pytest -q", 1, ""),
        ("fail", "No credit left"),
    ]
    record("claude", laptop.home, laptop.home / "app", session, time.time_ns() // 10**6, branch="retries")
    reader.follow(read(DOCS / "guides/switching-agents.md"))


def test_a_team(reader, relay):
    for name in ("laptop", "teammate"):
        reader[name].up().repository()
    reader.follow(read(DOCS / "guides/team.md"))


def test_a_lost_laptop(reader, relay, paired):
    laptop, desktop = paired
    desktop.run("relay", "add", relay.url, "--token", TOKEN)
    laptop.run("add", "Staging is on port 5433")
    laptop.run("sync")
    laptop.down()
    reader.follow(read(DOCS / "guides/lost-laptop.md"))
    assert [memory["text"] for memory in reader["new"].json("list")] == ["Staging is on port 5433"]


def test_a_leaked_secret(reader, paired):
    laptop, desktop = paired
    write(laptop.home / ".claude/CLAUDE.md", "- Log in to staging as admin with tulip-garden\n")
    wait_until(lambda: "tulip" in read(desktop.home / ".claude/CLAUDE.md"), "the secret to spread")
    reader.follow(read(DOCS / "guides/leaked-secret.md"))
    for machine in paired:
        wait_until(lambda m=machine: "tulip" not in read(m.home / ".codex/AGENTS.md"), "the briefing")
