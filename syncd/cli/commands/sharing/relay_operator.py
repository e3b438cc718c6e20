"""The commands of someone who runs a relay. None needs a device on the machine."""

import functools
import json
import os
import re
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from syncd.cli.app import App, reports
from syncd.cli.terminal import table
from syncd.errors import NotFoundError, UsageError
from syncd.settings import split_address
from syncd.times import iso, now_ms
from syncd_protocol import limits

if TYPE_CHECKING:
    from syncd.relay.storage.database import Database
    from syncd.relay.storage.location import Location
    from syncd.relay.storage.spaces import Space

T = TypeVar("T")
TOKEN_VARIABLE = "SYNCD_RELAY_TOKEN"
_UNITS = ("", "k", "m", "g", "t")
_SHORTEST_PREFIX = 6


def _located(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `--data` and `--database`, as one `location`."""

    @click.option(
        "--data",
        metavar="DIR",
        type=click.Path(file_okay=False, path_type=Path),
        envvar="SYNCD_RELAY_DATA",
        help="The folder of its SQLite database. Default: syncd-relay in your data folder.",
    )
    @click.option(
        "--database", metavar="URL", envvar="SYNCD_RELAY_DATABASE", help="Use PostgreSQL: postgresql://..."
    )
    @functools.wraps(command)
    def run(data: Path | None, database: str | None, **options: Any) -> None:
        import platformdirs

        from syncd.relay.storage.location import Location

        folder = data.expanduser() if data else platformdirs.user_data_path("syncd-relay")
        command(location=Location(folder, database and database.strip()), **options)

    return run


def _limit(flag: str, default: int, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        flag, metavar="N", type=click.IntRange(min=1), default=default, help=f"{text} Default: {default}."
    )


def _read_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", text.strip().lower())
    size = int(float(found[1]) * 1024 ** _UNITS.index(found[2])) if found else 0
    if size < 1:
        raise UsageError(f"Cannot read {text!r} as a size. Write it like 500M or 2G.")
    return size


def _show_size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return f"{size / 1024**power:.1f} {_UNITS[power].upper()}iB" if power else f"{size} B"


def next_step(url: str, token: str | None, *, behind_proxy: bool) -> str:
    """The command to paste on a device. The address that the relay listens on may mean nothing there."""
    from syncd.net.addresses import Address, direct, is_loopback
    from syncd.net.interfaces import reachable_hosts

    bound = Address(url)
    host = next(iter(reachable_hosts(bound.host)), bound.host)
    seen = "https://YOUR-PROXY" if behind_proxy else direct(host, bound.port or 80).url("")
    command = f"syncd relay add {seen} --token {token or 'TOKEN'}"
    if is_loopback(host) and not behind_proxy:
        return f"Only this machine reaches it (--listen 0.0.0.0:{bound.port} lets others). Run: {command}"
    return f"On one of your devices, run: {command}"


@click.command()
@click.option(
    "--listen", metavar="HOST:PORT", default="127.0.0.1:7448", show_default=True, help="Its address."
)
@click.option("--behind-proxy", is_flag=True, help="Take clients' addresses from X-Forwarded-For.")
@click.option(
    "--max-space",
    metavar="SIZE",
    default=_show_size(limits.RELAY_SPACE_BYTES),
    show_default=True,
    help="What one space may hold.",
)
@_limit("--max-connections", limits.RELAY_CONNECTIONS, "Connections to this process.")
@_limit("--max-rate", limits.RELAY_FRAMES_PER_SECOND, "Frames a second from one connection.")
@_limit("--max-slots", limits.RELAY_PAIRING_SLOTS, "Pairing codes open at once.")
@_located
@reports
def serve(
    app: App, location: "Location", listen: str, behind_proxy: bool, max_space: str, **most: int
) -> None:
    """Run a relay in the foreground.

    It takes a new space only with its token: SYNCD_RELAY_TOKEN, or else one that it makes and prints at
    its first start.
    """
    import asyncio
    import logging

    from syncd.relay import main
    from syncd.relay.policy import Policy

    def listening(url: str, token: str | None) -> None:
        if app.json:
            click.echo(json.dumps({"url": url} | ({"token": token} if token else {})))
            return
        click.echo(f"The relay is listening on {url}.")
        if token:
            click.echo(f"Its token is {token}. `syncd relay token` shows it again.")
        click.echo(next_step(url, token, behind_proxy=behind_proxy))

    if (address := split_address(listen)) is None:
        raise UsageError(f"Cannot read {listen!r} as an address. Write HOST:PORT, such as 0.0.0.0:7448.")
    policy = Policy(
        token=os.environ.get(TOKEN_VARIABLE, "").strip(),
        space_bytes=_read_size(max_space),
        connections=most["max_connections"],
        frames_per_second=most["max_rate"],
        slots=most["max_slots"],
    )
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    asyncio.run(main.serve(location, address, policy, listening, behind_proxy=behind_proxy))


def _ask(location: "Location", question: Callable[["Database"], Awaitable[T]]) -> T:
    import asyncio

    async def run() -> T:
        async with location.open() as db:
            return await question(db)

    return asyncio.run(run())


def _described(space: "Space") -> dict[str, Any]:
    return {
        "id": space.id.hex(),
        "events": space.events,
        "bytes": space.bytes,
        "blocked": bool(space.blocked),
        "created": iso(space.created_ms),
        "written": iso(space.written_ms),
    }


def _listed(found: list[dict[str, Any]]) -> Iterable[str]:
    if not found:
        return ["This relay holds no spaces."]
    rows = [
        (
            space["id"][:12],
            f"{space['events']:,}",
            "blocked" if space["blocked"] else _show_size(space["bytes"]),
            space["created"][:10],
            space["written"],
        )
        for space in found
    ]
    return table(rows, ("SPACE", "EVENTS", "SIZE", "SINCE", "LAST WRITE"))


@click.command("spaces")
@_located
@reports
def list_spaces(app: App, location: "Location") -> None:
    """List the spaces on the relay that you run, largest first."""
    from syncd.relay.storage import spaces

    app.emit(list(map(_described, _ask(location, spaces.everything))), _listed)


@click.command()
@click.argument("space")
@click.option("--block", is_flag=True, help="Refuse it from now on, even with the token.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@_located
@reports
def delete(app: App, location: "Location", space: str, block: bool, yes: bool) -> None:
    """Delete a space from the relay that you run. Its devices keep their copies.

    SPACE is the start of an id from `syncd relay spaces`. Deleting a blocked space lifts the block.
    """
    from syncd.relay.storage import spaces

    app.require_person("delete a space from a relay")
    prefix = space.strip().lower()
    found = [each for each in _ask(location, spaces.everything) if each.id.hex().startswith(prefix)]
    if len(prefix) < _SHORTEST_PREFIX or len(found) != 1:
        raise NotFoundError(
            f"{space!r} does not name one space. Give at least {_SHORTEST_PREFIX} characters of an id "
            "from `syncd relay spaces`."
        )
    name = found[0].id.hex()[:12]
    app.confirm(f"Delete the space {name} and its {found[0].events:,} events from the relay?", yes=yes)
    _ask(location, lambda db: spaces.delete(db, found[0].id, now_ms(), block=block))
    then = "It is blocked." if block else "A device that has the token can bring it back; --block stops that."
    app.emit(_described(found[0]) | {"blocked": block}, lambda _: f"Deleted the space {name}. {then}")


@click.command()
@_located
@reports
def token(app: App, location: "Location") -> None:
    """Show the token that your relay made at its first start."""
    from syncd.relay.storage.database import setting

    app.require_person("see a relay's token")
    if (made := _ask(location, lambda db: setting(db, "token"))) is None:
        raise NotFoundError(f"This relay has made no token. It takes one from {TOKEN_VARIABLE}.")
    app.emit({"token": made}, lambda _: made)


COMMANDS = (serve, list_spaces, delete, token)
