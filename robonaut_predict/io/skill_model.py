"""Skill model files."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from ..core.errors import InputError
from ..perception.scene import unpack
from ..skill.model import Skill
from ..skill.monitor import Monitor
from . import documents
from .files import naming

KIND = "skill"


def save_skill(path: Path, skill: Skill) -> None:
    documents.save(path, KIND, skill)


def load_skill(path: Path) -> Skill:
    """The model is run once, so that a damaged one fails here and not beside a moving arm."""
    skill = documents.load(path, KIND, Skill)
    try:
        if skill.perceptual:
            view = skill.perceptual.perception.view
            monitor = Monitor(skill.perceptual)
            monitor.add(cv2.resize(unpack(view.picture), view.size))
            monitor.sequence.verdict()
        if skill.action and not np.isfinite(np.reshape([way.pose for way in skill.action.waypoints], (-1, 7))).all():
            raise ValueError("a waypoint is not finite")
    except (LookupError, TypeError, ValueError, cv2.error) as error:
        raise InputError(f"{path}: is damaged: {error}") from error
    return skill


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
