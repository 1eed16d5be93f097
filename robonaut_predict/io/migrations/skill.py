"""Released skill models, in the present format."""

from __future__ import annotations

from itertools import combinations, permutations
from math import hypot
from typing import Any

from . import as_text


def skill_to_2(document: dict[str, Any]) -> None:
    """Format 1 did not say whether an object was taught with an orientation. One that came live is taken to be."""
    if action := document.get("action"):
        tracked, action["gripper_change"] = action.pop("tracked"), "0.06"
        action["anchors"] = {
            name: {
                "up": up,
                **as_text(tracked=name in tracked, orientation="required" if name in tracked else "optional"),
            }
            for name, up in action.pop("up").items()
        }
    if perceptual := document.pop("perceptual", None):
        document["objects"] = perceptual
        perceptual["rules"] = as_text(
            bend=0.25,
            wrongly_seen=3,
            whole=0.9,
            max_first_size=1.5,
            covered_at_goal=0.5,
            covered_at_first=1.5,
            passing_keyframes=1,
            may_start_in_goal=False,
            signs_add=False,
        )
        perception = perceptual["perception"]
        perception["method"] = "hue"
        perception["view"] |= as_text(max_shift=0.008, min_still=0.15, max_bump=0.08)
        perception["background_change"] = "25"
        perception["constants"] = as_text(
            min_area=4e-5,
            thin=0.3,
            min_seen=0.25,
            min_seen_afar=0.25,
            max_size=1.15,
            max_length=1.25,
            unchanged=15,
            merged=1.25,
        )
        _constraints_to_2(perceptual, [float(look["seen_size"]) for look in perception["objects"].values()])


def _constraints_to_2(model: dict[str, Any], sizes: list[float]) -> None:
    """Format 1 had one goal, and no features after the distances. Those that it lacks do not bind."""
    states, goal = [state["constraint"] for state in model["states"]], model.pop("goal")
    added = len(sizes) * (len(sizes) - 1) // 2 + 4 * len(sizes)
    for constraint in (model["start"], *states, goal):
        may_hide, must_hide, may_uncover, constraint["binds"] = (
            [str(float(value) > 0) for value in constraint.pop(key)]
            for key in ("may_hide", "must_hide", "may_uncover", "binds")
        )
        constraint["sight"] = [
            "hidden" if must == "True" else "either" if may == "True" else "seen"
            for may, must in zip(may_hide, must_hide)
        ]
        constraint["cover"] = ["arm" if may == "True" else "object" for may in may_uncover]
        constraint["mean"] += [["nan", "nan"]] * added
        constraint["tolerance"] += ["inf"] * added
        constraint["binds"] += ["False"] * added
    _allow_anywhere_inside(goal, sizes)
    # What the goal may hide must have been seen last in the last state that saw it.
    hidden = [6 * i for i, sight in enumerate(goal["sight"]) if sight != "seen"]
    seeing = [state for state in states if all("nan" not in state["mean"][row][0] for row in hidden)]
    model["goals"] = [{"constraint": goal, "last_seen": (seeing or states)[-1]}]
    model["order"] = _order_of(states, sizes)


def _order_of(states: list[dict[str, Any]], sizes: list[float]) -> list[list[str]]:
    """One object was moved before another if a state has only the first away from its start, and none the reverse."""
    count = len(sizes)
    travel = [
        [_length(state["mean"][6 * count + i * (count + 1)]) / sizes[i] for i in range(count)] for state in states
    ]
    pairs = {(i, j) for row in travel for i, j in permutations(range(count), 2) if row[i] > 1 and row[j] < 0.25}
    return [[str(i), str(j)] for i, j in sorted(pairs) if (j, i) not in pairs and travel[-1][j] > 1]


def _allow_anywhere_inside(goal: dict[str, Any], sizes: list[float]) -> None:
    """Format 1 kept no outlines. A moved object was inside a larger one if, taken as a square in a disc, it fitted."""
    count, pairs = len(sizes), list(combinations(range(len(sizes)), 2))
    offsets = 6 * count + count**2
    for number, pair in enumerate(pairs):
        inner, outer = sorted(pair, key=sizes.__getitem__)
        distance, overhang = offsets + len(pairs) + number, offsets + 2 * len(pairs) + number
        travels = range(6 * count + inner * count, 6 * count + (inner + 1) * count)
        room = (sizes[outer] - sizes[inner]) / 2
        if (
            _length(goal["mean"][distance]) < 0.56 * sizes[outer] - 0.71 * sizes[inner]
            and _length(goal["mean"][travels[inner]]) > sizes[inner]
            and sizes[inner] / 4 < room < 3 * float(goal["tolerance"][offsets + number])
        ):
            related = [
                offsets + k + shift for k, other in enumerate(pairs) if inner in other for shift in (0, len(pairs))
            ]
            for row in (6 * inner, *travels, *related):  # its place, travel and relations
                goal["binds"][row] = "False"
            goal["mean"][overhang], goal["binds"][overhang] = ["0", "0"], "True"
            goal["tolerance"][overhang] = str(0.1 * sizes[inner] + 1)


def _length(vector: list[str]) -> float:
    return hypot(*(float(value.replace(".nan", "nan")) for value in vector))
