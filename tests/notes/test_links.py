"""Nothing is deleted through a link, and an agent's copy of a skill can go without its original."""

import shutil

import pytest

from syncd.daemon import status
from tests.notes.test_discovery import SKILL, approve_all, level, logged, warnings
from tests.rig.engines import send
from tests.rig.machines import read, write
from tests.rig.repositories import git, repository

BOTH = (".claude/skills", ".agents/skills")
FILES = {"SKILL.md": SKILL, "docs/how.md": "Step by step\n"}


@pytest.fixture
def pair(engines):
    return engines.paired(folders=[".claude", ".codex"])


def skill(folder):
    for name, text in FILES.items():
        write(folder / name, text)
    return folder


def contents(folder):
    return {str(path.relative_to(folder)): read(path) for path in folder.rglob("*") if path.is_file()}


def link(device, name, target):
    (path := device.user_home / name).parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def delete_skill(device, name="deploy"):
    for folder in BOTH:
        shutil.rmtree(device.user_home / folder / name)


def state(device):
    return status.status(device.db, device.home, device.world.now_ms())


@pytest.mark.parametrize("folders", [BOTH, BOTH[:1], BOTH[1:]])
def test_deleting_a_linked_skill_on_a_peer_takes_away_only_the_links(pair, folders):
    a, b = pair
    real = skill(a.user_home / "my-skills/deploy")
    for folder in folders:
        link(a, f"{folder}/deploy", real)
    level(a, b)
    delete_skill(b)
    level(a, b)
    level(a, b)
    assert contents(real) == FILES
    assert [list((a.user_home / folder).iterdir()) for folder in BOTH] == [[], []]
    assert (logged(a), warnings(a), a.review(), state(a)["deleted"]["count"]) == ([], "", [], 2)

    link(a, f"{folders[0]}/deploy", real)
    level(a, b)
    assert contents(b.user_home / ".claude/skills/deploy") == FILES


@pytest.mark.parametrize("name", ["SKILL.md", "docs/how.md", "docs/new.md"])
def test_a_link_stays_if_what_is_behind_it_was_saved_unnoticed(pair, name):
    a, b = pair
    real = skill(a.user_home / "my-skills/deploy")
    linked = link(a, ".claude/skills/deploy", real)
    level(a, b)
    delete_skill(b)
    level(b)
    send(b, a)
    a.settle()
    write(real / name, text := f"{SKILL}One more step\n")
    a.world.now_ms.ms += 1000
    a.settle()
    assert linked.is_symlink()
    level(a, b)
    assert read(b.user_home / ".claude/skills/deploy" / name) == text


@pytest.mark.parametrize("first", [0, 1])
def test_removing_one_of_two_links_removes_nothing_else(pair, first):
    a, b = pair
    real = skill(a.user_home / "my-skills/deploy")
    links = [link(a, f"{folder}/deploy", real) for folder in BOTH]
    level(a, b)
    links.pop(first).unlink()
    level(a, b)
    assert contents(real) == contents(links[0]) == contents(b.user_home / ".claude/skills/deploy") == FILES
    assert list((a.user_home / BOTH[first]).iterdir()) == []
    links[0].unlink()
    level(a, b)
    assert (contents(real), logged(b), a.review()) == (FILES, [], [])


def test_a_file_deleted_from_a_linked_skill_is_kept_and_named_until_it_is_edited(pair):
    a, b = pair
    real = skill(a.user_home / "my-skills/deploy")
    linked = link(a, ".claude/skills/deploy", real)
    level(a, b)
    (b.user_home / ".claude/skills/deploy/docs/how.md").unlink()
    level(a, b)
    level(a, b)
    assert (contents(linked), logged(a)) == (FILES, ["skills/deploy/SKILL.md"])
    assert f"through the link {linked}" in warnings(a)
    write(real / "docs/how.md", "Step by step\nSlowly\n")
    level(a, b)
    assert (read(b.user_home / ".claude/skills/deploy/docs/how.md"), warnings(a)) == (
        "Step by step\nSlowly\n",
        "",
    )


@pytest.mark.parametrize(
    ("linked", "stays"),
    [
        (".claude/skills", True),
        (".agents/skills", True),
        (".claude/skills/deploy/docs", False),
        (".claude/skills/deploy/SKILL.md", False),
        (".claude/skills/deploy/docs/how.md", False),
    ],
)
def test_a_link_at_any_depth_protects_what_it_leads_to(pair, linked, stays):
    a, b = pair
    skill(a.user_home / linked.partition("/")[0] / "skills/deploy")
    (real := a.user_home / "mine").mkdir()
    (a.user_home / linked).rename(real / "it")
    path, before = link(a, linked, real / "it"), contents(real)
    level(a, b)
    delete_skill(b)
    level(a, b)
    level(a, b)
    assert (contents(real), logged(b), path.is_symlink()) == (before, [], stays)
    assert ("through the link" in warnings(a)) is stays


@pytest.mark.parametrize(
    "name", [".claude/CLAUDE.md", ".claude/rules/style.md", ".openclaw/workspace/MEMORY.md"]
)
def test_a_linked_instruction_file_is_neither_deleted_nor_emptied(engines, name):
    a, b = engines.paired(folders=[".claude", ".openclaw/workspace"])
    (a.user_home / name).unlink(missing_ok=True)
    path = link(a, name, real := write(a.user_home / "dots/it.md", "Be brief.\n"))
    a.add("Prefer small commits")
    level(a, b)
    (b.user_home / name).unlink()
    level(a, b)
    level(a, b)
    assert (read(real), path.is_symlink(), logged(a), warnings(a)) == ("Be brief.\n", False, [], "")


def test_a_deleted_file_found_behind_a_link_is_kept_and_stays_deleted_elsewhere(pair):
    a, b = pair
    skill(b.user_home / ".claude/skills/deploy")
    level(b)
    delete_skill(b)
    level(b)
    real = skill(a.user_home / "mine/deploy")
    (a.user_home / ".claude").rename(a.user_home / "old")
    a.look()
    send(b, a)
    link(a, "old/skills", real.parent)
    (a.user_home / "old").rename(a.user_home / ".claude")
    level(a, b)
    level(a, b)
    assert (contents(real), logged(b)) == (FILES, [])


@pytest.mark.parametrize(("linked", "real"), [BOTH, BOTH[::-1]])
def test_one_skill_folder_linked_to_the_other_is_mirrored_under_its_real_name(pair, linked, real):
    a, b = pair
    skill(a.user_home / real / "deploy")
    link(a, linked, a.user_home / real)
    level(a, b)
    delete_skill(b)
    level(a, b)
    assert (contents(a.user_home / real), warnings(a)) == ({}, "")


def test_a_link_to_the_other_folders_skill_can_go_or_dangle_quietly(pair):
    a, b = pair
    real = skill(a.user_home / ".agents/skills/deploy")
    path = link(a, ".claude/skills/deploy", real)
    level(a, b)
    path.unlink()
    write(b.user_home / ".claude/skills/deploy/docs/how.md", "Changed\n")
    level(a, b)
    assert (path.exists(), read(real / "docs/how.md")) == (False, "Changed\n")
    path.symlink_to(real)
    delete_skill(b)
    level(a, b)
    assert (real.exists(), warnings(a)) == (False, "")


def test_a_tracked_folder_that_is_a_link_takes_deletions_and_stays(engines):
    a, b = engines.paired()
    real = write(a.user_home / "disk/sub/n.md", "One\n").parents[1]
    a.do("files.track", folder=str(path := link(a, "notes", real)), name="notes")
    b.file("sub/n.md")
    level(a, b)
    b.save("sub/n.md", None)
    level(a, b)
    assert (list(real.iterdir()), path.is_symlink(), warnings(a)) == ([], True, "")
    assert state(a)["deleted"]["count"] == 1


@pytest.mark.parametrize("home", [".claude", ".agents"])
def test_an_agents_home_that_is_a_link_takes_deletions_and_stays(pair, home):
    a, b = pair
    skill(a.user_home / home / "skills/deploy")
    write(a.user_home / ".claude/rules/style.md", "Be brief.\n")
    write(a.user_home / ".claude/CLAUDE.md", "Be kind.\n")
    path = link(a, home, real := (a.user_home / home).rename(a.user_home / "data"))
    level(a, b)
    delete_skill(b)
    (b.user_home / ".claude/rules/style.md").unlink()
    level(a, b)
    level(a, b)
    assert (logged(a), path.is_symlink(), warnings(a)) == (["claude/CLAUDE.md"], True, "")
    assert not (real / "skills/deploy").exists()
    assert not (a.user_home / ".claude/rules/style.md").exists()


def test_a_linked_home_keeps_the_files_that_git_tracks_even_when_they_are_mirrored(pair):
    a, b = pair
    dotfiles = repository(a, "dotfiles")
    real = write(a.user_home / ".claude/CLAUDE.md", "Be kind.\n").parent.rename(dotfiles / "claude")
    link(a, ".claude", real)
    git(dotfiles, "add", "claude/CLAUDE.md")
    a.do("agents.enable", name="claude", write_tracked=True)
    level(a, b)
    (b.user_home / ".claude/CLAUDE.md").unlink()
    level(a, b)
    level(a, b)
    assert read(real / "CLAUDE.md") == "Be kind.\n"
    assert "through the link" in warnings(a)


@pytest.mark.parametrize("how", ["dangles", "loops"])
@pytest.mark.parametrize(
    "linked",
    [".claude/skills", ".claude/skills/deploy", ".claude/rules", ".claude/CLAUDE.md", ".codex/AGENTS.md"],
)
def test_a_broken_link_loses_nothing_stops_nothing_else_and_is_named(pair, linked, how):
    a, b = pair
    skill(a.user_home / ".claude/skills/deploy")
    for name in (".claude/rules/style.md", ".claude/CLAUDE.md", ".codex/AGENTS.md"):
        write(a.user_home / name, "Be brief.\n")
    (a.user_home / linked).rename(real := a.user_home / "real")
    path = link(a, linked, real)
    a.add("Prefer small commits")
    level(a, b)
    before = logged(b)
    real.rename(away := a.user_home / "away")
    if how == "loops":
        real.symlink_to(path)
    write(a.user_home / ".agents/skills/other/SKILL.md", "Another\n")
    a.add("Prefer short names")
    level(a, b)
    level(a, b)
    assert (logged(b), a.review(), real.exists()) == ([*before, "skills/other/SKILL.md"], [], False)
    assert str(path) in warnings(a)
    assert "link" in warnings(a)
    real.unlink(missing_ok=True)
    away.rename(real)
    level(a, b)
    assert (logged(b), warnings(a)) == ([*before, "skills/other/SKILL.md"], "")


def test_purging_deletes_nothing_through_a_link(pair):
    a, b = pair
    skill(b.user_home / ".claude/skills/deploy")
    level(a, b)
    (a.user_home / ".claude/skills/deploy").rename(real := a.user_home / "mine")
    link(a, ".claude/skills/deploy", real)
    assert len(a.do("agents.purge")) == 2
    assert contents(real) == FILES


def test_uninstalling_leaves_a_file_of_ours_that_was_moved_and_linked(pair):
    a, _ = pair
    a.add("Prefer small commits")
    a.do("connections.connect", name="claude")
    names = (".claude/settings.json", ".claude/rules/syncd.md", ".codex/AGENTS.md")
    for number, name in enumerate(names):
        link(a, name, (a.user_home / name).rename(a.user_home / f"dot{number}"))
    assert a.do("agents.uninstall")["problems"] == []
    assert [(a.user_home / name).read_text().strip("{}\n ") for name in names] == ["", "", ""]


@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize("where", [0, 1])
def test_a_copy_can_vanish_without_the_original_following(pair, where, edited):
    a, b = pair
    original = skill(a.user_home / ".claude/skills/deploy")
    level(a, b)
    copy = pair[where].user_home / ".agents/skills/deploy"
    if edited:
        write(copy / "SKILL.md", SKILL + "Then tag.\n")
        level(a, b)
    before = contents(original)
    shutil.rmtree(copy)
    level(a, b)
    write(original / "new.md", "New\n")
    level(a, b)
    assert (contents(original), copy.exists()) == (before | {"new.md": "New\n"}, False)
    assert (pair[where].review(), state(pair[where])["skills_left_out"]) == ([], [str(copy)])
    copy.mkdir()
    level(a, b)
    assert (contents(copy), state(pair[where])["skills_left_out"]) == (contents(original), [])


def test_a_copy_that_loses_only_its_skill_file_gets_it_back(pair):
    a, b = pair
    original = skill(a.user_home / ".claude/skills/deploy")
    level(a, b)
    (a.user_home / ".agents/skills/deploy/SKILL.md").unlink()
    level(a, b)
    assert contents(original) == contents(a.user_home / ".agents/skills/deploy") == FILES


def test_copies_follow_the_original_and_a_later_skill_of_that_name_reaches_every_folder(pair):
    a, b = pair
    original = skill(a.user_home / ".claude/skills/deploy")
    level(a, b)
    shutil.rmtree(b.user_home / ".agents/skills/deploy")
    level(a, b)
    shutil.rmtree(original)
    level(a, b)
    assert [contents(one.user_home / folder) for one in pair for folder in BOTH] == [{}] * 4
    skill(original)
    level(a, b)
    assert contents(b.user_home / ".agents/skills/deploy") == FILES


def test_renaming_a_copy_renames_the_skill(pair):
    a, b = pair
    skill(a.user_home / ".claude/skills/deploy")
    level(a, b)
    (a.user_home / ".agents/skills/deploy").rename(a.user_home / ".agents/skills/ship")
    level(a, b)
    assert logged(b) == ["skills/ship/SKILL.md", "skills/ship/docs/how.md"]


@pytest.mark.parametrize("where", [0, 1])
def test_an_agents_clean_up_of_many_skills_is_held(pair, where):
    a, b = pair
    for n in range(40):
        write(a.user_home / f".claude/skills/s{n}/SKILL.md", f"Skill {n}\n")
    level(a, b)
    folder = pair[where].user_home / ".claude/skills"
    (folder / ".trash").mkdir()
    for n in range(9):
        (folder / f"s{n}").rename(folder / f".trash/s{n}")
    level(a, b)
    assert (len(logged(a)), pair[where].review()[0].summary[:8]) == (40, "9 skills")
    approve_all(pair[where])
    level(a, b)
    assert len(logged(a)) == len(logged(b)) == 31


CACHES = (".claude/skills/synced/account/pdf", ".codex/skills/codex-primary-runtime/slides")


@pytest.mark.parametrize("cache", CACHES)
def test_an_agents_cache_of_skills_stays_where_it_is(pair, cache):
    a, b = pair
    skill(a.user_home / cache)
    level(a, b)
    assert (logged(a), len(list(a.user_home.parents[1].rglob("SKILL.md")))) == ([], 1)


@pytest.mark.parametrize("cache", CACHES)
def test_copies_of_a_cache_that_is_already_in_the_log_are_taken_back(pair, cache, monkeypatch):
    a, b = pair
    with monkeypatch.context() as released:
        released.setattr("syncd.agents.skills.CACHES", {})
        released.setattr("syncd.notes.discovery._NOT_SKILLS", (".*",))
        original = skill(a.user_home / cache)
        level(a, b)
    copy = b.user_home / ".agents" / cache.partition("/")[2]
    write(copy / "docs/how.md", "Edited\n")
    events = a.events
    level(a, b)
    assert (contents(original), contents(copy), b.events) == (FILES, {"docs/how.md": "Edited\n"}, events)
    assert list(a.user_home.rglob("SKILL.md")) == [original / "SKILL.md"]
    shutil.rmtree(original)
    level(a, b)
    assert (b.events, a.review()) == (events, [])
