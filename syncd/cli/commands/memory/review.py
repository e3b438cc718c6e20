"""`syncd review`, `syncd approve` and `syncd reject`."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import click

from syncd.cli import memory_view
from syncd.cli.app import App, reports
from syncd.cli.terminal import clean, one_line, paint, plural
from syncd.errors import NotFoundError, SyncdError
from syncd.presence import running_daemon
from syncd.queries import memories
from syncd.queries import review as queries
from syncd.queries.context import viewer_at

Item = dict[str, Any]

_FILES_SHOWN = 10
_LINES_LISTED = 6


def _proposal(app: App, item: Item) -> Iterator[str]:
    """All that an approval covers: where it will apply, every field, and what it retires."""
    proposed = memories.get(app.db, item["memory"])
    shown = proposed.to_json()
    yield paint(f"applies {memory_view.applies_to(shown)}; {memory_view.byline(shown)}", "dim")
    if proposed.title or not item["summary"].endswith(f": {proposed.text}"):
        yield from memory_view.words(shown)
    viewer = viewer_at(app.db, app.settings, app.cwd, app.actor.agent)
    for old in proposed.supersedes:
        with contextlib.suppress(NotFoundError):
            replaced = memories.visible(app.db, old, viewer)
            shown["supersedes"].remove(old)
            yield paint(f"{'forgets' if proposed.withdraws else 'replaces'} {replaced.short_id}:", "cyan")
            yield from (f"    {line}" for line in memory_view.words(replaced.to_json()))
    yield from memory_view.details(shown)


def _body(app: App, item: Item) -> Iterator[str]:
    if item["type"] == "proposal" and "memory" in item and "sides" not in item:
        yield from _proposal(app, item)
    elif "text" in item:
        yield from clean(item["text"]).split("\n")
    for number, side in enumerate(item.get("sides", ()), 1):
        yield paint(f"[{number}] {one_line(side['by'])}", "cyan")
        yield from (f"    {line}" for line in clean(side["text"]).split("\n"))
    files = item.get("files", ())
    yield from map(one_line, files[:_FILES_SHOWN])
    if len(files) > _FILES_SHOWN:
        yield f"and {len(files) - _FILES_SHOWN:,} more"


def _describe(app: App, item: Item, most_lines: int | None) -> Iterator[str]:
    yield f"{paint(item['id'][:8], 'yellow')}  {paint(item['type'], 'bold')}  {one_line(item['summary'])}"
    body = [line for line in _body(app, item) if line or most_lines is None]
    yield from (f"    {line}".rstrip() for line in body[:most_lines])
    if most_lines and len(body) > most_lines:
        yield paint(f"    ... `syncd review {item['id'][:8]}` shows the rest", "dim")


def _listed(app: App, item: Item, most_lines: int | None) -> Iterator[str]:
    yield from _describe(app, item, most_lines)
    yield paint(
        "    " + "   ".join(f"{v}: {one_line(item[v])}" for v in ("approve", "reject") if v in item), "dim"
    )
    yield ""


def _ask(item: Item) -> str:
    """Each key is offered by what it does to this item."""
    sides = [str(n) for n in range(1, len(item.get("sides", ())) + 1) if item["type"] != "proposal"]
    offered = [
        f"[a] {one_line(item.get('approve_label') or item.get('approve', 'approve'))}",
        f"[r] {one_line(item['reject'])}" if "reject" in item else "",
        f"[{'/'.join(sides)}] keep only that one" if sides else "",
        "[s]kip, [q]uit",
    ]
    choices = click.Choice(["a", "r", *sides, "s", "q"], case_sensitive=False)
    return str(click.prompt(", ".join(filter(None, offered)), default="s", type=choices, show_choices=False))


def _walk(app: App, items: list[Item]) -> None:
    for number, listed in enumerate(items, 1):
        try:
            with app.db.snapshot():
                item = queries.to_json(queries.find(app.db, listed["id"]))
                lines = list(_describe(app, item, None))
        except SyncdError:
            continue  # an earlier answer, or another device, has settled it
        print(paint(f"{number} of {len(items)}", "dim"), *lines, "", sep="\n")
        answer = _ask(item)
        if answer == "q":
            return
        try:
            if answer == "r":
                app.change("review.reject", item=item["id"], seen=item.get("seen"))
                print(paint("Rejected.", "green"))
            elif answer != "s":
                pick = int(answer) if answer.isdigit() else None
                app.change("review.approve", item=item["id"], pick=pick, seen=item.get("seen"))
                print(paint(f"Kept side {pick}." if pick else "Approved.", "green"))
        except SyncdError as error:
            app.note(str(error))
        print()


@click.command()
@click.argument("item", metavar="[ID]", required=False)
@click.option("--list", "only_list", is_flag=True, help="List, and ask nothing.")
@reports
def review(app: App, item: str | None, only_list: bool) -> None:
    """Go through all that waits for a person: proposals, conflicts, held files and stale memories.

    At a terminal it asks about each in turn; elsewhere it lists them.

    \b
    Examples:
      syncd review
      syncd review --list
    """
    if app.home.is_set_up and running_daemon(app.home) is None:
        with contextlib.suppress(SyncdError):
            app.call("history.refresh")
    items = queries.waiting(app.db, viewer_at(app.db, app.settings, app.cwd, app.actor.agent))
    if item:
        wanted = queries.find(app.db, item).id
        items = [one for one in items if one["id"] == wanted]
    if items and app.interactive and sys.stdout.isatty() and not (app.json or only_list or app.actor.agent):
        _walk(app, items)
        return
    count = plural(len(items), "item waits", "items wait")
    footer = (
        f"{count}. Settle one with `syncd approve ID` or `syncd reject ID`."
        if items
        else "Nothing waits for you."
    )
    most = None if item else _LINES_LISTED
    app.emit(items, lambda _: [*(line for one in items for line in _listed(app, one, most)), footer])


@click.command()
@click.argument("item", metavar="ID")
@click.option("--pick", type=int, metavar="N", help="Keep only side N of a conflict, counting from 1.")
@reports
def approve(app: App, item: str, pick: int | None) -> None:
    """Let through something that waits, or keep a conflict as it is shown.

    \b
    Examples:
      syncd approve 3fa9
      syncd approve 81bc --pick 2
    """
    app.require_person("approve")
    done = app.change("review.approve", item=item, pick=pick)
    app.emit(done, lambda _: f"{f'Kept side {pick}' if pick else 'Approved'}: {one_line(done['summary'])}")


@click.command()
@click.argument("item", metavar="ID")
@reports
def reject(app: App, item: str) -> None:
    """Turn down something that waits. For a held deletion, that restores what was deleted.

    \b
    Example:
      syncd reject 3fa9
    """
    app.require_person("reject")
    done = app.change("review.reject", item=item)
    app.emit(done, lambda _: f"Rejected: {one_line(done['summary'])}")
