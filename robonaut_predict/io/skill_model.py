"""Skill model files."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from ..core import geometry
from ..core.errors import InputError, expect, naming
from ..core.gripper import TRACK_RANGE
from ..perception.interface import Perception
from ..perception.methods import METHODS
from ..skill.model import ActionModel, Skill
from ..skill.monitoring.appearance_model import check_appearance
from ..skill.monitoring.object_judge import check_objects
from . import documents
from .migrations.skill import skill_to_2

KIND = documents.Kind("skill", [skill_to_2])
documents.store_by_method(Perception, METHODS)


def save_skill(path: Path | str, skill: Skill) -> None:
    """Writes a skill for `load_skill` and the nodes. A file that is there is replaced, whole or not at all."""
    expect(skill, Skill, "a Skill")
    documents.save(Path(path), KIND, skill)


def load_skill(path: Path | str) -> Skill:
    """Reads a skill that `skill learn` or `save_skill` wrote, in this release or an earlier one.

    Raises InputError if it is damaged. It is run once, so that this shows here and not beside a moving arm.
    """
    skill = documents.load(Path(path), KIND, Skill)
    try:
        if not (skill.view or skill.action):
            raise ValueError("it has neither a monitor nor a motion")
        if skill.objects:
            check_objects(skill.objects)
        if skill.appearance:
            check_appearance(skill.appearance)
        if skill.action:
            _check_action(skill.action)
    except (LookupError, TypeError, ValueError, cv2.error) as error:
        raise InputError(f"{path}: is damaged: {error}") from error
    return skill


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
