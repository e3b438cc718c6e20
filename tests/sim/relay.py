"""The real relay, less its sockets, on a database that can fill up or be lost."""

from contextlib import closing, contextmanager
from functools import cache

from syncd.relay.hub import Hub
from syncd.relay.policy import Policy
from syncd.relay.storage.database import DiskFullError
from syncd.relay.storage.sqlite import Sqlite
from syncd_protocol.crypto import DeviceKeys
from tests.sim.process import Process
from tests.sim.storage import Storage

TOKEN = "the relay's token"


@cache
def _blank_image():
    with closing(Sqlite().connection) as connection:
        return connection.serialize()


class Relay(Process):
    is_relay = True
    keys = DeviceKeys(bytes(32))

    def __init__(self, clock, random):
        super().__init__("relay")
        self._clock, self._random = clock, random
        self.storage = Storage(_blank_image(), self.tick)
        self.hub = None
        self.seen = []
        """Every frame that it has been sent."""

    @property
    def is_up(self):
        return self.hub is not None

    def start(self):
        db = Sqlite()
        db.connection.close()
        db.connection = self.storage.connect()
        self.hub = Hub(db, Policy(TOKEN), self._clock, self._random.randbytes)

    def stop(self):
        self.hub = None
        self.storage.close()
        self.on_stop(self)

    @contextmanager
    def serving(self, hang_up):
        """As the server does, it ends a connection for which the database fails."""
        with self.running():
            try:
                yield
            except DiskFullError:
                hang_up()

    def make_room(self):
        self.storage.full = False

    def empty(self):
        self.stop()
        self.storage = Storage(_blank_image(), self.tick)

    def payloads(self, space):
        number = "SELECT number FROM relay_spaces WHERE id = ?"
        sql = f"SELECT id, payload FROM relay_events WHERE space = ({number})"
        return dict(self.hub.archive.db.connection.execute(sql, (space,)))
