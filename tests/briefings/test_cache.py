"""A new process leaves a checkout alone only if laying it out again would change nothing."""

import shutil

import pytest

from syncd.briefings import cache
from syncd.briefings.site import Site
from syncd.db import notices
from syncd.db.database import Database
from syncd.disk.local import LocalDisk
from syncd.times import DAY
from syncd.world import World
from tests.rig.briefed import CLAUDE_REPO, CODEX_REPO, FOLDERS, git, holding, replace_in, repository, tree
from tests.rig.engines import Device
from tests.rig.machines import write


class Home:
    """Two checkouts with memories, on a device that has stopped."""

    def __init__(self, engines, monkeypatch, agents=("claude", "codex", "gemini")):
        # Otherwise a file written a moment ago has no signature, and its checkout no entry.
        monkeypatch.setattr("syncd.system.files.TICK_NS", -1)
        monkeypatch.setattr("syncd.disk.local._COARSE_TICK_NS", -1)
        self.engines, self.device = engines, engines("a", folders=[FOLDERS[name] for name in agents])
        self.path, self.settings = self.device.user_home, self.device.config.current
        write(self.path / ".claude/CLAUDE.md", "- Be brief.\n")
        self.app = repository(self.path / "app", **{"src/db.py": ""})
        self.other = repository(self.path / "other", "git@example.com:acme/other.git")
        write(self.app / "CLAUDE.local.md", "- My port is 5433.\n")
        self.rule = self.device.add("Use tabs", kind="rule", cwd=self.app)
        self.device.add("The pool is set in src/db.py", cwd=self.app)
        self.device.add("Deploys are manual", cwd=self.other)
        self.device.look()
        self.laid_out, lay_out = [], Site._lay_out
        monkeypatch.setattr(
            Site, "_lay_out", lambda site, names: self.laid_out.append(site.root) or lay_out(site, names)
        )
        self.stop()

    def stop(self):
        self.device.briefings.close()
        self.device.close()

    def start(self):
        old, db = self.device, Database.open(self.device.home.database)
        db.execute("PRAGMA synchronous=OFF")
        world = World(old.world.now_ms, old.world.random, LocalDisk(), old.world.env)
        self.device = Device(old.home, db, old.ledger.keys, world, self.settings)
        self.device.user_home = self.path
        self.engines.made.append(self.device)
        self.laid_out.clear()
        return self.device

    def state(self):
        return tree(self.path), notices.current(self.device.db, "briefing:")

    def require_a_rescan_to_change_nothing(self):
        before = self.state()
        self.laid_out.clear()
        self.device.look()
        assert str(self.app) in self.laid_out
        assert self.state() == before


@pytest.fixture
def home(engines, monkeypatch):
    return Home(engines, monkeypatch)


def test_a_memory_for_all_projects_lays_out_no_checkout(home):
    for text in ("The VPN is slow", "Lunch is at noon", "Builds are cached"):
        home.start().add(text)
        assert set(home.laid_out) == {""}
        assert len(holding(home.path, text)) == 3
        home.stop()
    home.start().settle()
    home.require_a_rescan_to_change_nothing()


def moved_behind_a_link(home):
    (home.app / ".syncd").rename(home.path / "elsewhere")
    (home.app / ".syncd").symlink_to(home.path / "elsewhere")


CHANGES = {
    "all projects are told what it says": lambda home: write(
        home.path / ".claude/CLAUDE.md", "- My port is 5433.\n"
    ),
    "an instruction file is edited": lambda home: write(home.app / "CLAUDE.local.md", "- My port is 5434.\n"),
    "a file comes to say what a memory does": lambda home: write(home.app / "AGENTS.md", "- Use tabs\n"),
    "a briefing is deleted": lambda home: (home.app / CODEX_REPO).unlink(),
    "a briefing is edited": lambda home: replace_in(home.app / CLAUDE_REPO, "Use tabs", "Use spaces"),
    "a briefing is moved out of the checkout": moved_behind_a_link,
    "a named file goes": lambda home: (home.app / "src/db.py").unlink(),
    "git's exclusions are lost": lambda home: shutil.rmtree(home.app / ".git/info"),
    "the remote changes": lambda home: git(home.app, "remote", "set-url", "origin", "git@example.com:a/b"),
}


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_in_one_checkout_is_followed_there_alone(home, change):
    CHANGES[change](home)
    home.start().settle()
    assert set(home.laid_out) == {"", str(home.app)}
    home.require_a_rescan_to_change_nothing()


GENERAL = {
    "a new agent": lambda home: (home.path / FOLDERS["cursor"]).mkdir(),
    "an agent's settings": lambda home: (home.path / ".gemini/settings.json").unlink(),
    "settings": lambda home: setattr(home, "settings", home.settings._replace(share_instructions=False)),
    "the date": lambda home: setattr(home.engines.clock, "ms", home.engines.clock.ms + 90 * DAY),
}


@pytest.mark.slow
@pytest.mark.parametrize("change", GENERAL)
def test_a_change_that_bears_on_all_checkouts_is_followed_in_all(home, change):
    GENERAL[change](home)
    home.start().settle()
    assert set(home.laid_out) == {"", str(home.app), str(home.other)}
    home.require_a_rescan_to_change_nothing()


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize("text, scope", [("Use tabs", "user"), ("Squash commits", "repo")])
def test_a_memory_reaches_a_checkout_that_was_left_alone(home, is_running, text, scope):
    device, before = home.start(), tree(home.app)
    if is_running:
        device.settle()
    device.add(text, kind="rule", scope=scope, cwd=home.app)
    assert tree(home.app) != before
    assert str(home.other) not in home.laid_out
    home.require_a_rescan_to_change_nothing()


def test_saves_reach_a_checkout_that_was_left_alone(home):
    device = home.start()
    device.settle()
    assert device.briefings.watches().keys() >= {str(home.app), str(home.app / ".syncd")}
    for file, text, holds in (
        ("other/CLAUDE.local.md", "- Mine.", 1),
        (".claude/CLAUDE.md", "- My port is 5433.", 0),
    ):
        device.scheduler.notice([str(write(home.path / file, f"{text}\n"))])
        home.engines.clock.ms += 1000
        device.settle()
        assert ((home.other if holds else home.app) / CODEX_REPO).read_text().count(text) == holds
    home.require_a_rescan_to_change_nothing()


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize("agent", ["codex", "cursor"])
def test_a_new_instruction_for_all_projects_lays_out_only_checkouts_that_carry_it(
    engines, monkeypatch, agent, is_running
):
    home = Home(engines, monkeypatch, ("claude", agent))
    device = home.start()
    if is_running:
        device.settle()
    device.scheduler.notice([str(write(home.path / ".claude/CLAUDE.md", "- Be brief.\n- Be kind.\n"))])
    engines.clock.ms += 1000
    device.settle()
    carried = {str(home.app), str(home.other)} if agent == "cursor" else set()
    assert set(home.laid_out) == {"", *carried}
    assert bool(holding(home.other, "Be kind")) == bool(carried)
    home.stop()
    home.start().settle()
    assert set(home.laid_out) == {""}
    home.require_a_rescan_to_change_nothing()


def test_an_agent_with_no_file_for_all_projects_is_told_in_each_checkout(engines, monkeypatch):
    home = Home(engines, monkeypatch, ("claude", "cursor"))
    home.start().add("The VPN is slow")
    assert holding(home.other, "The VPN is slow")
    home.require_a_rescan_to_change_nothing()


@pytest.mark.slow
@pytest.mark.parametrize("entry", [None, 7, [], ["x", {"nothing": ["./a"]}, [], {}], ["x", [], 0, 0]])
def test_an_entry_that_cannot_be_read_only_costs_time(home, entry):
    device = home.start()
    device.db.put(f"briefings.cache:{home.app}", entry)
    device.settle()
    assert set(home.laid_out) == {"", str(home.app)}


def test_an_erasure_takes_the_entries_with_it(home):
    device = home.start()
    assert len(cache.roots(device.db)) == 2
    device.do("erasing.erase", target=home.rule["id"])
    assert cache.roots(device.db) == []
