"""What users stored with a released version opens whole, and gives the same results."""

import json
from pathlib import Path
from unittest.mock import ANY

import cv2
import pictures
import pytest
import yaml

from robonaut_predict.io.reach_data import read_reach_data
from robonaut_predict.io.runs import read_runs
from robonaut_predict.io.skill_model import load_skill
from robonaut_predict.skill.monitoring.object_judge import ObjectJudge

FOLDER = Path(__file__).parent / "released" / "format_1"
RESULTS = json.loads((FOLDER / "results.json").read_text())


@pytest.mark.parametrize("command", RESULTS)
def test_released_models_give_their_results(cli, monkeypatch, command):
    monkeypatch.chdir(FOLDER)
    found = [json.loads(line) for line in cli(*command.split())[1].splitlines()]
    any_words = {"reason": ANY, "deviation": ANY} if command.startswith("skill") else {}
    assert found == [pytest.approx(line | any_words, abs=1e-3) for line in RESULTS[command]]


def test_a_released_motion_opens_whole():
    stored, action = (
        yaml.safe_load((FOLDER / "cube.yaml").read_text())["action"],
        load_skill(FOLDER / "cube.yaml").action,
    )
    assert [(way.anchor, way.pose.tolist(), way.gripper, way.stop) for way in action.waypoints] == [
        (way["anchor"], way["pose"], way["gripper"], way["stop"]) for way in stored["waypoints"]
    ]
    assert (action.frame, action.target) == ("world", "cube")


def test_released_demonstrations_count_as_finished_and_teach_the_same_skill(cli, tmp_path):
    runs = sorted((FOLDER / "runs").iterdir())
    status, out, _ = cli("skill", "learn", *runs, "--scene", FOLDER / "scene.yaml", "-o", tmp_path / "cube.yaml")
    assert status == 0 and "from 4 demonstrations" in out
    new, old = (load_skill(folder / "cube.yaml").action.waypoints for folder in (tmp_path, FOLDER))
    assert [way.pose.tolist() for way in new] == [pytest.approx(way.pose.tolist(), abs=1e-6) for way in old]


def test_released_folders_bags_and_data_hold_what_they_held():
    (folder,), (bag,) = read_runs(FOLDER / "runs" / "cube_003"), read_runs(FOLDER / "bag")
    assert folder.keyframes[2].trajectory.shape == (6, 9) and folder.info.teacher == "first"
    for stored, recorded in zip(folder.keyframes, bag.keyframes, strict=True):
        assert recorded.pose == pytest.approx(stored.pose) and recorded.gripper == pytest.approx(stored.gripper)
        assert recorded.targets["bowl"] == pytest.approx(stored.targets["bowl"])
    data = read_reach_data(FOLDER / "reaches")
    assert [trial.label for trial in data.trials] == ["horizontal", "vertical"] and data.frame == "world"


def test_a_released_model_gains_the_rule_that_inside_is_anywhere_inside():
    model, (run,) = load_skill(FOLDER / "cube.yaml").objects, read_runs(FOLDER / "runs" / "cube_001")
    bowl = watched(model, run.images[:1]).sightings[1].place.round().astype(int)
    found = []
    for shift in (10, 22):
        end = run.images[-1].copy()
        cv2.circle(end, bowl.tolist(), 20, run.images[0][bowl[1], bowl[0]].tolist(), -1)
        cv2.rectangle(end, (bowl - (7 + shift, 7)).tolist(), (bowl + (6 - shift, 6)).tolist(), pictures.RED, -1)
        found.append(watched(model, [*run.images[:-1], end]).verdict())
    assert found[0] and "over the edge of bowl" in found[1].reason


def watched(model, images):
    judge = ObjectJudge(model)
    for image in images:
        judge.add(image)
    return judge
