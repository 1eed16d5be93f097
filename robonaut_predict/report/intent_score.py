"""The tables, the advice and the page of `intent score`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from statistics import median

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..core.rates import interval
from ..intent.evaluation.shifts import Figures, ScoredShift, figures, warning_by_thirds
from ..intent.model import IntentModel
from .page import COLOURS, Page, figure, plain

MAX_MISSED = 0.05
ROW_GRASPS, MAX_ROWS = 40, 30
"""Grasps in one row of the timeline, and its rows in all."""
RIGHT, FALSE, MISSED = COLOURS[0], COLOURS[6], COLOURS[7]


def breakdown(shifts: Sequence[ScoredShift]) -> Iterator[tuple[str, str, Figures]]:
    """The figures of all shifts, by operator and by target."""
    yield "all", "", figures(shifts)
    for operator in dict.fromkeys(shift.operator for shift in shifts):
        yield "operator", operator, figures([shift for shift in shifts if shift.operator == operator])
    for target in sorted({label for shift in shifts for label in _labels(shift)}):
        yield "target", target, figures(shifts, target)


def score_table(shifts: Sequence[ScoredShift]) -> list[list[str]]:
    rows = [["", "grasps", "missed", "false alarms", "an hour", "warning"]]
    for by, name, found in breakdown(shifts):
        warning = f"{found.warning:.2f} s" if found.grasps else ""
        counts = [found.grasps, found.missed, found.false_alarms]
        rows.append([f"{by} {name}".strip(), *map(str, counts), f"{found.false_alarms_an_hour:.1f}", warning])
    return rows


def advice(shifts: Sequence[ScoredShift], model: IntentModel, rate: float) -> Iterator[str]:
    whole, more = figures(shifts), "`intent extract --append`, then `intent train`"
    low, high = interval(min(whole.false_alarms, whole.grasps), whole.grasps)
    silent = [
        f"{name} ({found.missed} of {found.grasps})"
        for by, name, found in breakdown(shifts)
        if by == "target" and found.missed > MAX_MISSED * found.grasps
    ]
    if low > rate:
        yield (
            f"False alarms come with {whole.false_alarms / whole.grasps:.1%} of the grasps, and {rate:.1%} was asked "
            "for. Check that every object that is reached for is a target. Then teach these recordings, or lower "
            "--false-alarm-rate."
        )
    else:
        yield f"The false alarms fit a rate of {rate:.1%}; these grasps show that it is under {high:.1%}."
    if silent:
        yield f"Grasps were missed at {', '.join(silent[:8])}. Check those targets' places, and teach these recordings."
    if (
        not model.task.measured
        and (miss := median(g.miss for shift in shifts for g in shift.grasps)) > model.task.radius
    ):
        yield f"The hand grasps about {100 * miss:.0f} cm from the targets. Give the hand's places there, or train."
    if not model.task.measured:
        yield "This model was not trained on this task. For earlier alarms, run `intent extract`, then `intent train`."
    elif low > rate or silent:
        yield f"To teach them, run {more}."
    if thirds := warning_by_thirds(shifts):
        yield f"The warning was {thirds[0]:.2f} s in the first third of the grasps, and {thirds[2]:.2f} s in the last."


def score_page(name: str, shifts: Sequence[ScoredShift], notes: Sequence[str]) -> str:
    page = Page(f"Intent score: {name}")
    page.text(
        "An alarm is right if its target is the next to be grasped, and else false. The warning is the time for which "
        "the right alarm stood before the grasp, and zero for a missed one."
    )
    page.table(score_table(shifts))
    page.heading("What to do next")
    for text in notes:
        page.text(text.replace("`", '"'))
    page.heading("Timeline")
    rows = [(shift, span) for shift in shifts for span in _spans(shift)]
    for shift, span in rows[:MAX_ROWS]:
        plots = figure(11, 1.3 + 0.25 * len(_labels(shift)))
        _timeline(plots.subplots(), shift, *span)
        page.plot(plots, f"The alarms and grasps of {shift.name}")
    if len(rows) > MAX_ROWS:
        page.text(f"These are the first {MAX_ROWS} of {len(rows)} parts. Score fewer recordings to see the others.")
    return str(page)


def _labels(shift: ScoredShift) -> list[str]:
    return sorted({grasp.label for grasp in shift.grasps} | {alarm.target for alarm in shift.alarms})


def _spans(shift: ScoredShift) -> Iterator[tuple[float, float]]:
    cuts = [shift.start, *(grasp.start for grasp in shift.grasps[ROW_GRASPS::ROW_GRASPS]), shift.end]
    return itertools.pairwise(cuts)


def _timeline(axes: Axes, shift: ScoredShift, start: float, end: float) -> None:
    labels, zero = _labels(shift), shift.start
    for alarm in shift.alarms:
        if alarm.end >= start and alarm.start <= end:
            width = max(min(alarm.end, end) - alarm.start, (end - start) / 300)
            colour = FALSE if alarm.grasp is None else RIGHT
            axes.barh(labels.index(alarm.target), width, 0.6, alarm.start - zero, color=colour)
    for grasp, warning in zip(shift.grasps, shift.warnings):
        if start <= grasp.end <= end:
            axes.plot(grasp.end - zero, labels.index(grasp.label), "|" if warning >= 0 else "x", color=MISSED, ms=11)
    axes.set_yticks(range(len(labels)), [plain(label) for label in labels])
    axes.set(xlim=(start - zero, end - zero + (end - start) / 100), ylim=(len(labels) - 0.3, -0.7), xlabel="seconds")
    axes.set_title(plain("/".join(shift.name.split("/")[-2:])[-60:]), loc="left", fontsize=10)
    keys = [Line2D([], [], color=colour, lw=6) for colour in (RIGHT, FALSE)]
    keys += [Line2D([], [], color=MISSED, marker=marker, ls="", ms=9) for marker in "|x"]
    names = ["right alarm", "false alarm", "grasp", "missed grasp"]
    axes.legend(keys, names, loc="lower right", bbox_to_anchor=(1, 0.97), ncol=4, frameon=False, fontsize=9)
