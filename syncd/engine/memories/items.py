"""What memories put in the inbox: proposals, edits that no approval covered, and rivals."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from syncd.memory.model import Draft, Memory
from syncd.queries.memories import from_json, standing_for
from syncd.store import inbox
from syncd.store import memories as stored
from syncd.store.database import Database
from syncd_protocol import merge

if TYPE_CHECKING:
    from syncd.engine.core import Engine
    from syncd.engine.memories.index import Assessed

_HEADLINE_CHARACTERS = 100
_GENERATIONS = 32


def headline(memory: Memory) -> str:
    line = memory.headline
    return line if len(line) <= _HEADLINE_CHARACTERS else line[: _HEADLINE_CHARACTERS - 1] + "…"


def writer(memory: Memory) -> str:
    return f"{memory.agent} on {memory.device}" if memory.agent else memory.device


def proposals(engine: "Engine", found: "Assessed", memory: Memory) -> Iterator[inbox.Item]:
    """`heads` makes any edit change `queries.review.seen`, also one to a field that the item leaves out."""
    subject, now = found.record.subject, engine.world.now_ms()
    team = f" for the team {memory.team}" if memory.team else ""
    if memory.status == "proposed":
        old = ", ".join(replaced[:8] for replaced in memory.supersedes)
        what = f"to forget {old}" if memory.withdraws else f"a {memory.kind}{team}"
        what += f" in place of {old}" if old and not memory.withdraws else ""
        detail: dict[str, object] = {
            "memory": memory.id,
            "text": memory.text,
            "heads": inbox.item_id(*found.verdict.heads),
            "approve": "accept it",
            "reject": "turn it down",
        }
        summary = f"{writer(memory)} proposes {what}: {headline(memory)}"
        yield inbox.Item(memory.id, "proposal", summary, "memories", subject, detail, now)
    elif found.verdict.strays and memory.status == "accepted":
        heads = tuple(sorted({*found.verdict.heads, *found.verdict.strays}))
        edited = merge.show(engine.records.version_at(found.record, heads, found.history))
        shown = merge.show(found.version)
        changed = sorted(
            n for n in {*shown.fields, *edited.fields} if shown.fields.get(n) != edited.fields.get(n)
        )
        detail = {
            "memory": memory.id,
            "sides": [
                {"by": by, "text": "\n".join([*c.lines, *(f"{n}: {c.fields.get(n)!r}" for n in changed)])}
                for by, c in (("approved", shown), ("with the edit", edited))
            ],
            "heads": inbox.item_id(*heads),
            "approve": "accept the edit",
            "reject": "keep what was approved",
        }
        summary = f"An edit to the {memory.kind} {memory.short_id}{team} is not approved: {headline(memory)}"
        yield inbox.Item(memory.id, "proposal", summary, "memories", subject, detail, now)


class Rivalry(NamedTuple):
    """Memories compete when they replace one memory (`kind` is "old"), or share a key ("key")."""

    space: bytes
    kind: str
    about: str


def rivalries(db: Database, row: stored.Row) -> Iterator[Rivalry]:
    """Rivals stay rivals when one is replaced in its turn, so this looks back along the succession."""
    if key := row.fields.get("key"):
        yield Rivalry(row.space, "key", key)
    older = list(row.fields.get("supersedes", ()))
    # The list grows while it is read.
    for old in islice(older, len(older) + _GENERATIONS):
        yield Rivalry(row.space, "old", old)
        for replaced in () if key or row.kind == "handoff" else stored.with_id(db, row.space, old):
            older += replaced.fields.get("supersedes", ())


def same_place(memory: Draft) -> tuple[object, ...]:
    narrowed = (memory.paths, memory.only_agents, memory.only_devices)
    return (memory.scope, memory.repo, memory.branch, *(tuple(sorted(items)) for items in narrowed))


def _contenders(db: Database, rivalry: Rivalry) -> list[list[Memory]]:
    space, kind, about = rivalry
    if kind == "key":
        places: dict[object, list[Memory]] = {}
        for memory in (from_json(row.fields) for row in stored.accepted_with_key(db, space, about)):
            places.setdefault(same_place(memory), []).append(memory)
        return list(places.values())
    successors = stored.successors(db, space, about)
    lines = [standing_for(db, space, row.id) for row in successors] if len(successors) > 1 else []
    if sum(map(bool, lines)) < 2:
        return []
    current = {memory.id: memory for line in lines for memory in line}
    # Handoffs pile up harmlessly, and keyed rivals are found by their key.
    return [[m for _, m in sorted(current.items()) if m.kind != "handoff" and not _holds_key(m)]]


def _holds_key(memory: Memory) -> bool:
    return bool(memory.key) and memory.status == "accepted"


def refresh_rivals(engine: "Engine", rivalry: Rivalry) -> None:
    db, (space, kind, about) = engine.db, rivalry
    items = []
    for rivals in _contenders(db, rivalry):
        item = inbox.item_id(space, *(memory.id for memory in rivals))
        if len({memory.text for memory in rivals}) > 1 and not engine.records.get(space, ("settled", item)):
            what = f"replace {about[:8]}" if kind == "old" else f"set {about}"
            detail = {
                "memories": [memory.id for memory in rivals],
                "sides": [{"by": f"{m.short_id}, {writer(m)}", "text": m.text} for m in rivals],
                **inbox.keep_or_pick("keep them all"),
            }
            summary = f"{len(rivals)} memories {what} differently: " + " / ".join(map(headline, rivals[:3]))
            subject = f"{space.hex()}:{kind} {about}"
            items.append(
                inbox.Item(item, "conflict", summary, "rivals", subject, detail, engine.world.now_ms())
            )
    inbox.replace(db, "rivals", f"{space.hex()}:{kind} {about}", items)
