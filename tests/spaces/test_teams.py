import pytest

from syncd.db import notices
from syncd.errors import NotAllowedError, NotFoundError, SyncdError, UsageError
from syncd.memories import reads as memories
from syncd.spaces.devices import reads as devices
from syncd.spaces.teams import reads as teams
from syncd_protocol.bodies import Role
from tests.rig.engines import admit, exchange, join, send


def invite(admin, joiner, role=Role.MEMBER, only=False):
    space = admin.teams.find("acme")
    admin.ledger.grant(space, joiner.ledger.keys.card(joiner.teams.person_for_joining(only)), role)
    admin.replica.fold()
    send(admin, joiner, space)
    joiner.teams.joined(space, only)
    exchange(admin, joiner)
    return space


def members(device):
    found = devices.listing(device.db, device.teams.find("acme"), device.world.now_ms())
    return {member["name"]: member["role"] for member in found}


def texts(device):
    return sorted(memory.text for memory in memories.everything(device.db))


def warnings(device):
    return " ".join(notice.message for notice in notices.current(device.db, "teams:"))


@pytest.fixture
def boss(engines):
    device = engines("boss")
    device.do("teams.create", name="acme")
    device.add("team fact", team="acme")
    return device


@pytest.fixture
def everyone(engines, boss):
    laptop, desktop = engines.paired("laptop", "desktop")
    invite(boss, laptop)
    exchange(boss, laptop, desktop)
    return boss, laptop, desktop


def test_joining_shares_nothing_personal_and_other_devices_follow(everyone):
    boss, laptop, desktop = everyone
    boss.add("boss's own"), laptop.add("laptop's own")
    exchange(*everyone)
    assert members(boss) == {"boss": "admin", "laptop": "member", "desktop": "member"}
    assert (texts(boss), texts(desktop)) == (["boss's own", "team fact"], ["laptop's own", "team fact"])
    send(laptop, boss, laptop.ledger.personal)
    assert not boss.ledger.has_keys(laptop.ledger.personal)


def test_a_device_that_is_paired_later_follows_too(engines, everyone):
    boss, _, desktop = everyone
    tablet = engines("tablet")
    join(desktop, tablet)
    exchange(*everyone, tablet)
    assert (members(boss)["tablet"], texts(tablet)) == ("member", ["team fact"])


def test_a_team_can_be_kept_to_one_device(engines, boss):
    laptop, desktop = engines.paired("laptop", "desktop")
    invite(boss, laptop, only=True)
    exchange(boss, laptop, desktop)
    assert (set(members(boss)), texts(laptop), texts(desktop)) == ({"boss", "laptop"}, ["team fact"], [])
    assert desktop.ledger.spaces() == [desktop.ledger.personal]
    assert list(desktop.records.under(desktop.ledger.personal, ("team",))) == []


def test_tokens_stay_out_of_teams_and_paper_keys_follow(everyone):
    boss, laptop, _ = everyone
    laptop.devices.create_token(0)
    laptop.do("devices.paper_key")
    exchange(*everyone)
    assert members(boss) == {"boss": "admin", "laptop": "member", "desktop": "member", "paper-key": "member"}


def test_a_removed_device_leaves_its_persons_teams(everyone):
    boss, laptop, desktop = everyone
    desktop.do("devices.remove", name="laptop")
    exchange(boss, desktop)
    boss.add("after", team="acme")
    exchange(boss, desktop)
    send(boss, laptop)
    assert (set(members(boss)), texts(desktop), texts(laptop)) == (
        {"boss", "desktop"},
        ["after", "team fact"],
        [],
    )


def test_removing_a_person_takes_all_their_devices_and_ends_their_briefing(everyone):
    boss, laptop, desktop = everyone
    with pytest.raises(NotAllowedError, match="Only an admin"):
        laptop.do("teams.remove", team="acme", name="boss")
    removed = boss.do("teams.remove", team="ACME", name="desktop")["removed"]
    exchange(*everyone)
    assert sorted(member["name"] for member in removed) == ["desktop", "laptop"]
    assert (members(boss), texts(laptop), texts(desktop)) == ({"boss": "admin"}, [], [])
    assert "removed from the team acme" in warnings(laptop)
    with pytest.raises(NotFoundError, match="no longer in"):
        laptop.add("x", team="acme")
    assert laptop.do("teams.leave", team="acme")["deleted"]
    exchange(*everyone)
    assert (warnings(laptop), laptop.ledger.spaces()) == ("", [laptop.ledger.personal])


def test_ones_own_device_can_be_taken_out_alone_and_stays_out(everyone):
    boss, laptop, desktop = everyone
    laptop.do("teams.remove", team="acme", name="desktop")
    exchange(*everyone)
    assert (set(members(boss)), texts(desktop), warnings(desktop)) == ({"boss", "laptop"}, [], "")


def test_ones_own_device_goes_by_its_name_before_it_has_heard_of_the_team(everyone):
    _, laptop, _ = everyone
    laptop.do("teams.create", name="new", this_device_only=False)
    removed = laptop.do("teams.remove", team="new", name="desktop")["removed"]
    assert [member["name"] for member in removed] == ["desktop"]


def test_leaving_takes_every_device_out_and_a_new_invitation_brings_them_back(everyone):
    boss, laptop, desktop = everyone
    laptop.do("teams.leave", team="acme")
    exchange(*everyone)
    assert (members(boss), texts(desktop), teams.joined(desktop.db)) == ({"boss": "admin"}, [], {})
    invite(boss, desktop, Role.READER)
    exchange(*everyone)
    assert members(boss) == {"boss": "admin", "laptop": "reader", "desktop": "reader"}
    assert texts(laptop) == ["team fact"]


def test_the_last_admin_hands_over_before_leaving(everyone):
    boss, laptop, _ = everyone
    with pytest.raises(SyncdError, match="last admin"):
        boss.do("teams.leave", team="acme")
    with pytest.raises(NotAllowedError, match="Only an admin"):
        laptop.do("teams.promote", team="acme", name="laptop", role="admin")
    boss.do("teams.promote", team="acme", name="laptop", role="admin")
    with pytest.raises(UsageError, match="only be raised"):
        boss.do("teams.promote", team="acme", name="laptop", role="member")
    boss.do("teams.leave", team="acme")
    exchange(*everyone)
    assert (members(laptop), texts(laptop)) == ({"laptop": "admin", "desktop": "admin"}, ["team fact"])


def test_a_newcomer_cannot_pose_as_a_person_who_is_in_the_team(engines, everyone):
    boss, laptop, _ = everyone
    card = engines("impostor").ledger.keys.card(laptop.ledger.person)
    with pytest.raises(NotAllowedError, match="already in the team"):
        boss.ledger.grant(boss.teams.find("acme"), card, Role.MEMBER)


def test_a_lone_device_keeps_its_teams_through_renewal_and_reset(engines, boss):
    other = engines("other")
    invite(boss, other)
    boss.do("devices.renew", name="renewed")
    boss.do("devices.remove", name="boss")
    boss.do("devices.reset")
    boss.add("still an admin", team="acme")
    exchange(boss, other)
    assert members(other) == {"renewed": "admin", "other": "member"}
    assert texts(other) == ["still an admin", "team fact"]


def test_a_device_that_resets_leaves_the_team_to_its_siblings(everyone):
    boss, laptop, _ = everyone
    laptop.do("devices.leave")
    exchange(*everyone)
    laptop.do("devices.reset")
    assert (set(members(boss)), laptop.ledger.spaces()) == ({"boss", "desktop"}, [laptop.ledger.personal])


def test_a_team_made_before_pairing_reaches_the_other_device(engines, boss):
    home = engines("home")
    join(home, boss)
    exchange(home, boss)
    assert texts(home) == ["team fact"]
    home.do("devices.remove", name="boss")
    assert members(home) == {"home": "admin"}


def test_a_team_name_is_used_once_and_agents_manage_no_team(boss):
    with pytest.raises(SyncdError, match="already in a team"):
        boss.do("teams.create", name=" Acme ")
    with pytest.raises(NotAllowedError, match="Only a person"):
        boss.do("teams.leave", team="acme", agent="codex")


def test_a_removed_device_loses_the_team_from_its_briefing(engines, boss):
    member = engines("member", folders=[".codex"])
    briefing = member.user_home / ".codex" / "AGENTS.md"
    invite(boss, member)
    assert "team fact" in briefing.read_text()
    boss.do("teams.remove", team="acme", name="member")
    exchange(boss, member)
    assert "team fact" not in briefing.read_text()


def test_a_team_whose_log_arrives_before_its_listing_is_read_whole(engines, boss):
    """As when a paper key fetches it, while another device of ours grants this one."""
    late, space = engines("late"), boss.teams.find("acme")
    personal, old = admit(boss, late)
    with late.db.transaction():
        late.ledger.adopt(personal, personal=True)
        late.carry.carry_over(old)
    boss.settle()
    send(boss, late, space)
    send(boss, late, personal)
    assert (texts(late), late.teams.find("acme"), late.faults()) == (["team fact"], space, [])


@pytest.mark.parametrize("length", [1, 2, 4])
def test_a_teammate_whose_name_is_the_start_of_its_id_goes_by_that_name(engines, boss, length):
    """One in sixteen devices called "c" has such an id."""
    mate = engines("mate")
    name = mate.ledger.device.hex()[:length]
    mate.do("setup.up", name=name, hostname=name, env={"HOME": str(mate.user_home)})
    invite(boss, mate, Role.READER)
    boss.do("teams.promote", team="acme", name=name, role="member")
    assert members(boss) == {"boss": "admin", name: "member"}
