"""`doctor`, `targets` and the predictor on stand-in robots, and the types of message that the nodes take."""

import re
import shlex
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy")
import rigs
from geometry_msgs.msg import PoseArray, PoseStamped, PoseWithCovarianceStamped, Twist
from nav_msgs.msg import Odometry
from robonaut_predict.msg import IntentAlarm, IntentBelief, TargetStates
from std_msgs.msg import Bool, Float64
from vision_msgs.msg import Detection3D, Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from robonaut_predict.core import geometry
from robonaut_predict.io.targets import read_targets
from robonaut_predict.nodes.support import conversions, qos

PLACES = {"mug": (0.5, -0.2, 0.05), "bowl": (0.5, 0.2, 0.05)}
ROBOTIQ = {"gripper_joint": "robotiq_85_left_knuckle_joint", "gripper_open": 0, "gripper_closed": 0.79}
EXPECTED = {
    rigs.Franka: (
        {"fixed_frame": "fr3_link0", "ee_tip": "fr3_hand_tcp"}
        | {"gripper_joint": "fr3_finger_joint1", "gripper_open": 0.039, "gripper_closed": 0},
        "current_pose, a PoseStamped .* best effort.*gripper_action, a GripperCommand.*color/image_raw, 64x48"
        ".*controller/target_frame.*wrench_in_base_frame",
    ),
    rigs.UniversalRobot: (
        {"fixed_frame": "base", "ee_tip": "tool0"} | ROBOTIQ,
        "half a turn from base_link.*differ by 8 mm.*ur_calibration"
        ".*a ParallelGripperCommand.*0.[67]\\d s behind the hand's",
    ),
    rigs.Kinova: (
        {"fixed_frame": "world", "ee_frame": "end_effector_link"} | ROBOTIQ,
        "publish_frequency.*gripper_cmd, a GripperCommand.*seems to move with the arm",
    ),
}


def launch(ros, command):
    """With `ros2` where that is installed. Elsewhere the node is started with what the launch file would give it."""
    if shutil.which("ros2"):
        with (log := ros.folder / "launch.log").open("w") as file:
            process = subprocess.Popen(
                [*command, f"namespace:={ros.get_namespace()}"],
                cwd=ros.folder,
                stdout=file,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        ros.until(lambda: ros.count_publishers("intent/alarm") or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        return process
    given = dict(word.split(":=") for word in command[4:])
    values = yaml.safe_load((ros.folder / given.pop("params_file")).read_text())["/**"]["ros__parameters"]
    values["targets"] = given.pop("targets")
    return ros.start("intent_predictor", *(f"{name}:={topic}" for name, topic in given.items()), **values)


@pytest.mark.parametrize("kind", EXPECTED, ids=lambda kind: kind.__name__)
def test_the_doctors_file_and_commands_work_unedited(ros, tmp_path, kind, request):
    request.addfinalizer((rig := kind()).close)
    home, (values, said) = rig.hand, EXPECTED[kind]
    done = subprocess.run(
        ["robonaut-predict", "doctor", "-o", "robot.yaml"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0 and re.search(said, " ".join(done.stdout.split())), done.stdout + done.stderr
    assert yaml.safe_load((tmp_path / "robot.yaml").read_text()) == {"/**": {"ros__parameters": values}}
    name, start = map(shlex.split, re.findall(r"^  ((?:robonaut-predict|ros2) .*)", done.stdout, re.MULTILINE))

    with subprocess.Popen(
        [*name, *PLACES], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as keys:

        def press(key):
            time.sleep(0.2)
            print(key, end="", file=keys.stdin, flush=True)
            return keys.stdout.readline()

        assert "grasps mug" in keys.stdout.readline() and "[space] pick" in keys.stdout.readline()
        assert "mug is at" in press(" ") and "mug is here already" in press(" ") and "took mug out" in press("u")
        for place in PLACES.values():
            rig.hand = geometry.make_pose(place, rigs.DOWN)
            press(" ")
        keys.stdin.close()
    found = {target.label: target.pose[:3].tolist() for target in read_targets(tmp_path / "targets.csv")}
    assert keys.returncode == 0 and found == {label: pytest.approx(at, abs=0.01) for label, at in PLACES.items()}

    rig.hand, process = home, launch(ros, start)
    try:
        alarms, beliefs = ros.listen(IntentAlarm, "intent/alarm"), ros.listen(IntentBelief, "intent/belief")
        ros.until(lambda: beliefs and beliefs[-1].valid)
        began = time.monotonic()

        def reach():
            share = min((time.monotonic() - began) / 2.5, 1)
            rig.hand = geometry.blend(home, geometry.make_pose(PLACES["bowl"], rigs.DOWN), share**2 * (3 - 2 * share))

        ros.until(lambda: alarms and time.monotonic() > began + 3, reach)
        rig.opening = 0.4
        ros.until(lambda: beliefs[-1].holding)
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(60)
    assert alarms[0].target == "bowl" and beliefs[-1].header.frame_id == values["fixed_frame"] and not rig.commands


def odometry(pose, stamp):
    message = Odometry(header=conversions.header(stamp, "world"), child_frame_id="tool0")
    message.pose.pose = conversions.pose(pose)
    return message


def covariant(pose, stamp):
    return PoseWithCovarianceStamped(header=conversions.header(stamp, "world"), pose=odometry(pose, stamp).pose)


def detections(header, poses):
    found = [Detection3D(id=label) for label in poses]
    for detection, pose in zip(found, poses.values()):
        detection.bbox.center = pose
    return Detection3DArray(header=header, detections=found)


def markers(header, poses):
    return MarkerArray(
        markers=[Marker(header=header, ns=label, type=Marker.CUBE, pose=poses[label]) for label in poses]
    )


@pytest.mark.parametrize(
    ("pose", "targets", "gripper", "labels"),
    [
        (odometry, detections, lambda closed: Bool(data=closed), ["bowl", "mug"]),
        (covariant, markers, lambda closed: Float64(data=0.01 if closed else 0.04), ["bowl", "mug"]),
        (
            lambda pose, stamp: rigs.link(stamp, "world", "tool0", pose),
            lambda header, poses: PoseArray(header=header, poses=list(poses.values())),
            lambda closed: Bool(data=closed),
            ["object_1", "object_2"],
        ),
    ],
)
def test_the_predictor_takes_standard_messages(ros, pose, targets, gripper, labels):
    """The targets are latched, and published before it starts."""
    places = {label: geometry.make_pose(at) for label, at in PLACES.items()}
    seen = targets(conversions.header(0, "world"), {label: conversions.pose(at) for label, at in places.items()})
    ros.create_publisher(type(seen), "targets", qos.LATCHED).publish(seen)
    ros.start("intent_predictor")
    beliefs, health = ros.listen(IntentBelief, "intent/belief"), ros.health("intent_predictor")
    poses, grips = ros.speak(type(pose(places["mug"], 1)), "ee_pose"), ros.speak(type(gripper(True)), "gripper")

    def send(closed):
        poses.publish(pose(places["mug"], time.time()))
        grips.publish(gripper(closed))

    ros.until(lambda: beliefs and beliefs[-1].valid and beliefs[-1].targets == labels, lambda: send(False))
    ros.until(lambda: health()[0] == "inputs are alive", lambda: send(False))
    assert not beliefs[-1].holding
    ros.until(lambda: beliefs[-1].holding, lambda: send(True))


def test_a_topic_that_cannot_be_heard_is_named(ros):
    ros.start("intent_predictor")
    health, poses = ros.health("intent_predictor"), ros.speak(PoseStamped, "ee_pose")
    for topic in ("gripper", "gaze"):
        ros.create_publisher(Twist, topic, 1)
    ros.create_publisher(TargetStates, "keyframe_events", 1)

    def send():
        poses.publish(conversions.pose_stamped(np.ones(7), time.time(), "world"))

    ros.until(lambda: health()[0].count("has the wrong type") == 3, send)
    assert (
        "/gripper has the wrong type: it is a geometry_msgs/msg/Twist, and must be one of JointState, F" in health()[0]
    )
    assert "/gaze has the wrong type: it is a geometry_msgs/msg/Twist, and must be a PoseStamped" in health()[0]
