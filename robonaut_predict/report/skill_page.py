"""The page of `skill show`."""

from __future__ import annotations

from ..perception.images import pack
from ..skill.model import Skill
from .appearance import APPEARANCE_LEGEND, appearance_pictures
from .objects import STATES_LEGEND, state_pictures
from .page import Page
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
    if skill.appearance:
        page.text(APPEARANCE_LEGEND)
        for picture, caption in appearance_pictures(skill.appearance):
            page.picture(pack(picture), caption)
    if skill.objects:
        page.text(STATES_LEGEND)
        for picture, caption in state_pictures(skill.objects):
            page.picture(pack(picture), caption)
