"""`doctor` on bags."""

import re
import shlex

import bags
import numpy as np
import pytest
import yaml
from bags import make

from robonaut_predict.core import geometry
from robonaut_predict.doctor.sides import Side
from robonaut_predict.io.targets import targets_csv
from robonaut_predict.sim.operator import HANDRAILS, simulate_shift

SHIFT = simulate_shift(30, 1, delayed=False)[0]
ROWS = list(zip(SHIFT.times, SHIFT.poses, SHIFT.gripper))
PICTURE = np.zeros((48, 64, 3), np.uint8)
URDF = """<robot><joint name="jaw_b"><limit lower="-0.9" upper="0"/><mimic joint="jaw_a"/></joint>
<joint name="jaw_a"><limit lower="0" upper="0.9"/></joint></robot>"""


def joints(t, **positions):
    return make(
        "sensor_msgs/JointState", bags.header(t), list(positions), np.array([*positions.values()]), *np.zeros((2, 0))
    )


def hand(topic="/arm/tcp_pose", stamp=lambda t: t, change=lambda pose: pose, frame="world", every=1):
    return [(topic, t, bags.pose_stamped(stamp(t), change(pose), frame)) for t, pose, _ in ROWS[::every]]


def camera(stamp=lambda t: t):
    return [("/top/image_raw", t, bags.image(stamp(t), PICTURE)) for t in np.arange(0, 5, 0.1)]


@pytest.fixture
def doctor(cli, tmp_path, monkeypatch):
    """Gives the status, all that was printed on one line, and the parameters."""
    monkeypatch.chdir(tmp_path)

    def run(messages, *options):
        if messages:
            bags.write(tmp_path / "my bag", sorted(messages, key=lambda message: message[1]))
        status, run.out, error = cli("doctor", "my bag", "-o", "robot.yaml", *options)
        values = yaml.safe_load((tmp_path / "robot.yaml").read_text()) if status < 2 else {}
        merged = {name: value for section in values.values() for name, value in section["ros__parameters"].items()}
        return status, " ".join((run.out + error).split()), merged

    return run


def test_its_command_gives_the_bags_alarms(doctor, cli, tmp_path):
    gripper = [("/joint_states", t, joints(t, elbow=1.0, jaw_b=0.9 * (g - 1), jaw_a=0.9 * (1 - g))) for t, _, g in ROWS]
    others = [
        ("/robot_description", 0, make("std_msgs/String", URDF)),
        *hand("/arm/target_pose", change=np.flip),
        *camera(),
    ]
    status, said, values = doctor(hand() + gripper + others)
    assert status == 0 and "/top/image_raw, 64x48 bgr8, at 10 Hz" in said and "in world, at 50 Hz" in said
    assert values == {"fixed_frame": "world", "gripper_joint": "jaw_a", "gripper_open": 0, "gripper_closed": 0.9}
    (tmp_path / "targets.csv").write_text(targets_csv(HANDRAILS))
    command = shlex.split(re.search(r"robonaut-predict (intent predict.*)", doctor.out)[1])
    plain = bags.write(tmp_path / "plain", bags.of_track(SHIFT))
    found, wanted = (
        re.findall(r"(?:alarm|retract) \w+", cli(*words)[1])
        for words in (command, [*command[:3], plain, *command[4:6]])
    )
    assert found == wanted and found
    assert "already exists" in doctor([])[1] and "They are horizontal, vertical" in doctor([], "--force")[1]


@pytest.mark.parametrize(
    ("messages", "said"),
    [
        (lambda: hand(stamp=lambda t: 1.0), "stamps do not advance"),
        (lambda: hand(stamp=lambda t: t / 1000), "wrong unit of time"),
        (lambda: hand(change=lambda pose: pose * [1e3, 1e3, 1e3, 1, 1, 1, 1]), "not in metres"),
        (lambda: hand(change=lambda pose: pose * [1, 1, 1, 5, 5, 5, 0]), "Euler angles"),
        (lambda: hand(change=lambda pose: geometry.IDENTITY), "at the origin"),
        (lambda: hand() + hand(change=lambda pose: pose + np.array([1, 0, 0, 0, 0, 0, 0])), "alternates"),
        (lambda: hand(every=40), "too slow"),
        (lambda: hand(frame="camera_optical_frame"), "a camera's frame"),
        (lambda: hand() + camera(lambda t: t - bags.EPOCH + 1), "54 years behind the hand's"),
        (lambda: hand() + camera(lambda t: 0), "takes it for frozen"),
        (
            lambda: [*hand(), ("/joint_states", 0, joints(0, elbow=1.0, jaw=0.3))],
            "It stayed at 0.3, so its range is not known",
        ),
    ],
)
def test_a_mistake_is_the_one_problem(doctor, messages, said):
    status, text, values = doctor(messages())
    assert status == 1 and said in text and text.count("PROBLEM") == 1, text
    assert values.get("ignore_stamps", False) == ("stamps do" in said or "unit of time" in said)


def test_a_grippers_range_and_direction_come_from_its_motion(doctor):
    values = doctor(
        hand() + [("/gripper/position", t, make("std_msgs/Float64", 200.0 * (g < 0.8))) for t, _, g in ROWS]
    )[2]
    assert (values["gripper_open"], values["gripper_closed"]) == (0, 200)


def test_a_gripper_that_rests_at_the_usual_open_position_gets_the_usual_range(doctor):
    status, _, values = doctor([*hand(), ("/gripper", 0, bags.joint(0, 0.04))])
    assert (status, values["gripper_open"], values["gripper_closed"]) == (0, 0.04, 0)


def test_two_arms_must_be_chosen_between_and_bring_their_own_gripper(doctor):
    messages = [
        message
        for t, pose, g in ROWS[:200]
        for side, at in (("left", pose), ("right", pose + np.array([0, 1, 0, 0, 0, 0, 0])))
        for message in (
            ("/tf", t, bags.tf(t, ("007", f"{side}_tool0", at))),
            ("/joint_states", t, joints(t, **{f"{side}_robotiq_85_left_knuckle_joint": 0.79 * (1 - g)})),
        )
    ]
    status, said, _ = doctor(messages)
    assert status == 2 and "choose among left_tool0, right_tool0 with --ee-frame" in said
    for side in ("left", "right"):
        values = doctor([], "--ee-frame", f"{side}_tool0", "--force")[2]
        assert (values["fixed_frame"], values["gripper_joint"]) == ("007", f"{side}_robotiq_85_left_knuckle_joint")


def test_a_pose_that_is_not_where_the_arm_ends_is_not_its_hand(doctor):
    links = [(f"link_{i}", f"link_{i + 1}", geometry.make_pose((0, 0, 0.1))) for i in range(6)]
    seen = [("link_6", "camera", geometry.IDENTITY), ("camera", "grasp", geometry.IDENTITY)]
    arm = [("/tf", t, bags.tf(t, *links, *seen)) for t, _, _ in ROWS[:100]]
    far = hand("/mocap/hand", change=lambda pose: pose + np.array([2, 0, 0, 0, 0, 0, 0]), frame="link_0")
    assert doctor(arm + far)[2] == {"fixed_frame": "link_0", "ee_frame": "link_6"}


@pytest.mark.parametrize(
    ("hands", "names", "ours"),
    [
        ("/right/ee_pose /left/ee_pose", "/left/servo/cmd /right/servo/cmd", "/right/servo/cmd"),
        ("/right/ee_pose /left/ee_pose", "/left/servo/cmd", ""),
        ("/left/ee_pose /right/ee_pose", "right_robotiq_85_left_knuckle_joint left_finger_joint", "left_finger_joint"),
        ("/arm2/ee_pose /arm1/ee_pose", "panda_1_finger_joint2 panda_2_finger_joint1", "panda_2_finger_joint1"),
        ("/robot/current_pose /robot/desired_pose", "/servo/cmd", "/servo/cmd"),
    ],
)
def test_the_other_arms_topics_are_never_taken(hands, names, ours):
    assert Side.of(hands.split()[0], hands.split()).ours(names.split()) == ours.split()


def test_targets_in_a_turned_frame_are_noticed(doctor, tmp_path):
    (tmp_path / "targets.csv").write_text(targets_csv(HANDRAILS))
    assert "half a turn" in doctor(hand(change=lambda pose: pose * [-1, -1, 1, 1, 1, 1, 1]))[1]


def test_without_a_hand_nothing_is_written(doctor, tmp_path):
    status, said, _ = doctor(camera())
    assert status == 2 and "found no pose of a hand" in said and "/top/image_raw" in said
    assert [path.name for path in tmp_path.iterdir()] == ["my bag"]


def test_a_real_panda_is_found_in_tf(data, cli):
    for bag in ("panda_tf_ros1/panda.bag", "panda_tf_ros2/panda_tf"):
        status, out, _ = cli("doctor", data / "bags" / bag)
        assert status == 0 and "ee_frame: panda_hand_tcp" in out and "fixed_frame: world" in out
