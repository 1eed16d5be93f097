"""What a user can choose about frames, the gripper and a bag's topics. Light to import, for `--help`."""

from __future__ import annotations

from dataclasses import dataclass

from .errors import InputError
from .settings import Settings, setting


@dataclass(frozen=True)
class WorldSettings(Settings):
    ee_frame: str = setting("", "follow this TF frame instead of a pose topic")
    fixed_frame: str = setting("", "the frame to work in; empty takes the model's, or else that of the first pose")
    gripper_joint: str = setting("", "the gripper's joint in its JointState; empty takes the only or the first finger")
    gripper_open: float = setting(0.04, "that joint's position when open")
    gripper_closed: float = setting(0.0, "that joint's position when closed on nothing")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gripper_open == self.gripper_closed:
            raise InputError("gripper_open and gripper_closed are equal")

    def opening(self, position: float) -> float:
        """From 0 for closed to 1 for open."""
        return (position - self.gripper_closed) / (self.gripper_open - self.gripper_closed)

    def gripper_position(self, opening: float) -> float:
        return self.gripper_closed + opening * (self.gripper_open - self.gripper_closed)


@dataclass(frozen=True)
class BagTopics(Settings):
    pose_topic: str = setting("", "a bag's PoseStamped or Pose topic, if it has several")
    targets_topic: str = setting("", "a bag's NamedPoses topic, if it has several")
    image_topic: str = setting("", "a bag's Image or CompressedImage topic, if it has several")
    gripper_topic: str = setting(
        "", "a bag's JointState, Float32 or Float64 topic for the gripper, unless it is named gripper"
    )
