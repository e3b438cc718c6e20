"""The daemon's end of the control socket, whose lines `syncd.client` describes."""

import asyncio
import json
import logging
import sqlite3
from contextlib import suppress
from functools import partial
from typing import Any

from syncd.actor import Actor
from syncd.daemon import refill
from syncd.daemon.node import Node
from syncd.errors import SyncdError
from syncd.operations import Call, dispatch, parse
from syncd.system import channel
from syncd_protocol import limits
from syncd_protocol.errors import ProtocolError

log = logging.getLogger(__name__)

_SIGN_OF_LIFE_SECONDS = 5
# A change is committed before this wait. It only gives the files time to show it.
_SETTLE_SECONDS = 5


async def perform(node: Node, operation: str, call: Call, args: dict[str, Any]) -> Any:
    """Runs an operation of the daemon's or the engine's, and gives the files time to show its effect."""
    request = parse(operation, args)
    if request.waits_for_join():
        await node.joined()
    node.reload_settings()
    if node.engine.replica.refilling and operation == "net.sync":
        await refill.attempt(node)
        if node.engine.replica.refilling:
            raise SyncdError("This device's database was damaged, and no peer can be reached to refill it.")
    if request.needs_daemon():
        return await dispatch(request, call, vars(node.engine) | {"node": node})
    try:
        result = node.engine.perform(operation, call, args)
    finally:
        node.wake()
    if request.is_followed():
        return result
    with suppress(TimeoutError):
        async with asyncio.timeout(_SETTLE_SECONDS):
            # A first sync or a very long file must not hold up an agent that saves a memory meanwhile.
            await (node.settled_unless_in_bulk() if call.actor.via == "mcp" else node.settled())
    while call.afterwards:
        call.afterwards.pop()()
    return result


class Control:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._server: channel.Listener | None = None

    async def start(self) -> None:
        """Listens on the control socket, which only this user can open."""

        def on_connect() -> asyncio.Protocol:
            return asyncio.StreamReaderProtocol(
                asyncio.StreamReader(limits.CONTROL_MESSAGE_BYTES), self._serve
            )

        self._server = await channel.listen(self._node.home.socket, on_connect)

    def stop(self) -> None:
        """Stops listening, and removes the socket."""
        if self._server:
            self._node.home.socket.unlink(missing_ok=True)
            self._server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def send(**reply: object) -> None:
            if not writer.is_closing():
                writer.write(json.dumps(reply).encode() + b"\n")

        async def answer(operation: str, call: Call, args: dict[str, Any]) -> None:
            """Sends in the same turn of the loop, since the next may begin with a slice of other work."""
            send(**await self._answer(operation, call, args))

        try:
            request = json.loads(await reader.readline())
            call = Call(Actor(**request["actor"]), request["cwd"], lambda *progress: send(progress=progress))
            work = asyncio.create_task(answer(request["operation"], call, request["args"]))
            hung_up = asyncio.create_task(_hang_up(reader))
            try:
                while not (work.done() or hung_up.done()):
                    await asyncio.wait(
                        [work, hung_up], timeout=_SIGN_OF_LIFE_SECONDS, return_when="FIRST_COMPLETED"
                    )
                    if work.done():
                        work.result()
                    else:
                        send(alive=True)
                await writer.drain()
            finally:
                work.cancel()
                hung_up.cancel()
        except (OSError, ValueError, KeyError, TypeError) as error:
            log.debug("dropped a control connection: %s", type(error).__name__)
        finally:
            writer.close()

    async def _answer(self, operation: str, call: Call, args: dict[str, Any]) -> dict[str, Any]:
        try:
            return {
                "result": await self._node.answers.retrying(
                    partial(perform, self._node, operation, call, args)
                )
            }
        except SyncdError as error:
            failure = error
        except sqlite3.Error as error:
            failure = self._node.failure(error)
        except ProtocolError as error:
            failure = SyncdError(f"Refused: {error}.")
        except Exception as error:
            log.exception("%s failed", operation)
            failure = SyncdError(
                f"The daemon could not do that ({error}). The details are in {self._node.home.log}."
            )
        return {"error": str(failure), "kind": type(failure).__name__}


async def _hang_up(reader: asyncio.StreamReader) -> None:
    with suppress(OSError):
        await reader.read(1)
