"""Repositories and agents' own files, across real devices."""

import json
import shutil

import pytest

from syncd.agents.claude import slug
from tests.rig.machines import LOOPBACK, pair, read, wait_until, write

pytestmark = pytest.mark.slow

CLAUDE = ".claude/rules/syncd.local.md"
CODEX = ".syncd/briefing.md"
NOTE = "---\nname: Ports\nmetadata:\n  type: project\n---\nThe test database listens on 5433.\n"


def memory_folder(machine, repo, config=".claude"):
    return machine.home / config / "projects" / slug(str(repo)) / "memory"


def texts(machine, folder):
    return [memory["text"] for memory in machine.json("list", cwd=folder)]


def events(*machines):
    for machine in (*machines, *machines):
        machine.run("sync")
    return [machine.status()["events"] for machine in machines]


def holds(machine, text):
    """Whether the device's state has this text anywhere, in the clear."""
    return any(text.encode() in path.read_bytes() for path in machine.state.root.glob("state.db*"))


def test_one_repository_at_two_paths_is_one_project_with_nothing_typed(machines):
    a, b = machines.paired(agents=["claude"])
    here = a.repository("code/app", "git@example.com:acme/app.git")
    a.run("add", "Deploys go through staging", cwd=here)
    events(a, b)
    assert b.json("project", "list")[0]["checkouts"] == []

    there = b.repository("src/other-name", "https://me:sesame-open@example.com/acme/app")
    write(b.home / ".claude.json", json.dumps({"projects": {str(there): {}}}))
    wait_until(lambda: "through staging" in read(there / CLAUDE), "the waiting memory to appear")
    assert [project["repo"] for project in b.json("project", "list")] == ["example.com/acme/app"]
    assert not holds(b, "sesame-open")


def test_a_claude_note_reaches_claude_and_codex_elsewhere_once_and_never_echoes(machines):
    a, b = machines.paired(agents=["claude", "codex"])
    here, there = a.repository("code/app"), b.repository("app")
    b.run("list", cwd=there)
    write(memory_folder(a, here).parent / "session.jsonl", "a transcript")
    write(memory_folder(a, here) / "MEMORY.md", "- [Ports](ports.md) — the test database\n")
    write(memory_folder(a, here) / "ports.md", NOTE)

    wait_until(lambda: read(memory_folder(b, there) / "ports.md") == NOTE, "Claude's note to arrive")
    wait_until(lambda: "on 5433" in read(there / CODEX), "Codex to be told")
    assert read(there / CODEX).count("on 5433") == 1
    assert "on 5433" not in read(there / CLAUDE)
    assert events(a, b) == events(a, b)
    assert {entry["device"] for entry in b.json("log") if "ports.md" in entry["record"]} == {"a"}
    assert not holds(a, "a transcript")
    assert b.git(there, "status", "--porcelain") == ""


def test_folders_with_one_slug_stop_capture_and_say_why(machines):
    a = machines("a", agents=["claude"]).up()
    one, other = a.repository("a-b", "git@example.com:x/one"), a.repository("a/b", "git@example.com:x/other")
    a.run("add", "Only about one", cwd=one)
    write(memory_folder(a, other) / "ports.md", NOTE)
    a.run("sync")
    assert texts(a, other) == []
    assert not holds(a, "on 5433")
    assert any(str(one) in str(warning) and str(other) in str(warning) for warning in a.status()["warnings"])

    shutil.move(other, a.home / "apart")
    a.run("sync")
    assert "ports.md" in a.run("log").stdout
    assert not any("one folder" in str(warning) for warning in a.status()["warnings"])


def test_worktrees_share_facts_and_keep_handoffs_to_their_branch(machines):
    a = machines("a", agents=["claude"]).up()
    main, tree = a.repository(), a.home / "tree"
    a.run("add", "Lint with ruff", cwd=main)
    a.git(main, "worktree", "add", "-qb", "topic", tree)
    wait_until(lambda: "Lint with ruff" in read(tree / CLAUDE), "the new worktree's briefing")
    a.run("add", "Half way through the parser", "--kind", "handoff", cwd=tree)
    assert "Half way" in read(tree / CLAUDE)
    assert "Half way" not in read(main / CLAUDE)

    a.git(main, "worktree", "remove", "--force", tree)
    a.git(main, "checkout", "-q", "topic")
    wait_until(lambda: "Half way" in read(main / CLAUDE), "the branch switch to be seen")
    a.run("sync")
    assert not tree.exists()


@pytest.mark.parametrize("how", ["CLAUDE_CONFIG_DIR", "autoMemoryDirectory"])
def test_moved_folders_are_honoured_by_a_daemon_started_without_the_variables(machines, how):
    a, b = machines("a"), machines("b", agents=["claude", "codex"])
    here, there = a.repository(), b.repository()
    (a.home / "cx").mkdir()
    (a.home / "work").mkdir()
    notes = memory_folder(a, here, "work")
    if how == "autoMemoryDirectory":
        notes = a.home / "kept"
        write(here / ".claude/settings.local.json", '{"autoMemoryDirectory": "~/kept"}')
    write(memory_folder(a, here) / "other.md", "From the other Claude home\n")
    moved = {"CLAUDE_CONFIG_DIR": str(a.home / "work"), "CODEX_HOME": str(a.home / "cx")}
    a.run("up", "--name", "a", *LOOPBACK, env=moved)
    a.down()
    a.up()
    pair(a, b)
    for machine, repo in ((a, here), (b, there)):
        machine.run("project", "add", repo)
    write(notes / "ports.md", NOTE)
    write(a.home / "cx/AGENTS.md", "Answer briefly.\n")
    events(a, b)
    assert [path.name for path in memory_folder(b, there).iterdir()] == ["ports.md"]
    assert "Answer briefly." in read(b.home / ".codex/AGENTS.md")
    assert not holds(a, "the other Claude home")


def test_git_clean_and_a_fresh_clone_make_no_event_and_briefings_come_back(machines):
    a = machines("a", agents=["claude", "codex", "gemini", "opencode"]).up()
    repo = a.repository()
    write(repo / "AGENTS.md", "Team rules\n")
    a.git(repo, "add", ".")
    a.git(repo, "commit", "-qm", "Rules")
    a.run("add", "Lint with ruff", cwd=repo)
    write(memory_folder(a, repo) / "ports.md", NOTE)
    before = events(a)
    assert a.git(repo, "status", "--porcelain") == ""
    assert not [
        name for name in ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.override.md") if (repo / name).exists()
    ]
    assert all(path.stat().st_size for path in repo.rglob("*.md"))

    a.git(repo, "clean", "-fdxq")
    wait_until(lambda: "ruff" in read(repo / CLAUDE), "the briefing after git clean")
    a.git(repo, "checkout", "-qb", "old", "HEAD~")
    shutil.move(repo, a.home / "gone")
    assert events(a) == before
    assert not repo.exists()
    a.repository("elsewhere").rename(repo)  # As a clone does, it has its remote from the start.
    wait_until(lambda: "ruff" in read(repo / CLAUDE), "the briefing in the fresh clone")
    assert events(a) == before
    assert read(memory_folder(a, repo) / "ports.md") == NOTE


def test_hand_written_files_keep_their_bytes_through_to_uninstall(machines):
    a = machines("a", agents=["claude", "codex", "gemini", "opencode"])
    repo = a.repository()
    write(repo / "AGENTS.md", "Team rules\n")
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    written = {
        ".claude/CLAUDE.md": b"\xef\xbb\xbfBe brief.\r\nNo emoji.",
        ".claude/settings.json": b'{\n\t"hooks": {"Stop": []}\n}',
        ".codex/AGENTS.md": b"Ask first.\n",
        ".codex/config.toml": b'model = "x"  # mine',
        ".gemini/settings.json": b"{}",
        ".config/opencode/opencode.jsonc": b'{\n  // mine\n  "instructions": ["a.md",],\n}\n',
    }
    for name, data in written.items():
        write(a.home / name, data)

    def everything():
        return {p: p.is_file() and p.read_bytes() for p in a.home.rglob("*") if ".git" not in p.parts}

    before = everything()
    a.up()
    a.run("add", "Prefer small commits", "--scope", "user")
    a.run("add", "Lint with ruff", cwd=repo)
    a.run("agents", "connect")
    a.run("sync")
    assert not (a.home / ".config/opencode/AGENTS.md").exists()
    a.run("uninstall", "--yes")
    assert everything() == before
    assert (repo / "CLAUDE.md").is_symlink()


@pytest.mark.parametrize("linked", [(".claude",), (".claude/CLAUDE.md", ".claude/rules")])
def test_a_dotfiles_repository_stays_clean_and_makes_no_events(machines, linked):
    a, b = machines("a", agents=["claude"]), machines("b", agents=["claude"])
    dotfiles = a.repository("dotfiles", remote=None)
    write(dotfiles / ".claude/CLAUDE.md", "Be brief.\n")
    write(dotfiles / ".claude/rules/style.md", "No emoji.\n")
    a.git(dotfiles, "add", ".")
    a.git(dotfiles, "commit", "-qm", "Claude")
    for name in linked:
        if (a.home / name).is_dir():
            (a.home / name).rmdir()
        (a.home / name).symlink_to(dotfiles / name)
    write(b.home / ".claude/CLAUDE.md", "From b.\n")
    write(b.home / ".claude/rules/new.md", "Also from b.\n")
    here, there = a.repository(), b.repository()
    write(memory_folder(b, there) / "ports.md", NOTE)
    pair(a.up(), b)
    b.run("add", "Prefer small commits", "--scope", "user")
    b.run("project", "add", there)
    a.run("project", "add", here)
    before = events(a, b)
    assert read(memory_folder(a, here) / "ports.md") == NOTE
    assert "--write-tracked" in a.run("doctor", code=None).stdout

    write(dotfiles / ".claude/CLAUDE.md", "Be very brief.\n")
    for command in (("stash", "-qu"), ("checkout", "-q", "HEAD~"), ("checkout", "-q", "main")):
        a.git(dotfiles, *command)
        assert events(a, b) == before
        assert a.git(dotfiles, "status", "--porcelain") == ""
    a.run("uninstall", "--yes")
    assert a.git(dotfiles, "status", "--porcelain") == ""
    assert all((a.home / name).is_symlink() for name in linked)


@pytest.mark.parametrize("target", ["clients", "example.com/client/*"])
def test_an_excluded_repository_never_enters_the_log(machines, target):
    a = machines("a", agents=["claude", "codex"])
    secret = a.repository("clients/billing", "git@example.com:client/billing.git")
    write(memory_folder(a, secret) / "ports.md", NOTE)
    write(a.home / ".codex/memories/MEMORY.md", "In billing, the port is 5433.\n")
    a.run("project", "exclude", target)
    assert not a.state.is_set_up
    a.up()
    before = events(a)

    assert "excluded" in a.run("add", "Invoices round down", cwd=secret, code=1).stderr
    a.run("project", "add", secret, code=1)
    a.git(secret, "remote", "set-url", "origin", "git@example.com:moved/billing.git")
    assert events(a) == before
    assert not holds(a, "on 5433") and not holds(a, "is 5433")
    assert not (secret / ".claude").exists()


def test_two_claude_homes_on_one_machine_are_kept_apart(machines):
    own, work = machines("own", agents=["claude"]), machines("work")
    repo, config = own.repository(), own.home / ".claude-work"
    work.env |= {"HOME": str(own.home), "CLAUDE_CONFIG_DIR": str(config)}
    write(memory_folder(own, repo) / "db.md", "A note of my own\n")
    write(memory_folder(own, repo, config.name) / "db.md", "A note from work\n")
    for device in (own.up(), work.up()):
        device.run("add", f"Preferred by {device.name}", "--scope", "user")
        device.run("sync")
    assert (holds(own, "of my own"), holds(own, "from work")) == (True, False)
    assert (holds(work, "of my own"), holds(work, "from work")) == (False, True)
    assert "by own" not in read(config / "rules/syncd.md")
    assert "by work" in read(config / "rules/syncd.md")
