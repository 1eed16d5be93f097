"""The runs in a bag: one from each start event, or without events, one of evenly spaced images."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..core import geometry
from ..core.errors import InputError
from ..core.options import BagTopics, WorldSettings
from ..core.types import Array
from ..core.world import World
from ..intent.data.trials import Track
from ..perception.scene import fit, working_size
from ..skill.runs import MOST_KEYFRAMES, Keyframe, Run, RunInfo
from .bags import KEYFRAME_EVENT, Bag
from .images import COMPRESSED_IMAGE, IMAGE, MAX_SKEW, from_message, nearest
from .messages import deliver, header_stamp, seconds_of
from .playback import read_recording, world_topics

START, KEYFRAME, FINISH, UNDO, ABORT = range(5)
EVEN_KEYFRAMES = 12


@dataclass
class _Outline:
    info: RunInfo
    stamps: list[float] = field(default_factory=list)


def read_bag_runs(path: Path, settings: WorldSettings, topics: BagTopics) -> list[Run]:
    with Bag(path) as bag:
        camera = bag.choose([IMAGE, COMPRESSED_IMAGE], topics.image_topic, "image", "--image-topic")
        outlines = _outlines(bag)
        if not camera:
            recording = read_recording(bag, world := World(settings), topics)
            run = trajectory_run(str(path), recording.track)
            start = replace(
                run.keyframes[0],
                tracked=list(recording.places),
                targets={target.label: target.pose for target in recording.targets_at(recording.track.times[0])},
            )
            return [
                replace(
                    run, keyframes=[start, run.keyframes[1]], info=RunInfo(frame=world.frame, tip=settings.ee_frame)
                )
            ]
        seen = np.array([header_stamp(raw) or received for _, received, raw in bag.messages([camera])])
        if not outlines:
            rows = np.unique(np.linspace(0, len(seen) - 1, EVEN_KEYFRAMES).round().astype(int))
            outlines = {"": _Outline(RunInfo(), seen[rows].tolist())}
        stamps = sorted({stamp for outline in outlines.values() for stamp in outline.stamps})
        if len(stamps) > 10 * MOST_KEYFRAMES:
            raise InputError(f"has {len(stamps)} keyframes, over the limit of {10 * MOST_KEYFRAMES} for a bag")
        order = np.argsort(seen, kind="stable")
        rows_of = {}
        for stamp, after in zip(stamps, np.searchsorted(seen[order], stamps)):
            if found := nearest(((seen[row], int(row)) for row in order[max(after - 1, 0) : after + 1]), stamp):
                rows_of[stamp] = found[1]
        images: dict[int, Array | None] = dict.fromkeys(rows_of.values())
        for row, (_, _, raw) in enumerate(bag.messages([camera])):
            if row in images:
                image = from_message(bag.decode(raw, bag.types[camera]))
                images[row] = fit(image, working_size(image))
        world = World(settings)
        keyframes = _keyframes(bag, world, topics, stamps)
    return [
        Run(
            f"{path}:{name}" if len(outlines) > 1 else str(path),
            [keyframes.get(stamp, Keyframe(stamp)) for stamp in outline.stamps],
            [images.get(rows_of.get(stamp, -1)) for stamp in outline.stamps],
            replace(outline.info, frame=world.frame, tip=settings.ee_frame),
        )
        for name, outline in outlines.items()
    ]


def trajectory_run(source: str, track: Track) -> Run:
    """Poses without images are one trajectory, from a first keyframe to a last."""
    rows = np.c_[
        track.times, track.poses, np.full(len(track.times), np.nan) if track.gripper is None else track.gripper
    ]
    ends = [Keyframe(row[0], row[1:8], None if np.isnan(row[8]) else row[8]) for row in rows[[0, -1]]]
    return Run(source, [ends[0], replace(ends[1], trajectory=rows)], [None, None])


def _outlines(bag: Bag) -> dict[str, _Outline]:
    """A run counts as stopped until its finish event."""
    outlines: dict[str, _Outline] = {}
    current: dict[str, _Outline] = {}
    for _, _, raw in bag.messages(bag.topics([KEYFRAME_EVENT])):
        event = bag.decode(raw, KEYFRAME_EVENT)
        if event.event == START:
            name = (
                event.run_id if event.run_id and event.run_id not in outlines else f"{event.run_id}#{len(outlines) + 1}"
            )
            outlines[name] = current[event.run_id] = _Outline(RunInfo(event.skill, event.target, stopped=True))
        elif outline := current.get(event.run_id):
            if event.event == KEYFRAME:
                outline.stamps.append(seconds_of(event.header.stamp))
            elif event.event == UNDO:
                del outline.stamps[-1:]
            else:
                outline.info = replace(outline.info, stopped=event.event == ABORT)
                del current[event.run_id]
    return outlines


def _keyframes(bag: Bag, world: World, topics: BagTopics, stamps: list[float]) -> dict[float, Keyframe]:
    """The world as it was when the hand's stamps reached each keyframe's."""
    kinds = world_topics(bag, world, topics, need_poses=False)
    keyframes, waiting = {}, stamps[::-1]

    def take(until: float) -> None:
        times, poses = world.take()
        while waiting and waiting[-1] <= until:
            stamp = waiting.pop()
            if len(times) and abs(times[row := np.abs(times - stamp).argmin()] - stamp) <= MAX_SKEW:
                keyframes[stamp] = Keyframe(
                    stamp,
                    np.r_[poses[row, :3], geometry.unit(poses[row, 3:])],
                    world.opening,
                    dict(world.targets.poses),
                    list(world.targets.poses),
                )

    for topic, received, raw in bag.messages(kinds):
        deliver(world, kinds[topic], raw, received, bag.decode)
        if world.stamps and (len(world.stamps) > 10_000 or (waiting and world.stamps[-1] >= waiting[-1])):
            take(world.stamps[-1])
    take(np.inf)
    return keyframes
