"""The locator on the simulated table, in colour and in grey: its error on new layouts, and skills that rely on it.

Each look is learned from one image. LAYOUTS and EACH are the numbers of layouts, and of executions of each skill.
"""

import json
import os
import time
from itertools import product

import numpy as np

from robonaut_predict.core import geometry
from robonaut_predict.locator.locator import Locator
from robonaut_predict.locator.model import learn_finder, learn_locator
from robonaut_predict.perception.pointed.scene import PointScene
from robonaut_predict.sim.scene import HEIGHTS
from robonaut_predict.sim.tabletop import HOME, Tabletop
from robonaut_predict.sim.tasks import TASKS
from robonaut_predict.sim.teachers import TEACHERS
from robonaut_predict.sim.trials import TICK, execute, teach
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.options import LearnOptions

SEED, LAYOUTS, EACH = (int(os.environ.get(*pair)) for pair in (("SEED", 6_000_000), ("LAYOUTS", 200), ("EACH", 5)))


def detector(table, model):
    """For one run, as the node would give it."""
    locator, last = Locator(model), {}

    def detect():
        if table.time > last.get("time", -1) + 0.2:
            locator.move_hand(table.pose("hand")[None], table.finger_goal < 0.02)
            last.update(time=table.time, objects=locator.see(table.time, table.look()))
        return {name: found.pose for name, found in last["objects"].items() if found.known}

    return detect


def errors(table, model, seeds):
    """Metres on the table, and degrees up to a half turn. An object that is not found is infinitely far off."""
    for seed in seeds:
        table.reset(seed)
        for name, found in Locator(model).see(0, table.look()).items():
            truth = table.layout[name]
            turn = np.degrees(geometry.heading_change(truth[3:], found.pose[3:])) - 90 * (name == "box")
            yield (np.linalg.norm(found.pose[:2] - truth[:2]), abs((turn + 90) % 180 - 90)) if found.known else (9, 90)


def hovering(table, model, seeds):
    """Whether each object keeps its place while the open hand comes down to 6 cm above it, as before a hand-over."""
    for seed, name in product(seeds, model.objects):
        table.reset(seed)
        detect, goal = detector(table, model), geometry.make_pose((*table.layout[name][:2], HEIGHTS[name] + 0.06))
        for share in np.linspace(0, 1.4, 15):
            table.command = geometry.blend(HOME, goal, min(share, 1))
            table.advance(0.21)
            known = detect()
        yield name in known


def following(table, model, skill, seed):
    """While a skill moves the objects: the error of each place that is claimed, and the CPU's share."""
    locator, misses, used = Locator(model), [], []

    def look(table, _):
        locator.move_hand(table.pose("hand")[None], table.finger_goal < 0.02)
        if round(table.time / TICK) % 10 == 0:
            image, begun = table.look(), time.process_time()
            found = locator.see(table.time, image)
            used.append((time.process_time() - begun) / (10 * TICK))
            misses.extend(
                np.linalg.norm(found[name].pose[:2] - table.pose(name)[:2]) for name in found if found[name].known
            )

    execute(table, skill, seed, on_tick=look, detector=detector(table, model))
    return misses, used


def locating():
    measured, worked, claimed, shares = [], [], [], []
    for number, look in enumerate(("colour", "grey")):
        table, first = Tabletop(0, grey=look == "grey"), SEED + 10_000 * number
        table.reset(first)
        scene = PointScene(table.look(), table.points("place_blocks") | table.points("close_box"))
        model = learn_locator(scene, learn_finder(scene), table.camera, HEIGHTS, "world")
        measured += (own := list(errors(table, model, range(first + 1000, first + 1000 + LAYOUTS // 2))))
        for i, name in enumerate(model.objects):
            metres, degrees = np.array(own[i :: len(model.objects)]).T
            print(
                f"{look}, {name}: found {(metres < 9).mean():.0%}; median {1000 * np.median(metres):.1f} mm and "
                f"{np.median(degrees):.1f} degrees; worst found {1000 * metres[metres < 9].max():.1f} mm",
                flush=True,
            )
        kept = list(hovering(table, model, range(first + 300, first + 305)))
        print(f"{look}: under the hand, {sum(kept)} of {len(kept)} objects kept their place", flush=True)
        for name, teacher in zip(TASKS, TEACHERS):
            runs = [teach(table, name, teacher, first + 1 + i, detector(table, model)) for i in range(4)]
            skill = learn_skill(runs, None, LearnOptions(name, motion_only=True))
            results = [execute(table, skill, first + 100 + i, detector=detector(table, model)) for i in range(EACH)]
            worked += [result.worked for result in results]
            print(f"{look}, {name}: {[result.error or result.worked for result in results]}", flush=True)
            misses, used = following(table, model, skill, first + 200)
            claimed, shares = claimed + misses, shares + used
        table.reset(first)
        images, locator = [table.look() for _ in range(21)], Locator(model)
        costs = []
        for i, image in enumerate(images):
            begun = time.process_time()
            locator.see(i, image)
            costs.append(1000 * (time.process_time() - begun))
        print(f"{look}: a search takes {costs[0]:.0f} ms of CPU, and an image at rest {np.mean(costs[1:]):.1f} ms")
        table.close()
    print(
        f"during executions: {np.mean(np.array(claimed) > 0.008):.1%} of {len(claimed)} places were over 8 mm off, "
        f"and the worst {1000 * max(claimed):.0f} mm; {np.mean(shares):.0%} of a core at 5 Hz"
    )
    metres, degrees = np.array(measured).T
    figures = {"p95_mm": 1000 * np.percentile(metres, 95), "p95_degrees": np.percentile(degrees, 95)}
    figures |= {"found": (metres < 9).mean(), "worked": np.mean(worked), "executions": len(worked)}
    print(json.dumps({name: round(float(value), 3) for name, value in figures.items()}))
