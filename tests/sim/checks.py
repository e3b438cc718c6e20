"""What must hold once the faults have stopped. Each check raises `Broken`, under its guarantee's name."""

import re

from syncd.engine.history import verifying
from syncd.engine.records.record import parse_subject
from syncd.queries import memories
from syncd.store import inbox, records, totals
from syncd.times import DAY, HOUR
from syncd_protocol.merge import MARK
from tests.sim.fleet import ROOT, TEAM
from tests.sim.looking import Look, on_disk, serials
from tests.sim.machine import FOLDER
from tests.sim.promises import FILLERS
from tests.sim.user import FILES, lines_of

_PLAINTEXT = re.compile(rf"\d{{3}}(line|topic)|device-|{ROOT}|{TEAM}|{'|'.join(FILES)}".encode())


class Broken(AssertionError):  # noqa: N818
    def __init__(self, guarantee, evidence):
        super().__init__(f"{guarantee}: {evidence}")
        self.guarantee = guarantee


def require(condition, guarantee, evidence):
    if not condition:
        raise Broken(guarantee, evidence)


def check(sim):
    members = sim.members()
    look = Look(sim.founder)
    relay_saw_no_plaintext(sim)
    for machine in members:
        faults = verifying.faults(machine.engine.db, machine.engine.ledger, machine.engine.records)
        require(not faults, "replay equals live state", f"{machine.name}: {faults}")
    all_agree(sim, sim.space, members)
    for teammate in sim.teammates:
        _, team = teammate.engine.ledger.spaces()
        # A device that is being removed can put others out of the team before the team hears of it.
        followers = [machine for machine in members if machine.is_in_team or not sim.removed_keys]
        all_agree(sim, team, [*followers, teammate])
        team_gets_only_its_own(sim, teammate)
    nothing_is_invented(sim)
    nothing_is_lost(sim, look, members)
    erased_stays_erased(sim, look, members)
    falls_silent(sim, members)
    still_syncs(sim, members)


def _files(machine):
    """Each device keeps its own line ends."""
    return {path: lines_of(data) for path, data in machine.disk.files(FOLDER).items()}


def _payloads(machine, space):
    return dict(machine.engine.db.execute("SELECT id, payload FROM events WHERE space = ?", (space,)))


def _views(sim, machine, space):
    db, is_personal = machine.engine.db, space == sim.space
    shared = (item for item in inbox.items(db) if item.handler in ("conflicts", "held"))
    return {
        "events": _payloads(machine, space),
        "digest": records.digest(db, space),
        "files": _files(machine) if is_personal else {},
        "memories": {m.id: m.to_json() for m in memories.everything(db) if is_personal == (not m.team)},
        "review": {item.id: item.summary for item in shared if parse_subject(item.subject)[0] == space},
    }


def _difference(one, other):
    if not isinstance(one, dict):
        return one, other
    keys = [key for key in {**one, **other} if one.get(key, "absent") != other.get(key, "absent")]
    return repr({key: (one.get(key, "absent"), other.get(key, "absent")) for key in keys})[:1500]


def all_agree(sim, space, members):
    expected = _views(sim, sim.founder, space)
    for machine in members[1:]:
        for what, found in _views(sim, machine, space).items():
            if found != expected[what]:
                raise Broken("all agree", f"{what} of {machine.name}: {_difference(expected[what], found)}")
    if sim.relay and (held := sim.relay.payloads(space)) != expected["events"]:
        raise Broken("all agree", f"events of the relay: {_difference(expected['events'], held)}")


def team_gets_only_its_own(sim, teammate):
    leaked = (serials(teammate.storage.image) | on_disk(teammate)) - sim.promises.shared
    require(not leaked, "a team gets only its own", f"{teammate.name} has {sorted(leaked)}")
    held = len(_payloads(teammate, sim.space))
    require(not held, "a team gets only its own", f"{teammate.name} has {held} personal events")


def _shown(machine):
    texts = [m.text for m in memories.everything(machine.engine.db) if m.status == "accepted"]
    lines = [line for text in texts for line in text.split("\n")]
    return lines + [line for file in _files(machine).values() for line in file]


def nothing_is_invented(sim):
    written = {*FILLERS, *(line.text for line in sim.promises.lines.values())}
    for machine in sim.machines:
        for line in _shown(machine):
            pattern = re.escape(line).replace(MARK, ".").replace(r"\*", ".")
            is_known = line in written or any(re.fullmatch(pattern, text) for text in written)
            require(is_known, "no line is invented", f"{machine.name} shows {line!r}")


def nothing_is_lost(sim, look, members):
    kept = serials("\n".join(_shown(sim.founder))) | look.in_review()
    for line in sim.promises.lines.values():
        if line.released or line.serial in kept:
            continue
        if line.serial not in look.in_log:
            if line.is_at_risk:
                continue
            if line.machine not in members and line.serial in Look(line.machine).in_log | on_disk(
                line.machine
            ):
                continue
        raise Broken("no write is lost", f"{line.text!r}, written on {line.machine.name}")


def erased_stays_erased(sim, look, members):
    """The text is in no byte of any member's database or disk.

    Only a device that still had the text when it heard of the erasure can mask its own edits. So what a
    device that is now removed had copied into an edit that the eraser lacked is beyond an erasure's reach.
    """
    roster = look.ledger.roster(sim.space)
    events = _every_event(sim.founder) if sim.promises.erasures else []
    for erasure in sim.promises.erasures:
        unseen = (event for event in events if event.id not in erasure.seen)
        out_of_reach = repr([event.payload for event in unseen if roster.members[event.author].out])
        entry = look.ledger.entry(erasure.event)
        if entry is None or entry.standing.name == "CUT":
            is_excused = erasure.is_at_risk or not roster.is_current(erasure.author, 0)
            require(is_excused, "erased stays erased", f"the erasure of {sorted(erasure.topics)} is gone")
            continue
        for machine in members:
            logged = repr([event.payload for event in _every_event(machine)]).encode()
            places = {"log": logged, "database": machine.storage.image, **machine.disk.files("/")}
            for topic in sorted(t for t in erasure.topics - sim.promises.copied if t not in out_of_reach):
                spellings = (topic.encode(), topic.encode().hex().encode())
                found = [place for place, data in places.items() if any(text in data for text in spellings)]
                require(not found, "erased stays erased", f"{topic} is in {machine.name}'s {found}")


def _every_event(machine):
    engine = machine.engine
    space = engine.ledger.personal
    return [
        e for record in engine.ledger.record_ids(space) for e in engine.records.folder.events(space, record)
    ]


def relay_saw_no_plaintext(sim):
    for frame in sim.relay.seen if sim.relay else ():
        found = _PLAINTEXT.search(frame)
        require(not found, "the relay sees no plaintext", found and found[0])


def falls_silent(sim, members):
    """Months on, briefings age and old copies expire, but nothing is signed or sent. Then nothing stirs."""

    def talk():
        return {machine.name: totals.events(machine.engine.db) for machine in members} | {
            "frames": sim.network.frames
        }

    def writes():
        return talk() | {f"{m.name}'s writes": (m.disk.writes, m.storage.commits) for m in members}

    noon_ms = sim.clock.ms // DAY * DAY + 100 * DAY + 12 * HOUR
    rounds = ((talk, noon_ms, members), (writes, noon_ms + HOUR, [sim.random.choice(members)]))
    for effort, then_ms, rescanning in rounds:
        before, sim.clock.ms = effort(), then_ms
        for machine in rescanning:
            machine.rescan()
        sim.settle()
        require(effort() == before, "it falls silent", _difference(before, effort()))


def still_syncs(sim, members):
    """Nothing is left stuck: one more save, which also drops a line, shows everywhere exactly as saved."""
    machine, path = sim.random.choice(members), sim.random.choice(sim.user.files)
    lines = [*_files(machine).get(path, [])[:-1], *(sim.promises.new_line(machine).text for _ in range(2))]
    sim.user.write(machine, path, lines)
    sim.settle()
    for other in members:
        found = _files(other).get(path)
        require(found == lines, "it still syncs", f"{other.name}'s {path} is {found}")
    if len(members) > 1 and path.endswith(".md") and sim.random.random() < 0.3:
        removed_stays_removed(sim, members, path, lines)


def removed_stays_removed(sim, members, path, lines):
    """One member removes a line and forgets a memory, while another, apart, adds a line."""
    sim.clock.ms += HOUR
    one, other = sim.random.sample(members, 2)
    added = sim.promises.new_line(other).text
    forgotten = sim.user.forget(one)
    for machine, saved in ((one, [*lines[:-2], lines[-1]]), (other, [*lines, added])):
        sim.user.write(machine, path, saved)
        machine.finish()
    sim.settle()
    for machine in members:
        found = _files(machine).get(path)
        require(
            found == [*lines[:-2], lines[-1], added], "removed stays removed", f"{machine.name} has {found}"
        )
        status = forgotten and memories.get(machine.engine.db, forgotten.id).status
        require(status != "accepted", "removed stays removed", f"{machine.name} has not forgotten a memory")
