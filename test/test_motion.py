"""Learning the action model, and the stream of poses along it."""

import itertools
from dataclasses import replace

import bags
import numpy as np
import pytest
from cell import Cell
from hypothesis import given
from hypothesis import strategies as st

from robonaut_predict.core import geometry
from robonaut_predict.core.errors import InputError
from robonaut_predict.core.geometry import make_pose
from robonaut_predict.core.options import WorldSettings
from robonaut_predict.intent.data.trials import Track
from robonaut_predict.io.runs import RunWriter, read_runs
from robonaut_predict.io.skill_model import load_skill
from robonaut_predict.io.tracks import track_csv
from robonaut_predict.skill.execution import motion
from robonaut_predict.skill.execution.gripping import gripper_moves
from robonaut_predict.skill.learning.action import likeliest_path
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.learning.trajectories import simplify, steady_constraints, straying
from robonaut_predict.skill.model import Orientation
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
    return learn_skill([demonstration(seed) for seed in range(4)], None, LearnOptions()).action


def test_each_waypoint_keeps_the_frame_where_the_demonstrations_agree(action):
    assert [way.anchor for way in action.waypoints] == ["mug"] * 4 + [""] and action.target == "mug"
    for way, (at, opening) in zip(action.waypoints, PICK):
        assert (*way.pose[:3], geometry.angle(way.pose, geometry.IDENTITY), way.gripper) == pytest.approx(
            (*at, 0, opening), abs=0.003
        )


def test_an_odd_motion_is_left_out_by_name_and_no_orientation_is_invented():
    runs = [demonstration(seed, lift=0.25 * (seed == 2)) for seed in range(4)]
    skill = learn_skill(runs, None, LearnOptions())
    assert skill.notes[0].startswith("The motion of 2 was left out") and skill.action.waypoints[0].pose[2] < 0.21
    flat = replace(runs[0], keyframes=[replace(k, pose=np.r_[k.pose[:3], [np.nan] * 4]) for k in runs[0].keyframes])
    with pytest.raises(InputError, match="0: has no orientation"):
        learn_skill([flat, runs[1]], None, LearnOptions())


def test_one_teachers_motion_can_be_kept():
    runs = [demonstration(seed, "ann" if seed % 2 else "bo", 0.1 * (seed % 2)) for seed in range(6)]
    assert learn_skill(runs, None, LearnOptions(motion_from="Ann")).action.waypoints[0].pose[2] == pytest.approx(
        0.3, abs=0.003
    )
    assert any("several teachers" in note for note in learn_skill(runs, None, LearnOptions()).notes)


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


def test_a_learned_motion_picks_at_a_new_place(action):
    cell = Cell(action, limits={"workspace": LIMITS.workspace})
    cell.mug = MUG
    cell.place_arm(make_pose((0.3, 0, 0.3), (0, 0, 2)))
    assert cell.execute().error is None and geometry.distance(cell.arm, SHELF) < 1e-6
    commands = np.array([command.pose for command in cell.commands])
    assert geometry.distance(commands, geometry.compose(MUG, make_pose(PICK[2][0]))).min() < 0.003


def test_the_taught_range_of_turns_is_kept_also_across_half_a_turn(action):
    turns = [geometry.euler(demonstration(seed).keyframes[0].targets["mug"][3:])[2] % (2 * np.pi) for seed in range(4)]
    mug = action.anchors["mug"]
    assert min(turns) < np.pi < max(turns) and mug.orientation == Orientation.REQUIRED
    assert mug.heading_range == pytest.approx(np.ptp(turns) / 2)
    assert geometry.euler(mug.heading)[2] % (2 * np.pi) == pytest.approx((min(turns) + max(turns)) / 2)


def test_an_object_taught_without_an_orientation_is_followed_without_one():
    def unturned(run):
        mug = np.r_[run.keyframes[0].targets["mug"][:3], [np.nan] * 4]
        return replace(run, keyframes=[replace(keyframe, targets={"mug": mug}) for keyframe in run.keyframes])

    mug = learn_skill([unturned(demonstration(seed)) for seed in range(4)], None, LearnOptions()).action.anchors["mug"]
    assert motion.as_taught("mug", MUG, mug, LIMITS).tolist() == [*MUG[:3], 0, 0, 0, 1]


def test_a_demonstration_that_forgot_to_grip_is_left_out_or_learning_is_refused():
    runs = [demonstration(seed) for seed in range(4)]
    runs[1] = replace(runs[1], keyframes=[replace(keyframe, gripper=1.0) for keyframe in runs[1].keyframes])
    assert (
        "motion of 1 was left out: it closes or opens the gripper 0 times"
        in learn_skill(runs, None, LearnOptions()).notes[0]
    )
    with pytest.raises(InputError, match=r"times, and . closes"):
        learn_skill(runs[:2], None, LearnOptions())


def lifting(seed, width=0.5, closed=0.0, opened=1.0):
    """A track's rows: down, a grasp in half a second, straight up, and a release."""
    times = np.arange(0, 7, 0.02)
    heights = np.interp(times, [0, 2, 2.6, 4.6, 7], [0.3, 0.05, 0.05, 0.3, 0.3])
    openings = np.interp(times, [0, 2, 2.5, 5, 5.5, 7], [1, 1, width, width, 1, 1])
    noise = np.random.default_rng(seed).normal(0, 2e-4, (len(times), 3))
    poses = make_pose(np.c_[np.full(len(times), 0.4), times * 0.01, heights] + noise, np.zeros((len(times), 3)))
    return Track(times, poses, closed + openings * (opened - closed))


def from_tracks(cli, folder, tracks, *options):
    for i, track in enumerate(tracks):
        (folder / f"{i}.csv").write_text(track_csv(track))
    status, _, error = cli("skill", "learn", *folder.glob("*.csv"), "-o", folder / "skill.yaml", "--force", *options)
    return None if status else load_skill(folder / "skill.yaml").action, error


def grasp_heights(action):
    return [
        action.waypoints[row].pose[2]
        for row, move in gripper_moves(action.waypoints, action.gripper_change).items()
        if move.opening < 0.95
    ]


@pytest.mark.parametrize("width", [0.1, 0.5, 0.875, 0.93])
def test_a_trajectory_grips_where_it_was_taught_however_wide_the_object(cli, tmp_path, width):
    action, _ = from_tracks(cli, tmp_path, [lifting(seed, width) for seed in range(4)])
    assert grasp_heights(action) == [pytest.approx(0.05, abs=0.005)]


def test_a_reversed_gripper_is_refused_until_its_range_is_given(cli, tmp_path):
    tracks = [lifting(seed, closed=1, opened=0) for seed in range(4)]
    assert "may be reversed" in from_tracks(cli, tmp_path, tracks)[1]
    action, _ = from_tracks(cli, tmp_path, tracks, "--gripper-open", 0, "--gripper-closed", 1)
    assert grasp_heights(action) == [pytest.approx(0.05, abs=0.005)]


@pytest.mark.parametrize(("closed", "opened"), [(0.79, 0.06), (0.79, 0.1), (0, 0.04)])
def test_a_track_in_a_joints_units_is_refused(cli, tmp_path, closed, opened):
    assert "--gripper-open" in from_tracks(cli, tmp_path, [lifting(0, closed=closed, opened=opened)])[1]


@pytest.mark.parametrize("count", [1, 3])
def test_a_grip_that_tightens_on_the_way_up_keeps_its_place(cli, tmp_path, count):
    tracks = [lifting(seed) for seed in range(count)]
    for track in tracks:
        track.gripper[(track.times > 3.3) & (track.times < 5)] = 0.43
    assert grasp_heights(from_tracks(cli, tmp_path, tracks)[0])[0] == pytest.approx(0.05, abs=0.005)


def test_two_tracks_that_were_cut_short_are_both_left_out(cli, tmp_path):
    tracks = [lifting(seed).between(0, 7 if seed < 3 else 1) for seed in range(5)]
    action, _ = from_tracks(cli, tmp_path, [Track(track.times, track.poses) for track in tracks])
    assert action.waypoints[-1].pose[:3] == pytest.approx([0.4, 0.06, 0.3], abs=0.01)


def test_a_jump_that_lasts_is_refused(cli, tmp_path):
    track = lifting(0)
    track.poses[100:, 0] += 0.4
    assert "jumps 2.00 s after the start" in from_tracks(cli, tmp_path, [track])[1]


def test_a_robotiq_bag_needs_its_range_which_the_model_then_holds(cli, tmp_path):
    paths = [
        bags.write(tmp_path / str(seed), bags.of_track(lifting(seed, closed=0.79 / 0.04, opened=0)))
        for seed in range(3)
    ]
    status, _, error = cli("skill", "learn", *paths, "-o", tmp_path / "skill.yaml")
    assert status == 2 and "--gripper-open" in error and not (tmp_path / "skill.yaml").exists()
    assert (
        cli("skill", "learn", *paths, "-o", tmp_path / "skill.yaml", "--gripper-open=0", "--gripper-closed=0.79")[0]
        == 0
    )
    action = load_skill(tmp_path / "skill.yaml").action
    assert (action.gripper.open, action.gripper.closed) == (0, 0.79) and len(grasp_heights(action)) == 1


def test_a_folder_recorded_with_the_wrong_range_is_refused_or_mended(tmp_path):
    writer = RunWriter(tmp_path, RunInfo())
    for keyframe in demonstration(0).keyframes:
        writer.add(replace(keyframe, gripper=0.79 * (1 - keyframe.gripper) / 0.04), None)
    writer.finish()
    with pytest.raises(InputError, match="988% open at keyframe 3"):
        learn_skill(read_runs(writer.folder), None, LearnOptions())
    (run,) = read_runs(writer.folder, WorldSettings(gripper_open=0, gripper_closed=0.79))
    assert [keyframe.gripper for keyframe in run.keyframes] == pytest.approx([1, 1, 0.5, 0.5, 1])


@pytest.mark.parametrize("rows", [slice(0, 5), slice(60, 80), slice(-5, None)])
@pytest.mark.parametrize("place", [(0, 0, 0), (0.9, 0.5, 0.2)])
def test_hidden_markers_and_glitches_do_not_enter_a_motion(cli, tmp_path, rows, place):
    tracks = [lifting(seed) for seed in range(3)]
    tracks[1].poses[rows, :3] = place
    action, error = from_tracks(cli, tmp_path, tracks)
    assert "1.csv: dropped" in error and all(abs(way.pose[0] - 0.4) < 0.002 for way in action.waypoints)


@pytest.mark.parametrize("first", [0, 200])
def test_stamps_that_stand_still_are_refused(cli, tmp_path, first):
    track = lifting(0)
    track.times[first - 50 * bool(first) :] = 3
    assert "stamps do not advance" in from_tracks(cli, tmp_path, [track])[1]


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
    path = motion.stream(
        np.array([way.pose for way in learn_skill(runs, None, LearnOptions()).action.waypoints]), LIMITS
    )
    taught = np.concatenate([run.keyframes[1].trajectory[:, 1:8] for run in runs])
    assert (
        geometry.distance(path[:, None], taught).min(1).max() < 0.03 and geometry.distance(path[-1], taught[-1]) < 0.02
    )
