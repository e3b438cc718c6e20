"""What every command is given: the device, the caller, and the ways to ask and to answer."""

import functools
import json
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar

import click

from syncd import settings
from syncd.actor import Actor, detect
from syncd.cli.terminal import ProgressLine, clean
from syncd.db.database import Database
from syncd.errors import SyncdError
from syncd.home import Home
from syncd.system import shell
from syncd.system.paths import portable
from syncd.system.streams import is_terminal

if TYPE_CHECKING:
    from syncd.operations import Operation

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
AGENT_FLAG = "syncd.agent"
_JSON_FLAG = "syncd.json"


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(shell.typed_path(value), param, ctx)


# For an argument that can be a path: shells complete it, and the command does its own checking.
PATH = _Path(readable=False)


class App:
    def __init__(self, *, as_json: bool = False, agent: str | None = None) -> None:
        self.home = Home.locate()
        self.json = as_json
        self.actor: Actor = detect(os.environ, agent)
        try:
            self.cwd = portable(os.getcwd())
        except FileNotFoundError:
            raise SyncdError("The current folder no longer exists. Change to another one.") from None

    @functools.cached_property
    def settings(self) -> settings.Settings:
        """The settings, as the file has them."""
        return settings.load(self.home)

    @functools.cached_property
    def db(self) -> Database:
        """The state, for reading."""
        self.home.require_set_up()
        return Database.read(self.home.database)

    @property
    def interactive(self) -> bool:
        """Whether a person at a terminal can answer a question."""
        return is_terminal(sys.stdin) and is_terminal(sys.stderr)

    def run(self, operation: "Operation[T]") -> T:
        """Runs an operation, and shows its progress."""
        from syncd.cli.launch import replace_older_daemon
        from syncd.client import Client

        replace_older_daemon(self.home)
        with closing(ProgressLine()) as progress:
            return Client(self.home, self.actor, self.cwd, progress).run(operation)

    def finish_join(self) -> None:
        """Lets a join that has steps left end, for a command that reads the whole state by itself."""
        from syncd.db import notices

        if notices.current(self.db, notices.JOINING):
            from syncd.history.operations import Refresh

            self.run(Refresh())

    def change(self, operation: "Operation[T]") -> T:
        """Runs a change that other devices should get. It says so if nothing will send it."""
        from syncd.spaces.peers.reads import shared_spaces
        from syncd.system.presence import running_daemon
        from syncd.times import now_ms

        result = self.run(operation)
        if not self.json and running_daemon(self.home) is None and shared_spaces(self.db, now_ms()):
            self.note("The daemon is stopped, so other devices get this after `syncd up` or `syncd sync`.")
        return result

    def emit(self, value: T, render: Callable[[T], Iterable[str] | str]) -> None:
        """Prints `value` as JSON under --json, and otherwise the lines that `render` makes of it."""
        if self.json:
            print(json.dumps(value, indent=2))
            return
        lines = render(value)
        for line in [lines] if isinstance(lines, str) else lines:
            print(line)

    def read_input(self) -> str:
        """Standard input as clean text, however it was saved."""
        from syncd.disk import text
        from syncd_protocol.limits import FILE_BYTES

        data = sys.stdin.buffer.read(FILE_BYTES + 1)
        decoded = text.decode(data) if len(data) <= FILE_BYTES else None
        if decoded is None:
            raise SyncdError("Standard input is not text, or is far too long. Nothing was changed.")
        return str(decoded)

    def note(self, message: str) -> None:
        """Says something on standard error, which --json leaves free."""
        print(clean(message), file=sys.stderr)

    def confirm(self, question: str, *, yes: bool) -> None:
        """Returns if the person agrees. Without a terminal only --yes can."""
        if yes:
            return
        if not self.interactive:
            raise SyncdError(f"{question} There is no terminal to ask at, so add --yes to go ahead.")
        if not click.confirm(clean(question), err=True):
            raise SyncdError("Nothing was changed.")

    def require_person(self, what: str) -> None:
        """`what` completes "Only a person can ..."."""
        self.actor.require_person(what)


def _noted(key: str) -> dict[str, Any]:
    """Makes an option hold for the rest of the command line, wherever it stands."""

    def note(ctx: click.Context, _: click.Parameter, value: object) -> None:
        if value:
            ctx.meta[key] = value

    return {"callback": note, "expose_value": False}


agent_option = click.option(
    "--agent", metavar="A", help="Act as this agent, with its permissions.", **_noted(AGENT_FLAG)
)
_json_option = click.option("--json", is_flag=True, help="Print one JSON value.", **_noted(_JSON_FLAG))


def passes_on(group: F) -> F:
    """Gives a group `--json` and `--agent`, for whichever of its commands runs."""
    return _json_option(agent_option(group))


def reports(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `--json` and `--agent`, and passes it an `App` first. Put it nearest the function.

    A command that has its own use for `--agent` declares a parameter `agent`, and its own option.
    """
    code = command.__code__
    has_own = "agent" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]

    @functools.wraps(command)
    def run(**options: Any) -> None:
        noted = click.get_current_context().meta
        command(App(as_json=_JSON_FLAG in noted, agent=noted.get(AGENT_FLAG)), **options)

    return _json_option(run) if has_own else passes_on(run)
