"""Bags through `intent predict` and `intent extract`."""

import itertools
import json
import re
import shutil
from pathlib import Path

import bags
import numpy as np
import pytest

from robonaut_predict.core import geometry
from robonaut_predict.intent.data.trials import Track
from robonaut_predict.intent.predictor import Predictor
from robonaut_predict.intent.resampling import resample
from robonaut_predict.io.bags import DEFINITIONS, Bag
from robonaut_predict.io.intent_model import save_intent_model
from robonaut_predict.io.reach_data import read_reach_data
from robonaut_predict.io.targets import targets_csv
from robonaut_predict.sim.operator import HANDRAILS, simulate_shift


@pytest.fixture
def model(tmp_path, models):
    save_intent_model(tmp_path / "model.yaml", models())
    return tmp_path / "model.yaml"


@pytest.fixture
def same_as_the_track(cli, model, models, reaches):
    def check(bag, *options):
        status, out, _ = cli("intent", "predict", model, bag, "--json", *options)
        wanted = Predictor(models()).feed(reaches[64].track.times + bags.EPOCH, reaches[64].track.poses)
        found = [json.loads(line) for line in out.splitlines()]
        return (
            status == 0
            and wanted
            and [(e["target"], e["time"]) for e in found]
            == [(event.target, pytest.approx(event.time, abs=1e-6, rel=0)) for event in wanted]
        )

    return check


@pytest.mark.parametrize("storage", ["ros1", "sqlite3", "mcap", "sqlite3+file", "sqlite3+message"])
def test_every_storage_gives_the_tracks_alarms(tmp_path, reaches, same_as_the_track, storage):
    bag = bags.write(tmp_path / "run.bag", bags.of_track(reaches[64].track), storage)  # a ROS 2 folder named *.bag too
    assert same_as_the_track(bag)
    if storage != "ros1":
        (bag / "metadata.yaml").unlink()
        bag.chmod(0o555)
        assert same_as_the_track(bag) and same_as_the_track(next(bag.iterdir()))


def test_unstamped_poses_take_the_time_of_receipt(tmp_path, reaches, same_as_the_track):
    track = reaches[64].track
    assert same_as_the_track(
        bags.write(tmp_path / "bag", [("/p", t, bags.pose(p)) for t, p in zip(track.times, track.poses)])
    )


@pytest.mark.parametrize("storage", ["ros1", "mcap"])
def test_a_tf_chain_is_followed(tmp_path, cli, model, reaches, same_as_the_track, storage):
    track, tool = reaches[64].track, geometry.make_pose((0, 0.1, 0.2), (1, 0, 0))
    bag = bags.write(
        tmp_path / "tf.bag",
        [
            ("/tf_static", 0, bags.tf(0, ("wrist", "tool", tool))),
            *(
                ("/tf", t, bags.tf(t, ("/world", "arm", pose), ("arm", "wrist", geometry.invert(tool))))
                for t, pose in zip(track.times, track.poses)
            ),
        ],
        storage,
    )
    assert same_as_the_track(bag, "--ee-frame", "tool", "--fixed-frame", "world")
    assert "--ee-frame and --fixed-frame from arm, tool, world, wrist" in cli("intent", "predict", model, bag)[2]
    status, _, error = cli("intent", "predict", model, bag, "--ee-frame", "hand", "--fixed-frame", "world")
    assert status == 2 and "no transform from 'world' to 'hand'" in error


def test_several_pose_topics_are_listed(tmp_path, cli, model, reaches, same_as_the_track):
    bag = bags.write(
        tmp_path / "bag", [*bags.of_track(reaches[0].track, "/a"), *bags.of_track(reaches[64].track, "/b")]
    )
    assert "choose among /a, /b with --pose-topic" in cli("intent", "predict", model, bag)[2]
    assert same_as_the_track(bag, "--pose-topic", "b")


@pytest.mark.parametrize("storage", ["ros1", "sqlite3", "mcap"])
def test_a_truncated_bag_is_named(tmp_path, cli, model, reaches, storage):
    bag = bags.write(tmp_path / "cut.bag", bags.of_track(reaches[64].track), storage)
    file = bag if bag.is_file() else max(bag.iterdir(), key=lambda path: path.stat().st_size)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    status, _, error = cli("intent", "predict", model, bag)
    assert status == 2 and file.name in error and re.search("rosbag reindex|mcap recover|sqlite3 .* .recover", error)


def test_the_embedded_definitions_are_those_in_msg():
    for name, definition in DEFINITIONS.items():
        text = (Path(__file__).parents[1] / "msg" / f"{name.split('/')[-1]}.msg").read_text()
        assert [
            line.split("#")[0].strip() for line in text.splitlines() if line.split("#")[0].strip()
        ] == definition.split("\n")


def test_every_public_bag_is_read_in_full(data, cli, tmp_path):
    assert (
        cli("intent", "train", data / "reach/icub_heights", "-o", tmp_path / "m.yaml", "--recall", "recursive")[0] == 0
    )
    paths = [*(path.parent for path in data.glob("bags/**/metadata.yaml")), *data.glob("bags/*/*.bag")]
    assert len(paths) >= 15
    for path in paths:
        with Bag(path) as bag:
            known = [
                topic
                for topic, kind in bag.types.items()
                if path.is_dir() or re.search("TF|Image|Pose|JointState", kind)
            ]
            assert sum(1 for _ in bag.messages(known)) == sum(bag.counts[topic] for topic in known) > 0
        status, _, error = cli("intent", "predict", tmp_path / "m.yaml", path)
        assert status == (0 if path.parent.name in ("plotjuggler_pose", "humble_panda_joints") else 2), error
        assert status == 0 or all(topic in error for topic in bag.types)
        if "panda_tf" in str(path):
            assert (
                cli(
                    "intent",
                    "predict",
                    tmp_path / "m.yaml",
                    path,
                    "--ee-frame",
                    "panda_hand_tcp",
                    "--fixed-frame",
                    "panda_link0",
                )[0]
                == 0
            )
    split = shutil.copytree(
        data / "bags/rosbag2_upstream/mcap_split", tmp_path / "split", ignore=shutil.ignore_patterns("*_3.mcap")
    )
    assert "wbag_3.mcap, which is not there" in cli("intent", "predict", tmp_path / "m.yaml", split)[2]


@pytest.mark.parametrize("gripper", [True, False])
def test_extract_finds_the_reaches_of_a_shift(tmp_path, cli, gripper):
    track, spans = simulate_shift(400, 1, delayed=False)
    bag = bags.write(tmp_path / "bag", bags.of_track(track if gripper else Track(track.times, track.poses)))
    (tmp_path / "targets.csv").write_text(targets_csv(HANDRAILS))
    status, out, _ = cli(
        "intent", "extract", bag, "--targets", tmp_path / "targets.csv", "-o", tmp_path / "data", "--operator", "ann"
    )
    assert status == 0 and ("the gripper closing" in out) == gripper
    trials = read_reach_data(tmp_path / "data").trials
    found = [trial for trial in trials if trial.is_reach]
    assert [trial.label for trial in found] == [span.label for span in spans if span.kind == "reach"]
    assert len(trials) >= 2 * len(found) - 1 and {trial.operator for trial in trials} == {"ann"}
    assert cli("intent", "train", tmp_path / "data", "-o", tmp_path / "model.yaml")[0] == 0


def test_extract_thins_fast_poses_and_finds_the_same_reaches(tmp_path, cli):
    slow, _ = simulate_shift(40, 1, delayed=False)
    poses = resample(slow, 0.001)
    fast = Track(np.arange(len(poses)) / 1000, poses, slow.gripper[np.arange(len(poses)) // 20])
    (tmp_path / "targets.csv").write_text(targets_csv(HANDRAILS))
    found = []
    for name, track in (("slow", slow), ("fast", fast)):
        bag = bags.write(tmp_path / name, bags.of_track(track))
        assert cli("intent", "extract", bag, "--targets", tmp_path / "targets.csv", "-o", f"{bag}_data")[0] == 0
        found.append([trial for trial in read_reach_data(Path(f"{bag}_data")).trials if trial.is_reach])
    assert found[0] and [trial.label for trial in found[0]] == [trial.label for trial in found[1]]
    for before, thinned in zip(*found):
        assert thinned.track.duration == pytest.approx(before.track.duration, abs=0.05)
        assert len(thinned.track.times) == pytest.approx(125 * thinned.track.duration, rel=0.05)


def test_extract_follows_a_tag_and_skips_carrying_and_empty_grasps(tmp_path, cli):
    home, here, there = (geometry.make_pose((x, y, 0)) for x, y in ((0, 0), (0.5, 0), (0.5, 0.4)))
    legs = [
        (home, 1),
        (here, 1),
        (here, 0),
        (there, 0),
        (there, 1),
        (home, 1),
        (home, 0),
        (home, 1),
        (there, 1),
        (there, 0),
    ]
    messages, tag = [], here
    for leg, ((start, _), (end, opening)) in enumerate(itertools.pairwise(legs)):
        for i, pose in enumerate(geometry.blend(start, end, np.linspace(0, 1, 100))):
            t, tag = 2 * leg + i / 50, pose if leg == 2 else tag
            messages += [
                ("/ee_pose", t, bags.pose_stamped(t, pose)),
                ("/tf", t, bags.tf(t, ("world", "tag", tag))),
                ("/grip", t, bags.make("std_msgs/Float64", 0.8 * (1 - opening))),
            ]  # open at zero
    (tmp_path / "targets.csv").write_text("label,x,y,z,frame\nmug,0,0,0,tag\n")
    out = cli(
        "intent",
        "extract",
        bags.write(tmp_path / "bag", messages),
        "--targets",
        tmp_path / "targets.csv",
        "-o",
        tmp_path / "data",
        "--gripper-topic",
        "/grip",
    )[1]
    assert "skipped at 10.0 s: the gripper closed more than 0.15 m from every target" in out
    trials, targets, frame, _ = read_reach_data(tmp_path / "data")
    assert [trial.target.pose[1] for trial in trials if trial.is_reach] == [0, 0.4]
    assert (targets[0].frame, frame) == ("tag", "world")
    assert sum(trial.track.duration for trial in trials) < 18 - 5  # the time with something in the hand is in none
