"""`syncd verify`."""

import click

from syncd.cli.app import App, reports
from syncd.cli.terminal import ProgressLine, one_line, paint, plural
from syncd.errors import SyncdError
from syncd.history import verifying
from syncd.history.operations import Rebuild
from syncd.history.reading import open_records
from syncd.log import totals


@click.command()
@click.option("--repair", is_flag=True, help="First derive the state afresh from the log.")
@reports
def verify(app: App, repair: bool) -> None:
    """Check every signature and link in the log, and that the state equals a replay of it.

    \b
    Examples:
      syncd verify
      syncd verify --repair
    """
    if repair:
        app.run(Rebuild())
    app.finish_join()
    progress = ProgressLine()
    with app.db.snapshot():
        faults = verifying.faults(app.db, *open_records(app.home, app.db), progress)
        events = totals.events(app.db)
    progress.close()
    good = f"{paint('✓', 'green')} {plural(events, 'event')}: signatures, links and state all hold."
    app.emit(
        {"ok": not faults, "events": events, "faults": faults}, lambda _: [*map(one_line, faults)] or good
    )
    if faults:
        raise SyncdError(
            f"Found {plural(len(faults), 'fault')}. `syncd verify --repair` mends the state; "
            "for a fault in the log itself, see `syncd doctor`."
        )
