"""What the page reads and changes, without a browser."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from syncd.settings import update


def excerpts(listing):
    return ["".join(text for text, _ in row["excerpt"]) for row in listing["rows"]]


def test_an_approval_covers_only_the_version_that_was_shown(site):
    proposal = site.add("Use pnpm", kind="rule", agent="claude")
    [shown] = site.read("inbox")["items"]
    site.do("memories.edit", agent="claude", memory=proposal["id"], changes={"text": "Use yarn"})

    assert "changed" in site.change("approve", 409, item=shown["id"], seen=shown["seen"])["error"]
    [again] = site.read("inbox")["items"]
    assert again["proposed"]["text"] == "Use yarn"
    site.change("approve", item=again["id"], seen=again["seen"])
    newest = site.read("timeline", limit=1)["events"][0]
    assert (newest["action"], newest["via"], newest["agent"]) == ("approve", "web", None)


def test_memories_are_filtered_searched_and_moved_with_the_daemon_down(site):
    repo = site.machine.repository()
    site.add("Deploy with care", kind="rule")
    fact = site.add("Deploy from main", cwd=repo)
    site.add("Lunch is at noon")
    site.machine.kill()

    page = site.read("memories", limit=2)
    assert (excerpts(page), page["total"]) == (["Lunch is at noon", "Deploy from main"], 3)
    assert excerpts(site.read("memories", repo=fact["repo"])) == ["Deploy from main"]
    for kind, text in (("rule", "Deploy with care"), ("fact", "Deploy from main")):
        assert excerpts(site.read("memories", q='deploy" OR (', kind=kind, limit=1)) == [text]
    assert site.read("memories", kind="' OR 1 --")["total"] == 0

    task = {"scope": "task", "repo": fact["repo"], "branch": "main"}
    assert site.change("edit", memory=fact["id"], changes=task).items() >= task.items()
    assert site.read("pulse")["running"] is False


def test_a_briefing_is_what_brief_prints_and_keeps_to_its_budget(site):
    machine = site.machine
    repo = machine.repository()
    update(machine.state, briefing_characters=900)
    for number in range(8):
        site.add(f"Service {number} " + f"listens on port {number}000 and " * 5, cwd=repo)

    machine.run("sync")
    [claude] = site.read("briefings", root=str(repo))["agents"]
    printed = machine.json("brief", "--agent", "claude", cwd=repo)
    assert "\n".join(sheet["text"] for sheet in claude["sheets"]) == printed["text"]
    here = claude["sheets"][1]
    assert 0 < here["characters"] <= here["budget"] == 900
    assert 0 < here["left_out"] == 8 - here["entries"]
    site.read("briefings", 404, root=str(machine.home))


def test_bad_requests_name_their_cause_and_change_nothing(site):
    before = site.read("pulse")
    assert "JSON" in site.api("add", b"\xff{", 400)["error"]
    assert "'item'" in site.change("approve", 400)["error"]
    assert "'pick'" in site.change("approve", 400, item="ab", pick="1")["error"]
    assert "'cwd'" in site.change("add", 400, fields={"text": "x"}, cwd="/")["error"]
    assert "some text" in site.change("add", 400, fields={"text": " "})["error"]
    assert "erase" in site.change("erase", 404, target="ab")["error"]
    assert "limit" in site.read("memories", 400, limit="-1")["error"]
    assert "No event" in site.read("patch", 404, event="zz")["error"]
    assert "neither" in site.read("record", 404, id="no/such.md")["error"]
    assert site.read("pulse") == before


@pytest.mark.slow
def test_reading_goes_on_while_changes_wait_for_a_frozen_daemon(site):
    os.kill(site.machine.pid, signal.SIGSTOP)
    with ThreadPoolExecutor(5) as threads:
        try:
            adding = [threads.submit(site.change, "add", fields={"text": f"Fact {n}"}) for n in range(5)]
            assert [site.read("memories")["total"] for _ in range(20)] == [0] * 20
            assert not any(one.done() for one in adding)
        finally:
            os.kill(site.machine.pid, signal.SIGCONT)
    assert site.read("memories")["total"] == 5


def test_odd_input_is_answered_or_refused_by_name(site):
    site.add("Use pnpm", key="manager")
    queries = [
        "replaced?kind=nonsense&scope=nowhere&key=%00",
        "replaced?kind=handoff&scope=task",
        "replaced?key=manager&team=none",
        "replaced",
        "record?id=%00",
        "record",
        "patch",
        "timeline?device=%00&limit=0",
        "briefings?root=%00",
        "files?state=odd&limit=0",
        "memories?q=%00%22*&status=odd",
    ]
    bodies = [
        ("settle", {"verdict": "maybe", "items": {}}),
        ("settle", {"verdict": "approve", "items": ["ab"]}),
        ("settle", {"verdict": "approve", "items": {"": ""}}),
        ("reword", {"item": "ab", "text": 5}),
        ("remove", {"name": ""}),
        ("undo", {"event": "\ud800"}),
        ("add", {"fields": {"text": "x", "scope": "repo", "repo": ["a"]}}),
        ("edit", {"memory": "zz", "changes": {}, "seen_lists": {"tags": 5}}),
    ]
    asked = [(query, None) for query in queries] + [(name, json.dumps(args)) for name, args in bodies]
    answers = [
        (one, site.request(f"/api/{one[0]}", one[1], Authorization=f"Bearer {site.token}")) for one in asked
    ]
    assert [(one, text) for one, (status, text, _) in answers if status >= 500] == []
    assert [one for one, (status, _, _) in answers if one[1] and status == 200] == []


def test_a_long_memory_is_listed_as_shortened(site):
    site.add("Lunch is at noon. " * 30)
    assert excerpts(site.read("memories"))[0].endswith("…")


@pytest.mark.slow
def test_the_timeline_tells_two_devices_of_one_name_apart(machines, serve):
    desk, twin = machines("desk").up(), machines("twin")
    twin.name = "desk"
    twin.up()
    site = serve(desk)
    invitation = site.change("invite")
    twin.run("join", invitation["code"], "--via", invitation["addresses"][0], "--yes")
    joined = twin.status()["device"]["id"]
    site.api("remove", json.dumps({"name": joined}))
    changes = [(one["action"], one["id"], one["by"]) for one in site.read("timeline")["membership"]]
    assert changes == [("join", joined, "desk"), ("remove", joined, "desk")]
