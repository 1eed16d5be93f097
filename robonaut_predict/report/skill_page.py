"""The page of `skill show`."""

from __future__ import annotations

import cv2

from ..perception.images import pack, unpack
from ..skill.model import Role, Skill
from .page import Page
from .pictures import draw_expected
from .skill_tables import skill_tables, summary


def skill_page(skill: Skill) -> str:
    page = Page(f"Skill: {skill.name}")
    for line in summary(skill)[1:]:
        page.text(line)
    add_states(page, skill)
    for title, rows in skill_tables(skill).items():
        page.heading(title)
        page.table(rows)
    return str(page)


def add_states(page: Page, skill: Skill) -> None:
    if not (model := skill.perceptual):
        return
    page.text(
        "A typical keyframe of each state. The circles are where each object's centre may be: in the first and "
        "the last picture, by the initial and the final conditions."
    )
    for i, state in enumerate(model.states):
        image = cv2.resize(unpack(state.picture), model.perception.view.size)
        draw_expected(
            image,
            model.index,
            {Role.INITIAL: model.start, Role.GOAL: model.goal}.get(state.role, state.constraint),
            dict(enumerate(state.origins)),
        )
        onward = ", ".join(
            f"to step {j + 1} {p:.0%}" if j > i else f"stays {p:.0%}"
            for j, p in enumerate(model.transitions[i])
            if p >= 0.005
        )
        page.picture(pack(image), f"Step {i + 1}: {state.role} ({onward})")
