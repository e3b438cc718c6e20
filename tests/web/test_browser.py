"""The page's main paths, in real browsers."""

import json
import re

import pytest

from syncd.web import process
from tests.rig.machines import pair, read, wait_until, write

expect = pytest.importorskip("playwright.sync_api").expect

HOSTILE = "<img src=x onerror=alert(1)></p><script>alert(2)</script>[a](javascript:alert(3))"


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def go(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page.locator("h1")).to_have_text(view)


def cut_off_inbox(page):
    """From now on the cards stay as they are."""
    page.route("**/api/inbox*", lambda route: route.abort())
    # A new load makes the page drop one that is under way, which could still bring news.
    page.evaluate("() => dispatchEvent(new Event('refined'))")
    expect(page.locator("#banner")).to_contain_text("lost its server")


def make_conflict(a, b, ours, theirs):
    here, there = a.track() / "plan.md", b.track() / "plan.md"
    write(here, "# Plan\nDeploy on Mondays\n")
    wait_until(lambda: read(there), "the file to arrive")
    b.down()
    write(here, f"# Plan\n{ours}\n")
    write(there, f"# Plan\n{theirs}\n")
    a.run("sync", code=None)
    b.up()
    wait_until(lambda: a.json("review"), "the conflict")
    return here, there


def test_a_proposal_is_shown_in_full_and_approved_with_one_click(site, page):
    old = site.add("Retry three times", kind="decision")
    new = site.add("Retry twice", agent="claude", why="It double-charges", supersedes=[old["id"]])
    page.goto(site.url)
    for words in ("claude on laptop", "Retry twice", "It double-charges", "Retry three times"):
        expect(page.locator("article")).to_contain_text(words)
    button(page, "Approve").click()
    expect(page.get_by_text("All clear")).to_be_visible()
    assert (site.memory(new)["status"], site.memory(old)["status"]) == ("accepted", "superseded")


@pytest.mark.slow
def test_the_token_leaves_the_address_and_a_reload_still_works(site, page, browser):
    page.goto(process.doorway_path(site.machine.state).as_uri())
    expect(page.get_by_text("All clear")).to_be_visible()
    assert site.token not in page.url
    assert page.context.cookies() == []
    page.reload()
    expect(page.get_by_text("All clear")).to_be_visible()

    stranger = browser.new_page()
    stranger.goto(page.url)
    expect(stranger.locator("main")).to_contain_text("Run syncd ui")
    stranger.close()

    site.machine.kill()
    process.stop(site.machine.state)
    expect(page.locator("#banner")).to_contain_text("lost its server")


@pytest.mark.slow
def test_a_proposal_that_changes_must_be_read_again(site, page):
    proposal = site.add("Use pnpm", kind="rule", agent="claude")
    page.goto(site.url)
    expect(button(page, "Approve")).to_be_visible()
    site.do("memories.edit", agent="claude", memory=proposal["id"], changes={"text": "Use yarn"})
    expect(button(page, "Approve")).to_have_count(0)
    button(page, "Show the new version").click()
    expect(page.locator("article")).to_contain_text("Use yarn")

    # Now it changes again, and the page has not heard.
    cut_off_inbox(page)
    site.do("memories.edit", agent="claude", memory=proposal["id"], changes={"text": "Use npm"})
    button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("changed since you read it")
    assert site.memory(proposal)["status"] == "proposed"


@pytest.mark.slow
def test_a_side_of_a_conflict_is_picked_and_the_picture_follows_the_peer(machines, serve, page):
    laptop, desktop = machines.paired("laptop", "desktop")
    _, there = make_conflict(laptop, desktop, "Deploy on Tuesdays", "Deploy on Fridays")
    page.goto(serve(laptop).url)
    expect(button(page, "Keep both")).to_be_visible()
    left, right = (side.bounding_box() for side in page.locator(".version").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    assert sorted(page.locator("mark").all_inner_texts()) == ["Fridays", "Tuesdays"]
    page.locator(".version", has_text="Fridays").get_by_role("button").click()
    wait_until(lambda: read(there) == "# Plan\nDeploy on Fridays\n", "the choice to arrive")

    go(page, "Devices")
    picture = page.get_by_role("img", name="Routes")
    expect(picture).to_contain_text("Direct")
    desktop.down()
    expect(picture).to_contain_text("Not connected")


@pytest.mark.slow
def test_a_memory_is_added_edited_forgotten_and_brought_back(site, page):
    site.add("Known", cwd=site.machine.repository())
    page.goto(f"{site.url}#/memories")
    button(page, "Add a memory").click()
    page.get_by_label("What should agents know?").fill("Tests need Docker\n  on port 5432")
    page.get_by_label("Applies to").last.select_option(label="acme/app")
    button(page, "Save").click()
    expect(page.locator(".body")).to_contain_text("Tests need Docker")
    added = {"id": page.url.rpartition("=")[2]}
    first = site.memory(added)
    assert (first["text"], first["repo"]) == ("Tests need Docker\n  on port 5432", "example.com/acme/app")

    button(page, "Edit").click()
    page.get_by_label("What should agents know?").fill("Tests need Podman")
    button(page, "Save").click()
    page.locator("summary", has_text="Edited").click()
    expect(page.locator("ins")).to_have_text("+Tests need Podman")
    button(page, "Undo").click()
    expect(page.locator(".body")).to_contain_text("Tests need Docker")

    button(page, "Forget").click()
    forgot = page.locator("details", has_text="Forgot")
    forgot.locator("summary").click()
    button(forgot, "Undo").click()
    expect(button(page, "Edit")).to_be_visible()
    assert site.memory(added).items() >= {"text": first["text"], "status": "accepted"}.items()


@pytest.mark.slow
def test_a_form_keeps_what_was_typed_and_overwrites_nothing_unseen(site, page):
    fact = site.add("Port 80")
    page.goto(f"{site.url}#/record?id={fact['id']}")
    button(page, "Edit").click()
    mine = "DB_PASSWORD=" + "hunter2hunter2"
    page.get_by_label("What should agents know?").fill(mine)
    page.keyboard.press("Escape")
    expect(page.get_by_role("alert")).to_contain_text("not saved yet")

    site.do("memories.edit", memory=fact["id"], changes={"text": "Port 8080", "owner": "Platform"})
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Port 8080")
    assert site.memory(fact)["text"] == "Port 8080"
    button(page, "Save").click()
    button(page, "It is no secret: save it").click()
    expect(page.locator(".body")).to_have_text(mine)
    assert site.memory(fact)["owner"] == "Platform"


@pytest.mark.slow
def test_the_keyboard_alone_will_do(site, page):
    first, second = (site.add(text, kind="rule", agent="claude") for text in ("Use tabs", "Use spaces"))
    page.goto(site.url)
    expect(page.locator("article")).to_have_count(2)
    page.keyboard.press("j")
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")
    page.keyboard.press("r")
    expect(page.locator("article:focus")).to_contain_text("Use spaces")
    for _ in range(5):
        page.keyboard.press("Tab")
    expect(button(page, "Approve")).to_be_focused()
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")
    page.keyboard.press("Enter")
    expect(page.get_by_text("All clear")).to_be_visible()
    assert [site.memory(one)["status"] for one in (first, second)] == ["rejected", "accepted"]

    page.keyboard.press("n")
    expect(page.get_by_label("What should agents know?")).to_be_focused()
    page.keyboard.type("Lunch is at noon")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".body")).to_have_text("Lunch is at noon")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("spaces")
    expect(page.locator(".row mark")).to_have_text("spaces")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".body")).to_have_text("Use spaces")
    page.keyboard.press("4")
    expect(page.locator("h1")).to_have_text("Timeline")


@pytest.mark.slow
def test_the_timeline_is_live_and_long_lists_come_in_pages(site, page):
    page.goto(f"{site.url}#/timeline")
    expect(page.locator("h1")).to_have_text("Timeline")
    site.add("Just arrived", agent="claude")
    expect(page.locator(".event").first).to_contain_text(re.compile("Just arrived.*claude on laptop"))

    many = [{"id": n, "memory": f"Service {n} listens on port {n}000."} for n in range(120)]
    site.machine.run("import", write(site.machine.home / "mem0.json", json.dumps(many)))
    go(page, "Memories")
    page.get_by_label("Status").select_option("any")
    expect(page.locator(".tally")).to_contain_text("121 memories")
    expect(page.locator(".row")).to_have_count(50)
    button(page, "Show more").click()
    expect(page.locator(".row")).to_have_count(100)
    page.get_by_label("Kind").select_option("pointer")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


@pytest.mark.slow
def test_hostile_text_stays_text_in_every_view_and_fits_a_narrow_window(machines, serve, page):
    laptop, other = machines("laptop", agents=["claude"]).up(), machines("other")
    other.name = "<img src=x onerror=alert(1)>"
    pair(laptop, other)
    make_conflict(laptop, other, f"one {HOSTILE}", f"two {HOSTILE}")
    site = serve(laptop)
    fields = {"title": HOSTILE, "why": HOSTILE, "source": "javascript:alert(4)", "tags": [HOSTILE]}
    fact = site.add(f"{HOSTILE} {'w' * 300}", **fields)
    site.add(f"{HOSTILE} safe\u202etxt.exe\U000e0041", kind="rule", agent="claude", **fields)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(site.url)
    expect(page.locator(".body")).to_contain_text("safe‹U+202E›txt.exe‹U+E0041›")

    views = ("inbox", "memories", "memories?q=onerror", "timeline", "devices", "briefings")
    for view in (
        *views,
        f"record?id={fact['id']}",
        "record?id=notes/plan.md",
        "record?id=<img src=x onerror>",
    ):
        page.goto("about:blank")
        page.goto(f"{site.url}#/{view}")
        expect(page.locator("main")).to_contain_text("img src=x onerror")
        for summary in page.locator("main summary").all():
            summary.click()
        expect(page.locator(".inside:empty")).to_have_count(0)
        assert page.locator("main img, main script, main a:not([href^='#/'])").count() == 0, view
        assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"), view

    page.goto(f"{site.url}#/record?id={fact['id']}")
    button(page, "Edit").click()
    expect(page.get_by_label("What should agents know?")).to_have_value(fact["text"])


@pytest.mark.slow
def test_the_theme_follows_the_system_until_it_is_switched(site, page, browser):
    light, dark = "rgb(247, 247, 245)", "rgb(19, 21, 23)"
    page.goto(site.url)
    expect(page.locator("html")).to_have_css("background-color", light)
    if browser.browser_type.name == "chromium":
        page.emulate_media(color_scheme="dark")
    else:  # Firefox cannot be told over BiDi that the system's theme has changed.
        button(page, "Switch light and dark").click()
    expect(page.locator("html")).to_have_css("background-color", dark)
    button(page, "Switch light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", light)


@pytest.mark.slow
def test_a_held_file_appears_by_itself_and_can_be_let_through(site, page):
    folder = site.machine.track()
    page.goto(site.url)
    expect(page.get_by_text("All clear")).to_be_visible()
    write(folder / "env.md", "DB_PASSWORD=" + "hunter2hunter2\n")
    expect(page.locator("article")).to_contain_text("env.md")
    expect(page.locator("main")).not_to_contain_text("hunter2")
    button(page, "Sync the file as it is").click()
    expect(page.get_by_text("All clear")).to_be_visible()
    assert "hunter2" in site.read("record", id="notes/env.md")["text"]


@pytest.mark.slow
def test_a_memory_is_personal_unless_a_team_is_chosen(site, page):
    site.machine.run("team", "create", "platform")
    page.goto(f"{site.url}#/devices")
    expect(page.locator("main")).to_contain_text("platform")
    for team, readers in ((None, "Only your devices"), ("platform", "The team platform")):
        page.keyboard.press("n")
        page.get_by_label("What should agents know?").fill(f"Written for {team}")
        if team:
            page.get_by_label("Who can read it").select_option(team)
        button(page, "Save").click()
        expect(page.locator(".heading")).to_contain_text(readers)
    assert [row["team"] for row in site.read("memories")["rows"]] == ["platform", None]
