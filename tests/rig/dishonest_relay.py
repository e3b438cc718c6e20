"""`syncd relay serve`, with what it sends spoilt by the fault that FILE names: FILE ARGUMENTS..."""

import sys
from pathlib import Path

from syncd.cli.main import run
from syncd.relay.storage import events

FAULTS = {
    "drop": lambda batch: batch[1:],
    "replay": lambda batch: batch + batch[::-1],
    "reorder": lambda batch: batch[::-1],
    "strip": lambda batch: [parcel._replace(payload=None) for parcel in batch],
    "alter": lambda batch: [parcel._replace(payload=(parcel.payload or b"")[::-1]) for parcel in batch],
    "forge": lambda batch: [each._replace(event=each.event._replace(signature=bytes(64))) for each in batch],
}

if __name__ == "__main__":
    switch, *arguments = sys.argv[1:]
    honest = events.parcels

    async def parcels(*args):
        batch = await honest(*args)
        if not (fault := Path(switch).read_text()):
            return batch
        Path(switch).with_name(f"{fault}.used").touch()
        return FAULTS[fault](batch)

    events.parcels = parcels
    sys.exit(run(arguments))
