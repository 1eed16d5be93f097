"""The `intent` commands that learn from reaches. Each imports what it alone needs."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from dataclasses import replace

import numpy as np

from ..core.errors import listing, naming
from ..intent.data.screening import leak_warnings, mislabelled
from ..intent.data.trials import ReachData
from ..intent.model import IntentModel
from ..intent.options import TrainOptions, TuneOptions
from ..io.files import check_free, write_whole
from ..io.intent_model import save_intent_model
from ..io.reach_data import read_reach_data, write_reach_data
from .arguments import settings_from
from .output import note, print_json, print_table, progress, report_dropped


def simulate(arguments: Namespace) -> None:
    from ..sim.operator import HANDRAILS, simulate_reaches

    trials = simulate_reaches(operators=8, each=15, seed=0)
    write_reach_data(arguments.output, ReachData(trials, HANDRAILS))
    print(f"wrote {len(trials)} simulated reaches to {arguments.output}")


def train(arguments: Namespace) -> None:
    from ..intent.training.train import train as train_model

    options = settings_from(arguments, TrainOptions)
    check_free(arguments.output, arguments.force)
    data = _read_screened(arguments)
    with naming(arguments.data):
        model = train_model(data.trials, data.targets, options, progress)
    save_intent_model(arguments.output, replace(model, frame=data.frame, gripper=data.gripper))
    print(f"wrote {arguments.output}: recall {model.recall}, {len(model.targets)} targets")
    _print_support(model, options.false_alarm_rate)


def _print_support(model: IntentModel, rate: float | None = None) -> None:
    from ..core.rates import interval

    assert model.support
    count, false, missed = model.support.reaches, model.support.false_alarms, model.support.missed
    low, high = interval(false, count)
    print(
        f"held out by {model.support.split_by}: {false} false alarms in {count} reaches ({false / count:.1%}; "
        f"95% interval {low:.1%} to {high:.1%}), and {missed} missed"
    )
    if rate and high > rate:
        print(
            f"These data can support a false-alarm rate of {high:.1%}; the {rate:.1%} asked for is an estimate. "
            f"Showing it takes at least {np.log(0.025) / np.log(1 - rate):.0f} reaches."
        )
    if missed > 0.1 * count:
        print(
            f"WARNING: this model misses {missed / count:.0%} of new reaches. Record more of them, for every target "
            "that lies near the hand's way, or allow a higher --false-alarm-rate."
        )
    if model.support.split_by == "trial":
        print("With one operator, these figures say nothing of another.")


def _read_screened(arguments: Namespace) -> ReachData:
    folder, dropped = arguments.data, Counter[str]()
    data = read_reach_data(folder, dropped, arguments.columns)
    report_dropped(folder, dropped)
    for trial, other in (wrong := mislabelled(data.trials)).items():
        note(f"{folder / trial.name}: left out, because it is labelled '{trial.label}' but ends at '{other}'")
    for warning in leak_warnings(data.trials):
        note(warning)
    if unused := {target.label for target in data.targets} - {trial.label for trial in data.trials}:
        note(f"{folder}: no reach goes to {listing(sorted(unused))}")
    return data._replace(trials=[trial for trial in data.trials if trial not in wrong])


def evaluate(arguments: Namespace) -> None:
    from ..intent.evaluation import comparison
    from ..report.intent_tables import results_table

    options = settings_from(arguments, TrainOptions)
    data = _read_screened(arguments)
    with naming(arguments.data):
        found = comparison.evaluate(data.trials, data.targets, options, progress)
    if arguments.json:
        for method, result in found.results.items():
            print_json(recall=method, split_by=found.split_by, **comparison.figures(result), warnings=found.warnings)
    else:
        print(f"Held out by {found.split_by}, with 95% intervals:")
        print_table(results_table(found))
    if arguments.report:
        from ..report.intent_evaluation import evaluation_page

        write_whole(arguments.report, evaluation_page(str(arguments.data), found))


def tune(arguments: Namespace) -> None:
    from ..intent.training import tuning
    from ..report.intent_tables import tuning_tables

    options = settings_from(arguments, TuneOptions)
    check_free(arguments.output, arguments.force)
    data = _read_screened(arguments)
    with naming(arguments.data):
        found = tuning.tune(data.trials, data.targets, options, progress)
    save_intent_model(arguments.output, replace(found.model, frame=data.frame, gripper=data.gripper))
    for title, rows in tuning_tables(found).items():
        print(title)
        print_table(rows)
    print(f"wrote {arguments.output}: recall {found.model.recall}, features {found.features}")
    _print_support(found.model)
    if arguments.report:
        from ..report.intent_tuning import tuning_page

        write_whole(arguments.report, tuning_page(str(arguments.data), found))
