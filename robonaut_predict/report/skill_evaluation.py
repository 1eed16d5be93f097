"""The page of `skill evaluate`."""

from __future__ import annotations

import numpy as np

from ..skill.monitoring.evaluation import KINDS, Study
from .page import COLOURS, Page, figure
from .skill_study import study_tables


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
