"""What a relay does on either database. On PostgreSQL the devices are on different servers."""

import asyncio
import contextlib
import os

import pytest

from syncd.net.addresses import Address
from syncd.net.wire import SYNC_PATH, TurnedAwayError, dial
from syncd.relay import presence, rates, server
from syncd.relay.signals import Attending, Changed
from syncd.relay.storage import spaces
from syncd_protocol import bodies
from syncd_protocol.event import Type
from syncd_protocol.reconcile.messages import Reason
from syncd_protocol.reconcile.notes import CloseSlot, OpenSlot, Present, Report, SlotData, SlotOpened
from tests.rig.callers import until
from tests.rig.replicas import NOW, PERSON, MemoryReplica


def two(label="space"):
    a, b = MemoryReplica(f"a {label}"), MemoryReplica(f"b {label}")
    space = a.found(label)
    a.grant(space, b)
    return a, b, space


async def open_slot(caller, slot):
    before = len(caller.notes(SlotOpened))
    caller.tell(OpenSlot(slot))
    return (await until(lambda: caller.notes(SlotOpened)[before:]))[0].refusal


async def test_it_stores_and_forwards_every_branch_and_keeps_spaces_apart(site, call):
    await site.start()
    (a, b, space), (c, _, other) = two(), two("other")
    clone = a.clone("clone")
    for writer, count in ((a, 600), (clone, 3)):
        for _ in range(count):
            writer.edit(space)
        await (await call(site.url, writer, space)).close()
    await call(site.url, c, other)
    await call(site.other_url, b, space, token="")
    assert b.holds(space) == clone.holds(space) and len(b.events) == 605
    assert (await call(site.url, c, space)).refusal.reason == Reason.STRANGER
    assert c.holds(space) == {}
    assert (await spaces.find(site.db, space)).bytes == sum(parcel.size for parcel in b.everything(space))


async def test_writes_made_at_once_are_all_pushed_live(site, call):
    await site.start()
    a, b, space = two()
    callers = [await call(site.url, a, space), await call(site.other_url, b, space)]
    for _ in range(30):
        for caller in callers:
            caller.replica.edit(space)
            caller.push()
        await asyncio.sleep(0)
    await until(lambda: len(a.events) == len(b.events) == 62)
    assert a.holds(space) == b.holds(space)


@pytest.mark.parametrize(("token", "words"), [("", "only with its token"), ("wrong", "not this relay's")])
async def test_a_new_space_needs_the_token(site, call, token, words):
    await site.start()
    a, _, space = two()
    refusal = (await call(site.url, a, space, token)).refusal
    assert refusal.reason == Reason.TOKEN and words in refusal.text
    assert await spaces.everything(site.db) == []


async def test_a_removed_device_is_cut_off_and_learns_only_of_its_removal(site, call):
    await site.start()
    a, b, space = two()
    remover, removed = await call(site.url, a, space), await call(site.other_url, b, space)
    removal, later = a.remove(space, b), a.edit(space)
    stolen = b.edit(space)
    await remover.settle()
    assert (await until(lambda: removed.refusal)).reason == Reason.REMOVED
    assert removal.id in b.events and later.id not in b.events
    assert (await call(site.other_url, b, space)).refusal.reason == Reason.REMOVED
    assert (await spaces.find(site.db, space)).events == len(a.events) and stolen.id not in a.events


async def test_a_guest_is_cut_off_when_it_expires(site, call):
    await site.start()
    a, guest = MemoryReplica("a"), MemoryReplica("guest")
    space = a.found()
    grant = bodies.Grant(guest.keys.card(PERSON), bodies.Role.GUEST, expires_ms=NOW + 1000)
    a.write(space, Type.GRANT, body=grant.pack())
    guest.take(space, a.everything(space))
    caller = await call(site.url, guest, space)
    assert caller.session.level
    site.now += 1000
    await site.tick()
    assert "expired" in (await until(lambda: caller.refusal)).text


async def test_an_erased_payload_is_dropped_and_never_taken_again(site, call):
    await site.start()
    a, b, space = two()
    secret = a.edit(space, b"a secret")
    b.take(space, a.everything(space))
    eraser = await call(site.url, a, space)
    a.erase(space, secret)
    await eraser.settle()
    number = (await spaces.find(site.db, space)).number
    assert (await site.hubs[-1].archive.store(space, number, b.everything(space), lambda _: True)).new == 0
    assert await site.db.fetch("SELECT 1 FROM relay_events WHERE payload = $1", b"a secret") == []
    await call(site.other_url, b, space)
    assert b.holds(space)[secret.id] is None
    assert (await spaces.find(site.db, space)).bytes == sum(parcel.size for parcel in b.everything(space))


async def test_a_payload_that_comes_late_is_kept(site, call):
    await site.start()
    a, b, space = two()
    edit = a.edit(space, b"late")
    b.take(space, [parcel._replace(payload=None) for parcel in a.everything(space)])
    await call(site.other_url, b, space)
    await call(site.url, a, space)
    await until(lambda: b.holds(space)[edit.id] == b"late")


async def test_a_full_space_refuses_evicts_nothing_and_still_takes_a_removal(site, call):
    await site.start(space_bytes=20_000)
    a, b, space = two()
    a.edit(space, os.urandom(18_700))
    first = await call(site.url, a, space)
    second = await call(site.other_url, b, space)
    b.edit(space, os.urandom(2000))
    await second.settle()
    assert "limit of 20,000 bytes" in second.session.streams[space].trouble
    assert (await spaces.find(site.db, space)).events == 3
    a.remove(space, b)
    assert (await first.settle()).session.level
    assert (await spaces.find(site.db, space)).bytes > 20_000


@pytest.mark.parametrize("block", [False, True])
async def test_a_deleted_space_is_closed_and_comes_back_unless_blocked(site, call, block):
    await site.start()
    (a, _, space), (c, _, other) = two(), two("other")
    caller = await call(site.url, a, space)
    await call(site.url, c, other)
    await spaces.delete(site.db, space, NOW, block=block)
    assert "operator" in (await until(lambda: caller.refusal)).text
    assert (await site.db.fetch("SELECT count(*) FROM relay_events"))[0][0] == len(c.events)
    assert (await call(site.url, a, space)).session.level is not block


async def test_presence_and_reports_reach_the_others(site, call):
    await site.start()
    a, b, space = two()
    first, second = await call(site.url, a, space), await call(site.other_url, b, space)
    await until(lambda: Present(tuple(sorted([a.keys.device, b.keys.device]))) in first.notes(Present))
    report = Report(a.keys.device, 7, b"sealed", bytes(64))
    first.tell(report._replace(device=bytes(32)))
    first.tell(report)
    assert await until(lambda: second.notes(Report)) == [report]
    await first.close()
    await until(lambda: second.notes(Present)[-1] == Present((b.keys.device,)))
    await site.tick()
    later = await call(site.other_url, b, space)
    assert await until(lambda: later.notes(Report)) == [report]


async def test_the_first_joiner_alone_is_piped_to_the_inviter(site, call):
    await site.start()
    a, _, space = two()
    inviter = await call(site.url, a, space)
    assert await open_slot(inviter, 7) == ""
    joiner = await call.knock(site.other_url, 7)
    await joiner.send(b"knock")
    assert await until(lambda: inviter.notes(SlotData)) == [SlotData(7, b"knock")]
    with pytest.raises(TurnedAwayError, match="not open here"):
        await (await call.knock(site.url, 7)).receive()
    answers = [os.urandom(4000) for _ in range(3)]
    for note in [*(SlotData(7, answer) for answer in answers), CloseSlot(7, "wrong words")]:
        inviter.tell(note)
    assert [await joiner.receive() for _ in answers] == answers
    with pytest.raises(TurnedAwayError, match="wrong words"):
        await joiner.receive()


async def test_slots_are_limited_and_expire(site, call):
    await site.start(slots=3, slots_per_space=2)
    (a, _, space), (c, _, other) = two(), two("other")
    first, second = await call(site.url, a, space), await call(site.other_url, c, other)
    assert [await open_slot(first, slot) for slot in (1, 2)] == ["", ""]
    assert "2 codes" in await open_slot(first, 3)
    assert "in use" in await open_slot(second, 1)
    assert await open_slot(second, 3) == ""
    assert "limit of 3 codes" in await open_slot(second, 4)
    site.now += 600_000
    with pytest.raises(TurnedAwayError, match="not open here"):
        await (await call.knock(site.url, 1)).receive()
    assert await open_slot(second, 2) == ""


async def test_one_address_cannot_try_every_slot(site, call):
    await site.start()
    with pytest.raises(AssertionError, match="too many attempts"):
        for slot in range(3 * rates.KNOCKS_PER_MINUTE):
            with pytest.raises(TurnedAwayError, match="not open here"):
                await (await call.knock(site.url, slot)).receive()


async def test_a_connection_over_the_limit_is_told_why(site, call):
    await site.start(connections=1)
    a, b, space = two()
    first = await call(site.url, a, space)
    with pytest.raises(TurnedAwayError, match="limit of 1 connections"):
        await call(site.url, b, space)
    a.edit(space)
    assert (await first.settle()).session.level


async def test_a_flood_of_frames_is_refused(site, call, monkeypatch):
    await site.start(frames_per_second=50)
    monkeypatch.setattr(rates, "PATIENCE_SECONDS", 0.1)
    a, _, space = two()
    caller = await call(site.url, a, space)
    for _ in range(200):
        caller.session.ping()
    caller.push()
    assert "limit of 50 frames a second" in await caller.ended


async def test_a_frame_over_the_limit_is_refused(site, call):
    await site.start()
    a, _, space = two()
    caller = await call(site.url, a, space)
    await caller.link.wire.send(bytes(16 * 2**20 + 1))
    assert "a frame is larger than" in await caller.ended


async def test_a_stranger_gives_way_to_a_member(site, call, monkeypatch):
    await site.start(connections=1)
    monkeypatch.setattr(server, "GRACE_SECONDS", 0.5)
    stranger = await dial(call.client, Address(site.url), SYNC_PATH)
    turned_away = asyncio.create_task(stranger.receive())
    a, _, space = two()
    async with asyncio.timeout(60):
        while not call.made:
            with contextlib.suppress(TurnedAwayError):
                await call(site.url, a, space)
    assert call.made[0].session.level
    with pytest.raises(TurnedAwayError, match="limit of 1 connections"):
        await turned_away


async def test_a_removal_holds_before_its_signal_arrives(site, call):
    await site.start()
    a, b, space = two()
    remover, removed = await call(site.url, a, space), await call(site.other_url, b, space)
    deliver = site.db.on_signal
    site.db.on_signal = lambda signal: isinstance(signal, Changed) or deliver(signal)
    a.remove(space, b)
    later = a.edit(space)
    await remover.settle()
    b.edit(space)
    removed.push()
    assert (await until(lambda: removed.refusal)).reason == Reason.REMOVED
    assert later.id not in b.events and (await spaces.find(site.db, space)).events == len(a.events)


async def test_the_devices_of_a_silent_process_stop_being_present(site, call):
    await site.start()
    a, b, space = two()
    caller = await call(site.url, a, space)
    site.db.announce(Attending(b"killed", space, (b.keys.device,)))
    await until(lambda: any(b.keys.device in note.devices for note in caller.notes(Present)))
    site.now += presence.SILENCE_MS + 1
    await site.tick()
    await until(lambda: caller.notes(Present)[-1] == Present((a.keys.device,)))
