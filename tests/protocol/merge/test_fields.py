"""Deleted files, fields, blobs and front matter, edited while apart."""

import pytest
from ruamel.yaml import YAML

from syncd_protocol import merge
from tests.rig.histories import shown, text

DELETE = text("", deleted=True)


def kinds(version):
    return [(conflict.kind, conflict.where) for conflict in merge.conflicts(version)]


def front_matter(version):
    """Parsed by a real YAML reader, which refuses duplicate keys."""
    lines = merge.show(version).lines
    assert lines[0] == "---"
    assert lines.count("---") == 2
    return YAML(typ="safe").load("\n".join(lines[1 : lines.index("---", 1)]))


def note(kind="user", session=None, body="body"):
    stamps = f"|  node_type: memory|  originSessionId: {session}|  modified: {session}" if session else ""
    return f"---|name: n|metadata:|  type: {kind}{stamps}|---|{body}"


def test_a_deletion_keeps_the_lines_and_reaches_a_device_that_was_away(history):
    start = history.create(text("a|b", executable=True))
    merged = history.sync(start, history.save(start, DELETE))
    assert merge.show(merged) == text("a|b", executable=True, deleted=True)
    assert not merge.diff(merged, DELETE)


@pytest.mark.parametrize("edit", [text("a|b!|c"), text("a|c"), text("a|b|c", blob=b"new")])
def test_an_edit_survives_the_deletion_of_its_file(history, edit):
    merged = history.apart("a|b|c", DELETE, edit)
    assert (merge.show(merged), kinds(merged)) == (edit, [("deletion", "file")])
    assert kinds(history.save(merged, "a|more")) == [("deletion", "file")]
    assert merge.show(history.save(merged, DELETE)).deleted


@pytest.mark.parametrize("other", [DELETE, ["a!", DELETE], text("a", style="crlf")])
def test_stays_deleted_unless_a_real_edit_went_unseen(history, other):
    merged = history.apart("a", DELETE, other)
    assert (merge.show(merged).deleted, kinds(merged)) == (True, [])


@pytest.mark.parametrize("other", [DELETE, text("a", style="crlf")])
def test_a_file_deleted_a_second_time_stays_deleted(history, other):
    assert merge.show(history.apart("a", [DELETE, "b", DELETE], other)).deleted


def test_a_file_made_again_shows_only_its_new_text(history):
    start = history.create("old|kept")
    again = history.save(start, DELETE, "kept|new")
    assert merge.show(history.sync(start, again)) == text("kept|new")


def test_a_file_made_again_on_both_devices_is_united(history):
    deleted = history.create("old|older", DELETE)
    merged = history.sync(history.save(deleted, "h|a|s"), history.save(deleted, "h|b|s"))
    assert merge.show(merged) in (text("h|a|b|s"), text("h|b|a|s"))
    assert kinds(merged) == []


def test_a_file_made_again_survives_a_concurrent_deletion(history):
    merged = history.apart("old", DELETE, [DELETE, "new"])
    assert (merge.show(merged), kinds(merged)) == (text("new"), [("deletion", "file")])


def test_an_edit_keeps_its_whole_file_though_the_name_was_used_again(history):
    merged = history.apart("---|k: 1|---|a|b", [DELETE, "new"], "---|k: 1|---|a|b|c")
    assert (shown(merged), kinds(merged)) == ("---|k: 1|---|new|a|b|c", [])


def test_a_line_that_the_editor_removed_does_not_come_back_with_its_file(history):
    merged = history.apart("a|b|c", [DELETE, "new"], "a|c")
    assert shown(merged) == "new|a|c"


def test_a_file_put_back_keeps_its_lines_beside_a_new_file_of_that_name(history):
    deleted = history.create("a|b", DELETE)
    merged = history.sync(history.save(deleted, "a|b"), history.save(deleted, "new"))
    assert (shown(merged), kinds(merged)) == ("new|a|b", [])


def test_a_blob_put_back_conflicts_with_a_new_file_of_that_name(history):
    deleted = history.create(text("", blob=b"old"), DELETE)
    merged = history.sync(*(history.save(deleted, text("", blob=blob)) for blob in (b"old", b"new")))
    [conflict] = merge.conflicts(merged)
    assert {side.value for side in conflict.sides} == {b"old", b"new"}


@pytest.mark.parametrize("other", [text("a|b", style="crlf"), ["a", DELETE], ["a", DELETE, "new"]])
def test_a_deleted_file_that_nobody_kept_stays_out_of_the_new_one(history, other):
    assert shown(history.apart("a|b", [DELETE, "new"], other)) == "new"


def test_a_file_put_back_as_it_was_takes_a_concurrent_edit_without_a_question(history):
    merged = history.apart("a|b", [DELETE, "a|b"], "a|b!")
    assert (shown(merged), kinds(merged)) == ("a|b!", [])


def test_what_is_done_to_rescued_lines_holds_when_a_third_device_returns(history):
    start = history.create("a|b")
    merged = history.sync(history.save(start, DELETE, "new"), history.save(start, "a|b|c"))
    tidied = history.save(merged, "new|b|c")
    final = history.sync(tidied, history.save(start, "a|b|z"))
    assert (sorted(merge.show(final).lines), kinds(final)) == (["b", "c", "new", "z"], [])


def test_rescued_lines_are_rescued_again(history):
    start = history.create("a")
    merged = history.sync(history.save(start, DELETE, "new"), history.save(start, "a|b"))
    away = history.save(start, text("a", style="crlf"))
    final = history.sync(history.save(merged, DELETE, "newer"), history.save(merged, "new|a|b|c"), away)
    assert shown(final) == "newer|new|a|b|c"


@pytest.mark.parametrize(
    "values", [("a", "b"), (b"\x00one", b"\x00two"), (("a",), ("a", "b")), (True, 1), ("a", None)]
)
def test_a_field_set_differently_shows_one_value_and_keeps_the_other(history, values):
    start = history.create(text("", blob="old"))
    saves = [text("", blob=value) if value is not None else text("") for value in values]
    a, b = (history.save(start, save) for save in saves)
    merged = history.sync(a, b)
    assert merged == history.sync(b, a)
    [conflict] = merge.conflicts(merged)
    assert (conflict.kind, conflict.where) == ("field", "blob")
    assert {repr(side.value) for side in conflict.sides} == set(map(repr, values))
    assert merge.show(merged).fields["blob"] == conflict.sides[0].value is not None
    assert not merge.diff(merged, merge.show(merged))


def test_a_second_copy_of_a_key_leaves_the_first_ones_conflict_open(history):
    merged = history.apart("---|k: 0|---", "---|k: 1|---", "---|k: 2|---")
    saved = history.save(merged, f"---|k: 3|{merge.show(merged).lines[1]}|---")
    assert {side.value for side in merge.conflicts(saved)[0].sides} == {"k: 1", "k: 2"}


def test_equal_values_different_fields_and_stamps_do_not_conflict(history):
    merged = history.apart(None, text("", same="x", a=1, created=1), text("", same="x", b=2, created=2))
    assert merge.show(merged).fields.keys() == {"same", "a", "b", "created"}
    assert kinds(merged) == []


def test_a_key_set_differently_shows_one_whole_value(history):
    merged = history.apart(
        "---|paths:|  - x|n: 1|---|b", "---|paths:|  - x|  - y|n: 1|---|b", "---|paths: z|n: 2|---|b"
    )
    assert front_matter(merged) in ({"paths": ["x", "y"], "n": 2}, {"paths": "z", "n": 2})
    assert kinds(merged) == [("field", "paths")]
    assert kinds(history.save(merged, shown(merged) + "|more")) == [("field", "paths")]


@pytest.mark.parametrize("base", [None, "body", "---|name: n|---|body"])
def test_front_matter_added_on_both_sides_is_one_mapping(history, base):
    merged = history.apart(base, "---|name: n|a: 1|k: x|---|body", "---|'k': y|name: n|b: 2|---|body")
    assert front_matter(merged) in ({"name": "n", "a": 1, "b": 2, "k": k} for k in "xy")
    assert shown(merged).endswith("|---|body")
    assert kinds(merged) == [("field", "k")]
    assert kinds(history.save(merged, "---|name: n|---|body")) == []


def test_a_key_moved_by_one_and_edited_by_the_other_is_edited(history):
    merged = history.apart("---|a: 1|b: 1|---", "---|b: 1|a: 1|---", "---|a: 2|b: 2|---")
    assert (front_matter(merged), kinds(merged)) == ({"a": 2, "b": 2}, [])


def test_an_edited_key_survives_the_removal_of_all_front_matter(history):
    merged = history.apart("---|a: 1|b: 1|---|body", "body", "---|a: 2|b: 1|---|body")
    assert (shown(merged), kinds(merged)) == ("---|a: 2|---|body", [("field", "a")])


def test_a_line_added_at_the_top_stays_below_new_front_matter(history):
    assert shown(history.apart("body", "top|body", "---|a: 1|---|body")) == "---|a: 1|---|top|body"


@pytest.mark.parametrize("base", [None, note(), note(session="s0")])
def test_stamps_never_conflict(history, base):
    merged = history.apart(base, note(session="s1", body="body|a"), note(session="s2"))
    assert front_matter(merged)["metadata"]["originSessionId"] in ("s1", "s2")
    assert kinds(merged) == []


def test_top_level_stamps_never_conflict(history):
    merged = history.apart("---|a: 1|---", "---|a: 1|modified: x|---", "---|a: 1|modified: y|---")
    assert (len(front_matter(merged)), kinds(merged)) == (2, [])


def test_a_real_change_beats_new_stamps_beside_it(history):
    merged = history.apart(note(session="s0"), note("feedback", "s1"), note(session="s2"))
    assert (shown(merged), kinds(merged)) == (note("feedback", "s1"), [])


def test_real_changes_among_stamps_still_conflict(history):
    assert kinds(history.apart(note(), note("feedback", "s1"), note("project", "s2"))) == [
        ("field", "metadata")
    ]


def test_prose_between_two_rules_is_not_front_matter(history):
    merged = history.apart("---|Some prose|---", "---|Some prose|a|---", "---|Some prose|b|---")
    assert shown(merged) in {"---|Some prose|a|b|---", "---|Some prose|b|a|---"}


def test_new_stamps_do_not_bring_back_a_removed_key(history):
    merged = history.apart(note(session="s0"), "body", note(session="s1"))
    assert (shown(merged), kinds(merged)) == ("body", [])


def test_merged_lines_that_happen_to_read_as_front_matter_are_no_edit(history):
    merged = history.apart("x", "---|k: 0|x", "x|---")
    assert shown(merged) == "---|k: 0|x|---"
    assert not merge.diff(merged, merge.show(merged))
