"""Settling conflicts, undoing an event and uniting two copies."""

import pytest

from syncd_protocol import merge
from syncd_protocol.errors import MalformedError
from tests.rig.histories import shown, text

DELETE = text("", deleted=True)
CONFLICTS = [
    ("h|x|t", "h|y|t", "h|z|t"),
    ("h|x|t", "h|t", "h|z|t"),
    ("h", DELETE, "h|z"),
    ("---|k: 1|---", "---|k: 2|---", "---|k: 3|---"),
    (text("", blob=b"0"), text("", blob=b"1"), text("", blob=b"2")),
]


@pytest.mark.parametrize("saves", CONFLICTS)
def test_settling_keeps_what_is_shown_even_on_two_devices_at_once(history, saves):
    merged = history.apart(*saves)
    settled = history.sync(*(history.commit(merged, merge.settle(merged)) for _ in range(2)))
    assert (merge.show(settled), merge.conflicts(settled)) == (merge.show(merged), [])
    assert not merge.settle(settled)


@pytest.mark.parametrize("saves", CONFLICTS)
def test_each_pick_gives_one_side(history, saves):
    merged = history.apart(*saves)
    picked = [history.commit(merged, merge.settle(merged, pick)) for pick in (0, 1)]
    results = [DELETE if merge.show(version).deleted else merge.show(version) for version in picked]
    sides = [text(save) if isinstance(save, str) else save for save in saves[1:]]
    assert results in (sides, sides[::-1])
    assert not any(map(merge.conflicts, picked))
    with pytest.raises(MalformedError, match="only 2 sides"):
        merge.settle(merged, 2)


@pytest.mark.parametrize("form", ["---|k: {}|---".format, lambda n: text("", blob=b"%d" % n)])
def test_a_hidden_side_that_is_picked_survives_an_edit_that_never_showed_it(history, form):
    merged = history.apart(*map(form, range(3)))
    edited = history.save(merged, form(3))
    as_shown, picked = (history.commit(merged, merge.settle(merged, pick)) for pick in (0, 1))
    [conflict] = merge.conflicts(history.sync(picked, edited))
    assert merge.conflicts(merged)[0].sides[1].value in [side.value for side in conflict.sides]
    assert merge.conflicts(history.sync(as_shown, edited)) == []
    assert len(merge.conflicts(history.sync(as_shown, picked))) == 1


def test_one_conflict_can_be_settled_alone(history):
    merged = history.apart("x|m|y", "x1|m|y1", "x2|m|y2")
    first, second = merge.conflicts(merged)
    assert (first.where, second.where) == ("line 1", "line 4")
    settled = history.commit(merged, merge.settle(merged, 0, first.id))
    assert [conflict.id for conflict in merge.conflicts(settled)] == [second.id]


@pytest.mark.parametrize(
    ("before", "after", "current", "undone"),
    [
        ("a|b", "a|b|c", "a|b|c", text("a|b")),
        ("a|b", "a|b|c", "a!|b|c|d", text("a!|b|d")),
        ("a|b|c", "a|c", "a|c|d", text("a|b|c|d")),
        ("a|b|c", "a|c", "a|b|c|d", text("a|b|c|d")),
        ("one|two", "one!|two!", "one!|two?", text("one|two?")),
        ("a", "a|new", "a|new!", text("a|new!")),
        ("a|b", "a|b!", "a", text("a")),
        ("a", DELETE, DELETE, text("a")),
        ("a", DELETE, "new", text("new")),
        ("a", "a|b", DELETE, text("a", deleted=True)),
        (text("", x=1, y=1), text("", x=2, y=2), text("", x=2, y=3), text("", x=1, y=3)),
        ("---|k: 1|---|a", "---|k: 2|---|a", "---|k: 2|n: 1|---|b", text("---|k: 1|n: 1|---|b")),
        (None, "a", "a", text("a", deleted=True)),
        (None, text("a", x=1), text("a|b", x=1), text("b", x=1)),
    ],
)
def test_undoing_keeps_later_work(history, before, after, current, undone):
    before = merge.EMPTY if before is None else history.create(before)
    after = history.save(before, after)
    current = history.save(after, current)
    assert merge.show(history.commit(current, merge.revert(before, after, current))) == undone


def test_undoing_a_file_that_was_made_again_does_not_show_the_deleted_one(history):
    deleted = history.create("old|older", DELETE)
    again = history.save(deleted, "new")
    current = history.save(again, "new|later")
    assert shown(history.commit(current, merge.revert(deleted, again, current))) == "later"


def test_undoing_a_deletion_does_not_bring_back_a_later_file_of_that_name(history):
    first = history.create("first")
    deleted = history.save(first, DELETE)
    assert not merge.revert(first, deleted, history.save(deleted, "second", DELETE))


def test_undoing_one_of_two_deletions_brings_the_file_back_with_both_edits(history):
    start = history.create("a")
    ours = history.save(start, "a|b")
    deleted = history.save(ours, DELETE)
    current = history.sync(deleted, history.save(start, "z|a", DELETE))
    assert merge.show(history.commit(current, merge.revert(ours, deleted, current))) == text("z|a|b")


@pytest.mark.parametrize(
    ("ours", "theirs", "united"),
    [
        ("h|a|t", "h|b|t|u", "h|a|b|t|u"),
        ("h|a|t", "h|t", "h|a|t"),
        ("h|a|t", "", "h|a|t"),
        ("a||b", "c||d", "a||b|c||d"),
        ("a|b|c", "c|a|b", "a|b|c"),
        ("---|a: 1|---|x", "---|b: 2|a: 1|---|y", "---|a: 1|b: 2|---|x|y"),
        ("---|a: 1|modified: 1|---", "---|a: 1|modified: 2|---", "---|a: 1|modified: 1|---"),
    ],
)
def test_uniting_only_adds_and_only_once(history, ours, theirs, united):
    version = history.create(ours)
    version = history.commit(version, merge.unite(version, text(theirs)))
    assert (shown(version), merge.conflicts(version)) == (united, [])
    assert not merge.unite(version, text(theirs))


def test_uniting_keeps_a_rival_key_or_blob_as_a_conflict(history):
    ours, theirs = (
        text("---|k: 1|---", blob=b"ours", style="lf"),
        text("---|k: 2|---", blob=b"theirs", style="crlf"),
    )
    version = history.create(ours)
    version = history.commit(version, merge.unite(version, theirs))
    assert merge.show(version) == ours
    assert [conflict.sides[1].value for conflict in merge.conflicts(version)] == [b"theirs", "k: 2"]
    assert not merge.unite(version, theirs)
