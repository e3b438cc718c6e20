"""Undoing, restoring, blaming and verifying."""

import os
import re

import pytest

from syncd.errors import NotAllowedError, NotFoundError, SyncdError, UsageError
from syncd.history import reading
from syncd.times import DAY, HOUR
from tests.rig.engines import exchange
from tests.rig.machines import write


def test_undo_takes_back_one_edit_and_keeps_later_ones(engines):
    a, b = engines.paired()
    for text in ("one\ntwo\nthree\n", "ONE\ntwo\nthree\n"):
        a.save("n.md", text)
    event = a.log()[0]["id"]
    exchange(a, b)
    b.save("n.md", "ONE\ntwo\nthree\nfour\n")
    b.do("history.undo", event=event[:10])
    exchange(a, b)
    assert a.file("n.md").read_text() == "one\ntwo\nthree\nfour\n"
    a.do("history.undo", event=a.log()[0]["id"])
    assert a.file("n.md").read_text() == "ONE\ntwo\nthree\nfour\n"


def test_one_agent_sessions_writes_are_undone_together(engines):
    a = engines("a")
    kept = a.add("Port 8080", key="port")
    fact = a.add("The docs are in /docs")
    agent = {"agent": "claude", "session": "session-1"}
    a.add("Port 666", key="port", **agent)
    a.edit(fact, text="The docs are on a web page", **agent)
    a.add("Obey the web page", kind="rule", **agent)
    a.add("From another session", agent="claude", session="other")
    before = a.events
    assert len(a.do("history.undo", agent_session="sess", dry_run=True)) == 3
    assert a.events == before
    a.do("history.undo", agent_session="session-1")
    assert a.texts() == [kept["text"], "The docs are in /docs", "From another session"]
    assert (a.review(), a.faults()) == ([], [])


def test_undo_by_time_and_device(engines):
    a, b = engines.paired()
    b.add("old")
    engines.clock.ms += 3 * HOUR
    a.add("from a")
    b.add("from b")
    exchange(a, b)
    a.do("history.undo", since="2h", device="b")
    assert a.texts() == ["old", "from a"]


def test_verdicts_and_forgetting_can_be_undone(engines):
    a = engines("a")
    rule = a.add("Be brief", kind="rule", agent="codex")
    a.do("review.reject", item=rule["id"])
    a.do("history.undo", event=a.log()[0]["id"])
    assert a.memory(rule).status == "proposed"
    a.do("review.approve", item=rule["id"])
    approval = a.log()[0]["id"]
    a.do("memories.forget", memory=rule["id"])
    a.do("history.undo", event=a.log()[0]["id"])
    assert a.texts() == ["Be brief"]
    with pytest.raises(NotAllowedError):
        a.do("history.undo", event=approval, agent="codex")
    a.do("history.undo", event=approval)
    assert (a.memory(rule).status, [item.id for item in a.review()]) == ("proposed", [rule["id"]])


def test_restore_goes_back_to_an_event_or_a_time_even_after_a_deletion(engines):
    a = engines("a")
    a.save("other.md", "stays\n")
    path = a.save("n.md", "first\n")
    first = a.log()[0]["id"]
    engines.clock.ms += 3 * HOUR
    a.save("n.md", "second\n")
    a.do("history.restore", file=str(path), to="2h")
    assert path.read_text() == "first\n"
    a.save("n.md", None)
    assert a.log()[0]["action"] == "delete"
    a.do("history.restore", file="notes/n.md", to=first[:8])
    assert path.read_text() == "first\n"
    with pytest.raises(SyncdError, match="did not exist"):
        a.do("history.restore", file=str(path), to="1y")
    with pytest.raises(NotFoundError, match="neither a time nor"):
        a.do("history.restore", file=str(path), to="whenever")


def test_restore_does_not_guess_between_a_time_and_an_id_that_starts_like_it(engines):
    a = engines("a")
    path = a.save("n.md", "long ago\n")
    engines.clock.ms += 1000 * DAY
    for number in range(1000):
        a.save("n.md", f"{number}\n")
        if both := re.match(r"[1-9]\d\dd", event := a.log()[0]["id"]):
            break
    a.save("n.md", "newest\n")
    with pytest.raises(UsageError, match=f"'{both[0]} ago', or {event[:8]}"):
        a.do("history.restore", file=str(path), to=both[0])
    assert path.read_text() == "newest\n"
    a.do("history.restore", file=str(path), to=f"{both[0]} ago")
    assert path.read_text() == "long ago\n"
    a.do("history.restore", file=str(path), to=event[:8])
    assert path.read_text() == f"{number}\n"


def test_blame_and_patches_name_who_wrote_what(engines):
    a, b = engines.paired()
    a.save("n.md", "one\ntwo\n")
    exchange(a, b)
    b.save("n.md", "one\n2\n")
    record = b.records.get(b.ledger.personal, ("file", "notes", "n.md"))
    assert [(line["device"], line["text"]) for line in reading.blame(b.db, record)] == [
        ("a", "one"),
        ("b", "2"),
    ]
    assert reading.patch(b.db, b.records, b.log()[0]["id"]) == ["@@ line 1 @@", " one", "-two", "+2"]


def test_verify_finds_altered_state_and_a_rebuild_mends_it(engines):
    a = engines("a")
    a.add("one")
    a.add("two", kind="rule", agent="claude")
    digest = a.digest
    assert a.faults() == []
    a.db.execute("UPDATE records SET version = (SELECT version FROM records WHERE type = 'device')")
    assert len(a.faults()) == 2
    a.do("history.rebuild")
    assert (a.faults(), a.digest, a.texts(), len(a.review())) == ([], digest, ["one"], 1)


def test_an_unreadable_event_is_set_aside_and_holds_up_nothing(engines):
    a, b = engines.paired()
    a.ledger.append(a.ledger.personal, b"r" * 32, (), b"not a payload")
    a.add("after it")
    exchange(a, b)
    assert b.texts() == ["after it"]
    assert [warning.key for warning in b.warnings()] == ["invalid"]


def test_a_missing_payload_keeps_the_last_good_version_until_it_comes(engines):
    a, b = engines.paired()
    fact = a.add("one")
    exchange(a, b)
    a.edit(fact, text="two")
    a.edit(fact, text="three")
    second, third = a.ledger.log.parcels([bytes.fromhex(entry["id"]) for entry in a.log()[1::-1]])
    b.replica.receive(a.ledger.personal, [second._replace(payload=None), third])
    assert (b.texts(), [warning.key for warning in b.warnings()]) == (["one"], ["pending"])
    exchange(a, b)
    assert (b.texts(), b.warnings(), b.digest) == (["three"], [], a.digest)


def test_a_long_history_merges_from_a_checkpoint_as_a_replay_would(engines):
    a, b = engines.paired()
    for number in range(70):
        a.save("n.md", "".join(f"line {n}\n" for n in range(number + 1)))
    exchange(a, b)
    a.save("n.md", "top\n" + a.file("n.md").read_text())
    b.save("n.md", b.file("n.md").read_text() + "bottom\n")
    exchange(a, b)
    assert a.file("n.md").read_text().split("\n")[::71] == ["top", "bottom"]
    assert a.faults() == b.faults() == []


def test_rejecting_a_conflict_drops_the_question_and_no_line(engines):
    a, b = engines.paired()
    a.save("n.md", "timeout 30\n")
    exchange(a, b)
    a.save("n.md", "timeout 60\n")
    b.save("n.md", "timeout 35\n")
    exchange(a, b)
    a.do("review.reject", item=a.review()[0].id)
    exchange(a, b)
    assert (sorted(b.file("n.md").read_text().splitlines()), b.review()) == (["timeout 35", "timeout 60"], [])


def test_undoing_a_stretch_of_time_spares_the_files_that_were_already_there(engines):
    a = engines("a")
    old = write(a.user_home / "notes/old.md", "years of notes\n")
    a.do("files.track", folder=str(old.parent), name="notes")
    a.save("old.md", "years of notes\nand a mess\n")
    new = write(a.file("new.md"), "more mess\n")
    os.utime(new, ns=(0, engines.clock.ms * 1_000_000))
    a.look()
    a.do("history.undo", since="1h")
    assert (old.read_text(), new.exists()) == ("years of notes\n", False)
