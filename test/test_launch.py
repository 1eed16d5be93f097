"""The launch files, with the real `ros2 launch`. Skipped where that is not installed."""

import os
import shutil
import signal
import subprocess

import pytest

pytest.importorskip("launch_ros")
from control_msgs.action import GripperCommand
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionServer
from robonaut_predict.msg import IntentAlarm

from robonaut_predict.core.options import WorkspaceSettings
from robonaut_predict.io.intent_model import save_intent_model
from robonaut_predict.io.skill_model import save_skill
from robonaut_predict.nodes.support import conversions

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="no ros2 command")


@pytest.fixture
def launch(ros, tmp_path, models, skill):
    save_intent_model(tmp_path / "intent.yaml", models())
    save_skill(tmp_path / "cube.yaml", skill)
    (tmp_path / "targets.csv").write_text("label,x,y,z,skill\ncube,0,0,0,cube\n")
    (tmp_path / "params.yaml").write_text("/**/skill_executor: {ros__parameters: {workspace: [0, 0, 0, 1, 1, 1]}}")
    started = []

    def start(name, nodes, *arguments):
        log = tmp_path / "launch.log"
        with log.open("w") as file:
            started.append(
                subprocess.Popen(
                    [
                        "ros2",
                        "launch",
                        "robonaut_predict",
                        f"{name}.launch.py",
                        f"namespace:={ros.get_namespace()}",
                        *arguments,
                    ],
                    cwd=tmp_path,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
                    stdout=file,
                    stderr=subprocess.STDOUT,
                    env={**os.environ, "PYTHONUNBUFFERED": "1"},
                )
            )
        ros.until(lambda: log.read_text().count(": ready") == nodes or started[-1].poll() is not None)
        assert started[-1].poll() is None, log.read_text()

    yield start
    for process in started:
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert "Traceback" not in (tmp_path / "launch.log").read_text()


def test_predict(ros, launch, reaches):
    launch("predict", 1, "model:=intent.yaml", "ee_pose:=arm/pose")
    alarms, poses = ros.listen(IntentAlarm, "intent/alarm"), ros.speak(PoseStamped, "arm/pose")
    for time, pose in zip(reaches[64].track.times, reaches[64].track.poses):
        poses.publish(conversions.pose_stamped(pose, 1 + time, "world"))
    ros.until(lambda: alarms)
    assert alarms[0].target == reaches[64].label


def test_teach_keeps_names_as_text(ros, launch):
    launch("teach", 1, "skill:=007", "teacher:=no")
    assert ros.call("recorder/start").endswith("runs/007_001")


@pytest.mark.parametrize(
    ("name", "nodes", "arguments"),
    [("execute", 2, []), ("handover", 4, ["model:=intent.yaml", "targets:=targets.csv"])],
)
def test_the_robots_topic_and_action_are_remapped(ros, launch, name, nodes, arguments):
    launch(
        name,
        nodes,
        "skills:=cube.yaml",
        "params_file:=params.yaml",
        "command_pose:=arm/goal",
        "gripper_cmd:=arm/grip",
        *arguments,
    )
    server = ActionServer(ros, GripperCommand, "arm/grip", lambda _: GripperCommand.Result())
    ros.until(lambda: ros.count_publishers("arm/goal") == 1 and ros.count_subscribers("arm/grip/_action/status") == 1)
    assert ros.count_publishers("command_pose") == 0
    server.destroy()


@pytest.mark.parametrize(
    ("own", "wanted"), [("", 1), ("\n/*/handover: {ros__parameters: {workspace: [0, 0, 0, 2, 2, 2]}}", 2)]
)
def test_the_hand_over_gets_the_executors_box_unless_it_has_its_own(ros, launch, tmp_path, own, wanted):
    (tmp_path / "params.yaml").write_text((tmp_path / "params.yaml").read_text() + own)
    launch("handover", 3, "skills:=cube.yaml", "params_file:=params.yaml", "targets:=targets.csv")
    (value,) = ros.ask("handover/get_parameters", GetParameters, names=["workspace"]).values
    assert WorkspaceSettings(value.string_value or list(value.integer_array_value)).workspace[3] == wanted


def test_monitor(ros, launch):
    launch("monitor", 1, "skills:=cube.yaml", "image:=camera/color")
    ros.until(lambda: ros.count_subscribers("camera/color"))
    assert ros.count_subscribers("image") == 0


@pytest.mark.parametrize(("argument", "frame"), [("", "fr3_link0"), ("table", "table")])
def test_rviz_takes_the_fixed_frame_of_the_nodes(argument, frame):
    from robonaut_predict.nodes.support.launching import CONFIG, rviz

    values = {"rviz": "true", "namespace": "", "pushed": "/", "use_sim_time": "false", "fixed_frame": argument}
    (node,) = rviz(values | {"params_file": str(CONFIG / "robots" / "franka.yaml")})
    words = [getattr(word[0], "text", "") for word in node.cmd]
    assert words[words.index("-f") + 1] == frame
