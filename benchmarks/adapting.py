"""What adapting gains the shipped model in simulated shifts, on rigs and operators that it has never seen."""

import os

import numpy as np

from robonaut_predict.intent.data.extraction import ReachSpan
from robonaut_predict.intent.default import default_model
from robonaut_predict.intent.evaluation.shifts import ScoredShift, match_alarms
from robonaut_predict.intent.options import PredictOptions
from robonaut_predict.intent.shift import Shift
from robonaut_predict.sim.devices import Style
from robonaut_predict.sim.rigs import Rig
from robonaut_predict.sim.work import simulate_work

SHIFTS, GRASPS, TARGETS = int(os.environ.get("SHIFTS", 40)), 36, 4
ORDERS = {
    "random": lambda rng: rng.integers(TARGETS, size=GRASPS),
    "habitual": lambda rng: np.resize(rng.permutation(TARGETS), GRASPS),
    "habitual, but random in the last third": lambda rng: np.append(
        np.resize(rng.permutation(TARGETS), GRASPS * 2 // 3), rng.integers(TARGETS, size=GRASPS // 3)
    ),
}


def grasp_rows(model, order, seed, adapt):
    """For each grasp: the share of its reach with warning, whether it was missed, and its false alarms."""
    rng = np.random.default_rng(20_000 + seed)
    rig, style = Rig.draw(rng, TARGETS), Style.draw(rng)
    work = simulate_work(rig, style, order(rng), rng)
    times, targets = work.track.times, rig.targets
    grasps = [ReachSpan(targets[k].label, times[start], times[end]) for k, start, end in work.reaches]
    alarms = match_alarms(Shift(model, targets, PredictOptions(adapt=adapt)).feed(work.track), grasps)
    warnings = np.array(ScoredShift("", "", 0, times[-1], grasps, alarms).warnings)
    false = np.zeros(GRASPS + 1)
    for alarm in alarms:  # a reach that the operator gave up was rightly foretold
        meant = work.truth[np.searchsorted(times, alarm.start)]
        if alarm.grasp is None and (meant < 0 or targets[meant].label != alarm.target):
            false[np.searchsorted([grasp.end for grasp in grasps], alarm.start)] += 1
    share = np.minimum(np.nan_to_num(warnings) / [grasp.end - grasp.start + 1e-9 for grasp in grasps], 1)
    return np.c_[share, np.isnan(warnings), false[:-1]]


def adapting():
    print(f"{SHIFTS} shifts of {GRASPS} grasps. In the first and the last third: share with warning / missed / false")
    for name, order in ORDERS.items():
        for adapt in (False, True):
            rows = np.array([grasp_rows(default_model(), order, seed, adapt) for seed in range(SHIFTS)])
            thirds = [" / ".join(f"{value:.3f}" for value in part.mean((0, 1))) for part in np.split(rows, 3, 1)[::2]]
            print(f"  {name}, {'adapting' if adapt else 'fixed'}: {thirds[0]}, then {thirds[1]}", flush=True)
