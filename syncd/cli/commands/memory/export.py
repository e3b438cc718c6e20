"""`syncd export`: everything for a person to take away, or one team's memory to commit."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from syncd.cli import export_files
from syncd.cli.app import PATH, App, reports
from syncd.cli.export_files import Rewrite
from syncd.cli.terminal import clean, plural, tilde
from syncd.errors import NotAllowedError, SyncdError, UsageError
from syncd.exchange.exporting import adr, markdown, portable
from syncd.exchange.exporting.operations import ExportEverything, ExportNotes
from syncd.exchange.exporting.yaml_text import to_yaml
from syncd.memories import team_block
from syncd.memories.context import viewer_at
from syncd.memories.model import Memory
from syncd.memories.reads import everything
from syncd.memories.viewer import Viewer, in_repository, readable, resolve_keys
from syncd.projects.reads import place
from syncd.spaces.teams import reads as teams
from syncd.system.streams import is_terminal
from syncd.times import now_ms

_FORMATS = ("json", "yaml", "markdown", "adr", "agents-md")
_BY_SUFFIX = {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".md": "markdown"}
_IN_REPOSITORY = {"adr": "docs/decisions", "agents-md": "AGENTS.md"}
_FILES_SHOWN = 5


@click.command()
@click.option(
    "--format",
    "style",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="By default, what -o's name suggests.",
)
@click.option("-o", "--output", metavar="PATH", type=PATH, help="A file, a folder for adr, or - to print.")
@click.option("--team", metavar="T", help="Only this team's memory for this repository, fit to commit.")
@click.option("--check", is_flag=True, help="Write nothing, and fail if the team's copy is out of date.")
@reports
def export(app: App, style: str | None, output: str | None, team: str | None, check: bool) -> None:
    """Write memory out. JSON and YAML hold everything, and can be imported again.

    With --team, the default is a block in the repository's AGENTS.md, and adr goes to docs/decisions.

    \b
    Examples:
      syncd export -o memory.json
      syncd export --team payments --format adr
    """
    app.finish_join()
    style = style or _suggested(output, team)
    viewer = viewer_at(app.db, app.settings, app.cwd, app.actor.agent)
    if team:
        team, root = _team_and_root(app, team)
        output = output or (str(Path(root, _IN_REPOSITORY[style])) if style in _IN_REPOSITORY else None)
    path = None if output in (None, "-") else Path(app.cwd, output or "")
    if check and not (team and path):
        raise UsageError(
            "--check compares a team's committed copy. Give --team, and -o unless it is in the usual place."
        )
    if style == "adr" and path is None:
        raise UsageError(
            "Decision records are a folder of files. Say which with -o, such as -o docs/decisions."
        )
    memories = _chosen(app, viewer, style, team)
    if path is None:
        _print(app, style, _text(app, style, memories, team))
        return
    plan = _plan(app, style, path, memories, team)
    if not check:
        # Personal memory is for its owner's eyes until they decide otherwise.
        export_files.carry_out(plan, 0o644 if team else 0o600)
    changed = [str(rewrite.path) for rewrite in plan]
    result = {"format": style, "path": str(path), "team": team, "memories": len(memories), "changed": changed}
    app.emit(result, lambda _: _report(result, check))
    if check and plan:
        raise SyncdError(
            f"{tilde(path)} is out of date. Run the same command without --check, and commit the result."
        )


def _suggested(output: str | None, team: str | None) -> str:
    if output in (None, "-"):
        return "agents-md" if team else "json"
    path = Path(output or "")
    if path.name.lower() in ("agents.md", "claude.md", "gemini.md"):
        return "agents-md"
    is_folder = path.is_dir() or (output or "").endswith("/") or (team and not path.suffix)
    return "adr" if is_folder else _BY_SUFFIX.get(path.suffix.lower(), "json")


def _team_and_root(app: App, wanted: str) -> tuple[str, str]:
    team = teams.joined(app.db)[teams.find(app.db, wanted)]
    here = place(app.db, app.cwd)
    if here is None or here.excluded:
        raise UsageError(
            "A team's memory is exported for one repository. Run this inside one that is not excluded."
        )
    return team, here.root


def _chosen(app: App, viewer: Viewer, style: str, team: str | None) -> list[Memory]:
    memories = everything(app.db)
    if team:
        memories = _committable(
            [memory for memory in memories if memory.team == team and in_repository(memory, viewer)]
        )
    if style == "agents-md":
        now = now_ms()
        memories = resolve_keys(
            m for m in memories if in_repository(m, viewer) and team_block.belongs(m, now)
        )
    elif style == "adr":
        memories = [memory for memory in memories if memory.kind == "decision"]
    if style not in ("json", "yaml"):
        memories = [memory for memory in memories if memory.status != "forgotten"]
    allowed = [memory for memory in memories if readable(memory, viewer)]
    if team and len(allowed) != len(memories):
        raise NotAllowedError(
            f"The agent {viewer.agent} may not read all of the team's memory, so a person must export it."
        )
    return allowed


def _committable(memories: list[Memory]) -> list[Memory]:
    """What the team has accepted, for no one branch or device, without links that lead outside it."""
    kept = [
        m
        for m in memories
        if m.status in ("accepted", "superseded") and m.scope != "task" and not m.only_devices
    ]
    inside = {memory.id for memory in kept}.__contains__
    return [
        replace(
            m,
            supersedes=tuple(filter(inside, m.supersedes)),
            superseded_by=tuple(filter(inside, m.superseded_by)),
        )
        for m in kept
    ]


def _text(app: App, style: str, memories: list[Memory], team: str | None) -> str:
    if style == "agents-md":
        return "\n".join((*team_block.block(memories, team), ""))
    if style == "markdown":
        notes = [] if team else app.run(ExportNotes())
        prose = [
            (f"{note['root']}/{note['path']}", note["text"]) for note in notes if note.get("text", "").strip()
        ]
        return markdown.page(memories, prose, team, now_ms())
    document = portable.document(map(portable.shared, memories)) if team else app.run(ExportEverything())
    return portable.to_json(document) if style == "json" else to_yaml(document)


def _plan(app: App, style: str, path: Path, memories: list[Memory], team: str | None) -> list[Rewrite]:
    if style == "adr":
        return export_files.plan_folder(path, adr.records(memories, team), adr.stamp(team))
    if style == "agents-md":
        return export_files.plan_block(path, team_block.block(memories, team), team)
    return export_files.plan_file(path, _text(app, style, memories, team))


def _print(app: App, style: str, text: str) -> None:
    if app.json and style != "json":
        app.emit({"format": style, "text": text}, str)
    else:
        sys.stdout.buffer.write((clean(text) if is_terminal(sys.stdout) else text).encode())


def _report(result: dict[str, Any], check: bool) -> list[str]:
    what = plural(
        result["memories"], *(("decision",) if result["format"] == "adr" else ("memory", "memories"))
    )
    changed = result["changed"]
    if not changed:
        return [f"{tilde(result['path'])} is up to date, with {what}."]
    if check:
        more = [f"and {len(changed) - _FILES_SHOWN:,} more"] if len(changed) > _FILES_SHOWN else []
        return [*(f"Out of date: {tilde(path)}" for path in changed[:_FILES_SHOWN]), *more]
    caution = (
        []
        if result["team"]
        else ["It holds your personal memory, unencrypted. Keep it out of shared repositories."]
    )
    return [f"Wrote {what} to {tilde(result['path'])}.", *caution]
