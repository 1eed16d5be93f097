"""What a user can choose about the hand-over."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.options import WorkspaceSettings
from ..core.settings import setting

OPERATOR_SPEED = 1.5
"""Metres a second. Recorded tele-operation of arms stays under 0.9."""


@dataclass(frozen=True)
class HandoverSettings(WorkspaceSettings):
    max_operator_speed: float = setting(OPERATOR_SPEED, "metres a second at which the operator is followed", 0.001, 2)
    max_operator_turn_speed: float = setting(6.0, "radians a second at which the operator is followed", 0.01, 12)
    max_lead: float = setting(0.08, "metres that the operator's commands may get ahead of an arm at rest", 0.005, 2)
    require_confirmation: bool = setting(True, "if false, an alarm from a trained model starts the skill by itself")
    offer_timeout: float = setting(10.0, "seconds until an offer that was not confirmed is withdrawn", 0.1, 600)
    max_alarm_age: float = setting(1.0, "seconds by which an alarm's stamp may trail the newest pose's", 0.05, 60)
    operator_timeout: float = setting(
        0.5, "seconds without a fresh pose or hold-to-run button that end control", 0.05, 60
    )
    link_timeout: float = setting(
        2.0,
        "seconds without operator/pose and joy, or without the joystick that confirmed, that stop the executor, "
        "since no abort could arrive; 0 never does",
        0,
    )
    confirm_delay: float = setting(
        0.3,
        "seconds that an offer must have stood before a joystick press counts for it; "
        "add the round trip of a delayed link",
        0,
        60,
    )
    confirm_button: int = setting(0, "the joystick button that confirms; -1 for none", -1, 255)
    abort_button: int = setting(1, "the joystick button that aborts; -1 for none", -1, 255)
    clutch_button: int = setting(2, "the joystick button that re-clutches; -1 for none", -1, 255)
    hold_button: int = setting(
        -1, "a joystick button that must be held while the executor drives; -1 for none", -1, 255
    )
