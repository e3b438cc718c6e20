from itertools import count

import pytest

from syncd.actor import Actor
from syncd.disk.roots import Root
from syncd.errors import SyncdError
from syncd.mirrors import plan, store
from syncd_protocol import limits
from tests.rig.mirrors import FOLDER, devices, level, shared

SECRET = "ghp_" + "aB3" * 12
NOTES = {f"sub/{n}.md": f"note {n}\n".encode() for n in range(20)}
LONG = "".join(f"line {n}\n" for n in range(250))


def dump(device):
    tables = [name for (name,) in device.db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    return repr([device.db.execute(f"SELECT * FROM '{table}'").fetchall() for table in tables])


def test_a_deletion_reaches_a_device_that_was_away_and_its_folder_goes_too():
    a, b = shared({"sub/n.md": "one\n", "other.md": "two\n"})
    a.delete("sub")
    b.restart()
    level(a, b)
    assert list(a.files) == list(b.files) == ["other.md"]
    assert b.disk.stat(f"{FOLDER}/sub") is None


def test_an_edit_survives_a_deletion_and_a_deleted_file_can_be_made_again():
    a, b = shared({"n.md": "one\n"})
    a.delete("n.md")
    b.save("n.md", "one\ntwo\n")
    level(a, b)
    assert a.text("n.md") == "one\ntwo\n"
    a.delete("n.md")
    level(a, b)
    b.save("n.md", "one\n")
    level(a, b)
    assert a.text("n.md") == "one\n"


@pytest.mark.parametrize("gone", [[""], ["sub"], list(NOTES)[:10]])
@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_mass_deletion_waits_for_a_person(gone, verb):
    a, b = shared(NOTES)
    before = a.events
    a.delete(*gone)
    left = a.files
    a.restart()
    level(a, b)
    assert (a.events, a.mirrors.held(), a.review[0].type, b.files) == (before, 1, "deletion", NOTES)
    a.decide(verb)
    level(a, b)
    assert a.files == b.files == (left if verb == "approve" else NOTES)
    assert not a.review
    assert (a.events == before) is (verb == "reject")


def test_a_vanished_folder_is_not_made_again_and_resumes_when_it_returns():
    a, b = shared(NOTES)
    a.disk.user_rename(FOLDER, "/elsewhere")
    b.save("new.md", "new\n")
    level(a, b)
    assert a.disk.stat(FOLDER) is None
    a.disk.user_rename("/elsewhere", FOLDER)
    level(a, b)
    assert (a.review, a.files) == ([], NOTES | {"new.md": b"new\n"})


@pytest.mark.parametrize("path", ["new.md", "sub/new.md"])
def test_a_folder_that_vanishes_while_a_file_arrives_is_not_made_again(path):
    few = dict(list(NOTES.items())[:5])
    for moment in count(1):
        a, b = shared(few)
        calls = count(1)

        def vanish(call, path, disk=a.disk, calls=calls, moment=moment):
            if next(calls) == moment:
                disk.user_rename(FOLDER, "/elsewhere")

        b.save(path, "new\n")
        a.disk.before = vanish
        level(a, b)
        a.disk.before = lambda call, path: None
        if next(calls) <= moment:
            break
        level(a, b)
        assert (a.disk.stat(FOLDER), b.files) == (None, few | {path: b"new\n"}), moment
    assert moment > 10


def test_deleting_slowly_is_held_too():
    a, b = shared(NOTES)
    for path in NOTES:
        a.delete(path)
    level(a, b)
    assert (len(b.files), len(a.review)) == (11, 1)


def test_renaming_a_folder_is_no_mass_deletion():
    a, b = shared(NOTES)
    a.disk.user_rename(f"{FOLDER}/sub", f"{FOLDER}/moved")
    level(a, b)
    assert not a.review
    assert b.files == {path.replace("sub", "moved"): data for path, data in NOTES.items()}


def test_deleting_files_that_have_older_twins_is_still_held():
    a, _ = shared(dict.fromkeys(NOTES, "same\n"))
    a.delete(*list(NOTES)[:12])
    assert len(a.review) == 1


@pytest.mark.parametrize("cut", [LONG[:300] + "new\n", ""])
@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_cutting_most_of_a_long_file_waits_for_a_person(cut, verb):
    a, b = shared({"n.md": LONG})
    a.save("n.md", cut)
    level(a, b)
    assert (a.text("n.md"), b.text("n.md")) == (cut, LONG)
    assert "250 lines" in a.review[0].summary
    a.decide(verb)
    level(a, b)
    assert a.text("n.md") == b.text("n.md") == (cut if verb == "approve" else LONG)
    assert [kept.data.decode() for kept in store.originals(a.db)] == (
        [cut] if cut and verb == "reject" else []
    )


def test_a_secret_is_held_unsigned_and_shown_nowhere():
    a, b = shared({"n.md": "one\n"})
    a.save("n.md", f"one\ntoken {SECRET}\n")
    a.save("other.md", "fine\n")
    level(a, b)
    assert b.files == {"n.md": b"one\n", "other.md": b"fine\n"}
    assert (a.review[0].type, a.mirrors.held()) == ("secret", 1)
    assert "line 2" in a.review[0].summary
    assert SECRET not in dump(a)
    a.save("n.md", "one\ntoken in the vault\n")
    level(a, b)
    assert (b.text("n.md"), a.review) == ("one\ntoken in the vault\n", [])


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8"])
@pytest.mark.parametrize("stray", ["", "\0"])
def test_no_way_of_saving_hides_a_secret(encoding, stray):
    a, _ = devices()
    a.save("n.md", f"café{stray}\r\n{SECRET}".encode(encoding))
    assert (a.record("n.md"), a.review[0].type) == (None, "secret")


def test_an_approved_secret_is_not_asked_about_again():
    a, b = devices()
    a.save("n.md", f"{SECRET}\n")
    a.decide("approve")
    a.save("n.md", f"{SECRET}\nmore\n")
    level(a, b)
    assert (b.text("n.md"), a.review) == (f"{SECRET}\nmore\n", [])


def test_an_approval_covers_only_what_was_held():
    a, _ = devices()
    a.save("n.md", f"{SECRET}\n")
    a.disk.user_write(f"{FOLDER}/n.md", f"{SECRET}\nDB_PASSWORD=" + "hunter2hunter2\n")
    a.decide("approve")
    assert (a.record("n.md"), len(a.review)) == (None, 1)


def test_a_rejected_secret_stays_in_its_file_and_off_the_log():
    a, _ = devices()
    a.save("key.env", f"TOKEN={SECRET}\n")
    a.decide("reject")
    a.rescan()
    assert (a.text("key.env"), a.record("key.env"), a.review) == (f"TOKEN={SECRET}\n", None, [])
    assert "secret" in a.warnings[0]
    a.delete("key.env")
    assert not a.warnings


def test_a_save_that_restores_erased_text_is_held_and_no_copy_is_kept():
    a, b = shared({"n.md": "the door code is tulip-nine\n"})
    a.save("n.md", "the door code is gone\n")
    level(a, b)
    b.mirrors.erased(b.record("n.md"), ["tulip-nine"])
    assert "tulip" not in repr(store.replaced(b.db, 1, "n.md") + store.erased(b.db, "notes", "n.md"))
    b.save("n.md", "code: tulip-nine, I think\n")
    level(a, b)
    assert "erased" in b.review[0].summary
    assert a.text("n.md") == "the door code is gone\n"


def test_each_version_of_a_script_waits_and_keeps_its_run_bit():
    a, b = devices()
    a.save("run", "#!/bin/sh\necho one\n", mode=0o755)
    level(a, b)
    assert (b.files, b.review[0].type, b.mirrors.held()) == ({}, "script", 0)
    assert "echo one" in b.review[0].detail["text"]
    b.decide("approve")
    assert b.disk.stat(f"{FOLDER}/run").mode == 0o755
    a.save("run", "#!/bin/sh\necho two\n")
    level(a, b)
    b.decide("reject")
    b.rescan()
    assert (b.text("run"), b.review, b.events) == ("#!/bin/sh\necho one\n", [], a.events)


def test_a_script_is_approved_once_for_all_the_folders_of_a_root():
    a, b = devices()
    b.track(Root("notes", FOLDER), Root("notes", "/second"))
    b.save("mine.sh", "echo mine\n")
    a.save("theirs.sh", "echo theirs\n")
    level(a, b)
    b.mirrors.approve(b.review[0], Actor())
    b.settle()
    assert list(b.files) == list(b.disk.files("/second")) == ["mine.sh", "theirs.sh"]
    assert not b.review


def test_a_removed_device_leaves_its_files_as_they_are():
    a, b = shared({"n.md": "one\n"})
    a.save("n.md", "two\n")
    a.ledger.remove(a.ledger.personal, [b.ledger.device])
    b.pull(a)
    before = b.events
    b.save("mine.md", "mine\n")
    assert (b.files, b.events) == ({"mine.md": b"mine\n", "n.md": b"one\n"}, before)


def test_a_file_that_the_log_refuses_stops_alone():
    a, b = devices()
    write = a.records.write

    def refuse_one(space, name, *args, **options):
        written = write(space, name, *args, **options)
        if name[2] == "b.md":
            raise SyncdError("That may not be written.")
        return written

    a.records.write = refuse_one
    for path in ("a.md", "b.md", "c.md"):
        a.disk.user_write(f"{FOLDER}/{path}", "text\n")
    level(a, b)
    assert list(b.files) == ["a.md", "c.md"]
    assert a.warnings == [f"{FOLDER}/b.md is not syncing: That may not be written."]


def test_a_root_can_trust_scripts():
    a, b = devices()
    b.track(hold_scripts=False)
    a.save("tool.py", "print(1)\n")
    level(a, b)
    assert b.text("tool.py") == "print(1)\n"


@pytest.mark.parametrize("data", [b"x" * (limits.FILE_BYTES + 1), b"\n" * (limits.FILE_LINES + 1)], ids=len)
def test_a_file_past_a_limit_is_named_and_the_rest_syncs(data):
    a, b = shared({"big.md": data, "n.md": "one\n"})
    assert list(b.files) == ["n.md"]
    assert "big.md" in a.warnings[0] and "at most" in a.warnings[0]


@pytest.mark.parametrize("path", ["sub", "sub/3.md", ""])
def test_unreadable_never_means_deleted(path):
    a, b = shared(NOTES)
    a.disk.user_write(f"{FOLDER}/sub/3.md", "changed\n")
    a.disk.unreadable.add(f"{FOLDER}/{path}".rstrip("/"))
    a.rescan()
    level(a, b)
    assert (b.files, a.review) == (NOTES, [])
    assert "Permission denied" in a.warnings[0]
    a.disk.unreadable.clear()
    a.rescan()
    level(a, b)
    assert (b.text("sub/3.md"), a.warnings) == ("changed\n", [])


@pytest.mark.parametrize("fault", ["full", "read_only"])
def test_a_disk_that_refuses_writes_gives_one_notice_and_is_tried_again(fault):
    a, b = shared({"n.md": "one\n"})
    setattr(b.disk, fault, {FOLDER})
    for path, data in (NOTES | {"n.md": "one\ntwo\n"}).items():
        a.save(path, data)
    b.save("mine.md", "mine\n")
    level(a, b)
    assert (b.text("n.md"), a.text("mine.md")) == ("one\n", "mine\n")
    assert len(b.warnings) == 1 and "20 more" in b.warnings[0]
    setattr(b.disk, fault, set())
    b.now_ms = b.mirrors.due_ms()
    b.settle()
    assert (b.files, b.warnings, b.mirrors.due_ms()) == (a.files, [], None)


def test_a_read_only_file_is_not_replaced_until_it_is_writable():
    a, b = shared({"n.md": "one\n"})
    b.save("n.md", "one\n", mode=0o444)
    a.save("n.md", "two\n")
    level(a, b)
    assert b.text("n.md") == "one\n" and "read-only" in b.warnings[0]
    b.save("n.md", "one\n", mode=0o644)
    assert b.text("n.md") == "two\n"


def test_a_script_for_several_folders_is_listed_once_while_any_of_them_is_mirrored():
    a, b = devices()
    b.track(Root("notes", FOLDER), Root("notes", "/second"))
    a.save("theirs.sh", "echo theirs\n")
    level(a, b)
    assert len(b.review) == 1
    b.track(Root("notes", "/second"))
    b.rescan()
    b.decide("approve")
    assert list(b.disk.files("/second")) == ["theirs.sh"]


def test_frequent_rescans_do_not_put_off_a_deletion():
    a, _ = shared({"n.md": "one\n", "other.md": "two\n"})
    a.disk.user_remove(f"{FOLDER}/n.md")
    for _ in range(5):
        a.mirrors.rescan()
        a.step_until_idle()
        a.now_ms += 100
    assert a.record("n.md").content.deleted


def test_among_many_new_files_only_the_one_with_a_secret_is_held():
    a, b = devices()
    paths = [f"{number:02}.md" for number in range(40)]
    for path in paths:
        a.disk.user_write(f"{FOLDER}/{path}", f"note {path}\n")
    a.disk.user_write(f"{FOLDER}/20.md", SECRET + "\n")
    level(a, b)
    assert list(b.files) == [path for path in paths if path != "20.md"]
    assert all(b.files[path] == a.files[path] for path in b.files)
    assert a.mirrors.held() == 1


@pytest.mark.parametrize("left", [b"", b"\0" * 8])
def test_an_emptied_file_waits_once_and_keeps_its_item_through_a_rescan(left):
    a, _ = shared({"n.md": LONG})
    a.disk.user_write(f"{FOLDER}/n.md", left)
    a.step_until_idle()
    a.now_ms += plan.GRACE_MS
    a.mirrors.rescan()
    a.step_until_idle()
    [item] = a.review
    a.mirrors.rescan()
    a.step_until_idle()
    assert a.review == [item] and not a.mirrors.is_unsure()
