"""What the page shows is so, and stays so as things change under it."""

import os
import re
import signal
import socket
import time

import pytest

from syncd.settings import update
from syncd.system.presence import running_daemon
from syncd.web import process
from tests.rig.machines import read, wait_until, write
from tests.web.test_browser import button, cut_off_inbox, expect, go

pytestmark = pytest.mark.slow


def card(page, title):
    return page.locator(".agent", has=page.get_by_role("heading", name=title))


def open_briefings(page, site, repo):
    site.machine.run("sync")
    page.goto(f"{site.url}#/briefings?root={repo}")
    expect(page.locator("h1")).to_have_text("Briefings")


def test_each_sheet_is_a_file_on_the_disk_and_each_briefing_a_sheet(machines, serve, page):
    laptop = machines("laptop", agents=["claude", "codex"])
    (laptop.home / ".copilot").mkdir()
    site = serve(laptop.up())
    home, repo = site.machine.home, site.machine.repository()
    write(home / ".codex/AGENTS.md", "My own words\n")
    site.add("Use pnpm", kind="rule")
    site.add("Use pnpm", kind="rule", cwd=repo)
    site.add("Keep handlers thin", kind="rule", paths=["api/**"], cwd=repo)
    site.add("Deploy from main", cwd=repo)
    open_briefings(page, site, repo)

    shown = {
        sheet.locator("summary").get_attribute("data-key").replace("~", str(home), 1): sheet.locator(
            ".quoted"
        ).text_content()
        for sheet in page.locator(".sheet").all()
    }
    files = [path for path in home.rglob("*.md") if "Memory for" in read(path)]
    assert shown == {str(path): read(path) for path in files} and len(files) >= 5
    assert card(page, "Claude Code").text_content().count("Use pnpm") == 1


def test_an_agents_card_warns_once_syncd_has_stopped_writing_its_file(machines, serve, page):
    site = serve(machines("laptop", agents=["claude", "codex"]).up())
    repo, codex = site.machine.repository(), site.machine.home / ".codex/AGENTS.md"
    site.add("Deploy from main", cwd=repo)
    open_briefings(page, site, repo)
    expect(page.locator(".agent .notice")).to_have_count(0)

    site.machine.git(repo, "add", "-f", ".claude/rules/syncd.local.md")
    site.machine.git(repo, "commit", "-m", "Commit the briefing")
    write(codex, read(codex).replace("<!-- syncd:end -->", ""))
    site.add("Never deploy on Fridays", kind="rule", cwd=repo)
    site.add("Answer in French", kind="rule")
    site.machine.run("sync", code=None)
    expect(card(page, "Claude Code").locator(".notice")).to_contain_text(["git tracks"])
    expect(card(page, "Codex").locator(".notice")).to_contain_text(["stopped updating"])
    expect(card(page, "Claude Code")).to_contain_text("Answer in French")
    expect(card(page, "Claude Code")).not_to_contain_text("Fridays")
    expect(card(page, "Codex")).not_to_contain_text("Answer in French")


def test_briefings_follow_the_branch_the_budget_and_the_agents(machines, serve, page):
    site = serve(machines("laptop", agents=["claude", "codex"]).up())
    repo = site.machine.repository()
    site.add("Finish the migration", scope="task", cwd=repo)
    for number in range(8):
        site.add(f"Service{number} " + f"listens on port {number}000 and " * 5, cwd=repo)
    open_briefings(page, site, repo)
    claude = card(page, "Claude Code")
    expect(claude).to_contain_text("Finish the migration")

    site.machine.git(repo, "switch", "-c", "other")
    expect(claude).not_to_contain_text("Finish the migration")
    update(site.machine.state, briefing_characters=900)
    expect(claude).to_contain_text("of 900 characters")
    expect(claude.locator(".missing")).to_contain_text("Service0")
    told, missing = claude.locator(".quoted").last.text_content(), claude.locator(".missing").text_content()
    assert all((f"Service{number}" in told) != (f"Service{number}" in missing) for number in range(8))
    site.machine.run("agents", "disable", "codex")
    expect(card(page, "Codex")).to_have_count(0)


def test_a_peer_that_was_seen_just_now_ages(machines, serve, page):
    laptop, desktop = machines.paired("laptop", "desktop")
    laptop.run("sync")
    desktop.down()
    page.goto(f"{serve(laptop).url}#/devices")
    expect(page.locator(".peer", has_text="desktop")).to_contain_text("Seen just now")
    page.evaluate("() => { const now = Date.now; Date.now = () => now() + 2.5 * 3600e3; }")
    expect(page.locator(".peer", has_text="desktop")).to_contain_text("Seen 2 hours ago")
    expect(page.get_by_role("img", name="Routes")).to_contain_text("Seen 2 hours ago")


def test_nothing_stays_green_without_the_daemon_or_the_server_and_the_tab_recovers(machines, serve, page):
    laptop, _ = machines.paired("laptop", "desktop")
    old = serve(laptop)
    page.goto(f"{old.url}#/devices")
    green = page.locator(".dot.good")
    expect(green).to_have_count(3)

    os.kill(laptop.pid, signal.SIGSTOP)
    try:
        beat = running_daemon(laptop.state).heartbeat
        lock = laptop.state.daemon_lock
        with lock.open("r+") as file:
            file.write(read(lock).replace(repr(beat), str(int(time.monotonic() - 45))).ljust(512))
        expect(page.locator("#banner")).to_contain_text("not responding")
        expect(green).to_have_count(0)
        said = laptop.run("status").stdout
        assert "not responding" in said and "up to date" not in said
    finally:
        os.kill(laptop.pid, signal.SIGCONT)
    expect(green).to_have_count(3)

    page.keyboard.press("n")
    page.get_by_label("What should agents know?").fill("Half a thought")
    laptop.down()
    expect(page.locator("main")).to_contain_text("lost its server")
    expect(green).to_have_count(0)
    laptop.up()
    new = serve(laptop)
    expect(page.locator(".peer", has_text="This device").locator(".dot.good")).to_be_visible()
    expect(page.get_by_label("What should agents know?")).to_have_value("Half a thought")
    assert page.url == f"http://127.0.0.1:{new.port}/#/devices"
    assert new.token != old.token and new.port != old.port
    old.read("pulse", 403)

    laptop.kill()
    expect(page.locator("#banner")).to_contain_text("not running")
    expect(green).to_have_count(0)


def test_a_taken_port_or_a_stop_leaves_open_tabs_no_way_in(site, serve):
    def promised(site):
        return site.read("successor")["token"]

    token = promised(site)
    process.stop(site.machine.state)
    with socket.create_server(("127.0.0.1", site.port)):
        moved = serve(site.machine)
    assert moved.token != token
    token = promised(moved)
    site.machine.run("ui", "--stop")
    assert serve(site.machine).token != token


def test_a_device_is_invited_and_removed_and_then_is_not_told_to_invite(machines, serve, page):
    laptop, one = machines.paired("laptop", "desk")
    twin = machines("twin")
    twin.name = "desk"
    twin.up()
    page.goto(f"{serve(laptop).url}#/devices")
    button(page, "Invite a device").click()
    words = page.get_by_role("dialog").locator(".quoted").text_content().split("\n")[0].split()
    twin.run(*words[1:], "--yes")
    button(page, "Close").click()
    short = one.status()["device"]["id"][:8]
    expect(page.locator(".peer code")).to_have_count(2)

    remove = button(page, f"Remove desk ({short})")
    remove.click()
    button(page, "Cancel").click()
    expect(page.get_by_text("Nothing was changed.")).to_be_visible()
    remove.click()
    button(page.get_by_role("dialog"), "Remove").click()
    expect(page.locator(".peer")).to_have_count(2)
    assert short not in [peer["id"][:8] for peer in laptop.status()["peers"]]
    go(page, "Timeline")
    expect(page.locator(".line", has_text=short)).to_have_text([re.compile("Removed"), re.compile("Joined")])

    wait_until(lambda: one.status()["out"], "the device to hear of its removal")
    page.goto(f"{serve(one).url}#/devices")
    expect(page.locator("main")).to_contain_text("no longer syncs")
    assert "invite" not in page.locator("main").inner_text().lower()
    expect(page.locator(".dot.good")).to_have_count(0)


def test_a_request_to_forget_opens_the_rule_and_each_action_says_what_it_did(site, page):
    tabs, pnpm = (site.add(text, kind="rule") for text in ("Use tabs", "Use pnpm"))
    for rule in (tabs, pnpm):
        request = site.do("memories.forget", agent="claude", memory=rule["id"])
    page.goto(f"{site.url}#/record?id={request['id']}")
    expect(page.locator("h1")).to_have_text("A request to forget")
    expect(button(page, "Forget")).to_have_count(0)

    go(page, "Inbox")
    button(page.locator("article", has_text="Use tabs"), "Keep it").click()
    expect(page.locator(".toast")).to_contain_text("Done: keep it.")
    expect(page.locator("article")).to_have_count(1)
    page.locator("article", has_text="Use pnpm").get_by_role("link", name="Open").click()
    button(page, "Forget").click()
    expect(page.locator(".toast")).to_contain_text("Forgotten")
    assert [site.memory(rule)["status"] for rule in (tabs, pnpm)] == ["accepted", "forgotten"]


def test_a_form_drops_nothing_hides_nothing_and_retires_nothing_unsaid(site, page):
    decision = site.add("Retry twice", kind="decision", why="It double-charges", tags=["old", "billing"])
    page.goto(f"{site.url}#/record?id={decision['id']}")
    button(page, "Edit").click()
    page.get_by_text("More fields").click()
    page.get_by_label("Tags").fill("billing\nmine")
    site.do("memories.edit", memory=decision["id"], changes={"tags": ["old", "billing", "theirs"]})
    button(page, "Save").click()
    expect(page.locator(".toast")).to_contain_text("Saved")
    assert sorted(site.memory(decision)["tags"]) == ["billing", "mine", "theirs"]
    expect(page.locator("article")).to_contain_text("mine")

    button(page, "Edit").click()
    page.get_by_label("Kind").select_option("rule")
    expect(page.get_by_label("Why")).to_be_visible()
    page.get_by_label("Why").fill("")
    button(page, "Save").click()
    expect(page.locator("h1")).to_have_text("Rule")
    assert "double-charges" not in site.machine.json("brief")["text"]

    rule = site.add("Use pnpm", kind="rule", key="packages")
    page.keyboard.press("n")
    page.get_by_label("What should agents know?").fill("Packages come from the mirror")
    page.get_by_text("More fields").click()
    page.get_by_label("Key", exact=True).fill("packages")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("rule has the key packages.*Use pnpm"))
    assert site.memory(rule)["status"] == "accepted"
    button(page, "Save").click()
    wait_until(lambda: site.memory(rule)["status"] == "superseded", "the rule to be retired")


def test_files_storage_and_open_handoffs_are_shown(site, page, tmp_path):
    machine, repo = site.machine, site.machine.repository()
    write(machine.home / ".claude/CLAUDE.md", "Be brief\n")
    write(machine.home / ".claude/history.jsonl", "{}\n")
    (tmp_path / "stick").mkdir()
    machine.run("relay", "add", tmp_path / "stick")
    site.add("The migration is half done", kind="handoff", cwd=repo)
    write(machine.track() / "n.md", "A note\n")
    machine.run("sync")
    page.goto(site.url)
    expect(page.locator(".row")).to_contain_text(re.compile("half done.*branch main"))
    go(page, "Devices")
    expect(page.locator(".peer", has_text="stick")).to_contain_text("Folder")
    go(page, "Files")
    listed = machine.json("files")
    expect(page.locator(".row")).to_have_count(len(listed))
    expect(page.locator(".row", has_text="history.jsonl")).to_contain_text("Local")
    expect(page.locator("div.row", has_text="tracked as notes")).to_be_visible()
    page.locator(".row", has_text="~/.claude/CLAUDE.md").click()
    expect(page.locator(".quoted")).to_have_text("Be brief")

    go(page, "Files")
    write(machine.home / ".claude/stats-cache.json", "{}\n")
    expect(page.locator(".row", has_text="stats-cache.json")).to_contain_text("Local")


def test_an_error_names_the_pages_views_and_short_ids(site, page):
    proposal = site.add("Use tabs", kind="rule", agent="claude")
    page.goto(site.url)
    expect(button(page, "Approve")).to_be_visible()
    cut_off_inbox(page)
    site.do("review.reject", item=proposal["id"])
    button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text(
        re.compile(f"Item {proposal['id'][:8]} .* in the Inbox")
    )
    page.goto(f"{site.url}#/record?id={'f' * 32}")
    expect(page.locator(".empty")).to_contain_text(re.compile("shownffffffff is neither.*on the Timeline"))
