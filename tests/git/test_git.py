import os
import shutil
import subprocess

import pytest

from syncd.git import checkout as git
from syncd.git import history as git_history
from syncd.git import tracking as git_tracking
from syncd.git.identity import as_identity, excluded_by, normalise, unalias
from tests.rig.machines import write


@pytest.mark.parametrize(
    ("url", "identity"),
    [
        ("git@github.com:Acme/App.git", "github.com/acme/app"),
        ("https://github.com/acme/app/", "github.com/acme/app"),
        ("ssh://git@ssh.github.com:443/acme/app.git/", "github.com/acme/app"),
        ("https://me:sesame@example.com:8443/a/b.git", "example.com/a/b"),
        ("https://me:ses@a/me@example.com/a/b.git", "example.com/a/b"),
        ("https://example.com/a/b.git?private_token=sesame#x", "example.com/a/b"),
        ("me:sesame@example.com:a/b", "example.com/a/b"),
        ("git+ssh://git@[2001:db8::1]:22/a/b", "[2001:db8::1]/a/b"),
        ("gcrypt::https://example.com/a/b", "example.com/a/b"),
        ("git@ssh.dev.azure.com:v3/org/proj/repo", "dev.azure.com/org/proj/repo"),
        ("https://org@dev.azure.com/org/proj/_git/repo", "dev.azure.com/org/proj/repo"),
        ("/srv/git/app.git", None),
        ("../a:b", None),
        ("file:///srv/git/app.git", None),
        ("C:/git/app", None),
        ("ext::ssh -i sesame host %S app", None),
        ("", None),
    ],
)
def test_a_remote_is_normalised_without_its_credentials(url, identity):
    assert normalise(url) == identity


@pytest.mark.parametrize(
    ("url", "identity"),
    [
        ("gh:acme/app", "github.com/acme/app"),
        ("git@work:acme/app", "github.com/acme/app"),
        ("git@github.com-me:acme/app", "github.com/acme/app"),
        ("git@git.example.com:acme/app", "git.example.com/acme/app"),
        ("https://github.com/acme/app", "github.com/acme/app"),
        ("nas:app", "nas/app"),
    ],
)
def test_hosts_that_only_this_machine_knows_are_spelled_out(url, identity):
    shortcuts = {"gh:": "https://github.com/", "https://github.com/": "https://mirror.example.com/"}
    ssh = "Host work github.com-me\n HostName=github.com\nHost git.example.com\n HostName gate.example.net\n"
    assert normalise(unalias(url, shortcuts, ssh + "Host nas\n HostName 192.0.2.1")) == identity


@pytest.mark.parametrize(
    ("pattern", "covers"),
    [
        ("/work", True),
        ("/work/app/", True),
        ("/work/ap", False),
        ("github.com/acme/*", True),
        ("git@github.com:Acme/*.git", True),
        ("https://github.com/acme", True),
        ("acme/app", True),
        ("*acme*", True),
        ("github.com/acme/ap", False),
        ("gitlab.com/*", False),
    ],
)
def test_an_exclusion_covers_folders_below_it_and_remotes_however_spelled(pattern, covers):
    assert bool(excluded_by([pattern], ["/work/app"], ["github.com/acme/app"])) == covers


def test_a_typed_remote_loses_its_credentials_too():
    assert as_identity("https://me:sesame@example.com/acme/*") == "example.com/acme/*"


@pytest.fixture
def machine(machines):
    return machines("a")


def test_a_worktree_is_located_without_a_process(machine, monkeypatch):
    main = machine.repository()
    tree = machine.home / "tree"
    machine.git(main, "remote", "add", "aaa", "https://example.com/fork/app")
    machine.git(main, "worktree", "add", "-qb", "fix/é", tree)
    machine.git(main, "gc", "-q")
    head = machine.git(main, "rev-parse", "HEAD")
    monkeypatch.delattr(subprocess, "Popen")
    found = git.locate(tree / "not" / "there")
    assert (found.root, found.main, found.branch) == (str(tree), str(main), "fix/é")
    assert git.worktrees(found) == [str(main), str(tree)]
    assert git.remotes(found)[0] == "git@example.com:acme/app.git"
    assert git.head_commit(found) == head
    assert git.has_object(found, head)
    assert not git.has_object(found, head[:-4] + "0000")
    assert git.locate(machine.home) is None


def test_a_detached_head_has_no_branch_but_a_rebase_keeps_it(machine):
    repo = machine.repository()
    machine.git(repo, "checkout", "-q", "--detach")
    assert git.locate(repo).branch is None
    write(repo / ".git/rebase-merge/head-name", "refs/heads/topic\n")
    assert git.locate(repo).branch == "topic"


def test_a_shallow_clone_does_not_take_its_tip_for_the_root(machine):
    repo = machine.repository()
    root = machine.git(repo, "rev-parse", "HEAD")
    machine.git(repo, "commit", "-qm", "More", "--allow-empty")
    machine.git(machine.home, "clone", "-q", "--depth=1", f"file://{repo}", "shallow")
    assert git_history.root_commit(git.locate(repo)) == root
    assert git_history.root_commit(git.locate(machine.home / "shallow")) is None


@pytest.mark.parametrize("has_git", [True, False])
def test_tracking_follows_the_index(machine, monkeypatch, has_git):
    repo = machine.repository()
    if not has_git:
        monkeypatch.setenv("PATH", "")
    file = write(repo / "a [b]" / "c" / "rule.md", "x")
    assert not git_tracking.is_tracked(str(file))
    machine.git(repo, "add", ".")
    assert git_tracking.is_tracked(str(file))
    assert git_tracking.is_tracked(str(repo / "README.md"))
    assert git_tracking.tracks_inside(str(repo / "a [b]"))
    assert not git_tracking.is_tracked(str(file.with_name("other.md")))


@pytest.mark.parametrize("before", [b"", b"# mine\r\n/ours.md", b"\xef\xbb\xbf*.log\n"])
def test_hiding_keeps_the_users_exclusions_byte_for_byte(machine, before):
    repo = machine.repository()
    exclude = write(repo / ".git/info/exclude", before)
    write(repo / "ours.md", "x")
    for _ in range(2):
        git_tracking.hide(git.locate(repo), ["/ours.md", "/.syncd/"])
    assert exclude.read_bytes().count(b"/.syncd/") == 1
    assert machine.git(repo, "status", "--porcelain") == ""
    git_tracking.unhide(git.locate(repo), ["/.syncd/"])
    git_tracking.unhide(git.locate(repo))
    assert exclude.read_bytes() == before


def test_hiding_makes_no_repository_that_has_been_moved_away(machine):
    repo = machine.repository()
    checkout = git.locate(repo)
    moved = repo.rename(machine.home / "moved")
    with pytest.raises(FileNotFoundError):
        git_tracking.hide(checkout, ["/ours.md"])
    assert not repo.exists()

    shutil.rmtree(moved / ".git/info")
    git_tracking.hide(git.locate(moved), ["/ours.md"])
    assert "/ours.md" in (moved / ".git/info/exclude").read_text()


def test_a_repository_with_reftables_shows_its_branch(machine):
    machine.env["PATH"] = os.environ["PATH"]
    repo = machine.home / "app"
    if subprocess.run(["git", "init", "-q", "--ref-format=reftable", repo], capture_output=True).returncode:
        pytest.skip("needs git 2.45")
    for branch in ("one", "two"):
        machine.git(repo, "checkout", "-qb", branch)
        machine.git(repo, "commit", "-qm", branch, "--allow-empty")
        assert git.locate(repo).branch == branch
        assert git.head_commit(git.locate(repo)) == machine.git(repo, "rev-parse", "HEAD")
