"""RUNs: the recorder's folders, videos, plain folders of images, bags and tracks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..core.errors import InputError, naming
from ..core.gripper import JOINT_RANGE, TRACK_RANGE, GripperRange, given_range, stated_for_track
from ..core.options import BagTopics, WorldSettings
from ..core.types import Array
from ..perception.images import pack
from ..skill.footage.episodes import Conditions, find_episodes
from ..skill.runs import MAX_KEYFRAMES, Keyframe, Run, RunInfo, images_from
from . import documents
from .bag_runs import read_bag_runs
from .files import natural_order, new_folder, write_whole
from .frame_folders import FrameFolder
from .images import read_working_image
from .run_names import parse_span, part_name, split_name
from .storage import is_bag
from .tables import Table
from .track_runs import checked_for_motion, trajectory_run
from .tracks import TRACK_SUFFIXES, read_track, tidy
from .videos import VIDEO_SUFFIXES, Video

RUN, KEYFRAME = documents.Kind("run", [documents.only_adds_keys]), documents.Kind("keyframe")
_OUTCOMES = {"success": True, "failure": False}


class RunWriter:
    """Each keyframe is an image and then a small file, so one that was acknowledged survives anything after.

    The run is marked as stopped until `finish`, so one that is cut off is never taken for a whole one.
    """

    def __init__(self, parent: Path, info: RunInfo) -> None:
        self.folder, self.count = new_folder(parent, info.skill), 0
        self.describe(replace(info, stopped=True))

    def describe(self, info: RunInfo) -> None:
        self.info = info
        documents.save(self.folder / "run.yaml", RUN, info)

    def add(self, keyframe: Keyframe, image: Array | None) -> None:
        if self.count == MAX_KEYFRAMES:
            raise InputError(f"a run takes at most {MAX_KEYFRAMES} keyframes")
        stem = self.folder / f"{self.count + 1:03d}"
        if image is not None:
            write_whole(stem.with_suffix(".png"), pack(image, ".png"))
        documents.save(stem.with_suffix(".yaml"), KEYFRAME, keyframe)
        self.count += 1

    def finish(self) -> None:
        self.describe(replace(self.info, stopped=False))

    def undo(self) -> None:
        for suffix in (".yaml", ".png"):
            (self.folder / f"{self.count:03d}{suffix}").unlink(missing_ok=True)
        self.count -= 1

    def discard(self) -> Path:
        """A slip of the foot should cost nothing, so the run is only moved out of sight."""
        return self.folder.replace(new_folder(self.folder.parent / ".discarded", self.folder.name))


def read_runs(
    path: Path | str,
    world: WorldSettings | None = None,
    topics: BagTopics | None = None,
    dropped: Counter[str] | None = None,
    motion: bool = True,
    at_start: Callable[[Array], bool] | None = None,
    at_goal: Callable[[Array], bool] | None = None,
) -> list[Run]:
    """Reads the demonstrations or executions at a path: one run for each episode.

    Footage (a video, a folder of many frames, a bag without keyframe events) is split at pauses and cuts, and up to 16
    keyframes are chosen from each episode. A run's `source` is a path that gives that run again.

    Args:
        path: a recorder's folder, a video, a folder of images, a bag, or a track's CSV file. `PATH:120-245` is those
            frames of footage, counted from 0, as one run. `BAG:RUN_ID` is one run of a bag with keyframe events.
        world, topics: a bag's frames, gripper and topics, or a track's columns, where the usual ones do not serve.
        dropped: poses that are left out are counted here, by reason.
        motion: False leaves a bag's poses unread, which is quicker when the run is only to be judged.
        at_start: whether a BGR image shows the skill's initial conditions. With it, footage is also split where the
            scene was reset, and the reset is left out.
        at_goal: whether it shows the goal, which helps to tell an episode's ending from the reset after it.

    Raises InputError, which names the path and the cause.
    """
    return list(iter_runs(path, world, topics, dropped, motion, at_start, at_goal))


def iter_runs(
    path: Path | str,
    world: WorldSettings | None = None,
    topics: BagTopics | None = None,
    dropped: Counter[str] | None = None,
    motion: bool = True,
    at_start: Callable[[Array], bool] | None = None,
    at_goal: Callable[[Array], bool] | None = None,
) -> Iterator[Run]:
    """As `read_runs`, but gives each episode of footage as it ends, so that hundreds need no more memory than one."""
    world, dropped = world or WorldSettings(), Counter() if dropped is None else dropped
    path, part = split_name(Path(path))
    conditions, topics = Conditions(at_start, at_goal), topics or BagTopics()
    with naming(path):
        recorded = (path / "run.yaml").exists()
        if not recorded and is_bag(path):
            yield from read_bag_runs(path, part, world, topics, dropped, motion, conditions)
        elif recorded or (path.suffix.lower() in TRACK_SUFFIXES and not path.is_dir()):
            if part:
                raise InputError(f"is one run, and has no part '{part}'")
            given = given_range(world)
            yield _with_range(_recorded(path), given) if recorded else _from_track(path, topics, given, dropped)
        else:
            yield from _from_footage(path, part, conditions)


def _from_footage(path: Path, part: str, conditions: Conditions) -> Iterator[Run]:
    if path.is_file() and path.suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(
            f"is no run: give a video ({' '.join(VIDEO_SUFFIXES)}), a folder of images, a recorder's folder, a bag "
            "or a track"
        )
    with Video(path) if path.is_file() else nullcontext(FrameFolder(path)) as footage:
        for keyframes, span in find_episodes(footage.frames, footage.count, parse_span(part), conditions):
            yield Run(
                part_name(path, span),
                [Keyframe(frame.time) for frame in keyframes],
                [frame.image for frame in keyframes],
            )


def _from_track(path: Path, topics: BagTopics, given: GripperRange | None, dropped: Counter[str]) -> Run:
    track = tidy(read_track(path, topics.columns), dropped)
    given = None if track.gripper is None else stated_for_track(track.gripper, given)
    # A track's column says nothing of the joint that the executor will command.
    return trajectory_run(str(path), checked_for_motion(track, given, TRACK_RANGE, dropped)[0], RunInfo())


def _with_range(run: Run, given: GripperRange | None) -> Run:
    """Mends the openings of a run that was recorded with another range than the one that is given now."""
    openings = [keyframe.gripper for keyframe in run.keyframes if keyframe.gripper is not None]
    if not (given and openings):
        return run
    used = run.info.gripper or (given if TRACK_RANGE.contains(*openings) else JOINT_RANGE)

    def mended(keyframe: Keyframe) -> Keyframe:
        way, opening = keyframe.trajectory, keyframe.gripper
        return replace(
            keyframe,
            gripper=None if opening is None else given.opening(used.position(opening)),
            trajectory=None if way is None else np.c_[way[:, :8], given.opening(used.position(way[:, 8]))],
        )

    return replace(run, keyframes=list(map(mended, run.keyframes)), info=replace(run.info, gripper=given))


def _recorded(folder: Path) -> Run:
    files = natural_order(folder.glob("[0-9]*.yaml"))
    if len(files) > MAX_KEYFRAMES:
        raise InputError(f"has {len(files)} keyframes, over the limit of {MAX_KEYFRAMES}")
    images = [file.with_suffix(".png") for file in files]
    return Run(
        str(folder),
        [documents.load(file, KEYFRAME, Keyframe) for file in files],
        images_from([partial(read_working_image, image) if image.exists() else None for image in images]),
        documents.load(folder / "run.yaml", RUN, RunInfo),
    )


def read_skill_data(folder: Path) -> list[tuple[Run, bool]]:
    """The runs of index.csv, with whether each worked."""
    with naming(folder / "index.csv"):
        rows = list(Table.named(folder / "index.csv", ("run", "outcome"), ("teacher",)).records())
        for line, row in rows:
            if row["outcome"].lower() not in _OUTCOMES or not row["run"]:
                raise InputError(
                    f"line {line} needs a run, and an outcome of success or failure, not '{row['outcome']}'"
                )
    return [
        (
            replace(run, source=row["run"], info=replace(run.info, teacher=row.get("teacher") or run.info.teacher)),
            _OUTCOMES[row["outcome"].lower()],
        )
        for _, row in rows
        for run in read_runs(folder / row["run"].replace("\\", "/"), motion=False)
    ]
