"""What `skill learn` and `skill show` say, for terminal and page alike."""

from __future__ import annotations

from ..core.errors import listing
from ..skill.model import Skill
from .appearance import appearance_states
from .objects import Rows, object_tables


def summary(skill: Skill) -> list[str]:
    lines = [f"skill '{skill.name}'"]
    if skill.appearance:
        states = appearance_states(skill.appearance)
        lines.append(f"monitor, by appearance: {len(states)} states ({', '.join(states)})")
    if model := skill.objects:
        roles = ", ".join(state.role for state in model.states)
        lines.append(f"monitor, by {listing(model.index.names)}: {len(model.states)} states ({roles})")
    if not skill.view:
        lines.append("monitor: none")
    if action := skill.action:
        lines.append(f"motion: {len(action.waypoints)} waypoints, relative to {action.target or 'the fixed frame'}")
        lines += [f"constraint: {text}" for text in action.steady]
    else:
        lines.append("motion: none, because the runs have no poses")
    return lines + skill.notes


def skill_tables(skill: Skill) -> dict[str, Rows]:
    tables: dict[str, Rows] = {}
    if skill.objects:
        tables |= object_tables(skill.objects)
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
