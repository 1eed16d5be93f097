"""Executor and monitor, straight to the arm. It moves when the execute_skill action gets a goal."""

from robonaut_predict.nodes.support.launching import ROBOT, describe, node, rviz


def build(values):
    direct = [("executor/pose", values["command_pose"]), ("executor/gripper_cmd", values["gripper_cmd"])]
    return [node("execution_monitor", values), node("skill_executor", values, direct), *rviz(values)]


def generate_launch_description():
    return describe(build, "skills", *ROBOT, command_pose="command_pose", gripper_cmd="gripper_cmd")
