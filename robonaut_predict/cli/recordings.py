"""What the `intent` commands that take uncut recordings share."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core.errors import InputError, listing
from ..core.gripper import JOINT_RANGE, TRACK_RANGE, GripperRange, estimate_range, given_range, stated_for_track
from ..core.options import BagTopics, WorldSettings
from ..core.targets import Target
from ..core.world import World
from ..intent.causes import Causes
from ..intent.data.recordings import Recording
from ..intent.model import IntentModel
from ..intent.options import PredictOptions
from ..intent.predictor import NO_ORIENTATION, Event
from ..intent.session import Session, predict_track
from ..io.bags import Bag
from ..io.playback import predict_bag, read_recording
from ..io.storage import is_bag
from ..io.tracks import read_track, tidy
from .arguments import settings_from
from .output import note, report_dropped


def operators(names: Sequence[str], inputs: int) -> list[str]:
    if len(names) not in (0, 1, inputs):
        raise InputError(f"give --operator once, or once for each of the {inputs} recordings")
    return [names[number % len(names)] if names else "" for number in range(inputs)]


def load_recording(path: Path, world: World, topics: BagTopics) -> tuple[Recording, GripperRange | None]:
    """With its gripper as openings, and the range that gave them. It must start open, unless the range is given."""
    if bag := is_bag(path):
        with Bag(path) as opened:
            recording = read_recording(opened, world, topics).without_replaced()
    else:
        places = {label: (np.array([-np.inf]), pose[None]) for label, pose in world.targets.poses.items()}
        recording = Recording(
            tidy(read_track(_track_file(path), topics.columns), world.dropped), places, world.targets.kinds
        )
    if not recording.places:
        raise InputError("has no targets topic, and no target's TF frame; give their places with --targets")
    if (positions := recording.track.gripper) is None:
        return recording, None
    given = given_range(world.settings) if bag else stated_for_track(positions, given_range(world.settings))
    known = estimate_range(positions, given, JOINT_RANGE if bag else TRACK_RANGE, starts_open=True)
    return replace(recording, track=replace(recording.track, gripper=known.opening(positions))), known


def start_session(model: IntentModel, targets: list[Target] | None, arguments: Namespace) -> Session:
    return Session(model, settings_from(arguments, WorldSettings), targets, settings_from(arguments, PredictOptions))


def play(session: Session, path: Path, topics: BagTopics) -> Iterator[Event]:
    """The events of a track or a bag. What made them worthless is raised at the end, and doubts are noted."""
    causes, silent = Causes(session), True
    for event in _events(session, path, topics):
        silent = False
        yield event
    predictor, gripper = session.predictor, session.gripper
    if gripper.problem:
        raise InputError(gripper.problem)
    if gripper.range.estimated and gripper.range != predictor.model.gripper:
        note(
            f"{path}: took the gripper's range from the data, as {gripper.range}; "
            "--gripper-open and --gripper-closed set it"
        )
    if predictor.dropped[NO_ORIENTATION] and not predictor.stepped:
        raise InputError(
            "has no orientation (qx, qy, qz, qw), and the model was trained with it; --columns can name one"
        )
    if np.isinf(predictor.nearest) and not predictor.model.method.usable_targets(list(session.world.targets.poses)):
        raise InputError(
            "does not say where the model's targets are; give their places with --targets or --targets-topic"
        )
    report_dropped(path, session.world.dropped + predictor.dropped)
    if cause := next(causes.of_silence(), "") if silent else causes.misplaced():
        note(f"{path}: {'there may be no alarm because' if silent else 'its alarms may be wrong:'} {cause}")


def _events(session: Session, path: Path, topics: BagTopics) -> Iterator[Event]:
    if is_bag(path):
        with Bag(path) as bag:
            yield from predict_bag(session, bag, topics)
    else:
        yield from predict_track(session, read_track(_track_file(path), topics.columns))


def _track_file(path: Path) -> Path:
    if path.is_dir():
        inside = [str(child) for child in sorted(path.iterdir()) if child.is_dir() and is_bag(child)]
        raise InputError("is neither a track file nor a bag" + (f"; did you mean {listing(inside)}?" if inside else ""))
    return path
