"""A change costs only the repositories that it concerns. These count the work, and do not time it."""

import json
import shutil
from concurrent.futures import Future

import pytest

from syncd.actor import Actor
from syncd.agent_host import WorldHost
from syncd.agents import claude
from syncd.agents.claude_slugs import folders_of_slugs
from syncd.client import Client
from syncd.git import tracking
from syncd.notes.discovery import Plan
from syncd.system import slow
from syncd_protocol.merge import Content
from tests.notes.test_discovery import logged
from tests.rig.briefed import CODEX_REPO, git, replace_in, repository
from tests.rig.machines import read, write

LOCAL = "CLAUDE.local.md"


class HeldAnswers:
    """Stands in for the daemon's threads: questions wait until the test has them answered."""

    def __init__(self):
        self.answers, self.open = {}, []

    def answer(self, question, find):
        if question not in self.answers:
            self.answers[question] = Future()
            self.open.append((self.answers[question], find))
        if not self.answers[question].done():
            raise slow.Pending(self.answers[question])
        return self.answers[question].result()

    def require_all(self):
        pass

    def give(self, count=None):
        for future, find in self.open[:count]:
            slow.this_thread.source = None
            future.set_result(find())
            slow.this_thread.source = self
        del self.open[:count]


@pytest.fixture
def a(engines):
    return engines("a", folders=[".claude", ".codex"])


def clones(device, count, index_version=2):
    first = repository(device.user_home / "first", "git@example.com:acme/NAME.git")
    git(first, "update-index", "--index-version", str(index_version))
    made = [shutil.copytree(first, device.user_home / f"code/app{number}") for number in range(count)]
    for checkout in made:
        replace_in(checkout / ".git/config", "NAME", checkout.name)
        write(checkout / LOCAL, f"- Use the port of {checkout.name}.\n- Sign releases.\n")
    write(device.user_home / ".claude.json", json.dumps({"projects": {str(each): {} for each in made}}))
    return made


def hold_answers(monkeypatch):
    monkeypatch.setattr(slow.this_thread, "source", held := HeldAnswers())
    return held


def spy(monkeypatch, owner, name):
    """Lists the first argument of each call."""
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(
        owner, name, lambda first, *rest, **more: calls.append(first) or real(first, *rest, **more)
    )
    return calls


def save(device, path, text):
    device.scheduler.notice([str(write(path, text))])
    device.settle()
    device.world.now_ms.ms += 3000
    device.settle()


def test_a_save_looks_only_at_the_checkout_that_it_is_in(a, monkeypatch):
    made, mine = clones(a, 3), a.user_home / ".claude/CLAUDE.md"
    a.look()
    save(a, mine, "- Be brief.\n")
    looks = [spy(monkeypatch, a.world.disk, name) for name in ("read", "stat", "real")]

    def looked_at():
        return [each for each in made if any(each.name in path for paths in looks for path in paths)]

    save(a, mine, "- Be brief.\n- Ask first.\n")
    assert "Ask first" in read(a.user_home / ".codex/AGENTS.md") and looked_at() == []
    save(a, made[1] / LOCAL, "- Use port 5433.\n")
    assert "5433" in read(made[1] / CODEX_REPO) and looked_at() == [made[1]]


def test_a_line_that_the_user_level_gains_or_loses_still_reaches_each_checkout(a):
    made, mine = clones(a, 2), a.user_home / ".claude/CLAUDE.md"
    a.look()
    for text, is_repeated in (("- Sign releases.\n", False), ("- Be brief.\n", True)):
        save(a, mine, text)
        assert [("Sign releases" in read(each / CODEX_REPO)) for each in made] == [is_repeated] * 2


def test_an_add_with_the_daemon_down_plans_the_mirrors_only_for_a_new_checkout(machines, monkeypatch):
    machine = machines("a", agents=["claude", "codex"])
    known, new = (machine.repository(name, f"git@example.com:acme/{name}") for name in ("known", "new"))
    write(new / LOCAL, "- Use port 5433.\n")
    machine.up().run("add", "Use tabs", cwd=known)
    machine.run("sync")
    machine.down()
    plans = spy(monkeypatch, Plan, "roots")

    def add(text, checkout):
        Client(machine.state, Actor(), str(checkout)).call("memories.add", fields={"text": text})
        assert text in read(checkout / CODEX_REPO)

    add("Deploys are manual", known)
    assert not plans
    add("Builds are cached", new)
    assert plans and f"acme/new/{LOCAL}" in machine.run("log").stdout


def test_the_stored_roots_are_not_trusted_while_a_file_waits_to_be_written(engines):
    a = engines("a", folders=[".claude"])
    a.look()
    a.records.write(a.ledger.personal, ("file", "claude", "CLAUDE.md"), Content(lines=("Hi",)), Actor())
    a.config.current = a.config.current._replace(disabled_agents=("claude",))
    a.discovery.trust_stored_roots()
    a.settle()
    assert not (a.user_home / ".claude/CLAUDE.md").exists()


def test_a_file_made_before_its_folder_was_watched_is_found(a):
    (checkout,) = clones(a, 1)
    (checkout / LOCAL).unlink()
    a.look()
    write(checkout / LOCAL, "Port 5433\n")
    a.scheduler.notice([str(checkout)])
    a.settle()
    assert logged(a) == [f"claude:local/example.com/acme/app0/{LOCAL}"]


def test_the_plan_asks_git_about_every_checkout_before_it_waits(a, monkeypatch):
    for checkout in clones(a, 5, index_version=4):
        a.projects.see(str(checkout))
    held = hold_answers(monkeypatch)
    a.discovery.step()
    assert len(held.open) == 5
    held.give()
    a.settle()
    assert len(logged(a)) == 5


def test_a_long_queue_for_git_is_taken_in_batches(a, monkeypatch):
    clones(a, 20)
    held, before = hold_answers(monkeypatch), a.projects.generation
    a.projects.rescan()
    a.projects.step()
    held.give(1)
    a.projects.step()
    assert len(held.open) == 19 and a.projects.generation == before + 1
    a.world.now_ms.ms = a.projects.due_ms()
    a.projects.step()
    assert len(held.open) == 20


@pytest.mark.parametrize("form", ["--index-version=2", "--index-version=4", "--split-index"])
def test_git_is_run_only_if_the_index_may_have_the_file(tmp_path, monkeypatch, form):
    checkout = repository(tmp_path / "app", **{"CLAUDE.early.md": "", LOCAL: ""})
    git(checkout, "update-index", form)
    runs = spy(monkeypatch, tracking, "run")
    assert not tracking.was_added(f"{checkout}/QWEN.local.md")
    assert bool(runs) == (form != "--index-version=2")
    assert tracking.was_added(f"{checkout}/{LOCAL}")


def test_reading_slugs_back_lists_each_folder_once(a, monkeypatch):
    folders = [str(write(a.user_home / f"code/my-app{number}/x", "").parent) for number in range(5)]
    listed = spy(monkeypatch, a.world.disk, "names")
    assert folders_of_slugs(WorldHost(a.world), map(claude.slug, folders), claude.slug) == folders
    assert len(listed) == len(set(listed))
