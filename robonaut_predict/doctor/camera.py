"""Finds the overhead camera, and checks its images and its clock."""

from __future__ import annotations

import numpy as np

from ..core.errors import InputError, listing
from ..core.transforms import MissingTransform
from ..io.images import IMAGES, encoding_of, from_message
from ..io.selection import colour_cameras, unreadable_cameras
from ..io.topics import words
from ..locator.camera import Camera
from ..perception.feed import MAX_AGE, MAX_OFFSET
from . import frames
from .findings import Findings, Level
from .hand import Hand, offset, sentence
from .survey import CAMERA_INFO, Survey

_ON_THE_ARM = {"wrist", "hand", "gripper", "eye"}
_DRAWN = {"dbg", "debug", "annotated", "result", "overlay", "detections", "markers", "aligned"}
_RAW = {"raw", "color", "rgb"}


def cameras(survey: Survey, given: str, hand: Hand) -> list[str]:
    """The colour cameras' topics, the likeliest first."""
    return sorted(
        [survey.given(given, IMAGES)] if given else colour_cameras(survey),
        key=lambda topic: (
            bool(words(topic) & _DRAWN),
            _moves(survey, topic, hand),
            not words(topic) & _RAW,
            len(topic),
        ),
    )


def no_camera(survey: Survey) -> str:
    silent = [topic for topic, kind in survey.types.items() if kind in IMAGES and not survey.counts[topic]]
    return unreadable_cameras(survey) or (f"nothing came on {listing(silent)}" if silent else "no camera was found")


def _moves(survey: Survey, topic: str, hand: Hand) -> bool:
    frame = survey.first(topic).header.frame_id.lstrip("/")
    return bool(words(topic) & _ON_THE_ARM or frames.joints(hand.tree, frame) > 1)


def calibration(survey: Survey, topic: str, hand: Hand) -> Camera | None:
    """From the CameraInfo beside a camera's topic, if that is calibrated. Its pose is NaN unless TF has it."""
    name = topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
    if name not in survey.topics([CAMERA_INFO]) or not (info := survey.first(name)).k[0]:
        return None
    matrix, distortion = np.reshape(info.k, (3, 3)), np.array(info.d, float)
    if "rect" in words(topic):
        matrix, distortion = np.reshape(info.p, (3, 4))[:, :3], np.zeros(5)
    elif distortion.any() and info.distortion_model not in ("plumb_bob", "rational_polynomial"):
        raise InputError(f"{name} has the distortion model '{info.distortion_model}'; use the rectified image")
    try:
        pose = hand.tree.lookup(hand.settings.fixed_frame, info.header.frame_id.lstrip("/"))
    except MissingTransform:
        pose = np.full(7, np.nan)
    return Camera((info.width, info.height), matrix, distortion if distortion.any() else np.zeros(5), pose)


def check_camera(survey: Survey, given: str, hand: Hand, found: Findings) -> None:
    found.about("Camera")
    if not (likely := cameras(survey, given, hand)):
        found.say(Level.NOTE, f"{sentence(no_camera(survey))} Alarms need no camera; the monitor does.")
        return
    topic, *others = likely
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
    if _moves(survey, topic, hand):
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
