"""`syncd log`."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import click

from syncd import times
from syncd.cli.app import PATH, App, reports
from syncd.cli.terminal import clean, colour_wanted, columns, one_line, pager, paint
from syncd.history import reads as queries
from syncd.history.titles import Titles
from syncd.log import changes
from syncd.memories.context import viewer_at

Entry = dict[str, Any]

_FOLLOW_BACKLOG = 10
_WHO_AND_HOW = itemgetter("device", "agent", "action", "team", "effect")
_ACTION_COLOURS = {"add": "green", "approve": "green", "delete": "red", "forget": "red", "erase": "red"}
_PLAIN_ACTIONS = {
    "merge": ("merge", "joins edits made apart"),
    "merge-conflict": ("merge", "keeps both sides of a conflict"),
    "follow": ("merge", "an edit made under its old name"),
    "tidy": ("merge", "its edits went to the new name"),
    "keep": ("settle", "keeps lines that stand twice"),
    "reopen": ("undo", "back in review"),
    # Both add what the device had before: before syncd mirrored it, or before it joined.
    "found": ("add", "was there already"),
    "carry": ("add", "brought along"),
}
_PATCH_COLOURS = {"+": ("green",), "-": ("red",), "@": ("cyan",)}
_EFFECTS = {
    "pending": "cannot be read yet",
    "invalid": "set aside",
    "erased": "erased",
    "held": "has no effect",
}


def plain_action(action: str) -> tuple[str, str]:
    """A verb that a person knows, and a remark."""
    return _PLAIN_ACTIONS.get(action) or (one_line(action, 12), "")


@lru_cache(maxsize=1024)
def _described(
    label: str, device: str, agent: str | None, done: str, team: str | None, effect: str, colour: bool
) -> tuple[str, int]:
    """Who did what to which record, and how long that is unpainted. A long history repeats few of these."""
    who = one_line(device) + (f"/{one_line(agent, 20)}" if agent else "")
    action, remark = plain_action(done)
    marks = [remark, f"team {one_line(team)}" if team else "", _EFFECTS.get(effect, "")]
    cells = [
        who.ljust(14),
        action.ljust(7),
        one_line(label) + "".join(f" ({mark})" for mark in marks if mark),
    ]
    styles = [("cyan",), tuple(filter(None, [_ACTION_COLOURS.get(action)])), ("bold",)]
    painted = [paint(cell, *style) for cell, style in zip(cells, styles, strict=True)] if colour else cells
    return "  ".join(painted), len("  ".join(cells))


def render(entry: Entry, width: int | None = None, colour: bool | None = None) -> Iterator[str]:
    """Yields the lines for one entry of the log, cut to `width` if given."""
    renamed, colour = entry.get("renamed"), colour_wanted() if colour is None else colour
    label = f"{one_line(renamed['from'])} -> {one_line(renamed['to'])}" if renamed else entry["label"]
    what, used = _described(label, *_WHO_AND_HOW(entry), colour)
    event, time = entry["id"][:8], times.local(entry["time_ms"])[:16]
    room = max(width - len(f"{event}  {time}  ") - used - 2, 0) if width else 100
    title = one_line(entry["title"], width - 4 if width else room) if entry["title"] else ""
    fits = len(title) <= room
    if colour:
        event, time = paint(event, "yellow"), paint(time, "dim")
    yield f"{event}  {time}  {what}  {title if fits else ''}".rstrip()
    if not (fits or entry.get("patch")):
        yield f"    {title}"
    for line in entry.get("patch", ()):
        yield "    " + paint(clean(line), *_PATCH_COLOURS.get(line[:1], ()))
    if entry.get("patch"):
        yield ""


def _with_patches(app: App, entries: Iterable[Entry]) -> Iterator[Entry]:
    from syncd.history import reading
    from syncd.history.rewinding import Rewinder

    _, records = reading.open_records(app.home, app.db)
    rewinder = Rewinder(records)
    return (entry | {"patch": reading.patch(app.db, records, entry["id"], rewinder)} for entry in entries)


@click.command()
@click.argument("target", metavar="[ID or FILE]", type=PATH, required=False)
@click.option("-n", "--limit", type=click.IntRange(0), metavar="N", help="Show only the newest N.")
@click.option("-p", "--patch", is_flag=True, help="Show what each event changed.")
@click.option("--device", metavar="D", help="Only what this device wrote.")
@click.option("--agent", metavar="A", help="Only what this agent wrote.")
@click.option("--session", metavar="S", help="Only what one agent session wrote.")
@click.option("--since", metavar="T", help="Only since a time: 2h, yesterday, 2027-01-31.")
@click.option(
    "-f", "--follow", is_flag=True, help="Print events as they come, oldest first; JSON, one a line."
)
@reports
def log(
    app: App,
    target: str | None,
    limit: int | None,
    patch: bool,
    device: str | None,
    agent: str | None,
    session: str | None,
    since: str | None,
    follow: bool,
) -> None:
    """Show what changed, newest first.

    \b
    Examples:
      syncd log -n 20
      syncd log -p ~/.claude/CLAUDE.md
      syncd log --agent codex --since yesterday
    """
    db, width, colour = app.db, columns(), colour_wanted()
    viewer = viewer_at(db, app.settings, app.cwd, app.actor.agent)
    since_ms = times.parse_time(since, times.now_ms(), future=False) if since else None
    wanted = queries.selection(db, app.cwd, target, device, agent, session, since_ms)

    def entries(wanted: changes.Filter, limit: int | None) -> Iterator[Entry]:
        found = islice(queries.entries(db, wanted, viewer, Titles(app.home, db).after), limit)
        return _with_patches(app, found) if patch else found

    if follow:
        limit = _FOLLOW_BACKLOG if limit is None else limit
        while True:
            with db.snapshot():
                new, last = list(entries(wanted, limit)), changes.last_row(db)
            for entry in reversed(new):
                print(json.dumps(entry) if app.json else "\n".join(render(entry, width, colour)), flush=True)
            wanted, limit = wanted._replace(after_row=last), None
            queries.wait_for_event(db, last)
    elif app.json:
        print(json.dumps(list(entries(wanted, limit))))
    else:
        found = entries(wanted, limit)
        if (first := next(found, None)) is None:
            app.note("No event matches.")
            return
        with pager() as output:
            for entry in chain([first], found):
                output.write("\n".join(render(entry, width, colour)) + "\n")
