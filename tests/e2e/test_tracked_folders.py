"""Tracked folders, through real daemons and the command line."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rig.machines import read, wait_until, write


def test_saves_and_deletions_cross_by_themselves_and_a_vanished_folder_waits(machines):
    a, b = machines.paired("a", "b")
    write(a.home / "notes/n.md", "shared\nfrom a\n")
    write(b.home / "notes/n.md", "shared\nfrom b\n")
    here = a.track()
    a.run("sync")
    there = b.track()
    wait_until(lambda: "from b" in read(here / "n.md") and read(here / "n.md") == read(there / "n.md"))
    assert b.run("originals", there / "n.md").stdout == "shared\nfrom b\n"

    for number in range(12):
        write(here / f"sub/{number}.md", f"note {number}\n")
    wait_until(lambda: len(list(there.glob("sub/*.md"))) == 12)
    (there / "n.md").unlink()
    # A deleted file leaves by way of a temporary name, which must not vanish under `rmtree`.
    wait_until(lambda: [path.name for path in here.iterdir()] == ["sub"], "the deletion")

    shutil.rmtree(here)
    a.run("sync", code=1)
    (item,) = a.json("review")
    assert item["type"] == "deletion"
    a.run("reject", item["id"])
    assert read(here / "sub/7.md") == read(there / "sub/7.md") == "note 7\n"
    wait_until(
        lambda: write(here / "sub/7.md", "still watched\n") and read(there / "sub/7.md") == "still watched\n"
    )


@pytest.mark.slow
def test_no_line_is_lost_while_both_sides_keep_appending(machines):
    pair = machines.paired("a", "b")
    files = [machine.track() / "n.md" for machine in pair]
    write(files[0], "start\n")
    wait_until(lambda: read(files[1]))

    def append(side):
        for number in range(300):
            subprocess.run(["sh", "-c", f'echo {side}x{number} >> "$0"', files[side]], check=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(append, (0, 1)))
    expected = sorted(["start", *(f"{side}x{number}" for side in (0, 1) for number in range(300))])
    wait_until(lambda: read(files[0]) == read(files[1]) and sorted(read(files[0]).split()) == expected)


def test_erased_text_leaves_every_copy_and_cannot_be_saved_back(machines):
    a, b = machines.paired("a", "b")
    here, there = a.track(), b.track()
    write(here / "n.md", "the door opens to tulip-nine\n")
    wait_until(lambda: read(there / "n.md"))
    a.run("erase", here / "n.md", "--match", "--yes", stdin="tulip-nine")
    wait_until(lambda: "tulip" not in read(there / "n.md"))
    write(there / "n.md", "the door opens to tulip-nine\nand more\n")
    b.run("sync", code=1)
    assert [item["type"] for item in b.json("review")] == ["secret"]
    assert "tulip" not in read(here / "n.md")
    wait_until(lambda: not any(b"tulip" in path.read_bytes() for path in b.state.root.glob("*.db*")))
    assert b.state.database in b.state.root.glob("*.db*")


def test_tracking_refuses_what_would_do_harm_and_untracking_keeps_the_files(machines):
    a = machines("a").up()
    note = write(a.home / "notes/n.md", "one\n")
    assert a.json("track", "notes")["files"] == 1
    for arguments, code, cause in [
        ((note, "--as", "file"), 1, "already mirrored"),
        (("other", "--as", "notes"), 1, "already tracked"),
        (("notes", "--as", "other"), 1, "already tracked"),
        ((a.state.root.parent, "--as", "all"), 1, "keys"),
        (("other", "--as", "a/b"), 2, "name"),
    ]:
        assert cause in a.run("track", *arguments, code=code).stderr
    events = a.status()["events"]
    a.run("untrack", "notes")
    assert (a.json("track"), read(note), a.status()["events"]) == ([], "one\n", events)
    assert "Nothing is tracked" in a.run("untrack", "notes", code=1).stderr


def test_the_id_that_search_gives_a_file_works_in_show_and_log(machines):
    a = machines("a").up()
    write(a.track() / "n.md", "Pelicans nest on the roof\n")
    a.run("sync")
    short = a.json("search", "pelicans")[0]["id"][:8]
    assert a.json("show", short)["text"] == "Pelicans nest on the roof"
    assert [entry["record"] for entry in a.json("log", short)] == ["notes/n.md"]
