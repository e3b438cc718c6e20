"""The page gives enough to decide on, and keeps a person's place."""

import json
import re

import pytest

from tests.rig.machines import read, wait_until, write
from tests.web.test_browser import button, expect, go

pytestmark = pytest.mark.slow


def propose(site, *texts):
    return [site.add(text, kind="rule", agent="claude") for text in texts]


def statuses(site, memories):
    return [site.memory(one)["status"] for one in memories]


def test_a_replacement_shows_a_changed_scope_and_kind(site, page):
    old = site.add("Deploy from main", cwd=site.machine.repository())
    changes = {"kind": "rule", "scope": "user"}
    site.do("memories.edit", agent="claude", cwd=site.machine.home / "app", memory=old["id"], changes=changes)
    page.goto(site.url)
    expect(page.locator("article .changed")).to_have_text(
        "It was a fact, and becomes a rule. It applied to acme/app, and will apply to all projects."
    )


def test_a_conflict_comes_with_its_surroundings_or_its_diff(machines, serve, page):
    laptop, desktop = machines.paired("laptop", "desktop")
    here, there = laptop.track(), desktop.track()
    plan = "# Plan\nBuild first\nDeploy on {}\nThen announce\n"
    data = "".join(f'{{"row": {n}}}\n' for n in range(6000)) + "{}\n"
    write(here / "plan.md", plan.format("Mondays"))
    write(here / "data.json", data)
    wait_until(lambda: read(there / "plan.md") and read(there / "data.json"), "the files to arrive")
    desktop.down()
    for folder, day in ((here, "Tuesdays"), (there, "Fridays")):
        write(folder / "plan.md", plan.format(day))
        write(folder / "data.json", f"// {day}\n" + data.replace("{}", f'"{day}"'))
    laptop.run("sync", code=None)
    desktop.up()
    wait_until(lambda: len(laptop.json("review")) == 2, "the conflicts")
    page.goto(serve(laptop).url)

    line = page.locator("article", has_text="plan.md")
    expect(line.locator(".version", has_text="Fridays").locator(".text")).to_have_text(
        ["# Plan\nBuild first", "Deploy on Fridays", "Then announce"]
    )
    expect(line.get_by_role("link")).to_have_text(str(here / "plan.md"))
    whole = page.locator("article", has_text="data.json")
    changed = "\n".join(whole.locator("ins, del").all_inner_texts()).split("\n")
    assert sorted(text[1:] for text in changed) == ['"Fridays"', '"Tuesdays"', "// Fridays", "// Tuesdays"]
    expect(button(whole, "Keep laptop's version")).to_be_visible()
    button(whole, "Keep desktop's version").click()
    expect(page.locator(".toast")).to_contain_text("Done: keep desktop's version.")
    wait_until(lambda: read(here / "data.json").endswith('"Fridays"\n'), "the choice to be written")


def test_a_cut_file_shows_the_lost_lines_and_keys_stop_short_of_it(site, page):
    lines = [f"Line {n} of the notes\n" for n in range(500)]
    note = write(site.machine.track() / "notes.md", "".join(lines))
    site.machine.run("sync")
    proposals = propose(site, "Use tabs", "Be brief")
    write(note, lines[0])
    page.goto(site.url)
    cut = page.locator("article", has_text="notes.md")
    expect(cut).to_contain_text(re.compile("499 lines would be lost:Line 1 of.*And 99 more lines", re.DOTALL))

    page.keyboard.press("j")
    for left in (2, 1):
        page.keyboard.press("a")
        expect(page.locator("article")).to_have_count(left)
    posted = []
    page.on("request", lambda request: request.method == "POST" and posted.append(request.url))
    for key in "aaar4":
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("Timeline")
    assert (posted, statuses(site, proposals)) == ([], ["accepted"] * 2)

    go(page, "Inbox")
    button(cut, "Cut it on every device").click()
    expect(cut).to_have_count(0)
    button(page.locator(".toast", has_text="Done: cut it"), "Undo").click()
    expect(cut).to_contain_text("499 lines would be lost")
    button(cut, "Restore the whole file").click()
    wait_until(lambda: read(note) == "".join(lines), "the lines to come back")


def test_proposals_are_reworded_settled_together_and_undone(site, page):
    first, *others = propose(site, "Use tabs", "Be brief", "Write tests")
    page.goto(site.url)
    button(page.locator("article").first, "Reword").click()
    page.get_by_label("Your wording").fill("Use tabs in Go")
    page.reload()
    expect(page.get_by_label("Your wording")).to_have_value("Use tabs in Go")
    button(page, "Approve in my words").click()
    expect(page.locator("article")).to_have_count(2)
    assert site.memory(first).items() >= {"text": "Use tabs in Go", "status": "accepted"}.items()

    page.get_by_label("Select", exact=True).first.check()
    button(page, "Select all proposals").click()
    button(page, "Reject selected").click()
    expect(page.locator(".toast")).to_contain_text("Rejected 2 items")
    assert statuses(site, others) == ["rejected"] * 2
    expect(page.locator("article")).to_have_count(0)
    button(page, "Undo").click()
    expect(page.locator("article")).to_have_count(2)
    assert statuses(site, others) == ["proposed"] * 2
    go(page, "Timeline")
    expect(page.locator(".event.undone")).to_have_text([re.compile("Rejected.*Undone")] * 2)


def test_a_rewording_approves_nothing_that_was_not_read(site):
    [proposal] = propose(site, "Use tabs")
    [item] = site.read("inbox")["items"]
    site.do("memories.edit", agent="claude", memory=proposal["id"], changes={"paths": ["**"]})
    error = site.change("reword", 409, item=item["id"], seen=item["seen"], text="Use tabs in Go")["error"]
    assert "changed since you read it" in error
    assert site.memory(proposal).items() >= {"text": "Use tabs", "status": "proposed"}.items()


def test_search_finds_an_id_the_start_of_a_word_and_the_forgotten(site, page):
    wanted = site.add("Deployments need pnpm")
    site.do("memories.forget", memory=site.add("Lunch is at noon")["id"])
    site.add("Tests need Docker", agent="aider")
    page.goto(f"{site.url}#/memories")
    box, rows = page.get_by_role("searchbox"), page.locator(".row")
    for typed in (wanted["id"][:8], "pn", "deployme"):
        box.fill("nothing-like-it")
        expect(rows).to_have_count(0)
        box.fill(typed)
        expect(rows).to_contain_text(["Deployments need pnpm"])
    box.fill("lunch")
    expect(rows).to_have_count(0)
    page.get_by_label("Status").select_option("forgotten")
    expect(rows).to_contain_text(["Lunch is at noon"])

    page.goto(f"{site.url}#/record?id={'ab' * 16}")
    expect(page.locator("main")).to_contain_text(re.compile("abababab is neither.*under Memories"))


def test_filters_list_every_agent_and_back_and_reload_keep_the_place_and_the_form(site, page):
    site.add("Tests need Docker", agent="aider")
    many = [{"id": n, "memory": f"Service{n} is in region{n}."} for n in range(60)]
    site.machine.run("import", write(site.machine.home / "mem0.json", json.dumps(many)))
    page.goto(f"{site.url}#/timeline")
    expect(page.get_by_label("Agent").locator("option")).to_have_text(["Anyone", "aider", "claude"])
    go(page, "Memories")
    page.get_by_label("Agent").select_option("aider")
    expect(page.locator(".row")).to_have_count(1)
    page.get_by_label("Agent").select_option("")

    row = page.locator(".row").nth(40)
    row.scroll_into_view_if_needed()
    row.click()
    expect(button(page, "Edit")).to_be_visible()
    page.go_back()
    expect(row).to_be_in_viewport()
    page.keyboard.press("n")
    page.get_by_label("What should agents know?").fill("Half a thought")
    page.reload()
    expect(page.get_by_label("What should agents know?")).to_have_value("Half a thought")
    button(page, "Cancel").click()
    expect(row).to_be_in_viewport()
    page.reload()
    expect(row).to_be_in_viewport()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_no_verdict_covers_what_its_card_did_not_say(site, page):
    rule = site.add("Never push on a Friday", kind="rule")
    _, newer = (site.add(f"The API listens on port {port}") for port in (8080, 9090))
    site.machine.run("sync")
    [sheet] = site.read("briefings")["agents"][0]["sheets"]
    briefing = site.machine.home / sheet["path"].removeprefix("~/")
    write(briefing, re.sub(".*Never push.*\n", "", read(briefing)))
    propose(site, "Use tabs")
    page.goto(site.url)
    deletion, pair = (page.locator("article", has_text=words) for words in ("It was deleted", "disagree"))
    expect(deletion).to_contain_text("Never push on a Friday")
    expect(pair.locator(".version", has_text="9090")).to_contain_text("OpenfactAll projects")

    button(page, "Reword").click()
    deletion.get_by_label("Select", exact=True).check()
    button(page, "Select all proposals").click()
    expect(page.locator("input.pick:checked")).to_have_count(0)
    deletion.get_by_label("Select", exact=True).check()
    button(page, "Approve selected").click()
    expect(page.get_by_role("dialog")).to_contain_text("Forget it on every device")
    button(page.get_by_role("dialog"), "Approve").click()
    expect(deletion).to_have_count(0)
    button(page, "Undo").click()
    expect(page.locator(".toast")).to_contain_text("Undone.")
    expect(deletion).to_have_count(1)
    button(pair, f"Keep only {newer['id'][:8]}").click()
    expect(pair).to_have_count(0)
    assert statuses(site, [rule, newer]) == ["accepted"] * 2


def test_a_rewording_outlasts_a_verdict_given_elsewhere(site, page):
    first, second = propose(site, "Use tabs", "Be brief")
    page.goto(site.url)
    button(page.locator("article", has_text="Use tabs"), "Reword").click()
    page.keyboard.type(" in Go")
    site.do("review.reject", item=first["id"])
    expect(page.get_by_text("settled elsewhere")).to_be_visible()
    page.keyboard.type(" and C")
    page.reload()
    expect(page.get_by_label("Your wording")).to_have_value("Use tabs in Go and C")
    assert statuses(site, [second]) == ["proposed"]
    button(page, "Discard").click()
    page.reload()
    expect(page.locator("article")).to_have_count(1)
    expect(page.get_by_label("Your wording")).to_have_count(0)


def test_conflicts_past_those_listed_are_counted(machines, serve, page):
    laptop, desktop = machines.paired("laptop", "desktop")
    here, there = laptop.track() / "n.md", desktop.track() / "n.md"
    text = "".join(f"# Part {n}\nIt ships on DAY, number {n}\n" for n in range(53))
    write(here, text)
    wait_until(lambda: read(there), "the file to arrive")
    desktop.down()
    write(here, text.replace("DAY", "Monday")), write(there, text.replace("DAY", "Friday"))
    laptop.run("sync", code=None)
    desktop.up()
    wait_until(lambda: len(laptop.json("review")) == 50, "the conflicts")
    assert "Of the conflicts in notes/n.md, 3 more will be listed" in laptop.run("review").stdout
    page.goto(serve(laptop).url)
    expect(page.locator("main .notice")).to_contain_text("3 more")
    button(page.locator("article").first, "Keep both").click()
    expect(page.locator("main .notice")).to_contain_text("2 more")
    assert "2 more items" in laptop.run("approve", "--type", "conflict", "--yes").stderr
    expect(page.locator("article")).to_have_count(2)
    expect(page.locator("main .notice")).to_have_count(0)
