"""From released formats to the present ones. Values are still text here.

The constants written here are those that the release decided by. They stay as they are when the defaults are retuned.
"""

from __future__ import annotations

from typing import Any


def intent_model_to_2(document: dict[str, Any]) -> None:
    document["gripper_change"] = "0.05"
    document["task"] |= _text(lever=0.25, approach_share=0.08, min_approach=0.012, max_speed=20, grasp_share=0.25)
    if "paper" in document:
        document["paper"]["restart"] = "1e-4"
    if "filter" in document:
        document["filter"]["recursion"] = _text(
            per_length=15, per_duration=60, switches_per_length=15, switches_per_duration=30, retract_below=0.05
        )
        document["filter"]["cues"] = _text(
            durations=[0.012, 0.04, 0.12, 1, 1.5, 2],
            lengths=[0, 0, 0, 0.1, 0.35, 1.5],
            look_ahead=[6, 3, 1, 1, 0.7, 0.4],
            turn_averages=[1, 4],
            jump=0.25,
        )


def skill_to_2(document: dict[str, Any]) -> None:
    """Format 1 did not say whether an object was taught with an orientation. One that came live is taken to be."""
    if action := document.get("action"):
        tracked, action["gripper_change"] = action.pop("tracked"), "0.06"
        action["anchors"] = {
            name: {
                "up": up,
                **_text(tracked=name in tracked, orientation="required" if name in tracked else "optional"),
            }
            for name, up in action.pop("up").items()
        }
    if perceptual := document.pop("perceptual", None):
        document["objects"] = perceptual
        perceptual["rules"] = _text(
            bend=0.25, wrongly_seen=3, whole=0.9, max_first_size=1.5, covered_at_goal=0.5, covered_at_first=1.5
        )
        perception = perceptual["perception"]
        perception["method"] = "hue"
        perception["view"] |= _text(max_shift=0.008, min_still=0.15)
        perception["constants"] = _text(
            min_area=4e-5, thin=0.3, min_seen=0.25, max_size=1.15, max_length=1.25, background_change=25
        )


def _text(**values: Any) -> dict[str, Any]:
    return {name: list(map(str, value)) if isinstance(value, list) else str(value) for name, value in values.items()}
