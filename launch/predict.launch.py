"""Grasp alarms from live poses."""

from robonaut_predict.nodes.launching import describe, node, rviz


def generate_launch_description():
    return describe(
        lambda values: [node("intent_predictor", values), *rviz(values)],
        "model",
        "targets",
        "ee_pose",
        "ee_frame",
        "fixed_frame",
        "gripper",
    )
