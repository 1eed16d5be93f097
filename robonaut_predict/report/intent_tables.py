"""The tables of `intent evaluate` and `intent tune`, for terminal and page alike."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.rates import rate
from ..intent.evaluation.comparison import Evaluation
from ..intent.evaluation.scoring import Summary, summarise
from ..intent.model import IntentModel
from ..intent.training.threshold_search import Search
from ..intent.training.tuning import WINDOWED, Tuning

Rows = list[list[str]]


def seconds(value: float) -> str:
    return "-" if np.isnan(value) else f"{value:.2f} s"


def summary_cells(summary: Summary) -> list[str]:
    return [
        str(summary.reaches),
        rate(summary.false, summary.reaches),
        rate(summary.missed, summary.reaches),
        f"{summary.elapsed:.2f}",
        seconds(summary.time_to_prediction),
        seconds(summary.free_time),
    ]


_SUMMARY = ["reaches", "false alarms", "missed", "elapsed", "time to prediction", "free time"]


def results_table(evaluation: Evaluation) -> Rows:
    rows = [["recall", *_SUMMARY, "alarms on no reach"]]
    for method, result in evaluation.results.items():
        others = f"{np.mean(result.withdrawals):.1%}" if result.withdrawals else "-"
        rows.append(
            [method, "-", result.error]
            if result.error
            else [method, *summary_cells(summarise(result.outcomes)), others]
        )
    return rows


def tuning_tables(tuning: Tuning) -> dict[str, Rows]:
    sets = list(dict.fromkeys(name for _, name in tuning.grids))
    tables = {
        "Table 1. Design points: window, and time before the grasp": [
            ["recall", *sets],
            *(
                [recall, *("{1:.2f} s, {0:.2f} s".format(*tuning.grids[recall, name].design) for name in sets)]
                for recall in WINDOWED
            ),
        ],
        "Feature sets over reshuffled splits: mean (least to most)": [
            ["recall", "features", "false alarms", "missed", "elapsed"],
            *(
                [
                    *pair,
                    _spread([s.false / s.reaches for s in found]),
                    _spread([s.missed / s.reaches for s in found]),
                    _spread([s.elapsed for s in found]),
                ]
                for pair, found in tuning.reshuffles.items()
            ),
        ],
    }
    for number, bias in ((2, "recursive"), (4, "viterbi")):
        on = f"on the split that favours {bias} (these data chose the thresholds)"
        tables[f"Table {number}. Posterior recalls, {on}"] = _searches(
            {recall: tuning.searches[bias, recall][0] for recall in ("buffered", "recursive")}
        )
        tables[f"Table {number + 1}. Viterbi recall, {on}"] = _searches(
            {f"start {i}": search for i, search in enumerate(tuning.searches[bias, "viterbi"], 1)}
        )
    tables["Final figures, on data that chose nothing"] = [
        ["recall", *_SUMMARY],
        [tuning.model.recall, *summary_cells(tuning.held_out)],
    ]
    return tables


def _spread(values: Sequence[float]) -> str:
    return f"{np.mean(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def _searches(searches: dict[str, Search]) -> Rows:
    columns = [
        (_values(search.initial, search.before), _values(search.model, search.after)) for search in searches.values()
    ]
    return [
        ["initial, optimised", *searches],
        *([name, *(f"{before[name]}, {after[name]}" for before, after in columns)] for name in columns[0][0]),
    ]


def _values(model: IntentModel, summary: Summary) -> dict[str, str]:
    assert model.paper
    values = {"T_c": f"{1 / (1 + np.exp(-model.threshold)):.4f}"}
    if model.recall == "viterbi":
        rule = model.paper.rule
        values = {f"bias of {label}": f"{bias:.1f}" for label, bias in zip(model.paper.labels, rule.biases)}
        values |= {
            "T_d": f"{rule.detection_threshold:.1f}",
            "MHC": str(rule.hysteresis_count),
            "T_c": f"{model.threshold:.3f}",
            "C_s": f"{rule.confidence_scale:.1f}",
        }
    return values | {
        "P_fa": f"{summary.false / summary.reaches:.1%}",
        "P_md": f"{summary.missed / summary.reaches:.1%}",
        "t_c": seconds(summary.time_to_prediction),
    }
