"""What users stored with a released version opens whole, and gives the same results."""

import json
from pathlib import Path
from unittest.mock import ANY

import pytest
import yaml

from robonaut_predict.io.reach_data import read_reach_data
from robonaut_predict.io.runs import read_runs
from robonaut_predict.io.skill_model import load_skill

FOLDER = Path(__file__).parent / "released" / "format_1"
RESULTS = json.loads((FOLDER / "results.json").read_text())


@pytest.mark.parametrize("command", RESULTS)
def test_released_models_give_their_results(cli, monkeypatch, command):
    monkeypatch.chdir(FOLDER)
    found = [json.loads(line) for line in cli(*command.split())[1].splitlines()]
    any_words = {"reason": ANY} if command.startswith("skill") else {}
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
