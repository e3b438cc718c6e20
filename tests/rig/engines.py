"""Real engines in this process, with a clock that tests move and logs that they carry by hand."""

import random

from syncd.actor import Actor
from syncd.daemon import status
from syncd.db.database import Database
from syncd.disk.local import LocalDisk
from syncd.engine.wiring import Engine
from syncd.history import reads as log
from syncd.history import verifying
from syncd.home import Home
from syncd.inbox import store as inbox
from syncd.log import changes, names, totals
from syncd.log import store as records
from syncd.memories import reads as memories
from syncd.memories.context import viewer_at
from syncd.operations import Call, no_progress
from syncd.settings import Settings
from syncd.spaces import naming
from syncd.world import World
from syncd_protocol.bodies import Role
from syncd_protocol.crypto import DeviceKeys

START_MS = 1_800_000_000_000


class Clock:
    def __init__(self):
        self.ms = START_MS

    def __call__(self):
        return self.ms


class Device(Engine):
    """An engine with a test's conveniences. `user_home` is its HOME."""

    def settle(self):
        self.scheduler.settle()

    def do(self, operation, *, agent=None, session=None, cwd=None, **args):
        call = Call(Actor(agent, session), str(cwd or self.user_home))
        result = self.perform(operation, call, args)
        self.settle()
        return result

    def add(self, text, *, agent=None, session=None, cwd=None, team=None, **fields):
        self.world.now_ms.ms += 1
        fields = {"text": text, **fields}
        return self.do("memories.add", agent=agent, session=session, cwd=cwd, team=team, fields=fields)

    def edit(self, memory, *, agent=None, session=None, **changes):
        self.world.now_ms.ms += 1
        return self.do("memories.edit", agent=agent, session=session, memory=memory["id"], changes=changes)

    def memory(self, added):
        return memories.get(self.db, added["id"])

    def viewer(self, cwd=None, agent=None):
        return viewer_at(self.db, self.config.current, str(cwd or self.user_home), agent)

    def texts(self, **viewer):
        """What applies, oldest first."""
        return [m.text for m in memories.applicable(self.db, self.viewer(**viewer), self.world.now_ms())]

    def log(self, **viewer):
        return list(log.entries(self.db, changes.Filter(), self.viewer(**viewer)))

    def file(self, name):
        """A path in the folder that is tracked as `notes`, which the first call sets up."""
        folder = self.user_home / "notes"
        if not folder.exists():
            folder.mkdir()
            self.do("files.track", folder=str(folder), name="notes")
        return folder / name

    def save(self, name, text):
        """Saves a note, or deletes it if `text` is None, and lets the engine see that."""
        path = self.file(name)
        path.unlink() if text is None else path.write_text(text)
        for _ in range(2):
            self.scheduler.notice([str(path)])
            self.settle()
            self.world.now_ms.ms += 1000
        return path

    def faults(self):
        return verifying.faults(self.db, self.ledger, self.records)

    def warnings(self):
        return status.warnings(self.db, self.world.now_ms())

    @property
    def events(self):
        return totals.events(self.db)

    def look(self):
        """Captures whatever was saved, as `sync` does."""
        self.scheduler.rescan()
        self.settle()

    def review(self):
        return inbox.items(self.db)

    @property
    def digest(self):
        return records.digest(self.db, self.ledger.personal)

    @property
    def name(self):
        return names.own_name(self.db)


def send(source, target, space=None):
    """Carries everything that `target` lacks. True if there was any."""
    moved = False
    for shared in [space] if space else [s for s in source.ledger.spaces() if s in target.ledger.spaces()]:
        ids = [
            row[0]
            for row in source.db.execute("SELECT id FROM events WHERE space = ? ORDER BY seqno", (shared,))
        ]
        receipt = target.replica.receive(shared, source.ledger.log.parcels(ids))
        assert not receipt.refused and not receipt.orphans
        moved |= bool(receipt.stored or receipt.filled)
    target.scheduler.settle()
    return moved


def exchange(*devices):
    for _ in range(10):
        if not [1 for a in devices for b in devices if a is not b and send(a, b)]:
            return
    raise AssertionError("the devices never fell silent")


def admit(host, joiner, role=Role.ADMIN):
    """Gives the joiner the host's log. Returns that space, and the joiner's own."""
    space, old = host.ledger.personal, joiner.ledger.personal
    host.ledger.grant(space, joiner.ledger.keys.card(host.ledger.person), role)
    host.replica.fold()
    send(host, joiner, space)
    return space, old


def join(host, joiner, role=Role.ADMIN, progress=no_progress):
    space, old = admit(host, joiner, role)
    with joiner.db.transaction():
        joiner.ledger.adopt(space, personal=True)
        joiner.carry.carry_over(old, progress)
    exchange(host, joiner)


def team(name, admin, *members):
    """Founds a team. Each member is a device and its role."""
    space = admin.ledger.found(personal=False)
    admin.replica.fold()
    naming.write_name(admin.records, space, ("space",), name)
    for device, role in members:
        admin.ledger.grant(space, device.ledger.keys.card(device.ledger.person), role)
        admin.replica.fold()
        send(admin, device, space)
        device.ledger.adopt(space, personal=False)
        device.replica.fold()
    exchange(admin, *(device for device, _ in members))
    return space


class Engines:
    """Makes devices that share one clock: `engines("a")`, or `a, b = engines.paired("a", "b")`."""

    def __init__(self, root):
        self.root, self.clock, self.made = root, Clock(), []

    def __call__(self, name, *, folders=(), disk=None, **settings):
        home, user_home = Home(self.root / name / "state"), self.root / name / "home"
        home.create()
        for folder in ("", *folders):
            (user_home / folder).mkdir(parents=True, exist_ok=True)
        draw = random.Random(name).randbytes
        world = World(self.clock, draw, disk or LocalDisk(), {})
        db = Database.open(home.database)
        db.execute("PRAGMA synchronous=OFF")
        device = Device(home, db, DeviceKeys(draw(32)), world, Settings(**settings))
        device.user_home = user_home
        device.do("setup.up", name=name, hostname=name, env={"HOME": str(user_home)})
        self.made.append(device)
        return device

    def restarted(self, device):
        """A new engine on the device's database, with nothing that it held in memory."""
        device.close()
        self.made.remove(device)
        db = Database.open(device.home.database)
        db.execute("PRAGMA synchronous=OFF")
        again = Device(device.home, db, device.ledger.keys, device.world, device.config.current)
        again.user_home = device.user_home
        self.made.append(again)
        return again

    def paired(self, *device_names, **options):
        first, *others = made = [self(name, **options) for name in device_names or "ab"]
        for other in others:
            join(first, other)
        exchange(*made)
        return made

    def close(self):
        for device in self.made:
            device.close()
