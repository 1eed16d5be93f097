"""Generated overhead images: a red cube goes round by the top of the table into a blue bowl."""

import cv2
import numpy as np

from robonaut_predict.perception.hue.colour import Colour
from robonaut_predict.perception.hue.scene import HueScene
from robonaut_predict.skill.runs import Keyframe, Run

SCENE = HueScene({"cube": Colour((345, 15), 0.5, 0.2), "bowl": Colour((200, 250), 0.5, 0.2)})
RED, BLUE = (30, 30, 200), (190, 70, 20)


def table(clutter=True):
    image = np.full((360, 480, 3), (140, 150, 160), np.uint8)
    for x, y in np.random.default_rng(0).integers(10, [470, 350], (40, 2)).tolist():
        cv2.rectangle(image, (x, y), (x + 9, y + 5), (70, 70, 70), -1)
    if clutter:  # larger than the cube, and of its colour
        cv2.rectangle(image, (20, 20), (62, 62), RED, -1)
    return image


def picture(cube, bowl=(370, 250), seed=0, arm=None, clutter=True):
    image = table(clutter)
    cv2.circle(image, (int(bowl[0]), int(bowl[1])), 45, BLUE, -1)
    if cube is not None:
        x, y = int(cube[0]), int(cube[1])
        cv2.rectangle(image, (x - 14, y - 14), (x + 14, y + 14), RED, -1)
    if arm is not None:
        cv2.line(image, (int(arm[0]), int(arm[1])), (int(arm[0]) - 60, 400), (150, 165, 200), 30)
    return cv2.add(image, np.random.default_rng(seed).normal(0, 2, image.shape).astype(np.int8), dtype=cv2.CV_8U)


def way(seed):
    """The cube's places and the bowl's, in one layout."""
    rng = np.random.default_rng(seed)
    start, bowl = rng.uniform([80, 240], [130, 290]), rng.uniform([350, 235], [390, 275])
    return [start, start, rng.normal([240, 60], 3), bowl + rng.normal(0, 2, 2)], bowl


def images(seed, arm=False):
    places, bowl = way(seed)
    return [
        picture(place, bowl, seed + i, place + np.array([-14, 8]) if arm else None) for i, place in enumerate(places)
    ]


def run(seed, frames=None, **options):
    frames = images(seed, **options) if frames is None else frames
    return Run(f"run_{seed}", [Keyframe()] * len(frames), frames)


def save(folder, frames):
    folder.mkdir(parents=True)
    for i, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{i * 4}.png"), frame)  # 0, 4, 8, 12: only their natural order is right
    return folder
