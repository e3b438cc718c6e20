"""Declares, checks and runs operations: the requests that the CLI, MCP server, page and API make.

An operation is a frozen dataclass in its feature's package. Its fields are its arguments:

    @dataclass(frozen=True)
    class LeaveTeam(Operation[Left], name="teams.leave", person="leave a team"):
        team: str

        def run(self, db: Database, teams: Teams) -> Left: ...

Clients import these classes, so their modules import services only for type checking.
"""

import importlib
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from inspect import iscoroutinefunction, signature
from types import UnionType
from typing import Any, ClassVar, Generic, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from syncd.actor import Actor
from syncd.errors import UsageError

R = TypeVar("R")
Json = dict[str, Any]
Progress = Callable[[str, int, int], None]

# The module that declares the operations `area.*`, or one by its name. It is imported on demand.
AREAS = {
    "agents": "syncd.briefings.agents.operations",
    "capture": "syncd.exchange.capture.operations",
    "connections": "syncd.briefings.agents.connection_operations",
    "devices": "syncd.spaces.devices.operations",
    "erasing": "syncd.history.erasing",
    "exporting": "syncd.exchange.exporting.operations",
    "files": "syncd.mirrors.operations",
    "handoffs": "syncd.handoffs.operations",
    "health": "syncd.daemon.commands.health",
    "history": "syncd.history.operations",
    "importing": "syncd.exchange.importing.operations",
    "memories": "syncd.memories.operations",
    "memories.forget": "syncd.notes.operations",
    "memories.forget_all": "syncd.notes.operations",
    "memories.promote": "syncd.notes.operations",
    "net": "syncd.daemon.commands.net",
    "projects": "syncd.projects.operations",
    "review": "syncd.inbox.operations",
    "semantic": "syncd.daemon.commands.semantic",
    "setup": "syncd.engine.setup",
    "teams": "syncd.spaces.teams.operations",
}
DECLARED: dict[str, type["Operation[Any]"]] = {}


def no_progress(what: str, done: int, total: int) -> None:
    """Reports nothing, for callers with nobody watching."""


@dataclass(frozen=True)
class Call:
    """Who asks, and from where. `progress(what, done, total)` reaches their terminal; 0 is no known total."""

    actor: Actor
    cwd: str
    progress: Progress = no_progress
    afterwards: list[Callable[[], None]] = field(default_factory=list, compare=False)
    """What the daemon runs once the files have had time to follow, to bring the result up to date."""


@dataclass(frozen=True)
class Operation(Generic[R]):
    """A request whose result is an `R`. Making one with an argument of the wrong type raises `UsageError`.

    The parameters of `permit` and `run` name what they need: `call`, or one of the engine's parts.
    An operation whose `run` is a coroutine is the daemon's, and may also name `node`.
    """

    wire_name: ClassVar[str]
    person: ClassVar[str | None]
    transaction: ClassVar[bool]
    memories_only: ClassVar[bool] = False
    """It changes no mirrored file and no setting. With the daemon down, it then looks for no new files."""

    def __init_subclass__(cls, *, name: str, person: str | None = None, transaction: bool = False) -> None:
        """`person` refuses agents, completing "Only a person can ...". `transaction` wraps `run` in one."""
        super().__init_subclass__()
        cls.wire_name, cls.person, cls.transaction = name, person, transaction
        DECLARED[name] = cls

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            hint = _hints(self.wire_name)[name]
            if not (fits(value, hint) and _is_json(value)):
                wanted = hint.__name__ if isinstance(hint, type) else str(hint).replace("typing.", "")
                raise UsageError(f"The argument {name!r} of {self.wire_name} must be plain data: {wanted}.")

    @classmethod
    def needs_daemon(cls) -> bool:
        """Tells whether it runs on the daemon's event loop, rather than in the engine alone."""
        return iscoroutinefunction(cls.run)

    @classmethod
    def admit(cls, actor: Actor) -> None:
        """Refuses an agent if this is for people only. A command can ask before it prompts for anything."""
        if cls.person:
            actor.require_person(cls.person)

    def arguments(self) -> Json:
        """Returns the arguments to send: those that differ from their defaults."""
        return {f.name: vars(self)[f.name] for f in fields(self) if vars(self)[f.name] != f.default}

    def is_followed(self) -> bool:
        """Whether its caller sends another part at once, so that the files need not show this one first."""
        return False

    def waits_for_join(self) -> bool:
        """Whether a join that is under way must end first, since only some records are in place."""
        return True

    def permit(self, *parts: Any, **named: Any) -> None:
        """Refuses a caller whose right depends on the arguments or the settings."""

    def run(self, *parts: Any, **named: Any) -> R | Awaitable[R]:
        """Carries the operation out."""
        raise NotImplementedError


def parse(name: str, args: Mapping[str, Any]) -> Operation[Any]:
    """Makes an operation from its wire name and arguments. Raises `UsageError` naming what is wrong."""
    if module := AREAS.get(str(name)) or AREAS.get(str(name).partition(".")[0]):
        importlib.import_module(module)
    if (kind := DECLARED.get(str(name))) is None:
        raise UsageError(f"There is no operation called {name!r}.")
    if not isinstance(args, Mapping):
        raise UsageError(f"The arguments of {name} must be a JSON object.")
    defaults = {field.name: field.default for field in fields(kind)}
    if unknown := [given for given in args if given not in defaults]:
        raise UsageError(f"{name} has no argument {unknown[0]!r}. It takes {', '.join(defaults) or 'none'}.")
    if missing := [field for field, default in defaults.items() if default is MISSING and field not in args]:
        raise UsageError(f"{name} needs the argument {missing[0]!r}.")
    return kind(**args)


def dispatch(operation: Operation[Any], call: Call, parts: Mapping[str, Any]) -> Any:
    """Checks the caller's permission, then runs the operation. The result of a daemon's is to be awaited."""
    offered = {**parts, "call": call}

    def supplied(method: Callable[..., Any]) -> Any:
        wanted = signature(method).parameters.values()
        return method(**{p.name: offered[p.name] for p in wanted if p.kind is p.POSITIONAL_OR_KEYWORD})

    operation.admit(call.actor)
    supplied(operation.permit)
    with parts["db"].transaction() if operation.transaction else nullcontext():
        return supplied(operation.run)


@cache
def _hints(name: str) -> dict[str, Any]:
    return get_type_hints(DECLARED[name])


def fits(value: object, hint: Any) -> bool:
    """Tells whether a value has a type. As in JSON, a tuple passes for a list, and an int for a float."""
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(fits(value, one) for one in inner)
    if origin is Literal:
        return value in inner
    if origin is dict:
        return isinstance(value, dict) and all(
            fits(key, inner[0]) and (inner[1] is Any or fits(item, inner[1])) for key, item in value.items()
        )
    if origin in (list, tuple):
        if not isinstance(value, list | tuple):
            return False
        each = inner * len(value) if origin is list else inner
        return len(value) == len(each) and all(map(fits, value, each))
    if isinstance(value, bool):
        return hint is bool
    return isinstance(value, int | float if hint is float else hint)


def _is_json(value: object) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError, RecursionError):
        return False
    return True
