"""Poses, TF and the world's rules for stamps and frames."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from robonaut_predict.core import geometry
from robonaut_predict.core.geometry import IDENTITY, make_pose
from robonaut_predict.core.options import WorldSettings
from robonaut_predict.core.targets import Target
from robonaut_predict.core.transforms import MissingTransform, Transform, TransformTree
from robonaut_predict.core.world import World

poses = st.integers(0, 10**6).map(lambda seed: make_pose(*np.random.default_rng(seed).normal(size=(2, 3))))


def same(a, b):
    return geometry.distance(a, b) < 1e-9 and geometry.angle(a, b) < 1e-6


@given(poses, poses, st.floats(0, 1))
def test_rotations_equal_scipy(a, b, share):
    first, second = Rotation.from_quat(a[3:]), Rotation.from_quat(b[3:])
    assert same(geometry.compose(a, b), np.r_[a[:3] + first.apply(b[:3]), (first * second).as_quat()])
    assert same(geometry.compose(a, geometry.invert(a)), IDENTITY)
    assert geometry.euler(a[3:]) == pytest.approx(first.as_euler("xyz"))
    assert geometry.angle(a, b) == pytest.approx((first.inv() * second).magnitude(), abs=1e-6)
    between = Slerp([0, 1], Rotation.from_quat([a[3:], b[3:]]))(share).as_quat()
    assert same(geometry.blend(a, b, share), np.r_[a[:3] + share * (b - a)[:3], between])
    assert same(geometry.mean(np.array([a, a * [1, 1, 1, -1, -1, -1, -1]])), a)


@given(poses, poses, poses)
def test_lookup_goes_up_and_down_the_tree(a, b, c):
    tree = TransformTree()
    for parent, child, pose in (("root", "a", a), ("a", "b", b), ("root", "c", c)):
        tree.add(Transform(1, parent, child, pose))
    assert same(tree.lookup("c", "b"), geometry.compose(geometry.invert(c), geometry.compose(a, b)))
    with pytest.raises(MissingTransform, match="from 'c' to 'tool'; TF has a, b, c, root"):
        tree.lookup("c", "tool")


def test_a_looped_bag_forgets_moving_links_only():
    tree = TransformTree()
    tree.add(Transform(0, "root", "fixed", IDENTITY), static=True)
    for child in "ab":
        tree.add(Transform(100, "root", child, IDENTITY))
    assert not tree.add(Transform(99.9, "root", "a", IDENTITY))
    assert tree.add(Transform(1, "root", "a", IDENTITY))
    assert tree.frames() == ["a", "fixed", "root"]


def test_stamps_and_frames_follow_the_stated_rules():
    world = World(WorldSettings())
    world.transforms([Transform(0, "base", "table", make_pose((1, 0, 0)))], static=True)
    for stamp, frame in ((1, "base"), (0, "base"), (0, "base"), (2, ""), (3, "table"), (4, "moon")):
        world.pose(stamp, 77, frame, IDENTITY)
    times, found = world.take()
    assert times.tolist() == [1, 2, 3] and found[:, 0].tolist() == [0, 0, 1]
    assert sorted(+world.dropped) == [
        "poses in the frame 'moon', which TF does not join to 'base' at their time",
        "poses with a zero stamp",
    ]
    unstamped = World(WorldSettings())
    for received in (5, 6, 7):
        unstamped.pose(0, received, "", IDENTITY)
    assert unstamped.take()[0].tolist() == [0, 6, 7]


def test_a_hidden_tag_keeps_its_place_while_the_camera_moves():
    world = World(WorldSettings(fixed_frame="base"), [Target("mug", make_pose((0, 0, 0.1)), "tag")])
    assert world.transforms(
        [Transform(1, "base", "camera", IDENTITY), Transform(1, "camera", "tag", make_pose((1, 0, 0)))], False
    ) == ["mug"]
    assert world.transforms([Transform(2, "base", "camera", make_pose((0, 5, 0)))], False) == []
    assert same(world.targets.poses["mug"], make_pose((1, 0, 0.1)))


def test_targets_that_come_before_the_first_pose_do_not_choose_the_frame():
    world = World(WorldSettings())
    world.transforms([Transform(0, "base", "camera", make_pose((1, 0, 0)))], static=True)
    world.named_poses("camera", {"mug": make_pose((0, 0, 1))})
    assert world.pose(1, 1, "base", IDENTITY) == ["mug"]
    assert world.frame == "base" and world.targets.poses["mug"][0] == 1


@given(poses, poses)
def test_the_quick_separation_equals_distance_and_angle(a, b):
    assert geometry.separation(a, b.tolist()) == pytest.approx(
        (geometry.distance(a, b), geometry.angle(a, b)), abs=1e-6
    )


@pytest.mark.parametrize("by_tf", [True, False])
@pytest.mark.parametrize("late", [0.1, 1.1])
def test_a_wrist_cameras_tag_is_placed_at_its_own_time(by_tf, late):
    world = World(WorldSettings(fixed_frame="base"), [Target("mug", IDENTITY, "tag")] * by_tf)
    mug = make_pose((0.5, 0.1, 0))

    def camera(time):
        return make_pose((0.3 * time, 0, 0.4), (0, 0, 0.2 * time))

    def see(time):
        seen = geometry.compose(geometry.invert(camera(time)), mug)
        if by_tf:
            return world.transforms([Transform(time, "camera", "tag", seen.tolist())], False)
        return world.named_poses("camera", {"mug": seen}, time)

    for time in np.arange(1, 10, 0.05):
        world.transforms([Transform(time, "base", "camera", camera(time).tolist())], False)
    assert see(2) == [] and see(9.97 - late) == ["mug"] and same(world.targets.poses["mug"], mug)
    assert see(12) == []


def test_a_target_at_a_detectors_origin_or_out_of_order_is_not_taken():
    world, mug = World(WorldSettings(fixed_frame="base")), make_pose((0.5, 0, 0))
    world.transforms([Transform(0, "base", "camera", make_pose((1, 0, 0)).tolist())], static=True)
    assert world.named_poses("", {"mug": mug}, 5) == ["mug"]
    for frame, pose, stamp in (("camera", IDENTITY, 6), ("", IDENTITY, 6), ("", make_pose((1, 1, 1)), 4.9)):
        assert world.named_poses(frame, {"mug": pose}, stamp) == []
    assert same(world.targets.poses["mug"], mug)
