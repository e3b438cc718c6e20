"""One contract, kept by the real disk and by the fake that stands in for it."""

import errno
import os
import sys

import pytest

from syncd.disk import swap
from syncd.disk.interface import Kind
from syncd.disk.local import LocalDisk
from syncd.system import files
from tests.rig import needs
from tests.rig.disk import FakeDisk

pytestmark = needs.modes


@pytest.fixture(params=["real", "real without atomic renames", "fake"])
def disk(request, tmp_path, monkeypatch):
    if "without" in request.param:
        monkeypatch.setattr("syncd.system.posix.calls.libc", object())
    made = FakeDisk() if request.param == "fake" else LocalDisk()
    made.make_folders(str(tmp_path))
    return made


@pytest.fixture
def at(tmp_path):
    return lambda name="": os.path.normpath(tmp_path.resolve() / name)


def link(disk, path, target):
    disk.user_link(path, target) if isinstance(disk, FakeDisk) else os.symlink(target, path)


def data(disk, path):
    reading = disk.read(path, 100)
    return reading and reading.data


def test_what_is_created_can_be_listed_and_read(disk, at):
    disk.make_folders(at("b/c"))
    disk.create(at("a"), b"text", 0o751, exact=True)
    disk.flush([at("a"), at(), *(at(f"absent/{n}") for n in range(20))])
    assert {name: stat.kind for name, stat in disk.entries(at()).items()} == {
        "a": Kind.FILE,
        "b": Kind.FOLDER,
    }
    assert disk.names(at()) == ["a", "b"]
    reading = disk.read(at("a"), 4)
    assert (reading.data, reading.stat.size, reading.stat.mode, reading.busy) == (b"text", 4, 0o751, False)
    assert not disk.predates_boot(reading.stat)


def test_absence_is_none_and_other_failures_are_errors(disk, at):
    disk.create(at("a"), b"text", 0o644)
    assert [disk.stat(at("b")), disk.stat(at("a/b")), disk.read(at("b"), 9), disk.remove(at("b"))] == [
        None
    ] * 4
    for code, call in [
        (errno.EFBIG, lambda: disk.read(at("a"), 3)),
        (errno.EISDIR, lambda: disk.read(at(), 9999)),
        (errno.EEXIST, lambda: disk.create(at("a"), b"", 0o644)),
        (errno.ENOENT, lambda: disk.create(at("b/c"), b"", 0o644)),
        (errno.ENOENT, lambda: disk.entries(at("b"))),
        (errno.ENOTDIR, lambda: disk.entries(at("a"))),
        (errno.ENOENT, lambda: disk.exchange(at("a"), at("b"))),
    ]:
        with pytest.raises(OSError) as raised:
            call()
        assert raised.value.errno == code


def test_moving_replaces_nothing_and_exchanging_loses_nothing(disk, at):
    disk.create(at("a"), b"one", 0o644)
    disk.create(at("b"), b"two", 0o644)
    with pytest.raises(FileExistsError):
        disk.move(at("a"), at("b"))
    disk.exchange(at("a"), at("b"))
    disk.move(at("a"), at("c"))
    assert {name: data(disk, at(name)) for name in disk.names(at())} == {"b": b"one", "c": b"two"}


def test_only_an_empty_folder_is_removed(disk, at):
    disk.make_folders(at("a/b"))
    assert [disk.remove_folder(at(name)) for name in ("a", "a/b", "a", "a")] == [False, True, True, False]


def test_a_signature_never_hides_a_change(disk, at):
    seen = []
    for text in (b"one", b"two", b"six"):
        disk.remove(at("a"))
        disk.create(at("a"), text, 0o644)
        seen += filter(None, [disk.stat(at("a")).signature])
    assert len(seen) == len(set(seen))


def test_rewriting_follows_a_link_and_keeps_the_mode(disk, at):
    disk.create(at("target"), b"old", 0o660, exact=True)
    link(disk, at("link"), "target")
    assert disk.real(at("link")) == at("target")
    assert swap.rewrite(disk, at("link"), b"old", b"new")
    assert (data(disk, at("target")), disk.stat(at("link")).mode) == (b"new", 0o660)
    assert disk.stat(at("link"), follow=False).kind is Kind.LINK


@pytest.mark.parametrize(("old", "new"), [(b"stale", b"ours"), (b"stale", None), (None, b"ours")])
def test_rewriting_yields_to_a_save_that_it_did_not_see(disk, at, old, new):
    disk.create(at("a"), b"theirs", 0o644)
    assert not swap.rewrite(disk, at("a"), old, new)
    assert (disk.names(at()), data(disk, at("a"))) == (["a"], b"theirs")


@pytest.mark.parametrize("is_swept", [False, True])
def test_rewriting_first_brings_back_a_file_that_a_crash_left_aside(at, is_swept):
    disk, staged = LocalDisk(), swap.temporary(at("a"))
    disk.create(files.exchanged_through(staged), b"theirs", 0o644)
    if not is_swept:
        disk.create(staged, b"theirs and ours", 0o644)
    assert not swap.rewrite(disk, at("a"), None, b"ours")
    assert (disk.names(at()), data(disk, at("a"))) == (["a"], b"theirs")


def test_a_displaced_save_that_cannot_be_put_back_is_kept(disk, at, monkeypatch):
    def refuse(first, second):
        raise PermissionError(errno.EACCES, "It is open in another program", first)

    def after_a_save(first, second, exchange=disk.exchange):
        disk.remove(second)
        disk.create(second, b"theirs", 0o644)
        exchange(first, second)
        monkeypatch.setattr(disk, "exchange", refuse)

    disk.create(at("a"), b"old", 0o644)
    monkeypatch.setattr(disk, "exchange", after_a_save)
    assert not swap.rewrite(disk, at("a"), b"old", b"ours")
    assert [data(disk, at(name)) for name in filter(swap.is_set_aside, disk.names(at()))] == [b"theirs"]


def test_rewriting_makes_folders_only_inside_an_anchor_that_is_there(disk, at):
    for path in ("home/app/a", "home/app/rules/a", "home/beside/a"):
        with pytest.raises(FileNotFoundError):
            swap.rewrite(disk, at(path), None, b"ours", anchor=at("home/app"))
    assert not swap.rewrite(disk, at("home/app/a"), b"old", b"ours")
    assert disk.stat(at("home")) is None

    disk.make_folders(at("home/app"))
    assert swap.rewrite(disk, at("home/app/one/two/a"), None, b"ours", anchor=at("home/app"))
    assert data(disk, at("home/app/one/two/a")) == b"ours"


def test_rewriting_inside_an_anchor_does_not_make_what_a_link_led_to(disk, at):
    disk.make_folders(at("agent"))
    link(disk, at("agent/rules"), at("dotfiles/rules"))
    with pytest.raises(FileNotFoundError):
        swap.rewrite(disk, at("agent/rules/new/a"), None, b"ours", anchor=at("agent"))
    assert disk.stat(at("dotfiles")) is None


def test_rewriting_creates_and_removes_even_the_longest_name(disk, at):
    path = at("new/" + "n" * 255)
    assert swap.rewrite(disk, path, None, b"one") and data(disk, path) == b"one"
    assert swap.rewrite(disk, path, b"one", None) and disk.names(at("new")) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file has a writer")
def test_a_file_that_is_open_for_writing_is_busy_and_is_not_replaced(at):
    disk = LocalDisk()
    with open(at("a"), "wb", buffering=0) as file:
        file.write(b"one")
        assert disk.read(at("a"), 9).busy
        assert not swap.rewrite(disk, at("a"), b"one", b"ours")
        file.write(b" two")
    assert disk.read(at("a"), 9)[::2] == (b"one two", False)


def test_a_claim_keeps_other_devices_out_under_any_name(at):
    first, second = LocalDisk(), LocalDisk()
    os.symlink(at(), at("link"))
    assert first.claim(at()) and first.claim(at("link")) and not second.claim(at())
    first.release()
    assert second.claim(at())


def test_a_power_cut_loses_what_was_not_flushed():
    disk = FakeDisk()
    for name in ("whole", "torn"):
        disk.create(f"/{name}", b"text", 0o644)
    disk.flush(["/whole", "/"])
    disk.create("/lost", b"text", 0o644)
    disk.power_cut()
    assert disk.files("/") == {"torn": b"", "whole": b"text"}


def test_a_folder_is_flushed_again_only_if_its_names_may_have_changed(tmp_path, monkeypatch):
    flushed, disk, folder, file = [], LocalDisk(), str(tmp_path), str(tmp_path / "a")
    monkeypatch.setattr(files, "flush_path", flushed.append)
    (tmp_path / "a").write_text("one")
    for path in (file, folder):
        os.utime(path, (1_000_000, 1_000_000))
    disk.flush([file, folder])
    disk.flush([file, folder])
    assert flushed == [file, folder, file]
    (tmp_path / "b").write_text("two")
    disk.flush([folder])
    assert flushed[3:] == [folder]
