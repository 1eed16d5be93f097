"""The operator's whole loop. Without a model, the predictor is left to another computer."""

from robonaut_predict.nodes.support.launching import ROBOT, describe, node, rviz


def build(values):
    names = ["execution_monitor", "skill_executor", "handover", *(["intent_predictor"] if values["model"] else [])]
    return [*(node(name, values) for name in names), *rviz(values)]


def generate_launch_description():
    return describe(build, "model", "skills", "gaze", *ROBOT)
