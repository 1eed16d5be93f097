"""Finds the overhead camera, and checks its images and its clock."""

from __future__ import annotations

import numpy as np

from ..core.errors import InputError, listing
from ..io.images import IMAGES, encoding_of, from_message
from ..io.selection import colour_cameras, unreadable_cameras
from ..io.topics import words
from ..perception.feed import MAX_AGE, MAX_OFFSET
from . import frames
from .findings import Findings, Level
from .hand import Hand, offset, sentence
from .survey import Survey

_ON_THE_ARM = {"wrist", "hand", "gripper", "eye"}
_DRAWN = {"dbg", "debug", "annotated", "result", "overlay", "detections", "markers", "aligned"}
_RAW = {"raw", "color", "rgb"}


def check_camera(survey: Survey, given: str, hand: Hand, found: Findings) -> None:
    found.about("Camera")

    def moves(topic: str) -> bool:
        frame = survey.first(topic).header.frame_id.lstrip("/")
        return bool(words(topic) & _ON_THE_ARM or frames.joints(hand.tree, frame) > 1)

    cameras = [survey.given(given, IMAGES)] if given else colour_cameras(survey)
    if not cameras:
        silent = [topic for topic, kind in survey.types.items() if kind in IMAGES and not survey.counts[topic]]
        cause = unreadable_cameras(survey) or (f"nothing came on {listing(silent)}" if silent else "none was found")
        found.say(Level.NOTE, f"{sentence(cause)} Alarms need no camera; the monitor does.")
        return
    topic, *others = sorted(
        cameras, key=lambda topic: (bool(words(topic) & _DRAWN), moves(topic), not words(topic) & _RAW, len(topic))
    )
    try:
        height, width = from_message(message := survey.first(topic)).shape[:2]
    except InputError as error:
        found.say(Level.PROBLEM, f"{topic}: {error}.")
        return
    found.arguments["image"], timing = topic, survey.timing(topic)
    found.say(
        Level.OK, f"{topic}, {width}x{height} {encoding_of(message)}, at {timing.rate:.0f} Hz{survey.quality(topic)}"
    )
    if others:
        found.say(Level.NOTE, f"There is also {listing(others)}; --image-topic chooses.")
    if moves(topic):
        found.say(Level.NOTE, "It seems to move with the arm. The monitor needs a fixed camera.")
    if topic in survey.best_effort and not hasattr(message, "format"):
        found.say(Level.NOTE, "Best effort loses about half of all large images. Set the driver to reliable.")
    if timing.rate < 1.5:
        found.say(Level.NOTE, "That is slow: a second without an image counts as a dead camera. Raise image_timeout.")
    if len(timing.stamps) > 2 and timing.stamps[0] and not np.ptp(timing.stamps):
        found.say(Level.PROBLEM, "Its stamps do not advance, so the monitor takes it for frozen.")
    elif abs(behind := timing.delay - hand.timing.delay) > MAX_AGE and "ignore_stamps" not in found.parameters:
        apart = f"Its stamps are {offset(behind)} the hand's."
        if abs(behind) > MAX_OFFSET:
            found.say(Level.PROBLEM, f"{apart} Teaching refuses that. Give both one clock, such as with chrony.")
        else:
            found.say(Level.NOTE, f"{apart} Hold the hand still for that long at each keyframe.")
