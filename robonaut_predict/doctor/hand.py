"""Finds the hand's pose, on a topic or in TF, and checks it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core import faults, geometry
from ..core.errors import InputError, listing
from ..core.options import BagTopics, WorldSettings
from ..core.transforms import MissingTransform, TransformTree
from ..core.types import Array
from ..core.world import World
from ..intent.data.trials import Track
from ..io.column_names import COMMANDED, HAND, NO_HAND
from ..io.messages import POSES, TF, TF_STATIC, deliver
from ..io.selection import OWN_TOPICS, Sample, sample, tf_topics
from ..io.topics import words
from ..io.tracks import tidy
from . import frames
from .findings import Findings, Level
from .sides import Side
from .survey import CLOCK, Survey, Timing

_OPERATOR = COMMANDED | {"operator", "leader", "master", "equilibrium", "cmds"}
_OTHER = NO_HAND | {"base", "initialpose", "amcl"}
SLOW, SAME_POINT, CALIBRATED = 30.0, 0.03, 0.003
"""Hz, and metres."""
MAX_TOOL = 0.4
"""Metres from TF's last frame to a tool's point."""


class Hand(NamedTuple):
    topic: str
    """Empty if it is followed in TF."""
    settings: WorldSettings
    kinds: dict[str, str]
    """The topics that give it."""
    tree: TransformTree
    timing: Timing
    poses: Array
    side: Side


def find_hand(survey: Survey, settings: WorldSettings, topics: BagTopics) -> Hand:
    """Raises InputError if there is none, or more than one."""
    topic = "" if settings.ee_frame or not topics.pose_topic else survey.given(topics.pose_topic, POSES)
    likely = [] if settings.ee_frame else [topic] if topic else _pose_topics(survey)
    kinds = tf_topics(survey, topics.tf_topic, likely[0] if len(likely) == 1 else "")
    tf = World(WorldSettings())
    for name, received, raw in survey.messages(kinds):
        deliver(tf, kinds[name], raw, received, survey.decode)
    if not (topic or settings.ee_frame):
        topic = _choose(survey, likely, tf.tree)
    if topic:
        own = _own_poses(survey, topic).world.frame
        frame = frames.base_of(tf.tree, own) if "optical" in own else own or "world"
        kinds[topic] = survey.types[topic]
    else:
        settings = replace(settings, ee_frame=settings.ee_frame.lstrip("/") or frames.only_tip(tf.tree))
        if not settings.ee_frame:
            raise InputError(_no_hand(survey, tf.tree))
        if settings.ee_frame not in tf.tree.frames():
            raise InputError(f"TF has no frame '{settings.ee_frame}'; it has {listing(tf.tree.frames(), 40)}")
        frame = frames.base_of(tf.tree, settings.ee_frame)
    settings = replace(settings, fixed_frame=settings.fixed_frame.lstrip("/") or frame)
    world, times, poses, received_at = sample(survey, kinds, World(settings), np.inf)
    if not (usable := np.isfinite(poses[:, :3]).all(1)).any():
        cause = world.missing or listing(f"dropped {reason}" for reason in +world.dropped)
        raise InputError(f"{topic or settings.ee_frame} gives no usable pose: {'NaN' if len(poses) else cause}")
    apart = [tip for tip in frames.tips(tf.tree) if not frames.on_one_arm(tf.tree, tip, settings.ee_frame)]
    side = Side.of(topic, survey.topics(POSES)) if topic else Side.of(settings.ee_frame, apart)
    side = side if side.others or not topics.tf_topic else Side.of(topics.tf_topic, survey.topics([TF]))
    return Hand(topic, settings, kinds, tf.tree, Timing(times[usable], received_at[usable]), poses[usable], side)


def _pose_topics(survey: Survey) -> list[str]:
    found = [topic for topic in survey.topics(POSES) if not (OWN_TOPICS.search(topic) or words(topic) & _OTHER)]
    measured = [topic for topic in found if not words(topic) & _OPERATOR]
    return [topic for topic in measured if words(topic) & HAND] or measured or found


def _own_poses(survey: Survey, topic: str) -> Sample:
    """In the frame of its first."""
    return sample(survey, {topic: survey.types[topic]}, World(WorldSettings()), np.inf)


def _choose(survey: Survey, likely: list[str], tree: TransformTree) -> str:
    """Empty for TF."""
    last = {topic: found for topic in likely if len((found := _own_poses(survey, topic)).poses)}
    if frames.has_arm(tree):
        last = {topic: found for topic, found in last.items() if _is_the_arms(topic, found, tree)}
    fastest = sorted(last, key=lambda topic: -survey.counts[topic])
    if any(geometry.distance(last[topic].poses[-1], last[fastest[0]].poses[-1]) > SAME_POINT for topic in last):
        survey.only(sorted(last), "--pose-topic")
    return fastest[0] if fastest else ""


def _is_the_arms(topic: str, found: Sample, tree: TransformTree) -> bool:
    """Whether it is where the arm's hand is. If TF cannot say, its name must."""
    if words(topic) & _OPERATOR:
        return False
    if not (tip := frames.nearest_tip(tree, found.world.frame, geometry.oriented(found.poses[-1]))):
        return bool(words(topic) & HAND)
    return tip[1] < (MAX_TOOL if words(topic) & HAND else SAME_POINT)


def _no_hand(survey: Survey, tree: TransformTree) -> str:
    silent = [topic for topic, kind in survey.types.items() if kind in POSES and not survey.counts[topic]]
    others = [f"{topic} ({survey.types[topic].split('/')[-1]})" for topic in survey.topics(POSES)]
    return " ".join(
        [
            f"{survey.name}: found no pose of a hand, and no moving arm in TF.",
            *[f"Nothing came on {listing(silent)}."] * bool(silent),
            *[f"If it is one of {listing(others)}, name it with --pose-topic."] * bool(others),
            *[f"TF has {listing(tree.frames())}; --ee-frame names the hand."] * bool(tree.frames()),
            f"The topics are {listing(sorted(survey.types), 40)}."
            if survey.bag or others or len(survey.types) > 2
            else "No other node was heard: is the driver running, with the same ROS_DOMAIN_ID and middleware?",
        ]
    )


def check_hand(survey: Survey, hand: Hand, found: Findings) -> None:
    settings, timing = hand.settings, hand.timing
    found.about("Hand")
    source = f"{hand.topic}, a {survey.types[hand.topic].split('/')[-1]}" if hand.topic else f"TF's {settings.ee_frame}"
    found.say(
        Level.OK, f"{source} in {settings.fixed_frame}, at {timing.rate:.0f} Hz{survey.quality(hand.topic or '/tf')}"
    )
    found.parameters |= {"fixed_frame": settings.fixed_frame} | ({} if hand.topic else {"ee_frame": settings.ee_frame})
    found.arguments["ee_pose"] = hand.topic
    for name, kind in (("tf", TF), ("tf_static", TF_STATIC)):
        own = hand.side.ours([topic for topic in hand.kinds if hand.kinds[topic] == kind])
        found.arguments[name] = own[0] if own and f"/{name}" not in own else ""
    _check_rate(hand, found)
    _check_clock(survey, hand, found)
    _check_values(survey, hand, found)
    _check_frames(hand, found)


def _check_rate(hand: Hand, found: Findings) -> None:
    rate, gap = hand.timing.rate, np.diff(hand.timing.received).max(initial=0)
    faster = "Raise the driver's rate" if hand.topic else "Raise robot_state_publisher's publish_frequency"
    if rate < 3:
        found.say(Level.PROBLEM, f"That is too slow to follow a reach. {faster}.")
    elif gap > 0.5:
        found.say(Level.NOTE, f"It once stopped for {gap:.1f} s. Half a second counts as a lost input.")
    elif rate < 0.9 * SLOW:
        found.say(Level.NOTE, f"Alarms come up to {1 / rate:.2f} s late at this rate. {faster}.")


def _check_clock(survey: Survey, hand: Hand, found: Findings) -> None:
    (stamps, received), delay = hand.timing, hand.timing.delay
    simulated = CLOCK in survey.types.values() and abs(delay) > 1
    if simulated and not survey.bag:
        found.arguments["use_sim_time"] = "true"
    if simulated and not np.ptp(stamps) and not np.ptp(hand.poses, axis=0).any():
        found.say(Level.NOTE, "The simulator is paused.")
    elif fault := faults.stamp_fault(stamps, hand.poses, received):
        found.parameters["ignore_stamps"] = True
        found.say(
            Level.PROBLEM,
            f"{sentence(fault)} The parameter file lets the predictor ignore them. Mend the driver before you teach.",
        )
    elif simulated:
        found.say(Level.OK, "Its stamps are simulated time, from /clock.")
    elif abs(delay) > 0.5:
        clock = "the recorder's clock" if survey.bag else "this computer's clock"
        found.say(Level.NOTE, f"Its stamps are {offset(delay)} {clock}. That does no harm while the camera's agree.")


def _check_values(survey: Survey, hand: Hand, found: Findings) -> None:
    track = tidy(Track(hand.timing.received, hand.poses))
    if two := faults.source_fault(hand.poses):
        found.say(Level.PROBLEM, sentence(two))
    elif not hand.poses[:, :3].any():
        found.say(Level.PROBLEM, "It is always exactly at the origin, as a tracker's is while it sees nothing.")
    elif (far := np.median(geometry.norm(hand.poses[:, :3]))) > 30 and "map" not in hand.settings.fixed_frame:
        found.say(Level.PROBLEM, f"It is {far:.0f} from its frame's origin, so not in metres. Publish it in metres.")
    elif not found.problems:
        found.say(Level.PROBLEM, sentence(faults.unit_fault(track.times, track.poses)))
    if not two and survey.publishers.get(hand.topic, 0) > 1:
        found.say(Level.NOTE, f"It has {survey.publishers[hand.topic]} publishers.")
    found.say(Level.PROBLEM, sentence(faults.quaternion_fault(hand.poses)))
    if not hand.poses[:, 3:].any():
        found.say(Level.NOTE, "It has no orientation. The shipped model needs none, but teaching does.")


def _check_frames(hand: Hand, found: Findings) -> None:
    tree, fixed = hand.tree, hand.settings.fixed_frame
    if words(fixed) & {"optical", "camera"}:
        found.say(Level.PROBLEM, f"{fixed} is a camera's frame. Give one whose z points up with --fixed-frame.")
    with suppress(MissingTransform):
        if geometry.separation(tree.lookup(fixed, twin := f"{fixed}_link"), geometry.IDENTITY)[1] > 3:
            found.say(
                Level.NOTE, f"{fixed} is turned half a turn from {twin}. Targets that you type must be in {fixed}."
            )
    if not hand.topic:
        if not frames.is_named_tip(hand.settings.ee_frame):
            found.say(Level.NOTE, f"{hand.settings.ee_frame} is not named like a hand. --ee-frame takes another frame.")
    elif tip := _measured_point(hand):
        name, metres, radians = tip
        if metres < SAME_POINT and radians < 0.1:
            found.parameters["ee_tip"] = name
            found.say(Level.OK, f"It is the pose of TF's {name}.")
            if metres > CALIBRATED:
                found.say(
                    Level.NOTE,
                    f"The two differ by {1000 * metres:.0f} mm. The robot's description may lack its calibration; "
                    "a UR gets that from ur_calibration.",
                )
        else:
            found.say(
                Level.NOTE,
                f"It is {100 * metres:.1f} cm and {np.degrees(radians):.0f} degrees from TF's {name}. To execute, add "
                "this tool point to the robot's description, and name it as ee_tip.",
            )


def _measured_point(hand: Hand) -> tuple[str, float, float] | None:
    """The two sources are not sampled together, so TF's newest values are compared with the last few poses."""
    recent = geometry.oriented(hand.poses[hand.timing.received > hand.timing.received[-1] - 0.3])
    recent[:, 3:] = geometry.unit(recent[:, 3:])
    found = (
        frames.nearest_tip(hand.tree, hand.settings.fixed_frame, pose) for pose in recent[:: len(recent) // 40 + 1]
    )
    return min(filter(None, found), key=lambda tip: tip[1] + 0.1 * tip[2], default=None)


def sentence(fault: str) -> str:
    return f"{fault[0].upper()}{fault[1:]}." if fault else ""


def offset(delay: float) -> str:
    """Of stamps from a clock, in words."""
    size = abs(delay)
    amount = (
        f"{size:.2f} s" if size < 600 else f"{size / 3600:.1f} hours" if size < 3e7 else f"{size / 3.156e7:.0f} years"
    )
    return f"{amount} {'behind' if delay > 0 else 'ahead of'}"
