"""The executor's logic, on an arm that can be made to misbehave."""

from dataclasses import replace

import numpy as np
import pytest
from cell import HOME, MUG, SHELF, Cell, Executor, backed_up, frozen, glitch, shifted, silent, skill

from robonaut_predict.core import geometry
from robonaut_predict.core.geometry import make_pose
from robonaut_predict.skill.execution import ErrorCode
from robonaut_predict.skill.model import Orientation

WILD, STEP = make_pose((0.6, 0.3, 0.03)).tolist(), 0.5 * 0.02 + 1e-4


def test_an_execution_picks_at_a_new_place_and_does_not_chase():
    cell = Cell()
    cell.run(1.2)
    cell.faults["tag"] = glitch(make_pose((0.65, -0.1, 0.01)), 1)
    execution = cell.execute(lambda _: setattr(cell, "mug", cell.mug + 0.2))
    assert execution.error is None and geometry.distance(cell.arm, SHELF) < 1e-6 and cell.steps().max() < STEP
    assert min(geometry.distance(command.pose, MUG) for command in cell.commands) == pytest.approx(0.02, abs=1e-3)
    assert cell.events == ["START", *["KEYFRAME"] * 6, "FINISH"]
    assert [goal.position / 0.04 for goal in cell.gripper.goals] == pytest.approx([0.45, 1], abs=0.01)


def test_a_preview_does_not_move_and_a_join_starts_before_the_grasp():
    cell = Cell()
    cell.place_arm(geometry.compose(MUG, make_pose((0, 0, 0.03))))
    assert len(cell.execute(preview=True, join=True).path) == 4 and cell.commands == cell.events == []


@pytest.mark.parametrize(
    "faults",
    [
        {},
        {"pose": shifted(2), "gripper": shifted(3600), "wrench": shifted(-500)},
        {"tag": shifted(-1.2)},
        {"tag": shifted(60)},
        dict.fromkeys(["tag", "gripper", "wrench"], lambda _, value: (0.0, value)),
    ],
)
def test_an_arm_without_noise_offset_clocks_and_unstamped_inputs_work(faults):
    cell = Cell()
    cell.noise, cell.faults = 0, faults
    assert cell.execute().error is None


def moving(stamp, pose):
    return stamp, pose + [0.05 * (stamp - 1000), 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("code", "world", "limits"),
    [
        ("OUTSIDE_WORKSPACE", {}, {"workspace": (-1, -1, 0, 1, 0.2, 1)}),
        ("TOO_FAR", {}, {"max_approach": 0.05}),
        ("TOO_FAR", {"commanded": make_pose(HOME[:3], (0, 0, 3))}, {}),
        ("OBJECT_TILTED", {"mug": make_pose(MUG[:3], (0.6, 0, 0))}, {}),
        ("OBJECT_TURNED", {"mug": make_pose(MUG[:3], (0, 0, np.pi))}, {}),
        ("OBJECT_TURNED", {"mug": make_pose(MUG[:3], (0, 0, -1.5))}, {}),
        ("STALE_INPUT", {"mug": np.r_[MUG[:3], np.zeros(4)]}, {}),
        ("STALE_INPUT", {"mug": np.r_[MUG[:3], np.full(4, np.nan)]}, {}),
        ("STALE_INPUT", {"faults": {"tag": silent}}, {}),
        ("STALE_INPUT", {"faults": {"tag": frozen()}}, {}),
        ("STALE_INPUT", {"faults": {"tag": shifted(-60)}}, {}),
        ("OBJECT_MOVING", {"faults": {"tag": moving}}, {}),
        ("STALE_INPUT", {"faults": {"pose": silent}}, {}),
        ("STALE_INPUT", {"faults": {"pose": frozen()}}, {}),
        ("STALE_INPUT", {"faults": {"pose": glitch(geometry.IDENTITY.tolist(), 10**6)}}, {}),
        ("STALE_INPUT", {"faults": {"wrench": frozen()}}, {}),
        ("ARM_MOVING", {"faults": {"pose": lambda stamp, pose: moving(stamp, np.array(pose))}}, {}),
        ("INITIAL_CONDITIONS", {"wrong_keyframe": 1}, {}),
        ("MONITOR_SILENT", {"faults": {"alive": silent}}, {}),
    ],
)
def test_what_is_checked_first_is_refused_without_moving(code, world, limits):
    cell = Cell(limits=limits)
    vars(cell).update(world)
    assert cell.execute().error.code.name == code and cell.commands == cell.gripper.goals == []


def test_a_released_model_that_knows_no_range_of_turns_does_not_follow_a_half_turn():
    action = skill()
    cell = Cell(replace(action, anchors={"mug": replace(action.anchors["mug"], heading=None)}))
    cell.mug = make_pose(MUG[:3], (0, 0, 3))
    assert cell.execute().error.code == ErrorCode.TOO_FAR and not cell.commands


def test_an_object_that_was_never_turned_in_teaching_needs_no_orientation():
    action = skill()
    cell = Cell(replace(action, anchors={"mug": replace(action.anchors["mug"], orientation=Orientation.OPTIONAL)}))
    cell.mug = np.r_[MUG[:3], np.zeros(4)]
    assert cell.execute().error is None


@pytest.mark.parametrize(
    ("code", "world"),
    [
        ("FOLLOWING_ERROR", {"arm_speed": 0}),
        ("FORCE_LIMIT", {"force": (0, 0, 40)}),
        ("STALE_INPUT", {"faults": {"pose": silent}}),
        ("STALE_INPUT", {"faults": {"pose": frozen()}}),
        ("STALE_INPUT", {"faults": {"pose": shifted(-30)}}),
        ("STALE_INPUT", {"faults": {"wrench": backed_up(50)}}),
        ("STALE_INPUT", {"faults": {"wrench": glitch((np.nan, 0, 0), 10**6)}}),
        ("STALE_INPUT", {"faults": {"gripper": frozen()}}),
        ("MONITOR_SILENT", {"faults": {"alive": silent}}),
        ("CANCELLED", {}),
    ],
)
def test_a_stop_brakes_within_the_speed_limit_and_keeps_the_grip(code, world):
    cell = Cell(limits={"max_speed": 0.15, "max_following_error": 0.06 if code == "FOLLOWING_ERROR" else 0.1})
    cell.arm_speed = 0.14

    def trouble(goal):
        vars(cell).update(world)
        goal.cancelled = code == "CANCELLED"

    assert cell.execute(trouble).error.code.name == code
    assert cell.events[-1] == "ABORT" and cell.holding and cell.steps().max() < 0.15 * 0.02 + 1e-4
    if "pose" not in cell.faults:
        assert geometry.distance(cell.commands[-1].pose, cell.arm) < 0.005
    assert cell.travel(2) == 0


def test_a_wrong_keyframe_stops_it():
    cell = Cell()
    cell.wrong_keyframe = 5
    assert cell.execute().error.code == ErrorCode.MONITOR_STOPPED and cell.events[-2:] == ["KEYFRAME", "ABORT"]


@pytest.mark.parametrize("stops", [True, False])
def test_a_warning_between_keyframes_stops_it_after_one_more_keyframe(stops):
    cell = Cell(limits={"stop_on_warning": stops})
    monitor = cell.executors[0].monitor
    error = cell.execute(lambda _: monitor.add_warning(monitor.run_id, "it fell")).error
    assert (str(error), cell.events[-2:]) == (
        "it fell" if stops else "None",
        ["KEYFRAME", "ABORT" if stops else "FINISH"],
    )


@pytest.mark.parametrize(
    ("reports", "code"),
    [
        (lambda score: [score._replace(reason="")] * 2 + [score], "MONITOR_STOPPED"),
        (lambda score: [score, score._replace(reason="")], "MONITOR_STOPPED"),
        (lambda score: [score._replace(keyframe=1, reason="")] * 3, "MONITOR_SILENT"),
    ],
)
def test_scores_count_by_keyframe_and_the_worse_stands(reports, code):
    cell = Cell()
    cell.wrong_keyframe, cell.scores = 2, reports
    assert cell.execute().error.code.name == code and cell.events.count("KEYFRAME") == 2


@pytest.mark.parametrize("messages", [1, 3, 9, 25])
@pytest.mark.parametrize("delay", range(14, 20))
def test_a_glitch_at_the_start_is_never_commanded(delay, messages):
    cell = Cell()
    cell.run(1.2)
    goal = cell.send_goal()
    cell.run(delay * 0.02)
    cell.faults["pose"] = glitch(WILD, messages)
    cell.run(3)
    assert cell.steps().max(initial=0) < STEP and (messages > 3 or goal.execution.error is None)


def test_a_frozen_pose_is_not_gone_back_to_and_starts_nothing_more():
    cell, before = Cell(), []

    cell.noise = 0

    def freeze(_):
        cell.faults["pose"] = frozen(restamped=True)
        before.append(cell.arm)

    assert cell.execute(freeze).error.code == ErrorCode.FOLLOWING_ERROR
    assert geometry.distance(cell.arm, before[0]) > 0.05
    count = len(cell.commands)
    assert "frozen" in str(cell.execute().error) and len(cell.commands) == count


def test_a_wrench_that_loses_its_noise_is_frozen():
    cell, rng = Cell(limits={"max_speed": 0.15}), np.random.default_rng(0)
    cell.faults["wrench"] = lambda stamp, _: (stamp, tuple(rng.normal(0, 0.1, 3)))
    execution = cell.execute(lambda _: cell.faults.update(wrench=glitch((0.1, 0.1, 0.1), 10**6)))
    assert execution.error.code == ErrorCode.STALE_INPUT and "noise" in str(execution.error)


@pytest.mark.parametrize("seconds", [0.6, 5])
def test_a_paused_executor_neither_goes_on_nor_starts_a_goal_that_waited(seconds):
    cell = Cell()

    def pause(_):
        cell.executors[0].paused = True
        cell.run(seconds)
        cell.executors[0].paused, cell.commands = False, []

    assert cell.execute(pause).error.code == ErrorCode.PAUSED and not cell.commands
    cell.run(2)
    goal = cell.send_goal()
    pause(goal)
    cell.run(3)
    assert goal.execution.error.code == ErrorCode.PAUSED and not cell.commands


def test_a_second_executor_or_monitor_starts_nothing_and_stops_what_runs():
    cell = Cell()
    cell.executors.append(Executor(cell))
    assert cell.execute().error.code == ErrorCode.DUPLICATE_NODE and not cell.commands
    del cell.executors[1]

    def second_monitor(_):
        for identity in "ab":
            cell.publish("heartbeat", identity, "execution_monitor")

    assert "execution_monitor" in str(cell.execute(second_monitor).error)


def test_an_arm_that_was_moved_between_runs_is_taken_from_where_it_is():
    cell = Cell()
    cell.execute()
    last, count = cell.commands[-1], len(cell.commands)
    cell.place_arm(HOME)
    assert cell.execute().error is None
    first = cell.commands[count]
    assert geometry.distance(first.pose, HOME) < STEP
    assert geometry.distance(first.pose, last.pose) <= 0.5 * (first.time - last.time)


def test_a_wrench_that_is_zero_in_free_space_is_not_frozen_after_a_contact():
    cell, rng = Cell(), np.random.default_rng(0)
    cell.faults["wrench"] = lambda stamp, force: (stamp, tuple(rng.normal(0, 1, 3)) if cell.arm[2] < 0.05 else force)
    assert cell.execute().error is None


@pytest.mark.parametrize("topic", ["pose", "tag"])
def test_a_pose_that_loses_its_noise_starts_nothing(topic):
    cell, rng = Cell(), np.random.default_rng(0)
    cell.faults["tag"] = lambda stamp, pose: (stamp, pose + np.r_[rng.normal(0, 5e-4, 3), np.zeros(4)])
    cell.run(6)
    cell.faults[topic] = frozen(restamped=True)
    cell.step()
    cell.place_arm(make_pose((0.5, 0.2, 0.3)))
    assert cell.execute().error.code == ErrorCode.STALE_INPUT and not cell.commands


@pytest.mark.parametrize("shift", [0.065, 0.085])
def test_braking_goes_back_along_the_path_and_never_sideways_to_a_wrong_pose(shift):
    cell = Cell()
    aside = {"pose": lambda stamp, pose: (stamp, [pose[0] + shift, *pose[1:]])}
    assert cell.execute(lambda _: cell.faults.update(aside), lambda: cell.arm[2] < 0.08).error
    assert cell.arm[0] == pytest.approx(MUG[0], abs=1e-4)
