import contextlib
import os

import pytest

from syncd.relay.hub import Hub
from syncd.relay.policy import Policy
from syncd.relay.server import Server
from syncd.relay.storage.sqlite import Sqlite
from tests.rig.callers import Callers
from tests.rig.postgres import PostgresServer, binaries
from tests.rig.relays import TOKEN, Relays
from tests.rig.replicas import NOW


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("asyncpg")
    if binaries() is None:
        pytest.skip("PostgreSQL is not installed")
    with PostgresServer() as server:
        yield server


@pytest.fixture
def relays(tmp_path):
    with Relays(tmp_path) as made:
        yield made


@pytest.fixture
async def call():
    async with Callers() as callers:
        yield callers


class Site:
    """One relay in this process. On PostgreSQL `url` and `other_url` are two servers on one database."""

    def __init__(self, stack, open_database, servers):
        self.now = NOW
        self._stack, self._open, self._servers = stack, open_database, servers

    async def start(self, **limits):
        self.hubs, urls = [], []
        for _ in range(self._servers):
            self.db = await self._open()
            self._stack.push_async_callback(self.db.close)
            self.hubs.append(Hub(self.db, Policy(TOKEN, **limits), lambda: self.now, os.urandom))
            server = Server(self.hubs[-1])
            urls.append(f"http://127.0.0.1:{await server.start('127.0.0.1', 0)}")
            self._stack.push_async_callback(server.stop)
        self.url, self.other_url = urls[0], urls[-1]

    async def tick(self):
        for hub in self.hubs:
            await hub.tick()


@pytest.fixture(params=["sqlite", "postgresql"])
async def site(request, tmp_path):
    shared = request.param == "postgresql"
    url = shared and request.getfixturevalue("postgres").new_database()

    async def open_database():
        if not shared:
            return Sqlite(tmp_path / "relay.db")
        from syncd.relay.storage.postgres import Postgres

        return await Postgres.open(url)

    async with contextlib.AsyncExitStack() as stack:
        yield Site(stack, open_database, 2 if shared else 1)
