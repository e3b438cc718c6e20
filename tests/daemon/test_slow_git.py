"""A real daemon whose git hangs: what needs no git goes on, and what does waits and comes out right."""

import json
import shutil
import subprocess
from contextlib import closing

import pytest

from syncd.agents import claude
from syncd.db.database import Database
from tests.rig import needs
from tests.rig.machines import pair, read, wait_until, write


class Gate:
    """A `git` on the daemon's PATH that, while the gate is shut, blocks until it opens."""

    def __init__(self, machine):
        folder = machine.home.parent / "bin"
        self._shut, self._waiting = folder / "shut", folder / "waiting"
        script = f"""#!/bin/sh
if [ -e {self._shut} ]; then
    echo "$$ $*" >> {self._waiting}
    for _ in $(seq 3000); do [ -e {self._shut} ] || break; sleep 0.05; done
fi
exec {shutil.which("git")} "$@"
"""
        write(folder / "git", script).chmod(0o700)
        usual = machine.env["PATH"]
        machine.env["PATH"] = f"{folder}:{usual}"
        machine.up()
        machine.env["PATH"] = usual

    def shut(self):
        write(self._shut, "")

    def open(self):
        self._shut.unlink(missing_ok=True)

    def holds(self, word):
        """Whether a git that was run with this word has not ended yet."""
        pids = [line.split()[0] for line in read(self._waiting).splitlines() if word in line]
        return bool(pids) and subprocess.run(["kill", "-0", pids[0]], capture_output=True).returncode == 0


@pytest.fixture
def a(machines):
    machine = machines("a", agents=["claude"])
    machine.gate = Gate(machine)
    yield machine
    machine.gate.open()


def listed(machine, **options):
    return machine.run("list", **options).stdout


@pytest.mark.slow
@needs.shell
def test_commands_and_syncing_go_on_while_an_operation_waits_for_git(a, machines):
    pair(a, b := machines("b"))
    here, there = a.track(), b.track()
    repo = a.repository(remote=None)
    a.gate.shut()
    with a.spawn("add", "Builds use make", cwd=repo, stdout=subprocess.DEVNULL) as waiting:
        wait_until(lambda: a.gate.holds("for-each-ref"))
        a.run("add", "Prefers tabs", "--scope", "user")
        write(there / "plan.md", "from b\n")
        b.run("sync")
        a.run("sync")
        wait_until(lambda: "Prefers tabs" in listed(b) and read(here / "plan.md") == "from b\n")
        assert a.gate.holds("for-each-ref")
        assert waiting.poll() is None
        a.gate.open()
    assert waiting.returncode == 0
    assert listed(a, cwd=repo).count("Builds use make") == 1
    first = a.git(repo, "rev-parse", "HEAD")
    assert [project["repo"] for project in a.json("project", "list")] == [f"commit:{first}"]


@needs.shell
def test_a_file_is_neither_sent_nor_written_until_git_says_whether_it_tracks_it(a, machines):
    pair(a, b := machines("b", agents=["claude"]))
    here, there = a.track(), b.track()
    ours, theirs = a.home / ".claude/rules", b.home / ".claude/rules"
    a.gate.shut()
    staged = a.repository("staged")
    write(staged / "tracked.md", "git's\n")
    a.git(staged, "add", "tracked.md")
    write(staged / "loose.md", "mine\n")
    ours.mkdir(exist_ok=True)
    write(theirs / "repo/README.md", "from b\n")
    b.kill()
    staged.rename(ours / "repo")
    wait_until(lambda: a.gate.holds("ls-files"))
    b.up()
    write(here / "plan.md", "from a\n")
    wait_until(lambda: read(there / "plan.md") == "from a\n")
    assert "git is slow" in a.run("sync", code=1).stderr
    assert a.gate.holds("ls-files")
    assert not (theirs / "repo/loose.md").exists()
    a.gate.open()
    wait_until(lambda: read(theirs / "repo/loose.md") == "mine\n")
    assert not (theirs / "repo/tracked.md").exists()
    assert a.git(ours / "repo", "diff") == ""


@pytest.mark.slow
@needs.shell
def test_an_undo_says_so_only_if_its_file_still_waits_for_git(a):
    rules = a.home / ".claude/rules"
    rules.mkdir(exist_ok=True)
    a.repository("staged").rename(rules / "repo")
    file = rules / "repo/loose.md"
    for text in ("one\n", "one\ntwo\n", "one\ntwo\nthree\n"):
        write(file, text)
        a.run("sync")
    third, second, *_ = (event["id"] for event in a.json("log", file))
    write(rules / "repo/other.md", "git's\n")
    a.git(rules / "repo", "add", "other.md")
    said = a.run("undo", third).stdout
    assert ("until git says" in said) == (read(file) != "one\ntwo\n")
    wait_until(lambda: read(file) == "one\ntwo\n")
    a.gate.shut()
    a.git(rules / "repo", "rm", "-q", "--cached", "other.md")
    assert "until git says" in a.run("undo", second).stdout
    assert read(file) == "one\ntwo\n"
    a.gate.open()
    wait_until(lambda: read(file) == "one\n")


@needs.shell
def test_a_briefing_waits_for_git_and_an_exclusion_does_not(a):
    repo = a.repository()
    a.run("add", "Builds use make", cwd=repo)
    briefing = wait_until(lambda: [p for p in repo.rglob("*.md") if "Builds use make" in read(p)])[0]
    a.gate.shut()
    a.git(repo, "add", "--force", briefing)
    a.run("add", "Releases are signed", cwd=repo)
    wait_until(lambda: a.gate.holds("ls-files"))
    a.run("add", "Prefers tabs", "--scope", "user")
    wait_until(lambda: any("Prefers tabs" in read(p) for p in (a.home / ".claude").rglob("*.md")))
    a.git(repo, "remote", "set-url", "origin", "git@example.com:acme/other.git")
    wait_until(lambda: a.gate.holds("insteadof"))
    a.run("project", "exclude", repo)
    assert a.json("project", "list")[0]["checkouts"][0]["excluded"]
    assert a.gate.holds("ls-files")
    a.gate.open()
    wait_until(lambda: "git tracks" in a.run("status", code=None).stdout)
    assert a.git(repo, "diff") == ""


@needs.shell
def test_a_handoff_closes_once_git_says_that_its_branch_is_merged(a):
    repo = a.repository()
    a.git(repo, "switch", "-qc", "fix")
    a.git(repo, "commit", "--allow-empty", "-qm", "Fix")
    handoff = a.json("add", "Half done", "--kind", "handoff", cwd=repo)["id"]
    with closing(Database.read(a.state.database)) as db:
        wait_until(lambda: db.get("handoffs.seen"), "the first look at the branch")
    a.gate.shut()
    a.git(repo, "branch", "-f", "main", "fix")
    wait_until(lambda: a.gate.holds("for-each-ref"))
    a.run("add", "Prefers tabs", "--scope", "user")
    assert a.json("show", handoff)["status"] == "accepted"
    assert a.gate.holds("for-each-ref")
    a.gate.open()
    wait_until(lambda: a.json("show", handoff)["status"] != "accepted")


@needs.shell
def test_the_daemon_stops_while_git_hangs(a):
    repo = a.repository()
    a.gate.shut()
    a.run("status", cwd=repo, code=None)
    wait_until(lambda: a.gate.holds("for-each-ref"))
    a.down()
    assert a.gate.holds("for-each-ref")


@pytest.mark.slow
@needs.shell
def test_sync_waits_for_a_slow_git_to_identify_a_repository_and_then_takes_its_notes(machines):
    a = machines("a", agents=["claude"])
    repo, usual = a.repository(remote=None), a.env["PATH"]
    script = f'#!/bin/sh\ncase "$*" in *rev-list*) sleep 2;; esac\nexec {shutil.which("git")} "$@"\n'
    write(a.home.parent / "bin/git", script).chmod(0o700)
    a.env["PATH"] = f"{a.home.parent / 'bin'}:{usual}"
    a.up()
    write(a.home / f".claude/projects/{claude.slug(str(repo))}/memory/n.md", "Builds use make\n")
    write(a.home / ".claude.json", json.dumps({"projects": {str(repo): {}}}))
    a.run("sync")
    assert a.status()["files"] == 1
