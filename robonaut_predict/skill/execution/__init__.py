"""Running a skill on a robot."""

from .errors import ErrorCode, Stop
from .execution import Execution, Goal

__all__ = ["ErrorCode", "Execution", "Goal", "Stop"]
