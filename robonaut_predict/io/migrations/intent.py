"""Released intent models, in the present format."""

from __future__ import annotations

from typing import Any

from . import as_text


def intent_model_to_2(document: dict[str, Any]) -> None:
    document["gripper_change"] = "0.05"
    document["task"] |= as_text(lever=0.25, approach_share=0.08, min_approach=0.012, max_speed=20, grasp_share=0.25)
    if "paper" in document:
        document["paper"]["restart"] = "1e-4"
    if "filter" in document:
        document["filter"]["recursion"] = as_text(
            per_length=15, per_duration=60, switches_per_length=15, switches_per_duration=30, retract_below=0.05
        )
        document["filter"]["cues"] = as_text(
            durations=[0.012, 0.04, 0.12, 1, 1.5, 2],
            lengths=[0, 0, 0, 0.1, 0.35, 1.5],
            look_ahead=[6, 3, 1, 1, 0.7, 0.4],
            turn_averages=[1, 4],
            jump=0.25,
        )
