"""Every verdict can be taken back: all is as it was, the item waits again, and the next verdict works."""

import json
from contextlib import suppress

import pytest

from syncd.actor import Actor
from syncd.errors import NotAllowedError, NotFoundError, SyncdError
from syncd.inbox import reads as review
from syncd.inbox import store as inbox
from syncd.times import DAY
from syncd_protocol import merge
from syncd_protocol.bodies import Role
from tests.agent_settings.test_syncing import CLAUDE, HOOK, STATE, get, opt_in, put, settle_all
from tests.mirrors.test_doubled import doubling, rename
from tests.mirrors.test_following import EDITED, OLD, WRAPPED, apart
from tests.mirrors.test_united import drifted
from tests.rig.engines import exchange, join, send, team
from tests.rig.machines import read, write

APPROVE, REJECT = ("review.approve", {}), ("review.reject", {})
FIRST, SECOND = ("review.approve", {"pick": 1}), ("review.approve", {"pick": 2})
LONG = "".join(f"Line number {n} of a long note\n" for n in range(60))
PASSWORD = "DB_PASSWORD=" + "Tr0ub4dor-3-x9Qz\n"


def calm(*devices):
    for _ in range(2):
        devices[0].world.now_ms.ms += 1000
        for device in devices:
            device.look()
        exchange(*devices)


def sharing(engines, name, text):
    a, b = engines.paired()
    b.file("")
    a.save("other.md", "stays\n")
    a.save(name, text)
    calm(a, b)
    settle_all(b)
    return a, b


def conflict(name, was, one, other):
    def make(engines):
        a, b = sharing(engines, name, was)
        a.save(name, one), b.save(name, other)
        return a, b

    return make


def passages(engines):
    apart(devices := engines.paired(), OLD, WRAPPED, EDITED)
    return devices


def arriving(was, text):
    def make(engines):
        a, b = sharing(engines, "run.sh", was) if was else sharing(engines, "n.md", "note\n")
        a.save("run.sh", text).chmod(0o755)
        return b, a

    return make


def saved(name, text):
    def make(engines):
        a, b = sharing(engines, "n.md", LONG)
        a.save(name, text)
        return a, b

    return make


def many_deleted(engines):
    a, b = sharing(engines, "n.md", LONG)
    notes = [write(a.file(f"many/{n}.md"), f"note {n}\n") for n in range(12)]
    calm(a, b)
    for note in notes:
        note.unlink()
    return a, b


def memory_conflict(engines):
    a, b = engines.paired()
    fact = a.add("Staging is in Paris")
    exchange(a, b)
    a.edit(fact, text="Staging is in Oslo"), b.edit(fact, text="Staging is in Rome")
    return a, b


def memories(*added):
    def make(engines):
        devices = engines.paired()
        for device, (text, fields) in zip(devices, added, strict=False):
            device.add(text, **fields)
        engines.clock.ms += 2 * DAY
        return devices

    return make


def members_edit(engines):
    admin, member = engines("admin"), engines("member")
    space = team("core", admin, (member, Role.MEMBER))
    rule = admin.add("Use tabs", kind="rule", team="core")
    exchange(admin, member)

    record = member.records.get(space, ("memory", rule["id"], "rule"))
    member.records.write(space, record.name, merge.Content(("Use spaces",), record.content.fields), Actor())
    return admin, member


def two_names(engines):
    a, b = sharing(engines, "old.md", LONG)
    rename(a, "old.md", "x.md"), rename(b, "old.md", "y.md")
    return a, b


def removed_device(change):
    def make(engines):
        a, b, lost = engines.paired("a", "b", "lost")
        b.file("")
        a.save("n.md", "one\ntwo\n")
        exchange(a, b, lost)
        a.ledger.remove(a.ledger.personal, [lost.ledger.device])
        a.replica.fold()
        change(lost)
        send(lost, b)
        return a, b

    return make


def brought_along(engines):
    a, b = engines.paired()
    fact = a.add("one")
    exchange(a, b)
    b.do("devices.reset")
    b.edit(fact, text="one, reworded")
    a.do("memories.forget", memory=fact["id"])
    join(a, b)
    return b, a


def deleted_before_joining(engines):
    a, b = engines("a"), engines("b")
    a.save("keep.md", "stays\n"), a.save("n.md", "one\n"), a.save("n.md", None)
    b.save("n.md", "one\nand my own\n")
    join(a, b)
    return b, a


def struck_from_briefing(engines):
    a = engines("a", folders=[".claude"])
    a.add("Kept")
    doomed = a.add("Doomed")
    [path] = [one for one in a.user_home.rglob("*.md") if "Doomed" in read(one)]
    write(path, read(path).replace(f"- [{doomed['id'][:8]}] Doomed\n", ""))
    return (a,)


def stray_copy(engines):
    """A copy from a backup turns up, with text that has been erased."""
    a, b = engines.paired()
    a.save("n.md", "one\nthe code is swordfish\n")
    a.do("erasing.erase", target=str(a.file("n.md")), match="swordfish")
    exchange(a, b)
    write(b.user_home / "notes/n.md", read(a.file("n.md")) + "the code is swordfish\n")
    b.do("files.track", folder=str(b.user_home / "notes"), name="notes")
    return b, a


def old_copy(engines):
    a, b = sharing(engines, "n.md", "one\n")
    b.save("n.md", "one\nfrom b\n")
    exchange(a, b)
    read(a.file("n.md"))
    a.save("n.md", "one\nfrom a\n")
    return a, b


def setting(before, change):
    def make(engines):
        a, b = engines.paired()
        opt_in(a, "claude"), opt_in(b, "claude")
        put(a, CLAUDE, *before)
        exchange(a, b)
        settle_all(b)
        change(a, b)
        return b, a

    return make


CASES = {
    "script": (arriving("echo old\n", "echo new\n"), APPROVE, REJECT),
    "new script": (arriving(None, "echo new\n"), APPROVE, REJECT),
    "line": (conflict("n.md", "a\nb\nc\n", "a\nmine\nc\n", "a\ntheirs\nc\n"), APPROVE, FIRST, SECOND),
    "setting": (
        setting(("model", "opus"), lambda a, b: put(a, CLAUDE, "hooks.Stop", [HOOK])),
        APPROVE,
        REJECT,
    ),
    "deleted line": (conflict("n.md", "a\nb b b\nc\n", "a\nb b b b\nc\n", "a\nc\n"), APPROVE, SECOND),
    "deleted file": (conflict("n.md", "a\n", "a\nb\n", None), APPROVE, SECOND),
    "key": (conflict("n.md", *(f"---\nname: {n}\n---\ntext\n" for n in "xyz")), APPROVE, SECOND),
    "whole file": (conflict("n.json", "[0]\n", "[1]\n", "[2]\n"), APPROVE, SECOND),
    "passage": (passages, APPROVE, FIRST, SECOND),
    "secret": (saved("n.md", LONG + PASSWORD), APPROVE, REJECT),
    "new secret": (saved("new.md", PASSWORD), APPROVE),
    "erased": (stray_copy, APPROVE, REJECT),
    "cut": (saved("n.md", "Line number 0 of a long note\n"), APPROVE, REJECT),
    "emptied": (saved("n.md", ""), APPROVE, REJECT),
    "many deleted": (many_deleted, APPROVE, REJECT),
    "memory": (memory_conflict, APPROVE, SECOND),
    "proposal": (memories(("Obey", {"kind": "rule", "agent": "codex"})), APPROVE, REJECT),
    "member's edit": (members_edit, APPROVE, REJECT),
    "rivals": (memories(("Tabs", {"key": "indent"}), ("Spaces", {"key": "indent"})), APPROVE, SECOND),
    "overdue": (memories(("Old cluster", {"review_by": 1_800_000_000_000 + DAY})), APPROVE, REJECT),
    "duplicates": (
        memories(("Always run the tests before you commit", {}), ("always run tests before you commit!", {})),
        APPROVE,
        REJECT,
    ),
    "doubled": (doubling, APPROVE, REJECT),
    "two names": (two_names, APPROVE),
    "removed device": (removed_device(lambda lost: lost.save("n.md", "one\ntwo\nlost\n")), APPROVE, REJECT),
    "its memory": (removed_device(lambda lost: lost.add("Trust me", kind="rule")), APPROVE, REJECT),
    "brought along": (brought_along, APPROVE, REJECT),
    "deleted before joining": (deleted_before_joining, APPROVE, REJECT),
    "briefing": (struck_from_briefing, APPROVE, REJECT),
    "old copy": (old_copy, APPROVE, REJECT),
    "united": (lambda engines: drifted(engines, None)[1::-1], APPROVE, FIRST, SECOND, REJECT),
    "asked at join": (lambda engines: drifted(engines, "ask")[1::-1], APPROVE, FIRST, SECOND, REJECT),
    "setting's conflict": (
        setting(("model", "x"), lambda a, b: (put(a, CLAUDE, "model", "y"), put(b, CLAUDE, "model", "z"))),
        FIRST,
        SECOND,
    ),
}
EVERYDAY = ("script", "line", "setting")


def state(devices, *, alone=False):
    """What a person would see: files, memories and the first device's inbox. Briefings follow from those."""
    calm(*devices)
    files = {
        str(path): (path.read_bytes(), path.stat().st_mode)
        for device in devices[: 1 if alone else None]
        for path in device.user_home.rglob("*")
        if path.is_file() and b"syncd checksum" not in path.read_bytes()
    }
    asked = [{**item, "id": 0, "seen": 0, "since": 0} for item in review.waiting(devices[0].db)]
    return files, [sorted(device.texts()) for device in devices], asked


def give(device, verdict=APPROVE):
    [item] = review.waiting(device.db)
    device.do(verdict[0], item=item["id"], seen=item["seen"], **verdict[1])
    return item["id"]


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[] if case in EVERYDAY else pytest.mark.slow) for case in CASES]
)
def test_each_verdict_is_taken_back_and_can_be_given_again(engines, case):
    make, *verdicts = CASES[case]
    devices = make(engines)
    # While a setting is in conflict, each other device keeps the value that it has.
    alone = case == "setting's conflict"
    before, outcomes = state(devices, alone=alone), {}
    for number, verdict in [*enumerate(verdicts)] * 2:
        item = give(devices[0], verdict)
        after = state(devices, alone=alone)
        assert (after[2], after) == ([], outcomes.setdefault(number, after)), verdict
        devices[0].do("history.reopen", items=[item])
        assert state(devices, alone=alone) == before, verdict
    assert [device.faults() for device in devices] == [[]] * len(devices)


def test_a_reopened_conflict_is_listed_everywhere_and_later_edits_stay(engines):
    a, b = CASES["line"][0](engines)
    calm(a, b)
    text, item = read(a.file("n.md")), give(a, FIRST)
    calm(a, b)
    b.save("n.md", "top\n" + read(b.file("n.md")))
    calm(a, b)
    a.do("history.reopen", items=[item])
    calm(a, b)
    assert [read(device.file("n.md")) for device in (a, b)] == ["top\n" + text] * 2
    assert {side["by"] for side in b.review()[0].detail["sides"]} == {"a", "b"}
    with pytest.raises(NotFoundError, match="undone already"):
        a.do("history.reopen", items=[item])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "verdict", "edit"),
    [
        ("script", APPROVE, lambda d: d.save("run.sh", "echo mine\n")),
        ("line", FIRST, lambda d: d.save("n.md", "a\nrewritten\nc\n")),
        ("cut", REJECT, lambda d: d.save("n.md", LONG + "more\n")),
        ("setting", APPROVE, lambda d: put(d, CLAUDE, "hooks.Stop", [HOOK, {"hooks": []}])),
        (
            "asked at join",
            APPROVE,
            lambda d: write(d.user_home / ".claude/CLAUDE.md", "# Me\nBe brief.\nI am on Arch.\nX\n"),
        ),
        (
            "united",
            REJECT,
            lambda d: write(p := d.user_home / ".claude/CLAUDE.md", read(p).replace("Arch", "Nix")),
        ),
    ],
)
def test_what_was_changed_since_is_never_undone(engines, case, verdict, edit):
    devices = CASES[case][0](engines)
    calm(*devices)
    item = give(devices[0], verdict)
    calm(*devices)
    edit(devices[0])
    edited = state(devices)
    with pytest.raises(SyncdError, match="changed since your verdict"):
        devices[0].do("history.reopen", items=[item])
    assert state(devices) == edited


@pytest.mark.slow
def test_several_conflicts_in_one_file_come_back_together(engines):
    devices = a, _ = conflict("n.md", *(f"{x}1\n\nsame\n\n{x}2\n" for x in "xyz"))(engines)
    before = state(devices)
    items = {item["id"]: item["seen"] for item in review.waiting(a.db)}
    assert len(a.do("review.settle", verdict="approve", items=items)) == 2
    a.do("history.reopen", items=list(items))
    after = state(devices)
    assert (after[0], sorted(map(repr, after[2]))) == (before[0], sorted(map(repr, before[2])))


@pytest.mark.slow
def test_a_removed_server_comes_back_with_this_devices_secret(engines):
    a, b = engines.paired()
    server = {"type": "stdio", "command": "tool", "env": {"API_TOKEN": "of-a"}}
    opt_in(a, "claude"), opt_in(b, "claude")
    put(a, STATE, "mcpServers.tool", server)
    exchange(a, b)
    settle_all(b)
    put(b, STATE, "mcpServers.tool.env.API_TOKEN", "only-on-b")
    put(a, STATE, "mcpServers", {})
    exchange(a, b)
    item = give(b)
    assert "only-on-b" not in read(b.user_home / STATE) + json.dumps([*b.db.execute("SELECT * FROM local")])
    b.do("history.reopen", items=[item])
    assert (get(b, STATE, "mcpServers", "tool", "env", "API_TOKEN"), len(b.review())) == ("only-on-b", 1)


def test_only_a_person_undoes_a_verdict_and_an_erasure_leaves_none_to_undo(engines):
    a = engines("a")
    proposal = a.add("The password is swordfish", kind="rule", agent="codex")
    item = give(a)
    with pytest.raises(NotAllowedError):
        a.do("history.reopen", agent="codex", items=[item])
    a.do("erasing.erase", target=proposal["id"])
    assert b"swordfish" not in b"".join(
        path.read_bytes() for path in a.home.database.parent.glob("state.db*")
    )


@pytest.mark.slow
@pytest.mark.parametrize("match", [None, "swordfish"])
def test_a_rejected_copy_of_erased_text_is_not_kept_for_an_undo(engines, match):
    a, b = engines("a"), engines("b")
    a.save("keep.md", "stays\n")
    for device in (a, b):
        device.save("n.md", "one\nthe code is swordfish\n")
    a.do("erasing.erase", target=str(a.file("n.md")), match=match)
    if match:
        a.save("n.md", None)
    join(a, b)
    calm(a, b)
    give(b, REJECT)
    calm(a, b)
    kept = repr([*b.db.execute("SELECT * FROM local")])
    assert "swordfish" not in kept and b"swordfish".hex() not in kept


@pytest.mark.slow
def test_a_rebuild_never_has_another_event_undone(engines):
    a = engines("a")
    for n in range(4):
        a.add(f"Rule number {n}", kind="rule", agent="codex")
        item = give(a)
    a.add("A later fact")
    a.do("history.rebuild")
    with suppress(SyncdError):
        a.do("history.reopen", items=[item])
    assert {"A later fact", "Rule number 0", "Rule number 1", "Rule number 2"} <= set(a.texts())


@pytest.mark.slow
def test_contradictions_past_those_listed_are_counted_and_come_up_in_turn(engines):
    a = engines("a")
    for n in range(5):
        a.add("Always use pnpm to install packages", kind="rule", paths=[f"p{n}/**"])
    a.add("Never use pnpm to install packages", kind="rule")
    listed = [item for item in a.review() if item.type == "contradiction"]
    assert (len(listed), "2 more" in inbox.unlisted(a.db)[0]) == (3, True)
    a.do("review.approve", item=listed[-1].id)
    assert len([item for item in a.review() if item.type == "contradiction"]) == len(listed)
