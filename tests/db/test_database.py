import sqlite3
import stat
from contextlib import closing

import pytest

from syncd.db.database import SCHEMA_VERSION, Database
from syncd.errors import SyncdError
from syncd.log import store as records
from tests.rig import needs


@pytest.fixture
def db(tmp_path):
    opened = Database.open(tmp_path / "state.db")
    yield opened
    opened.close()


@needs.modes
def test_the_file_is_private(db, tmp_path):
    db.put("key", 1)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("state.db*")} == {0o600}


def test_a_migration_keeps_the_data_and_applies_whole_or_not_at_all(db, tmp_path):
    db.put("kept", [1])
    newer = tmp_path / "schema" / str(SCHEMA_VERSION + 1)
    newer.mkdir(parents=True)
    (newer / "a.sql").write_text("CREATE TABLE added (x);")
    (newer / "b.sql").write_text("not sql;")
    with pytest.raises(sqlite3.Error):
        db.migrate(newer.parent, SCHEMA_VERSION + 1)
    assert db.value("SELECT count(*) FROM sqlite_master WHERE name = 'added'") == 0
    (newer / "b.sql").write_text("INSERT INTO added VALUES (7);")
    db.migrate(newer.parent, SCHEMA_VERSION + 1)
    assert (db.value("SELECT x FROM added"), db.get("kept")) == (7, [1])
    for opener in (Database.open, Database.read):
        with pytest.raises(SyncdError, match="written by a newer syncd"):
            opener(tmp_path / "state.db")


def test_a_failed_attempt_is_undone_alone_and_callbacks_follow_the_commit(db):
    heard = []
    db.on_rollback(lambda: heard.append("rollback"))
    with db.transaction():
        db.put("outer", 1)
        db.after_commit(lambda: heard.append("commit"))
        with pytest.raises(KeyError), db.attempt():
            db.put("inner", 1)
            raise KeyError
        assert heard == ["rollback"]
    assert (db.get("outer"), db.get("inner"), heard) == (1, None, ["rollback", "commit"])


def test_a_reader_does_not_wait_for_the_writer(db, tmp_path):
    db.put("key", "old")
    with db.transaction():
        db.put("key", "new")
        assert Database.read(tmp_path / "state.db").get("key") == "old"


@pytest.mark.parametrize("name", [("a",), ("file", "a\x1fb", "\x1eu\0"), ("", "")])
def test_any_record_name_survives_storage(name):
    assert records.split_name(records.join_name(name)) == name


def test_values_follow_the_fate_of_the_block_that_set_them():
    with closing(Database.open(":memory:")) as db:
        with db.transaction():
            db.put("mark.kept", 1)
            with pytest.raises(KeyError), db.attempt():
                db.put("mark.kept", 2)
                db.put("mark.undone", 2)
                raise KeyError
            db.put("mark.dropped", 3)
            db.drop("mark.dropped")
            db.put("mark.late", 4)
        with pytest.raises(KeyError), db.transaction():
            db.put("mark.late", 5)
            raise KeyError
        assert {key: db.get(key) for key in db.keys("mark.")} == {"mark.kept": 1, "mark.late": 4}


def test_transactions_commit_and_roll_back_among_many_reads(db, tmp_path):
    with db.many_reads(), closing(Database.read(tmp_path / "state.db")) as reader:
        with db.transaction(durable=False):
            db.put("kept", 1)
        with pytest.raises(KeyError), db.transaction():
            db.drop("kept")
            raise KeyError
        assert (db.get("kept"), reader.get("kept")) == (1, 1)
    assert db.scrub()
