"""`intent extract`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter

import numpy as np

from ..core.errors import InputError, naming
from ..core.faults import placement_fault
from ..core.geometry import distance
from ..core.gripper import JOINT_RANGE
from ..core.options import BagTopics, WorldSettings
from ..core.world import World
from ..intent.data import extraction
from ..intent.data.trials import ReachData, Trial
from ..intent.options import ExtractOptions
from ..io.files import check_free
from ..io.reach_data import append_reach_data, write_reach_data
from ..io.storage import is_bag
from ..io.targets import read_targets
from .arguments import settings_from
from .output import progress, report_dropped
from .recordings import load_recording, operators


def extract(arguments: Namespace) -> None:
    if not (append := (arguments.output / "index.csv").exists()):
        check_free(arguments.output, None)
    elif not arguments.append:
        raise InputError(f"{arguments.output}: exists already; --append adds to it")
    names = operators(arguments.operator, len(arguments.bags))
    targets = read_targets(arguments.targets) if arguments.targets else []
    trials, frame, stored = list[Trial](), "", None
    for number, path in enumerate(progress(arguments.bags, len(arguments.bags), "reading")):
        world = World(settings_from(arguments, WorldSettings), targets, frame)
        with naming(path):
            recording, known = load_recording(path, world, settings_from(arguments, BagTopics))
        stored = known if is_bag(path) and known and known != JOINT_RANGE else stored
        found = extraction.extract(
            recording, settings_from(arguments, ExtractOptions), names[number], f"{number + 1}_{path.name}"
        )
        counts = Counter(trial.label for trial in found.trials if trial.is_reach)
        print(
            f"{path}: {counts.total()} reaches ({', '.join(f'{n} {label}' for label, n in sorted(counts.items()))}), "
            f"by {'the gripper closing' if found.by_gripper else 'stops and turns, since no gripper moves'}; "
            f"{len(found.trials) - counts.total()} stretches of other motion"
        )
        for time, reason in found.skipped:
            print(f"  skipped at {time:.1f} s: {reason}")
        for target in targets:
            if target.label not in recording.places:
                print(f"  {target.label} was never seen: TF does not join '{target.frame}' to '{world.frame}'")
        if not counts:
            ends = np.array([poses[-1, :3] for _, poses in recording.places.values()])
            if fault := placement_fault(recording.track.poses[:, :3], ends[np.isfinite(ends[:, 0])], 0.15, 1.0):
                print(f"  {fault}")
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
    data = ReachData(trials, list((seen | {target.label: target for target in targets}).values()), frame, stored)
    if append:
        added = append_reach_data(arguments.output, data)
        print(
            f"added {added} tracks to {arguments.output}"
            + f"; it held {len(trials) - added} already" * (added < len(trials))
        )
    else:
        write_reach_data(arguments.output, data)
        print(f"wrote {arguments.output}")
