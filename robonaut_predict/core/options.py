"""What a user can choose about frames, the gripper and a bag's topics. Light to import, for `--help`."""

from __future__ import annotations

from dataclasses import dataclass

from .errors import InputError
from .settings import Settings, setting


@dataclass(frozen=True)
class WorldSettings(Settings):
    """The frames and the gripper, as the commands' options and the nodes' parameters of the same names."""

    ee_frame: str = setting("", "follow this TF frame instead of a pose topic")
    fixed_frame: str = setting("", "the frame to work in; empty takes the model's, or else that of the first pose")
    gripper_joint: str = setting("", "the gripper's joint in its JointState; empty takes the only or the first finger")
    gripper_open: float | None = setting(None, "that joint's position when open; empty takes the model's, or else 0.04")
    gripper_closed: float | None = setting(
        None, "that joint's position when closed on nothing; empty takes the model's, or else 0"
    )


@dataclass(frozen=True)
class WorkspaceSettings(Settings):
    workspace: tuple[float, ...] = setting(
        (),
        "required: the box that the hand stays in, as x, y, z of its lowest "
        "corner and then its highest, in the fixed frame",
        length=6,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.workspace or any(low >= high for low, high in zip(self.workspace, self.workspace[3:])):
            raise InputError("workspace is required, as [x_min, y_min, z_min, x_max, y_max, z_max] in the fixed frame")


@dataclass(frozen=True)
class BagTopics(Settings):
    """Which of a bag's topics to read, where it has several."""

    pose_topic: str = setting("", "a bag's PoseStamped or Pose topic, if it has several")
    targets_topic: str = setting("", "a bag's NamedPoses topic, if it has several")
    image_topic: str = setting("", "a bag's Image or CompressedImage topic, if it has several")
    gripper_topic: str = setting(
        "", "a bag's JointState, Float32 or Float64 topic for the gripper, unless it is named gripper"
    )
    gaze_topic: str = setting("", "a bag's PoseStamped topic for the operator's gaze, unless it is named gaze")
