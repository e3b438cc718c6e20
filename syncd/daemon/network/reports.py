"""Each device's word on itself, passed on through relays and other devices.

- A direct peer's holdings are known from reconciling, so between two devices alone a report goes only when
  the count of what waits for a person changes.
- Everyone gets everyone's reports, so the gap between one's own grows with the square of their number.
- What waits for a person is told only in the personal space.
"""

import logging
import time
from typing import NamedTuple

from syncd.daemon.network.connection import Connection
from syncd.daemon.network.links import Links
from syncd.db.database import Database
from syncd.inbox import store as inbox
from syncd.log.ledger.service import Ledger
from syncd.spaces.peers import store as peers
from syncd.world import World
from syncd_protocol import crypto, limits
from syncd_protocol.errors import ProtocolError
from syncd_protocol.reconcile.notes import REPORT_KEY_NAME, Report, Standing, open_report, seal_report

_SECONDS_PER_PAIR = 0.02
_EARLY_BYTES = 4 * limits.KIB

log = logging.getLogger(__name__)


class Heard(NamedTuple):
    standing: Standing
    live: bool
    """A relay passes a report on as it is made, except for the one that it hands over at first."""


class Reports:
    def __init__(self, db: Database, ledger: Ledger, world: World, links: Links) -> None:
        self.unsaved: dict[tuple[bytes, bytes], Heard] = {}
        """What has been heard since the last save, by space and device."""
        self._db, self._ledger, self._world, self._links = db, ledger, world, links
        self._newest: dict[tuple[bytes, bytes], Report] = {}
        self._early: dict[tuple[Connection, bytes, bytes], Report] = {}
        self._heard: dict[tuple[Connection, bytes], set[bytes]] = {}
        self._told: dict[tuple[Connection, bytes], tuple[int, dict[bytes, int]]] = {}
        self._not_before: dict[bytes, float] = {}
        self._stamp = 0

    def opened(self, connection: Connection, space: bytes) -> None:
        """Passes the reports heard so far to a peer that has just opened this space."""
        self._told.pop((connection, space), None)
        self._heard.pop((connection, space), None)
        self._not_before.pop(space, None)
        for (where, device), report in self._newest.items():
            if where == space and device != connection.peer and not connection.relay:
                self._links.tell(connection, space, report)

    def hear(self, connection: Connection | None, space: bytes, report: Report) -> None:
        """A report without a connection was read from a store."""
        ledger = self._ledger
        known = self._newest.get((space, report.device))
        first_hand = connection is not None and report.device == connection.peer
        if known and known.stamp >= report.stamp and not first_hand:
            return
        if report.device == ledger.device:
            return
        if not ledger.has_keys(space) or ledger.roster(space).member(report.device) is None:
            # A relay hands over its reports first, before the grants and keys that they need.
            if (
                connection
                and len(self._early) < limits.MEMBERS_PER_SPACE
                and len(report.sealed) <= _EARLY_BYTES
            ):
                self._early[connection, space, report.device] = report
            return
        try:
            standing = open_report(report, space, ledger.record_id(space, REPORT_KEY_NAME))
        except ProtocolError as error:
            log.info("a peer's report was refused: %s", error)
            return
        self._newest[space, report.device] = report
        heard = self._heard.setdefault((connection, space), set()) if connection else set()
        is_live = connection is not None and connection.relay and report.device in heard
        self.unsaved[space, report.device] = Heard(standing, is_live)
        heard.add(report.device)
        for other in self._links:
            if other is not connection and not other.relay and other.peer != report.device:
                self._links.tell(other, space, report)

    def send(self, *, at_once: bool = False) -> float | None:
        """Tells what has changed. Returns the seconds until something that was put off is due.

        `at_once` puts nothing off, and leaves no link quiet until the other end has its report.
        """
        connections = list(self._links)
        self._told = {key: told for key, told in self._told.items() if key[0] in connections}
        self._heard = {key: heard for key, heard in self._heard.items() if key[0] in connections}
        early, self._early = self._early, {}
        for (connection, space, _), report in early.items():
            if connection in connections:
                self.hear(connection, space, report)
        waits = []
        for space in self._ledger.spaces():
            audience = [connection for connection in connections if connection.has(space)]
            if audience and self._ledger.has_keys(space) and (wait := self._send(space, audience, at_once)):
                waits.append(wait)
        return min(waits, default=None)

    def _send(self, space: bytes, audience: list[Connection], at_once: bool) -> float | None:
        now_ms = max(self._world.now_ms(), 0)
        held = inbox.count_local(self._db) if space == self._ledger.personal else 0
        seqs = peers.own_seqs(self._db, space)
        devices = len(self._ledger.roster(space).current(now_ms))
        says = {each: (held, seqs if each.relay or devices > 2 else {}) for each in audience}
        due = [each for each in audience if self._told.get((each, space)) != says[each]]
        if not due:
            return None
        if not at_once and (wait := self._not_before.get(space, 0) - time.monotonic()) > 0:
            return wait
        self._not_before[space] = time.monotonic() + _SECONDS_PER_PAIR * devices**2
        self._stamp = max(self._stamp + 1, now_ms)
        key, salt = self._ledger.record_id(space, REPORT_KEY_NAME), self._world.random(crypto.SALT_BYTES)
        report = seal_report(self._ledger.keys, space, key, self._stamp, Standing(now_ms, held, seqs), salt)
        for each in due:
            self._told[each, space] = says[each]
            self._links.tell(each, space, report)
            if at_once:
                each.session.ping()
        return None
