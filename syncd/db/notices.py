"""Standing warnings: what is wrong now, and its fix. Whoever posts one clears it."""

from typing import NamedTuple

from syncd.db.database import Database

# The key of the warning that a join has steps left, for readers that need the whole state.
JOINING = "join:"


class Notice(NamedTuple):
    key: str
    message: str
    fix: str


def post(db: Database, key: str, message: str, fix: str) -> None:
    """Records a standing warning, in place of any with the same key."""
    db.execute(
        "INSERT INTO notices VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE"
        " SET (message, fix) = (excluded.message, excluded.fix)"
        " WHERE (message, fix) != (excluded.message, excluded.fix)",
        (_storable(key), _storable(message), _storable(fix)),
    )


def clear(db: Database, key: str) -> None:
    """Removes a warning."""
    db.execute("DELETE FROM notices WHERE key = ?", (_storable(key),))


def replace(db: Database, prefix: str, wanted: list[Notice]) -> None:
    """Makes these the only notices whose key starts with `prefix`."""
    for notice in current(db, prefix):
        if notice not in wanted:
            clear(db, notice.key)
    for notice in wanted:
        post(db, *notice)


def current(db: Database, prefix: str = "") -> list[Notice]:
    """Lists the warnings whose key starts with `prefix`."""
    rows = db.execute(
        "SELECT * FROM notices WHERE substr(key, 1, length(?1)) = ?1 ORDER BY key", (_storable(prefix),)
    )
    return [Notice(*row) for row in rows]


def _storable(text: str) -> str:
    """Notices name files, and a file's name need not be valid UTF-8."""
    return text.encode(errors="backslashreplace").decode()
