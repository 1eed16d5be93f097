"""Scripted tele-operation among three objects and a bin."""

import numpy as np

from robonaut_predict.core import geometry
from robonaut_predict.core.targets import Target, TargetKind
from robonaut_predict.intent.data.trials import Track

RATE = 50
HOME = np.array([0.2, 0, 0.35])
PLACES = {"left": (0.55, 0.22, 0.05), "middle": (0.6, 0, 0.05), "right": (0.55, -0.22, 0.05), "bin": (0.1, -0.45, 0.1)}
PICKS = [Target(name, np.r_[PLACES[name], [np.nan] * 4]) for name in ("left", "middle", "right")]
TARGETS = [*PICKS, Target("bin", np.r_[PLACES["bin"], [np.nan] * 4], kind=TargetKind.PLACE)]


class Drive:
    """Each call adds to the track. `marks` has the time of each grasp."""

    def __init__(self, seconds=1.5, seed=0):
        self.seconds, self.rng, self.marks = seconds, np.random.default_rng(seed), []
        self.rows = np.array([[*HOME, 1.0]])
        self.rest(0.5)

    @property
    def now(self):
        return (len(self.rows) - 1) / RATE

    def _to(self, row, seconds):
        t = np.linspace(0, 1, round(seconds * RATE) + 1)[1:, None]
        self.rows = np.vstack([self.rows, self.rows[-1] + (row - self.rows[-1]) * t**3 * (10 - 15 * t + 6 * t * t)])
        return self

    def go(self, place, offset=(0, 0, 0), share=1.0):
        here = self.rows[-1, :3]
        goal = np.array(PLACES.get(place, HOME)) + offset + self.rng.normal(0, 0.003, 3)
        return self._to([*(here + share * (goal - here)), self.rows[-1, 3]], self.seconds)

    def rest(self, seconds):
        return self._to(self.rows[-1], seconds)

    def grip(self, opening):
        return self._to([*self.rows[-1, :3], opening], 0.3).rest(0.2)

    def fetch(self, *names, opening=0.5, offset=(0, 0, 0)):
        """Grasps each, lets go of it at home, and rests."""
        for name in names:
            self.marks.append(self.go(name, offset).rest(0.3).now)
            self.grip(opening).go("home").grip(1).rest(0.5)
        return self

    def track(self, gripper=True):
        poses = np.c_[self.rows[:, :3], np.tile(geometry.IDENTITY[3:], (len(self.rows), 1))]
        return Track(np.arange(len(poses)) / RATE, poses, self.rows[:, 3] if gripper else None)


def alarms(events):
    return [event for event in events if event.event == "alarm"]


def said(events):
    return [event.target for event in alarms(events)]
