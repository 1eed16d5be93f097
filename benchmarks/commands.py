"""The command line as users call it, on simulated inputs of a usual size and of ten times that."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import bags
import numpy as np
import pictures

from robonaut_predict.core import geometry
from robonaut_predict.core.targets import Target
from robonaut_predict.intent.data.trials import ReachData, Track
from robonaut_predict.intent.resampling import resample
from robonaut_predict.io.reach_data import write_reach_data
from robonaut_predict.io.scenes import write_scene
from robonaut_predict.sim.operator import HANDRAILS, simulate_reaches, simulate_shift

from .timing import compare

READ_ONLY = """import sys, pathlib
from rosbags.highlevel import AnyReader
with AnyReader([pathlib.Path(sys.argv[1])]) as reader:
    for connection, _, raw in reader.messages():
        reader.deserialize(raw, connection.msgtype)"""


def cost(*command):
    """Seconds, and peak megabytes. A fresh process starts the command, or it would inherit this one's peak."""
    probe = (
        "import resource, subprocess, sys, time; t = time.perf_counter(); "
        "assert subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode < 2; "
        "print(time.perf_counter() - t, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)"
    )
    return tuple(map(float, subprocess.check_output([sys.executable, "-c", probe, *map(str, command)]).split()))


def write_bag(path, seconds):
    track, _ = simulate_shift(seconds, 3)
    poses = resample(track, 0.002)[: seconds * 500]
    return bags.write(path, bags.of_track(Track(np.arange(len(poses)) * 0.002, poses)))


def bag():
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        write_reach_data(work / "data", ReachData(simulate_reaches(5, 8, 0, delayed=False), HANDRAILS))
        cost("robonaut-predict", "intent", "train", work / "data", "-o", work / "model.yaml")
        for seconds in (360, 3600):
            path = write_bag(work / f"bag_{seconds}", seconds)
            predict = partial(cost, "robonaut-predict", "intent", "predict", work / "model.yaml", path)
            compare(
                f"intent predict on {seconds} s at 500 Hz",
                lambda predict=predict: predict()[0],
                lambda path=path: cost(sys.executable, "-c", READ_ONLY, path)[0],
                "s",
                1,
                rounds=3,
            )
            print(
                f"  {predict()[1]:.0f} MB; intent extract: "
                + "{:.1f} s, {:.0f} MB".format(
                    *cost(
                        "robonaut-predict",
                        "intent",
                        "extract",
                        path,
                        "--targets",
                        work / "data" / "targets.csv",
                        "-o",
                        f"{path}_data",
                    )
                )
            )


def commands():
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)

        def show(size, *arguments):
            print(
                f"{' '.join(map(str, arguments[:2]))}, {size}: "
                + "{:.2f} s, {:.0f} MB".format(*cost("robonaut-predict", *arguments)),
                flush=True,
            )

        show("no input", "--help")
        many = [
            Target(f"t{i}", geometry.make_pose((0.65, 0.3 * np.cos(i * 0.314), 0.3 + 0.3 * np.sin(i * 0.314))))
            for i in range(20)
        ]
        for targets, each in ((HANDRAILS, 10), (HANDRAILS, 100), (many, 10)):
            trials = simulate_reaches(4, each, 0, targets, delayed=False)
            size, data = f"{len(trials)} reaches, {len(targets)} targets", work / f"data_{len(targets)}_{each}"
            write_reach_data(data, ReachData(trials, targets))
            show(size, "intent", "train", data, "-o", data / "m.yaml")
            show(size, "intent", "predict", data / "m.yaml", *(data / "trials").iterdir())
            show(size, "intent", "evaluate", data, "--report", data / "r.html")
            show(size, "intent", "tune", data, "-o", data / "t.yaml")
        for count in (4, 40):
            size, data = f"{count} runs", work / f"skill_{count}"
            runs = [pictures.save(data / f"run_{i}", pictures.images(i)) for i in range(count)]
            write_scene(data / "scene.yaml", pictures.SCENE.objects)
            (data / "index.csv").write_text("run,outcome\n" + "".join(f"{run.name},success\n" for run in runs))
            show(size, "skill", "learn", *runs, "--scene", data / "scene.yaml", "-o", data / "m.yaml")
            show(size, "skill", "check", data / "m.yaml", *runs)
            show(size, "skill", "show", data / "m.yaml")
            show(size, "skill", "evaluate", data)
