"""Small drawn tasks. A run is a list of layouts; a layout is a list of things, which are drawn in that order."""

import cv2
import numpy as np
import pictures

from robonaut_predict.perception.hue.picking import pick_colour
from robonaut_predict.perception.hue.scene import HueScene
from robonaut_predict.skill.learning.objects import learn_objects
from robonaut_predict.skill.monitoring.object_judge import ObjectJudge
from robonaut_predict.skill.runs import Run

RED, BLUE, GREEN, STEEL, BLACK = pictures.RED, pictures.BLUE, (40, 160, 40), (200, 196, 190), (22, 22, 22)
TABLE = pictures.table(clutter=False)


def block(at, colour=RED, half=(13, 13)):
    corners = np.round([np.subtract(at, half), np.add(at, half)]).astype(int).tolist()
    return lambda image: cv2.rectangle(image, *corners, colour, -1)


def disc(at, colour=BLUE, radius=46):
    return lambda image: cv2.circle(image, np.round(at).astype(int).tolist(), radius, colour, -1)


def fingers(at):
    return [block(np.add(at, (side, 0)), (45, 45, 45), (4, 16)) for side in (-19, 19)]


def between(one, other, share=0.5):
    return np.add(one, share * np.subtract(other, one))


def draw(layout):
    image = TABLE.copy()
    for thing in layout:
        thing(image)
    return image


def hues(layout, points):
    return HueScene({name: pick_colour(draw(layout), *point) for name, point in points.items()})


def learn(scene, runs):
    """The model, its notes, and the runs that were left out."""
    return learn_objects(scene, [Run.from_images(map(draw, run), f"run_{i}") for i, run in enumerate(runs)])


def watch(model, run):
    judge = ObjectJudge(model)
    for layout in run:
        judge.add(draw(layout))
    return judge


def verdict(model, run):
    return watch(model, run).verdict()


STARTS = [(70, 110), (130, 250), (60, 230), (140, 150)]
BOWL = (370, 120)
DROPS = [np.add(BOWL, offset) for offset in ((5, 2), (-4, 5), (0, -6), (-3, -2))]


def carry(start, end, part=block, others=()):
    """Before, grasped, halfway, put down, and let go."""
    held = [[*others, part(at), *fingers(at)] for at in (start, between(start, end), end)]
    return [[*others, part(start)], *held, [*others, part(end)]]


def two_moves(starts, ends, parts=(block, block), first=0):
    places, run = list(starts), []
    for i in (first, 1 - first):
        run += carry(places[i], ends[i], parts[i], [parts[1 - i](places[1 - i])])
        places[i] = ends[i]
    return run
