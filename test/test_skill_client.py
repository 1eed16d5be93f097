"""`SkillClient` and its examples, with the real nodes."""

import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pictures
import pytest
from cell import HOME
from grippers import PositionGripper

pytest.importorskip("rclpy")
from robonaut_predict.msg import Verdict
from sensor_msgs.msg import CompressedImage
from test_gripper_nodes import Robot

from robonaut_predict.core import geometry
from robonaut_predict.core.errors import InputError
from robonaut_predict.io.skill_model import save_skill
from robonaut_predict.nodes.skill_client import ErrorCode, Outcome, Refused, SkillClient
from robonaut_predict.nodes.support import conversions
from robonaut_predict.perception.images import pack

EXAMPLES, GOOD = Path(__file__).parents[1] / "examples", pictures.images(20)


def example(ros, name, skill):
    command = [sys.executable, EXAMPLES / name, skill, ros.get_namespace()]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def beside(ros, script):
    """Runs a script in a thread while the bench plays the robot, and gives what it returns or raises."""
    ended = []

    def run():
        try:
            with SkillClient(ros.get_namespace(), timeout=30) as skills:
                ended.append(script(skills))
        except Exception as error:
            ended.append(error)

    (thread := threading.Thread(target=run)).start()
    ros.until(lambda: not thread.is_alive())
    return ended[-1]


@pytest.fixture
def scene(ros, tmp_path, skill):
    """The monitor, and a camera that shows `scene[0]`."""
    save_skill(tmp_path / "cube.yaml", skill)
    ros.start("execution_monitor", skills=tmp_path / "cube.yaml", failed_runs="")
    camera, shown = ros.speak(CompressedImage, "image"), [GOOD[0]]

    def film():
        camera.publish(CompressedImage(header=conversions.header(time.time()), format="jpeg", data=pack(shown[0])))

    ros.create_timer(0.1, film)
    health = ros.health("execution_monitor")
    ros.until(lambda: health()[1] and "0" not in health()[1].values())
    return shown


def test_the_example_of_judging_ones_own_motion(ros, scene):
    process = example(ros, "judge_own_motion.py", "cube")
    lines = []
    threading.Thread(target=lambda: lines.extend(process.stdout), daemon=True).start()
    for step, image in enumerate([*GOOD[1:], None], 1):
        ros.until(lambda step=step: len(lines) == step)
        scene[0] = scene[0] if image is None else image
        ros.pause(0.2)
        print("q" * (image is None), file=process.stdin, flush=True)
    ros.until(lambda: process.poll() is not None and len(lines) == 5)
    assert process.returncode == 0 and lines[-1].startswith("success: all 4 keyframes")


def test_a_failed_run_is_explained_and_one_that_is_left_is_aborted(ros, scene):
    verdicts = ros.listen(Verdict, "monitor/verdict")

    def script(skills):
        with pytest.raises(Refused, match="call start first"):
            skills.keyframe()
        found = skills.start("cube"), skills.keyframe(), skills.verdict()
        skills.start("cube")
        return found

    first, second, verdict = beside(ros, script)
    assert (first.keyframe, first.reason, second.keyframe) == (1, "", 2)
    assert verdict.verdict == Outcome.FAILURE and "goal not reached" in verdict.reason
    ros.until(lambda: len(verdicts) == 2)
    assert "stopped" in verdicts[1].reason


def test_a_skill_is_previewed_cancelled_and_run(ros, tmp_path):
    robot = Robot(ros, PositionGripper, "GripperCommand")
    robot.start_executor(tmp_path)

    def script(skills):
        while skills.execute(preview=True).error == ErrorCode.STALE_INPUT:  # until it has found the robot
            pass
        assert robot.arm is HOME and skills.execute("pour").error == ErrorCode.UNKNOWN_SKILL
        while geometry.distance(robot.arm, HOME) < 0.001:
            if skills.done():
                skills.send("shelve")
        with pytest.raises(Refused, match="under way"):
            skills.send("shelve")
        skills.cancel()
        return skills.result()

    result = beside(ros, script)
    assert result.error == ErrorCode.CANCELLED and not result.succeeded
    robot.gripper.opening = robot.gripper.aim = 1.0
    process = example(ros, "execute_skill.py", "shelve")
    ros.until(lambda: process.poll() is not None)
    assert (
        process.stdout.read().startswith("unknown") and process.returncode == 1
    )  # without a monitor, it is no success
    assert robot.gripper.narrowest == pytest.approx(0.5)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("before", ["pass", "import rclpy; rclpy.init()"])
def test_a_script_that_is_ended_cancels_its_skill(ros, tmp_path, how, before):
    robot = Robot(ros, PositionGripper, "GripperCommand")
    executor = robot.start_executor(tmp_path, max_speed=0.02)
    code = f"""import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {before}
from robonaut_predict.nodes.skill_client import SkillClient
with SkillClient({ros.get_namespace()!r}, timeout=30) as skills:
    while skills.execute().error:  # until the executor has found the robot
        pass"""
    script = subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True)
    ros.until(lambda: geometry.distance(robot.arm, HOME) > 0.005)
    script.send_signal(how)
    ros.until(lambda: script.poll() is not None)
    assert "CANCELLED" in ros.log(executor) and "RCLError" not in script.stderr.read()


def test_absent_nodes_are_named(ros):
    with SkillClient(ros.get_namespace(), timeout=0.2) as skills:
        for call, words in ((skills.execute, "no skill_executor"), (skills.start, "no execution_monitor")):
            with pytest.raises(Refused, match=words):
                call("cube")
            with pytest.raises(InputError, match="the skill's name"):
                call(None)
