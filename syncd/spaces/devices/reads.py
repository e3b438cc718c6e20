"""Who is in a space, as people see it. Nothing here loads a key."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from syncd import times
from syncd.db.database import Database
from syncd.errors import NotFoundError
from syncd.log import names
from syncd.log.ledger import rosters as spaces
from syncd.log.ledger.rosters import MemberRow
from syncd.spaces.invitations import reads as invitations

SHORT_ID = 8


def folded(name: str) -> str:
    """Reduces a name so that case, spacing and Unicode form do not count."""
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


def _name(db: Database, space: bytes, member: MemberRow) -> str:
    """One's own device tells a team its name only once it has heard of the team, and a paper key never."""
    if name := names.given(db, space, member.device):
        return name
    return (
        "paper-key" if member.holder == "paper" else names.name(db, names.personal_space(db), member.device)
    )


def describe(db: Database, space: bytes, member: MemberRow, now_ms: int) -> dict[str, Any]:
    """Describes a member. An offline invitation is described by its sponsor."""
    described = {
        "id": member.device.hex(),
        "name": _name(db, space, member),
        "kind": member.holder,
        "role": member.role,
        "person": member.person.hex(),
        "this_device": member.device == names.own_device(db),
        "status": "removed" if member.out else "active" if member.is_current(now_ms) else "expired",
        "added": times.iso(member.granted_ms),
        "added_by": names.name(db, space, member.granted_by),
        "expires": times.iso(member.expires_ms) if member.expires_ms else None,
        "removed": None if member.removed_ms is None else times.iso(member.removed_ms),
        "removed_by": member.removed_by and names.name(db, space, member.removed_by),
    }
    if member.holder == "paper" and (invitation := invitations.everything(db, space).get(member.device)):
        expires, team = times.iso(invitation.access.expires_ms), names.teams(db).get(space)
        described |= {
            "kind": "invitation",
            "status": invitation.status(now_ms),
            "expires": expires,
            "team": team,
        }
    return described


def visible(db: Database, space: bytes) -> list[MemberRow]:
    """Lists the members that a person is shown: all but invitations' access keys."""
    hidden = {each.access.device for each in invitations.everything(db, space).values()}
    return [member for member in spaces.members(db, space) if member.device not in hidden]


def listing(db: Database, space: bytes, now_ms: int, *, former: bool = False) -> list[dict[str, Any]]:
    """In order of admission. This device is always there, so that it shows if it is out."""
    own = names.own_device(db)
    members = [each for each in visible(db, space) if former or not each.out or each.device == own]
    described = (describe(db, space, member, now_ms) for member in members)
    return [each for each in described if former or each["status"] == "active" or each["this_device"]]


def team_invitations(db: Database, now_ms: int) -> list[tuple[bytes, MemberRow]]:
    """Lists the open invitations to teams in which this device is an admin, as space and sponsor."""
    own = names.own_device(db)
    return [
        (space, invitation.sponsor)
        for space in names.teams(db)
        if (me := spaces.member(db, space, own)) and me.role == "admin" and not me.out
        for invitation in invitations.everything(db, space).values()
        if invitation.status(now_ms) == "active"
    ]


def find_own(db: Database, wanted: str, now_ms: int) -> tuple[bytes, MemberRow]:
    """Finds what `syncd devices` lists under this name or start of an id, and its space."""
    personal = names.personal_space(db)
    try:
        return personal, find(db, personal, wanted, "syncd devices")
    except NotFoundError:
        found = [each for each in team_invitations(db, now_ms) if _matching(db, each[0], [each[1]], wanted)]
        if len(found) != 1:
            raise
        return found[0]


def find(db: Database, space: bytes, wanted: str, listed_by: str) -> MemberRow:
    """The one member with this name or start of an id. `listed_by` is the command that lists them."""
    matching = _matching(db, space, visible(db, space), wanted)
    found = [member for member in matching if not member.out]
    if len(found) > 1:
        ids = ", ".join(member.device.hex()[:SHORT_ID] for member in found)
        raise NotFoundError(
            f"More than one device answers to {wanted!r}. Use an id from `{listed_by}`: {ids}."
        )
    if found:
        return found[0]
    if matching:
        raise NotFoundError(f"{wanted!r} has already been removed.")
    raise NotFoundError(f"No device is called {wanted!r}. `{listed_by}` lists them.")


def _matching(db: Database, space: bytes, members: Sequence[MemberRow], wanted: str) -> list[MemberRow]:
    """A device picks its own name, so a name never outranks an id as long as the ones that we print."""
    text = folded(wanted)
    by_id = [member for member in members if text and member.device.hex().startswith(text)]
    by_name = [member for member in members if folded(_name(db, space, member)) == text]
    if len(text) >= SHORT_ID:
        return by_id or by_name
    return by_name or (by_id if names.may_be_id(text) else [])
