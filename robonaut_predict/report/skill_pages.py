"""The pages of `skill show` and `skill evaluate`."""

from __future__ import annotations

import cv2
import numpy as np

from ..perception.scene import pack, unpack
from ..skill.evaluation import KINDS, Study
from ..skill.model import Skill
from .page import COLOURS, Page, figure
from .pictures import draw_expected
from .skill_tables import skill_tables, study_tables, summary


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
            model.layout,
            {"initial": model.start, "goal": model.goal}.get(state.role, state.constraint),
            dict(enumerate(state.origins)),
        )
        onward = ", ".join(
            f"to step {j + 1} {p:.0%}" if j > i else f"stays {p:.0%}"
            for j, p in enumerate(model.transitions[i])
            if p >= 0.005
        )
        page.picture(pack(image), f"Step {i + 1}: {state.role} ({onward})")


def study_page(name: str, study: Study) -> str:
    page = Page(f"Skill evaluation: {name}")
    page.text(
        f"Each {study.split_by} is judged by a model learned from the others' successes. An unfinished sequence is "
        "a success's first third. An unlikely one is a success played backwards, and then its last keyframe."
    )
    for title, rows in study_tables(study).items():
        page.heading(title)
        page.table(rows)
    page.heading("Threshold sweep")
    axes = (plot := figure(8, 4)).subplots()
    thresholds = np.linspace(0.05, 3.5, 140)
    for colour, style, kind in zip(COLOURS, ("-", "--", "-.", ":"), KINDS):
        if not np.isnan(study.right(kind)):
            axes.plot(thresholds, [100 * study.right(kind, t) for t in thresholds], style, color=colour, label=kind)
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set(xlabel="threshold, in tolerances (the monitor uses 1)", ylabel="judged rightly (%)")
    axes.legend()
    page.plot(plot, "The share judged rightly against the threshold")
    page.heading("Wrong verdicts")
    wrong = [
        [case.source, case.kind, case.verdict.verdict, case.verdict.reason]
        for case in study.cases
        if case.passes() != (case.kind == "success")
    ]
    page.table([["run", "was", "verdict", "reason"], *wrong] if wrong else [["None."]])
    return str(page)
