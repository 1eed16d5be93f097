"""`keyframe_recorder` and `execution_monitor` as their own processes."""

import json
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pictures
import pytest
import workbench

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseStamped
from robonaut_predict.msg import KeyframeEvent, KeyframeScore, NamedPoses, Verdict
from sensor_msgs.msg import CompressedImage, Image, JointState

from robonaut_predict.core import geometry
from robonaut_predict.core.errors import Refused
from robonaut_predict.io.images import read_image
from robonaut_predict.io.runs import read_runs, read_skill_data
from robonaut_predict.io.scenes import write_scene
from robonaut_predict.io.skill_model import save_skill
from robonaut_predict.nodes.support import conversions
from robonaut_predict.perception.images import pack

GOOD = pictures.images(20)


class Studio:
    """A camera and an arm."""

    def __init__(self, ros, listeners=1, kind=Image, reliable=True):
        self.ros, self.stamp, self.kind = ros, 1000.0, kind
        self.camera, self.arm = (
            ros.speak(kind, "image", reliable, listeners),
            ros.create_publisher(PoseStamped, "ee_pose", 100),
        )

    def show(self, image):
        self.stamp += 1
        for late in (-0.05, 0, 0.05):  # x says which pose it was
            self.arm.publish(conversions.pose_stamped(geometry.make_pose((late, 0, 0.3)), self.stamp + late, "base"))
        self.ros.pause(0.03)  # or the image can push best-effort poses out of shared memory
        self.camera.publish(
            conversions.image(image, self.stamp)
            if self.kind is Image
            else CompressedImage(header=conversions.header(self.stamp), format="jpeg", data=pack(image))
        )

    def record(self, images):
        self.ros.call("recorder/start")
        for image in images:
            self.show(image)
            self.ros.until(lambda: self.ros.ask("recorder/keyframe").success)  # refused while the image is on its way
        return Path(self.ros.call("recorder/finish"))


def live_equals_offline(ros, cli, tmp_path, options, taught, others):
    ros.start("keyframe_recorder", output=tmp_path / "runs", skill="cube", image_timeout=30, input_timeout=30)
    studio = Studio(ros, kind=CompressedImage)
    assert cli("skill", "learn", *map(studio.record, taught), *options, "-o", tmp_path / "cube.yaml")[0] == 0
    ros.start("execution_monitor", skills=tmp_path / "cube.yaml", failed_runs=tmp_path / "failed")
    verdicts, scores = ros.listen(Verdict, "monitor/verdict"), ros.listen(KeyframeScore, "monitor/keyframe_score")
    ros.until(lambda: studio.camera.get_subscription_count() == 2)

    def empty_run():
        ros.call("recorder/start")
        ros.call("recorder/discard")
        ros.wait(lambda: verdicts, 2)
        return verdicts

    ros.until(empty_run)  # until the monitor hears the recorder
    runs = [studio.record(images) for images in others]
    ros.until(lambda: verdicts and verdicts[-1].run_id == runs[-1].name)
    empty, verdicts = verdicts[: -len(runs)], verdicts[-len(runs) :]
    assert {(verdict.verdict, verdict.saved_run) for verdict in empty} == {(Verdict.UNKNOWN, "")}

    def checked(folders):
        lines = cli("skill", "check", tmp_path / "cube.yaml", *folders, "--json")[1].splitlines()
        return [(found["verdict"], found["reason"]) for found in map(json.loads, lines)]

    live = [(conversions.OUTCOMES[verdict.verdict], verdict.reason) for verdict in verdicts]
    assert live == checked(runs) and [verdict.run_id for verdict in verdicts] == [run.name for run in runs]
    assert checked(v.saved_run for v in verdicts if v.saved_run) == [found for found in live if found[0] != "success"]
    assert len(scores) == sum(map(len, others))
    return [name for name, _ in live]


def test_live_verdicts_equal_offline_ones_on_generated_images(ros, cli, tmp_path):
    write_scene(tmp_path / "scene.yaml", pictures.SCENE.objects)
    assert live_equals_offline(
        ros,
        cli,
        tmp_path,
        ["--scene", tmp_path / "scene.yaml"],
        map(pictures.images, range(4)),
        [GOOD, GOOD[:3], [GOOD[0], GOOD[1] // 100]],
    ) == ["success", "failure", "unknown"]


def test_live_verdicts_equal_offline_ones_on_real_images(ros, cli, tmp_path, data):
    runs = sorted(read_skill_data(data / "skill" / "cube_in_bowl"), key=lambda pair: not pair[1])
    found = live_equals_offline(
        ros,
        cli,
        tmp_path,
        [],
        [run.images for run, _ in runs[:4]],
        [run.images for run, _ in runs[7:11]],
    )
    assert found == ["success", "success", "failure", "failure"]


def test_the_monitor_warns_of_a_drop_between_keyframes(ros, tmp_path, nut):
    save_skill(tmp_path / "nut.yaml", nut)
    ros.start("execution_monitor", skills=tmp_path / "nut.yaml", failed_runs="", image_timeout=30)
    warnings, scores = (ros.listen(KeyframeScore, f"monitor/{name}") for name in ("warning", "keyframe_score"))
    camera, events = ros.speak(Image, "image"), ros.speak(KeyframeEvent, "keyframe_events")
    camera.publish(conversions.image(workbench.film(20)[0], stamp := time.time()))
    for event in (KeyframeEvent.START, KeyframeEvent.KEYFRAME):
        events.publish(KeyframeEvent(header=conversions.header(stamp), event=event, run_id="dropping"))
    ros.until(lambda: scores)
    rng = np.random.default_rng(0)

    def film():
        image = workbench.picture([workbench.PAD], rng.uniform((420, 100), (540, 200)), rng.integers(99))
        camera.publish(conversions.image(image, time.time()))
        ros.pause(0.1)
        return warnings

    ros.until(film)
    assert scores[0].ok and warnings[0].run_id == "dropping" and "after keyframe 1, something" in warnings[0].reason


def test_missing_weights_stop_the_monitor_at_start_up(ros, tmp_path, nut, monkeypatch):
    from robonaut_predict.nodes import execution_monitor

    save_skill(tmp_path / "nut.yaml", nut)
    monkeypatch.setenv("ROBONAUT_WEIGHTS", str(tmp_path / "weights"))
    code = f"import sys, {execution_monitor.__name__} as node; sys.exit(node.main())"
    command = [sys.executable, "-c", code, "--ros-args", "-p", f"skills:={tmp_path / 'nut.yaml'}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 2 and "robonaut-predict skill weights" in done.stderr
    assert not (tmp_path / "weights").exists()


def test_a_keyframe_holds_what_belongs_together_and_survives_a_kill(ros, tmp_path):
    process = ros.start(
        "keyframe_recorder", output=tmp_path / "runs", skill="../cube", teacher="no", input_timeout=30, image_timeout=30
    )
    with pytest.raises(Refused, match="start one first"):
        ros.call("recorder/keyframe")
    folder = Path(ros.call("recorder/start").split()[-1])
    with pytest.raises(Refused, match=r"nothing on .*/image yet"):
        ros.call("recorder/keyframe")
    studio = Studio(ros, kind=CompressedImage, reliable=False)  # a camera that appears later
    gripper, targets = ros.speak(JointState, "gripper"), ros.speak(NamedPoses, "targets")
    gripper.publish(JointState(name=["elbow", "left_finger"], position=[2.0, 0.01]))
    for image, service in zip(GOOD, ("keyframe", "trajectory", "keyframe", "keyframe")):
        studio.show(image)
        targets.publish(conversions.named_poses({"cube": geometry.make_pose((0.5, 0, 0))}, studio.stamp, "base"))
        assert "sees cube" in ros.call(f"recorder/{service}")
    assert ros.call("recorder/undo") == "3 keyframes left"
    assert read_image(Path(ros.call("recorder/capture_background"))).shape == GOOD[0].shape

    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (10_000, 10_000))  # the disk is full
    with pytest.raises(Refused, match=r"004\.png: File too large"):
        ros.call("recorder/keyframe")
    process.kill()
    process.wait()
    (run,) = read_runs(folder)
    assert folder.parent == tmp_path / "runs" and (run.info.frame, run.info.teacher) == ("base", "no")
    assert run.info.stopped and (run.info.gripper.open, run.info.gripper.closed) == (0.04, 0)
    assert [(k.stamp, k.pose[0], k.gripper, k.targets["cube"][0]) for k in run.keyframes] == [
        (stamp, 0, 0.25, 0.5) for stamp in (1001, 1002, 1003)
    ]
    assert [keyframe.trajectory is not None for keyframe in run.keyframes] == [False, False, True]
    assert all(image.shape == GOOD[0].shape for image in run.images)


def test_a_stale_or_mono_image_is_refused_and_the_recorder_lives(ros, tmp_path):
    process = ros.start("keyframe_recorder", output=tmp_path / "runs", image_timeout=2, input_timeout=60)
    studio = Studio(ros)
    ros.call("recorder/start")
    studio.camera.publish(
        Image(header=conversions.header(1), height=2, width=2, step=2, encoding="mono8", data=bytes(4))
    )
    with pytest.raises(Refused, match="mono8"):
        ros.call("recorder/keyframe")
    studio.show(GOOD[0])
    ros.call("recorder/keyframe")
    ros.pause(2.1)
    with pytest.raises(Refused, match=r"nothing on .*/image for"):
        ros.call("recorder/keyframe")
    assert len(read_runs(Path(ros.call("recorder/discard").split()[-1]))[0].images) == 1
    assert not list((tmp_path / "runs").glob("skill*"))
    ros.call("recorder/start")
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0


def test_skill_teach_drives_the_recorder(ros, tmp_path):
    ros.start("keyframe_recorder", output=tmp_path / "runs", image_timeout=60, input_timeout=60)
    Studio(ros).show(GOOD[0])
    done = subprocess.run(
        ["robonaut-predict", "skill", "teach", "--namespace", ros.get_namespace(), "--keys", "keyframe=k"],
        input="kskkufq",
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (
        done.returncode == 0
        and "keyframe REFUSED" in done.stdout
        and "keyframe 2: 480x360 image; hand at" in done.stdout
    )
    assert len(read_runs(tmp_path / "runs" / "skill_001")[0].keyframes) == 1


def test_the_monitor_never_succeeds_on_a_stale_image_or_a_run_it_joined_late(ros, tmp_path, skill):
    save_skill(tmp_path / "skills" / "cube.yaml", skill)
    ros.start("execution_monitor", skills=tmp_path / "skills", failed_runs="")
    studio, events = Studio(ros), ros.speak(KeyframeEvent, "keyframe_events")
    verdicts, overlays = ros.listen(Verdict, "monitor/verdict"), ros.listen(Image, "monitor/overlay")

    def run(run_id, images, start=True, skill="cube", undo=False):
        def tell(event):
            events.publish(
                KeyframeEvent(
                    header=conversions.header(studio.stamp), event=event, skill=skill, target="t", run_id=run_id
                )
            )

        if start:
            tell(KeyframeEvent.START)
        for image in images:
            if image is None:
                studio.stamp += 1
            else:
                studio.show(image)
            tell(KeyframeEvent.KEYFRAME)
            time.sleep(0.15)
        for event in (*[KeyframeEvent.UNDO] * undo, KeyframeEvent.FINISH):
            tell(event)
        ros.until(lambda: verdicts and verdicts[-1].run_id == run_id)
        return verdicts[-1]

    assert run("a", [*GOOD, GOOD[0]], undo=True).verdict == Verdict.SUCCESS and verdicts[0].target == "t"
    for found, words in (
        (run("b", [*GOOD, None]), "no image on"),
        (run("c", GOOD, start=False), "did not see this run start"),
        (run("d", GOOD, skill="pour"), "'pour' is not one of cube"),
    ):
        assert found.verdict == Verdict.UNKNOWN and words in found.reason
    assert overlays[-1].width == 2 * 480
    ros.start("execution_monitor", skills=tmp_path / "skills", failed_runs="")
    health = ros.health("execution_monitor")
    ros.until(lambda: "more than one" in health()[0])
    assert "more than one execution_monitor" in run("e", GOOD).reason
