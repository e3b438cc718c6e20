"""syncd's own state falls behind the files, as after a restore or a restart. No line goes unseen."""

import pytest

from syncd.disk.roots import Root
from syncd.times import HOUR
from tests.rig.mirrors import FOLDER, Mirrored, devices, level, shared

PLAN = "- pack the tent\n- buy the tickets\n- water the plants\n"
RECIPE = "flour\nsugar\nbutter\n"


def backup(device):
    return device.db._connection.serialize()


def restored(device, name, image):
    """The same device and disk, with the state of an earlier time."""
    again = Mirrored(name, device.disk, image)
    again.now_ms = device.now_ms
    again.track()
    return again


@pytest.mark.parametrize("edit", ["", "and more\n"])
@pytest.mark.parametrize(("path", "form"), [("n.json", "{}\n"), ("n.md", "---\nname: {}\n---\n")])
def test_a_restored_state_lists_the_side_that_its_own_write_had_hidden(path, form, edit):
    made = devices()
    for number, device in enumerate(made):
        device.save(path, form.format(f"side {number}"))
    images = list(map(backup, made))
    level(*made)
    hidden = int("side 0" in made[0].text(path))
    device, other = restored(made[hidden], f"device {hidden}", images[hidden]), made[1 - hidden]
    device.save(path, device.text(path) + edit)
    level(device, other)
    [item] = [item for item in device.review if item.type == "overwritten"]
    assert [f"side {hidden}" in line for line in item.detail["dropped"]] == [True]


def test_the_side_is_listed_once_although_the_file_is_judged_afresh():
    made = devices()
    for number, device in enumerate(made):
        device.save("n.json", f"side {number}\n")
    images = list(map(backup, made))
    level(*made)
    hidden = int("side 0" in made[0].text("n.json"))
    device = restored(made[hidden], f"device {hidden}", images[hidden])
    device.pull(made[1 - hidden])
    device.decide("approve")
    with device.db.transaction():
        device.records.projector.rebuild(device.ledger.personal, device.record("n.json").id)
    assert device.review == []


def test_the_same_change_made_on_two_devices_is_no_question():
    a, b = shared({"n.json": "[1]\n"})
    for device in (a, b):
        device.save("n.json", "[2]\n")
    level(a, b)
    assert a.review == b.review == []


@pytest.mark.parametrize("number", [0, 1])
def test_an_old_copy_lists_a_line_that_arrived_although_this_device_recorded_it_too(number):
    made = shared({"n.md": PLAN})
    a, b = made[1 - number], made[number]
    b.text("n.md")
    a.save("n.md", "Summer\n" + PLAN)
    level(a, b)
    image = backup(b)
    a.save("n.md", "Summer\n" + PLAN + "- bring a torch\n")
    level(a, b)
    b = restored(b, f"device {number}", image)
    level(a, b)
    b.now_ms += HOUR
    b.save("n.md", PLAN.replace("tent", "tarp"))
    [item] = b.review
    assert item.detail["dropped"] == ["Summer", "- bring a torch"]


def test_an_old_copy_lists_what_it_drops_from_this_devices_hidden_side():
    made = shared({"n.json": "one\ntwo\n"})
    for number, device in enumerate(made):
        device.save("n.json", f"one\ntwo\nfirst of {number}\nsecond of {number}\nside {number}\n")
        device.text("n.json")
    level(*made)
    # Reading the file to find out would count as a read on that device.
    [record] = made[0].records.under(made[0].ledger.personal, ("file",))
    hidden = int(b"side 0" in record.content.fields["blob"])
    made[hidden].save("n.json", f"one\ntwo\nfirst of {hidden}\nsecond of {hidden}\nnew\n", read=False)
    [item] = [item for item in made[hidden].review if item.type == "overwritten"]
    assert item.detail["dropped"] == [f"side {hidden}"]


@pytest.mark.parametrize("then", [None, RECIPE])
def test_a_file_that_is_renamed_before_it_shows_its_union_is_listed_under_both_names(then):
    a, b = devices(track=False)
    a.disk.user_write(f"{FOLDER}/old.md", PLAN + "from a\n")
    b.disk.user_write(f"{FOLDER}/old.md", PLAN + "from b\n")
    a.track()
    b.pull(a)
    b.mirrors.set_roots("test", [Root("notes", FOLDER)])
    while len(b.record("old.md").content.lines) < 5:
        b.mirrors.step()
    b.disk.user_rename(f"{FOLDER}/old.md", f"{FOLDER}/new.md")
    if then:
        b.disk.user_write(f"{FOLDER}/old.md", then)
    level(a, b)
    assert "from a" in b.text("old.md")
    assert "notes/old.md is back, although it was renamed to notes/new.md" in [i.summary for i in b.review]


def test_a_rename_is_recognised_after_a_restart_just_as_its_old_name_was_put_off():
    a, b = shared({"deep/old.md": PLAN})
    b.disk.user_rename(f"{FOLDER}/deep", f"{FOLDER}/archive")
    b.disk.user_write(f"{FOLDER}/deep/old.md", RECIPE)
    b.mirrors.notice(b.disk.take_hints())
    b.mirrors.step()
    a.save("deep/old.md", PLAN + "from a\n")
    b.restart()
    b.pull(a)
    level(a, b)
    assert a.files == {"archive/old.md": (PLAN + "from a\n").encode(), "deep/old.md": RECIPE.encode()}


def test_a_file_that_is_renamed_before_syncd_knows_its_old_name_is_listed():
    a, b = devices()
    a.save("old.md", PLAN)
    b.pull(a)
    b.disk.user_write(f"{FOLDER}/new.md", PLAN)
    level(a, b)
    [item] = b.review
    assert item.summary == "notes/old.md may have been renamed to notes/new.md, which has the same text"
    b.delete("old.md")
    level(a, b)
    assert (list(a.files), b.review) == (["new.md"], [])


def renamed_after_a_restore(author, data, added=b""):
    """Device 1 has only its state back from before old.md was made, and is still apart from the other."""
    a, b = made = devices()
    image = backup(b)
    made[author].save("old.md", data)
    level(a, b)
    b.disk.user_rename(f"{FOLDER}/old.md", f"{FOLDER}/new.md")
    b.disk.user_write(f"{FOLDER}/new.md", data + added)
    a.now_ms = b.now_ms = b.now_ms + HOUR
    return a, restored(b, "device 1", image)


@pytest.mark.parametrize("author", [0, 1])
@pytest.mark.parametrize(
    ("data", "added"), [(PLAN.encode(), b""), (PLAN.encode(), b"- bring a torch\n"), (b"\0\1\2", b"")]
)
def test_a_file_that_is_renamed_after_a_restore_has_forgotten_it_is_listed(author, data, added):
    a, b = renamed_after_a_restore(author, data, added)
    level(a, b)
    [item] = b.review
    assert item.summary == "notes/old.md may have been renamed to notes/new.md, which is like it"
    b.delete("old.md")
    level(a, b)
    assert (list(a.files), a.review, b.review) == (["new.md"], [], [])


def test_it_is_listed_although_much_happens_before_the_devices_meet():
    a, b = renamed_after_a_restore(0, PLAN.encode())
    a.now_ms = b.now_ms = b.now_ms + HOUR
    a.save("old.md", PLAN + RECIPE * 3)
    b.save("new.md", "other lines\n" * 9 + PLAN)
    b.restart()
    level(a, b)
    assert [item.detail["records"] for item in b.review] == [["notes/old.md", "notes/new.md"]]


@pytest.mark.parametrize("path", ["old.md", "new.md"])
def test_it_stays_listed_when_either_name_changes(path):
    a, b = renamed_after_a_restore(0, PLAN.encode())
    level(a, b)
    a.disk.user_rename(f"{FOLDER}/{path}", f"{FOLDER}/third.md")
    level(a, b)
    [item] = b.review
    assert sorted(item.detail["records"]) == [f"notes/{name}" for name in sorted(b.files)]


def test_a_later_copy_of_a_file_that_was_found_at_a_start_is_not_listed():
    a, b = devices()
    b.restart()
    b.save("plan.md", PLAN)
    level(a, b)
    a.now_ms += HOUR
    a.save("copy.md", PLAN)
    level(a, b)
    assert (len(b.files), b.review) == (2, [])


@pytest.mark.parametrize("form", ["---\ntype: note\nkind: plain\n---\n{}\n", PLAN + "{}\n"])
def test_notes_that_only_share_a_form_are_not_listed(form):
    a, b = shared({"first.md": form.format("first")} if PLAN in form else {})
    a.save("second.md", form.format("second"))
    b.now_ms += HOUR
    b.restart()
    b.save("third.md", form.format("third"))
    level(a, b)
    assert "second.md" in b.files and b.review == []


def test_a_text_that_many_files_share_is_no_sign_of_a_rename():
    a, b = shared({"one/licence.md": PLAN})
    a.save("two/licence.md", PLAN)
    b.pull(a)
    b.disk.user_write(f"{FOLDER}/three/licence.md", PLAN)
    level(a, b)
    assert (len(b.files), b.review) == (3, [])


def test_an_old_copy_that_is_renamed_at_once_lists_the_text_that_had_replaced_it():
    a, b = shared({"old.md": PLAN})
    b.text("old.md")
    a.save("old.md", RECIPE)
    level(a, b)
    b.text("old.md")
    b.disk.user_write(f"{FOLDER}/old.md", PLAN)
    b.disk.user_rename(f"{FOLDER}/old.md", f"{FOLDER}/new.md")
    level(a, b)
    assert [item.detail["dropped"] for item in b.review] == [RECIPE.split()]
