"""What a user can choose about learning and executing. Light to import, for `--help`."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.options import WorkspaceSettings
from ..core.settings import Settings, setting


@dataclass(frozen=True)
class LearnOptions(Settings):
    """The options of `skill learn`, by the same names."""

    name: str = setting("", "the skill's name; empty takes the model file's")
    target: str = setting("", "the object that the motion is relative to; empty takes the recorded or nearest one")
    tip: str = setting("", "the TF name of the point whose poses were recorded, if the recorder was not told")
    motion_only: bool = setting(False, "learn no monitor, which needs no images and no pretrained weights")
    motion_from: str = setting("", "learn the motion from this teacher's runs alone, and the monitor from all")
    position_tolerance: float = setting(
        0.01, "metres that a trajectory may stray from the line between its keyframes", 1e-4, 1
    )
    angle_tolerance: float = setting(0.1, "radians that a trajectory may stray from its keyframes", 1e-3, 3)


@dataclass(frozen=True)
class Limits(WorkspaceSettings):
    max_speed: float = setting(0.15, "metres a second", 0.001, 2)
    max_turn_speed: float = setting(0.8, "radians a second", 0.01, 6)
    max_approach: float = setting(0.5, "metres from the hand to the first keyframe", 0.001, 5)
    max_approach_angle: float = setting(2.4, "radians from the hand to the first keyframe", 0.01, 3.2)
    max_object_turn: float = setting(
        1.0, "radians that an object may be turned beyond the range that was taught", 0, 3.2
    )
    max_tilt: float = setting(0.35, "radians that an object may lean from how it was taught", 0, 3.2)
    max_following_error: float = setting(0.06, "metres between the commanded and the measured pose", 0.001, 1)
    max_following_angle: float = setting(0.5, "radians between the commanded and the measured pose", 0.01, 3.2)
    max_force: float = setting(30.0, "newtons of change on the wrench topic since the start", 0.1)
    arrival_tolerance: float = setting(0.012, "metres from a keyframe that count as there", 1e-4, 0.5)
    arrival_angle: float = setting(0.1, "radians from a keyframe that count as there", 1e-3, 3.2)
    arrival_timeout: float = setting(5.0, "seconds to wait for the arm, the gripper or the monitor", 0.1, 120)
    object_max_age: float = setting(1.0, "seconds after which a reading of an object's pose is too old", 0.05, 60)
    require_monitor: bool = setting(True, "refuse to move unless the monitor scores each keyframe")
    stop_on_warning: bool = setting(
        True, "stop at the first keyframe that the monitor finds wrong, or when it sees a drop"
    )
    check_grasp: bool = setting(
        True, "stop when the fingers close to under half of the width that they were taught to hold"
    )
