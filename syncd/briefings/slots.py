"""Where one agent's briefing goes at one level, how much room it has, and what the agent hears without it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from syncd.agents.host import Host
from syncd.agents.model import Agent, Setting, Target, Unit
from syncd.briefings.briefed import is_met
from syncd.briefings.instructions import passing, sources
from syncd.briefings.instructions.passing import Passage
from syncd.briefings.instructions.sources import Source
from syncd.briefings.levels import Level, Outer
from syncd.briefings.text import edits, scoping
from syncd.briefings.text.entries import Entry
from syncd.briefings.text.page import size
from syncd.briefings.text.said import Above, Said
from syncd.disk import block, toml_block
from syncd.git import tracking as git_tracking
from syncd.memories.imported import is_imported_line
from syncd.memories.model import Memory
from syncd.memories.permissions import may_read
from syncd.settings import Settings
from syncd.system.paths import join

# The most instructions for an agent with no limit of its own. Each was seen to load a file of 200 KB whole.
MOST_INSTRUCTIONS = 200_000
# Room for the markers, the checksum and the line ends around a page.
FRAME = 134
_SMALLEST = 700
# What memories keep of a file that instructions would fill.
_CROWDED = 1500


class Slot(NamedTuple):
    """One agent's target at one level, with what the disk says about it. `root` is '' at the user level."""

    agent: Agent
    target: Target
    root: str
    # The room for memories, in the target's unit.
    budget: int
    said: Said
    above: Above
    # What the agent is told of other agents' instruction files: in full, and as far as there is room.
    wanted: tuple[Passage, ...] = ()
    passages: tuple[Passage, ...] = ()
    # All the instruction files at this level, whoever loads them.
    sources: tuple[Source, ...] = ()
    outer: tuple[Outer, ...] = ()

    @property
    def path(self) -> str:
        """The path of the briefing's file."""
        return join(self.root, self.target.path)

    @property
    def anchor(self) -> str:
        """The folder without which there is no briefing: the checkout, or as a rule the agent's own."""
        return self.root or self.target.anchor or self.agent.folders[0]

    @property
    def has_user_memories(self) -> bool:
        """Whether this briefing carries the user's own memories, which an agent is told only once."""
        return not (self.root and self.agent.user)

    def says(self, entry: Entry) -> bool:
        """Whether the agent hears it without this briefing."""
        return self.said.says(entry) or self.above.says(entry)

    def is_overtaken(self, memory: Memory) -> bool:
        """Whether it was imported from a file that is read live, and so may be out of date."""
        if not memory.source or memory.team:
            return False
        here = (source for source in self.sources if bool(source.root) == (memory.scope != "user"))
        paths = (path for source in here for path in (source.path, source.real, *source.imported))
        return any(path.endswith(f"/{memory.source}") for path in paths) and is_imported_line(memory)

    def file_for(self, passage: Passage) -> tuple[str, ...]:
        """The globs of the rule file that a passage goes in. Empty for the main file."""
        globs = scoping.portable(passage.source.globs) if self.target.scoping else ()
        return () if globs == ("**",) else globs

    def within(self, room: int, unit: Unit) -> "Slot":
        """Fits instructions and memories into one file of this size. Instructions come first."""
        by_file: dict[tuple[str, ...], list[Passage]] = {}
        for passage in self.wanted:
            by_file.setdefault(self.file_for(passage), []).append(passage)
        spare = room - min(self.budget, _CROWDED)
        fitted = {globs: passing.fitted(some, spare, unit) for globs, some in by_file.items()}
        taken = size(passing.text_of(fitted.get((), ())), unit)
        return self._replace(
            target=self.target._replace(unit=unit),
            budget=min(self.budget, room - taken),
            passages=tuple(passage for some in fitted.values() for passage in some),
        )


def slot(
    host: Host, agent: Agent, level: Level, settings: Settings, heard: Sequence[Passage] = ()
) -> Slot | None:
    """Returns None if the agent has no such level. `heard` is in another briefing that it loads."""
    root = level.root
    target = (agent.repo and agent.repo(root)) if root else agent.user
    if target is None:
        return None
    if target.fallback and (needs_git(host, agent, target, settings) or _is_anothers(host, target, level)):
        target = target.fallback
    return slot_at(host, agent, target, level, settings, heard)


def slot_at(
    host: Host, agent: Agent, target: Target, level: Level, settings: Settings, heard: Sequence[Passage] = ()
) -> Slot:
    """Returns the slot for a target that is already chosen."""
    root, characters = level.root, settings.briefing_characters
    own, loaded = _own_text(host, target, root), loaded_files(host, agent, target, root)
    texts = [host.text(join(root, path)) for path in target.beside]
    lines = [*sources.loaded_lines(host, agent, loaded), *(one.lines for one in heard)]
    if join(root, target.path) not in loaded:
        lines.append(own.splitlines())
    here = tuple(source for source in level.sources if source.root or not (root and agent.user))
    wanted = _wanted(host, agent, target, level, settings, here, lines)
    budget = min(characters, target.limit or characters)
    outer = () if target.inherited else level.outer
    made = Slot(agent, target, root, budget, Said([]), Above(), tuple(wanted), (), here, outer)
    if target.file_limit is None:
        made = made.within(MOST_INSTRUCTIONS + budget, target.unit)._replace(budget=budget)
    else:
        # The user's own text keeps its room, unless the agent cuts it short in any case.
        room = target.file_limit - size(own, target.unit)
        made = made.within(_CROWDED if room < 0 else room * (room >= _SMALLEST), target.unit)
    lines += [passage.lines for passage in made.passages if not passage.source.globs]
    return made._replace(said=Said([*texts, *("\n".join(some) for some in lines)]))


def needs_git(host: Host, agent: Agent, target: Target, settings: Settings) -> bool:
    """Tells whether using a target would mean changing a file of the user's that git tracks."""
    edited = [need.file for need in target.needs if isinstance(need, Setting) and not is_met(host, need)]
    edited += [target.path] * target.shared
    is_tracked = (git_tracking.is_tracked(host.real(path)) for path in edited)
    return agent.name not in settings.write_tracked and any(is_tracked)


def _is_anothers(host: Host, target: Target, level: Level) -> bool:
    """Whether another agent loads the same file, and so would hear twice what a block there passes on."""
    real = host.real(target.path)
    return len(level.sources) > 1 and any(
        source.path != target.path and real in (source.real, *map(host.real, source.imported))
        for source in level.sources
    )


def _wanted(
    host: Host,
    agent: Agent,
    target: Target,
    level: Level,
    settings: Settings,
    here: Sequence[Source],
    loaded: Sequence[Sequence[str]],
) -> list[Passage]:
    name = agent.name or None
    # Its own files load without us. Their imports may not, where it shares a file with another agent.
    lacks_imports = not sources.expands_imports(agent)
    own = {host.real(path) for path in sources.files(host, sources.declared(agent, level.root))}
    readable = [
        source
        for source in here
        if (source.real not in own or (lacks_imports and source.imported and not source.globs))
        and all(
            may_read(settings.permissions, name, kind, "repo" if source.root else "user")
            for kind in ("rule", "preference")
        )
    ]
    if not readable:
        return []
    if level.root and agent.user:
        for_all = (source for source in level.sources if not (source.root or source.globs))
        loaded = [*loaded, *(passing.lines_for(source, passing.Reader(name, ())) for source in for_all)]
    is_committed = name in settings.write_tracked and git_tracking.is_tracked(host.real(target.path))
    reader = passing.Reader(name, loaded, gets_local=bool(level.root) or not is_committed)
    previous = on_disk(host, target, level.root) if any(source.problem for source in readable) else ""
    return passing.passages(readable, reader, host.home, previous if edits.is_untouched(previous) else "")


def loaded_files(host: Host, agent: Agent, target: Target, root: str) -> list[str]:
    """Lists the instruction files that the agent loads by itself at one level."""
    beside = [join(root, path) for path in target.beside]
    return list(sources.files(host, [*sources.declared(agent, root), *beside]))


def _own_text(host: Host, target: Target, root: str) -> str:
    """What the user has in the place that the briefing shares with them."""
    path = join(root, target.path)
    if target.key:
        with suppress(block.BrokenBlockError):
            return toml_block.own_text(host.read(path) or b"", target.key)
    return block.without_block(host.text(path)) if target.shared and not target.key else ""


def on_disk(host: Host, target: Target, root: str) -> str:
    """Reads the briefing that is at a target now. Empty if there is none."""
    path = join(root, target.path)
    with suppress(block.BrokenBlockError):
        if target.key:
            return toml_block.find(host.read(path) or b"", target.key) or ""
        return (block.find(host.read(path) or b"") or "") if target.shared else host.text(path)
    return ""
