"""What discovery writes in the log."""

import errno
from importlib import import_module

from zeroconf._logger import QuietLogger


def test_an_address_that_went_away_is_logged_without_a_traceback(caplog):
    import_module("syncd.net.discovery")
    for error in (OSError(errno.ENETUNREACH, "Network is unreachable"), ValueError("a bug")):
        QuietLogger.log_exception_once(error, f"{type(error).__name__} with socket: %s", error)
    assert "Network is unreachable" in caplog.text
    assert [bool(record.exc_info) for record in caplog.records] == [False, True]
