import pytest
from hypothesis import given
from hypothesis import strategies as st

from syncd_protocol import codec, limits
from syncd_protocol.errors import ProtocolError, RefusedError
from syncd_protocol.event import Draft, Parcel, sign
from syncd_protocol.reconcile import messages as m
from syncd_protocol.reconcile import notes
from syncd_protocol.reconcile.replica import complete
from syncd_protocol.reconcile.session import Closed, Noted, Opened
from tests.rig.replicas import Connection, MemoryReplica


def founded(*guests):
    founder = MemoryReplica("a")
    space = founder.found()
    others = [MemoryReplica(name) for name in guests]
    for other in others:
        founder.grant(space, other)
    return space, founder, *others


def refusals(end):
    return [news.reason for news in end.news if isinstance(news, Closed) and not news.by_us]


def test_a_teammate_sees_nothing_of_a_personal_space():
    team, a, b = founded("b")
    personal = a.found("personal")
    private = a.edit(personal)
    shared = a.edit(team)
    link = Connection(a, b).run()
    assert link.level and shared.id in b.events and link.right.news == [Opened(team)]
    assert not any(secret in b"".join(link.left.sent) for secret in (personal, private.id, private.signature))


def test_a_space_gained_later_opens_on_the_same_connection():
    first, a, b = founded("b")
    second = a.found("second")
    link = Connection(a, b).run()
    a.grant(second, b)
    event = a.edit(second)
    link.right.session.share({first: "", second: ""})
    assert link.run().level and event.id in b.events


def test_two_newcomers_that_have_not_heard_of_each_other_prove_their_grants():
    space, a, b = founded("b")
    c, d = MemoryReplica("c"), MemoryReplica("d")
    a.edit(space)
    a.grant(space, c)
    b.grant(space, d)
    assert Connection(c, d).run().level and c.holds(space) == d.holds(space)


def test_a_joiner_that_holds_nothing_checks_the_other_end_against_the_space_id():
    space, a, _ = founded("b")
    empty = MemoryReplica("b")
    assert Connection(empty, a, [space]).run().level and empty.holds(space) == a.holds(space)
    impostor = MemoryReplica("impostor")
    impostor.take(space, a.everything(space))
    link = Connection(MemoryReplica("b"), impostor, [space]).run()
    assert refusals(link.right) == [m.Reason.STRANGER] and not link.replicas[0].events


@pytest.mark.parametrize("claims_to_be_member", [False, True])
def test_a_stranger_that_knows_the_space_id_gets_nothing(claims_to_be_member):
    space, a, b = founded("b")
    stranger = MemoryReplica("stranger")
    stranger.take(space, a.everything(space))
    if claims_to_be_member:
        stranger.keys.device = b.keys.device
    a.edit(space)
    link = Connection(a, stranger).run()
    assert refusals(link.right) == [m.Reason.STRANGER]
    assert link.left.messages(m.Tips | m.Events | m.Note) == []


def test_events_sent_before_admission_are_not_stored():
    space, a, b = founded("b")
    event = b.edit(space)
    link = Connection(a, MemoryReplica("stranger"), [space])
    while not link.left.messages(m.Prove):
        link.step()
    complete(link.left.session.receive(m.Framer().encode(m.Events(0, (Parcel(event),)))))
    assert event.id not in link.run().replicas[0].events


def test_a_removed_device_learns_of_it_and_gets_no_payload_and_nothing_later():
    space, a, b = founded("b")
    a.edit(space)
    removal = a.remove(space, b)
    later, unseen = a.edit(space), b.edit(space)
    link = Connection(a, b).run()
    assert removal.id in b.events and later.id not in b.events and unseen.id not in a.events
    assert not any(payload for _, payload in link.left.parcels())
    assert refusals(link.right) == [m.Reason.REMOVED]


def test_an_open_connection_is_cut_by_a_removal():
    space, a, b = founded("b")
    link = Connection(a, b).run()
    removal = a.remove(space, b)
    later = a.edit(space)
    link.run()
    assert removal.id in b.events and later.id not in b.events
    assert not link.left.session.streams and refusals(link.right) == [m.Reason.REMOVED]


def test_a_device_that_leaves_can_still_say_so():
    space, a, b = founded("b")
    leaving = b.remove(space, b)
    assert refusals(Connection(a, b).run().right) == [m.Reason.REMOVED] and leaving.id in a.events


def test_a_device_admitted_by_a_removed_one_is_a_stranger():
    space, a, b = founded("b")
    a.remove(space, b)
    accomplice = MemoryReplica("accomplice")
    b.grant(space, accomplice)
    link = Connection(a, accomplice).run()
    assert refusals(link.right) == [m.Reason.STRANGER] and link.left.parcels() == []


def test_a_refusal_that_crosses_a_new_offer_is_not_the_last_word():
    space, a = founded()
    late = MemoryReplica("late")
    link = Connection(a, late, [space])
    while not link.left.messages(m.Refuse):
        link.step()
    a.grant(space, late)
    link.right.session.share({space: ""})
    assert link.run().level and refusals(link.right) == [m.Reason.STRANGER]


def test_a_refused_space_opens_once_it_is_granted_and_offered_again():
    space, a = founded()
    late = MemoryReplica("late")
    link = Connection(a, late, [space]).run()
    a.grant(space, late)
    link.right.session.share({space: ""})
    assert link.run().level


def test_notes_travel_only_where_the_space_is_open():
    space, a, b = founded("b")
    link = Connection(a, b)
    link.left.session.tell(space, notes.Listening(1, ()))
    link.run().left.session.tell(space, notes.Listening(7447, ("desk",)))
    assert link.run().right.news == [Opened(space), Noted(space, notes.Listening(7447, ("desk",)))]


def test_a_report_cannot_be_changed_or_moved_to_another_space():
    space, a = founded()
    key, standing = bytes(range(32)), notes.Standing(5, 2, {a.keys.device: 9})
    report = notes.seal_report(a.keys, space, key, 1, standing, bytes(24))
    assert notes.open_report(report, space, key) == standing
    for changed, where in [(report._replace(stamp=2), space), (report, bytes(32))]:
        with pytest.raises(ProtocolError):
            notes.open_report(changed, where, key)


def test_a_device_that_dials_itself_notices():
    _, a = founded()
    with pytest.raises(RefusedError, match="this very device"):
        Connection(a, a).run()


def test_headers_of_a_newer_version_cross_byte_for_byte():
    space, a = founded()
    draft = Draft(2, space, a.keys.device, 2, space, (), (space,), (), 99, b"", b"", 0, b"")
    newer = sign(a.keys, draft)
    longer = Parcel.from_wire((codec.pack((*draft, b"", 0, "more")), newer.event.signature, None))
    message = m.Events(0, (*a.everything(space), newer, longer))
    assert m.Framer().decode(m.Framer().encode(message)) == message


ATOMS = st.sampled_from([None, True, 0, 1, -1, 2**40, b"", bytes(16), bytes(32), bytes(64), "text"])
VALUES = st.recursive(ATOMS, lambda inner: st.lists(inner, max_size=4), max_leaves=10)
FRAMES = st.binary(max_size=20) | st.builds(
    lambda kind, rest: codec.pack([kind, 0, *rest]), st.integers(0, 14), st.lists(VALUES, max_size=4)
)


@given(st.lists(FRAMES, max_size=3))
def test_garbage_raises_only_protocol_errors_and_stores_nothing(frames):
    space, a, b = founded("b")
    link = Connection(a, b).run()
    before = a.holds(space)
    try:
        for frame in frames:
            complete(link.left.session.receive(frame))
            link.left.work()
    except ProtocolError:
        pass
    assert a.holds(space) == before


def test_a_batch_beyond_the_limit_is_refused():
    with pytest.raises(ProtocolError, match="more than"):
        m.Framer().decode(codec.pack((9, 0, [0] * (limits.BATCH_EVENTS + 1))))
