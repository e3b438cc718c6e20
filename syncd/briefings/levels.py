"""What bears on every agent's briefing at one level: the user's, or one checkout's."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from syncd.agents.host import Host
from syncd.agents.model import Agent
from syncd.briefings.instructions import passing, sources
from syncd.briefings.instructions.sources import Source
from syncd.db.database import Database
from syncd.git import checkout as git
from syncd.projects.reads import place
from syncd.settings import Settings


class Outer(NamedTuple):
    """A repository that has this checkout as a submodule, directly or not."""

    root: str
    repos: tuple[str, ...]


class Level(NamedTuple):
    """`root` is '' at the user level. `sources` are the instruction files for all projects, then for this."""

    root: str = ""
    sources: tuple[Source, ...] = ()
    outer: tuple[Outer, ...] = ()


def user_level(host: Host, settings: Settings, agents: Sequence[Agent]) -> Level:
    """Reads the instruction files of these agents that apply to all projects."""
    return Level("", sources.read(host, agents) if settings.share_instructions else ())


def statements(level: Level, agent: str) -> frozenset[str]:
    """Returns the keys of what a level says to an agent for all paths."""
    return frozenset(passing.keys((source for source in level.sources if not source.globs), agent))


def changed_statements(old: Level, new: Level, agent: str) -> frozenset[str]:
    """Returns the keys of what one user level says to an agent for all paths, and the other does not."""
    return statements(old, agent) ^ statements(new, agent)


def checkout_level(
    db: Database, host: Host, settings: Settings, agents: Sequence[Agent], root: str, user: Level
) -> Level:
    """Adds what is particular to one checkout."""
    own = sources.read(host, agents, root) if settings.share_instructions else ()
    return Level(root, (*user.sources, *own), outer_repositories(db, root))


def levels(db: Database, host: Host, settings: Settings, agents: Sequence[Agent], *roots: str) -> list[Level]:
    """Returns the user level, then those of these checkouts. An empty root is passed over."""
    user = user_level(host, settings, agents)
    return [user, *(checkout_level(db, host, settings, agents, root, user) for root in roots if root)]


def outer_repositories(db: Database, root: str) -> tuple[Outer, ...]:
    """Returns the repositories that have this checkout as a submodule, the nearest first."""
    return tuple(_outer(db, root))


def _outer(db: Database, root: str) -> Iterator[Outer]:
    while (above := git.locate(os.path.dirname(root))) and above.root != root:
        if root not in git.submodules(above.root):
            return
        if (found := place(db, above.root)) and found.root == above.root and found.repos:
            yield Outer(found.root, found.repos)
        root = above.root
