import os
import subprocess
import unicodedata

import pytest

from syncd.disk import block
from syncd.disk.local import LocalDisk
from syncd.disk.roots import Root
from syncd.mirrors import reads as queries
from syncd.mirrors.removing import remove_arrived_files
from syncd_protocol import codec, merge, payload
from syncd_protocol.merge import Content
from tests.rig import needs
from tests.rig.disk import FakeDisk
from tests.rig.machines import write
from tests.rig.mirrors import FOLDER, devices, level, shared


@pytest.mark.parametrize(
    "path", ["../out.md", "/out.md", "a/../../out.md", ".git/hooks/x", "a//b", "a\nb", "."]
)
def test_a_path_from_the_log_never_leaves_its_root(path):
    a, b = devices()
    name, space = ("file", "notes", path), a.ledger.personal
    forged = payload.encode(payload.Payload(name, merge.diff(merge.EMPTY, Content(("text",)))))
    a.ledger.append(space, a.ledger.record_id(space, codec.pack(name)), (), forged)
    level(a, b)
    assert b.disk.files("/") == {}


@pytest.mark.parametrize(("link", "target"), [("sub", "/private"), ("sub/n.md", "/private/n.md")])
def test_a_link_out_of_a_tracked_folder_is_neither_read_nor_written(link, target):
    a, b = devices()
    b.disk.user_write("/private/n.md", "private\n")
    b.disk.user_link(f"{FOLDER}/{link}", target)
    a.save("sub/n.md", "arrived\n")
    level(a, b)
    assert (a.files, b.disk.files("/private")) == ({"sub/n.md": b"arrived\n"}, {"n.md": b"private\n"})
    assert "link" in b.warnings[0]


@pytest.mark.parametrize(("link", "target"), [("sub", "/linked"), ("sub/n.md", "/linked/n.md")])
def test_an_agents_linked_file_is_followed_watched_and_stays_a_link(link, target):
    a, b = devices()
    b.disk.user_write("/linked/n.md", "one\n")
    b.disk.user_link(f"{FOLDER}/{link}", target)
    b.track(follow_links=True)
    b.disk.user_write("/linked/n.md", "one\ntwo\n")
    level(a, b)
    a.save("sub/n.md", a.text("sub/n.md") + "three\n")
    level(a, b)
    assert (b.disk.files("/linked"), b.files) == ({"n.md": b"one\ntwo\nthree\n"}, {})
    assert "/linked" in b.mirrors.watches()
    before = b.events
    b.disk.user_remove("/linked")
    b.rescan()
    assert (b.events, b.disk.stat("/linked")) == (before, None)


def test_links_inside_a_root_capture_nothing_twice_and_cannot_loop():
    a, b = devices()
    a.disk.user_write(f"{FOLDER}/AGENTS.md", "one\n")
    for link, target in {"CLAUDE.md": "AGENTS.md", "loop": ".", "up": "..", "out": "/x"}.items():
        a.disk.user_link(f"{FOLDER}/{link}", target)
    a.disk.user_link("/x/again", "/x")
    a.track(follow_links=True)
    level(a, b)
    assert (b.files, a.warnings) == ({"AGENTS.md": b"one\n"}, [])


NFC, NFD = (unicodedata.normalize(form, "café.md") for form in ("NFC", "NFD"))


@pytest.mark.parametrize(
    "paths", [("Note.md", "note.md", "NOTE.md"), (NFC, NFD), ("Docs/a.md", "docs/a.md", "docs/b.md", "DOCS")]
)
def test_names_that_a_disk_cannot_tell_apart_all_survive(paths):
    files = {path: f"{number}\n".encode() for number, path in enumerate(paths)}
    a, b = shared(files, None, FakeDisk(case_insensitive=True))
    assert sorted(b.files.values()) == sorted(files.values())
    writes, events = b.disk.writes, b.events
    b.restart()
    b.settle()
    assert (b.disk.writes, b.events, b.warnings) == (writes, events, [])
    for local, data in b.files.items():
        b.save(local, data + b"edited\n")
    level(a, b)
    assert a.files == {path: data + b"edited\n" for path, data in files.items()}


@pytest.mark.parametrize("renamer", [0, 1])
@pytest.mark.parametrize(("old", "new", "path"), [("d/n.md", "d/N.md", "d/N.md"), ("d", "D", "D/n.md")])
def test_a_rename_that_only_changes_case_arrives(renamer, old, new, path):
    made = shared({"d/n.md": "one\n"}, None, FakeDisk(case_insensitive=True))
    made[renamer].disk.user_rename(f"{FOLDER}/{old}", f"{FOLDER}/{new}")
    level(*made)
    assert made[0].files == {path: b"one\n"}
    assert {name.lower(): data for name, data in made[1].files.items()} == {"d/n.md": b"one\n"}


def test_a_file_and_a_folder_of_one_name_both_survive_until_one_goes():
    a, b = devices()
    a.save("plans", "file\n")
    b.save("plans/n.md", "inside\n")
    level(a, b)
    assert sorted(a.files.values()) == sorted(b.files.values()) == [b"file\n", b"inside\n"]
    a.delete("plans")
    level(a, b)
    assert a.files == b.files == {"plans/n.md": b"inside\n"}


def test_a_single_file_root_makes_no_stub_and_ignores_its_neighbours():
    a, b = devices(track=False)
    a.track(Root("rules", "/a/AGENTS.md", file="rules.md", agent="codex"))
    b.track(Root("rules", "/b/CLAUDE.md", file="rules.md"))
    a.disk.user_write("/a/auth.json", "{}")
    a.disk.user_write("/a/AGENTS.md", block.put(b"", "briefing"))
    level(a, b)
    assert b.disk.stat("/b") is None
    a.disk.user_write("/a/AGENTS.md", block.put(b"mine\n", "briefing"))
    level(a, b)
    assert b.disk.files("/b") == {"CLAUDE.md": b"mine\n"}
    assert b.record("rules.md", "rules").agent == "codex"


def test_patterns_decide_what_is_taken_walked_and_watched():
    a, b = devices()
    a.track(include=("CLAUDE.md", "rules/**/*.md"), exclude=("rules/drafts",))
    for path in ("CLAUDE.md", "rules/x/y.md", "rules/drafts/z.md", "rules/y.txt", "projects/p/CLAUDE.md"):
        a.save(path, "text\n")
    listed = []
    a.disk.before = lambda call, path: call == "entries" and listed.append(path.removeprefix(FOLDER))
    a.rescan()
    level(a, b)
    assert list(b.files) == ["CLAUDE.md", "rules/x/y.md"]
    assert sorted(listed) == ["", "/rules", "/rules/x"]
    assert a.mirrors.watches() == {FOLDER: False, f"{FOLDER}/rules": True}


def test_a_capture_only_root_is_never_written():
    a, b = shared({"n.md": "from a\n", "a.md": "only a\n"})
    b.untrack()
    b.disk.user_write("/codex/n.md", "from b\n")
    b.track(Root("notes", "/codex", capture_only=True))
    level(a, b)
    b.disk.user_write("/codex/n.md", "from b, reworded\n")
    level(a, b)
    assert b.disk.files("/codex") == {"n.md": b"from b, reworded\n"}
    assert sorted(a.text("n.md").splitlines()) == ["from a", "from b, reworded"]


def test_one_name_at_two_folders_keeps_both_level_with_one_event():
    a, _ = devices()
    a.track(Root("notes", FOLDER), Root("notes", "/second"))
    before = a.events
    a.save("n.md", "one\n")
    a.disk.user_write("/second/n.md", "one\ntwo\n")
    a.settle()
    assert a.files == a.disk.files("/second") == {"n.md": b"one\ntwo\n"}
    assert a.events == before + 2


def test_the_deepest_root_has_a_file_and_taking_it_over_deletes_nothing():
    a, b = shared({"sub/n.md": "one\n"})
    a.track(Root("notes", FOLDER), Root("inner", f"{FOLDER}/sub"))
    before = a.events
    a.save("sub/n.md", "one\ntwo\n")
    level(a, b)
    assert (a.events, b.text("sub/n.md")) == (before + 1, "one\n")
    assert queries.record_name(a.db, f"{FOLDER}/sub/n.md") == ("file", "inner", "n.md")
    assert queries.local_path(a.db, ("file", "inner", "n.md")) == f"{FOLDER}/sub/n.md"
    assert queries.record_name(a.db, "/elsewhere/n.md") is None


@pytest.mark.parametrize("how", ["undeclared", "anchor"])
def test_a_root_that_goes_and_returns_deletes_nothing(how):
    a, b = shared({"n.md": "one\n"})
    b.track(anchor="/home")
    if how == "undeclared":
        b.untrack()
    b.disk.user_remove("/home")
    a.save("new.md", "two\n")
    level(a, b)
    assert (b.disk.stat("/home"), b.review) == (None, [])
    b.disk.user_write("/home/.keep", "")
    b.track(anchor="/home")
    b.rescan()
    assert (b.files, b.events) == ({"n.md": b"one\n", "new.md": b"two\n"}, a.events)


def test_removing_what_arrived_spares_what_was_made_or_edited_here():
    a, b = shared({"sub/arrived.md": "one\n", "edited.md": "two\n"})
    b.save("edited.md", "two\nmine\n")
    b.save("mine.md", "mine\n")
    before = b.events
    assert remove_arrived_files(b.mirrors) == [f"{FOLDER}/sub/arrived.md"]
    level(a, b)
    assert (list(b.files), b.events) == (["edited.md", "mine.md"], before)


def test_a_folder_belongs_to_one_device(tmp_path):
    a, b = devices(LocalDisk(), LocalDisk(), track=False)
    root = Root("notes", str(write(tmp_path / "notes/n.md", "one\n").parent))
    a.track(root)
    b.track(root)
    assert (a.record("n.md").content.lines, b.record("n.md")) == (("one",), None)
    assert "another syncd" in b.warnings[0]
    a.mirrors.close()
    b.rescan()
    assert (b.record("n.md").content.lines, b.warnings) == (("one",), [])


@needs.any_name
def test_pipes_and_undecodable_names_do_not_stop_a_folder(tmp_path):
    a, b = devices(LocalDisk(), None, track=False)
    write(tmp_path / "n.md", "one\n")
    write(tmp_path / os.fsdecode(b"caf\xe9.md"), "two\n")
    os.mkfifo(tmp_path / "pipe.md")
    a.track(Root("notes", str(tmp_path)))
    a.mirrors.notice(str(path) for path in tmp_path.iterdir())
    b.track()
    level(a, b)
    assert list(b.files) == ["n.md"]
    assert any("Unicode" in warning for warning in a.warnings)


@pytest.fixture
def dotfiles(tmp_path):
    """An agent's folder whose file and subfolder are links into a repository, and a way to run git there."""

    def git(*args):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *args]
        return subprocess.run(command, cwd=tmp_path / "dotfiles", check=True, capture_output=True).stdout

    (tmp_path / "agent").mkdir()
    for name, file in {"CLAUDE.md": "CLAUDE.md", "rules": "rules/a.md"}.items():
        write(tmp_path / "dotfiles" / file, "tracked\n")
        (tmp_path / "agent" / name).symlink_to(tmp_path / "dotfiles" / name)
    git("init", "-qb", "main")
    git("commit", "-qm", "Empty", "--allow-empty")
    git("add", ".")
    git("commit", "-qm", "Start")
    return git


def test_files_linked_into_a_repository_are_left_to_git(tmp_path, dotfiles):
    a, b = devices(None, LocalDisk(), track=False)
    a.track()
    b.track(Root("notes", str(tmp_path / "agent"), follow_links=True, agent="claude"))
    for path in ("CLAUDE.md", "rules/a.md", "rules/new.md", "free.md"):
        a.save(path, "from a\n")
    before = a.events
    write(tmp_path / "dotfiles/CLAUDE.md", "edited\n")
    for command in (("stash", "-q"), ("checkout", "-q", "main~"), ("checkout", "-q", "main")):
        level(a, b)
        dotfiles(*command)
        level(a, b)
        assert (dotfiles("status", "--porcelain"), b.events) == (b"", before)
    assert (tmp_path / "agent/free.md").read_text() == "from a\n"
    assert any("git tracks" in warning for warning in b.warnings)


def test_tracked_files_are_mirrored_once_opted_in(tmp_path, dotfiles):
    a, b = devices(None, LocalDisk(), track=False)
    a.track()
    b.track(Root("notes", str(tmp_path / "dotfiles"), write_tracked=True))
    level(a, b)
    assert a.files == {"CLAUDE.md": b"tracked\n", "rules/a.md": b"tracked\n"}
