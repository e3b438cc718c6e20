"""Held files, scripts and undo on the page, in real browsers."""

import re
import shutil

import pytest

from tests.rig.machines import LOOPBACK, pair, read, wait_until, write
from tests.web.test_browser import button, cut_off_inbox, expect, go
from tests.web.test_browser_undo import there_and_back

pytestmark = pytest.mark.slow

PASSWORD = "DB_PASSWORD=" + "Tr0ub4dor-{}-x9Qz\n"


def test_a_held_password_that_changes_must_be_read_again(site, page):
    note = write(site.machine.track() / "n.md", PASSWORD.format(1))
    page.goto(site.url)
    approve = button(page, "Sync the file as it is")
    expect(approve).to_be_visible()
    write(note, PASSWORD.format(2))
    button(page, "Show the new version").click()

    cut_off_inbox(page)
    write(note, PASSWORD.format(3))
    approve.click()
    expect(page.get_by_role("alert")).to_contain_text("changed since you read it")
    assert [item["type"] for item in site.machine.json("review")] == ["secret"]


def test_a_skills_scripts_are_one_card_that_shows_all_of_each(machines, serve, page):
    laptop, desktop = machines.paired("laptop", "desktop")
    here, there = laptop.track("skills") / "deploy", desktop.track("skills") / "deploy"
    write(here / "a.sh", "echo old\n")
    wait_until(lambda: desktop.json("review"), "the first version")
    long = "echo " + "x" * 30_000 + " the-end\n"
    write(there / "a.sh", "echo old\n")
    wait_until(lambda: not desktop.json("review"), "the copies to agree")
    write(there / "a.sh", long)
    write(there / "b.sh", "echo \u202e\u200d<b>\n")
    wait_until(lambda: [i for i in laptop.json("review") if len(i["files"]) == 2], "both scripts")
    page.goto(serve(laptop).url)
    card = page.locator("article")
    for words in ("from desktop", "30,014 bytes", "echo ‹U+202E›‹U+200D›<b>"):
        expect(card).to_contain_text(words)
    expect(card.locator("del")).to_have_text("-echo old")
    whole = card.locator(".quoted").first
    expect(whole).to_have_text(long)
    assert whole.evaluate("box => box.scrollWidth <= box.clientWidth")
    button(card, "Write them on this device").click()
    wait_until(lambda: read(here / "a.sh") == long and read(here / "b.sh"), "both to be written")


def test_an_undo_that_deletes_a_file_asks_in_those_words(site, page):
    note = write(site.machine.home / "notes/mine.md", "Years of notes\n")
    site.machine.track()
    [found] = site.machine.json("log", note)
    assert "delete the file" in site.change("undo", 409, event=found["id"])["error"]
    page.goto(f"{site.url}#/timeline")
    page.locator("summary", has_text="Found").click()
    button(page, "Undo").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"deletes the file {note} on every device")
    button(page, "Cancel").click()
    expect(page.get_by_text("Nothing was changed.")).to_be_visible()
    assert note.exists()
    button(page, "Undo").click()
    button(page, "Delete").click()
    expect(page.get_by_text(f"Deleted the file {note} on every device.")).to_be_visible()
    assert not note.exists()


def test_each_other_type_of_item_says_what_its_buttons_do(machines, serve, page):
    laptop, desktop = machines("laptop", agents=["claude"]), machines("desktop", agents=["claude"])
    for machine, system in ((laptop, "Arch"), (desktop, "macOS")):
        write(machine.home / ".claude/CLAUDE.md", f"# Me\nBe brief.\nI am on {system}.\n")
    pair(desktop.up(), laptop)
    here, there = laptop.track() / "trip.md", desktop.track() / "trip.md"
    plan, call = "- pack the tent\n- buy the tickets\n# Last\n- lock the door\n", "- call the neighbours\n"
    write(here, f"# Before\n{plan}")
    wait_until(lambda: read(there), "the file to arrive")
    desktop.down()
    write(here, f"# Before\n{call}{plan}"), write(there, f"# Before\n{plan}{call}")
    laptop.run("sync", code=None)
    desktop.up()
    site = serve(laptop)
    site.add("Always use pnpm to install packages", kind="rule")
    site.add("Never use pnpm to install packages", kind="rule")
    site.add("Staging is on the old cluster", review_by=1000)
    doomed, briefing = site.add("Lunch is at noon")["id"][:8], laptop.home / ".claude/rules/syncd.md"
    wait_until(lambda: len(laptop.json("review")) == 4 and "Lunch" in read(briefing), "the items")
    laptop.down()
    write(briefing, read(briefing).replace(f"- [{doomed}] Lunch is at noon\n", ""))
    assert "Lunch is at noon" in laptop.run("review").stdout

    page.goto(serve(laptop.up()).url)
    for badge, shown, verdict in (
        ("Differing copies", "I am on Arch.", "Keep my lines on this machine only"),
        ("Doubled lines", "call the neighbours", "Take the extra copies out of notes/trip.md"),
        ("Contradiction", "Never use pnpm", "Keep both"),
        ("Stale", "old cluster", "Forget it"),
        ("Deletion", "Lunch is at noon", "Forget it on every device"),
    ):
        expect(page.locator("article", has=page.locator(".badge", has_text=badge))).to_contain_text(shown)
        there_and_back(page, shown, verdict)
    expect(page.locator("main")).not_to_contain_text(str(laptop.home))
    go(page, "Timeline")
    expect(page.locator(".event.undone")).to_have_count(5)


def test_a_verdict_that_cannot_be_undone_asks_first(machines, serve, page, tmp_path):
    laptop, stick = machines("laptop").up(), tmp_path / "stick"
    stick.mkdir()
    laptop.run("relay", "add", stick)
    code = laptop.json("invite", "--offline")["code"]
    assert f"In sync with the folder {stick}." in laptop.run("sync").stdout
    laptop.down()
    for name in ("one", "two"):
        copy = shutil.copytree(stick, tmp_path / f"stick-{name}")
        joiner = machines(name)
        assert (
            "relay" not in joiner.run("join", code, "--via", copy, "--yes", "--name", name, *LOOPBACK).stdout
        )
        joiner.down()
    for name in ("one", "two"):
        shutil.copytree(tmp_path / f"stick-{name}", stick, dirs_exist_ok=True)
    laptop.up().run("sync", code=None)
    page.goto(serve(laptop).url)
    there_and_back(page, "One offline code", "Keep them all: I know them")
    page.get_by_role("button", name="Remove them").click()
    expect(page.get_by_role("dialog")).to_contain_text("cannot be undone")
    button(page.get_by_role("dialog"), "Remove").click()
    expect(page.locator(".toast")).to_have_text(re.compile(r"Done: remove them.*this one\.$"))
