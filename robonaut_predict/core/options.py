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
    ignore_stamps: bool = setting(False, "time the inputs by their arrival, for a driver whose stamps are wrong")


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
    """Which of a bag's topics or a track's columns to read, where that is not plain."""

    pose_topic: str = setting("", "the topic of the hand's pose, if there are several")
    targets_topic: str = setting("", "the topic of the targets, unless it is named targets")
    image_topic: str = setting("", "the camera's topic, if there are several")
    gripper_topic: str = setting("", "the gripper's topic, unless it is named gripper")
    gaze_topic: str = setting("", "the PoseStamped topic of the operator's gaze, unless it is named gaze")
    tf_topic: str = setting("", "the TF topic, such as /left/tf, if two arms have frames of the same names")
    columns: str = setting("", "a track's columns by name or number, such as 't=1[ms],x=TX,y=TY,z=TZ'")


@dataclass(frozen=True)
class ListenOptions(Settings):
    seconds: float = setting(5.0, "how long to watch the running robot", 1, 60)
