"""Executor and hand-over as processes, with stand-ins for real gripper drivers on a plain arm."""

import subprocess
import time

import pytest
from cell import HOME, MUG, WORKSPACE, skill
from grippers import FrankaHand, Robotiq

pytest.importorskip("rclpy")
from bench import DIRECT
from control_msgs import action
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient, ActionServer, CancelResponse
from robonaut_predict.action import ExecuteSkill
from robonaut_predict.msg import ControlState, NamedPoses
from sensor_msgs.msg import JointState

from robonaut_predict.core import geometry
from robonaut_predict.core.gripper import GripperRange
from robonaut_predict.io.messages import pose_array
from robonaut_predict.io.skill_model import save_skill
from robonaut_predict.nodes.support import conversions
from robonaut_predict.nodes.support.actions import Pending
from robonaut_predict.nodes.support.client import Client
from robonaut_predict.nodes.support.gripper_client import gripper_goal
from robonaut_predict.skill.model import Skill

Result = ExecuteSkill.Result
each_driver = pytest.mark.parametrize(
    ("driver", "kind"), [(FrankaHand, "GripperCommand"), (Robotiq, "ParallelGripperCommand")]
)


class Robot:
    def __init__(self, ros, driver, kind):
        if not hasattr(action, kind):
            pytest.skip(f"this control_msgs has no {kind}")
        self.ros, self.gripper, self.kind = ros, driver(), getattr(action, kind)
        self.arm, self.goals, self.time = HOME, [], time.time()
        self.server = ActionServer(
            ros,
            self.kind,
            "gripper_cmd",
            self.finish,
            handle_accepted_callback=self.begin,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        ros.create_subscription(PoseStamped, "command_pose", lambda to: setattr(self, "arm", pose_array(to.pose)), 10)
        topics = (
            (PoseStamped, "ee_pose"),
            (PoseStamped, "operator/pose"),
            (JointState, "gripper"),
            (NamedPoses, "targets"),
        )
        self.publishers = [ros.create_publisher(*topic, 10) for topic in topics]
        ros.create_timer(0.02, self.tick)

    def begin(self, handle):
        position = handle.request.command.position
        (position,) = [position] if isinstance(position, float) else position
        self.goals.append((handle, self.gripper.send(position)))

    def finish(self, handle):
        goal = next(goal for own, goal in self.goals if own is handle)
        (handle.canceled if goal.cancelled else handle.succeed if goal.succeeded else handle.abort)()
        return self.kind.Result(stalled=goal.stalled)

    def tick(self):
        gripper, now = self.gripper, time.time()
        gripper.between = gripper.between or 0.5 * (geometry.distance(self.arm, MUG) < 0.03)
        gripper.advance(now - self.time)
        self.time = now
        for handle, goal in self.goals:
            if handle.is_cancel_requested:
                goal.cancel()
            if goal.done and not getattr(goal, "told", False):
                goal.told = True
                handle.execute()
        messages = (
            conversions.pose_stamped(self.arm, now, "world"),
            conversions.pose_stamped(HOME, now, "world"),
            JointState(header=conversions.header(now), name=[gripper.joint], position=[float(gripper.position)]),
            conversions.named_poses({"mug": MUG}, now, "world"),
        )
        for publisher, message in zip(self.publishers, messages):
            publisher.publish(message)

    def start_executor(self, folder, **parameters):
        taught = skill((1, 0.7, 0.5, 0.5, 1))
        object.__setattr__(taught, "gripper", GripperRange(self.gripper.open, self.gripper.closed))
        save_skill(folder / "shelve.yaml", Skill("shelve", action=taught))
        shared = {"workspace": list(WORKSPACE), "max_speed": 0.5, "max_following_error": 0.5, "input_timeout": 3.0}
        return self.ros.start(
            "skill_executor", *DIRECT, skills=folder / "shelve.yaml", require_monitor=False, **shared | parameters
        )

    def execute(self):
        """Once the executor has found the robot."""
        client, results = ActionClient(self.ros, ExecuteSkill, "execute_skill"), []
        self.ros.until(client.server_is_ready)

        def tried():
            goal = Pending(client, ExecuteSkill.Goal())
            self.ros.until(lambda: goal.done)
            results.append(goal.result)
            return goal.result and not any(words in goal.result.error_message for words in ("nothing", "no pose"))

        self.ros.until(tried)
        return results[-1]


@each_driver
def test_a_skill_grips_with_the_range_that_its_model_holds(ros, tmp_path, driver, kind):
    robot = Robot(ros, driver, kind)
    robot.start_executor(tmp_path)
    assert robot.execute().error_message == ""
    assert robot.gripper.narrowest == pytest.approx(0.5) and robot.gripper.opening > 0.99


def test_a_skill_that_was_taught_with_another_gripper_is_refused(ros, tmp_path):
    robot = Robot(ros, Robotiq, "GripperCommand")
    robot.start_executor(tmp_path, gripper_open=0.79, gripper_closed=0)
    assert "taught with a gripper of 0 open to 0.79 closed" in robot.execute().error_message and not robot.goals


def test_two_executors_hear_each_other_and_neither_moves(ros, tmp_path):
    robot = Robot(ros, Robotiq, "GripperCommand")
    for _ in range(2):
        robot.start_executor(tmp_path)
    health = ros.health("skill_executor")
    ros.until(lambda: "more than one skill_executor" in health()[0])
    # With two servers, the one that has not seen the goal yet may answer first, with an empty result.
    ros.until(lambda: robot.execute().error_code == Result.DUPLICATE_NODE or robot.arm is not HOME)
    assert robot.arm is HOME


@each_driver
def test_the_operators_goals_and_cancels_reach_the_gripper(ros, tmp_path, driver, kind):
    robot = Robot(ros, driver, kind)
    robot.gripper.answer = lambda *_: None  # it never finishes
    robot.gripper.stuck = True
    (tmp_path / "targets.csv").write_text("label,x,y,z,skill\nmug,0,0,0,shelve\n")
    ros.start(
        "handover", targets=tmp_path / "targets.csv", workspace=list(WORKSPACE), input_timeout=3, operator_timeout=3
    )
    states, client = (
        ros.listen(ControlState, "handover/state"),
        ActionClient(ros, action.GripperCommand, "operator/gripper_cmd"),
    )
    ros.until(lambda: states and states[-1].driver == ControlState.OPERATOR and client.server_is_ready())

    def close():
        goal, count = Pending(client, gripper_goal(robot.gripper.closed, 5)), len(robot.goals)
        ros.until(lambda: goal.done or len(robot.goals) > count)
        return close() if goal.done else goal

    for end in (Pending.cancel, lambda _: "the time-out does it"):
        end(goal := close())
        ros.until(lambda goal=goal: goal.done and robot.goals[-1][1].cancelled and not robot.goals[-1][0].is_active)
        assert not goal.succeeded and robot.goals[-1][1].position == robot.gripper.closed


def test_a_driver_that_is_replaced_by_one_of_the_other_type_is_found(ros, tmp_path):
    other = Client("driver", ros.get_namespace())
    server = ActionServer(other, action.GripperCommand, "gripper_cmd", lambda _: action.GripperCommand.Result())
    (tmp_path / "targets.csv").write_text("label,x,y,z,skill\nmug,0,0,0,shelve\n")
    ros.start("handover", targets=tmp_path / "targets.csv", workspace=list(WORKSPACE))

    def client_types():
        return [
            info.topic_type
            for info in ros.get_subscriptions_info_by_topic(f"{ros.get_namespace()}/gripper_cmd/_action/feedback")
        ]

    ros.until(client_types)
    server.destroy()
    other.destroy_node()
    Robot(ros, Robotiq, "ParallelGripperCommand")
    ros.until(lambda: any("Parallel" in kind for kind in client_types()))
    assert len(client_types()) == 1


def test_skill_teach_does_not_close_frankas_open_hand_on_air(ros):
    robot = Robot(ros, FrankaHand, "GripperCommand")
    ros.start("keyframe_recorder", gripper_open=0.039, gripper_closed=0, input_timeout=3)
    ros.until(lambda: ros.ask("recorder/opening").message[0].isdigit())
    command = ["robonaut-predict", "skill", "teach", "--namespace", ros.get_namespace()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as teach:
        print("oq", file=teach.stdin, flush=True)
        ros.until(lambda: teach.poll() is not None)
        assert "open already" in teach.stdout.read() and not robot.goals
