"""Starts and stops the daemon's process, and waits until that has really happened."""

import contextlib
import os
import sys

from syncd import __version__, detached
from syncd.actor import AGENT_VARIABLES, SESSION_VARIABLES
from syncd.errors import SyncdError
from syncd.home import Home
from syncd.presence import Running, running_daemon

_MODULE = "syncd.daemon"
DAEMON_COMMAND = detached.command(_MODULE)

_START_SECONDS = 130
_STOP_SECONDS = 15


def wait_until_ready(home: Home, seconds: float = _START_SECONDS) -> Running:
    detached.wait_for(lambda: (running_daemon(home) or Running()).listen, seconds)
    running = running_daemon(home)
    if running is None or running.listen is None:
        raise SyncdError(f"The daemon did not become ready. See {home.log}.")
    return running


def detach(home: Home) -> Running:
    """Starts a daemon that outlives this command, unless one is running."""
    if running_daemon(home) is None:
        theirs = {"SYNCD_AGENT", "SYNCD_INVITE", *AGENT_VARIABLES, *SESSION_VARIABLES}
        said = detached.spawn(_MODULE, home, without=theirs)
        if running_daemon(home) is None:
            cause = said if os.environ.get("SYNCD_DEBUG") else said.rpartition("\n")[2]
            raise SyncdError(cause or f"The daemon ended as it started. See {home.log}.")
    return wait_until_ready(home)


def start(home: Home) -> Running:
    """Through the service manager if syncd is installed there, and otherwise detached."""
    from syncd.cli import service

    if running_daemon(home) is None and service.start_installed(home):
        with contextlib.suppress(SyncdError):
            return wait_until_ready(home, 10)
    return detach(home)


def stop(home: Home) -> bool:
    """False if no daemon was running. One that does not heed the request is killed, which loses nothing."""
    if running_daemon(home) is None:
        return False
    detached.wait_for(lambda: (running_daemon(home) or Running(pid=-1)).pid, 2)
    if detached.end(lambda: running_daemon(home), _STOP_SECONDS):
        return True
    raise SyncdError("The daemon does not stop. End its process yourself; `syncd status` gives the id.")


def _release(version: str) -> list[int]:
    return [int(part) if part.isdigit() else 0 for part in version.split(".")]


def replace_older_daemon(home: Home) -> None:
    running = running_daemon(home)
    if running and running.version and _release(running.version) < _release(__version__):
        print(f"Restarting the daemon, which still runs syncd {running.version}.", file=sys.stderr)
        stop(home)
        start(home)
