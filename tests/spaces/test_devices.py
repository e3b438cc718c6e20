import pytest

from syncd.db import notices
from syncd.errors import NotAllowedError, NotFoundError, SyncdError, UsageError
from syncd.memories import reads as memories
from syncd.spaces import identity
from syncd.spaces.devices import reads as devices
from syncd_protocol import phrase
from syncd_protocol.bodies import Role
from tests.rig import needs
from tests.rig.engines import exchange, join, send


def listed(device, **options):
    found = devices.listing(device.db, device.ledger.personal, device.world.now_ms(), **options)
    return {member["name"]: member["status"] for member in found}


def texts(device):
    return sorted(memory.text for memory in memories.everything(device.db))


def warnings(device):
    return " ".join(f"{n.message} {n.fix}" for n in notices.current(device.db, "devices:"))


def enter(host, newcomer, text):
    key, old = phrase.read(text), newcomer.ledger.personal
    send(host, newcomer, key.space)
    with newcomer.db.transaction():
        newcomer.ledger.admit_self(key.space, key.keys)
        newcomer.ledger.adopt(key.space, personal=True)
        newcomer.carry.carry_over(old)
    exchange(host, newcomer)


def test_any_device_removes_the_first_which_then_gives_the_reset_steps(engines):
    a, b, c = engines.paired("a", "b", "c")
    a.add("from before")
    exchange(a, b, c)
    result = b.do("devices.remove", name="A")
    assert [[m["name"] for m in result[key]] for key in ("removed", "admitted")] == [["a"], ["c"]]
    b.add("from after")
    exchange(b, c)
    send(b, a)
    assert listed(c, former=True) == {"a": "removed", "b": "active", "c": "active"}
    assert (texts(c), texts(a)) == (["from after", "from before"], ["from before"])
    assert "removed by b" in warnings(a) and "syncd reset" in warnings(a)
    with pytest.raises(NotAllowedError, match="syncd reset"):
        a.add("more")


def test_a_large_join_keeps_telling_its_command_how_far_it_is(engines):
    """A command gives up on a daemon that stays silent."""
    a, b = engines("a"), engines("b")
    for device, numbers in ((a, range(100)), (b, range(50, 200))):
        for number in numbers:
            device.file(f"{number}.md").write_text(f"note {number}\n")
        device.look()
    told = []
    join(a, b, progress=lambda what, done, total: told.append((what.split()[0], done)))
    assert told == [("Reading", 0), ("Reading", 64), ("Bringing", 0), ("Bringing", 64), ("Bringing", 128)]
    assert [a.file(f"{n}.md").read_text() for n in range(200)] == [f"note {n}\n" for n in range(200)]
    assert (a.digest, a.faults(), b.faults()) == (b.digest, [], [])


def test_removal_refuses_what_it_cannot_be_sure_of(engines):
    a, b, c = engines.paired("a", "twin", "c")
    c.do("setup.up", name="twin", hostname="c", env={"HOME": str(c.user_home)})
    exchange(a, b, c)
    with pytest.raises(NotFoundError, match="More than one"):
        a.do("devices.remove", name="twin")
    with pytest.raises(NotFoundError, match="No device"):
        a.do("devices.remove", name="")
    with pytest.raises(UsageError, match="this device"):
        a.do("devices.remove", name="a")
    with pytest.raises(NotAllowedError, match="Only a person"):
        a.do("devices.remove", name=b.ledger.device.hex(), agent="claude")
    a.do("devices.remove", name=b.ledger.device.hex()[:8].upper())
    with pytest.raises(NotFoundError, match="already been removed"):
        a.do("devices.remove", name=b.ledger.device.hex())


def test_a_removed_devices_name_is_not_taken_for_the_start_of_anothers_id(engines):
    a, b, gone = engines.paired("a", "b", "gone")
    name = b.ledger.device.hex()[:5]
    gone.do("setup.up", name=name, hostname=name, env={"HOME": str(gone.user_home)})
    exchange(a, b, gone)
    a.do("devices.remove", name=name)
    with pytest.raises(NotFoundError, match="already been removed"):
        a.do("devices.remove", name=name)
    assert a.ledger.roster(a.ledger.personal).member(b.ledger.device)


def test_a_wrong_name_undoes_nothing_of_a_device_whose_id_starts_so(engines):
    a = next(
        each for each in map(engines, map("device{}".format, range(20))) if each.ledger.device.hex() > "a"
    )
    a.add("kept")
    with pytest.raises(NotFoundError, match="No device"):
        a.do("history.undo", since="1h", device=a.ledger.device.hex()[0])
    a.do("history.undo", since="1h", device=a.ledger.device.hex()[:8])
    assert a.texts() == []


def test_a_reset_device_keeps_its_memories_under_new_keys_and_can_pair_again(engines):
    a, b = engines.paired("a", "b")
    a.add("shared")
    exchange(a, b)
    b.add("never sent")
    a.do("devices.remove", name="b")
    send(a, b)
    old_device, old_space = b.ledger.device, b.ledger.personal
    b.do("devices.reset")
    assert identity.load_or_create(b.home.keys, None).device == b.ledger.device != old_device
    assert (texts(b), listed(b), warnings(b)) == (["never sent", "shared"], {"b": "active"}, "")
    assert (list(b.ledger.log.rows(old_space)), b.ledger.verify()) == ([], [])
    join(a, b)
    assert (texts(a), a.digest) == (["never sent", "shared"], b.digest)


def test_leaving_tells_the_others_only_if_there_are_any(engines):
    a, b = engines.paired("a", "b")
    assert b.do("devices.leave") is True
    send(b, a)
    assert listed(a) == {"a": "active"}
    assert a.do("devices.leave") is False


@pytest.mark.parametrize("mender", [0, 1])
def test_a_fork_keeps_both_writes_is_named_and_one_renewal_mends_it(engines, mender):
    a, b = engines.paired("a", "b")
    twin = engines("twin")
    a.db._connection.backup(twin.db._connection)
    twin.ledger.use_keys(a.ledger.keys)
    twin.db._rolled_back()
    a.add("one"), twin.add("two")
    exchange(a, twin, b)
    assert texts(a) == texts(twin) == texts(b) == ["one", "two"]
    assert "two copies of a:" in warnings(b) and "syncd devices renew" in warnings(twin)

    assert (a, twin)[mender].do("devices.renew")["name"] == "a-2"
    a.add("three"), twin.add("four")
    exchange(a, twin, b)
    assert [warnings(device) for device in (a, twin, b)] == ["", "", ""]
    assert listed(b) == {"a": "active", "b": "active", "a-2": "active"}
    assert (len(texts(b)), a.digest, twin.digest) == (4, b.digest, b.digest)


def test_a_renewal_whose_key_cannot_be_saved_leaves_a_working_device(engines):
    a = engines("a")
    before = a.ledger.device
    a.home.keys.mkdir()
    with pytest.raises(SyncdError, match="Cannot save"):
        a.do("devices.renew")
    a.add("still writes")
    assert (a.ledger.device, texts(a), a.name) == (before, ["still writes"], "a")


def test_a_paper_key_restores_everything_until_it_is_revoked(engines):
    a = engines("a")
    a.add("before the key")
    made = a.do("devices.paper_key")
    a.add("after the key")
    fresh = engines("fresh")
    enter(a, fresh, made["phrase"].upper().replace("-", " "))
    assert texts(fresh) == ["after the key", "before the key"]
    fresh.do("devices.remove", name=made["name"])
    with pytest.raises(NotAllowedError, match="revoked"):
        enter(fresh, engines("late"), made["phrase"])


def test_containers_join_as_guests_at_once_and_go_with_their_token(engines):
    a, one, two = engines("a"), engines("one"), engines("two")
    token = a.devices.create_token(0)
    send(a, two, a.ledger.personal)
    enter(a, one, token)
    key = phrase.read(token)
    two.ledger.admit_self(key.space, key.keys)
    send(two, a, key.space)
    one.add("from a container")
    exchange(a, one)
    assert (texts(a), warnings(a)) == (["from a container"], "")
    assert one.replica.standing(key.space)[0] is Role.GUEST
    for operation, args in (("remove", {"name": "a"}), ("paper_key", {}), ("renew", {})):
        with pytest.raises(NotAllowedError, match="is a guest"):
            one.do(f"devices.{operation}", **args)
    assert len(a.do("devices.remove", name="container-token")["removed"]) == 3
    assert (listed(a), texts(a)) == ({"a": "active"}, ["from a container"])


def test_a_token_cannot_be_born_expired(engines):
    with pytest.raises(UsageError, match="in the past"):
        engines("a").devices.create_token(1)


def test_a_newcomer_gets_a_key_that_was_made_while_it_joined(engines):
    a, b, _ = engines.paired("a", "b", "gone")
    a.do("devices.remove", name="gone")
    a.add("under the new key")
    newcomer = engines("newcomer")
    join(b, newcomer)
    exchange(a, b, newcomer)
    assert texts(newcomer) == ["under the new key"]


@needs.modes
def test_the_key_file_is_private_stable_and_checked(tmp_path):
    path = tmp_path / "device.key"
    keys = identity.load_or_create(path, lambda size: b"\7" * size)
    assert path.stat().st_mode & 0o777 == 0o600
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    path.chmod(0o644)
    assert identity.load_or_create(path, None).device == keys.device
    assert path.stat().st_mode & 0o777 == 0o600
    for damaged in (path.read_bytes().replace(b"07", b"08", 1), b"", b"\xff\x00"):
        path.write_bytes(damaged)
        with pytest.raises(SyncdError, match="is damaged"):
            identity.load_or_create(path, None)
        assert path.read_bytes() == damaged
