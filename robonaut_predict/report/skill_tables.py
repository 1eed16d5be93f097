"""What `skill learn` and `skill show` say, for terminal and page alike."""

from __future__ import annotations

import numpy as np

from ..skill.model import Skill
from ..skill.monitoring.constraints import Constraint
from ..skill.monitoring.features import FeatureIndex

Rows = list[list[str]]


def summary(skill: Skill) -> list[str]:
    lines = [f"skill '{skill.name}'"]
    if model := skill.perceptual:
        lines.append(f"monitor: {len(model.states)} states ({', '.join(state.role for state in model.states)})")
    else:
        lines.append("monitor: none, because no scene was given")
    if action := skill.action:
        lines.append(f"motion: {len(action.waypoints)} waypoints, relative to {action.target or 'the fixed frame'}")
        lines += [f"constraint: {text}" for text in action.steady]
    else:
        lines.append("motion: none, because the runs have no poses")
    return lines + skill.notes


def skill_tables(skill: Skill) -> dict[str, Rows]:
    tables = {}
    if model := skill.perceptual:
        steps = [
            ("initial conditions", model.start),
            *((f"step {i}: {state.role}", state.constraint) for i, state in enumerate(model.states, 1)),
            ("final conditions", model.goal),
        ]
        tables["Constraints: hard ones allow under an object's size, and loose ones over three"] = [
            ["state", "object", "feature", "expected (px)", "within (px)", "constraint"],
            *(row for name, constraint in steps for row in _constraint_rows(model.index, name, constraint)),
        ]
    if action := skill.action:
        tables["Motion"] = [
            ["waypoint", "relative to", "x, y, z (m)", "spread", "gripper", "kind"],
            *(
                [
                    str(i),
                    way.anchor or action.frame or "fixed frame",
                    ", ".join(f"{value:.3f}" for value in way.pose[:3]),
                    f"{way.spread * 1000:.0f} mm",
                    "-" if way.gripper is None else f"{way.gripper:.0%} open",
                    "keyframe" if way.stop else "on a trajectory",
                ]
                for i, way in enumerate(action.waypoints, 1)
            ),
        ]
    return tables


def _constraint_rows(index: FeatureIndex, state: str, constraint: Constraint) -> Rows:
    """One for each feature that binds. Travel says nothing at the start, where it is zero by definition."""
    rows = []
    tolerances = np.where(constraint.binds, constraint.tolerance, np.inf)
    for (kind, objects), mean, tolerance, scale in zip(index.features, constraint.mean, tolerances, index.scale):
        name, other = index.names[objects[0]], index.names[objects[-1]]
        what = {
            "place": "place in the image",
            "size": "size",
            "offset": f"place relative to {other}",
            "travel": f"place relative to where {'it' if name == other else other} started",
        }.get(kind)
        if kind == "size" and constraint.may_hide[objects[0]]:
            rows.append([name, "must be hidden" if constraint.must_hide[objects[0]] else "may be hidden", "", "", ""])
        if what and np.isfinite(mean[0] + tolerance) and not (kind == "travel" and state.startswith("initial")):
            rows.append(
                [
                    name,
                    what,
                    ", ".join(str(round(value)) for value in mean[: 1 + (kind != "size")]),
                    f"{tolerance:.0f}",
                    "hard" if tolerance < scale else "soft" if tolerance < 3 * scale else "loose",
                ]
            )
    return [[state if i == 0 else "", *row] for i, row in enumerate(sorted(rows, key=lambda row: row[0]))]
