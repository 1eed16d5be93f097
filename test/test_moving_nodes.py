"""Executor, monitor and hand-over on the simulator, each in its own process."""

import signal
import subprocess

import numpy as np
import pytest

pytest.importorskip("rclpy")
from bench import DIRECT
from control_msgs.action import GripperCommand
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.action import ActionClient
from robonaut_predict.action import ExecuteSkill
from robonaut_predict.msg import ControlState, IntentAlarm, IntentBelief, Verdict
from robonaut_predict.srv import Confirm
from sensor_msgs.msg import Joy

from robonaut_predict.core import geometry
from robonaut_predict.core.errors import Refused
from robonaut_predict.io.messages import pose_array, seconds_of
from robonaut_predict.io.skill_model import save_skill
from robonaut_predict.nodes.support import conversions
from robonaut_predict.nodes.support.actions import Pending
from robonaut_predict.nodes.support.gripper_client import gripper_goal
from robonaut_predict.sim.scene import WORKSPACE
from robonaut_predict.sim.tabletop import HOME

Result = ExecuteSkill.Result
AFTER_KILL = 8.0
"""An input_timeout. Fast DDS can hold a process up for seconds when another is killed, which counts as a pause."""
PRIVATE = ("/clock:=clock", "/tf_static:=tf_static")


class Cell:
    def __init__(self, ros, tmp_path, taught, direct=True, tool_offset=0.0, **executor):
        self.ros = ros
        for name in ("close_box", "place_blocks"):
            save_skill(tmp_path / "skills" / f"{name}.yaml", taught(name))
        self.shared = {
            "use_sim_time": True,
            "skills": tmp_path / "skills",
            "input_timeout": 2.0,
            "fixed_frame": "world",
        }
        self.simulator = ros.start("simulator", *PRIVATE, ready=False, seed=50, tool_offset=tool_offset)
        self.monitor = ros.start(
            "execution_monitor", *PRIVATE, ready=False, failed_runs=tmp_path / "failed", **self.shared
        )
        self.executor = ros.start(
            "skill_executor",
            *PRIVATE,
            *DIRECT * direct,
            **{
                "workspace": list(WORKSPACE),
                "max_speed": 0.3,
                "max_turn_speed": 2,
                "max_following_error": 0.15,
                **self.shared,
                **executor,
            },
        )
        ros.ready(self.simulator, self.monitor)
        self.hand = ros.listen(PoseStamped, "ee_pose")
        self.commands = []
        ros.create_subscription(PoseStamped, "command_pose", self.commands.append, 1000)
        self.client = ActionClient(ros, ExecuteSkill, "execute_skill")
        ros.until(self.client.server_is_ready)
        health, camera = ros.health("skill_executor"), ros.health("execution_monitor")
        ros.until(lambda: camera()[0] == "inputs are alive" and "0" not in camera()[1].values())
        ros.until(
            lambda: (
                health()[0] == "inputs are alive"
                and "0" not in [count for topic, count in health()[1].items() if topic.endswith(("ee_pose", "alive"))]
            )
        )

    @property
    def pose(self):
        return pose_array(self.hand[-1].pose)

    def send(self, **goal):
        return Pending(self.client, ExecuteSkill.Goal(**goal))

    def result(self, goal, meanwhile=None):
        self.ros.until(lambda: goal.done, meanwhile)
        return goal.result

    def under_way(self, meanwhile=None):
        self.ros.until(lambda: geometry.distance(self.pose, HOME) > 0.05, meanwhile)

    def stands_still(self, meanwhile=None):
        self.ros.pause(1.0, meanwhile)
        pose, count = self.pose, len(self.commands)
        self.ros.pause(1.0, meanwhile)
        return geometry.distance(pose, self.pose) < 0.002 and len(self.commands) == count


def test_a_skill_runs_through_a_tool_offset(ros, tmp_path, taught):
    cell = Cell(ros, tmp_path, taught, tool_offset=0.1, ee_tip="tcp", command_tip="flange", max_object_turn=3)
    assert cell.result(cell.send(skill="place_blocks", preview=True)).error_code == Result.NONE and not cell.commands
    for goal, code in (
        ({"skill": "pour"}, Result.UNKNOWN_SKILL),
        ({"skill": "close_box", "target": "jar"}, Result.STALE_INPUT),
    ):
        assert cell.result(cell.send(**goal)).error_code == code and not cell.commands
    goal = cell.send(skill="place_blocks", run_id="first")
    cell.under_way()
    assert cell.result(cell.send(skill="close_box")) is None  # rejected
    result = cell.result(goal)
    assert (result.error_message, result.verdict.verdict, result.verdict.run_id) == ("", Verdict.SUCCESS, "first")
    assert ros.call("simulator/truth") == "place_blocks"
    assert cell.commands[0].pose.position.z == pytest.approx(HOME[2] + 0.1, abs=0.01)
    again = cell.result(cell.send(skill="place_blocks"))
    assert again.error_code == Result.INITIAL_CONDITIONS and again.verdict.verdict == Verdict.FAILURE


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"fixed_frame": "table"}, "taught with the frame 'world'"),
        ({"ee_tip": "tcp", "command_tip": "elbow"}, "no transform from 'tcp' to 'elbow'"),
    ],
)
def test_a_frame_mismatch_is_refused(ros, tmp_path, taught, parameters, words):
    cell = Cell(ros, tmp_path, taught, **parameters)
    result = cell.result(cell.send(skill="close_box"))
    assert result.error_code == Result.FRAME_MISMATCH and words in result.error_message and not cell.commands


@pytest.mark.parametrize("code", ["CANCELLED", "FORCE_LIMIT", "MONITOR_SILENT", "STALE_INPUT"])
def test_trouble_stops_the_arm_for_good(ros, tmp_path, taught, code):
    cell = Cell(ros, tmp_path, taught, input_timeout=AFTER_KILL if code == "MONITOR_SILENT" else 2.0)
    wrench, push = ros.speak(WrenchStamped, "wrench"), WrenchStamped()
    wrench.publish(push)
    goal = cell.send(skill="place_blocks")
    cell.under_way(lambda: wrench.publish(push))
    {
        "CANCELLED": goal.cancel,
        "FORCE_LIMIT": lambda: setattr(push.wrench.force, "z", 50.0),
        "MONITOR_SILENT": cell.monitor.kill,
        "STALE_INPUT": lambda: cell.simulator.send_signal(signal.SIGSTOP),
    }[code]()
    result = cell.result(goal, lambda: wrench.publish(push))
    cell.simulator.send_signal(signal.SIGCONT)
    assert result.error_code == getattr(Result, code), result.error_message
    assert result.verdict.verdict != Verdict.SUCCESS and cell.stands_still()


class Operator:
    """The operator's station: a hand controller, a joystick, and a predictor that says what the test tells it."""

    def __init__(self, cell, tmp_path, **parameters):
        self.cell, self.ros = cell, (ros := cell.ros)
        (tmp_path / "targets.csv").write_text("label,x,y,z,skill\nbox,0,0,0,close_box\nred,0,0,0,place_blocks\n")
        self.process = ros.start(
            "handover",
            *PRIVATE,
            targets=tmp_path / "targets.csv",
            operator_timeout=3.0,
            max_alarm_age=3.0,
            link_timeout=4.0,
            workspace=list(WORKSPACE),
            **cell.shared | parameters,
        )
        self.states, self.pose, self.buttons = ros.listen(ControlState, "handover/state"), HOME.copy(), [0] * 4
        self.alarms, poses = ros.speak(IntentAlarm, "intent/alarm"), ros.speak(PoseStamped, "operator/pose")
        beliefs, joystick = ros.speak(IntentBelief, "intent/belief"), ros.speak(Joy, "joy")

        def stream():
            poses.publish(conversions.pose_stamped(self.pose, self.now, "world"))
            joystick.publish(Joy(header=conversions.header(self.now), buttons=self.buttons))
            beliefs.publish(IntentBelief())

        self.timer = ros.create_timer(0.05, stream)
        health = ros.health("handover")
        ros.until(lambda: health()[0] == "inputs are alive")
        self.becomes(ControlState.OPERATOR)

    @property
    def now(self):
        return seconds_of(self.cell.hand[-1].header.stamp)

    def becomes(self, driver):
        self.ros.until(lambda: self.states and self.states[-1].driver == driver)

    def alarm(self, target, event=IntentAlarm.ALARM):
        before = self.states[-1].offer_id
        self.alarms.publish(IntentAlarm(header=conversions.header(self.now), event=event, target=target))
        self.ros.until(lambda: self.states[-1].offer_id != before)
        return self.states[-1].offer_id


def test_offer_confirm_execute_and_reclutch_without_a_jump(ros, tmp_path, taught):
    cell = Cell(ros, tmp_path, taught, direct=False)
    operator, gripper = Operator(cell, tmp_path), ActionClient(ros, GripperCommand, "operator/gripper_cmd")
    ros.until(gripper.server_is_ready)
    ros.until(lambda: cell.result(Pending(gripper, gripper_goal(0.04, 5))))  # once the hand-over has found the gripper
    assert cell.result(Pending(gripper, gripper_goal(0.035, 5))).position == pytest.approx(0.035, abs=0.002)
    withdrawn = operator.alarm("red")
    operator.alarm("red", IntentAlarm.RETRACT)
    offer = operator.alarm("box")
    with pytest.raises(Refused, match="not the present offer"):
        ros.call("handover/confirm", Confirm, offer_id=withdrawn)
    ros.call("handover/confirm", Confirm, offer_id=offer)
    operator.pose = geometry.make_pose((0.9, 0.9, 0.9))  # the hand controller is put aside
    assert cell.result(Pending(gripper, gripper_goal(0, 5))) is None
    operator.becomes(ControlState.EXECUTOR)
    operator.becomes(ControlState.HOLD)
    assert operator.states[-1].message.startswith("success") and ros.call("simulator/truth") == "close_box"
    assert cell.stands_still()
    before = cell.pose
    ros.call("handover/clutch")
    operator.pose[2] += 0.03
    ros.until(lambda: cell.pose[2] > before[2] + 0.02)
    poses = np.array([pose_array(command.pose) for command in cell.commands])
    assert geometry.distance(poses[1:], poses[:-1]).max() < 0.05


@pytest.mark.parametrize("cause", ["abort", "hold-to-run", "executor dies", "nothing is heard"])
def test_the_hand_over_stops_the_arm_and_says_why(ros, tmp_path, taught, cause):
    cell = Cell(ros, tmp_path, taught, direct=False)
    timeout = AFTER_KILL if cause == "executor dies" else 2.0
    operator = Operator(cell, tmp_path, hold_button=3 if cause == "hold-to-run" else -1, input_timeout=timeout)
    operator.buttons[3] = 1
    operator.alarm("red")
    ros.pause(1.0)
    operator.buttons[0] = 1
    cell.under_way()
    if cause == "abort":
        console = subprocess.Popen(
            ["robonaut-predict", "console", "--namespace", ros.get_namespace()],
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        console.stdin.write(" q")
        console.stdin.flush()
        ros.until(lambda: console.poll() is not None)
        assert "abort: aborted" in console.communicate()[0]
    elif cause == "hold-to-run":
        operator.buttons[3] = 0
    elif cause == "executor dies":
        cell.executor.kill()
    else:
        operator.timer.cancel()
    operator.becomes(ControlState.HOLD)
    assert cause.split()[0] in operator.states[-1].message and cell.stands_still()
    assert not any("success" in state.message for state in operator.states)
