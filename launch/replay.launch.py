"""Plays a bag through the predictor, the monitor or both, away from any robot.

Only input topics are played, and no node that commands is started.
"""

from pathlib import Path

from launch.actions import ExecuteProcess, RegisterEventHandler, Shutdown, TimerAction
from launch.event_handlers import OnProcessIO

from robonaut_predict.nodes.support.launching import HAND, describe, isolate, node, remapped, rviz

INPUTS = ("ee_pose", "image", "gripper", "gaze", "targets", "target_states", "keyframe_events", "/tf", "/tf_static")


def build(values):
    if not (values["bag"] and Path(values["bag"]).exists() and (values["model"] or values["skills"])):
        raise RuntimeError("give bag:= with a bag that is there, and model:= or skills:= or both")
    nodes = [
        node(name, values)
        for name, given in (("intent_predictor", "model"), ("execution_monitor", "skills"))
        if values[given]
    ]
    prefix = "/" + values["namespace"].strip("/")
    topics = [str(Path(prefix, remapped(values).get(name, name))) for name in INPUTS]
    player = ExecuteProcess(
        cmd=[
            "ros2",
            "bag",
            "play",
            values["bag"],
            "--clock",
            "--delay",
            "2",
            "--rate",
            values["rate"],
            "--topics",
            *topics,
        ],
        name="player",
        output="screen",
        on_exit=[TimerAction(period=2.0, actions=[Shutdown(reason="the bag is over")])],
    )
    starting = set(nodes)

    def when_ready(event):
        """Playback waits for the nodes, and then two seconds more for discovery."""
        if event.action in starting and b": ready" in event.text:
            starting.remove(event.action)
            return None if starting else player
        return None

    return [
        *isolate(),
        RegisterEventHandler(OnProcessIO(on_stdout=when_ready, on_stderr=when_ready)),
        *nodes,
        *rviz(values),
    ]


def generate_launch_description():
    return describe(build, "bag", "rate", "model", "skills", "gaze", *HAND, use_sim_time="true")
