"""Drawn footage: an arm carries the cube of pictures.py, and a person puts it back."""

from functools import cache

import cv2
import numpy as np
import pictures

HOME, START, BOWL, FLOOR, AWAY = (240, 40), (100, 260), (370, 250), (260, 290), (100, 440)
SIZE = (240, 180)


def attempt(end, start=START):
    """Rows of (seconds to get there, arm, cube, person's hand)."""
    above = (end[0], 140)
    return [
        (0, HOME, start, AWAY),
        (0.6, HOME, start, AWAY),
        (1, start, start, AWAY),
        (0.5, start, start, AWAY),
        (1, above, above, AWAY),
        (0.6, end, end, AWAY),
        (1, HOME, end, AWAY),
        (1.2, HOME, end, AWAY),
    ]


def reset(end, pause=0.0):
    half = (200, 300)
    return [
        (0.6, HOME, end, end),
        (0.4, HOME, half, half),
        (pause, HOME, half, half),
        (0.4, HOME, START, START),
        (0.5, HOME, START, AWAY),
    ]


@cache
def _table():
    return pictures.picture(None)


@cache
def _noise(seed):
    return np.random.default_rng(seed).normal(0, 2, (*SIZE[::-1], 3)).astype(np.int8)


def frames(script, rate=10):
    times, places = np.cumsum([row[0] for row in script]), np.array([row[1:] for row in script]).reshape(-1, 6)
    images = []
    for t in np.arange(round(times[-1] * rate) + 1) / rate:
        x, y, cube_x, cube_y, hand_x, hand_y = (round(np.interp(t, times, column)) for column in places.T)
        image = _table().copy()
        cv2.line(image, (x, y - 35), (240, -150), (40, 40, 40), 36)
        cv2.line(image, (hand_x, hand_y + 35), (hand_x - 40, 600), (120, 170, 240), 40)
        cv2.rectangle(image, (cube_x - 14, cube_y - 14), (cube_x + 14, cube_y + 14), (30, 200, 30), -1)
        image = cv2.resize(image, SIZE, interpolation=cv2.INTER_AREA)
        images.append(cv2.add(image, _noise(len(images) % 53), dtype=cv2.CV_8U))
    return images


def cube_at(image, place):
    blue, green, red = image[place[1] // 2, place[0] // 2].astype(int)
    return green > 2 * max(blue, red)


def at_start(image):
    arm_home, no_hand = image[2, HOME[0] // 2].max() < 70, image[-3, :, 2].max() < 210
    return cube_at(image, START) and arm_home and no_hand and (image[30:, :].max(axis=2) < 50).sum() < 20


def at_goal(image):
    return cube_at(image, BOWL)


def video(path, images, rate=10):
    codec = {".avi": "MJPG", ".webm": "VP80"}.get(path.suffix.lower(), "mp4v")
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*codec), rate, images[0].shape[1::-1])
    for image in images:
        writer.write(image)
    writer.release()
    return path
