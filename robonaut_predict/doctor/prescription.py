"""The parameter file and the commands that follow from the doctor's findings."""

from __future__ import annotations

import shlex
import textwrap
from pathlib import Path

import yaml

from .findings import Findings

_HAND = ("ee_pose", "gripper", "tf", "tf_static", "targets_topic", "use_sim_time")
_LAUNCHES = {
    "predict": _HAND,
    "teach": (*_HAND, "image"),
    "handover": (*_HAND, "image", "wrench", "command_pose", "gripper_cmd"),
}
_OPTIONS = {"ee_pose": "pose_topic", "tf": "tf_topic", "gripper": "gripper_topic", "targets_topic": "targets_topic"}


def launch_command(found: Findings, name: str, **more: object) -> str:
    arguments = more | {key: found.arguments.get(key) for key in _LAUNCHES[name]}
    words = [f"{key}:={value}" for key, value in arguments.items() if value]
    return shlex.join(["ros2", "launch", "robonaut_predict", f"{name}.launch.py", *words])


def options(found: Findings, *names: str) -> list[str]:
    """Those of the command line; all that a bag needs, unless some are named."""
    values = {option: found.arguments.get(key, "") for key, option in _OPTIONS.items()} | found.parameters
    return [
        word
        for name, value in values.items()
        if value != "" and name not in ("ee_tip", "ignore_stamps") and (name in names or not names)
        for word in (f"--{name.replace('_', '-')}", str(value))
    ]


def parameter_file(found: Findings, path: Path, targets: Path | None) -> str:
    values, files = dict(found.parameters), {"params_file": path, "targets": targets}
    sections = {"/**": {"ros__parameters": values}}
    if values.pop("ignore_stamps", False):  # the nodes that move must keep judging stamps
        sections["/**/intent_predictor"] = {"ros__parameters": {"ignore_stamps": True}}
    comments = [
        "Written by `robonaut-predict doctor`. To predict, to teach, and for the whole loop:",
        "  " + launch_command(found, "predict", **files),
        "  " + launch_command(found, "teach", **files),
        "  " + launch_command(found, "handover", **files, model="default", skills="skills"),
        "Nothing moves until you add the box that the hand may move in, which you must measure:",
        "  workspace: [x_min, y_min, z_min, x_max, y_max, z_max]",
        "If the controller takes another frame or point than the measured one, add command_frame and command_tip.",
    ]
    heading = textwrap.indent("\n".join(comments), "# ", lambda line: True)
    return f"{heading}\n{yaml.safe_dump(sections, sort_keys=False, allow_unicode=True)}"
