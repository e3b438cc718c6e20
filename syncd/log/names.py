"""What devices and teams are called, and which device and personal space are ours."""

from syncd.db.database import Database


def remember_self(db: Database, device: bytes, personal: bytes) -> None:
    """For readers, who do not open the keys."""
    db.put("self", [device.hex(), personal.hex()])


def own_device(db: Database) -> bytes:
    """Returns this device's id."""
    return bytes.fromhex(db.get("self", ["", ""])[0])


def note_shared_key(db: Database) -> None:
    """Notes that events signed with this device's key have come from elsewhere, as a clone's do."""
    db.put("self.shared", own_device(db).hex())


def is_key_shared(db: Database) -> bool:
    """Whether another machine has been found using this device's key."""
    return bool(db.get("self.shared") == own_device(db).hex())


def personal_space(db: Database) -> bytes:
    """Returns the id of the person's own space."""
    return bytes.fromhex(db.get("self", ["", ""])[1])


def put(db: Database, space: bytes, subject: bytes, name: str) -> bool:
    """True if the name is new."""
    changed = db.execute(
        "INSERT INTO names VALUES (?, ?, ?) ON CONFLICT (subject, space)"
        " DO UPDATE SET name = excluded.name WHERE name != excluded.name",
        (space, subject, name),
    )
    return changed.rowcount > 0


def given(db: Database, space: bytes, subject: bytes) -> str:
    """A device's name in one space, or a team's. Empty until that has arrived."""
    return str(db.value("SELECT name FROM names WHERE subject = ? AND space = ?", (subject, space)) or "")


def name(db: Database, space: bytes, subject: bytes) -> str:
    """The given name, or else the start of the id."""
    return given(db, space, subject) or subject.hex()[:8]


def own_name(db: Database) -> str:
    """Returns this device's name."""
    return name(db, personal_space(db), own_device(db))


def devices(db: Database) -> dict[bytes, str]:
    """Every named device. Its name in the personal space wins."""
    sql = "SELECT subject, name FROM names WHERE subject != space ORDER BY space = ?"
    return dict(db.execute(sql, (personal_space(db),)))


def teams(db: Database) -> dict[bytes, str]:
    """Returns the teams' names by space."""
    sql = "SELECT space, name FROM names WHERE subject = space AND space != ? ORDER BY name, space"
    return dict(db.execute(sql, (personal_space(db),)))


def may_be_id(text: str) -> bool:
    """Whether to try this as the start of a device's id. "a", "db" or "cafe" is more likely a wrong name."""
    return len(text) > 4 or any(c.isdigit() for c in text)
