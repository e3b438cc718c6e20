"""Two devices that keep appending, while each file lags behind its log and each log behind the other."""

import random

import pytest

from syncd_protocol import merge
from tests.rig.following import Followed
from tests.rig.histories import shown


def append_apart(seed, start, *first_saves):
    """Returns the history, its last lines, and the lines that each device appended."""
    draw, history = random.Random(seed), Followed(seed)
    base = history.create(start)
    files = [history.save(base, text) for text in first_saves] or [base, base]
    logs, heard, written = [[file] for file in files], [0, 0], ([], [])
    for _ in range(50):
        n, roll = draw.randrange(2), draw.random()
        if roll < 0.45:
            new = [f"{n}x{len(written[n]) + k}" for k in range(draw.randint(1, 4))]
            written[n].extend(new)
            news = files[n] = history.save(files[n], "|".join([shown(files[n]), *new]))
        elif roll < 0.9:
            heard[n] = draw.randrange(heard[n], len(logs[1 - n]))
            news = logs[1 - n][heard[n]]
        else:
            news = files[n] = logs[n][-1]
        logs[n].append(history.follow(history.gather(logs[n][-1], news)))
    final = history.meet(history.gather(logs[0][-1], logs[1][-1]))
    assert history.review(final) == []
    return history, merge.show(final).lines, written


def by_device(lines):
    return tuple([line for line in lines if line.startswith(f"{n}x")] for n in (0, 1))


@pytest.mark.parametrize("seed", range(20))
def test_appends_alone_need_no_follow_up(seed):
    history, lines, written = append_apart(seed, "start")
    assert (by_device(lines), history.follow_ups) == (written, set())


@pytest.mark.parametrize("seed", range(20))
def test_following_up_a_move_leaves_each_devices_appends_in_their_order(seed):
    _, lines, written = append_apart(seed, "one|two|three|end", "two|three|one|end", "one more|two|three|end")
    assert (lines[:4], by_device(lines)) == (("two", "three", "one more", "end"), written)
    assert len(lines) == 4 + sum(map(len, written))


def test_an_added_passage_that_repeats_a_line_from_above_is_not_split(history):
    merged = history.edited_apart(
        "same|one|two|three|end", "same|two|three|one|end|same|ours", "same|one more|two|three|end|theirs"
    )
    assert shown(merged).removeprefix("same|two|three|one more|end|") in (
        "same|ours|theirs",
        "theirs|same|ours",
    )
