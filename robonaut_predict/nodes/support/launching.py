"""What the launch files share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

from ...core.isolation import isolated_environment
from .parameter_files import node_parameters

PACKAGE = "robonaut_predict"
CONFIG = Path(get_package_share_directory(PACKAGE)) / "config"
TOPICS = ("ee_pose", "image", "gripper", "gaze", "wrench", "command_pose", "gripper_cmd")
ARGUMENTS = {
    "namespace": "for all nodes and their topics",
    "use_sim_time": "follow /clock",
    "params_file": "parameters; see config/params.yaml",
    "rviz": "also start RViz",
    "model": "the intent model, or default for the shipped one",
    "skills": "a skill model, or a folder of them",
    "objects": "the file from `objects learn`; starts the object locator",
    "targets": "the targets file",
    "ee_frame": "follow this TF frame instead of a pose topic",
    "fixed_frame": "the frame to work in, and RViz's",
    "output": "the folder for demonstrations",
    "skill": "the name of what is being taught",
    "target": "the object that it is taught on",
    "teacher": "who teaches",
    "bag": "the bag to play",
    "rate": "the speed of playback",
    "ee_pose": "the topic of the measured pose",
    "targets_topic": "the topic of a detector's targets",
    "tf": "the TF topic, if it is not /tf",
    "tf_static": "the static TF topic, if it is not /tf_static",
    "image": "the camera's topic",
    "gripper": "the topic of the gripper's JointState, Float or Bool",
    "gaze": "the topic of the operator's gaze, a PoseStamped that looks along x",
    "wrench": "the topic of a WrenchStamped, for the force limit",
    "command_pose": "the controller's topic",
    "gripper_cmd": "the gripper's action",
}
HAND = (
    "objects",
    "image",
    "targets",
    "targets_topic",
    "ee_pose",
    "ee_frame",
    "fixed_frame",
    "gripper",
    "tf",
    "tf_static",
)
ROBOT = (*HAND, "wrench", "command_pose", "gripper_cmd")
_DEFAULTS = {"use_sim_time": "false", "rviz": "false", "params_file": str(CONFIG / "params.yaml"), "rate": "1.0"}
_PARAMETERS = (
    "model",
    "objects",
    "skills",
    "targets",
    "ee_frame",
    "fixed_frame",
    "output",
    "skill",
    "target",
    "teacher",
)
_ACTION_PARTS = ("send_goal", "cancel_goal", "get_result", "feedback", "status")
Values = dict[str, str]


def describe(build: Callable[[Values], list[Any]], *names: str, **defaults: str) -> LaunchDescription:
    """A launch file with the usual arguments and `names`. An empty argument leaves the parameter file's value.

    Given `objects`, the locator runs beside what `build` starts.
    """
    names, defaults = ("namespace", "use_sim_time", "params_file", "rviz", *names), _DEFAULTS | defaults
    arguments = [
        DeclareLaunchArgument(name, default_value=defaults.get(name, ""), description=ARGUMENTS[name]) for name in names
    ]

    def actions(context: Any) -> list[Any]:
        given = context.launch_configurations
        values = {"pushed": given.get("ros_namespace") or "/", **{name: given[name] for name in names}}
        return [*build(values), *([node("object_locator", values)] if values.get("objects") else [])]

    return LaunchDescription([*arguments, OpaqueFunction(function=actions)])


def node(executable: str, values: Values, remappings: Sequence[tuple[str, str]] = ()) -> Node:
    """The launch ends when the node does, so that a robot is never left with half of it."""
    if not Path(values["params_file"]).is_file():
        raise RuntimeError(f"params_file {values['params_file']} is not there")
    parameters: dict[str, Any] = {
        name: ParameterValue(values[name], value_type=str) for name in _PARAMETERS if values.get(name)
    }
    if _is_true(values["use_sim_time"]):
        parameters["use_sim_time"] = True
    if executable == "handover" and (box := _inherited_workspace(values)):
        parameters["workspace"] = ParameterValue(box, value_type=str)
    if values.get("wrench"):
        parameters["use_wrench"] = True
    remaps = [*remappings, *remapped(values).items()]
    # In Jazzy and before, an action is remapped only through its five parts.
    remaps += [
        (f"{old}/_action/{part}", f"{new}/_action/{part}")
        for old, new in remaps
        if old.endswith("gripper_cmd")
        for part in _ACTION_PARTS
    ]
    return Node(
        package=PACKAGE,
        executable=executable,
        name=executable,
        namespace=values["namespace"] or values["pushed"],  # without one, the file's node sections beat arguments
        output="screen",
        parameters=[values["params_file"], *([parameters] if parameters else [])],
        remappings=remaps,
        on_exit=Shutdown(reason=f"{executable} ended"),
    )


def remapped(values: Values) -> Values:
    """The topics that launch arguments name, by the nodes' own names for them."""
    topics = {name: values.get(name, "") for name in TOPICS} | {"targets": values.get("targets_topic", "")}
    topics |= {f"/{name}": values.get(name, "") for name in ("tf", "tf_static")}
    return {name: topic for name, topic in topics.items() if topic}


def _from_file(values: Values, parameter: str, *nodes: str) -> list[Any]:
    """What the parameter file gives each of these nodes."""
    namespace = Path("/", values["pushed"], values["namespace"])
    return [node_parameters(Path(values["params_file"]), str(namespace / name)).get(parameter) for name in nodes]


def _inherited_workspace(values: Values) -> str:
    """The executor's box, unless the parameter file gives the hand-over its own."""
    own, executors = _from_file(values, "workspace", "handover", "skill_executor")
    return "" if own or not executors else str(executors).replace("'", "")


def rviz(values: Values) -> list[Node]:
    """Its fixed frame is the nodes', from the launch argument or else from the parameter file."""
    if not _is_true(values["rviz"]):
        return []
    frames = [values.get("fixed_frame")]
    if "pushed" in values:
        frames += _from_file(values, "fixed_frame", "intent_predictor", "skill_executor", "keyframe_recorder")
    frame = next(filter(None, frames), "")
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=values["namespace"] or None,
            arguments=["-d", str(CONFIG / "operator.rviz"), *(["-f", frame] if frame else [])],
            parameters=[{"use_sim_time": _is_true(values["use_sim_time"])}],
            remappings=[(name, topic) for name, topic in remapped(values).items() if name.startswith("/tf")],
        )
    ]


def isolate() -> list[SetEnvironmentVariable]:
    return [SetEnvironmentVariable(name, value) for name, value in isolated_environment().items()]


def _is_true(text: str) -> bool:
    return text.lower() in ("true", "1")
