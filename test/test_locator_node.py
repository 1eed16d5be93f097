"""`objects photo`, `objects learn` and `object_locator`, on a stand-in rig and on the simulator."""

import re
import subprocess
import time

import cv2
import numpy as np
import prisms
import pytest

pytest.importorskip("rclpy")
import rigs
from robonaut_predict.msg import IntentBelief, NamedPoses, ObjectStates
from sensor_msgs.msg import Image

from robonaut_predict.core import geometry
from robonaut_predict.io.detections import pose_array
from robonaut_predict.io.locator_model import load_locator
from robonaut_predict.io.scenes import write_point_scene
from robonaut_predict.locator.locator import Locator
from robonaut_predict.nodes.support import conversions
from robonaut_predict.sim.scene import HEIGHTS


class Uncalibrated(rigs.Rig):
    def build(self):
        self.show(prisms.START)
        self.poses("/ee_pose", 50, "world")
        self.stream(Image, "/image_raw", 5, lambda now: conversions.image(self._picture, now))

    def show(self, places):
        self._picture = prisms.picture(places)


def test_touches_calibrate_a_camera_without_camera_info(ros, tmp_path, request):
    request.addfinalizer((rig := Uncalibrated()).close)
    write_point_scene(tmp_path / "scene.yaml", prisms.scene())
    command = ["robonaut-predict", "objects", "learn", "scene.yaml", "left=0.03", "carton=0,05", "-o", "objects.yaml"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as keys:

        def press(key=" "):
            time.sleep(0.3)
            print(key, end="", file=keys.stdin, flush=True)
            return keys.stdout.readline()

        assert "Put left at a new place (1)" in keys.stdout.readline() and "[space] next" in keys.stdout.readline()
        assert "sees 2 things like left" in press()
        for x, y in ((0.3, -0.12), (0.7, -0.12), (0.5, 0.02), (0.3, 0.18), (0.7, 0.18)):
            rig.show({"left": (x, y, x)})
            assert "Take the hand" in press()
            rig.hand = geometry.make_pose((x, y, 0.215), rigs.DOWN)  # in a frame whose table is at 0.2
            said = press()
        assert float(re.search(r"off by ([\d.]+) mm", said)[1]) < 3 and "press q" in said
        out = keys.communicate("q")[0]
    assert keys.returncode == 0 and re.search(r"carton: (9\d|10\d) x [56]\d mm", out) and "right: has no height" in out
    found = Locator(load_locator(tmp_path / "objects.yaml")).see(0, prisms.picture({"carton": (0.4, 0.1, 0)}))
    assert found["carton"].pose[:3] == pytest.approx((0.4, 0.1, 0.225), abs=0.004)


def test_the_simulator_needs_no_tags(ros, tmp_path, table):
    def run(*words):
        done = subprocess.run(["robonaut-predict", *words], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    ros.start("simulator", tags=False, seed=3)
    table.reset(3)
    points = table.points("place_blocks") | table.points("close_box")
    run("objects", "photo", "-o", "table.png")
    run("skill", "scene", "table.png", *(f"{name}={x},{y}" for name, (x, y) in points.items()), "-o", "scene.yaml")
    run(
        "objects",
        "learn",
        "scene.yaml",
        "-o",
        "objects.yaml",
        *(f"{name}={height}" for name, height in HEIGHTS.items()),
    )
    assert cv2.imread(str(tmp_path / "objects.preview.png")).shape == (480, 640, 3)
    ros.start("object_locator", objects="objects.yaml", use_sim_time=True)
    ros.start("intent_predictor", use_sim_time=True)
    targets, states = ros.listen(NamedPoses, "targets"), ros.listen(ObjectStates, "locator/states")
    beliefs, overlays = ros.listen(IntentBelief, "intent/belief"), ros.listen(Image, "locator/overlay")
    ros.until(lambda: overlays and beliefs and beliefs[-1].targets == sorted(HEIGHTS))
    assert list(states[-1].states) == [ObjectStates.SEEN] * 3 and targets[-1].header.frame_id == "world"
    for name, pose in zip(targets[-1].names, targets[-1].poses):
        assert np.linalg.norm(pose_array(pose)[:2] - table.layout[name][:2]) < 0.008
