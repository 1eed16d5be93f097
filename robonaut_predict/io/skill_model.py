"""Skill model files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..core import geometry
from ..core.errors import InputError
from ..core.gripper import TRACK_RANGE
from ..perception.scene import unpack
from ..skill.model import ActionModel, PerceptualModel, Skill
from ..skill.monitor import Monitor
from . import documents
from .files import naming


def _describe_anchors(document: dict[str, Any]) -> None:
    """Format 1 did not say whether an object was taught with an orientation. One that came live is taken to be."""
    if action := document.get("action"):
        tracked = action.pop("tracked")
        action["anchors"] = {
            name: {
                "up": up,
                "tracked": str(name in tracked),
                "orientation": "required" if name in tracked else "optional",
            }
            for name, up in action.pop("up").items()
        }


KIND = documents.Kind("skill", [_describe_anchors])


def save_skill(path: Path, skill: Skill) -> None:
    documents.save(path, KIND, skill)


def load_skill(path: Path) -> Skill:
    """The model is run once, so that a damaged one fails here and not beside a moving arm."""
    skill = documents.load(path, KIND, Skill)
    try:
        if not (skill.perceptual or skill.action):
            raise ValueError("it has neither a monitor nor a motion")
        if skill.perceptual:
            _check_perceptual(skill.perceptual)
        if skill.action:
            _check_action(skill.action)
    except (LookupError, TypeError, ValueError, cv2.error) as error:
        raise InputError(f"{path}: is damaged: {error}") from error
    return skill


def _check_perceptual(model: PerceptualModel) -> None:
    if len(model.states) < 2 or not model.perception.objects:
        raise ValueError("its monitor needs an object and two states")
    for constraint in (model.start, model.goal, *(state.constraint for state in model.states)):
        if not ((constraint.tolerance > 0).all() and constraint.binds.any()):
            raise ValueError("a state has a tolerance that is not positive, or binds nothing")
    if np.isnan(model.goal.mean).all():
        raise ValueError("its goal holds no number")
    if unknown := {state.role for state in model.states} - {"initial", "sub-goal", "on the way", "goal"}:
        raise ValueError(f"'{min(unknown)}' is no role of a state")
    view, monitor = model.perception.view, Monitor(model)
    monitor.add(cv2.resize(unpack(view.picture), view.size))
    monitor.sequence.verdict()


def _check_action(action: ActionModel) -> None:
    if not action.waypoints:
        raise ValueError("its motion has no waypoints")
    for number, way in enumerate(action.waypoints, 1):
        if way.pose.shape != (7,) or not _is_unit(way.pose[3:], 4):
            raise ValueError(f"the pose of waypoint {number} is not a position and a quaternion of length 1")
        if (way.gripper is None) != (action.waypoints[0].gripper is None):
            raise ValueError(f"only one of waypoints 1 and {number} has a gripper value")
        if way.gripper is not None and not TRACK_RANGE.contains(way.gripper):
            raise ValueError(
                f"the gripper is {way.gripper:.0%} open at waypoint {number}; "
                "learn it again with --gripper-open and --gripper-closed"
            )
    if unknown := {action.target, *(way.anchor for way in action.waypoints)} - {"", *action.anchors}:
        raise ValueError(f"its motion is relative to '{min(unknown)}', which it does not describe")
    for name, anchor in action.anchors.items():
        if not _is_unit(anchor.up, 3) or not (anchor.heading is None or _is_unit(anchor.heading, 4)):
            raise ValueError(f"a direction of '{name}' does not have length 1")


def _is_unit(vector: np.ndarray, size: int) -> bool:
    return vector.shape == (size,) and bool(abs(geometry.norm(vector) - 1) < 0.01)


def load_skills(path: Path) -> dict[str, Skill]:
    """A model, or all in a folder, by name. Other YAML files there, such as a scene, are passed over."""
    files = [path]
    if path.is_dir():
        with naming(path):
            files = [file for file in sorted(path.glob("*.y*ml")) if "kind: skill" in file.read_text("utf-8-sig")]
            if not files:
                raise InputError("holds no skill model")
    skills = {}
    for file in files:
        skill = load_skill(file)
        if skill.name in skills:
            raise InputError(f"{file}: another model in its folder is named '{skill.name}' too")
        skills[skill.name] = skill
    return skills
