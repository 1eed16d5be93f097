"""Released intent models, in the present format."""

from __future__ import annotations

from typing import Any

from . import as_text

# Format 1 had six averages. The present cues add the start of the reach as a seventh place, and then more of each kind.
_OWN = [*range(6), *range(14, 20), *range(28, 34), 35, 36, 37, 39]
"""Where its heading, bearing, look-ahead, former distance and distance cues stand among the 41 of that kind now."""
_POSITION_CUES = 106


def intent_model_to_2(document: dict[str, Any]) -> None:
    """A released model decides as it did: it does not adapt, and has no weight on the cues that came later."""
    document |= as_text(
        gripper_change=0.05, firm_closing=0.05, sure_distance=100, false_alarm_rate=0.01, threshold_slope=1
    )
    document["task"] |= as_text(
        lever=0.25,
        approach_share=0.08,
        min_approach=0.012,
        max_speed=20,
        grasp_share=0.25,
        stay=0,
        back_off=0,
        measured=True,
    )
    if "paper" in document:
        document["paper"]["restart"] = "1e-4"
    if "filter" in document:
        _filter_to_2(document["filter"], turns=5 * (document["task"]["oriented"].lower() == "true"))


def _filter_to_2(model: dict[str, Any], turns: int) -> None:
    ranked, turned = [41 + column for column in _OWN], [_POSITION_CUES + i for i in range(2 * turns)]
    columns = [*_OWN, *turned[:turns], *ranked, *turned[turns:], *range(82, 88)]

    def widened(rows: list[Any], zero: Any) -> list[Any]:
        known = dict(zip(columns, rows, strict=True))
        return [known.get(column, zero) for column in range(_POSITION_CUES + 2 * turns)]

    scorer, (*timing, intercept) = model["scorer"], model["timing"]
    zeros = ["0"] * len(bias := scorer.pop("hidden_bias"))
    scorer["layers"] = [[*widened(scorer.pop("hidden_weights"), zeros), bias]]
    scorer["output"] = [*scorer.pop("output_weights"), scorer.pop("output_bias")]
    model["timing"], model["timing_power"] = [*widened(timing, "0"), *zeros, intercept], "2"
    model["gaze_map"] = [["1", "0", "0"], ["0", "1", "0"], ["0", "0", "1"]]
    model["recursion"] = as_text(
        per_length=15,
        per_duration=60,
        forgetting=0,
        switches_per_length=15,
        switches_per_duration=30,
        retract_below=0.05,
    )
    model["cues"] = as_text(
        durations=[0.012, 0.04, 0.12, 1, 1.5, 2],
        lengths=[0, 0, 0, 0.1, 0.35, 1.5],
        rests=[0] * 6,
        look_ahead=[6, 3, 1, 1, 0.7, 0.4],
        turn_averages=[1, 4],
        gaze_steps=[3, 20],
        paces=[1, 1],
        pace_length=8,
        still=0,
        retreat=3,
        finest_angle=0.01,
        jump=0.25,
    )
