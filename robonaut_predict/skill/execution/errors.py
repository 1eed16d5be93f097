"""Why an execution is refused or stopped."""

from __future__ import annotations

from enum import IntEnum


class ErrorCode(IntEnum):
    """As in the result of the ExecuteSkill action."""

    NONE = 0
    UNKNOWN_SKILL = 1
    STALE_INPUT = 2
    FRAME_MISMATCH = 3
    OUTSIDE_WORKSPACE = 4
    TOO_FAR = 5
    OBJECT_TILTED = 6
    OBJECT_MOVING = 7
    INITIAL_CONDITIONS = 8
    FOLLOWING_ERROR = 9
    FORCE_LIMIT = 10
    NOT_ARRIVED = 11
    GRIPPER_FAILED = 12
    MONITOR_STOPPED = 13
    MONITOR_SILENT = 14
    CANCELLED = 15
    OBJECT_TURNED = 16
    ARM_MOVING = 17
    NOTHING_HELD = 18
    PAUSED = 19
    DUPLICATE_NODE = 20


class Stop(Exception):
    """Ends an execution."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code
