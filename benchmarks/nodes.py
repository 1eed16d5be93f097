"""The nodes as processes against plain rclpy nodes, and under long load."""

import os
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pictures
import workbench
from bench import Bench
from geometry_msgs.msg import PoseStamped
from rclpy.serialization import serialize_message
from robonaut_predict.msg import IntentAlarm, KeyframeEvent, KeyframeScore
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from robonaut_predict.intent.options import TrainOptions
from robonaut_predict.intent.resampling import resample
from robonaut_predict.intent.training.train import train
from robonaut_predict.io.intent_model import save_intent_model
from robonaut_predict.io.messages import header_stamp
from robonaut_predict.io.skill_model import save_skill
from robonaut_predict.io.targets import targets_csv
from robonaut_predict.nodes.support import conversions, qos
from robonaut_predict.nodes.support.client import ros
from robonaut_predict.nodes.support.inbox import Inbox
from robonaut_predict.sim.operator import HANDRAILS, simulate_reaches
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.options import LearnOptions

from .timing import compare, seconds


def cpu(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def megabytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


@contextmanager
def bench():
    with ros(), tempfile.TemporaryDirectory() as name:
        made = Bench(Path(name))
        save_intent_model(
            made.folder / "intent.yaml", train(simulate_reaches(5, 8, 0, delayed=False), HANDRAILS, TrainOptions())
        )
        skill = learn_skill(
            [pictures.run(0, list(map(wide, pictures.images(seed)))) for seed in range(4)],
            pictures.SCENE,
            LearnOptions("cube"),
        )
        save_skill(made.folder / "cube.yaml", skill)
        try:
            yield made
        finally:
            made.finish()


@contextmanager
def peer(made, kind):
    process = subprocess.Popen([sys.executable, Path(__file__).with_name("peers.py"), kind, made.get_namespace()])
    try:
        yield process
    finally:
        process.terminate()  # a killed reader would hold up a reliable publisher
        with suppress(subprocess.TimeoutExpired):  # rclpy now and then misses the signal
            process.wait(5)
        process.kill()


def wide(image):
    return cv2.resize(cv2.copyMakeBorder(image, 0, 0, 80, 80, cv2.BORDER_REPLICATE), (1280, 720))


class Stream:
    """Serialized messages at a steady rate, stamped as they leave."""

    def __init__(self, publisher, messages):
        self.publisher, self.raws, self.sent = publisher, [serialize_message(message) for message in messages], 0

    def send(self, stamp):
        raw = self.raws[self.sent % len(self.raws)]
        self.publisher.publish(raw[:4] + struct.pack("<iI", int(stamp), int(stamp % 1 * 1e9)) + raw[12:])
        self.sent += 1

    def run(self, duration, rate, meanwhile=lambda: None):
        begun = time.monotonic()
        for i in range(int(duration * rate)):
            while (left := begun + i / rate - time.monotonic()) > 0:
                time.sleep(min(left, 0.0005))
                meanwhile()
            self.send(time.time())


def reaching(made, listeners, step=0.001):
    there = [resample(trial.track, step) for trial in simulate_reaches(1, 1, 7, delayed=False)]
    poses = np.concatenate([part[::way] for part in there for way in (1, -1)])
    return Stream(
        made.speak(PoseStamped, "ee_pose", False, listeners), [conversions.pose_stamped(p, 0, "world") for p in poses]
    )


def side_by_side(name, stream, rate, ours, theirs, unit, scale):
    """Both get the same messages at the same time."""
    used = []

    def product():
        before = cpu(ours), cpu(theirs)
        stream.run(4, rate)
        used[:] = [(cpu(process) - start) / (4 * rate) for process, start in zip((ours, theirs), before)]
        return used[0]

    compare(name, product, lambda: used[1], unit, scale)


def predictor():
    with bench() as made:
        (targets := made.folder / "targets.csv").write_text(targets_csv(HANDRAILS))
        model = made.folder / "intent.yaml" if "TRAINED" in os.environ else "default"
        ready = seconds(partial(made.start, "intent_predictor", model=model, targets=targets))
        (node,) = made.processes
        Inbox(made, MarkerArray, "intent/markers", qos.STATE)
        with peer(made, "poses") as empty:
            stream = reaching(made, 2)
            side_by_side("intent_predictor's CPU for a pose at 1 kHz, markers on", stream, 1000, node, empty, "us", 1e6)
        health = made.health("intent_predictor")
        made.pause(2.5)
        print(
            f"  {health()[1][made.get_namespace() + '/ee_pose']} of {stream.sent} poses arrived; "
            f"ready in {ready:.1f} s; "
            f"{megabytes(node):.0f} MB"
        )
        with peer(made, "republish"):
            inboxes = {
                "alarm": Inbox(made, IntentAlarm, "intent/alarm", qos.EVENTS),
                "echo": Inbox(made, PoseStamped, "echo", qos.STREAM),
            }
            delays = {name: [] for name in inboxes}
            made.pause(3)

            def collect():
                for name, inbox in inboxes.items():
                    delays[name] += [time.time() - header_stamp(raw) for raw, _ in inbox.drain()]

            stream.run(1, 1000, collect)
            delays = {name: [] for name in inboxes}
            for gap in np.random.default_rng(0).uniform(1.1, 1.2, 8):  # or the steps stay in phase with the batches
                stream.run(7, 1000, collect)
                made.call("intent/reset")
                time.sleep(gap)
                list(inboxes["alarm"].drain())
        for name, values in delays.items():
            print(
                f"  pose to {name}: median {np.median(values) * 1e3:.1f} ms, "
                f"p99 {np.percentile(values, 99) * 1e3:.1f} ms "
                f"({len(values)} messages)"
            )


def score_keyframes(made, stream, count):
    """The seconds from each event to its score. The image is there before the event."""
    events, scores, delays = (
        made.speak(KeyframeEvent, "keyframe_events"),
        made.listen(KeyframeScore, "monitor/keyframe_score"),
        [],
    )
    for run in range(count // 4):
        stream.sent = 0
        events.publish(KeyframeEvent(event=KeyframeEvent.START, run_id=str(run)))
        for _ in range(4):
            stream.send(stamp := time.time())
            time.sleep(0.02)
            scores.clear()
            begun = time.perf_counter()
            events.publish(
                KeyframeEvent(header=conversions.header(stamp), event=KeyframeEvent.KEYFRAME, run_id=str(run))
            )
            made.until(lambda: scores)
            assert scores[0].step, scores[0].reason
            delays.append(time.perf_counter() - begun)
        events.publish(KeyframeEvent(event=KeyframeEvent.FINISH, run_id=str(run)))
    return np.array(delays) * 1e3


def filming(made, listeners, size=(1280, 720)):
    return Stream(
        made.speak(Image, "image", listeners=listeners, qos=qos.images(True)),
        [
            conversions.image(cv2.resize(wide(image), size, interpolation=cv2.INTER_AREA), 0)
            for image in pictures.images(9)
        ],
    )


def monitor():
    with bench() as made:
        ready = seconds(partial(made.start, "execution_monitor", skills=made.folder / "cube.yaml", failed_runs=""))
        (node,) = made.processes
        with peer(made, "images") as empty:
            stream = filming(made, 2)
            side_by_side("execution_monitor's CPU for a 720p frame at 30 Hz", stream, 30, node, empty, "ms", 1e3)
        delays = score_keyframes(made, stream, 100)
        print(
            f"  event to score, over ROS: median {np.median(delays):.1f} ms; "
            f"ready in {ready:.1f} s; {megabytes(node):.0f} MB"
        )


def live_score():
    with bench() as made:
        save_skill(made.folder / "nut.yaml", learn_skill([workbench.run(seed) for seed in range(4)]))
        ready = seconds(partial(made.start, "execution_monitor", skills=made.folder / "nut.yaml", failed_runs=""))
        camera = made.speak(Image, "image", qos=qos.images(True))
        films = ([conversions.image(image, 0) for image in workbench.film(seed)] for seed in range(20, 35))
        delays = np.concatenate([score_keyframes(made, Stream(camera, film), 4) for film in films])
        print(
            f"event to score, by appearance: median {np.median(delays):.0f} ms, at most {delays.max():.0f} ms; "
            f"ready in {ready:.1f} s; {megabytes(*made.processes):.0f} MB"
        )


def soak():
    with bench() as made:
        node = made.start("intent_predictor", model=made.folder / "intent.yaml")
        health, stream = made.health("intent_predictor"), reaching(made, 1)
        for _ in range(4):
            before = cpu(node)
            for i in range(250_000):
                stream.send(1000 + stream.sent / 1000)
                if i % 20 == 0:
                    time.sleep(0.001)
            made.pause(2.5)
            print(
                f"  {stream.sent} poses sent, {health()[1][made.get_namespace() + '/ee_pose']} arrived: "
                f"{megabytes(node):.0f} MB, {(cpu(node) - before) / 250_000 * 1e6:.0f} us each"
            )


def soak_keyframes():
    """On small images: a lone large one can wait for the middleware's next heartbeat."""
    with bench() as made:
        nodes = [
            made.start("execution_monitor", skills=made.folder / "cube.yaml", failed_runs=""),
            made.start("keyframe_recorder", "keyframe_events:=unheard", output=made.folder / "runs"),
        ]
        stream = filming(made, 2, (480, 270))
        for part in range(1, 4):
            delays, waits = score_keyframes(made, stream, 800), []
            made.call("recorder/start")
            timer = made.create_timer(0.03, lambda: stream.send(time.time()))
            waits = [seconds(partial(made.call, "recorder/keyframe")) for _ in range(300)]
            made.destroy_timer(timer)
            made.call("recorder/finish")
            print(
                f"  {800 * part} keyframes scored: {megabytes(nodes[0]):.0f} MB, median {np.median(delays):.1f} ms; "
                f"{300 * part} recorded: {megabytes(nodes[1]):.0f} MB, median {np.median(waits) * 1e3:.0f} ms"
            )
