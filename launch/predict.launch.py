"""Grasp alarms from live poses."""

from robonaut_predict.nodes.support.launching import HAND, describe, node, rviz


def generate_launch_description():
    return describe(lambda values: [node("intent_predictor", values), *rviz(values)], "model", "gaze", *HAND)
