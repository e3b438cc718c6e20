"""Taking the copies that syncd wrote off this disk, without deleting them on any other device."""

import contextlib
from collections.abc import Iterable, Sequence

from syncd.mirrors import linked, store, writer
from syncd.mirrors.places import Place
from syncd.mirrors.service import Mirrors
from syncd.mirrors.visit import Context


def remove_arrived_files(mirrors: Mirrors) -> list[str]:
    """Deletes the files that came from elsewhere and were never edited, and stops mirroring."""
    context = mirrors.context
    db, places = context.db, context.places
    arrived = [(place, base) for place in places for base in store.present(db, place.id) if base.arrived]
    _ask_about_links(context, arrived)
    with db.transaction():
        for owner in dict.fromkeys(place.owner for place in places):
            mirrors.set_roots(owner, ())
    return [place.root.local(base.local) for place, base in arrived if writer.withdraw(context, place, base)]


def remove_copies(context: Context, name: str, folder: str, *, but: Sequence[str]) -> None:
    """Deletes the unedited files that syncd wrote in a folder that is no longer mirrored.

    `but` lists the real folders of roots to leave alone.
    """
    for place in context.places.named(name):
        bases = store.present_in(context.db, place.id, folder)
        _ask_about_links(context, ((place, base) for base in bases))
        # Forgotten first, so that their absence can never be taken for a deletion.
        with context.db.transaction(durable=bool(bases)):
            for base in bases:
                store.drop_base(context.db, place.id, base.path)
        for base in bases:
            if base.arrived and place.real not in but:
                writer.withdraw(context, place, base)


def _ask_about_links(context: Context, files: Iterable[tuple[Place, store.Base]]) -> None:
    """Does any waiting for git first, since there is no starting again once these files are forgotten."""
    for place, base in files:
        with contextlib.suppress(OSError):
            linked.link_to(context.world.disk, place, base.local)
