"""A checkout or an agent's folder that is moved away while syncd writes there does not come back."""

import shutil
from itertools import count

import pytest

from syncd.agent_host import WorldHost
from syncd.briefings.agents.reads import checks
from syncd.db import notices
from syncd.disk.local import LocalDisk
from tests.rig.briefed import repository, tree
from tests.rig.machines import read, write

AGENTS = [".claude", ".codex", ".gemini", ".config/opencode"]


class InterruptedDisk(LocalDisk):
    """Moves `folder` away just before one of the calls that claim it or write in it."""

    folder, calls_left = None, 0

    def __getattribute__(self, name):
        found = super().__getattribute__(name)
        if name not in ("claim", "make_folders", "create", "move", "exchange"):
            return found

        def call(path, *args, **options):
            if self.folder and path.startswith(str(self.folder)):
                self.calls_left -= 1
                if self.calls_left == 0:
                    self.folder.rename(f"{self.folder}.moved")
            return found(path, *args, **options)

        return call


@pytest.mark.parametrize("name", ["app", *AGENTS])
def test_whenever_a_new_folder_is_moved_away_it_stays_away_and_nothing_is_deleted(engines, tmp_path, name):
    disk = InterruptedDisk()
    device = engines("a", folders=AGENTS, disk=disk)
    home = device.user_home
    folder, empty = home / name, tmp_path / "empty"
    repository(home / "app")
    shutil.copytree(folder, empty) if name == "app" else empty.mkdir()
    write(home / "app/CLAUDE.local.md", "My port is 8123\n")
    write(home / ".claude/commands/deploy/staging.md", "Deploy to staging\n")
    write(home / ".claude/settings.json", '{"model": "opus"}')
    device.do("agents.enable", name="claude", settings=True)
    device.add("Everywhere")
    device.add("Here", cwd=home / "app")
    device.look()
    events, whole = device.events, tree(folder).keys()
    shutil.rmtree(folder)

    faults = []
    for moment in count(1):
        device.look()
        shutil.copytree(empty, folder)
        disk.folder, disk.calls_left = folder, moment
        for _ in range(2):
            device.look()
            engines.clock.ms += 1000
            faults += notices.current(device.db, "briefing:")
        disk.folder = None
        if disk.calls_left > 0:
            break
        assert not folder.exists(), moment
        shutil.rmtree(f"{folder}.moved")

    assert moment > 3
    assert tree(folder).keys() == whole
    assert (device.events, device.review(), device.warnings(), faults) == (events, [], [], [])


def test_connecting_does_not_make_an_agents_folder_again(engines):
    disk = InterruptedDisk()
    device = engines("a", folders=[".codex"], disk=disk)
    disk.folder, disk.calls_left = device.user_home / ".codex", 1
    [report] = device.do("connections.connect", name="codex")
    assert report["problems"] and not report["mcp"]
    assert not disk.folder.exists()


def test_a_workspace_of_the_users_choosing_is_briefed_only_while_it_is_there(engines):
    device = engines("a", folders=[".openclaw", "claw"])
    workspace = device.user_home / "claw"
    write(device.user_home / ".openclaw/openclaw.json", "{agents: {defaults: {workspace: '~/claw'}}}")
    device.look()
    device.add("Earlier")
    moved = workspace.rename(device.user_home / "moved")
    device.add("Later")
    device.look()
    assert not workspace.exists()
    found = checks(device.db, device.config.current, WorldHost(device.world))
    assert any("its workspace does not exist" in one.message for one in found)

    moved.rename(workspace)
    device.scheduler.notice([str(workspace)])
    engines.clock.ms = device.briefings.due_ms()
    device.settle()
    assert "Later" in read(workspace / "MEMORY.md")
