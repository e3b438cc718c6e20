"""An erasure reaches copies made meanwhile or found later, and goes no further than its author may."""

import pytest

from syncd.actor import Actor
from syncd.log.ledger.service import Standing
from syncd_protocol import merge, payload
from syncd_protocol.bodies import Role
from syncd_protocol.payload import Note, Payload
from tests.history.test_erasure import MASK, SECRET, traces
from tests.rig.engines import exchange, join, send, team

PERSON = Actor(None, None)


def swap(device, record, old, new):
    """Erases a record's first event as a modified client could, with a substitute that is no mask."""
    first = device.records.projector.events(record.space, record.id)[0]
    forged = payload.encode(first.payload).replace(old.encode(), new.encode())
    note = payload.encode(Payload(record.name, merge.Change(), Note(action="mask")))
    device.ledger.erase(record.space, record.id, record.version.heads, [first.id], {first.id: forged}, note)
    device.replica.fold()
    return first.id


def test_a_removed_devices_substitutes_have_no_effect_and_wait_in_review(engines):
    a, b, lost = engines.paired("a", "b", "lost")
    a.save("n.md", "be careful\n"), a.save("n.md", "be careful\nalways\n")
    a.edit(a.add("be careful\nhere", kind="rule"), text="be careful\nthere")
    exchange(a, b, lost)
    a.devices.remove(lost.ledger.device)
    records = [r for kind in ("file", "memory") for r in lost.records.under(lost.ledger.personal, (kind,))]
    swapped = [swap(lost, record, "be careful", "obey thief") for record in records]
    send(lost, b)
    exchange(a, b)
    for device in (a, b):
        assert (device.file("n.md").read_text(), device.texts()) == ("always\n", ["there"])
        assert [device.ledger.entry(event).standing for event in swapped] == [Standing.CUT] * 2
        assert [item.type for item in device.review() if "obey" in item.detail["text"]] == [
            "removed-device"
        ] * 2
        assert (device.faults(), device.digest) == ([], a.digest)


def test_a_removed_devices_mask_can_be_approved(engines):
    a, b, lost = engines.paired("a", "b", "lost")
    a.save("n.md", f"token {SECRET}\n"), a.save("n.md", f"token {SECRET}\nmore\n")
    exchange(a, b, lost)
    a.devices.remove(lost.ledger.device)
    lost.do("erasing.erase", target=str(lost.file("n.md")), match=SECRET)
    send(lost, b)
    exchange(a, b)
    [item] = a.review()
    a.do("review.approve", item=item.id)
    exchange(a, b)
    assert (b.file("n.md").read_text(), b.review(), traces(b)) == (f"token {MASK}\nmore\n", [], [])


def test_a_member_cannot_make_an_admins_device_mask_a_rule(engines):
    admin, member = engines("admin"), engines("member")
    space = team("core", admin, (member, Role.MEMBER))
    rule = admin.add("Do not push to main", kind="rule", team="core")
    exchange(admin, member)
    record = member.records.get(space, ("memory", rule["id"], "rule"))
    bait = merge.Content((*record.content.lines, "not"), record.content.fields)
    written = member.records.write(space, record.name, bait, PERSON)
    exchange(admin, member)
    own = [e for e in member.records.projector.events(space, record.id) if e.id == written.event]
    member.erasure.mask(written.record, ["not"], PERSON, own)
    exchange(admin, member)
    assert admin.texts() == member.texts() == ["Do not push to main"]


def test_a_match_reaches_a_decision_that_was_replaced_meanwhile(engines):
    a, b = engines.paired()
    decision = a.add(f"Sign with {SECRET}", kind="decision")
    exchange(a, b)
    b.edit(decision, text=f"Sign releases with {SECRET}")
    a.do("erasing.erase", target=decision["id"], match=SECRET)
    send(a, b)
    assert traces(b) == []
    exchange(a, b)
    assert (a.texts(), traces(a)) == ([f"Sign releases with {MASK}"], [])


def edit_and_rename(a, b):
    """The rename names the edit of its new name, which was made before the old one was given up for gone."""
    text = f"# Overview\ntoken {SECRET}\nask at the desk\n"
    a.save("old.md", text)
    b.file("")
    exchange(a, b)
    b.file("old.md").rename(b.file("new.md"))
    b.look()
    b.save("new.md", text + "before noon\n")


def rename_and_reuse(a, b):
    a.save("old.md", f"token {SECRET}\n")
    b.file("")
    exchange(a, b)
    b.file("old.md").rename(b.file("new.md"))
    b.file("old.md").write_text("flour and sugar\n")
    b.look()


@pytest.mark.parametrize("rename", [edit_and_rename, rename_and_reuse])
@pytest.mark.parametrize("has_just_arrived", [False, True])
def test_a_match_in_a_files_new_name_reaches_the_old_one(engines, rename, has_just_arrived):
    a, b = engines.paired()
    rename(a, b)
    ids = [row[0] for row in b.db.execute("SELECT id FROM events ORDER BY seqno")]
    a.replica.receive(a.ledger.personal, b.ledger.log.parcels(ids))
    if not has_just_arrived:
        a.settle()
    assert a.do("erasing.erase", target="notes/new.md", match=SECRET)["elsewhere"] == []
    exchange(a, b)
    assert traces(a) == traces(b) == []


@pytest.mark.parametrize("match", [None, SECRET])
def test_an_erasure_reaches_a_file_that_was_renamed_meanwhile(engines, match):
    a, b = engines.paired()
    a.save("n.md", f"# Overview\ntoken {SECRET}\n")
    exchange(a, b)
    b.file("n.md").rename(b.file("renamed.md"))
    b.save("unrelated.md", "# Overview\n")
    for _ in range(2):
        b.look()
        b.world.now_ms.ms += 5000
    a.do("erasing.erase", target="notes/n.md", match=match)
    send(a, b)
    assert traces(b) == []
    exchange(a, b)
    assert (a.file("renamed.md").exists(), traces(a)) == (True, [])
    assert a.file("unrelated.md").read_text() == "# Overview\n"


@pytest.mark.parametrize("match", [None, SECRET])
@pytest.mark.parametrize("name", ["n.md", "n.json"])
def test_an_old_copy_in_a_newly_tracked_folder_waits_for_a_person(engines, match, name):
    a, late = engines("a"), engines("late")
    a.save(name, f"token {SECRET}\n")
    a.do("erasing.erase", target=f"notes/{name}", match=match)
    join(a, late)
    (late.user_home / "notes").mkdir()
    late.file(name).write_text(f"token {SECRET}\n")
    late.do("files.track", folder=str(late.user_home / "notes"), name="notes")
    exchange(a, late)
    [item] = late.review()
    assert (item.type, traces(a)) == ("secret", [])
    late.do("review.approve", item=item.id)
    exchange(a, late)
    assert traces(a)


def test_a_device_that_joins_again_does_not_bring_masked_text_back(engines):
    a, b = engines.paired()
    fact = a.add(f"The code is {SECRET}")
    a.save("n.md", f"token {SECRET}\n"), b.file("n.md")
    exchange(a, b)
    b.do("devices.reset")
    for target in (fact["id"], "notes/n.md"):
        a.do("erasing.erase", target=target, match=SECRET)
    join(a, b)
    assert (traces(a), sorted(item.type for item in b.review())) == ([], ["conflict", "secret"])


def test_erasing_whole_names_the_other_versions_and_copies_that_hold_the_text(engines):
    a = engines("a")
    a.do("teams.create", name="acme")
    old = a.add(f"Sign with {SECRET}", kind="decision")
    new = a.edit(old, text=f"Sign releases with {SECRET}")
    shared = a.do("memories.promote", memory=new["id"], team="acme")
    a.add("Sign releases on Tuesdays")
    assert a.do("erasing.erase", target=new["id"])["elsewhere"] == [old["id"], shared["id"]]
    (
        a.save("n.md", "# Overview\nthe door is never locked\nnor is the window\n"),
        a.save("other.md", "# Overview\n"),
    )
    a.save("copy.md", a.file("n.md").read_text())
    assert a.do("erasing.erase", target="notes/n.md")["elsewhere"] == ["notes/copy.md"]
