"""The action model, and executions on a robot that does as it is told."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robonaut_predict.core import geometry
from robonaut_predict.core.errors import InputError
from robonaut_predict.core.geometry import make_pose
from robonaut_predict.io.runs import read_runs
from robonaut_predict.skill.execution import motion
from robonaut_predict.skill.execution.execution import Execution, Goal
from robonaut_predict.skill.learning.action import likeliest_path
from robonaut_predict.skill.learning.learn import learn
from robonaut_predict.skill.learning.trajectories import simplify, steady_constraints, straying
from robonaut_predict.skill.monitor import Score, Verdict
from robonaut_predict.skill.options import LearnOptions, Limits
from robonaut_predict.skill.runs import Keyframe, Run, RunInfo

LIMITS = Limits((-1, -1, 0, 1, 1, 1), max_speed=0.5)
PICK = [((0, 0, 0.2), 1), ((0, 0, 0.1), 1), ((0, 0, 0.02), 0.5), ((0, 0, 0.1), 0.5)]  # it passes one pose twice
SHELF, MUG = make_pose((0.1, 0.3, 0.3)), make_pose((0.35, -0.1, 0), (0, 0, 3.0))


def demonstration(seed, teacher="", lift=0.0):
    rng = np.random.default_rng(seed)
    mug = make_pose((*rng.uniform(0.2, 0.5, 2), 0), (0, 0, rng.uniform(2.5, 3.8)))  # its yaw crosses half a turn
    poses = [geometry.compose(mug, make_pose(rng.normal(at, 0.001) + np.array([0, 0, lift]))) for at, _ in PICK] + [
        SHELF
    ]
    frames = [
        Keyframe(0, pose * np.r_[1, 1, 1, [rng.choice([-1, 1])] * 4], opening, {"mug": mug})
        for pose, opening in zip(poses, [*(opening for _, opening in PICK), 1])
    ]
    return Run(str(seed), frames, [None] * len(frames), RunInfo(teacher=teacher, frame="base"))


@pytest.fixture(scope="module")
def action():
    return learn([demonstration(seed) for seed in range(4)], None, LearnOptions()).action


class Arm:
    def __init__(self):
        self.time, self.pose, self.mug = 0.0, make_pose((0.3, 0, 0.3), (0, 0, 3)), np.tile(MUG, (5, 1))
        self.age = 0.0
        self.commands, self.log, self.scores, self.verdict = [], [], [], None
        self.push, self.stale, self.stuck, self.alive, self.wrong = np.zeros(3), False, False, True, 0

    def now(self):
        return self.time

    def hand(self):
        if self.stale:
            raise motion.Stop("STALE_INPUT", "")
        return self.pose

    def force(self):
        return self.push

    def hand_age(self):
        return self.age

    def readings(self, target, tracked):
        return self.mug

    def monitored(self):
        return self.alive

    def command(self, pose):
        self.commands.append(pose)
        self.pose = self.pose if self.stuck else pose

    def grip(self, opening):
        self.log.append(round(opening, 1))
        return lambda: True

    def signal(self, event):
        self.log.append(event)
        if event == "KEYFRAME":
            self.scores.append(Score(0, 1, 0, "wrong" * (len(self.scores) + 1 == self.wrong)))
        elif event != "START":
            self.verdict = Verdict("success" if event == "FINISH" else "unknown", "")


def execute(action, arm, limits=LIMITS, midway=None, **goal):
    execution = Execution(arm, Goal(action, **goal), limits)
    while execution.tick():
        arm.time += 0.02
        if midway and 0.5 in arm.log and len(arm.commands) % 7 == 0:
            midway = midway(execution)
    return execution


def test_each_waypoint_keeps_the_frame_where_the_demonstrations_agree(action):
    assert [way.anchor for way in action.waypoints] == ["mug"] * 4 + [""] and action.target == "mug"
    for way, (at, opening) in zip(action.waypoints, PICK):
        assert (*way.pose[:3], geometry.angle(way.pose, geometry.IDENTITY), way.gripper) == pytest.approx(
            (*at, 0, opening), abs=0.003
        )


def test_an_odd_motion_is_named_and_no_orientation_is_invented():
    runs = [demonstration(seed, lift=0.25 * (seed == 2)) for seed in range(4)]
    assert learn(runs, None, LearnOptions()).notes[0].startswith("The motion of 2 is the odd one out")
    flat = replace(runs[0], keyframes=[replace(k, pose=np.r_[k.pose[:3], [np.nan] * 4]) for k in runs[0].keyframes])
    with pytest.raises(InputError, match="0: has no orientation"):
        learn([flat, runs[1]], None, LearnOptions())


def test_one_teachers_motion_can_be_kept():
    runs = [demonstration(seed, "ann" if seed % 2 else "bo", 0.1 * (seed % 2)) for seed in range(6)]
    assert learn(runs, None, LearnOptions(motion_from="Ann")).action.waypoints[0].pose[2] == pytest.approx(
        0.3, abs=0.003
    )
    assert any("several teachers" in note for note in learn(runs, None, LearnOptions()).notes)


@given(st.integers(0, 999), st.integers(1, 8))
def test_the_likeliest_path_always_ends(seed, states):
    path = likeliest_path(np.triu(np.random.default_rng(seed).dirichlet(np.full(states, 0.2), states)))
    assert path[0] == 0 and path[-1] == states - 1 and (np.diff(path) > 0).all()


@given(st.integers(0, 999))
def test_the_stream_is_smooth_within_its_speeds_and_inside_its_waypoints(seed):
    corners = make_pose(*np.random.default_rng(seed).normal(0, [[[0.2]], [[1]]], (2, 4, 3)))
    poses = motion.stream(corners, LIMITS)
    assert (
        geometry.distance(poses[[0, -1]], corners[[0, -1]]).max() < 1e-9
        and geometry.angle(poses[-1], corners[-1]) < 1e-6
    )
    assert geometry.distance(poses[1:], poses[:-1]).max() <= LIMITS.max_speed * motion.PERIOD * 1.001
    assert geometry.angle(poses[1:], poses[:-1]).max() <= LIMITS.max_turn_speed * motion.PERIOD * 1.01
    assert np.abs(np.diff(poses[:, :3], 2, 0)).max() <= 2.001 * LIMITS.max_speed / motion.RAMP * motion.PERIOD**2
    assert (poses[:, :3] <= corners[:, :3].max(0) + 1e-9).all() and (poses[:, :3] >= corners[:, :3].min(0) - 1e-9).all()


def test_an_execution_picks_at_a_new_place_and_does_not_chase(action):
    arm = Arm()
    arm.mug[1, 0] += 0.3  # one wild reading
    execution = execute(action, arm, midway=lambda _: setattr(arm, "mug", arm.mug + 0.2))
    assert execution.error is None and geometry.distance(arm.pose, SHELF) < 1e-6
    assert geometry.distance(np.array(arm.commands), geometry.compose(MUG, make_pose(PICK[2][0]))).min() < 0.003
    assert arm.log == [
        "START",
        "KEYFRAME",
        1,
        "KEYFRAME",
        "KEYFRAME",
        0.5,
        "KEYFRAME",
        "KEYFRAME",
        1,
        "KEYFRAME",
        "FINISH",
    ]


def test_a_preview_does_not_move_and_a_join_starts_before_the_grasp(action):
    arm = Arm()
    arm.pose = geometry.compose(MUG, make_pose((0, 0, 0.03)))
    assert len(execute(action, arm, preview=True, join=True).path) == 4 and arm.commands == arm.log == []


@pytest.mark.parametrize(
    ("code", "arm_is", "limits"),
    [
        ("OUTSIDE_WORKSPACE", {}, {"workspace": (-1, -1, 0, 1, 0.2, 1)}),
        ("TOO_FAR", {}, {"max_approach": 0.05}),
        ("OBJECT_TILTED", {"mug": make_pose(MUG[:3], (0.6, 0, 0))[None]}, {}),
        ("STALE_INPUT", {"mug": np.empty((0, 7))}, {}),
        ("OBJECT_MOVING", {"mug": geometry.blend(MUG, SHELF, np.linspace(0, 0.3, 8))}, {}),
        ("STALE_INPUT", {"stale": True}, {}),
        ("INITIAL_CONDITIONS", {"wrong": 1}, {}),
        ("MONITOR_SILENT", {"alive": False}, {}),
    ],
)
def test_what_is_checked_first_is_refused_without_moving(action, code, arm_is, limits):
    arm = Arm()
    vars(arm).update(arm_is)
    assert execute(action, arm, replace(LIMITS, **limits)).error.code == code
    assert arm.commands == [] and 1 not in arm.log


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("FOLLOWING_ERROR", {"stuck": True}),
        ("FORCE_LIMIT", {"push": np.array([0, 0, 40])}),
        ("STALE_INPUT", {"stale": True}),
        ("MONITOR_SILENT", {"alive": False}),
        ("MONITOR_STOPPED", {"wrong": 5}),
        ("CANCELLED", {}),
    ],
)
def test_a_stop_holds_the_measured_pose_and_keeps_the_grip(action, code, change):
    arm, before = Arm(), []

    def trouble(execution):
        vars(arm).update(change)
        before.append(len(arm.commands))
        if code == "CANCELLED":
            execution.stop(motion.Stop(code, ""))

    assert execute(action, arm, midway=trouble).error.code == code
    assert arm.log[-1] == "ABORT" and [entry for entry in arm.log if not isinstance(entry, str)][-1] == 0.5
    assert (arm.commands[-1] == arm.pose).all()
    if code in ("FORCE_LIMIT", "MONITOR_SILENT", "CANCELLED", "STALE_INPUT"):
        assert len(arm.commands) - before[0] == (code != "STALE_INPUT")


@pytest.mark.parametrize(
    ("code", "change"),
    [("FOLLOWING_ERROR", {"pose": geometry.IDENTITY, "stuck": True}), ("STALE_INPUT", {"age": 0.4, "stuck": True})],
)
def test_a_wild_or_old_pose_is_never_commanded(action, code, change):
    arm = Arm()
    assert execute(action, arm, midway=lambda _: vars(arm).update(change)).error.code == code
    commands = np.array(arm.commands)
    assert geometry.distance(commands[1:], commands[:-1]).max() < 0.011


def test_a_slowly_drifting_object_is_refused():
    with pytest.raises(motion.Stop, match="mug is moving"):
        motion.filtered("mug", make_pose(np.outer(np.linspace(0, 0.02, 50), [1, 0, 0]), np.zeros((50, 3))))


@given(st.integers(0, 999))
def test_a_trajectory_becomes_keyframes_within_tolerance(seed):
    poses = make_pose(*np.cumsum(np.random.default_rng(seed).normal(0.002, [[[0.003]], [[0.02]]], (2, 150, 3)), 1))
    rows = simplify(poses, np.where(np.arange(150) < 70, 1, 0.4), LearnOptions())
    assert 70 in rows and len(rows) < 75
    assert max(straying(poses[a : b + 1], LearnOptions()).max() for a, b in itertools.pairwise(rows)) <= 1


def test_a_mug_carried_upright_is_a_constraint():
    share = np.linspace(0, 1, 50)[:, None]
    grip = make_pose((0, 0, 0), (0, np.pi / 2, 0))
    parts = [geometry.compose(make_pose(share * [0.4, 0.3, lift], share * [0, 0, 2]), grip) for lift in (0.1, 0.2)]
    assert steady_constraints(parts) == ["the tool's axis (-1.00, 0.00, 0.00) stays upright, within 0 degrees"]
    assert (
        steady_constraints([make_pose(share * [1, 1, 1], share * rotation) for rotation in ([2, 0, 0], [0, 2, 0])])
        == []
    )


@pytest.mark.parametrize("task", ["panda_pouring", "panda_openbox"])
def test_real_hand_guided_trajectories_are_reproduced(data, task):
    runs = [read_runs(path)[0] for path in sorted((data / "kinesthetic" / task).glob("*.csv"))]
    path = motion.stream(np.array([way.pose for way in learn(runs, None, LearnOptions()).action.waypoints]), LIMITS)
    taught = np.concatenate([run.keyframes[1].trajectory[:, 1:8] for run in runs])
    assert (
        geometry.distance(path[:, None], taught).min(1).max() < 0.03 and geometry.distance(path[-1], taught[-1]) < 0.02
    )
