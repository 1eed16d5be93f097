"""Operator station and robot in two network namespaces, over a link with delay, loss and a partition. Needs root.

The link is two tap devices and a relay in this process, so nothing leaves the namespaces.
"""

import fcntl
import os
import random
import select
import struct
import subprocess
import sys
import tempfile
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

from robonaut_predict.core import geometry
from robonaut_predict.core.targets import Target
from robonaut_predict.intent.options import TrainOptions
from robonaut_predict.intent.training.train import train
from robonaut_predict.io.intent_model import save_intent_model
from robonaut_predict.io.skill_model import save_skill
from robonaut_predict.io.targets import targets_csv
from robonaut_predict.sim.operator import simulate_reaches
from robonaut_predict.sim.scene import SCENES
from robonaut_predict.sim.tabletop import HOME, Tabletop
from robonaut_predict.sim.teachers import TEACHERS
from robonaut_predict.sim.trials import teach
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.options import LearnOptions

DELAY, LOSS, SEED = 1.0, 0.05, 50
_TUNSETIFF, _TAP_WITHOUT_INFO = 0x400454CA, 0x1002


def prepare(work):
    table = Tabletop(0)
    runs = [teach(table, "close_box", TEACHERS[0], seed) for seed in range(4)]
    save_skill(work / "close_box.yaml", learn_skill(runs, SCENES["close_box"], LearnOptions("close_box")))
    table.reset(SEED)
    targets = [
        Target(name, geometry.compose(table.layout[name], geometry.make_pose((0, 0, 0.2))), skill="close_box")
        for name in ("box", "red")
    ]
    table.close()
    trials = simulate_reaches(5, 8, 0, targets, HOME, delayed=False)
    save_intent_model(work / "intent.yaml", replace(train(trials, targets, TrainOptions()), frame="world"))
    (work / "targets.csv").write_text(targets_csv(targets))


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


def tap(namespace, address):
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, _TUNSETIFF, struct.pack("16sH", namespace.encode(), _TAP_WITHOUT_INFO))
    ip("link", "set", namespace, "netns", namespace)
    ip("-n", namespace, "address", "add", f"{address}/24", "dev", namespace)
    for name in ("lo", namespace):
        ip("-n", namespace, "link", "set", name, "up")
    ip("-n", namespace, "route", "add", "224.0.0.0/4", "dev", namespace)
    return device


def relay(devices, cut, done):
    flying, rng = deque(), random.Random(0)
    while not done():
        for device in select.select(devices, [], [], 0.005)[0]:
            frame = os.read(device, 65536)
            if rng.random() > LOSS and not cut.exists():
                flying.append((time.monotonic() + DELAY, devices[device == devices[0]], frame))
        while flying and flying[0][0] < time.monotonic():
            os.write(*flying.popleft()[1:])


def link():
    names, devices, sides = [f"{side}{os.getpid()}" for side in ("station", "robot")], [], []
    with tempfile.TemporaryDirectory() as folder:
        prepare(work := Path(folder))
        try:
            for i, (name, side) in enumerate(zip(names, ("station", "robot"))):
                ip("netns", "add", name)
                devices.append(tap(name, f"10.87.0.{i + 1}"))
                sides.append(
                    subprocess.Popen(
                        ["ip", "netns", "exec", name, sys.executable, "-m", "benchmarks.link_sides", side, work],
                        env={
                            **os.environ,
                            "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
                            "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",
                        },
                    )
                )
            relay(devices, work / "cut", lambda: any(side.poll() is not None for side in sides))
        finally:
            (work / "over").touch()
            codes = [side.wait() for side in sides]
            for device in devices:
                os.close(device)
            for name in names:
                subprocess.run(["ip", "netns", "delete", name], check=False)
        assert codes == [0, 0]
        sent, heard = ((work / f"{side}.alarms").read_text().splitlines() for side in ("station", "robot"))
        assert heard == [line for line in sent if line in heard]
        print(
            f"{len(heard)} of {len(sent)} alarms and retractions arrived, in order "
            f"({DELAY:g} s each way, {LOSS:.0%} loss)"
        )
