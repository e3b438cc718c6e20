"""A line that stands twice, although nobody wrote it twice, is listed. One verdict takes the copy out."""

import pytest

from syncd.actor import Actor
from syncd.inbox import store as inbox
from syncd_protocol import merge
from tests.rig.engines import exchange, join, send

PACK, BUY, WATER, LOCK = "- pack the tent", "- buy the tickets", "- water the plants", "- lock the door"
CALL = "- call the neighbours"
MASKED = CALL.replace("neighbours", merge.MARK * 10)


def text(*lines):
    return "".join(f"{line}\n" for line in lines)


PLAN = text("# Before", PACK, BUY, "# Last", WATER, LOCK)


def files(device):
    return {path.name: path.read_text() for path in device.file("").iterdir()}


def sharing(engines, content=PLAN):
    a, b = engines.paired()
    b.file("")
    a.save("plan.md", content)
    exchange(a, b)
    return a, b


def rename(device, old, new, content=None):
    device.file(old).rename(device.file(new))
    if content:
        device.file(new).write_text(content)
    for _ in range(2):
        device.look()
        device.world.now_ms.ms += 1000


def doubled(device):
    return [item for item in device.review() if item.type == "doubled"]


def doubling(engines):
    a, b = sharing(engines)
    a.save("plan.md", text("# Before", CALL, PACK, BUY, "# Last", WATER, LOCK))
    b.save("plan.md", PLAN + text(CALL))
    exchange(a, b)
    return a, b


def test_rejecting_leaves_the_first_copy_on_every_device(engines):
    a, b = doubling(engines)
    [item] = b.review()
    assert (item.summary, item.detail["lines"]) == (
        "notes/plan.md, after a merge: 1 line is in it twice",
        [CALL],
    )
    assert [each.id for each in a.review()] == [item.id]
    assert inbox.count_local(a.db) == 0
    for device in (a, b):
        device.do("review.reject", item=item.id)
    exchange(a, b)
    assert files(a) == files(b) == {"plan.md": text("# Before", CALL, PACK, BUY, "# Last", WATER, LOCK)}
    assert a.review() == b.review() == []


def test_approving_keeps_both_and_nobody_is_asked_again(engines):
    a, b = doubling(engines)
    both = files(a)["plan.md"]
    a.do("review.approve", item=a.review()[0].id)
    exchange(a, b)
    assert a.review() == b.review() == []
    a.save("plan.md", text("A list for the trip") + both)
    b.save("plan.md", both + text("- take out the bins"))
    exchange(a, b)
    b.do("history.rebuild")
    assert (a.review(), b.review(), files(b)["plan.md"].count(CALL)) == ([], [], 2)


def test_the_item_outlasts_other_edits_a_rebuild_and_a_rename_until_a_copy_is_deleted(engines):
    a, b = doubling(engines)
    a.save("plan.md", files(a)["plan.md"] + text("- take out the bins"))
    rename(a, "plan.md", "trip.md")
    exchange(a, b)
    b.do("history.rebuild")
    for device in (a, b):
        assert [(item.detail["records"], item.detail["lines"]) for item in device.review()] == [
            (["notes/trip.md"], [CALL])
        ]
    b.save("trip.md", files(b)["trip.md"].replace(text(CALL), "", 1))
    exchange(a, b)
    assert a.review() == b.review() == []


def test_the_item_does_not_keep_erased_text(engines):
    a, b = doubling(engines)
    a.do("erasing.erase", target="notes/plan.md", match="neighbours")
    exchange(a, b)
    for device in (a, b):
        [item] = device.review()
        assert item.detail["lines"] == [MASKED]
        assert "neighbours" not in repr(item)


@pytest.mark.parametrize(("verdict", "left"), [("approve", [CALL, MASKED]), ("reject", [MASKED])])
def test_a_line_that_stands_beside_its_erased_copy_is_listed(engines, verdict, left):
    a, b = sharing(engines)
    a.save("plan.md", PLAN + text(CALL))
    a.do("erasing.erase", target="notes/plan.md", match="neighbours")
    b.save("plan.md", PLAN + text(CALL))
    exchange(a, b)
    a.save("plan.md", text("Summer") + files(a)["plan.md"])
    exchange(a, b)
    [item] = b.review()
    assert item.summary == "notes/plan.md, after a merge: 1 line is in it twice, once with erased text"
    b.do(f"review.{verdict}", item=item.id)
    exchange(a, b)
    assert sorted(line for line in files(a)["plan.md"].splitlines() if "call" in line) == left
    assert a.review() == b.review() == []


@pytest.mark.parametrize("is_conflict", [False, True])
def test_another_line_that_fits_a_mask_is_not_listed(engines, is_conflict):
    a, b = sharing(engines, text("- call the office"))
    other = "- call the plumber's!"
    a.save("plan.md", text(CALL) if is_conflict else text(CALL, other))
    b.save("plan.md", text(other if is_conflict else "- call the office"))
    exchange(a, b)
    a.do("erasing.erase", target="notes/plan.md", match="neighbours")
    assert sorted(files(a)["plan.md"].splitlines()) == [other, MASKED] and doubled(a) == []
    for item in a.review():
        a.do("review.approve", item=item.id)
    assert a.review() == []


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        pytest.param(PLAN, PLAN + text(PACK), text("A list for the trip") + PLAN, id="one save repeats it"),
        pytest.param(
            PLAN + text(PACK), text(PACK) + PLAN + text(PACK), PLAN + text(PACK, BUY, PACK), id="boilerplate"
        ),
        pytest.param(PLAN, PLAN + text("## Monday", CALL), PLAN + text("## Friday", CALL), id="entries"),
        pytest.param(PLAN, text("done") + PLAN, PLAN + text("done"), id="a short line"),
    ],
)
def test_lines_that_people_repeat_are_not_listed(engines, base, ours, theirs):
    a, b = sharing(engines, base)
    a.save("plan.md", ours)
    b.save("plan.md", theirs)
    exchange(a, b)
    lines = files(a)["plan.md"].splitlines()
    assert len(set(lines)) < len(lines)
    assert a.review() == b.review() == []


def test_a_copy_with_a_moved_section_that_is_united_with_the_file(engines):
    a, b = engines.paired()
    a.save("plan.md", text("# Before", PACK, BUY, CALL, "", "# Last things", WATER))
    exchange(a, b)
    (b.user_home / "notes").mkdir()
    b.file("plan.md").write_text(text("# Last things", WATER, LOCK, "", "# Before", PACK, BUY, CALL))
    b.do("files.track", folder=str(b.file("")), name="notes")
    exchange(a, b)
    [item] = a.review()
    assert item.detail["lines"] == ["# Last things", WATER]
    a.do("review.reject", item=item.id)
    exchange(a, b)
    lines = list(filter(None, files(b)["plan.md"].splitlines()))
    assert sorted(lines) == sorted(["# Before", PACK, BUY, CALL, "# Last things", WATER, LOCK])


def test_a_file_that_an_edit_brings_back_after_a_rename_that_was_not_recognised(engines):
    a, b = sharing(engines)
    rewritten = text("# Camping", PACK, *(f"- item number {n}" for n in range(6)))
    rename(a, "plan.md", "camping.md", rewritten)
    b.save("plan.md", PLAN + text(CALL))
    exchange(a, b)
    [item] = doubled(b)
    assert item.summary == "notes/plan.md, after a merge: 1 line is also in notes/camping.md"
    b.do("review.reject", item=item.id)
    exchange(a, b)
    assert files(a) == {"camping.md": rewritten, "plan.md": PLAN.replace(text(PACK), "") + text(CALL)}
    assert doubled(a) == doubled(b) == []


def test_a_line_that_has_left_its_other_place_is_not_taken_out(engines):
    a, b = sharing(engines)
    rename(a, "plan.md", "camping.md", text(PACK, *(f"- item number {n}" for n in range(6))))
    b.save("plan.md", PLAN + text(CALL))
    exchange(a, b)
    [item] = doubled(b)
    b.save("camping.md", files(b)["camping.md"].replace(text(PACK), ""))
    assert doubled(b) == []
    b.doubled.reject(item, Actor())
    b.settle()
    assert files(b)["plan.md"] == PLAN + text(CALL)


def test_a_new_file_under_a_renamed_files_old_name_may_share_its_lines(engines):
    a, b = sharing(engines)
    rename(a, "plan.md", "last-year.md")
    a.save("plan.md", text(PACK, "- a new list"))
    b.save("plan.md", PLAN + text(CALL))
    exchange(a, b)
    assert files(b) == {"last-year.md": PLAN + text(CALL), "plan.md": text(PACK, "- a new list")}
    assert a.review() == b.review() == []


def test_rival_renames_are_asked_about_once(engines):
    a, b = sharing(engines)
    rename(a, "plan.md", "trip.md")
    rename(b, "plan.md", "camping.md")
    exchange(a, b)
    [item] = a.review()
    a.do("review.approve", item=item.id)
    exchange(a, b)
    b.do("history.rebuild")
    assert (item.handler, a.review(), b.review()) == ("renames", [], [])


def test_a_file_renamed_just_as_its_device_joins(engines):
    a, b = engines("a"), engines("b")
    a.file("")
    b.save("plan.md", PLAN)
    b.file("plan.md").rename(b.file("trip.md"))
    join(a, b)
    [item] = a.review()
    assert item.summary == "notes/plan.md, after a merge: 4 lines are also in notes/trip.md"


def test_a_line_that_is_masked_under_one_name_only_is_listed_with_the_others(engines):
    a, b = engines("a"), engines("b")
    a.file("")
    b.save("plan.md", text(PACK, CALL))
    b.file("plan.md").rename(b.file("trip.md"))
    join(a, b)
    a.do("erasing.erase", target="notes/plan.md", match="neighbours")
    [item] = a.review()
    assert item.detail["lines"] == [PACK, CALL.replace("neighbours", merge.MARK * 10)]


def test_an_undo_that_brings_the_second_copy_back_is_listed(engines):
    a, b = doubling(engines)
    a.do("review.reject", item=a.review()[0].id)
    a.do("history.undo", event=a.db.value("SELECT id FROM changes WHERE action = 'settle'").hex())
    exchange(a, b)
    assert [item.detail["lines"] for item in b.review()] == [[CALL]]


def test_a_line_that_stands_twice_is_listed_although_one_copy_is_masked(engines):
    a, b = sharing(engines, text(PACK, CALL))
    b.do("erasing.erase", target="notes/plan.md", match="neighbours")
    exchange(a, b)
    rename(a, "plan.md", "trip.md", text(CALL, *(f"- item number {n}" for n in range(6))))
    a.settle()
    b.save("plan.md", files(b)["plan.md"] + text(BUY))
    exchange(a, b)
    [item] = doubled(b)
    assert item.detail["lines"] == [MASKED]
    b.do("review.approve", item=item.id)
    exchange(a, b)
    assert doubled(a) == doubled(b) == []


def test_a_deleted_copy_that_an_edit_brings_back(engines):
    a, b = sharing(engines)
    a.save("trip.md", PLAN)
    exchange(a, b)
    engines.clock.ms += 3_600_000
    a.save("trip.md", None)
    a.save("plan.md", PLAN + text(CALL))
    b.save("trip.md", text("# Summer holidays") + PLAN)
    exchange(a, b)
    [item] = doubled(b)
    assert item.summary == "notes/trip.md, after a merge: 4 lines are also in notes/plan.md"


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_device_that_is_removed_halfway_through_a_rename(engines, is_finished):
    a, b = sharing(engines)
    b.file("plan.md").rename(b.file("trip.md"))
    for _ in range(1 + is_finished):
        b.look()
        engines.clock.ms += 1000
    send(b, a)
    a.devices.remove(b.ledger.device)
    summary = "notes/plan.md may have been renamed to notes/trip.md as its device was removed"
    assert [item.summary for item in a.review()] == [summary] * (not is_finished)
    a.save("plan.md", None) if not is_finished else a.settle()
    assert (files(a), a.review()) == ({"trip.md": PLAN}, [])


def test_a_file_that_is_renamed_there_and_back_while_another_device_edits_it(engines):
    a, b = sharing(engines)
    engines.clock.ms += 3_600_000
    a.file("plan.md").rename(a.file("trip.md"))
    a.look()
    exchange(a, b)
    b.file("trip.md").write_text(PLAN + text(CALL))
    b.look()
    rename(a, "trip.md", "plan.md")
    exchange(a, b)
    [item] = doubled(b)
    assert item.summary == "notes/trip.md, after a merge: 4 lines are also in notes/plan.md"


def test_a_copy_that_syncd_first_sees_after_its_file_was_renamed(engines):
    a, b = engines.paired()
    a.save("plan.md", PLAN)
    rename(a, "plan.md", "trip.md")
    exchange(a, b)
    (b.user_home / "notes").mkdir()
    b.file("plan.md").write_text(text(PACK, CALL))
    b.do("files.track", folder=str(b.file("")), name="notes")
    exchange(a, b)
    assert [item.detail["lines"] for item in doubled(a)] == [[PACK]]


def test_taking_the_copies_out_of_a_name_that_is_being_renamed_leaves_the_new_name_whole(engines):
    a, b = engines("a"), engines("b")
    a.file("")
    b.save("plan.md", PLAN)
    join(a, b)
    b.file("plan.md").rename(b.file("trip.md"))
    b.look()
    exchange(a, b)
    [item] = doubled(a)
    a.do("review.reject", item=item.id)
    engines.clock.ms += 1000
    b.settle()
    exchange(a, b)
    assert files(a) == files(b) == {"trip.md": PLAN}
