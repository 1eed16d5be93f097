"""The `intent` commands. Each imports what it alone needs."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core.errors import InputError, listing, naming
from ..core.geometry import distance
from ..core.gripper import JOINT_RANGE, TRACK_RANGE, GripperRange, estimate_range, given_range, stated_for_track
from ..core.options import BagTopics, WorldSettings
from ..core.world import World
from ..intent.data.extraction import Recording
from ..intent.data.screening import leak_warnings, mislabelled
from ..intent.data.trials import ReachData, Trial
from ..intent.model import IntentModel
from ..intent.options import ExtractOptions, TrainOptions, TuneOptions
from ..intent.predictor import NO_ORIENTATION, Event
from ..intent.session import Session, predict_track
from ..io.bags import Bag, is_bag
from ..io.files import check_free, write_whole
from ..io.intent_model import load_intent_model, save_intent_model
from ..io.playback import predict_bag, read_recording
from ..io.reach_data import read_reach_data, write_reach_data
from ..io.tracks import read_targets, read_track, tidy
from .arguments import settings_from
from .output import note, print_json, print_table, progress, report_dropped


def extract(arguments: Namespace) -> None:
    from ..intent.data import extraction

    check_free(arguments.output, None)
    if len(arguments.operator) not in (0, 1, len(arguments.bags)):
        raise InputError(f"give --operator once, or once for each of the {len(arguments.bags)} bags")
    targets = read_targets(arguments.targets) if arguments.targets else []
    trials, frame, stored = list[Trial](), "", None
    for number, path in enumerate(progress(arguments.bags, len(arguments.bags), "reading")):
        world = World(settings_from(arguments, WorldSettings), targets, frame)
        with naming(path):
            if is_bag(path):
                with Bag(path) as bag:
                    recording = read_recording(bag, world, settings_from(arguments, BagTopics))
            else:
                recording = Recording(
                    tidy(read_track(_track_file(path)), world.dropped),
                    {label: (np.array([-np.inf]), pose[None]) for label, pose in world.targets.poses.items()},
                )
            if not recording.places:
                raise InputError("has no targets topic, and no target's TF frame; give their places with --targets")
            recording, known = _with_openings(recording, world.settings, is_bag(path))
        stored = known if is_bag(path) and known and known != JOINT_RANGE else stored
        operator = arguments.operator[number % len(arguments.operator)] if arguments.operator else ""
        found = extraction.extract(
            recording, settings_from(arguments, ExtractOptions), operator, f"{number + 1}_{path.name}"
        )
        counts = Counter(trial.label for trial in found.trials if trial.is_reach)
        print(
            f"{path}: {counts.total()} reaches ({', '.join(f'{n} {label}' for label, n in sorted(counts.items()))}), "
            f"by {'the gripper closing' if found.by_gripper else 'dwells, since no gripper moves'}; "
            f"{len(found.trials) - counts.total()} stretches of other motion"
        )
        for time, reason in found.skipped:
            print(f"  skipped at {time:.1f} s: {reason}")
        for target in targets:
            if target.label not in recording.places:
                print(f"  {target.label} was never seen: TF does not join '{target.frame}' to '{world.frame}'")
        if not counts:
            for label, (_, poses) in recording.places.items():
                print(
                    f"  the hand came within {np.nanmin(distance(recording.track.poses, poses[-1])):.2f} m of {label}"
                )
        report_dropped(path, world.dropped)
        trials, frame = trials + found.trials, world.frame
    if not any(trial.is_reach for trial in trials):
        raise InputError(
            f"{arguments.bags[0]}: no reach was found; check the targets' frame, --grasp-distance and --gripper-topic, "
            "and that the gripper is open at the start"
        )
    seen = {target.label: target for trial in trials[::-1] for target in trial.targets}
    write_reach_data(
        arguments.output, ReachData(trials, list((seen | {t.label: t for t in targets}).values()), frame, stored)
    )
    print(f"wrote {arguments.output}")


def _with_openings(recording: Recording, settings: WorldSettings, bag: bool) -> tuple[Recording, GripperRange | None]:
    """The gripper's positions as openings, and their range. It must be open at the start, unless the range is given."""
    if (positions := recording.track.gripper) is None:
        return recording, None
    given = given_range(settings) if bag else stated_for_track(positions, given_range(settings))
    known = estimate_range(positions, given, JOINT_RANGE if bag else TRACK_RANGE, starts_open=True)
    return replace(recording, track=replace(recording.track, gripper=known.opening(positions))), known


def simulate(arguments: Namespace) -> None:
    from ..sim.operator import HANDRAILS, simulate_reaches

    trials = simulate_reaches(operators=8, each=15, seed=0)
    write_reach_data(arguments.output, ReachData(trials, HANDRAILS))
    print(f"wrote {len(trials)} simulated reaches to {arguments.output}")


def train(arguments: Namespace) -> None:
    from ..intent.training.train import train as train_model

    options = settings_from(arguments, TrainOptions)
    check_free(arguments.output, arguments.force)
    data = _read_screened(arguments.data)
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


def _read_screened(folder: Path) -> ReachData:
    dropped: Counter[str] = Counter()
    data = read_reach_data(folder, dropped)
    report_dropped(folder, dropped)
    for trial, other in (wrong := mislabelled(data.trials)).items():
        note(f"{folder / trial.name}: left out, because it is labelled '{trial.label}' but ends at '{other}'")
    for warning in leak_warnings(data.trials):
        note(warning)
    if unused := {target.label for target in data.targets} - {trial.label for trial in data.trials}:
        note(f"{folder}: no reach goes to {listing(sorted(unused))}")
    return data._replace(trials=[trial for trial in data.trials if trial not in wrong])


def predict(arguments: Namespace) -> None:
    model = load_intent_model(arguments.model)
    targets = read_targets(arguments.targets) if arguments.targets else None
    for path in arguments.inputs:
        session = Session(model, settings_from(arguments, WorldSettings), targets)
        with naming(path):
            _print_events(path, _events(session, path, settings_from(arguments, BagTopics)), arguments.json)
            predictor, gripper = session.predictor, session.gripper
            if gripper.problem:
                raise InputError(gripper.problem)
            if gripper.range.estimated and gripper.range != model.gripper:
                note(
                    f"{path}: took the gripper's range from the data, as {gripper.range}; --gripper-open and "
                    "--gripper-closed set it"
                )
            if predictor.dropped[NO_ORIENTATION] and not predictor.stepped:
                raise InputError("has no orientation (qx, qy, qz, qw), and the model was trained with it")
            if not (
                predictor.labels or session.holding or model.method.usable_targets(list(session.world.targets.poses))
            ):
                raise InputError("does not say where the model's targets are; give their places with --targets")
        report_dropped(path, session.world.dropped + predictor.dropped)
        if session.predictor.nearest > 3 * model.task.length and predictor.labels:
            note(f"{path}: the hand stays {predictor.nearest:.3g} m from every target; are frame and units right?")


def _events(session: Session, path: Path, topics: BagTopics) -> Iterator[Event]:
    if is_bag(path):
        with Bag(path) as bag:
            yield from predict_bag(session, bag, topics)
    else:
        yield from predict_track(session, read_track(_track_file(path)))


def _track_file(path: Path) -> Path:
    if path.is_dir():
        inside = [str(child) for child in sorted(path.iterdir()) if child.is_dir() and is_bag(child)]
        raise InputError("is neither a track file nor a bag" + (f"; did you mean {listing(inside)}?" if inside else ""))
    return path


def _print_events(path: Path, events: Iterable[Event], as_json: bool) -> None:
    event = None
    for event in events:
        if as_json:
            print_json(
                source=str(path),
                **{
                    **event._asdict(),
                    "confidence": round(event.confidence, 6),
                    "time_to_grasp": round(event.time_to_grasp, 3),
                },
            )
        else:
            left = f", grasp in about {event.time_to_grasp:.1f} s" if event.time_to_grasp >= 0 else ""
            print(f"{path}: {event.time:.3f} s {event.event} {event.target} (confidence {event.confidence:.3f}{left})")
    if event is None and not as_json:
        print(f"{path}: no alarm")


def evaluate(arguments: Namespace) -> None:
    from ..intent.evaluation import comparison
    from ..report.intent_tables import results_table

    options = settings_from(arguments, TrainOptions)
    data = _read_screened(arguments.data)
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
    data = _read_screened(arguments.data)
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
