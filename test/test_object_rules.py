"""The object judge's rules, each on a small drawn task with a hue scene."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layouts import (
    BLUE,
    BOWL,
    DROPS,
    GREEN,
    RED,
    STARTS,
    between,
    block,
    carry,
    disc,
    draw,
    fingers,
    hues,
    learn,
    two_moves,
    verdict,
    watch,
)

from robonaut_predict.skill.learning.reliability import Trust, trusting
from robonaut_predict.skill.model import Skill
from robonaut_predict.skill.monitor import Monitor
from robonaut_predict.skill.monitoring.outlines import overhang
from robonaut_predict.skill.monitoring.retargeting import retargeted

START, OTHER_BOWL, SPARE = (100, 190), (370, 270), (230, 320)
green = partial(block, colour=GREEN)


def to_bowl(end=BOWL, start=START, part=block, more=()):
    return carry(start, end, part, [disc(BOWL), *more])


@pytest.fixture(scope="module")
def in_bowl():
    runs = [to_bowl(end, start) for start, end in zip(STARTS, DROPS)]
    return learn(hues(runs[0][0], {"part": STARTS[0], "bowl": BOWL}), runs)[0]


@given(st.floats(0, 2 * np.pi), st.integers(0, 25))
def test_anywhere_inside_is_inside_and_the_rim_is_not(in_bowl, angle, radius):
    outwards = np.array([np.cos(angle), np.sin(angle)])
    assert verdict(in_bowl, to_bowl(BOWL + radius * outwards)[::4])
    assert "over the edge of bowl" in verdict(in_bowl, to_bowl(BOWL + (radius + 44) * outwards)[::4]).reason


def test_a_place_on_a_large_tray_holds():
    tray = [block(BOWL, BLUE, (100, 100))]
    runs = [carry(start, between(BOWL, end, 0.3), others=tray) for start, end in zip(STARTS, DROPS)]
    model = learn(hues(runs[0][0], {"part": STARTS[0], "tray": BOWL}), runs)[0]
    assert [bool(verdict(model, carry(START, np.add(BOWL, off), others=tray))) for off in (3, 25)] == [True, False]


def test_overhang_is_in_pixels_whichever_way_the_outline_runs():
    square = np.array([[0, 0], [40, 0], [40, 40], [0, 40]], np.int32)
    for outer in (square, square[::-1].copy()):
        assert [overhang(square // 4 + shift, outer) for shift in (5, 37)] == [-5, 7]


def test_a_passing_hand_gives_no_warning_but_a_part_that_stays_hidden_does(in_bowl):
    run, empty = to_bowl(), [disc(BOWL)]
    judge = watch(in_bowl, [*run[:2], empty, empty, empty, *run[2:]])
    assert [bool(score.reason) for score in judge.sequence.scores[2:5]] == [False, True, True]
    assert "all 5 keyframes fit" in verdict(in_bowl, [*run[:2], empty, *run[3:]]).reason


def test_a_retry_warns_and_counts_only_once_it_has_recovered(in_bowl):
    slipped = [*to_bowl()[:2], *to_bowl(start=(430, 335))]
    assert "recovered" in verdict(in_bowl, slipped).reason and verdict(in_bowl, slipped)
    assert watch(in_bowl, slipped[:3]).verdict(stopped=True).verdict == "failure"


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (to_bowl()[:4], "still held"),
        (to_bowl(part=partial(disc, colour=RED, radius=15)), "another outline"),
        ([*to_bowl(), [*to_bowl()[-1], disc(SPARE, RED, 12)]], "spilled"),
        ([*to_bowl()[:3], [disc(BOWL)]], "part is not visible"),
    ],
)
def test_wrong_endings_in_the_right_place(in_bowl, run, words):
    assert words in verdict(in_bowl, run).reason


def test_a_spare_part_and_a_new_start_are_harmless(in_bowl):
    assert verdict(in_bowl, to_bowl(more=[block(SPARE)])) and verdict(in_bowl, to_bowl(start=(40, 320)))


def test_two_endings_are_two_goals_and_not_their_average():
    both = [disc(OTHER_BOWL, GREEN)]
    ends = [*DROPS[:2], *(np.add(end, (0, 150)) for end in DROPS[2:])]
    runs = [to_bowl(end, start, more=both) for start, end in zip(STARTS, ends)]
    model, notes, left_out = learn(hues(runs[0][0], {"part": STARTS[0], "one": BOWL, "other": OTHER_BOWL}), runs)
    assert not left_out and any("end in 2 ways" in note for note in notes)
    found = [verdict(model, to_bowl(end, more=both)) for end in (BOWL, OTHER_BOWL, between(BOWL, OTHER_BOWL))]
    assert list(map(bool, found)) == [True, True, False]


LAYOUTS = [[(60 + 25 * i, 70 + 15 * (i % 2)), (150 - 30 * i, 240 + 20 * i)] for i in range(5)]


def learn_two(ends, parts, firsts=(0, 0, 0, 0)):
    runs = [two_moves(starts, ends, parts, first) for starts, first in zip(LAYOUTS, firsts)]
    return learn(hues(runs[0][0], dict(zip("ab", LAYOUTS[0]))), runs)[0]


@pytest.mark.parametrize("gap", [26, 120], ids=["touching", "apart"])
def test_twins_keep_their_identities(gap):
    ends, starts = [(350, 120), (350, 120 + gap)], LAYOUTS[4]
    model = learn_two(ends, (block, block))
    assert verdict(model, two_moves(starts, ends))
    assert "b " in verdict(model, two_moves(starts, [ends[0], starts[1]])).reason.split(": ")[-1]
    assert not verdict(model, two_moves(starts, [starts[0], ends[1]]))


@pytest.mark.parametrize("firsts", [(0, 0, 0, 0), (0, 1, 0, 1), (0, 0, 0, 1)])
def test_steps_may_come_in_an_order_that_was_shown(firsts):
    ends, parts = [BOWL, OTHER_BOWL], (block, green)
    model = learn_two(ends, parts, firsts)
    usual, other = (verdict(model, two_moves(LAYOUTS[4], ends, parts, first)) for first in (0, 1))
    assert usual and (other if 1 in firsts else "b was moved before a" in other.reason)


def test_a_hidden_part_counts_only_if_it_was_seen_to_get_there():
    runs = [[*to_bowl(end, start)[:4], [disc(BOWL)]] for start, end in zip(STARTS, DROPS)]
    model = learn(hues(runs[0][0], {"part": STARTS[0], "bin": BOWL}), runs)[0]
    assert verdict(model, [*to_bowl()[:4], [disc(BOWL)]])
    assert "part was last seen" in verdict(model, [*to_bowl()[:3], [disc(BOWL)]]).reason
    assert "still visible" in verdict(model, to_bowl()).reason


def test_a_cloth_must_be_folded_flat_and_all_the_way():
    def fold(at, width=45, more=()):
        return [[green(at, half=(90, 70))], [green(np.add(at, (90 - width, 0)), half=(width, 70)), *more]]

    model = learn(
        hues(fold((200, 180))[0], {"cloth": (200, 180)}), [fold((200 + 9 * i, 180 - 7 * i)) for i in range(4)]
    )[0]
    creases = [block((265, y), (25, 95, 25), (35, 1)) for y in range(120, 230, 14)]
    found = [verdict(model, fold((220, 170), *how)) for how in ((46,), (55,), (90,), (45, creases))]
    assert list(map(bool, found)) == [True, False, False, False] and "creases" in found[3].reason


def test_what_was_placed_to_a_pixel_is_held_tightly():
    def push(start, gap):
        return [[block((240, y), half=(35, 8))] for y in (start, 150 + gap)]

    model = learn(hues(push(230, 0)[0], {"handle": (240, 230)}), [push(230 + 9 * i, i % 2) for i in range(4)])[0]
    assert [bool(verdict(model, push(245, gap))) for gap in (3, 9)] == [True, False]


@pytest.mark.parametrize(
    ("at", "held", "dropped"),
    [
        ((250, 320), False, True),
        (between(START, BOWL), False, True),
        (between(START, BOWL), True, False),
        (np.add(BOWL, (20, 0)), False, False),
        (np.add(START, (3, 0)), False, False),
    ],
)
def test_a_part_is_dropped_if_it_lies_alone_where_none_was_left(in_bowl, at, held, dropped):
    monitor, still = Monitor(Skill("", in_bowl)), [disc(BOWL), block(at), *fingers(at) * held]
    monitor.add(draw(to_bowl()[0]))
    reasons = [monitor.watch(0.2 * i, draw(still)) for i in range(3)]
    assert not reasons[0] and reasons[-1].startswith("part lies") == dropped
    for layout in to_bowl()[1:]:
        monitor.add(draw(layout))
    assert monitor.verdict() == verdict(in_bowl, to_bowl())


def test_a_part_is_not_dropped_where_the_demonstrations_set_it_down():
    def run(start):
        return [*carry(start, SPARE), [block(SPARE)], *carry(SPARE, BOWL)]

    model = learn(hues([block(START)], {"part": START}), list(map(run, STARTS)))[0]
    untrusted = trusting(model, np.array([Trust.PLACE]), warned=True)
    for objects, (at, dropped) in product((model, untrusted), ((SPARE, False), ((40, 40), True))):
        (monitor := Monitor(Skill("", objects))).add(draw([block(START)]))
        assert any(monitor.watch(0.2 * i, draw([block(at)])) for i in range(2)) == dropped


def test_weak_signs_on_one_object_can_add_up():
    model = learn(hues([block(START)], {"part": START}), [carry(start, BOWL) for start in STARTS])[0]
    adding = replace(model, rules=replace(model.rules, signs_add=True))
    shifted, stretched = block(np.add(BOWL, (4, 0))), block(BOWL, half=(15, 12))
    both = block(np.add(BOWL, (4, 0)), half=(15, 12))
    runs = [[*carry(START, BOWL)[:-1], [end]] for end in (shifted, stretched, both)]
    assert all(verdict(model, run) for run in runs) and [bool(verdict(adding, run)) for run in runs] == [1, 1, 0]


@pytest.mark.parametrize("lift", [0, 25])
def test_a_part_that_falls_back_to_its_start_is_dropped_if_it_was_seen_to_leave(in_bowl, lift):
    monitor, above = Monitor(Skill("", in_bowl)), np.subtract(START, (0, lift))
    monitor.add(draw(to_bowl()[0]))
    layouts = [[block(above), *fingers(above)]] * 3 + [[block(START), *fingers(np.subtract(START, (0, 70)))]] * 2
    *earlier, last = (monitor.watch(0.2 * i, draw([disc(BOWL), *layout])) for i, layout in enumerate(layouts))
    assert not any(earlier) and last == ("part was moved, and lies at its start again" if lift else "")


def test_a_lift_that_hides_the_fingers_does_not_excuse_a_part_that_falls_back():
    def run(start):
        before, grasped, *rest = carry(start, BOWL)
        return [before, grasped, *[[block(np.subtract(start, (0, 20)))]] * 2, *rest]

    model = learn(hues([block(START)], {"part": START}), list(map(run, STARTS)))[0]
    (monitor := Monitor(Skill("", model))).add(draw(run(START)[0]))
    *lifted, _, back = (monitor.watch(0.2 * i, draw(run(START)[t])) for i, t in enumerate((2, 2, 2, 0, 0)))
    assert not any(lifted) and "lies at its start again" in back


@pytest.mark.parametrize("other", [green, block], ids=["another colour", "a twin"])
def test_another_target_must_move_and_the_taught_one_must_stay(other):
    runs = [
        to_bowl(end, start, more=[other(np.add(SPARE, (9 * i, 0)))])
        for i, (start, end) in enumerate(zip(STARTS, DROPS))
    ]
    model = learn(hues(runs[0][0], {"part": STARTS[0], "other": SPARE, "bowl": BOWL}), runs)[0]
    swapped, run = retargeted(model, "part", "other"), to_bowl(BOWL, SPARE, other, [block(START)])
    assert "all 5 keyframes fit" in verdict(swapped, run).reason and not verdict(model, run)
    assert not verdict(swapped, runs[0])
    assert not verdict(swapped, to_bowl((300, 200), SPARE, other, [block(START)]))
    assert not verdict(swapped, [*run, [disc(BOWL), other(BOWL), block((100, 260))]])
    assert retargeted(model, "part", "part") is model
    assert [retargeted(model, *names) for names in (("part", "bowl"), ("other", "part"), ("part", "jar"))] == [None] * 3
