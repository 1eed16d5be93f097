"""`intent predict` and `intent score`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import InputError, naming
from ..core.options import BagTopics, WorldSettings
from ..core.world import World
from ..intent.options import ExtractOptions
from ..intent.predictor import Event
from ..intent.resampling import MAX_GAP
from ..io.files import check_free, write_whole
from ..io.intent_model import load_intent_model, save_intent_model
from ..io.targets import read_targets
from .arguments import settings_from
from .output import note, print_json, print_table, progress
from .recordings import load_recording, operators, play, start_session


def predict(arguments: Namespace) -> None:
    model = load_intent_model(arguments.model)
    targets = read_targets(arguments.targets) if arguments.targets else None
    if arguments.save_adapted:
        check_free(arguments.save_adapted, None)
        if len(arguments.inputs) > 1 or not arguments.adapt:
            raise InputError(
                "--save-adapted takes one INPUT, since each starts from the saved model, and no --no-adapt"
            )
    for path in arguments.inputs:
        session = start_session(model, targets, arguments)
        with naming(path):
            _print_events(path, play(session, path, settings_from(arguments, BagTopics)), arguments.json)
    if arguments.save_adapted:
        save_intent_model(arguments.save_adapted, session.adapted_model())
        note(f"wrote {arguments.save_adapted}, adapted to {session.shift.learned} grasps")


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


def score(arguments: Namespace) -> None:
    from ..intent.data.extraction import extract
    from ..intent.evaluation.shifts import ScoredShift, match_alarms
    from ..report import intent_score

    model, topics, shifts = load_intent_model(arguments.model), settings_from(arguments, BagTopics), []
    targets = read_targets(arguments.targets) if arguments.targets else model.targets
    names = operators(arguments.operator, len(arguments.inputs))
    for path, operator in zip(progress(arguments.inputs, len(names), "scoring"), names):
        session = start_session(model, targets, arguments)
        with naming(path):
            events = list(play(session, path, topics))
            world = World(settings_from(arguments, WorldSettings), targets, model.frame)
            recording, _ = load_recording(path, world, topics)
            start, end = recording.track.times[[0, -1]].tolist()
            if end > session.predictor.stamp + 1.5 * MAX_GAP:
                raise InputError("its clock starts again part way; score each part by itself")
        grasps = extract(recording, settings_from(arguments, ExtractOptions), "", "").reaches
        shifts.append(ScoredShift(str(path), operator or path.name, start, end, grasps, match_alarms(events, grasps)))
    if not any(shift.grasps for shift in shifts):
        raise InputError(
            f"{arguments.inputs[0]}: no grasp was found; `intent extract` says what it passed over, and why"
        )
    notes = list(intent_score.advice(shifts, model, session.predictor.false_alarm_rate))
    if arguments.json:
        for by, name, found in intent_score.breakdown(shifts):
            print_json(by=by, name=name, **found._asdict())
    else:
        print_table(intent_score.score_table(shifts))
    (note if arguments.json else print)("\n".join(notes))
    if arguments.report:
        write_whole(arguments.report, intent_score.score_page(str(arguments.model), shifts, notes))
