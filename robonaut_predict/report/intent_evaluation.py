"""The page of `intent evaluate`."""

from __future__ import annotations

from collections import Counter

import numpy as np
from matplotlib.axes import Axes

from ..intent.evaluation.comparison import Evaluation, Result
from ..intent.evaluation.scoring import Detection, summarise
from .intent_tables import results_table, seconds
from .page import COLOURS, Page, figure, plain

_MAX_TRACKS = 150


def evaluation_page(name: str, evaluation: Evaluation) -> str:
    page = Page(f"Intent evaluation: {name}")
    for warning in evaluation.warnings:
        page.text(warning, warning=True)
    page.text(
        f"Every figure is on reaches held out by {evaluation.split_by}; thresholds were set without them. Intervals "
        "are 95%. Elapsed is the share of a reach gone at its alarm, and 1 for a false or missed one. The baseline "
        "is untrained, but is told where each reach starts. Free time is from the alarm to the grasp. No reach means "
        "motion labelled none, and reaches played backwards."
    )
    page.table(results_table(evaluation))
    results = {method: result for method, result in evaluation.results.items() if not result.error}
    method, main = next(iter(results.items()))

    page.heading("Trade-off and calibration")
    left, right = (plots := figure()).subplots(1, 2)
    _trade_off(left, results)
    _calibration(right, main)
    page.plot(plots, "False alarms against elapsed share, and confidence against the share that was right")
    if main.timing_errors:
        page.text(
            f"At the alarm, the estimated time to grasp is off by {np.median(np.abs(main.timing_errors)):.2f} s "
            "(median)."
        )

    page.heading(f"Where the alarms of {method} fired")
    _tracks((plots := figure(10, 5)).subplots(), main)
    page.plot(plots, "Tracks with their alarms")

    page.heading(f"The worst trials for {method}")
    worst = sorted(zip(main.outcomes, main.said), key=lambda pair: (pair[0].kind != Detection.FALSE, -pair[0].elapsed))[
        :15
    ]
    page.table(
        [
            ["file", "operator", "target", "outcome", "alarm for", "at", "of"],
            *(
                [
                    o.trial.name,
                    o.trial.operator,
                    o.trial.label,
                    o.kind,
                    said,
                    seconds(o.time),
                    seconds(o.trial.track.duration),
                ]
                for o, said in worst
            ),
        ]
    )

    page.heading("Confusion matrices")
    for method, result in results.items():
        counts = Counter((outcome.trial.label, said) for outcome, said in zip(result.outcomes, result.said))
        labels = sorted({label for pair in counts for label in pair} - {""})
        page.table(
            [
                [f"{method}: true \\ said", *labels, "no alarm"],
                *([true, *(str(counts[true, said]) for said in [*labels, ""])] for true in labels),
            ]
        )
    return str(page)


def _trade_off(axes: Axes, results: dict[str, Result]) -> None:
    for colour, (method, result) in zip(COLOURS, results.items()):
        trained, *swept = (
            (100 * s.false / s.reaches, s.elapsed) for s in map(summarise, [result.outcomes, *result.sweep])
        )
        axes.plot(*zip(*swept), ".-", color=colour, label=method)
        axes.plot(*trained, "o", color=colour, markersize=10, fillstyle="none", clip_on=False)
    axes.set(
        xlabel="false alarms (%)",
        ylabel="elapsed (lower is earlier)",
        xlim=(-0.3, 20),
        ylim=(0, 1.02),
        title="Other thresholds; circles are the trained ones",
    )
    axes.legend()


def _calibration(axes: Axes, result: Result) -> None:
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.set(xlabel="confidence", ylabel="share that was right", title="The filter's leading target, at every step")
    if result.confidence:
        confidence, right = np.concatenate(result.confidence).T
        bins = np.digitize(confidence, [0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
        axes.plot(
            *zip(*((confidence[bins == i].mean(), right[bins == i].mean()) for i in np.unique(bins))),
            "o-",
            color=COLOURS[0],
        )


def _tracks(axes: Axes, result: Result) -> None:
    order = np.random.default_rng(0).permutation(len(result.outcomes))
    shown = [
        outcome for i, outcome in zip(order, result.outcomes) if i < _MAX_TRACKS or outcome.kind == Detection.FALSE
    ]
    points = np.concatenate([outcome.trial.track.poses[:, :3] for outcome in shown])
    plane = np.linalg.eigh(np.cov(points.T))[1][:, :0:-1]
    labels = sorted({outcome.trial.label for outcome in shown})
    for outcome in shown:
        track, colour = outcome.trial.track, COLOURS[labels.index(outcome.trial.label) % len(COLOURS)]
        flat = (track.poses[:, :3] - points.mean(0)) @ plane
        axes.plot(*flat.T, color=colour, linewidth=0.6, alpha=0.4)
        if outcome.kind != Detection.MISSED:
            at = flat[min(int(np.searchsorted(track.times, track.times[0] + outcome.time)), len(flat) - 1)]
            axes.plot(
                *at,
                "X" if outcome.kind == Detection.FALSE else "o",
                color=colour,
                markeredgecolor="black",
                markersize=12 if outcome.kind == Detection.FALSE else 4,
                markeredgewidth=0.5,
                zorder=3,
            )
    for label, outcome in {outcome.trial.label: outcome for outcome in shown}.items():
        axes.annotate(
            plain(label),
            (outcome.trial.target.pose[:3] - points.mean(0)) @ plane,
            weight="bold",
            zorder=4,
            bbox={"facecolor": "white", "alpha": 0.8, "edgecolor": "none"},
        )
    axes.set(
        aspect="equal",
        adjustable="datalim",
        xlabel="metres, in the tracks' main plane",
        title="Dots are right alarms; crosses are false",
    )
