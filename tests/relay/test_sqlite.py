import random

import pytest

from syncd.relay.archive import Archive
from syncd.relay.policy import Policy
from syncd.relay.storage import spaces
from syncd.relay.storage.database import StorageError
from syncd.relay.storage.sqlite import Sqlite
from syncd_protocol.event import Parcel
from syncd_protocol.reconcile.replica import complete
from tests.rig.replicas import NOW, MemoryReplica


class Stocked:
    """An archive with one space, driven without an event loop."""

    def __init__(self, path):
        self.db, self.device = Sqlite(path), MemoryReplica("a")
        self.space = self.device.found()
        self._archive = Archive(self.db, Policy("token"), lambda: NOW)
        complete(spaces.create(self.db, self.space, NOW))
        self.store(self.device.events[self.space])

    def store(self, event):
        parcel = Parcel(event, self.device.payloads.get(event.id))
        return complete(self._archive.store(self.space, 1, [parcel], lambda _: True))


def test_erased_payloads_of_any_size_leave_the_files(tmp_path):
    relay, chance = Stocked(tmp_path / "relay.db"), random.Random(1)
    marks = {}
    for _ in range(300):
        mark = chance.randbytes(16)
        event = relay.device.edit(relay.space, mark * chance.choice([2, 8, 20, 60, 150, 240, 700]))
        marks[event] = mark
        assert relay.store(event).new
    for event in chance.sample(list(marks), 280):
        assert relay.store(relay.device.erase(relay.space, event)).new
    on_disk = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    found = {event.id for event, mark in marks.items() if mark in on_disk}
    assert found == {event.id for event in marks} - relay.device.erased


def test_a_full_disk_declines_and_keeps_what_it_has(tmp_path):
    relay = Stocked(tmp_path / "relay.db")
    large = relay.device.edit(relay.space, bytes(100_000))
    relay.db.connection.execute("PRAGMA max_page_count = 1")
    assert "disk is full" in relay.store(large).declined
    relay.db.connection.execute("PRAGMA max_page_count = 1000")
    assert relay.store(large).new == 1


def test_a_newer_or_damaged_database_is_named_and_left_alone(tmp_path):
    Sqlite(tmp_path / "newer.db").connection.execute("UPDATE relay_meta SET value = '2'")
    with pytest.raises(StorageError, match="schema version 2"):
        Sqlite(tmp_path / "newer.db")
    (tmp_path / "damaged.db").write_bytes(b"noise" * 1000)
    with pytest.raises(StorageError, match="damaged"):
        Sqlite(tmp_path / "damaged.db")
    assert (tmp_path / "damaged.db").read_bytes() == b"noise" * 1000
