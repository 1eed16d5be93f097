"""Verdicts on whatever sends keyframe_events. Nothing here moves."""

from robonaut_predict.nodes.support.launching import describe, node, rviz


def generate_launch_description():
    return describe(lambda values: [node("execution_monitor", values), *rviz(values)], "skills", "image", "fixed_frame")
