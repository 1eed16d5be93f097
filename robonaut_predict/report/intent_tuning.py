"""The page of `intent tune`."""

from __future__ import annotations

import numpy as np
from matplotlib import colormaps

from ..intent.training.tuning import WINDOWED, Tuning
from .intent_tables import tuning_tables
from .page import Page, figure


def tuning_page(name: str, tuning: Tuning) -> str:
    page = Page(f"The paper's optimisation: {name}")
    page.text(
        f"The searches chose the recall {tuning.model.recall} on the features {tuning.features}. Only the last table "
        "says how well that works: the others come from data that made the choices."
    )
    page.text(
        "The symbols are the paper's. T_d: detection threshold. MHC: steps that a target must lead. T_c and C_s: "
        "confidence threshold and scale. P_fa and P_md: false alarms and misses. t_c: time to prediction."
    )
    page.heading("Static grid")
    plots = figure(11, 5.5)
    panels = plots.subplots(len(WINDOWED), len(tuning.grids) // len(WINDOWED), sharex=True, sharey=True, squeeze=False)
    for axes, ((recall, features), grid) in zip(panels.T.ravel(), tuning.grids.items()):
        shades = axes.contourf(
            grid.times,
            grid.windows,
            100 * grid.errors.T,
            np.r_[0, 1, 2, 5, 10, 20, 35, 50, 75, 100.01],
            colors=colormaps["cividis_r"](np.linspace(0, 1, 9)),
        )
        axes.plot(*grid.design, "*", color="white", markeredgecolor="black", markersize=16, clip_on=False, zorder=3)
        axes.set(title=f"{recall}: {features}", xlabel="time before grasp (s)", ylabel="window (s)")
        axes.label_outer()
    plots.colorbar(shades, ax=panels, label="errors (%); the star is the design point", format="%.0f")
    page.plot(plots, "Errors over time before grasp and window length")
    for title, rows in tuning_tables(tuning).items():
        page.heading(title)
        page.table(rows)
    return str(page)
