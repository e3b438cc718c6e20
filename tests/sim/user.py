"""What people and agents do. `Promises` hears of each act beforehand, since a crash may cut it off."""

import sqlite3
from contextlib import contextmanager

from syncd.engine.history.reading import event_versions
from syncd.engine.records.record import parse_subject
from syncd.errors import NotAllowedError, NotFoundError, SyncdError
from syncd.queries import memories
from syncd.store import inbox
from syncd_protocol.record import descendants
from tests.sim.fleet import ROOT
from tests.sim.looking import Look, serials, shown_in, written_by
from tests.sim.machine import FOLDER
from tests.sim.promises import FILLERS, Erasure
from tests.sim.storage import is_full

FILES = ("journal.md", "deep/er/plans.md", "profile.md", "settings.json")
_KEYS = ("name: ", "about: ")


def lines_of(data):
    return (data or b"").decode("utf-8-sig").splitlines()


class User:
    def __init__(self, sim):
        self._sim, self._random, self._promises = sim, sim.random, sim.promises
        self.files = self._random.sample(FILES, self._random.choice([1, 1, 2, 3]))
        self.emptied = {}
        """For a file that a power cut emptied: the lines that it had."""
        self._picked = {}

    def save(self, machine, path=None):
        path = path or self._random.choice(self.files)
        old = lines_of(machine.disk.user_read(f"{FOLDER}/{path}"))
        self.write(machine, path, self._edited(machine, old) if old else self._fresh(machine, path))

    def write(self, machine, path, lines, *, seen=None):
        """Saves over what the user has `seen`, by default the file as it is. None deletes it."""
        random, whole = self._random, f"{FOLDER}/{path}"
        before = serials(machine.disk.user_read(whole) or b"") if seen is None else seen
        after = serials("\n".join(lines or ()))
        self._sim.note(f"{machine.name} saves {path}: {lines}")
        self._promises.release(before - after, "removed")
        self._promises.release(self.emptied.pop((machine, path), ()), "saved over once emptied")
        self._promises.release(self._picked.pop((machine, path), set()) - after, "picked, then saved over")
        if not path.endswith(".md") or "---" in (lines or ()) or path == "profile.md":
            # Where only one side of a conflict can show, an edit settles it.
            self._promises.release(
                Look(machine).in_conflict(("file", ROOT, path)) - after - before, "settled"
            )
        flush = "power cut" not in self._sim.faults or not self._sim.is_faulty or random.random() < 0.6
        for line in self._promises.among(after - before):
            line.is_flushed = flush
        if lines is None:
            machine.disk.user_remove(whole, flush=flush)
        else:
            end = "\r\n" if machine.name.endswith("b") and path.endswith(".md") else "\n"
            data = "".join(line + end for line in lines)
            machine.disk.user_write(whole, data, flush=flush, in_place=random.random() < 0.5)

    def _fresh(self, machine, path):
        body = [self._line(machine) for _ in range(self._random.randint(1, 3))]
        return ["---", self._line(machine, prefix=_KEYS[0]), "---", *body] if path == "profile.md" else body

    def _line(self, machine, **options):
        return self._promises.new_line(machine, **options).text

    def _edited(self, machine, old, fillers=FILLERS):
        random, lines, known = self._random, list(old), set(self._promises.lines)
        for _ in range(random.choice([1, 1, 1, 2, 3])):
            at = random.randrange(len(lines))
            act = random.choice(["append", "append", "insert", "reword", "reword", "delete", "paragraph"])
            prefix = next((key for key in _KEYS if lines[at].startswith(key)), "")
            if act == "insert":
                free = [key for key in _KEYS if prefix and not any(line.startswith(key) for line in lines)]
                key = free[0] if free else random.choice([prefix, ""])
                lines.insert(at, self._line(machine, prefix=key))
            elif act == "reword":
                topic = lines[at].split()[-1] if "topic" in lines[at] else None
                lines[at] = self._line(machine, topic=topic, prefix=prefix)
            elif act == "delete" and len(serials("\n".join(lines))) > 1:
                del lines[at]
            else:
                lines += [random.choice(fillers)] if act == "paragraph" else []
                lines.append(self._line(machine))
        self._promises.release(self._promises.lines.keys() - known - serials("\n".join(lines)), "never saved")
        return lines

    def delete(self, machine):
        if paths := self._present(machine):
            self.write(machine, self._random.choice(paths), None)

    def rename(self, machine):
        present = [path for path in self._present(machine) if path.endswith(".md")]
        free = [path for path in FILES[:3] if machine.disk.user_read(f"{FOLDER}/{path}") is None]
        if present and free:
            source, target = self._random.choice(present), self._random.choice(free)
            self._sim.note(f"{machine.name} renames {source} to {target}")
            moved = serials(machine.disk.user_read(f"{FOLDER}/{source}"))
            self._promises.copied |= self._promises.topics(moved)
            self._promises.release(self.emptied.pop((machine, source), ()), "renamed once emptied")
            self._promises.release(Look(machine).in_conflict(("file", ROOT, source)) - moved, "settled")
            machine.disk.user_rename(f"{FOLDER}/{source}", f"{FOLDER}/{target}")
            self.files += [target] * (target not in self.files)

    def save_twice(self, machine):
        """Makes the same edit on two machines."""
        path, line = self._random.choice(self.files), self._promises.new_line(machine)
        self._promises.copied.add(line.topic)
        for each in dict.fromkeys([machine, self._random.choice(self._sim.machines)]):
            self.write(each, path, [*lines_of(each.disk.user_read(f"{FOLDER}/{path}")), line.text])

    def _present(self, machine):
        return [path for path in self.files if machine.disk.user_read(f"{FOLDER}/{path}") is not None]

    @contextmanager
    def command(self, machine, what):
        """The rest of the block is skipped if the command is refused, or the daemon dies."""
        self._sim.note(f"{machine.name} {what}")
        with machine.running():
            try:
                yield
            except NotAllowedError:
                assert machine.engine.ledger.is_out(self._sim.space), "a member's command was refused"
            except SyncdError as error:
                if "not fully arrived" not in str(error):
                    raise
            except sqlite3.OperationalError as error:
                if not is_full(error):
                    raise
                self._sim.fired("full database", machine.name)

    def remember(self, machine, team=None):
        memory = self._memory(machine, team) if self._random.random() < 0.7 else None
        old = memory.text.split("\n") if memory else []
        lines = self._edited(machine, old, ["```"]) if old else self._fresh(machine, "")
        text, kind = "\n".join(lines), self._random.choice(["fact", "rule", "preference"])
        added = self._promises.among(serials(text) - serials("\n".join(old)))
        if team:
            self._promises.shared |= serials(text)
            kind = "fact"
        self._promises.release(serials("\n".join(old)) - serials(text), "removed")
        self._promises.release([line.serial for line in added], "never acknowledged")
        with self.command(machine, f"makes memory {memory.short_id if memory else '(new)'}: {lines}"):
            if memory:
                machine.perform("memories.edit", memory=memory.id, changes={"text": text})
            else:
                machine.perform(
                    "memories.add", fields={"text": text, "kind": kind, "scope": "user"}, team=team
                )
            for line in added:
                line.released = ""

    def forget(self, machine):
        if memory := self._memory(machine):
            self._promises.release(serials(memory.text), "forgotten")
            with self.command(machine, f"forgets {memory.short_id}"):
                machine.perform("memories.forget", memory=memory.id)
        return memory

    def _memory(self, machine, team=None):
        found = memories.everything(machine.engine.db)
        live = [memory for memory in found if memory.status == "accepted" and bool(memory.team) == bool(team)]
        return self._random.choice(live) if live else None

    def undo(self, machine):
        """Takes back one of the last few changes, and with it what `log -p` says that the change added."""
        look = Look(machine)
        if not (recent := look.changes()[:5]):
            return
        change = self._random.choice(recent)
        record, before, after = event_versions(look.records, change)
        self._promises.release(shown_in(after) - shown_in(before), "undone")
        # A line that it moved out of the front matter cannot go back if that key has been set since.
        moved = (
            shown_in(before)
            & shown_in(after)
            & written_by(e for e in look.events(record.name) if e.id == change.id)
        )
        self._promises.release(
            [n.serial for n in self._promises.among(moved) if n.text.startswith(_KEYS)], "undone"
        )
        if record.name[0] == "memory" and not before.heads:
            self._promises.release(shown_in(record.version), "forgotten")
        if record.name[0] == "file":
            self._promises.release(look.in_conflict(record.name) - shown_in(record.version), "settled")
        with self.command(machine, f"undoes {change.action} {change.id.hex()[:8]} of {record.name[-1]}"):
            try:
                machine.perform("history.undo", event=change.id.hex())
            except SyncdError as error:
                if "nothing to undo" not in str(error):
                    raise
            else:
                self._sim.fired("undo")

    def erase(self, machine, *, whole):
        look = Look(machine)
        names = [r.name for r in look.records.under(look.space, ()) if r.name[0] in ("file", "memory")]
        name = self._random.choice(names) if names else None
        events = look.events(name) if name else []
        lines = written_by(events)
        if not lines or (name[0] == "memory" and look.records.get(look.space, name).erased):
            return
        topics = self._promises.topics(lines)
        match = None if whole else self._random.choice(sorted(topics))
        unreadable = set(descendants(events, [event.id for event in events if event.pending]))
        if whole:
            elsewhere = (
                (e for each in self._sim.machines for e in Look(each).events(name)) if unreadable else ()
            )
            self._promises.release(lines | written_by(e for e in elsewhere if e.id in unreadable), "erased")
        target = name[1] if name[0] == "memory" else f"{ROOT}/{name[2]}"
        with self.command(machine, f"erases {match or 'all'} of {target}"):
            try:
                machine.perform("erasing.erase", target=target, match=match)
            except NotFoundError:
                return
            event = [event.id for event in Look(machine).events(name) if event.erasure][-1]
            seen = {event.id for event in events} - unreadable
            erasure = Erasure(machine, machine.keys.device, event, {match} if match else topics, seen)
            self._promises.erasures.append(erasure)
            self._sim.fired("whole erasure" if whole else "erasure of a match")

    def review(self, machine):
        look, random = Look(machine), self._random
        if not (items := look.items()):
            return
        item = random.choice(items)
        sides, (space, name) = look.sides(item), parse_subject(item.subject)
        verdict, args = "approve", {}
        if item.handler == "held" and random.random() < 0.4:
            verdict = "reject"
            self._promises.release(sides[0], "rejected")
        elif item.type == "removed-device":
            # An erasure that had not seen a removed device's edit cannot follow it into this approval.
            events = {bytes.fromhex(event) for event in item.detail["events"]}
            for erasure in (each for each in self._promises.erasures if not events <= each.seen):
                self._promises.copied |= erasure.topics & self._promises.topics(sides[0])
        elif item.handler == "conflicts":
            args = {"pick": random.choice([None, random.randrange(len(sides)) + 1])}
            shown = serials(repr(look.records.get(space, name).content))
            kept = shown if args["pick"] is None else sides[args["pick"] - 1]
            dropped = set()
            if args["pick"] == 2 and item.detail["sides"][0]["text"] == "(kept)":
                # Choosing to delete a file, like deleting it by hand, takes its other conflicts along.
                dropped = shown | look.in_conflict(name)
            self._picked[machine, name[-1]] = kept - shown
            self._promises.release(dropped.union(*sides) - kept, "not picked")
        with self.command(machine, f"{verdict}s {item.summary} {args}"):
            machine.perform(f"review.{verdict}", item=item.id, **args)

    def unblock(self, machine):
        """Answers what waits on this machine alone. True if anything did."""
        items = inbox.items(machine.engine.db, "mirrors")
        erased = set().union(*(erasure.topics for erasure in self._promises.erasures))
        for item in items:
            path = item.subject.partition(":")[2]
            if item.type == "conflict":
                (aside,) = item.detail["files"]
                self._promises.release(serials(machine.disk.user_read(aside) or b""), "read and thrown away")
                machine.disk.user_remove(aside)
            if item.type == "secret":
                lines = lines_of(machine.disk.user_read(f"{FOLDER}/{path}"))
                kept = [line for line in lines if line.split(" ")[-1] not in erased]
                self.write(machine, path, (kept if kept != lines else None) or None)
            else:
                verdict = "reject" if path or self._random.random() < 0.5 else "approve"
                verdict = "approve" if "came along" in item.summary else verdict
                with self.command(machine, f"{verdict}s {item.summary}"):
                    machine.perform(f"review.{verdict}", item=item.id)
            if not machine.is_up:
                break
        return bool(items)
