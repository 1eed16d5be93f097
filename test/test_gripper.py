"""The gripper model, and executions with each kind of driver."""

import json

import bags
import numpy as np
import pytest
from cell import Cell, frozen, glitch, silent, skill
from grippers import FrankaHand, PositionGripper, Robotiq
from hypothesis import given
from hypothesis import strategies as st

from robonaut_predict.core.gripper import TRACK_RANGE, closed_flags, estimate_range
from robonaut_predict.intent.data.trials import Track
from robonaut_predict.io.intent_model import load_intent_model, save_intent_model
from robonaut_predict.io.targets import targets_csv
from robonaut_predict.io.tracks import track_csv
from robonaut_predict.sim.operator import HANDRAILS, simulate_shift
from robonaut_predict.skill.execution import ErrorCode

each_driver = pytest.mark.parametrize("driver", [PositionGripper, Robotiq, FrankaHand])


@given(st.floats(-300, 300), st.floats(0.02, 300), st.sampled_from([-1, 1]), st.integers(0, 99))
def test_closings_are_found_in_any_range_and_direction(opened, travel, direction, seed):
    shut = np.repeat([0, 0.6, 0, 1, 0], 30)
    positions = opened + direction * travel * (shut + np.random.default_rng(seed).uniform(-0.01, 0.01, 150))
    known = estimate_range(positions, None, TRACK_RANGE, starts_open=True)
    if known.estimated:
        assert (closed_flags(known.opening(positions)) == (shut > 0)).all()
    else:
        assert known.contains(*positions[1:-1]) or travel < 0.03


@each_driver
@pytest.mark.parametrize(("taught", "width"), [(0.5, 0.5), (0.5, 0.35), (0.5, 0.7), (0.9, 0.9), (0.08, 0.08)])
def test_the_object_is_gripped_before_the_lift_and_let_go_at_the_release(driver, taught, width):
    cell, seen = Cell(skill((1, 1, taught, taught, 1)), gripper=driver()), []
    cell.width = width
    execution = cell.execute(lambda _: seen.append(cell.holding), lambda: cell.events.count("KEYFRAME") == 4)
    assert execution.error is None and seen == [True]
    assert cell.gripper.narrowest == pytest.approx(width) and cell.gripper.opening > 0.99


def test_frankas_hand_never_closes_on_air():
    """As in franka.yaml, its open position is stated a little under the true one."""
    cell = Cell(skill((1.026, 0.7, 0.51, 0.51, 1.026)), gripper=FrankaHand())
    cell.executors[0].state.gripper.range = type(TRACK_RANGE)(0.039, 0)
    assert cell.execute().error is None and cell.gripper.narrowest == pytest.approx(0.5)


@pytest.mark.parametrize("driver", [PositionGripper, Robotiq, type("Renamed", (FrankaHand,), {"joint": "finger"})])
@pytest.mark.parametrize("shape", [0.7, 0.58])
def test_a_pre_shape_is_made_where_the_driver_can(driver, shape):
    cell, seen = Cell(skill((1, shape, 0.5, 0.5, 1)), gripper=driver()), []
    execution = cell.execute(lambda _: seen.append(cell.gripper.opening), lambda: cell.events.count("KEYFRAME") == 3)
    assert execution.error is None and seen == [pytest.approx(shape, abs=0.01)]


@each_driver
@pytest.mark.parametrize("opening", [0, 0.075, 0.5, 0.9])
def test_it_never_opens_on_what_it_may_hold(driver, opening):
    cell = Cell(gripper=driver(opening))
    assert "may hold something" in str(cell.execute().error) and cell.gripper.goals == cell.commands == []


@pytest.mark.parametrize(
    ("fault", "words"), [(silent, "nothing on gripper"), (glitch(0.55, 10**6), "outside its range")]
)
def test_a_gripper_that_cannot_be_read_is_not_worked(fault, words):
    cell = Cell()
    cell.faults["gripper"] = fault
    assert words in str(cell.execute().error) and cell.gripper.goals == cell.commands == []


def test_a_skill_without_the_gripper_leaves_it_alone():
    cell = Cell(skill((1,) * 5), gripper=PositionGripper(0.5))
    assert cell.execute().error is None and not cell.gripper.goals


@each_driver
def test_an_empty_grasp_stops_before_the_lift(driver):
    cell = Cell(gripper=driver())
    cell.width = 0
    assert cell.execute().error.code == ErrorCode.NOTHING_HELD and cell.arm[2] < 0.04


@each_driver
def test_a_lost_object_stops_the_arm(driver):
    cell = Cell(gripper=driver(), limits={"max_speed": 0.15})
    execution = cell.execute(lambda _: setattr(cell, "width", 0))
    assert "was lost" in str(execution.error) and execution.reached == 4


@pytest.mark.parametrize("position", [0.0, 0.04, 1e6])
def test_a_lone_wrong_reading_loses_nothing(position):
    cell = Cell()
    assert cell.execute(lambda _: cell.faults.update(gripper=glitch(position, 1))).error is None


@each_driver
@pytest.mark.parametrize(("openings", "limits"), [((1, 1, 0, 0, 1), {}), ((1, 1, 0.5, 0.5, 1), {"check_grasp": False})])
def test_cloth_cannot_be_told_from_nothing_and_the_check_can_be_unset(driver, openings, limits):
    cell = Cell(skill(openings), gripper=driver(), limits=limits)
    cell.width = 0
    assert cell.execute().error is None


@pytest.mark.parametrize(("opening", "code"), [(0.5, None), (1, ErrorCode.NOTHING_HELD), (0, ErrorCode.NOTHING_HELD)])
def test_a_skill_that_only_places_needs_something_in_the_hand(opening, code):
    cell = Cell(skill((0.5, 0.5, 0.5, 0.5, 1)), gripper=PositionGripper(opening))
    error = cell.execute().error
    assert (error and error.code) == code and len(cell.gripper.goals) == (code is None)


@each_driver
@pytest.mark.parametrize("cancelled", [False, True])
def test_a_time_out_or_a_cancel_reaches_a_stuck_gripper(driver, cancelled):
    cell = Cell(gripper=driver())
    cell.gripper.stuck = True

    def wait(goal):
        cell.run(0.5)
        goal.cancelled = cancelled

    error = cell.execute(wait, lambda: cell.gripper.goals).error
    cell.gripper.stuck = False
    cell.run(2)
    assert error.code == (ErrorCode.CANCELLED if cancelled else ErrorCode.GRIPPER_FAILED) and cell.gripper.opening == 1


@each_driver
@pytest.mark.parametrize("tighter", [0.43, 0.38])
def test_a_grip_that_was_tightened_after_the_lift_is_made_before_it(driver, tighter):
    cell, seen = Cell(skill((1, 1, 0.5, tighter, 1)), gripper=driver()), []
    execution = cell.execute(lambda _: seen.append(cell.holding), lambda: cell.events.count("KEYFRAME") == 4)
    assert execution.error is None and seen == [True]


@pytest.mark.parametrize("driver", [PositionGripper, FrankaHand])
def test_a_stop_does_not_open_on_the_word_of_a_frozen_gripper_topic(driver):
    cell = Cell(gripper=driver())
    cell.gripper.answer = lambda goal, stopped: vars(goal).update(done=stopped, succeeded=stopped)
    cell.faults["gripper"] = frozen(restamped=True)
    assert "did not move" in str(cell.execute().error)
    cell.run(1)
    assert cell.holding


@pytest.mark.parametrize("position", [0.0, 5.0, -1.0])
def test_a_stop_does_not_open_on_the_word_of_one_reading(position):
    cell = Cell(gripper=Robotiq())

    def cancel(goal):
        cell.faults["gripper"], goal.cancelled = glitch(position, 1), True

    cell.execute(cancel, lambda: cell.gripper.opening < 0.7)
    cell.run(1)
    assert 0.49 < cell.gripper.opening < 0.7 and all(0 <= goal.position <= 0.79 for goal in cell.gripper.goals)


@pytest.fixture(scope="module")
def shift():
    return simulate_shift(120, 1, delayed=False)[0]


def with_gripper(track, opened, closed):
    return Track(track.times, track.poses, closed + track.gripper * (opened - closed))


@pytest.fixture
def predict(cli, tmp_path, models):
    save_intent_model(tmp_path / "model.yaml", models())

    def run(track, *options):
        (tmp_path / "track.csv").write_text(track_csv(track))
        status, out, error = cli(
            "intent", "predict", tmp_path / "model.yaml", tmp_path / "track.csv", "--json", *options
        )
        return error if status else [(event["target"], event["time"]) for event in map(json.loads, out.splitlines())]

    return run


@pytest.mark.parametrize(("opened", "closed"), [(0, 255), (0.08, 0), (100, 0)])
def test_a_gripper_in_other_units_gives_the_same_alarms(predict, shift, opened, closed):
    assert len(predict(shift)) > 4 and predict(with_gripper(shift, opened, closed)) == predict(shift)


def test_a_reversed_gripper_is_refused_until_its_range_is_given(predict, shift):
    assert all("seems reversed" in predict(with_gripper(shift, *ends)) for ends in ((0, 1), (0, 0.79), (0.12, 0.8)))
    assert predict(with_gripper(shift, 0, 1), "--gripper-open=0", "--gripper-closed=1") == predict(shift)
    assert "outside its range" in predict(with_gripper(shift, 0, 255), "--gripper-open=0", "--gripper-closed=1")


def test_a_bags_range_goes_through_extract_and_train_into_the_model(cli, tmp_path):
    track = simulate_shift(300, 1, delayed=False)[0]
    bag = bags.write(tmp_path / "bag", bags.of_track(with_gripper(track, 0, 0.79 / 0.04)))
    (tmp_path / "targets.csv").write_text(targets_csv(HANDRAILS))
    assert cli("intent", "extract", bag, "--targets", tmp_path / "targets.csv", "-o", tmp_path / "data")[0] == 0
    assert cli("intent", "train", tmp_path / "data", "-o", tmp_path / "m.yaml", "--recall", "recursive")[0] == 0
    known = load_intent_model(tmp_path / "m.yaml").gripper
    assert (known.open, known.closed) == pytest.approx((0, 0.79 * (1 - track.gripper.min())))
    assert cli("intent", "predict", tmp_path / "m.yaml", bag)[::2] == (0, "")
    assert "no joint named 'thumb'" in cli("intent", "predict", tmp_path / "m.yaml", bag, "--gripper-joint=thumb")[2]
