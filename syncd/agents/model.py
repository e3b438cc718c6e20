"""Everything that syncd knows about one coding agent, as plain data.

An adapter is a module with `VARIABLES`, the environment variables that move the agent's files, and
`describe(host) -> Agent`. It changes nothing. Paths are absolute, except that a path inside a
repository is relative to its checkout.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from syncd.agents.host import Host
from syncd.system import shell

Argv = Sequence[str]
# What an agent counts when it cuts a text short: characters, bytes of UTF-8, or JavaScript's string length.
Unit = Literal["characters", "bytes", "utf16"]


class Setting(NamedTuple):
    """One value of ours in a JSON, JSONC, JSON5 or TOML file that belongs to the user."""

    file: str
    keys: tuple[str, ...]
    value: Any
    # Whether `keys` name a list that the value joins, rather than a place that it takes.
    append: bool = False
    # What the agent assumes while that list is absent. A new list starts with these.
    implied: tuple[str, ...] = ()
    # Top-level entries that the file needs, added where they are missing.
    requires: Mapping[str, Any] = {}


class OwnFile(NamedTuple):
    """A whole file of ours in an agent's folder."""

    path: str
    text: str
    executable: bool = False


class Scoping(NamedTuple):
    """How to write a rule that loads only for some paths. `{}` in `path` stands for its name."""

    path: str
    front_matter: Callable[[Sequence[str]], str]


class Target(NamedTuple):
    """Where a briefing goes."""

    path: str
    # Whether the file is the user's, in which case the briefing is a block at its top.
    shared: bool = False
    front_matter: str = ""
    # The most that memories may take, and the most that the agent loads of the file, both in `unit`.
    limit: int | None = None
    file_limit: int | None = None
    scoping: Scoping | None = None
    # What makes the agent load the file.
    needs: tuple[Setting | OwnFile, ...] = ()
    # Other instructions that the agent loads at this level. A briefing does not repeat them.
    beside: tuple[str, ...] = ()
    # Another agent whose briefing at this level this agent loads too.
    also_loads: str | None = None
    unit: Unit = "characters"
    # Whether the agent also loads this file from the repositories around the one that it works in.
    inherited: bool = False
    # For a shared TOML file: the top-level key of the string that holds the block.
    key: str = ""
    # Where the briefing goes when the file at `path` must not be written, as when git tracks it.
    fallback: "Target | None" = None
    # A folder of the user's choosing that holds the file. While it is missing, there is no briefing.
    anchor: str = ""


class Mirror(NamedTuple):
    """Files of an agent to keep the same on every device.

    Patterns are relative to `folder` and anchored there: `*` stays within one name, `**/` is any
    number of folders. `name` is the same on every device.
    """

    name: str
    folder: str
    include: tuple[str, ...]
    exclude: tuple[str, ...] = ()
    # Notes are what the agent wrote for itself, and reach other agents' briefings. A subagent's notes
    # do not. Prompts are commands, subagents and output styles, which load only when they are called for.
    holds: Literal["instructions", "notes", "subagent notes", "prompts"] = "instructions"
    capture_only: bool = False
    # Whether the agent replaces `@path` in these files with that file's text.
    imports: bool = False
    # One of the files, and another file that the agent stops loading once the first is there.
    hides: tuple[str, str] | None = None


class Hook(NamedTuple):
    """A command that the agent runs as a session starts, at each prompt, or before an edit."""

    register: Callable[[Argv], Setting | OwnFile]
    # What the command prints, given the text for the model. For a guard, that is why the edit is denied.
    output: Callable[[str], str]
    limit: int = 9000
    # What a person must still do before the agent runs it.
    approval: str | None = None
    # A key of the same settings file that, when true, stops every hook.
    off_switch: str | None = None
    # What `limit` counts.
    unit: Unit = "utf16"
    # For a session hook that the agent runs at every prompt. Given the hook's input: when the session began,
    # in seconds since 1970, or None if this is not its first prompt.
    began: Callable[[Host, Any], float | None] | None = None


class Agent(NamedTuple):
    name: str
    title: str
    # It counts as installed when one of these exists. The first is the one to show.
    folders: tuple[str, ...]

    user: Target | None = None
    # Given a checkout's path. With no `user` target, this one carries user memories too.
    repo: Callable[[str], Target] | None = None
    # That target's path, if the agent reads it only because its user-level briefing says to.
    pointer: str | None = None

    mirrors: tuple[Mirror, ...] = ()
    # Its notes about one project, given the real path of the main checkout. The mirror's name
    # still lacks the repository.
    project_notes: Callable[[str], Mirror | None] | None = None
    # Where those are, as it is shown to people.
    notes_folder: str | None = None
    # The folders of personal skills that it loads. All but Claude Code load `~/.agents/skills`.
    skills: tuple[str, ...] = ()
    # The folders in which it has been used.
    projects: Callable[[], list[str]] = list

    mcp: Callable[[Argv], Setting] | None = None
    # Its session hook, whose `approval` and `off_switch` hold for its other hooks too.
    hook: Hook | None = None

    # Given a checkout's path or None for the user level: why it would not load its briefing.
    obstacles: Callable[[str | None], list[str]] = lambda checkout: []

    # The person's own instruction files that it loads in every project, as paths or as patterns like a
    # mirror's. Every other agent is briefed with what they say.
    instructions: tuple[str, ...] = ()
    # The same for one checkout: personal files, not those that a team commits.
    repo_instructions: tuple[str, ...] = ()
    # The user's own files in a repository, given its main checkout. The patterns are plain paths, and the
    # mirror's name still lacks the repository.
    repo_files: Callable[[str], Mirror] | None = None

    # False where its folder exists only because another agent keeps files in it.
    owns_folder: bool = True
    # An editor may start an MCP server outside the project that it has open.
    is_editor: bool = False

    # What it runs at each prompt, and before it edits a file.
    prompt_hook: Hook | None = None
    guard: Hook | None = None

    # Its program, and what comes before a first prompt to start an interactive session with it.
    start: tuple[str, ...] = ()
    # How a prompt spells an `@` that must not attach a file, even in a code span.
    at_sign: str = "@"


def prompts(agent: str, home: str, folder: str, pattern: str = "**/*.md") -> Mirror:
    """A folder of commands, subagents or styles. No tracked folder can have a name with a colon."""
    return Mirror(f"{agent}:{folder}", f"{home}/{folder}", (pattern,), holds="prompts")


def mcp_server(file: str, *keys: str, **extra: Any) -> Callable[[Argv], Setting]:
    """The usual `{command, args}` entry."""
    return lambda argv: Setting(file, (*keys, "syncd"), {**extra, "command": argv[0], "args": list(argv[1:])})


def command_line(argv: Argv) -> str:
    """Writes a hook's command for a shell, so that it succeeds even when syncd is gone.

    Some agents take a failure for a veto: Copilot then denies each tool, and Gemini CLI each prompt.
    """
    return shell.ignoring_failure(shell.join(argv))


def session_start_hook(file: str, approval: str | None = None) -> Hook:
    """Makes the usual session hook."""
    return context_hook(file, "SessionStart")._replace(approval=approval)


def context_hook(file: str, event: str) -> Hook:
    """Makes a hook that adds context, in the shape that Claude Code set and several agents follow."""
    return Hook(_registrar(file, event), lambda text: _specific(event, additionalContext=text))


def guard_hook(file: str, tools: str, event: str = "PreToolUse", verdict: str | None = None) -> Hook:
    """Makes an edit guard in that shape, for the `tools` that edit.

    `verdict` is the word that denies, for an agent that reads a top-level `decision`.
    """

    def output(reason: str) -> str:
        if verdict:
            return json.dumps({"decision": verdict, "reason": reason})
        return _specific(event, permissionDecision="deny", permissionDecisionReason=reason)

    return Hook(_registrar(file, event, matcher=tools), output)


def _registrar(file: str, event: str, **group: str) -> Callable[[Argv], Setting]:
    def register(argv: Argv) -> Setting:
        entry = {**group, "hooks": [{"type": "command", "command": command_line(argv)}]}
        return Setting(file, ("hooks", event), entry, append=True)

    return register


def _specific(event: str, **fields: str) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}})
