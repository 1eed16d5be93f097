"""A reach DATA folder: index.csv, targets.csv and the tracks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from ..core import geometry
from ..core.errors import InputError, listing, naming
from ..core.gripper import GripperRange
from ..core.targets import Target
from ..intent.data.trials import NO_REACH, ReachData, Track, Trial
from .files import unmark_input, whole_folder, write_whole
from .tables import Table, to_csv
from .targets import read_targets, targets_csv
from .tracks import read_track, tidy, track_csv

MAX_TRIALS = 50_000
MAX_REACH_DURATION = 600.0
MAX_TRACK_DURATION = 24 * 3600.0
_RANGE = ("gripper_open", "gripper_closed")


def read_reach_data(folder: Path | str, dropped: Counter[str] | None = None, columns: str = "") -> ReachData:
    """Reads a folder with index.csv, as `intent extract` writes it. Raises InputError.

    Rows and poses that are left out are counted in `dropped`, by reason. `columns` is as for `read_track`.
    """
    folder = Path(folder)
    if folder.is_file():
        raise InputError(f"{folder}: is a file; give the folder that holds index.csv")
    index, dropped = folder / "index.csv", Counter() if dropped is None else dropped
    with naming(index):
        table = Table.named(index, ("file", "label"), ("operator", "grasp_time", "run", "targets", "frame", *_RANGE))
        rows = list(table.records())
        if not 0 < len(rows) <= MAX_TRIALS:
            raise InputError(f"lists {len(rows)} tracks; it takes 1 to {MAX_TRIALS}")
        grasp_times = [table.number(row.get("grasp_time", ""), line, "grasp_time", np.inf) for line, row in rows]
        ends = [table.number(rows[0][1].get(name, ""), rows[0][0], name, np.nan) for name in _RANGE]
        gripper = GripperRange(ends[0], ends[1], estimated=True) if np.isfinite(ends).all() else None
        if blank := next((line for line, row in rows if not (row["file"] and row["label"])), None):
            raise InputError(f"line {blank} lacks its file or its label")
    shared = read_targets(folder / "targets.csv") if (folder / "targets.csv").exists() else []
    own_targets = cache(lambda name: read_targets(folder / name.replace("\\", "/")))
    spellings: dict[str, str] = {}
    trials, listed = [], set()
    for (line, row), grasp_time in zip(rows, grasp_times):
        targets = own_targets(row["targets"]) if row.get("targets") else shared
        with naming(index):
            label = _known_label(row["label"], targets, spellings, line)
        path = folder / row["file"].replace("\\", "/")
        if (path, label, grasp_time) in listed:
            dropped["rows of index.csv that repeat another"] += 1
            continue
        listed.add((path, label, grasp_time))
        with naming(path):
            track = _until_grasp(tidy(read_track(path, columns), dropped), grasp_time, label)
        trials.append(Trial(row["file"], track, label, targets, row.get("operator", "").casefold(), row.get("run", "")))

    if not shared:
        shared = [
            Target(
                label,
                geometry.mean(
                    np.array(
                        [
                            trial.target.pose if trial.targets else trial.track.poses[-1]
                            for trial in trials
                            if trial.label == label
                        ]
                    )
                ),
            )
            for label in sorted({trial.label for trial in trials if trial.is_reach})
        ]
        trials = [replace(trial, targets=trial.targets or shared) for trial in trials]
    reached = {trial.label: trial.target for trial in trials if trial.is_reach}
    shared = shared + [reached[label] for label in sorted(set(reached) - {target.label for target in shared})]
    with naming(folder):
        _check_places(trials)
    return ReachData(trials, shared, rows[0][1].get("frame", ""), gripper)


def _known_label(label: str, targets: Sequence[Target], spellings: dict[str, str], line: int) -> str:
    if label.lower() == NO_REACH:
        return NO_REACH
    if not targets:
        return spellings.setdefault(label.casefold(), label)
    names = [target.label for target in targets]
    alike = [label] if label in names else [name for name in names if name.casefold() == label.casefold()]
    if len(alike) != 1:
        raise InputError(f"line {line}: the label '{label}' is not among the targets ({listing(names)})")
    return alike[0]


def _until_grasp(track: Track, grasp_time: float, label: str) -> Track:
    if np.isfinite(grasp_time) and not track.times[0] < grasp_time <= track.times[-1] + 0.5:
        raise InputError(f"its grasp_time {grasp_time:g} is outside its t, {track.times[0]:g} to {track.times[-1]:g}")
    track = track.between(-np.inf, grasp_time)
    if len(track.times) < 3:
        raise InputError(f"has {len(track.times)} usable rows; it needs 3 or more, in rising order of t")
    if track.duration > (limit := MAX_TRACK_DURATION if label == NO_REACH else MAX_REACH_DURATION):
        raise InputError(f"lasts {track.duration:g} s, over the limit of {limit:g} s; t must be in seconds")
    return track


def _check_places(trials: Sequence[Trial]) -> None:
    for trial in trials:
        if tagged := [target for target in trial.targets if target.frame]:
            raise InputError(
                f"the target '{tagged[0].label}' is in the frame '{tagged[0].frame}', and {trial.name} has "
                "no targets file of its own to say where that was; `intent extract` writes them"
            )
    reaches = [trial for trial in trials if trial.is_reach]
    if reaches and (miss := np.median([geometry.distance(t.track.poses[-1], t.target.pose) for t in reaches])) > 1:
        raise InputError(
            f"reaches end {miss:.3g} m from their targets; tracks and targets must be in metres, and in one frame"
        )


def write_reach_data(folder: Path, data: ReachData) -> None:
    with whole_folder(folder) as draft, naming(folder):
        (draft / "targets.csv").write_text(targets_csv(data.targets), "utf-8")
        rows = list(_write_trials(draft, data))
        (draft / "index.csv").write_text(to_csv(list(rows[0]), (row.values() for row in rows)), "utf-8")


def append_reach_data(folder: Path, data: ReachData) -> int:
    """Adds the trials of the runs that the folder does not hold yet, and gives their number. Only its index changes."""
    old = read_reach_data(folder)
    if old.frame and data.frame and old.frame != data.frame:
        raise InputError(f"{folder}: is in the frame '{old.frame}', not '{data.frame}'; give --fixed-frame {old.frame}")
    known = {_ending(trial) for trial in old.trials if trial.is_reach}
    held = {trial.run for trial in data.trials if trial.is_reach and _ending(trial) in known}
    if new := [trial for trial in data.trials if trial.run not in held]:
        index, shared = folder / "index.csv", folder / "targets.csv"
        with naming(folder):
            rows = _write_trials(
                folder, data._replace(trials=new, targets=read_targets(shared) if shared.exists() else [])
            )
            text = Table.named(index, ("file", "label")).extended(list(rows))
        unmark_input(index)
        write_whole(index, text)
    return len(new)


def _ending(trial: Trial) -> tuple[object, ...]:
    """What stays the same of a reach, wherever it was taken to begin."""
    return trial.label, *np.round(
        trial.track.between(trial.track.times[-1] - 0.511, np.inf).poses[:, :3], 6
    ).ravel().tolist()


def _write_trials(folder: Path, data: ReachData) -> Iterator[dict[str, object]]:
    """Gives their rows for the index. A trial whose targets are not the shared ones gets a targets file of its own."""
    (folder / "trials").mkdir(exist_ok=True)
    taken, shared = {path.name[:-4].split("_")[0] for path in (folder / "trials").iterdir()}, targets_csv(data.targets)
    ends = dict(zip(_RANGE, (float(data.gripper.open), float(data.gripper.closed)))) if data.gripper else {}
    for trial, stem in zip(data.trials, (f"{i:04d}" for i in count() if f"{i:04d}" not in taken)):
        name, own = f"trials/{stem}.csv", ""
        (folder / name).write_text(track_csv(trial.track))
        if (text := targets_csv(trial.targets)) != shared:
            (folder / (own := f"trials/{stem}_targets.csv")).write_text(text, "utf-8")
        row = {"file": name, "label": trial.label, "operator": trial.operator, "run": trial.run, "targets": own}
        yield {**row, "frame": data.frame, **ends}
