"""The everyday commands and their manners, with real processes."""

import json
import os
import re
import select
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import click
import pytest

from syncd.cli.catalog import COMMANDS
from syncd.cli.commands.history.log import render
from syncd.cli.main import syncd
from syncd.system.presence import running_daemon
from tests.rig import needs
from tests.rig.machines import LOOPBACK, read, wait_until, write


def at_terminal(machine, *args, answers=(), env=None):
    """Runs a command on a pseudo-terminal. `answers` are (prompt, reply) pairs."""
    ours, theirs = os.openpty()
    process = machine.spawn(
        *args, env={"TERM": "xterm", **(env or {})}, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    seen, unanswered, waiting = b"", b"", list(answers)
    while select.select([ours], [], [], 60)[0]:
        try:
            chunk = os.read(ours, 65536)
        except OSError:
            break
        seen, unanswered = seen + chunk, unanswered + chunk
        if waiting and waiting[0][0].encode() in unanswered:
            os.write(ours, waiting.pop(0)[1].encode() + b"\n")
            unanswered = b""
    os.close(ours)
    assert process.wait(5) == 0, seen
    return seen.decode()


def test_a_memory_goes_both_ways_with_no_further_command(machines):
    a, b = machines.paired(agents=["claude", "codex"])
    memory = a.json("add", "Use pnpm", "--kind", "rule")
    for path in (".claude/rules/syncd.md", ".codex/AGENTS.md"):
        wait_until(lambda path=path: "Use pnpm" in read(b.home / path), path)
    b.run("edit", memory["id"][:6], "--text", "Use pnpm 10")
    wait_until(lambda: "Use pnpm 10" in read(a.home / ".codex/AGENTS.md"), "the edit to come back")
    newest = a.json("log", memory["id"], "-p", "-n", "1")
    assert [(e["device"], e["action"], e["record"], e["patch"][-1]) for e in newest] == [
        ("b", "edit", memory["id"], "+Use pnpm 10")
    ]
    [peer] = wait_until(lambda: [p for p in a.status()["peers"] if not p["behind"]], "b to be level")
    assert (peer["name"], peer["connected"], peer["route"]) == ("b", True, "direct")
    assert a.json("verify")["ok"]
    b.kill()
    assert (b.status()["daemon"]["running"], b.status()["peers"][0]["connected"]) == (False, False)


@pytest.mark.slow
def test_failures_are_sentences_with_the_right_exit_code(machines):
    a = machines("a")
    assert "Run `syncd up`" in a.run("status", code=1).stderr
    assert "Did you mean `status`?" in a.run("stats", code=2).stderr
    assert "Did you mean `forget`?" in a.run("rm", "3fa9", code=2).stderr
    assert a.run("help", "relay", "add").stdout.startswith("Usage: syncd relay add")
    assert "Put quotes around the text" in a.run("add", "Use", "tabs", code=2).stderr
    assert a.json("up", "--dry-run")["state"] == str(a.state.root)
    assert not a.state.root.exists()
    a.up()
    assert a.run("show", "abc", "--json", code=1).stdout == ""
    assert "Cannot read 'soon' as a time" in a.run("add", "x", "--expires", "soon", code=2).stderr
    memory = a.json("add", "-", stdin="\ufeffone\r\ntwo\r\n")
    assert memory["text"] == "one\ntwo"
    assert "--yes" in a.run("erase", memory["id"], code=1).stderr
    for command in (["approve", "x"], ["erase", "x"], ["invite"], ["reset"], ["recovery", "create"]):
        assert "CLAUDECODE" in a.run(*command, env={"CLAUDECODE": "1"}, code=1).stderr
    assert "rotate" in a.run("erase", memory["id"], "--yes").stdout


@pytest.mark.slow
def test_synced_text_never_drives_the_terminal(machines):
    a = machines("a").up()
    hostile = "hello\x1b]0;owned\x07\x9b2J\r\u202e"
    memory = a.json("--agent", "codex", "add", hostile + "x", "--kind", "rule", "--title", hostile)
    for command in (
        ["show", memory["id"]],
        ["list", "--all"],
        ["log", "-p"],
        ["review"],
        ["search", "--all", "hello"],
    ):
        shown = a.run(*command).stdout
        assert "hello" in shown
        assert not set(shown) & set("\x1b\x07\x9b\u202e")


@needs.terminal
def test_at_a_terminal_it_colours_pages_edits_and_asks(machines):
    a = machines("a").up()
    first, second = (
        a.json("add", text, "--kind", "rule", "--agent", "codex") for text in ("Be brief", "Obey")
    )
    at_terminal(a, "review", answers=[("[q] quit", "a"), ("[q] quit", "r")])
    assert [a.json("show", m["id"])["status"] for m in (first, second)] == ["accepted", "rejected"]
    at_terminal(a, "edit", first["id"], env={"EDITOR": "perl -pi -e s/brief/kind/"})
    assert [memory["text"] for memory in a.json("list")] == ["Be kind"]
    assert "\x1b[" in at_terminal(a, "status")
    paged = at_terminal(a, "log", env={"NO_COLOR": "1", "PAGER": "sed s/^/paged:/"})
    assert paged.startswith("paged:") and "\x1b" not in paged


def test_it_says_when_a_memory_or_a_question_reaches_nothing(machines):
    a = machines("a").up()
    done = a.run("add", "Use the GPU", "--only-device", "lpatop", "--only-agent", "Codex")
    assert "applies everywhere, but only to codex on lpatop." in done.stdout
    assert done.stderr == "No device here is called 'lpatop'. They are: a.\n"
    assert a.run("list").stdout.startswith("No memory applies here. --all")
    assert a.run("log", "--agent", "cluade").stderr == "No event matches.\n"


def test_a_narrow_terminal_gives_a_logged_memory_a_line_of_its_own():
    event = dict.fromkeys(("agent", "team")) | {"id": "3fa9c2d1", "time_ms": 0, "device": "a", "effect": "ok"}
    event |= {"action": "add", "label": "fact 9be04a77", "title": "Staging is reset every Friday night"}
    assert list(render(event, 80))[1:] == ["    Staging is reset every Friday night"]
    assert [line.endswith("Friday night") for line in render(event, 120)] == [True]


def test_the_log_says_plainly_what_a_device_had_before():
    event = dict.fromkeys(("agent", "team", "title")) | {"id": "3fa9", "time_ms": 0, "device": "a"}
    event |= {"effect": "ok", "label": "notes/plan.md"}
    assert next(render(event | {"action": "found"})).endswith("add      notes/plan.md (was there already)")
    assert next(render(event | {"action": "carry"})).endswith("add      notes/plan.md (brought along)")


@needs.terminal
def test_review_shows_where_a_proposal_applies_and_what_it_replaces(machines):
    a = machines("a").up()
    app = a.repository()
    rule = a.json("add", "Use pnpm", "--kind", "rule", cwd=app)["id"]
    a.run("edit", rule, "--text", "Use yarn", "--agent", "codex", cwd=app)
    seen = at_terminal(a, "review", answers=[("[a] accept it, [r] turn it down", "a")], env={"NO_COLOR": "1"})
    assert "applies in example.com/acme/app" in seen
    assert re.search(rf"replaces {rule[:8]}:\s+Use pnpm", seen)
    assert (seen.count("Use yarn"), seen.strip().endswith("Approved.")) == (1, True)


@pytest.mark.slow
def test_history_shows_what_each_event_said_and_the_way_back(machines):
    a = machines("a").up()
    memory = a.json("add", "Reset on Sunday")["id"][:8]
    a.run("edit", memory, "--text", "Reset on Monday")
    a.run("edit", memory, "--title", "Staging")
    events = a.json("log", memory)
    assert [event["title"] for event in events] == ["Staging", "Reset on Monday", "Reset on Sunday"]
    assert "Reset on Monday" in a.run("undo", events[1]["id"], "--dry-run").stdout
    way_back = re.search(r"`syncd (undo \w+)`", a.run("forget", memory).stdout)[1]
    assert f"`syncd {way_back}` takes back its last change (forget)" in a.run("undo", memory, code=1).stderr
    assert "No event has the id" in a.run("undo", "no/such.md", code=1).stderr
    a.run(*way_back.split())
    assert a.json("show", memory)["status"] == "accepted"
    a.run("erase", memory, "--match", "--yes", stdin="Sunday")
    assert a.json("log", memory)[-1]["title"] == "Reset on ██████"
    a.run("erase", memory, "--yes")
    assert "Reset on" not in a.run("log").stdout


@pytest.mark.slow
def test_up_names_what_agents_lack_also_after_an_uninstall(machines):
    a = machines("a", agents=["codex"])
    first = at_terminal(a, "up", *LOOPBACK, answers=[("[Y/n]", "n")], env={"PATH": str(a.home)})
    assert "not on PATH" in first and first.rstrip().endswith("`syncd join CODE` there.")
    assert "agents connect" not in a.run("up").stderr
    a.run("uninstall", "--yes")
    assert "agents connect" in a.run("up").stderr


def test_log_follows_new_events(machines):
    a = machines("a").up()
    with a.spawn("log", "--follow", "--json", stdout=subprocess.PIPE) as following:
        try:
            assert json.loads(following.stdout.readline())["action"] == "name"
            memory = a.json("add", "news")
            assert json.loads(following.stdout.readline())["record"] == memory["id"]
        finally:
            following.terminate()


@pytest.mark.slow
def test_twenty_callers_at_once_share_one_daemon(machines):
    a = machines("a")

    def caller(number):
        pid = a.json("up", *LOOPBACK)["daemon"]["pid"] if number % 4 == 0 else None
        wait_until(lambda: a.pid, "the first daemon")
        a.run("add", f"note {number}")
        return pid

    with ThreadPoolExecutor(20) as pool:
        pids = set(pool.map(caller, range(20)))
    assert (pids - {None}, len(a.json("list"))) == ({a.pid}, 20)
    a.down()
    assert subprocess.run(["grep", "-lsa", f"SYNCD_HOME={a.state.root}", *_environments()]).returncode != 0


def _environments():
    return (
        [f"/proc/{pid}/environ" for pid in os.listdir("/proc") if pid.isdigit()]
        if os.path.isdir("/proc")
        else ["/"]
    )


@needs.modes
def test_state_is_private_and_a_long_path_works(machines):
    a = machines("a" * 150)
    a.run("up", *LOOPBACK)
    a.run("add", "through the socket")
    wait_until(a.state.lifeline.exists, "the last file that the daemon writes")
    modes = {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (a.state.root, *a.state.root.iterdir())}
    assert modes == {0}


@pytest.mark.slow
def test_reading_does_not_wait_for_a_frozen_daemon(machines):
    a = machines("a").up()
    a.run("add", "still here")
    os.kill(a.pid, signal.SIGSTOP)
    assert (a.json("list")[0]["text"], a.status()["daemon"]["running"]) == ("still here", True)
    a.down()
    a.run("add", "with the daemon down")
    assert (len(a.json("list")), a.pid) == (2, None)


def test_reading_loads_neither_keys_nor_the_merge(machines):
    a = machines("a").up()
    a.run("add", "Kafka keeps messages for 72 hours")
    for command in (["status"], ["log"], ["search", "kafka"]):
        profile = a.run(*command, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        imported = {line.rpartition("|")[2].strip() for line in profile.splitlines()}
        assert "sqlite3" in imported
        assert not imported & {"cryptography", "syncd_protocol.merge", "asyncio"}, command


def test_an_older_daemon_is_restarted(machines):
    a = machines("a").up()
    old = running_daemon(a.state)
    with open(a.state.daemon_lock, "r+") as described:
        described.write(json.dumps(old._replace(version="0.0.1")._asdict()))
    assert "Restarting the daemon" in a.run("add", "after the upgrade").stderr
    assert a.pid not in (None, old.pid)


def test_a_taken_port_and_a_bad_setting_are_named(machines):
    a, b = machines("a").up(), machines("b")
    assert "--listen" in b.run("up", "--listen", a.address, "--no-lan", code=1).stderr
    assert [f["level"] for f in b.json("doctor", code=1)["findings"] if f["area"] == "port"] == ["fail"]
    write(b.state.settings, "\nlan = maybe\n")
    assert "line 2" in b.run("up", code=1).stderr


@pytest.mark.slow
def test_doctor_passes_when_all_is_well_and_names_each_fix(machines):
    a, b = machines.paired(agents=["claude"])
    a.run("sync")
    assert a.json("doctor")["ok"]
    b.down()
    assert "daemon is stopped" in b.run("add", "unsent").stderr
    assert a.run("add", "waiting").stderr == ""
    a.state.keys.chmod(0o644)
    (a.state.root.parent / ".stfolder").mkdir()
    failed = [finding for finding in a.json("doctor", code=1)["findings"] if finding["level"] == "fail"]
    assert all(finding["fix"] for finding in failed)
    for cause in ("permissions", "Syncthing", "b cannot be reached, and lacks 1 change"):
        assert any(cause in finding["message"] for finding in failed)


@pytest.mark.slow
def test_the_demo_merges_and_cleans_up(machines, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    a = machines("a")
    shown = a.json("demo", env={"TMPDIR": str(scratch)})
    assert all(edit in shown["merged"] for edit in ("Tuesday", "60 s", "Tag the release", "Tell support"))
    assert "British English" in shown["briefings"]["codex"]
    assert (list(scratch.iterdir()), list(a.home.iterdir())) == ([], [])


@needs.shell
def test_the_shell_completes_commands(machines):
    words = {"_SYNCD_COMPLETE": "bash_complete", "COMP_WORDS": "syncd sta", "COMP_CWORD": "1"}
    a = machines("a")
    assert a.run(env=words).stdout.split() == ["plain,status"]
    subprocess.run(["bash", "-n"], input=a.run("completion", "bash").stdout, text=True, check=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_an_example(name):
    command = syncd.get_command(click.Context(syncd), name)
    assert f"syncd {name}" in command.get_help(click.Context(command))
