"""The keyframe recorder. Drive it with `robonaut-predict skill teach` in another terminal."""

from robonaut_predict.nodes.support.launching import HAND, describe, node, rviz


def generate_launch_description():
    return describe(
        lambda values: [node("keyframe_recorder", values), *rviz(values)],
        "output",
        "skill",
        "target",
        "teacher",
        *HAND,
    )
