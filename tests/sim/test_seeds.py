"""The simulator's batches, and that a seed replays."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.sim.run import FAULTS, simulate

ROOT = Path(__file__).parents[2]


def passes(seeds):
    fired = Counter()
    for outcome in map(simulate, seeds):
        assert not outcome.failure, f"scripts/simulate --seeds {outcome.seed}\n{outcome.failure}"
        fired += outcome.fired
    return fired


@pytest.mark.parametrize("first", [1, 11, 21])
def test_a_quick_batch_keeps_every_guarantee(first):
    passes(range(first, first + 10))


@pytest.mark.slow
def test_the_seeds_that_have_found_a_fault_pass():
    passes([75, 526, 1131, 1899, 2813, 3113, 3451, 3551, 4174, 5399, 5932, 7000, 7338, 8422, 9618])
    passes([30281, 30908, 31468, 33578])


@pytest.mark.slow
@pytest.mark.parametrize("first", [101, 301])
def test_a_larger_batch_keeps_every_guarantee_and_meets_every_fault(first):
    fired = passes(range(first, first + 200))
    consequences = ("lost commit", "lost file write", "stop inside a transaction", "stop among file writes")
    edits = ("moved line", "moved section", "sort", "equal fix", "renamed file", "renamed folder")
    copies = ("old copy from a slow agent", "old copy from an editor", "old copy from a backup")
    links = ("link to a file", "link to a folder", "removed link", "dangling link", "looping link")
    assert [fault for fault in (*FAULTS, *consequences, *edits, *copies, *links) if not fired[fault]] == []


@pytest.mark.parametrize("seed", [37, pytest.param(48, marks=pytest.mark.slow)])
def test_a_seed_replays_exactly_in_another_process(seed):
    simulate(seed + 1)
    here = simulate(seed)
    there = subprocess.run(
        [sys.executable, "-m", "tests.sim", "--seeds", str(seed)],
        cwd=ROOT,
        env={**os.environ, "PYTHONHASHSEED": str(seed)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert there.stdout.startswith("\n".join([*here.trace, f"fingerprint {here.fingerprint}"]))
    assert here.fingerprint != simulate(seed + 1).fingerprint
