"""`syncd erase`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from syncd.cli.app import PATH, App, reports
from syncd.cli.terminal import one_line, paint, plural
from syncd.history.erasing import Erase
from syncd.history.reads import find_record
from syncd.log import labels
from syncd.system.streams import is_terminal

ADVICE = (
    "If it was a secret, rotate it anyway: models, backups and devices that never sync again have seen it."
)


def _render(done: dict[str, Any]) -> Iterator[str]:
    yield f"Erased from {plural(done['events'], 'event')} here. Devices and relays follow as they hear."
    for other in done["elsewhere"]:
        yield f"The text is also in {one_line(other)}. Erase it there too."
    yield paint(ADVICE, "yellow")


@click.command()
@click.argument("target", metavar="ID or FILE", type=PATH)
@click.option("--match", is_flag=True, help="Erase only the text on standard input, in every version.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@reports
def erase(app: App, target: str, match: bool, yes: bool) -> None:
    """Destroy a memory or a file, with its history, on every device and relay. There is no undo.

    \b
    Examples:
      syncd erase 3fa9c1d2
      pbpaste | syncd erase notes/deploy.md --match --yes
    """
    Erase.admit(app.actor)
    app.finish_join()
    what = labels.short(find_record(app.db, app.cwd, target)[1])
    app.confirm(f"Destroy {'that text in ' if match else ''}{what} everywhere, for good?", yes=yes)
    text = None
    if match:
        text = (
            click.prompt("Text to erase", hide_input=True, err=True)
            if is_terminal(sys.stdin)
            else app.read_input()
        )
    app.emit({**app.run(Erase(target=target, match=text)), "advice": ADVICE}, _render)
