"""`syncd up` and `syncd down`."""

import os
import socket
import sqlite3
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import click

from syncd import settings
from syncd.agents import registry
from syncd.agents.host import Host
from syncd.cli import launch, service
from syncd.cli.app import App, reports
from syncd.cli.terminal import one_line, paint, table, tilde
from syncd.client import Client
from syncd.errors import SyncdError, UsageError
from syncd.presence import running_daemon
from syncd.queries.agents import will_touch
from syncd.store import notices
from syncd.store.database import DamagedError
from syncd.web import process as web

F = TypeVar("F", bound=Callable[..., Any])


class Flags(NamedTuple):
    """None leaves what was remembered."""

    name: str | None = None
    listen: str | None = None
    lan: bool | None = None
    service: bool | None = None


def up_flags(command: F) -> F:
    """The options that `up` and `join` share. They arrive as `name`, `listen`, `lan` and `service`."""
    for option in (
        click.option("--service/--no-service", default=None, help="Start at login, with systemd or launchd."),
        click.option("--lan/--no-lan", default=None, help="Find peers on the local network."),
        click.option("--listen", metavar="HOST:PORT", help="Where peers reach it. Port 0 picks a free one."),
        click.option("--name", help="What to call this device. Default: its host name."),
    ):
        command = option(command)
    return command


def _set_up_here(client: Client, operation: str, args: dict[str, Any]) -> Any:
    from syncd.engine.call import Call
    from syncd.engine.opening import open_engine

    with open_engine(client.home, create=not client.home.is_set_up) as engine:
        return engine.perform(operation, Call(client.actor, client.cwd), args)


def _variables() -> dict[str, str]:
    return {name: os.environ[name] for name in registry.VARIABLES if name in os.environ}


def _remember(app: App, flags: Flags) -> None:
    if flags.listen is not None and settings.split_address(flags.listen) is None:
        raise UsageError(f"--listen takes HOST:PORT, such as 0.0.0.0:{settings.DEFAULT_PORT} or 127.0.0.1:0.")
    before = settings.load(app.home)
    given = {key: value for key, value in flags._asdict().items() if key != "name" and value is not None}
    app.settings = settings.update(app.home, **given)
    if (before.listen, before.lan) != (app.settings.listen, app.settings.lan):
        launch.stop(app.home)
    launch.replace_older_daemon(app.home)


def _set_up(app: App, flags: Flags) -> dict[str, Any]:
    """Names the device, and makes the keys and the personal space if there are none."""
    hostname = socket.gethostname().partition(".")[0][:64] or "device"
    args = {"name": flags.name, "hostname": hostname, "env": _variables()}
    device: dict[str, Any] = Client(app.home, app.actor, app.cwd).call_or(_set_up_here, "setup.up", args)
    return device


def _install_service(app: App) -> service.Manager | None:
    if not app.settings.service:
        service.remove(app.home)
    elif manager := service.available(app.home):
        try:
            service.install(manager)
        except SyncdError as error:
            app.note(f"{error} Carrying on without a service.")
        else:
            return manager
    return None


def bring_up(app: App, flags: Flags) -> dict[str, Any]:
    """Sets up as needed, and returns once the daemon is ready."""
    _remember(app, flags)
    # A new device needs keys before a daemon can start. An old one may need the daemon to repair it first.
    device = None if app.home.is_set_up else _set_up(app, flags)
    manager = _install_service(app)
    running = launch.start(app.home)
    if device is None:
        device = _set_up(app, flags)
    else:
        app.call("history.refresh")  # answered once the daemon has written the first briefings
    for notice in notices.current(app.db, "repair:"):
        app.note(f"{notice.message} {notice.fix}")
    return {
        "device": device,
        "daemon": {"running": True, "pid": running.pid, "listen": running.listen},
        "service": manager and manager.name,
        "advice": manager and service.lingering_advice(manager),
    }


def touches_here(app: App) -> list[dict[str, str]]:
    env = (app.db.get("env", {}) if app.home.is_set_up else {}) | _variables()
    host = Host({name: value for name, value in env.items() if value})
    return [
        {key: str(value) for key, value in touch._asdict().items()}
        for touch in will_touch(app.settings, host)
    ]


def touch_lines(touches: list[dict[str, str]], verb: str) -> Iterator[str]:
    if not touches:
        yield "No coding agent is installed here yet. One that is installed later is picked up."
        return
    yield f"syncd {verb} these files:"
    rows = [(paint(t["agent"], "cyan"), tilde(t["path"]), paint(one_line(t["what"]), "dim")) for t in touches]
    yield from table(rows, indent="  ")


def _render(result: dict[str, Any], first: bool) -> Iterator[str]:
    name, listen = one_line(result["device"]["name"]), result["daemon"]["listen"]
    yield f"{paint('●', 'green')} {paint(name, 'bold')} is up, listening on {listen}."
    if result["service"]:
        yield f"{result['service']} starts it at login. {result['advice'] or ''}".rstrip()
    else:
        yield "It runs detached, with no service: after a reboot, run `syncd up` again."
    yield from touch_lines(result["touches"], "looks after")
    if first:
        yield ""
        yield "To add a machine, run `syncd invite` here, then `syncd join CODE` there."


@click.command()
@up_flags
@click.option("--foreground", is_flag=True, help="Run the daemon in this process, until it is stopped.")
@click.option("--dry-run", is_flag=True, help="Say what it would touch, and change nothing.")
@reports
def up(app: App, foreground: bool, dry_run: bool, **flags: Any) -> None:
    """Set up this device and start the daemon. Safe to repeat; flags are remembered.

    \b
    Examples:
      syncd up
      syncd up --dry-run
      syncd up --name laptop --listen 0.0.0.0:7500 --no-lan
    """
    first = not app.home.is_set_up
    if dry_run:
        heading = f"Nothing was changed. syncd would keep its state in {tilde(app.home.root)}."
        plan = {"state": str(app.home.root), "touches": (touches := touches_here(app))}
        app.emit(plan, lambda _: [heading, *touch_lines(touches, "would look after")])
    elif foreground:
        _remember(app, Flags(**flags))
        _serve_here(app, Flags(**flags))
    else:
        from syncd.cli.commands.agents.connect import offer

        result = bring_up(app, Flags(**flags)) | {"touches": touches_here(app)}
        app.emit(result, lambda _: _render(result, first))
        offer(app)


def _serve_here(app: App, flags: Flags) -> None:
    import json

    from syncd.daemon.main import serve

    try:
        device = _set_up(app, flags)
    except (sqlite3.DatabaseError, DamagedError):
        device = {"name": flags.name or "This device"}  # the daemon repairs it, or says why not

    def ready() -> None:
        running = launch.wait_until_ready(app.home)
        result = {"device": device, "daemon": {"running": True, "pid": running.pid, "listen": running.listen}}
        said = f"{one_line(device['name'])} is up, listening on {running.listen}. Ctrl-C stops it."
        print(json.dumps(result) if app.json else said, flush=True)

    if running_daemon(app.home) or not serve(app.home, ready):
        raise SyncdError("This device's daemon is already running. Stop it first with `syncd down`.")


@click.command()
@reports
def down(app: App) -> None:
    """Stop the daemon and the web page. Commands still work, and `syncd sync` still syncs.

    \b
    Example:
      syncd down
    """
    web.stop(app.home)
    stopped = launch.stop(app.home)
    app.emit({"stopped": stopped}, lambda _: "Stopped." if stopped else "The daemon was not running.")
