"""The monitor and the executor on the simulated tabletop: each teacher's four demonstrations, then fresh layouts.

GIVEN is `points` (the default), `nothing` or `hues`. EACH is the number of executions of each teacher's skill.
"""

import os
import time
from dataclasses import replace
from itertools import count, product

import numpy as np
from joblib import Parallel, delayed

from robonaut_predict.perception.pointed.scene import PointScene
from robonaut_predict.sim.tabletop import Tabletop
from robonaut_predict.sim.tasks import TASKS
from robonaut_predict.sim.teachers import TEACHERS
from robonaut_predict.sim.trials import DISTURBANCES, TICK, execute, teach
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.monitor import Monitor
from robonaut_predict.skill.options import LearnOptions
from robonaut_predict.skill.runs import RunEvent

SEED, GIVEN = int(os.environ.get("SEED", 3_000_000)), os.environ.get("GIVEN", "points")
EACH = int(os.environ.get("EACH", 8))
LOOKS = ["colour"] if GIVEN == "hues" else ["colour", "grey"]


def taught(name, look, teacher):
    """The table, the skill, and the first seed that teaching did not use."""
    table, first = Tabletop(0, grey=look == "grey"), SEED + 1000 * teacher + 10_000 * LOOKS.index(look)
    runs = [teach(table, name, TEACHERS[teacher], first + i) for i in range(4)]
    table.reset(first)
    scenes = {"nothing": None, "hues": TASKS[name].scene, "points": PointScene(runs[0].images[0], table.points(name))}
    return table, learn_skill(runs, scenes[GIVEN], LearnOptions(name)), first + 100


def verdicts(name, look, teacher):
    table, skill, first = taught(name, look, teacher)
    rows = []
    for i in range(EACH):
        disturbance = ("", *DISTURBANCES)[i % 4]
        outcome = execute(table, skill, first + i, disturbance)
        if outcome.worked != bool(outcome.verdict):
            print(
                f"  {name}, {look}, seed {first + i}, {disturbance or 'undisturbed'}: "
                f"{'worked' if outcome.worked else 'failed'}, but {outcome.verdict.verdict}: {outcome.verdict.reason}"
            )
        rows.append((outcome.worked, bool(outcome.verdict)))
    table.close()
    return rows


def monitoring():
    def show(what, rows):
        worked, passed = np.array(rows).T
        print(
            f"{what}: {len(rows)} executions, {(~worked).sum()} failed; {(worked == passed).mean():.1%} right; "
            f"{(passed & ~worked).sum()} failures called success",
            flush=True,
        )

    everything = []
    with Parallel(2) as parallel:
        for name, look in product(TASKS, LOOKS):
            parts = parallel(delayed(verdicts)(name, look, i) for i in range(len(TEACHERS)))
            everything += (rows := [row for part in parts for row in part])
            show(f"{name}, {look}", rows)
    show("all", everything)


def watched(table, skill, seed, disturbance):
    """An execution, and when the monitor first warned: at a keyframe, or on an image between, ten a second."""
    monitor, ticks, warnings = Monitor(skill), count(), []

    def film(table, events):
        if warnings or not (RunEvent.KEYFRAME in events or (monitor.scores and next(ticks) % round(0.1 / TICK) == 0)):
            return
        image, begun = table.look(), time.process_time()
        if reason := monitor.add(image).reason if RunEvent.KEYFRAME in events else monitor.watch(table.time, image):
            warnings.append((table.time + time.process_time() - begun, reason))

    outcome = execute(table, replace(skill, objects=None, appearance=None), seed, disturbance, film)
    return outcome, warnings[0] if warnings else (np.inf, "")


def drops(name, look, teacher):
    table, skill, first = taught(name, look, teacher)
    stopped, delays = [], []
    for i in range(EACH):
        outcome, (when, reason) = watched(table, skill, first + i, "slip" if i % 4 == 3 and name != "close_box" else "")
        if outcome.dropped_at is not None:
            delays.append(when - outcome.dropped_at)
        elif outcome.worked:
            stopped.append(bool(reason))
            if reason:
                print(f"  {name}, {look}, seed {first + i} worked, but was stopped: {reason}")
    table.close()
    return stopped, delays


def watching():
    jobs = [(name, look, i % len(TEACHERS)) for i, (look, name) in enumerate(product(LOOKS, TASKS))]
    parts = Parallel(2)(delayed(drops)(*job) for job in jobs)
    stopped, delays = ([value for part in parts for value in part[i]] for i in (0, 1))
    print(f"{sum(stopped)} of {len(stopped)} good executions were stopped")
    print(f"seconds from a drop to the warning: {' '.join(f'{delay:.1f}' for delay in sorted(delays))}")
