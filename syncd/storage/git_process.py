"""Runs the user's `git` for a store, with its config and credentials, and explains its failures.

Nothing may prompt, no hook runs here, and only git's own transports are allowed, never a remote helper.
"""

import functools
import os
import re
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

from syncd.net import ssh
from syncd.net.ssh_failures import RETRY_REFUSED_SECONDS
from syncd.net.wire import printable
from syncd.storage import credentials
from syncd.storage.interface import StoreError
from syncd.system import processes

ANSWER_SECONDS = 30
TRANSFER_SECONDS = 600
_SSH = "ssh -o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=10 -o ClearAllForwardings=yes"
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "file:ssh:https:http",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",
    # A commit tells the host nothing about the user.
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "syncd"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "syncd@syncd.invalid"),
}
# Ciphertext does not shrink.
UNCOMPRESSED = ("core.compression=0", "pack.window=0")
_CONFIG = (
    f"core.hooksPath={os.devnull}",
    "credential.interactive=false",
    "http.lowSpeedLimit=1",
    f"http.lowSpeedTime={ANSWER_SECONDS}",
    # Objects stay loose, and nothing but a ref keeps one, so that `git prune` deletes what was erased.
    "fetch.unpackLimit=1000000",
    "core.logAllRefUpdates=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.writeCommitGraph=false",
    *UNCOMPRESSED,
)
# Under one of git's own hooks, the other GIT_ variables name some other repository.
_USERS_OWN = ("GIT_CONFIG", "GIT_SSH", "GIT_SSL_", "GIT_EXEC_PATH")
_SIGN_IN = (
    "Make `git ls-remote` work on it with no prompt (an ssh agent, or a credential helper), "
    "then run `syncd relay add` on it again."
)
_UNREACHABLE = "Check the network, and that `git ls-remote` answers for it."
_CHECK_HOST = "Log in once with `ssh`, and check the host's key. Then run `syncd sync`."
_FIXES = (
    ("Host key verification|HOST IDENTIFICATION", _CHECK_HOST),
    (
        r"Permission denied \(|Authentication failed|Too many authentication|could not read (User|Pass)",
        _SIGN_IN,
    ),
    ("not appear to be a git repo|[Rr]epository.* not found", "Check the URL, or create that repository."),
    (
        r"remote rejected|error: 40[13]|denied",
        "Allow this account to push and force-push refs/syncd/* there.",
    ),
)
_NOISE = re.compile(
    r"To |Done$|Warning: Permanently|hint:|Please make sure|and the repo|error: failed to push"
)


class GitError(StoreError):
    def __init__(self, said: str) -> None:
        """`said` is what git wrote. A user's `insteadOf` may have put a password into its URLs."""
        self.said = re.sub(r"://[^/\s]*@", "://", said)
        lines = (
            " ".join(line.split()).removeprefix("fatal: ").rstrip(".") for line in self.said.splitlines()
        )
        words = "; ".join(dict.fromkeys(line for line in lines if line and not _NOISE.match(line)))
        fix = next((fix for pattern, fix in _FIXES if re.search(pattern, said)), _UNREACHABLE)
        what = "the push was rejected" if "[remote rejected]" in said else "git failed"
        super().__init__(f"{what}: {printable(words)}", fix)
        if fix in (_SIGN_IN, _CHECK_HOST):
            self.retry_seconds = RETRY_REFUSED_SECONDS


class Git:
    def __init__(self, repository: Path, private: Path) -> None:
        """`repository` is where git works, and `private` where the location's variables are kept."""
        self._repository, self._private = repository, private

    def __call__(self, *arguments: str, stdin: bytes = b"", seconds: float | None = None) -> bytes:
        """Runs git, and returns its output. Raises `StoreError` if it fails or takes too long."""
        env = self._environment()
        if not (env.get("GIT_SSH_COMMAND") or env.get("GIT_SSH") or self._has_ssh_command):
            env["GIT_SSH_COMMAND"] = _SSH
        return _run(arguments, env, stdin, seconds or ANSWER_SECONDS)

    @functools.cached_property
    def _has_ssh_command(self) -> bool:
        query = ("config", "--default=", "--get", "core.sshCommand")
        return bool(_run(query, self._environment(), b"", ANSWER_SECONDS).strip())

    def _environment(self) -> dict[str, str]:
        kept = credentials.kept(self._private)
        env = ssh.environment(kept.pop("SSH_AUTH_SOCK", None))
        env = {k: v for k, v in env.items() if not k.startswith("GIT_") or k.startswith(_USERS_OWN)}
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{int(time.time())} +0000")
        return env | kept | _ENVIRONMENT | dates | {"GIT_DIR": str(self._repository)}


def _run(arguments: tuple[str, ...], env: Mapping[str, str], stdin: bytes, seconds: float) -> bytes:
    try:
        process: subprocess.Popen[bytes] = subprocess.Popen(
            [
                processes.program("git"),
                *(word for setting in _CONFIG for word in ("-c", setting)),
                *arguments,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd="/",
            env=env,
            **processes.APART,  # It has no terminal to ask on, and its ssh can be ended with it.
        )
    except OSError as error:
        fix = "Install git, then run `syncd down` and `syncd up`."
        raise StoreError(f"git cannot be run here: {error.strerror}", fix) from None
    with process:
        try:
            output, errors = process.communicate(stdin, timeout=seconds)
        except subprocess.TimeoutExpired:
            processes.kill_group(process.pid)
            raise StoreError(f"it does not answer in {seconds:g} seconds", _UNREACHABLE) from None
    if process.returncode:
        raise GitError(errors.decode(errors="replace"))
    return output
