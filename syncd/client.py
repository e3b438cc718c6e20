"""Asks the engine for a change: through the daemon's socket, or in this process when it is down.

On the socket, a request is one line of JSON. The reply is any number of `progress` lines, then
one `result` or `error` line.
"""

import json
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, TypeVar, cast

from syncd import errors
from syncd.actor import Actor
from syncd.home import Home
from syncd.operations import Call, Operation, parse
from syncd.system import channel
from syncd.system.presence import Lock

R = TypeVar("R")
Progress = Callable[[str, int, int], None]
Local = Callable[["Client", str, dict[str, Any]], Any]

_LOCK_SECONDS = 120
_SILENCE_SECONDS = 60  # a working daemon sends a sign of life far more often
_ERRORS = {
    kind.__name__: kind
    for kind in (errors.UsageError, errors.NotFoundError, errors.NotAllowedError, errors.SecretError)
}


class Client:
    def __init__(
        self,
        home: Home,
        actor: Actor,
        cwd: str,
        progress: Progress | None = None,
        *,
        patience_seconds: float = _SILENCE_SECONDS,
    ) -> None:
        self._patience_seconds = patience_seconds
        self.home, self.actor, self.cwd = home, actor, cwd
        self.progress: Progress = progress or (lambda *_: None)

    def run(self, operation: Operation[R]) -> R:
        """Runs an operation, and returns its result. If it needs a stopped daemon, this process stands in."""
        local = _run_node if operation.needs_daemon() else _run_engine
        return cast(R, self.call_or(local, operation.wire_name, operation.arguments()))

    def call(self, operation: str, /, **args: Any) -> Any:
        """Runs an operation by its wire name. One of the daemon's fails if that is stopped."""
        parse(operation, args)
        return self.call_or(_run_engine, operation, args)

    def call_or(self, local: Local, operation: str, args: dict[str, Any]) -> Any:
        """Asks the daemon, or else runs `local` while holding the writer's lock."""
        self.home.create()
        lock = Lock(self.home.lock)
        deadline = time.monotonic() + _LOCK_SECONDS
        while time.monotonic() < deadline:
            if connection := self._connect():
                with closing(connection):
                    return self._ask(connection, operation, args)
            if lock.acquire(wait_seconds=0.02):
                try:
                    return local(self, operation, json.loads(json.dumps(args)))
                finally:
                    lock.release()
        raise errors.SyncdError(
            "Another syncd process has been busy for two minutes. Try again when it ends."
        )

    def _connect(self) -> channel.Connection | None:
        try:
            return channel.connect(self.home.socket, self._patience_seconds)
        except OSError:
            return None

    def _ask(self, connection: channel.Connection, operation: str, args: dict[str, Any]) -> Any:
        request = {"operation": operation, "args": args, "actor": self.actor._asdict(), "cwd": self.cwd}
        try:
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as lines:
                for line in lines:
                    reply = json.loads(line)
                    if "result" in reply:
                        return reply["result"]
                    if "error" in reply:
                        raise _ERRORS.get(reply["kind"], errors.SyncdError)(reply["error"])
                    if "progress" in reply:
                        self.progress(*reply["progress"])
        except TimeoutError:
            raise errors.SyncdError(
                "The daemon does not answer. Restart it with `syncd down` and `syncd up`, "
                "then check `syncd log` before you repeat this."
            ) from None
        except (OSError, ValueError):
            pass
        raise errors.SyncdError(
            "The daemon stopped before it answered. Check `syncd log` before you repeat this."
        )


def _run_node(client: Client, operation: str, args: dict[str, Any]) -> Any:
    from syncd.daemon.main import run_once

    result = run_once(client.home, Call(client.actor, client.cwd, client.progress), operation, args)
    return json.loads(json.dumps(result))


def _run_engine(client: Client, operation: str, args: dict[str, Any]) -> Any:
    from syncd.engine.opening import open_engine
    from syncd.scheduler import UNSURE_SECONDS

    with open_engine(client.home) as engine:
        if parse(operation, args).memories_only:
            engine.discovery.trust_stored_roots()
        result = engine.perform(operation, Call(client.actor, client.cwd, client.progress), args)
        engine.scheduler.settle()
        deadline = time.monotonic() + UNSURE_SECONDS
        while (pause := engine.scheduler.unsure_seconds()) and time.monotonic() < deadline:
            time.sleep(pause)
            engine.scheduler.settle()
        return json.loads(json.dumps(result))
